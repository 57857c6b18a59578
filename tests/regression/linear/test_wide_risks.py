"""Risks of wide data come from its short side."""

import tracemalloc

import numpy as np
import pytest
from scipy.linalg import eigh

import steadfit as sf
from steadfit.regression.linear.algebra import operators


@pytest.mark.parametrize("most_formed", [1000, 10])
def test_against_the_p_by_p_formulas(monkeypatch, most_formed):
    monkeypatch.setattr(operators, "MOST_FORMED", most_formed)
    rng = np.random.default_rng(0)
    X, (w, h) = rng.normal(size=(8, 90)), rng.uniform(0.2, 3, (2, 90))
    A, W, H = rng.normal(size=(90, 8)) / 50, np.diag(w), np.diag(h) / 4
    B, region = A @ X - np.eye(90), {"radius": 2, "shape": h, "loss": w, "sigma2": 3}
    worst = 3 * np.trace(W @ A @ A.T) + eigh(B.T @ W @ B, H)[0][-1]
    assert sf.worst_case_risk(A, X, **region).total == pytest.approx(worst, rel=1e-9)
    maximin = eigh(W, H + X.T @ X / 3)[0][-1]
    assert sf.maximin_risk(X, **region).risk == pytest.approx(maximin, rel=1e-9)


def test_no_p_by_p_matrix_is_made():
    X = np.random.default_rng(0).normal(size=(10, 4000))
    A, short = np.linalg.pinv(X), np.linalg.eigvalsh(X @ X.T)
    assert sf.maximin_risk(X[:, :20], radius=1).risk == pytest.approx(1)
    tracemalloc.start()
    assert sf.worst_case_risk(A, X, radius=1).total == pytest.approx(1 + (1 / short).sum())
    assert sf.maximin_risk(X, radius=1).risk == pytest.approx(1)
    assert sf.ridge_risk(X, np.ones(4000)).least_squares_risk == np.inf
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2 * 8 / 3


def test_too_many_free_columns_are_refused():
    with pytest.raises(sf.InputError, match="29,999 of 30,000 columns are left unpenalised"):
        sf.bayes_regression(np.eye(10, 30_000), np.arange(10), prior_sd={"x0": 1})
