"""A regression's columns as the solver takes them: standardised, each with its rows together."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.matrix import Matrix, dense, in_memory, is_sparse, read, spans, take_columns
from steadfit.regression.descent.block import Block, sparse_block

BLOCK_CELLS, SMALL_CELLS, MOST_HELD_CELLS = 1 << 20, 1 << 24, 1 << 28
SPARSE_BELOW = 0.05


@dataclass(frozen=True, eq=False)
class Columns:
    """Z = (X − centre) × scale, followed by a column of 1 if there is an intercept.

    A scale of 0 holds that term at 0. Z is `held`, unless it is large and X is sparse or on disk.
    """

    X: Matrix
    centre: np.ndarray
    scale: np.ndarray
    free: np.ndarray
    intercept: bool
    pool: Pool = field(default_factory=Pool)
    held: np.ndarray | None = None

    @classmethod
    def given(cls, Z: np.ndarray, free: np.ndarray | None = None) -> Self:
        """From columns × rows, as they are."""
        Z, m = np.ascontiguousarray(Z, float), len(Z)
        return cls(
            Z.T, np.zeros(m), np.ones(m), np.zeros(m, bool) if free is None else free, False, held=Z
        )

    def loaded(self) -> Self:
        """Ready for many passes."""
        X, cells = self.X, self.X.shape[0] * self.X.shape[1]
        if is_sparse(X) and (cells > SMALL_CELLS or 20 * X.nnz < cells):
            return replace(self, X=X.tocsc().astype(float, copy=False))
        if cells > (MOST_HELD_CELLS if in_memory(X) else MOST_HELD_CELLS // 4):
            return self
        held = np.ones((self.count, X.shape[0]))
        blocks = spans(X.shape[1], max(16, BLOCK_CELLS // 8 // X.shape[0]))
        X = X.tocsc() if is_sparse(X) else X if in_memory(X) else read(X)
        Pool(self.pool.n_jobs).map(partial(self._standardise, X, held), blocks)
        return replace(self, held=held)

    def _standardise(self, X: Matrix, out: np.ndarray, span: slice) -> None:
        np.subtract(dense(X[:, span]).T, self.centre[span, None], out=out[span])
        out[span] *= self.scale[span, None]

    @property
    def count(self) -> int:
        return len(self.scale) + self.intercept

    @property
    def penalised(self) -> np.ndarray:
        return np.append(~self.free, [False] * self.intercept).astype(bool)

    @property
    def live(self) -> np.ndarray:
        return np.append(self.scale > 0, [True] * self.intercept).astype(bool)

    def take(self, places: np.ndarray) -> np.ndarray:
        """Some of Z's columns, given in ascending order, as columns × rows."""
        if self.held is not None:
            return self.held if len(places) == self.count else self.held[places]
        if len(places) * self.X.shape[0] > MOST_HELD_CELLS:
            raise InputError(
                f"The fit needs {len(places):,} columns of {self.X.shape[0]:,} rows in memory, "
                f"past the limit of {MOST_HELD_CELLS:,} cells. Give a larger `alpha` or "
                "`l1_ratio`, or screen the columns."
            )
        own, taken = places[places < len(self.scale)], np.ones((len(places), self.X.shape[0]))
        is_run = len(own) and own[-1] - own[0] == len(own) - 1
        part = (
            dense(read(self.X, columns=slice(own[0], own[-1] + 1)))
            if is_run
            else take_columns(self.X, own)
        )
        taken[: len(own)] = (part.T - self.centre[own, None]) * self.scale[own, None]
        return taken

    def block(self, places: np.ndarray, may_be_sparse: bool) -> tuple[Block, np.ndarray]:
        """For a kernel. Sparse columns are not centred: the second array is what that adds."""
        own, shifts = places[places < len(self.scale)], np.zeros(len(places))
        if may_be_sparse and self.held is None and is_sparse(self.X):
            from scipy import sparse

            Z = self.X[:, own] @ sparse.diags(self.scale[own])
            if SPARSE_BELOW * Z.shape[0] * len(own) > Z.nnz:
                shifts[: len(own)] = self.centre[own] * self.scale[own]
                ones = sparse.csc_matrix(np.ones((Z.shape[0], len(places) - len(own))))
                return sparse_block(sparse.hstack([Z, ones], "csc")), shifts
        return Block(self.take(places)), shifts

    def cross(self, pulls: np.ndarray) -> np.ndarray:
        """pulls Z, for pulls with a column for each row."""
        if self.held is not None:
            blocks = spans(max(self.count, 1), max(256, 16 * BLOCK_CELLS // max(pulls.size, 1)))
            parts = [self.held[span].T for span in blocks]
            return np.hstack(Pool(self.pool.n_jobs).map(partial(_times, pulls), parts))
        if is_sparse(self.X):
            product = _times(pulls, self.X)
        else:
            size = max(1, 4 * BLOCK_CELLS // self.X.shape[0])
            product = np.hstack(
                self.pool.map_matrix(partial(_times, pulls), self.X, axis=1, size=size)
            )
        sums = pulls.sum(axis=1, keepdims=True)
        return np.hstack(
            [(product - sums * self.centre) * self.scale, sums[:, : int(self.intercept)]]
        )

    def coefficients(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes and the intercept in X's own units. The terms run along the last axis."""
        slopes = theta[..., : len(self.scale)] * self.scale
        return slopes, theta[..., len(self.scale) :].sum(axis=-1) - slopes @ self.centre


def _times(pulls: np.ndarray, X: Any) -> np.ndarray:
    return np.asarray(pulls @ X)


@dataclass(frozen=True, eq=False)
class RowSpace:
    """A pure ridge solution lies in the rows' span, so n columns can stand for all."""

    whole: Columns
    columns: Columns
    dual: np.ndarray

    @classmethod
    def of(cls, whole: Columns) -> Self:
        n, penalised = whole.X.shape[0], whole.penalised
        places, kernel = np.flatnonzero(penalised), np.zeros((n, n))
        for span in spans(len(places), max(n, 4 * BLOCK_CELLS // n)):
            kernel += (part := whole.take(places[span])).T @ part
        values, vectors = np.linalg.eigh(kernel)
        kept = values > 1e-13 * values[-1]
        roots, vectors = np.sqrt(values[kept, None]), vectors[:, kept].T
        Z = np.vstack([vectors * roots, whole.take(np.flatnonzero(~penalised))])
        return cls(whole, Columns.given(Z, np.arange(len(Z)) >= len(roots)), vectors / roots)

    def expanded(self, theta: np.ndarray) -> np.ndarray:
        """The whole's terms, from rows of its own."""
        terms = self.whole.cross(theta[:, : len(self.dual)] @ self.dual)
        terms[:, ~self.whole.penalised] = theta[:, len(self.dual) :]
        return terms
