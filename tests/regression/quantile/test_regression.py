import json
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import steadfit as sf
from steadfit.examples.factors import household_spending

TAUS = [0.1, 0.5, 0.9]


@pytest.fixture
def data():
    table = household_spending()
    return table[["income", "size"]], table["spending"]


def test_recovers_known_quantiles():
    table = household_spending(20_000)
    fit = sf.quantile_regression(table[["income", "size"]], table["spending"], tau=TAUS)
    truth = [[0.5 + 0.1 * NormalDist().inv_cdf(tau) for tau in TAUS], [40] * 3]
    assert (np.abs(fit.coef - truth) < 3 * fit.std_errors).all()
    assert list(fit.equal_slopes.p_value < 0.01) == [True, False]
    assert "The slope of 'income' depends on the level" in str(fit)


def test_several_levels_are_the_single_fits_in_the_order_given(data):
    several = sf.quantile_regression(*data, tau=[0.9, 0.1])
    for level, tau in enumerate([0.9, 0.1]):
        single = sf.quantile_regression(*data, tau=tau)
        assert isinstance(single.intercept, float)
        assert_allclose(several.predict(data[0])[:, level], single.predict(data[0].iloc[:, ::-1]))
        assert_allclose(several.std_errors[:, level], single.std_errors)


@pytest.mark.parametrize("se", ["nid", "ker"])
def test_frequency_weights_repeat_rows(data, se):
    X, y = (part.to_numpy() for part in data)
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    repeated = sf.quantile_regression(X.repeat(counts, 0), y.repeat(counts), tau=0.31, se=se)
    weighted = sf.quantile_regression(
        X, y, tau=0.31, se=se, sample_weight=counts, frequency_weights=True
    )
    pd.testing.assert_frame_equal(weighted.coefficients, repeated.coefficients, rtol=1e-7)


@pytest.mark.parametrize("se", ["nid", "ker"])
@pytest.mark.parametrize("unit", [1e-120, 1e-9, 1e11])
def test_units_of_columns_response_and_weights_do_not_matter(data, unit, se):
    X, y = data
    weights = np.random.default_rng(0).random(len(y))
    plain = sf.quantile_regression(X, y, sample_weight=weights, se=se)
    scaled = sf.quantile_regression(X * [unit, 1], y * unit, sample_weight=weights * unit, se=se)
    assert_allclose(scaled.coef / [1, unit], plain.coef)
    assert_allclose(scaled.std_errors / [1, unit], plain.std_errors, rtol=1e-4)


def test_a_far_origin_and_wild_responses_change_nothing(data):
    X, y = data
    plain = sf.quantile_regression(X, y)
    assert_allclose(sf.quantile_regression(X + 1e9, y).coef, plain.coef, rtol=1e-9)
    wild = y.mask(y > plain.predict(X) + 100, 1e18)
    assert_allclose(sf.quantile_regression(X, wild).coef, plain.coef, rtol=1e-9)


def test_through_the_origin():
    x, y = np.array([1.0, 2, 4]), np.array([3.0, 2, 8])
    fit = sf.quantile_regression(x, y, intercept=False)
    assert (fit.intercept, *fit.coef) == pytest.approx((0, 2))
    assert list(fit.coefficients.feature) == ["x0"]


def test_sparse_and_categorical_columns(data):
    X, y = data
    coded = sf.quantile_regression(X.assign(size=X["size"].map("n{}".format)), y, tau=0.33)
    dummies = np.column_stack([X.income, *(X["size"] == k for k in range(2, 7))])
    assert_allclose(sf.quantile_regression(sparse.csr_array(dummies), y, tau=0.33).coef, coded.coef)


def test_redundant_columns_are_named_and_left_out(data):
    X, y = data
    fit = sf.quantile_regression(X.assign(total=X.income + X["size"], same=0.1), y)
    assert "'total' is an exact linear function of 'income' and 'size'" in fit.notes[0]
    assert "'same' does not vary" in fit.notes[1]
    assert_allclose(fit.coef, [*sf.quantile_regression(X, y).coef, 0, 0])
    assert list(fit.coefficients.estimate.isna()) == [False] * 3 + [True] * 2


