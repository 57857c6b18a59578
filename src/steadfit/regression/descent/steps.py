"""Two ways to lower −gᵀd + ½ dᵀHd + Σ l1 |θ + d|, where H = X diag(h) Xᵀ + diag(ridges).

Each puts θ + d into `new`. g is the pull of the loss and the ridge term, and l1 is by column.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.regression.descent import factor
from steadfit.regression.descent.block import Block, add_weighted, column_dot, weighted_square

FEWEST_ENTERING, MOST_SWEEPS = 4, 200


@jit
def by_active_set(
    X: np.ndarray,
    h: np.ndarray,
    ridges: np.ndarray,
    g: np.ndarray,
    l1: np.ndarray,
    limit: float,
    R: np.ndarray,
    members: np.ndarray,
    size: int,
    new: np.ndarray,
) -> int:
    """Exactly, over the non-zero terms and the worst violators. Returns the factor's new size.

    The step is solved at fixed signs. It stops at the first zero, drops that term, and goes on.
    """
    size = _admit(X, h, ridges, g, l1, limit, R, members, size, new)
    signs, left, step = np.zeros(len(new)), np.zeros(len(new)), np.empty(size)
    for j in members[:size]:
        signs[j] = np.sign(new[j] if new[j] else g[j]) * (l1[j] > 0)
        left[j] = g[j] - l1[j] * signs[j]
    while True:
        for at in range(size):
            step[at] = left[members[at]]
        factor.solve(R, size, step)
        share, blocking = 1.0, -1
        for at in range(size):
            j = members[at]
            if signs[j] * step[at] < 0 and -new[j] / step[at] <= share:
                share, blocking = -new[j] / step[at], at
        for at in range(size):
            j = members[at]
            moved = new[j] + share * step[at]
            new[j] = 0.0 if at == blocking or signs[j] * moved < 0 or abs(moved) < 1e-150 else moved
            left[j] *= 1 - share
        if blocking < 0:
            return size
        factor.remove(R, members, size, blocking)
        size -= 1


@jit
def _admit(
    X: np.ndarray,
    h: np.ndarray,
    ridges: np.ndarray,
    g: np.ndarray,
    l1: np.ndarray,
    limit: float,
    R: np.ndarray,
    members: np.ndarray,
    size: int,
    theta: np.ndarray,
) -> int:
    """Make the factor that of the terms not at a kink, and of a few that would leave it."""
    for at in range(size - 1, -1, -1):
        if theta[members[at]] == 0 and l1[members[at]] > 0:
            factor.remove(R, members, size, at)
            size -= 1
    excess, wanted = np.empty(len(g)), size
    for j in range(len(g)):
        excess[j] = np.inf if theta[j] or l1[j] == 0 else abs(g[j]) - l1[j]
    for j in members[:size]:
        excess[j] = 0
    violators, count = np.empty(len(g), np.int64), 0
    for j in range(len(g)):
        if excess[j] == np.inf:
            members[wanted], wanted = j, wanted + 1
        elif excess[j] > limit:
            violators[count], count = j, count + 1
    needed = wanted + 1
    for _ in range(min(count, FEWEST_ENTERING + size // 32, len(R) - wanted)):
        worst = violators[0]
        for j in violators[:count]:
            worst = j if excess[j] > excess[worst] else worst
        members[wanted], excess[worst], wanted = worst, 0, wanted + 1
    factor.extend(R, members, size, needed, wanted, X, h, ridges)
    return wanted


@jit(reorder=True)
def by_coordinates(
    X: Block,
    h: np.ndarray,
    ridges: np.ndarray,
    g: np.ndarray,
    l1: np.ndarray,
    limit: float,
    new: np.ndarray,
) -> None:
    """For sparse sets, or those too large to factor: one term at a time, down to `limit`."""
    start, moved, bends = new.copy(), np.zeros(len(h)), np.zeros(len(g))
    for j in range(len(g)):
        if new[j] or abs(g[j]) > l1[j]:
            bends[j] = weighted_square(X, j, h) + ridges[j]
    for _ in range(MOST_SWEEPS):
        worst = 0.0
        for j in range(len(g)):
            if bends[j] > 0:
                pull = (
                    g[j]
                    - column_dot(X, j, moved)
                    - ridges[j] * (new[j] - start[j])
                    + bends[j] * new[j]
                )
                change = np.sign(pull) * max(abs(pull) - l1[j], 0.0) / bends[j] - new[j]
                if change:
                    new[j] += change
                    add_weighted(moved, change, X, j, h)
                    worst = max(worst, abs(change) * bends[j])
        if worst <= limit:
            return
