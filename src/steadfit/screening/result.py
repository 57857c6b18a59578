"""What screening found."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.matrix import Matrix
from steadfit.base.result import Result
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import counted, listing
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.screening.indices import INDICES
from steadfit.screening.iterations import ROUNDS, SPREAD, best
from steadfit.screening.problem import Problem
from steadfit.screening.significance.permutation import Significance

MOST_LISTED, LABELLED = 100_000, 3
FOUND_BY = {
    "marginal": ("kept on its own score", style.BLUE, "o"),
    "conditioning": ("found only by conditioning", style.RED, "D"),
    "spread": ("found by its spread", style.GREEN, "s"),
}


class Screening(Result):
    """`selected`, `scores`, `p_values` and `q_values` go by the columns of the X that was passed.

    `kept` and `marginal` go by its features, in which an ID is left out and text is coded 0/1.
    """

    title = "Feature screening"

    kept: np.ndarray
    rounds: np.ndarray
    marginal: np.ndarray
    problem: Problem
    significance: Significance
    fdr: float | None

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
        """Of every column's marginal score. Computed on first use."""
        return self.problem.features.by_column(self.significance.p_values, np.minimum, 1)

    @property
    def q_values(self) -> np.ndarray:
        return self.problem.features.by_column(self.significance.q_values, np.minimum, 1)

    @property
    def names(self) -> list[str]:
        """The kept columns' names, best first."""
        return self.problem.features.labels(self.kept)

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
        table = self._marginal_table(self.kept)
        return table.assign(round=np.maximum(self.rounds, 0), found_by=self.found_by)

    def sections(self) -> list[Section]:
        caption = (
            "The marginal index of each feature, in the order of the file. Features above the "
            "dashed line, if there is one, have a q-value of 0.05 or less."
        )
        chart = Chart("scores", "Every feature's score", caption, partial(_draw_scores, self))
        kept = dict(zip(self.kept.tolist(), self.names, strict=True))
        own = Section(self._tables(), self._findings(), self._methods(), [chart])
        return [own, self.problem.outcome.section(self.significance.columns, kept)]

    def _tables(self) -> Iterator[Table]:
        caption = (
            "The kept features, best first. The score, p-value and q-value describe each "
            "feature on its own, so one found by conditioning may have a large p-value. Round 0 is "
            "the first look at each feature; later rounds look at it given others."
        )
        yield Table("ranking", caption, self.ranking())
        caption = f"Every feature on its own, or the top {MOST_LISTED:,} of more."
        listed = best(self.marginal, MOST_LISTED)
        yield Table("marginal_scores", caption, self._marginal_table(listed))

    def _marginal_table(self, columns: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rank": np.arange(1, len(columns) + 1),
                "feature": self.problem.features.labels(columns),
                **self.problem.features.described(columns),
                "score": self.marginal[columns],
                "p_value": self.significance.p_values[columns],
                "q_value": self.significance.q_values[columns],
            }
        )

    def _findings(self) -> Iterator[str]:
        outcome, level = self.problem.outcome, self.fdr or 0.05
        what, relation = outcome.words
        yield (
            f"Kept {len(self.kept):,} of {counted(len(self.marginal), 'feature')}, screened "
            f"against the {what} of '{outcome.name}' in {len(outcome.rows):,} rows."
        )
        rate = f"{relation} at a false discovery rate of {100 * level:g}%"
        if discoveries := int((self.significance.q_values <= level).sum()):
            strongest = self.problem.features.labels(best(self.marginal, min(3, discoveries)))
            yield (
                f"Taken one at a time, {counted(discoveries, 'feature')} "
                f"{'differs' if discoveries == 1 else 'differ'} {rate}. "
                f"Strongest: {listing(strongest)}."
            )
        else:
            yield (
                f"Taken one at a time, no feature differs {rate}. "
                "A place in the ranking is no evidence by itself."
            )
        for how, words in [
            ("conditioning", "only because of the score given other features"),
            ("spread", "for a difference in spread rather than in level"),
        ]:
            if names := self.problem.features.labels(self.kept[self.found_by == how]):
                yield f"Kept {words}: {listing(names)}."

    def _methods(self) -> Iterator[str]:
        options, outcome, index = self.options, self.problem.outcome, INDICES[self.options.index]
        yield (
            f"We screened {len(self.marginal):,} features against {outcome.words[0]} in "
            f"{len(outcome.rows):,} samples with the {index.title}."
        )
        if not index.form.largest and options.ties == "symmetric":
            yield "With ties, it was the mean of the index of x and of −x."
        if self.problem.adjusted:
            yield (
                f"Features were turned into normal scores and adjusted for "
                f"{', '.join(self.problem.adjusted)}: by ranking within the levels of a "
                "categorical covariate, and by least squares for a continuous one."
            )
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
        rule = f"with q ≤ {self.fdr:g}" if self.fdr else "ranked highest"
        yield (
            f"We kept the {counted(len(self.kept), 'feature')} {rule}. P-values of the "
            "marginal scores are by permutation given each feature's ties, with an approximation "
            "in the far tail, and q-values are Benjamini and Hochberg's."
        )


def _draw_scores(result: Screening) -> Figure:
    figure, axes = style.figure()
    scores, kept = result.marginal, result.kept
    shown = style.visible(np.arange(len(scores)), scores)
    axes.scatter(shown + 1, scores[shown], s=5, color=style.PALE, linewidths=0, label="not kept")
    for how, (label, colour, marker) in FOUND_BY.items():
        if len(own := kept[result.found_by == how]):
            axes.scatter(own + 1, scores[own], s=18, color=colour, marker=marker, label=label)
    if (significant := result.significance.q_values <= 0.05).any():
        style.reference_line(axes, y=scores[significant].min())
    placed: list[np.ndarray] = []
    for column, name in zip(kept[:LABELLED], result.names, strict=False):
        at = np.array([column / len(scores), scores[column] / (scores.max() or 1)])
        if all((np.abs(at - other) > (0.25, 0.06)).any() for other in placed):
            placed.append(at)
            axes.annotate(
                style.short(name, 20),
                (column + 1, scores[column]),
                xytext=(-4 if at[0] > 0.8 else 4, 4),
                textcoords="offset points",
                ha="right" if at[0] > 0.8 else "left",
                fontsize=8,
            )
    axes.margins(y=0.08)
    axes.locator_params("x", nbins=6, integer=True, steps=None)
    axes.set(xlabel="Feature", ylabel=f"{result.options.index.upper()} index")
    style.legend(figure)
    return figure
