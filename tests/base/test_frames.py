"""Other libraries' tables keep their names, masks mean missing, and extreme numbers are safe."""

import anndata
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadfit as sf
from steadfit.estimators import PathModel, QuantileRegressor, Ridge, Screener
from steadfit.examples import survey

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(40, 3)), columns=["a", "b", "c"])
X = TABLE.to_numpy()
Y = X @ [10, 1, 0] + RNG.normal(size=40)
FRAMES = [pl.from_pandas, pa.table, pa.record_batch, lambda table: table.to_records(index=False)]


def cells(table):
    return anndata.AnnData(table.rename(index=str))


@pytest.mark.parametrize("convert", [*FRAMES, cells])
def test_names_are_kept_and_matched(convert):
    fit = sf.least_squares(convert(TABLE), Y)
    expected = sf.least_squares(TABLE, Y).predict(TABLE)
    assert_allclose(fit.predict(convert(TABLE[["c", "b", "a"]])), expected)
    assert sf.screen(convert(TABLE), Y > 0, keep=1).names == ["a"]
    with pytest.raises(sf.InputError, match="no column 'b'"):
        fit.predict(convert(TABLE.rename(columns={"b": "d"})))


@pytest.mark.parametrize("convert", FRAMES[:2])
def test_path_models_estimators_and_columns_take_them_too(convert):
    data = survey.survey()
    expected = sf.path_model(survey.MODEL, data)
    assert_allclose(expected.predict(convert(data.iloc[:, ::-1])), expected.scores)
    numbers = convert(data.select_dtypes("number"))
    assert_allclose(PathModel(survey.MODEL).fit_transform(numbers), expected.scores)
    assert list(Ridge().fit(convert(TABLE), Y).feature_names_in_) == ["a", "b", "c"]
    beside = convert(pd.DataFrame({"y": Y, "class": np.where(Y > 0, "up", None)}))
    assert_allclose(sf.ridge(X, beside["y"]).coef, sf.ridge(X, Y).coef)
    with pytest.raises(sf.InputError, match="only one class, 'up'"):
        sf.screen(X, beside["class"])


def masked(values, rows=3):
    values = np.ma.array(values, copy=True)
    values[:rows] = 9999
    return np.ma.masked_equal(values, 9999)


def test_a_masked_label_or_dask_cell_is_missing():
    classes = (Y > 0).astype(int)
    expected = sf.screen(X[3:], classes[3:]).scores
    assert_allclose(sf.screen(X, masked(classes)).scores, expected)
    assert_allclose(
        Screener().fit(masked(X), classes).scores_, sf.screen(masked(X), classes).scores
    )
    blocks = da.from_array(masked(X), chunks=(20, 2), asarray=False)
    assert_allclose(sf.screen(blocks, classes).scores, sf.screen(masked(X), classes).scores)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sf.least_squares(X, Y, sample_weight=masked(np.ones(40))),
        lambda: sf.ridge(X, Y, error_cov=masked(np.ones(40))),
        lambda: sf.ridge(X, Y, prior_mean=masked(np.ones(3), 1)),
        lambda: sf.ridge(da.from_array(masked(X), asarray=False), Y),
        lambda: sf.shrink_mean(masked(Y), weight=1),
        lambda: sf.james_stein(masked(Y), sigma2=1),
        lambda: Ridge().fit(masked(X), Y),
        lambda: Ridge().fit(X, masked(Y)),
        lambda: Ridge().fit(X, Y).predict(masked(X)),
        lambda: QuantileRegressor().fit(X, Y, masked(np.ones(40))),
    ],
)
def test_a_masked_cell_is_never_used_as_a_number(call):
    with pytest.raises(ValueError, match=r"missing|NaN"):
        call()


@pytest.mark.parametrize("size", [1e-300, 1e-200, 1e-160, 1e200])
def test_extreme_units_are_right_or_refused(size):
    scaled, classes = X * [size, 1, 1], Y > 0
    assert sf.classify(scaled, classes).accuracy == sf.classify(X, classes).accuracy
    isis = {"method": "mv-isis", "step": 1, "keep": 3}
    assert sf.screen(scaled, classes, **isis).names == sf.screen(X, classes, **isis).names
    for fit in (sf.ridge, sf.least_squares, sf.quantile_regression):
        for given in ((scaled, Y), (X, Y * size)):
            with pytest.raises(sf.InputError, match=r"'(x0|y)' is too (small|large) to square"):
                fit(*given)
    data = survey.survey()
    with pytest.raises(sf.InputError, match="'sat1' is too"):
        sf.path_model(survey.MODEL, data.assign(sat1=data["sat1"] * size))


def test_integers_whose_differences_a_float_would_lose_are_refused():
    whole = np.round(X * 10).astype(int)
    table = pd.DataFrame(whole + 2**60).assign(z=0.5)
    for given in (whole + 2**60, table, table.astype(str)):
        with pytest.raises(sf.InputError, match="past their 15th digit"):
            sf.screen(given, Y > 0)
    with pytest.raises(sf.InputError, match="past their 15th digit"):
        sf.ridge(X, whole[:, 0] + 2**60)
    nanoseconds = whole * 10**9 + 2**60
    assert_array_equal(sf.screen(nanoseconds, Y > 0).scores, sf.screen(whole, Y > 0).scores)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (sf.lp_regression, {"p": 1.0001}),
        (sf.lp_regression, {"seed": None}),
        (sf.lp_regression, {"bound": 1e-90, "p": 3}),
        (sf.minimax, {"radius": 1e-300}),
        (sf.minimax, {"sigma2": 1e200, "radius": 1}),
        (sf.ridge, {"prior_mean": 1e308}),
    ],
)
def test_an_extreme_option_is_named(function, options):
    with pytest.raises(sf.InputError) as raised:
        function(X, Y, **options)
    assert raised.value.option == next(iter(options))


def test_the_ends_of_what_is_allowed_fit():
    assert not sf.lp_regression(X, Y, alpha=1e308).coef.any()
    lasso = sf.lp_regression(X, Y, alpha=3).coef
    assert_allclose(sf.lp_regression(X, Y, p=1.001, alpha=3).coef, lasso, atol=1e-3)
