"""Intervals and tests from bootstrap replicates, which run along the first axis. NaN: failed."""

from itertools import combinations

import numpy as np
from scipy.special import ndtr, ndtri

Columns = dict[str, np.ndarray]


def mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean of the values that are not NaN, or NaN if there are none."""
    count = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(count, count, np.nan)


def standard_error(replicates: np.ndarray) -> np.ndarray:
    """NaN for a figure that cannot vary, such as the loading of a single indicator."""
    count = np.isfinite(replicates).sum(axis=0)
    deviations = replicates - mean(replicates)
    error = np.sqrt(np.nansum(deviations**2, axis=0) / np.maximum(count - 1, 1))
    return np.where(error > 1e-10, error, np.nan)


def acceleration(jackknife: np.ndarray) -> np.ndarray:
    """Σd³ / 6(Σd²)^(3/2), where d is the jackknife's mean less each of its values."""
    d = mean(jackknife) - jackknife
    return np.nansum(d**3, axis=0) / (6 * np.nansum(d**2, axis=0) ** 1.5 + 1e-30)


def summarise(
    estimate: np.ndarray,
    replicates: np.ndarray,
    confidence: float,
    jackknife: np.ndarray | None = None,
) -> Columns:
    """The percentile interval, or with a jackknife the BCa one, and the p-value that inverts it.

    A limit at the tail share α is the k-th replicate from that end, for the largest k with
    k / (B + 1) < Φ(z₀ + (z₀ + z_α) / (1 − a(z₀ + z_α))). The percentile interval has z₀ = a = 0.
    The p-value is twice the least α whose limit is past 0. So p < 1 − confidence exactly when the
    interval leaves out 0, given enough replicates for a k of 1.
    """
    ordered = np.sort(np.ascontiguousarray(np.moveaxis(replicates, 0, -1)), axis=-1)
    B = np.isfinite(ordered).sum(axis=-1)
    bias = speed = np.zeros(B.shape)
    if jackknife is not None:
        bias = ndtri(((ordered < estimate[..., None]).sum(axis=-1) + 0.5) / (B + 1))
        speed = acceleration(jackknife)
    z_tail = ndtri((1 - confidence) / 2)

    def tail(z0: np.ndarray, a: np.ndarray, beyond: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        share = ndtr(z0 + (z0 + z_tail) / np.maximum(1 - a * (z0 + z_tail), 1e-9))
        rank = np.clip(np.ceil(np.round(share * (B + 1), 7)) - 1, 1, np.maximum(B, 1))
        count = beyond.sum(axis=-1)
        w = ndtri(np.minimum((count + 1) / (B + 1), 1 - 1e-16)) - z0
        return rank.astype(int), np.where(count, ndtr(w / np.maximum(1 + a * w, 1e-9) - z0), 0)

    def at(position: np.ndarray) -> np.ndarray:
        return np.take_along_axis(ordered, position[..., None], axis=-1)[..., 0]

    low_rank, low_p = tail(bias, speed, ordered <= 0)
    high_rank, high_p = tail(-bias, -speed, ordered >= 0)
    error = standard_error(replicates)
    p_value = np.clip(2 * np.minimum(low_p, high_p), 2 / (B + 1), 1)
    return {
        "std_error": error,
        "t_value": estimate / error,
        "lower": at(low_rank - 1),
        "upper": at(B - high_rank),
        **verdict(np.where(np.isnan(error), np.nan, p_value), confidence),
    }


def verdict(p_value: np.ndarray, confidence: float) -> Columns:
    """The one definition of "significant", which tables, findings and figures all read."""
    p_value = np.where(p_value < 1e-4, p_value, np.round(p_value, 12))  # 0.05, not 0.04999…
    return {"p_value": p_value, "significant": p_value < round(1 - confidence, 12)}


def exceedance(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """(1 + how many null values reach the observed one) / (1 + how many there are)."""
    count = np.isfinite(null).sum(axis=0)
    p_value = (1 + (null >= observed - 1e-10).sum(axis=0)) / (1 + count)
    return np.where(np.isnan(observed) | (count == 0), np.nan, p_value)


def band(replicates: np.ndarray, confidence: float) -> Columns:
    """Percentile limits, widened until they hold a replicate at all levels (axis 1) at once.

    A replicate's depth is its least rank from either end at any level. The limits are the k-th
    values from the ends, for the largest k with #{depth ≤ k} ≤ (1 − confidence)(B + 1).
    """
    whole = np.isfinite(replicates).all(axis=1, keepdims=True)
    values, B = np.where(whole, replicates, np.nan), whole.sum(axis=0)
    order = np.argsort(values, axis=0)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, np.arange(1, len(order) + 1)[:, None, None], axis=0)
    depth = np.where(whole, np.minimum(ranks, B + 1 - ranks), len(order)).min(axis=1)
    outside = np.floor(np.round((1 - confidence) * (B + 1), 7)).astype(int)
    k = np.maximum(np.take_along_axis(np.sort(depth, axis=0), outside, axis=0) - 1, 1)
    ends = np.stack([np.minimum(k - 1, B), np.maximum(B - k, 0)])
    lower, upper = np.take_along_axis(values, np.take_along_axis(order, ends, axis=0), axis=0)
    return {"band_lower": lower, "band_upper": upper}


def level_pairs(levels: int) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.transpose(list(combinations(range(levels), 2)))
    return low, high


def level_differences(values: np.ndarray) -> np.ndarray:
    """Higher level less lower, for each pair. Levels are the last axis but one."""
    low, high = level_pairs(values.shape[-2])
    return values[..., high, :] - values[..., low, :]


def equal_at_all_levels(
    difference: np.ndarray, replicates: np.ndarray, confidence: float
) -> Columns:
    """The largest |difference| / SE between two levels, against its centred replicates."""
    error = standard_error(replicates)
    largest = (np.abs(replicates - difference) / error).max(axis=1)
    observed = (np.abs(difference) / error).max(axis=0)
    return {"largest_t": observed, **verdict(exceedance(observed, largest), confidence)}
