import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.utils.estimator_checks import check_estimator

import steadfit as sf
from steadfit.estimators import ElasticNet, Lasso, LogisticRegression, Ridge
from steadfit.examples.collinear import body_fat


@pytest.mark.parametrize(
    "estimator", [Ridge(), Lasso(0.1), ElasticNet(0.1), LogisticRegression(0.1)]
)
def test_scikit_learns_checks(estimator):
    outcomes = check_estimator(estimator, on_skip=None)
    assert sum(each["status"] == "passed" for each in outcomes) > 50


def test_it_is_the_function_and_agrees_with_scikit_learn():
    X = body_fat()
    y, w = X.pop("fat"), np.linspace(0.5, 2, 40)
    options = {"prior_mean": {"waist": 0.5}, "unpenalised": ["height"]}
    expected = sf.ridge(X, y, sample_weight=w, **options)
    assert_allclose(Ridge(**options).fit(X, y, w).predict(X), expected.predict(X))
    Y = np.column_stack([y, y**2])
    ours, theirs = Ridge(3, penalty="identity"), linear_model.Ridge(3)
    assert_allclose(ours.fit(X, Y, w).coef_, theirs.fit(X, Y, w).coef_)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_nets_agree_with_scikit_learns(classes):
    X = body_fat()
    y, X = X.pop("fat"), X - X.mean()
    labels = np.array(list("abc"))[y.rank(method="first").astype(int) * classes // 41]
    exact = {"tol": 1e-12, "max_iter": 10**6}
    for ours, theirs, target in [
        (Lasso(80, penalty="identity"), linear_model.Lasso(1, **exact), y),
        (ElasticNet(80, penalty="identity"), linear_model.ElasticNet(1, **exact), y),
        (
            LogisticRegression(4, penalty="identity"),
            linear_model.LogisticRegression(C=0.5, **exact),
            labels,
        ),
    ]:
        assert_allclose(ours.fit(X, target).coef_, theirs.fit(X, target).coef_, atol=1e-4)
    assert list(ours.predict(X)) == list(theirs.predict(X))
