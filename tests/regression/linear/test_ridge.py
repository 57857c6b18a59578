import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, sparse

import steadfit as sf
from benchmarks.studies.shrinkage_coverage import coverage
from steadfit.screening.classifier.discriminant import solve_ridge, solve_ridge_from_rows


def data(n, p, seed=0, targets=None):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))) * rng.uniform(0.5, 5, p) + 3
    Y = X @ rng.normal(size=(p, targets or 1)) / p**0.5 + rng.normal(size=(n, targets or 1)) + 2
    return X, Y if targets else Y[:, 0]


def normal_equations(X, y, alpha, D, V, gamma=0, intercept=True):
    """(intercept, slopes), and (S + αD)⁻¹ and S with the intercept's row and column."""
    A = np.column_stack([np.ones(len(y)), X])
    full = np.pad(alpha * D, (1, 0))
    full[0, 0] = 0 if intercept else 1e30
    S = A.T @ np.linalg.solve(V, A)
    inverse = np.linalg.inv(S + full)
    centre = np.append(0, np.broadcast_to(gamma, X.shape[1]))
    return inverse @ (A.T @ np.linalg.solve(V, y) + full @ centre), inverse, S


def case(n, p, errors, kind, intercept=True):
    """Options for sf.ridge, and the V and D that they mean."""
    rng = np.random.default_rng(1)
    X, y = data(n, p)
    w, lag = rng.uniform(0.3, 4, n), np.abs(np.arange(n)[:, None] - np.arange(n))
    V = {"plain": np.eye(n), "weights": np.diag(1 / w), "full": 0.6**lag / np.outer(w, w)}[errors]
    options = {"plain": {}, "weights": {"sample_weight": w}, "full": {"error_cov": V}}[errors]
    W, one = np.linalg.inv(V), np.ones(n)
    centred = X - intercept * (one @ W @ X) / (one @ W @ one)
    differences = np.diff(np.eye(p), axis=0)
    zeros = np.append([0, 0], rng.uniform(1, 3, p - 2))
    penalty, D = {
        "variance": ("variance", np.diag(np.diag(centred.T @ W @ centred)) / n),
        "identity": ("identity", np.eye(p)),
        "zeros": (zeros, np.diag(zeros)),
        "matrix": (differences.T @ differences,) * 2,
    }[kind]
    options |= {"penalty": penalty, "prior_mean": rng.normal(size=p) / 5, "intercept": intercept}
    return X, y, V, D, options


def every_case(test):
    for name, values in {
        "n, p": [(25, 5), (12, 30)],
        "errors": ["plain", "weights", "full"],
        "kind": ["variance", "identity", "zeros", "matrix"],
        "intercept": [True, False],
    }.items():
        test = pytest.mark.parametrize(name, values)(test)
    return test


@every_case
def test_estimates_and_covariances_match_their_formulas(n, p, errors, kind, intercept):
    X, y, V, D, options = case(n, p, errors, kind, intercept)
    fit = sf.ridge(X, y, alpha=3, sigma2=2, **options)
    terms, inverse, S = normal_equations(X, y, 3, D, V, options["prior_mean"], intercept)
    assert_allclose(np.append(fit.intercept, fit.coef), terms, atol=1e-8)
    assert_allclose(fit.posterior_covariance(), 2 * inverse[1:, 1:], atol=1e-8)
    assert_allclose(fit.sampling_covariance(), 2 * (inverse @ S @ inverse)[1:, 1:], atol=1e-8)
    table = fit.tables()["coefficients"]
    assert_allclose(table["posterior_sd"] ** 2, 2 * np.diag(inverse)[-len(table) :], 1e-7)
    assert_allclose(fit.std_errors**2, 2 * np.diag(inverse @ S @ inverse)[1:], 1e-6)
    assert fit.df + intercept == pytest.approx(np.trace(inverse @ S))
    new = np.append(1, X[0] + np.arange(p) / p)
    band = fit.predict_interval(new[None, 1:]).iloc[0]
    margin = 1.959963985 * (2 + 2 * new @ inverse @ new) ** 0.5
    assert_allclose(band[["lower", "upper"]], new @ terms + [-margin, margin], 1e-6)


