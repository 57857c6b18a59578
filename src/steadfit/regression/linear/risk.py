"""The exact risk E(b − β)'W(b − β) of linear estimators b = γ + A(y − Xγ).

`loss` is W: the identity, "variance", "prediction", a matrix or its diagonal. For one linear
function λ'β, give `contrast` instead. Cov(y) is sigma2 × error_cov.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.features import Features, as_features
from steadfit.base.matrix import dense, read
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import least_favourable, tuning
from steadfit.regression.linear.algebra.design import Design
from steadfit.regression.linear.algebra.loss import Loss, least_squares_risk, ridge_risks
from steadfit.regression.linear.minimax import ellipsoid
from steadfit.regression.linear.problem import problem_of_columns
from steadfit.regression.linear.results.risk import Oracle, RidgeRisk, Risk


@dataclass(frozen=True, eq=False)
class _Model:
    """y = Xβ + ε, with X as given: a column of ones is the only intercept."""

    features: Features
    design: Design
    sigma2: float
    loss: Loss
    centre: np.ndarray
    settings: dict[str, Any]

    @classmethod
    def of(
        cls, X: Any, sigma2: Any, error_cov: Any, loss: Any, contrast: Any, prior_mean: Any
    ) -> "_Model":
        features = as_features(X)
        X = checks.numbers("X", dense(read(features.values)))
        weights, covariance = checks.error_model(features, None, error_cov)
        design = Design(X, np.empty((len(X), 0)), weights, covariance, intercept=False)
        weighing = checks.loss(loss, contrast, features, design.whiten(X), design.precisions.sum())
        centre = checks.vector("prior_mean", 0 if prior_mean is None else prior_mean, features, 0)
        options = {"sigma2": sigma2, "loss": loss, "contrast": contrast, "prior_mean": prior_mean}
        sigma2 = checks.number("sigma2", sigma2, zero=True)
        return cls(features, design, sigma2, weighing, centre, checks.recorded(options))

    def offset(self, beta: Any) -> np.ndarray:
        return checks.vector("beta", beta, self.features, 0) - self.centre

    def operator(self, A: Any) -> np.ndarray:
        A, (n, p) = np.atleast_2d(checks.numbers("A", A)), self.features.shape
        if A.shape != (p, n):
            raise InputError(f"A must be {p:,} × {n:,}, to turn y into coefficients: {A.shape}.")
        return A

    def ellipsoid(self, radius: Any, shape: Any) -> np.ndarray:
        """T, such that the region is γ + Tθ with θ'θ ≤ 1."""
        design = self.design
        model = {"sample_weight": design.weights, "error_cov": design.covariance}
        region = ellipsoid(radius, shape, self.features, model | {"intercept": False})
        if region.null.size:
            raise InputError("shape must be positive definite, so that the region is bounded.")
        return region.before(np.eye(self.features.shape[1]))

    def risk(self, A: np.ndarray, offset: np.ndarray) -> Risk:
        design = self.design
        noise = A / np.sqrt(design.precisions) if design.covariance is None else A @ design.factor
        bias = A @ (design.X @ offset) - offset
        return Risk(
            variance=self.sigma2 * float(self.loss(noise).sum()),
            bias2=float(self.loss(bias[:, None])[0]),
            bias=bias,
            beta=self.centre + offset,
            settings=self.settings,
        )

    def oracle(self, offset: np.ndarray) -> Oracle:
        sigma2, design = checks.number("sigma2", self.sigma2), self.design
        signal = design.whiten(design.X @ offset[:, None])
        total = sigma2 + float((signal**2).sum())
        return Oracle(
            operator=np.outer(offset, design.whiten(signal, transposed=True)) / total,
            risk=float(self.loss(offset[:, None])[0]) * sigma2 / total,
            beta=self.centre + offset,
            settings=self.settings,
        )


def risk(
    A: Any,
    X: Any,
    beta: Any,
    *,
    sigma2: float = 1,
    error_cov: Any = None,
    loss: Any = None,
    contrast: Any = None,
    prior_mean: Any = None,
) -> Risk:
    """σ² tr(WAVA') + (β − γ)'B'WB(β − γ), where B = AX − I: variance plus squared bias."""
    model = _Model.of(X, sigma2, error_cov, loss, contrast, prior_mean)
    return model.risk(model.operator(A), model.offset(beta))


