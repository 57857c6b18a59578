"""Figures of regressions, their diagnostics and their risk. Of several targets, the first."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from steadfit.base.result import Result
from steadfit.drawing import style
from steadfit.drawing.style import Chart
from steadfit.regression.linear.results.collinearity import HIGH_VIF, Collinearity
from steadfit.regression.linear.results.comparison import Comparison
from steadfit.regression.linear.results.lp import LpFit
from steadfit.regression.linear.results.means import JamesStein, ShrunkMean
from steadfit.regression.linear.results.regression import Regression
from steadfit.regression.linear.results.ridge import RidgeFit
from steadfit.regression.linear.results.risk import RidgeRisk
from steadfit.regression.linear.results.tuning import Tuning

MOST_NAMED, MOST_LINES, MOST_BARS = 6, 500, 25


def charts(result: Result) -> dict[str, Chart]:
    if isinstance(result, Regression):
        return _regression_charts(result)
    if isinstance(result, Collinearity):
        return _collinearity_charts(result)
    if isinstance(result, Comparison):
        return _comparison_charts(result)
    if isinstance(result, RidgeRisk):
        caption = "Ridge beats least squares wherever a curve lies under the dashed line."
        return {"risk": Chart("Risk along the ridge path", caption, partial(_ridge_risk, result))}
    if isinstance(result, ShrunkMean):
        caption = "Shrinking wins where the curve lies under the dashed line."
        return {"risk": Chart("Risk by the true mean", caption, partial(_mean_risk, result))}
    if isinstance(result, JamesStein):
        caption = "Each mean, before and after shrinking."
        return {"means": Chart("Shrunken means", caption, partial(_james_stein, result))}
    return {}


def _regression_charts(fit: Regression) -> dict[str, Chart]:
    found, outputs = {}, fit.problem.outputs
    whose = f" For '{outputs[0]}'." if len(outputs) > 1 else ""
    if isinstance(fit, RidgeFit | LpFit) and fit.problem.can_hold:
        found["trace"] = Chart(
            "Coefficient trace",
            f"Standardised coefficients as the penalty grows, with the chosen α dashed.{whose}",
            partial(_trace, fit),
        )
    curve = fit.curve if isinstance(fit, RidgeFit) else getattr(fit, "tuning", None)
    if curve is not None and len(curve.alphas):
        caption = f"Lower is better. Where the curve is flat, the exact α matters little.{whose}"
        found["tuning"] = Chart("Tuning curve", caption, partial(_tuning, curve))
    if isinstance(fit, RidgeFit):
        found["bias_variance"] = Chart(
            "Bias against variance",
            "Shrinking trades the fitted values' variance for bias. The bias depends on the true "
            f"coefficients, so it is estimated from the posterior at the chosen α.{whose}",
            partial(_bias_variance, fit),
        )
    caption = f"Standardised, with intervals where the estimator has them.{whose}"
    found["coefficients"] = Chart("Coefficients", caption, partial(_coefficients, fit))
    found |= _comparison_charts(fit.comparison) if fit.comparison else {}
    return found | (_collinearity_charts(fit.collinearity) if fit.problem.can_hold else {})


def _comparison_charts(comparison: Comparison) -> dict[str, Chart]:
    caption = (
        f"Left: the error in '{comparison.outputs[0]}' on rows left out, with two standard errors "
        "of its difference from the best. Right: the strongest standardised coefficients."
    )
    return {"estimators": Chart(comparison.title, caption, partial(_side_by_side, comparison))}


def _collinearity_charts(diagnosis: Collinearity) -> dict[str, Chart]:
    if diagnosis.rank < 2:
        return {}
    caption = (
        "The share of the standardised predictors' variation in each principal component. Least "
        "squares is unstable along the small ones, and ridge shrinks those most."
    )
    return {"collinearity": Chart("Collinearity", caption, partial(_collinearity, diagnosis))}


def _alpha_axis(axes: Axes, alphas: np.ndarray, chosen: float) -> None:
    positive = alphas[alphas > 0]
    if len(positive) < len(alphas):
        axes.set_xscale("symlog", linthresh=positive.min(initial=1))
    else:
        axes.set_xscale("log")
    axes.set_xlabel("Penalty α")
    axes.margins(x=0.01)
    if chosen > 0 or len(positive) < len(alphas):
        style.reference_line(axes, x=chosen, label=f"α = {chosen:.3g}")


def _trace(fit: RidgeFit | LpFit) -> Figure:
    alphas = fit.curve.alphas if isinstance(fit, RidgeFit) else fit.alphas
    scale = np.nan_to_num(fit.standardiser[:, 0])
    paths = (fit.trace(alphas) * scale).T
    order = np.argsort(-np.abs(fit.slopes[:, 0] * scale), kind="stable")
    named = order if len(order) <= len(style.PALETTE) else order[:MOST_NAMED]
    rest = order[len(named) :]
    rest = rest[np.argsort(-np.abs(paths[rest]).max(axis=1), kind="stable")[:MOST_LINES]]
    figure, axes = style.figure(height=3.8)
    lines = np.stack([np.broadcast_to(alphas, paths[rest].shape), paths[rest]], axis=-1)
    axes.add_collection(LineCollection(list(lines), colors=style.PALE, linewidths=0.5))
    marker = "o" if len(alphas) < 15 else None
    for place, (j, name) in enumerate(zip(named, fit.problem.features.labels(named), strict=True)):
        axes.plot(
            alphas, paths[j], color=style.colour(place), marker=marker, label=style.short(name)
        )
    style.reference_line(axes, y=0, linestyle="-")
    _alpha_axis(axes, alphas, fit.tuning.alpha[0])
    axes.set_ylabel("Standardised coefficient")
    style.legend(figure)
    return figure


def _tuning(curve: Tuning) -> Figure:
    figure, axes = style.figure(height=2.9)
    values = curve.shown(curve.criterion[:, 0])
    axes.plot(curve.alphas, values, color=style.BLUE, marker="." if len(values) < 30 else None)
    axes.plot(curve.alpha[0], curve.shown(curve.score)[0], "o", color=style.RED)
    _alpha_axis(axes, curve.alphas, curve.alpha[0])
    if curve.is_error and 0 < 3 * values.min() < values.max():
        axes.set_yscale("log")
    axes.set_ylabel(curve.label)
    style.legend(axes)
    return figure


def _bias_variance(fit: RidgeFit) -> Figure:
    path = fit.path().head(len(fit.curve.alphas))
    alphas, variance, bias2 = path[["alpha", "variance", "squared_bias"]].to_numpy().T
    figure, axes = style.figure(height=3.2)
    axes.plot(alphas, variance + bias2, color=style.INK, label="Their sum")
    axes.plot(alphas, variance, color=style.BLUE, linestyle="--", label="Variance")
    axes.plot(alphas, bias2, color=style.RED, linestyle="-.", label="Squared bias")
    _alpha_axis(axes, alphas, fit.tuning.alpha[0])
    if (top := max(1.5 * variance.max(), 2 * (variance + bias2).min())) > 0:
        axes.set_ylim(0, top)
    axes.set_ylabel("Mean squared error of the fit")
    style.legend(figure)
    return figure


def _name_rows(axes: Axes, names: Any) -> np.ndarray:
    rows = np.arange(len(names))
    axes.set_yticks(rows, [style.short(name, 22) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    return rows


def _coefficients(fit: Regression) -> Figure:
    start, scale = int(fit.problem.design.intercept), fit.standardiser[:, 0]
    table = fit.coefficients.iloc[start : start + len(scale)]
    values, names = table["standardised"].to_numpy(), table["term"].to_numpy()
    limits = [table[end].to_numpy() * scale for end in ("lower", "upper") if end in table]
    if len(values) <= MOST_BARS:
        figure, axes = style.figure(height=1.1 + 0.24 * len(values))
        rows = _name_rows(axes, names)
        if limits:
            axes.hlines(rows, *limits, color=style.SKY, linewidth=2)
        axes.plot(values, rows, "o", color=style.BLUE)
        style.reference_line(axes, x=0)
        axes.set_xlabel("Standardised coefficient")
        return figure
    figure, axes = style.figure(height=3)
    shown = style.visible(np.arange(len(values)), values)
    if limits and len(shown) == len(values):
        axes.vlines(shown, *limits, color=style.PALE, linewidth=min(2, 300 / len(shown)))
    axes.scatter(shown, values[shown], s=8, color=style.BLUE, zorder=3)
    ticks = np.linspace(0, len(values) - 1, 6).round().astype(int)
    axes.set_xticks(ticks, [style.short(name, 12) for name in names[ticks]])
    style.reference_line(axes, y=0)
    axes.set(xlabel="Predictor, in the data's order", ylabel="Standardised coefficient")
    return figure


def _side_by_side(comparison: Comparison) -> Figure:
    scores, columns = comparison.scores(), comparison.strongest(0, 8)
    figure, (left, right) = style.figure(1, 2, height=3.6)
    rows = _name_rows(left, scores["estimator"])
    terms = _name_rows(right, [comparison.terms[j] for j in columns])
    margin = 2 * scores["excess_std_error"]
    lowest = np.maximum(scores["cv_rmse"] - margin, 0)
    left.hlines(rows, lowest, scores["cv_rmse"] + margin, color=style.PALE, linewidth=2)
    standardised = comparison.coef[:, columns, 0] * comparison.standardiser[columns, 0]
    for row in rows:
        look = {"color": style.colour(row), "marker": "osD^v<>P"[row % 8], "linestyle": ""}
        left.plot(scores["cv_rmse"][row], row, **look)
        right.plot(standardised[row], terms + 0.7 * ((row + 0.5) / len(rows) - 0.5), ms=3.5, **look)
    style.reference_line(left, x=scores["cv_rmse"].min())
    style.reference_line(right, x=0)
    left.set_xlabel("Cross-validated RMSE")
    right.set_xlabel("Standardised coefficient")
    return figure


def _collinearity(diagnosis: Collinearity) -> Figure:
    finite = np.flatnonzero(np.isfinite(diagnosis.vif))
    figure, panels = style.figure(1, 1 + bool(len(finite)), height=2.9, squeeze=False)
    axes, shares = panels[0, 0], diagnosis.variance_shares
    axes.plot(
        np.arange(len(shares)) + 1, shares, color=style.BLUE, marker="." * (len(shares) < 100)
    )
    axes.set(xlabel="Principal component", ylabel="Share of the variation", yscale="log")
    axes.locator_params(axis="x", integer=True)
    if len(finite):
        axes, worst = panels[0, 1], finite[np.argsort(-diagnosis.vif[finite], kind="stable")[:12]]
        rows = _name_rows(axes, diagnosis.problem.features.labels(worst))
        axes.hlines(rows, 1, diagnosis.vif[worst], color=style.PALE, linewidth=2)
        axes.plot(diagnosis.vif[worst], rows, "o", color=style.BLUE)
        style.reference_line(axes, x=HIGH_VIF)
        axes.set(xlabel="Variance inflation factor", xscale="log")
    return figure


def _ridge_risk(risk: RidgeRisk) -> Figure:
    figure, axes = style.figure(height=3.6)
    for place, name in enumerate(risk.cases):
        label = name if len(risk.cases) <= len(style.PALETTE) else None
        axes.plot(risk.alphas, risk.total[:, place], color=style.colour(place), label=label)
    axes.plot(risk.alphas, risk.variance, color=style.GREY, linestyle=":", label="Variance alone")
    if np.isfinite(plain := risk.least_squares_risk):
        style.reference_line(axes, y=plain, color=style.INK, label="Least squares")
        axes.set_ylim(0, 2 * plain or None)
    _alpha_axis(axes, risk.alphas, risk.alpha)
    axes.set_ylabel("Risk")
    style.legend(figure)
    return figure


def _mean_risk(mean: ShrunkMean) -> Figure:
    reach = min(mean.beats_between[1] - mean.toward, 20 * mean.sampling_variance**0.5)
    mu = mean.toward + np.linspace(-1.5, 1.5, 101) * (reach or 1)
    figure, axes = style.figure(height=3)
    axes.plot(mu, mean.risk(mu), color=style.BLUE, label="Shrunken mean")
    style.reference_line(axes, y=mean.sampling_variance, label="Sample mean")
    axes.set(xlabel="True mean", ylabel="Mean squared error", ylim=(0, None))
    style.legend(figure)
    return figure


def _james_stein(result: JamesStein) -> Figure:
    figure, axes = style.figure(height=2.4)
    rows = _name_rows(axes, ["Sample mean", "James–Stein"])
    ends = np.array([result.means, result.estimate])[:, :MOST_LINES]
    axes.plot(ends, rows, color=style.BLUE, marker="o", markersize=4, linewidth=0.6)
    return figure
