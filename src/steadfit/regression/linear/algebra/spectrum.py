"""One decomposition, from which every estimator is read.

With X centred and whitened, a basis B makes XB = U orthonormal and B'DB = diag(1 / e). Then
z = U'y are the least-squares coordinates, and ridge keeps the share e / (e + α) of each.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from steadfit.regression.linear.algebra.design import (
    Design,
    NotFiniteError,
    column_squares,
    upper_factor,
)
from steadfit.regression.linear.algebra.penalty import Penalty

EPSILON = float(np.finfo(float).eps)
ROUNDING = 2e-13  # variation below this share of a column's size is rounding error
GRAM_ERROR = 1e-9  # the most that squaring X may cost; beyond it X is factored by QR


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted means (0 without an intercept), diag(S), and X'wy for the first target."""

    n: float
    weight: float
    intercept: bool
    x_mean: np.ndarray
    y_mean: np.ndarray
    squares: np.ndarray
    cross: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        """Each column's length before centring, to which its rounding error is proportional."""
        sizes = np.sqrt(self.squares + self.weight * self.x_mean**2)
        return np.where(sizes > 0, sizes, 1)


def varying(squares: np.ndarray, means: np.ndarray, weight: float) -> np.ndarray:
    """Which columns vary by more than rounding error."""
    if not np.isfinite(squares).all():
        raise NotFiniteError
    return squares > weight * (ROUNDING * means) ** 2


def resolved(values: np.ndarray, largest: float, sparse: bool) -> np.ndarray | None:
    """Which eigenvalues of a Gram matrix to keep, or None if it has lost too many digits.

    Sparse data is often exactly singular and is costly to factor, so its zeros are believed.
    """
    kept = values * GRAM_ERROR > EPSILON * largest
    zero = sparse & (values <= 100 * EPSILON * largest)
    return kept if (kept | zero).all() else None


class Axes(Protocol):
    def expand(self, coordinates: np.ndarray) -> np.ndarray:
        """B coordinates."""

    def held(self) -> "HeldAxes":
        """The axes as matrices in memory."""

    def on(self, design: Design) -> "Axes":
        """The same axes, reading X through this design if they need it."""


@dataclass(frozen=True, eq=False)
class HeldAxes:
    """`basis` is B (p × m), and `root` is U'X (m × p), so that root'root = S."""

    basis: np.ndarray
    root: np.ndarray

    def expand(self, coordinates: np.ndarray) -> np.ndarray:
        return self.basis @ coordinates

    def held(self) -> "HeldAxes":
        return self

    def on(self, design: Design) -> "HeldAxes":
        return self


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`strengths` is e (∞ where unpenalised), and `rss` what least squares leaves, by target.

    `scores` is U, kept unless rows were streamed.
    """

    strengths: np.ndarray
    z: np.ndarray
    rss: np.ndarray
    axes: Axes
    penalty: Penalty
    moments: Moments
    scores: np.ndarray | None = None

    @property
    def rank(self) -> int:
        return len(self.strengths)

    @property
    def penalised(self) -> np.ndarray:
        return np.isfinite(self.strengths)

    @property
    def residual_df(self) -> float:
        """That of least squares."""
        return self.moments.n - self.moments.intercept - self.rank

    def kept(self, alphas: np.ndarray) -> np.ndarray:
        """f = e / (e + α), one column for each α."""
        return 1 / (1 + alphas / self.strengths[:, None])

    def lost(self, alphas: np.ndarray) -> np.ndarray:
        """g = 1 − f, without the cancellation."""
        return alphas / (self.strengths[:, None] + alphas)

    def coef(self, alpha: np.ndarray) -> np.ndarray:
        """b = B(f ∘ z), with one α for each target."""
        return self.axes.expand(self.kept(alpha) * self.z)

    def path(self, alphas: np.ndarray, target: int) -> np.ndarray:
        """One target's coefficients, one column for each α."""
        return self.axes.expand(self.kept(alphas) * self.z[:, [target]])

    def intercept(self, coef: np.ndarray) -> np.ndarray:
        return self.moments.y_mean - self.moments.x_mean @ coef

    def rss_at(self, alpha: np.ndarray) -> np.ndarray:
        """The residual sum of squares, with one α for each target."""
        return self.rss + column_squares(self.lost(alpha) * self.z)

    def rss_along(self, alphas: np.ndarray) -> np.ndarray:
        """The residual sum of squares by α (rows) and target (columns)."""
        return self.rss + self.lost(alphas).T ** 2 @ self.z**2

    def standard_form(self) -> tuple[np.ndarray, np.ndarray]:
        """A and z such that the loss is ‖z − Aθ‖² + rss once the free terms are fitted."""
        return self.penalty.after(self.axes.held().root[self.penalised]), self.z[self.penalised]

    def lift(self, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The coefficients of θ, with the free terms fitted to the coordinates z."""
        axes, free, coef = self.axes.held(), ~self.penalised, self.penalty.before(theta)
        return coef + axes.basis[:, free] @ (z[free] - axes.root[free] @ coef)


def from_root(
    root: np.ndarray,
    z: np.ndarray,
    rss: np.ndarray,
    moments: Moments,
    penalty: Penalty,
    scores: np.ndarray | None = None,
) -> Spectrum:
    """The spectrum of any root with root'root = S and root'z = X'wy.

    The rank is judged before the penalty is applied, so that it does not depend on units.
    """
    turn = _column_space(root / moments.sizes)
    rss = rss + column_squares(z - turn @ (turn.T @ z)) * (turn.shape[1] < len(turn))
    within, strengths, basis = _diagonalise(turn.T @ root, penalty, moments.sizes)
    turn = turn @ within
    scores = None if scores is None else scores @ turn
    axes = HeldAxes(basis, turn.T @ root)
    return Spectrum(strengths, turn.T @ z, rss, axes, penalty, moments, scores)


def _column_space(matrix: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the span of columns that are accurate to rounding on a scale of 1."""
    if matrix.shape[1] > len(matrix):
        matrix = upper_factor(matrix.T).T
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    kept = values > ROUNDING * values.max(initial=1)
    return np.eye(len(matrix)) if kept.sum() == len(matrix) else left[:, kept]


def _diagonalise(
    root: np.ndarray, penalty: Penalty, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For a root of full row rank: the rotation to U, e and B. The free terms come first."""
    null = penalty.null / np.linalg.norm(sizes[:, None] * penalty.null, axis=0)
    outer, values, right = np.linalg.svd(root @ null)
    free = int((values > ROUNDING * values.max(initial=1)).sum())
    free_basis = null @ right[:free].T / values[:free]

    standard = penalty.after(outer.T @ root)
    order = np.argsort(-column_squares(standard))  # largest first, so small ones keep digits
    left, values, right = np.linalg.svd(standard[free:, order], full_matrices=False)
    values = np.maximum(values, EPSILON**2 * values.max(initial=0))
    turn = np.hstack([outer[:, :free], outer[:, free:] @ left])
    strengths = np.concatenate([np.full(free, np.inf), values**2])
    if len(root) == root.shape[1]:
        return turn, strengths, np.linalg.solve(root, turn)
    theta = right.T[np.argsort(order)] / values
    basis = penalty.before(theta) - free_basis @ (standard[:free] @ theta)
    return turn, strengths, np.hstack([free_basis, basis])
