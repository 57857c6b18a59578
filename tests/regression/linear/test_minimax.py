import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize

import steadfit as sf
from benchmarks.studies.shrinkage_minimax import random_problem, semidefinite_program
from steadfit.regression.linear.algebra import least_favourable


def data(n=15, p=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) + 2
    return X, X.sum(axis=1) / 2 + rng.normal(size=n)


def interior_value(s, C):
    found = least_favourable.interior_point(s, C, least_favourable.Ball(), 1e-8)
    return found.bayes_risk + found.gap


def test_the_gap_between_maximin_and_minimax():
    fit = sf.minimax(
        np.eye(10), np.ones(10), radius=10**0.5, sigma2=1, intercept=False, loss="identity"
    )
    assert (fit.maximin_risk, fit.worst_case_risk) == pytest.approx((10 / 11, 5))
    assert_allclose(fit.operator, np.eye(10) / 2, atol=1e-12)
    assert_allclose(fit.least_favourable_prior, np.eye(10), atol=1e-12)


def test_kuks_olman():
    (X, y), contrast, H = data(), np.array([1.0, -2, 0, 1]), np.eye(4) + 0.5
    fit = sf.minimax(X, y, radius=2, shape=H, loss=np.outer(contrast, contrast), sigma2=3)
    ridge = sf.ridge(X, y, alpha=3 / 4, penalty=H, sigma2=3)
    assert_allclose(fit.coef, ridge.coef)
    assert fit.worst_case_risk == pytest.approx(contrast @ ridge.posterior_covariance() @ contrast)
    s = np.array([9, 2, 0.1, 0])
    expected = (contrast**2 / (1 + s)).sum()
    assert interior_value(s, np.outer(contrast, contrast)) == pytest.approx(expected, rel=1e-7)


def test_pinsker():
    s, c = np.array([50, 8, 3, 0.5]), np.array([1.0, 4, 0.01, 2])
    kappa = optimize.brentq(lambda k: (np.maximum(c**0.5 / k - 1, 0) / s).sum() - 1, 1e-3, 9)
    n = np.maximum(c**0.5 / kappa - 1, 0) / s
    fit = sf.minimax(np.diag(s**0.5), s**0.5, radius=1, loss=c, sigma2=1, intercept=False)
    assert_allclose(fit.coef, n * s / (1 + n * s), atol=1e-9)
    for value in (fit.worst_case_risk, interior_value(s, np.diag(c))):
        assert value == pytest.approx((c * n / (1 + n * s)).sum(), rel=1e-7)


def test_lauter():
    s, C = np.array([50.0, 20, 30]), np.eye(3) + 0.4
    E = np.diag(1 / s)
    root = linalg.sqrtm(E @ C @ E)
    N = root * (1 + np.trace(E)) / np.trace(root) - E
    fit = sf.minimax(np.diag(s**0.5), np.ones(3), radius=1, loss=C, sigma2=1, intercept=False)
    assert_allclose(fit.least_favourable_prior, N, atol=1e-9)
    for value in (fit.worst_case_risk, interior_value(s, C)):
        assert value == pytest.approx(
            np.trace(C @ np.linalg.inv(np.linalg.inv(N) + np.diag(s))), 1e-7
        )


@pytest.mark.parametrize("seed", range(8))
def test_a_semidefinite_program_finds_the_same_risk(seed):
    X, y, options = random_problem(seed, p=5)
    fit = sf.minimax(X, y, **options)
    del options["intercept"]
    expected = semidefinite_program(X, **options, solver="CLARABEL")
    assert fit.worst_case_risk == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("seed", range(24))
def test_the_certificate_holds_for_the_operator(seed):
    X, y, options = random_problem(seed)
    fit = sf.minimax(X, y, **options)
    del options["intercept"]
    assert fit.gap <= 1e-6
    worst = sf.worst_case_risk(fit.operator, X, **options)
    assert worst.total == pytest.approx(fit.worst_case_risk, rel=1e-7)
    assert fit.maximin_risk == pytest.approx(sf.maximin_risk(X, **options).risk, rel=1e-6)
    assert fit.maximin_risk <= fit.worst_case_risk * (1 + 1e-9)


