"""The figures of a screening."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from steadfit.base.section import Chart
from steadfit.drawing import style
from steadfit.drawing.style import Axes, Figure
from steadfit.screening.outcomes.classes import Classes
from steadfit.screening.scoring import ClassScorer

if TYPE_CHECKING:
    from steadfit.screening.result import Screening

LABELLED, MAPPED_FEATURES, MAPPED_COLUMNS = 3, 25, 300
FOUND_BY = {
    "marginal": ("kept on its own score", style.BLUE, "o"),
    "conditioning": ("found only by conditioning", style.RED, "D"),
    "spread": ("found by its spread", style.GREEN, "s"),
}
EFFECTS = {
    "log2_fold_change": ("log₂ fold change", 0.0),
    "auc": ("AUC", 0.5),
    "correlation": ("Rank correlation", 0.0),
    "concordance": ("Concordance", 0.5),
}
"""A volcano's axis is the first of these that the table has. Each has its value for no effect."""
MINUS_LOG_P = "−log₁₀ p"


def charts(result: "Screening") -> Iterator[Chart]:
    about, rate = result.problem.features.about, f"{100 * result.level:g}%"
    caption = "The marginal score of each feature, in the order of the file."
    yield Chart("scores", "Every feature's score", caption, partial(_draw_scores, result))
    marked = f"Discoveries at a false discovery rate of {rate} are red."
    if about is not None and "position" in about.column_names:
        caption = f"Each variant's p-value, at its place in the genome. {marked}"
        yield Chart("manhattan", "Manhattan plot", caption, partial(_draw_manhattan, result))
    caption = f"Each feature's effect and p-value, as in the table 'marginal_scores'. {marked}"
    yield Chart("volcano", "Volcano plot", caption, partial(_draw_volcano, result))
    caption = (
        "The p-values against those of pure noise, which follow the line. λ is the inflation at "
        "the median: above 1, many features have an effect, or something is not adjusted for."
    )
    yield Chart("qq", "QQ plot of the p-values", caption, partial(_draw_qq, result))
    if len(result.kept):
        caption = (
            "Each value's percentile within its feature, with the rows in the order of the target. "
            f"Of over {MAPPED_COLUMNS} rows, neighbours are averaged."
        )
        yield Chart("heat_map", "The top features, row by row", caption, partial(_draw_map, result))


def _draw_scores(result: "Screening") -> Figure:
    figure, axes = style.figure()
    scores, kept = result.marginal, result.kept
    shown = style.visible(np.arange(len(scores)), scores)
    axes.scatter(shown + 1, scores[shown], s=5, color=style.PALE, linewidths=0, label="not kept")
    for how, (label, colour, marker) in FOUND_BY.items():
        if len(own := kept[result.found_by == how]):
            axes.scatter(own + 1, scores[own], s=18, color=colour, marker=marker, label=label)
    axes.margins(y=0.08)
    _name_points(axes, kept + 1, scores[kept], result.problem.features.shown(kept[:LABELLED]))
    axes.locator_params("x", nbins=6, integer=True, steps=None)
    plain = isinstance(result.evidence.columns.scorer, ClassScorer)
    axes.set(xlabel="Feature", ylabel=f"{result.options.index.upper()} index" if plain else "Score")
    style.legend(figure)
    return figure


