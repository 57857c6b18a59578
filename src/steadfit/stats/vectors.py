"""The small loops that the solvers share. A design has one row a regressor, so that all
passes over the observations are contiguous."""

import numpy as np

from steadfit.base.jit import jit

DEPENDENT = 1e-11
"""A Cholesky pivot below this share of its diagonal entry counts as zero."""


@jit(reorder=True)
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@jit
def assign(out: np.ndarray, values: np.ndarray) -> None:
    """out[:] = values, which numba would take seconds to compile."""
    for i in range(len(out)):
        out[i] = values[i]


@jit(reorder=True)
def add_multiple(out: np.ndarray, factor: float, values: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] += factor * values[i]


@jit
def combine(design: np.ndarray, coef: np.ndarray, out: np.ndarray) -> None:
    """out = Σ_j coef_j design_j."""
    out.fill(0.0)
    for j in range(len(design)):
        if coef[j] != 0:
            add_multiple(out, coef[j], design[j])


@jit
def residuals(design: np.ndarray, y: np.ndarray, coef: np.ndarray, out: np.ndarray) -> None:
    """out = y − Σ_j coef_j design_j."""
    assign(out, y)
    for j in range(len(design)):
        add_multiple(out, -coef[j], design[j])


@jit(reorder=True)
def check_loss(r: np.ndarray, weights: np.ndarray, tau: float, shift: float) -> float:
    """Σ w ρ(r − shift), where ρ(u) = u (τ − 1[u < 0])."""
    total = 0.0
    for i in range(len(r)):
        u = r[i] - shift
        total += weights[i] * u * (tau - 1.0 if u < 0 else tau)
    return total


@jit
def solve_positive(A: np.ndarray, b: np.ndarray, size: int) -> bool:
    """Overwrite b with the solution of Ax = b, from the lower triangle of A's leading block.

    A is overwritten by its factors LDL'. An unknown that depends on earlier ones is set to 0, and
    the answer is then False.
    """
    regular = True
    for j in range(size):
        diagonal = A[j, j]
        for k in range(j):
            A[k, j] = A[j, k]
            for m in range(k):
                A[k, j] -= A[m, j] * A[k, m]
            A[j, k] = A[k, j] / A[k, k]
            A[j, j] -= A[k, j] * A[j, k]
            b[j] -= A[j, k] * b[k]
        if not A[j, j] > DEPENDENT * diagonal:
            A[j, j], regular = np.inf, False
    for j in range(size - 1, -1, -1):
        b[j] /= A[j, j]
        for k in range(j + 1, size):
            b[j] -= A[k, j] * b[k]
    return regular


@jit
def select(keys: np.ndarray, masses: np.ndarray, target: float) -> float:
    """The smallest key at which the mass of the keys up to it reaches the target.

    Both arrays are overwritten. Each round keeps one side of a pivot, without branching on data.
    """
    count = np.int64(len(keys))
    while True:
        a, b, c = keys[0], keys[count // 2], keys[count - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        below, equal = _masses_about(keys[:count], masses, pivot)
        if below >= target and below > 0:
            side = -1.0
        elif below + equal >= target:
            return pivot
        else:
            side, target = 1.0, target - below - equal
        kept = np.uint64(0)
        for i in range(count):
            key = keys[i]
            keys[kept], masses[kept] = key, masses[i]
            kept += np.uint64(side * key > side * pivot)
        if kept == 0:
            return pivot
        count = np.int64(kept)


@jit(reorder=True)
def _masses_about(keys: np.ndarray, masses: np.ndarray, pivot: float) -> tuple[float, float]:
    below = equal = 0.0
    for i in range(len(keys)):
        mass = masses[i]
        below += mass if keys[i] < pivot else 0.0
        equal += mass if keys[i] == pivot else 0.0
    return below, equal


@jit
def best_constant(y: np.ndarray, weights: np.ndarray, tau: float) -> tuple[float, float]:
    """The weighted τ-quantile of y, and the check loss about it."""
    quantile = select(y.copy(), weights.copy(), tau * weights.sum())
    return quantile, check_loss(y, weights, tau, quantile)
