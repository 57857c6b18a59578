"""A classifier on screened features, and how well it does on rows that it has not seen."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv

from steadfit.base.columns import row_names
from steadfit.base.result import Result
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import counted, listing
from steadfit.drawing import style
from steadfit.drawing.classes import draw_roc
from steadfit.drawing.style import Figure
from steadfit.screening.classifier.discriminant import CLIPPED
from steadfit.screening.classifier.tuning import INNER_FOLDS, ClassPredictor, HeldOut, Tuned
from steadfit.screening.outcomes.classes import CLASSES_DRAWN, Classes
from steadfit.screening.result import Screening
from steadfit.stats.classes import area_under, confusion, roc_curve


class Classification(Result):
    title = "Screening and classification"

    screening: Screening
    outcome: Classes
    model: Tuned
    held_out: HeldOut

    @property
    def predictor(self) -> ClassPredictor:
        return self.model.predictor

    @property
    def selected(self) -> np.ndarray:
        """The positions of the columns that the final classifier uses."""
        return self.screening.problem.features.places(self.model.columns)

    def predict(self, X: Any) -> np.ndarray:
        return self.predictor.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.predictor.predict_proba(X)

    @property
    def confusion(self) -> np.ndarray:
        """Counts of held-out rows, [true class, predicted class]."""
        predicted, outcome = self.held_out.probabilities.argmax(axis=1), self.outcome
        return confusion(outcome.labels[outcome.rows], predicted, len(outcome.classes))

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(self.confusion.diagonal() / self.confusion.sum(axis=1)))

    @property
    def auc(self) -> float:
        """Of the held-out probabilities: the mean over the classes, each against the rest."""
        return float(self._aucs.mean())

    @cached_property
    def _aucs(self) -> np.ndarray:
        odds, groups = self._log_odds, self.outcome.groups
        return np.array([area_under(roc_curve(x, groups == k)) for k, x in enumerate(odds.T)])

    @property
    def _log_odds(self) -> np.ndarray:
        """Which, unlike probabilities, stay apart near 1."""
        chances = self.held_out.probabilities
        rest = chances @ (1 - np.eye(chances.shape[1]))
        return np.log(chances.clip(1e-300)) - np.log(rest.clip(1e-300))

    @property
    def weights(self) -> pd.DataFrame:
        """The change in the log odds of each class, for one SD of each feature.

        Of two classes it is the later's against the first, and of more against their mean.
        """
        weights, classes = self.predictor.weights, self.outcome.classes
        two = len(classes) == 2
        own = np.diff(weights) if two else weights - weights.mean(axis=1, keepdims=True)
        features, columns = self.screening.problem.features, self.model.columns
        names = ["weight"] if two else [f"weight ({name})" for name in classes]
        keys = {"feature": features.labels(columns), **features.described(columns)}
        return pd.DataFrame(keys | dict(zip(names, own.T, strict=True)))

    @property
    def _independent_share(self) -> float:
        """The subjects, as a share of the rows: what a row is worth if a subject's rows agree."""
        subjects = self.screening.problem.subjects(self.outcome.rows)
        sizes = np.ones(1) if subjects is None else np.unique(subjects, return_counts=True)[1]
        return float(sizes.sum() / (sizes @ sizes))

    def sections(self) -> list[Section]:
        screening, outcome = self.screening.sections()
        caption = "Rows by true and predicted class. The shade is the share of the true class."
        chart = Chart("confusion", "Held-out predictions", caption, partial(_draw_confusion, self))
        methods = chain(screening.methods, outcome.methods, [self._method()])
        caption = "From the held-out probabilities, for each class against the rest."
        roc = Chart("roc", "ROC curve", caption, partial(_draw_roc, self))
        summary = islice(self._tables(), 3)
        own = Section(self._tables(), self._findings(), methods, [chart, roc], summary)
        ranking, charts = islice(screening.tables, 1), chain(screening.charts, outcome.charts)
        return [own, Section(ranking, screening.findings, charts=charts)]

    def _tables(self) -> Iterator[Table]:
        caption = (
            "On held-out rows, with the screening and tuning redone in every fold. The "
            "95% intervals treat rows, or subjects, as independent trials, which understates "
            "the uncertainty a little. Chance is the accuracy of always naming the largest class."
        )
        yield Table("accuracy", caption, self._accuracy())
        names = list(map(str, self.outcome.classes))
        confusion = pd.DataFrame(self.confusion, columns=names)
        confusion.insert(0, "true_class", names, allow_duplicates=True)
        caption = "Held-out rows by their true class (rows) and predicted class (columns)."
        yield Table("confusion", caption, confusion, named=slice(1, None))
        caption = "The share of folds whose classifier used each feature."
        yield Table("stability", caption, self._stability())
        against = f"'{names[1]}'" if len(names) == 2 else "each class, against their mean,"
        caption = f"The change in the log odds of {against} for one SD of each feature."
        yield Table("weights", caption, self.weights)
        caption = "Each row's predicted class when it was held out."
        yield Table("predictions", caption, self._predictions(np.array(names)), per_row=True)

    def _findings(self) -> Iterator[str]:
        overall, counts = self._accuracy().iloc[0], self.confusion
        right, wrong = (
            np.array([counts.trace(), counts.sum() - counts.trace()]) * self._independent_share
        )
        by_luck = betainc(right, wrong + 1, overall.chance) if right else 1
        verdict = "" if by_luck < 0.05 else " That is not clearly better than chance."
        names = self.screening.problem.features.shown(self.model.columns)
        yield (
            f"On rows that it had not seen, the classifier was right {overall.estimate:.1%} of the "
            f"time (95% interval {overall.lower:.1%} to {overall.upper:.1%}), against "
            f"{overall.chance:.1%} for always naming the largest class. Its AUC was "
            f"{self.auc:.2f}.{verdict}"
        )
        yield f"Fitted to all rows, it uses {counted(len(names), 'feature')}: {listing(names)}."

    def _method(self) -> str:
        return (
            f"The top features, winsorised by {CLIPPED:.1%} in each "
            "tail and standardised, entered a linear discriminant whose pooled covariance was "
            "shrunk toward the identity. The number of features "
            f"({len(self.selected)}) and the shrinkage ({self.model.shrinkage:g}) minimised the "
            f"Brier score in {INNER_FOLDS}-fold cross-validation. Accuracy is from "
            f"{self.options.folds} stratified outer folds; screening, scaling and tuning were "
            "repeated within every inner and outer fold."
        ) + (
            " A subject's rows were always in the same fold." if self._independent_share < 1 else ""
        )

    def _accuracy(self) -> pd.DataFrame:
        """Shares correct, with Clopper–Pearson intervals."""
        counts, classes = self.confusion, self.outcome.classes
        right = np.r_[counts.trace(), counts.diagonal()] * self._independent_share
        rows = np.r_[counts.sum(), counts.sum(axis=1)] * self._independent_share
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
        table.loc[len(table)] = ["AUC", self.auc, np.nan, np.nan, np.nan, 0.5]
        return table.reset_index(drop=True)

    def _stability(self) -> pd.DataFrame:
        models = self.held_out.models
        used = np.concatenate([model.columns for model in models])
        columns = pd.unique(np.r_[self.model.columns, used])
        table = pd.DataFrame(
            {
                "feature": self.screening.problem.features.labels(columns),
                "share_of_folds": (used == columns[:, None]).sum(axis=1) / len(models),
                "in_final_model": np.isin(columns, self.model.columns),
            }
        )
        return table.sort_values(
            "share_of_folds", ascending=False, kind="stable", ignore_index=True
        )

    def _predictions(self, names: np.ndarray) -> pd.DataFrame:
        rows, chances = self.outcome.rows, self.held_out.probabilities
        return pd.DataFrame(
            {
                "row": row_names(self.screening.problem.features.rows, rows),
                "fold": self.held_out.folds + 1,
                "class": names[self.outcome.labels[rows]],
                "predicted": names[chances.argmax(axis=1)],
                "probability": chances.max(axis=1),
            }
        )


