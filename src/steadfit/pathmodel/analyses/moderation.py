"""Simple slopes of each interaction."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from steadfit.base.section import Chart, Section
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.pathmodel.fitted import Fitted, Labels

CAPTIONS = {
    "simple_slopes": "The source's effect with the moderator at its mean and one SD either side, "
    "or at its values if it has two.",
}
MOST_PANELS = 12
KEYS = ["source", "moderator", "target"]


def section(fitted: Fitted) -> Section:
    if not fitted.design.products:
        return Section()
    effects = fitted.effects
    ends = fitted.fit.estimates.ends[0, -1]
    rows = [
        (*fitted.named(slope[:3]), level.item(), value)
        for slope in effects.slopes
        for level, value in zip(
            effects.levels(slope[1], ends),
            effects.two_valued.get(slope[1], [np.nan] * 3),
            strict=True,
        )
    ]
    names = ["source", "moderator", "target", "moderator_level"]
    names += ["moderator_value"] * bool(effects.two_valued)
    labels: Labels = dict(zip(names, zip(*rows, strict=True), strict=False))
    frame = fitted.estimated("simple_slopes", labels, fitted.effect_values["simple_slopes"])
    slopes = fitted.central(frame)
    paths = fitted.central(fitted.paths).set_index(["source", "target"])
    caption = "The fitted line at the moderator's mean, and one SD below and above it."
    if effects.two_valued:
        caption += " A two-valued moderator has a line for each value."
    if (frame["source"] == frame["moderator"]).any():
        caption += " A square is drawn as its fitted curve."
    draw = partial(_draw, slopes, paths["estimate"])
    return Section(
        tables=fitted.tables({"simple_slopes": frame}, CAPTIONS),
        findings=list(map(fitted.at_central, _findings(slopes, paths))),
        charts=[Chart("slopes", "Simple slopes", caption + fitted.where_drawn, draw)],
    )


def _findings(slopes: pd.DataFrame, paths: pd.DataFrame) -> Iterator[str]:
    for (source, moderator, target), rows in slopes.groupby(KEYS, sort=False):
        (low, *_, high), verdict = rows["estimate"], ""
        product = paths.loc[f"{source}:{moderator}", target]
        if pd.notna(product.get("p_value")):
            verdict = f"; the difference is {'' if product['significant'] else 'not '}significant"
        where = f"at low {moderator} and {high:.2f} at high (one SD from its mean)"
        if len(rows) == 2:
            first, second = rows["moderator_value"]
            where = f"where {moderator} is {first:g} and {high:.2f} where it is {second:g}"
        yield f"the effect of {source} on {target} is {low:.2f} {where}{verdict}."


def _draw(slopes: pd.DataFrame, effects: pd.Series) -> Figure:
    groups = list(slopes.groupby(KEYS, sort=False))[:MOST_PANELS]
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
            if len(rows) == 2:
                label = f"{style.short(moderator)} = {rows['moderator_value'].iloc[place]:g}"
            y = effects[moderator, target] * level + slope * x
            axes.plot(x, y, dashes, color=style.colour(place + 3 * (len(rows) == 2)), label=label)
        axes.set_title(f"Moderator: {style.short(moderator, 24)}")
    style.legend(figure)
    return figure
