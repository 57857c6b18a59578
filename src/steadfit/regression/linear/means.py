"""Shrinking a mean, several means, or a variance."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, as_series
from steadfit.base.errors import InputError
from steadfit.base.magnitudes import refuse_unsquarable
from steadfit.base.options import documented
from steadfit.base.result import Result
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import brief, percent
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.regression.data import missing_cell
from steadfit.regression.linear import checks
from steadfit.regression.options import JamesSteinOptions, MeanOptions, VarianceOptions


class ShrunkMean(Result):
    """`sampling_variance` is σ²/n, the sample mean's own mean squared error."""

    title = "Shrunken mean"

    mean: float
    toward: float
    weight: float
    sampling_variance: float

    @property
    def estimate(self) -> float:
        return self.weight * self.mean + (1 - self.weight) * self.toward

    def risk(self, mu: Any) -> Any:
        """The mean squared error a²σ²/n + (1 − a)²(ν − μ)² at the true mean μ."""
        bias = (1 - self.weight) * (self.toward - np.asarray(mu, dtype=float))
        return self.weight**2 * self.sampling_variance + bias**2

    @property
    def beats_between(self) -> tuple[float, float]:
        """The range of μ in which the risk is below the sample mean's; at a = 1, no higher."""
        a = self.weight
        reach = (self.sampling_variance * (1 + a) / (1 - a)) ** 0.5 if a < 1 else np.inf
        return self.toward - reach, self.toward + reach

    def sections(self) -> list[Section]:
        lower, upper = self.beats_between
        row = {"estimate": self.estimate, "sample_mean": self.mean, "toward": self.toward}
        row |= {"weight": self.weight, "better_from": lower, "better_to": upper}
        table = Table(
            "estimate",
            "The estimate beats the sample mean if the true mean lies between the last two values.",
            pd.DataFrame([row]).replace([-np.inf, np.inf], np.nan),
        )
        finding = (
            f"The sample mean {self.mean:.6g} shrinks to {self.estimate:.6g}. That is the better "
            f"estimator if the true mean lies between {lower:.6g} and {upper:.6g}."
        )
        if self.weight == 1:
            finding = f"At a weight of 1, the sample mean {self.mean:.6g} is left as it is."
        method = (
            "The mean was estimated as a weighted average of the sample mean (weight "
            f"{brief(self.weight)}) and the value {self.toward:g}."
        )
        chart = Chart(
            "risk",
            "Risk by the true mean",
            "Shrinking wins where the curve lies under the dashed line.",
            partial(_draw_risk, self),
        )
        return [Section([table], [finding], [method], [chart])]


class JamesStein(Result):
    title = "James–Stein estimates"

    labels: tuple[str, ...]
    means: np.ndarray
    toward: np.ndarray
    weight: float

    @property
    def estimate(self) -> np.ndarray:
        return self.toward + self.weight * (self.means - self.toward)

    def sections(self) -> list[Section]:
        centre = "their grand mean" if self.options.toward is None else "the given point"
        caption, moved = "Each mean, before and after shrinking.", percent(1 - self.weight)
        columns = {"name": self.labels, "estimate": self.estimate, "sample_mean": self.means}
        table = Table("estimates", caption, pd.DataFrame(columns | {"toward": self.toward}))
        finding = f"The {len(self.means):,} means each move {moved} of the way to {centre}."
        method = f"Means were shrunk toward {centre} by the positive-part James–Stein rule."
        chart = Chart("means", "Shrunken means", caption, partial(_draw_means, self))
        return [Section([table], [finding], [method], [chart])]


class ShrunkVariance(Result):
    title = "Shrunken variance"

    variance: float
    n: int
    weight: float

    @property
    def estimate(self) -> float:
        return self.weight * self.variance

    def risk(self, sigma2: Any = 1) -> Any:
        """The mean squared error σ⁴(2a² / (n − 1) + (1 − a)²), for normal data."""
        return np.square(sigma2) * (2 * self.weight**2 / (self.n - 1) + (1 - self.weight) ** 2)

    @property
    def beats_between(self) -> tuple[float, float]:
        """The range of weights that beat s², whatever σ² is."""
        return (self.n - 3) / (self.n + 1), 1.0

    @property
    def relative_risk(self) -> float:
        """The risk over that of s²."""
        return float(self.risk()) * (self.n - 1) / 2

    def sections(self) -> list[Section]:
        row = {"estimate": self.estimate, "sample_variance": self.variance, "weight": self.weight}
        table = Table(
            "estimate",
            "Relative risk is mean squared error over that of s².",
            pd.DataFrame([row | {"relative_risk": self.relative_risk}]),
        )
        finding = (
            f"The sample variance {brief(self.variance)} becomes {brief(self.estimate)}. For "
            f"normal data its mean squared error is {brief(self.relative_risk)} times that of s²."
        )
        method = f"The variance was estimated as {brief(self.weight)} times the sample variance."
        return [Section([table], [finding], [method])]


