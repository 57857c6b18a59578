"""Missing cells under a normal law: its moments by EM, and the cells given the rest of their row.

With K the inverse covariance, a row's missing part m has covariance G = (K_mm)⁻¹ and mean
G (Kμ − Kx)_m, where x holds 0 in those cells.
"""

from typing import NamedTuple

import numpy as np

from steadfit.base.jit import jit
from steadfit.stats.vectors import add_multiple, dot

DRAWS = 5
ROWS_AN_ITEM = 10


class Gaps(NamedTuple):
    """The incomplete `rows`, with 0 where missing. Row i lacks items[bounds[i]:bounds[i + 1]]."""

    rows: np.ndarray
    values: np.ndarray
    items: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, missing: np.ndarray) -> "Gaps":
        rows = np.flatnonzero(missing.any(axis=1))
        own = missing[rows]
        zeroed = np.ascontiguousarray(np.where(own, 0.0, values[rows]))
        return cls(rows, zeroed, np.nonzero(own)[1].copy(), np.r_[0, own.sum(axis=1).cumsum()])


def shrinkage(n: float | np.ndarray, p: int) -> np.ndarray:
    """By how much the correlations are shrunk to predict a cell, as if by ν uncorrelated rows.

    ν nears p / 2 where items are many, as plain EM then overfits. It is 0 with 10 rows an item.
    """
    extra = np.maximum(p - n / ROWS_AN_ITEM, 0) / 2
    return np.maximum(extra / (n + extra), 1e-9)


def draw(
    Z: np.ndarray, weights: np.ndarray, R: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Standardised rows with each incomplete one drawn several times, their weights and origins."""
    incomplete = np.isnan(Z).any(axis=1)
    order = np.lexsort((weights, *Z.T))  # so that the order of the rows does not matter
    copies = np.repeat(order[incomplete[order]], DRAWS)
    law = _shrunk(R, float(shrinkage(weights.sum(), len(R))))
    noise = rng.standard_normal((len(copies), len(R))) @ np.linalg.cholesky(law).T
    drawn = np.where(np.isnan(Z[copies]), noise + _expected(Z[copies] - noise, law), Z[copies])
    origin = np.r_[np.flatnonzero(~incomplete), copies]
    shares = weights[origin] / np.where(incomplete[origin], DRAWS, 1)
    return np.vstack([Z[~incomplete], drawn]), shares, origin


def expected(Z: np.ndarray, R: np.ndarray) -> np.ndarray:
    """Standardised rows with each missing cell at its conditional mean."""
    return _expected(Z, _shrunk(R, float(shrinkage(*Z.shape)))) if np.isnan(Z).any() else Z


def _shrunk(R: np.ndarray, by: float) -> np.ndarray:
    return (1 - by) * R + by * np.eye(len(R))


def _expected(Z: np.ndarray, law: np.ndarray) -> np.ndarray:
    gaps, filled = Gaps.of(Z, np.isnan(Z)), Z.copy()
    _fill(gaps, np.linalg.inv(law))
    filled[gaps.rows] = gaps.values
    return filled


@jit
def _fill(gaps: Gaps, K: np.ndarray) -> None:
    G, cells, centre = np.empty(K.shape), np.empty(len(K)), np.zeros(len(K))
    for i in range(len(gaps.rows)):
        lacking = gaps.items[gaps.bounds[i] : gaps.bounds[i + 1]]
        _condition(K, centre, gaps.values[i], lacking, G, cells)
        for a, item in enumerate(lacking):
            gaps.values[i, item] = cells[a]


@jit
def maximise(
    gaps: Gaps,
    shares: np.ndarray,
    grams: np.ndarray,
    sums: np.ndarray,
    shrink: np.ndarray,
    tolerance: float,
    most: int,
    means: np.ndarray,
    covariances: np.ndarray,
) -> None:
    """Move each resample's mean and covariance to their estimates, until no correlation moves.

    `grams` and `sums` are the moments with 0 in the missing cells. `shares` are of `gaps.rows`.
    """
    p = means.shape[1]
    K, G, added = np.empty((p, p)), np.empty((p, p)), np.empty((p, p))
    centre, cells, units = np.empty(p), np.empty(p), np.empty(p)
    for b in range(len(means)):
        mean, S = means[b], covariances[b]
        for _ in range(most):
            for j in range(p):
                units[j] = 1 / np.sqrt(S[j, j])
                for k in range(p):
                    K[j, k], added[j, k] = S[j, k] * (1 - shrink[b] * (j != k)), 0.0
            _invert(K, p)
            for j in range(p):
                centre[j] = dot(K[j], mean)
            for j in range(p):
                mean[j] = sums[b, j]
            for i, share in enumerate(shares[b]):
                if share > 0:
                    lacking = gaps.items[gaps.bounds[i] : gaps.bounds[i + 1]]
                    _condition(K, centre, gaps.values[i], lacking, G, cells)
                    for a, j in enumerate(lacking):
                        mean[j] += share * cells[a]
                        add_multiple(added[j], share * cells[a], gaps.values[i])
                        for c, k in enumerate(lacking):
                            added[j, k] += share * (cells[a] * cells[c] + G[a, c]) / 2
            moved = 0.0
            for j in range(p):
                for k in range(j + 1):
                    new = grams[b, j, k] + added[j, k] + added[k, j] - mean[j] * mean[k]
                    moved = max(moved, abs(new - S[j, k]) * units[j] * units[k])
                    S[j, k] = S[k, j] = new
            if not moved > tolerance:
                break


@jit(inline=True)
def _condition(
    K: np.ndarray,
    centre: np.ndarray,
    row: np.ndarray,
    lacking: np.ndarray,
    G: np.ndarray,
    cells: np.ndarray,
) -> None:
    """The covariance G and the mean `cells` of what the row lacks. `centre` is Kμ."""
    for a, j in enumerate(lacking):
        cells[a] = 0.0
        for c, k in enumerate(lacking):
            G[a, c] = K[j, k]
    _invert(G, len(lacking))
    for c, k in enumerate(lacking):
        pull = centre[k] - dot(K[k], row)
        for a in range(len(lacking)):
            cells[a] += G[a, c] * pull


@jit(reorder=True)
def _invert(A: np.ndarray, size: int) -> None:
    """The leading block of a positive definite matrix, in place, by Gauss and Jordan."""
    for j in range(size):
        pivot, A[j, j] = 1 / A[j, j], 1.0
        for k in range(size):
            A[j, k] *= pivot
        for i in range(size):
            if i != j:
                factor, A[i, j] = A[i, j], 0.0
                for k in range(size):
                    A[i, k] -= factor * A[j, k]
