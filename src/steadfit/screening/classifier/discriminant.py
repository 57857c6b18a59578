"""A linear discriminant whose within-class covariance is shrunk toward the identity."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

SHRINKAGES = np.array([1.0, 0.8, 0.6, 0.4, 0.2, 0.1, 0.03, 0.01])
CLIPPED = 0.025  # of each tail, so that a wild cell cannot decide a class


class Scaling(NamedTuple):
    """Each column is clipped to [low, high] and standardised; a missing cell becomes its mean."""

    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        return np.nan_to_num((X.clip(self.low, self.high) - self.centre) / self.scale)


def fit_scaling(X: np.ndarray) -> Scaling:
    finite = np.isfinite(X)
    ordered = np.sort(np.where(finite, X, np.nan), axis=0)
    seen, columns = np.maximum(finite.sum(axis=0), 1), np.arange(X.shape[1])
    cut = (CLIPPED * seen).astype(int)
    cut[ordered[cut, columns] == ordered[seen - 1 - cut, columns]] = 0  # keep a rare value
    low, high = np.nan_to_num([ordered[cut, columns], ordered[seen - 1 - cut, columns]])
    clipped = X.clip(low, high)
    centre = np.sum(clipped, axis=0, where=finite) / seen
    unit = np.where(high > low, high - low, 1.0)  # so that no square underflows or overflows
    scale = unit * np.sqrt(np.sum(((clipped - centre) / unit) ** 2, axis=0, where=finite) / seen)
    return Scaling(low, high, centre, np.where(high > low, scale, 1.0))


def fit_discriminant(
    Z: np.ndarray, labels: np.ndarray, shrinkages: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights [shrinkage, column, class] and offsets [shrinkage, class].

    Class r scores z'w_r − ½ m_r'w_r + ln p_r, where m_r is its mean, W the pooled within-class
    covariance, and w_r = ((1 − γ) W + γ I)⁻¹ m_r: a ridge solve with α = γ / (1 − γ).
    """
    sizes = np.bincount(labels)
    means = (labels == np.arange(len(sizes))[:, None]) @ Z / sizes[:, None]
    within = (Z - means[labels]) / np.sqrt(max(len(Z) - len(sizes), 1))
    kept = np.maximum(1 - shrinkages, 1e-9)
    weights = solve_ridge_from_rows(within, means.T, shrinkages / kept) / kept[:, None, None]
    return weights, np.log(sizes / len(Z)) - np.einsum("rj,gjr->gr", means, weights) / 2


def probabilities(Z: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return softmax(Z @ weights + offsets[..., None, :], axis=-1)


def solve_ridge(gram: np.ndarray, cross: np.ndarray, alphas: ArrayLike) -> np.ndarray:
    """(gram + αI)⁻¹ cross for each α, from one decomposition: shape (*alphas.shape, *cross.shape).

    At α = 0 a singular matrix gives the minimum-norm solution.
    """
    values, vectors = np.linalg.eigh(gram)
    shifted = np.maximum(values, 0) + np.asarray(alphas, dtype=float)[..., None]
    noise = len(values) * np.finfo(float).eps * values[-1]
    inverse = np.divide(1, shifted, out=np.zeros_like(shifted), where=shifted > noise)
    rotated = vectors.T @ cross.reshape(len(values), -1)
    return (vectors @ (inverse[..., None] * rotated)).reshape(*inverse.shape[:-1], *cross.shape)


def solve_ridge_from_rows(X: np.ndarray, cross: np.ndarray, alphas: ArrayLike) -> np.ndarray:
    """(X'X + αI)⁻¹ cross, as `solve_ridge` gives it, but never p × p when X is wide.

    Wide X uses (X'X + αI)⁻¹ = (I − X'(XX' + αI)⁻¹X) / α, and so needs α > 0.
    """
    if X.shape[0] >= X.shape[1]:
        return solve_ridge(X.T @ X, cross, alphas)
    alphas = np.asarray(alphas, dtype=float)
    columns = cross.reshape(X.shape[1], -1)
    explained = X.T @ solve_ridge(X @ X.T, X @ columns, alphas)
    return ((columns - explained) / alphas[..., None, None]).reshape(*alphas.shape, *cross.shape)
