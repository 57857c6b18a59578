"""The quantile regressions of a path model, on standardised rows."""

from typing import NamedTuple

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.engine.structure import Packed
from steadfit.regression.quantile.simplex import FREE, descend
from steadfit.regression.quantile.smoothed import newton
from steadfit.stats.normal import normal
from steadfit.stats.vectors import assign, best_constant, combine, dot, residuals, select

_ROUGH = 0.2
"""Newton's tolerance inside the iteration, in bandwidths. The next iteration carries on from
there, so the fixed point is the same."""
_FINE = 1e-4


class Rows(NamedTuple):
    """The data and level of one fit, with the space that its regressions work in."""

    items: np.ndarray  # (p, m)
    weights: np.ndarray  # (m,)
    tau: float
    outer_tau: float
    bandwidth: float  # 0 for exact fits
    scores: np.ndarray  # (K, m)
    design: np.ndarray  # (most regressors + 2, m): ones, regressors, and last a response
    work: np.ndarray
    coef: np.ndarray  # (K, 2 p): each block's last solutions, to start from; NaN before the first
    basis: np.ndarray  # (K, 2 p)


@jit
def regress(
    design: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    tau: float,
    bandwidth: float,
    coef: np.ndarray,
    basis: np.ndarray,
    precision: float,
    work: np.ndarray,
) -> bool:
    """One regression, exact or smoothed. It starts afresh if the intercept, coef[0], is NaN."""
    if np.isnan(coef[0]):
        coef.fill(0.0)
        basis.fill(FREE)
        coef[0] = np.log(tau / (1 - tau)) / 2
    if bandwidth > 0:
        return newton(design, y, weights, tau, bandwidth, coef, precision * bandwidth, work)
    return descend(design, y, weights, tau, coef, basis, work)


@jit
def pseudo_r_squared(
    design: np.ndarray, y: np.ndarray, weights: np.ndarray, tau: float, coef: np.ndarray
) -> float:
    """1 − check loss / that of an intercept alone.

    The intercept is the best for these slopes under the plain check loss: smoothing would move it
    away from the median.
    """
    r = np.empty(len(y))
    residuals(design, y, coef, r)
    return max(0.0, 1 - best_constant(r, weights, tau)[1] / best_constant(y, weights, tau)[1])


@jit(reorder=True)
def quantile_covariance(
    y: np.ndarray, x: np.ndarray, weights: np.ndarray, tau: float, bandwidth: float
) -> float:
    """The mean of x (τ − 1[y < q]) / √(τ (1 − τ)) for centred x, with q the type-7 quantile of y.

    With a bandwidth h, the indicator is Φ((q − y) / h).
    """
    count = weights.sum()
    q = select(y.copy(), weights.copy(), np.ceil((count - 1) * tau - 1e-9) + 1)
    total = 0.0
    for i in range(len(y)):
        below = normal((q - y[i]) / bandwidth)[0] if bandwidth > 0 else 1.0 * (y[i] < q)
        total += weights[i] * x[i] * (tau - below)
    return total / (count * np.sqrt(tau * (1 - tau)))


@jit
def quantile_inner(
    rows: Rows,
    paths: np.ndarray,
    by_quantile: bool,
    W: np.ndarray,
    S: np.ndarray,
    inner: np.ndarray,
) -> None:
    """Form the scores, and scale the inner weights so that each proxy has unit variance.

    In the quantile scheme both ends of a path first get its quantile correlation as their weight.
    """
    K = len(W)
    for k in range(K):
        combine(rows.items, W[k], rows.scores[k])
    for j in range(K):
        for k in range(K):
            if by_quantile and paths[j, k]:
                inner[j, k] = inner[k, j] = quantile_covariance(
                    rows.scores[k], rows.scores[j], rows.weights, rows.tau, rows.bandwidth
                )
    for k in range(K):
        variance = 0.0
        for j in range(K):
            variance += inner[k, j] * dot(S[j], inner[k])
        for j in range(K):
            inner[k, j] /= np.sqrt(variance)


@jit
def quantile_outer(
    rows: Rows,
    R: np.ndarray,
    k: int,
    block: np.ndarray,
    mode_b: bool,
    inner: np.ndarray,
    out: np.ndarray,
) -> None:
    """What stands in for the covariances of a block's items with its proxy Z.

    Mode A: the slope of each item on Z. Mode B: R b, for the slopes b of Z on the block, so that
    the iteration recovers b, or shrinks it by ridge, just as it does for least squares.
    """
    size = len(block)
    if not mode_b:
        combine(rows.scores, inner, rows.design[1])
        for place in range(size):
            out[place] = _item_line(rows, k, place, block[place], rows.outer_tau, _ROUGH)[1]
        return
    proxy, coef = rows.design[-1], rows.coef[k, : size + 1]
    combine(rows.scores, inner, proxy)
    for place in range(size):
        assign(rows.design[place + 1], rows.items[block[place]])
    _regress(rows, proxy, rows.outer_tau, coef, rows.basis[k, : size + 1], _ROUGH)
    for place in range(size):
        out[place] = 0.0
        for other in range(size):
            out[place] += R[block[place], block[other]] * coef[other + 1]


@jit
def measure(rows: Rows, packed: Packed, W: np.ndarray, assess: bool, out: np.ndarray) -> None:
    """Regress each item on its score. out (2, p, K): loadings and communalities."""
    for k in range(len(W)):
        combine(rows.items, W[k], rows.scores[k])
        assign(rows.design[1], rows.scores[k])
        if packed.mode_b[k]:
            rows.coef[k].fill(np.nan)
        for place, item in enumerate(packed.items[packed.bounds[k] : packed.bounds[k + 1]]):
            coef = _item_line(rows, k, place, item, rows.tau, _FINE)
            out[0, item, k], out[1, item, k] = coef[1], np.nan
            if assess:
                y = rows.items[item]
                out[1, item, k] = pseudo_r_squared(rows.design[:2], y, rows.weights, rows.tau, coef)


@jit
def explain(rows: Rows, paths: np.ndarray, slopes: np.ndarray, fit: np.ndarray) -> None:
    """Regress each score on its predecessors. `fit` gets each one's pseudo-R²."""
    K = len(paths)
    for k in range(K):
        size = 1
        for j in range(K):
            if paths[j, k]:
                assign(rows.design[size], rows.scores[j])
                size += 1
        fit[k] = np.nan
        if size == 1:
            continue
        y, coef = rows.scores[k], np.full(size, np.nan)
        _regress(rows, y, rows.tau, coef, np.empty(size, np.int64), _FINE)
        fit[k] = pseudo_r_squared(rows.design[:size], y, rows.weights, rows.tau, coef)
        for j in range(K - 1, -1, -1):
            if paths[j, k]:
                size -= 1
                slopes[j, k] = coef[size]


@jit
def _item_line(
    rows: Rows, k: int, place: int, item: int, tau: float, precision: float
) -> np.ndarray:
    """The intercept and slope of an item on the design's one regressor."""
    coef, basis = rows.coef[k, 2 * place : 2 * place + 2], rows.basis[k, 2 * place : 2 * place + 2]
    _regress(rows, rows.items[item], tau, coef, basis, precision)
    return coef


@jit
def _regress(
    rows: Rows, y: np.ndarray, tau: float, coef: np.ndarray, basis: np.ndarray, precision: float
) -> None:
    """`regress` on the leading rows of the design. A failure leaves NaN."""
    design = rows.design[: len(coef)]
    if not regress(design, y, rows.weights, tau, rows.bandwidth, coef, basis, precision, rows.work):
        coef.fill(np.nan)
