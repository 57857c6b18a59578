"""Data and options as users bring them."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from steadfit.examples.factors import SECOND_ORDER_MODEL, second_order
from steadfit.examples.survey import MODEL, survey

classic = partial(sf.path_model, classic=True)
PAIR = "image =~ image1 + image2 + image3\nsat =~ sat1 + sat2 + sat3\nsat ~ image"
pytestmark = pytest.mark.filterwarnings("error")


def estimates(fit):
    return np.concatenate([fit.paths["estimate"], fit.loadings["estimate"]])


def spoiled(value, column="sat2", rows=(3, 40, 41)):
    data = survey(150).astype({column: object if isinstance(value, str) else float})
    data.loc[list(rows), column] = value
    return data


@pytest.mark.parametrize("code", [-99, 99, -9, 999, 9, -1, "-99"])
def test_an_undeclared_code_stops_the_fit(code):
    with pytest.raises(sf.InputError, match=f"'sat2' has {code} in 3 rows.*missing_codes=.{code}."):
        sf.path_model(MODEL, spoiled(code))
    assert sf.path_model(MODEL, spoiled(code), check_codes=False).n_rows == 150


@pytest.mark.parametrize(
    "values", [[95, 96, 97, 98, 99], range(1, 10), [-1, 0, 1], [18, 50, 80, 99], [-1, 1]]
)
def test_real_values_that_look_like_codes_pass(values):
    data = survey(150).assign(sat2=np.resize(values, 150))
    assert sf.path_model(PAIR, data).converged


@pytest.mark.parametrize(
    ("cell", "code"), [(-99, "-99"), ("-99", -99), (" -99.0", [-99]), ("refused", ["refused"])]
)
def test_codes_as_text_or_numbers(cell, code):
    expected = estimates(sf.path_model(MODEL, spoiled(np.nan)))
    fit = sf.path_model(MODEL, spoiled(cell), missing_codes=code)
    assert estimates(fit) == pytest.approx(expected, abs=1e-12)


def test_missing_cells_get_means_or_their_rows_go():
    data = spoiled(np.nan)
    filled = classic(MODEL, data.fillna({"sat2": data["sat2"].mean()}))
    assert estimates(classic(MODEL, data)) == pytest.approx(estimates(filled))
    assert classic(MODEL, data).notes == (
        "Replaced 3 missing cells in 3 rows by the indicator's mean.",
    )
    listwise = classic(MODEL, data, missing="listwise")
    assert estimates(listwise) == pytest.approx(estimates(classic(MODEL, data.dropna())))
    assert list(np.flatnonzero(listwise.scores["image"].isna())) == [3, 40, 41]


def test_empty_rows_do_not_count_and_unused_text_is_ignored():
    data = survey(100)
    padded = data.reindex(range(110)).assign(comment="<b>fine</b>")
    fit = sf.path_model(MODEL, padded)
    assert fit.n_rows == 100
    assert estimates(fit) == pytest.approx(estimates(sf.path_model(MODEL, data)))


def test_units_and_row_order_change_nothing():
    data = survey(120).drop(columns="plan")
    moved = (
        data * np.geomspace(1e-9, 1e9, data.shape[1]) + 1e3 * np.geomspace(1e-9, 1e9, data.shape[1])
    )[::-1]
    assert estimates(sf.path_model(MODEL, moved)) == pytest.approx(
        estimates(sf.path_model(MODEL, data))
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (spoiled("<2"), "Column 'sat2', row 4: '<2' is not a number"),
        (spoiled(np.inf), "Column 'sat2', row 4 is infinite"),
        (survey(50).assign(sat2=["red", "blue"] * 25), "'sat2' holds words.*'red' and 'blue'"),
        (survey(50).assign(sat2=4), "'sat2' does not vary"),
        (survey(50).assign(sat2=np.nan), "'sat2' has no values"),
        (survey(50)[:3], "needs 5 rows"),
        (survey(50)[:0], "needs 5 rows"),
        (
            survey(50).assign(speed=lambda d: d.courtesy + d.coverage),
            "'speed', 'courtesy' and 'coverage' are exactly collinear",
        ),
        ("survey.csv", "read_table"),
    ],
)
def test_unusable_data_is_named(data, message):
    with pytest.raises(sf.InputError, match=message):
        sf.path_model(MODEL, data)


@pytest.mark.parametrize("tau", [None, 0.5])
def test_collinear_predictors_are_named(tau):
    data = second_order(80).assign(twin=lambda d: 2 * d.a1)
    with pytest.raises(sf.InputError, match="'a1' and 'twin', among the predictors of 'b1', are"):
        sf.path_model("b1 ~ a1 + twin + c1", data, tau=tau)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tau": 50}, "`tau` must be a number between 0 and 1"),
        ({"tau": []}, "`tau` takes"),
        ({"tau": "0.5"}, "`tau` must be"),
        ({"bootstrap": -1}, "`bootstrap` must be"),
        ({"bootstrap": True}, "`bootstrap` must be"),
        ({"bootstrap": 10**9}, "to 100,000"),
        ({"scheme": "centriod"}, "`scheme` must be 'path'"),
        ({"scheme": "quantile"}, "Give `tau` too"),
        ({"tau": 0.5, "ridge": 0.1}, "`ridge` is for least squares"),
        ({"tau": 0.5, "smoothing": -1}, "`smoothing` must be"),
        ({"confidence": 95}, "between 0.5 and 1"),
        ({"consistent": ["imge"]}, "Did you mean 'image'"),
        ({"group": "plans"}, "Did you mean 'plan'"),
        ({"folds": 500}, "only 60 rows"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(sf.InputError, match=message):
        sf.path_model(PAIR, survey(60), **options)


def test_higher_order_approach_follows_the_paths():
    data = second_order(100)
    assert sf.path_model(SECOND_ORDER_MODEL, data).higher_order == "repeated"
    blocks = "A =~ a1 + a2; B =~ b1 + b2; G {} A + B; "
    assert sf.path_model(blocks.format("=~") + "d1 ~ G", data).higher_order == "two-stage"
    assert sf.path_model(blocks.format("=~") + "d1 ~ A", data).higher_order == "repeated"
    with pytest.raises(sf.InputError, match="'G' has no path"):
        sf.path_model(SECOND_ORDER_MODEL, data, higher_order="two-stage")
    with pytest.raises(sf.InputError, match="near 0 whatever the data"):
        sf.path_model(blocks.format("<~") + "G ~ d1", data, higher_order="repeated")


def test_an_item_constant_in_a_group_is_named():
    data = survey(150)
    data.loc[data["plan"] == "prepaid", "sat2"] = 4
    with pytest.raises(sf.InputError, match="'sat2' does not vary in the group 'prepaid'"):
        sf.path_model(MODEL, data, group="plan")


@pytest.mark.parametrize("tau", [None, 0.5])
def test_a_resample_with_a_constant_item_counts_as_failed(tau):
    data = second_order(60).assign(rare=np.arange(60) == 7)
    fit = sf.path_model("A =~ a1 + a2; A ~ rare + d1", data, tau=tau, bootstrap=100)
    assert 25 <= fit.failed_resamples <= 50  # a row is absent from 1/e of the resamples
    assert f"{fit.failed_resamples} of 100 resamples failed" in " ".join(fit.notes)
    assert fit.paths["std_error"].notna().all()


def test_a_loading_above_one_is_inadmissible():
    R = np.array([[1, 0.3, 0.6], [0.3, 1, 0.1], [0.6, 0.1, 1]])
    data = np.random.default_rng(0).multivariate_normal(np.zeros(3), R, 2000)
    fit = sf.path_model("F =~ x0 + x1; x2 ~ F", data, consistent=True, bootstrap=50)
    assert fit.loadings["flag"][0] == "inadmissible: above 1"
    assert "inadmissible: the loading of 'x0' exceeds 1" in fit.notes[0]
    assert "resamples were inadmissible" in fit.notes[1]


def test_a_fit_that_stops_early_says_so():
    with pytest.warns(sf.ConvergenceWarning):
        fit = sf.path_model(MODEL, survey(100), max_iterations=1)
    assert not fit.converged
    assert "did not converge" in fit.notes[0]


@pytest.mark.parametrize("tau", [None, [0.25, 0.75]])
def test_settings_repeat_the_run(tau):
    data = survey(100)
    fit = sf.path_model(PAIR, data, tau=tau, bootstrap=30, seed=3, n_jobs=1)
    again = sf.path_model(data=data, n_jobs=2, **json.loads(json.dumps(fit.settings)))
    pd.testing.assert_frame_equal(again.paths, fit.paths)
    assert fit.settings["model"] == PAIR
    assert "Note" not in repr(replace(fit, notes=()))


def test_constructs_named_like_table_columns_keep_their_values():
    fit = sf.path_model(
        "flag =~ sat1 + sat2; row =~ image1 + image2; construct =~ cost1; flag ~ row + construct",
        survey(80),
    )
    tables = fit.tables()
    assert tables["scores"].shape[1] == 4
    assert tables["cross_loadings"].shape[1] == 6


def test_new_rows_are_scored_by_name_with_the_training_scale():
    data = spoiled(np.nan)
    fit = sf.path_model(MODEL, data, missing_codes=-99)
    assert fit.scores.std(ddof=0).to_numpy() == pytest.approx(1, abs=0.01)
    one = data.iloc[[40], ::-1].fillna(-99).rename(columns=str.upper)
    pd.testing.assert_frame_equal(fit.predict(one), fit.scores.iloc[[40]])
    with pytest.raises(sf.InputError, match="no column 'sat1'"):
        fit.predict(data.drop(columns="sat1"))
    with pytest.raises(sf.InputError, match="'sat1' has 999"):
        fit.predict(data[:1].assign(sat1=999))


def test_a_value_within_the_studys_range_is_never_a_code():
    data = survey(100).assign(sat1=np.arange(100))
    fit = sf.path_model(MODEL, data)
    assert fit.predict(data[99:]).to_numpy() == pytest.approx(fit.scores[99:].to_numpy())
    with pytest.raises(sf.InputError, match="'sat2' has 9 in 1 row"):
        fit.predict(data[:1].assign(sat2=9))


def test_percentiles_place_a_score_among_the_studys():
    data = second_order(500)
    fit = sf.path_model(SECOND_ORDER_MODEL, data)
    table = fit.predictor.prediction_table(data)
    assert table["G percentile"].to_numpy() == pytest.approx(
        100 * fit.scores["G"].rank(pct=True), abs=1
    )
    blank = fit.predictor.prediction_table(data[:1].assign(a1=np.nan, a2=np.nan, a3=np.nan))
    assert blank[["A", "A percentile", "B"]].isna().iloc[0].tolist() == [True, True, False]
    assert blank["missing indicators"][0] == 3
