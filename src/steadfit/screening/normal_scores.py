"""Columns as normal scores Φ⁻¹((rank + ½) / n), adjusted for known covariates if there are any."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from steadfit.base.seeds import stream
from steadfit.screening.kernels.lanes import WIDTH
from steadfit.screening.kernels.ranks import look_up, rank_strips
from steadfit.screening.kernels.strips import centre_within, empty_strips, project_out, to_strips
from steadfit.screening.residuals import orthonormal_basis


@dataclass(frozen=True, eq=False)
class NormalScores:
    """A column's random tie-breaks depend on the seed and its position alone.

    The scores are centred within `batches`, and `covariates` are regressed out.
    """

    n: int
    seed: int
    batches: np.ndarray | None = None
    covariates: np.ndarray | None = None

    @property
    def adjusts(self) -> bool:
        return self.batches is not None or self.covariates is not None

    @property
    def rank_type(self) -> np.dtype:
        return np.min_scalar_type(self.n - 1)

    def ranks(self, columns: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Strips of ranks, a compact form of the scores. A constant column's are all 0."""
        salts = np.zeros((-(-len(positions) // WIDTH), WIDTH), np.int64)
        salts.flat[: len(positions)] = _scramble(positions + self._row_salts[0])
        ranks = np.empty((len(salts), self.n, WIDTH), self.rank_type)
        rank_strips(to_strips(columns).view(np.int64), self._order, self._row_salts, salts, ranks)
        return ranks

    def strips(self, ranks: np.ndarray, basis: np.ndarray | None = None) -> np.ndarray:
        """The scores' residuals on `basis`, which defaults to the covariates'."""
        strips = empty_strips(len(ranks), self.n)
        look_up(self._table, ranks, strips)
        if self.batches is not None:
            centre_within(strips, self.batches)
        if basis is not None or self.covariates is not None:
            project_out(strips, self._own_basis if basis is None else basis)
        return strips

    def basis(self, regressors: np.ndarray) -> np.ndarray:
        """Orthonormal rows that span a constant, the covariates and the regressors."""
        known = [] if self.covariates is None else [self.covariates]
        return orthonormal_basis(np.column_stack([*known, regressors]), self.batches)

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


def _scramble(numbers: np.ndarray) -> np.ndarray:
    """A hash of each int64, by rounds of multiplying and shifting."""
    bits = numbers.astype(np.uint64)
    for _ in range(3):
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(31)
    return bits.view(np.int64)
