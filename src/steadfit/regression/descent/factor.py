"""A Cholesky factor RᵀR of some columns' weighted Gram matrix, as columns come and go.

X has a row for each column of the regression. The first `size` of `members` are in the factor.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.stats.vectors import dot

DAMPING = 1e-12
"""This share is added to the diagonal. A step along an exact dependency is then so long that it
ends at a zero, which swaps one column for another."""
DEPENDENT = 1e-9
HELD_STILL = 1e100
ROWS_AT_ONCE, COLUMNS_AT_ONCE = 512, 32


@jit
def extend(
    R: np.ndarray,
    members: np.ndarray,
    size: int,
    needed: int,
    wanted: int,
    X: np.ndarray,
    weights: np.ndarray,
    ridges: np.ndarray,
) -> None:
    """Add members up to `wanted`. One past `needed` that depends on the others cannot move."""
    gram = np.empty((COLUMNS_AT_ONCE, wanted + 3))
    for first in range(size, wanted, COLUMNS_AT_ONCE):
        last = min(first + COLUMNS_AT_ONCE, wanted)
        _products(X, weights, members, first, last, gram)
        for j in range(first, last):
            column = gram[j - first]
            diagonal = column[j] + ridges[members[j]] + 1e-200
            _forward(R, j, column)
            pivot = max(diagonal - dot(column[:j], column[:j]), 0.0)
            for i in range(j):
                R[i, j] = column[i]
            R[j, j] = np.sqrt(pivot + DAMPING * diagonal)
            if j >= needed and pivot < DEPENDENT * diagonal:
                R[j, j] = HELD_STILL


@jit(reorder=True)
def _products(
    X: np.ndarray, weights: np.ndarray, members: np.ndarray, first: int, last: int, gram: np.ndarray
) -> None:
    """Of members[first:last] with all up to them: two by four, in runs of rows that stay cached."""
    gram.fill(0.0)
    scaled = np.zeros((last - first + 1, min(ROWS_AT_ONCE, len(weights))))
    for start in range(0, len(weights), ROWS_AT_ONCE):
        own = weights[start : start + ROWS_AT_ONCE]
        for j in range(first, last):
            x, out = X[members[j], start:], scaled[j - first]
            for i in range(len(own)):
                out[i] = own[i] * x[i]
        for k in range(0, last, 4):
            a, b = X[members[k], start:], X[members[min(k + 1, last - 1)], start:]
            c, d = (
                X[members[min(k + 2, last - 1)], start:],
                X[members[min(k + 3, last - 1)], start:],
            )
            for j in range(0, last - first, 2):
                u, v = scaled[j], scaled[j + 1]
                ua = ub = uc = ud = va = vb = vc = vd = 0.0
                for i in range(len(own)):
                    ua, ub, uc, ud = (
                        ua + u[i] * a[i],
                        ub + u[i] * b[i],
                        uc + u[i] * c[i],
                        ud + u[i] * d[i],
                    )
                    va, vb, vc, vd = (
                        va + v[i] * a[i],
                        vb + v[i] * b[i],
                        vc + v[i] * c[i],
                        vd + v[i] * d[i],
                    )
                for at, (upper, lower) in enumerate(((ua, va), (ub, vb), (uc, vc), (ud, vd))):
                    gram[j, k + at] += upper
                    gram[j + 1, k + at] += lower


@jit
def remove(R: np.ndarray, members: np.ndarray, size: int, place: int) -> None:
    """Close the gap, and restore the triangle by Givens rotations."""
    for j in range(place, size - 1):
        members[j] = members[j + 1]
    for i in range(size):
        row = R[i, max(place, i - 1) : size]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(place, size - 1):
        upper, lower = R[i, i : size - 1], R[i + 1, i : size - 1]
        length = np.sqrt(upper[0] ** 2 + lower[0] ** 2)
        cos, sin = upper[0] / length, lower[0] / length
        for j in range(len(upper)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]


@jit(reorder=True)
def solve(R: np.ndarray, size: int, b: np.ndarray) -> None:
    """b ← (RᵀR)⁻¹ b. Both passes take four rows at a time, since each row waits for the last."""
    _forward(R, size, b)
    for end in range(size, 3, -4):
        i = end - 4
        r0 = r1 = r2 = r3 = 0.0
        for j in range(np.uintp(end), np.uintp(size)):
            r0, r1 = r0 + R[i, j] * b[j], r1 + R[i + 1, j] * b[j]
            r2, r3 = r2 + R[i + 2, j] * b[j], r3 + R[i + 3, j] * b[j]
        b[i], b[i + 1], b[i + 2], b[i + 3] = b[i] - r0, b[i + 1] - r1, b[i + 2] - r2, b[i + 3] - r3
        for k in range(end - 1, i - 1, -1):
            b[k] /= R[k, k]
            for above in range(i, k):
                b[above] -= R[above, k] * b[k]
    for i in range(size % 4 - 1, -1, -1):
        b[i] = (b[i] - dot(R[i, i + 1 : size], b[i + 1 : size])) / R[i, i]


@jit(reorder=True)
def _forward(R: np.ndarray, size: int, b: np.ndarray) -> None:
    for i in range(0, size, 4):
        end = min(i + 4, size)
        for k in range(i, end):
            b[k] /= R[k, k]
            for below in range(k + 1, end):
                b[below] -= R[k, below] * b[k]
        if end < size:
            b0, b1, b2, b3 = b[i], b[i + 1], b[i + 2], b[i + 3]
            for j in range(np.uintp(end), np.uintp(size)):
                b[j] -= b0 * R[i, j] + b1 * R[i + 1, j] + b2 * R[i + 2, j] + b3 * R[i + 3, j]
