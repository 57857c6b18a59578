"""Effects at each level of their moderators: simple slopes, and conditional indirect effects."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from steadfit.base.section import Chart, Section
from steadfit.base.words import joined
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.pathmodel.fitted import Fitted

CAPTIONS = {
    "simple_slopes": "The source's effect with the moderator at its mean and one SD either side, "
    "or at its values if it has two.",
    "three_way_slopes": "The source's effect with each of two moderators low and high.",
    "conditional_effects": "The indirect effect at each level of the moderator. That it is "
    "significant at one level only does not show moderation: the index does.",
    "moderated_mediation": "The index: how much the indirect effect changes for one SD of the "
    "moderator, between its lowest level and its highest.",
}
METHODS = {
    "three_way_slopes": "Three-way interactions were probed at each moderator’s low and high "
    "levels (Dawson and Richter, 2006).",
    "moderated_mediation": "Indirect effects were estimated at each level of their moderators "
    "(Preacher et al., 2007), and tested by the index of moderated mediation (Hayes, 2015).",
}
MOST_PANELS = 12
KEYS = ["source", "moderator", "target"]


def section(fitted: Fitted) -> Section:
    if not fitted.design.products:
        return Section()
    frames = _frames(fitted)
    frame = frames["simple_slopes"]
    slopes = fitted.central(frame)
    paths = fitted.central(fitted.paths).set_index(["source", "target"])
    caption = "The fitted line at the moderator's mean, and one SD below and above it."
    if "moderator_value" in frame:
        caption += " A two-valued moderator has a line for each value."
    if (frame["source"] == frame["moderator"]).any():
        caption += " A square is drawn as its fitted curve."
    findings = [
        *_findings(slopes, paths),
        *_further({k: fitted.central(x) for k, x in frames.items()}, paths),
    ]
    draw = partial(_draw, slopes, paths["estimate"])
    return Section(
        tables=fitted.tables(frames, CAPTIONS),
        findings=list(map(fitted.at_central, findings)),
        methods=[text for name, text in METHODS.items() if name in frames],
        charts=[Chart("slopes", "Simple slopes", caption + fitted.where_drawn, draw)],
    )


def _frames(fitted: Fitted) -> dict[str, pd.DataFrame]:
    effects, labels = fitted.effects, {}
    for name, ways in (("simple_slopes", 2), ("three_way_slopes", 3)):
        rows = [
            {"source": source} | names | {"target": target} | levels
            for x, *moderators, y in effects.slopes(ways)
            for source, target in [fitted.named((x, y))]
            for names, levels in _conditions(fitted, moderators)
        ]
        labels[name] = rows
    labels["conditional_effects"], labels["moderated_mediation"] = [], []
    for route, w in effects.moderated:
        along = {name: each[0] for name, each in fitted.along([route]).items()}
        conditions = list(_conditions(fitted, [w]))
        labels["conditional_effects"] += [along | names | levels for names, levels in conditions]
        labels["moderated_mediation"].append(along | conditions[0][0])
    frames = {
        name: fitted.estimated(name, pd.DataFrame(rows).to_dict("list"), fitted.effect_values[name])
        for name, rows in labels.items()
        if rows
    }
    return {
        name: frame.drop(columns="t_value", errors="ignore") if "via" in frame else frame
        for name, frame in frames.items()
    }


def _conditions(fitted: Fitted, moderators: list[int]) -> Iterator[tuple[dict, dict]]:
    """The moderators' names, and their levels in SDs with any two-valued one's own value."""
    effects, ends = fitted.effects, fitted.fit.estimates.ends[0, -1]
    keys = ["moderator", "other_moderator"][: len(moderators)]
    for held in effects.conditions(moderators, ends):
        levels = {f"{key}_level": held[k].item() for key, k in zip(keys, moderators, strict=True)}
        for key, k in zip(keys, moderators, strict=True):
            if k in effects.two_valued:
                is_high = held[k] == ends[:, k].max()
                levels[f"{key}_value"] = effects.two_valued[k][int(is_high)]
        yield dict(zip(keys, fitted.named(moderators), strict=True)), levels


def _verdict(test: pd.Series, subject: str) -> str:
    if pd.isna(test.get("p_value")):
        return ""
    return f"; {subject} is {'' if test['significant'] else 'not '}significant"


def _further(frames: dict[str, pd.DataFrame], paths: pd.DataFrame) -> Iterator[str]:
    if (slopes := frames.get("three_way_slopes")) is not None:
        keys = ["source", "moderator", "other_moderator", "target"]
        for (x, w, z, y), rows in slopes.groupby(keys, sort=False):
            verdict = _verdict(paths.loc[f"{x}:{w}:{z}", y], "their three-way interaction")
            low, high = rows["estimate"].min(), rows["estimate"].max()
            yield (
                f"the effect of {x} on {y} runs from {low:.2f} to {high:.2f} with {w} and "
                f"{z}{verdict}."
            )
    if "significant" in (indices := frames.get("moderated_mediation", ())):
        named = [
            f"{x.source} → {x.via} → {x.target} by {x.moderator} (index {x.estimate:.2f})"
            for x in indices[indices["significant"]].itertuples()
        ]
        among = " with a verdict" * bool(indices["p_value"].isna().any())
        yield f"significantly moderated indirect effects{among}: {joined(named, 3) or 'none'}."


def _findings(slopes: pd.DataFrame, paths: pd.DataFrame) -> Iterator[str]:
    for (source, moderator, target), rows in slopes.groupby(KEYS, sort=False):
        low, *_, high = rows["estimate"]
        verdict = _verdict(paths.loc[f"{source}:{moderator}", target], "the difference")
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