def worst_case_risk(
    A: Any,
    X: Any,
    *,
    radius: float,
    shape: Any = None,
    sigma2: float = 1,
    error_cov: Any = None,
    loss: Any = None,
    contrast: Any = None,
    prior_mean: Any = None,
) -> Risk:
    """A's risk at the worst β with (β − γ)' shape (β − γ) ≤ radius²."""
    model = _Model.of(X, sigma2, error_cov, loss, contrast, prior_mean)
    A, T = model.operator(A), model.ellipsoid(radius, shape)
    bias = model.loss.weigh(A @ (model.design.X @ T) - T)
    return model.risk(A, T @ np.linalg.eigh(bias.T @ bias)[1][:, -1])


def oracle(
    X: Any,
    beta: Any,
    *,
    sigma2: float = 1,
    error_cov: Any = None,
    loss: Any = None,
    contrast: Any = None,
    prior_mean: Any = None,
) -> Oracle:
    """The best A at a known β, ββ'X'V⁻¹ / (σ² + β'Sβ), and its risk β'Wβ / (1 + β'Sβ / σ²)."""
    model = _Model.of(X, sigma2, error_cov, loss, contrast, prior_mean)
    return model.oracle(model.offset(beta))


def maximin_risk(
    X: Any,
    *,
    radius: float,
    shape: Any = None,
    sigma2: float = 1,
    error_cov: Any = None,
    loss: Any = None,
    contrast: Any = None,
    prior_mean: Any = None,
) -> Oracle:
    """The oracle at the β, with (β − γ)' shape (β − γ) ≤ radius², where its risk is largest."""
    model = _Model.of(X, checks.number("sigma2", sigma2), error_cov, loss, contrast, prior_mean)
    T = model.ellipsoid(radius, shape)
    seen = model.design.whiten(model.design.X @ T)
    s, axes = np.linalg.eigh(seen.T @ seen / sigma2)
    weighed = model.loss.weigh(T @ axes)
    _, theta = least_favourable.maximin_over_ball(np.maximum(s, 0), weighed.T @ weighed)
    return model.oracle(T @ axes @ theta)


def ridge_risk(
    X: Any,
    beta: Any,
    *,
    scales: Any = 1,
    alphas: Any = None,
    sigma2: float = 1,
    penalty: Any = "variance",
    prior_mean: Any = None,
    loss: Any = None,
    contrast: Any = None,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
) -> RidgeRisk:
    """The risk of `ridge`'s slopes along α, over a range of β.

    The range is each row of `beta`, with its distance from γ multiplied by each of `scales`.
    """
    sigma2 = checks.number("sigma2", sigma2)
    model = {"intercept": intercept, "sample_weight": sample_weight, "error_cov": error_cov}
    problem = problem_of_columns(X, penalty=penalty, prior_mean=prior_mean, **model)
    features, spectrum = problem.features, problem.held
    several = np.ndim(beta) == 2 and np.shape(beta)[1] == features.shape[1]
    rows = (
        [beta]
        if not several
        else [row for _, row in beta.iterrows()]
        if hasattr(beta, "iloc")
        else beta
    )
    betas = np.column_stack([checks.vector("beta", row, features, 0) for row in rows])
    factors = checks.numbers("scales", scales).ravel()
    if not len(factors):
        raise InputError("scales must hold one number or more.")
    offsets = np.kron(betas - problem.prior_mean, factors)
    labels = [
        "β" + f" {row + 1}" * several + f" × {factor:g}" * (factor != 1)
        for row in range(betas.shape[1])
        for factor in factors.tolist()
    ]
    root, weight = spectrum.axes.held().root, spectrum.moments.weight
    weighing = checks.loss(loss, contrast, features, root, weight)
    if alphas is None:
        largest = ((root @ offsets) ** 2 / spectrum.strengths[:, None]).max(initial=0)
        grid = tuning.grid_below(spectrum, sigma2 / largest if largest else np.inf)
    else:
        grid = checks.alpha_grid(alphas)
    variance, bias2 = ridge_risks(spectrum, weighing, sigma2, offsets, grid)
    options = {"sigma2": sigma2, "scales": scales, "penalty": penalty, "loss": loss}
    return RidgeRisk(
        alphas=grid,
        cases=tuple(labels),
        variance=variance,
        bias2=bias2,
        least_squares_risk=least_squares_risk(spectrum, weighing, sigma2),
        refined=alphas is None,
        settings=checks.recorded(options) | problem.settings,
        notes=problem.notes,
    )
