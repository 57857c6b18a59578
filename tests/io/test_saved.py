import copy
import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pandas.testing import assert_frame_equal

import steadfit as sf
from steadfit.examples import wearables
from steadfit.saved.kinds import KINDS
from steadfit.saved.values import decode, encode

KEPT = Path(__file__).with_name("saved_v1")


def features():
    rng = np.random.default_rng(0)
    names = [f"private{row}" for row in range(40)]
    X = pd.DataFrame(rng.standard_normal((40, 5)), names, ["a", "体重", "c d", '"e"', "f"])
    y = X["a"] - X["f"] + rng.standard_normal(40)
    y.iloc[3] += 30
    return X.assign(site=rng.choice(["north", "south", "west"], 40)), y


def path_model(**options):
    summary = sf.vitals(wearables.study(interval=900), figures=["median", "iqr"])
    table = summary.indicators.rename(index="private{}".format)
    table.iloc[0, 1], table.iloc[1, 1] = np.nan, 240
    return sf.path_model(summary.model, table, **options), table


X, Y = features()
NUMBERS = X.drop(columns="site")
FITS = {
    "least_squares": lambda: (sf.least_squares(X, Y), X),
    "ridge": lambda: (sf.ridge(X, Y), X),
    "unnamed": lambda: (sf.ridge(NUMBERS.to_numpy(np.float32), Y.to_numpy()), NUMBERS.to_numpy()),
    "targets": lambda: (sf.ridge(X, pd.DataFrame({"u": Y, "v": -(Y**2)})), X),
    "lasso": lambda: (sf.lp_regression(X, Y, p=1, alpha=0.5), X),
    "minimax": lambda: (sf.minimax(X, Y, radius=2), X),
    "quantile": lambda: (sf.quantile_regression(X, Y, tau=0.3), X),
    "quantiles": lambda: (sf.quantile_regression(X, Y, tau=[0.3, 0.6]), X),
    "classes": lambda: (sf.classify(NUMBERS, np.where(Y > 0, "high", "low")), NUMBERS),
    "booleans": lambda: (sf.classify(NUMBERS, Y > 0), NUMBERS),
    "paths": lambda: path_model(bootstrap=30),
    "quantile_paths": lambda: path_model(tau=[0.25, 0.5], group="group", prune=0.4),
}


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_model_is_the_fit(name, tmp_path):
    fit, data = FITS[name]()
    sf.save(fit, tmp_path / "model.json")
    loaded = sf.load(tmp_path / "model.json")
    for rows in (data, data[:1]):
        np.testing.assert_array_equal(loaded.predict(rows), fit.predict(rows), strict=True)
    if isinstance(data, pd.DataFrame):
        np.testing.assert_array_equal(loaded.predict(data.iloc[:, ::-1]), fit.predict(data))
    assert (loaded.title, loaded.findings()) == (fit.title, fit.findings())
    assert loaded.methods() == fit.methods()
    assert str(loaded) == str(replace(fit, notes=()))
    assert set(loaded.tables()) == set(fit.tables()) - {"scores", "outliers", "predictions"}
    for key, table in loaded.tables().items():
        assert table.to_csv() == fit.tables()[key].to_csv()
    text = (tmp_path / "model.json").read_text(encoding="utf-8")
    assert "private" not in text
    json.loads(text, parse_constant=pytest.fail)
    sf.save(loaded, tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text(encoding="utf-8") == text


def test_a_loaded_model_has_its_fields_and_reports(tmp_path):
    fit = sf.ridge(X, Y)
    sf.save(fit, tmp_path / "model.json")
    loaded = pickle.loads(pickle.dumps(sf.load(tmp_path / "model.json")))
    np.testing.assert_array_equal(loaded.coef, fit.coef)
    assert loaded.intercept == fit.intercept
    assert not hasattr(loaded, "residuals")
    sf.write_report(loaded, tmp_path / "report.html")
    assert "体重" in (tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.raises(sf.InputError, match="no column 'c d'"):
        loaded.predict(X.drop(columns="c d"))


@pytest.mark.parametrize("kind", ["linear", "path_model", "classifier"])
def test_files_of_version_1_predict_as_they_did(kind):
    model = sf.load(KEPT / f"{kind}.json")
    found = model.predictions(pd.read_csv(KEPT / f"{kind}.new.csv")).table.iloc[:, 1:]
    assert_frame_equal(found, pd.read_csv(KEPT / f"{kind}.expected.csv"), rtol=1e-10)


def test_the_recipe_travels(tmp_path):
    options = {"periods": {"night": (22, 6), "day": (6, 22)}, "ranges": {"hr": (65, 200)}}
    study = wearables.study(interval=900).rename(columns={"subject": "who", "heart_rate": "ch1"})
    signals = {"ch1": "heart_rate", "spo2": "spo2"}
    summary = sf.vitals(study, subject="who", signals=signals, **options)
    fit = sf.path_model(summary.model, summary.indicators)
    sf.save(fit, tmp_path / "model.json")
    loaded, expected = sf.load(tmp_path / "model.json"), fit.predict(summary.indicators)
    assert_frame_equal(loaded.predict(study), expected, check_exact=True)
    usual = study[study["who"] == "S07"].rename(columns={"ch1": "Pulse"}).iloc[:, 2:]
    assert_frame_equal(loaded.predict({"S07": usual}), expected.loc[["S07"]])
    with pytest.raises(sf.InputError, match="no signal 'spo2'"):
        loaded.predict(usual.drop(columns="spo2"))


def test_the_study_s_zone_serves_utc_but_overrules_no_offset(tmp_path):
    study = wearables.study(interval=900)
    summary = sf.vitals(study, timezone="Asia/Shanghai")
    sf.save(sf.path_model(summary.model, summary.indicators), tmp_path / "model.json")
    loaded, new = sf.load(tmp_path / "model.json"), study[study["subject"] == "S07"]
    home, away = (new.assign(time=new["time"].dt.tz_localize(z)) for z in ("+08:00", "-05:00"))
    expected = loaded.predict(new)
    assert_frame_equal(loaded.predict(home), expected)
    assert_frame_equal(
        loaded.predict(home.assign(time=home["time"].dt.tz_convert("UTC"))), expected
    )
    assert_frame_equal(loaded.predict(away, timezone="America/Chicago"), expected)
    with pytest.raises(sf.InputError, match="`timezone"):
        loaded.predict(away)


@given(
    arrays.arrays(
        st.sampled_from(["f8", "f4", "i8", "u1", "?"]), arrays.array_shapes(min_dims=0, min_side=0)
    ),
    st.booleans(),
)
def test_arrays_come_back_exactly(array, turned):
    array = array.T if turned else array
    back = decode(json.loads(json.dumps(encode(array), allow_nan=False)), np.ndarray, "")
    np.testing.assert_array_equal(back, array, strict=True)


def test_a_file_cut_anywhere_is_called_truncated(tmp_path):
    whole = (KEPT / "path_model.json").read_bytes().rstrip()
    for length in [*range(40), *range(40, len(whole), 211), len(whole) - 1]:
        (tmp_path / "cut.json").write_bytes(whole[:length])
        with pytest.raises(sf.InputError, match="truncated"):
            sf.load(tmp_path / "cut.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=99, more=1), "version 99, from a newer steadfit"),
        (lambda d: d.pop("version"), "no format version"),
        (lambda d: d.pop("format"), "not a saved steadfit model"),
        (lambda d: d.update(kind="os.system"), "of the kind 'os.system'"),
        (lambda d: d["predictor"].pop("coef"), "'predictor.coef' is missing"),
        (
            lambda d: d["predictor"].update(intercept="1"),
            "'predictor.intercept' has the wrong type",
        ),
        (lambda d: d["predictor"]["coef"]["values"].pop(), "values for the shape"),
        (lambda d: d["predictor"]["coef"].update(shape=[1], values=[1.0]), "numbers of shape"),
        (lambda d: d["predictor"]["coef"].update(shape=[1], values=[None]), "no float64"),
        (lambda d: d["predictor"]["schema"].update(width=1), "disagree"),
    ],
)
def test_a_damaged_file_names_its_fault(change, message, tmp_path):
    document = json.loads((KEPT / "linear.json").read_bytes())
    change(document)
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(sf.InputError, match=message):
        sf.load(tmp_path / "model.json")


def members(node, path=()):
    children = (
        node.items() if type(node) is dict else enumerate(node[:1]) if type(node) is list else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from members(child, (*path, key))


@pytest.mark.parametrize("kind", KINDS)
def test_any_member_spoiled_is_refused_or_harmless(kind, tmp_path):
    if kind == "logistic":
        new, path = features()[0], tmp_path / "logistic.json"
        sf.save(sf.logistic_regression(new, np.arange(len(new)) % 3, incomplete="impute"), path)
    else:
        new, path = pd.read_csv(KEPT / f"{kind}.new.csv"), KEPT / f"{kind}.json"
    document, refused = json.loads(path.read_bytes()), 0
    document["headline"], document["tables"] = {}, dict([next(iter(document["tables"].items()))])
    for *parents, key in members(document):
        for junk in (None, "x", [], -1):
            node = spoiled = copy.deepcopy(document)
            for parent in parents:
                node = node[parent]
            node[key] = junk
            (tmp_path / "model.json").write_text(json.dumps(spoiled))
            try:
                model = sf.load(tmp_path / "model.json")
                if parents[:1] in (["predictor"], ["recipe"]):
                    assert str(model.predictions(new))
            except sf.InputError:
                refused += 1
    assert refused > 120


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", b"[1, 2]", b"\x80\x04pickle", b"[" * 100_000])
def test_other_files_are_no_models(content, tmp_path):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(sf.InputError, match="not a saved steadfit model"):
        sf.load(tmp_path / "other")


def test_only_models_are_saved(tmp_path):
    for thing in (sf.collinearity(X), X):
        with pytest.raises(sf.InputError, match="not a fitted model"):
            sf.save(thing, tmp_path / "model.json")


def test_an_interrupted_save_leaves_the_old_file(tmp_path, monkeypatch):
    path, write = tmp_path / "model.json", Path.write_bytes
    sf.save(sf.ridge(X, Y), path)
    before = path.read_bytes()

    def interrupted(self, data):
        write(self, data[:100])
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sf.save(sf.least_squares(X, Y), path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]
