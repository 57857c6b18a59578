"""Simple slopes of each interaction."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from steadfit.base.section import Chart, Section
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.pathmodel.effects import MODERATOR_LEVELS
from steadfit.pathmodel.fitted import Fitted, Labels

CAPTIONS = {
    "simple_slopes": "The source's effect with the moderator at its mean, and one SD either side.",
}
MOST_PANELS = 12


def section(fitted: Fitted) -> Section:
    if not fitted.design.products:
        return Section()
    effects = fitted.effects
    each_level = [slope[:3] for slope in effects.slopes for _ in MODERATOR_LEVELS]
    names = map(fitted.named, zip(*each_level, strict=True))
    labels: Labels = dict(zip(("source", "moderator", "target"), names, strict=True))
    labels["moderator_level"] = MODERATOR_LEVELS * len(effects.slopes)
    frame = fitted.estimated("simple_slopes", labels, fitted.effect_values["simple_slopes"])
    slopes = fitted.central(frame)
    paths = fitted.central(fitted.paths).set_index(["source", "target"])
    caption = "The fitted line at the moderator's mean, and one SD below and above it."
    if (frame["source"] == frame["moderator"]).any():
        caption += " A square is drawn as its fitted curve."
    draw = partial(_draw, slopes, paths["estimate"])
    return Section(
        tables=fitted.tables({"simple_slopes": frame}, CAPTIONS),
        findings=list(map(fitted.at_central, _findings(slopes, paths))),
        charts=[Chart("slopes", "Simple slopes", caption + fitted.where_drawn, draw)],
    )


def _findings(slopes: pd.DataFrame, paths: pd.DataFrame) -> Iterator[str]:
    for low, high in zip(slopes[::3].itertuples(), slopes[2::3].itertuples(), strict=True):
        verdict = ""
        if "significant" in paths:
            clear = paths["significant"][f"{low.source}:{low.moderator}", low.target]
            verdict = f"; the difference is {'' if clear else 'not '}significant"
        yield (
            f"the effect of {low.source} on {low.target} is {low.estimate:.2f} at low "
            f"{low.moderator} and {high.estimate:.2f} at high (one SD from its mean){verdict}."
        )


def _draw(slopes: pd.DataFrame, effects: pd.Series) -> Figure:
    groups = list(slopes.groupby(["source", "moderator", "target"], sort=False))[:MOST_PANELS]
    figure, panels = style.panels(len(groups), 2, height=2.5)
    x = np.array([-1.0, 1.0])
    for axes, ((source, moderator, target), rows) in zip(panels, groups, strict=True):
        axes.set(xlabel=f"{style.short(source)} (SD)", ylabel=f"{style.short(target, 24)} (SD)")
        if source == moderator:
            along, square = np.linspace(-1, 1, 41), effects[f"{source}:{source}", target]
            axes.plot(along, effects[source, target] * along + square * along**2, color=style.INK)
            continue
        lines = zip(rows["moderator_level"], rows["estimate"], ("--", "-", "-."), strict=False)
        for place, (level, slope, dashes) in enumerate(lines):
            label = f"Moderator at {level:+g} SD".replace("-", "−") if level else "At its mean"
            y = effects[moderator, target] * level + slope * x
            axes.plot(x, y, dashes, color=style.colour(place), label=label)
        axes.set_title(f"Moderator: {style.short(moderator, 24)}")
    style.legend(figure)
    return figure
