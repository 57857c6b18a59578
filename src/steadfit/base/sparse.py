"""Runs of a sparse matrix's rows or columns, at the cost of their own non-zeros."""

from typing import Any

import numpy as np
import scipy.sparse

from steadfit.base.jit import jit


def run_of(matrix: Any, span: slice) -> Any:
    """Rows of a CSR matrix, or columns of a CSC one, over the same memory."""
    start, stop, _ = span.indices(len(matrix.indptr) - 1)
    ends = matrix.indptr[start : stop + 1]
    own, (n, width) = slice(ends[0], ends[-1]), matrix.shape
    shape = (stop - start, width) if matrix.format == "csr" else (n, stop - start)
    return _holding(type(matrix), shape, matrix.data[own], matrix.indices[own], ends - ends[0])


def columns_of(matrix: Any, columns: slice) -> Any:
    """As CSC. SciPy would scan all of a CSR matrix for them."""
    if matrix.format == "csc":
        return run_of(matrix, columns)
    if not matrix.has_sorted_indices or matrix.dtype.char in "?eg":
        return matrix[:, columns].tocsc()
    (n, width), (start, stop, _) = matrix.shape, columns.indices(matrix.shape[1])
    stored = _turn(matrix.data, matrix.indices, matrix.indptr, start, stop, width)
    return _holding(scipy.sparse.csc_matrix, (n, stop - start), *stored)


def _holding(kind: Any, shape: tuple[int, int], *stored: np.ndarray) -> Any:
    part = kind(shape, dtype=stored[0].dtype)
    part.data, part.indices, part.indptr = stored  # the constructor would copy and check them
    return part


@jit
def _turn(
    values: np.ndarray, columns: np.ndarray, ends: np.ndarray, start: int, stop: int, width: int
) -> tuple:
    """Unsigned indices spare each access its check for a negative one."""
    n, first = len(ends) - 1, np.uint64(start)
    bounds, counts = np.empty((n, 2), np.uint64), np.zeros(stop - start + 1, np.int64)
    for row in range(n):
        low = bounds[row, 0] = _place(columns, ends[row], ends[row + 1], start, width)
        high = bounds[row, 1] = _place(columns, ends[row], ends[row + 1], stop, width)
        for i in range(low, high):
            counts[np.uint64(columns[i]) - first] += 1
    starts = np.cumsum(counts) - counts
    turned, rows = np.empty(starts[-1], values.dtype), np.empty(starts[-1], columns.dtype)
    places = starts.astype(np.uint64)
    for row in range(n):
        for i in range(bounds[row, 0], bounds[row, 1]):
            column = np.uint64(columns[i]) - first
            place = places[column]
            turned[place], rows[place], places[column] = values[i], row, place + np.uint64(1)
    return turned, rows, starts.astype(columns.dtype)


@jit(inline=True)
def _place(columns: np.ndarray, low: int, high: int, column: int, width: int) -> Any:
    """Where a column is in a row. It starts from a guess, since a search would miss the cache."""
    place = low + int((high - low) * (column / width))
    while place < high and columns[np.uint64(place)] < column:
        place += 1
    while place > low and columns[np.uint64(place - 1)] >= column:
        place -= 1
    return np.uint64(place)
