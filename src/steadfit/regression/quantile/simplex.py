"""Exact quantile regression: minimise Σ w ρ(y − x'b) by descending the edges of the loss.

A vertex fits as many observations exactly (its basis) as there are coefficients. Each step frees
one of them, along the steepest edge, and goes to the lowest point of that line: a weighted
quantile of the steps at which residuals change sign.

Ties are broken by a perturbation far below rounding. Residuals are updated rather than
recomputed, and one that is exactly 0 outside the basis becomes about 1e-100. Steps of that size
then choose among the tied observations, and leave every other residual as it is.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.stats.vectors import add_multiple, combine, dot, residuals, select

FREE = -1
"""A place in the basis that no observation holds yet."""
WORK_ROWS = 4
_FLAT = 1e-12
_SINGULAR = 1e-9


@jit
def descend(
    design: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    tau: float,
    coef: np.ndarray,
    basis: np.ndarray,
    work: np.ndarray,
) -> bool:
    """Move `coef` and `basis` from where they are to the optimum, and say whether it was reached.

    The design (p, n) should have rows of about unit size, and weights must be positive. `work` is
    (WORK_ROWS, n). A place in the basis stays FREE if the design has no rank left for it.
    """
    p = len(design)
    r, change, keys, masses = work[0], work[1], work[2], work[3]
    edges, gradient, spent = np.empty((p, p)), np.empty(p), np.zeros(p, np.bool_)
    _fit_basis(design, y, coef, basis, edges)
    residuals(design, y, coef, r)
    flat = _FLAT * weights.sum()
    for steps in range(1000 + 200 * p):
        _break_ties(r, basis)
        _signs(r, weights, tau, keys)
        for j in range(p):
            gradient[j] = dot(design[j], keys)
        place, sign, fall = _steepest(edges, gradient, weights, tau, basis, spent, flat)
        if place == FREE:
            if steps:
                _fit_basis(design, y, coef, basis, edges)
            return True
        combine(design, edges[place], change)
        for j in range(p):
            if j != place and basis[j] != FREE:
                change[basis[j]] = 0.0
        entering = _lowest_point(r, change, weights, sign, fall, keys, masses)
        length = np.sqrt(dot(edges[place], edges[place]))
        if entering == FREE or abs(change[entering]) < _FLAT * length:
            spent[place] = True
            continue
        step = r[entering] / change[entering]
        add_multiple(r, -step, change)
        add_multiple(coef, step, edges[place])
        _exchange(design, edges, place, entering)
        basis[place] = entering
        spent.fill(False)
    return False


@jit
def _fit_basis(
    design: np.ndarray, y: np.ndarray, coef: np.ndarray, basis: np.ndarray, edges: np.ndarray
) -> None:
    """Make `coef` fit the basis exactly, and `edges[j]` the move that lifts only its j-th member.

    The basis is reordered, and a member that depends on the others is dropped.
    """
    p = len(design)
    members = basis.copy()
    edges.fill(0.0)
    for j in range(p):
        edges[j, j], basis[j] = 1.0, FREE
    for row in members:
        if row == FREE:
            continue
        place, largest = FREE, _SINGULAR
        for j in range(p):
            size = abs(_fitted(design, edges[j], row))
            if basis[j] == FREE and size > largest:
                place, largest = j, size
        if place != FREE:
            _exchange(design, edges, place, row)
            add_multiple(coef, y[row] - _fitted(design, coef, row), edges[place])
            basis[place] = row


@jit
def _fitted(design: np.ndarray, coef: np.ndarray, row: int) -> float:
    total = 0.0
    for j in range(len(design)):
        total += design[j, row] * coef[j]
    return total


@jit
def _exchange(design: np.ndarray, edges: np.ndarray, place: int, row: int) -> None:
    """Update the edges for `row` taking a place in the basis: one Gauss–Jordan step."""
    pivot = _fitted(design, edges[place], row)
    for j in range(len(edges)):
        edges[place, j] /= pivot
    for j in range(len(edges)):
        if j != place:
            add_multiple(edges[j], -_fitted(design, edges[j], row), edges[place])


@jit
def _break_ties(r: np.ndarray, basis: np.ndarray) -> None:
    for i in range(len(r)):
        scrambled = (i * 40503 + 12345) & 0xFFFFFF
        scrambled = (scrambled * scrambled >> 12) & 0xFFFFFF
        r[i] = (scrambled - 8388607.5) * 1e-107 if r[i] == 0 else r[i]
    for row in basis:
        if row != FREE:
            r[row] = 0.0


@jit
def _signs(r: np.ndarray, weights: np.ndarray, tau: float, out: np.ndarray) -> None:
    """w (τ − 1[r < 0]), and 0 in the basis."""
    for i in range(len(r)):
        out[i] = weights[i] * (tau * (r[i] != 0) - (r[i] < 0))


@jit
def _steepest(
    edges: np.ndarray,
    gradient: np.ndarray,
    weights: np.ndarray,
    tau: float,
    basis: np.ndarray,
    spent: np.ndarray,
    flat: float,
) -> tuple[int, float, float]:
    """The edge to follow (FREE if none descends), its direction, and how fast the loss falls."""
    place, direction, fall, best = FREE, 0.0, 0.0, 0.0
    for j in range(len(edges)):
        if spent[j]:
            continue
        pull, length = dot(edges[j], gradient), np.sqrt(dot(edges[j], edges[j]))
        sign = 1.0 if pull > 0 else -1.0
        rate = abs(pull) - flat * length
        if basis[j] == FREE:
            return j, sign, rate
        rate -= weights[basis[j]] * (1 - tau if pull > 0 else tau)
        if rate > flat * length and rate > best * length:
            place, direction, fall, best = j, sign, rate, rate / length
    return place, direction, fall


@jit
def _lowest_point(
    r: np.ndarray,
    change: np.ndarray,
    weights: np.ndarray,
    sign: float,
    fall: float,
    keys: np.ndarray,
    masses: np.ndarray,
) -> int:
    """The observation at which the loss stops falling. Each one crossed adds w |change| slope."""
    count = np.uint64(0)
    for i in range(len(r)):
        step = sign * r[i] / change[i]
        keys[count], masses[count] = step, weights[i] * abs(change[i])
        count += np.uint64((step > 0) & (abs(change[i]) > _FLAT))
    if count == 0:
        return FREE
    lowest = select(keys[:count], masses, fall)
    for i in range(len(r)):
        if sign * r[i] / change[i] == lowest and abs(change[i]) > _FLAT:
            return i
    return FREE
