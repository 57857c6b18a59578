"""What the linear estimators share: standardised coefficients, R², and collinearity."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.checks import check_choice, checked
from steadfit.base.display import SUMMARY_ROWS
from steadfit.base.matrix import dense, read, spans
from steadfit.base.predictor import BLOCK_CELLS
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import percent
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.regression.linear.algebra.design import column_squares
from steadfit.regression.linear.collinearity import Collinearity
from steadfit.regression.linear.problem import Problem
from steadfit.regression.result import Regression
from steadfit.regression.tuning import miss

MOST_TERMS_LISTED, MOST_BARS = 50, 25
STANDARDISED = "Standardised: the change in the target's SDs for one SD of the predictor."


class LinearFit(Regression):
    problem: Problem

    @cached_property
    def collinearity(self) -> Collinearity:
        return Collinearity(problem=self.problem)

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

    def _of_slopes(self, by_term: np.ndarray) -> np.ndarray:
        return self.problem.shaped(by_term[-len(self.coef) :])

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        columns = {"estimate": self._estimates} | self._coefficient_columns()
        if self.problem.prior_mean.any():
            free = self.problem.spectrum.penalty.free_columns[:, None]
            columns["prior_mean"] = self._terms(np.nan, np.where(free, np.nan, self._centre))
        columns["standardised"] = self._terms(np.nan, self.slopes * self.standardiser)
        return self._term_frame(columns)

    @property
    def _centre(self) -> np.ndarray:
        """γ, by column and target."""
        return np.broadcast_to(self.problem.prior_mean, self.slopes.shape)

    def sections(self) -> list[Section]:
        own, *others = super().sections()
        (diagnosis,) = self.collinearity.sections()
        if self.collinearity.too_few_rows or self.collinearity.is_spectrum:
            charts = diagnosis.charts if self.problem.can_hold else ()
            diagnosis = Section(findings=diagnosis.findings, charts=charts)
        return [own, diagnosis, *others]

    @abstractmethod
    def _own_columns(self) -> dict[str, Any]:
        """Those of the table 'fit' that only this estimator has."""

    def _fit_columns(self) -> dict[str, Any]:
        return {"predictors": len(self.coef), **self._own_columns(), "r_squared": self._r_squared}

    def _tables(self) -> Iterator[Table]:
        yield from super()._tables()
        if len(self.coef) > MOST_TERMS_LISTED:
            frame = self._largest_first().head(SUMMARY_ROWS)
            caption = "Those largest in size when standardised."
            whole = next(self._tables())
            yield replace(whole, name="largest_coefficients", caption=caption, frame=frame)

    def _largest_first(self) -> pd.DataFrame:
        order = np.argsort(-self.coefficients["standardised"].abs().to_numpy(), kind="stable")
        return self.coefficients.iloc[order].reset_index(drop=True)

    def _summary(self) -> Iterator[Table]:
        table = next(self._tables())
        if len(self.coef) >= SUMMARY_ROWS:
            table = replace(table, name="coefficients, largest first", frame=self._largest_first())
        yield table

    def _chart(self, name: str, title: str, caption: str, draw: Callable[[], Figure]) -> Chart:
        """Of several targets, a figure shows the first."""
        outputs = self.problem.outputs
        whose = f" For '{outputs[0]}'." if len(outputs) > 1 else ""
        return Chart(name, title, caption + whose, draw)

    def _charts(self) -> Iterator[Chart]:
        caption = "Standardised, with intervals where the estimator has them."
        draw = partial(_draw_coefficients, self)
        yield self._chart("coefficients", "Coefficients", caption, draw)
        how, predictions = self._held_out()
        if compared := self._compared:
            how, predictions = "with its fold left out, and all tuning repeated", compared[1].copy
        draw = partial(_draw_predicted, self.problem, predictions)
        yield self._chart(
            "predicted", "Predicted against measured", f"Each row is predicted {how}.", draw
        )

    def _describe(self, target: int) -> list[str]:
        if self.problem.total_squares[target] == 0:
            return [f"'{self.problem.outputs[target]}' does not vary: there is nothing to explain."]
        return self._outcome(target)

    @property
    def _variation(self) -> str:
        """What R² is a share of."""
        return "the variation" if self.problem.intercept else "the sum of squares about 0"

    @cached_property
    def _compared(self) -> tuple[np.ndarray, np.ndarray] | None:
        """This fit's errors and predictions in the comparison beside it, if it is one of those."""
        return self.comparison and self.comparison.held_out(self.slopes)  # type: ignore[attr-defined, return-value]

    def _held_out(self) -> tuple[str, Callable[[], np.ndarray]]:
        """How each row is predicted for the figure, and the predictions by row and target."""
        return "by the fit to all rows, which flatters it", self._fitted

    def _fitted(self) -> np.ndarray:
        return self.problem.reread().times(self.slopes) + self.intercept

    def _explained(self, target: int) -> str:
        """Beside a comparison, the one error that is headlined is that of its table."""
        if self._compared:
            return miss(
                self.problem,
                target,
                self._compared[0][target],
                "RMSE, cross-validated with all tuning repeated",
            )
        if (share := self._r_squared[target]) < 0:
            centre = "their mean" if self.problem.intercept else "0"
            return f"The fit is further from these rows than {centre} is."
        return f"The fit explains {percent(share)} of {self._variation} in these rows."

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

    def _methods(self) -> Iterator[str]:
        yield from super()._methods()
        if self.problem.design.covariance is not None:
            yield "The errors had a given covariance, known up to a factor."


