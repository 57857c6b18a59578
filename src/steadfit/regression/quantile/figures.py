"""Figures of a quantile regression."""

from functools import partial
from typing import Any

import numpy as np

from steadfit.base.section import Chart
from steadfit.drawing import style
from steadfit.drawing.style import Figure

MOST_PANELS = 12


def coefficient_chart(result: Any) -> Chart:
    caption = (
        f"Each coefficient by quantile level, with pointwise {result.options.confidence:.0%} "
        "intervals. A slope that changes with the level acts on the response's spread or shape."
    )
    if len(result.problem.terms) > MOST_PANELS:
        caption += f" The {MOST_PANELS} terms with the largest t values are shown."
    return Chart("coefficients", "Coefficients across quantiles", caption, partial(_draw, result))


def _draw(result: Any) -> Figure:
    order, terms = np.argsort(result.taus), result.problem.terms
    taus, means = result.taus[order], result.least_squares
    estimate, lower, upper, t_value = (
        result.coefficients[name].to_numpy().reshape(len(taus), -1)[order].T
        for name in ("estimate", "lower", "upper", "t_value")
    )
    strongest = np.argsort(-np.nan_to_num(np.abs(t_value)).max(axis=1), kind="stable")
    shown = sorted([j for j in strongest if not np.isnan(estimate[j, 0])][:MOST_PANELS])
    figure, panels = style.panels(len(shown), height=2.2 if len(shown) <= 3 else 1.7, sharex=True)
    band = f"{result.options.confidence:.0%} interval"
    for axes, j in zip(panels, shown, strict=True):
        marker = "o" if len(taus) < 20 else ""
        axes.plot(taus, estimate[j], marker=marker, ms=3, color=style.BLUE, label="Estimate")
        if len(taus) > 1:
            axes.fill_between(
                taus, lower[j], upper[j], color=style.BLUE, alpha=0.2, lw=0, label=band
            )
        else:
            axes.vlines(taus, lower[j], upper[j], color=style.BLUE, label=band)
        style.reference_line(axes, y=means[j], color=style.RED, label="Least squares")
        if np.prod(axes.get_ylim()) < 0:
            style.reference_line(axes, y=0, linestyle="-")
        axes.set(title=style.short(terms[j], 24), xlim=(0, 1))
        axes.tick_params(labelbottom=True)
        axes.set_xlabel("Quantile level τ")
    panels[0].set_ylabel("Coefficient")
    style.legend(figure)
    return figure
