"""Necessary conditions: whether a high target is ever seen beside a low cause."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.section import Chart, Section
from steadfit.base.table import flag
from steadfit.base.words import joined
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.resampling import NECESSITY
from steadfit.stats import intervals
from steadfit.stats.intervals import Columns
from steadfit.stats.resampling import replicate_together

LEVELS = np.linspace(0, 1, 11)
NOTABLE, MOST_PANELS = 0.1, 12
CAPTIONS = {
    "nca_effects": "The empty share of the scatter’s upper left, under a step ceiling (CE-FDH, "
    "which is tested) and a straight one. Any positive correlation also empties that corner.",
    "nca_bottlenecks": "The least level of the source at which each level of the target is seen, "
    "both in percent of their ranges. Where there is no figure, none is necessary.",
}


def _room_above(y: np.ndarray) -> np.ndarray:
    """After each row but the last: max y less the highest y so far."""
    return y.max() - np.maximum.accumulate(y, axis=-1)[..., :-1]


class Scatter(NamedTuple):
    """Both from 0 to 1, sorted by x and then by falling y."""

    x: np.ndarray
    y: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray) -> "Scatter":
        x, y = x.round(10), y.round(10)
        order = np.lexsort((-y, x))
        return cls(*((z[order] - z.min()) / (np.ptp(z) or 1) for z in (x, y)))

    @property
    def corners(self) -> "Scatter":
        """The rows whose y exceeds every earlier one."""
        rises = np.diff(np.maximum.accumulate(self.y), prepend=-1) > 0
        return Scatter(self.x[rises], self.y[rises])

    def step_area(self) -> float:
        return float(_room_above(self.y) @ np.diff(self.x))

    def line_at(self, levels: np.ndarray) -> np.ndarray:
        """The x at which the corners' least-squares line reaches each level."""
        if len((corners := self.corners).x) < 2:
            return np.zeros(len(levels))
        slope, intercept = np.polyfit(*corners, 1)
        return (levels - intercept) / slope

    def line_area(self) -> float:
        """Above that line, within the square."""
        low, high = self.line_at(np.array([0, 1]))
        under = [np.clip(x, 0, 1) ** 2 / 2 + max(x - 1, 0) for x in (low, high)]
        return float((under[1] - under[0]) / (high - low)) if high > low else 0.0

    def without_a_corner(self) -> float:
        """The step area without whichever corner changes it most."""
        others = [(self.x != x) | (self.y != y) for x, y in zip(*self.corners, strict=True)]
        areas = [
            Scatter.of(self.x[rest], self.y[rest]).step_area() for rest in others if rest.any()
        ]
        return float(max(areas, key=lambda area: abs(area - self.step_area()), default=np.nan))


def section(whole: Fitted, name: str, permutations: int, pool: Pool) -> Section:
    fitted = whole.by_least_squares
    target = fitted.target_named(name)
    name, causes = fitted.design.constructs[target], fitted.causes_of(target)
    scores, answered = fitted.answered_scores([target, *causes])
    if answered.sum() < 3:
        raise InputError(f"Too few rows have answers for '{name}' and all its causes.")
    scatters = {
        fitted.design.constructs[k]: Scatter.of(scores[answered, k], scores[answered, target])
        for k in causes
    }
    work, key = partial(_shuffled, list(scatters.values())), (fitted.options.seed, NECESSITY)
    null = replicate_together(work, permutations, int(answered.sum()), key, pool)["area"]
    d = np.array([each.step_area() for each in scatters.values()])
    effects = pd.DataFrame(
        {
            "source": list(scatters),
            "target": name,
            "ce_fdh": d,
            "size": flag(
                (d >= 0.5, "very large"),
                (d >= 0.3, "large"),
                (d >= NOTABLE, "medium"),
                (d >= 0, "small"),
            ),
            **intervals.verdict(intervals.exceedance(d, null), fitted.options.confidence),
            "without_a_corner": [each.without_a_corner() for each in scatters.values()],
            "cr_fdh": [each.line_area() for each in scatters.values()],
        }
    )
    frames = {
        "nca_effects": effects,
        "nca_bottlenecks": pd.concat(_bottlenecks(scatters), ignore_index=True),
    }
    caption = "Scores in percent of their ranges, with the step ceiling and the straight one."
    method = (
        f"Necessary conditions for {name} were sought in the scores (Dul, 2016), with the CE-FDH "
        f"ceiling tested by {permutations:,} permutations."
    )
    return Section(
        tables=whole.tables(frames, CAPTIONS, {"nca_effects": {"p_value": 1 / (permutations + 1)}}),
        findings=[_finding(effects, name)],
        methods=[method],
        charts=[Chart("nca", f"Ceilings of {name}", caption, partial(_draw, scatters, name))],
    )


def _shuffled(scatters: list[Scatter], count: int, generator: np.random.Generator) -> Columns:
    """All the scatters hold the same y, so one set of shuffles serves them all."""
    y = generator.permuted(np.tile(np.sort(scatters[0].y), (count, 1)), axis=1)
    gaps = np.column_stack([np.diff(each.x) for each in scatters])
    return {"area": _room_above(y) @ gaps}


def _bottlenecks(scatters: dict[str, Scatter]) -> Iterator[pd.DataFrame]:
    for source, each in scatters.items():
        x, y = each.corners
        needed = {
            "ce_fdh": x[np.searchsorted(y, LEVELS - 1e-9).clip(max=len(x) - 1)],
            "cr_fdh": each.line_at(LEVELS),
        }
        shown = {name: np.where(at > 1e-9, 100 * at, np.nan) for name, at in needed.items()}
        yield pd.DataFrame(
            {"source": source, "target_level": np.arange(0, 101, 10)} | shown
        ).dropna(how="all", subset=list(shown))


def _finding(effects: pd.DataFrame, target: str) -> str:
    found = effects[effects["significant"] & (effects["ce_fdh"] >= NOTABLE)]
    if found.empty:
        return (
            f"No construct shows as a necessary condition of a high {target} (a significant d of "
            f"{NOTABLE} or more)."
        )
    named = [
        f"{x.source} (d = {x.ce_fdh:.2f}, or {x.without_a_corner:.2f} without one corner)"
        for x in found.itertuples()
    ]
    return (
        f"The scores are consistent with a high {target} needing some {joined(named)}. An ordinary "
        "positive correlation gives the same pattern."
    )


def _draw(scatters: dict[str, Scatter], target: str) -> Figure:
    shown = list(scatters.items())[:MOST_PANELS]
    figure, panels = style.panels(len(shown), 3, height=2.1, sharey=True)
    for axes, (source, each) in zip(panels, shown, strict=True):
        (x, y), seen = each.corners, style.visible(*each)
        axes.plot(
            100 * each.x[seen], 100 * each.y[seen], ".", color=style.GREY, markersize=2.5, alpha=0.6
        )
        axes.step(
            100 * np.r_[x, 1], 100 * np.r_[y, 1], where="post", color=style.BLUE, label="CE-FDH"
        )
        axes.plot(100 * each.line_at(LEVELS), 100 * LEVELS, "--", color=style.RED, label="CR-FDH")
        axes.set(xlabel=style.short(source, 24), xlim=(-4, 104), ylim=(-4, 104))
    figure.supylabel(style.short(target), fontsize="medium")
    style.legend(figure)
    return figure