@every_case
def test_leave_one_out_equals_refitting(n, p, errors, kind, intercept):
    X, y, V, D, options = case(n, p, errors, kind, intercept)
    alphas, refitted = [0.3, 20], np.empty((2, n))
    for i, others in enumerate(~np.eye(n, dtype=bool)):
        for a, alpha in enumerate(alphas):
            rest = X[others], y[others], alpha, D, V[np.ix_(others, others)]
            terms, *_ = normal_equations(*rest, options["prior_mean"], intercept)
            refitted[a, i] = terms[0] + X[i] @ terms[1:]
    fit = sf.ridge(X, y, alphas=alphas, **options)
    expected = np.average((y - refitted) ** 2, axis=1, weights=1 / np.diag(V))
    assert_allclose(fit.tuning.criterion[:, 0], expected, 1e-7)
    assert fit.alpha == alphas[expected.argmin()]
    assert_allclose(fit.loo_predictions, refitted[expected.argmin()], atol=1e-6)


@pytest.mark.parametrize("rule", ["loo", "gcv", "reml", "kfold"])
@pytest.mark.parametrize("shape", [(40, 15), (30, 34)])
def test_the_default_search_finds_the_optimum_between_grid_points(rule, shape):
    X, y = data(*shape)
    y += 3 * np.random.default_rng(2).normal(size=len(y))
    fit = sf.ridge(X, y, alpha=rule)

    def criterion(log_alpha):
        return sf.ridge(X, y, alpha=rule, alphas=[np.exp(log_alpha)]).tuning.score[0]

    bounds = np.log(fit.alpha) + np.array([-1, 1])
    best = optimize.minimize_scalar(criterion, bounds=bounds, options={"xatol": 1e-5})
    assert fit.alpha == pytest.approx(np.exp(best.x), rel=1e-3)
    assert fit.tuning.score[0] == pytest.approx(best.fun, rel=1e-6)


def test_a_chance_minimum_at_the_exact_fit_is_passed_over():
    X, y = data(30, 34)
    y += 3 * np.random.default_rng(2).normal(size=30)
    fit = sf.ridge(X, y)
    assert fit.df < 20 < sf.ridge(X, y, alphas=fit.tuning.alphas).df
    assert "too few degrees of freedom" in fit.notes[0]
    assert_allclose(sf.ridge(X, X[:, 0] - X[:, 9]).predict(X), X[:, 0] - X[:, 9], atol=0.1)


def test_gcv_and_reml_match_their_definitions():
    X, y, V, D, _ = case(20, 6, "plain", "identity")
    A, alphas = np.column_stack([np.ones(20), X]), [0.5, 40]
    contrasts = np.linalg.svd(np.ones((20, 1)))[0][:, 1:]
    gcv, reml = [], []
    for alpha in alphas:
        hat = A @ normal_equations(X, y, alpha, D, V)[1] @ A.T
        gcv.append(np.mean((y - hat @ y) ** 2) / (1 - np.trace(hat) / 20) ** 2)
        covariance, z = contrasts.T @ (V + X @ X.T / alpha) @ contrasts, contrasts.T @ y
        squares = z @ np.linalg.solve(covariance, z)
        reml.append(19 * np.log(squares / 19) + np.linalg.slogdet(covariance)[1])
    for rule, expected in {"gcv": gcv, "reml": reml}.items():
        fit = sf.ridge(X, y, alpha=rule, alphas=alphas, penalty="identity")
        assert_allclose(fit.tuning.criterion[:, 0], expected)


@pytest.mark.parametrize("errors", ["plain", "weights", "full"])
@pytest.mark.parametrize("shape", [(14, 4), (10, 20)])
def test_as_many_folds_as_rows_is_leave_one_out(errors, shape):
    X, y, _, _, options = case(*shape, errors, "variance")
    folded = sf.ridge(X, y, alpha="kfold", folds=99, alphas=[0.1, 5], **options)
    assert_allclose(
        folded.tuning.criterion, sf.ridge(X, y, alphas=[0.1, 5], **options).tuning.criterion
    )


