"""Iterative refinement of least squares, with residuals in twice the working precision.

Each step is b += S⁻¹X'w(y − Xb). Only the right-hand side needs the extra digits, and it is a sum
over rows, so the step streams and needs no Q.
"""

from functools import partial
from typing import Any

import numpy as np
from numba.extending import intrinsic

from steadfit.base.jit import jit
from steadfit.base.matrix import dense, read, spans
from steadfit.regression.linear.algebra.design import Design, column_squares
from steadfit.regression.linear.algebra.spectrum import EPSILON, Spectrum

MOST_STEPS = 4
MANY_TARGETS = 8
LANES = 256  # rows worked on side by side, so that the compensated sums vectorise


def refine(design: Design, spectrum: Spectrum, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From rough (intercept, slopes) by target, the refined ones and their sums of squares."""
    moments, basis = spectrum.moments, spectrum.axes.held().basis
    strengths = spectrum.strengths if spectrum.rank else np.ones(1)
    contraction = min(1, 100 * EPSILON * strengths.max() / strengths.min())
    if coef.shape[1] > MANY_TARGETS and contraction < 1e-11:
        return coef, spectrum.rss  # each target costs a pass, for two or three digits at most
    coef, white = coef.copy(), design
    if design.covariance is not None:
        X = np.column_stack([np.ones(len(design.Y)), dense(read(design.X))])
        white = Design(design.whiten(X), design.whiten(design.Y), pool=design.pool)
    for _ in range(MOST_STEPS):
        full = coef if white is design else np.vstack([np.zeros(coef.shape[1]), coef])
        high, low, rss = white.map_rows(partial(_block_gradient, full), _add_exactly)
        gradient = (high + low)[-len(coef) :]
        level = gradient[0] * (moments.intercept / moments.weight)
        z = basis.T @ (gradient[1:] - moments.x_mean[:, None] * gradient[0])
        slopes = basis @ z
        step = np.vstack([level - moments.x_mean @ slopes, slopes])
        coef += step
        rss = np.maximum(rss - column_squares(z) - moments.weight * level**2, 0)
        if (contraction * np.abs(step) <= EPSILON * np.abs(coef)).all():
            break
    return coef, rss


def _block_gradient(coef: np.ndarray, X: Any, Y: np.ndarray, weights: Any = None) -> tuple:
    weights = np.ones(len(Y)) if weights is None else np.array(weights)
    high, low, rss = *np.zeros((2, *coef.shape)), np.zeros(coef.shape[1])
    for target in range(coef.shape[1]):
        sums = np.zeros((2, len(coef), min(LANES, len(Y))))
        b, y = coef[:, target].copy(), Y[:, target].copy()
        for rows in spans(len(Y), 16 * LANES):
            x = np.require(dense(X[rows]), float, "C").view()
            x.flags.writeable = False  # one compiled signature, whether or not X is mapped
            rss[target] += _accumulate(x, y[rows], weights[rows], b, sums[0], sums[1])
        high[:, target], low[:, target] = _total(sums[0], sums[1])
    return high, low, rss


def _add_exactly(first: tuple, second: tuple) -> tuple:
    high, error = _two_sum.py_func(first[0], second[0])
    return high, first[1] + second[1] + error, first[2] + second[2]


def _define_fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, rounded once."""
    return a(a, b, c), lambda context, builder, signature, values: builder.fma(*values)


_fma: Any = intrinsic(_define_fma)


@jit
def _two_sum(a: Any, b: Any) -> tuple:
    """The rounded sum, and exactly what rounding lost."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@jit
def _accumulate(
    X: np.ndarray, y: np.ndarray, w: np.ndarray, b: np.ndarray, high: np.ndarray, low: np.ndarray
) -> float:
    """Add [1 X]'w(y − [1 X]b) to high + low, lane by lane, and return Σ w r²."""
    terms, lanes = high.shape
    x, r, r_low = np.ones((terms, lanes)), np.empty(lanes), np.empty(lanes)
    rss = 0.0
    for start in range(0, len(y), lanes):
        count = min(lanes, len(y) - start)
        for i in range(count):
            r[i], r_low[i] = y[start + i], 0.0
        for j in range(1, terms):
            for i in range(count):
                x[j, i] = X[start + i, j - 1]
        for j in range(terms):
            slope = -b[j]
            for i in range(count):
                product = x[j, i] * slope
                r[i], error = _two_sum(r[i], product)
                r_low[i] += error + _fma(x[j, i], slope, -product)
        for i in range(count):
            residual, error = _two_sum(r[i], r_low[i])
            weight = w[start + i]
            r[i] = weight * residual
            r_low[i] = _fma(weight, residual, -r[i]) + weight * error
            rss += r[i] * residual
        for j in range(terms):
            for i in range(count):
                product = x[j, i] * r[i]
                high[j, i], error = _two_sum(high[j, i], product)
                low[j, i] += error + (_fma(x[j, i], r[i], -product) + x[j, i] * r_low[i])
    return rss


@jit
def _total(high: np.ndarray, low: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    total, lost = np.zeros(len(high)), np.zeros(len(high))
    for j in range(len(high)):
        for i in range(high.shape[1]):
            total[j], error = _two_sum(total[j], high[j, i])
            lost[j] += error + low[j, i]
    return total, lost
