"""A fitted quantile regression."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from steadfit.base.display import format_number
from steadfit.base.predictor import LinearPredictor
from steadfit.base.section import Chart
from steadfit.base.table import Table
from steadfit.base.words import counted, listing
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.regression.options import QuantileOptions
from steadfit.regression.quantile import inference
from steadfit.regression.quantile.problem import Problem
from steadfit.regression.result import Regression
from steadfit.stats.student import t_test
from steadfit.stats.vectors import best_constant, check_loss

FEWEST_IN_TAIL = 5
"""Observations expected beyond a level, for each coefficient, below which SEs are rough."""
_SE_METHODS = {
    "nid": "the Hendricks–Koenker sandwich",
    "ker": "Powell's kernel sandwich",
    "auto": "the Hendricks–Koenker sandwich or, if larger at an outer level, Powell's kernel "
    "sandwich,",
}
OUTER = 0.2
"""At this distance from 0 or 1 and nearer, the usual standard errors are often too small."""
MOST_PANELS = 12


class QuantileRegression(Regression):
    """With several levels, `coef` and `std_errors` have a column for each.

    A column left out as redundant has 0 in `coef`, and no estimate in the table. Standard errors
    are computed on first use. `by_draw` holds draws × columns × levels, on the problem's
    orthonormal design.
    """

    title = "Quantile regression"
    about_coefficients = "The change in the response's τ-quantile for one unit of each term."
    about_fit = (
        "Pseudo-R² is the share by which the model lowers the check loss of a constant. "
        "It runs lower than the R² of least squares."
    )
    weights_are = "sampling weights"

    problem: Problem
    by_draw: np.ndarray

    @classmethod
    def of(cls, problem: Problem, by_draw: np.ndarray, options: QuantileOptions) -> Self:
        terms = problem.coefficients(by_draw.mean(axis=0))
        return cls(
            problem=problem,
            by_draw=by_draw,
            coef=_shaped(terms[problem.intercept :], options),
            intercept=_shaped(terms[0] if problem.intercept else np.zeros(len(terms[0])), options),
            options=options,
            notes=problem.notes,
        )

    @cached_property
    def solutions(self) -> np.ndarray:
        return self.by_draw.mean(axis=0)

    @cached_property
    def taus(self) -> np.ndarray:
        return np.atleast_1d(self.options.tau)

    @property
    def std_errors(self) -> np.ndarray:
        """Those of `coef`. The intercept's is in the table."""
        return _shaped(self._std_errors[self.problem.intercept :], self.options)

    @property
    def objective(self) -> Any:
        """Σ w ρ(r), the check loss that was minimised: with jitter, the draws' mean."""
        return _shaped(self._losses[0], self.options)

    @property
    def pseudo_r_squared(self) -> Any:
        """1 − objective / that of the best constant, or of 0 if there is no intercept."""
        loss, null = self._losses
        return _shaped(1 - loss / np.where(null > 0, null, np.nan), self.options)

    @property
    def least_squares(self) -> np.ndarray:
        """Each term's least-squares coefficient, for comparison."""
        problem = self.problem
        solution = problem.whitened.design @ (problem.w * problem.y) / len(problem.y)
        return problem.coefficients(solution[:, None])[:, 0]

    @cached_property
    def predictor(self) -> LinearPredictor:
        outputs = tuple(f"{self.problem.outputs[0]} (tau {tau:g})" for tau in self.taus)
        return LinearPredictor(self.problem.features.schema(), self.coef, self.intercept, outputs)

    def _residuals(self, draw: int, level: int) -> np.ndarray:
        return (
            self.problem.draws[draw] - self.by_draw[draw, :, level] @ self.problem.whitened.design
        )

    @cached_property
    def _losses(self) -> np.ndarray:
        """The model's and the constant's, by level."""
        problem, losses = self.problem, np.zeros((2, len(self.taus)))
        for (draw, y), (level, tau) in product(enumerate(problem.draws), enumerate(self.taus)):
            constant = best_constant(y, problem.w, tau)[0] * problem.intercept
            losses[0, level] += check_loss(self._residuals(draw, level), problem.w, tau, 0.0)
            losses[1, level] += check_loss(y, problem.w, tau, constant)
        return losses * problem.unit * problem.mean_weight / len(problem.draws)

    @property
    def _df(self) -> float:
        return self.problem.n - len(self.solutions)

    @cached_property
    def _covariances(self) -> np.ndarray:
        """(terms, levels, levels), NaN where there is no estimate."""
        problem, T = self.problem, len(self.taus)
        design, weights = problem.whitened.design, problem.w
        if self._df < 1:
            return np.full((len(problem.terms), T, T), np.nan)
        squares = weights / problem.mean_weight if problem.counts else weights**2
        meat, by_draw = (design * squares) @ design.T, []
        for draw in range(len(problem.draws)):
            breads = np.array([self._bread(draw, level, meat) for level in range(T)])
            by_draw.append(inference.term_covariances(self.taus, breads, meat))
        covariances = np.mean(by_draw, axis=0)
        covariances[list(problem.whitened.dependent)] = np.nan
        return covariances

    def _is_doubled(self, tau: float) -> bool:
        return self.options.se == "auto" and not OUTER < tau < 1 - OUTER

    def _bread(self, draw: int, level: int, meat: np.ndarray) -> np.ndarray:
        """H⁻¹ with a row for each term: of two estimates, the one that gives the larger error."""
        problem, tau = self.problem, self.taus[level]
        design, y, weights, n = problem.whitened.design, problem.draws[draw], problem.w, problem.n
        densities = []
        if self.options.se != "ker":
            densities.append(inference.quotient_densities(design, y, weights, tau, n, problem.unit))
        if self.options.se == "ker" or (self._is_doubled(tau) and densities[0].any()):
            densities.append(
                inference.kernel_densities(self._residuals(draw, level), weights, tau, n)
            )
        inverses = np.array([inference.inverse_hessian(design, weights, f) for f in densities])
        breads = problem.whitened.back @ inverses
        larger = np.nan_to_num((breads @ meat * breads).sum(axis=2)).argmax(axis=0)
        return problem.unit * breads[larger, np.arange(len(larger))]

    @property
    def _std_errors(self) -> np.ndarray:
        return np.sqrt(self._covariances.diagonal(axis1=1, axis2=2))

    @property
    def _blocks(self) -> dict[str, Any]:
        return {"tau": self.taus}

    def _coefficient_columns(self) -> dict[str, Any]:
        estimates = self._estimates.copy()
        estimates[list(self.problem.whitened.dependent)] = np.nan
        tests = t_test(estimates, self._std_errors, self._df, self.options.confidence)
        return {"estimate": estimates, **tests}

    def _fit_columns(self) -> dict[str, Any]:
        return {"check_loss": self.objective, "pseudo_r_squared": self.pseudo_r_squared}

    @cached_property
    def equal_slopes(self) -> pd.DataFrame:
        """Empty with one level."""
        from scipy.special import chdtrc

        df = len(self.taus) - 1
        terms = range(self.problem.intercept, len(self.problem.terms) if df else 0)
        statistics = np.array(
            [inference.equality_statistic(self._estimates[j], self._covariances[j]) for j in terms]
        )
        return pd.DataFrame(
            {
                "feature": self.problem.features.labels() if df else [],
                "chi_square": statistics,
                "df": df,
                "p_value": chdtrc(df, statistics),
            }
        )

    def _tables(self) -> Iterator[Table]:
        yield from super()._tables()
        if len(self.taus) > 1:
            caption = "Wald tests that a term's coefficient is the same at every level."
            yield Table("equal_slopes", caption, self.equal_slopes)

    def _outcome(self, target: int) -> list[str]:
        fit = np.atleast_1d(self.pseudo_r_squared)
        ends = dict.fromkeys(map(format_number, (fit.min(), fit.max())))
        opening = (
            f"'{self.problem.outputs[0]}' was fitted at τ = {_levels(self.taus)} on "
            f"{counted(self.problem.rows, 'row')}."
        )
        if np.isnan(fit).any():
            return [opening, "The response does not vary."]
        return [f"{opening} Pseudo-R² is {' to '.join(ends)}.", *self._effects(), *self._cautions()]

    def _effects(self) -> list[str]:
        alpha, found = 1 - self.options.confidence, []
        p_values = self.coefficients["p_value"].to_numpy().reshape(len(self.taus), -1)
        if np.isnan(p_values).all():
            return []
        clear = (p_values < alpha)[:, self.problem.intercept :]
        names = np.array(self.problem.terms[self.problem.intercept :], dtype=object)
        for chosen, where in (
            (clear.all(axis=0), " at every level" if len(self.taus) > 1 else ""),
            (clear.any(axis=0) & ~clear.all(axis=0), " at some levels only"),
        ):
            if chosen.any():
                found.append(f"Different from 0{where} (p < {alpha:g}): {listing(names[chosen])}.")
        found = found or [f"No slope differs from 0 at p < {alpha:g}."]
        tests = self.equal_slopes.dropna().sort_values("p_value", kind="stable")
        low, high = self.taus.argmin(), self.taus.argmax()
        for j in tests.index[tests["p_value"] < alpha][:3]:
            found.append(
                f"The slope of '{names[j]}' depends on the level: it is "
                f"{format_number(self.coef[j, low])} at τ = {self.taus[low]:g} and "
                f"{format_number(self.coef[j, high])} at τ = {self.taus[high]:g}."
            )
        if len(tests) and tests["p_value"].min() >= alpha:
            found.append("No slope differs clearly between the levels.")
        return found

    def _cautions(self) -> list[str]:
        if self._df < 1:
            return ["The fit passes through every row, so there are no standard errors."]
        cautions, missing = [], np.isnan(self._std_errors).all(axis=0)
        if missing.any():
            cautions.append(
                f"There are no standard errors at τ = {_levels(self.taus[missing])}: the response "
                "has too few distinct values around that quantile to estimate its density."
            )
        beyond = self.problem.n * np.minimum(self.taus, 1 - self.taus)
        if (thin := (beyond < FEWEST_IN_TAIL * len(self.solutions)) & ~missing).any():
            cautions.append(
                f"Standard errors at τ = {_levels(self.taus[thin])} are rough: fewer than "
                f"{FEWEST_IN_TAIL} rows for each coefficient lie beyond that quantile."
            )
        return cautions

    def _method(self) -> str:
        compared = (
            " Slopes were compared across levels by Wald tests." if len(self.taus) > 1 else ""
        )
        se = "nid" if self.options.se == "auto" else self.options.se
        se = "auto" if any(map(self._is_doubled, self.taus)) else se
        solved = (
            (
                f"after jittering. The response comes in steps of {self.problem.step:.3g}, so "
                f"uniform noise of that width was added, and {len(self.by_draw)} exact fits were "
                "averaged. These estimate quantiles of the response interpolated between its "
                "steps"
            )
            if self.problem.step
            else "solved exactly"
        )
        return (
            f"linear quantile regression (Koenker and Bassett, 1978) at τ = {_levels(self.taus)}, "
            f"{solved}. Standard errors are from {_SE_METHODS[se]} with the "
            f"Hall–Sheather bandwidth, and {100 * self.options.confidence:g}% intervals use the t "
            "distribution. Fit is measured by a pseudo-R² (Koenker and Machado, 1999)." + compared
        )

    def _charts(self) -> Iterable[Chart]:
        yield _coefficient_chart(self)


