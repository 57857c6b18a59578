import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from steadfit import InputError
from steadfit.base.features import as_features
from steadfit.base.files import replacing
from steadfit.base.names import find_columns


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "Patient ID": [11, 12, 15, 19],
            "dose": ["1.5", " 2", ".", "−3"],
            "site": ["north", "South ", "south", "west"],
            "age": [30, 40, 50, 60],
        }
    )


def test_ids_name_the_rows_and_categories_are_coded_in_place(table):
    features = as_features(table)
    assert list(features.rows) == [11, 12, 15, 19]
    assert features.names == ["dose", "site=north", "site=west", "age"]
    expected = [[1.5, 1, 0, 30], [2, 0, 0, 40], [np.nan, 0, 0, 50], [-3, 0, 1, 60]]
    np.testing.assert_array_equal(features.values, expected)
    shuffled = table.iloc[[3], ::-1].rename(columns=str.upper)
    np.testing.assert_array_equal(features.schema().select(shuffled), expected[3:])


def test_text_among_numbers_and_unseen_categories_are_named(table):
    schema = as_features(table).schema()
    with pytest.raises(InputError, match=r"'site', row 1.*'east'"):
        schema.select(table.assign(site="east"))
    with pytest.raises(InputError, match="no column 'age'"):
        schema.select(table.drop(columns="age"))
    for cells in (["1", "<0.01", "2", "3"], ["<0.02", "<0.01", "<0.03", "3"]):
        with pytest.raises(InputError, match=r"'dose', row \d.*'<0\.0\d' is not a number"):
            as_features(table.assign(dose=cells))


@pytest.mark.parametrize("name", ["screen", "ridge", "least_squares", "quantile_regression"])
def test_rows_in_another_order_are_refused(table, name):
    with pytest.raises(InputError, match="different orders"):
        getattr(sf, name)(table[["Patient ID", "age"]], pd.Series([0, 0, 1, 1])[::-1])


def test_names_match_across_case_and_spaces_unless_two_collide():
    assert find_columns(["AGE ", "x"], ["X", "Age", "x"]) == [1, 2]
    with pytest.raises(InputError, match="any of 'ab' and 'AB'"):
        find_columns(["Ab"], ["ab", "AB"])
    with pytest.raises(InputError, match="Did you mean 'weight'"):
        find_columns(["wieght"], ["age", "weight"])


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
