import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import steadfit as sf
from steadfit.examples import wearables
from steadfit.sensors import arrange
from steadfit.sensors.recipe import find_recipe
from steadfit.sensors.signals import recognise, split_file_name

RANGES = {
    "heart_rate": (20, 250),
    "spo2": (50, 100),
    "temperature": (25, 45),
    "respiration": (3, 80),
}
PERIODS = {"morning": (6, 12), "afternoon": (12, 18), "evening": (18, 24)}


def by_hand(long, periods=PERIODS, least=5):
    rows = {}
    for (subject, signal), part in long.drop_duplicates().groupby(["subject", "signal"]):
        part = part[part["value"].between(*RANGES[signal])]
        hour = (part["time"] - part["time"].dt.normalize()) / pd.Timedelta("1h")
        for period, (start, end) in periods.items():
            inside = (
                (hour >= start) & (hour < end) if start < end else (hour >= start) | (hour < end)
            )
            x = part["value"][inside].to_numpy()
            q = np.quantile(x, [0.5, 0, 0.95, 0.75, 0.25]) if len(x) >= least else [np.nan] * 5
            figures = {"median": q[0], "min": q[1], "p95": q[2], "iqr": q[3] - q[4]}
            rows.setdefault(subject, {}).update(
                {f"{signal}_{period}_{name}": each for name, each in figures.items()}
            )
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("subject")


@pytest.fixture(scope="module")
def wide():
    return wearables.study(4, 2, interval=900).drop(columns="group").astype({"subject": str})


@pytest.fixture(scope="module")
def long(wide):
    return wide.melt(["subject", "time"], var_name="signal")


@pytest.fixture(scope="module")
def same(long):
    expected = by_hand(long)

    def check(result):
        assert_frame_equal(result.indicators, expected, check_like=True, atol=1e-10, rtol=0)

    return check


def test_long_and_wide(wide, long, same):
    same(sf.vitals(wide))
    same(sf.vitals(long))
    same(sf.vitals(wide.set_index(["subject", "time"])))
    same(sf.vitals(long.astype({"signal": "category", "value": str})))
    same(sf.vitals(iter(pa.Table.from_pandas(long).to_batches(97))))
    same(sf.vitals([wide.iloc[:500], wide.iloc[400:]]))


def test_a_table_a_subject_or_a_signal(wide, long, same):
    same(sf.vitals({name: part.drop(columns="subject") for name, part in wide.groupby("subject")}))
    bare = long[["subject", "time", "value"]]
    same(sf.vitals({f"study_{name}_raw": part for name, part in bare.groupby(long["signal"])}))
    pairs = long[["time", "value"]].groupby([long["subject"], long["signal"]])
    same(sf.vitals({f"{subject}/{signal}": part for (subject, signal), part in pairs}))


def test_unusual_names_are_given(long, same):
    codes = {"heart_rate": 211, "spo2": 646, "temperature": 678, "respiration": 618}
    odd = long.assign(signal=long["signal"].map(codes)).set_axis(["who", "at", "k", "x"], axis=1)
    signals = {code: name for name, code in codes.items()}
    same(sf.vitals(odd, subject="WHO", time="at", signal="k", value="x", signals=signals))
    with pytest.raises(sf.InputError, match=r"`subject` .*'who'"):
        sf.vitals(odd)


def test_nothing_is_pooled_unasked(wide, long):
    numbered = wide.assign(subject=wide["subject"].str[1:].astype(int))
    numbered = numbered.rename(columns={"subject": "rat"})
    for readings in (numbered, {"monday": numbered, "tuesday": numbered}):
        with pytest.raises(sf.InputError, match=r"`subject` \(perhaps 'rat'"):
            sf.vitals(readings)
    assert len(sf.vitals(numbered, one_subject=True).indicators) == 1
    unknown = long.assign(signal="x" + long["signal"].str[:2])
    assert len(sf.vitals({"hr": unknown}).signals) == 4
    with pytest.raises(sf.InputError, match=r"perhaps 'analyte'\), give it as `signal"):
        sf.vitals(unknown.rename(columns={"signal": "analyte"}))


def test_units(wide, long, same):
    fahrenheit = wide["temperature"] * 1.8 + 32  # a drop-out is then 32
    same(sf.vitals(wide.assign(temperature=fahrenheit, spo2=wide["spo2"] / 100)))
    same(sf.vitals(wide.assign(temperature=wide["temperature"] + 273.15)))
    same(sf.vitals(wide.assign(spo2=wide["spo2"].map("{}%".format))))
    mixed = wide["temperature"].where((wide.index % 2 == 0) | (fahrenheit == 32), fahrenheit)
    same(sf.vitals(wide.assign(temperature=mixed)))
    turned = (long["signal"] == "temperature") & (long.index % 3 == 0)
    values = long["value"].mask(turned, long["value"] * 1.8 + 32)
    same(sf.vitals(long.assign(value=values, unit=np.where(turned, "°F", "other"))))
    same(sf.vitals(long.assign(value=values, signal=long["signal"].mask(turned, "Temp (F)"))))


