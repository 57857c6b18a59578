"""Path models by quantile regression, at several levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.engine.iteration import FAILED, iterate
from steadfit.pathmodel.engine.least_squares import equal_weights, fit_least_squares
from steadfit.pathmodel.engine.regressions import (
    Rows,
    explain,
    measure,
    pseudo_r_squared,
    quantile_covariance,
    regress,
)
from steadfit.pathmodel.engine.sample import Sample
from steadfit.pathmodel.engine.structure import SCHEMES, Packed, Structure
from steadfit.regression.quantile.simplex import WORK_ROWS
from steadfit.regression.quantile.smoothed import default_bandwidth


@dataclass(frozen=True, eq=False)
class QuantileFit:
    """One entry a level. A level that failed holds NaN.

    `cycle` is the number of states that the weights were averaged over, or 0 at a fixed point;
    either counts as converged. Every score correlates positively with the composite that
    `anchors` (p, K) gives, since negating a score would turn τ into 1 − τ.
    """

    weights: np.ndarray  # (T, p, K)
    loadings: np.ndarray
    communality: np.ndarray
    paths: np.ndarray  # (T, K, K)
    pseudo_r2: np.ndarray  # (T, K)
    iterations: np.ndarray  # (T,)
    converged: np.ndarray
    cycle: np.ndarray
    anchors: np.ndarray
    bandwidth: float


def fit_quantiles(
    sample: Sample,
    structure: Structure,
    taus: Sequence[float] | np.ndarray,
    *,
    scheme: str = "centroid",
    smoothing: float | None = None,
    median_outer: bool = False,
    tol: float = 1e-5,
    max_iterations: int = 200,
    start: QuantileFit | None = None,
    assess: bool = True,
) -> QuantileFit:
    """Fit each level. `smoothing` is the bandwidth in SDs: None for the default, 0 for exact fits.

    A resample passes the full fit as `start`, and takes its weights and signs from it. Without
    `assess`, communalities are left as NaN.
    """
    R, packed = sample.correlation, structure.packed
    (m, p), K, T = sample.values.shape, len(structure.blocks), len(taus)
    bandwidth = default_bandwidth(max(sample.size, 1)) if smoothing is None else float(smoothing)
    W = np.empty((T, K, p))
    if start is None:
        anchors = fit_least_squares(R[None], structure, scheme="factorial").weights[0]
        W[:] = anchors.T if bandwidth > 0 else equal_weights(R, structure)
    else:
        anchors = start.anchors
        W[:] = np.where(np.isnan(start.weights), anchors, start.weights).transpose(0, 2, 1)
    widest = max([K, *(len(structure.blocks[k]) for k in np.flatnonzero(packed.mode_b))])
    items, scores = np.ascontiguousarray(sample.values.T), np.empty((K, m))
    design, work = np.ones((widest + 2, m)), np.empty((WORK_ROWS, m))
    basis, history = np.empty((K, 2 * p), np.int64), np.empty((max_iterations + 1, K * p))
    outer, paths, inner = np.zeros((T, 2, p, K)), np.zeros((T, K, K)), np.empty((T, K))
    outcomes, signs = np.empty((T, 2), np.int64), np.array(anchors.T, order="C")
    for t, tau in enumerate(map(float, taus)):
        levels = tau, 0.5 if median_outer else tau
        coef = np.full((K, 2 * p), np.nan)
        rows = Rows(items, sample.weights, *levels, bandwidth, scores, design, work, coef, basis)
        outcomes[t] = _fit_level(
            R, packed, SCHEMES.index(scheme), W[t], signs, float(tol), history, rows,
            assess, outer[t], paths[t], inner[t],
        )  # fmt: skip
    broken = np.isnan(W.sum(axis=(1, 2)) + paths.sum(axis=(1, 2)) + outer[:, 0].sum(axis=(1, 2)))
    outer[broken] = paths[broken] = inner[broken] = np.nan
    return QuantileFit(
        weights=W.transpose(0, 2, 1),
        loadings=outer[:, 0],
        communality=outer[:, 1],
        paths=paths,
        pseudo_r2=inner,
        iterations=outcomes[:, 0],
        converged=(outcomes[:, 1] != FAILED) & ~broken,
        cycle=np.maximum(outcomes[:, 1], 0),
        anchors=anchors,
        bandwidth=bandwidth,
    )


@jit
def _fit_level(
    R: np.ndarray,
    packed: Packed,
    scheme: int,
    W: np.ndarray,
    anchors: np.ndarray,
    tol: float,
    history: np.ndarray,
    rows: Rows,
    assess: bool,
    outer: np.ndarray,
    paths: np.ndarray,
    inner: np.ndarray,
) -> tuple[int, int]:
    outcome = iterate(R, packed, scheme, W, anchors, tol, history, rows)
    if not np.isnan(W[0, 0]):
        measure(rows, packed, W, assess, outer)
        explain(rows, packed.paths, paths, inner)
    return outcome


def regress_scores(
    weights: np.ndarray, X: np.ndarray, y: np.ndarray, tau: float, bandwidth: float
) -> tuple[np.ndarray, float]:
    """The slopes and pseudo-R² of one score on others, over rows with these weights."""
    m, k = X.shape
    design, y = np.ones((k + 1, m)), np.array(y, float)
    design[1:] = X.T
    coef, basis = np.full(k + 1, np.nan), np.empty(k + 1, np.int64)
    problem = design, y, weights, float(tau)
    if not (
        np.isfinite(design.sum() + y.sum())
        and regress(*problem, float(bandwidth), coef, basis, 1e-4, np.empty((WORK_ROWS, m)))
    ):
        return np.full(k, np.nan), np.nan
    return coef[1:], pseudo_r_squared(*problem, coef)


def quantile_correlation(sample: Sample, y: np.ndarray, x: np.ndarray, tau: float) -> float:
    """Σ (x − x̄)(τ − 1[y < q_τ(y)]) / (n sd(x) √(τ (1 − τ))), with divisor n − 1 in the SD."""
    weights = sample.weights
    centred = x - weights @ x / weights.sum()
    sd = np.sqrt(weights @ centred**2 / (weights.sum() - 1))
    return quantile_covariance(np.array(y, float), centred / sd, weights, float(tau), 0.0)
