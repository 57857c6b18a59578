"""A classifier on screened features, and how well it does on rows that it has not seen."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import bdtrc, betaincinv

from steadfit.base.result import Result
from steadfit.base.words import counted, listing
from steadfit.screening.classifier.discriminant import CLIPPED
from steadfit.screening.classifier.tuning import INNER_FOLDS, ClassPredictor, HeldOut, Tuned
from steadfit.screening.result import Screening


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Classification(Result):
    title: ClassVar[str] = "Screening and classification"
    captions: ClassVar[dict[str, str]] = Screening.captions | {
        "accuracy": "On held-out rows, with the screening and tuning redone in every fold. The "
        "95% intervals treat the rows as independent trials, which understates the uncertainty "
        "a little. Chance is the accuracy of always naming the largest class.",
        "confusion": "Held-out rows by their true class (rows) and predicted class (columns).",
        "stability": "The share of folds whose classifier used each feature.",
        "predictions": "Each row's predicted class when it was held out.",
    }
    matrices: ClassVar[tuple[str, ...]] = ("confusion",)
    per_row: ClassVar[tuple[str, ...]] = ("predictions",)

    screening: Screening
    model: Tuned
    held_out: HeldOut

    @property
    def predictor(self) -> ClassPredictor:
        return self.model.predictor

    @property
    def selected(self) -> np.ndarray:
        """The positions of the columns that the final classifier uses."""
        return self.model.columns

    def predict(self, X: Any) -> np.ndarray:
        return self.predictor.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.predictor.predict_proba(X)

    @property
    def confusion(self) -> np.ndarray:
        """Counts of held-out rows, [true class, predicted class]."""
        problem = self.screening.problem
        counts = np.zeros((len(problem.classes),) * 2, int)
        predicted = self.held_out.probabilities.argmax(axis=1)
        np.add.at(counts, (problem.labels[problem.labelled], predicted), 1)
        return counts

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(self.confusion.diagonal() / self.confusion.sum(axis=1)))

    def tables(self) -> dict[str, pd.DataFrame]:
        names = list(map(str, self.screening.problem.classes))
        confusion = pd.DataFrame(self.confusion, columns=names)
        confusion.insert(0, "true class", names, allow_duplicates=True)
        return {
            "accuracy": self._accuracy(),
            "confusion": confusion,
            "stability": self._stability(),
            "ranking": self.screening.ranking(),
            "predictions": self._predictions(np.array(names)),
        }

    def headline(self) -> dict[str, pd.DataFrame]:
        return dict(list(self.tables().items())[:3])

    def findings(self) -> list[str]:
        overall, counts = self._accuracy().iloc[0], self.confusion
        by_luck = bdtrc(counts.trace() - 1, counts.sum(), overall.chance)
        verdict = "" if by_luck < 0.05 else " That is not clearly better than chance."
        names = self.screening.problem.features.labels(self.selected)
        return [
            f"On rows that it had not seen, the classifier was right {overall.estimate:.1%} of the "
            f"time (95% interval {overall.lower:.1%} to {overall.upper:.1%}), against "
            f"{overall.chance:.1%} for always naming the largest class.{verdict}",
            f"Fitted to all rows, it uses {counted(len(names), 'feature')}: {listing(names)}.",
            *self.screening.findings(),
        ]

    def methods(self) -> str:
        return (
            f"{self.screening.methods()} The top features, winsorised by {CLIPPED:.1%} in each "
            "tail and standardised, entered a linear discriminant whose pooled covariance was "
            "shrunk toward the identity. The number of features "
            f"({len(self.selected)}) and the shrinkage ({self.model.shrinkage:g}) minimised the "
            f"Brier score in {INNER_FOLDS}-fold cross-validation. Accuracy is from "
            f"{self.settings['folds']} stratified outer folds; screening, scaling and tuning were "
            "repeated within every inner and outer fold."
        )

    def _accuracy(self) -> pd.DataFrame:
        """Shares correct, with Clopper–Pearson intervals."""
        counts, classes = self.confusion, self.screening.problem.classes
        right = np.r_[counts.trace(), counts.diagonal()]
        rows = np.r_[counts.sum(), counts.sum(axis=1)]
        share = right / rows
        errors = np.sqrt(share * (1 - share) / rows)
        table = pd.DataFrame(
            {
                "measure": ["accuracy", *(f"recall of {name}" for name in classes)],
                "estimate": share,
                "std_error": errors,
                "lower": np.where(right > 0, betaincinv(right, rows - right + 1, 0.025), 0),
                "upper": np.where(right < rows, betaincinv(right + 1, rows - right, 0.975), 1),
                "chance": np.r_[rows[1:].max() / rows[0], np.full(len(classes), np.nan)],
            }
        )
        error, chance = np.linalg.norm(errors[1:]) / len(classes), 1 / len(classes)
        balanced = ["balanced accuracy", self.balanced_accuracy, error, np.nan, np.nan, chance]
        table.loc[len(table)] = balanced
        return table

    def _stability(self) -> pd.DataFrame:
        models = self.held_out.models
        used = np.concatenate([model.columns for model in models])
        columns = pd.unique(np.r_[self.selected, used])
        table = pd.DataFrame(
            {
                "feature": self.screening.problem.features.labels(columns),
                "share_of_folds": (used == columns[:, None]).sum(axis=1) / len(models),
                "in_final_model": np.isin(columns, self.selected),
            }
        )
        return table.sort_values(
            "share_of_folds", ascending=False, kind="stable", ignore_index=True
        )

    def _predictions(self, names: np.ndarray) -> pd.DataFrame:
        problem, chances = self.screening.problem, self.held_out.probabilities
        rows, index = problem.labelled, problem.features.rows
        return pd.DataFrame(
            {
                "row": rows + 1
                if index is None or isinstance(index, pd.RangeIndex)
                else index[rows],
                "fold": self.held_out.folds + 1,
                "class": names[problem.labels[rows]],
                "predicted": names[chances.argmax(axis=1)],
                "probability": chances.max(axis=1),
            }
        )
