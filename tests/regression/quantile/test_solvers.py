import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, special

import steadfit as sf
from steadfit.regression.quantile.simplex import FREE, WORK_ROWS, descend
from steadfit.regression.quantile.smoothed import newton
from steadfit.stats.normal import normal
from steadfit.stats.vectors import best_constant, solve_positive

seeds = st.integers(0, 2**31)
levels = st.sampled_from([0.02, 0.1, 0.25, 1 / 3, 0.5, 0.75, 0.9])


def loss(r, weights, tau):
    return weights @ (r * (tau - (r < 0)))


def least_loss(design, y, weights, tau):
    """By the dual linear programme: max y'd with X'd = 0 and w(τ − 1) ≤ d ≤ wτ."""
    bounds = np.outer(weights, [tau - 1, tau])
    return -optimize.linprog(-y, A_eq=design, b_eq=np.zeros(len(design)), bounds=bounds).fun


def problem(rng, n, p, kind):
    X = rng.normal(size=(p, n))
    y = X[0] + rng.standard_t(2, n) * (1 + np.abs(X[-1]))
    if kind == "ratings":
        X, y = np.clip(np.round(X), -2, 2), np.clip(np.round(y), -2, 2)
    elif kind == "binary":
        X, y = 1.0 * (X > 0.5), 1.0 * (y > 0)
    elif kind == "on a plane":
        y = np.where(rng.random(n) < 0.7, X.sum(axis=0), y)
    weights = rng.integers(1, 4, n) * 1.0 if rng.random() < 0.5 else np.ones(n)
    return np.vstack([np.ones(n), X]), y, weights


KINDS = ["continuous", "ratings", "binary", "on a plane"]


@pytest.mark.parametrize("kind", KINDS)
@given(seeds, st.integers(1, 80), st.integers(1, 6), levels)
def test_simplex_reaches_the_optimum_cold_and_warm(kind, seed, n, p, tau):
    design, y, weights = problem(np.random.default_rng(seed), n, p, kind)
    coef, basis, work = np.zeros(p + 1), np.full(p + 1, FREE), np.empty((WORK_ROWS, n))
    for level in (tau, 1 - tau):
        assert descend(design, y, weights, level, coef, basis, work)
        best = least_loss(design, y, weights, level)
        assert_allclose(loss(y - coef @ design, weights, level), best, atol=1e-8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("p", "tau"), [(1, 0.5), (3, 0.03), (4, 0.75)])
def test_preprocessing_reaches_the_optimum(kind, p, tau):
    design, y, weights = problem(np.random.default_rng(p), 6000, p, kind)
    if p == 4:
        design[-1] = np.arange(6000) < 2  # a column that a subsample misses
    fit = sf.quantile_regression(design[1:].T, y, tau=tau, sample_weight=weights, jitter=False)
    assert_allclose(fit.objective, least_loss(design, y, weights, tau), rtol=1e-9)
    assert_allclose(fit.objective, loss(y - fit.predict(design[1:].T), weights, tau), rtol=1e-9)


def test_many_columns():
    design, y, weights = problem(np.random.default_rng(0), 400, 120, "continuous")
    fit = sf.quantile_regression(design[1:].T, y, tau=0.3, sample_weight=weights)
    assert_allclose(fit.objective, least_loss(design, y, weights, 0.3), rtol=1e-9)


@given(seeds, st.integers(1, 4), levels, st.sampled_from([0.02, 0.2, 1.0]), st.sampled_from(KINDS))
def test_newton_zeroes_the_smoothed_gradient(seed, p, tau, h, kind):
    design, y, weights = problem(np.random.default_rng(seed), 60, p, kind)
    coef = np.zeros(p + 1)
    assert newton(design, y, weights, tau, h, coef, 1e-6, np.empty((3, 60)))
    gradient = design @ (weights * (tau - special.ndtr((coef @ design - y) / h)))
    assert_allclose(gradient, 0, atol=1e-5)


def test_normal_functions():
    u = np.linspace(-12, 12, 2001)
    below, density = np.transpose([normal(each) for each in u])
    assert_allclose(below, special.ndtr(u), atol=1e-9, rtol=0)
    assert_allclose(density, np.exp(-(u**2) / 2) / np.sqrt(2 * np.pi), atol=1e-9, rtol=0)


@given(seeds, st.integers(1, 60), levels)
def test_best_constant(seed, n, tau):
    rng = np.random.default_rng(seed)
    y, weights = np.round(rng.normal(size=n), seed % 3), rng.random(n)
    quantile, least = best_constant(y, weights, tau)
    assert quantile == np.quantile(y, tau, weights=weights, method="inverted_cdf")
    assert_allclose(least, min(loss(y - each, weights, tau) for each in y))


def test_solve_positive_passes_over_a_dependent_unknown():
    X = np.random.default_rng(0).normal(size=(20, 4))
    X[:, 2] = X[:, 0] - X[:, 1]
    b = X.T @ X[:, [1, 3]].sum(axis=1)
    assert not solve_positive(X.T @ X, b, 4)
    assert_allclose(b, [0, 1, 0, 1], atol=1e-12)
