"""Ordinary, weighted and generalised least squares."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool, Progress
from steadfit.base.display import format_probability
from steadfit.base.errors import InputError
from steadfit.base.frames import as_native
from steadfit.base.options import documented
from steadfit.base.table import flag
from steadfit.base.words import brief, listing, percent
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import uncertainty
from steadfit.regression.linear.algebra.refine import refine
from steadfit.regression.linear.collinearity import Collinearity
from steadfit.regression.linear.problem import make_problem
from steadfit.regression.linear.result import STANDARDISED, WithIntervals
from steadfit.regression.options import LeastSquaresOptions
from steadfit.stats.student import critical_value, t_test


class LeastSquaresFit(WithIntervals):
    """If X is rank deficient, `coef` is the solution of least standardised length, and only
    estimable functions of it have standard errors."""

    title = "Least squares"
    about_coefficients = f"Estimates with t tests and confidence intervals. {STANDARDISED}"
    about_fit = "The residual standard deviation, and the F test that every slope is 0."

    residual_squares: np.ndarray
    options: LeastSquaresOptions

    @cached_property
    def _rss(self) -> np.ndarray:
        return self.residual_squares

    @property
    def rank(self) -> int:
        """That of the model, with its intercept."""
        return self.problem.spectrum.rank + self.problem.design.intercept

    @property
    def residual_df(self) -> float:
        return self.problem.spectrum.residual_df

    @property
    def dependent(self) -> list[str]:
        """The columns that earlier ones determine exactly."""
        return self.collinearity.dependent

    @property
    def _noise(self) -> np.ndarray:
        return self._rss / (self.residual_df if self.residual_df > 0 else np.nan)

    @property
    def sigma2(self) -> Any:
        """The estimated error variance of a row of weight 1."""
        return self.problem.shaped(self._noise)

    @cached_property
    def _estimable_terms(self) -> np.ndarray:
        spectrum = self.problem.held
        intercept = uncertainty.estimable(spectrum, spectrum.moments.x_mean[None])
        return self._terms(intercept, uncertainty.estimable(spectrum, None)[:, None])

    @cached_property
    def _errors(self) -> np.ndarray:
        variances = self._term_variances(uncertainty.sampling_variance, np.zeros(1))
        return np.sqrt(np.where(self._estimable_terms, variances, np.nan) * self._noise)

    @property
    def std_errors(self) -> np.ndarray:
        return self._of_slopes(self._errors)

    @property
    def intercept_std_error(self) -> Any:
        return self.problem.shaped(self._errors[0] * self.problem.design.intercept)

    @property
    def p_values(self) -> np.ndarray:
        return self._of_slopes(self._inference(self._estimates, self._errors)["p_value"])

    def covariance(self) -> np.ndarray:
        """σ²S⁻¹, of the slopes. With several targets, the last axis is the target."""
        basis = self.problem.held.axes.held().basis
        return self.problem.shaped((basis @ basis.T)[..., None] * self._noise)

    def _inference(self, estimates: np.ndarray, errors: np.ndarray) -> dict[str, np.ndarray]:
        return t_test(estimates, errors, self.residual_df, self.options.confidence)

    def _contrasts(self, contrast: Any, constant: float) -> tuple[np.ndarray, np.ndarray]:
        """The rows λ, and λ − constant × x̄, which is what they ask of the centred columns."""
        features, spectrum = self.problem.features, self.problem.spectrum
        several = not isinstance(contrast, dict | pd.Series) and (
            np.ndim(contrast) == 2 or any(isinstance(each, dict) for each in np.ravel(contrast))
        )
        if isinstance(contrast := as_native(contrast), pd.DataFrame):
            contrast = [row for _, row in contrast.iterrows()]
        listed = contrast if several else [contrast]
        rows = np.array([checks.vector("contrast", each, features, 0) for each in listed])
        return rows, rows - constant * spectrum.moments.x_mean

    def is_estimable(self, contrast: Any, *, intercept: float = 0) -> bool:
        """Whether the data fix λ'β + intercept × β₀. λ is a vector, or weights by column name."""
        _, centred = self._contrasts(contrast, intercept)
        return bool(uncertainty.estimable(self.problem.held, centred).all())

    def _estimable(self, contrast: Any, intercept: float) -> tuple[np.ndarray, np.ndarray]:
        """The estimates of each λ'β by target, and their covariance in units of σ²."""
        if not self.is_estimable(contrast, intercept=intercept):
            reason = "; ".join(self.collinearity.dependencies[:3]) or "there are too few rows"
            raise InputError(f"The data cannot estimate this contrast, because {reason}.")
        rows, centred = self._contrasts(contrast, intercept)
        spectrum = self.problem.held
        scores = centred @ spectrum.axes.held().basis
        level = intercept**2 * spectrum.moments.intercept / spectrum.moments.weight
        return rows @ self.slopes + intercept * self.intercept, scores @ scores.T + level

    def estimate(self, contrast: Any, *, intercept: float = 0) -> pd.DataFrame:
        """λ'β + intercept × β₀ with its interval and t test, for one λ or a list of them."""
        values, covariance = self._estimable(contrast, intercept)
        errors = np.sqrt(covariance.diagonal()[:, None] * self._noise)
        columns = {"estimate": values, **self._inference(values, errors)}
        return self._frame({"contrast": np.arange(len(values)) + 1}, columns)

    def test(self, contrasts: Any, value: Any = 0) -> pd.DataFrame:
        """The F test that every λ'β in a list equals `value` (one number, or one for each)."""
        values, covariance = self._estimable(contrasts, 0)
        wanted = checks.numbers("value", value).reshape(-1, 1)
        if len(wanted) not in (1, len(values)):
            raise InputError(f"value needs one number, or one for each of {len(values)} contrasts.")
        scale = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), 1))[:, None]
        variances, axes = np.linalg.eigh(covariance / scale / scale.T)
        kept = variances > 1e-13 * variances[-1]
        squares = (1 / variances[kept]) @ (axes[:, kept].T @ ((values - wanted) / scale)) ** 2
        return self._frame({}, self._f_test(squares, int(kept.sum())))

    def _f_test(self, squares: np.ndarray, df: int) -> dict[str, Any]:
        from scipy.special import fdtrc

        with np.errstate(divide="ignore", invalid="ignore"):
            f = squares / df / self._noise
        residual_df = self.residual_df
        return {
            "f_value": np.where(np.isfinite(f), f, np.nan),
            "df": df,
            "residual_df": int(residual_df) if residual_df % 1 == 0 else residual_df,
            "p_value": fdtrc(df, residual_df, f),
        }

    def _margins(self, X: Any, new_row: bool, level: float) -> np.ndarray:
        variance = self._row_variances(X, _estimable_variance, np.zeros(1)) + new_row
        return critical_value(level, self.residual_df) * np.sqrt(variance * self._noise)

    def _coefficient_columns(self) -> dict[str, Any]:
        columns: dict[str, Any] = self._inference(self._estimates, self._errors)
        if not self._estimable_terms.all():
            columns["flag"] = flag((~self._estimable_terms, "not estimable"))
        return columns

    def _own_columns(self) -> dict[str, Any]:
        total, design = self.problem.total_squares, self.problem.design
        baseline = np.where(total > 0, total, np.nan) / (design.n - design.intercept)
        return {
            "residual_sd": np.sqrt(self._noise),
            **self._f_test(np.maximum(total - self._rss, 0), self.problem.spectrum.rank),
            "adjusted_r_squared": 1 - self._noise / baseline,
        }

    def _outcome(self, target: int) -> list[str]:
        name, share = self.problem.outputs[target], self._r_squared[target]
        if self.residual_df <= 0:
            return [f"The fit passes through every value of '{name}', and says nothing: use ridge."]
        p_value = self._own_columns()["p_value"][target]
        test = "" if np.isnan(p_value) else f" (F test, p {_p(p_value)})"
        found = [
            f"The predictors explain {percent(share)} of {self._variation} in '{name}'{test}. "
            f"The residual standard deviation is {brief(self._noise[target] ** 0.5)}."
        ]
        level = 1 - self.options.confidence
        p_values = self.p_values.reshape(self.slopes.shape)[:, target]
        clear = [j for j in np.argsort(p_values, kind="stable") if p_values[j] < level]
        if clear:
            labels = self.problem.features.labels(clear)
            return [*found, f"Different from 0 at the {100 * level:g}% level: {listing(labels)}."]
        return [*found, f"No single coefficient differs from 0 at the {100 * level:g}% level."]

    def _method(self) -> str:
        design = self.problem.design
        kind = "ordinary" if design.weights is None else "weighted"
        kind = kind if design.covariance is None else "generalised"
        return (
            f"{kind} least squares, with t tests and {100 * self.options.confidence:g}% intervals."
        )


