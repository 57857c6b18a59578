"""What a fitted path model's diagram says. Every number and star is read from its tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.checks import checked
from steadfit.base.errors import InputError
from steadfit.base.names import find_column
from steadfit.base.section import Chart, Section
from steadfit.base.words import listing
from steadfit.drawing.diagram.graph import Arrow, Shape
from steadfit.drawing.style import Figure
from steadfit.pathmodel.doubts import Kind
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.model.constructs import Model

MOST_NODES, MOST_ARROWS, MOST_INDICATORS = 30, 80, 110
"""Past the first two there is no diagram, and past the third it shows only the constructs."""
LEGIBLE_INDICATORS, MOST_CONTROLS = 30, 2
"""Past the first, a page has the structure alone. Past the second, that leaves out the controls."""

FINEST_GRID = 40

Rows = dict[tuple[str, str], dict[str, Any]]


def section(fitted: Fitted) -> Section:
    model, central = fitted.design.model, fitted.central_tau
    nodes = len(model.constructs) + len(model.interactions)
    if nodes > MOST_NODES or not 0 < len(model.paths) + len(model.components) <= MOST_ARROWS:
        return Section()
    whole = len(model.items) <= MOST_INDICATORS
    is_crowded = len(model.items) > LEGIBLE_INDICATORS
    charts = [
        replace(_chart("diagram", fitted, central, whole), extra=is_crowded),
        replace(_chart("structure", fitted, central, False), extra=not is_crowded),
    ]
    for tau in fitted.taus if len(fitted.taus) > 1 else ():
        charts.append(_chart(f"diagram_{100 * tau:g}".replace(".", "_"), fitted, tau, whole))
    if fitted.least_squares is not None:
        beside = replace(fitted.least_squares, positions=fitted.positions)
        charts.append(_chart("diagram_least_squares", beside, None, whole))
    return Section(charts=charts)


def _chart(name: str, fitted: Fitted, tau: float | None, indicators: bool) -> Chart:
    caption = "Standardised path coefficients are on the arrows between constructs."
    if indicators:
        caption += " Arrows to indicators carry loadings, and arrows from them weights."
    if _hidden(fitted.design.model, indicators):
        caption += " The controls are not drawn."
    if fitted.design.approach == "two-stage":
        caption += " A second-order construct's components count as its indicators."
    if "null_value" in fitted.paths:
        caption += (
            " A path between a second-order construct and its component is tested against the"
            " value that it would have if the components were independent."
        )
    title = "Path diagram" if tau is None else f"Path diagram at τ = {tau:g}"
    return Chart(name, title, caption, partial(_draw, fitted, tau, indicators), extra=True)


def _hidden(model: Model, indicators: bool) -> list[str]:
    return model.controls if len(model.controls) > MOST_CONTROLS and not indicators else []


def checked_positions(model: Model, given: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    """An (x, y) for every construct, and perhaps for interactions."""
    names, positions = [*model.constructs, *model.interactions], {}
    for name, place in checked("positions", given, Mapping).items():
        if len(xy := checked("positions", place, Sequence[float])) != 2:
            raise InputError(f"`positions` needs an x and a y for '{name}', not {place!r}.")
        positions[names[find_column(name, names, "construct")]] = xy
    if lacking := [name for name in model.constructs if name not in positions]:
        raise InputError(f"`positions` has no place for {listing(lacking)}.")
    near = np.ptp(list(positions.values()), axis=0).max() / FINEST_GRID
    for (first, a), (second, b) in combinations(positions.items(), 2):
        if math.dist(a, b) <= near:
            raise InputError(f"In `positions`, '{first}' and '{second}' are too close to draw.")
    return positions


def _draw(fitted: Fitted, tau: float | None, indicators: bool) -> Figure:
    from steadfit.drawing.diagram.drawing import draw

    shapes, arrows = contents(fitted, tau, indicators=indicators)
    key = [f"τ = {tau:g}, with pseudo-R²."] if tau is not None else []
    key += [] if fitted.fit.estimates.converged.all() else ["The fit did not converge."]
    if "significant" in fitted.paths:
        used = fitted.star_levels[: max(1, *(arrow.label.count("*") for arrow in arrows))]
        stars = [f"{'*' * count} p < {level:g}" for count, level in enumerate(used, 1)]
        key.append(f"{', '.join(stars)}. Dashed: not significant.")
    key += ["?: no verdict."] if fitted.doubts else []
    places = fitted.positions and {
        x.name: fitted.positions[x.name] for x in shapes if x.name in fitted.positions
    }
    return draw(shapes, arrows, " ".join(key), places)


def contents(
    fitted: Fitted, tau: float | None, *, indicators: bool = True
) -> tuple[list[Shape], list[Arrow]]:
    model = fitted.design.model
    paths = _rows(fitted.paths, tau, "source", "target")
    outer = {
        mode: _rows(table, tau, "construct", "indicator")
        for mode, table in (("A", fitted.loadings), ("B", fitted.weights))
    }
    r_squared = _at_level(fitted.r_squared, tau).set_index("construct")["r_squared"].dropna()
    shapes = []
    for name, construct in model.constructs.items():
        observed = construct.indicators == (name,)
        plain_kind = "observed" if observed else "construct"
        shown = indicators and not observed and not construct.higher_order
        explained = f"R² = {_number(r_squared[name])}" if name in r_squared else ""
        shapes.append(
            Shape(
                name=name,
                title=name,
                kind="higher" if construct.higher_order else plain_kind,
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
    arrows = [_arrow(*path, paths[path], fitted.stars(paths[path])) for path in model.paths]
    for path, (part, whole) in zip(model.component_paths, model.components.items(), strict=True):
        mode = model.constructs[whole].mode
        row = paths.get(path) or outer[mode][whole, part]
        arrows.append(_arrow(*path, row, fitted.stars(row), structural=mode == "B"))
    hidden = _hidden(model, indicators)
    return [x for x in shapes if x.name not in hidden], [
        x for x in arrows if x.source not in hidden
    ]


def _at_level(table: pd.DataFrame, tau: float | None) -> pd.DataFrame:
    return table[table["tau"].isna() if tau is None else table["tau"] == tau]


def _rows(table: pd.DataFrame, tau: float | None, first: str, second: str) -> Rows:
    return {(row[first], row[second]): row for row in _at_level(table, tau).to_dict("records")}


def _arrow(
    source: str,
    target: str,
    row: dict[str, Any],
    stars: int = 0,
    *,
    structural: bool = True,
) -> Arrow:
    tested = not pd.isna(row.get("p_value"))
    significant = tested and bool(row["significant"])
    label = _number(row["estimate"]) + "*" * stars
    if row.get("flag") in list(Kind):
        label = f"{label}?" if math.isfinite(row["estimate"]) else "?"
    return Arrow(source, target, label, tested and not significant, structural)


def _number(value: float) -> str:
    return f"{value:z.3f}".replace("-", "−") if math.isfinite(value) else "n/a"
