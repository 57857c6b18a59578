"""What every fitted regression has: coefficients, predictions, and the frame of its tables."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from steadfit.base.display import SUMMARY_ROWS
from steadfit.base.matrix import dense, read, spans
from steadfit.base.predictor import BLOCK_CELLS, LinearPredictor
from steadfit.base.result import Result
from steadfit.base.words import brief, counted, listing, percent
from steadfit.regression.linear.algebra.design import column_squares
from steadfit.regression.linear.problem import Problem
from steadfit.regression.linear.results.collinearity import INTERCEPT, Collinearity
from steadfit.regression.linear.results.comparison import Comparison
from steadfit.regression.linear.results.tuning import CHOSEN_BY, Tuning

MOST_TARGETS_DESCRIBED = 3
MOST_TERMS_LISTED = 50
STANDARDISED = "Standardised: the change in the target's SDs for one SD of the predictor."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Regression(Result):
    """With several targets, `coef` has a column for each and `intercept` a value for each.

    A `comparison`, attached with `dataclasses.replace`, joins the tables and the figures.
    """

    captions: ClassVar[dict[str, str]] = {
        "largest_coefficients": "Those largest in size when standardised.",
        **Collinearity.captions,
        **Comparison.captions,
    }
    matrices: ClassVar[tuple[str, ...]] = Collinearity.matrices + Comparison.matrices

    problem: Problem
    coef: np.ndarray
    intercept: Any
    comparison: Comparison | None = None

    @cached_property
    def predictor(self) -> LinearPredictor:
        schema = self.problem.features.schema()
        return LinearPredictor(schema, self.coef, self.intercept, self.problem.outputs)

    def with_comparison(self, comparison: Comparison) -> Self:
        return replace(self, comparison=comparison)

    def predict(self, X: Any) -> np.ndarray:
        return self.predictor.predict(X)

    @cached_property
    def collinearity(self) -> Collinearity:
        return Collinearity(problem=self.problem)

    @property
    def slopes(self) -> np.ndarray:
        """`coef` with a column a target, even if there is only one."""
        return self.coef.reshape(len(self.coef), -1)

    @cached_property
    def standardiser(self) -> np.ndarray:
        """SD(x) / SD(y), by column and target."""
        total = self.problem.total_squares
        squares = self.problem.spectrum.moments.squares[:, None]
        return np.sqrt(squares / np.where(total > 0, total, np.nan))

    @cached_property
    def _rss(self) -> np.ndarray:
        spectrum = self.problem.held
        fitted = spectrum.axes.held().root @ (self.slopes - self.problem.prior_mean)
        return spectrum.rss + column_squares(spectrum.z - fitted)

    @property
    def _r_squared(self) -> np.ndarray:
        total = self.problem.total_squares
        return 1 - self._rss / np.where(total > 0, total, np.nan)

    @property
    def r_squared(self) -> Any:
        """On the rows fitted; uncentred without an intercept."""
        return self.problem.shaped(self._r_squared)

    def _terms(self, intercept: Any, slopes: np.ndarray) -> np.ndarray:
        """One row a term of the coefficient table, and one column a target."""
        if not self.problem.design.intercept:
            return slopes
        return np.vstack([np.broadcast_to(intercept, slopes.shape[1]), slopes])

    @property
    def _estimates(self) -> np.ndarray:
        return self._terms(self.intercept, self.slopes)

    def _term_variances(self, variance: Any, alpha: np.ndarray) -> np.ndarray:
        """In units of σ², by one of the functions of `algebra.uncertainty`."""
        spectrum = self.problem.held
        mean = spectrum.moments.x_mean[None]
        intercept = 1 / spectrum.moments.weight + variance(spectrum, alpha, mean)[0]
        return self._terms(intercept, variance(spectrum, alpha, None))

    def _of_slopes(self, by_term: np.ndarray) -> np.ndarray:
        return self.problem.shaped(by_term[-len(self.coef) :])

    def _row_variances(self, X: Any, variance: Any, alpha: np.ndarray) -> np.ndarray:
        """Those of the fitted mean at new rows, in units of σ²."""
        spectrum, X = self.problem.held, self.predictor.schema.select(X)
        moments = spectrum.moments
        blocks = [
            variance(spectrum, alpha, dense(read(X, rows)) - moments.x_mean)
            for rows in spans(X.shape[0], max(1, BLOCK_CELLS // X.shape[1]))
        ]
        return np.vstack(blocks) + moments.intercept / moments.weight

    def _table(self, labels: dict[str, Any], columns: dict[str, Any]) -> pd.DataFrame:
        """Arrays with one column a target, stacked target by target."""
        outputs = np.array(self.problem.outputs, dtype=object)
        length = len(next(iter(labels.values()))) if labels else 1
        table = {"target": outputs.repeat(length)} if len(outputs) > 1 else {}
        table |= {name: np.tile(values, len(outputs)) for name, values in labels.items()}
        for name, values in columns.items():
            table[name] = np.broadcast_to(values, (length, len(outputs))).T.ravel()
        return pd.DataFrame(table)

    def _term_table(self, columns: dict[str, Any]) -> pd.DataFrame:
        terms = [INTERCEPT] * self.problem.design.intercept + self.problem.features.labels()
        return self._table({"term": np.array(terms, dtype=object)}, columns)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        columns = {"estimate": self._estimates, **self._coefficient_columns()}
        if self.problem.prior_mean.any():
            centre = np.broadcast_to(self.problem.prior_mean, self.slopes.shape)
            free = self.problem.spectrum.penalty.free_columns[:, None]
            columns["prior_mean"] = self._terms(np.nan, np.where(free, np.nan, centre))
        columns["standardised"] = self._terms(np.nan, self.slopes * self.standardiser)
        return self._term_table(columns)

    def _coefficient_columns(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def _fit_columns(self) -> dict[str, Any]:
        """The figures of the table 'fit', each with one value a target."""

    def _more_tables(self) -> dict[str, pd.DataFrame]:
        return {}

    def tables(self) -> dict[str, pd.DataFrame]:
        size = {"rows": self.problem.design.rows, "predictors": len(self.coef)}
        fit = self._table({}, size | self._fit_columns() | {"r_squared": self._r_squared})
        tables = {"coefficients": self.coefficients.copy(), "fit": fit}
        if len(self.coef) > MOST_TERMS_LISTED:
            tables["largest_coefficients"] = self._largest_first().head(SUMMARY_ROWS)
        tables |= self.comparison.tables() if self.comparison else {}
        tables |= {} if self.collinearity.too_few_rows else self.collinearity.tables()
        return tables | self._more_tables()

    def _largest_first(self) -> pd.DataFrame:
        order = np.argsort(-self.coefficients["standardised"].abs().to_numpy(), kind="stable")
        return self.coefficients.iloc[order].reset_index(drop=True)

    def headline(self) -> dict[str, pd.DataFrame]:
        shown = {"coefficients": self.coefficients}
        if len(self.coef) >= SUMMARY_ROWS:
            shown = {"coefficients, largest first": self._largest_first()}
        return shown | (self.comparison.headline() if self.comparison else {})

    @abstractmethod
    def _outcome(self, target: int) -> list[str]:
        """The findings about one target that varies."""

    def _describe(self, target: int) -> list[str]:
        if self.problem.total_squares[target] == 0:
            return [f"'{self.problem.outputs[target]}' does not vary: there is nothing to explain."]
        return self._outcome(target)

    def _explained(self, target: int) -> str:
        share = self._r_squared[target]
        if share < 0:
            return "The fit is further from these rows than their mean is."
        return f"The fit explains {percent(share)} of the variation in these rows."

    def _strongest(self, target: int) -> list[str]:
        standardised = np.nan_to_num(self.slopes[:, target] * self.standardiser[:, target])
        order = np.argsort(-np.abs(standardised), kind="stable")[:3]
        order = order[standardised[order] != 0]
        if len(standardised) < 2 or not len(order):
            return []
        labels = self.problem.features.labels(order)
        listed = [
            f"'{name}' ({standardised[j]:+.2g})" for name, j in zip(labels, order, strict=True)
        ]
        return [f"The largest standardised coefficients: {', '.join(listed)}."]

    def findings(self) -> list[str]:
        outputs, found = self.problem.outputs, []
        for target in range(min(len(outputs), MOST_TARGETS_DESCRIBED)):
            sentences = self._describe(target)
            found += [" ".join(sentences)] if len(outputs) > 1 else sentences
        if len(outputs) > MOST_TARGETS_DESCRIBED:
            found.append(f"The tables also hold {listing(outputs[MOST_TARGETS_DESCRIBED:])}.")
        found += self.collinearity.findings()
        return found + (self.comparison.findings() if self.comparison else [])

    @abstractmethod
    def _method(self) -> str:
        """How the sentence 'y was regressed on X by …' ends, and what follows it."""

    def _shrinking(self, tuning: Tuning) -> str:
        scaling = (
            "" if self.settings.get("penalty") != "variance" else " on standardised predictors"
        )
        toward = "a given prior mean" if self.problem.prior_mean.any() else "0"
        free = self.settings.get("unpenalised") or []
        free = (
            f" (but not that of {listing([free] if isinstance(free, str) else free)})"
            if free
            else ""
        )
        chosen = f"α = {brief(tuning.alpha[0])}" if self.problem.single else "α"
        rule = CHOSEN_BY[tuning.rule].replace("k-fold", f"{self.settings.get('folds')}-fold")
        return f"{scaling}, shrinking each slope{free} toward {toward} with {chosen}, {rule}"

    def methods(self) -> str:
        design, outputs = self.problem.design, self.problem.outputs
        parts = [
            f"{listing(outputs)} {'was' if len(outputs) == 1 else 'were'} regressed on "
            f"{counted(len(self.coef), 'predictor')} (n = {design.n:,.0f}) by {self._method()}"
        ]
        if design.covariance is not None:
            parts.append("The errors had a given covariance, known up to a factor.")
        elif design.weights is not None:
            meaning = "counts of repeated rows" if design.counts else "inverse error variances"
            parts.append(f"Rows were weighted, with the weights taken as {meaning}.")
        parts += [] if design.intercept else ["No intercept was fitted."]
        parts += [] if self.collinearity.too_few_rows else [self.collinearity.methods()]
        return " ".join(parts + ([self.comparison.methods()] if self.comparison else []))