def _p(value: float) -> str:
    text = format_probability(value)
    return f"< {text[1:]}" if text.startswith("<") else f"= {text}"


def _estimable_variance(spectrum: Any, alpha: np.ndarray, rows: np.ndarray) -> np.ndarray:
    fixed = uncertainty.estimable(spectrum, rows)[:, None]
    return np.where(fixed, uncertainty.sampling_variance(spectrum, alpha, rows), np.nan)


@documented(LeastSquaresOptions)
def least_squares(
    X: Any,
    y: Any,
    *,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
    incomplete: str = "refuse",
    frequency_weights: bool = False,
    confidence: float = 0.95,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> LeastSquaresFit:
    """Minimise (y − Xb)'V⁻¹(y − Xb), to as many digits as the data hold.

    V is given by `sample_weight` (inverse variances) or `error_cov` (variances, or a matrix).
    """
    options, pool = LeastSquaresOptions.among(locals()), Pool(n_jobs, client, progress)
    problem = make_problem(X, y, vars(options), sample_weight, error_cov, pool)
    spectrum, notes = problem.spectrum, problem.notes
    slopes = spectrum.coef(np.zeros(1))
    coef, rss = np.vstack([spectrum.intercept(slopes), slopes]), spectrum.rss
    diagnosis = Collinearity(problem=problem)
    if diagnosis.too_few_rows:
        notes += ("With so few rows, these are the shortest of many equally good coefficients.",)
    else:
        coef, rss = refine(problem.design, problem.held, coef)
        if diagnosis.dependent:
            notes += (
                f"Other columns determine {listing(diagnosis.dependent)}. The coefficients in such "
                "a dependency are the shortest of many that fit equally well: do not read them "
                "one by one.",
            )
    return LeastSquaresFit(
        **problem.estimates(coef[1:], coef[0]),
        residual_squares=rss,
        options=options,
        notes=notes,
    )
