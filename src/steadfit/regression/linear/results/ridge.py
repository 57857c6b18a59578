"""A ridge fit: its sampling errors, its posterior and its path. All are computed on first use."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from steadfit.base.checks import check_choice, checked
from steadfit.base.errors import InputError
from steadfit.base.words import brief
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import averaging, leave_out, tuning, uncertainty
from steadfit.regression.linear.results.regression import STANDARDISED, Regression
from steadfit.regression.linear.results.tuning import CHOSEN_BY, Tuning
from steadfit.regression.options import BayesOptions, RidgeOptions
from steadfit.stats.student import critical_value

MOST_PATH_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RidgeFit(Regression):
    title: ClassVar[str] = "Ridge regression"
    captions: ClassVar[dict[str, str]] = Regression.captions | {
        "coefficients": "The standard error is the estimate's spread over repeated samples, and "
        "leaves out its bias. The posterior SD and the credible interval allow for the bias, by "
        "reading the penalty as a prior. The interval also allows for the uncertainty of a "
        f"tuned α. {STANDARDISED}",
        "fit": "The penalty α, and the effective number of coefficients (df) that it leaves. R² is "
        "on the rows fitted.",
        "path": "From little shrinkage to much. Variance and squared bias are those of the fitted "
        "values; the bias is an estimate, from the posterior at the chosen α.",
    }

    tuning: Tuning
    options: RidgeOptions | BayesOptions

    @property
    def alpha(self) -> Any:
        return self.problem.shaped(self.tuning.alpha)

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
        spectrum, rule = self.problem.spectrum, self.tuning.rule
        if rule in ("given", "df") or (rule == "prior" and self.options.sigma2):
            return []
        if rule == "prior":
            return averaging.about_noise(spectrum, self.tuning.alpha)
        return (
            averaging.about_penalty(spectrum, self.options.sigma2)
            if spectrum.penalised.any()
            else []
        )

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

    def _interval(self, centre: np.ndarray, scale: np.ndarray, level: Any) -> dict[str, Any]:
        level = checked(
            "level", self.options.confidence if level is None else level, float, above=0, below=1
        )
        df = self._noise(uncertainty.posterior_noise)[1]
        margin = critical_value(level, df) * scale
        return {"lower": centre - margin, "upper": centre + margin}

    def credible_intervals(self, level: float | None = None) -> pd.DataFrame:
        """For each term, under the prior β ~ N(γ, σ²(αD)⁻¹) and a flat one on the intercept.

        If the data set α, the intervals allow for its uncertainty.
        """
        limits = self._interval(self._estimates, self._term_scales(*self._spread), level)
        return self._term_table({"estimate": self._estimates, **limits})

    def predict_interval(
        self, X: Any, *, level: float | None = None, kind: str = "prediction"
    ) -> pd.DataFrame:
        """Posterior intervals for a new observation of weight 1, or with kind="mean" its mean."""
        check_choice("kind", kind, ("prediction", "mean"))
        function, noise = self._spread
        variance = self._row_variances(X, function, self.tuning.alpha)
        scale = np.sqrt((variance + (kind == "prediction")) * noise)
        centre = self.predict(X).reshape(scale.shape)
        columns = {"prediction": centre, **self._interval(centre, scale, level)}
        return self._table({"row": np.arange(len(centre)) + 1}, columns)

    @cached_property
    def loo_predictions(self) -> np.ndarray:
        """Each row's prediction by the fit without it, at the same α and D, in y's own units."""
        problem = self.problem
        design = problem.reread()
        residuals = leave_out.loo_residuals(design, problem.spectrum, self.tuning.alpha)
        predictions = problem.response - residuals
        if (unused := design.precisions == 0).any():
            predictions[unused] = (design.times(self.slopes) + self.intercept)[unused]
        return problem.shaped(predictions)

    @cached_property
    def curve(self) -> Tuning:
        """The criterion along α: the one that chose it, or else generalised cross-validation."""
        if len(self.tuning.alphas):
            return self.tuning
        spectrum, alpha = self.problem.spectrum, self.tuning.alpha
        alphas = tuning.default_grid(spectrum)
        score = tuning.gcv(spectrum, alpha).diagonal()
        return Tuning("gcv", alpha, alphas, tuning.gcv(spectrum, alphas), score)

    def trace(self, alphas: Any = None, target: int = 0) -> np.ndarray:
        """One target's coefficients along the path: a row for each α, by default `curve`'s."""
        grid = self.curve.alphas if alphas is None else checks.numbers("alphas", alphas).ravel()
        checks.alpha_grid(grid)
        centre = np.broadcast_to(self.problem.prior_mean, self.slopes.shape)[:, target]
        return self.problem.held.path(grid, target).T + centre

    def path(self, alphas: Any = None) -> pd.DataFrame:
        """Degrees of freedom, fit, variance and estimated squared bias along α."""
        spectrum = self.problem.spectrum
        grid = self.curve.alphas if alphas is None else checks.alpha_grid(alphas)
        noise = self._noise(uncertainty.posterior_noise)[0]
        variance, bias2 = uncertainty.fitted_risk(spectrum, grid, self.tuning.alpha, noise)
        columns = {"rss": spectrum.rss_along(grid), "variance": variance, "squared_bias": bias2}
        if alphas is None:
            columns = {self.curve.column: self.curve.shown(self.curve.criterion), **columns}
        return self._table({"alpha": grid, "df": spectrum.kept(grid).sum(axis=0)}, columns)

    def _coefficient_columns(self) -> dict[str, Any]:
        if not self.problem.can_hold:
            return {}
        limits = self._interval(self._estimates, self._term_scales(*self._spread), None)
        return {"std_error": self._errors, "posterior_sd": self._posterior_scales, **limits}

    def _fit_columns(self) -> dict[str, Any]:
        columns = {"alpha": self.tuning.alpha, "df": self._df}
        columns["residual_sd"] = np.sqrt(self._noise(uncertainty.sampling_noise)[0])
        if self.curve.is_error:
            columns[self.curve.column] = self.curve.shown(self.curve.score)
        return columns

    def _more_tables(self) -> dict[str, pd.DataFrame]:
        path, count = self.path(), len(self.curve.alphas)
        step = 1 if self.settings.get("alphas") else -(-count // MOST_PATH_ROWS)
        return {"path": path[np.arange(len(path)) % count % step == 0].reset_index(drop=True)}

    def _outcome(self, target: int) -> list[str]:
        name = self.problem.outputs[target]
        found = [
            f"For '{name}', α = {brief(self.tuning.alpha[target])} "
            f"({CHOSEN_BY[self.tuning.rule]}) shrinks {len(self.coef):,} "
            f"{'coefficient' if len(self.coef) == 1 else 'coefficients'} to the equivalent of "
            f"{self._df[target]:,.1f}.",
            self.curve.verdict(self.problem, target) or self._explained(target),
        ]
        return found + self._strongest(target)

    def _method(self) -> str:
        return (
            f"ridge regression (Hoerl and Kennard, 1970){self._shrinking(self.tuning)}. Intervals "
            f"are {100 * self.options.confidence:g}% credible intervals under the normal prior "
            f"that the penalty implies{', averaged over α' if self._beliefs else ''}."
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BayesFit(RidgeFit):
    """The posterior under a normal prior, whose mean is a ridge estimate."""

    title: ClassVar[str] = "Bayesian regression"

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
