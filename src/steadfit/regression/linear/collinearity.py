"""Which columns are tied together, and how tightly."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool, Progress
from steadfit.base.options import documented
from steadfit.base.result import Result
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table, flag
from steadfit.base.words import brief, counted, listing, percent
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.regression.linear.algebra import diagnostics
from steadfit.regression.linear.problem import Problem, problem_of_columns
from steadfit.regression.options import RegressionOptions

HIGH_VIF, HIGH_INDEX, HIGH_PROPORTION = 10, 30, 0.5
MOST_SENTENCES, MOST_PARTNERS = 3, 8
WIDEST_MATRIX, FEWEST_CHANNELS = 20, 20
METHOD = (
    "Collinearity was assessed by variance inflation factors, and by the condition indices and "
    "variance-decomposition proportions of the uncentred columns scaled to unit length (Belsley "
    "et al., 1980)."
)


class Collinearity(Result):
    title = "Collinearity"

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
        return self.problem.features.shape[1] + self.problem.intercept > self.problem.rows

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

    def sections(self) -> list[Section]:
        caption = (
            "The share of the standardised predictors' variation in each principal component. "
            "Least squares is unstable along the small ones, and ridge shrinks those most."
        )
        chart = Chart("collinearity", self.title, caption, partial(_draw, self))
        charts = [chart] if self.rank > 1 else []
        return [Section(self._tables(), self._findings(), [METHOD], charts)]

    def _tables(self) -> Iterator[Table]:
        yield self._inflation_table()
        if self.dependencies:
            columns = [self._labels[each.column] for each in self._dependencies]
            frame = pd.DataFrame({"feature": columns, "equation": self.dependencies})
            caption = "Columns that other columns determine exactly."
            yield Table("exact_dependencies", caption, frame)
        if self.too_few_rows:
            return
        terms, (indices, proportions) = np.array(self.problem.terms, object), self._belsley
        weakest = np.arange(len(indices))[::-1][:WIDEST_MATRIX]
        tied = [terms[proportions[k] > HIGH_PROPORTION] for k in weakest]
        directions = {
            "direction": weakest + 1,
            "condition_index": indices[weakest],
            "features": [", ".join(each) or None for each in tied],
            "flag": flag((indices[weakest] > HIGH_INDEX, f"above {HIGH_INDEX}")),
        }
        caption = (
            "The weakest directions of the columns, scaled to unit length and not centred. An "
            "index above 30 marks a near dependency among the terms beside it, which owe it more "
            "than half of their variance."
        )
        yield Table("condition_indices", caption, pd.DataFrame(directions))
        if len(terms) <= WIDEST_MATRIX:
            cells = np.column_stack([indices, proportions.round(3)])
            frame = pd.DataFrame(cells, columns=["condition_index", *terms])
            caption = "The share of each coefficient's variance due to each direction (Belsley)."
            yield Table("variance_proportions", caption, frame, named=slice(1, None))

    def _inflation_table(self) -> Table:
        exact = np.isinf(self.vif)
        columns = {
            "feature": self._labels,
            "vif": np.where(exact, np.nan, self.vif),
            "r_squared": np.maximum(1 - 1 / self.vif, 0),
            "flag": flag((exact, "exact dependency"), (self.vif > HIGH_VIF, f"above {HIGH_VIF}")),
        }
        caption = (
            "How many times larger each least-squares coefficient's variance is "
            "than if its column were uncorrelated with the others. Above 10 is high."
        )
        return Table("variance_inflation", caption, pd.DataFrame(columns))

    def _findings(self) -> Iterator[str]:
        if self.too_few_rows:
            yield self._wide_finding()
        elif self.is_spectrum:
            yield (
                f"Neighbouring columns are nearly the same, as in a spectrum. {self._components()}"
            )
        else:
            yield from self._ties()

    @cached_property
    def is_spectrum(self) -> bool:
        """Whether many columns run smoothly into each other, which no VIF would be news about."""
        if self.too_few_rows or len(self._labels) < FEWEST_CHANNELS:
            return False
        squares, root = self.problem.spectrum.moments.squares, self._root
        products = np.einsum("ij,ij->j", root[:, 1:], root[:, :-1])
        alike = np.median(
            products / np.maximum(np.sqrt(squares[1:]) * np.sqrt(squares[:-1]), 1e-300)
        )
        numbered = all(re.fullmatch(r"\D{0,3}\d{3,}(\.\d+)?\D{0,5}", x) for x in self._labels)
        return bool(alike > (0.7 if numbered else 0.95))

    def _ties(self) -> list[str]:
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
        return f"{text} {self._components()}"

    def _components(self) -> str:
        needed = int((np.cumsum(self.variance_shares) < 0.95).sum()) + 1
        carry = "carries" if needed == 1 else "carry"
        return f"{counted(needed, 'principal component')} {carry} 95% of their variation."


@documented(RegressionOptions)
def collinearity(
    X: Any,
    *,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Collinearity:
    """Variance inflation factors, condition indices, Belsley's proportions, exact dependencies."""
    options, pool = RegressionOptions.among(locals()), Pool(n_jobs, client, progress)
    problem = problem_of_columns(X, vars(options), sample_weight, error_cov, pool)
    return Collinearity(problem=problem.local(), options=options, notes=problem.notes)


def _draw(diagnosis: Collinearity) -> Figure:
    finite = np.flatnonzero(np.isfinite(diagnosis.vif))
    figure, panels = style.figure(1, 1 + bool(len(finite)), height=2.9, squeeze=False)
    axes, shares = panels[0, 0], diagnosis.variance_shares
    marker = "." if len(shares) < 100 else ""
    axes.plot(np.arange(len(shares)) + 1, shares, color=style.BLUE, marker=marker)
    axes.set(xlabel="Principal component", ylabel="Share of the variation", yscale="log")
    axes.locator_params(axis="x", integer=True)
    if len(finite):
        axes, worst = panels[0, 1], finite[np.argsort(-diagnosis.vif[finite], kind="stable")[:12]]
        rows = style.name_rows(axes, diagnosis.problem.features.labels(worst))
        axes.hlines(rows, 1, diagnosis.vif[worst], color=style.PALE, linewidth=2)
        axes.plot(diagnosis.vif[worst], rows, "o", color=style.BLUE)
        style.reference_line(axes, x=HIGH_VIF)
        axes.set(xlabel="Variance inflation factor", xscale="log")
    return figure
