import numpy as np
import pytest
from numpy.testing import assert_allclose

import steadfit as sf

pytestmark = pytest.mark.filterwarnings("error::steadfit.base.errors.ConvergenceWarning")


def data(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, p)) + 2 * rng.normal(size=(n, 1))) * rng.uniform(0.5, 5, p) + 3
    return X, X[:, :3] @ [1, -1, 0.5] + 2 * rng.normal(size=n)


@pytest.mark.parametrize("shape", [(30, 6), (12, 25)])
@pytest.mark.parametrize("p", [1, 1.25, 1.5, 3, 6])
def test_both_forms_match_a_conic_solver(shape, p):
    import cvxpy as cp

    X, y = data(*shape)
    w, D = np.linspace(1, 3, len(y)), np.append(0, np.linspace(1, 4, shape[1] - 1))
    options = {"p": p, "sample_weight": w, "penalty": D, "prior_mean": 0.1}
    b, b0 = cp.Variable(shape[1]), cp.Variable()
    loss, theta = w @ cp.square(y - b0 - X @ b), cp.multiply(D**0.5, b - 0.1)
    problem = cp.Problem(cp.Minimize(loss + 40 * cp.sum(cp.power(cp.abs(theta), p))))
    least, fit = problem.solve(solver="CLARABEL"), sf.lp_regression(X, y, alpha=40, **options)
    assert_allclose(fit.coef, b.value, atol=2e-3)
    assert w @ (y - fit.predict(X)) ** 2 + 40 * fit.norm**p == pytest.approx(least, rel=1e-6)
    bounded = sf.lp_regression(X, y, bound=fit.norm, **options)
    assert_allclose(bounded.coef, fit.coef, atol=1e-7)
    assert bounded.alpha == pytest.approx(40, rel=1e-6)


@pytest.mark.parametrize("shape", [(30, 6), (12, 25)])
def test_p_of_two_is_ridge(shape):
    X, y = data(*shape)
    V = 0.5 ** np.abs(np.subtract.outer(range(len(y)), range(len(y))))
    options = {"error_cov": V, "prior_mean": 0.2, "unpenalised": ["x1"], "alphas": [0.1, 3, 90]}
    fit, ridge = sf.lp_regression(X, y, p=2, **options), sf.ridge(X, y, alpha="kfold", **options)
    assert_allclose(fit.tuning.criterion, ridge.tuning.criterion)
    assert_allclose(fit.coef, ridge.coef)
    assert_allclose(fit.r_squared, ridge.r_squared)
    assert_allclose(fit.trace([5, 1]), ridge.trace([5, 1]))


@pytest.mark.parametrize("shape", [(30, 8), (15, 40)])
@pytest.mark.parametrize("p", [1, 1.001, 1.05, 1.9, 2.5, 20])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_gap_closes_along_the_whole_path(shape, p, unit):
    X, y = data(*shape)
    X[:, 5], X[:, 6] = X[:, 0], 1
    largest = sf.lp_regression(X, y * unit, p=p, alpha=0).norm
    for share in (1e-3, 0.3, 0.6):
        fit = sf.lp_regression(X, y * unit, p=p, bound=share * largest)
        assert fit.gap < 1e-8
        assert fit.norm == pytest.approx(share * largest, rel=1e-6) or fit.alpha == 0


@pytest.mark.parametrize("shape", [(60, 12), (40, 90), (300, 110)])
def test_cross_validation_finds_a_sparse_truth(shape):
    X, y = data(*shape)
    fit = sf.lp_regression(X, y, folds=4)
    assert set(np.argsort(-np.abs(fit.coef))[:2]) == {0, 1}
    assert np.count_nonzero(fit.coef) < 0.9 * shape[1]
    assert_allclose(sf.lp_regression(X, y * 1e-5, folds=4).coef, fit.coef * 1e-5, atol=1e-11)


def test_several_targets_a_slack_bound_and_a_constant_response():
    X, y = data(30, 5)
    both = sf.lp_regression(X, np.column_stack([y, X[:, 4] - y, np.ones(30)]), p=1.5, alpha=9)
    assert_allclose(both.coef[:, 0], sf.lp_regression(X, y, p=1.5, alpha=9).coef)
    assert not both.coef[:, 2].any()
    assert not sf.lp_regression(X, np.ones(30)).coef.any()
    slack = sf.lp_regression(X, y, bound=1e6)
    assert_allclose(slack.coef, sf.least_squares(X, y).coef)
    assert "already meets the bound" in slack.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p": 0.5}, "from 1 to 20"),
        ({"alpha": 1, "bound": 1}, "not both"),
        ({"penalty": np.eye(4) + 1}, "not a matrix"),
        ({"folds": 1}, "2 or more"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(sf.InputError, match=message):
        sf.lp_regression(*data(10, 4), **options)


@pytest.mark.parametrize("seed", range(30))
def test_the_lasso_keeps_its_bound_with_a_duplicate_column(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 8))
    X[:, 5] = X[:, 0]
    y = 3 * X[:, 0] + rng.normal(size=30)
    free = sf.lp_regression(X, y, p=1, alpha=0).norm
    for bound in free * np.array([1e-3, 0.3, 0.8]):
        assert sf.lp_regression(X, y, p=1, bound=bound).norm == pytest.approx(bound, rel=1e-6)
