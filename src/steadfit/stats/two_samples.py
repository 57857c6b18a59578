"""Groups of values, described and compared. Rows run along axis 1."""

import numpy as np
from scipy.special import ndtr

from steadfit.stats import intervals
from steadfit.stats.intervals import Columns
from steadfit.stats.student import t_test


def describe(values: np.ndarray) -> Columns:
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75], axis=1)
    return {
        "n": np.full(median.shape, values.shape[1]),
        "mean": values.mean(axis=1),
        "sd": values.std(axis=1, ddof=1),
        "lower_quartile": lower,
        "median": median,
        "upper_quartile": upper,
    }


def compare_means(first: np.ndarray, second: np.ndarray, confidence: float) -> Columns:
    """Welch's test of the difference in means, Hedges' g, and the Mann–Whitney test."""
    m, n = first.shape[1], second.shape[1]
    a, b = first.var(axis=1, ddof=1), second.var(axis=1, ddof=1)
    difference = first.mean(axis=1) - second.mean(axis=1)
    variance = np.where(a + b > 1e-20, a / m + b / n, np.nan)
    freedom = variance**2 / ((a / m) ** 2 / (m - 1) + (b / n) ** 2 / (n - 1))
    welch = t_test(difference, np.sqrt(variance), freedom, confidence)
    pooled = np.sqrt(np.where(a + b > 1e-20, (m - 1) * a + (n - 1) * b, np.nan) / (m + n - 2))
    both = np.concatenate([first, second], axis=1)
    return {
        "difference": difference,
        "lower": welch["lower"],
        "upper": welch["upper"],
        "hedges_g": difference / pooled * (1 - 3 / (4 * (m + n) - 9)),
        "rank_p_value": np.apply_along_axis(_rank_test, 1, both, m),
        **intervals.verdict(welch["p_value"], confidence),
    }


def _rank_test(values: np.ndarray, m: int) -> float:
    """The first m values against the rest, by the normal law with ties and continuity allowed."""
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    total = len(values)
    ranks = (np.cumsum(sizes) - (sizes - 1) / 2)[codes] - (total + 1) / 2
    variance = m * (total - m) / (total * (total - 1)) * (ranks @ ranks)
    distance = max(abs(ranks[:m].sum()) - 0.5, 0)
    return 2 * ndtr(-distance / np.sqrt(variance)) if variance else np.nan
