"""Which columns to keep: by marginal index, by the published iteration, or by reranking."""

from typing import NamedTuple

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.screening.passes import Columns, RankedColumns

MARGINAL, SPREAD = 0, -1  # conditional rounds count from 1
ROUNDS = 8
# A ranking's entry counts if no more than this many null columns are expected to score as high.
# benchmarks/studies/screening_designs.py measures what these settings find.
CONDITIONAL_CHANCE, SPREAD_CHANCE = 10, 3


class Selection(NamedTuple):
    """The kept columns, best first, the round that found each, and every marginal score."""

    columns: np.ndarray
    rounds: np.ndarray
    scores: np.ndarray
    incomplete: int


class _Entry(NamedTuple):
    rank: int
    column: int
    score: float
    round: int


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the highest scores. Those equal to 13 decimals go in column order."""
    runs = np.arange(0, len(scores), max(len(scores) // (8 * count), 1))
    leaders = np.sort(np.maximum.reduceat(scores, runs))  # the top few bound what can be kept
    contenders = np.flatnonzero(scores >= leaders[-count:][0] - 1e-12)
    return contenders[np.argsort(-scores[contenders].round(13), kind="stable")[:count]]


def sis(columns: Columns, keep: int, pool: Pool) -> Selection:
    scores, incomplete = columns.marginal_scores(pool)
    return Selection(best(scores, keep), np.full(keep, MARGINAL), scores, incomplete)


def isis(columns: Columns, keep: int, pool: Pool, step: int) -> Selection:
    """Take the top `step`, score the others' residuals on those chosen so far, and repeat."""
    passes = -(-keep // step)
    chosen, _, scores, incomplete = sis(columns, min(step, keep), pool.stage(0, passes))
    source = RankedColumns(columns) if columns.normal.adjusts else columns
    for round_ in range(1, passes):
        residual = source.residual_scores(chosen, pool.stage(round_, passes))
        residual[chosen] = -1
        chosen = np.r_[chosen, best(residual, min(step, keep - len(chosen)))]
    return Selection(chosen, np.arange(keep) // step, scores, incomplete)


def rerank(columns: Columns, keep: int, pool: Pool) -> Selection:
    """Keep the columns of best rank in nine rankings, and order them by their best score.

    The first ranking is by a column's own score, for level or for spread. Round k = 1 … 8 scores
    normal scores given the top k of the round before. Spread and conditional scores count only
    above the null, so that a round that finds nothing takes no places.
    """
    scorer, passes = columns.scorer, ROUNDS + 2
    marginal = sis(columns, keep, pool.stage(0, passes))
    ranked = RankedColumns(columns)

    def threshold(chance: float) -> float:
        return scorer.index.null_threshold(scorer.sizes, min(chance / columns.width, 0.01))

    spread = ranked.spread_scores(pool.stage(1, passes))
    by_spread = spread > np.maximum(marginal.scores, threshold(SPREAD_CHANCE))
    own = np.where(by_spread, spread, marginal.scores)
    entries = [
        _Entry(rank, column, own[column], SPREAD if by_spread[column] else MARGINAL)
        for rank, column in enumerate(best(own, keep))
    ]
    scores, least = marginal.scores, threshold(CONDITIONAL_CHANCE)
    for k in range(1, min(ROUNDS, columns.width - 1, len(scorer.labels) // 4) + 1):
        chosen = best(scores, k)
        scores = ranked.residual_scores(chosen, pool.stage(k + 1, passes))
        scores[chosen] = _each_given_the_rest(columns, chosen)
        leaders = enumerate(best(scores, keep))
        entries += [_Entry(rank, j, scores[j], k) for rank, j in leaders if scores[j] > least]
    unconditional = {entry.column: entry.round for entry in entries[:keep]}
    rounds: dict[int, int] = {}
    for entry in sorted(entries, key=lambda entry: entry.rank):
        if len(rounds) < keep:
            rounds.setdefault(entry.column, unconditional.get(entry.column, entry.round))
    by_score = sorted(entries, key=lambda entry: -round(entry.score, 13))
    kept = {entry.column: rounds[entry.column] for entry in by_score if entry.column in rounds}
    return marginal._replace(columns=np.array(list(kept)), rounds=np.array(list(kept.values())))


def _each_given_the_rest(columns: Columns, chosen: np.ndarray) -> np.ndarray:
    """Score each chosen column on its residual against the others, so that it can drop out."""
    residuals = (normal_scores := columns.take_normal_scores(chosen)).copy()
    for place in range(len(chosen)):
        basis = columns.normal.basis(np.delete(normal_scores, place, axis=1))
        residuals[:, place] -= basis.T @ (basis @ normal_scores[:, place])
    residuals[:, np.abs(residuals).max(axis=0) < 1e-9] = 0
    return columns.scorer.part(residuals)[0]
