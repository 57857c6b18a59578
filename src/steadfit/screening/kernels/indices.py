"""The MV, AD and KS indices of strips.

Sort a column. At a boundary between distinct values let B rows lie below, c_r of them in class r.

    gap = Σ_r (c_r − B n_r / n)² / n_r       MV = Σ l gap / n²       AD = Σ l gap / (B (n − B))
    gap = max_r c_r / n_r − min_r c_r / n_r                          KS = max gap

l is the multiplicity of the value below the boundary, or its mean with that of the value above.
A sort key is the value with the class in its low bits, so that sorting carries the class along.
"""

from typing import Any

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.lanes import WIDTH, as_float, filled, load, load_at, store, where
from steadfit.screening.kernels.sorting import LAST, sort_lanes

MV, AD, KS = range(3)
INFINITY = 0x7FF << 52  # as bits; greater magnitudes are NaN


@jit
def class_bits(classes: int) -> int:
    """Enough for every class, with all ones left over for LAST."""
    return int(np.log2(classes)) + 1


@jit
def score_strips(
    keys: np.ndarray, labels: np.ndarray, classes: int, index: int, symmetric: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Score float strips viewed as int64, and leave them as sorted keys.

    Returns the scores, each column's class sizes, and which columns lost bits in `_pack`.
    """
    scores = np.empty((len(keys), WIDTH))
    sizes = np.empty((len(keys), classes, WIDTH))
    lossy = np.empty((len(keys), WIDTH), np.int64)
    gaps = np.empty((2 if index == KS else 1, len(labels), WIDTH))
    for s in range(len(keys)):
        store(lossy, s, _pack(keys[s], labels, class_bits(classes)))
        sort_lanes(keys[s])
        find_gaps(keys[s], None, index, sizes[s], gaps)
        store(scores, s, _total(keys[s], None, index, symmetric, sizes[s], gaps[0]))
    return scores, sizes, lossy


@jit
def score_counts(counts: np.ndarray, index: int, symmetric: bool) -> np.ndarray:
    """Score columns from counts[value, class, column], for a multiple of WIDTH columns."""
    values, classes, width = counts.shape
    keys = np.full((values * classes + 1, WIDTH), LAST)
    for entry in range(values * classes):
        keys[entry] = entry // classes << class_bits(classes) | entry % classes
    scores = np.empty((width // WIDTH, WIDTH))
    sizes, repeats = np.empty((classes, WIDTH)), np.empty((values * classes, WIDTH))
    gaps = np.empty((2, values * classes, WIDTH))
    entries = counts.reshape(values * classes, width)
    for s in range(len(scores)):
        for entry in range(len(entries)):
            store(repeats, entry, as_float(load_at(entries, entry, s * WIDTH)))
        find_gaps(keys, repeats, index, sizes, gaps)
        store(scores, s, _total(keys, repeats, index, symmetric, sizes, gaps[0]))
    return scores


@jit
def _pack(strip: np.ndarray, labels: np.ndarray, bits: int) -> Any:
    """Turn floats into sort keys, and say in which lanes two values may have merged.

    The class's bits are taken from the exponent, not the fraction: magnitudes are counted from a
    floor far below the column's largest (2⁻⁵¹¹ of it, with two classes). No order is lost unless
    a value other than 0 lies below that floor. A missing cell becomes LAST.
    """
    largest = filled(0)
    for row in range(len(labels)):
        size = load(strip, row) & LAST
        largest = max(largest, where(size > INFINITY, 0, size))
    floor = max(largest - ((LAST >> bits) - 1), 0)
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
def find_gaps(
    keys: np.ndarray, repeats: np.ndarray | None, index: int, sizes: np.ndarray, gaps: np.ndarray
) -> None:
    """Fill `sizes` with n_r and gaps[0] with the gap after each sorted key (gaps[1] is scratch).

    Each key stands for one row, or for `repeats` rows.
    """
    classes, length = len(sizes), len(keys) - 1
    mask = (1 << class_bits(classes)) - 1
    n = filled(0.0)
    for r in range(classes):
        size = filled(0.0)
        for row in range(length):
            size = where(load(keys, row) & mask == r, size + _repeat(repeats, row), size)
        store(sizes, r, size)
        n += size
    high, low = gaps[0], gaps[-1]
    mirrored = classes == 2 and index != KS  # the second class's excess is minus the first's
    for r in range(1 if mirrored else classes):
        size = load(sizes, r)
        share = size / max(n, 1.0)
        weight = 1.0 / max(size, 1.0)
        if mirrored:
            weight += 1.0 / max(n - size, 1.0)
        below, count = filled(0.0), filled(0.0)
        for row in range(length):
            below += _repeat(repeats, row)
            count = where(load(keys, row) & mask == r, count + _repeat(repeats, row), count)
            if index == KS:
                store(high, row, max(count * weight, load(high, row) if r else filled(0.0)))
                least = load(low, row) if r else filled(1.0)
                store(low, row, where(size > 0.0, min(count * weight, least), least))
            else:
                excess = count - below * share
                gap = excess * excess * weight
                store(high, row, gap + load(high, row) if r else gap)
    if index == KS:
        for row in range(length):
            store(high, row, load(high, row) - load(low, row))


@jit
def _total(
    keys: np.ndarray,
    repeats: np.ndarray | None,
    index: int,
    symmetric: bool,
    sizes: np.ndarray,
    gaps: np.ndarray,
) -> Any:
    bits = class_bits(len(sizes))
    n = filled(0.0)
    for r in range(len(sizes)):
        n += load(sizes, r)
    total = below = tied = previous = filled(0.0)
    for row in range(len(gaps)):
        below += _repeat(repeats, row)
        tied += _repeat(repeats, row)
        ends = (load(keys, row) ^ load(keys, row + 1)) >> bits != 0
        spread = below * (n - below)
        term = where(spread > 0.0, load(gaps, row), 0.0)
        if index == AD:
            term /= max(spread, 1.0)
        if index == KS:
            total = where(ends, max(total, term), total)
        else:
            total = where(ends, total + tied * (term + (previous if symmetric else term)), total)
        previous, tied = where(ends, term, previous), where(ends, 0.0, tied)
    if index == KS:
        return total
    return total * 0.5 / (max(n * n, 1.0) if index == MV else filled(1.0))


@jit(inline=True)
def _repeat(repeats: np.ndarray | None, row: int) -> Any:
    if repeats is None:
        return filled(1.0)
    return load(repeats, row)
