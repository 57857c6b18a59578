"""Effects that a sample can detect, and samples that an effect needs."""

import math
from bisect import bisect_left

from scipy.special import fdtri, ncfdtr, ndtri

POWER = 0.8


def errors_apart(alpha: float, tails: int = 2, power: float = POWER) -> float:
    """How many standard errors from 0 an effect must be."""
    return float(ndtri(1 - alpha / tails) + ndtri(power))


def rows_for_path(path: float, alpha: float, tails: int = 2, power: float = POWER) -> int:
    """By the inverse square root rule, which takes the standard error for 1/√n."""
    return math.ceil((errors_apart(alpha, tails, power) / path) ** 2)


def power_of_f(f_squared: float, predictors: int, n: int, alpha: float) -> float:
    """P(F′(k, n − k − 1; f² n) > the central F's 1 − α quantile)."""
    df = predictors, n - predictors - 1
    return float(1 - ncfdtr(*df, f_squared * n, fdtri(*df, 1 - alpha)))


def rows_for_effect(f_squared: float, predictors: int, alpha: float, power: float = POWER) -> int:
    sizes = range(predictors + 2, predictors + math.ceil(200 / f_squared))
    return sizes[
        bisect_left(sizes, power, key=lambda n: power_of_f(f_squared, predictors, n, alpha))
    ]
