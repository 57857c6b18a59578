"""Columns as normal scores Φ⁻¹((rank + ½) / n), adjusted for known covariates if there are any."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from steadfit.base.seeds import stream
from steadfit.screening.kernels.lanes import WIDTH
from steadfit.screening.kernels.ranks import look_up, rank_strips
from steadfit.screening.kernels.strips import empty_strips, project_out, to_strips


@dataclass(frozen=True, eq=False)
class NormalScores:
    """A column's random tie-breaks depend on the seed and its position alone.

    `strata` are the rows of each batch, which are ranked among themselves so that a batch may
    shift, stretch or bend a feature. `covariates` are regressed out.
    """

    n: int
    seed: int
    strata: tuple[np.ndarray, ...] = ()
    covariates: np.ndarray | None = None

    @property
    def adjusts(self) -> bool:
        return bool(self.strata) or self.covariates is not None

    @property
    def rank_type(self) -> np.dtype:
        return np.min_scalar_type(self.n - 1)

    def ranks(self, columns: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Strips of ranks, a compact form of the scores. A constant column's are all 0."""
        salts = np.zeros((-(-len(positions) // WIDTH), WIDTH), np.int64)
        salts.flat[: len(positions)] = _scramble(positions + self._row_salts[0])
        if not self.strata:
            return self._rank(columns, self._order, self._row_salts, salts)
        ranks = np.empty((len(salts), self.n, WIDTH), self.rank_type)
        varies = np.zeros(salts.shape, bool)
        for rows in self.strata:
            within = self._rank(
                columns[rows], self._order[rows].argsort(), self._row_salts[rows], salts
            )
            lots = _scramble(salts[:, None] * self._row_salts[rows, None]) / 2.0**64 + 0.5
            shares = np.where(within.any(axis=1, keepdims=True), (within + lots) / len(rows), lots)
            ranks[:, rows] = np.minimum(shares * self.n, self.n - 1)
            varies |= within.any(axis=1)
        return ranks * varies[:, None]

    def strips(self, ranks: np.ndarray, basis: np.ndarray | None = None) -> np.ndarray:
        """The scores' residuals on `basis`, which defaults to the covariates'."""
        strips = empty_strips(len(ranks), self.n)
        look_up(self._table, ranks, strips)
        if basis is not None or self.covariates is not None:
            project_out(strips, self._own_basis if basis is None else basis)
        return strips

    def basis(self, regressors: np.ndarray) -> np.ndarray:
        """Orthonormal rows that span a constant, the covariates and the regressors."""
        known = [] if self.covariates is None else [self.covariates]
        return orthonormal_basis(np.column_stack([*known, regressors]))

    def _rank(
        self, columns: np.ndarray, order: np.ndarray, row_salts: np.ndarray, salts: np.ndarray
    ) -> np.ndarray:
        ranks = np.empty((len(salts), len(columns), WIDTH), self.rank_type)
        rank_strips(to_strips(columns).view(np.int64), order, row_salts, salts, ranks)
        return ranks

    @cached_property
    def _own_basis(self) -> np.ndarray:
        return self.basis(np.empty((self.n, 0)))

    @cached_property
    def _table(self) -> np.ndarray:
        return ndtri((np.arange(self.n) + 0.5) / self.n)

    @cached_property
    def _order(self) -> np.ndarray:
        return stream(self.seed, 0).permutation(self.n)

    @cached_property
    def _row_salts(self) -> np.ndarray:
        return stream(self.seed, 1).integers(-(2**63), 2**63, self.n) | 1


def orthonormal_basis(regressors: np.ndarray) -> np.ndarray:
    """Orthonormal rows that span a constant and the regressors, which may be collinear."""
    n = len(regressors)
    varying = regressors[:, np.ptp(regressors, axis=0) > 0]
    centred = (varying - varying.mean(axis=0)) / np.ptp(varying, axis=0)  # so squares stay finite
    design = np.column_stack([np.full(n, n**-0.5), centred / np.linalg.norm(centred, axis=0)])
    directions, lengths, _ = np.linalg.svd(design, full_matrices=False)
    return np.ascontiguousarray(directions[:, lengths > 1e-10].T)


def _scramble(numbers: np.ndarray) -> np.ndarray:
    """A hash of each int64, by rounds of multiplying and shifting."""
    bits = numbers.astype(np.uint64)
    for _ in range(3):
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(31)
    return bits.view(np.int64)
