import numpy as np
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.utils.estimator_checks import check_estimator

import steadfit as sf
from steadfit.estimators import Ridge
from steadfit.examples.collinear import body_fat


def test_scikit_learns_checks():
    outcomes = check_estimator(Ridge(), on_skip=None)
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
