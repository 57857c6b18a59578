"""Simulated wide data with a few features that the class depends on."""

import numpy as np
import pandas as pd

from steadfit.base.seeds import stream


def hidden_variable(
    n: int = 200,
    p: int = 2000,
    *,
    rho: float = 0.8,
    errors: str = "t1",
    classes: int = 5,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """He's design, in which X₄ matters but is marginally independent of the class.

    X₄ = Z, X_j = √ρ Z + √(1 − ρ) e_j, and Y* = 5X₁ + 5X₂ + 5X₃ − 15√ρ X₄ + ε, with ε "normal" or
    "t1". Two classes cut Y* at 0, and more cut it at its quantiles.

    Returns X, y and the positions of the true features.
    """
    rng = stream(seed)
    common = rng.standard_normal(n)
    X = np.sqrt(rho) * common[:, None] + np.sqrt(1 - rho) * rng.standard_normal((n, p))
    X[:, 3] = common
    noise = {"normal": rng.standard_normal, "t1": rng.standard_cauchy}[errors](n)
    response = 5 * X[:, :3].sum(axis=1) - 15 * np.sqrt(rho) * common + noise
    cuts = [0] if classes == 2 else np.quantile(response, np.arange(1, classes) / classes)
    return X, np.searchsorted(cuts, response), np.arange(4)


def expression_study(n: int = 200, p: int = 2000, *, seed: int = 0) -> pd.DataFrame:
    """A table of skewed gene levels with a `diagnosis` column.

    gene_1 to gene_4 follow `hidden_variable`, so that gene_4 shows only given the others, and
    gene_5 differs between the classes in spread alone.
    """
    X, y, _ = hidden_variable(n, p, rho=0.5, classes=2, seed=seed)
    X[:, 4] = stream(seed, 1).standard_normal(n) * (0.6 + y)
    table = pd.DataFrame(np.exp(5 + X).round(2), columns=[f"gene_{j + 1}" for j in range(p)])
    table.insert(0, "diagnosis", np.where(y == 1, "tumour", "normal"))
    return table
