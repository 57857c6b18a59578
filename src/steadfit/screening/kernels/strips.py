"""Columns to strips and back, and least-squares residuals of strips.

Strips have shape (count, n + 1, WIDTH): the spare row belongs to the sort, and spare lanes are 0.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.lanes import WIDTH, as_float, filled, load, load_at, store, where

NEGLIGIBLE = 1e-24  # of a column's sum of squares: a residual this small is rounding error


def empty_strips(count: int, n: int) -> np.ndarray:
    """Aligned to cache lines, so that no vector straddles two."""
    size = count * (n + 1) * WIDTH
    space = np.empty(size + 8)
    start = -space.ctypes.data % 64 // 8
    return space[start : start + size].reshape(count, n + 1, WIDTH)


def to_strips(columns: np.ndarray) -> np.ndarray:
    if not columns.dtype.isnative or columns.dtype.char in "?eg":
        columns = columns.astype(float)
    strips = empty_strips(-(-columns.shape[1] // WIDTH), len(columns))
    _copy(columns, strips)
    return strips


def to_columns(strips: np.ndarray, width: int) -> np.ndarray:
    return strips[:, :-1].transpose(1, 0, 2).reshape(strips.shape[1] - 1, -1)[:, :width]


@jit
def _copy(columns: np.ndarray, strips: np.ndarray) -> None:
    n, width = columns.shape
    whole = width // WIDTH if columns.strides[1] == columns.itemsize else 0
    flat = strips.reshape(-1, WIDTH)
    for row in range(n):
        for strip in range(whole):
            store(flat, strip * (n + 1) + row, as_float(load_at(columns, row, strip * WIDTH)))
    for strip in range(whole, len(strips)):
        first = strip * WIDTH
        for row in range(n):
            store(flat, strip * (n + 1) + row, filled(0.0))
            for lane in range(min(WIDTH, width - first)):
                strips[strip, row, lane] = columns[row, first + lane]


@jit
def project_out(strips: np.ndarray, basis: np.ndarray) -> None:
    """x ← x − QQ'x in place, where the rows of `basis` are Q's orthonormal columns."""
    n = basis.shape[1]
    slopes = np.empty((len(basis), WIDTH))
    for s in range(len(strips)):
        strip = strips[s]
        for k in range(len(basis)):
            slope = filled(0.0)
            for row in range(n):
                slope += load(strip, row) * basis[k, row]
            store(slopes, k, slope)
        before, after = filled(0.0), filled(0.0)
        for row in range(n):
            x = load(strip, row)
            before += x * x
            for k in range(len(basis)):
                x -= load(slopes, k) * basis[k, row]
            after += x * x
            store(strip, row, x)
        for row in range(n):
            store(strip, row, where(after > before * NEGLIGIBLE, load(strip, row), 0.0))


@jit
def centre_within(strips: np.ndarray, batches: np.ndarray) -> None:
    """Take from each row its batch's mean, in place."""
    sizes = np.bincount(batches)
    means = np.empty((len(sizes), WIDTH))
    for s in range(len(strips)):
        strip, means[:] = strips[s], 0
        for row in range(len(batches)):
            store(means, batches[row], load(means, batches[row]) + load(strip, row))
        for row in range(len(batches)):
            mean = load(means, batches[row]) * (1 / sizes[batches[row]])
            store(strip, row, load(strip, row) - mean)
