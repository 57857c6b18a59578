"""Scores of columns given a few chosen others, and for their spread."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.matrix import in_memory, is_sparse
from steadfit.screening.kernels.strips import project_out, to_columns, to_strips
from steadfit.screening.normal_scores import NormalScores
from steadfit.screening.passes import Columns
from steadfit.screening.residuals import orthonormal_basis
from steadfit.screening.scoring import Scorer, panels

RANKS_SHARE, RANKS_BYTES_ON_DISK = 0.3, 1 << 28  # what keeping the ranks may cost
SHORTLIST_SHARE = 25
"""Each criterion shortlists one in this many of the columns that a scorer can take."""


def normal_scores(columns: Columns, positions: np.ndarray) -> np.ndarray:
    ranks = columns.normal.ranks(columns.take(positions), positions)
    return to_columns(columns.normal.strips(ranks), len(positions))


def residuals_given(columns: Columns, positions: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Normal scores less their fit on the chosen columns'. A chosen one is given the rest."""
    both = normal_scores(columns, np.r_[positions, chosen])
    residuals, given = both[:, : len(positions)], both[:, len(positions) :]
    left_out = np.where(np.isin(positions, chosen), positions, -1)
    for position in np.unique(left_out):
        basis, own = columns.normal.basis(given[:, chosen != position]), left_out == position
        residuals[:, own] -= basis.T @ (basis @ residuals[:, own])
    residuals[:, np.abs(residuals).max(axis=0) < 1e-9] = 0
    return residuals


class RawColumns:
    """Passes over the columns' own values, as the published iteration makes them."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns

    def residual_scores(self, chosen: np.ndarray, pool: Pool) -> np.ndarray:
        """The index of each column's least-squares residual on the chosen columns."""
        columns = self.columns
        basis = orthonormal_basis(_mean_filled(columns.take(chosen))[0])
        return np.concatenate(columns.map(partial(_residual, columns.scorer, basis), pool))


class RankedColumns:
    """Passes over the columns' normal scores. The first keeps the ranks, if they are small."""

    def __init__(self, columns: Columns) -> None:
        self.columns, self._positions = columns, np.arange(columns.width)
        self._kept: list[tuple[int, list[np.ndarray]]] | None = None

    def shortlist(self, marginal: np.ndarray, chosen: np.ndarray, count: int, pool: Pool) -> None:
        """Narrow later passes to `count` columns by each of some quick linear criteria.

        These are the marginal score, spread, and correlation given the first 1, 2, … of `chosen`.
        """
        columns, normal = self.columns, self.columns.normal
        outcome = orthonormal_basis(columns.scorer.row_contrasts)[1:]
        nested = np.linalg.qr(normal_scores(columns, chosen))[0].T
        criteria = np.hstack(columns.map(partial(_linear_criteria, normal, outcome, nested), pool))
        best = [np.argpartition(-each, count)[:count] for each in (marginal, *criteria)]
        self._positions, self._kept = np.union1d(best, chosen), None

    def residual_scores(self, chosen: np.ndarray, pool: Pool) -> np.ndarray:
        """The index of each column's normal scores, less their fit on the chosen columns'."""
        return self._scores(normal_scores(self.columns, chosen), False, pool)

    def spread_scores(self, pool: Pool) -> np.ndarray:
        """The index of |normal score|, in which a difference in spread is one in location."""
        return self._scores(None, True, pool)

    def _scores(self, regressors: np.ndarray | None, folded: bool, pool: Pool) -> np.ndarray:
        columns, positions = self.columns, self._positions
        basis = None if regressors is None else columns.normal.basis(regressors)
        score = partial(_score_ranks, columns.scorer, columns.normal, basis, folded)
        if self._kept is not None:
            scored = replace(pool, client=None).map(score, self._kept)
        else:
            keep = self._affordable(pool)
            first = partial(_rank_and_score, columns.normal, score, keep)
            whole = len(positions) == columns.width
            blocks = columns.map(first, pool) if whole else columns.map_some(first, positions, pool)
            scored = [scores for scores, _ in blocks]
            self._kept = [ranks for _, ranks in blocks] if keep else None
        scores = np.zeros(columns.width)
        scores[positions] = np.concatenate(scored)
        return scores

    def _affordable(self, pool: Pool) -> bool:
        matrix, normal = self.columns.matrix, self.columns.normal
        needed = normal.n * len(self._positions) * normal.rank_type.itemsize
        held = matrix.data if is_sparse(matrix) else matrix
        allowed = (
            max(RANKS_SHARE * held.nbytes, 1 << 26) if in_memory(matrix) else RANKS_BYTES_ON_DISK
        )
        shortlisted = len(self._positions) < self.columns.width
        return (pool.client is None or shortlisted) and needed <= allowed


def _ranks(normal: NormalScores, part: Any, positions: np.ndarray) -> Iterator[np.ndarray]:
    return (normal.ranks(columns, positions[span]) for span, columns in panels(part))


def _linear_criteria(
    normal: NormalScores, outcome: np.ndarray, nested: np.ndarray, part: Any, at: np.ndarray
) -> np.ndarray:
    """[criterion, column]: the outcome's squared correlation with |z|, and with each residual."""
    found, d, overlap = [], len(outcome), outcome @ nested.T
    both = np.vstack([outcome, nested])
    for ranks in _ranks(normal, part, at):
        z = normal.strips(ranks)[:, :-1]
        products, squares = both @ z, np.einsum("snw,snw->sw", z, z)
        spread = ((outcome @ np.abs(z, out=z)) ** 2).sum(axis=1) / (squares + 1e-9)
        explained = np.cumsum(overlap.T[:, :, None] * products[:, d:, None], axis=1)
        left = squares[:, None] - np.cumsum(products[:, d:] ** 2, axis=1)
        given = ((products[:, None, :d] - explained) ** 2).sum(axis=2) / (np.abs(left) + 1e-9)
        criteria = np.concatenate([spread[:, None], given], axis=1)
        found.append(criteria.transpose(1, 0, 2).reshape(len(nested) + 1, -1))
    return np.hstack(found)[:, : len(at)].astype(np.float32)


def _score_ranks(
    scorer: Scorer, normal: NormalScores, basis: np.ndarray | None, folded: bool, block: tuple
) -> np.ndarray:
    width, ranks = block
    scores = []
    for panel in ranks:
        strips = normal.strips(panel, basis)
        scores.append(scorer.strips(np.abs(strips, out=strips) if folded else strips))
    return np.concatenate(scores)[:width]


def _rank_and_score(
    normal: NormalScores, score: Callable, keep: bool, part: Any, positions: np.ndarray
) -> tuple[np.ndarray, tuple | None]:
    ranks = _ranks(normal, part, positions)
    block = len(positions), list(ranks) if keep else ranks
    return score(block), block if keep else None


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
            scores[span] = scorer.marginal(residuals).scores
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
