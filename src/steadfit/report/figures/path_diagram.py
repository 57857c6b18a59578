"""What a fitted path model's diagram says. Every number and star is read from its tables."""

import math
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.figure import Figure

from steadfit.drawing.diagram.drawing import Arrow, Shape, draw

if TYPE_CHECKING:
    from steadfit.pathmodel.result import PathResult

MOST_NODES, MOST_ARROWS, MOST_INDICATORS = 30, 80, 110
"""Past the first two there is no diagram, and past the third it shows only the constructs."""

Rows = dict[tuple[str, str], dict[str, Any]]


def is_drawable(fit: "PathResult") -> bool:
    model = fit.model
    nodes = len(model.constructs) + len(model.interactions)
    return nodes <= MOST_NODES and len(model.paths) + len(model.components) <= MOST_ARROWS


def path_diagram(fit: "PathResult", tau: float | None, *, indicators: bool = True) -> Figure:
    shapes, arrows = contents(fit, tau, indicators=indicators)
    key = [f"τ = {tau:g}, with pseudo-R²."] if tau is not None else []
    key += [] if fit.converged else ["The fit did not converge."]
    if "significant" in fit.paths:
        used = _levels(fit)[: max(1, *(arrow.label.count("*") for arrow in arrows))]
        stars = [f"{'*' * count} p < {level:g}" for count, level in enumerate(used, 1)]
        key.append(f"{', '.join(stars)}. Dashed: not significant.")
    return draw(shapes, arrows, " ".join(key))


def contents(
    fit: "PathResult", tau: float | None, *, indicators: bool = True
) -> tuple[list[Shape], list[Arrow]]:
    model = fit.model
    paths = _rows(fit.paths, tau, "source", "target")
    outer = {
        mode: _rows(table, tau, "construct", "indicator")
        for mode, table in (("A", fit.loadings), ("B", fit.weights))
    }
    r_squared = at_level(fit.r_squared, tau).set_index("construct")["r_squared"].dropna()
    shapes = []
    for name, construct in model.constructs.items():
        observed = construct.indicators == (name,)
        shown = indicators and not observed and not construct.higher_order
        explained = f"R² = {_number(r_squared[name])}" if name in r_squared else ""
        shapes.append(
            Shape(
                name=name,
                title=name,
                kind="higher"
                if construct.higher_order
                else "observed"
                if observed
                else "construct",
                detail=explained,
                indicators=tuple(
                    _arrow(name, item, outer[construct.mode][name, item])
                    for item in (construct.indicators if shown else ())
                ),
                formative=construct.mode == "B",
            )
        )
    shapes += [
        Shape(name, " × ".join(parts), "interaction") for name, parts in model.interactions.items()
    ]
    arrows = [_arrow(*path, paths[path], _levels(fit)) for path in model.paths]
    for path, (part, whole) in zip(model.component_paths, model.components.items(), strict=True):
        mode = model.constructs[whole].mode
        row = paths.get(path) or outer[mode][whole, part]
        arrows.append(_arrow(*path, row, _levels(fit), structural=mode == "B"))
    return shapes, arrows


def at_level(table: pd.DataFrame, tau: float | None) -> pd.DataFrame:
    return table[table["tau"].isna() if tau is None else table["tau"] == tau]


def _rows(table: pd.DataFrame, tau: float | None, first: str, second: str) -> Rows:
    return {(row[first], row[second]): row for row in at_level(table, tau).to_dict("records")}


def _levels(fit: "PathResult") -> tuple[float, ...]:
    """The p-values that earn a star. The first is the one that the tables call significant."""
    first = round(1 - fit.confidence, 10)
    return first, *(level for level in (0.01, 0.001) if level < first)


def _arrow(
    source: str,
    target: str,
    row: dict[str, Any],
    levels: tuple[float, ...] = (),
    *,
    structural: bool = True,
) -> Arrow:
    tested = not pd.isna(row.get("p_value"))
    significant = tested and bool(row["significant"])
    stars = 1 + sum(row["p_value"] < level for level in levels[1:]) if significant and levels else 0
    label = _number(row["estimate"]) + "*" * stars
    return Arrow(source, target, label, tested and not significant, structural)


def _number(value: float) -> str:
    return f"{value:z.3f}".replace("-", "−") if math.isfinite(value) else "n/a"
