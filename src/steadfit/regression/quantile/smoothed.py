"""Smoothed quantile regression: minimise Σ w [r (τ − Φ(−r/h)) + h φ(r/h)] by Newton's method.

This is the check loss of r plus normal noise of SD h. It is convex and smooth, so the solution
moves continuously with the data.
"""

import math

import numpy as np

from steadfit.base.jit import jit
from steadfit.stats.normal import normal
from steadfit.stats.vectors import add_multiple, dot, residuals, solve_positive

_LEAST_CURVATURE = 1e-7
_LONGEST_STEP = 1.0


def default_bandwidth(n: float) -> float:
    """h = 0.7 ((ln n + 1) / n)^0.4, in standard deviations of the response."""
    return 0.7 * ((math.log(n) + 1) / n) ** 0.4


@jit
def newton(
    design: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    tau: float,
    h: float,
    coef: np.ndarray,
    tol: float,
    work: np.ndarray,
) -> bool:
    """Move `coef` until a step is shorter than `tol`, and say whether that happened.

    The last step is taken too, so the error is about tol² / h. The design (p, n) and y should be
    of about unit size. `work` is (3, n).
    """
    p = len(design)
    hessian, step, trial = np.empty((p, p)), np.zeros(p), np.empty(p)
    lowest = np.inf
    for _ in range(200):
        if p == 2:
            loss = _line_moments(design[0], design[1], y, weights, tau, h, coef, trial, hessian)
        else:
            loss = _moments(design, y, weights, tau, h, coef, trial, hessian, work)
        if loss > lowest * (1 + 1e-9):
            for j in range(p):
                step[j] /= 2
                coef[j] -= step[j]
            continue
        lowest = loss
        solve_positive(hessian, trial, p)
        length = np.sqrt(dot(trial, trial))
        step.fill(0.0)
        add_multiple(step, min(1.0, _LONGEST_STEP / length), trial)
        add_multiple(coef, 1.0, step)
        if not length >= tol:
            return length < tol
    return False


@jit(inline=True)
def _terms(r: float, tau: float, h: float) -> tuple[float, float, float]:
    """The loss at one residual, and its first two derivatives."""
    below, density = normal(-r / h)
    return r * (tau - below) + h * density, tau - below, (density + _LEAST_CURVATURE) / h


@jit(reorder=True)
def _moments(
    design: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    tau: float,
    h: float,
    coef: np.ndarray,
    descent: np.ndarray,
    hessian: np.ndarray,
    work: np.ndarray,
) -> float:
    """The loss; fills in minus its gradient and the lower triangle of its Hessian."""
    r, slopes, curvatures = work[0], work[1], work[2]
    residuals(design, y, coef, r)
    total = 0.0
    for i in range(len(y)):
        loss, slope, curvature = _terms(r[i], tau, h)
        total += weights[i] * loss
        slopes[i], curvatures[i] = weights[i] * slope, weights[i] * curvature
    for j in range(len(design)):
        x = design[j]
        descent[j] = dot(x, slopes)
        for i in range(len(y)):
            r[i] = x[i] * curvatures[i]
        for k in range(j + 1):
            hessian[j, k] = dot(r, design[k])
    return total


@jit(reorder=True)
def _line_moments(
    u: np.ndarray,
    v: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    tau: float,
    h: float,
    coef: np.ndarray,
    descent: np.ndarray,
    hessian: np.ndarray,
) -> float:
    """`_moments` for two regressors in one pass: the hot loop of a path model."""
    a, b = coef[0], coef[1]
    total = du = dv = uu = uv = vv = 0.0
    for i in range(len(y)):
        loss, slope, curvature = _terms(y[i] - a * u[i] - b * v[i], tau, h)
        wu, wv = weights[i] * u[i], weights[i] * v[i]
        total += weights[i] * loss
        du += slope * wu
        dv += slope * wv
        uu += curvature * wu * u[i]
        uv += curvature * wu * v[i]
        vv += curvature * wv * v[i]
    descent[0], descent[1] = du, dv
    hessian[0, 0], hessian[1, 0], hessian[1, 1] = uu, uv, vv
    return total
