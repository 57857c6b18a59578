"""Correlation matrices of many resamples at once, each with its own mean replacement.

A resample, a group or a training fold is a row of `counts`: how often it holds each row of data.
"""

from dataclasses import dataclass

import numpy as np

from steadfit.base.matrix import spans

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
    def of(cls, values: np.ndarray) -> "Rows":
        gaps = np.isnan(values)
        gappy = np.flatnonzero(gaps.any(axis=0))
        A = np.column_stack([values, gaps[:, gappy], np.ones(len(values))])
        X = A[:, : values.shape[1]]
        X[gaps] = 0
        centre = X.sum(axis=0) / np.maximum(len(X) - gaps.sum(axis=0), 1)
        X -= centre
        X[gaps] = 0
        spread = np.maximum(X.max(axis=0), -X.min(axis=0))
        spread[spread == 0] = 1
        X /= spread
        return cls(A, gappy, centre, spread)


@dataclass(frozen=True, eq=False)
class Moments:
    """For each resample: its row `shares`, and the map `standardise` with Z = A · standardise.

    `mean` and `sd` are in the items' own units. An item that is constant gives NaN.
    """

    rows: Rows
    shares: np.ndarray
    standardise: np.ndarray
    correlation: np.ndarray
    mean: np.ndarray
    sd: np.ndarray

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """Z W for every row, held or not: resamples × rows × constructs."""
        return self.rows.A @ (self.standardise @ weights)


def moments(rows: Rows, counts: np.ndarray) -> Moments:
    """R = Tᵀ (Aᵀ diag(shares) A) T, where T subtracts each observed item's mean and scales it."""
    p, q = len(rows.centre), rows.A.shape[1]
    items, flags = np.arange(p), np.arange(p, q - 1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    gram = weighted_grams(rows.A, shares)
    observed = np.ones((len(counts), p))
    observed[:, rows.gappy] -= gram[:, -1, flags]
    observed[observed < 1e-12] = np.nan
    mean = gram[:, -1, :p] / observed
    squares = gram[:, items, items]
    variance = squares - observed * mean**2
    sd = np.sqrt(np.where(variance > 1e-12 * squares, variance, np.nan))
    T = np.zeros((len(counts), q, p))
    T[:, items, items] = 1 / sd
    T[:, -1] = -mean / sd
    T[:, flags, rows.gappy] = -T[:, -1, rows.gappy]
    correlation = T.mT @ gram @ T
    return Moments(rows, shares, T, correlation, rows.centre + mean * rows.spread, sd * rows.spread)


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
