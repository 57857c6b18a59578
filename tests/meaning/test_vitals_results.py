"""The words and figures of indicators from sensor readings."""

import numpy as np
import pandas as pd
import pytest

import steadfit as sf


@pytest.fixture(scope="module")
def clean():
    """Five subjects over one day. The first has two readings an hour, and each next one more."""
    rng, tables = np.random.default_rng(0), []
    for k, group in enumerate(["old", "young", "old", "old", "young"]):
        time = pd.date_range("2025-03-01", periods=24 * (k + 2), freq=f"{60 // (k + 2)}min")
        columns = {
            "heart_rate": 55 + time.hour + 4 * k**2 + rng.random(len(time)),
            "spo2": 99 - time.hour / 5 - k - rng.random(len(time)),
        }
        tables.append(pd.DataFrame({"subject": f"S{k}", "group": group, "time": time, **columns}))
    return pd.concat(tables, ignore_index=True)


@pytest.fixture(scope="module")
def thin(clean):
    """S1 has four readings of spo2 in the morning, and none in the evening."""
    hour = clean["time"].dt.hour + clean["time"].dt.minute / 60
    off = (clean["subject"] == "S1") & (hour.between(7.1, 11.9) | (hour >= 18))
    return clean.assign(spo2=clean["spo2"].mask(off))


def test_clean_readings_are_counted_and_nothing_is_missing(clean, findings):
    said = findings(sf.vitals(clean))
    wording = "# readings of # subjects gave # indicators a subject, for 'heart_rate' and 'spo2'"
    assert said.numbers(wording) == [2 * len(clean), 5, 2 * 3 * 4]
    assert "no reading was left out" in said and "every subject has every indicator" in said
    assert "left out:" not in said and "missing" not in said


def test_readings_left_out_are_counted_by_reason(clean, findings):
    long = clean.melt(["subject", "time"], ["heart_rate", "spo2"], "signal")
    long.loc[[0, 1, 600], "value"] = 0
    long.loc[2:6, "value"] = 255
    long.loc[7:8, "value"] = np.nan
    long.loc[9, "time"] = pd.NaT
    said = findings(sf.vitals(pd.concat([long, long.loc[20:23]])))
    reasons = said.after("left out: 15 readings")
    for reason in ("3 below the plausible range", "5 above the plausible range", "4 repeated"):
        assert reason in reasons
    assert "2 empty" in reasons and "1 no time" in reasons
    assert "no reading was left out" not in said


@pytest.mark.parametrize(("least", "periods"), [(5, 2), (4, 1)])
def test_thin_periods_are_counted_as_missing_indicators(thin, findings, methods, least, periods):
    result = sf.vitals(thin, min_readings=least)
    said = findings(result)
    assert said.numbers("# subject had fewer than # readings") == [1, least]
    share = result.indicators.drop(columns="group").isna().to_numpy().mean()
    assert said.number("#% of the indicators are missing") == 100 * share
    assert share == periods / 30 and "every subject" not in said
    assert methods(result).number("fewer than # readings was treated as missing") == least
    flagged = result.coverage.query("flag == 'too few'")
    assert flagged["period"].tolist() == ["morning", "evening"][-periods:]


def test_the_default_recipe_is_described(clean, methods):
    said = methods(sf.vitals(clean))
    assert "(morning 06:00–12:00, afternoon 12:00–18:00, evening 18:00–24:00)" in said
    assert said.after("these figures:") == "median, minimum, percentile 95, interquartile range"
    assert "(heart_rate 20 to 250 beats/min; spo2 50 to 100 %)" in said


def test_a_recipe_of_ones_own_is_described(clean, methods):
    result = sf.vitals(
        clean,
        periods={"night": (22.5, 6), "noon": (11, 14)},
        figures=["max", "p5", "range"],
        ranges={"heart_rate": (30, None), "spo2": (None, 99)},
    )
    said = methods(result)
    assert "(night 22:30–06:00, noon 11:00–14:00)" in said
    assert said.after("these figures:") == "maximum, percentile 5, range"
    assert "(heart_rate from 30 beats/min; spo2 up to 99 %)" in said


def test_a_signal_with_no_range_is_not_said_to_be_checked(clean, methods, notes):
    result = sf.vitals(clean.drop(columns="spo2").rename(columns={"heart_rate": "steps"}))
    assert "plausible" not in methods(result)
    assert notes(result).after("no plausible range is known for").names == ["steps"]


