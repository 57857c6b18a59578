import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import steadfit as sf
from steadfit.examples import wearables


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def readings():
    return wearables.study(3, 1, interval=1200).drop(columns="group").astype({"subject": str})


def table_of(outcome, name):
    assert outcome.code == 0, outcome.err
    return pd.DataFrame(json.loads(outcome.out)["tables"][name])


def indicators(steadfit, *arguments):
    table = table_of(steadfit("vitals", *arguments, "--json"), "indicators")
    return table.set_index("subject").astype(float)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv.gz", lambda t, name: t.to_csv(name, index=False)),
        ("a.csv", lambda t, name: t.to_csv(name, sep=";", decimal=",", date_format="%d.%m.%Y %T")),
        ("a.xlsx", lambda t, name: t.to_excel(name, index=False, engine="xlsxwriter")),
        ("a.parquet", lambda t, name: t.to_parquet(name)),
        ("a.dta", lambda t, name: t.to_stata(name, write_index=False)),
    ],
)
def test_formats(steadfit, readings, name, write):
    write(readings, name)
    assert_frame_equal(indicators(steadfit, name), sf.vitals(readings).indicators)


def test_a_folder_of_ring_files(steadfit, readings, tmp_path):
    (tmp_path / "rings").mkdir()
    for subject, part in readings.groupby("subject"):
        rows = [
            f'"{row.time:%I:%M:%S%p %b %d, %Y}",{row.spo2 or "--"},{row.heart_rate:.0f},0,\n'
            for row in part.itertuples()
        ]
        text = "".join(["Time,SpO2(%),Pulse Rate(bpm),Motion,\n", *rows])
        (tmp_path / "rings" / f"{subject}.csv").write_text(text)
    expected = sf.vitals(readings, signals=["heart_rate", "spo2"]).indicators
    assert_frame_equal(indicators(steadfit, "rings", "--signals", "heart_rate,spo2"), expected)


def test_options_and_ids_as_written(steadfit, readings):
    table = readings.assign(subject=readings["subject"].map({"S1": "007", "S2": "7", "S3": "1e3"}))
    epoch = table["time"].dt.tz_localize("Asia/Shanghai").map(pd.Timestamp.timestamp)
    table.assign(time=epoch).to_csv("a.csv", index=False)
    refused = steadfit("vitals", "a.csv")
    assert (refused.code, "--timezone" in refused.err) == (2, True)
    options = "--timezone Asia/Shanghai --period night=22:30-6 --figures min,p90 --range hr=70:200"
    expected = sf.vitals(
        table, periods={"night": (22.5, 6)}, figures=["min", "p90"], ranges={"hr": (70, 200)}
    )
    assert set(expected.indicators.index) == {"007", "7", "1e3"}
    assert_frame_equal(indicators(steadfit, "a.csv", *options.split()), expected.indicators)


def test_the_study_in_three_commands(steadfit):
    study = wearables.study(interval=900)
    study.to_csv("study.csv", index=False)
    study[study["subject"] == "S12"].iloc[:, 2:].to_csv("next.csv", index=False)
    period = ["--period", "night=22-6,day=6-22"]
    assert (
        steadfit("vitals", "study.csv", *period, "-o", "i.csv", "--write-model", "m.txt").code == 0
    )
    fit = steadfit(
        "paths", "i.csv", "--model", "m.txt", "--tau", "0.5", "--save", "m.json", "--json"
    )
    scores = table_of(fit, "scores")["overall"]
    found = table_of(steadfit("predict", "m.json", "next.csv", "--json"), "predictions").iloc[0]
    assert (found["subject"], found["overall"]) == ("next", pytest.approx(scores[11]))
    assert found["overall percentile"] == pytest.approx(100 * (scores < scores[11]).mean(), abs=2)
    assert "research score, not a diagnosis" in steadfit("predict", "m.json", "next.csv").out
    every = table_of(steadfit("predict", "m.json", "i.csv", "--json"), "predictions")
    np.testing.assert_allclose(every["overall"], scores)

    plain = "HR =~ heart_rate_day_min + heart_rate_day_p95\nspo2_day_min ~ HR"
    sf.save(sf.path_model(plain, sf.read_table("i.csv")), "plain.json")
    assert "'# recipe' line" in steadfit("predict", "plain.json", "next.csv").err


def test_predict_matches_columns_by_name(steadfit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.standard_normal((30, 3)), columns=["a", "b", "y"])
    table["site"] = ["north", "south", "west"] * 10
    fit = sf.ridge(table.drop(columns="y"), table["y"])
    sf.save(fit, "m.json")
    new = table[table["site"] == "west"].assign(remark="<0.01", patient_id=range(100, 110))
    new.loc[2, "a"] = np.nan
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    outcome = steadfit("predict", "m.json", "new.csv", "-o", "p.csv")
    assert "Left empty, for a missing cell: 1 row" in outcome.out
    found = pd.read_csv("p.csv")
    assert found["patient_id"].tolist() == list(range(100, 110))
    np.testing.assert_allclose(found["predicted y"], fit.predict(new))
    new.drop(columns="b").to_csv("short.csv", index=False)
    for arguments, message in [
        (["m.json", "short.csv"], "no column 'b'"),
        (["new.csv", "m.json"], "not a saved steadfit model"),
        (["absent.json", "new.csv"], "Cannot read the model"),
        (["m.json", "new.csv", "-o", "m.json"], "is an input"),
    ]:
        outcome = steadfit("predict", *arguments)
        assert (outcome.code, message in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize("width", [40, 2_500])
@pytest.mark.parametrize("turned", [False, True])
def test_predict_gene_tables(steadfit, width, turned):
    rng = np.random.default_rng(0)
    X = (
        pd.DataFrame(rng.standard_normal((24, width)).round(3))
        .add_prefix("g")
        .add_prefix("s", axis=0)
    )
    fit = sf.classify(X, np.where(X["g7"] > 0, "ill", "well"), method="mv-sis", folds=2)
    sf.save(fit, "m.json")
    new = X.iloc[:5, ::-1]
    (new.T.rename_axis("gene") if turned else new.rename_axis("sample")).to_csv("new.csv")
    found = table_of(steadfit("predict", "m.json", "new.csv", "--json"), "predictions")
    assert found.iloc[:, 0].tolist() == list(new.index)
    np.testing.assert_allclose(found.filter(like="probability"), fit.predict_proba(new))
