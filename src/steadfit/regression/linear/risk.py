"""The exact risk E(b − β)'W(b − β) of linear estimators b = γ + A(y − Xγ).

Cov(y) is sigma2 × error_cov.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.linalg import LinearOperator

from steadfit.base.blocks import Pool
from steadfit.base.checks import checked
from steadfit.base.errors import InputError
from steadfit.base.features import Features, as_features
from steadfit.base.magnitudes import refuse_unsquarable
from steadfit.base.matrix import dense, read
from steadfit.base.options import documented
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import tuning
from steadfit.regression.linear.algebra.design import Design
from steadfit.regression.linear.algebra.loss import Loss, least_squares_risk, ridge_risks
from steadfit.regression.linear.algebra.operators import as_operator, most_stretched
from steadfit.regression.linear.minimax import ellipsoid
from steadfit.regression.linear.problem import problem_of_columns
from steadfit.regression.linear.risk_results import Oracle, RidgeRisk, Risk
from steadfit.regression.options import RidgeRiskOptions, RiskOptions, WorstCaseOptions
from steadfit.regression.tuning import alpha_grid


@dataclass(frozen=True, eq=False)
class _Model:
    """y = Xβ + ε, with X as given: a column of ones is the only intercept."""

    features: Features
    design: Design
    loss: Loss
    centre: np.ndarray
    options: RiskOptions

    @classmethod
    def of(cls, X: Any, error_cov: Any, options: RiskOptions) -> "_Model":
        features = as_features(X)
        X = checks.numbers("X", dense(read(features.values)))
        refuse_unsquarable(X, lambda j: features.labels([j])[0])
        weights, covariance = checks.error_model(features, None, error_cov)
        design = Design(X, np.empty((len(X), 0)), weights, covariance, intercept=False)
        weighing = checks.loss(options, features, design.whiten(X), design.precisions.sum())
        given = 0 if options.prior_mean is None else options.prior_mean
        centre = checks.vector("prior_mean", given, features, 0)
        return cls(features, design, weighing, centre, options)

    def offset(self, beta: Any) -> np.ndarray:
        return checks.vector("beta", beta, self.features, 0) - self.centre

    def operator(self, A: Any) -> np.ndarray:
        A, (n, p) = np.atleast_2d(checks.numbers("A", A)), self.features.shape
        if A.shape != (p, n):
            raise InputError(f"A must be {p:,} × {n:,}, to turn y into coefficients: {A.shape}.")
        return A

    def ellipsoid(self) -> LinearOperator:
        """T, such that the region is γ + Tθ with θ'θ ≤ 1."""
        errors = self.design.weights, self.design.covariance
        region = ellipsoid(self.options, self.features, False, *errors, Pool())
        if region.null.size:
            raise InputError("`shape` must be positive definite, so that the region is bounded.")
        return as_operator(region.transform)

    def risk(self, A: np.ndarray, offset: np.ndarray) -> Risk:
        design = self.design
        noise = A / np.sqrt(design.precisions) if design.covariance is None else A @ design.factor
        bias = A @ (design.X @ offset) - offset
        return Risk(
            variance=self.options.sigma2 * float(self.loss(noise).sum()),
            bias2=float(self.loss(bias[:, None])[0]),
            bias=bias,
            beta=self.centre + offset,
            options=self.options,
        )

    def oracle(self, offset: np.ndarray) -> Oracle:
        sigma2, design = checked("sigma2", self.options.sigma2, float, above=0), self.design
        signal = design.whiten(design.X @ offset[:, None])
        total = sigma2 + float((signal**2).sum())
        return Oracle(
            operator=np.outer(offset, design.whiten(signal, transposed=True)) / total,
            risk=float(self.loss(offset[:, None])[0]) * sigma2 / total,
            beta=self.centre + offset,
            options=self.options,
        )


@documented(RiskOptions)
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
    model = _Model.of(X, error_cov, RiskOptions.among(locals()))
    return model.risk(model.operator(A), model.offset(beta))


@documented(WorstCaseOptions)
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
    model = _Model.of(X, error_cov, WorstCaseOptions.among(locals()))
    A, T = model.operator(A), model.ellipsoid()
    bias = as_operator(A) @ as_operator(model.design.X) @ T - T
    return model.risk(A, T @ most_stretched(as_operator(model.loss.factor) @ bias))


@documented(RiskOptions)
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
    model = _Model.of(X, error_cov, RiskOptions.among(locals()))
    return model.oracle(model.offset(beta))


@documented(WorstCaseOptions)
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
    model = _Model.of(X, error_cov, WorstCaseOptions.among(locals()))
    checked("sigma2", sigma2, float, above=0)
    T = model.ellipsoid()
    seen = (T.T @ model.design.whiten(model.design.X).T).T / np.sqrt(sigma2)
    _, lengths, axes = np.linalg.svd(seen, full_matrices=False)
    lost = as_operator(axes.T * (1 - 1 / np.hypot(1, lengths))) @ as_operator(axes)
    shrink = as_operator(np.ones(T.shape[1])) - lost  # (I + T'ST / σ²)^(−1/2)
    theta = shrink @ most_stretched(as_operator(model.loss.factor) @ T @ shrink)
    return model.oracle(T @ theta / np.linalg.norm(theta))


@documented(RidgeRiskOptions)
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
    options = RidgeRiskOptions.among(locals())
    problem = problem_of_columns(X, vars(options), sample_weight, error_cov, Pool())
    features, spectrum = problem.features, problem.held
    several = np.ndim(beta) == 2 and np.shape(beta)[1] == features.shape[1]
    rows = beta if several else [beta]
    if isinstance(rows, pd.DataFrame):
        rows = [row for _, row in rows.iterrows()]
    betas = np.column_stack([checks.vector("beta", row, features, 0) for row in rows])
    factors = checks.numbers("scales", scales).ravel()
    if not len(factors):
        raise InputError("`scales` must hold one number or more.")
    offsets = np.kron(betas - problem.prior_mean, factors)
    labels = [
        (f"β {row + 1}" if several else "β") + ("" if factor == 1 else f" × {factor:g}")
        for row in range(betas.shape[1])
        for factor in factors.tolist()
    ]
    root, weight = spectrum.axes.held().root, spectrum.moments.weight
    weighing = checks.loss(options, features, root, weight)
    if alphas is None:
        largest = ((root @ offsets) ** 2 / spectrum.strengths[:, None]).max(initial=0)
        grid = tuning.grid_below(spectrum, sigma2 / largest if largest else np.inf)
    else:
        grid = alpha_grid(alphas)
    variance, bias2 = ridge_risks(spectrum, weighing, sigma2, offsets, grid)
    return RidgeRisk(
        alphas=grid,
        cases=tuple(labels),
        variance=variance,
        bias2=bias2,
        least_squares_risk=least_squares_risk(spectrum, weighing, sigma2),
        refined=alphas is None,
        options=options,
        notes=problem.notes,
    )
