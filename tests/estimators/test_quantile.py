from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.utils.estimator_checks import check_estimator

from steadfit.estimators import QuantileRegressor
from steadfit.examples.factors import household_spending


def test_follows_the_conventions_of_scikit_learn():
    check_estimator(QuantileRegressor(), on_skip=None)


def test_matches_scikit_learn():
    table = household_spending()
    X, y = table[["income", "size"]], table["spending"]
    ours = QuantileRegressor(0.813).fit(X, y)
    theirs = linear_model.QuantileRegressor(quantile=0.813, alpha=0).fit(X, y)
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert list(ours.result_.coefficients.feature[1:]) == ["income", "size"]
