"""Figures of how well classes are told apart."""

from collections.abc import Iterable

import numpy as np

from steadfit.drawing import style
from steadfit.drawing.style import Figure


def draw_roc(curves: Iterable[tuple[object, float, tuple[np.ndarray, np.ndarray]]]) -> Figure:
    """From each class's name, AUC and curve."""
    figure, axes = style.figure(width=5, height=4.2)
    for place, (name, auc, curve) in enumerate(curves):
        axes.plot(*curve, color=style.colour(place), label=f"{style.short(name, 20)} ({auc:.2f})")
    axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.8, linestyle="--")
    axes.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
    style.legend(axes, loc="lower right", title="Class (AUC)", fontsize=8)
    return figure
