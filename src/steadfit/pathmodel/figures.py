"""Figures of paths and loadings, with their uncertainty."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

from steadfit.base.section import Chart
from steadfit.base.words import capitalised, joined
from steadfit.drawing import style
from steadfit.drawing.style import Axes, Figure
from steadfit.pathmodel.fitted import GOOD_LOADING, Fitted

PANELS, STRIPS, CELLS, DOTS = 12, 8, 7, 48
"""How much one figure holds: panels of paths, strips of so many indicators, or rows of dots."""
FIGURES_IN_DOCUMENTS = 3
LEAST_SPAN = 0.3

Pair = tuple[str, str]
Estimates = dict[Any, tuple[pd.DataFrame, pd.DataFrame | None]]
"""For each path or indicator: its rows, and its row in the least-squares fit beside them."""


def path_charts(fitted: Fitted) -> Iterator[Chart]:
    paths = list(zip(*fitted.ends(fitted.design.edges).values(), strict=True))
    caption = _caption(fitted)
    if len(fitted.taus) < 2:
        parts = _chunks(paths, DOTS)
        return _series("paths", "Path coefficients", caption, _path_dots, fitted, parts)
    if fitted.inference:
        caption += " The paler band holds for all levels at once."
    if fitted.fit.trend_z:
        caption += " A path to a component is a location–scale moment estimate."
    title = "Paths across quantile levels"
    return _series("paths", title, caption, _path_panels, fitted, _chunks(paths, PANELS))


def loading_charts(fitted: Fitted) -> Iterator[Chart]:
    blocks, caption = _blocks(fitted), _caption(fitted)
    if len(fitted.taus) > 1 and fitted.design.factors:
        caption += " The corrected fit has one measurement model for all levels."
    kinds = {"weights" if _is_formative(fitted, block[0][0]) else "loadings" for block in blocks}
    title = capitalised(joined(sorted(kinds)))
    if len(fitted.taus) < 2:
        parts = _chunks([pair for block in blocks for pair in block], DOTS)
        return _series("loadings", title, caption, _indicator_dots, fitted, parts)
    parts = _chunks([strip for block in blocks for strip in _chunks(block, CELLS)], STRIPS)
    title += " across quantile levels"
    return _series("loadings", title, caption, _indicator_strips, fitted, parts)


def _caption(fitted: Fitted) -> str:
    level = f"{100 * fitted.options.confidence:g}%"
    if len(fitted.taus) > 1:
        band = f" The band joins the {level} intervals of the levels." if fitted.inference else ""
        classic = " The dotted one is classical quantile PLS." if fitted.classic else ""
        return f"The dashed line is the least-squares value.{classic}{band}"
    bars = f" with {level} bootstrap intervals. A hollow dot is not significant"
    bars += ", or has no verdict" * bool(fitted.doubts)
    return f"Standardised estimates{bars if fitted.inference else ''}.{fitted.where_drawn}"


def _series(
    name: str, title: str, caption: str, draw: Callable, fitted: Fitted, parts: list[Sequence[Any]]
) -> Iterator[Chart]:
    """What does not fit one figure goes on in 'NAME_2', 'NAME_3' and so on."""
    for number, part in enumerate(parts, 1):
        yield Chart(
            name if number == 1 else f"{name}_{number}",
            title if len(parts) == 1 else f"{title} ({number} of {len(parts)})",
            caption,
            partial(draw, fitted, part),
            extra=number > FIGURES_IN_DOCUMENTS,
        )


def _chunks(items: Sequence[Any], most: int) -> list[Sequence[Any]]:
    """As few runs as hold the items, about equally long."""
    size = -(-len(items) // -(-len(items) // most)) if items else 1
    return [items[start : start + size] for start in range(0, len(items), size)]


def _blocks(fitted: Fitted) -> list[list[Pair]]:
    """The indicators of each construct that has several, and is not measured by paths."""
    return [
        [(name, item) for item in construct.indicators]
        for name, construct in fitted.design.model.constructs.items()
        if len(construct.indicators) > 1
        and not (construct.higher_order and fitted.design.approach == "repeated")
    ]


def _is_formative(fitted: Fitted, name: str) -> bool:
    return fitted.design.model.constructs[name].mode == "B"


def _estimates(fitted: Fitted, table: str, keys: list[str]) -> Estimates:
    classical = fitted.least_squares
    beside = dict(iter(getattr(classical, table).groupby(keys))) if classical else {}
    rows = getattr(fitted, table).sort_values("tau").groupby(keys)
    return {pair: (own, beside.get(pair)) for pair, own in rows}


def _outer_estimates(fitted: Fitted) -> Estimates:
    """Loadings of reflective blocks and weights of formative ones."""
    keys = ["construct", "indicator"]
    weights = _estimates(fitted, "weights", keys)
    return {
        pair: weights[pair] if _is_formative(fitted, pair[0]) else loading
        for pair, loading in _estimates(fitted, "loadings", keys).items()
    }


def _path_name(fitted: Fitted, path: Pair, width: int) -> tuple[str, str]:
    parts = fitted.design.model.interactions.get(path[0], (path[0],))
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
    if "classic_estimate" in own:
        look = {"color": style.GREY, "markersize": 2.5, "linewidth": 1}
        axes.plot(x, own["classic_estimate"], "s:", label="Classical quantile PLS", **look)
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
        if tau - kept[-1] >= gap:
            kept.append(tau)
    return kept


def _path_panels(fitted: Fitted, paths: Sequence[Pair]) -> Figure:
    estimates = _estimates(fitted, "paths", ["source", "target"])
    figure, panels = style.panels(len(paths), 2 if len(paths) == 4 else 3, height=1.8)
    ticks = _ticked(fitted.taus, 5)
    for axes, path in zip(panels, paths, strict=True):
        own, beside = estimates[path]
        _curve(axes, own["tau"].to_numpy(), own, beside, f"{100 * fitted.options.confidence:g}%")
        _frame_estimates(axes)
        source, target = _path_name(fitted, path, 22)
        joint = " " if cell_len(source + target) <= 20 else "\n"
        axes.set_title(f"{source}{joint}→ {target}", size=8.5)
        axes.set_xticks(ticks, [f"{tau:g}" for tau in ticks])
        axes.set_xlabel("Quantile level τ", size=8)
        axes.xaxis.label.set_visible(axes.get_subplotspec().is_last_row())  # type: ignore[union-attr]
    figure.supylabel("Path coefficient")
    style.legend(figure)
    return figure


def _indicator_strips(fitted: Fitted, strips: Sequence[Sequence[Pair]]) -> Figure:
    """One axes a strip, with a cell for each indicator: far quicker than one axes for each."""
    estimates, cells = _outer_estimates(fitted), max(map(len, strips))
    figure, rows = style.figure(len(strips), height=0.6 + 1.15 * len(strips), squeeze=False)
    ticks = _ticked(fitted.taus, max(2, 10 // cells))

    def across(taus: Any, cell: int) -> np.ndarray:
        return cell + 0.18 + 0.64 * (np.asarray(taus) - min(fitted.taus)) / np.ptp(fitted.taus)

    for axes, strip in zip(rows[:, 0], strips, strict=True):
        for cell, pair in enumerate(strip):
            own, beside = estimates[pair]
            own = own.drop(columns=["band_lower", "band_upper"], errors="ignore")
            _curve(
                axes, across(own["tau"], cell), own, beside, f"{100 * fitted.options.confidence:g}%"
            )
            title = "\n".join(style.wrapped(pair[1], 90 // cells, lines=2))
            place = axes.get_xaxis_transform()
            axes.text(cell + 0.5, 1.04, title, size=7.5, ha="center", transform=place)
        _frame_estimates(axes, len(strip) / cells)
        axes.vlines(range(1, len(strip)), *axes.get_ylim(), color=style.PALE, linewidth=0.6)
        kind = "weight" if _is_formative(fitted, strip[0][0]) else "loading"
        axes.set_ylabel("\n".join([*style.wrapped(strip[0][0], 14, lines=2), kind]), size=8)
        places = np.concatenate([across(ticks, cell) for cell in range(len(strip))])
        axes.set_xticks(places, [f"{tau:g}"[1:] for tau in ticks] * len(strip), size=7)
        axes.set_xlim(0, cells)
        axes.spines.bottom.set_bounds(0, len(strip))
    axes.set_xlabel("Quantile level τ")
    figure.align_ylabels()
    style.legend(figure)
    return figure


def _dots(names: list[str], estimates: list[Any], fitted: Fitted) -> tuple[Figure, Axes]:
    figure, axes = style.figure(height=1.0 + 0.17 * len(names) + 0.3 * bool(fitted.taus))
    rows, y = pd.concat([own for own, _ in estimates]), np.arange(len(names))
    filled = np.ones(len(rows), bool)
    if "lower" in rows:
        axes.hlines(y, rows["lower"], rows["upper"], color=style.BLUE, linewidth=1.2)
        filled = (rows["significant"].fillna(False) | rows["std_error"].isna()).to_numpy(bool)
    fills = np.where(filled, style.BLUE, "white").tolist()
    label = f"τ = {fitted.taus[0]:g}" if fitted.taus else ""
    axes.scatter(rows["estimate"], y, 22, fills, edgecolors=style.BLUE, zorder=3, label=label)
    if fitted.least_squares is not None:
        values = [np.nan if row is None else row["estimate"].iloc[0] for _, row in estimates]
        axes.scatter(values, y, 45, style.RED, marker="|", zorder=4, label="Least squares")
    if "classic_estimate" in rows:
        axes.scatter(rows["classic_estimate"], y, 16, style.GREY, marker="x", label="Classical PLS")
    style.reference_line(axes, x=0, linestyle="-")
    axes.set_yticks(y, names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", linewidth=0.5)
    return figure, axes


def _path_dots(fitted: Fitted, paths: Sequence[Pair]) -> Figure:
    estimates = _estimates(fitted, "paths", ["source", "target"])
    names = [" → ".join(_path_name(fitted, path, 18)) for path in paths]
    figure, axes = _dots(names, [estimates[path] for path in paths], fitted)
    axes.set_xlabel("Path coefficient")
    style.legend(figure)
    return figure


def _indicator_dots(fitted: Fitted, pairs: Sequence[Pair]) -> Figure:
    estimates = _outer_estimates(fitted)
    formative = np.array([_is_formative(fitted, name) for name, _ in pairs])
    mixed = formative.any() and not formative.all()
    names = [
        f"{style.short(name, 16)}: {style.short(item)}{' (weight)' if mixed and is_weight else ''}"
        for (name, item), is_weight in zip(pairs, formative, strict=True)
    ]
    figure, axes = _dots(names, [estimates[pair] for pair in pairs], fitted)
    if not formative.all() and not fitted.taus:
        y = np.flatnonzero(~formative)
        look: dict[str, Any] = {"color": style.ORANGE, "linewidth": 1, "zorder": 1}
        label = f"Usual threshold for a loading, {GOOD_LOADING}"
        axes.vlines(np.full(len(y), GOOD_LOADING), y - 0.5, y + 0.5, label=label, **look)
    axes.set_xlabel("Loading or weight" if mixed else "Weight" if formative.all() else "Loading")
    style.legend(figure)
    return figure
