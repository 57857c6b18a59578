"""Correlation matrices of many resamples at once, each with its own missing cells' treatment.

A resample, a group or a training fold is a row of `counts`: how often it holds each row of data.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steadfit.base.matrix import spans
from steadfit.pathmodel.engine.missing import Gaps, maximise, shrinkage
from steadfit.stats.resampling import Generators

CHUNK_CELLS = 1 << 19
LARGEST_VIF = 1e10


@dataclass(frozen=True, eq=False)
class Rows:
    """A = [items, 0 where missing | 1 where missing, for the items in `gappy` | 1].

    Any resample's mean-replaced, standardised items are a linear map of these columns. The items
    are first shifted by `centre` and divided by `spread`, so that sums of squares lose no digits.
    """

    A: np.ndarray
    gappy: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, typical: np.ndarray | None = None) -> "Rows":
        """The `typical` rows set the shift and the scale, which an outlier would swamp."""
        gaps, own = np.isnan(values), values if typical is None else values[typical]
        gappy = np.flatnonzero(gaps.any(axis=0))
        centre = np.nansum(own, axis=0) / np.maximum(np.isfinite(own).sum(axis=0), 1)
        spread = np.fmax.reduce(np.abs(own - centre), initial=0)
        spread[spread == 0] = 1
        X = np.where(gaps, 0, (values - centre) / spread).clip(-1e100, 1e100)
        return cls(np.column_stack([X, gaps[:, gappy], np.ones(len(X))]), gappy, centre, spread)

    @property
    def flags(self) -> np.ndarray:
        return self.A[:, len(self.centre) : -1]

    @cached_property
    def gaps(self) -> Gaps:
        missing = np.zeros((len(self.A), len(self.centre)), bool)
        missing[:, self.gappy] = self.flags
        return Gaps.of(self.A[:, : len(self.centre)], missing)


@dataclass(frozen=True, eq=False)
class Moments:
    """Of each resample. `mean` and `sd` are in the items' own units; a constant item gives NaN."""

    rows: Rows
    counts: np.ndarray
    correlation: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    by_em: bool = False

    @cached_property
    def size(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @property
    def shares(self) -> np.ndarray:
        return self.counts / self.size[:, None]

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """Z W for every row, held or not, with 0 for a missing z: resamples × rows × constructs."""
        rows = self.rows
        slopes = weights * (rows.spread / self.sd)[:, :, None]
        shifts = weights * ((self.mean - rows.centre) / self.sd)[:, :, None]
        parts = [slopes, shifts[:, rows.gappy], -shifts.sum(axis=1, keepdims=True)]
        return rows.A @ np.concatenate(parts, axis=1)


def moments(rows: Rows, counts: np.ndarray) -> Moments:
    """With each missing cell at the resample's own mean of that item."""
    p, gappy = len(rows.centre), rows.gappy
    gram = weighted_grams(rows.A, counts / counts.sum(axis=1, keepdims=True))
    sums, lacking = gram[:, -1, :p], gram[:, -1, p:-1]
    observed = np.ones((len(counts), p))
    observed[:, gappy] -= lacking
    mean = sums / np.where(observed < 1e-12, np.nan, observed)
    raw, filling = gram[:, :p, :p].copy(), mean[:, gappy]
    if len(gappy):
        crossed = gram[:, p:-1, :p] * filling[:, :, None]
        crossed[:, :, gappy] += gram[:, p:-1, p:-1] * _outer(filling) / 2
        raw[:, gappy] += crossed
        raw[:, :, gappy] += crossed.mT
    return _standardised(rows, counts, mean, raw - _outer(mean))


def em_moments(
    rows: Rows, counts: np.ndarray, start: Moments | None = None, tolerance: float = 1e-9
) -> Moments:
    """By EM. From the whole sample's as `start`, a few steps recover 99% of a standard error."""
    if not len(rows.gappy):
        return moments(rows, counts)
    p, size = len(rows.centre), counts.sum(axis=1)
    shares, shrink = counts / size[:, None], shrinkage(size, p)
    # A shrunk estimate is not worth many digits, and its items may be very many.
    limits = (3e-3, 50) if start else (max(tolerance, 1e-3 * shrink.min()), 2000)
    gram = weighted_grams(np.delete(rows.A, slice(p, -1), axis=1), shares)
    grams, sums = gram[:, :p, :p].copy(), gram[:, -1, :p].copy()
    observed = np.ones((len(counts), p))
    observed[:, rows.gappy] -= shares @ rows.flags
    observed[observed < 1e-12] = np.nan
    mean = sums / observed
    variance = diagonal(grams) / observed - mean**2
    varies = (variance > 1e-12 * mean**2).all(axis=1)
    covariance = np.where(variance > 1e-12 * mean**2, variance, 1)[:, :, None] * np.eye(p)
    if start:
        mean[:] = (start.mean - rows.centre) / rows.spread
        covariance[:] = start.correlation * _outer(start.sd / rows.spread)
    own = np.ascontiguousarray(shares[:, rows.gaps.rows])
    maximise(rows.gaps, own, grams, sums, shrink, *limits, mean, covariance)
    covariance[~varies] = np.nan
    return replace(_standardised(rows, counts, mean, covariance), by_em=True)


def normal_moments(law: Moments, generators: Generators) -> Moments:
    """Those of normal samples like this one, by Bartlett's decomposition of Wishart's law."""
    n, R, count = round(law.size[0]), law.correlation[0], len(generators)
    A = np.tril([each.standard_normal(R.shape) for each in generators], -1)
    degrees, at = n - 1 - np.arange(len(R)), np.arange(len(R))
    A[:, at, at] = np.sqrt([each.chisquare(degrees) for each in generators])
    roots = (law.sd[0] / law.rows.spread)[:, None] * np.linalg.cholesky(R) @ A
    counts, means = np.repeat(law.counts, count, axis=0), np.zeros((count, len(R)))
    return _standardised(law.rows, counts, means, roots @ roots.mT / (n - 1))


def _standardised(
    rows: Rows, counts: np.ndarray, mean: np.ndarray, covariance: np.ndarray
) -> Moments:
    variance = diagonal(covariance)
    sd = np.sqrt(np.where(variance > 1e-12 * (variance + mean**2), variance, np.nan))
    correlation = covariance / _outer(sd)
    return Moments(rows, counts, correlation, rows.centre + mean * rows.spread, sd * rows.spread)


def _outer(vectors: np.ndarray) -> np.ndarray:
    return vectors[:, :, None] * vectors[:, None, :]


def weighted_grams(A: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Aᵀ diag(s) A for each row s of shares. Many share one table of the columns' products."""
    n, q = A.shape
    if len(shares) < 32:
        rooted = (A * root[:, None] for root in np.sqrt(shares))
        return np.stack([each.T @ each for each in rooted])
    first, second = np.triu_indices(q)
    packed = np.zeros((len(shares), len(first)))
    for rows in spans(n, max(16, CHUNK_CELLS // len(first))):
        columns = np.ascontiguousarray(A[rows].T)
        packed += shares[:, rows] @ (columns[first] * columns[second]).T
    place = np.empty((q, q), int)
    place[first, second] = place[second, first] = np.arange(len(first))
    return packed.take(place, axis=1)


def submatrix(S: np.ndarray, rows: list[int], columns: list[int] | None = None) -> np.ndarray:
    return S[..., np.array(rows, int)[:, None], rows if columns is None else columns]


def diagonal(S: np.ndarray) -> np.ndarray:
    return np.diagonal(S, axis1=-2, axis2=-1)


def inverse(S: np.ndarray, ridge: float = 0.0) -> np.ndarray:
    """(S + ridge · I)⁻¹ for a stack of covariance matrices, with NaN for a singular one."""
    eye = np.eye(S.shape[-1])
    known = np.isfinite(S).all(axis=(-2, -1), keepdims=True)
    inverted = np.linalg.inv(np.where(known, S, eye) + (ridge + 1e-14) * eye)
    regular = np.abs(inverted).max(axis=(-2, -1), keepdims=True) < LARGEST_VIF
    return np.where(known & regular, inverted, np.nan)


def matrix_power(R: np.ndarray, power: float) -> np.ndarray:
    """The symmetric one, of a positive definite matrix."""
    sizes, directions = np.linalg.eigh(R)
    return (directions * sizes[..., None, :] ** power) @ directions.mT
