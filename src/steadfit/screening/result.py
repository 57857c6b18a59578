"""What screening found."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from steadfit.base.matrix import Matrix
from steadfit.base.result import Result
from steadfit.base.section import Section
from steadfit.base.table import Table
from steadfit.base.words import counted, listing
from steadfit.screening import figures, verdicts, wording
from steadfit.screening.effects import odds_ratios
from steadfit.screening.evidence import Evidence
from steadfit.screening.indices import INDICES
from steadfit.screening.iterations import ROUNDS, SPREAD, Selection, best
from steadfit.screening.outcomes.classes import Classes
from steadfit.screening.problem import Problem
from steadfit.screening.scoring import ClassScorer

MOST_LISTED, NAMED = 100_000, 3
INFLATED = 1.1
_PRINTED = [
    "rank",
    "feature",
    "symbol",
    "score",
    "p_value",
    "q_value",
    "direction",
    "auc",
    "log2_fold_change",
    "allele",
    "odds_ratio",
    "correlation",
    "hazard_ratio",
    "found_by",
]


class Screening(Result):
    """`selected`, `scores`, `p_values` and `q_values` go by the columns of the X that was passed.

    `kept` and `marginal` go by its features, in which an ID is left out and text is coded 0/1.
    """

    title = "Feature screening"

    selection: Selection
    evidence: Evidence
    fdr: float | None

    @property
    def problem(self) -> Problem:
        return self.evidence.problem

    @property
    def kept(self) -> np.ndarray:
        return self.selection.columns

    @property
    def rounds(self) -> np.ndarray:
        return self.selection.rounds

    @property
    def marginal(self) -> np.ndarray:
        return self.selection.marginal.scores

    @property
    def selected(self) -> np.ndarray:
        """The kept columns' positions, best first. Text comes once for each level kept."""
        return self.problem.features.places(self.kept)

    @property
    def scores(self) -> np.ndarray:
        """Every column's marginal index. Text has its best level's, and an ID has 0."""
        return self.problem.features.by_column(self.marginal, np.maximum, 0)

    @property
    def p_values(self) -> np.ndarray:
        """Of every column on its own. Computed on first use."""
        return self.problem.features.by_column(self.evidence.p_values, np.minimum, 1)

    @property
    def q_values(self) -> np.ndarray:
        return self.problem.features.by_column(self.evidence.q_values, np.minimum, 1)

    @property
    def names(self) -> list[str]:
        """The kept columns' names, best first."""
        return self.problem.features.labels(self.kept)

    @property
    def level(self) -> float:
        """The false discovery rate."""
        return self.fdr or 0.05

    @cached_property
    def discoveries(self) -> np.ndarray:
        """The features with a q-value within the level, strongest first."""
        return self.evidence.strongest(np.flatnonzero(self.evidence.q_values <= self.level))

    @property
    def inflation(self) -> float:
        """λ: the χ² of the median p-value, over its null value. Constant features do not count."""
        p_values = self.evidence.p_values[self.evidence.tested.scores > 0]
        return float(chdtri(1, np.median(p_values)) / chdtri(1, 0.5)) if len(p_values) else np.nan

    @cached_property
    def found_by(self) -> np.ndarray:
        """For each kept column, "marginal" if its own score would have kept it, or else how."""
        own = np.isin(self.kept, best(self.marginal, max(len(self.kept), 1)))
        otherwise = np.where(self.rounds == SPREAD, "spread", "conditioning")
        return np.where(own | (self.rounds == 0), "marginal", otherwise)

    def transform(self, X: Any) -> Matrix:
        """The kept columns of new data, best first."""
        return self.problem.features.schema(self.kept).select(X)

    def ranking(self) -> pd.DataFrame:
        return self._ranking.copy()

    @cached_property
    def _ranking(self) -> pd.DataFrame:
        table, outcome = self._table(self.kept), self.problem.outcome
        if (
            self.evidence.scale.genotypes
            and isinstance(outcome, Classes)
            and len(outcome.classes) == 2
        ):
            ratios = odds_ratios(self.evidence.columns, outcome.groups, self.kept)
            table.insert(list(table).index("auc") + 1, "odds_ratio", ratios)
        return table.assign(round=np.maximum(self.rounds, 0), found_by=self.found_by)

    @cached_property
    def listed(self) -> tuple[np.ndarray, pd.DataFrame]:
        """The features of the table 'marginal_scores', and that table."""
        columns = best(self.marginal, MOST_LISTED)
        return columns, self._table(columns)

    def _table(self, columns: np.ndarray) -> pd.DataFrame:
        features, evidence = self.problem.features, self.evidence
        return pd.DataFrame(
            {
                "rank": np.arange(1, len(columns) + 1),
                "feature": features.labels(columns),
                **features.described(columns),
                "score": self.marginal[columns],
                "p_value": evidence.p_values[columns],
                "q_value": evidence.q_values[columns],
                **evidence.effects(columns),
            }
        )

    def sections(self) -> list[Section]:
        own = Section(
            self._tables(),
            self._findings(),
            self._methods(),
            figures.charts(self),
            self._summary(),
        )
        shown = self.problem.features.shown(self.kept)
        kept = dict(zip(self.kept.tolist(), shown, strict=True))
        return [own, self.problem.outcome.section(self.evidence.shown, kept)]

    def _leading_tables(self) -> Iterator[Table]:
        evidence = self.evidence
        about = self.problem.outcome.about_effects(evidence.scale, evidence.columns.normal.adjusts)
        caption = (
            "The kept features, best first. The score, p-value and q-value describe each "
            "feature on its own, so one found by conditioning may have a large p-value. Round 0 is "
            f"the first look at each feature; later rounds look at it given others. {about}"
        )
        if "odds_ratio" in self._ranking:
            caption += " The odds ratio of that class is for each copy of the allele."
        yield Table("ranking", caption, self._ranking)
        if evidence.depth and self.fdr is None and len(self.discoveries):
            caption = f"The discoveries at equal depth, strongest first. {about}"
            yield Table("discoveries", caption, self._table(self.discoveries[:MOST_LISTED]))

    def _tables(self) -> Iterator[Table]:
        yield from self._leading_tables()
        caption = f"Every feature on its own, or the top {MOST_LISTED:,} of more."
        yield Table("marginal_scores", caption, self.listed[1])

    def _summary(self) -> Iterator[Table]:
        *_, table = self._leading_tables()
        yield replace(table, frame=table.frame.filter(_PRINTED))

    def _findings(self) -> Iterator[str]:
        outcome, evidence = self.problem.outcome, self.evidence
        what, verb, relation = outcome.words
        yield (
            f"Kept {len(self.kept):,} of {counted(len(self.marginal), 'feature')}, screened "
            f"against the {what} of '{outcome.name}' in {wording.sample(evidence)}."
        )
        rate = f"{relation} at a false discovery rate of {100 * self.level:g}%"
        if count := len(self.discoveries):
            yield (
                f"Taken one at a time, {counted(count, 'feature')} {verb}{'s' * (count == 1)} "
                f"{rate}. Strongest: {self._listing(self.discoveries[:NAMED])}."
            )
        else:
            yield (
                f"Taken one at a time, no feature {verb}s {rate}. "
                "A place in the ranking is no evidence by itself."
            )
            yield from filter(
                None, [wording.too_small(evidence.least_p_value, len(self.marginal), self.level)]
            )
        yield from wording.unequal_depth(evidence)
        if evidence.depth is None:
            yield from self._found_otherwise()
        elif self.fdr is None:
            yield "The scores and the ranking still include depth."
        if evidence.scale.genotypes and len(self.marginal) >= 1000 and self.inflation > INFLATED:
            yield (
                f"The p-values are inflated (λ = {self.inflation:.2f}), as by ancestry or batches. "
                "Adjust for those as covariates before trusting a discovery."
            )

    def _found_otherwise(self) -> Iterator[str]:
        columns, given = self.evidence.columns, self.selection.given
        hidden = verdicts.by_conditioning(
            columns, self.kept[self.found_by == "conditioning"], given
        )
        if len(hidden):
            yield (
                f"Found only given other features, and beyond chance: {self._listing(hidden)}. "
                "What matters may be that feature, or one that goes with it."
            )
        if len(spread := verdicts.by_spread(columns, self.kept[self.found_by == "spread"])):
            yield f"Found by spread rather than level, and beyond chance: {self._listing(spread)}."

    def _listing(self, columns: np.ndarray) -> str:
        return listing(self.problem.features.shown(columns))

    def _methods(self) -> Iterator[str]:
        options, outcome, index = self.options, self.problem.outcome, INDICES[self.options.index]
        plain = isinstance(self.evidence.columns.scorer, ClassScorer)
        components = "location, spread and skew components of the Anderson–Darling statistic"
        statistic = index.title if plain else components
        yield (
            f"We screened {len(self.marginal):,} features against {outcome.tested_as} in "
            f"{len(outcome.rows):,} samples with the {statistic}."
        )
        if plain and not index.form.largest and options.ties == "symmetric":
            yield "With ties, it was the mean of the index of x and of −x."
        yield from wording.design_methods(self.evidence)
        if options.iteration == "isis":
            yield (
                f"Features were added {options.step} at a time, each time scoring the others' "
                "least-squares residuals on those already chosen."
            )
        if options.iteration == "rerank":
            yield (
                "Features were chosen by their best rank in a marginal ranking, for level or for "
                f"spread, and in up to {ROUNDS} conditional rankings, the k-th of which scored "
                "residuals of normal scores on the top k of the one before. Spread and "
                "conditional scores counted only above a null threshold."
            )
            if len(self.marginal) > self.evidence.columns.scorer.widest:
                yield "Those were computed for a shortlist, chosen by partial correlations."
        rule = f"with q ≤ {self.fdr:g}" if self.fdr else "ranked highest"
        test = (
            "the likelihood-ratio form of the Anderson–Darling test, given each feature's ties"
            if plain
            else "the components' weighted χ² law"
        )
        yield (
            f"We kept the {counted(len(self.kept), 'feature')} {rule}. Each feature's p-value is "
            f"from {test}, and q-values are false discovery rates (Benjamini and Hochberg, 1995)."
        )
