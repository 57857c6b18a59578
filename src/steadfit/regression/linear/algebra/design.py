"""The regression y = Xβ + ε with Cov(ε) = σ²V, and how its matrix is cut into blocks."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.matrix import Matrix, in_memory, is_sparse

BLOCK_CELLS = 1 << 20  # one task of the block map
CACHE_CELLS = 1 << 16  # one step inside a task
LARGEST_CHUNK_CELLS = 1 << 24


class NotFiniteError(ArithmeticError):
    """X holds a missing or infinite cell, or its squares overflow."""


@dataclass(frozen=True, eq=False)
class Design:
    """X (n × p) and Y (n × k), with V = diag(1 / weights), or a full V as `covariance`.

    With `counts`, a weight is the number of times that its row was observed.
    """

    X: Matrix
    Y: np.ndarray
    weights: np.ndarray | None = None
    covariance: np.ndarray | None = None
    intercept: bool = True
    counts: bool = False
    pool: Pool = field(default_factory=Pool)

    @cached_property
    def rows(self) -> int:
        """The rows that take part."""
        return len(self.Y) if self.weights is None else int(np.count_nonzero(self.weights))

    @cached_property
    def n(self) -> float:
        """The sample size."""
        return float(self.precisions.sum()) if self.counts else self.rows

    @cached_property
    def precisions(self) -> np.ndarray:
        """1 / V_ii, by which a row's squared prediction error is weighted."""
        if self.covariance is not None:
            return 1 / np.diag(self.covariance)
        return np.ones(len(self.Y)) if self.weights is None else self.weights

    @cached_property
    def factor(self) -> np.ndarray:
        """L, where V = LL'."""
        assert self.covariance is not None
        return np.linalg.cholesky(self.covariance)

    def whiten(self, matrix: np.ndarray, transposed: bool = False) -> np.ndarray:
        """L⁻¹ matrix, or L⁻ᵀ matrix."""
        if self.covariance is None:
            return matrix if self.weights is None else np.sqrt(self.weights)[:, None] * matrix
        from scipy.linalg import solve_triangular

        return solve_triangular(
            self.factor, matrix, lower=True, trans=int(transposed), check_finite=False
        )

    def keep(self, rows: np.ndarray) -> "Design":
        """The design of the rows marked. A matrix on disk stays there, and the rest weigh 0."""
        if not in_memory(self.X):
            return replace(self, weights=self.precisions * rows)
        return replace(
            self,
            X=self.X[np.flatnonzero(rows)],
            Y=self.Y[rows],
            weights=None if self.weights is None else self.weights[rows],
            covariance=None if self.covariance is None else self.covariance[np.ix_(rows, rows)],
        )

    def map_rows(self, function: Callable, combine: Callable | None = None) -> Any:
        """function(X, Y, weights) for each block of rows. Equal weights are not passed."""
        beside = [self.Y] if self.weights is None else [self.Y, self.weights]
        size = block_size(self.X, 0, self.Y.shape[1])
        return self.pool.map_matrix(function, self.X, *beside, axis=0, size=size, combine=combine)

    def times(self, coef: np.ndarray) -> np.ndarray:
        """X coef."""
        return np.concatenate(self.map_rows(partial(_times, coef)))


def _times(coef: np.ndarray, X: Any, *_: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        return X @ coef


def block_size(X: Matrix, axis: int, beside: int = 0) -> int:
    """How many rows (axis 0) or columns make a block: equal blocks, or whole stored chunks."""
    total, across = X.shape[axis], X.shape[1 - axis] + beside
    filled = X.nnz / total + 1 + beside if is_sparse(X) else across
    size = max(int(BLOCK_CELLS / filled), min(across, 2048))
    chunks = getattr(X, "chunksize", None) or getattr(X, "chunks", None)
    if chunks and chunks[axis] * across <= LARGEST_CHUNK_CELLS:
        return max(1, size // chunks[axis]) * chunks[axis]
    return total if total <= size else math.ceil(total / (4 * math.ceil(total / size / 4)))


def step_size(across: int) -> int:
    """How many rows of this length to work on at once: few enough for the processor's cache."""
    return max(CACHE_CELLS // max(across, 1), min(2 * across, 2048))


def upper_factor(matrix: np.ndarray) -> Any:
    """R of the QR factorisation."""
    return np.linalg.qr(matrix, mode="r")


def column_squares(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", matrix, matrix)


def row_squares(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", matrix, matrix)
