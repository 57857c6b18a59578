"""Shrinking a mean, several means, or a variance."""

from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, as_series
from steadfit.base.errors import InputError
from steadfit.base.responses import missing_cell
from steadfit.regression.linear import checks
from steadfit.regression.linear.results.means import JamesStein, ShrunkMean, ShrunkVariance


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
        raise InputError(f"{name} must be one number, or one for each of the {len(means)} means.")
    return np.broadcast_to(array, means.shape)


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
    σ² is estimated by s² if not given.
    """
    sample = _sample(x, "x", 1 + (sigma2 is None))
    if (weight is None) == (radius is None):
        raise InputError("Give the sample mean's weight, or the radius within which μ lies.")
    if (point := checks.numbers("toward", toward)).ndim:
        raise InputError("toward must be one number.")
    noise = float(sample.var()) if sigma2 is None else checks.number("sigma2", sigma2)
    if weight is None:
        square = checks.number("radius", radius) ** 2
        share = square / (square + noise / len(sample))
    elif (share := checks.number("weight", weight, zero=True)) > 1:
        raise InputError(f"weight must lie between 0 and 1, not {weight}.")
    options = {"toward": toward, "weight": weight, "radius": radius, "sigma2": sigma2}
    return ShrunkMean(
        mean=float(sample.mean()),
        toward=float(point),
        weight=share,
        sampling_variance=noise / len(sample),
        settings=checks.recorded(options),
        notes=("σ² was not given, and was estimated from the sample.",) * (sigma2 is None),
    )


def james_stein(
    means: Any, *, sigma2: Any, toward: Any = None, df: float | None = None
) -> JamesStein:
    """ν + (1 − c / Σ (x_i − ν_i)² / σ_i²)₊ (x − ν), for k ≥ 3 independent normal means.

    sigma2: the variance of each mean (its squared standard error), or one for all.
    toward: the point ν, with c = k − 2. By default ν is the weighted grand mean, and c = k − 3.
    df: the degrees of freedom, if σ² is one pooled estimate; c is then multiplied by df / (df + 2).
    """
    sample = _sample(means, "means", 3)
    x, variances = sample.to_numpy(), _one_or_each("sigma2", sigma2, sample)
    if (variances <= 0).any():
        raise InputError("sigma2 must be above 0 for every mean.")
    grand = np.average(x, weights=1 / variances)
    centre = _one_or_each("toward", grand if toward is None else toward, sample)
    pull = float(len(x) - 2 - (toward is None))
    pull *= 1 if df is None else 1 / (1 + 2 / checks.number("df", df))
    distance = float(((x - centre) ** 2 / variances).sum())
    return JamesStein(
        labels=tuple(map(str, sample.index)),
        means=x,
        toward=centre,
        weight=1.0 if pull == 0 else 1 - pull / max(distance, pull),
        settings=checks.recorded({"sigma2": sigma2, "toward": toward, "df": df}),
        notes=("Three means gain nothing from their own grand mean: give toward.",) * (pull == 0),
    )


def shrink_variance(x: Any, *, weight: float | None = None) -> ShrunkVariance:
    """a s². The default a = (n − 1) / (n + 1) has the least mean squared error under normality."""
    sample = _sample(x, "x", 2)
    n = len(sample)
    return ShrunkVariance(
        variance=float(sample.var()),
        n=n,
        weight=(n - 1) / (n + 1) if weight is None else checks.number("weight", weight),
        settings=checks.recorded({"weight": weight}),
    )
