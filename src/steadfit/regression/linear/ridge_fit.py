"""A ridge fit: its sampling errors, its posterior and its path. All are computed on first use."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.section import Chart
from steadfit.base.table import Table
from steadfit.base.words import brief, counted
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.regression.linear.algebra import averaging, leave_out, tuning, uncertainty
from steadfit.regression.linear.algebra.unshrunk import by_least_squares, unshrunk
from steadfit.regression.linear.penalised import PenalisedFit
from steadfit.regression.linear.result import STANDARDISED, WithIntervals
from steadfit.regression.options import BayesOptions, RidgeOptions
from steadfit.regression.tuning import CHOSEN_BY, Tuning, alpha_axis, alpha_grid
from steadfit.stats.student import critical_value

MOST_PATH_ROWS = 20


class RidgeFit(PenalisedFit, WithIntervals):
    title = "Ridge regression"
    about_coefficients = (
        "The estimate is shrunken, and best for prediction. The standard error and the interval "
        "are those of the unshrunk one, since an interval around a shrunken estimate misses "
        "large effects. On wide data, a column too like another has none. "
        f"The posterior SD reads the penalty as a prior. {STANDARDISED}"
    )
    about_fit = (
        "The penalty α, and the effective number of coefficients (df) that it leaves. R² is "
        "on the rows fitted."
    )

    options: RidgeOptions | BayesOptions

    @cached_property
    def _df(self) -> np.ndarray:
        return self.problem.spectrum.kept(self.tuning.alpha).sum(axis=0)

    @property
    def df(self) -> Any:
        """The effective number of slopes, Σ e / (e + α)."""
        return self.problem.shaped(self._df)

    @cached_property
    def _rss(self) -> np.ndarray:
        return self.problem.spectrum.rss_at(self.tuning.alpha)

    def _noise(self, estimator: Any) -> tuple[np.ndarray, np.ndarray]:
        """σ², and the degrees of freedom with which it is known."""
        alpha = self.tuning.alpha
        if self.options.sigma2 is not None:
            return np.full(len(alpha), self.options.sigma2), np.full(len(alpha), np.inf)
        if self.tuning.rule == "prior":
            return alpha, np.full(len(alpha), np.inf)
        return estimator(self.problem.spectrum, alpha)

    @property
    def sigma2(self) -> Any:
        """The error variance of a row of weight 1: as given, or RSS / (n − tr(2H − H²))."""
        return self.problem.shaped(self._noise(uncertainty.sampling_noise)[0])

    @cached_property
    def _errors(self) -> np.ndarray:
        variances = self._term_variances(uncertainty.sampling_variance, self.tuning.alpha)
        return np.sqrt(variances * self._noise(uncertainty.sampling_noise)[0])

    @property
    def std_errors(self) -> np.ndarray:
        """From the sampling covariance σ²(S + αD)⁻¹S(S + αD)⁻¹."""
        return self._of_slopes(self._errors)

    def _term_scales(self, variance: Any, noise: np.ndarray) -> np.ndarray:
        variances = self._term_variances(variance, self.tuning.alpha)
        if self.problem.penalty is None:  # a constant column has no variance to scale a prior by
            constant = self.problem.spectrum.moments.squares == 0
            variances[-len(self.coef) :][constant] = np.nan
        return np.sqrt(np.where(np.isfinite(variances), variances, np.nan) * noise)

    @cached_property
    def _posterior_scales(self) -> np.ndarray:
        noise = self._noise(uncertainty.posterior_noise)[0]
        return self._term_scales(uncertainty.posterior_variance, noise)

    @cached_property
    def _beliefs(self) -> list[averaging.Belief]:
        """About α, if the data set it."""
        spectrum, rule, sigma2 = self.problem.spectrum, self.tuning.rule, self.options.sigma2
        if rule in ("given", "df") or (rule == "prior" and sigma2):
            return []
        if rule == "prior":
            return averaging.about_noise(spectrum, self.tuning.alpha)
        return averaging.about_penalty(spectrum, sigma2) if spectrum.penalised.any() else []

    @property
    def _spread(self) -> tuple[Any, np.ndarray]:
        """The variance function and the σ² that intervals are made from."""
        if not self._beliefs:
            return uncertainty.posterior_variance, self._noise(uncertainty.posterior_noise)[0]
        noise = np.array([belief.noise for belief in self._beliefs])
        return partial(averaging.variance, self._beliefs), noise

    @property
    def posterior_sd(self) -> np.ndarray:
        """From the posterior covariance σ²(S + αD)⁻¹ at this α. With σ² estimated, a t's scale."""
        return self._of_slopes(self._posterior_scales)

    def sampling_covariance(self) -> np.ndarray:
        """σ²(S + αD)⁻¹S(S + αD)⁻¹, of the slopes. With several targets, they are the last axis."""
        spectrum, noise = self.problem.held, self._noise(uncertainty.sampling_noise)[0]
        each = [uncertainty.sampling_covariance(spectrum, alpha) for alpha in self.tuning.alpha]
        return self.problem.shaped(np.stack(each, axis=-1) * noise)

    def posterior_covariance(self) -> np.ndarray:
        """σ²(S + αD)⁻¹, of the slopes. With several targets, they are the last axis."""
        spectrum, noise = self.problem.held, self._noise(uncertainty.posterior_noise)[0]
        if spectrum.rank < len(self.coef) and not self.tuning.alpha.all():
            raise InputError("At α = 0 these columns have no posterior. Give an α above 0.")
        each = [uncertainty.posterior_covariance(spectrum, alpha) for alpha in self.tuning.alpha]
        return self.problem.shaped(np.stack(each, axis=-1) * noise)

    def _critical(self, level: float) -> np.ndarray:
        return critical_value(level, self._noise(uncertainty.posterior_noise)[1])

    def _limits(self, level: float | None) -> dict[str, Any]:
        margin = self._critical(self._level(level)) * self._term_scales(*self._spread)
        return {"lower": self._estimates - margin, "upper": self._estimates + margin}

    def credible_intervals(self, level: float | None = None) -> pd.DataFrame:
        """For each term, under the prior β ~ N(γ, σ²(αD)⁻¹) and a flat one on the intercept.

        If the data set α, the intervals allow for its uncertainty.
        """
        return self._term_frame({"estimate": self._estimates, **self._limits(level)})

    def _margins(self, X: Any, new_row: bool, level: float) -> np.ndarray:
        function, noise = self._spread
        variance = self._row_variances(X, function, self.tuning.alpha) + new_row
        return self._critical(level) * np.sqrt(variance * noise)

    @cached_property
    def loo_predictions(self) -> np.ndarray:
        """Each row's prediction by the fit without it or its subject, at the same α and D."""
        problem, alpha = self.problem, self.tuning.alpha
        design = problem.reread()
        if problem.by_subject:
            residuals = (
                problem.by_subject.left_out(alpha) / np.sqrt(design.precisions + 1e-300)[:, None]
            )
        else:
            residuals = leave_out.loo_residuals(design, problem.spectrum, alpha)
        predictions = problem.response - residuals
        if (unused := design.precisions == 0).any():
            predictions[unused] = (design.times(self.slopes) + self.intercept)[unused]
        return problem.shaped(predictions)

    @cached_property
    def curve(self) -> Tuning:
        """The criterion along α: the one that chose it, or else one that is cheap and fair."""
        if len(self.tuning.alphas):
            return self.tuning
        spectrum, alpha = self.problem.spectrum, self.tuning.alpha
        alphas = tuning.default_grid(spectrum)
        if subjects := self.problem.by_subject:
            errors = subjects.errors(np.r_[alphas, alpha])
            return Tuning(
                "subjects", alpha, alphas, errors[: len(alphas)], errors[len(alphas) :].diagonal()
            )
        score = tuning.gcv(spectrum, alpha).diagonal()
        return Tuning("gcv", alpha, alphas, tuning.gcv(spectrum, alphas), score)

    def _shifts(self, grid: np.ndarray, target: int) -> np.ndarray:
        return self.problem.held.path(grid, target)

    def path(self, alphas: Any = None) -> pd.DataFrame:
        """Degrees of freedom, fit, variance and estimated squared bias along α."""
        spectrum = self.problem.spectrum
        grid = self.curve.alphas if alphas is None else alpha_grid(alphas)
        noise = self._noise(uncertainty.posterior_noise)[0]
        variance, bias2 = uncertainty.fitted_risk(spectrum, grid, self.tuning.alpha, noise)
        columns = {"rss": spectrum.rss_along(grid), "variance": variance, "squared_bias": bias2}
        if alphas is None:
            columns = {self.curve.column: self.curve.shown(self.curve.criterion), **columns}
        return self._frame({"alpha": grid, "df": spectrum.kept(grid).sum(axis=0)}, columns)

    def _coefficient_columns(self) -> dict[str, Any]:
        if not self.problem.can_hold:
            return {}
        problem = self.problem
        found = unshrunk(problem.held, self.tuning.alpha, self.options.sigma2, problem.by_subject)
        centre = self._terms(found.shift[0], found.shift[1:] + problem.prior_mean)
        error = np.sqrt(self._terms(found.variance[0], found.variance[1:]))
        margin = critical_value(self.options.confidence, found.df) * error
        limits = {"lower": centre - margin, "upper": centre + margin}
        return {
            "unshrunk": centre,
            "std_error": error,
            **limits,
            "posterior_sd": self._posterior_scales,
        }

    def _held_out(self) -> tuple[str, Callable[[], np.ndarray]]:
        whose = "its subject" if self.problem.by_subject else "it"
        return f"by the fit without {whose}", self._loo_by_target

    def _loo_by_target(self) -> np.ndarray:
        return self.loo_predictions.reshape(self.problem.response.shape)

    def _own_columns(self) -> dict[str, Any]:
        columns = {"alpha": self.tuning.alpha, "df": self._df}
        columns["residual_sd"] = np.sqrt(self._noise(uncertainty.sampling_noise)[0])
        return columns | self._error_columns()

    def _tables(self) -> Iterator[Table]:
        yield from super()._tables()
        path, count = self.path(), len(self.curve.alphas)
        given = getattr(self.options, "alphas", None) is not None
        step = 1 if given else -(-count // MOST_PATH_ROWS)
        caption = (
            "From little shrinkage to much. Variance and squared bias are those of the fitted "
            "values; the bias is an estimate, from the posterior at the chosen α."
        )
        yield Table("path", caption, path[path.index % count % step == 0].reset_index(drop=True))

    def _outcome(self, target: int) -> list[str]:
        name = self.problem.outputs[target]
        return [
            f"For '{name}', α = {brief(self.tuning.alpha[target])} "
            f"({CHOSEN_BY[self.tuning.rule]}) shrinks {counted(len(self.coef), 'coefficient')} "
            f"to the equivalent of {self._df[target]:,.1f}.",
            *self._predicted(target),
        ]

    def _method(self) -> str:
        how = "with each predictor in turn left unpenalised"
        if by_least_squares(self.problem.spectrum):
            how = "of least squares"
        jackknife = ", with standard errors from leaving out each subject" * bool(
            self.problem.by_subject
        )
        return (
            f"ridge regression (Hoerl and Kennard, 1970){self._shrinking()}. The "
            f"{100 * self.options.confidence:g}% intervals are those {how}{jackknife}."
        )

    def _path_charts(self) -> Iterator[Chart]:
        yield from super()._path_charts()
        caption = (
            "Shrinking trades the fitted values' variance for bias. The bias depends on the true "
            "coefficients, so it is estimated from the posterior at the chosen α."
        )
        draw = partial(_draw_bias_variance, self)
        yield self._chart("bias_variance", "Bias against variance", caption, draw)


class BayesFit(RidgeFit):
    """The posterior under a normal prior, whose mean is a ridge estimate."""

    title = "Bayesian regression"
    about_coefficients = (
        "Posterior means. The intervals are credible intervals: they hold on average over the "
        "prior, and miss an effect that is far larger than the rest. The standard error is the "
        f"estimate's spread over repeated samples, without its bias. {STANDARDISED}"
    )

    def _coefficient_columns(self) -> dict[str, Any]:
        if not self.problem.can_hold:
            return {}
        limits = self._limits(None)
        return {"std_error": self._errors, "posterior_sd": self._posterior_scales, **limits}

    def _method(self) -> str:
        prior = "a given covariance"
        if self.tuning.rule != "prior":
            prior = "a variance chosen by restricted maximum likelihood (empirical Bayes)"
        noise = "known" if self.options.sigma2 else "estimated"
        return (
            f"Bayesian linear regression, with the error variance {noise} and a normal prior on "
            f"the slopes that has {prior}. Estimates are posterior means, with "
            f"{100 * self.options.confidence:g}% credible intervals."
        )


def _draw_bias_variance(fit: RidgeFit) -> Figure:
    path = fit.path().head(len(fit.curve.alphas))
    alphas, variance, bias2 = path[["alpha", "variance", "squared_bias"]].to_numpy().T
    figure, axes = style.figure(height=3.2)
    axes.plot(alphas, variance + bias2, color=style.INK, label="Their sum")
    axes.plot(alphas, variance, color=style.BLUE, linestyle="--", label="Variance")
    axes.plot(alphas, bias2, color=style.RED, linestyle="-.", label="Squared bias")
    alpha_axis(axes, alphas, fit.tuning.alpha[0])
    if (top := max(1.5 * variance.max(), 2 * (variance + bias2).min())) > 0:
        axes.set_ylim(0, top)
    axes.set_ylabel("Mean squared error of the fit")
    style.legend(figure)
    return figure
