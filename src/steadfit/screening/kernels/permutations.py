"""Null scores of many tie patterns, from one set of shuffles of the classes.

The gap after each row depends on the shuffle alone. A pattern only weighs the gaps.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.gaps import Form, class_bits, find_gaps
from steadfit.screening.kernels.lanes import WIDTH, filled, load, store
from steadfit.screening.kernels.sorting import LAST, sort_lanes

SAME = 1e-9  # scores this close, relatively, are equal


@jit
def find_boundaries(keys: np.ndarray, classes: int, boundaries: np.ndarray) -> None:
    """Set bit i of boundaries[column] where its sorted values i and i + 1 differ.

    Ties of at most a twentieth of a column barely move its null, and are passed over.
    """
    bits = class_bits(classes)
    for column in range(len(boundaries)):
        values = keys[column // WIDTH, :, column % WIDTH]
        seen = len(values) - 1
        while seen > 0 and values[seen - 1] == LAST:
            seen -= 1
        longest_allowed, light = max(seen // 20, 1), True
        for row in range(seen - longest_allowed):
            light &= (values[row] ^ values[row + longest_allowed]) >> bits != 0
        if light:
            boundaries[column, : (seen - 1) // 8] = 255
        for row in range(max(seen - 1, 0) // 8 * 8 if light else 0, seen - 1):
            if light or (values[row] ^ values[row + 1]) >> bits != 0:
                boundaries[column, row // 8] |= 1 << row % 8


@jit
def tally_shuffles(
    lots: np.ndarray,
    labels: np.ndarray,
    form: Form,
    patterns: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    scores: np.ndarray,
    reached: np.ndarray,
    highest: np.ndarray,
) -> None:
    """Shuffle by each strip of random int32 `lots`, and tally the null scores of some patterns.

    `labels` ascend, and so do pattern t's `scores`, from starts[t] to starts[t + 1]. reached[j]
    counts the null scores whose highest score reached is j. `_keep_highest` fills highest[t].
    """
    n, classes = len(labels), labels[-1] + 1
    sizes, gaps = np.zeros((classes, WIDTH)), np.empty((2, n, WIDTH))
    for r in labels:
        store(sizes, r, load(sizes, r) + 1.0)
    null = np.empty((1, WIDTH))
    for s in range(len(lots)):
        strip = lots[s]
        for row in range(n):
            store(strip, row, load(strip, row) << class_bits(classes) | labels[row])
        sort_lanes(strip)
        find_gaps(strip, None, form, sizes, gaps)
        gap = gaps[0]
        for t in patterns:
            total = filled(0.0)
            for row in range(n - 1):
                if weights[t, row] > 0:
                    term = load(gap, row) * weights[t, row]
                    total = max(total, term) if form.largest else total + term
            store(null, 0, total * (1 + SAME))
            first, last = starts[t], starts[t + 1]
            for lane in range(WIDTH):
                value = null[0, lane]
                if value >= scores[first]:
                    reached[first + np.searchsorted(scores[first:last], value, "right") - 1] += 1
                if value >= highest[t, 1] * (1 - SAME):
                    _keep_highest(highest[t], value)


@jit
def _keep_highest(highest: np.ndarray, value: float) -> None:
    """highest[1:] ascends; highest[0] counts the values let go that equal the lowest one kept."""
    dropped = highest[1]
    place = 1
    while place + 1 < len(highest) and highest[place + 1] < value:
        highest[place] = highest[place + 1]
        place += 1
    highest[place] = max(value, dropped)
    highest[0] = highest[0] + 1 if highest[1] <= dropped * (1 + SAME) else 0
