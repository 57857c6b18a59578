"""Indicators, with what they were made from."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

import numpy as np
import pandas as pd

from steadfit.base.labels import as_written
from steadfit.base.result import Result
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table, flag
from steadfit.base.words import counted, listing
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.sensors import series
from steadfit.sensors.recipe import Recipe, clock_text
from steadfit.sensors.signals import KNOWN, label
from steadfit.sensors.starting_model import starting_model

_REASONS = {
    series.EMPTY: "empty",
    series.TOO_LOW: "below the plausible range",
    series.TOO_HIGH: "above the plausible range",
    series.REPEATED: "repeated",
}
_FIGURE_WORDS = {"min": "minimum", "max": "maximum", "iqr": "interquartile range"}
MOST_SIGNALS = 12
MOST_GROUPS = 4
MOST_NAMED_SUBJECTS = 35


class VitalsResult(Result):
    title = "Indicators from sensor readings"

    indicators: pd.DataFrame
    recipe: Recipe
    signals: tuple[str, ...]
    traits: tuple[str, ...]
    """The columns of `indicators` that were carried over from the readings, such as a group."""
    counts: np.ndarray
    """Readings by subject, signal and period."""
    hourly: np.ndarray
    """Means by subject, signal and hour of the clock."""
    tallies: np.ndarray
    """By subject and signal, the counts that `series` names."""
    unplaced: dict[str, int]
    """Rows with no subject, time or signal."""
    rezoned: bool
    """Whether the time zone overruled an offset that the readings carry."""

    @cached_property
    def coverage(self) -> pd.DataFrame:
        levels = [self.indicators.index, self.signals, list(self.recipe.periods)]
        table = pd.MultiIndex.from_product(levels, names=["subject", "signal", "period"])
        readings = self.counts.ravel()
        return table.to_frame(index=False).assign(
            readings=readings,
            days=np.repeat(self.tallies[..., series.DAYS].ravel(), len(self.recipe.periods)),
            flag=flag((readings < self.recipe.min_readings, "too few")),
        )

    @cached_property
    def left_out(self) -> pd.DataFrame:
        totals = self.tallies.sum(axis=0)
        rows: list[tuple] = [
            (signal, reason, totals[place, tally])
            for place, signal in enumerate(self.signals)
            for tally, reason in _REASONS.items()
            if totals[place, tally]
        ]
        rows += [(None, reason, count) for reason, count in self.unplaced.items()]
        table = pd.DataFrame(rows, columns=["signal", "reason", "readings"])
        return table.astype({"readings": np.int64})

    @property
    def model(self) -> str:
        """A second-order model to start from, with the recipe in a comment."""
        return self._starting_model[0]

    @property
    def left_out_of_model(self) -> dict[str, str]:
        """The indicators that the starting model leaves out, and why."""
        return self._starting_model[1]

    @cached_property
    def _starting_model(self) -> tuple[str, dict[str, str]]:
        return starting_model(self.indicators, self.signals, self.recipe)

    def daily_profiles(self, subjects: np.ndarray | None = None) -> pd.DataFrame:
        """Quartiles of the hourly means, over all subjects or those marked."""
        hourly = self.hourly if subjects is None else self.hourly[subjects]
        cells = hourly.reshape(len(hourly), -1).T
        present = ~np.isnan(cells)
        sizes = present.sum(axis=1)
        bounds, levels = np.append(0, np.cumsum(sizes)), np.array([0.5, 0.25, 0.75])
        median, lower, upper = series.cell_quantiles(cells[present], bounds, levels).T
        return pd.DataFrame(
            {
                "signal": np.repeat(self.signals, 24),
                "hour": np.tile(np.arange(24), len(self.signals)),
                "subjects": sizes,
                "median": median,
                "lower_quartile": lower,
                "upper_quartile": upper,
            }
        )

    def sections(self) -> list[Section]:
        shown = (table for table in islice(self._tables(), 1, 3) if len(table.frame))
        return [Section(self._tables(), self._findings(), self._methods(), _charts(self), shown)]

    def _tables(self) -> Iterator[Table]:
        caption = (
            "One row a subject. A column is named for its signal, period and figure; a "
            "period with too few readings is empty."
        )
        frame = self.indicators.reset_index()
        yield Table("indicators", caption, frame, named=slice(None), per_row=True)
        caption = (
            "The readings of each signal. Those kept are plausible and counted once, and "
            "include any that fall outside every period."
        )
        yield Table("signals", caption, self._signals())
        yield Table("left_out", "What was left out, and why.", self.left_out)
        caption = (
            "The readings behind each subject's indicators. Days counts the dates on which "
            "the signal has a reading."
        )
        yield Table("coverage", caption, self.coverage, per_row=True)
        caption = (
            "The median and quartiles, over subjects, of each subject's mean in each "
            "hour of the clock."
        )
        yield Table("daily_profiles", caption, self.daily_profiles())

    def _findings(self) -> Iterator[str]:
        signals, recipe = self._signals(), self.recipe
        read, left_out = signals["readings"].sum(), signals["left_out"].sum()
        columns = self.indicators.shape[1] - len(self.traits)
        yield (
            f"{counted(read, 'reading')} of {counted(len(self.indicators), 'subject')} gave "
            f"{counted(columns, 'indicator')} a subject, for {listing(self.signals)}."
        )
        if len(self.left_out):
            reasons = self.left_out.groupby("reason", sort=False)["readings"].sum()
            total = left_out + sum(self.unplaced.values())
            why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
            yield f"Left out: {counted(total, 'reading')} ({why})."
        else:
            yield "No reading was left out."
        thin = self.counts < recipe.min_readings
        if thin.any():
            yield (
                f"{counted(thin.any(axis=(1, 2)).sum(), 'subject')} had fewer than "
                f"{counted(recipe.min_readings, 'reading')} of some signal in some period, so "
                f"{thin.mean():.1%} of the indicators are missing."
            )
        else:
            yield "Every subject has every indicator."

    def _methods(self) -> Iterator[str]:
        recipe = self.recipe
        periods = ", ".join(
            f"{name} {clock_text(start)}–{clock_text(end)}"
            for name, (start, end) in recipe.periods.items()
        )
        figures = ", ".join(
            _FIGURE_WORDS.get(figure, f"percentile {figure[1:]}" if figure[0] == "p" else figure)
            for figure in recipe.figures
        )
        ranges = "; ".join(
            f"{row.signal} {row.plausible} {row.unit or ''}".strip()
            for row in self._signals().itertuples()
            if row.plausible
        )
        yield (
            f"Each subject's readings were pooled over days within periods of the local clock "
            f"({periods}), and each signal was described in each period by these figures: "
            f"{figures}. Quantiles were interpolated linearly between order statistics. "
            + (f"Readings outside a plausible range were left out ({ranges}). " if ranges else "")
            + ("Repeated rows counted once. " if self.tallies[..., series.REPEATED].any() else "")
            + "A period with fewer than "
            f"{counted(recipe.min_readings, 'reading')} was treated as missing."
        )

    def _signals(self) -> pd.DataFrame:
        totals = self.tallies.sum(axis=0)
        left_out = totals[:, list(_REASONS)].sum(axis=1)
        enough = self.counts >= self.recipe.min_readings
        return pd.DataFrame(
            {
                "signal": self.signals,
                "unit": [
                    KNOWN[signal].unit if signal in KNOWN else None for signal in self.signals
                ],
                "plausible": [
                    _range_text(*self.recipe.ranges.get(signal, (None, None)))
                    for signal in self.signals
                ],
                "readings": totals[:, series.READ],
                "left_out": left_out,
                "kept": totals[:, series.READ] - left_out,
                "complete_subjects": enough.all(axis=2).sum(axis=0),
            }
        )


def _range_text(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return f"from {low:g}" if low is not None else "" if high is None else f"up to {high:g}"
    return f"{low:g} to {high:g}"


def _charts(result: VitalsResult) -> Iterator[Chart]:
    some = f" The first {MOST_SIGNALS} signals are shown."
    some = some if len(result.signals) > MOST_SIGNALS else ""
    yield Chart(
        "profiles",
        "Daily profiles",
        "Each subject's mean in each hour of the clock: the line is the median over subjects, "
        f"and the band spans the quartiles. Dashes mark the periods' ends.{some}",
        partial(_draw_profiles, result),
    )
    yield Chart(
        "coverage",
        "Coverage",
        "The readings behind each subject's indicators. A period with fewer than "
        f"{result.recipe.min_readings} has none.{some}",
        partial(_draw_coverage, result),
    )


def _groups(result: VitalsResult) -> dict[str, np.ndarray | None]:
    """The subjects in each group of the first trait that has a few; or else all together."""
    for trait in result.traits:
        codes, names, _ = as_written(result.indicators[trait])
        if 2 <= len(names) <= MOST_GROUPS:
            return {
                f"{style.short(trait, 14)}: {style.short(name)} (n = {np.sum(codes == code):,})": (
                    codes == code
                )
                for code, name in enumerate(names)
            }
    return {"": None}


def _draw_profiles(result: VitalsResult) -> Figure:
    signals = result.signals[:MOST_SIGNALS]
    height = 2.6 if len(signals) <= 2 else 2.0
    columns = 2 if len(signals) < 7 else 3
    figure, panels = style.panels(len(signals), columns, height=height)
    for place, (group, subjects) in enumerate(_groups(result).items()):
        profiles, colour = result.daily_profiles(subjects), style.colour(place)
        for signal, axes in zip(signals, panels, strict=True):
            rows = profiles[profiles["signal"] == signal]
            hours = rows["hour"] + 0.5
            band = rows["lower_quartile"], rows["upper_quartile"]
            axes.fill_between(hours, *band, color=colour, alpha=0.18, linewidth=0)
            axes.plot(hours, rows["median"], color=colour, marker="o", markersize=2, label=group)
    ends = {hour for period in result.recipe.periods.values() for hour in period} - {0, 24}
    for signal, axes in zip(signals, panels, strict=True):
        for hour in sorted(ends):
            style.reference_line(axes, x=hour, color=style.PALE)
        axes.set(xlim=(0, 24), xticks=range(0, 25, 6))
        axes.set_title(style.short(label(signal)))
    for axes in panels[-columns:]:
        axes.set_xlabel("Hour of the day")
    style.legend(figure)
    return figure


def _draw_coverage(result: VitalsResult) -> Figure:
    signals, periods = result.signals[:MOST_SIGNALS], list(result.recipe.periods)
    subjects, least = result.indicators.index, result.recipe.min_readings
    height = float(np.clip(1.8 + 0.14 * len(subjects), 2.6, 6.2))
    figure, grid = style.figure(1, len(signals), height=height, sharey=True, squeeze=False)
    scale = {"norm": "log", "vmin": least, "vmax": max(result.counts.max(), 2 * least)}
    for place, axes in enumerate(grid[0]):
        counts = np.ma.masked_less(result.counts[:, place], least)
        image = axes.imshow(
            counts, cmap=f"{style.SEQUENTIAL}_r", aspect="auto", interpolation="nearest", **scale
        )
        names = [style.short(period, 14) for period in periods]
        axes.set_xticks(range(len(periods)), names, rotation=90 if len(signals) > 1 else 0)
        name = style.short(label(signals[place]).partition(" (")[0], 18)
        axes.set_title(name, rotation=90 if len(signals) > 5 else 0)
        axes.grid(False)
    named = range(0, len(subjects), -(-len(subjects) // MOST_NAMED_SUBJECTS))
    grid[0, 0].set_yticks(named, [style.short(subjects[row], 16) for row in named])
    grid[0, 0].set_ylabel("Subject")
    figure.colorbar(image, ax=grid, label="Readings", format="{x:,.0f}", aspect=30)
    if (result.counts[:, :MOST_SIGNALS] < least).any():
        blank = grid[0, 0].fill([], [], facecolor="white", edgecolor=style.GREY)
        figure.legend(blank, ["Too few readings"], loc="outside lower center")
    return figure
