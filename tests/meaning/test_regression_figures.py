"""The figures of regressions, against closed forms for uncorrelated columns."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import steadfit as sf

SLOPES = {"soil": 0, "water": 0.3, "shade": -0.7, "feed": 0.15}


@pytest.fixture(scope="module")
def two_targets(plants):
    """The figures are of the first."""
    X, y = plants
    return X, pd.DataFrame({"growth": y, "other": X["soil"] - 0.1 * y})


def test_standardised_coefficients_have_their_t_intervals(two_targets, panels):
    (drawn,) = panels(sf.least_squares(*two_targets, confidence=0.9), "coefficients")
    assert list(drawn.rows) == list(SLOPES)
    assert drawn.by_row(drawn.lines[0].get_xydata()) == pytest.approx(SLOPES)
    margin = stats.t.ppf(0.95, 75) * np.sqrt(0.3975 / 75)
    spans = drawn.spans(drawn.bars[0])
    for name, slope in SLOPES.items():
        assert spans[name] == pytest.approx((slope - margin, slope + margin))
    assert drawn.verticals == [0] and drawn.xlabel == "Standardised coefficient"


def test_ridge_draws_the_intervals_of_its_table(plants, panels):
    X, y = plants
    fit = sf.ridge(X, y, alpha=20)
    (drawn,) = panels(fit, "coefficients")
    shrunk = {name: 0.8 * slope for name, slope in SLOPES.items()}
    assert drawn.by_row(drawn.lines[0].get_xydata()) == pytest.approx(shrunk)
    table, spans = (
        sf.least_squares(X, y).coefficients.set_index("feature"),
        drawn.spans(drawn.bars[0]),
    )
    for name in X:
        ends = table.loc[name, ["lower", "upper"]] * X[name].std() / y.std()
        assert spans[name] == pytest.approx(tuple(ends))


def test_the_lasso_has_no_intervals_and_needs_no_intercept(plants, panels):
    X, y = plants
    fit = sf.lp_regression(X - X.mean(), y - y.mean(), alpha=128, intercept=False)
    (drawn,) = panels(fit, "coefficients")
    expected = {"soil": 0, "water": 0.1, "shade": -0.5, "feed": 0}
    assert drawn.by_row(drawn.lines[0].get_xydata()) == pytest.approx(expected)
    assert not drawn.bars


@pytest.fixture(scope="module")
def many(noise):
    """Thirty columns, whose slopes alternate in sign and grow."""
    *columns, error = noise(31, 100)
    X = pd.DataFrame({f"x{j}": column for j, column in enumerate(columns)})
    slopes = np.arange(1, 31) * (-1.0) ** np.arange(30)
    y = X @ slopes + 20 * error
    return X, y, slopes / y.std(ddof=0)


def test_many_coefficients_stand_in_the_order_of_the_data(many, panels):
    X, y, slopes = many
    (drawn,) = panels(sf.least_squares(X, y), "coefficients")
    places, values = np.asarray(drawn.scatters[0].get_offsets()).T
    assert list(places) == list(range(30)) and values == pytest.approx(slopes)
    assert drawn.columns and all(name == f"x{place:g}" for name, place in drawn.columns.items())
    margin = stats.t.ppf(0.975, 69) * 20 / y.std(ddof=0) / np.sqrt(69)
    ends = np.array(drawn.bars[0].get_segments())[..., 1]
    assert ends == pytest.approx(slopes[:, None] + [-margin, margin])
    assert drawn.horizontals == [0]


def test_the_ridge_trace_follows_each_named_coefficient(two_targets, panels):
    (drawn,) = panels(sf.ridge(*two_targets, alpha=[20, 3]), "trace")
    for name, slope in SLOPES.items():
        alphas, values = drawn.series(name).get_xydata().T
        assert values == pytest.approx(slope * 80 / (80 + alphas))
    assert drawn.verticals == [20] and "α = 20" in drawn.legend and drawn.horizontals == [0]
    assert (drawn.xlabel, drawn.ylabel) == ("Penalty α", "Standardised coefficient")


def test_the_lasso_trace_is_soft_thresholding(plants, panels):
    (drawn,) = panels(sf.lp_regression(*plants, alpha=128), "trace")
    for name, slope in SLOPES.items():
        alphas, values = drawn.series(name).get_xydata().T
        expected = np.sign(slope) * np.maximum(abs(slope) - alphas / 640, 0)
        assert values == pytest.approx(expected, abs=1e-6)
    assert drawn.verticals == [128]


def test_a_crowded_trace_names_the_strongest_and_draws_the_rest(many, panels):
    X, y, slopes = many
    (drawn,) = panels(sf.ridge(X, y, alpha=10), "trace")
    assert [name for name in drawn.legend if name in X] == [f"x{j}" for j in range(29, 23, -1)]
    starts = [line[0, 1] * (100 + line[0, 0]) / 100 for line in drawn.bars[0].get_segments()]
    assert sorted(starts) == pytest.approx(sorted(slopes[:24]))


def test_the_tuning_curve_is_the_error_in_the_targets_units(two_targets, panels):
    fit = sf.ridge(*two_targets, alpha="gcv", alphas=[0.1, 3, 30, 300])
    (drawn,) = panels(fit, "tuning")
    curve, chosen = sorted((line.get_xydata() for line in drawn.lines), key=len, reverse=True)
    kept = 80 / (80 + curve[:, 0])
    error = 4 * np.sqrt(0.3975 + 0.6025 * (1 - kept) ** 2) / (1 - (1 + 4 * kept) / 80)
    assert list(curve[:, 0]) == [0.1, 3, 30, 300] and curve[:, 1] == pytest.approx(error)
    assert chosen[0] == pytest.approx([3, error.min()]) and drawn.verticals == [3]
    assert drawn.ylabel == "RMSE, generalised cross-validation"


@pytest.mark.parametrize(
    ("estimator", "options", "label"),
    [
        (sf.ridge, {}, "RMSE, leave-one-out"),
        (sf.ridge, {"alpha": "reml"}, "−2 log likelihood"),
        (sf.lp_regression, {"folds": 4}, "-fold"),
    ],
)
def test_the_chosen_penalty_is_marked_at_the_foot_of_its_own_criterion(
    plants, panels, estimator, options, label
):
    fit = estimator(*plants, **options)
    (drawn,) = panels(fit, "tuning")
    curve, chosen = sorted((line.get_xydata() for line in drawn.lines), key=len, reverse=True)
    assert chosen[0] == pytest.approx([fit.alpha, curve[:, 1].min()], rel=1e-3)
    assert drawn.verticals == [fit.alpha] and label in drawn.ylabel


def test_variance_falls_and_bias_rises_with_the_penalty(two_targets, panels):
    (drawn,) = panels(sf.ridge(*two_targets, alpha=20, sigma2=6), "bias_variance")
    alphas, variance = drawn.series("Variance").get_xydata().T
    kept = 80 / (80 + alphas)
    assert variance == pytest.approx(6 * (1 + 4 * kept**2) / 80)
    signal = 0.8**2 * 16 * 0.6025 + 4 * 6 * 0.8 / 80  # the posterior mean of |β|² at α = 20
    bias2 = drawn.series("Squared bias").get_ydata()
    assert bias2 == pytest.approx(signal * (1 - kept) ** 2)
    assert drawn.series("Their sum").get_ydata() == pytest.approx(variance + bias2)
    assert drawn.verticals == [20]


def test_estimators_have_their_errors_on_the_left_and_coefficients_in_the_same_colour(
    plants, panels
):
    X, y = plants

    def halved(X, y, **options):
        return sf.ridge(X, y, alpha=80, **options)

    result = sf.compare_estimators(X[["water", "shade"]], y, also={"Halved": halved}, folds=3)
    left, right = panels(result, "estimators")
    table = result.tables()["estimators"].set_index("estimator")
    coefficients = result.tables()["coefficients_by_estimator"].set_index("feature")
    by_colour = {right.colour(line): right.by_row(line.get_xydata()) for line in right.lines}
    spans, drawn = left.spans(left.bars[0]), {}
    for dot in left.lines:
        ((name, error),) = left.by_row(dot.get_xydata()).items()
        margin, drawn[name] = 2 * table.loc[name, "excess_std_error"], by_colour[left.colour(dot)]
        assert error == table.loc[name, "cv_rmse"]
        assert spans[name] == pytest.approx((error - margin, error + margin))
        standardised = (coefficients[name] * X.std() / y.std()).dropna()
        assert drawn[name] == pytest.approx(standardised.to_dict())
    assert list(drawn) == list(table.index)
    assert drawn["Halved"] == pytest.approx({"water": 0.15, "shade": -0.35})
    assert left.verticals == [table["cv_rmse"].min()] and right.verticals == [0]


@pytest.mark.parametrize("penalty", [None, "identity"])
def test_collinearity_shows_principal_components_and_the_worst_vifs_first(noise, panels, penalty):
    a, b, c, own = noise(4, 50)
    X = pd.DataFrame({"a": 10 * a, "b": b, "c": c + 5, "d": 3 * a - c + 0.5 * own})
    result = sf.ridge(X, own, penalty=penalty) if penalty else sf.collinearity(X)
    left, right = panels(result, "collinearity")
    shares = np.linalg.eigvalsh(X.corr())[::-1] / 4
    assert left.lines[0].get_xydata() == pytest.approx(np.c_[[1, 2, 3, 4], shares])
    assert list(right.rows) == ["d", "a", "c", "b"]
    vif = right.by_row(right.lines[0].get_xydata())
    assert vif == pytest.approx({"d": 41, "a": 37, "c": 5, "b": 1})
    assert right.verticals == [10]
