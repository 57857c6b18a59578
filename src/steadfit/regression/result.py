"""What every fitted regression has: predictions, and the frame of its tables and its words."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from steadfit.base.predictor import LinearPredictor
from steadfit.base.result import Result
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import counted, listing
from steadfit.regression.data import Data

MOST_TARGETS_DESCRIBED = 3


class Regression(Result):
    """With several targets, `coef` has a column for each and `intercept` a value for each.

    A family gives the columns of the two tables, their captions, and its words.
    """

    about_coefficients: ClassVar[str]
    about_fit: ClassVar[str]
    weights_are: ClassVar[str] = "inverse error variances"

    problem: Data
    coef: np.ndarray
    intercept: Any
    comparison: Result | None = None

    @abstractmethod
    def _fit_columns(self) -> dict[str, Any]:
        """Those of the table 'fit', each with one value a target."""

    @abstractmethod
    def _outcome(self, target: int) -> list[str]:
        """The findings about one target."""

    @abstractmethod
    def _method(self) -> str:
        """How the sentence 'y was regressed on X by …' ends, and what follows it."""

    def _coefficient_columns(self) -> dict[str, Any]:
        """Beside or in place of `estimate`, each with a row a term and a column a target."""
        return {}

    def _charts(self) -> Iterable[Chart]:
        return ()

    @cached_property
    def predictor(self) -> LinearPredictor:
        schema = self.problem.features.schema()
        return LinearPredictor(schema, self.coef, self.intercept, self.problem.outputs)

    def predict(self, X: Any) -> np.ndarray:
        return self.predictor.predict(X)

    def with_comparison(self, comparison: Result) -> Self:
        return replace(self, comparison=comparison)

    @property
    def slopes(self) -> np.ndarray:
        """`coef` with a column a target, even if there is only one."""
        return self.coef.reshape(len(self.coef), -1)

    def _terms(self, intercept: Any, slopes: np.ndarray) -> np.ndarray:
        """One row a term of the coefficient table, and one column a target."""
        if not self.problem.intercept:
            return slopes
        return np.vstack([np.broadcast_to(intercept, slopes.shape[1]), slopes])

    @property
    def _estimates(self) -> np.ndarray:
        return self._terms(self.intercept, self.slopes)

    @property
    def _blocks(self) -> dict[str, Any]:
        """The key that tells the columns of `slopes` apart in a table, if one is needed."""
        outputs = self.problem.outputs
        return {"target": np.array(outputs, object)} if len(outputs) > 1 else {}

    def _frame(self, labels: dict[str, Any], columns: dict[str, Any]) -> pd.DataFrame:
        """Arrays with one column a target, stacked target by target."""
        length, width = len(next(iter(labels.values()), [0])), self.slopes.shape[1]
        table = {name: values.repeat(length) for name, values in self._blocks.items()}
        table |= {name: np.tile(values, width) for name, values in labels.items()}
        for name, values in columns.items():
            table[name] = np.broadcast_to(values, (length, width)).T.ravel()
        return pd.DataFrame(table)

    def _term_frame(self, columns: dict[str, Any]) -> pd.DataFrame:
        return self._frame({"feature": np.array(self.problem.terms, object)}, columns)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        return self._term_frame({"estimate": self._estimates} | self._coefficient_columns())

    def sections(self) -> list[Section]:
        own = Section(
            tables=self._tables(),
            findings=self._findings(),
            methods=self._methods(),
            charts=self._charts(),
            summary=self._summary(),
        )
        return [own, *(self.comparison.sections() if self.comparison else ())]

    def _tables(self) -> Iterator[Table]:
        level = getattr(self.options, "confidence", 0.95)
        yield Table("coefficients", self.about_coefficients, self.coefficients, confidence=level)
        columns = {"n": self.problem.rows} | self._fit_columns()
        yield Table("fit", self.about_fit, self._frame({}, columns))

    def _summary(self) -> Iterator[Table]:
        yield next(self._tables())

    def _findings(self) -> Iterator[str]:
        outputs = self.problem.outputs
        for target in range(min(len(outputs), MOST_TARGETS_DESCRIBED)):
            sentences = self._describe(target)
            yield from [" ".join(sentences)] if len(outputs) > 1 else sentences
        if len(outputs) > MOST_TARGETS_DESCRIBED:
            yield f"The tables also hold {listing(outputs[MOST_TARGETS_DESCRIBED:])}."

    def _describe(self, target: int) -> list[str]:
        return self._outcome(target)

    def _methods(self) -> Iterator[str]:
        data = self.problem
        yield (
            f"{listing(data.outputs)} {'was' if len(data.outputs) == 1 else 'were'} regressed on "
            f"{counted(len(self.coef), 'predictor')} (n = {data.n:,.0f}) by {self._method()}"
        )
        if data.weights is not None:
            meaning = "counts of repeated rows" if data.counts else self.weights_are
            yield f"Rows were weighted, with the weights taken as {meaning}."
        if not data.intercept:
            yield "No intercept was fitted."
