"""Groups of values, described and compared. Rows run along axis 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

from steadfit.stats import intervals
from steadfit.stats.intervals import Columns
from steadfit.stats.student import t_test


def _summary(
    values: np.ndarray, weights: np.ndarray | None
) -> tuple[float, np.ndarray, np.ndarray]:
    """The effective size, the mean and the variance. Any weights sum to that size."""
    n = values.shape[1] if weights is None else weights.sum()
    mean = np.average(values, 1, weights)
    return n, mean, np.average((values - mean[:, None]) ** 2, 1, weights) * n / (n - 1)


def describe(values: np.ndarray, weights: np.ndarray | None = None) -> Columns:
    how: Any = {} if weights is None else {"weights": weights, "method": "inverted_cdf"}
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75], axis=1, **how)
    _, mean, variance = _summary(values, weights)
    return {
        "n": np.full(median.shape, values.shape[1]),
        "mean": mean,
        "sd": np.sqrt(variance),
        "lower_quartile": lower,
        "median": median,
        "upper_quartile": upper,
    }


def compare_means(
    first: np.ndarray, second: np.ndarray, confidence: float, weights: Sequence[Any] = (None, None)
) -> Columns:
    """Welch's test of the means, Hedges' g, and without weights the Mann–Whitney test."""
    (m, x, a), (n, y, b) = map(_summary, (first, second), weights)
    difference = x - y
    variance = np.where(a + b > 1e-20, a / m + b / n, np.nan)
    freedom = variance**2 / ((a / m) ** 2 / (m - 1) + (b / n) ** 2 / (n - 1))
    welch = t_test(difference, np.sqrt(variance), freedom, confidence)
    pooled = np.sqrt(np.where(a + b > 1e-20, (m - 1) * a + (n - 1) * b, np.nan) / (m + n - 2))
    ranked = np.full(difference.shape, np.nan)
    if weights[0] is None:
        ranked = np.apply_along_axis(_rank_test, 1, np.concatenate([first, second], axis=1), int(m))
    return {
        "difference": difference,
        "lower": welch["lower"],
        "upper": welch["upper"],
        "hedges_g": difference / pooled * (1 - 3 / (4 * (m + n) - 9)),
        "rank_p_value": ranked,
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