def test_a_target_df_is_met():
    assert sf.ridge(*data(30, 8), df=3.5).df == pytest.approx(3.5, rel=1e-12)


@pytest.mark.parametrize(
    ("n", "p", "targets"), [(60, 8, 2), (60, 8, 7), (15, 40, 7), (4500, 30, 1)]
)
def test_each_target_is_fitted_as_if_alone(n, p, targets):
    from sklearn.linear_model import RidgeCV

    X, Y = data(n, p, targets=targets)
    alphas = np.geomspace(1e-2, 1e4, 40)
    fit = sf.ridge(X, Y, alphas=alphas, penalty="identity")
    peer = RidgeCV(alphas, alpha_per_target=True, store_cv_results=True).fit(X, Y)
    assert_allclose(fit.tuning.criterion.T, peer.cv_results_.mean(axis=0), 1e-8)
    assert_allclose(fit.predict(X).ravel(), peer.predict(X).ravel(), atol=1e-8)
    shared = sf.ridge(X, Y, alphas=alphas, penalty="identity", shared_alpha=True)
    assert_allclose(shared.alpha, RidgeCV(alphas).fit(X, Y).alpha_)
    assert len(fit.tables()["coefficients"]) == (p + 1) * targets
    assert "shrinks" in repr(fit)


def test_alpha_zero_is_least_squares():
    X, y = data(30, 5)
    fit, plain = sf.ridge(X, y, alpha=0), sf.least_squares(X, y)
    assert_allclose(fit.coef, plain.coef, 1e-11)
    for column in ["std_error", "lower", "upper"]:
        assert_allclose(fit.coefficients[column], plain.coefficients[column], 1e-10)


@pytest.mark.parametrize("alpha", [0, 1e-14])
@pytest.mark.parametrize("repeats", [0, 3])
def test_tiny_alpha_on_wide_data_is_the_minimum_norm_fit(alpha, repeats):
    X, y = data(20, 100)
    X[:repeats] = X[-1]
    expected = np.linalg.pinv(X - X.mean(axis=0), rcond=1e-10) @ (y - y.mean())
    fit = sf.ridge(X, y, alpha=alpha, penalty="identity")
    assert_allclose(fit.coef, expected, atol=1e-11)
    near = sf.ridge(X, y, alpha=1e-7, penalty="identity")
    assert_allclose(fit.loo_predictions, near.loo_predictions, atol=1e-6)
    assert fit.tables()["fit"]["df"][0] == pytest.approx(19 - repeats)


@pytest.mark.parametrize("shape", [(40, 5), (15, 40)])
@pytest.mark.parametrize("alpha", ["loo", 2.0])
def test_huge_weights_give_the_same_fit_as_rescaled(shape, alpha):
    X, y = data(*shape)
    w = np.random.default_rng(0).uniform(1, 3, len(y))
    small, huge = (sf.ridge(X, y, alpha=alpha, sample_weight=w * scale) for scale in (1, 1e11))
    assert_allclose(huge.coef, small.coef, 1e-7)
    assert_allclose(huge.std_errors, small.std_errors, 1e-7)
    assert_allclose(huge.loo_predictions, small.loo_predictions, 1e-7)


def test_float32_with_half_a_million_rows_keeps_its_rank():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500_000, 3)).astype(np.float32)
    X[:, 2] = X[:, 0] + 1e-4 * X[:, 2]
    X += 10
    y = X @ [1.0, 2, 3] + 1e-3 * rng.normal(size=len(X))
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y, rcond=1e-15)[0]
    assert sf.least_squares(X, y).rank == 4
    assert_allclose(sf.ridge(X, y, alpha=0).coef, expected[1:], 1e-8)


