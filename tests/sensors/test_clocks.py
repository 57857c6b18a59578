import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadfit as sf
from steadfit.sensors import timetext
from steadfit.sensors.clocks import day_first, read_times


def clocks(times):
    return list(pd.to_datetime(times.clocks, unit="ms"))


@pytest.mark.parametrize(
    "text",
    [
        "2016-04-25 19:21:05",
        "2016-04-25T19:21:05.000",
        "2016/4/25 7:21:05 pm",
        "4/25/2016 7:21:05 PM",
        "4/25/16 7:21:05\u202fPM",
        "4/25/2016, 7:21:05 p.m.",
        "25.04.2016 19:21:05",
        "25.4.2016 19.21.05",
        "25-04-2016 19:21:05",
        "19:21:05 25-04-2016",
        "19:21:05 2016-04-25",
        "19:21:05 25-Apr-16",
        "25-Apr-2016 19:21:05",
        "25APR2016:19:21:05",
        "07:21:05PM Apr 25, 2016",
        "Monday, April 25th, 2016 at 7:21:05 PM",
        "Mon Apr 25 19:21:05 EDT 2016",
        "2016年4月25日 下午7:21:05",
        "2016年4月25日下午7:21:05",
        "2016年4月25日 19时21分05秒",
        "20160425T192105",
        "20160425 19:21:05",
        "20160425_192105",
        "20160425192105",
        "42485.8063078704",
        "42485,8063078704",
        "42485.80631",
        " 2016-04-25\xa019:21:05 ",
    ],
)
def test_spellings_of_one_moment(text):
    times = read_times(pa.array([text]))
    assert clocks(times) == [pd.Timestamp("2016-04-25 19:21:05")]
    assert not times.seen & (timetext.BAD | timetext.UTC | timetext.OFFSET | timetext.UNDATED)


@pytest.mark.parametrize(
    ("text", "quarters"),
    [
        ("2016-04-25T19:21:05-04:00", -16),
        ("2016-04-25 19:21:05 +0545", 23),
        ("2016-04-25 19:21:05+08", 32),
        ("20160425T192105-0400", -16),
        ("25 Apr 2016 19:21:05 -0400", -16),
        ("Mon Apr 25 2016 19:21:05 GMT-0400", -16),
        ("Mon Apr 25 19:21:05 -0400 2016", -16),
    ],
)
def test_offsets(text, quarters):
    times = read_times(pa.array([text]))
    assert clocks(times) == [pd.Timestamp("2016-04-25 19:21:05")]
    assert (times.offsets[0], times.having(timetext.OFFSET)[0]) == (quarters, True)


@pytest.mark.parametrize(
    "text",
    [
        "2016-02-30 10:00",
        "2100-02-29 10:00",
        "13/13/2016 10:00",
        "2016-04-25 25:00",
        "2016-04-25 10:61",
        "2016-04-25 13:00 AM",
        "2016-04-25 10:",
        "21:05.0",
        "2016-04-25 10:00-",
        "2016-04-25 10:00+04+05",
        "2016-04-25 10:00 AM PM",
        "1.46161E+12",
        "-1461612065",
        "3600",
        "########",
        "morning",
        "AM",
        "1 2 3 4 5 6 7 8 9 10",
    ],
)
def test_what_is_no_time(text):
    assert read_times(pa.array([text])).having(timetext.BAD).all()


def test_noon_midnight_and_blanks():
    cells = ["1/20/2024 12:00 AM", "1/20/2024 12:00 PM", "2024-01-20 24:00", "2024-01-20"]
    assert [each.isoformat()[8:16] for each in clocks(read_times(pa.array(cells)))] == [
        "20T00:00",
        "20T12:00",
        "21T00:00",
        "20T00:00",
    ]
    assert read_times(pa.array(["", " ", None, "NA", "NaT"])).having(timetext.BLANK).all()


def test_a_month_that_ends_in_t_starts_no_clock():
    times = read_times(pa.array(["25OCT2016:19:21:05", "25 AUGUST2016 19:21:05"]))
    assert clocks(times) == [pd.Timestamp(2016, month, 25, 19, 21, 5) for month in (10, 8)]


def test_more_digits_than_an_integer_holds():
    times = read_times(pa.array(["0.75" + "0" * 30, "9" * 400]))
    assert clocks(times)[0] == pd.Timestamp("1970-01-01 18:00")
    assert times.flags.tolist() == [timetext.UNDATED, timetext.BAD]


