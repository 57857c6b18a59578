"""Three or more classes take turns, and undo part of each other's steps. These shorten that."""

import numpy as np

from steadfit.base.jit import jit
from steadfit.regression.descent import block
from steadfit.stats.vectors import add_multiple, assign, combine, dot, solve_positive

REMEMBERED = 5


@jit(reorder=True)
def penalty(theta: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> float:
    total = 0.0
    for j in range(len(theta)):
        total += l1[j] * abs(theta[j]) + l2[j] * theta[j] ** 2 / 2
    return total


@jit
def leap(
    X: block.Block,
    Y: np.ndarray,
    weights: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    rounds: np.ndarray,
    theta: np.ndarray,
    eta: np.ndarray,
) -> None:
    """Anderson's mixture of the last rounds' θ, at the same signs, if it lowers the objective."""
    count = len(rounds) - 1
    moves, gram = np.empty((count, theta.size)), np.empty((count, count))
    for a in range(count):
        assign(moves[a], rounds[a + 1])
        add_multiple(moves[a], -1.0, rounds[a])
        for b in range(a + 1):
            gram[a, b] = gram[b, a] = dot(moves[a], moves[b]) * (1 + 1e-9 * (a == b))
    shares, guess, trial = np.ones(count), np.empty_like(theta), np.empty_like(eta)
    solve_positive(gram, shares, count)
    combine(rounds[1:], shares, guess.reshape(theta.size))
    total = shares.sum()
    for k in range(len(theta)):
        for j in range(len(l1)):
            mixed = guess[k, j] / total
            guess[k, j] = mixed if mixed * theta[k, j] > 0 or l1[j] == 0 else 0.0
    block.combine(X, guess, trial)
    if _objective(Y, weights, l1, l2, guess, trial) < _objective(Y, weights, l1, l2, theta, eta):
        for k in range(len(theta)):
            assign(theta[k], guess[k])
            assign(eta[k], trial[k])


@jit
def _objective(
    Y: np.ndarray,
    weights: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    theta: np.ndarray,
    eta: np.ndarray,
) -> float:
    losses, total = np.empty(len(weights)), 0.0
    offsets(eta, len(eta), losses)
    for k in range(len(theta)):
        total += penalty(theta[k], l1, l2)
        for i in range(len(losses)):
            losses[i] -= Y[k, i] * eta[k, i]
    return total + dot(losses, weights)


@jit
def extrapolate(earlier: np.ndarray, theta: np.ndarray) -> None:
    """Start from the last move repeated, but change no sign."""
    for k in range(len(theta)):
        for j in range(theta.shape[1]):
            guess = 2 * theta[k, j] - earlier[k, j]
            theta[k, j] = guess if guess * theta[k, j] > 0 else 0.0


@jit
def offsets(eta: np.ndarray, own: int, out: np.ndarray) -> None:
    """ln Σ exp η over the other classes."""
    for i in range(len(out)):
        top, total = -np.inf, 0.0
        for k in range(len(eta)):
            top = max(top, eta[k, i]) if k != own else top
        for k in range(len(eta)):
            total += np.exp(eta[k, i] - top) if k != own else 0.0
        out[i] = top + np.log(total)


@jit
def recentre(
    X: block.Block, l1: np.ndarray, l2: np.ndarray, theta: np.ndarray, eta: np.ndarray
) -> None:
    """Shifting a column's terms in all classes alike changes only the penalty. Make that least.

    The best shift is one of the terms, or lies between two where the slope is 0.
    """
    K, shifts = len(theta), np.zeros(len(l1))
    for j in range(len(l1)):
        own, mean, least, best = theta[:, j], 0.0, 0.0, 0.0
        for k in range(K):
            mean += own[k] / K
            least += l1[j] * abs(own[k]) + l2[j] * own[k] ** 2 / 2
        for at in range(2 * K + 1 if least else 0):
            between = mean + (2 * (at - K) - K) * l1[j] / (K * l2[j]) if l2[j] else 0.0
            shift, total = own[at] if at < K else between, 0.0
            for k in range(K):
                total += l1[j] * abs(own[k] - shift) + l2[j] * (own[k] - shift) ** 2 / 2
            if total < least * (1 - 1e-15):
                least, best = total, shift
        shifts[j] = -mean if l1[j] == 0 else -best
    for k in range(K):
        add_multiple(theta[k], 1.0, shifts)
        block.add_times(eta[k], X, shifts)
