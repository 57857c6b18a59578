"""The indices' null distributions where a formula serves: thresholds, and the far tail.

Without ties, n·MV and n·AD tend to Σ_j λ_j χ²_{K−1}, with λ_j = 1/(πj)² and 1/(j(j + 1)).
"""

import numpy as np
from scipy.special import chdtrc, chdtri, gammaln

from steadfit.screening.kernels.indices import AD, KS, MV

_POWER_SUMS = {
    MV: (1 / 6, 1 / 90, 1 / 945),
    AD: (1, np.pi**2 / 3 - 3, 10 - np.pi**2),
}  # Σλ, Σλ², Σλ³


def null_threshold(index: int, sizes: np.ndarray, level: float) -> float:
    """Roughly the score that an untied null column passes with probability `level`.

    For MV and AD, from the χ² that shares the limit's first three moments. For KS, from
    Kolmogorov's tail 2 exp(−2D² / (1/n_r + 1/n_s)), summed over the pairs of classes.
    """
    if index == KS:
        variances = np.add.outer(1 / sizes, 1 / sizes)[np.triu_indices(len(sizes), 1)]
        grid = np.linspace(0, 1, 401)
        distinct, repeats = np.unique(variances, return_counts=True)
        tail = 2 * np.exp(-2 * grid[:, None] ** 2 / distinct) @ repeats
        return float(grid[tail > level][-1])
    first, second, third = (len(sizes) - 1) * np.array(_POWER_SUMS[index])
    scale, df = third / second, second**3 / third**2
    return float(first + scale * (chdtri(df, level) - df)) / sizes.sum()


def tail_ratio(
    scores: np.ndarray, anchor: float, weights: np.ndarray, index: int, sizes: np.ndarray
) -> np.ndarray:
    """P(null ≥ score) / P(null ≥ anchor), for scores beyond an anchor far in the tail.

    There, the index is its leading χ² term x plus the mean of the rest. A small class meeting a
    rare value makes the tail heavier, as a Poisson's is, so x gives way to Bennett's deviance
    2h(γ√x)/γ², where h(u) = (1 + u) ln(1 + u) − u and γ is the skewness of that class's sum.
    `weights` are those of the gaps after rows 1 … n − 1.
    """
    n = sizes.sum()
    F = (np.flatnonzero(weights) + 1) / n
    weights, variance = weights[weights > 0], F * (1 - F)
    scores = np.r_[anchor, scores]
    if index == KS:
        x, df = scores**2 / (variance.max() * (1 / np.sort(sizes)[:2]).sum()), 2
        skew = _skewness(np.arange(len(F)) == variance.argmax(), F)
    else:
        leading, steps = _leading_term(weights, F)
        df = len(sizes) - 1
        x = df + (scores * (n - 1) / n - df * weights @ variance) / leading
        lone_boundaries = weights * np.sqrt(variance) * (1 - 2 * F) / (weights @ variance)
        skew = max(_skewness(steps, F), float(np.linalg.norm(lone_boundaries)))
    p = sizes.min() / n
    skew = max((1 - 2 * p) / np.sqrt(n * p * (1 - p)) * skew, 1e-4)
    u = skew * np.sqrt(np.maximum(x, 0))
    log_tail = _log_chi2_tail(df, 2 * ((1 + u) * np.log1p(u) - u) / skew**2)
    return np.exp(log_tail[1:] - log_tail[0])


def _leading_term(weights: np.ndarray, F: np.ndarray) -> tuple[float, np.ndarray]:
    """The top eigenvalue of √w_a (min(F_a, F_b) − F_a F_b) √w_b, and its rank statistic's steps."""
    root, vector = np.sqrt(weights), np.full(len(F), len(F) ** -0.5)
    for _ in range(8):
        below, above = np.cumsum(F * root * vector), np.cumsum((1 - F) * root * vector)
        vector = root * ((1 - F) * below + F * (above[-1] - above))
        value = np.sqrt(vector @ vector)
        vector /= value
    return value, root * vector


def _skewness(steps: np.ndarray, F: np.ndarray) -> float:
    """Of the rows' values under a step function. Two long tails count, though they cancel."""
    shares, values = np.diff(np.r_[0, F, 1]), np.r_[0, np.cumsum(steps)]
    values = values - shares @ values
    values /= np.sqrt(shares @ values**2)
    return max(abs(shares @ values**3), shares @ np.abs(values) ** 3 - 1.3)  # 1.3 if uniform


def _log_chi2_tail(df: int, x: np.ndarray) -> np.ndarray:
    """ln P(χ² ≥ x), by the first term of its expansion where the probability underflows."""
    tail = chdtrc(df, x)
    with np.errstate(divide="ignore", invalid="ignore"):
        far = (df / 2 - 1) * np.log(x / 2) - x / 2 - gammaln(df / 2)
        return np.where(tail > 1e-300, np.log(tail), far)
