"""Passes over all the columns of a matrix, a block at a time, wherever the matrix is kept."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.matrix import Matrix, in_memory, is_sparse, take_columns
from steadfit.screening.kernels.lanes import WIDTH
from steadfit.screening.kernels.strips import project_out, to_columns, to_strips
from steadfit.screening.normal_scores import NormalScores, orthonormal_basis
from steadfit.screening.scoring import Scorer, panels

BLOCK_BYTES = 1 << 24
FEWEST_BLOCKS, SMALLEST_BLOCK_CELLS = 8, 1 << 17
RANKS_SHARE, RANKS_BYTES_ON_DISK = 0.3, 1 << 28  # what keeping the ranks may cost


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns of `matrix` on some `rows` (None: all), and how to score them."""

    matrix: Matrix
    rows: np.ndarray | None
    scorer: Scorer
    normal: NormalScores

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def map(self, function: Callable[[Any, np.ndarray], Any], pool: Pool) -> list:
        """function(part, the positions of its columns) for each block."""
        n = self.matrix.shape[0]
        size = min(BLOCK_BYTES // (n * self.matrix.dtype.itemsize), self.width // FEWEST_BLOCKS)
        if is_sparse(self.matrix) and self.matrix.format == "csr":
            size = self.width // (4 * FEWEST_BLOCKS)  # each cut reads the whole matrix
        size = -(-max(size, SMALLEST_BLOCK_CELLS // n, 1) // WIDTH) * WIDTH
        on_rows = partial(_on_rows, function, self.rows)
        return pool.map_matrix(on_rows, self.matrix, np.arange(self.width), axis=1, size=size)

    def take(self, positions: np.ndarray) -> np.ndarray:
        taken = take_columns(self.matrix, positions)
        return taken if self.rows is None else taken[self.rows]

    def take_normal_scores(self, positions: np.ndarray) -> np.ndarray:
        ranks = self.normal.ranks(self.take(positions), positions)
        return to_columns(self.normal.strips(ranks), len(positions))

    def marginal_scores(self, pool: Pool) -> tuple[np.ndarray, int]:
        """Every column's index, and how many columns have missing cells."""
        scored = self.map(partial(_marginal, self.scorer, self.normal), pool)
        return np.concatenate([scores for scores, _ in scored]), sum(count for _, count in scored)

    def residual_scores(self, chosen: np.ndarray, pool: Pool) -> np.ndarray:
        """The index of each column's least-squares residual on the chosen columns."""
        basis = orthonormal_basis(_mean_filled(self.take(chosen))[0])
        return np.concatenate(self.map(partial(_residual, self.scorer, basis), pool))


class RankedColumns:
    """Passes over the columns' normal scores. The first keeps the ranks, if they are small."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self._kept: list[list[np.ndarray]] | None = None

    def residual_scores(self, chosen: np.ndarray, pool: Pool) -> np.ndarray:
        """The index of each column's normal scores, less their fit on the chosen columns'."""
        return self._scores(self.columns.take_normal_scores(chosen), False, pool)

    def spread_scores(self, pool: Pool) -> np.ndarray:
        """The index of |normal score|, in which a difference in spread is one in location."""
        return self._scores(None, True, pool)

    def _scores(self, regressors: np.ndarray | None, folded: bool, pool: Pool) -> np.ndarray:
        columns = self.columns
        basis = None if regressors is None else columns.normal.basis(regressors)
        score = partial(_score_ranks, columns.scorer, columns.normal, basis, folded)
        if self._kept is not None:
            scored = pool.map(score, self._kept)
        else:
            keep = self._affordable(pool)
            blocks = columns.map(partial(_rank_and_score, columns.normal, score, keep), pool)
            scored = [scores for scores, _ in blocks]
            self._kept = [ranks for _, ranks in blocks] if keep else None
        return np.concatenate(scored)[: columns.width]

    def _affordable(self, pool: Pool) -> bool:
        matrix, normal = self.columns.matrix, self.columns.normal
        needed = normal.n * self.columns.width * normal.rank_type.itemsize
        held = matrix.data if is_sparse(matrix) else matrix
        allowed = RANKS_SHARE * held.nbytes if in_memory(matrix) else RANKS_BYTES_ON_DISK
        return pool.client is None and needed <= allowed


def _on_rows(function: Callable, rows: np.ndarray | None, part: Any, positions: np.ndarray) -> Any:
    return function(part if rows is None else part[rows], positions)


def _ranks(normal: NormalScores, part: Any, positions: np.ndarray) -> Iterator[np.ndarray]:
    return (normal.ranks(columns, positions[span]) for span, columns in panels(part))


def _score_ranks(
    scorer: Scorer, normal: NormalScores, basis: np.ndarray | None, folded: bool, ranks: Any
) -> np.ndarray:
    scores = []
    for panel in ranks:
        strips = normal.strips(panel, basis)
        scores.append(scorer.strips(np.abs(strips, out=strips) if folded else strips))
    return np.concatenate(scores)


def _rank_and_score(
    normal: NormalScores, score: Callable, keep: bool, part: Any, positions: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray] | None]:
    ranks = _ranks(normal, part, positions)
    kept = list(ranks) if keep else None
    return score(kept or ranks), kept


def _marginal(
    scorer: Scorer, normal: NormalScores, part: Any, positions: np.ndarray
) -> tuple[np.ndarray, int]:
    if not normal.adjusts:
        return scorer.part(part)
    scores = _score_ranks(scorer, normal, None, False, _ranks(normal, part, positions))
    incomplete = sum(np.isnan(columns).any(axis=0).sum() for _, columns in panels(part))
    return scores[: len(positions)], int(incomplete)


def _residual(scorer: Scorer, basis: np.ndarray, part: Any, positions: np.ndarray) -> np.ndarray:
    scores = np.empty(len(positions))
    for span, columns in panels(part):
        filled, missing = _mean_filled(columns)
        strips = to_strips(_in_moderate_units(filled))
        project_out(strips, basis)
        if missing is None:
            scores[span] = scorer.strips(strips)[: columns.shape[1]]
        else:
            residuals = np.where(missing, np.nan, to_columns(strips, columns.shape[1]))
            scores[span] = scorer.part(residuals)[0]
    return scores


def _in_moderate_units(columns: np.ndarray) -> np.ndarray:
    """Sorting keys keep only part of the exponent. The first rows show whether that matters."""
    sizes = np.abs(columns[:4].astype(float))
    if not ((sizes > 0) & ((sizes < 1e-30) | (sizes > 1e30))).any():
        return columns
    return np.ldexp(columns, -np.frexp(np.abs(columns).max(axis=0))[1])


def _mean_filled(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The columns with their means in the cells that are not finite, and those cells if any."""
    finite = np.isfinite(columns)
    if finite.all():
        return columns, None
    means = np.sum(columns, axis=0, where=finite, dtype=float) / np.maximum(finite.sum(axis=0), 1)
    return np.where(finite, columns, means), ~finite