@pytest.mark.parametrize("scale", [1, 10**3, 10**6, 10**9])
def test_epoch_numbers_in_any_unit(scale):
    for column in (pa.array([1461612065 * scale]), pa.array([str(1461612065 * scale)])):
        times = read_times(column)
        assert clocks(times) == [pd.Timestamp("2016-04-25 19:21:05")]
        assert times.seen == timetext.UTC


@given(
    st.lists(
        st.datetimes(datetime.datetime(1950, 1, 1), datetime.datetime(2250, 1, 1)), min_size=2
    ),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H:%M:%S", "%H:%M:%S %B %d %Y"]
    ),
)
def test_reads_what_strftime_writes(moments, pattern):
    times = read_times(pa.array([each.strftime(pattern) for each in moments]).slice(1))
    times = day_first(times) if pattern.startswith("%d") else times
    assert clocks(times) == [each.replace(microsecond=0) for each in moments[1:]]


@given(st.lists(st.text("0123456789:/-+., TZAPM年é", max_size=30), min_size=1))
def test_a_cell_is_read_alike_in_any_company(cells):
    together = read_times(pa.array(cells))
    for row, cell in enumerate(cells):
        alone = read_times(pa.array([cell]))
        assert (alone.clocks[0], alone.flags[0]) == (together.clocks[row], together.flags[row])


def recording(start="2024-11-01", days=4, zone="America/New_York"):
    time = pd.date_range(start, periods=days * 24 * 30, freq="2min", tz=zone)
    rate = 60 + time.hour + np.random.default_rng(0).integers(0, 3, len(time))
    return pd.DataFrame({"subject": "a", "time": time, "hr": rate})


PERIODS = {"night": (22, 6), "small": (1, 2), "day": (6, 22)}


def by_pandas(table):
    hour = table["time"].dt.hour
    inside = [(hour >= 22) | (hour < 6), hour == 1, hour.between(6, 21)]
    return [rows.sum() for rows in inside], [table["hr"][rows].median() for rows in inside]


def by_us(table, **options):
    found = sf.vitals(table, periods=PERIODS, figures=["median"], **options)
    return found.coverage["readings"].tolist(), found.indicators.iloc[0].tolist()


FORMS = {
    "aware": (lambda t: t, False),
    "offsets": (lambda t: t.map(pd.Timestamp.isoformat), False),
    "objects": (
        lambda t: t.map(pd.Timestamp.isoformat).map(datetime.datetime.fromisoformat),
        False,
    ),
    "local": (lambda t: t.dt.tz_localize(None), False),
    "utc": (lambda t: t.dt.tz_convert("UTC"), True),
    "zulu": (lambda t: t.dt.tz_convert("UTC").dt.strftime("%Y-%m-%dT%H:%M:%SZ"), True),
    "zero": (lambda t: t.dt.tz_convert("UTC").astype(str), True),
    "epoch": (lambda t: t.map(pd.Timestamp.timestamp), True),
}


@pytest.mark.parametrize("start", ["2024-11-01", "2024-03-08"])
@pytest.mark.parametrize("form", FORMS)
def test_daylight_saving_in_every_form(form, start):
    table = recording(start)
    write, needs_zone = FORMS[form]
    written = table.assign(time=write(table["time"]))
    written = pd.concat([written, written]).sample(frac=1, random_state=0)
    assert by_us(written, timezone="America/New_York") == by_pandas(table)
    if needs_zone:
        with pytest.raises(sf.InputError, match="`timezone"):
            sf.vitals(written)
    else:
        assert by_us(written) == by_pandas(table)


def test_a_zone_tells_the_repeated_hour_of_a_constant_signal():
    table = recording().assign(hr=70)
    local = table.assign(time=table["time"].dt.tz_localize(None))
    assert by_us(local, timezone="America/New_York") == by_pandas(table)


def test_a_column_named_utc_needs_a_zone():
    table = recording()
    universal = table.assign(time=table["time"].dt.tz_convert(None))
    universal = universal.rename(columns={"time": "Timestamp (UTC)"})
    with pytest.raises(sf.InputError, match="UTC"):
        sf.vitals(universal)
    assert by_us(universal, timezone="America/New_York") == by_pandas(table)


def test_a_british_clock_is_not_utc():
    table = recording("2024-10-25", zone="Europe/London")
    assert by_us(table.assign(time=table["time"].astype(str))) == by_pandas(table)


