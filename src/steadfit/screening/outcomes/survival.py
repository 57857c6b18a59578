"""A time to an event, which may be censored. Features are tested against its log-rank scores."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, parse_numbers, row_label
from steadfit.base.errors import column_error
from steadfit.base.section import Chart, Section
from steadfit.base.words import counted
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.screening.design import Design
from steadfit.screening.kernels.hazards import cumulative_hazards, risk_effects
from steadfit.screening.outcomes.outcome import Outcome, direction_codes
from steadfit.screening.passes import Columns
from steadfit.screening.residuals import crossed, over_mean
from steadfit.screening.scale import Scale
from steadfit.screening.scoring import Scorer, panels

PANELS = 6


@dataclass(frozen=True, eq=False)
class Survival(Outcome):
    """`events` is 1 where the time is that of the event, and 0 where it was censored."""

    times: np.ndarray
    events: np.ndarray

    noun = "time"
    higher_orders = 0.5  # hazards are mostly monotone, and the power should be near Cox's

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.times + self.events))

    @property
    def words(self) -> tuple[str, str, str]:
        return (
            f"survival times ({counted(int(self.events[self.rows].sum()), 'event')})",
            "change",
            "with survival",
        )

    @property
    def tested_as(self) -> str:
        return f"the log-rank scores of {self.words[0]}"

    def identities(self, rows: np.ndarray) -> np.ndarray:
        order = np.unique(self.times[rows], return_inverse=True)[1]
        return crossed(order, 1 - self.events[rows].astype(int))

    def contrasts(self, rows: np.ndarray, strata: np.ndarray) -> np.ndarray:
        """Events less their expected number."""
        return (self.events[rows] - self._hazards(rows, strata))[:, None]

    def exposure(self, rows: np.ndarray, strata: np.ndarray) -> np.ndarray:
        """So that the test holds when a feature goes with the length of follow-up."""
        return over_mean(self._hazards(rows, strata), strata)

    def _hazards(self, rows: np.ndarray, strata: np.ndarray) -> np.ndarray:
        return cumulative_hazards(self.times[rows], self.events[rows], strata)

    def effects(self, scorer: Scorer, scale: Scale, part: Any) -> dict[str, Any]:
        assert isinstance(scorer, Design)
        times, events = self.times[self.rows], self.events[self.rows]
        sizes = np.hstack([risk_effects(x, times, events, scorer.strata) for _, x in panels(part)])
        words = np.array(["lower risk", None, "higher risk"], object)
        direction = words[direction_codes(scorer.contrasts(part).z[:, 0])]
        return {"direction": direction, "concordance": sizes[0], "hazard_ratio": sizes[1]}

    def about_effects(self, scale: Scale, adjusted: bool) -> str:
        return (
            "The direction is that of higher values. The concordance is the chance that, of two "
            "rows, the one with the higher value has its event first. The hazard ratio is Cox's, "
            f"for one standard deviation{' within the strata' * adjusted}."
        )

    def section(self, columns: Columns, kept: dict[int, str]) -> Section:
        caption = "Kaplan–Meier curves for the rows above each feature's median, and for the rest."
        draw = partial(_draw_curves, self, columns, kept)
        return Section(
            charts=[Chart("survival", "Survival by the top features", caption, draw)]
            if kept
            else []
        )


def as_survival(time: pd.Series, event: pd.Series) -> Survival:
    times, events = as_numbers(time), parse_numbers(event)
    if (odd := events[1] | ~(np.isin(events[0], [0, 1]) | np.isnan(events[0]))).any():
        raise column_error(
            event.name,
            f", {row_label(event.index, int(odd.argmax()))}: '{event.iloc[int(odd.argmax())]}' is "
            "not an `event`. Write 1 for an event, and 0 for a time that was censored.",
        )
    if (odd := (times < 0) | np.isinf(times)).any():
        row = row_label(time.index, int(odd.argmax()))
        raise column_error(time.name, f", {row}: a time must be finite, and 0 or more.")
    found = Survival(str(time.name), times, events[0])
    if not found.events[found.rows].any():
        raise column_error(event.name, " has no event, so nothing can go with survival.")
    return found


def _draw_curves(outcome: Survival, columns: Columns, kept: dict[int, str]) -> Figure:
    top, times, events = (
        list(kept)[:PANELS],
        outcome.times[outcome.rows],
        outcome.events[outcome.rows],
    )
    figure, panels = style.panels(len(top), sharey=True)
    for axes, values, name in zip(
        panels, columns.take(np.array(top)).T, kept.values(), strict=False
    ):
        middle = np.median(values[np.isfinite(values)]) if np.isfinite(values).any() else 0
        for own, label, colour in (
            (values <= middle, "the rest", style.BLUE),
            (values > middle, "above the median", style.RED),
        ):
            at, place, leaving = np.unique(times[own], return_inverse=True, return_counts=True)
            at_risk = leaving[::-1].cumsum()[::-1]
            alive = np.cumprod(1 - np.bincount(place, events[own]) / at_risk)
            axes.step(np.r_[0, at], np.r_[1, alive], where="post", color=colour, label=label)
        axes.set(title=style.short(name, 24), ylim=(0, 1.03))
        axes.locator_params("x", nbins=3, steps=None)
    figure.supylabel("Share with no event", fontsize="medium")
    for axes in panels[-3:]:
        axes.set_xlabel(style.short(outcome.name, 24))
    style.legend(figure)
    return figure
