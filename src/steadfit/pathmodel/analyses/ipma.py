"""Importance and performance: how much each cause moves a target, and how well it is rated."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.section import Chart, Section
from steadfit.base.words import joined, listing
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.pathmodel.fitted import Fitted

CAPTIONS = {
    "ipma_constructs": "Performance is the mean score from 0 to 100. Importance is the total "
    "effect, in points of the target for one point of the construct. It is not shown to be causal.",
    "ipma_items": "An indicator’s importance is its share of its construct’s. Low and high are the "
    "ends of its scale, from which its performance is measured.",
}


def section(whole: Fitted, name: str, scale: Sequence[float] | None) -> Section:
    fitted = whole.by_least_squares
    design, fit, target = fitted.design, fitted.fit, fitted.target_named(name)
    shown = [
        k for k in fitted.causes_of(target) if design.constructs[k] not in design.model.dummies
    ]
    if not shown:
        raise InputError(f"Only categories lead to '{name}', and they have no performance.")
    low, high = _ends(fitted, scale, [*shown, target])
    stretch = 100 / (high - low)
    means = stretch * (fit.scale.centre - np.where(design.signs > 0, low, -high))
    on_points = fit.estimates.item_weights[0, 0] / (stretch * fit.scale.spread)[:, None]
    sd = 1 / np.where(on_points.sum(axis=0) > 0, on_points.sum(axis=0), np.nan)
    shares, found = on_points * sd, fit.estimates.attenuation
    spread = sd * (found.validity[0] if found else 1)
    total = dict(zip(fitted.effects.reached, fitted.effect_values["total_effects"][0], strict=True))
    effects = np.array([total[k, target] for k in shown])
    importance = effects * spread[target] / spread[shown]
    constructs = pd.DataFrame(
        {
            "construct": fitted.named([*shown, target]),
            "total_effect": [*effects, np.nan],
            "importance": [*importance, np.nan],
            "performance": (means @ shares)[[*shown, target]],
        }
    )
    rows = [
        (
            design.constructs[k],
            design.items[j],
            low[j],
            high[j],
            shares[j, k],
            shares[j, k] * size,
            means[j],
        )
        for k, size in zip([*shown, target], constructs["importance"], strict=True)
        for j in design.item_blocks[k]
    ]
    items = pd.DataFrame(
        rows,
        columns=["construct", "indicator", "low", "high", "weight", "importance", "performance"],
    )
    name, causes = design.constructs[target], constructs.dropna()
    caption = "Lines mark the means. What lies at the lower right matters much and is rated low."
    method = f"Importance and performance were mapped for {name} (Ringle and Sarstedt, 2016)."
    charts = [
        Chart(
            "ipma", f"Importance and performance for {name}", caption, partial(_draw, causes, name)
        )
    ]
    return Section(
        tables=whole.tables({"ipma_constructs": constructs, "ipma_items": items}, CAPTIONS),
        findings=[_finding(causes, name)] if len(causes) else [],
        methods=[method],
        charts=charts if len(causes) else [],
        notes=list(_notes(fitted, items, assumed=scale is None)),
    )


def _ends(fitted: Fitted, scale: Sequence[float] | None, used: list[int]) -> np.ndarray:
    """A given scale is that of every item, but a plain column keeps its own."""
    design, ends = fitted.design, fitted.scale_ends.copy()
    if scale is not None:
        if len(scale) != 2 or scale[0] >= scale[1]:
            raise InputError("`scale` is the lowest possible answer and the highest, such as 1,7.")
        answers = fitted.fit.fitter.values * design.signs
        for j in (j for k in used for j in design.item_blocks[k]):
            if design.items[j] in design.model.plain_columns:
                continue
            if np.nanmin(answers[:, j]) < scale[0] or np.nanmax(answers[:, j]) > scale[1]:
                raise InputError(
                    f"'{design.items[j]}' has answers beyond `scale`.", column=design.items[j]
                )
            ends[:, j] = scale
    return ends


def _finding(causes: pd.DataFrame, target: str) -> str:
    names, importance, performance = (
        causes[x].to_numpy() for x in ("construct", "importance", "performance")
    )
    lead = np.abs(importance).argmax()
    text = (
        f"{names[lead]} is the most important to {target} ({importance[lead]:.2f} points for one), "
        f"and performs at {performance[lead]:.0f} of 100."
    )
    room = (importance > max(importance.mean(), 0)) & (performance < performance.mean())
    if room.any():
        text += (
            " Above average in importance and below it in performance: "
            f"{joined(names[room].tolist())}."
        )
    return text


def _notes(fitted: Fitted, items: pd.DataFrame, assumed: bool) -> Iterator[str]:
    if assumed:
        scales = dict.fromkeys(
            f"{a:g} to {b:g}" for a, b in zip(items["low"], items["high"], strict=True)
        )
        yield f"Performance assumes scales from {joined(list(scales))}. If not, give `scale`."
    if negative := items["indicator"].to_numpy()[~(items["weight"].to_numpy() >= 0)].tolist():
        yield f"With a negative weight for {listing(negative)}, a score can fall outside 0 to 100."
    if fitted.doubts:
        yield "Importance rests on the paths, some of which have no verdict."


def _draw(causes: pd.DataFrame, target: str) -> Figure:
    figure, axes = style.figure(height=3.9)
    for place, row in enumerate(causes.itertuples()):
        look = {"color": style.colour(place), "label": style.short(row.construct)}
        axes.plot(row.importance, row.performance, "osD^v"[place % 5], markersize=8, **look)
    style.reference_line(axes, x=causes["importance"].mean(), y=causes["performance"].mean())
    axes.margins(0.12, 0.25)
    axes.set(xlabel=f"Importance to {style.short(target)}", ylabel="Performance (0 to 100)")
    style.legend(figure)
    return figure
