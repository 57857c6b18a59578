"""Reliability, validity and fit, from correlations. Every array may have leading batch axes.

R is variables × variables; weights W, loadings L and the 0/1 membership M are variables ×
constructs, with 0 outside a block.
"""

import graphlib

import numpy as np

from steadfit.pathmodel.moments import diagonal, inverse, submatrix


def cronbach_alpha(R: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """k/(k − 1) · (1 − k / sᵀRs), where s is ±1 inside the block. 1 if k = 1."""
    k, total = np.abs(keys).sum(axis=-2), diagonal(keys.mT @ R @ keys)
    return np.where(
        k > 1, k / np.maximum(k - 1, 1) * (1 - k / np.where(total > 0, total, np.nan)), 1
    )


def rho_a(W: np.ndarray) -> np.ndarray:
    """(wᵀw)² · wᵀ(R − I)w / wᵀ(wwᵀ − diag wwᵀ)w, in which wᵀRw = 1. 1 for a single item."""
    squares, fourths = (W**2).sum(axis=-2), (W**4).sum(axis=-2)
    single = np.count_nonzero(W, axis=-2) == 1
    return np.where(
        single, 1, squares**2 * (1 - squares) / np.where(single, 1, squares**2 - fourths)
    )


def rho_c(L: np.ndarray, M: np.ndarray) -> np.ndarray:
    """(Σ|λ|)² / ((Σ|λ|)² + Σ(1 − λ²))."""
    shared = np.abs(L).sum(axis=-2) ** 2
    return shared / (shared + (M - L**2).sum(axis=-2))


def average_variance_extracted(L: np.ndarray, M: np.ndarray) -> np.ndarray:
    return (L**2).sum(axis=-2) / M.sum(axis=0)


def htmt(R: np.ndarray, M: np.ndarray) -> np.ndarray:
    """Mean |r| between two blocks, over the geometric mean of their mean |r| within."""
    k = M.sum(axis=0)
    sums = M.T @ np.abs(R) @ M
    within = np.where(k > 1, (diagonal(sums) - k) / np.maximum(k * (k - 1), 1), 1)
    scale = k * np.sqrt(np.where(within > 1e-12, within, np.nan))
    return sums / (scale[..., :, None] * scale[..., None, :])


def variance_inflation(S: np.ndarray) -> np.ndarray:
    """S_jj (S⁻¹)_jj, and NaN throughout where the columns are exactly dependent."""
    return diagonal(inverse(S)) * diagonal(S)


def regression(
    S: np.ndarray, sources: list[int], target: int, ridge: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """β = (S_xx + kI)⁻¹ S_xy and R² = 2βᵀS_xy − βᵀS_xx β, for a target of variance 1."""
    xx, xy = submatrix(S, sources), submatrix(S, sources, [target])
    beta = inverse(xx, ridge) @ xy
    return beta[..., 0], (beta.mT @ (2 * xy - xx @ beta))[..., 0, 0]


def f_squared(S: np.ndarray, sources: list[int], target: int) -> np.ndarray:
    """(R² − R² without j) / (1 − R²) = β_j² / ((S_xx⁻¹)_jj (1 − R²)), with the scores fixed."""
    beta, r_squared = regression(S, sources, target)
    unexplained = np.where(r_squared < 1 - 1e-10, 1 - r_squared, np.nan)
    return beta**2 / (diagonal(inverse(submatrix(S, sources))) * unexplained[..., None])


def adjusted_r_squared(r_squared: np.ndarray, n: int, k: np.ndarray) -> np.ndarray:
    return 1 - (1 - r_squared) * (n - 1) / np.where(n - k > 1, n - k - 1, np.nan)


def implied_correlation(C: np.ndarray, causes: dict[int, list[int]]) -> np.ndarray:
    """The constructs' correlations if each target's error were unrelated to all before it."""
    implied = C.copy()
    earlier = [k for k in range(len(C)) if k not in causes]
    for target in graphlib.TopologicalSorter(causes).static_order():
        if target in causes:
            beta, _ = regression(C, causes[target], target)
            through = beta @ submatrix(implied, causes[target], earlier)
            implied[target, earlier] = implied[earlier, target] = through
            earlier.append(target)
    return implied


def srmr(R: np.ndarray, L: np.ndarray, C: np.ndarray, free: np.ndarray) -> float:
    """√mean (R − L C Lᵀ)² over i ≤ j. The diagonal, and pairs in a block of `free`, fit exactly."""
    residual = np.where(free @ free.T + np.eye(len(R)) > 0, 0, R - L @ C @ L.T)
    return float(np.sqrt((residual**2).sum() / (len(R) * (len(R) + 1))))


def is_positive(C: np.ndarray) -> np.ndarray:
    """Whether C could be a correlation matrix."""
    return np.linalg.eigvalsh(np.nan_to_num(C, nan=-1.0))[..., 0] > -1e-10
