"""Reading files, beside pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat

import steadfit as sf
from benchmarks.harness import Job
from steadfit.io.batches import read_batches


def wide_text(path, rows, columns):
    """A class, then numbers with four decimals."""
    rng = np.random.default_rng(0)
    spellings = np.array([f"{value:.4f}" for value in rng.normal(size=100_000)], dtype=object)
    with path.open("w") as file:
        print("class", *(f"g{j}" for j in range(columns)), sep=",", file=file)
        for row in range(rows):
            print("ab"[row % 2], ",".join(rng.choice(spellings, columns)), sep=",", file=file)
    return path


def survey(rows, columns=40):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("x")
    return table.assign(group=rng.choice(["a", "b"], rows), item=rng.integers(1, 8, rows))


def sensor_text(path, rows):
    rng = np.random.default_rng(0)
    times = np.datetime64("2024-01-01T00:00:00") + np.arange(rows) % 500_000
    table = {
        "subject": np.arange(rows) // 500_000,
        "time": times.astype(str),
        "heart_rate": rng.integers(50, 120, rows),
        "temperature": rng.normal(36.6, 0.3, rows).round(2),
    }
    pd.DataFrame(table).to_csv(path, index=False)
    return path


def same_numbers(ours, theirs):
    np.testing.assert_allclose(ours.select_dtypes("number"), theirs.select_dtypes("number"))


def same_features(ours, theirs):
    np.testing.assert_allclose(ours.features.values, theirs.iloc[:, 1:])
    assert list(ours.target) == list(theirs["class"])


def table_job(name, path, peer=pd.read_csv, target=None, **options):
    return Job(
        f"read_table, {name}",
        lambda: sf.read_table(path),
        f"pandas {peer.__name__}",
        lambda: peer(path, **options),
        target,
        same_numbers,
    )


def dataset_job(name, path, target=None):
    return Job(
        f"read_dataset, {name}",
        lambda: sf.read_dataset(path, target="class"),
        "pandas read_csv",
        lambda: pd.read_csv(path),
        target,
        same_features,
    )


def batches_job(rows, scratch):
    path = sensor_text(scratch / "sensors.csv", rows)
    return Job(
        f"read_batches, {rows:,} readings",
        lambda: pa.Table.from_batches(read_batches(path)),
        "pandas read_csv",
        lambda: pd.read_csv(path),
        2,
        lambda ours, theirs: same_numbers(ours.to_pandas(), theirs),
    )


def jobs(scratch, rows=200, columns=50_000):
    path, name = wide_text(scratch / "wide.csv", rows, columns), f"text of {rows} × {columns:,}"
    yield dataset_job(name, path, target=2)
    yield table_job(name, path, target=2)


def breadth(scratch, sizes=(300, 10_000, 100_000)):
    for rows in sizes:
        table, size = survey(rows), f"{rows:,} × 42"
        table.to_csv(path := scratch / "table.csv", index=False)
        yield table_job(f"CSV of {size}", path)
        european = {"sep": ";", "decimal": ","}
        table.to_csv(path := scratch / "european.csv.gz", index=False, **european)
        yield table_job(f"gzip with decimal commas, {size}", path, **european)
        table.to_parquet(path := scratch / "table.parquet")
        yield table_job(f"Parquet of {size}", path, pd.read_parquet)
        pyreadstat.write_sav(table, str(path := scratch / "table.sav"))
        yield table_job(f"SPSS of {size}", path, pd.read_spss)
        table.head(rows // 10).to_excel(path := scratch / "table.xlsx", index=False)
        yield table_job(f"Excel of {rows // 10:,} × 42", path, pd.read_excel, engine="calamine")
        yield dataset_job(f"text of 100 × {rows:,}", wide_text(scratch / "wide.csv", 100, rows))
        yield batches_job(50 * rows, scratch)
