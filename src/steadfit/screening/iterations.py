"""Which columns to keep: by marginal index, by the published iteration, or by reranking."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.screening.conditional import (
    SHORTLIST_SHARE,
    RankedColumns,
    RawColumns,
    residuals_given,
)
from steadfit.screening.passes import Columns
from steadfit.screening.scoring import Scored

MARGINAL, SPREAD = 0, -1  # conditional rounds count from 1
ROUNDS, SHORTLISTED_AGAIN = 8, 5
# A ranking's entry counts if no more than this many null columns are expected to score as high.
# benchmarks/studies/screening_designs.py measures what these settings find.
CONDITIONAL_CHANCE, SPREAD_CHANCE = 10, 3
CLEAR_CHANCE = 0.01  # and it lifts the column above its marginal place if only so many would


class Selection(NamedTuple):
    """The kept columns, best first, the round that found each, and every column on its own.

    `given` holds the columns that each conditional round was given.
    """

    columns: np.ndarray
    rounds: np.ndarray
    marginal: Scored
    given: Sequence[np.ndarray] = ()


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
    marginal = columns.scored(columns.scorer.marginal, pool)
    return Selection(best(marginal.scores, keep), np.full(keep, MARGINAL), marginal)


def isis(columns: Columns, keep: int, pool: Pool, step: int) -> Selection:
    """Take the top `step`, score the others' residuals on those chosen so far, and repeat."""
    passes = -(-keep // step)
    chosen, _, marginal, _ = sis(columns, min(step, keep), pool.stage(0, passes))
    source = RankedColumns(columns) if columns.normal.adjusts else RawColumns(columns)
    for round_ in range(1, passes):
        residual = source.residual_scores(chosen, pool.stage(round_, passes))
        residual[chosen] = -1
        chosen = np.r_[chosen, best(residual, min(step, keep - len(chosen)))]
    given = [chosen[: k * step] for k in range(1, min(passes, ROUNDS + 1))]
    return Selection(chosen, np.arange(keep) // step, marginal, given)


def rerank(columns: Columns, keep: int, pool: Pool) -> Selection:
    """Keep the columns of best rank in nine rankings, and order them by their best clear score.

    The first ranking is by a column's own score, for level or for spread. Round k = 1 … 8 scores
    normal scores given the top k of the round before. Spread and conditional scores count only
    above the null, so that a round that finds nothing takes no places. Of very many columns, only
    a shortlist is scored in those rounds.
    """
    scorer, passes = columns.scorer, ROUNDS + 4
    marginal = sis(columns, keep, pool.stage(0, passes)).marginal
    ranked, last = RankedColumns(columns), min(ROUNDS, columns.width - 1, scorer.n // 4)

    def shortlist(scores: np.ndarray, stage: int) -> None:
        if columns.width > scorer.widest:
            leaders, count = best(scores, max(last, 1)), scorer.widest // SHORTLIST_SHARE
            ranked.shortlist(marginal.scores, leaders, count, pool.stage(stage, passes))

    def threshold(chance: float) -> float:
        return scorer.null_threshold(min(chance / columns.width, 0.01))

    shortlist(marginal.scores, 1)
    spread = ranked.spread_scores(pool.stage(2, passes))
    by_spread = spread > np.maximum(marginal.scores, threshold(SPREAD_CHANCE))
    own = np.where(by_spread, spread, marginal.scores)
    entries = [
        _Entry(rank, column, own[column], SPREAD if by_spread[column] else MARGINAL)
        for rank, column in enumerate(best(own, keep))
    ]
    scores, least = marginal.scores, threshold(CONDITIONAL_CHANCE)
    given = []
    for k in range(1, last + 1):
        if k == SHORTLISTED_AGAIN:
            shortlist(scores, k + 2)
        given.append(chosen := best(scores, k))
        scores = ranked.residual_scores(
            chosen, pool.stage(k + 2 + (k >= SHORTLISTED_AGAIN), passes)
        )
        scores[chosen] = scorer.marginal(residuals_given(columns, chosen, chosen)).scores
        top = enumerate(best(scores, keep))
        entries += [_Entry(rank, j, scores[j], k) for rank, j in top if scores[j] > least]
    unconditional = {entry.column: entry.round for entry in entries[:keep]}
    rounds: dict[int, int] = {}
    for entry in sorted(entries, key=lambda entry: entry.rank):
        if len(rounds) < keep:
            rounds.setdefault(entry.column, unconditional.get(entry.column, entry.round))
    merit, clear = marginal.scores.copy(), threshold(CLEAR_CHANCE)
    for entry in (entry for entry in entries if entry.score > clear):
        merit[entry.column] = max(merit[entry.column], entry.score)
    order = np.argsort(-merit[kept := np.array(list(rounds))].round(13), kind="stable")
    return Selection(kept[order], np.array(list(rounds.values()))[order], marginal, given)