def _shaped(by_level: np.ndarray, options: QuantileOptions) -> Any:
    """Without the last axis, if one level was asked for."""
    if isinstance(options.tau, tuple):
        return by_level
    return float(by_level[0]) if by_level.ndim == 1 else by_level[:, 0]


def _levels(taus: np.ndarray) -> str:
    if len(taus) > 9:
        return f"{taus.min():g} to {taus.max():g} ({len(taus)} levels)"
    return ", ".join(f"{tau:g}" for tau in taus)


def _coefficient_chart(result: QuantileRegression) -> Chart:
    caption = (
        f"Each coefficient by quantile level, with pointwise {100 * result.options.confidence:g}% "
        "intervals. A slope that changes with the level acts on the response's spread or shape."
    )
    if len(result.problem.terms) > MOST_PANELS:
        caption += f" The {MOST_PANELS} terms with the largest t values are shown."
    return Chart("coefficients", "Coefficients across quantiles", caption, partial(_draw, result))


def _draw(result: QuantileRegression) -> Figure:
    order, terms = np.argsort(result.taus), result.problem.terms
    taus, means = result.taus[order], result.least_squares
    estimate, lower, upper, t_value = (
        result.coefficients[name].to_numpy().reshape(len(taus), -1)[order].T
        for name in ("estimate", "lower", "upper", "t_value")
    )
    strongest = np.argsort(-np.nan_to_num(np.abs(t_value)).max(axis=1), kind="stable")
    shown = sorted([j for j in strongest if not np.isnan(estimate[j, 0])][:MOST_PANELS])
    figure, panels = style.panels(len(shown), height=2.2 if len(shown) <= 3 else 1.7, sharex=True)
    band = f"{100 * result.options.confidence:g}% interval"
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
