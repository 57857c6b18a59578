"""Excel, SPSS, Stata and Parquet give the same table as text."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from pandas.testing import assert_frame_equal

import steadfit as sf
from steadfit.io.batches import preview, read_batches

TABLE = pd.DataFrame(
    {
        "code": ["007", "010", "123", "200"],
        "site": ["Köln", "北京", "a,b", "Köln"],
        "item": [1, 7, 4, 2],
        "score": [0.1 + 0.25, np.nan, 1.234, -2.0],
    }
)
ROWS = [list(TABLE), *TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()]
WRITERS = {
    "data.xlsx": lambda table, path: table.to_excel(path, index=False),
    "data.sav": lambda table, path: pyreadstat.write_sav(table, str(path)),
    "data.zsav": lambda table, path: pyreadstat.write_sav(table, str(path), compress=True),
    "data.dta": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "data.parquet": lambda table, path: table.to_parquet(path),
    "data.csv": lambda table, path: table.to_csv(path, index=False),
}


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for place, row in enumerate(rows):
                    sheet.write_row(place, 0, row)
        return path

    return save


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, name):
    WRITERS[name](TABLE, tmp_path / name)
    path = (tmp_path / name).rename(tmp_path / "misnamed.txt")
    assert_frame_equal(sf.read_table(path), TABLE)
    assert_frame_equal(preview(path), TABLE)
    assert sf.read_table(path, missing=7)["item"].isna().tolist() == [False, True, False, False]
    batch = next(
        read_batches(path, columns=["Score", "item", "code"], text_columns=["item", "code"])
    )
    assert batch.to_pydict() == {
        "score": [0.35, None, 1.234, -2],
        "item": ["1", "7", "4", "2"],
        "code": list(TABLE["code"]),
    }


@pytest.mark.parametrize("name", ["data.xlsx", "data.sav", "data.dta", "data.parquet"])
def test_a_file_cut_short_is_a_message(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](TABLE, path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(sf.InputError, match="damaged"):
        sf.read_table(path)


def test_a_table_below_titles_and_beside_other_sheets(workbook):
    shifted = [[None, *row] for row in ROWS]
    path = workbook(
        About=[["Pilot study"], ["Year", 2024]],
        Data=[["Table 1"], [], [None, "Exported", 2024], *shifted, [], ["Source: our survey"]],
        Empty=[],
    )
    table = sf.read_table(path)
    assert_frame_equal(table, TABLE)
    assert "sheet 'Data' of 3; header on line 4" in table.attrs["notes"][0]
    assert_frame_equal(sf.read_table(path, header_row=4), TABLE)


def test_rival_sheets_need_a_choice(workbook):
    path = workbook(First=ROWS * 1 + ROWS[1:] * 9, Second=ROWS)
    with pytest.raises(sf.InputError, match=r"'First' and 'Second'.*`sheet"):
        sf.read_table(path)
    for sheet in ("second", 2, "2"):
        assert_frame_equal(sf.read_table(path, sheet=sheet), TABLE)
    with pytest.raises(sf.InputError, match="Did you mean 'Second'"):
        sf.read_table(path, sheet="Secnd")


def test_the_target_chooses_among_sheets(workbook):
    path = workbook(Other=[["a", "b"], *[[1, 2]] * 20], Data=ROWS)
    assert list(sf.read_dataset(path, target="item").target) == [1, 7, 4, 2]


def test_labels_on_another_sheet_of_the_same_workbook(workbook):
    genes = [["gene", "S1", "S2", "S3"], ["A", 1, 2, 3], ["B", 4, 5, 6]]
    path = workbook(Labels=[["id", "class"], ["S3", "x"], ["S1", "y"], ["S2", "y"]], Genes=genes)
    assert list(sf.read_dataset(path, target="class", labels=path).target) == ["y", "y", "x"]


def test_a_late_text_cell_in_a_sheet_is_named(workbook):
    path = workbook(Data=[["y", "x"], *[[i, 0.5] for i in range(1500)], [1, "<0.01"]])
    with pytest.raises(sf.InputError, match=r"'x', row 1501: '<0.01'"):
        sf.read_dataset(path, target="y")


def test_an_error_in_a_sheet_is_text_as_it_is_in_its_csv(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 1, 2, 3])
        sheet.write_formula("A5", "=NA()", value="#N/A")
        sheet.write_formula("A6", "=1/0", value="#DIV/0!")
    with pytest.raises(sf.InputError, match="row 5: '#DIV/0!'"):
        sf.read_dataset(path, target=None)


def test_times_in_a_sheet_are_spelled_alike(workbook):
    times = [datetime.datetime(2024, 1, 5, 23, 30), datetime.datetime(2024, 1, 6)]
    table = sf.read_table(workbook(Data=[["time", "x"], *([time, 1] for time in times)]))
    assert list(table["time"]) == ["2024-01-05 23:30:00", "2024-01-06 00:00:00"]


def test_spss_missing_codes_are_missing_and_labelled_items_stay_numbers(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"item": [1, 7, -99, 4.0], "age": [30, 998, 999, 41.0]}),
        str(path := tmp_path / "survey.sav"),
        variable_value_labels={"item": {1: "Disagree", 7: "Agree", -99: "Refused"}},
        missing_ranges={"item": [-99], "age": [{"lo": 990, "hi": 999}]},
    )
    expected = pd.DataFrame({"item": [1, 7, np.nan, 4], "age": [30, np.nan, np.nan, 41]})
    assert_frame_equal(sf.read_table(path), expected)


def test_stata_extended_missing_values(tmp_path):
    table, path = pd.DataFrame({"x": [1.0, "a", 3.0]}), tmp_path / "data.dta"
    pyreadstat.write_dta(table, str(path), missing_user_values={"x": ["a"]})
    assert sf.read_table(path)["x"].isna().tolist() == [False, True, False]


def test_parquet_types_and_row_names(tmp_path):
    table = pd.DataFrame(
        {
            "tag": [2**60 + 1, 2**60 + 2],
            "kind": pd.Categorical([" a", "b"]),
            "time": pd.to_datetime(["2024-01-05 10:00", "2024-01-06 00:00"], utc=True),
            "ok": [True, False],
            "x": pd.array([1, None], "Int8"),
        },
        index=["p", "q"],
    )
    table.to_parquet(path := tmp_path / "data.parquet")
    read = sf.read_table(path)
    assert read.loc["p"].tolist() == [str(2**60 + 1), "a", table["time"].iloc[0], True, 1]
    assert np.isnan(read.loc["q", "x"])
    batch = next(read_batches(path, text_columns=["time"]))
    assert pa.types.is_timestamp(batch["time"].type)
    assert batch.num_columns == 6


def test_formats_that_are_not_read_say_what_to_do(saved):
    with pytest.raises(sf.InputError, match=r"write\.csv"):
        sf.read_table(saved(b"\x1f\x8b", "data.rds"))
