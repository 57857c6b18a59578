"""Lohmöller's weight iteration, by least squares or by quantile regression.

Inside the kernels a weight matrix is (K, p), one construct a row. Scores are never formed for
least squares: their covariances with the items are W R, and with each other W R W'.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.engine.regressions import Rows, quantile_inner, quantile_outer
from steadfit.pathmodel.engine.structure import SCHEMES, Packed
from steadfit.stats.vectors import add_multiple, assign, combine, dot, solve_positive

PATH, CENTROID, FACTORIAL, QUANTILE = range(len(SCHEMES))
FAILED = -1
_SETTLE_AFTER = 20
"""A smoothed fit that has not converged by then takes half steps, and keeps the centroid scheme's
signs: that of a correlation near 0 could flip for ever."""


@jit
def iterate(
    R: np.ndarray,
    packed: Packed,
    scheme: int,
    W: np.ndarray,
    anchors: np.ndarray,
    tol: float,
    history: np.ndarray,
    rows: Rows | None,
) -> tuple[int, int]:
    """Move W to the fixed point of: scores → inner proxies → regressions → weights.

    The regressions are by least squares on R if `rows` is None, and else by quantiles on them.
    Each score keeps unit variance and a positive correlation with its anchor composite. `history`
    is (most iterations + 1, K p). Returns the iterations, and the length of the cycle that W was
    averaged over: 0 at a fixed point, FAILED if neither was found.
    """
    K, p = W.shape
    covariances, proxy = np.empty((K, p)), np.empty(p)
    S, inner = np.empty((K, K)), np.empty((K, K))
    system, solution = np.empty((max(p, K), max(p, K))), np.empty(max(p, K))
    flat, guide = W.reshape(K * p), anchors
    for iteration in range(len(history)):
        if not _standardise(R, W, guide, covariances):
            break
        assign(history[iteration], flat)
        period = _period(history, iteration, tol)
        if period or iteration == len(history) - 1:
            if period != 1:
                _average(history, iteration, period or (iteration + 1) // 2, flat)
            _standardise(R, W, anchors, covariances)
            return iteration, 0 if period == 1 else period or FAILED
        for j in range(K):
            for k in range(j + 1):
                S[j, k] = S[k, j] = dot(W[j], covariances[k])
        settling = False if rows is None else rows.bandwidth > 0 and iteration >= _SETTLE_AFTER
        if not (settling and scheme == CENTROID):
            _inner_weights(S, packed.paths, scheme, inner, system, solution)
        if rows is not None:
            quantile_inner(rows, packed.paths, scheme == QUANTILE, W, S, inner)
        for k in range(K):
            block = packed.items[packed.bounds[k] : packed.bounds[k + 1]]
            if len(block) == 1 or packed.fixed[k]:
                continue
            combine(covariances, inner[k], proxy)
            for place, item in enumerate(block):
                solution[place] = proxy[item]
            if rows is not None:
                quantile_outer(rows, R, k, block, packed.mode_b[k], inner[k], solution)
            if packed.mode_b[k] and not _solve_block(R, block, packed.ridge[k], system, solution):
                solution.fill(np.nan)
            for place, item in enumerate(block):
                W[k, item] = solution[place]
        if settling:
            guide = history[iteration].reshape(K, p)
            _standardise(R, W, guide, covariances)
            add_multiple(flat, 1.0, history[iteration])
    flat.fill(np.nan)
    return iteration, FAILED


@jit
def _standardise(R: np.ndarray, W: np.ndarray, anchors: np.ndarray, out: np.ndarray) -> bool:
    """Scale and orient each score, and put W R in `out`. False if a score has no variance."""
    for k in range(len(W)):
        combine(R, W[k], out[k])
        variance = dot(W[k], out[k])
        if not variance > 1e-13 * dot(W[k], W[k]):
            return False
        factor = (-1.0 if dot(anchors[k], out[k]) < 0 else 1.0) / np.sqrt(variance)
        for item in range(len(R)):
            W[k, item] *= factor
            out[k, item] *= factor
    return True


@jit
def _inner_weights(
    S: np.ndarray,
    paths: np.ndarray,
    scheme: int,
    inner: np.ndarray,
    system: np.ndarray,
    solution: np.ndarray,
) -> None:
    """inner[k] combines the neighbours of k into its proxy. With none, k is its own proxy.

    A neighbour weighs its correlation with k, or the sign of that in the centroid scheme. In the
    path scheme, predecessors weigh their coefficients in the regression of k on them.
    """
    K = len(S)
    sources = np.empty(K, np.int64)
    for k in range(K):
        count, alone = 0, True
        for j in range(K):
            inner[k, j] = 0.0
            if paths[j, k] or paths[k, j]:
                alone = False
                inner[k, j] = (-1.0 if S[k, j] < 0 else 1.0) if scheme == CENTROID else S[k, j]
            if paths[j, k]:
                sources[count], solution[count] = j, S[k, j]
                count += 1
        if alone:
            inner[k, k] = 1.0
        if scheme == PATH:
            _solve_block(S, sources[:count], 0.0, system, solution)
            for place in range(count):
                inner[k, sources[place]] = solution[place]


@jit
def _solve_block(
    R: np.ndarray, block: np.ndarray, ridge: float, system: np.ndarray, b: np.ndarray
) -> bool:
    """b ← (R[block, block] + ridge I)⁻¹ b. False if the matrix is singular."""
    for i in range(len(block)):
        for j in range(i + 1):
            system[i, j] = R[block[i], block[j]]
        system[i, i] += ridge
    return solve_positive(system, b, len(block))


@jit
def _period(history: np.ndarray, now: int, tol: float) -> int:
    """How many iterations ago the weights were last where they are now, or 0 if never.

    A return counts as a cycle only if it is far closer than the last step was long, which a
    dying oscillation is not.
    """
    limit = tol
    for period in range(1, now + 1):
        gap = 0.0
        for j in range(history.shape[1]):
            gap = max(gap, abs(history[now, j] - history[now - period, j]))
            if gap > limit and period > 1:
                break
        if gap <= limit:
            return period
        if period == 1:
            limit = min(tol, gap / 100)
    return 0


@jit
def _average(history: np.ndarray, now: int, count: int, out: np.ndarray) -> None:
    out.fill(0.0)
    for back in range(count):
        add_multiple(out, 1 / count, history[now - back])
