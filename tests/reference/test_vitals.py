"""Two public recordings, as they are, against a computation in plain pandas."""

import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import steadfit as sf

MIMIC = "wearable/mimic3_demo_vitals_long.csv.gz"
FITBIT = "wearable/fitbit_heartrate_seconds.csv.gz"
RANGES = {
    "heart_rate": (20, 250),
    "spo2": (50, 100),
    "temperature": (25, 45),
    "respiration": (3, 80),
}
ITEMS = {
    "heart_rate": (211, 220045),
    "spo2": (646, 220277),
    "respiration": (618, 220210),
    "temperature": (676, 223762, 678, 223761),
}


def by_pandas(subject, time, signal, value):
    table = pd.DataFrame({"subject": subject, "signal": signal, "value": value})
    names = ["morning", "afternoon", "evening"]
    table["period"] = pd.cut(time.dt.hour, [6, 12, 18, 24], right=False, labels=names)
    low, high = (table["signal"].map({s: r[end] for s, r in RANGES.items()}) for end in (0, 1))
    cells = table[table["value"].between(low, high)].groupby(
        ["subject", "signal", "period"], observed=True
    )["value"]
    figures = pd.DataFrame(
        {
            "median": cells.median(),
            "min": cells.min(),
            "p95": cells.quantile(0.95),
            "iqr": cells.quantile(0.75) - cells.quantile(0.25),
        }
    )
    wide = figures[cells.size() >= 5].unstack(["signal", "period"])
    wide.columns = [f"{signal}_{period}_{figure}" for figure, signal, period in wide.columns]
    return wide.reindex(np.sort(subject.unique())).rename_axis("subject")


def by_command(steadfit, path, folder):
    assert steadfit("vitals", path, "-o", folder / "indicators.csv").code == 0
    return pd.read_csv(folder / "indicators.csv", index_col=0)


def test_fitbit(steadfit, reference_data, tmp_path):
    raw = pd.read_csv(reference_data / FITBIT)
    time = pd.to_datetime(raw["Time"], format="%m/%d/%Y %I:%M:%S %p")
    expected = by_pandas(raw["Id"], time, "heart_rate", raw["Value"].astype(float))
    found = by_command(steadfit, reference_data / FITBIT, tmp_path).astype(float)
    assert found.shape == (5, 12)
    assert_frame_equal(found, expected, check_like=True, rtol=0, atol=1e-10)


def test_mimic(steadfit, reference_data, tmp_path):
    raw = pd.read_csv(reference_data / MIMIC, parse_dates=["charttime"])
    signal = raw["itemid"].map({item: name for name, items in ITEMS.items() for item in items})
    value = raw["valuenum"].mask(raw["itemid"].isin([678, 223761]), (raw["valuenum"] - 32) / 1.8)
    expected = by_pandas(raw["subject_id"], raw["charttime"], signal, value)
    found = by_command(steadfit, reference_data / MIMIC, tmp_path)
    assert found.shape == (98, 48)
    assert_frame_equal(found, expected, check_like=True, rtol=0, atol=1e-10)
    assert_frame_equal(sf.vitals(raw).indicators, found, rtol=0, atol=1e-12)


def test_mimic_goes_on_to_a_report_and_a_score(steadfit, reference_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = steadfit("vitals", reference_data / MIMIC, "-o", "i.csv", "--write-model", "model.txt")
    assert "leaves out what is missing for most subjects: 'temperature_morning_median'" in made.err
    options = ["--tau", "0.25,0.5,0.75", "--save", "model.json", "-o", "report.html"]
    fitted = steadfit("paths", "i.csv", "--model", "model.txt", *options)
    assert fitted.code == 0, fitted.err
    assert "overall" in (tmp_path / "report.html").read_text(encoding="utf-8")
    from_recordings, from_table = (
        json.loads(steadfit("predict", "model.json", data, "--json").out)["tables"]["predictions"]
        for data in (reference_data / MIMIC, "i.csv")
    )
    assert len(from_table) == 98
    scores = [pd.DataFrame(each).filter(like="overall") for each in (from_recordings, from_table)]
    assert scores[0].to_numpy() == pytest.approx(scores[1].to_numpy(), nan_ok=True)
