"""Daily profiles and coverage."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from steadfit.base.columns import as_labels
from steadfit.base.section import Chart
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.sensors.signals import label

MOST_SIGNALS = 12
MOST_GROUPS = 4
MOST_NAMED_SUBJECTS = 35


def charts(result: Any) -> Iterator[Chart]:
    some = f" The first {MOST_SIGNALS} signals are shown."
    some = some if len(result.signals) > MOST_SIGNALS else ""
    yield Chart(
        "profiles",
        "Daily profiles",
        "Each subject's mean in each hour of the clock: the line is the median over subjects, "
        f"and the band spans the quartiles. Dashes mark the periods' ends.{some}",
        partial(_profiles, result),
    )
    yield Chart(
        "coverage",
        "Coverage",
        "The readings behind each subject's indicators. A period with fewer than "
        f"{result.recipe.min_readings} has none.{some}",
        partial(_coverage, result),
    )


def _groups(result: Any) -> dict[str, np.ndarray | None]:
    """The subjects in each group of the first trait that has a few; or else all together."""
    for trait in result.traits:
        codes, names = as_labels(result.indicators[trait])
        if 2 <= len(names) <= MOST_GROUPS:
            return {
                f"{style.short(trait, 14)}: {style.short(name)} (n = {np.sum(codes == code):,})": (
                    codes == code
                )
                for code, name in enumerate(names)
            }
    return {"": None}


def _profiles(result: Any) -> Figure:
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


def _coverage(result: Any) -> Figure:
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