def test_one_is_full_saturation_only_among_fractions():
    time = pd.date_range("2024-01-01 07:00", periods=6, freq="min")
    readings = {
        "fraction": pd.DataFrame({"time": time, "SpO2": [0.97, 0.98, 1, 1, 1, 1]}),
        "percent": pd.DataFrame({"time": time, "SpO2": [97, 98, 1, 1, 1, 1]}),
    }
    found = sf.vitals(readings, min_readings=1)
    assert found.indicators["spo2_morning_median"].tolist() == [100, 97.5]


def test_what_is_left_out_is_counted():
    time = pd.date_range("2024-01-01 07:00", periods=12, freq="min")
    rate = [60, 61, 62, 63, 64, 0, 255, 65535, np.inf, np.nan, 70, 70]
    table = pd.DataFrame({"subject": ["a"] * 10 + [None, "a"], "time": time, "Pulse": rate})
    table.loc[11, "time"] = pd.NaT
    found = sf.vitals(pd.concat([table, table.head(2)]))
    assert dict(zip(found.left_out["reason"], found.left_out["readings"], strict=True)) == {
        "empty": 1,
        "below the plausible range": 1,
        "above the plausible range": 3,
        "repeated": 2,
        "no subject": 1,
        "no time": 1,
    }
    assert found.indicators.iloc[0, :4].tolist() == [62, 60, 63.8, 2]
    assert found.indicators.iloc[0, 4:].isna().all()
    assert found.coverage["readings"].tolist() == [5, 0, 0]
    assert found.coverage["flag"].notna().tolist() == [False, True, True]
    assert sf.vitals(table, ranges={"HR": (None, 300)}).indicators.iloc[0, 1] == 0


@given(
    seed=st.integers(0, 10_000),
    ends=st.lists(st.integers(0, 47), min_size=2, max_size=2, unique=True),
    least=st.integers(1, 6),
)
def test_random_readings_match_pandas(seed, ends, least):
    rng = np.random.default_rng(seed)
    long = pd.DataFrame(
        {
            "subject": rng.choice(["a", "b", "c"], 400),
            "time": pd.Timestamp("1969-12-30")
            + pd.to_timedelta(rng.integers(0, 144, 400) * 30, "min"),
            "signal": rng.choice(["heart_rate", "respiration"], 400),
            "value": rng.choice([0, 20, 21, 22, 79.5, 80, 81, 250, np.nan], 400),
        }
    ).sample(600, replace=True, random_state=seed)
    periods = {"some": (ends[0] / 2, ends[1] / 2), "all": (0, 24)}
    found = sf.vitals(long, periods=periods, min_readings=least).indicators
    assert_frame_equal(found, by_hand(long, periods, least), check_like=True)


def test_blocks_and_threads_change_nothing(long, same, monkeypatch):
    monkeypatch.setattr(arrange, "BLOCK_READINGS", 700)
    before, calls = long.copy(), []
    same(sf.vitals(long, n_jobs=2, progress=lambda done, of: calls.append((done, of))))
    assert len(calls) > 3
    assert_frame_equal(long, before)


def test_other_figures_and_daily_profiles(wide):
    found = sf.vitals(wide, signals="HR", periods={"Late Night": "22:30-6"}, figures=["max", "p5"])
    good = wide[wide["heart_rate"] < 250].set_index("time")
    night = good.between_time("22:30", "06:00", inclusive="left").groupby("subject")["heart_rate"]
    assert list(found.indicators) == ["heart_rate_late_night_max", "heart_rate_late_night_p5"]
    np.testing.assert_allclose(found.indicators, np.c_[night.max(), night.quantile(0.05)])
    hourly = good.groupby([good.index.hour, "subject"])["heart_rate"].mean()
    np.testing.assert_allclose(found.daily_profiles()["median"], hourly.groupby(level=0).median())
    days = good.index.normalize().to_series().groupby(good["subject"].to_numpy()).nunique()
    assert found.coverage["days"].tolist() == days.tolist()


def test_subjects_keep_their_type_and_natural_order(wide):
    numbered = wide.assign(subject=wide["subject"].str[1:].astype(float) * 3)
    assert sf.vitals(numbered).indicators.index.tolist() == [3, 6, 9, 12, 15, 18]
    named = wide.assign(subject="P" + (numbered["subject"].astype(int)).astype(str))
    named.loc[5, "subject"] = " p3"
    assert sf.vitals(named).indicators.index.tolist() == ["P3", "P6", "P9", "P12", "P15", "P18"]


def test_a_row_number_is_not_a_subject(wide, same):
    parts = wide.groupby("subject")
    same(sf.vitals({name: part.assign(id=range(len(part))).iloc[:, 1:] for name, part in parts}))