def test_variances_as_a_vector_or_a_diagonal_matrix_are_identical():
    X, y = data(20, 4)
    v = np.linspace(1, 3, 20)
    fits = [sf.ridge(X, y, error_cov=v), sf.ridge(X, y, error_cov=np.diag(v))]
    fits.append(sf.ridge(X, y, sample_weight=1 / v))
    assert all(np.array_equal(fit.coef, fits[0].coef) for fit in fits)


@pytest.mark.parametrize("shape", [(30, 4), (12, 30)])
def test_zero_weights_drop_rows_and_counts_repeat_them(shape):
    X, y = data(*shape)
    w = np.arange(len(y)) % 3
    dropped = sf.ridge(X[w > 0], y[w > 0], sample_weight=w[w > 0])
    zeroed = sf.ridge(X, y, sample_weight=w)
    assert_allclose(zeroed.coef, dropped.coef, 1e-7)
    assert_allclose(zeroed.loo_predictions[w == 0], dropped.predict(X[w == 0]), 1e-7)
    counts = sf.ridge(X, y, alphas=[1, 9], sample_weight=w, frequency_weights=True)
    repeated = sf.ridge(X.repeat(w, axis=0), y.repeat(w), alphas=[1, 9])
    assert_allclose(counts.tuning.criterion, repeated.tuning.criterion, 1e-7)
    assert_allclose(counts.std_errors, repeated.std_errors, 1e-7)


@pytest.mark.parametrize("shape", [(3000, 100), (100, 3000)])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_sparse_input_equals_dense(shape, offset):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) * (rng.random(shape) < 0.05)
    X[:, 0], X[:, 1], X[:, 2], X[1] = 0, X[:, 3], offset + rng.normal(size=len(X)), X[0]
    y, w = X[:, 2:20].sum(axis=1) + rng.normal(size=len(X)), rng.uniform(1, 2, len(X))
    ours, theirs = (sf.ridge(each, y, sample_weight=w) for each in (sparse.csr_array(X), X))
    assert ours.alpha == pytest.approx(theirs.alpha, rel=1e-5)
    assert_allclose(ours.coef, theirs.coef, atol=1e-6)
    assert_allclose(ours.predict(sparse.csc_matrix(X)), theirs.predict(X), 1e-7, 1e-6)


@given(st.integers(2, 14), st.integers(1, 14), st.integers(0, 999))
def test_the_fit_does_not_depend_on_units_or_origins(n, p, seed):
    X, y = data(n, p, seed)
    rng = np.random.default_rng(seed)
    scale = 10.0 ** rng.integers(-8, 9, p)
    moved = sf.ridge((X + 1e4 * rng.normal(size=p)) * scale, y, alpha=0.7)
    assert_allclose(moved.coef * scale, sf.ridge(X, y, alpha=0.7).coef, 1e-6, 1e-9)
    assert np.isfinite(sf.ridge(X, y).coef).all()
    assert repr(moved) and moved.tables()


def test_columns_of_very_different_size_under_the_identity_penalty():
    X, y = data(30, 4)
    scale = np.array([1e-7, 1, 1e9, 1e3])
    expected = normal_equations(X, y, 1e-13, np.diag(scale**-2), np.eye(30))[0]
    assert_allclose(
        sf.ridge(X * scale, y, alpha=1e-13, penalty="identity").coef * scale, expected[1:]
    )


def test_nearly_noiseless_data_is_hardly_shrunk():
    X, _ = data(200, 5)
    y = X @ np.arange(5) + 1e-7 * np.random.default_rng(1).normal(size=200)
    assert_allclose(sf.ridge(X, y).coef, np.arange(5), atol=1e-7)


@pytest.mark.parametrize("shape", [(20, 4), (6, 9)])
def test_constant_columns_and_responses(shape):
    X, y = data(*shape)
    fit = sf.ridge(np.column_stack([X, np.full(len(y), 0.1)]), y)
    assert_allclose(fit.coef, [*sf.ridge(X, y).coef, 0], 1e-6)
    assert "No variation" in fit.notes[0]
    for flat in [sf.ridge(X, np.full(len(y), 0.3)), sf.ridge(np.ones(shape), y)]:
        assert not flat.coef.any()
        assert repr(flat) and flat.tables()


