"""A mixture of systems of regressions, each with normal errors, fitted by EM."""

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.engine.equations import solve_equation, weighted_gram
from steadfit.stats.vectors import add_multiple

COLLAPSED = 1e-4
"""A share or a variance from which no start comes back."""


@jit
def climb(
    Y: np.ndarray,
    weights: np.ndarray,
    equations: np.ndarray,
    members: np.ndarray,
    tolerance: float,
    most: int,
    coefficients: np.ndarray,
) -> float:
    """From `members` (segments × rows) to a maximum, whose ln L is returned; NaN if it collapses.

    Y is variables × rows. `coefficients` (segments × equations) gets each equation's slopes, and
    last its variance. `members` gets the posterior probabilities.
    """
    (K, n), total, before = members.shape, weights.sum(), -np.inf
    J, widest = len(Y), equations.shape[1]
    held, residual = np.empty(n), np.empty(n)
    gram, system = np.empty((J, J)), np.empty((widest, widest))
    for _ in range(most):
        for s in range(K):
            own = members[s]
            for i in range(n):
                held[i] = own[i] * weights[i]
            size = held.sum()
            weighted_gram(Y, held, residual, gram)
            if not size > COLLAPSED * total:
                return np.nan
            own.fill(np.log(size / total))
            for e in range(len(equations)):
                beta = coefficients[s, e]
                variance = solve_equation(gram, equations[e], system, beta) / size
                if not variance > COLLAPSED:
                    return np.nan
                beta[-1] = variance
                residual.fill(0.0)
                add_multiple(residual, 1.0, Y[equations[e, 1]])
                for j in range(equations[e, 0]):
                    add_multiple(residual, -beta[j], Y[equations[e, 2 + j]])
                constant, factor = np.log(2 * np.pi * variance) / 2, 0.5 / variance
                for i in range(n):
                    own[i] -= constant + factor * residual[i] ** 2
        reached = _normalise(members, weights)
        if abs(reached - before) < tolerance:
            break
        before = reached
    return reached


@jit
def _normalise(members: np.ndarray, weights: np.ndarray) -> float:
    """From log joint densities to probabilities. Returns ln L."""
    total = 0.0
    for i in range(members.shape[1]):
        top, summed = members[0, i], 0.0
        for s in range(1, len(members)):
            top = max(top, members[s, i])
        for s in range(len(members)):
            members[s, i] = np.exp(members[s, i] - top)
            summed += members[s, i]
        for s in range(len(members)):
            members[s, i] /= summed
        total += weights[i] * (top + np.log(summed))
    return total
