"""Verdicts turn where they say they do. Each case has p-values just either side of its level."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import steadfit as sf

NAMES = list("abcde")


def straddles(p_values, level):
    return np.histogram(p_values, [level / 2, level, 2 * level])[0].all()


@pytest.mark.parametrize("level", [0.05, 0.01])
def test_least_squares_names_the_slopes_under_its_level(noise, findings, level):
    *columns, error = noise(6, 100)
    X, p_values = pd.DataFrame(dict(zip(NAMES, columns, strict=True))), [0.1, 0.6, 0.9, 1.1, 1.8]
    slopes = stats.t.isf(level * np.array(p_values) / 2, 94) / np.sqrt(94)
    said = findings(sf.least_squares(X, X @ slopes + error, confidence=1 - level))
    assert said.after(f"Different from 0 at the {100 * level:g}% level").names == ["a", "b", "c"]


def test_quantile_regression_names_the_slopes_and_changes_under_its_level(findings):
    slopes, changes = [], []
    for seed in range(15):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(random.uniform(0, 1, (300, 3)), columns=NAMES[:3])
        y = 0.5 * X.sum(axis=1) + (1 + X["a"]) * random.normal(size=300)
        fit = sf.quantile_regression(X, y, tau=[0.3, 0.7])
        said, p_values = findings(fit), fit.coefficients["p_value"].to_numpy().reshape(2, 4)[:, 1:]
        for count, where in ((2, "at every level"), (1, "at some levels only")):
            named = (
                said.after(f"Different from 0 {where} (p < 0.05)").names if where in said else []
            )
            assert named == list(X.columns[(p_values < 0.05).sum(axis=0) == count])
        for name, p_value in fit.equal_slopes.set_index("feature")["p_value"].items():
            assert (f"'{name}' depends on the level" in said) == (p_value < 0.05)
        slopes += list(p_values.ravel())
        changes += list(fit.equal_slopes["p_value"])
    assert straddles(slopes, 0.05) and straddles(changes, 0.05)


def test_screening_counts_the_discoveries_at_five_per_cent(findings):
    y = np.arange(100) % 2
    X = np.random.default_rng(0).normal(size=(100, 200)) + np.outer(
        y, np.linspace(0.9, 0, 200) ** 3
    )
    found = sf.screen(X, y, method="ad-sis")
    q_values = stats.false_discovery_control(found.p_values)
    assert straddles(q_values, 0.05)
    assert findings(found).number("# features differ") == (q_values <= 0.05).sum()
