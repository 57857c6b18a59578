"""Many small weighted regressions among the same variables, inside a kernel.

A row of `equations` holds the number of predictors, the target and the predictors, as places among
the variables. A constant is a variable like any other.
"""

from collections.abc import Sequence

import numpy as np

from steadfit.base.jit import jit
from steadfit.stats.vectors import dot, solve_positive


def packed(equations: Sequence[Sequence[int]]) -> np.ndarray:
    """From each one's target and predictors."""
    rows = np.zeros((len(equations), 1 + max(map(len, equations))), np.int64)
    for row, places in zip(rows, equations, strict=True):
        row[: len(places) + 1] = len(places) - 1, *places
    return rows


@jit
def weighted_gram(
    Y: np.ndarray, weights: np.ndarray, scratch: np.ndarray, gram: np.ndarray
) -> None:
    """Y diag(weights) Yᵀ, for Y of variables × rows."""
    for a in range(len(Y)):
        for i in range(len(weights)):
            scratch[i] = weights[i] * Y[a, i]
        for b in range(a + 1):
            gram[a, b] = gram[b, a] = dot(scratch, Y[b])


@jit
def solve_equation(
    gram: np.ndarray, equation: np.ndarray, system: np.ndarray, beta: np.ndarray
) -> float:
    """The slopes into `beta`. Returns the residual sum of squares, or NaN if singular."""
    count, target = equation[0], equation[1]
    for j in range(count):
        beta[j] = gram[equation[2 + j], target]
        for k in range(j + 1):
            system[j, k] = gram[equation[2 + j], equation[2 + k]]
    if not solve_positive(system, beta, count):
        return np.nan
    left = gram[target, target]
    for j in range(count):
        left -= beta[j] * gram[equation[2 + j], target]
    return left
