"""Figures of screening and of the classifier."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from steadfit.base.result import Result
from steadfit.drawing import style
from steadfit.screening.classifier.result import Classification
from steadfit.screening.result import Screening

LABELLED, PANELS, CLASSES_DRAWN = 3, 6, 8
FOUND_BY = {
    "marginal": ("kept on its own score", style.BLUE, "o"),
    "conditioning": ("found only by conditioning", style.RED, "D"),
    "spread": ("found by its spread", style.GREEN, "s"),
}


def charts(result: Result) -> dict[str, style.Chart]:
    if isinstance(result, Classification):
        confusion = style.Chart(
            "Held-out predictions",
            "Rows by true and predicted class. The shade is the share of the true class.",
            partial(_confusion, result),
        )
        return {"confusion": confusion, **charts(result.screening)}
    assert isinstance(result, Screening)
    made = {
        "scores": style.Chart(
            "Every feature's score",
            "The marginal index of each feature, in the order of the file. Features above the "
            "dashed line, if there is one, have a q-value of 0.05 or less.",
            partial(_scores, result),
        )
    }
    if len(result.selected):
        made["distributions"] = style.Chart(
            "The top features, by class",
            "The share of each class at or below each value, which is what the index compares. "
            "A feature found by conditioning may show no difference here."
            + f" The {CLASSES_DRAWN} largest classes are drawn."
            * (len(result.problem.classes) > CLASSES_DRAWN),
            partial(_distributions, result),
        )
    return made


def _scores(result: Screening) -> Figure:
    figure, axes = style.figure()
    scores, kept = result.scores, result.selected
    shown = style.visible(np.arange(len(scores)), scores)
    axes.scatter(shown + 1, scores[shown], s=5, color=style.PALE, linewidths=0, label="not kept")
    for how, (label, colour, marker) in FOUND_BY.items():
        if len(own := kept[result.found_by == how]):
            axes.scatter(own + 1, scores[own], s=18, color=colour, marker=marker, label=label)
    if (significant := result.q_values <= 0.05).any():
        style.reference_line(axes, y=scores[significant].min())
    placed: list[np.ndarray] = []
    for column, name in zip(kept[:LABELLED], result.names, strict=False):
        at = np.array([column / len(scores), scores[column] / (scores.max() or 1)])
        if all((np.abs(at - other) > (0.25, 0.06)).any() for other in placed):
            placed.append(at)
            axes.annotate(
                style.short(name, 20),
                (column + 1, scores[column]),
                xytext=(-4 if at[0] > 0.8 else 4, 4),
                textcoords="offset points",
                ha="right" if at[0] > 0.8 else "left",
                fontsize=8,
            )
    axes.margins(y=0.08)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set(xlabel="Feature", ylabel=f"{result.settings['method'][:2].upper()} index")
    style.legend(figure)
    return figure


def _distributions(result: Screening) -> Figure:
    columns, top = result.significance.columns, result.selected[:PANELS]
    labels = columns.scorer.labels
    largest = np.sort(np.argsort(-columns.scorer.sizes, kind="stable")[:CLASSES_DRAWN])
    figure, panels = style.panels(len(top), sharey=True)
    for axes, values, name in zip(panels, columns.take(top).T, result.names, strict=False):
        for place, code in enumerate(largest):
            own = np.sort(values[(labels == code) & np.isfinite(values)])
            steps = np.unique(np.linspace(0, len(own) - 1, min(len(own), 300)).astype(int))
            axes.step(
                np.r_[own[:1], own[steps]],
                np.r_[np.zeros(len(own[:1])), (steps + 1) / max(len(own), 1)],
                where="post",
                color=style.colour(place),
                label=style.short(result.problem.classes[code]),
            )
        axes.set_title(style.short(name, 24))
        axes.xaxis.set_major_locator(MaxNLocator(3))
    figure.supylabel("Share of the class", fontsize="medium")
    style.legend(figure)
    return figure


def _confusion(result: Classification) -> Figure:
    counts = result.confusion
    names = [style.short(name, 16) for name in result.screening.problem.classes]
    shares = counts / counts.sum(axis=1, keepdims=True)
    figure, axes = style.figure(height=min(1.7 + 0.4 * len(names), 6.5))
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for true, predicted in np.argwhere(counts >= (len(names) > 10)):
        colour = "white" if shares[true, predicted] > 0.6 else style.INK
        count = f"{counts[true, predicted]:,}"
        axes.text(predicted + 0.5, true + 0.5, count, ha="center", va="center", color=colour)
    middles = np.arange(len(names)) + 0.5
    axes.set_xticks(middles, names, rotation=90 * (sum(map(len, names)) > 8 + 4 * len(names)))
    axes.set_yticks(middles, names)
    axes.set(xlabel="Predicted class", ylabel="True class", aspect="equal", ylim=(len(names), 0))
    axes.grid(False)
    return figure