def _name_points(axes: Axes, x: np.ndarray, y: np.ndarray, names: list[str]) -> None:
    """Each name beside its point, unless it would cover an earlier one."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    placed: list[np.ndarray] = []
    for point, name in zip(zip(x, y, strict=True), names, strict=False):
        at = (np.array(point) - [left, bottom]) / [right - left, top - bottom]
        if np.isfinite(at).all() and all((np.abs(at - x) > (0.25, 0.06)).any() for x in placed):
            placed.append(at)
            shift, side = (-4, "right") if at[0] > 0.8 else (4, "left")
            offset: Any = {"xytext": (shift, 4), "textcoords": "offset points"}
            axes.annotate(style.short(name, 20), point, ha=side, fontsize=8, **offset)


def _draw_tests(
    axes: Axes, result: "Screening", x: np.ndarray, features: np.ndarray, greys: Any = style.PALE
) -> None:
    """−log p over x, with the discoveries marked and the strongest named."""
    y = -np.log10(result.evidence.p_values[features])
    found = result.evidence.q_values[features] <= result.level
    for own, label in ((np.flatnonzero(~found), None), (np.flatnonzero(found), "discovery")):
        shown = own[style.visible(x[own], y[own])]
        colour = style.RED if label else greys if isinstance(greys, str) else greys[shown]
        axes.scatter(x[shown], y[shown], s=9 if label else 6, color=colour, linewidths=0)
    axes.margins(y=0.08)
    top = pd.Index(features).get_indexer(result.discoveries[: 2 * LABELLED])
    top = top[top >= 0]
    _name_points(axes, x[top], y[top], result.problem.features.shown(features[top]))
    axes.set_ylabel(MINUS_LOG_P)


def _draw_volcano(result: "Screening") -> Figure:
    figure, axes = style.figure()
    features, table = result.listed
    effect = next(name for name in EFFECTS if name in table)
    label, nothing = EFFECTS[effect]
    _draw_tests(axes, result, table[effect].to_numpy(float), features)
    style.reference_line(axes, x=nothing)
    if isinstance(outcome := result.problem.outcome, Classes):
        two = len(outcome.classes) == 2
        which = " against ".join(map(style.short, outcome.titles[::-1]))
        label += f", {which}" if two else " of the class that stands out most, against the rest"
    axes.set_xlabel(label)
    return figure


def _draw_manhattan(result: "Screening") -> Figure:
    figure, axes = style.figure()
    everything = np.arange(len(result.marginal))
    about = result.problem.features.described(everything)
    codes, names = pd.factorize(about["chromosome"])
    position = about["position"].to_numpy(float) / 1e6
    lengths = pd.Series(position).groupby(codes).max().to_numpy() * 1.02
    starts = np.cumsum(lengths) - lengths
    greys = np.array([style.GREY, style.PALE])[codes % 2]
    _draw_tests(axes, result, starts[codes] + position, everything, greys)
    if len(names) == 1:
        axes.set_xlabel(f"Position on chromosome {style.short(names[0])} (Mb)")
    else:
        wide = lengths > 0.012 * lengths.sum()
        ticks = [style.short(name, 6) for name in names[wide]]
        axes.set_xticks((starts + lengths / 2)[wide], ticks, fontsize=7)
        axes.set_xlabel("Chromosome")
    return figure


def _draw_qq(result: "Screening") -> Figure:
    figure, axes = style.figure(width=4.2)
    p_values = np.sort(result.evidence.p_values[result.evidence.tested.scores > 0])
    expected = -np.log10((np.arange(len(p_values)) + 0.5) / max(len(p_values), 1))
    shown = style.visible(expected, seen := -np.log10(p_values))
    axes.scatter(expected[shown], seen[shown], s=8, color=style.BLUE, linewidths=0)
    axes.plot(*[[0, expected.max(initial=1)]] * 2, color=style.GREY, linewidth=0.8, linestyle="--")
    axes.text(0.04, 0.92, f"λ = {result.inflation:.2f}", transform=axes.transAxes)
    axes.set(xlabel=f"Expected {MINUS_LOG_P}", ylabel=f"Observed {MINUS_LOG_P}")
    return figure


def _draw_map(result: "Screening") -> Figure:
    outcome, evidence = result.problem.outcome, result.evidence
    at_equal_depth = evidence.depth is not None and len(result.discoveries)
    top = (result.discoveries if at_equal_depth else result.kept)[:MAPPED_FEATURES]
    identities = outcome.identities(outcome.rows)
    order = np.argsort(identities, kind="stable")
    values = pd.DataFrame(evidence.shown.take(top)[order])
    shares = (values.rank() - 0.5) / values.count()
    bins = np.arange(len(order)) * min(len(order), MAPPED_COLUMNS) // len(order)
    cells = 100 * shares.groupby(bins).mean().to_numpy().T
    figure, axes = style.figure(height=1.5 + 0.15 * len(top))
    extent = (0, len(order), len(top) - 0.5, -0.5)
    look = {"cmap": "RdBu_r", "vmin": 0, "vmax": 100, "aspect": "auto", "interpolation": "none"}
    figure.colorbar(axes.imshow(cells, extent=extent, **look), label="Percentile", aspect=30)
    style.name_rows(axes, result.problem.features.shown(top))
    axes.tick_params("y", labelsize=8, length=0)
    axes.grid(False)
    if isinstance(outcome, Classes):
        ends, wide = np.cumsum(outcome.sizes), outcome.sizes >= 0.025 * len(order)
        names = [style.short(name, 16) for name in np.array(outcome.titles, object)[wide]]
        tilted = sum(map(len, names)) > 30
        axes.set_xticks((ends - outcome.sizes / 2)[wide], names, rotation=90 * tilted)
        axes.vlines(ends[:-1], -0.5, len(top) - 0.5, color=style.INK, linewidth=0.8)
    else:
        axes.set_xlabel(f"Rows, in the order of {style.short(outcome.name)}")
    return figure