def test_a_row_that_its_own_unpenalised_dummy_fits_is_left_out_of_the_tuning():
    X, y = data(25, 4)
    fit = sf.ridge(np.column_stack([X, np.eye(25)[0]]), y, penalty=[1, 1, 1, 1, 0])
    assert fit.alpha == pytest.approx(sf.ridge(X[1:], y[1:], penalty="identity").alpha, rel=1e-4)
    assert np.isnan(fit.loo_predictions[0])


@pytest.mark.parametrize("shape", [(30, 4), (30, 10_000), (10_000, 30)])
def test_changing_the_data_later_never_changes_a_figure(shape):
    X, y = data(*shape)
    expected, fit = sf.ridge(X.copy(), y.copy()), sf.ridge(X, y)
    y[:] = 0
    assert_allclose(replace(fit).loo_predictions, expected.loo_predictions)
    X[:] = X[::-1]
    for figure in ["std_errors", "loo_predictions"]:
        if X.size < 1000 or (figure == "std_errors" and shape[0] > shape[1]):
            assert_allclose(getattr(fit, figure), getattr(expected, figure))
        else:
            with pytest.raises(sf.InputError, match="X has been changed"):
                getattr(fit, figure)


def test_names_carry_through_and_results_pickle():
    X, y = data(30, 3)
    table = pd.DataFrame(X, columns=["a", "b", "c"]).assign(kind=["u", "v"] * 15)
    fit = sf.ridge(
        table, pd.Series(y, name="out"), alpha=1e12, prior_mean={"B ": 2}, progress=print
    )
    assert fit.coefficients["feature"].tolist() == ["(intercept)", "a", "b", "c", "kind=v"]
    assert_allclose(fit.coef, [0, 2, 0, 0], atol=1e-8)
    assert_allclose(
        pickle.loads(pickle.dumps(fit)).predict(table.iloc[:, ::-1]), fit.predict(table)
    )


def test_bayes_is_the_posterior_of_its_prior():
    X, y = data(15, 4)
    covariance = 0.1 * np.eye(4) + 0.05
    fit = sf.bayes_regression(X, y, prior_mean=0.2, prior_cov=covariance, sigma2=3)
    terms, inverse, _ = normal_equations(X, y, 3, np.linalg.inv(covariance), np.eye(15), 0.2)
    assert_allclose(fit.coef, terms[1:])
    assert_allclose(fit.posterior_sd**2, 3 * np.diag(inverse)[1:])

    contrasts = np.linalg.svd(np.ones((15, 1)))[0][:, 1:]

    def deviance(sigma2):
        marginal = contrasts.T @ (sigma2 * np.eye(15) + X @ covariance @ X.T) @ contrasts
        z = contrasts.T @ y
        return z @ np.linalg.solve(marginal, z) + np.linalg.slogdet(marginal)[1]

    best = optimize.minimize_scalar(deviance, bounds=(0.01, 100), options={"xatol": 1e-8}).x
    assert sf.bayes_regression(X, y, prior_cov=covariance).sigma2 == pytest.approx(best, rel=1e-4)
    flat = sf.bayes_regression(X, y, prior_sd=np.inf)
    assert_allclose(
        flat.coefficients["upper"], sf.least_squares(X, y).coefficients["upper"], atol=0.03
    )
    assert "empirical Bayes" in sf.bayes_regression(X, y).methods()