def _draw_confusion(result: Classification) -> Figure:
    counts = result.confusion
    names = [style.short(name, 16) for name in result.outcome.classes]
    shares = counts / counts.sum(axis=1, keepdims=True)
    figure, axes = style.figure(height=min(1.7 + 0.4 * len(names), 6.5))
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for true, predicted in np.argwhere(counts >= (len(names) > 10)):
        colour = "white" if shares[true, predicted] > 0.6 else style.INK
        count = f"{counts[true, predicted]:,}"
        axes.text(predicted + 0.5, true + 0.5, count, ha="center", va="center", color=colour)
    middles = np.arange(len(names)) + 0.5
    axes.set_xticks(middles, names, rotation=90 * (sum(map(len, names)) > 8 + 4 * len(names)))
    axes.set_yticks(middles, names)
    axes.set(xlabel="Predicted class", ylabel="True class", aspect="equal", ylim=(len(names), 0))
    axes.grid(False)
    return figure


def _draw_roc(result: Classification) -> Figure:
    outcome, odds = result.outcome, result._log_odds
    shown = [1] if len(outcome.classes) == 2 else outcome.largest(CLASSES_DRAWN)
    return draw_roc(
        (outcome.classes[k], result._aucs[k], roc_curve(odds[:, k], outcome.groups == k))
        for k in shown
    )
