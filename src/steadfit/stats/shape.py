"""The shape of each column's distribution. A cell may be NaN, and the rows may have weights."""

import numpy as np
from scipy.special import log_ndtr

from steadfit.stats.intervals import Columns


def moments(values: np.ndarray, weights: np.ndarray) -> Columns:
    """The mean, and the SD, skewness and excess kurtosis as SPSS adjusts them for Kish's n."""
    w = np.isfinite(values) * weights[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        w /= w.sum(axis=0)
        n, mean = np.round(1 / (w**2).sum(axis=0), 9), np.nansum(w * values, axis=0)
        centred = np.nan_to_num(values - mean)
        m2 = (w * centred**2).sum(axis=0)
        z = centred / np.sqrt(m2)
        cubes = w * z * z * z
        skewness = cubes.sum(axis=0) * np.sqrt(n * (n - 1)) / (n - 2)
        kurtosis = ((n + 1) * ((cubes * z).sum(axis=0) - 3) + 6) * (n - 1) / ((n - 2) * (n - 3))
        return {
            "mean": np.where(np.isfinite(n), mean, np.nan),
            "sd": np.sqrt(m2 * n / (n - 1)),
            "skewness": np.where(n > 2, skewness, np.nan),
            "excess_kurtosis": np.where(n > 3, kurtosis, np.nan),
        }


def anderson_darling(values: np.ndarray) -> tuple[float, float]:
    """A² for normality with the mean and SD estimated, and D'Agostino and Stephens' p-value."""
    n, z = len(values), np.sort(values - values.mean()) / values.std(ddof=1)
    statistic = -n - np.mean(np.arange(1, 2 * n, 2) * (log_ndtr(z) + log_ndtr(-z[::-1])))
    a = min(statistic * (1 + 0.75 / n + 2.25 / n**2), 10)
    if a < 0.2:
        return statistic, 1 - np.exp(-13.436 + 101.14 * a - 223.73 * a**2)
    if a < 0.34:
        return statistic, 1 - np.exp(-8.318 + 42.796 * a - 59.938 * a**2)
    if a < 0.6:
        return statistic, np.exp(0.9177 - 4.279 * a - 1.38 * a**2)
    return statistic, np.exp(1.2937 - 5.709 * a + 0.0186 * a**2)
