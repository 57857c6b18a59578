"""The linear estimator whose worst risk is least, given bounds on the coefficients."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.checks import checked
from steadfit.base.errors import ConvergenceWarning, InputError
from steadfit.base.features import Features
from steadfit.base.matrix import dense, read
from steadfit.base.options import documented
from steadfit.base.words import brief, listing
from steadfit.regression.gaps import settled
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import leave_out, tuning
from steadfit.regression.linear.algebra.decompose import centred, decompose
from steadfit.regression.linear.algebra.design import row_squares
from steadfit.regression.linear.algebra.loss import MinimaxRule, least_squares_risk, minimax_rule
from steadfit.regression.linear.algebra.penalty import Penalty
from steadfit.regression.linear.problem import Problem, make_problem, problem_of_columns
from steadfit.regression.linear.result import STANDARDISED, LinearFit
from steadfit.regression.options import MinimaxOptions

MOST_COLUMNS, MOST_BOUNDED = 2000, 500
_UNITS = {None: "", "identity": "", "variance": " on standardised predictors"}


class MinimaxFit(LinearFit):
    """`bounds` (p × 2) is set for a box. Its worst-case risk is then an upper bound, and its
    maximin risk a lower bound."""

    title = "Minimax linear estimator"
    about_coefficients = (
        "The standard error is the estimate's spread over repeated samples, and "
        f"leaves out its bias. {STANDARDISED}"
    )
    about_fit = (
        "Risk is expected squared error. The worst case is over all coefficients in the "
        "region; the maximin risk is that of an oracle which knows them. The gap certifies the "
        "solution, as a share of the risk."
    )

    rule: MinimaxRule
    sigma2: float
    bounds: np.ndarray | None
    least_squares_risk: float

    @property
    def worst_case_risk(self) -> float:
        return float(self.rule.worst_case_risk)

    @property
    def maximin_risk(self) -> float:
        return float(self.rule.maximin_risk)

    @property
    def gap(self) -> float:
        """The certificate: worst-case risk exceeds the least possible by at most this share."""
        return float(self.rule.gap)

    @property
    def least_favourable_prior(self) -> np.ndarray:
        """Π, the covariance of the prior about γ under which β is hardest to estimate."""
        return self.rule.prior

    @cached_property
    def operator(self) -> np.ndarray:
        """A (p × n), where b = γ + A(y − Xγ)."""
        design = self.problem.reread()
        scores = centred(design, dense(read(design.X)))[0] @ self.problem.held.axes.held().basis
        return self.rule.gain @ design.whiten(scores, transposed=True).T

    @cached_property
    def _errors(self) -> np.ndarray:
        moments, gain = self.problem.spectrum.moments, self.rule.gain
        intercept = 1 / moments.weight + row_squares(moments.x_mean[None] @ gain)
        return np.sqrt(self.sigma2 * self._terms(intercept, row_squares(gain)[:, None]))

    @property
    def std_errors(self) -> np.ndarray:
        return self._of_slopes(self._errors)

    def _coefficient_columns(self) -> dict[str, Any]:
        columns = {"std_error": self._errors}
        if self.bounds is not None:
            limits = np.where(np.isfinite(self.bounds), self.bounds, np.nan)
            columns["lower_bound"] = self._terms(np.nan, limits[:, :1])
            columns["upper_bound"] = self._terms(np.nan, limits[:, 1:])
        return columns

    def _own_columns(self) -> dict[str, Any]:
        worst, maximin = "worst_case_risk", "maximin_risk"
        if self.bounds is not None:
            worst, maximin = f"{worst}_at_most", f"{maximin}_at_least"
        plain = self.least_squares_risk
        return {
            worst: self.worst_case_risk,
            maximin: self.maximin_risk,
            "least_squares_risk": plain if np.isfinite(plain) else np.nan,
            "duality_gap": self.gap,
            "residual_sd": self.sigma2**0.5,
        }

    @property
    def _region(self) -> str:
        if self.bounds is not None:
            return "within their bounds"
        centre = "the prior mean" if self.problem.prior_mean.any() else "0"
        shape = self.options.shape
        units = _UNITS[shape] if isinstance(shape, str | None) else " in the given shape"
        return f"within a radius of {brief(self.options.radius)} of {centre}{units}"

    def _outcome(self, target: int) -> list[str]:
        plain = self.least_squares_risk
        versus = f"has {brief(plain)}" if np.isfinite(plain) else "has no finite risk"
        found = [
            f"If the coefficients for '{self.problem.outputs[0]}' lie {self._region}, the expected "
            f"squared error is at most {brief(self.worst_case_risk)}. Least squares {versus}."
        ]
        if np.isinf(plain):
            found.append(
                "The data say nothing about some of what the loss weighs, and that sets the worst "
                "case. The loss 'prediction' weighs only what the data can estimate."
            )
        if self.bounds is not None:
            outside = (self.slopes < self.bounds[:, :1]) | (self.slopes > self.bounds[:, 1:])
            if labels := self.problem.features.labels(np.flatnonzero(outside)):
                found.append(
                    f"Outside their bounds: {listing(labels)}. A linear estimator does not clip, "
                    "and the data may be at odds with those bounds."
                )
        return [*found, self._explained(target), *self._strongest(target)]

    def _method(self) -> str:
        kind = "worst-case" if self.bounds is None else "semidefinite bound on the worst-case"
        return (
            f"the linear estimator with the least {kind} quadratic risk for coefficients "
            f"{self._region}, at σ² = {brief(self.sigma2)}. It was found as the Bayes rule for "
            f"the least favourable prior, to a relative duality gap of {self.gap:.0e}."
        )


@documented(MinimaxOptions)
def minimax(
    X: Any,
    y: Any,
    *,
    radius: float | None = None,
    shape: Any = None,
    bounds: Any = None,
    loss: Any = None,
    contrast: Any = None,
    prior_mean: Any = None,
    sigma2: float | None = None,
    error_cov: Any = None,
    incomplete: str = "refuse",
    sample_weight: Any = None,
    intercept: bool = True,
    tol: float = 1e-7,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> MinimaxFit:
    """The b = γ + A(y − Xγ) that minimises the largest E(b − β)'W(b − β) over a region of β.

    The region is the ellipsoid (β − γ)'H(β − γ) ≤ radius², or a box. `bounds` is one (lower, upper)
    pair for all columns, a pair for each, or pairs by name; single numbers are distances from γ.
    A column left out is unbounded, as the intercept is. With a box, the worst-case risk is an
    upper bound.
    """
    options, pool = MinimaxOptions.among(locals()), Pool(n_jobs, client, progress)
    features, y, sample_weight, error_cov = settled(
        X, y, options.incomplete, pool, sample_weight, error_cov
    )
    if (radius is None) == (bounds is None) or (bounds is not None and shape is not None):
        raise InputError("Say how large the slopes can be: give `radius` or `bounds`, not both.")
    if features.shape[1] > MOST_COLUMNS:
        raise InputError(f"The minimax estimator takes at most {MOST_COLUMNS:,} columns.")
    if bounds is None:
        limits, centre = None, prior_mean
        region = ellipsoid(options, features, options.intercept, sample_weight, error_cov, pool)
    else:
        limits, centre = _box(bounds, prior_mean, features)
        region = Penalty.of(4 / np.diff(limits)[:, 0] ** 2)
        if isinstance(bounds, tuple):  # as a JSON list, a pair would mean two distances
            options = replace(options, bounds=limits, prior_mean=None)
    if not region.transform.any():
        raise InputError("No coefficient is bounded, so the minimax estimator is least squares.")
    model = {"intercept": options.intercept, "penalty": region, "prior_mean": centre}
    problem = make_problem(features, y, model, sample_weight, error_cov, pool)
    if len(problem.outputs) > 1:
        raise InputError("Bounds are in one target's units, so minimax fits one target at a time.")
    spectrum, notes = problem.held, problem.notes
    weights = checks.loss(options, features, spectrum.axes.held().root, spectrum.moments.weight)
    if (~spectrum.penalised).sum() < region.null.shape[1]:
        raise InputError("The unbounded columns depend on each other exactly. Bound more of them.")
    if (noise := options.sigma2) is None:
        noise, source = _noise(problem)
        notes += (f"σ² was not given, and was estimated as {brief(noise)} from {source}.",)
    rule = minimax_rule(spectrum, weights, noise, limits is not None, tol)
    if not rule.gap <= 10 * tol:
        notes += (f"The solver stopped at a gap of {rule.gap:.1e}. The worst-case risk holds.",)
        warnings.warn(notes[-1], ConvergenceWarning, stacklevel=2)
    return MinimaxFit(
        **problem.estimates(rule.gain @ spectrum.z),
        rule=rule,
        sigma2=noise,
        bounds=limits,
        least_squares_risk=least_squares_risk(spectrum, weights, noise),
        options=options,
        notes=notes,
    )


def ellipsoid(options: Any, features: Features, intercept: bool, *model: Any) -> Penalty:
    """The region as θ'θ ≤ 1. `model` is the weights, the errors' covariance and the pool."""
    radius, shape = (
        checked("radius", options.radius, float, least=1e-100, most=1e100),
        options.shape,
    )
    if shape is not None and not isinstance(shape, str):
        return Penalty.of(checks.quadratic_form("shape", shape, features) / radius**2)
    if shape == "variance":
        moments = problem_of_columns(features, {"intercept": intercept}, *model).spectrum.moments
        unit = Penalty.by_variance(moments.squares, moments.weight)
        return Penalty(unit.transform * radius, unit.null)
    return Penalty.of(np.full(features.shape[1], radius**-2))


def _box(bounds: Any, prior_mean: Any, features: Features) -> tuple[np.ndarray, np.ndarray]:
    """The limits (p × 2) and their centre."""
    p = features.shape[1]
    if isinstance(bounds, tuple) and len(bounds) == 2 and not isinstance(bounds[0], tuple):
        sides = [checks.vector("bounds", side, features, None, infinite=True) for side in bounds]
        bounds = np.column_stack(sides)
    given = checks.per_column("bounds", bounds, features, np.nan, infinite=True).reshape(p, -1)
    centre = np.zeros(p)
    if given.shape[1] == 1:
        if prior_mean is not None:
            centre = checks.vector("prior_mean", prior_mean, features, 0)
        given = centre[:, None] + given * [-1, 1]
    elif given.shape[1] != 2:
        raise InputError("`bounds` must hold a (lower, upper) pair for each column.")
    elif prior_mean is not None:
        raise InputError("The middle of the bounds is the prior mean. Leave `prior_mean` out.")
    limits = np.where(np.isnan(given), [-np.inf, np.inf], given)
    finite = np.isfinite(limits)
    if (bad := (limits[:, 0] >= limits[:, 1]) | (finite[:, 0] != finite[:, 1])).any():
        column = int(bad.argmax())
        raise InputError(
            f"The bounds of '{features.labels([column])[0]}' are {limits[column, 0]:g} and "
            f"{limits[column, 1]:g}. Give two finite numbers, the lower first."
        )
    if finite[:, 0].sum() > MOST_BOUNDED:
        raise InputError(f"At most {MOST_BOUNDED} columns can have bounds. Give `radius` instead.")
    centre[finite[:, 0]] = limits[finite[:, 0]].mean(axis=1)
    return limits, centre


def _noise(problem: Problem) -> tuple[float, str]:
    design, spectrum = problem.design, problem.spectrum
    if spectrum.residual_df > 0:
        noise, source = spectrum.rss[0] / spectrum.residual_df, "the least-squares residuals"
    else:
        spectrum = decompose(design)
        errors = leave_out.loo_errors(design, spectrum, tuning.default_grid(spectrum))
        noise = errors.min() * design.precisions.sum() / design.n
        source = "ridge's leave-one-out error, which errs on the high side"
    if not noise > 1e-28 * problem.total_squares[0] / design.n:
        raise InputError("The fit is exact, so σ² cannot be estimated. Give `sigma2`.")
    return float(noise), source
