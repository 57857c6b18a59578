"""Findings, methods and figures stay true under settings that change what they must say."""

import numpy as np
import pandas as pd
import pytest

import steadfit as sf

MODEL = "A =~ a1 + a2 + a3 + a4; B =~ b1 + b2 + b3; B ~ A"


@pytest.fixture(scope="module")
def study(noise, block):
    """a4 is a weak item, and age a control."""
    a, error, age, *errors = noise(10, 300)
    errors, b = iter(errors), 0.6 * a + 0.8 * error
    items = block("a", a, [0.85, 0.85, 0.85, 0.3], errors) | block("b", b, [0.8] * 3, errors)
    return pd.DataFrame(items | {"age": age})


@pytest.fixture(scope="module")
def plane(noise):
    x, z, error = noise(3, 100)
    return pd.DataFrame({"x": x + 5, "z": z}), pd.Series(2 * x + z + 50 + error, name="y")


@pytest.mark.parametrize("tau", [None, [0.25, 0.5]])
def test_a_weak_loading_is_named_by_either_kind_of_fit(study, findings, tau):
    said = findings(sf.path_model(MODEL, study, tau=tau))
    assert said.after("Weak or irregular loadings:") == "a4" and "usual thresholds" not in said


def test_plain_columns_are_not_said_to_meet_thresholds(study, findings):
    assert "thresholds" not in findings(sf.path_model("b1 ~ a1 + age", study))


def test_collinear_predictors_are_named_and_not_their_target(noise, findings):
    a, b, c, error = noise(4, 80)
    data = pd.DataFrame({"a": a, "twin": a + 0.1 * b, "c": c, "y": a + c + error})
    said = findings(sf.path_model("y ~ a + twin + c", data))
    assert said.after("Collinear predictors:") == "a and twin"


def test_a_square_is_drawn_as_its_curve(noise, panels):
    x, error = noise(2, 200)
    y = 0.3 * x - 0.4 * x**2 + 0.3 * error
    fit = sf.path_model("y ~ x + x:x", pd.DataFrame({"x": x, "y": y}))
    (panel,) = panels(fit, "slopes")
    (curve,) = panel.lines
    at, drawn = curve.get_xydata().T
    square, slope, _ = np.polyfit(x, y / y.std(), 2)
    assert drawn == pytest.approx(slope * at + square * at**2)
    assert "curve" in fit.charts()["slopes"].caption


@pytest.mark.parametrize(
    ("answer", "place"), [(9, "at or above the highest"), (-8, "at or below the lowest")]
)
def test_one_row_is_placed_on_the_outcome_and_not_on_a_control(
    study, findings, tmp_path, answer, place
):
    sf.save(sf.path_model(f"{MODEL} + age", study, check_codes=False), tmp_path / "model.json")
    said = findings(sf.load(tmp_path / "model.json").predictions(study.head(1) * 0 + answer))
    assert f"on 'B', {place} in the study" in said


def test_one_row_is_placed_on_a_second_order_score_wherever_it_is_defined(
    study, findings, tmp_path
):
    model = "G =~ A + C; A =~ a1 + a2; C =~ a3 + a4; B =~ b1 + b2 + b3; G ~ B"
    sf.save(sf.path_model(model, study, tau=[0.3, 0.5]), tmp_path / "model.json")
    assert "on 'G'" in findings(sf.load(tmp_path / "model.json").predictions(study.head(1)))


def test_the_level_of_a_quantile_band_is_not_rounded(plane, panels):
    fit = sf.quantile_regression(*plane, tau=[0.3, 0.6], confidence=0.995)
    assert "99.5% interval" in panels(fit)[0].legend
    assert "pointwise 99.5%" in fit.charts()["coefficients"].caption


def test_without_an_intercept_the_share_explained_is_about_zero(plane, findings):
    X, y = plane
    share = 100 - 100 * np.linalg.lstsq(X, y)[1][0] / (y @ y)
    said = findings(sf.least_squares(X, y, intercept=False))
    assert said.number("explain #% of the sum of squares about 0") == share
    assert "of the variation" not in findings(sf.minimax(X, y, radius=20, intercept=False))


@pytest.mark.parametrize(
    ("shape", "units"),
    [
        ("identity", ","),
        ("variance", " on standardised predictors"),
        ([1, 4], " in the given shape"),
    ],
)
def test_a_radius_is_given_with_its_units(plane, findings, methods, shape, units):
    fit = sf.minimax(*plane, radius=3, shape=shape)
    assert f"radius of 3 of 0{units}" in findings(fit) and f"of 3 of 0{units}" in methods(fit)


def test_a_lasso_about_a_prior_mean_does_not_say_that_it_drops_predictors(plane, findings):
    said = findings(sf.lp_regression(*plane, alpha=1e6, prior_mean=[2, 1]))
    assert "moves 0 of 2 coefficients from their prior mean" in said and "keeps" not in said


def test_a_mean_that_is_not_shrunk_is_not_called_better(findings):
    assert findings(sf.shrink_mean([1, 2, 6], weight=1)).endswith("mean 3 is left as it is.")


def test_undated_repeats_are_not_said_to_count_once(methods):
    times = ["07:00:00", "07:00:00", "08:00:00"]
    readings = pd.DataFrame({"subject": "a", "time": times, "heart_rate": [60, 60, 70]})
    assert "counted once" not in methods(sf.vitals(readings, min_readings=1))
    dated = readings.assign(time="2025-05-05 " + readings["time"])
    assert "counted once" in methods(sf.vitals(dated, min_readings=1))


@pytest.mark.parametrize("tau", [None, 0.5])
def test_sound_items_are_not_called_weak_for_being_repeated(noise, block, findings, tau):
    first, second, *errors = noise(8, 300)
    errors, other = iter(errors), 0.1 * first + second
    items = block("a", first, [0.8] * 3, errors) | block("b", other, [0.8] * 3, errors)
    model = "A =~ a1 + a2 + a3; B =~ b1 + b2 + b3; G =~ A + B"
    fit = sf.path_model(model, pd.DataFrame(items), tau=tau)
    assert fit.loadings.query("construct == 'G'")["estimate"].max() < 0.708
    assert "Weak or irregular" not in findings(fit)