def test_the_notes_say_how_columns_were_read(clean, notes):
    table = clean.rename(columns={"subject": "Id", "time": "Timestamp", "heart_rate": "Pulse"})
    table["spo2"] = table["spo2"].mask(table.index < 300, 0)
    table["temperature"] = np.where(table.index < 70, 98.6, 37)
    table["group"] = table["group"].mask(table.index == 0, "young")
    table["Id"] = table["Id"].mask(table.index == 1, "s0")
    noted = notes(sf.vitals(table))
    assert "the subject is 'Id'; the time is 'Timestamp'" in noted
    assert "heart_rate is 'Pulse'" in noted and "times have no zone" in noted
    assert "converted 70 readings of temperature to °C" in noted
    assert "most readings of spo2 are implausible" in noted and noted.count("implausible") == 1
    assert noted.after("varies within a subject:").names == ["group"]
    assert "only in letter case or spaces are one" in noted
    plain = notes(sf.vitals(clean, signals=["spo2"]))
    assert [word for word in ("converted", "plausible", "varies", "case") if word in plain] == []


@pytest.mark.parametrize(
    ("spelling", "day", "options", "stated"),
    [
        ("%d/%m/%Y %H:%M", 25, {}, "dates have the day first"),
        ("%m/%d/%Y %H:%M", 25, {}, "dates have the month first"),
        ("%m/%d/%Y %H:%M", 2, {}, "dates could have the day or the month first"),
        ("%Y-%m-%dT%H:%MZ", 2, {"timezone": "Asia/Tokyo"}, "moved to the clock of Asia/Tokyo"),
        ("%H:%M:%S", 2, {}, "some times have no date"),
    ],
)
def test_the_notes_say_how_times_were_read(clean, notes, spelling, day, options, stated):
    times = (clean["time"] + pd.Timedelta(days=day - 1)).dt.strftime(spelling)
    assert stated in notes(sf.vitals(clean.assign(time=times), **options))


def quartiles(readings, signal):
    hourly = readings.groupby([readings["time"].dt.hour, "subject"])[signal].mean()
    return hourly.unstack().quantile([0.25, 0.5, 0.75], axis=1).to_numpy()


MIDDLES = np.arange(24) + 0.5


def test_each_group_has_its_median_and_quartiles_by_the_hour(clean, panels):
    drawn = panels(sf.vitals(clean), "profiles")
    assert "heart rate" in drawn[0].title.lower() and "%" in drawn[1].title
    for panel, signal in zip(drawn, ("heart_rate", "spo2"), strict=True):
        for group, label in {"old": "group: old (n = 3)", "young": "group: young (n = 2)"}.items():
            lower, median, upper = quartiles(clean[clean["group"] == group], signal)
            assert panel.series(label).get_xydata() == pytest.approx(np.c_[MIDDLES, median])
            (band,) = (each for each in panel.bands if panel.colour(each) == panel.legend[label])
            assert panel.edges(band) == pytest.approx(np.array([MIDDLES, lower, upper]))
        assert panel.verticals == [6, 12, 18]


def test_without_groups_all_subjects_share_one_profile(clean, panels):
    result = sf.vitals(clean[["subject", "time", "spo2"]], periods={"night": (22, 5)})
    (panel,) = panels(result, "profiles")
    (line,) = panel.lines
    assert line.get_ydata() == pytest.approx(quartiles(clean, "spo2")[1])
    assert panel.verticals == [5, 22] and not panel.legend


def test_coverage_shows_each_subjects_readings_and_blanks_the_thin_periods(thin, panels):
    periods = {"morning": (6, 12), "noon": (12, 14), "late": (14, 24)}
    pulse, oxygen, _ = panels(sf.vitals(thin, periods=periods), "coverage")
    assert "heart rate" in pulse.title.lower() and "heart" not in oxygen.title.lower()
    assert pulse.rows == {f"S{k}": k for k in range(5)}
    assert oxygen.columns == pulse.columns == {"morning": 0, "noon": 1, "late": 2}
    counts = np.outer(np.arange(2, 7), [6, 2, 10])
    counts[0, 1] = 0  # four readings
    assert pulse.axes.images[0].get_array().filled(0).tolist() == counts.tolist()
    counts[1] = [0, 6, 12]
    assert oxygen.axes.images[0].get_array().filled(0).tolist() == counts.tolist()
    assert list(pulse.legend) == ["Too few readings"]
    assert not panels(sf.vitals(thin, periods={"day": (0, 24)}), "coverage")[0].legend
