"""What screening found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from steadfit.base.matrix import Matrix
from steadfit.base.result import Result
from steadfit.base.words import counted, listing
from steadfit.screening.iterations import ROUNDS, SPREAD, best
from steadfit.screening.problem import Problem
from steadfit.screening.significance.permutation import Significance

MOST_LISTED = 100_000
INDEX_NAMES = {
    "mv": "mean-variance (MV) index",
    "ad": "Anderson–Darling (AD) index",
    "ks": "Kolmogorov–Smirnov (KS) index",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Screening(Result):
    """`selected` holds column positions, best first, and `scores` every marginal index."""

    title: ClassVar[str] = "Feature screening"
    captions: ClassVar[dict[str, str]] = {
        "ranking": "The kept features, best first. The score, p-value and q-value describe each "
        "feature on its own, so one found by conditioning may have a large p-value. Round 0 is "
        "the first look at each feature; later rounds look at it given others.",
        "classes": "The number of rows in each class.",
        "marginal_scores": f"Every feature on its own, or the top {MOST_LISTED:,} of more.",
    }

    selected: np.ndarray
    rounds: np.ndarray
    scores: np.ndarray
    problem: Problem
    significance: Significance
    fdr: float | None

    @property
    def p_values(self) -> np.ndarray:
        """Of every column's marginal score. Computed on first use."""
        return self.significance.p_values

    @property
    def q_values(self) -> np.ndarray:
        return self.significance.q_values

    @property
    def names(self) -> list[str]:
        """The kept columns' names, best first."""
        return self.problem.features.labels(self.selected)

    @cached_property
    def found_by(self) -> np.ndarray:
        """For each kept column, "marginal" if its own score would have kept it, or else how."""
        own = np.isin(self.selected, best(self.scores, max(len(self.selected), 1)))
        otherwise = np.where(self.rounds == SPREAD, "spread", "conditioning")
        return np.where(own | (self.rounds == 0), "marginal", otherwise)

    def transform(self, X: Any) -> Matrix:
        """The kept columns of new data, best first."""
        return self.problem.features.schema(self.selected).select(X)

    def ranking(self) -> pd.DataFrame:
        table = self._marginal_table(self.selected)
        return table.assign(round=np.maximum(self.rounds, 0), found_by=self.found_by)

    def headline(self) -> dict[str, pd.DataFrame]:
        return {"ranking": self.ranking()}

    def tables(self) -> dict[str, pd.DataFrame]:
        sizes = self.problem.class_sizes
        return self.headline() | {
            "classes": pd.DataFrame({"class": list(map(str, sizes)), "rows": list(sizes.values())}),
            "marginal_scores": self._marginal_table(best(self.scores, MOST_LISTED)),
        }

    def _marginal_table(self, columns: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rank": np.arange(1, len(columns) + 1),
                "feature": self.problem.features.labels(columns),
                "score": self.scores[columns],
                "p_value": self.p_values[columns],
                "q_value": self.q_values[columns],
            }
        )

    def findings(self) -> list[str]:
        problem, level = self.problem, self.fdr or 0.05
        found = [
            f"Kept {len(self.selected):,} of {counted(len(self.scores), 'feature')}, screened "
            f"against the {len(problem.classes)} classes of '{problem.target}' in "
            f"{len(problem.labelled):,} rows."
        ]
        rate = f"at a false discovery rate of {100 * level:g}%"
        if discoveries := int((self.q_values <= level).sum()):
            strongest = problem.features.labels(best(self.scores, min(3, discoveries)))
            found.append(
                f"Taken one at a time, {counted(discoveries, 'feature')} "
                f"{'differs' if discoveries == 1 else 'differ'} between the classes {rate}. "
                f"Strongest: {listing(strongest)}."
            )
        else:
            found.append(
                f"Taken one at a time, no feature differs between the classes {rate}. "
                "A place in the ranking is no evidence by itself."
            )
        for how, words in [
            ("conditioning", "only because of the score given other features"),
            ("spread", "for a difference in spread rather than in level"),
        ]:
            if names := [
                name for name, by in zip(self.names, self.found_by, strict=True) if by == how
            ]:
                found.append(f"Kept {words}: {listing(names)}.")
        return found

    def methods(self) -> str:
        settings, problem = self.settings, self.problem
        index, _, kind = settings["method"].partition("-")
        sentences = [
            f"We screened {len(self.scores):,} features against {len(problem.classes)} classes in "
            f"{len(problem.labelled):,} samples with the {INDEX_NAMES[index]}."
        ]
        if settings["slices"]:
            sentences.append("The classes were slices of the target, cut at its quantiles.")
        if index != "ks" and settings["ties"] == "symmetric":
            sentences.append("With ties, it was the mean of the index of x and of −x.")
        if problem.adjusted:
            sentences.append(
                f"Features were turned into normal scores and adjusted for "
                f"{', '.join(problem.adjusted)}: by ranking within the levels of a "
                "categorical covariate, and by least squares for a continuous one."
            )
        if kind == "isis":
            sentences.append(
                f"Features were added {settings['step']} at a time, each time scoring the others' "
                "least-squares residuals on those already chosen."
            )
        if kind == "rerank":
            sentences.append(
                "Features were chosen by their best rank in a marginal ranking, for level or for "
                f"spread, and in up to {ROUNDS} conditional rankings, the k-th of which scored "
                "residuals of normal scores on the top k of the one before. Spread and "
                "conditional scores counted only above a null threshold."
            )
        rule = f"with q ≤ {settings['fdr']:g}" if self.fdr else "ranked highest"
        sentences.append(
            f"We kept the {counted(len(self.selected), 'feature')} {rule}. P-values of the "
            "marginal scores are by permutation given each feature's ties, with an approximation "
            "in the far tail, and q-values are Benjamini and Hochberg's."
        )
        return " ".join(sentences)