def _sample(values: Any, name: str, least: int) -> pd.Series:
    column = as_series(pd.Series(values) if isinstance(values, dict) else values, name)
    numbers = as_numbers(column)
    refuse_unsquarable(numbers[:, None], lambda _: column.name)
    if not np.isfinite(numbers).all():
        row = int(np.isfinite(numbers).argmin())
        raise missing_cell(str(column.name), column.index, row, numbers[row])
    if len(numbers) < least:
        raise InputError(f"{name} needs {least} values or more, and has {len(numbers)}.")
    return pd.Series(numbers, index=column.index, copy=True)


def _one_or_each(name: str, values: Any, means: pd.Series) -> np.ndarray:
    """Matched by label if both sides have labels."""
    values = pd.Series(values) if isinstance(values, dict) else values
    labelled = isinstance(values, pd.Series) and not isinstance(values.index, pd.RangeIndex)
    if labelled and not isinstance(means.index, pd.RangeIndex) and values.index.is_unique:
        values = values.reindex(means.index)
    array = checks.numbers(name, values)
    if array.shape not in ((), means.shape):
        raise InputError(f"`{name}` must be one number, or one for each of the {len(means)} means.")
    return np.broadcast_to(array, means.shape)


@documented(MeanOptions)
def shrink_mean(
    x: Any,
    *,
    toward: float = 0,
    weight: float | None = None,
    radius: float | None = None,
    sigma2: float | None = None,
) -> ShrunkMean:
    """a x̄ + (1 − a) ν, where ν is `toward` and a is `weight`.

    Given instead that |μ − ν| ≤ radius, a = radius² / (radius² + σ²/n) has the least worst risk.
    """
    options, sample = MeanOptions.among(locals()), _sample(x, "x", 1 + (sigma2 is None))
    noise = options.sigma2 or float(sample.var())
    if radius is not None and weight is None:
        weight = radius**2 / (radius**2 + noise / len(sample))
    elif radius is not None or weight is None:
        raise InputError("Give the sample mean's `weight`, or the `radius` within which μ lies.")
    return ShrunkMean(
        mean=float(sample.mean()),
        toward=options.toward,
        weight=float(weight),
        sampling_variance=noise / len(sample),
        options=options,
        notes=() if sigma2 else ("σ² was not given, and was estimated from the sample.",),
    )


@documented(JamesSteinOptions)
def james_stein(
    means: Any, *, sigma2: Any, toward: Any = None, df: float | None = None
) -> JamesStein:
    """ν + (1 − c / Σ (x_i − ν_i)² / σ_i²)₊ (x − ν), for k ≥ 3 independent normal means."""
    options = JamesSteinOptions.among(locals())
    sample = _sample(means, "means", 3)
    x, variances = sample.to_numpy(), _one_or_each("sigma2", sigma2, sample)
    if (variances <= 0).any():
        raise InputError("`sigma2` must be above 0 for every mean.")
    grand = np.average(x, weights=1 / variances)
    centre = _one_or_each("toward", grand if toward is None else toward, sample)
    pull = float(len(x) - 2 - (toward is None))
    pull *= 1 if df is None else 1 / (1 + 2 / df)
    distance = float(((x - centre) ** 2 / variances).sum())
    return JamesStein(
        labels=tuple(map(str, sample.index)),
        means=x,
        toward=centre,
        weight=1.0 if pull == 0 else 1 - pull / max(distance, pull),
        options=options,
        notes=() if pull else ("Three means gain nothing from their grand mean: give `toward`.",),
    )


@documented(VarianceOptions)
def shrink_variance(x: Any, *, weight: float | None = None) -> ShrunkVariance:
    """a s². The default a = (n − 1) / (n + 1) has the least mean squared error under normality."""
    options, sample = VarianceOptions.among(locals()), _sample(x, "x", 2)
    n = len(sample)
    return ShrunkVariance(
        variance=float(sample.var()),
        n=n,
        weight=(n - 1) / (n + 1) if weight is None else weight,
        options=options,
    )


def _draw_risk(mean: ShrunkMean) -> Figure:
    reach = min(mean.beats_between[1] - mean.toward, 20 * mean.sampling_variance**0.5)
    mu = mean.toward + np.linspace(-1.5, 1.5, 101) * (reach or 1)
    figure, axes = style.figure(height=3)
    axes.plot(mu, mean.risk(mu), color=style.BLUE, label="Shrunken mean")
    style.reference_line(axes, y=mean.sampling_variance, label="Sample mean")
    axes.set(xlabel="True mean", ylabel="Mean squared error", ylim=(0, None))
    style.legend(figure)
    return figure


def _draw_means(result: JamesStein) -> Figure:
    figure, axes = style.figure(height=2.4)
    rows = style.name_rows(axes, ["Sample mean", "James–Stein"])
    ends = np.array([result.means, result.estimate])[:, :500]
    axes.plot(ends, rows, color=style.BLUE, marker="o", markersize=4, linewidth=0.6)
    return figure
