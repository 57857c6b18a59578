"""Simulated wide data with a few features that the class depends on.

Each design returns (X, y, the positions of the true features).
"""

from typing import TYPE_CHECKING

import numpy as np

from steadfit.base.seeds import stream

if TYPE_CHECKING:
    import pandas as pd

Design = tuple[np.ndarray, np.ndarray, np.ndarray]


def hidden_variable(
    n: int = 200,
    p: int = 2000,
    *,
    rho: float = 0.8,
    errors: str = "t1",
    classes: int = 5,
    seed: int = 0,
) -> Design:
    """He's design, in which X₄ matters but is marginally independent of the class.

    X₄ = Z, X_j = √ρ Z + √(1 − ρ) e_j, and Y* = 5X₁ + 5X₂ + 5X₃ − 15√ρ X₄ + ε, with ε "normal" or
    "t1". Two classes cut Y* at 0, and more cut it at its quantiles.
    """
    rng = stream(seed)
    common = rng.standard_normal(n)
    X = np.sqrt(rho) * common[:, None] + np.sqrt(1 - rho) * rng.standard_normal((n, p))
    X[:, 3] = common
    noise = {"normal": rng.standard_normal, "t1": rng.standard_cauchy}[errors](n)
    response = 5 * X[:, :3].sum(axis=1) - 15 * np.sqrt(rho) * common + noise
    cuts = [0] if classes == 2 else np.quantile(response, np.arange(1, classes) / classes)
    return X, np.searchsorted(cuts, response), np.arange(4)


def common_factors(n: int = 200, p: int = 2000, *, seed: int = 0) -> Design:
    """Three factors with normal loadings run through all columns; four signals of mixed sign."""
    rng = stream(seed)
    X = rng.standard_normal((n, 3)) @ rng.standard_normal((3, p)) + rng.standard_normal((n, p))
    return planted(X, (1, -1, 1, -1), seed=seed)


def planted(X: np.ndarray, effects: tuple[float, ...] = (1, -1, 1), *, seed: int = 0) -> Design:
    """Two classes cut from a sum of random standardised columns of X, with a little noise."""
    rng = stream(seed, 1)
    true = rng.choice(X.shape[1], len(effects), replace=False)
    response = (X[:, true] / X[:, true].std(axis=0)) @ effects
    response += 0.25 * response.std() * rng.standard_normal(len(X))
    return X, (response > np.median(response)).astype(int), true


def independent_signals(
    n: int = 200, p: int = 2000, *, signals: int = 8, shift: float = 0.6, seed: int = 0
) -> Design:
    """Independent normal columns, a few with their mean shifted in one of two classes."""
    X, y = stream(seed).standard_normal((n, p)), np.arange(n) % 2
    X[:, :signals] += shift * y[:, None]
    return X, y, np.arange(signals)


def many_classes(
    n: int = 200, p: int = 2000, *, classes: int = 10, shift: float = 2.0, seed: int = 0
) -> Design:
    """t(2) noise, and for each class one column that is shifted in it."""
    X, y = stream(seed).standard_t(2, (n, p)), np.arange(n) % classes
    X[np.arange(n), y] += shift
    return X, y, np.arange(classes)


def unequal_spread(n: int = 200, p: int = 2000, *, seed: int = 0) -> Design:
    """Four columns whose standard deviation doubles in one of two classes."""
    X, y = stream(seed).standard_normal((n, p)), np.arange(n) % 2
    X[:, :4] *= 1 + y[:, None]
    return X, y, np.arange(4)


def expression_study(n: int = 200, p: int = 2000, *, seed: int = 0) -> "pd.DataFrame":
    """A table of skewed gene levels with a `diagnosis` column.

    gene_1 to gene_4 follow `hidden_variable`, so that gene_4 shows only given the others, and
    gene_5 differs between the classes in spread alone.
    """
    import pandas as pd

    X, y, _ = hidden_variable(n, p, rho=0.5, classes=2, seed=seed)
    X[:, 4] = stream(seed, 1).standard_normal(n) * (0.6 + y)
    table = pd.DataFrame(np.exp(5 + X).round(2), columns=[f"gene_{j + 1}" for j in range(p)])
    table.insert(0, "diagnosis", np.where(y == 1, "tumour", "normal"))
    return table
