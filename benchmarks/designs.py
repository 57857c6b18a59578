"""Simulated wide data for studies and tests. Each design returns (X, y, the true columns)."""

from functools import partial

import numpy as np
import pandas as pd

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


AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]
EXPORT_STEMS = {
    "Usefulness": "PU", "EaseOfUse": "PEOU", "Trust": "TR", "Risk": "RISK", "Norms": "SN",
    "Enjoyment": "ENJ", "Attitude": "ATT", "Satisfaction": "SAT", "Intention": "INT",
    "Loyalty": "LOY",
}  # fmt: skip
EXPORT_PATHS = """
Attitude ~ H1*Usefulness + H2*EaseOfUse + H3*Trust + H4*Risk
Satisfaction ~ H5*Attitude + H6*Enjoyment
Intention ~ H7*Attitude + H8*Satisfaction + Norms + H9*Attitude:Norms + Age + Industry
Loyalty ~ H10*Intention + H11*Satisfaction + H12*Risk
H1 > 0; H4 < 0
"""


def worded_export(n=400, items=6, seed=0):
    """A survey as a platform exports it, its model, and its reverse-worded items.

    It has a text control, empty cells and "Don't know". H12 alone is false.
    """
    rng = stream(seed)
    z, shared = partial(rng.standard_normal, n), rng.standard_normal(n)
    F = {name: 0.45 * shared + 0.89 * z() for name in list(EXPORT_STEMS)[:6]}
    F["Risk"] *= -1
    industry = rng.choice(["Retail", "Banking", "Health care", "IT"], n)
    F["Attitude"] = (
        0.35 * F["Usefulness"] + 0.25 * (F["EaseOfUse"] + F["Trust"] - F["Risk"]) + 0.6 * z()
    )
    F["Satisfaction"] = 0.4 * F["Attitude"] + 0.3 * F["Enjoyment"] + 0.75 * z()
    F["Intention"] = (
        (0.35 + 0.2 * F["Norms"]) * F["Attitude"] + 0.3 * F["Satisfaction"] + 0.65 * z()
    )
    F["Intention"] += 0.2 * F["Norms"] + 0.4 * (industry == "IT")
    F["Loyalty"] = 0.45 * F["Intention"] + 0.3 * F["Satisfaction"] + 0.7 * z()
    columns = {"Age": rng.integers(18, 66, n), "Gender": rng.choice(["Female", "Male"], n)}
    columns["Industry"], reverse = industry, ["PU3", "TR1", "SAT2"]
    for name, stem in EXPORT_STEMS.items():
        for item in (f"{stem}{j + 1}" for j in range(items)):
            loading = rng.uniform(0.75, 0.9)
            latent = loading * F[name] / F[name].std() + np.sqrt(1 - loading**2) * z()
            steps = np.searchsorted([-1.6, -0.8, 0, 0.9], latent)
            cells = np.array(AGREEMENT, object)[4 - steps if item in reverse else steps]
            cells[rng.random(n) < 0.02], cells[rng.random(n) < 0.005] = None, "Don't know"
            columns[item] = cells
    blocks = "".join(f"{name} =~ {x}1-{x}{items}\n" for name, x in EXPORT_STEMS.items())
    return pd.DataFrame(columns), blocks + EXPORT_PATHS, reverse
