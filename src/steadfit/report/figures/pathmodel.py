"""Figures of a path model: its diagram, and its paths and loadings with their uncertainty."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from steadfit.drawing import style
from steadfit.drawing.style import Chart
from steadfit.report.figures import path_diagram

if TYPE_CHECKING:
    from steadfit.pathmodel.result import PathResult

PANELS, STRIPS, CELLS, DOTS = 12, 8, 7, 48
"""How much one figure holds: panels of paths, strips of so many indicators, or rows of dots."""
FIGURES_IN_DOCUMENTS = 3
GOOD_LOADING, LEAST_SPAN = 0.708, 0.3

Pair = tuple[str, str]
Estimates = dict[Any, tuple[pd.DataFrame, pd.DataFrame | None]]
"""For each path or indicator: its rows, and its row in the least-squares fit beside them."""


def charts(fit: "PathResult") -> dict[str, Chart]:
    found = _diagrams(fit) if path_diagram.is_drawable(fit) else {}
    found |= _across_levels(fit) if len(fit.taus) > 1 else _at_one_level(fit)
    if fit.simple_slopes is not None:
        caption = "The fitted line at the moderator's mean, and one SD below and above it."
        found["slopes"] = Chart("Simple slopes", caption + _at(fit), partial(_slopes, fit))
    if fit.comparison is not None:
        caption = "Each group's median score, with a bar from its lower to its upper quartile."
        found["groups"] = Chart("Scores by group", caption + _at(fit), partial(_groups, fit))
    return found


def _central(fit: "PathResult") -> float | None:
    return min(fit.taus, key=lambda tau: abs(tau - 0.5), default=None)


def _at(fit: "PathResult") -> str:
    return f" Fitted at τ = {_central(fit):g}." if fit.taus else ""


def _diagrams(fit: "PathResult") -> dict[str, Chart]:
    def diagram(of: "PathResult", tau: float | None, indicators: bool, extra: bool) -> Chart:
        caption = "Standardised path coefficients are on the arrows between constructs."
        if indicators:
            caption += " Arrows to indicators carry loadings, and arrows from them weights."
        if of.higher_order == "two-stage":
            caption += " A second-order construct's components count as its indicators."
        if "null_value" in of.paths:
            caption += (
                " A path between a second-order construct and its component is tested against the"
                " value that it would have if the components were independent."
            )
        title = "Path diagram" if tau is None else f"Path diagram at τ = {tau:g}"
        draw = partial(path_diagram.path_diagram, of, tau, indicators=indicators)
        return Chart(title, caption, draw, extra)

    whole = len(fit.model.items) <= path_diagram.MOST_INDICATORS
    found = {
        "diagram": diagram(fit, _central(fit), whole, False),
        "structure": diagram(fit, _central(fit), False, True),
    }
    for tau in fit.taus if len(fit.taus) > 1 else ():
        found[f"diagram_{100 * tau:g}".replace(".", "_")] = diagram(fit, tau, whole, True)
    if fit.least_squares is not None:
        found["diagram_least_squares"] = diagram(fit.least_squares, None, whole, True)
    return found


def _across_levels(fit: "PathResult") -> dict[str, Chart]:
    caption = "The dashed line is the least-squares value."
    if fit.bootstrap:
        caption += f" The band joins the {100 * fit.confidence:g}% intervals of the levels."
    simultaneous = " The paler band holds for all levels at once." * ("band_lower" in fit.paths)
    strips = [strip for block in _blocks(fit) for strip in _chunks(block, CELLS)]
    return _series(
        "paths",
        "Paths across quantile levels",
        caption + simultaneous,
        [partial(_path_panels, fit, some) for some in _chunks(_paths(fit), PANELS)],
    ) | _series(
        "loadings",
        f"{_outer_title(fit)} across quantile levels",
        caption,
        [partial(_indicator_strips, fit, some) for some in _chunks(strips, STRIPS)],
    )


def _at_one_level(fit: "PathResult") -> dict[str, Chart]:
    bars = f" with {100 * fit.confidence:g}% bootstrap intervals" * bool(fit.bootstrap)
    hollow = " A hollow dot is not significant." * bool(fit.bootstrap)
    caption = f"Standardised estimates{bars}.{hollow}{_at(fit)}"
    indicators = [pair for block in _blocks(fit) for pair in block]
    return _series(
        "paths",
        "Path coefficients",
        caption,
        [partial(_path_dots, fit, some) for some in _chunks(_paths(fit), DOTS)],
    ) | _series(
        "loadings",
        _outer_title(fit),
        caption,
        [partial(_indicator_dots, fit, some) for some in _chunks(indicators, DOTS)],
    )


def _series(
    name: str, title: str, caption: str, draws: list[Callable[[], Figure]]
) -> dict[str, Chart]:
    """What does not fit one figure goes on in 'NAME_2', 'NAME_3' and so on."""
    return {
        name if number == 1 else f"{name}_{number}": Chart(
            title if len(draws) == 1 else f"{title} ({number} of {len(draws)})",
            caption,
            draw,
            extra=number > FIGURES_IN_DOCUMENTS,
        )
        for number, draw in enumerate(draws, 1)
    }


def _chunks(items: Sequence[Any], most: int) -> list[Sequence[Any]]:
    """As few runs as hold the items, about equally long."""
    size = -(-len(items) // -(-len(items) // most)) if items else 1
    return [items[start : start + size] for start in range(0, len(items), size)]


def _paths(fit: "PathResult") -> list[Pair]:
    return list(dict.fromkeys(zip(fit.paths["source"], fit.paths["target"], strict=True)))


def _blocks(fit: "PathResult") -> list[list[Pair]]:
    """The indicators of each construct that has several, and is not measured by paths."""
    return [
        [(name, item) for item in construct.indicators]
        for name, construct in fit.model.constructs.items()
        if len(construct.indicators) > 1
        and not (construct.higher_order and fit.higher_order == "repeated")
    ]


def _is_formative(fit: "PathResult", name: str) -> bool:
    return fit.model.constructs[name].mode == "B"


def _outer_title(fit: "PathResult") -> str:
    formative = {_is_formative(fit, block[0][0]) for block in _blocks(fit)}
    return (
        "Loadings and weights"
        if len(formative) > 1
        else "Weights"
        if True in formative
        else "Loadings"
    )


def _estimates(fit: "PathResult", table: str, keys: list[str]) -> Estimates:
    beside = (
        dict(iter(getattr(fit.least_squares, table).groupby(keys))) if fit.least_squares else {}
    )
    rows = getattr(fit, table).sort_values("tau").groupby(keys)
    return {pair: (own, beside.get(pair)) for pair, own in rows}


def _outer_estimates(fit: "PathResult") -> Estimates:
    """Loadings of reflective blocks and weights of formative ones."""
    keys = ["construct", "indicator"]
    weights = _estimates(fit, "weights", keys)
    return {
        pair: weights[pair] if _is_formative(fit, pair[0]) else loading
        for pair, loading in _estimates(fit, "loadings", keys).items()
    }


def _path_name(fit: "PathResult", path: Pair, width: int) -> tuple[str, str]:
    parts = fit.model.interactions.get(path[0], (path[0],))
    return " × ".join(style.short(part, width) for part in parts), style.short(path[1], width)


def _curve(
    axes: Axes, x: np.ndarray, own: pd.DataFrame, beside: pd.DataFrame | None, level: str
) -> None:
    for low, high, alpha, label in (
        ("band_lower", "band_upper", 0.12, f"{level} band, all levels at once"),
        ("lower", "upper", 0.25, f"{level} interval"),
    ):
        if low in own:
            look: dict[str, Any] = {"color": style.BLUE, "alpha": alpha, "linewidth": 0}
            axes.fill_between(x, own[low], own[high], label=label, **look)
    axes.plot(x, own["estimate"], "o-", color=style.BLUE, markersize=3, label="Quantile fit")
    if beside is not None:
        value = [beside["estimate"].iloc[0]] * 2
        axes.plot(x[[0, -1]], value, "--", color=style.RED, linewidth=1.1, label="Least squares")


def _frame_estimates(axes: Axes, filled: float = 1) -> None:
    """Wide enough that noise does not look like a trend, and with zero marked if it is in view."""
    axes.margins(y=0.12)
    low, high = axes.get_ylim()
    spare = max(0, LEAST_SPAN - (high - low)) / 2
    axes.set_ylim(low - spare, high + spare)
    style.reference_line(axes, y=0, xmax=filled, linestyle="-", color=style.PALE)


def _ticked(taus: Sequence[float], most: int) -> list[float]:
    """The levels themselves, without those that would crowd the one before."""
    kept, gap = [min(taus)], (max(taus) - min(taus)) / (most + 0.5)
    for tau in sorted(taus):
        kept += [tau] * (tau - kept[-1] >= gap)
    return kept


def _path_panels(fit: "PathResult", paths: Sequence[Pair]) -> Figure:
    estimates = _estimates(fit, "paths", ["source", "target"])
    figure, panels = style.panels(len(paths), 2 if len(paths) == 4 else 3, height=1.8)
    ticks = _ticked(fit.taus, 5)
    for axes, path in zip(panels, paths, strict=True):
        own, beside = estimates[path]
        _curve(axes, own["tau"].to_numpy(), own, beside, f"{100 * fit.confidence:g}%")
        _frame_estimates(axes)
        source, target = _path_name(fit, path, 22)
        joint = " " if cell_len(source + target) <= 20 else "\n"
        axes.set_title(f"{source}{joint}→ {target}", size=8.5)
        axes.set_xticks(ticks, [f"{tau:g}" for tau in ticks])
        axes.set_xlabel("Quantile level τ", size=8)
        axes.xaxis.label.set_visible(axes.get_subplotspec().is_last_row())  # type: ignore[union-attr]
    figure.supylabel("Path coefficient")
    style.legend(figure)
    return figure


def _indicator_strips(fit: "PathResult", strips: Sequence[Sequence[Pair]]) -> Figure:
    """One axes a strip, with a cell for each indicator: far quicker than one axes for each."""
    estimates, cells = _outer_estimates(fit), max(map(len, strips))
    figure, rows = style.figure(len(strips), height=0.6 + 1.15 * len(strips), squeeze=False)
    ticks = _ticked(fit.taus, max(2, 10 // cells))

    def across(taus: Any, cell: int) -> np.ndarray:
        return cell + 0.18 + 0.64 * (np.asarray(taus) - min(fit.taus)) / np.ptp(fit.taus)

    for axes, strip in zip(rows[:, 0], strips, strict=True):
        for cell, pair in enumerate(strip):
            own, beside = estimates[pair]
            own = own.drop(columns=["band_lower", "band_upper"], errors="ignore")
            _curve(axes, across(own["tau"], cell), own, beside, f"{100 * fit.confidence:g}%")
            title = "\n".join(style.wrapped(pair[1], 90 // cells, lines=2))
            place = axes.get_xaxis_transform()
            axes.text(cell + 0.5, 1.04, title, size=7.5, ha="center", transform=place)
        _frame_estimates(axes, len(strip) / cells)
        axes.vlines(range(1, len(strip)), *axes.get_ylim(), color=style.PALE, linewidth=0.6)
        kind = "weight" if _is_formative(fit, strip[0][0]) else "loading"
        axes.set_ylabel("\n".join([*style.wrapped(strip[0][0], 14, lines=2), kind]), size=8)
        places = np.concatenate([across(ticks, cell) for cell in range(len(strip))])
        axes.set_xticks(places, [f"{tau:g}"[1:] for tau in ticks] * len(strip), size=7)
        axes.set_xlim(0, cells)
        axes.spines.bottom.set_bounds(0, len(strip))
    axes.set_xlabel("Quantile level τ")
    figure.align_ylabels()
    style.legend(figure)
    return figure


def _dots(names: list[str], estimates: list[Any], fit: "PathResult") -> tuple[Figure, Axes]:
    figure, axes = style.figure(height=1.0 + 0.17 * len(names) + 0.3 * bool(fit.taus))
    rows, y = pd.concat([own for own, _ in estimates]), np.arange(len(names))
    filled = np.ones(len(rows), bool)
    if "lower" in rows:
        axes.hlines(y, rows["lower"], rows["upper"], color=style.BLUE, linewidth=1.2)
        filled = (rows["significant"].fillna(False) | rows["p_value"].isna()).to_numpy(bool)
    fills = np.where(filled, style.BLUE, "white").tolist()
    label = f"τ = {fit.taus[0]:g}" if fit.taus else ""
    axes.scatter(rows["estimate"], y, 22, fills, edgecolors=style.BLUE, zorder=3, label=label)
    if fit.least_squares is not None:
        values = [np.nan if row is None else row["estimate"].iloc[0] for _, row in estimates]
        axes.scatter(values, y, 45, style.RED, marker="|", zorder=4, label="Least squares")
    style.reference_line(axes, x=0, linestyle="-")
    axes.set_yticks(y, names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", linewidth=0.5)
    return figure, axes


def _path_dots(fit: "PathResult", paths: Sequence[Pair]) -> Figure:
    estimates = _estimates(fit, "paths", ["source", "target"])
    names = [" → ".join(_path_name(fit, path, 18)) for path in paths]
    figure, axes = _dots(names, [estimates[path] for path in paths], fit)
    axes.set_xlabel("Path coefficient")
    style.legend(figure)
    return figure


def _indicator_dots(fit: "PathResult", pairs: Sequence[Pair]) -> Figure:
    estimates = _outer_estimates(fit)
    formative = np.array([_is_formative(fit, name) for name, _ in pairs])
    mixed = formative.any() and not formative.all()
    names = [
        f"{style.short(name, 16)}: {style.short(item)}{' (weight)' * bool(mixed and is_weight)}"
        for (name, item), is_weight in zip(pairs, formative, strict=True)
    ]
    figure, axes = _dots(names, [estimates[pair] for pair in pairs], fit)
    if not formative.all() and not fit.taus:
        y = np.flatnonzero(~formative)
        look: dict[str, Any] = {"color": style.ORANGE, "linewidth": 1, "zorder": 1}
        label = f"Usual threshold for a loading, {GOOD_LOADING}"
        axes.vlines(np.full(len(y), GOOD_LOADING), y - 0.5, y + 0.5, label=label, **look)
    axes.set_xlabel("Loading or weight" if mixed else "Weight" if formative.all() else "Loading")
    style.legend(figure)
    return figure


def _groups(fit: "PathResult") -> Figure:
    scores = path_diagram.at_level(fit.tables()["group_scores"], _central(fit))
    names = list(dict.fromkeys(scores["construct"]))
    groups = list(scores.groupby("group", sort=False))
    figure, axes = style.figure(height=min(9, 1.2 + len(names) * (0.15 + 0.1 * len(groups))))
    for place, (group, rows) in enumerate(groups):
        y = rows["construct"].map(names.index) + 0.6 * ((place + 0.5) / len(groups) - 0.5)
        colour, label = style.colour(place), f"{style.short(group)} (n = {rows['n'].iloc[0]})"
        axes.hlines(y, rows["lower_quartile"], rows["upper_quartile"], color=colour, linewidth=2)
        axes.plot(rows["median"], y, "osD^v"[place % 5], color=colour, markersize=5, label=label)
    style.reference_line(axes, x=0)
    axes.set_yticks(range(len(names)), list(map(style.short, names)))
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel="Score (SD)")
    style.legend(figure)
    return figure


def _slopes(fit: "PathResult") -> Figure:
    assert fit.simple_slopes is not None
    effects = path_diagram.at_level(fit.paths, _central(fit)).set_index(["source", "target"])[
        "estimate"
    ]
    slopes = path_diagram.at_level(fit.simple_slopes, _central(fit))
    groups = list(slopes.groupby(["source", "moderator", "target"], sort=False))[:PANELS]
    figure, panels = style.panels(len(groups), 2, height=2.5)
    x = np.array([-1.0, 1.0])
    for axes, ((source, moderator, target), rows) in zip(panels, groups, strict=True):
        lines = zip(rows["moderator_level"], rows["estimate"], ("--", "-", "-."), strict=False)
        for place, (level, slope, dashes) in enumerate(lines):
            label = f"Moderator at {level:+g} SD".replace("-", "−") if level else "At its mean"
            y = effects[moderator, target] * level + slope * x
            axes.plot(x, y, dashes, color=style.colour(place), label=label)
        axes.set_title(f"Moderator: {style.short(moderator, 24)}")
        axes.set(xlabel=f"{style.short(source)} (SD)", ylabel=f"{style.short(target, 24)} (SD)")
    style.legend(figure)
    return figure
