"""P-values adjusted for the number of tests."""

import numpy as np


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """q_(i) = min over j ≥ i of p_(j) m / j."""
    order = np.argsort(p_values)
    ratios = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(ratios[::-1])[::-1]
    return q_values


def holm(p_values: np.ndarray) -> np.ndarray:
    """max over j ≤ i of p_(j) (m − j + 1), along the last axis."""
    order, adjusted = np.argsort(p_values, axis=-1), np.empty_like(p_values)
    steps = np.take_along_axis(p_values, order, -1) * np.arange(order.shape[-1], 0, -1)
    np.put_along_axis(adjusted, order, np.maximum.accumulate(steps, axis=-1), -1)
    return np.minimum(adjusted, 1)
