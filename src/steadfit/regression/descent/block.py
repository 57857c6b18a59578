"""The columns that a kernel works on, dense or sparse, and its products with them."""

from typing import Any, NamedTuple

import numpy as np

from steadfit.base.jit import jit
from steadfit.stats.vectors import add_multiple, dot


class Block(NamedTuple):
    """`dense` is columns × rows. If it is empty, the others hold the columns as CSC does."""

    dense: np.ndarray = np.empty((0, 0))
    starts: np.ndarray = np.empty(0, np.uintp)
    rows: np.ndarray = np.empty(0, np.uintp)
    values: np.ndarray = np.empty(0)


def sparse_block(Z: Any) -> Block:
    return Block(starts=Z.indptr.astype(np.uintp), rows=Z.indices.astype(np.uintp), values=Z.data)


@jit(inline=True)
def column_dot(X: Block, j: int, v: np.ndarray) -> float:
    total = 0.0
    if len(X.dense):
        for i in range(len(v)):
            total += X.dense[j, i] * v[i]
    else:
        for at in range(X.starts[j], X.starts[j + 1]):
            total += X.values[at] * v[X.rows[at]]
    return total


@jit(inline=True)
def add_weighted(out: np.ndarray, factor: float, X: Block, j: int, h: np.ndarray) -> None:
    if len(X.dense):
        for i in range(len(h)):
            out[i] += factor * h[i] * X.dense[j, i]
    else:
        for at in range(X.starts[j], X.starts[j + 1]):
            out[X.rows[at]] += factor * h[X.rows[at]] * X.values[at]


@jit(inline=True)
def weighted_square(X: Block, j: int, h: np.ndarray) -> float:
    total = 0.0
    if len(X.dense):
        for i in range(len(h)):
            total += h[i] * X.dense[j, i] ** 2
    else:
        for at in range(X.starts[j], X.starts[j + 1]):
            total += h[X.rows[at]] * X.values[at] ** 2
    return total


@jit(reorder=True)
def cross(X: Block, v: np.ndarray, out: np.ndarray) -> None:
    dense = X.dense
    for j in range(len(dense)):
        out[j] = dot(dense[j], v)
    for j in range(len(X.starts) - 1):
        out[j] = column_dot(X, j, v)


@jit(reorder=True)
def add_times(out: np.ndarray, X: Block, coef: np.ndarray) -> None:
    dense, starts, rows, values = X
    for j in range(len(dense)):
        if coef[j]:
            add_multiple(out, coef[j], dense[j])
    for j in range(len(starts) - 1):
        for at in range(starts[j], starts[j + 1]):
            out[rows[at]] += coef[j] * values[at]


@jit
def combine(X: Block, theta: np.ndarray, eta: np.ndarray) -> None:
    """Each class's linear predictor."""
    eta.fill(0.0)
    for k in range(len(theta)):
        add_times(eta[k], X, theta[k])
