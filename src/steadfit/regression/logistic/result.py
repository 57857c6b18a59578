"""A fitted logistic regression, judged on the rows that each fold left out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.display import SUMMARY_ROWS
from steadfit.base.errors import InputError
from steadfit.base.section import Chart
from steadfit.base.table import Table
from steadfit.base.words import brief, listing
from steadfit.drawing import style
from steadfit.drawing.classes import draw_roc
from steadfit.drawing.style import Figure
from steadfit.regression.logistic.predictor import LogisticPredictor
from steadfit.regression.logistic.problem import Problem
from steadfit.regression.options import LogisticOptions
from steadfit.regression.result import Regression
from steadfit.regression.tuning import CHOSEN_BY, Tuning, draw_curve
from steadfit.stats.classes import area_under, confusion, roc_curve

MOST_BINS, ROWS_A_BIN, CLASSES_DRAWN, MOST_BARS = 10, 10, 8, 20
CAPTIONS = {
    "performance": "On rows left out, beside what the classes’ shares alone would give. The "
    "calibration error is the mean gap between predicted and observed shares. The same folds "
    "chose α, which flatters a little.",
    "confusion": "Rows left out, by their true class and their likeliest one.",
    "calibration": "Rows left out, in groups by their predicted probability of a class, with the "
    "share that have it.",
}


class LogisticFit(Regression):
    """`fitted` holds log probabilities by row and class, and `left_out` those from any folds."""

    title = "Logistic regression"
    about_fit = "The penalty α, the lasso’s share of it, and the deviance on the rows fitted."
    weights_are = "each row's share of the likelihood"

    problem: Problem
    options: LogisticOptions
    tuning: Tuning
    fitted: np.ndarray
    left_out: np.ndarray | None

    @property
    def about_coefficients(self) -> str:  # type: ignore[override]
        first, second, *more = self.classes
        odds = "a class’s log odds" if more else f"the log odds of '{second}' against '{first}'"
        return (
            f"The change in {odds} for one unit of each term, and standardised for one SD. The "
            "estimates are shrunken, and have no standard errors."
        )

    @property
    def alpha(self) -> float:
        return float(self.tuning.alpha[0])

    @property
    def classes(self) -> tuple[Any, ...]:
        return self.problem.classes

    @cached_property
    def predictor(self) -> LogisticPredictor:  # type: ignore[override]
        return LogisticPredictor(
            self.problem.features.schema(), self.classes, self.coef, self.intercept
        )

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes`."""
        return self.predictor.predict_proba(X)

    @cached_property
    def _held(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log probabilities, classes and weights of the rows that take part."""
        if self.left_out is None:
            raise InputError(
                "At a given `alpha` no rows are left out. For these figures, give it as `alphas`."
            )
        used = self.problem.precisions > 0
        return self.left_out[used], self.problem.codes[used], self.problem.precisions[used]

    @property
    def _shown(self) -> range:
        """The classes that have coefficients."""
        return range(len(self.classes) == 2, len(self.classes))

    @cached_property
    def _curves(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        logs, codes, weights = self._held
        odds = {k: logs[:, k] - np.logaddexp.reduce(np.delete(logs, k, 1), 1) for k in self._shown}
        return {k: roc_curve(each, codes == k, weights) for k, each in odds.items()}

    @property
    def auc(self) -> float:
        """Held out: the mean over the classes, each against the rest."""
        return float(np.mean(list(map(area_under, self._curves.values()))))

    @property
    def accuracy(self) -> float:
        """Held out."""
        logs, codes, weights = self._held
        return float(np.average(logs.argmax(axis=1) == codes, weights=weights))

    @property
    def confusion(self) -> np.ndarray:
        """Counts of held-out rows, [true class, predicted class]."""
        return confusion(self._held[1], self._held[0].argmax(axis=1), len(self.classes))

    @cached_property
    def calibration(self) -> pd.DataFrame:
        (logs, codes, weights), parts = self._held, []
        count = int(np.clip(len(codes) // ROWS_A_BIN, 2, MOST_BINS))
        for k in self._shown:
            chances = np.exp(logs[:, k])
            edges = np.quantile(chances, np.linspace(0, 1, count + 1)[1:-1])
            group = np.unique(np.searchsorted(edges, chances), return_inverse=True)[1]
            predicted, observed = (
                np.bincount(group, weights * x) / np.bincount(group, weights)
                for x in (chances, codes == k)
            )
            columns = {"n": np.bincount(group), "probability": predicted, "observed": observed}
            parts.append(pd.DataFrame({"class": self.classes[k]} | columns))
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def _performance(self) -> pd.DataFrame:
        (logs, codes, weights), bins = self._held, self.calibration
        shares, members = (
            np.bincount(codes, weights) / weights.sum(),
            np.eye(len(self.classes))[codes],
        )
        brier = np.average((np.exp(logs) - members) ** 2, 0, weights)[self._shown].sum()
        rows = [
            ("AUC", self.auc, 0.5),
            ("accuracy", self.accuracy, shares.max()),
            ("deviance for one row", self.tuning.score[0], -2 * shares @ np.log(shares)),
            ("Brier score", brier, (shares * (1 - shares))[self._shown].sum()),
            (
                "calibration error",
                np.average((bins["probability"] - bins["observed"]).abs(), weights=bins["n"]),
                np.nan,
            ),
        ]
        return pd.DataFrame(rows, columns=["measure", "estimate", "chance"])

    @property
    def _blocks(self) -> dict[str, Any]:
        return {"class": np.array(self.classes, object)} if len(self.classes) > 2 else {}

    @property
    def _standardised(self) -> np.ndarray:
        return self.slopes * self.problem.sd[:, None]

    def _coefficient_columns(self) -> dict[str, Any]:
        columns = {"standardised": self._terms(np.nan, self._standardised)}
        if len(self.classes) > 2:
            return columns
        return {"odds_ratio": self._terms(np.nan, np.exp(self.slopes.clip(-700, 700)))} | columns

    def _fit_columns(self) -> dict[str, Any]:
        own = self.fitted[np.arange(len(self.fitted)), self.problem.codes]
        return {
            "predictors": len(self.coef),
            "l1_ratio": self.options.l1_ratio,
            "alpha": self.alpha,
            "predictors_kept": np.count_nonzero(self.slopes, axis=0),
            "deviance": -2 * self.problem.precisions @ own,
        }

    def _tables(self) -> Iterator[Table]:
        yield from self._judgements()
        yield from super()._tables()

    def _judgements(self) -> Iterator[Table]:
        if self.left_out is None:
            return
        yield Table("performance", CAPTIONS["performance"], self._performance)
        counts = pd.DataFrame(self.confusion, columns=list(map(str, self.classes)))
        counts.insert(0, "true_class", list(map(str, self.classes)), allow_duplicates=True)
        yield Table("confusion", CAPTIONS["confusion"], counts, named=slice(1, None))
        yield Table("calibration", CAPTIONS["calibration"], self.calibration)

    def _summary(self) -> Iterator[Table]:
        table = next(super()._tables())
        frame = table.frame[table.frame["estimate"] != 0]
        if len(frame) > SUMMARY_ROWS:
            frame = frame.sort_values("standardised", key=np.abs, ascending=False, kind="stable")
            table = replace(table, name="coefficients, largest first")
        yield replace(table, frame=frame)
        yield from (each for each in self._judgements() if each.name != "calibration")

    def _outcome(self, target: int) -> list[str]:
        name, kept = self.problem.outputs[0], np.count_nonzero(self.slopes.any(axis=1))
        of = (
            f"'{self.classes[1]}' against '{self.classes[0]}'"
            if len(self.classes) == 2
            else f"{len(self.classes)} classes"
        )
        found = [
            f"For '{name}' ({of}), α = {brief(self.alpha)} ({CHOSEN_BY[self.tuning.rule]}) keeps "
            f"{kept:,} of {len(self.coef):,} predictors."
        ]
        if self.left_out is not None:
            found.append(self._verdict())
        columns, classes = self._largest(3)
        names, listed = self.problem.features.shown(columns), []
        for name, j, k in zip(names, columns, classes, strict=True):
            whose = f" for {self.classes[k]}" if len(self.classes) > 2 else ""
            listed.append(f"'{name}' ({self._standardised[j, k]:+.2g}{whose})")
        if listed:
            found.append(f"The largest standardised coefficients: {', '.join(listed)}.")
        return found

    def _verdict(self) -> str:
        auc, accuracy, *_, calibration = self._performance.itertuples()
        text = (
            f"On rows left out, the AUC is {auc.estimate:.2f}, and {accuracy.estimate:.0%} are "
            f"classed rightly, against {accuracy.chance:.0%} for the commonest class."
        )
        logs, codes, weights = self._held
        gains = (
            logs[np.arange(len(codes)), codes]
            - np.log(np.bincount(codes, weights) / weights.sum())[codes]
        )
        owners = (
            np.arange(len(codes))
            if self.problem.subjects is None
            else self.problem.subjects[self.problem.precisions > 0]
        )
        sums = np.bincount(np.unique(owners, return_inverse=True)[1], weights * gains)
        if sums.mean() <= 1.645 * sums.std() / np.sqrt(len(sums)):
            return f"{text} That is not clearly better than chance."
        return f"{text} Predicted probabilities are off by {calibration.estimate:.2f} on average."

    def _largest(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The columns and classes of the largest standardised coefficients."""
        sizes = np.abs(self._standardised).ravel()
        order = np.argsort(-sizes, kind="stable")[:count]
        return np.divmod(order[sizes[order] > 0], self.slopes.shape[1])

    def _method(self) -> str:
        options, ratio = self.options, self.options.l1_ratio
        penalty = {0: "a ridge penalty", 1: "the lasso"}.get(
            ratio, f"the elastic net at an L1 ratio of {ratio:g}"
        )  # type: ignore[call-overload]
        scaling = " on standardised predictors" * (options.penalty == "variance")
        free = f" (but not on {listing(options.unpenalised)})" if options.unpenalised else ""
        rule = CHOSEN_BY[self.tuning.rule].replace("k-fold", f"stratified {options.folds}-fold")
        if self.left_out is not None and self.problem.subjects is not None:
            rule += ", with each subject's rows together"
        kind = "multinomial " * (len(self.classes) > 2)
        return (
            f"{kind}logistic regression with {penalty}{scaling}{free} (Friedman et al., 2010), "
            f"with α = {brief(self.alpha)}, {rule}."
        )

    def _charts(self) -> Iterator[Chart]:
        if self.left_out is not None:
            caption = "From the held-out probabilities, for each class against the rest."
            yield Chart("roc", "ROC curve", caption, partial(_draw_roc, self))
            caption = "Groups of held-out rows. Well-calibrated probabilities lie on the diagonal."
            yield Chart("calibration", "Calibration", caption, partial(_draw_calibration, self))
            caption = "Lower is better. Where the curve is flat, the exact α matters little."
            yield Chart("tuning", "Tuning curve", caption, partial(draw_curve, self.tuning))
        if self.slopes.any():
            caption = "The largest changes in log odds for one SD of a predictor."
            yield Chart("coefficients", "Coefficients", caption, partial(_draw_coefficients, self))


def _draw_roc(fit: LogisticFit) -> Figure:
    curves = list(fit._curves.items())[:CLASSES_DRAWN]
    return draw_roc((fit.classes[k], area_under(curve), curve) for k, curve in curves)


def _draw_calibration(fit: LogisticFit) -> Figure:
    figure, axes = style.figure(width=5, height=4.2)
    for place, (name, bins) in enumerate(
        list(fit.calibration.groupby("class", sort=False))[:CLASSES_DRAWN]
    ):
        look = {"color": style.colour(place), "label": style.short(name, 20)}
        axes.plot(bins["probability"], bins["observed"], "o-", markersize=4, **look)
    axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.8, linestyle="--")
    axes.set(xlabel="Predicted probability", ylabel="Observed share", aspect="equal")
    style.legend(axes, loc="upper left", fontsize=8)
    return figure


def _draw_coefficients(fit: LogisticFit) -> Figure:
    columns, classes = fit._largest(MOST_BARS)
    names = fit.problem.features.shown(columns)
    if len(fit.classes) > 2:
        names = [
            f"{style.short(x, 16)}: {style.short(fit.classes[k], 14)}"
            for x, k in zip(names, classes, strict=True)
        ]
    figure, axes = style.figure(height=1.1 + 0.24 * len(names))
    axes.plot(
        fit._standardised[columns, classes], style.name_rows(axes, names, 32), "o", color=style.BLUE
    )
    style.reference_line(axes, x=0)
    axes.set_xlabel("Standardised coefficient")
    return figure