def test_nearly_collinear_columns_are_kept():
    x = np.linspace(0, 1, 50)
    fit = sf.quantile_regression(np.vander(x, 11)[:, :-1], np.vander(x, 11).sum(axis=1))
    assert_allclose(fit.coef, 1, atol=1e-4)  # a degree-9 curve through 10 of the points


@pytest.mark.parametrize("se", ["nid", "ker"])
def test_intervals_cover_and_the_test_across_levels_holds_its_level(se):
    covered, rejected = [], []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        X = rng.random((400, 2))
        y = X.sum(axis=1) + (0.5 + X[:, 0]) * rng.normal(size=400)
        fit = sf.quantile_regression(X, y, tau=[0.25, 0.5], sample_weight=rng.random(400), se=se)
        covered.append(np.abs(fit.coef[:, 1] - 1) < 1.96 * fit.std_errors[:, 1])
        rejected.append(fit.equal_slopes.p_value[1] < 0.05)
    assert 0.91 < np.mean(covered) <= (0.98 if se == "nid" else 1)  # the kernel is conservative
    assert np.mean(rejected) < 0.1


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (np.full(40, 3.0), "does not vary"),
        (np.where(np.arange(40) % 10 == 5, 1.0, 3.0), "no standard errors"),
        (np.arange(40) * 2.0, "no standard errors"),
    ],
)
def test_degenerate_responses_are_explained(y, words):
    fit = sf.quantile_regression(np.arange(40.0), y, tau=[0.5, 0.6], jitter=False)
    assert words in " ".join(fit.findings())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tau": 50}, "`tau` must be a number between 0 and 1"),
        ({"tau": "0.5"}, "`tau` must be a number between 0 and 1"),
        ({"tau": []}, "different levels"),
        ({"tau": [0.5, 0.5]}, "different levels"),
        ({"se": "iid"}, "`se` must be 'auto'"),
        ({"confidence": 95}, "`confidence` must"),
        ({"sample_weight": -np.ones(400)}, "row 1.*0 or more"),
        ({"sample_weight": np.zeros(400)}, "Every weight is zero"),
        ({"sample_weight": np.ones(3)}, "400 rows"),
        ({"sample_weight": np.arange(400) < 2}, "3 coefficients and the data only 2 rows"),
    ],
)
def test_bad_options(data, options, words):
    with pytest.raises(sf.InputError, match=words):
        sf.quantile_regression(*data, **options)


def test_bad_cells_are_named(data):
    X, y = data
    with pytest.raises(sf.InputError, match="y must be one column"):
        sf.quantile_regression(X, X)
    with pytest.raises(sf.InputError, match="'size', row 8: the value is missing"):
        sf.quantile_regression(X.assign(size=X["size"].mask(X.index == 7)), y)
    with pytest.raises(sf.InputError, match="'spending', row 3: the value is infinite"):
        sf.quantile_regression(X, y.mask(y.index == 2, np.inf))


def test_later_changes_to_the_data_do_not_reach_the_fit(data):
    X, y = (part.to_numpy(float, copy=True) for part in data)
    expected, fit = sf.quantile_regression(X, y).std_errors, sf.quantile_regression(X, y)
    X[:], y[:] = 0, 0
    assert_allclose(fit.std_errors, expected)


@pytest.mark.parametrize("tau", [0.5, TAUS])
def test_report_and_figure(data, tmp_path, tau):
    fit = sf.quantile_regression(*data, tau=tau)
    sf.write_report(fit, tmp_path / "fit.json")
    assert "coefficients" in json.dumps(json.loads((tmp_path / "fit.json").read_text()))
    income = sf.plot(fit).axes[1]
    assert_allclose(income.lines[0].get_ydata(), fit.coef[0])
    ordinary = np.linalg.lstsq(np.column_stack([np.ones(400), data[0]]), data[1])[0]
    assert_allclose(income.lines[1].get_ydata(), ordinary[1])
