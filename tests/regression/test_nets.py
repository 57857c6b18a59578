"""The lasso, the elastic net and logistic regression, by the conditions for a minimum."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import roc_auc_score

import steadfit as sf


def awkward(rng):
    """0/1 or continuous columns of any shape, with copies, a constant and far-off units."""
    n, p = rng.choice([12, 40, 150]), rng.choice([3, 30, 400])
    X = rng.normal(size=(n, p)) + rng.choice([0, 3]) * rng.normal(size=(n, 1))
    X = (X > 0.5) * 1.0 if rng.random() < 0.5 else X * 10.0 ** rng.integers(-3, 4, p)
    signal = X[:, 0] / (X[:, 0].std() + 1e-9) + rng.normal(size=n)
    return np.column_stack([X, X[:, :2], 1 - X[:, 1], np.ones(n)]), signal


def violation(fit, X, residuals, weights, ratio, free):
    shares = weights / weights.sum()
    sd = np.sqrt(shares @ (X - shares @ X) ** 2)
    varies, pulls = sd > 1e-12, weights[:, None] / weights[weights > 0].mean() * residuals
    theta = (fit.slopes * sd[:, None])[varies]
    strength = fit.alpha / 2 * ~np.isin(np.flatnonzero(varies), free)[:, None]
    g = (X[:, varies] / sd[varies]).T @ pulls - strength * (1 - ratio) * theta
    excess = np.where(
        theta, np.abs(g - strength * ratio * np.sign(theta)), np.abs(g) - strength * ratio
    )
    return max(excess.max(), np.abs(pulls.sum(axis=0)).max()) / fit.alpha


@pytest.mark.parametrize("seed", range(60))
def test_every_fit_is_a_minimum(seed):
    rng = np.random.default_rng(seed)
    (X, y), classes = awkward(rng), seed % 3 + 1
    weights = rng.choice([0, 1, 2.5], len(y), p=[0.1, 0.6, 0.3]) if seed % 2 else np.ones(len(y))
    ratio, free = rng.choice([0, 0.4, 1]), [2] * (len(y) > 100 and seed % 5 < 2)
    options = {"l1_ratio": ratio, "sample_weight": weights, "unpenalised": [f"x{j}" for j in free]}
    options |= {"folds": 3} if len(y) > 12 and seed % 4 else {"alpha": rng.choice([0.05, 2])}
    given = sparse.csr_array(X) if rng.random() < 0.3 else X
    if classes == 1:
        fit = sf.elastic_net(given, y, **options)
        residuals = (y - fit.predict(X))[:, None]
    else:
        y = y.argsort().argsort() * classes // len(y)
        fit = sf.logistic_regression(given, y, **options)
        residuals = (np.eye(classes)[y] - fit.predict_proba(X))[:, classes == 2 :]
    assert violation(fit, X, residuals, weights, ratio, free) < 1e-5


@pytest.mark.parametrize("function", [sf.elastic_net, sf.logistic_regression])
def test_sparse_and_unfactored_routes_agree_with_the_plain_one(function, monkeypatch):
    X = sparse.random(80, 700, 0.04, "csr", random_state=0)
    y = (X[:, :30].sum(axis=1).A1 > 0.5) * 1.0
    expected = function(X.toarray(), y, l1_ratio=0.5, alpha=1).coef
    assert_allclose(function(X, y, l1_ratio=0.5, alpha=1).coef, expected, atol=1e-6)
    tuned = [function(each, y, l1_ratio=0.5, folds=3).tuning for each in (X, X.toarray())]
    assert_allclose(tuned[0].criterion, tuned[1].criterion, 5e-3)
    monkeypatch.setattr("steadfit.regression.descent.walk.MOST_FACTORED", 10)
    assert_allclose(function(X, y, l1_ratio=0.5, alpha=1).coef, expected, atol=1e-6)
    monkeypatch.setattr("steadfit.regression.descent.walk.SMALL_CELLS", 0)
    assert_allclose(function(X, y, l1_ratio=0.5, alpha=1).coef, expected, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"l1_ratio": 1}, {"alpha": 0}, {"unpenalised": ["x0"]}])
@pytest.mark.parametrize("classes", [2, 3])
def test_separable_classes_give_a_finite_fit(options, classes):
    y = np.arange(60) % classes
    X = np.random.default_rng(0).normal(size=(60, 4)) + np.outer(y, [12, 0, 0, 0])
    fit = sf.logistic_regression(X, y, **options)
    assert np.abs(fit.coef).max() < 100 and list(fit.predict(X)) == list(y)
    assert any("separate" in note for note in fit.notes) == bool(options.keys() - {"l1_ratio"})


def test_held_out_figures_are_those_of_refitting():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6))
    y = X[:, 0] + rng.logistic(size=200) > 0
    fit = sf.logistic_regression(X, y, l1_ratio=0.5, penalty="identity", folds=4)
    fold, chances = fit.problem.folds(4, 0), np.empty(200)
    for held in fold == np.arange(4)[:, None]:
        again = sf.logistic_regression(
            X[~held], y[~held], l1_ratio=0.5, penalty="identity", alpha=fit.alpha
        )
        chances[held] = again.predict_proba(X[held])[:, 1]
    assert fit.auc == pytest.approx(roc_auc_score(y, chances), abs=1e-3)
    assert fit.confusion[1, 1] == np.sum(y & (chances > 0.5))
    assert np.average(fit.calibration["observed"], weights=fit.calibration["n"]) == pytest.approx(
        y.mean()
    )
    assert f"AUC is {fit.auc:.2f}" in fit.findings()[1]


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (np.zeros(30), "only one class"),
        (np.arange(30) / 7, "continuous"),
        (np.arange(30) == 0, "too few rows"),
    ],
)
def test_what_is_not_classes_is_refused(y, words):
    with pytest.raises(sf.InputError, match=words):
        sf.logistic_regression(np.random.default_rng(0).normal(size=(30, 2)), y)


@pytest.mark.parametrize("options", [{}, {"unpenalised": ["x0"]}])
def test_with_nothing_to_shrink_the_fit_is_the_mean(options):
    fit = sf.elastic_net(np.ones((9, 1)), np.arange(9.0), **options)
    assert (fit.coef[0], fit.intercept) == (0, 4)


def test_the_table_names_the_class_whose_odds_it_gives():
    x = np.arange(40.0)
    y = np.where(x + 9 * np.sin(x) > 20, "case", "control")
    ordered = pd.Categorical(y, ["control", "case"], ordered=True)
    for given, sign, words in (y, -1, "'control' against"), (ordered, 1, "'case' against"):
        fit = sf.logistic_regression(x, given, alpha=1)
        assert np.sign(fit.coef[0]) == sign and words in fit.captioned_tables()[0].caption