def test_with_an_intercept_a_prior_mean_and_correlated_errors():
    (X, y), V = data(), 0.6 ** np.abs(np.subtract.outer(range(15), range(15)))
    options = {"radius": 1, "shape": [1, 2, 3, 4], "prior_mean": 0.3, "error_cov": V, "sigma2": 2}
    fit = sf.minimax(X, y, **options, loss="identity")
    assert_allclose(fit.coef, 0.3 + fit.operator @ (y + 7 - 0.3 * X.sum(axis=1)))
    assert_allclose(fit.std_errors**2, 2 * np.diag(fit.operator @ V @ fit.operator.T))
    assert sf.worst_case_risk(fit.operator, X, **options).total == pytest.approx(
        fit.worst_case_risk
    )
    assert fit.worst_case_risk < fit.least_squares_risk
    assert np.linalg.solve(V, y - fit.predict(X)).sum() == pytest.approx(0, abs=1e-10)


@pytest.mark.parametrize("rows", [15, 3])
def test_a_box_gives_a_bound_between_its_corners_and_its_ball(rows):
    (X, y), half = data(rows), np.array([0.2, 1, 0.5, 2])
    fit = sf.minimax(X, y, bounds=(1 - half, 1 + half), sigma2=1, loss="identity")
    corners = 1 + half * np.array(list(itertools.product([-1, 1], repeat=4)))
    exact = max(sf.risk(fit.operator, X, corner, prior_mean=1).total for corner in corners)
    ball = sf.minimax(X, y, radius=2, shape=half**-2, prior_mean=1, sigma2=1, loss="identity")
    assert fit.gap <= 1e-6
    assert fit.maximin_risk < exact <= fit.worst_case_risk * (1 + 1e-9) < ball.worst_case_risk
    assert fit.worst_case_risk < np.pi / 2 * exact
    assert_allclose(fit.least_favourable_prior.diagonal(), half**2, 1e-6)
    assert_allclose(
        sf.minimax(X, y, bounds=half, prior_mean=1, sigma2=1, loss="identity").coef, fit.coef
    )


def test_columns_without_bounds_are_estimated_without_bias():
    X, y = data()
    fit = sf.minimax(
        pd.DataFrame(X, columns=list("abcd")),
        y,
        bounds={"b": (0, 1), "D": (-1, 0)},
        loss="identity",
    )
    assert_allclose((fit.operator @ X)[:, [0, 2]], np.eye(4)[:, [0, 2]], atol=1e-10)
    assert fit.sigma2 == pytest.approx(sf.least_squares(X, y).sigma2)
    assert "estimated" in fit.notes[0]
    options = {"sigma2": fit.sigma2, "prior_mean": [0, 0.5, 0, -0.5]}
    corners = [[99, b, -99, d] for b in (0, 1) for d in (-1, 0)]
    exact = max(sf.risk(fit.operator, X, corner, **options).total for corner in corners)
    assert exact == pytest.approx(fit.worst_case_risk, rel=1e-6)  # the bound is tight for two


def test_standardised_shape_and_prediction_loss_do_not_depend_on_units():
    (X, y), scale = data(10, 20), np.logspace(-3, 3, 20)
    options = {"radius": 2, "shape": "variance", "loss": "prediction"}
    fit = sf.minimax(X, y, **options)
    assert fit.coef.any()
    assert_allclose(sf.minimax(X * scale, y, **options).coef * scale, fit.coef, 1e-7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give `radius` or `bounds`"),
        ({"radius": 0}, "above 0"),
        ({"bounds": {"x1": (2, 1)}}, "'x1' are 2 and 1"),
        ({"bounds": (0, np.inf)}, "two finite numbers"),
        ({"bounds": (0, 1), "prior_mean": 1}, "Leave `prior_mean` out"),
        ({"radius": 1, "loss": "best"}, "must be 'identity'"),
    ],
)
def test_bad_regions(options, message):
    with pytest.raises(sf.InputError, match=message):
        sf.minimax(*data(), **options)


@pytest.mark.parametrize("rows", [30, 200])
def test_by_default_an_exact_dependency_or_wide_data_still_predicts(rows):
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [rng.normal(size=(500, 3)) @ rng.normal(size=(3, 40)), np.eye(4)[np.arange(500) % 4]]
    )
    beta = rng.normal(size=44) / 7
    y = X @ beta + 0.1 * rng.normal(size=500)
    fit = sf.minimax(X[:rows], y[:rows], radius=np.linalg.norm(beta))
    assert np.var(y[rows:] - fit.predict(X[rows:])) < 0.05 * np.var(y)
