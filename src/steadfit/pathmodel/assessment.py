"""Reliability, validity and fit, from correlations. Every array may have leading batch axes.

R is variables × variables; weights W, loadings L and the 0/1 membership M are variables ×
constructs, with 0 outside a block.
"""

import numpy as np
from scipy.special import chdtrc

from steadfit.pathmodel.moments import diagonal, inverse, submatrix


def cronbach_alpha(R: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """k/(k − 1) · (1 − sᵀs / sᵀRs), 1 if k = 1. Inside the block s is ±1, or for raw α the SDs."""
    k, total = np.count_nonzero(keys, axis=-2), diagonal(keys.mT @ R @ keys)
    unshared = (keys**2).sum(axis=-2) / np.where(total > 0, total, np.nan)
    return np.where(k > 1, k / np.maximum(k - 1, 1) * (1 - unshared), 1)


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


def htmt2(R: np.ndarray, first: list[int], second: list[int]) -> float:
    """HTMT with geometric means. NaN where the signs are mixed, between or within the blocks."""
    between = submatrix(R, first, second).ravel()
    within = [submatrix(R, x)[np.tri(len(x), k=-1, dtype=bool)] for x in (first, second)]
    if not (between * between[0] > 0).all() or any((each <= 0).any() for each in within):
        return np.nan
    logs = [np.log(each).mean() if len(each) else 0 for each in within]
    return float(np.exp(np.log(np.abs(between)).mean() - sum(logs) / 2))


def sampling_adequacy(R: np.ndarray) -> tuple[float, np.ndarray]:
    """KMO, Σr² / (Σr² + Σq²) with q the partial correlations: of all the items, and of each."""
    P, apart = inverse(R), 1 - np.eye(len(R))
    plain, partial = (
        (R**2 * apart).sum(axis=0),
        (P**2 / np.outer(diagonal(P), diagonal(P)) * apart).sum(axis=0),
    )
    both = np.where(plain + partial > 0, plain + partial, np.nan)
    return plain.sum() / both.sum(), plain / both


def sphericity(R: np.ndarray, n: float) -> tuple[float, int, float]:
    """Bartlett's χ² = −(n − 1 − (2p + 5)/6) ln det R, its df and p. NaN if R is singular."""
    p, (sign, log_determinant) = len(R), np.linalg.slogdet(R)
    df = p * (p - 1) // 2
    chi_square = -(n - 1 - (2 * p + 5) / 6) * log_determinant if sign > 0 and n > p else np.nan
    return chi_square, df, chdtrc(df, chi_square)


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


def adjusted_r_squared(r_squared: np.ndarray, n: float, k: np.ndarray) -> np.ndarray:
    return 1 - (1 - r_squared) * (n - 1) / np.where(n - k > 1, n - k - 1, np.nan)


def is_positive(C: np.ndarray) -> np.ndarray:
    """Whether C could be a correlation matrix."""
    return np.linalg.eigvalsh(np.nan_to_num(C, nan=-1.0))[..., 0] > -1e-10
