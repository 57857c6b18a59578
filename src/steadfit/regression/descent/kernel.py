"""Along a path of penalties, on a working set of columns, by damped Newton steps.

The objective is half the deviance + Σ l1 |θ| + l2 θ² / 2. Every step follows the exact gradient, so
its Hessian may be an old one, and is renewed once the extra steps have cost as much as that would.
Of three or more classes, each in turn is a two-class problem with the others as an offset.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.regression.descent import classes
from steadfit.regression.descent.block import Block, add_times, combine, cross
from steadfit.regression.descent.steps import by_active_set, by_coordinates
from steadfit.stats.vectors import assign

MOST_STEPS = 5000


@jit
def descend(
    X: Block,
    penalised: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray,
    logistic: bool,
    penalties: np.ndarray,
    tolerance: float,
    floor: float,
    most_factored: int,
    theta: np.ndarray,
    thetas: np.ndarray,
    etas: np.ndarray,
    pulls: np.ndarray,
) -> bool:
    """Fill in θ, the linear predictors η and w (y − μ) at each row (l1, l2) of `penalties`.

    Y is classes × rows, and `theta`, the start, is classes × columns. A fit is
    done when no condition for a minimum fails by `tolerance` of the penalty's pull, or by `floor`.
    Returns whether all were.
    """
    (K, n), m = Y.shape, len(penalised)
    room = min(len(X.dense), most_factored)
    R, members = np.empty((K, room, room)), np.empty((K, room), np.int64)
    sizes, debts = np.zeros(K, np.int64), np.full(K, np.inf)
    h, ridges, eta = np.empty((K, n)), np.empty((K, m)), np.empty((K, n))
    slopes, g, new, l1, l2 = np.empty(m), np.empty(m), np.empty(m), np.empty(m), np.empty(m)
    r, offset, bend, trial = np.empty((K, n)), np.zeros(n), np.empty(n), np.empty(n)
    combine(X, theta, eta)
    rounds = np.empty((classes.REMEMBERED, K * m))
    is_stale, converged, loss = True, True, 0.0
    for at in range(len(penalties)):
        for j in range(m):
            l1[j], l2[j] = penalties[at, 0] * penalised[j], penalties[at, 1] * penalised[j]
        if K > 1 and at > 1:
            classes.extrapolate(thetas[at - 2], theta)
            combine(X, theta, eta)
        for attempt in range(MOST_STEPS):
            settled = True
            for k in range(K):
                if K > 1:
                    classes.offsets(eta, k, offset)
                if is_stale or K > 1:
                    if K > 1 or not at + attempt:
                        loss = _evaluate(eta[k], offset, Y[k], weights, logistic, r[k], bend)
                    cross(X, r[k], slopes)
                    is_stale = False
                worst, scale, active = _violation(slopes, theta[k], l1, l2, g)
                limit = max(tolerance * scale, floor)
                if worst <= limit:
                    continue
                settled, is_stale = False, True
                is_exact = not logistic and penalties[at, 1] == 0
                debts[k] += not is_exact and attempt > 0
                is_large = active >= room and room < m
                if is_large or debts[k] > active**2 * (n + active) / (12 * n * (m + active) + 1):
                    assign(h[k], bend)
                    assign(ridges[k], l2)
                    sizes[k], debts[k] = 0, np.inf if is_large else 0
                assign(new, theta[k])
                if is_large:
                    by_coordinates(X, h[k], l2, g, l1, max(limit / 2, worst / 30), new)
                else:
                    sizes[k] = by_active_set(
                        X.dense, h[k], ridges[k], g, l1, limit, R[k], members[k], sizes[k], new
                    )
                before = loss + classes.penalty(theta[k], l1, l2)
                for halving in range(40):
                    assign(trial, eta[k])
                    for j in range(m):
                        g[j] = new[j] - theta[k, j]
                    add_times(trial, X, g)
                    loss = _evaluate(trial, offset, Y[k], weights, logistic, r[k], bend)
                    if not logistic or loss + classes.penalty(new, l1, l2) <= before * (1 + 1e-12):
                        break
                    for j in range(m if halving < 39 else 0):
                        new[j] = (new[j] + theta[k, j]) / 2
                    debts[k] = np.inf
                assign(theta[k], new)
                assign(eta[k], trial)
            if settled:
                break
            if K > 2:
                classes.recentre(X, l1, l2, theta, eta)
                assign(rounds[attempt % len(rounds)], theta.reshape(K * m))
                if attempt % len(rounds) == len(rounds) - 1:
                    classes.leap(X, Y, weights, l1, l2, rounds, theta, eta)
        converged = converged and settled
        for k in range(K):
            assign(thetas[at, k], theta[k])
            assign(etas[at, k], eta[k])
            assign(pulls[at, k], r[k])
    return converged


@jit
def _evaluate(
    eta: np.ndarray,
    offset: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    logistic: bool,
    pull: np.ndarray,
    bend: np.ndarray,
) -> float:
    """Each row's first and second derivative. Returns half the deviance, if it is logistic."""
    total = 0.0
    if not logistic:
        for i in range(len(y)):
            pull[i], bend[i] = weights[i] * (y[i] - eta[i]), weights[i]
        return total
    for i in range(len(y)):
        sign = 2 * y[i] - 1
        margin = sign * (eta[i] - offset[i])
        odds = np.exp(-abs(margin))
        likelier = 1 / (1 + odds)
        pull[i] = weights[i] * sign * likelier * (odds if margin > 0 else 1.0)
        bend[i] = weights[i] * max(odds * likelier**2, 1e-12)
        total += weights[i] * (np.log1p(odds) + max(-margin, 0.0))
    return total


@jit
def _violation(
    slopes: np.ndarray, theta: np.ndarray, l1: np.ndarray, l2: np.ndarray, g: np.ndarray
) -> tuple[float, float, int]:
    """The worst failure of a condition, the penalty's greatest pull, and the terms off a kink."""
    worst, scale, active = 0.0, 0.0, 0
    for j in range(len(g)):
        g[j] = slopes[j] - l2[j] * theta[j]
        worst = max(worst, abs(g[j] - l1[j] * np.sign(theta[j])) if theta[j] else abs(g[j]) - l1[j])
        scale = max(scale, l1[j] + l2[j] * abs(theta[j]))
        active += theta[j] != 0 or l1[j] == 0
    return worst, scale, active
