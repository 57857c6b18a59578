"""Several estimators on the same data and the same folds."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from steadfit.base.result import Result
from steadfit.base.words import brief

MOST_TERMS = 30


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result):
    """`coef` is by estimator, column and target, and `errors` (mean squared) by estimator, fold
    and target. `figures` holds more columns of the table, by estimator and target."""

    title: ClassVar[str] = "Estimators side by side"
    captions: ClassVar[dict[str, str]] = {
        "estimators": "Root mean squared error on rows left out, with each estimator tuned afresh "
        "without them. Excess is how much worse than the best; its standard error comes from "
        "the differences fold by fold.",
        "coefficients_by_estimator": "Each estimator's coefficients on all rows: of the "
        f"{MOST_TERMS} strongest predictors, if there are more.",
    }
    matrices: ClassVar[tuple[str, ...]] = ("coefficients_by_estimator",)

    estimators: tuple[str, ...]
    terms: tuple[str, ...]
    outputs: tuple[str, ...]
    coef: np.ndarray
    standardiser: np.ndarray
    errors: np.ndarray
    figures: dict[str, np.ndarray]

    def scores(self, target: int = 0) -> pd.DataFrame:
        errors = self.errors[..., target]
        rmse = np.sqrt(errors.mean(axis=1))
        best = int(rmse.argmin())
        spread = (errors - errors[best]).std(axis=1, ddof=1) / np.sqrt(errors.shape[1])
        return pd.DataFrame(
            {
                "estimator": self.estimators,
                "cv_rmse": rmse,
                "excess": rmse - rmse[best],
                "excess_std_error": spread / np.maximum(rmse + rmse[best], 1e-300),
                **{name: values[:, target] for name, values in self.figures.items()},
            }
        )

    def strongest(self, target: int, count: int) -> np.ndarray:
        """The columns with the largest standardised coefficients on average, in their order."""
        sizes = np.abs(self.coef[..., target] * np.nan_to_num(self.standardiser[:, target]))
        shares = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-300)
        return np.sort(np.argsort(-shares.sum(axis=0), kind="stable")[:count])

    def _coefficients(self, target: int) -> pd.DataFrame:
        columns = self.strongest(target, MOST_TERMS)
        cells = dict(zip(self.estimators, self.coef[:, columns, target], strict=True))
        return pd.DataFrame({"Term": [self.terms[j] for j in columns], **cells})

    def _by_target(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        if len(tables) > 1:
            for name, table in zip(self.outputs, tables, strict=True):
                table.insert(0, "target", name)
        return pd.concat(tables, ignore_index=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        targets = range(len(self.outputs))
        return {
            "estimators": self._by_target([self.scores(each) for each in targets]),
            "coefficients_by_estimator": self._by_target([*map(self._coefficients, targets)]),
        }

    def findings(self) -> list[str]:
        return [self._verdict(target) for target in range(min(len(self.outputs), 3))]

    def _verdict(self, target: int) -> str:
        scores = self.scores(target)
        best = scores.loc[scores["cv_rmse"].idxmin()]
        worse = scores[scores["excess"] > 2 * scores["excess_std_error"]]
        text = (
            f"On rows left out, the least error in '{self.outputs[target]}' is "
            f"{brief(best['cv_rmse'])} ({best['estimator']}). "
        )
        if worse.empty:
            return text + "No other estimator is worse by more than two standard errors."
        listed = "; ".join(f"{row.estimator} ({brief(row.cv_rmse)})" for row in worse.itertuples())
        return text + f"Worse by more than two standard errors: {listed}."

    def methods(self) -> str:
        return (
            f"Estimators were compared by {self.errors.shape[1]}-fold cross-validation (seed "
            f"{self.settings['seed']}), with all tuning repeated inside each training set."
        )
