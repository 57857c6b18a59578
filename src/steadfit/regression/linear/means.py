"""Shrinking a mean, several means, or a variance."""

from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, as_series
from steadfit.base.errors import InputError
from steadfit.base.options import documented
from steadfit.regression.data import missing_cell
from steadfit.regression.linear import checks
from steadfit.regression.linear.results.means import JamesStein, ShrunkMean, ShrunkVariance
from steadfit.regression.options import JamesSteinOptions, MeanOptions, VarianceOptions


def _sample(values: Any, name: str, least: int) -> pd.Series:
    column = as_series(pd.Series(values) if isinstance(values, dict) else values, name)
    numbers = as_numbers(column)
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
