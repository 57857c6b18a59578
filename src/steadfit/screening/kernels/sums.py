"""Sums of dense or sparse columns, by class and by row. A missing cell adds nothing."""

from typing import Any, NamedTuple

import numpy as np

from steadfit.base.jit import jit
from steadfit.base.matrix import is_sparse


class ClassSums(NamedTuple):
    """By column and class."""

    values: np.ndarray
    amounts: np.ndarray
    nonzero: np.ndarray
    missing: np.ndarray


def stored(part: Any) -> np.ndarray:
    """The cells that a part holds, as floats. Of a sparse one, those are its non-zeros."""
    values = part.data if is_sparse(part) else part
    return values if values.dtype.char in "fd" and values.dtype.isnative else values.astype(float)


def class_sums(part: Any, amounts: np.ndarray, labels: np.ndarray, classes: int) -> ClassSums:
    """Of dense or CSC columns. `amounts` stand in place of their `stored` cells."""
    if is_sparse(part):
        sums = _class_sums(stored(part), amounts, part.indices, part.indptr, labels, classes)
        return ClassSums(*np.moveaxis(sums, -1, 0))
    members, gaps = np.eye(classes)[labels], np.isnan(part)
    summed = (np.where(gaps, 0, each) for each in (part, amounts, part != 0))
    return ClassSums(*(each.T @ members for each in (*summed, gaps)))


def row_sums(part: Any, values: np.ndarray, least_too: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each row's total, and if it is asked for its least positive value, or else ∞."""
    if is_sparse(part) and part.format == "csr":
        return _sums_of_runs(values, part.indptr, least_too)
    if is_sparse(part):
        return _row_sums(values, part.indices, part.shape[0], least_too)
    positive = values > 0
    least = np.where(positive, values, np.inf).min(axis=1, initial=np.inf)
    return values.sum(axis=1, where=positive, dtype=float), least


@jit
def _class_sums(
    values: np.ndarray,
    amounts: np.ndarray,
    rows: np.ndarray,
    ends: np.ndarray,
    labels: np.ndarray,
    classes: int,
) -> np.ndarray:
    sums = np.zeros((len(ends) - 1, classes, 4))
    for j in range(len(sums)):
        own = sums[j]
        for i in range(np.uint64(ends[j]), np.uint64(ends[j + 1])):
            r = np.uint64(labels[np.uint64(rows[i])])
            if values[i] == values[i]:
                value, amount, nonzero = own[r, 0], own[r, 1], own[r, 2]
                own[r, 0], own[r, 1] = value + values[i], amount + amounts[i]
                own[r, 2] = nonzero + (values[i] != 0)
            else:
                own[r, 3] += 1
    return sums


@jit
def _row_sums(
    values: np.ndarray, rows: np.ndarray, n: int, least_too: bool
) -> tuple[np.ndarray, np.ndarray]:
    totals, least = np.zeros(n), np.full(n, np.inf)
    for i in range(len(values)):
        if values[i] > 0:
            row = np.uint64(rows[i])
            totals[row] += values[i]
            if least_too:
                least[row] = min(least[row], values[i])
    return totals, least


@jit(reorder=True)
def _sums_of_runs(
    values: np.ndarray, ends: np.ndarray, least_too: bool
) -> tuple[np.ndarray, np.ndarray]:
    totals, least = np.zeros(len(ends) - 1), np.full(len(ends) - 1, np.inf)
    for row in range(len(totals)):
        run, total, smallest = values[ends[row] : ends[row + 1]], 0.0, np.inf
        for i in range(len(run)):
            total += run[i] if run[i] > 0 else 0
        for i in range(len(run) if least_too else 0):
            smallest = run[i] if 0 < run[i] < smallest else smallest
        totals[row], least[row] = total, smallest
    return totals, least