@pytest.mark.parametrize("shape", [(12, 6), (10, 25)])
@pytest.mark.parametrize("sigma2", [None, 4])
def test_intervals_cover_when_beta_is_drawn_from_the_prior(shape, sigma2):
    (n, p), draws, rng = shape, 6000, np.random.default_rng(0)
    X = data(n + 1, p)[0]
    beta = rng.normal(size=(p, draws)) * 2 / 5**0.5
    Y = 1 + X @ beta + 2 * rng.normal(size=(n + 1, draws))
    fit = sf.ridge(X[1:], Y[1:], alpha=5, penalty="identity", sigma2=sigma2)
    slopes = fit.credible_intervals().query("feature != '(intercept)'")
    for table, truth in [(slopes, beta.T.ravel()), (fit.predict_interval(X[:1]), Y[0])]:
        assert 0.94 < np.mean((table["lower"] < truth) & (truth < table["upper"])) < 0.96


@pytest.mark.parametrize("shape", [(20, 8), (20, 50)])
@pytest.mark.parametrize("options", [{}, {"prior_sd": 0.7}])
def test_intervals_cover_when_the_data_set_alpha(shape, options):
    estimator = partial(sf.bayes_regression if options else sf.ridge, **options)
    assert all(0.9 < share < 0.975 for share in coverage(*shape, estimator, draws=1500))


def spoiled(value, shape=(8, 3)):
    X = data(*shape)[0]
    X[4, 1] = value
    return X


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": spoiled(np.nan)}, "'x1', row 5: the value is missing"),
        ({"X": spoiled(np.inf, (8, 20))}, "'x1', row 5: the value is infinite"),
        ({"X": spoiled(np.nan), "error_cov": np.eye(8) + 1}, "'x1', row 5"),
        ({"X": spoiled(np.nan), "prior_mean": 1}, "'x1', row 5"),
        ({"X": spoiled(1e200)}, "'x1' is too large"),
        ({"y": [1, 2, None, 4, 5, 6, 7, 8]}, "'y', row 3: the value is missing"),
        ({"y": list("abcdefgh")}, "'a' is not a number"),
        ({"y": np.ones(7)}, "8 rows, but y has 7"),
        ({"alpha": -1}, "a number of 0 or more, not -1"),
        ({"alpha": "best"}, "must be 'loo'"),
        ({"alpha": [1, 2]}, "pass them as `alphas`"),
        ({"alpha": 1, "alphas": [1, 2]}, "Leave them out"),
        ({"alpha": "hkb", "X": data(8, 9)[0]}, "more rows than columns"),
        ({"df": 4}, "at most 3"),
        ({"penalty": [1, -1, 1]}, "-1 for 'x1'"),
        ({"penalty": 2 * np.ones((3, 3)) - np.eye(3)}, "semi-definite"),
        ({"penalty": {"x0": 1}}, "no value for 'x1' and 'x2'"),
        ({"prior_mean": {"x7": 1}}, "In `prior_mean`: The data has no predictor 'x7'"),
        ({"sample_weight": -np.ones(8)}, "row 1: the value is -1"),
        ({"sample_weight": np.zeros(8)}, "Every weight is zero"),
        ({"error_cov": np.ones((8, 8))}, "not positive definite"),
        ({"error_cov": np.eye(5)}, "must be 8 × 8"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"X": sparse.eye_array(20_000), "y": np.ones(20_000)}, "12,000 or fewer"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    X, y = data(8, 3)
    with pytest.raises(sf.InputError, match=message):
        sf.ridge(**{"X": X, "y": y} | options)


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
def test_the_bare_solvers(shape):
    X, cross = data(*shape)[0], np.arange(2.0 * shape[1]).reshape(-1, 2)
    expected = [np.linalg.solve(X.T @ X + a * np.eye(shape[1]), cross) for a in (1, 5)]
    assert_allclose(solve_ridge(X.T @ X, cross, [1, 5]), expected)
    assert_allclose(solve_ridge_from_rows(X, cross, [1, 5]), expected)
    assert_allclose(solve_ridge_from_rows(X, cross[:, 0], 5), expected[1][:, 0])


def test_nothing_left_to_tune_or_to_train_on():
    X, y = data(3, 6)
    assert_allclose(sf.ridge(X, y, alpha="reml", penalty=np.zeros(6)).predict(X), y)
    assert np.isfinite(sf.ridge(X, y, alpha="kfold", folds=2).coef).all()
