"""A fitted quantile regression."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from steadfit.base.display import format_number
from steadfit.base.predictor import LinearPredictor
from steadfit.base.result import Result
from steadfit.base.words import counted, listing
from steadfit.regression.quantile import inference
from steadfit.regression.quantile.problem import Problem
from steadfit.stats.student import t_test
from steadfit.stats.vectors import best_constant, check_loss

FEWEST_IN_TAIL = 5
"""Observations expected beyond a level, for each coefficient, below which SEs are rough."""
_SE_METHODS = {
    "nid": "the Hendricks–Koenker sandwich",
    "ker": "Powell's kernel sandwich",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QuantileRegression(Result):
    """With several levels, `coef` and `std_errors` have a column for each.

    Standard errors are computed on first use. `solutions` holds the coefficients of the
    problem's orthonormal design, one column a level.
    """

    title: ClassVar[str] = "Quantile regression"
    captions: ClassVar[dict[str, str]] = {
        "coefficients": "The change in the response's τ-quantile for one unit of each term.",
        "fit": "Pseudo-R² is the share by which the model lowers the check loss of a constant. "
        "It runs lower than the R² of least squares.",
        "equal_slopes": "Wald tests that a term's coefficient is the same at every level.",
    }

    problem: Problem
    solutions: np.ndarray

    @property
    def taus(self) -> np.ndarray:
        return np.atleast_1d(self.settings["tau"])

    @property
    def coef(self) -> np.ndarray:
        """A column that was left out as redundant has 0 here, and no estimate in the table."""
        return self._shaped(self._estimates[self.problem.intercept :])

    @property
    def intercept(self) -> Any:
        return self._shaped(self._estimates[0] if self.problem.intercept else 0 * self.taus)

    @property
    def std_errors(self) -> np.ndarray:
        """Those of `coef`. The intercept's is in the table."""
        return self._shaped(self._std_errors[self.problem.intercept :])

    @property
    def objective(self) -> Any:
        """Σ w ρ(r), the check loss that was minimised."""
        return self._shaped(self._losses[0])

    @property
    def pseudo_r_squared(self) -> Any:
        """1 − objective / that of the best constant, or of 0 if there is no intercept."""
        loss, null = self._losses
        return self._shaped(1 - loss / np.where(null > 0, null, np.nan))

    @property
    def least_squares(self) -> np.ndarray:
        """Each term's least-squares coefficient, for comparison."""
        problem = self.problem
        solution = problem.whitened.design @ (problem.weights * problem.y) / len(problem.y)
        return problem.coefficients(solution[:, None])[:, 0]

    @cached_property
    def predictor(self) -> LinearPredictor:
        outputs = tuple(f"{self.problem.response} (tau {tau:g})" for tau in self.taus)
        return LinearPredictor(self.problem.schema, self.coef, self.intercept, outputs)

    def predict(self, X: Any) -> np.ndarray:
        return self.predictor.predict(X)

    def _shaped(self, by_level: np.ndarray) -> Any:
        if isinstance(self.settings["tau"], list):
            return by_level
        return float(by_level[0]) if by_level.ndim == 1 else by_level[:, 0]

    @cached_property
    def _estimates(self) -> np.ndarray:
        return self.problem.coefficients(self.solutions)

    def _residuals(self, level: int) -> np.ndarray:
        return self.problem.y - self.solutions[:, level] @ self.problem.whitened.design

    @cached_property
    def _losses(self) -> np.ndarray:
        """The model's and the constant's, by level."""
        problem, losses = self.problem, np.empty((2, len(self.taus)))
        for level, tau in enumerate(self.taus):
            constant = best_constant(problem.y, problem.weights, tau)[0] * problem.intercept
            losses[0, level] = check_loss(self._residuals(level), problem.weights, tau, 0.0)
            losses[1, level] = check_loss(problem.y, problem.weights, tau, constant)
        return losses * problem.unit * problem.mean_weight

    @property
    def _df(self) -> float:
        return self.problem.size - len(self.solutions)

    @cached_property
    def _covariances(self) -> np.ndarray:
        """(terms, levels, levels), NaN where there is no estimate."""
        problem, (p, T) = self.problem, self._estimates.shape
        design, weights, n = problem.whitened.design, problem.weights, problem.size
        if self._df < 1:
            return np.full((p, T, T), np.nan)
        breads = []
        for level, tau in enumerate(self.taus):
            if self.settings["se"] == "nid":
                densities = inference.quotient_densities(
                    design, problem.y, weights, tau, n, problem.unit
                )
            else:
                densities = inference.kernel_densities(self._residuals(level), weights, tau, n)
            inverse = inference.inverse_hessian(design, weights, densities)
            breads.append(problem.unit * problem.whitened.back @ inverse)
        squares = weights / problem.mean_weight if problem.counts else weights**2
        meat = (design * squares) @ design.T
        covariances = inference.term_covariances(self.taus, np.array(breads), meat)
        covariances[list(problem.whitened.dependent)] = np.nan
        return covariances

    @property
    def _std_errors(self) -> np.ndarray:
        return np.sqrt(self._covariances.diagonal(axis1=1, axis2=2))

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        estimates = self._estimates.copy()
        estimates[list(self.problem.whitened.dependent)] = np.nan
        estimate, error = estimates.T.ravel(), self._std_errors.T.ravel()
        return pd.DataFrame(
            {
                "tau": self.taus.repeat(len(estimates)),
                "term": self.problem.terms * len(self.taus),
                "estimate": estimate,
                **t_test(estimate, error, self._df, self.settings["confidence"]),
            }
        )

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
                "term": [self.problem.terms[j] for j in terms],
                "chi_square": statistics,
                "df": df,
                "p_value": chdtrc(df, statistics),
            }
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        fit = {
            "tau": self.taus,
            "rows": len(self.problem.y),
            "check_loss": self.objective,
            "pseudo_r_squared": self.pseudo_r_squared,
        }
        tables = {"coefficients": self.coefficients.copy(), "fit": pd.DataFrame(fit)}
        return tables | ({"equal_slopes": self.equal_slopes.copy()} if len(self.taus) > 1 else {})

    def findings(self) -> list[str]:
        fit = np.atleast_1d(self.pseudo_r_squared)
        ends = dict.fromkeys(map(format_number, (fit.min(), fit.max())))
        opening = (
            f"'{self.problem.response}' was fitted at τ = {_levels(self.taus)} on "
            f"{counted(len(self.problem.y), 'row')}."
        )
        if np.isnan(fit).any():
            return [opening, "The response does not vary."]
        return [f"{opening} Pseudo-R² is {' to '.join(ends)}.", *self._effects(), *self._cautions()]

    def _effects(self) -> list[str]:
        alpha, found = 1 - self.settings["confidence"], []
        p_values = self.coefficients["p_value"].to_numpy().reshape(len(self.taus), -1)
        if np.isnan(p_values).all():
            return []
        clear = (p_values < alpha)[:, self.problem.intercept :]
        names = np.array(self.problem.terms[self.problem.intercept :], dtype=object)
        for chosen, where in (
            (clear.all(axis=0), " at every level" * (len(self.taus) > 1)),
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
        beyond = self.problem.size * np.minimum(self.taus, 1 - self.taus)
        if (thin := (beyond < FEWEST_IN_TAIL * len(self.solutions)) & ~missing).any():
            cautions.append(
                f"Standard errors at τ = {_levels(self.taus[thin])} are rough: fewer than "
                f"{FEWEST_IN_TAIL} rows for each coefficient lie beyond that quantile."
            )
        return cautions

    def methods(self) -> str:
        weighted = bool(self.problem.mean_weight != 1 or (self.problem.weights != 1).any())
        weights = "frequency" if self.problem.counts else "sampling"
        return (
            f"Conditional quantiles of {self.problem.response} at τ = {_levels(self.taus)} were "
            "estimated by linear quantile regression (Koenker and Bassett, 1978), solved exactly, "
            f"on {counted(len(self.problem.y), 'row')}"
            f"{f' with {weights} weights' * weighted}"
            f"{' and without an intercept' * (not self.problem.intercept)}. Standard errors are "
            f"from {_SE_METHODS[self.settings['se']]} with the Hall–Sheather bandwidth, and "
            f"{100 * self.settings['confidence']:g}% intervals use the t distribution. Fit is "
            "measured by the pseudo-R² of Koenker and Machado (1999)."
            f"{' Slopes were compared across levels by Wald tests.' * (len(self.taus) > 1)}"
        )


def _levels(taus: np.ndarray) -> str:
    if len(taus) > 9:
        return f"{taus.min():g} to {taus.max():g} ({len(taus)} levels)"
    return ", ".join(f"{tau:g}" for tau in taus)
