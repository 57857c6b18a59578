"""The p-values and effects of a screening, computed on first use, when X is read again."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.matrix import packed_form
from steadfit.screening.depth import Depth, find_depth
from steadfit.screening.iterations import best
from steadfit.screening.outcomes.outcome import Outcome
from steadfit.screening.passes import Columns
from steadfit.screening.problem import Problem
from steadfit.screening.scale import Scale, find_scale
from steadfit.screening.scoring import Scored, Scorer
from steadfit.stats.multiple_testing import benjamini_hochberg

CHECKED = 16


@dataclass(frozen=True, eq=False)
class Evidence:
    """`marginal` is what scoring the columns gave, if they have been scored."""

    problem: Problem
    columns: Columns
    marginal: Scored | None
    given_pool: Pool

    @property
    def pool(self) -> Pool:
        """Without a client that has since been closed."""
        pool = self.given_pool
        closed = pool.client is not None and pool.client.status != "running"
        return replace(pool, client=None) if closed else pool

    @cached_property
    def scale(self) -> Scale:
        if packed_form(self.columns.matrix) is not None:
            return Scale(genotypes=True)
        options = self.problem.options
        return find_scale(self.columns.matrix, options.scale, options.depth is True)

    @cached_property
    def depth(self) -> Depth | None:
        wanted, outcome = self.problem.options.depth, self.problem.outcome
        if wanted is False or not self.scale.counts:
            return None
        return find_depth(self.columns, self.scale, outcome.groups, wanted is True, self.pool)

    @cached_property
    def at_equal_depth(self) -> Columns:
        return replace(self.columns, transform=self.depth)

    @property
    def shown(self) -> Columns:
        """What effects are read from: normalised values as they are, raw counts at equal depth."""
        return self.columns if self.scale.normalised else self.at_equal_depth

    @cached_property
    def tested(self) -> Scored:
        marginal = self.marginal
        if marginal is not None and marginal.p_values is not None and self.depth is None:
            return marginal
        self._check(self._leaders)
        tested = self.at_equal_depth.scored(self.columns.scorer.test, self.pool)
        if marginal is not None and self.depth is None:
            self._check(np.flatnonzero(~_agree(tested.scores, marginal.scores))[:CHECKED])
        return tested

    @property
    def p_values(self) -> np.ndarray:
        assert self.tested.p_values is not None
        return self.tested.p_values

    @cached_property
    def q_values(self) -> np.ndarray:
        return benjamini_hochberg(self.p_values)

    def strongest(self, among: np.ndarray) -> np.ndarray:
        """These columns by p-value, and then by score."""
        return among[np.lexsort((-self.tested.scores[among], self.p_values[among]))]

    @cached_property
    def least_p_value(self) -> float:
        """That of a feature which follows the outcome perfectly."""
        contrasts = self.columns.scorer.row_contrasts
        ordered = self.problem.outcome.identities(self.problem.outcome.rows)
        ideal = np.column_stack([ordered, contrasts[:, -1], np.sign(contrasts[:, -1].round(9))])
        p_values = self.columns.scorer.test(ideal).p_values
        assert p_values is not None
        return float(min(p_values.min(), self.p_values.min()))

    def effects(self, positions: np.ndarray) -> pd.DataFrame:
        """The outcome's effect sizes for these columns, in their order."""
        if not len(positions):
            return self.effects(np.zeros(1, int)).iloc[:0]
        self._check(self._leaders)
        order, columns = np.argsort(positions), self.shown
        measure = partial(_effects, self.problem.outcome, columns.scorer, self.scale)
        found = pd.concat(columns.map_some(measure, positions[order], self.pool))
        return found.iloc[np.argsort(order)].reset_index(drop=True)

    @cached_property
    def _leaders(self) -> np.ndarray:
        return np.empty(0, int) if self.marginal is None else best(self.marginal.scores, CHECKED)

    def _check(self, positions: np.ndarray) -> None:
        if self.marginal is None or not len(positions):
            return
        now = self.columns.scorer.marginal(self.columns.take(positions)).scores
        if not _agree(now, self.marginal.scores[positions]).all():
            raise InputError(
                "X has changed since it was screened, and p-values and effects are computed on "
                "first use. Screen it again, or read its tables before changing it."
            )


def _agree(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.abs(scores - others) <= 1e-6 * others + 1e-11


def _effects(outcome: Outcome, scorer: Scorer, scale: Scale, part: Any, _: Any) -> pd.DataFrame:
    return pd.DataFrame(outcome.effects(scorer, scale, part))
