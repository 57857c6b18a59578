"""The far tail of an index's null distribution, where a formula serves."""

import numpy as np
from scipy.special import chdtrc, gammaln


def tail_ratio(x: np.ndarray, df: int, skew: float, sizes: np.ndarray) -> np.ndarray:
    """P(null ≥ x) / P(null ≥ x[0]) for the other x, which are an index's leading χ² term.

    A small class meeting a rare value makes the tail heavier, as a Poisson's is, so x gives way to
    Bennett's deviance 2h(γ√x)/γ², where h(u) = (1 + u) ln(1 + u) − u and γ is the skewness of that
    class's sum. `skew` is that of the rows' values.
    """
    n = sizes.sum()
    p = sizes.min() / n
    skew = max((1 - 2 * p) / np.sqrt(n * p * (1 - p)) * skew, 1e-4)
    u = skew * np.sqrt(np.maximum(x, 0))
    log_tail = _log_chi2_tail(df, 2 * ((1 + u) * np.log1p(u) - u) / skew**2)
    return np.exp(log_tail[1:] - log_tail[0])


def leading_term(weights: np.ndarray, F: np.ndarray) -> tuple[float, np.ndarray]:
    """The top eigenvalue of √w_a (min(F_a, F_b) − F_a F_b) √w_b, and its rank statistic's steps."""
    root, vector = np.sqrt(weights), np.full(len(F), len(F) ** -0.5)
    for _ in range(8):
        below, above = np.cumsum(F * root * vector), np.cumsum((1 - F) * root * vector)
        vector = root * ((1 - F) * below + F * (above[-1] - above))
        value = np.sqrt(vector @ vector)
        vector /= value
    return value, root * vector


def skewness(steps: np.ndarray, F: np.ndarray) -> float:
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
