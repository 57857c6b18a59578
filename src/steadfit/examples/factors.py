"""Simulated data for path models and quantile regression."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

from steadfit.base.checks import check_choice
from steadfit.base.seeds import stream

SECOND_ORDER_MODEL = """\
A =~ a1 + a2 + a3
B =~ b1 + b2 + b3
C =~ c1 + c2 + c3
D =~ d1 + d2 + d3
G =~ A + B + C + D
"""
SHARES = {
    "symmetric": (0.1, 0.2, 0.4, 0.2, 0.1),
    "ceiling": (0.03, 0.07, 0.2, 0.35, 0.35),
    "floor": (0.45, 0.25, 0.15, 0.1, 0.05),
    "binary": (0.6, 0.4),
    "seven": (0.03, 0.05, 0.1, 0.17, 0.25, 0.25, 0.15),
    "ten": (0.02, 0.02, 0.03, 0.05, 0.1, 0.12, 0.18, 0.23, 0.13, 0.12),
}
"""Rating scales, by the share of normal responses in each category."""
OUTLIERS = ("cell", "noise", "shift")
_LOADING = 0.8


def second_order(
    n: int = 300,
    *,
    seed: int = 0,
    items: str = "normal",
    unequal_variance: bool = False,
    paths: Sequence[float] = (0.9, -0.6, 0.4, 0.8),
    outliers: str | None = None,
    share: float = 0.1,
) -> pd.DataFrame:
    """Three items for each factor ξ_j = β_j η + δ_j, with loading 0.8 and unit variances.

    `items` is "normal", "lognormal" (σ = 0.5) or a key of SHARES. `unequal_variance` multiplies an
    item's error by exp(0.3 ξ − 0.09). `outliers` spoils a `share` of the rows: one "cell" is set to
    10 SDs, or the row becomes "noise" of SD 10, or it gets a "shift" of 10 SDs. One seed gives the
    same underlying sample for every `items` and `outliers`.
    """
    check_choice("items", items, ("normal", "lognormal", *SHARES))
    check_choice("outliers", outliers, (None, *OUTLIERS))
    rng, beta = stream(seed), np.asarray(paths, float)
    eta, delta = rng.normal(size=(n, 1)), rng.normal(size=(n, len(beta)))
    factors = np.repeat(beta * eta + np.sqrt(1 - beta**2) * delta, 3, axis=1)
    errors = np.sqrt(1 - _LOADING**2) * rng.normal(size=factors.shape)
    values = _LOADING * factors + errors * (np.exp(0.3 * factors - 0.09) if unequal_variance else 1)
    if items == "lognormal":
        values = np.exp(0.5 * values)
    elif items in SHARES:
        cuts = [NormalDist().inv_cdf(below) for below in np.cumsum(SHARES[items])[:-1]]
        values = 1 + np.searchsorted(cuts, values)
    if outliers is not None:
        values = _spoil(values.astype(float), outliers, round(share * n), rng)
    names = [f"{chr(ord('a') + j)}{h}" for j in range(len(beta)) for h in (1, 2, 3)]
    return pd.DataFrame(values, columns=names)


def household_spending(n: int = 400, *, seed: int = 0) -> pd.DataFrame:
    """Spending that spreads out as income rises.

    Its τ-quantile is 100 + 40 size + (0.5 + 0.1 Φ⁻¹(τ)) income.
    """
    rng = stream(seed)
    income, size = np.round(rng.lognormal(7, 0.4, n)), rng.integers(1, 7, n)
    spending = 100 + 40 * size + income * rng.normal(0.5, 0.1, n)
    return pd.DataFrame({"spending": spending.round(2), "income": income, "size": size})


def _spoil(values: np.ndarray, kind: str, count: int, rng: np.random.Generator) -> np.ndarray:
    mean, far = values.mean(axis=0), 10 * values.std(axis=0)
    rows = rng.choice(len(values), count, replace=False)
    if kind == "cell":
        columns = rng.integers(values.shape[1], size=count)
        values[rows, columns] = (mean + far)[columns]
    elif kind == "noise":
        values[rows] = rng.normal(mean, far, (count, len(mean)))
    else:
        values[rows] += far
    return values
