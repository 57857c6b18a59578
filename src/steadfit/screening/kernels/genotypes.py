"""Columns of 0, 1 and 2 need no sort: counting them by class is enough.

A tally holds the count of ones in its low 16 bits, and that of twos in its high 16.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.gaps import ROUNDING, Form
from steadfit.screening.kernels.lanes import WIDTH, as_float, filled, load_at, store, where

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
    """The index as `gaps` defines it, from a column's two cuts: above 0, and below 2."""
    n, scores = complete.sum(), np.empty((tallies.shape[1] // WIDTH, WIDTH))
    shares, inverses = complete / n, 1 / complete
    for s in range(len(scores)):
        ones = twos = total = filled(0.0)
        for r in range(len(complete)):
            own = _counts(tallies, r, s)
            ones, twos = ones + own[0], twos + own[1]
        for cut in range(2):
            above = twos if cut else ones + twos
            gap, high, low = filled(0.0), filled(0.0), filled(1.0)
            for r in range(len(complete)):
                own = _counts(tallies, r, s)
                count = own[1] if cut else own[0] + own[1]
                if form.range:
                    high, low = max(high, count * inverses[r]), min(low, count * inverses[r])
                else:
                    excess = count - above * shares[r]
                    gap += excess * excess * inverses[r]
            gap = high - low if form.range else gap
            if form.by_variance:
                gap /= max(above * (n - above), 1.0)
            lower, upper = (ones, twos) if cut else (n - above, ones)
            tied = (lower + upper) * 0.5 if form.symmetric else lower
            total = max(total, gap) if form.largest else total + tied * gap
        unit = 1.0 if form.largest or form.by_variance else 1 / (n * n)
        store(scores, s, where(total > ROUNDING, total * unit, 0.0))
    return scores


@jit(inline=True)
def _counts(tallies: np.ndarray, r: int, strip: int) -> tuple:
    tally = load_at(tallies, r, strip * WIDTH)
    return as_float(tally & LARGEST_CLASS), as_float(tally >> 16 & LARGEST_CLASS)


@jit
def _tally_by_row(
    columns: np.ndarray, rows: np.ndarray, ends: np.ndarray, tallies: np.ndarray
) -> int:
    """Each class's `rows` are summed in bytes, which is fastest, four a pass and 124 at a time."""
    largest, start, width = columns[0, 0], 0, columns.shape[1]
    sums, odd = np.zeros(width, np.uint8), np.zeros(width, np.uint8)
    zeros = np.zeros(width, columns.dtype)
    for r in range(len(ends)):
        for place in range(start, ends[r], 4):
            left = ends[r] - place
            a = np.ascontiguousarray(columns[rows[place]])
            b = np.ascontiguousarray(columns[rows[place + 1]]) if left > 1 else zeros
            c = np.ascontiguousarray(columns[rows[place + 2]]) if left > 2 else zeros
            d = np.ascontiguousarray(columns[rows[place + 3]]) if left > 3 else zeros
            for j in range(width):
                sums[j] += a[j] + b[j] + c[j] + d[j]
                odd[j] += (a[j] & 1) + (b[j] & 1) + (c[j] & 1) + (d[j] & 1)
                largest = max(largest, max(max(a[j], b[j]), max(c[j], d[j])))
            if left <= 4 or (place - start) % 124 == 120:
                tally = tallies[r]
                for j in range(width):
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