def test_a_zone_for_each_subject():
    zones = {"a": "Asia/Kathmandu", "b": "America/Denver"}
    tables = {name: recording(zone=zone).assign(subject=name) for name, zone in zones.items()}
    both = pd.concat(
        each.assign(time=each["time"].dt.tz_convert("UTC")) for each in tables.values()
    )
    found = sf.vitals(both, timezone=zones, periods=PERIODS, figures="median")
    assert found.indicators.to_numpy().tolist() == [by_pandas(each)[1] for each in tables.values()]
    with pytest.raises(sf.InputError, match="subjects 'b'"):
        sf.vitals(both, timezone={"a": "+08:00"})
    with pytest.raises(sf.InputError, match="Did you mean 'America/New_York'"):
        sf.vitals(both, timezone="new york")


def test_date_order_is_asked_only_where_it_matters():
    table = recording("2024-01-06", days=2)
    local = table.assign(time=table["time"].dt.strftime("%d/%m/%Y %H:%M"))
    assert by_us(local) == by_pandas(table)
    universal = table.assign(time=table["time"].dt.tz_convert("UTC").dt.strftime("%d/%m/%Y %H:%MZ"))
    assert by_us(universal, timezone="UTC-5") == by_pandas(table)
    with pytest.raises(sf.InputError, match="`date_order"):
        sf.vitals(universal, timezone="America/New_York")
    assert by_us(universal, timezone="America/New_York", date_order="dmy") == by_pandas(table)


def test_date_order_comes_from_the_whole_column():
    table = recording("2024-01-06", days=8)
    written = table.assign(time=table["time"].dt.tz_convert("UTC").dt.strftime("%d/%m/%Y %H:%MZ"))
    batches = pa.Table.from_pandas(written).to_batches(500)
    assert by_us(batches, timezone="America/New_York") == by_pandas(table)
    with pytest.raises(sf.InputError, match="only have the day first"):
        sf.vitals(written, timezone="UTC", date_order="mdy")
    written.loc[2, "time"] = "01/20/2024 10:00Z"
    with pytest.raises(sf.InputError, match=r"day first in row \d+ and the month first in row 3"):
        sf.vitals(written, timezone="UTC")


@pytest.mark.parametrize(
    "split",
    [
        lambda t: (t.dt.strftime("%d/%m/%Y"), t.dt.strftime("%I:%M %p")),
        lambda t: (t.dt.date, t.dt.time),
        lambda t: (t.dt.normalize(), t - t.dt.normalize()),
        lambda t: (t.dt.strftime("%Y%m%d").astype(int), t.dt.strftime("1899-12-31 %H:%M:%S")),
        lambda t: (t.dt.day + 45_000, (t.dt.hour + t.dt.minute / 60) / 24),
        lambda t: (t.dt.day, t.dt.strftime("%H:%M")),
    ],
)
def test_separate_date_and_time(split):
    table = recording("2024-01-06", zone=None)
    date, time = split(table["time"])
    written = table.assign(date=date, time=time)
    assert by_us(pd.concat([written, written.head(100)])) == by_pandas(table)


def test_times_without_dates_are_not_repeats():
    table = recording("2024-01-06", zone=None).assign(hr=70)
    assert by_us(table.assign(time=table["time"].dt.strftime("%H:%M"))) == by_pandas(table)


def test_times_rounded_to_the_minute_keep_every_reading():
    time = pd.date_range("2024-01-06", periods=20_000, freq="5s")
    rate = np.random.default_rng(0).choice([60, 61, 62, 90], len(time), p=[0.7, 0.1, 0.1, 0.1])
    table = pd.DataFrame({"subject": "a", "time": time, "hr": np.where(time.hour == 1, 60, rate)})
    rounded = table.assign(time=time.floor("min"))
    assert by_us(rounded) == by_us(pd.concat([rounded, rounded])) == by_pandas(table)


def test_refusals_name_the_cell():
    table = recording(zone=None).astype({"time": str})
    with pytest.raises(sf.InputError, match="no times of day"):
        sf.vitals(table.assign(time=table["time"].str[:10]))
    table.loc[2500, "time"] = "0"
    with pytest.raises(sf.InputError, match="a date in row 1 but none in row 2501"):
        sf.vitals(table)
    table.loc[2500, "time"] = "soon"
    with pytest.raises(sf.InputError, match="'time', row 2501: cannot read 'soon'"):
        sf.vitals(pa.Table.from_pandas(table).to_batches(1000))


def test_a_column_of_junk_is_refused_at_its_first_bad_row():
    random = np.random.default_rng(0)
    junk = ["1:2:3:4+" + "".join(random.choice(list("1-:/. "), 12)) for _ in range(3000)]
    readings = pd.DataFrame({"subject": "a", "time": ["2024-03-01 08:30", *junk], "hr": 60})
    with pytest.raises(sf.InputError, match="row 2: cannot read"):
        sf.vitals(readings)