def test_traits_are_carried(wide):
    age = wide["subject"].str[1:].astype(int) + 60
    table = wide.assign(Age=age, ward=age.map("w{}".format), posture=wide.index.map("p{}".format))
    assert sf.vitals(table).indicators["Age"].tolist() == [61, 62, 63, 64, 65, 66]
    assert sf.vitals(table, keep="ward").indicators["ward"].iloc[0] == "w61"
    with pytest.raises(sf.InputError, match="'posture' cannot be kept: the subject 'S1'"):
        sf.vitals(table, keep=["posture"])


@pytest.mark.parametrize(
    ("name", "signal"),
    [
        ("Pulse Rate(bpm)", "heart_rate"),
        ("HKQuantityTypeIdentifierHeartRate", "heart_rate"),
        ("SpO₂ (%)", "spo2"),
        ("Oxygen Level", "spo2"),
        ("pulse ox", "spo2"),
        ("体温(℃)", "temperature"),
        ("tempF", "temperature"),
        ("Skin Temp", "skin_temperature"),
        ("RespRate", "respiration"),
        ("hrv", None),
        ("Heart Rate Variability", None),
        ("ambient temperature", None),
        ("PR Reminder", None),
    ],
)
def test_spellings_of_signals(name, signal):
    assert recognise(name) == signal


def test_signals_in_file_names():
    assert split_file_name("fitbit_heartrate_seconds")[0] == "heart_rate"
    assert split_file_name("P07-SpO2") == ("spo2", "P07")
    assert split_file_name("dailyHeartRate") == ("heart_rate", "daily")
    for name in ("chris", "APRIL", "template", "HRV", "heart_rate_variability", "hr_and_temp"):
        assert split_file_name(name) == (None, name)


def test_starting_model(wide):
    table = wide.assign(spo2=100, respiration=wide["respiration"].where(wide["subject"] == "S1"))
    found = sf.vitals(table.assign(battery=wide.index), periods={"night": (22, 6)}, timezone="UTC")
    assert "overall =~ heart_rate + temperature\n" in found.model
    assert found.left_out_of_model["spo2_night_min"] == "the same for most subjects"
    assert found.left_out_of_model["respiration_night_min"] == "missing for most subjects"
    assert find_recipe(found.model.replace("\n", "\r\n")) == found.recipe
    with pytest.raises(sf.InputError, match="damaged"):
        find_recipe(found.model[:-20])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subject": "subjet"}, "Did you mean 'subject'"),
        ({"signals": ["glucose"]}, "no signal 'glucose'"),
        ({"figures": ["meadian"]}, "Did you mean 'median'"),
        ({"periods": {"night": (22, 25)}}, "period 'night'"),
        ({"periods": {"none": (6, 6)}}, "period 'none'"),
        ({"ranges": {"spo2": (100, 50)}}, "range of 'spo2'"),
        ({"ranges": {"temperature": (95, 105)}}, "in °C"),
        ({"ranges": {"hart": (1, 2)}}, "'hart', which is no signal"),
        ({"min_readings": 0}, "min_readings"),
        ({"min_readings": 10_000}, "`min_readings"),
        ({"date_order": "ydm"}, "date_order"),
    ],
)
def test_bad_options(wide, options, message):
    with pytest.raises(sf.InputError, match=message):
        sf.vitals(wide, **options)


def test_bad_readings(wide):
    spoiled = wide.astype({"spo2": object})
    spoiled.loc[7, "spo2"] = "<70"
    for readings, message in [
        ({"a": wide, "b": spoiled}, "In 'b': Column 'spo2', row 8: '<70' is not a number"),
        (wide.drop(columns="time"), "`time"),
        (wide[["subject", "time"]], "No column holds readings"),
        (wide.head(0), "no readings"),
        (wide.assign(**{"CD4 %": 1, "CD4 #": 2}), "would both be the signal 'cd4'"),
        (wide.assign(subject=None), "No row has a subject"),
        ("readings.csv", "sf.read_table"),
        (np.zeros((3, 3)), "must be a DataFrame"),
    ]:
        with pytest.raises(sf.InputError, match=message):
            sf.vitals(readings)


@pytest.mark.parametrize("kind", ["profiles", "coverage"])
def test_figures_have_a_panel_a_signal(kind):
    figure = sf.plot(sf.vitals(wearables.study(4, 3, interval=3000)), kind)
    titles = [axes.get_title(loc) for axes in figure.axes for loc in ("left", "center")]
    assert [title[:5] for title in titles if title] == ["Heart", "Blood", "Tempe", "Respi"]


def test_a_full_stop_makes_no_new_subject():
    times = pd.date_range("2024-03-14", periods=24, freq="h")
    readings = pd.DataFrame({"subject": ["anna"] * 23 + ["Anna."], "time": times, "heart_rate": 70})
    assert list(sf.vitals(readings).indicators.index) == ["anna"]
