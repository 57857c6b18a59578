"""Sensor readings to indicators, beside pandas; and saved models."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

import steadfit as sf
from benchmarks.harness import Job, command
from steadfit.examples import wearables
from steadfit.io.options import ReadOptions
from steadfit.sensors.signals import KNOWN
from steadfit.workflows.recordings import open_recordings

SUBJECT_READINGS = 50_000


def long_readings(readings, seed=0):
    """The simulated study, one reading a row, cut to this length."""
    subjects = max(3, readings // SUBJECT_READINGS + 1)
    interval = max(1, int(0.8 * 8 * wearables.DAY * subjects / readings))
    wide = wearables.study(subjects, 0, interval=interval, seed=seed).drop(columns="group")
    long = wide.head(readings // 4).melt(["subject", "time"], var_name="signal")
    return long.astype({"signal": "category", "time": "M8[s]"})


def write(table, path, time_format=None):
    columns = pa.Table.from_pandas(table, preserve_index=False)
    if time_format:
        times = pa.compute.strftime(columns["time"], time_format)
        columns = columns.set_column(1, "time", times)
    pa.csv.write_csv(columns, path, pa.csv.WriteOptions(quoting_style="none"))
    return path


def from_file(path):
    return sf.vitals(open_recordings([path], ReadOptions(), lambda _: None)).indicators


def by_pandas(table, time_format="ISO8601"):
    """The same indicators, spared the search for repeats and for units."""
    hour = pd.to_datetime(table["time"], format=time_format).dt.hour
    if "signal" not in table:
        table = table.drop(columns="time").assign(hour=hour)
        table = table.melt(["subject", "hour"], var_name="signal").astype({"signal": "category"})
        hour = table["hour"]
    known = [KNOWN[name] for name in table["signal"].cat.categories]
    low, high = np.array([(each.low, each.high) for each in known])[table["signal"].cat.codes].T
    kept = table.assign(period=hour // 6)[table["value"].between(low, high) & (hour >= 6)]
    cells = kept.groupby(["subject", "signal", "period"], observed=True)["value"]
    q = cells.quantile([0, 0.25, 0.5, 0.75, 0.95]).unstack()[cells.size() >= 5]
    figures = {"median": q[0.5], "min": q[0], "p95": q[0.95], "iqr": q[0.75] - q[0.25]}
    wide = pd.DataFrame(figures).unstack(["signal", "period"])
    names = ["", "morning", "afternoon", "evening"]
    wide.columns = [f"{signal}_{names[period]}_{figure}" for figure, signal, period in wide.columns]
    return wide


def agree(ours, theirs):
    np.testing.assert_allclose(ours.loc[list(theirs.index), theirs.columns], theirs, atol=1e-9)


def file_job(name, path, time_format="ISO8601", target=None):
    def peer():
        table = pd.read_csv(path, dtype={"subject": "category", "signal": "category"})
        return by_pandas(table, time_format)

    peer_name = "pandas read_csv and groupby().quantile"
    return Job(name, lambda: from_file(path), peer_name, peer, target, agree)


def table_job(name, table):
    peer = "pandas groupby().quantile"
    return Job(
        name, lambda: sf.vitals(table).indicators, peer, lambda: by_pandas(table), None, agree
    )


def jobs(scratch, readings=5_000_000):
    path = write(long_readings(readings), scratch / "long.csv")
    yield file_job("Vitals, 5 million readings, file to indicators", path, target=2)


def breadth(scratch, sizes=(5_000, 500_000, 5_000_000)):
    for size in sizes:
        table = long_readings(size)
        yield table_job(f"sf.vitals, {size:,} readings in a DataFrame", table)
        path = write(table, scratch / "long.csv")
        yield Job(f"steadfit vitals, {size:,} readings", command("vitals", path))
    yield table_job(f"sf.vitals, {size:,} readings, shuffled", table.sample(frac=1, random_state=0))
    american = "%m/%d/%Y %I:%M:%S %p"
    path = write(table.head(size // 10), scratch / "american.csv", american)
    yield file_job(f"Vitals, {size // 10:,} readings with AM and PM, from a file", path, american)
    wide = wearables.study(size // 200, 0, interval=3000).drop(columns="group")
    path = write(wide.astype({"time": "M8[s]"}), scratch / "wide.csv")
    yield file_job(f"Vitals, {size // 200:,} subjects, from a wide file", path)
    yield from saved_models(scratch, sizes)


def saved_models(scratch, sizes):
    model, new = scratch / "model.json", scratch / "new.csv"
    summary = sf.vitals(wearables.study())
    fits = {"a path model": sf.path_model(summary.model, summary.indicators, tau=wearables.LEVELS)}
    rng = np.random.default_rng(0)
    for columns in (size // 25 for size in sizes):
        X = rng.standard_normal((30, columns))
        fits[f"ridge on {columns:,} columns"] = sf.ridge(X, X[:, 0], alpha=1.0)
    for name, fit in fits.items():
        yield Job(f"sf.save, {name}", lambda fit=fit: sf.save(fit, model))
        yield Job(f"sf.load, {name}", lambda: sf.load(model))
    sf.save(fits["a path model"], model)
    wearables.study(1, 0, seed=1).to_csv(new, index=False)
    yield Job("steadfit predict, one recording", command("predict", model, new))
