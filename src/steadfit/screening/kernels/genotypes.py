"""Columns of 0, 1 and 2 need no sort: counting them by class is enough."""

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.lanes import WIDTH

LARGEST_CLASS = 2**16 - 1  # ones and twos are counted in the two halves of a 32-bit word


def count_genotypes(
    columns: np.ndarray, labels: np.ndarray, sizes: np.ndarray
) -> np.ndarray | None:
    """counts[value, class, column], padded to whole strips; None if other values occur."""
    kind = columns.dtype
    if kind.kind not in "biu" or not kind.isnative or sizes.max() > LARGEST_CLASS:
        return None
    unsigned = columns.view(f"u{kind.itemsize}")
    counts = np.zeros((3, len(sizes), -(-columns.shape[1] // WIDTH) * WIDTH), np.uint32)
    if unsigned[:, 0].max() > 2:
        return None
    if unsigned.strides[1] == kind.itemsize:
        largest = _count_by_row(unsigned, labels, counts[1])
    else:
        members = (labels == np.arange(len(sizes))[:, None]).astype(np.uint8)
        largest = _count_by_column(np.ascontiguousarray(unsigned.T), members, counts[1])
    if largest > 2:
        return None
    np.right_shift(counts[1], 16, out=counts[2])
    counts[1] &= LARGEST_CLASS
    counts[0] = sizes.astype(np.uint32)[:, None] - counts[1] - counts[2]
    return counts


@jit(inline=True)
def _tally(value: int) -> int:
    return np.uint32((value & 1) | (value & 2) << 15)


@jit
def _count_by_row(columns: np.ndarray, labels: np.ndarray, tallies: np.ndarray) -> int:
    largest = columns[0, 0]
    for row in range(len(columns)):
        values, tally = np.ascontiguousarray(columns[row]), tallies[labels[row]]
        for column in range(len(values)):
            tally[column] += _tally(values[column])
            largest = max(largest, values[column])
    return largest


@jit
def _count_by_column(columns: np.ndarray, members: np.ndarray, tallies: np.ndarray) -> int:
    largest = columns[0, 0]
    for column in range(len(columns)):
        for r in range(len(members)):
            tally = np.uint32(0)
            for row in range(columns.shape[1]):
                tally = np.uint32(tally + _tally(columns[column, row] * members[r, row]))
                largest = max(largest, columns[column, row])
            tallies[r, column] = tally
    return largest
