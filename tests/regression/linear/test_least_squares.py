from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import steadfit as sf


def data(n=30, p=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) + 2
    return X, X[:, 0] - X[:, 1] / 2 + rng.normal(size=n)


@pytest.fixture
def dummies():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(np.eye(3)[np.arange(30) % 3], columns=["north", "south", "west"])
    table.insert(0, "age", rng.normal(50, 9, 30))
    return table, table @ [0.1, 1, 2, 4] + rng.normal(size=30)


@pytest.mark.parametrize("intercept", [True, False])
def test_inference_matches_the_textbook(intercept):
    (X, y), w = data(), np.linspace(1, 4, 30)
    A = np.column_stack([np.ones(30), X])[:, int(not intercept) :]
    inverse, df = np.linalg.inv(A.T * w @ A), 30 - A.shape[1]
    b = inverse @ (A.T * w @ y)
    rss = w @ (y - A @ b) ** 2
    errors, t = np.sqrt(inverse.diagonal() * rss / df), stats.t(df)
    fit = sf.least_squares(X, y, sample_weight=w, intercept=intercept, confidence=0.9)
    expected = [b, errors, b + t.ppf(0.95) * errors, 2 * t.sf(abs(b / errors))]
    assert_allclose(fit.coefficients[["estimate", "std_error", "upper", "p_value"]].T, expected)
    assert_allclose(fit.covariance(), inverse[-4:, -4:] * rss / df)

    smaller = sf.least_squares(X[:, :2], y, sample_weight=w, intercept=intercept)
    f = (w @ (y - smaller.predict(X[:, :2])) ** 2 - rss) / 2 / (rss / df)
    test = fit.test([{"x2": 1}, {"x3": 1}, {"x2": 1, "x3": 1}])
    assert_allclose(test[["f_value", "df", "p_value"]].iloc[0], [f, 2, stats.f.sf(f, 2, df)])
    assert_allclose(fit.test(np.eye(4))["f_value"], fit.tables()["fit"]["f_value"])

    margin = t.ppf(0.95) * np.sqrt((1 + A[0] @ inverse @ A[0]) * rss / df)
    assert fit.predict_interval(X[:1])["upper"][0] == pytest.approx(A[0] @ b + margin)
    mean = fit.predict_interval(X[:1], kind="mean")
    assert_allclose(fit.estimate(X[0], intercept=1)["lower"], mean["lower"])


@given(st.integers(0, 999))
def test_ill_conditioned_weighted_fits_match_exact_arithmetic(seed):
    rng = np.random.default_rng(seed)
    A = rng.uniform(5, 6, (15, 1)) ** np.arange(5)
    y, w = rng.normal(size=15), rng.uniform(1, 9, 15)
    exact = np.vectorize(Fraction)
    system = (exact(A).T * exact(w)) @ exact(np.column_stack([A, y]))
    for row in range(5):
        pivot = system[row] / system[row, row]
        system -= np.outer(system[:, row], pivot)
        system[row] = pivot
    fit = sf.least_squares(A[:, 1:], y, sample_weight=w)
    assert_allclose(fit.coefficients["estimate"], system[:, -1].astype(float), 1e-14)


def test_rank_deficiency_is_named_and_estimable_functions_are_estimated(dummies):
    X, y = dummies
    fit, reduced = sf.least_squares(X, y), sf.least_squares(X.drop(columns="west"), y)
    assert (fit.rank, fit.dependent) == (4, ["west"])
    assert_allclose(fit.predict(X), reduced.predict(X))
    assert_allclose(fit.std_errors, [reduced.std_errors[0], np.nan, np.nan, np.nan])
    assert fit.coefficients["flag"].notna().tolist() == [True, False, True, True, True]
    assert fit.is_estimable({"north": 1}, intercept=1)
    assert not fit.is_estimable({"north": 1})
    found = fit.estimate({"north": 1, "west": -1}).iloc[0]
    assert_allclose(found[["estimate", "std_error"]], [reduced.coef[1], reduced.std_errors[1]])
    with pytest.raises(sf.InputError, match="west = 1 − north − south"):
        fit.estimate({"north": 1})
    assert fit.predict_interval(X.assign(west=0).head(3))["lower"].isna().tolist() == [0, 0, 1]


def test_wide_data_is_fitted_exactly_and_says_so():
    X, y = data(8, 20)
    fit = sf.least_squares(X, y)
    assert_allclose(fit.predict(X), y)
    assert np.isnan(fit.std_errors).all()
    assert len(fit.dependent) == 13
    assert "use ridge" in repr(fit)
    assert fit.tables()["fit"]["residual_df"][0] == 0


def test_a_full_set_of_dummies_names_its_dependency(dummies):
    X, _ = dummies
    found = sf.collinearity(X.assign(months=12 * X["age"] + 6, same=7.0))
    assert found.dependencies == ["west = 1 − north − south", "months = 6 + 12 × age", "same = 7"]
    assert np.isinf(found.vif).all()
    assert found.tables()["variance_inflation"]["flag"].eq("exact dependency").all()
    assert sf.collinearity(X).vif[0] == pytest.approx(sf.collinearity(X.iloc[:, :3]).vif[0])


def test_a_dependency_typed_in_decimals_with_large_means_is_exact():
    rng = np.random.default_rng(0)
    X = (1e6 + rng.normal(size=(50, 2))).round(2)
    found = sf.collinearity(np.column_stack([X, (X[:, 0] - X[:, 1]).round(2)]))
    assert found.dependencies == ["x2 = x0 − x1"]


def test_diagnostics_match_their_definitions():
    X, _ = data(40, 5)
    X[:, 4] = X[:, 0] + X[:, 1] + 0.05 * X[:, 4]
    found = sf.collinearity(X)
    assert_allclose(found.vif, np.linalg.inv(np.corrcoef(X.T)).diagonal())
    A = np.column_stack([np.ones(40), X])
    _, d, right = np.linalg.svd(A / np.linalg.norm(A, axis=0))
    parts = right**2 / d[:, None] ** 2
    assert_allclose(found.condition_indices, d[0] / d)
    assert_allclose(found.proportions, parts / parts.sum(axis=0), atol=1e-12)
    assert found.tables()["condition_indices"]["features"][0] == "x0, x1, x4"
    assert found.findings()[0].startswith("'x4' is tied to 'x")
    assert len(found.findings()) == 1
    assert "mild" in sf.collinearity(X[:, :4]).findings()[0]
