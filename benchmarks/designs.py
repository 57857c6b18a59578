"""Simulated wide data for studies and tests. Each design returns (X, y, the true columns)."""

import numpy as np

from steadfit.base.seeds import stream


def common_factors(n: int = 200, p: int = 2000, *, seed: int = 0):
    """Three factors with normal loadings run through all columns; four signals of mixed sign."""
    rng = stream(seed)
    X = rng.standard_normal((n, 3)) @ rng.standard_normal((3, p)) + rng.standard_normal((n, p))
    return planted(X, (1, -1, 1, -1), seed=seed)


def planted(X: np.ndarray, effects: tuple[float, ...] = (1, -1, 1), *, seed: int = 0):
    """Two classes cut from a sum of random standardised columns of X, with a little noise."""
    rng = stream(seed, 1)
    true = rng.choice(X.shape[1], len(effects), replace=False)
    response = (X[:, true] / X[:, true].std(axis=0)) @ effects
    response += 0.25 * response.std() * rng.standard_normal(len(X))
    return X, (response > np.median(response)).astype(int), true


def independent_signals(
    n: int = 200, p: int = 2000, *, signals: int = 8, shift: float = 0.6, seed: int = 0
):
    """Independent normal columns, a few with their mean shifted in one of two classes."""
    X, y = stream(seed).standard_normal((n, p)), np.arange(n) % 2
    X[:, :signals] += shift * y[:, None]
    return X, y, np.arange(signals)


def many_classes(
    n: int = 200, p: int = 2000, *, classes: int = 10, shift: float = 2.0, seed: int = 0
):
    """t(2) noise, and for each class one column that is shifted in it."""
    X, y = stream(seed).standard_t(2, (n, p)), np.arange(n) % classes
    X[np.arange(n), y] += shift
    return X, y, np.arange(classes)


def unequal_spread(n: int = 200, p: int = 2000, *, seed: int = 0):
    """Four columns whose standard deviation doubles in one of two classes."""
    X, y = stream(seed).standard_normal((n, p)), np.arange(n) % 2
    X[:, :4] *= 1 + y[:, None]
    return X, y, np.arange(4)
