"""The loss (b − β)'W(b − β), and the risks of ridge and of the minimax estimator under it."""

from dataclasses import dataclass

import numpy as np

from steadfit.base.seeds import stream
from steadfit.regression.linear.algebra import least_favourable
from steadfit.regression.linear.algebra.design import column_squares
from steadfit.regression.linear.algebra.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Loss:
    """W = F'F. `factor` is F, or its diagonal."""

    factor: np.ndarray

    @classmethod
    def of(cls, W: np.ndarray) -> "Loss":
        """From a positive semi-definite matrix, or its diagonal."""
        if W.ndim == 1:
            return cls(np.sqrt(W))
        scale = np.sqrt(np.where(W.diagonal() > 0, W.diagonal(), 1))
        values, vectors = np.linalg.eigh(W / np.outer(scale, scale))
        kept = values > 1e-14 * values[-1]
        return cls((vectors[:, kept] * np.sqrt(values[kept])).T * scale)

    def weigh(self, errors: np.ndarray) -> np.ndarray:
        """F errors."""
        return self.factor[:, None] * errors if self.factor.ndim == 1 else self.factor @ errors

    def __call__(self, errors: np.ndarray) -> np.ndarray:
        """e'We for each column e."""
        return column_squares(self.weigh(errors))


def ridge_risks(
    spectrum: Spectrum, loss: Loss, sigma2: float, offsets: np.ndarray, alphas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The variance by α, and the squared bias by α and by each column δ = β − γ of `offsets`.

    The variance is σ² Σ f² (B'WB)_ii, and the bias is B(f ∘ U'Xδ) − δ.
    """
    axes, lost = spectrum.axes.held(), spectrum.lost(alphas)
    weighed, means = loss.weigh(axes.basis), axes.root @ offsets
    unseen = loss.weigh(offsets - axes.basis @ means) * (spectrum.rank < len(offsets))
    bias2 = [
        column_squares(weighed @ (lost * mean[:, None]) + rest[:, None])
        for mean, rest in zip(means.T, unseen.T, strict=True)
    ]
    return sigma2 * column_squares(weighed) @ spectrum.kept(alphas) ** 2, np.column_stack(bias2)


def least_squares_risk(spectrum: Spectrum, loss: Loss, sigma2: float) -> float:
    """σ² tr(W S⁻¹), or ∞ if the loss weighs something that the data cannot estimate."""
    axes, scale = spectrum.axes.held(), 1 / spectrum.moments.sizes
    if spectrum.rank < len(scale):
        probes = scale[:, None] * stream(0).normal(size=(len(scale), 8))  # in place of p axes
        if loss(probes - axes.basis @ (axes.root @ probes)).sum() > 1e-12 * loss(probes).sum():
            return np.inf
    return float(sigma2 * loss(axes.basis).sum())


@dataclass(frozen=True, eq=False)
class MinimaxRule:
    """b − γ = gain z. `prior` is the least favourable covariance of the bounded coefficients."""

    gain: np.ndarray
    prior: np.ndarray
    worst_case_risk: float
    maximin_risk: float
    gap: float
    iterations: int


def minimax_rule(
    spectrum: Spectrum, loss: Loss, sigma2: float, box: bool, tol: float
) -> MinimaxRule:
    """The spectrum's penalty is the region: θ'θ ≤ 1, or with `box` each |θ_j| ≤ 1.

    A term that it leaves free is unbounded. It is estimated without bias, and adds its variance.
    """
    penalty, penalised = spectrum.penalty, spectrum.penalised
    A, _ = spectrum.standard_form()
    bounded = np.eye(A.shape[1])
    bounded = bounded[:, penalty.transform > 0] if penalty.is_diagonal else bounded
    bounded *= np.sqrt(bounded.shape[1]) if box else 1
    _, lengths, right = np.linalg.svd(A @ bounded)
    s = np.pad(lengths**2 / sigma2, (0, len(right) - len(lengths)))
    theta = bounded @ right.T
    T = spectrum.lift(theta, np.zeros((spectrum.rank, 1)))
    weighed = loss.weigh(T)
    C = weighed.T @ weighed
    if box:
        region = least_favourable.Box(right.T)
        found = least_favourable.interior_point(s, C, region, tol)
        maximin = least_favourable.maximin_within_box(s, C, region)
    else:
        found, maximin = (
            least_favourable.over_ball(s, C, tol),
            least_favourable.maximin_over_ball(s, C)[0],
        )
    gain = spectrum.axes.held().basis.copy()
    gain[:, penalised] = T @ found.gain @ (A @ theta).T / sigma2
    free_risk = sigma2 * float(loss(gain[:, ~penalised]).sum())
    plain = penalty.before(theta)
    return MinimaxRule(
        gain,
        plain @ found.prior @ plain.T,
        found.bayes_risk + found.gap + free_risk,
        maximin + free_risk,
        found.relative_gap,
        found.iterations,
    )
