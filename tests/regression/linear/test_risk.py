import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import steadfit as sf


@pytest.fixture
def model():
    rng = np.random.default_rng(0)
    X, F = rng.normal(size=(12, 3)) + rng.normal(size=(12, 1)), rng.normal(size=(3, 3))
    V = 0.5 ** np.abs(np.subtract.outer(range(12), range(12)))
    options = {"sigma2": 2, "error_cov": V, "loss": F @ F.T, "prior_mean": np.array([0.3, 0, -1])}
    return X, np.array([1, -0.5, 0.2]), options


def simulated(X, beta, options, draws=100_000):
    noise = np.random.default_rng(1).normal(size=(len(X), draws))
    return (X @ beta)[:, None] + np.linalg.cholesky(
        options["sigma2"] * options["error_cov"]
    ) @ noise


def losses(errors, W):
    return np.einsum("ik,ij,jk->k", errors, W, errors)


def test_risk_agrees_with_monte_carlo(model):
    X, beta, options = model
    A, gamma = np.linalg.solve(X.T @ X + 4 * np.eye(3), X.T), options["prior_mean"][:, None]
    errors = gamma + A @ (simulated(X, beta, options) - X @ gamma) - beta[:, None]
    risk = sf.risk(A, X, beta, **options)
    assert risk.total == pytest.approx(losses(errors, options["loss"]).mean(), rel=0.01)
    assert risk.variance == pytest.approx(np.vdot(options["loss"], np.cov(errors)), rel=0.01)
    assert_allclose(risk.bias, errors.mean(axis=1), atol=0.005)
    one = sf.risk(A, X, beta, **options | {"loss": None, "contrast": [1, -1, 0]})
    assert one.total == pytest.approx(np.mean((errors[0] - errors[1]) ** 2), rel=0.02)
    assert sf.risk(np.linalg.pinv(X), X, beta, **options).bias2 == pytest.approx(0, abs=1e-20)


def test_no_operator_beats_the_oracle(model):
    X, beta, options = model
    oracle = sf.oracle(X, beta, **options)
    assert sf.risk(oracle.operator, X, beta, **options).total == pytest.approx(oracle.risk)
    for nudge in np.random.default_rng(0).normal(size=(30, 3, 12)) * 1e-3:
        assert sf.risk(oracle.operator + nudge, X, beta, **options).total > oracle.risk


def test_worst_case_and_maximin_are_the_largest_on_the_ellipsoid(model):
    X, _, options = model
    A, shape = np.linalg.solve(X.T @ X + 4 * np.eye(3), X.T), np.array([1.0, 4, 9])
    directions = np.random.default_rng(0).normal(size=(400, 3))
    edge = 2 * directions / np.sqrt(directions**2 @ shape)[:, None] + options["prior_mean"]
    worst = sf.worst_case_risk(A, X, radius=2, shape=shape, **options)
    maximin = sf.maximin_risk(X, radius=2, shape=shape, **options)
    assert 0.9 < max(sf.risk(A, X, b, **options).total for b in edge) / worst.total <= 1
    assert 0.9 < max(sf.oracle(X, b, **options).risk for b in edge) / maximin.risk <= 1
    for found in (worst, maximin):
        assert (found.beta - options["prior_mean"]) ** 2 @ shape == pytest.approx(4)


@pytest.mark.parametrize("rows", [12, 3])
def test_the_ridge_path_agrees_with_monte_carlo(model, rows):
    X, beta, options = model
    X, options["error_cov"] = X[:rows], options["error_cov"][:rows, :rows]
    path = sf.ridge_risk(X, beta, scales=[1, 3], alphas=[0.5, 6], **options)
    gamma, W = options["prior_mean"], options.pop("loss")
    for case, truth in enumerate([beta, gamma + 3 * (beta - gamma)]):
        Y = 5 + simulated(X, truth, options)
        for place, alpha in enumerate(path.alphas):
            errors = sf.ridge(X, Y, alpha=alpha, **options).coef - truth[:, None]
            assert path.total[place, case] == pytest.approx(losses(errors, W).mean(), rel=0.02)
    assert np.isinf(path.least_squares_risk) == (rows == 3)
    assert "risk" in repr(path)


def test_the_best_alpha_of_an_orthogonal_design():
    beta = np.array([1.0, 2, -2])
    path = sf.ridge_risk(np.eye(3), [beta, beta / 2], sigma2=2, penalty="identity", intercept=False)
    assert_allclose(path.best_alphas, [2 * 3 / 9, 2 * 3 / 2.25], 1e-4)
    assert path.least_squares_risk == pytest.approx(6)
    assert 0.8 * 4 < path.break_even[0] <= 4  # 2pσ² / (β'β − pσ²)


def test_a_shrunken_mean_wins_exactly_within_its_range():
    samples = np.random.default_rng(0).normal(1, 2, (200_000, 5))
    shrunk = sf.shrink_mean(samples[0], toward=3, weight=0.7, sigma2=4)
    assert shrunk.estimate == pytest.approx(0.7 * samples[0].mean() + 0.9)
    assert shrunk.risk(1) == pytest.approx(
        np.mean((0.7 * samples.mean(axis=1) - 0.1) ** 2), rel=0.01
    )
    assert_allclose(shrunk.risk(shrunk.beats_between), 4 / 5)
    assert sf.shrink_mean(samples[0], radius=2, sigma2=4).weight == pytest.approx(4 / 4.8)


def test_james_stein():
    assert_allclose(sf.james_stein([1, 2, 2], sigma2=1, toward=0).estimate, [8 / 9, 16 / 9, 16 / 9])
    assert_allclose(sf.james_stein([1, 2, 3, 6], sigma2=7).estimate, [2, 2.5, 3, 4.5])
    assert not sf.james_stein([0.1, 0, -0.1], sigma2=1, toward=0).estimate.any()
    means = pd.Series([1.0, 2, 3, 9], list("abcd"))
    by_label = sf.james_stein(means, sigma2={"d": 4, "c": 3, "b": 2, "a": 1})
    assert_allclose(by_label.estimate, sf.james_stein(means, sigma2=[1, 2, 3, 4]).estimate)
    truth = np.linspace(-1, 1, 10)
    draws = truth + np.random.default_rng(0).normal(size=(300, 10))
    assert np.mean([(sf.james_stein(x, sigma2=1).estimate - truth) ** 2 for x in draws]) < 0.65
    with pytest.raises(sf.InputError, match="3 values or more"):
        sf.james_stein([1, 2], sigma2=1)


def test_a_shrunken_variance():
    samples = np.random.default_rng(0).normal(0, 2, (200_000, 7))
    best = sf.shrink_variance(samples[0])
    assert best.estimate == pytest.approx(samples[0].var(ddof=-1))
    assert best.risk(4) == pytest.approx(2 * 16 / 8)
    assert best.risk(4) == pytest.approx(np.mean((samples.var(axis=1, ddof=-1) - 4) ** 2), rel=0.02)
    for weight in best.beats_between:
        assert sf.shrink_variance(samples[0], weight=weight).relative_risk == pytest.approx(1)
