"""Risks: of one estimator, of the oracle, and along the ridge path."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from steadfit.base.result import Result
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import brief
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.regression.linear.algebra import tuning
from steadfit.regression.tuning import alpha_axis

METHOD = "Risk is the expected quadratic loss, computed exactly as variance plus squared bias."


class Risk(Result):
    """`bias` is E(b) − β, at the coefficients `beta`."""

    title = "Risk of a linear estimator"

    variance: float
    bias2: float
    bias: np.ndarray
    beta: np.ndarray

    @property
    def total(self) -> float:
        return self.variance + self.bias2

    def sections(self) -> list[Section]:
        parts = {"variance": self.variance, "squared_bias": self.bias2, "risk": self.total}
        table = Table("risk", "Variance, squared bias and their sum.", pd.DataFrame([parts]))
        finding = (
            f"The risk is {brief(self.total)}: a variance of {brief(self.variance)} and a "
            f"squared bias of {brief(self.bias2)}."
        )
        return [Section([table], [finding], [METHOD])]


class Oracle(Result):
    """The best linear estimator for the coefficients `beta`, which it needs to know."""

    title = "Oracle linear estimator"

    operator: np.ndarray
    risk: float
    beta: np.ndarray

    def sections(self) -> list[Section]:
        table = Table("risk", "That of an oracle who knows β.", pd.DataFrame({"risk": [self.risk]}))
        finding = f"At these coefficients no linear estimator has a risk below {brief(self.risk)}."
        return [Section([table], [finding], [METHOD])]


class RidgeRisk(Result):
    """`variance` is by α, and `bias2` by α and case. Each case is one β."""

    title = "Risk along the ridge path"

    alphas: np.ndarray
    cases: tuple[str, ...]
    variance: np.ndarray
    bias2: np.ndarray
    least_squares_risk: float
    refined: bool

    @property
    def total(self) -> np.ndarray:
        return self.variance[:, None] + self.bias2

    @property
    def best_alphas(self) -> np.ndarray:
        """One for each case."""
        return tuning.least(self.alphas, self.total, refine=self.refined)[0]

    @property
    def alpha(self) -> float:
        """The α whose largest risk over the cases is least."""
        if len(self.cases) == 1:
            return float(self.best_alphas[0])
        return float(self.alphas[self.total.max(axis=1).argmin()])

    @property
    def break_even(self) -> np.ndarray:
        """For each case, the last α of the grid before ridge first loses to least squares."""
        winning = np.cumprod(self.total <= self.least_squares_risk * (1 + 1e-12), axis=0)
        return np.append(np.nan, self.alphas)[winning.sum(axis=0)]

    def sections(self) -> list[Section]:
        caption = "Ridge beats least squares wherever a curve lies under the dashed line."
        chart = Chart("risk", self.title, caption, partial(_draw, self))
        return [Section(self._tables(), self._findings(), [METHOD], [chart])]

    def _tables(self) -> Iterator[Table]:
        plain, count = self.least_squares_risk, len(self.alphas)
        cases = {
            "case": self.cases,
            "best_alpha": self.best_alphas,
            "risk": tuning.least(self.alphas, self.total, refine=self.refined)[1],
            "least_squares_risk": plain if np.isfinite(plain) else np.nan,
            "break_even_alpha": self.break_even,
        }
        path = {
            "case": np.repeat(self.cases, count),
            "alpha": np.tile(self.alphas, len(self.cases)),
            "variance": np.tile(self.variance, len(self.cases)),
            "squared_bias": self.bias2.T.ravel(),
            "risk": self.total.T.ravel(),
        }
        caption = (
            "For each β: the α of least risk, and the largest α on the grid up to which ridge "
            "beats least squares."
        )
        yield Table("cases", caption, pd.DataFrame(cases))
        yield Table("path", "Variance, squared bias and their sum, by β and α.", pd.DataFrame(path))

    def _findings(self) -> list[str]:
        plain, limit = self.least_squares_risk, self.break_even.min()
        found = [
            f"α = {brief(self.alpha)} keeps the risk to {brief(self.total.max(axis=1).min())} "
            "or less in every case."
        ]
        if not np.isfinite(plain):
            return [*found, "Least squares has no unique answer here, and no finite risk."]
        found.append(f"Least squares has a risk of {brief(plain)}.")
        if not np.isnan(limit):
            found.append(f"Ridge beats it in every case for α up to {brief(limit)}.")
        return found


def _draw(risk: RidgeRisk) -> Figure:
    figure, axes = style.figure(height=3.6)
    for place, name in enumerate(risk.cases):
        label = name if len(risk.cases) <= len(style.PALETTE) else None
        axes.plot(risk.alphas, risk.total[:, place], color=style.colour(place), label=label)
    axes.plot(risk.alphas, risk.variance, color=style.GREY, linestyle=":", label="Variance alone")
    if np.isfinite(plain := risk.least_squares_risk):
        style.reference_line(axes, y=plain, color=style.INK, label="Least squares")
        axes.set_ylim(0, 2 * plain or None)
    alpha_axis(axes, risk.alphas, risk.alpha)
    axes.set_ylabel("Risk")
    style.legend(figure)
    return figure