class WithIntervals(LinearFit):
    """A fit that knows how far a prediction may be out."""

    @abstractmethod
    def _margins(self, X: Any, new_row: bool, level: float) -> np.ndarray:
        """Half the width of each row's interval, by target."""

    def _term_variances(self, variance: Any, alpha: np.ndarray) -> np.ndarray:
        """In units of σ², by one of the functions of `algebra.uncertainty`."""
        spectrum = self.problem.held
        mean = spectrum.moments.x_mean[None]
        intercept = 1 / spectrum.moments.weight + variance(spectrum, alpha, mean)[0]
        return self._terms(intercept, variance(spectrum, alpha, None))

    def _row_variances(self, X: Any, variance: Any, alpha: np.ndarray) -> np.ndarray:
        """Those of the fitted mean at new rows, in units of σ²."""
        spectrum, X = self.problem.held, self.predictor.schema.select(X)
        moments = spectrum.moments
        blocks = [
            variance(spectrum, alpha, dense(read(X, rows)) - moments.x_mean)
            for rows in spans(X.shape[0], max(1, BLOCK_CELLS // X.shape[1]))
        ]
        return np.vstack(blocks) + moments.intercept / moments.weight

    def _level(self, level: float | None) -> float:
        given = self.options.confidence if level is None else level
        return checked("level", given, float, above=0, below=1)

    def predict_interval(
        self, X: Any, *, level: float | None = None, kind: str = "prediction"
    ) -> pd.DataFrame:
        """Intervals for a new observation of weight 1, or with kind="mean" for its mean."""
        check_choice("kind", kind, ("prediction", "mean"))
        margin = self._margins(X, kind == "prediction", self._level(level))
        centre = self.predict(X).reshape(margin.shape)
        columns = {"prediction": centre, "lower": centre - margin, "upper": centre + margin}
        return self._frame({"row": np.arange(len(centre)) + 1}, columns)


def _draw_coefficients(fit: LinearFit) -> Figure:
    start, scale = int(fit.problem.intercept), fit.standardiser[:, 0]
    table = fit.coefficients.iloc[start : start + len(scale)]
    values, names = table["standardised"].to_numpy(), table["feature"].to_numpy()
    limits = [table[end].to_numpy() * scale for end in ("lower", "upper") if end in table]
    if len(values) <= MOST_BARS:
        figure, axes = style.figure(height=1.1 + 0.24 * len(values))
        rows = style.name_rows(axes, names)
        if limits:
            axes.hlines(rows, *limits, color=style.SKY, linewidth=2)
        axes.plot(values, rows, "o", color=style.BLUE, label="Estimate")
        if "unshrunk" in table:
            centres = table["unshrunk"].to_numpy() * scale
            axes.plot(centres, rows, "|", color=style.INK, label="Unshrunk, with its interval")
            style.legend(figure)
        style.reference_line(axes, x=0)
        axes.set_xlabel("Standardised coefficient")
        return figure
    figure, axes = style.figure(height=3)
    shown = style.visible(np.arange(len(values)), values)
    if limits and len(shown) == len(values):
        axes.vlines(shown, *limits, color=style.PALE, linewidth=min(2, 300 / len(shown)))
    axes.scatter(shown, values[shown], s=8, color=style.BLUE, zorder=3)
    ticks = np.linspace(0, len(values) - 1, 6).round().astype(int)
    axes.set_xticks(ticks, [style.short(name, 12) for name in names[ticks]])
    style.reference_line(axes, y=0)
    axes.set(xlabel="Predictor, in the data's order", ylabel="Standardised coefficient")
    return figure


def _draw_predicted(problem: Problem, predictions: Callable[[], np.ndarray]) -> Figure:
    used = problem.precisions > 0
    measured, predicted = problem.response[used, 0], predictions()[used, 0]
    shown, name = style.visible(measured, predicted), style.short(problem.outputs[0])
    figure, axes = style.figure(width=4.6, height=4.2)
    axes.plot(measured[shown], predicted[shown], "o", color=style.BLUE, markersize=3, alpha=0.6)
    ends = [min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())]
    axes.plot(ends, ends, color=style.GREY, linewidth=0.8, linestyle="--", zorder=1)
    axes.set(
        xlabel=f"Measured {name}", ylabel=f"Predicted {name}", xlim=ends, ylim=ends, aspect="equal"
    )
    return figure
