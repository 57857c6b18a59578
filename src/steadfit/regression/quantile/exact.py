"""Exact quantile regression at any size, by the preprocessing of Portnoy and Koenker (1997).

A fit to a subsample tells which rows are surely above the plane, and which surely below. Each of
those two sets is merged into its mean, and the smaller problem is solved. Its loss is a lower
bound, so its solution is the true one if no merged row turns out to be on the other side.
"""

import numpy as np

from steadfit.base.seeds import stream
from steadfit.regression.quantile.simplex import FREE, WORK_ROWS, descend
from steadfit.stats.vectors import best_constant

_FEWEST_TO_PREPROCESS = 3000
_BAND = 3.0
"""Half the band's width, in standard errors of the subsample's plane."""


def solve(design: np.ndarray, y: np.ndarray, weights: np.ndarray, tau: float) -> np.ndarray:
    """argmin Σ w ρ(y − x'b), for a design (p, n) that is orthonormal under the weights / n."""
    return _solve(design, y, weights, tau, design @ (weights * y) / len(y))


def _solve(
    design: np.ndarray, y: np.ndarray, weights: np.ndarray, tau: float, start: np.ndarray
) -> np.ndarray:
    p, n = design.shape
    m = int((p * n) ** (2 / 3))
    if n < _FEWEST_TO_PREPROCESS or 3 * m > n:
        if design[0, 0] == design[0, -1] == 1:
            start = start.copy()
            start[0] += best_constant(y - start @ design, weights, tau)[0]
        return _descend(design, y, weights, tau, start)
    rows = np.sort(stream(0).integers(n, size=m))
    pilot = _solve(design.take(rows, axis=1), y[rows], weights[rows], tau, start)
    r = y - pilot @ design
    distance = np.abs(r) / np.sqrt(np.einsum("ji,ji->i", design, design) + 1e-300)
    ordered = np.sort(distance[rows])
    share = 2 * _BAND * np.sqrt(max(tau * (1 - tau), p / m) * p / m)
    near = np.zeros(n, bool)
    while share < 0.5:
        near |= distance <= ordered[int(share * m)] + 1e-12 * np.abs(pilot).max()
        coef = pilot
        for _ in range(4):
            coef = _descend(*_merged(design, y, weights, near, r > 0), tau, coef)
            crossed = ((y - coef @ design) * r < 0) & ~near
            if not crossed.any():
                return coef
            if np.count_nonzero(crossed) > share * n / 4:
                break
            near |= crossed
        share *= 2
    return _descend(design, y, weights, tau, pilot)


def _merged(
    design: np.ndarray, y: np.ndarray, weights: np.ndarray, near: np.ndarray, above: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The near rows, then the weighted mean of the others on each side."""
    sides = np.array([weights * side for side in (above & ~near, ~above & ~near)])
    masses, kept = sides.sum(axis=1), np.flatnonzero(near)
    used = masses > 0
    return (
        np.hstack([design.take(kept, axis=1), (design @ sides.T)[:, used] / masses[used]]),
        np.append(y[kept], (sides @ y)[used] / masses[used]),
        np.append(weights[kept], masses[used]),
    )


def _descend(
    design: np.ndarray, y: np.ndarray, weights: np.ndarray, tau: float, start: np.ndarray
) -> np.ndarray:
    """The simplex, run again if it came so far that its residuals have lost digits."""
    design, coef = np.ascontiguousarray(design), start.copy()
    basis, work = np.full(len(design), FREE), np.empty((WORK_ROWS, len(y)))
    for attempt in range(25):
        size = np.abs(coef).max()
        reached = descend(design, y, weights, tau, coef, basis, work)
        if reached and (attempt >= 2 or size <= 1e3 * np.abs(coef).max()):
            return coef
    raise ArithmeticError(f"The simplex did not reach an optimum at tau = {tau:g}.")
