"""Collinearity diagnostics, computed on first use from the root of X'wX."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from steadfit.base.result import Result
from steadfit.base.words import brief, counted, listing, percent
from steadfit.regression.linear.algebra import diagnostics
from steadfit.regression.linear.problem import Problem
from steadfit.regression.linear.results.words import flags

INTERCEPT = "(intercept)"
HIGH_VIF, HIGH_INDEX, HIGH_PROPORTION = 10, 30, 0.5
MOST_SENTENCES, MOST_PARTNERS = 3, 8
WIDEST_MATRIX = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Collinearity(Result):
    title: ClassVar[str] = "Collinearity"
    captions: ClassVar[dict[str, str]] = {
        "variance_inflation": "How many times larger each least-squares coefficient's variance is "
        "than if its column were uncorrelated with the others. Above 10 is high.",
        "exact_dependencies": "Columns that other columns determine exactly.",
        "condition_indices": "The weakest directions of the columns, scaled to unit length and "
        "not centred. An index above 30 marks a near dependency among the terms beside it, which "
        "owe it more than half of their variance.",
        "variance_proportions": "The share of each coefficient's variance that is due to each "
        "direction (Belsley).",
    }
    matrices: ClassVar[tuple[str, ...]] = ("variance_proportions",)

    problem: Problem

    @property
    def rank(self) -> int:
        """That of the columns, after centring if there is an intercept."""
        return self.problem.spectrum.rank

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.array(self.problem.features.labels(), dtype=object)

    @property
    def _root(self) -> np.ndarray:
        return self.problem.held.axes.held().root

    @property
    def too_few_rows(self) -> bool:
        """Whether the columns would depend on each other whatever they held."""
        design = self.problem.design
        return self.problem.features.shape[1] + design.intercept > design.rows

    @cached_property
    def _independent(self) -> np.ndarray:
        return diagnostics.spanning_columns(self._root)

    @cached_property
    def _dependencies(self) -> list[diagnostics.Dependency]:
        if self.too_few_rows or self.rank == len(self._labels):
            return []
        moments = self.problem.spectrum.moments
        return diagnostics.exact_dependencies(self._root, self._independent, moments)

    @property
    def dependent(self) -> list[str]:
        """The columns that earlier ones determine exactly."""
        if self.rank == len(self._labels):
            return []
        return list(np.delete(self._labels, self._independent))

    @property
    def dependencies(self) -> list[str]:
        """Each exact dependency as an equation, such as 'c = 1 − a − b'."""
        return [self._equation(each) for each in self._dependencies]

    def _equation(self, found: diagnostics.Dependency) -> str:
        terms = [(found.constant, "")] if found.constant or not len(found.others) else []
        terms += zip(found.weights, self._labels[found.others], strict=True)
        text = ""
        for weight, name in terms[:12]:
            size = f"{abs(weight):.6g}"
            term = size if not name else name if size == "1" else f"{size} × {name}"
            text += f" {'−' if weight < 0 else '+'} {term}"
        more = f" + … ({len(terms) - 12} more)" if len(terms) > 12 else ""
        return f"{self._labels[found.column]} ={text.removeprefix(' +')}{more}"

    @cached_property
    def _inverse(self) -> np.ndarray:
        return diagnostics.inverse_correlation(self._root[:, self._independent])

    @cached_property
    def vif(self) -> np.ndarray:
        """Centred variance inflation factors: ∞ for a column in an exact dependency."""
        vif = np.full(len(self._labels), np.inf)
        if not self.too_few_rows:
            vif[self._independent] = self._inverse.diagonal()
            for each in self._dependencies:
                vif[each.others] = np.inf
        return vif

    @cached_property
    def _belsley(self) -> tuple[np.ndarray, np.ndarray]:
        moments, root = self.problem.spectrum.moments, self._root
        root = diagnostics.with_constant(root, moments) if moments.intercept else root
        return diagnostics.belsley(root)

    @property
    def condition_indices(self) -> np.ndarray:
        """Belsley's, from 1 upward: of unit-length columns, uncentred, with the intercept's."""
        return self._belsley[0]

    @property
    def condition_number(self) -> float:
        return float(self.condition_indices[-1]) if self.rank == len(self._labels) else np.inf

    @property
    def proportions(self) -> np.ndarray:
        """Variance-decomposition proportions: a row an index, a column a term, intercept first."""
        return self._belsley[1]

    @cached_property
    def variance_shares(self) -> np.ndarray:
        """The share of the standardised columns' variance in each principal component."""
        spectrum = self.problem.spectrum
        if self.problem.penalty is None:
            values = np.sort(spectrum.strengths)[::-1]
        else:
            values = np.linalg.svd(diagnostics.unit_columns(self._root), compute_uv=False) ** 2
        return values / values.sum()

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"variance_inflation": self._inflation_table()}
        if self.dependencies:
            columns = [self._labels[each.column] for each in self._dependencies]
            equations = {"term": columns, "equation": self.dependencies}
            tables["exact_dependencies"] = pd.DataFrame(equations)
        if self.too_few_rows:
            return tables
        terms = np.array([INTERCEPT] * self.problem.design.intercept + [*self._labels], object)
        indices, proportions = self._belsley
        weakest = np.arange(len(indices))[::-1][:WIDEST_MATRIX]
        tied = [terms[proportions[k] > HIGH_PROPORTION] for k in weakest]
        tables["condition_indices"] = pd.DataFrame(
            {
                "direction": weakest + 1,
                "condition_index": indices[weakest],
                "terms": [", ".join(each) or None for each in tied],
                "flag": flags(indices[weakest] > HIGH_INDEX, f"above {HIGH_INDEX}"),
            }
        )
        if len(terms) <= WIDEST_MATRIX:
            cells = np.column_stack([indices, proportions.round(3)])
            tables["variance_proportions"] = pd.DataFrame(cells, columns=["Index", *terms])
        return tables

    def _inflation_table(self) -> pd.DataFrame:
        exact = np.isinf(self.vif)
        flag = flags(self.vif > HIGH_VIF, f"above {HIGH_VIF}")
        return pd.DataFrame(
            {
                "term": self._labels,
                "vif": np.where(exact, np.nan, self.vif),
                "r_squared": np.maximum(1 - 1 / self.vif, 0),
                "flag": np.where(exact, "exact dependency", flag),
            }
        )

    def findings(self) -> list[str]:
        if self.too_few_rows:
            return [self._wide_finding()]
        found = [f"Exact dependency: {each}." for each in self.dependencies[:MOST_SENTENCES]]
        if (more := len(self.dependencies) - MOST_SENTENCES) > 0:
            found[-1] += f" Others determine {counted(more, 'more column')}."
        labels, vif = self._labels[self._independent], self._inverse.diagonal()
        high = [j for j in np.argsort(-vif, kind="stable") if vif[j] > HIGH_VIF]
        if len(high) > 6:
            found.append(f"{len(high):,} of {len(self._labels):,} predictors have a VIF above 10.")
        for _ in range(MOST_SENTENCES):
            if not high:
                break
            column = high[0]
            others = diagnostics.partners(self._inverse, column)
            diffuse = len(others) > MOST_PARTNERS
            partners = "many columns at once" if diffuse else listing(labels[others], MOST_PARTNERS)
            found.append(
                f"'{labels[column]}' is tied to {partners}: the other predictors "
                f"explain {percent(1 - 1 / vif[column])} of it (VIF {brief(vif[column])}), which "
                f"makes its least-squares standard error {brief(vif[column] ** 0.5)} times wider."
            )
            high = [] if diffuse else [j for j in high[1:] if j not in others]
        if found or not len(vif):
            return found
        return [
            f"Collinearity is mild: the largest VIF is {brief(vif.max())}, for "
            f"'{labels[vif.argmax()]}'."
        ]

    def _wide_finding(self) -> str:
        text = (
            f"With {counted(len(self._labels), 'predictor')} and {self.problem.design.rows:,} "
            "rows, least squares has no unique answer."
        )
        if self.rank == 0 or not (self.problem.penalty is None or self.problem.can_hold):
            return text
        needed = int((np.cumsum(self.variance_shares) < 0.95).sum()) + 1
        carry = "carries" if needed == 1 else "carry"
        return f"{text} {counted(needed, 'principal component')} {carry} 95% of their variation."

    def methods(self) -> str:
        return (
            "Collinearity was assessed by variance inflation factors, and by the condition indices "
            "and variance-decomposition proportions of the uncentred columns scaled to unit length "
            "(Belsley, Kuh and Welsch, 1980)."
        )
