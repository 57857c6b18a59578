"""Public files, read by steadfit and by pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import steadfit as sf
from steadfit.io.batches import read_batches


def test_every_small_file_matches_pandas(reference_data):
    paths = [path for path in reference_data.rglob("*.csv") if "semicolon" not in path.name]
    assert len(paths) > 15
    for path in paths:
        expected = pd.read_csv(path, float_precision="round_trip")
        assert_frame_equal(sf.read_table(path), expected, check_dtype=False, check_exact=True)


def test_the_original_with_semicolons_and_bare_carriage_returns(reference_data):
    folder = reference_data / "corp_rep"
    table = sf.read_table(folder / "corp_rep_original_semicolon_cr.csv", missing="-99")
    assert_frame_equal(table, pd.read_csv(folder / "corp_rep.csv", na_values=[-99]))
    assert table.isna().sum().sum() == 11


def test_a_gene_table_either_way_round(reference_data, tmp_path):
    path = reference_data / "screening" / "alon_colon.csv.gz"
    table = pd.read_csv(path, float_precision="round_trip").rename(index="S{}".format)
    genes = table.drop(columns="class")
    genes.T.to_csv(tmp_path / "genes.txt", sep="\t", decimal=",")
    table["class"].sample(frac=1, random_state=0).to_csv(tmp_path / "labels.csv")
    for data in (
        sf.read_dataset(path, target="class"),
        sf.read_dataset(tmp_path / "genes.txt", target="class", labels=tmp_path / "labels.csv"),
    ):
        assert np.array_equal(data.features.values, genes)
        assert data.features.names == list(genes)
        assert list(data.target) == list(table["class"])


@pytest.mark.parametrize("name", ["fitbit_heartrate_seconds", "mimic3_demo_vitals_long"])
def test_sensor_files_in_batches(reference_data, name):
    path = reference_data / "wearable" / f"{name}.csv.gz"
    ours, theirs = pa.Table.from_batches(read_batches(path)).to_pandas(), pd.read_csv(path)
    assert list(ours) == list(theirs)
    assert ((ours == theirs) | (ours.isna() & theirs.isna())).all(axis=None)
