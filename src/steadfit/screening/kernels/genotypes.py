"""Columns of 0, 1 and 2 need no sort: counting them by class is enough.

A tally holds the count of ones in its low 16 bits, and that of twos in its high 16.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.gaps import Form, class_bits, find_gaps, sum_gaps
from steadfit.screening.kernels.lanes import WIDTH, as_float, filled, load_at, store
from steadfit.screening.kernels.sorting import LAST

LARGEST_CLASS = 2**16 - 1


def tally_genotypes(
    columns: np.ndarray, labels: np.ndarray, sizes: np.ndarray
) -> np.ndarray | None:
    """Tallies [class, column], padded to whole strips; None if other values occur."""
    kind = columns.dtype
    if kind.kind not in "biu" or not kind.isnative or sizes.max() > LARGEST_CLASS:
        return None
    unsigned = columns.view(f"u{kind.itemsize}")
    if unsigned[:, 0].max() > 2:
        return None
    tallies = np.zeros((len(sizes), -(-columns.shape[1] // WIDTH) * WIDTH), np.uint32)
    if unsigned.strides[1] == kind.itemsize:
        rows, ends = np.argsort(labels, kind="stable"), np.cumsum(sizes)
        largest = _tally_by_row(unsigned, rows, ends, tallies)
    else:
        members = (labels == np.arange(len(sizes))[:, None]).astype(np.uint8)
        largest = _tally_by_column(np.ascontiguousarray(unsigned.T), members, tallies)
    return tallies if largest <= 2 else None


@jit
def score_tallies(tallies: np.ndarray, complete: np.ndarray, form: Form) -> np.ndarray:
    """Score each column as sorted keys, one for each value and class, that stand for many rows."""
    classes = len(complete)
    keys, sizes = np.empty((3 * classes + 1, WIDTH), np.int64), np.empty((classes, WIDTH))
    store(keys, 3 * classes, filled(LAST))
    for r in range(classes):
        store(sizes, r, filled(complete[r]))
        for value in range(3):
            store(keys, value * classes + r, filled(value << class_bits(classes) | r))
    scores = np.empty((tallies.shape[1] // WIDTH, WIDTH))
    repeats, gaps = np.empty((3 * classes, WIDTH)), np.empty((2, 3 * classes, WIDTH))
    for s in range(len(scores)):
        for r in range(classes):
            tally = load_at(tallies, r, s * WIDTH)
            ones, twos = as_float(tally & LARGEST_CLASS), as_float(tally >> 16 & LARGEST_CLASS)
            store(repeats, r, complete[r] - ones - twos)
            store(repeats, classes + r, ones)
            store(repeats, 2 * classes + r, twos)
        find_gaps(keys, repeats, form, sizes, gaps)
        store(scores, s, sum_gaps(keys, repeats, form, sizes, gaps[0]))
    return scores


@jit
def _tally_by_row(
    columns: np.ndarray, rows: np.ndarray, ends: np.ndarray, tallies: np.ndarray
) -> int:
    """Each class's `rows` are summed in bytes, which is fastest, 127 at a time."""
    largest, start = columns[0, 0], 0
    sums, odd = np.zeros(columns.shape[1], np.uint8), np.zeros(columns.shape[1], np.uint8)
    for r in range(len(ends)):
        for place in range(start, ends[r]):
            values = np.ascontiguousarray(columns[rows[place]])
            for j in range(len(values)):
                sums[j] += values[j]
                odd[j] += values[j] & 1
                largest = max(largest, values[j])
            if place == ends[r] - 1 or (place - start) % 127 == 126:
                tally = tallies[r]
                for j in range(len(values)):
                    tally[j] += odd[j] + (np.uint32(sums[j] - odd[j]) << 15)
                    sums[j] = odd[j] = 0
        start = ends[r]
    return largest


@jit
def _tally_by_column(columns: np.ndarray, members: np.ndarray, tallies: np.ndarray) -> int:
    largest = columns[0, 0]
    for j in range(len(columns)):
        for r in range(len(members)):
            tally = np.uint32(0)
            for row in range(columns.shape[1]):
                value = np.uint32(columns[j, row] * members[r, row])
                tally = np.uint32(tally + (value & 1) + ((value & 2) << 15))
                largest = max(largest, columns[j, row])
            tallies[r, j] = tally
    return largest
