"""Indices of strips, from the gaps between the classes' distributions.

Sort a column. At a boundary between distinct values let B rows lie below, c_r of them in class r.

    gap = Σ_r (c_r − B n_r / n)² / n_r       MV = Σ l gap / n²       AD = Σ l gap / (B (n − B))
    gap = max_r c_r / n_r − min_r c_r / n_r                          KS = max gap

l is the multiplicity of the value below the boundary, or its mean with that of the value above.
A sort key is the value with the class in its low bits, so that sorting carries the class along.
"""

from typing import Any, NamedTuple

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.lanes import WIDTH, filled, load, store, where
from steadfit.screening.kernels.sorting import LAST, sort_if_distinct, sort_lanes

ROUNDING = 1e-14  # the gap after the last value is 0 but for this
SHORT_COLUMN = 400  # in a longer one, two values are likely to share their upper halves
INFINITY = 0x7FF << 52  # as bits; greater magnitudes are NaN


class Form(NamedTuple):
    """How an index is made of gaps.

    A gap is the `range` of the classes' shares, or else their squared excess. It may be divided
    `by_variance`, B (n − B). The index is the `largest` gap, or else their sum, with l `symmetric`.
    """

    range: bool
    by_variance: bool
    largest: bool
    symmetric: bool = True


@jit
def class_bits(classes: int) -> int:
    """Enough for every class, with all ones left over for LAST."""
    return int(np.log2(classes)) + 1


@jit
def score_strips(
    keys: np.ndarray, labels: np.ndarray, complete: np.ndarray, form: Form
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Score float strips viewed as int64, and leave them as sorted keys.

    `complete` holds the class sizes of a column with no missing cells.
    Returns the scores, each column's class sizes, and which columns lost bits in `_pack`.
    """
    classes = len(complete)
    scores = np.empty((len(keys), WIDTH))
    sizes = np.empty((len(keys), classes, WIDTH))
    lossy = np.empty((len(keys), WIDTH), np.int64)
    gaps = np.empty((2 if form.range else 1, len(labels), WIDTH))
    narrow, clashes = _aligned_int32(len(labels) + 1), 0
    for s in range(len(keys)):
        store(lossy, s, _pack(keys[s], labels, class_bits(classes)))
        hopeful = len(labels) <= SHORT_COLUMN and 4 * clashes <= s + 4
        if not (hopeful and sort_if_distinct(keys[s], class_bits(classes), narrow)):
            clashes += 1
            sort_lanes(keys[s])
        for r in range(classes):
            store(sizes[s], r, filled(complete[r]))
        for lane in range(WIDTH):
            if keys[s, len(labels) - 1, lane] == LAST:
                _count_classes(keys[s], sizes[s])
                break
        _find_gaps(keys[s], form, sizes[s], gaps)
        store(scores, s, _sum_gaps(keys[s], form, sizes[s], gaps[0]))
    return scores, sizes, lossy


@jit
def _aligned_int32(rows: int) -> np.ndarray:
    space = np.empty((rows + 1) * WIDTH, np.int32)
    start = WIDTH - np.int64(space.ctypes.data) // 4 % WIDTH
    return space[start : start + rows * WIDTH].reshape(rows, WIDTH)


@jit
def _pack(strip: np.ndarray, labels: np.ndarray, bits: int) -> Any:
    """Turn floats into sort keys, and say in which lanes two values may have merged.

    The class's bits are taken from the exponent, not the fraction: magnitudes are counted from a
    floor far below the column's largest (2⁻⁵⁰⁸ of it, with two classes). No order is lost unless
    a value other than 0 lies below that floor. A missing cell becomes LAST.
    """
    largest = filled(0)
    for row in range(len(labels)):
        size = load(strip, row) & LAST
        largest = max(largest, where(size > INFINITY, 0, size))
    floor = max(largest - (LAST - (1 << 56) >> bits), 0)  # the largest stays clear of LAST
    smallest = filled(LAST)
    for row in range(len(labels)):
        value = load(strip, row)
        size = value & LAST
        smallest = min(smallest, (size - 1) & LAST)
        height = max(size - floor, 0)
        key = where(value < 0, 0 - height, height) << bits | labels[row]
        store(strip, row, where(size > INFINITY, LAST, key))
    return where(smallest < floor, 1, filled(0))


@jit
def _count_classes(keys: np.ndarray, sizes: np.ndarray) -> None:
    mask = (1 << class_bits(len(sizes))) - 1
    for r in range(len(sizes)):
        size = filled(0.0)
        for row in range(len(keys) - 1):
            size = where(load(keys, row) & mask == r, size + 1.0, size)
        store(sizes, r, size)


@jit
def _find_gaps(keys: np.ndarray, form: Form, sizes: np.ndarray, gaps: np.ndarray) -> None:
    """Fill gaps[0] with the gap after each sorted key, given n_r in `sizes`. gaps[1] is scratch."""
    classes, length = len(sizes), len(keys) - 1
    mask = (1 << class_bits(classes)) - 1
    n = filled(0.0)
    for r in range(classes):
        n += load(sizes, r)
    high, low = gaps[0], gaps[-1]
    mirrored = classes == 2 and not form.range  # the second class's excess is minus the first's
    for r in range(1 if mirrored else classes):
        size = load(sizes, r)
        share = size / max(n, 1.0)
        weight = 1.0 / max(size, 1.0)
        if mirrored:
            weight += 1.0 / max(n - size, 1.0)
        below, count = filled(0.0), filled(0.0)
        for row in range(length):
            below += 1.0
            count = where(load(keys, row) & mask == r, count + 1.0, count)
            if form.range:
                store(high, row, max(count * weight, load(high, row) if r else filled(0.0)))
                least = load(low, row) if r else filled(1.0)
                store(low, row, where(size > 0.0, min(count * weight, least), least))
            else:
                excess = count - below * share
                gap = excess * excess * weight
                store(high, row, gap + load(high, row) if r else gap)
    if form.range:
        for row in range(length):
            store(high, row, load(high, row) - load(low, row))


@jit
def _sum_gaps(keys: np.ndarray, form: Form, sizes: np.ndarray, gaps: np.ndarray) -> Any:
    bits = class_bits(len(sizes))
    n = filled(0.0)
    for r in range(len(sizes)):
        n += load(sizes, r)
    total = below = tied = previous = filled(0.0)
    for row in range(len(gaps)):
        below += 1.0
        tied += 1.0
        ends = (load(keys, row) ^ load(keys, row + 1)) >> bits != 0
        term = load(gaps, row)
        if form.by_variance:
            term /= max(below * (n - below), 1.0)
        if form.largest:
            total = where(ends, max(total, term), total)
        else:
            total = where(
                ends, total + tied * (term + (previous if form.symmetric else term)), total
            )
        previous, tied = where(ends, term, previous), where(ends, 0.0, tied)
    total = where(total > ROUNDING, total, 0.0)
    if form.largest:
        return total
    return total * 0.5 / (filled(1.0) if form.by_variance else max(n * n, 1.0))
