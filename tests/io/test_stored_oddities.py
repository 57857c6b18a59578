"""What workbooks, Parquet and statistical packages store in ways of their own."""

import datetime
import decimal
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

import steadfit as sf
from steadfit.io.batches import read_batches

SUMS = [["a", "b", "sum"], *([i, i * i % 5, f"=A{i + 1}+B{i + 1}"] for i in range(1, 7))]
PAIR = pd.DataFrame({"x": np.arange(12.0) ** 2, "y": np.arange(12.0) % 3})


def workbook(path, rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def test_merged_cells_are_filled_but_a_title_and_a_note_are_not(tmp_path):
    rows = [["Trial 7"], ["group", "x", "z"], ["ctl", 1, 2], [None, 2, 5], ["trt", 3], [None, 4, 9]]
    merged = ["A1:C1", "A3:A4", "A5:A6", "B5:C5", "A7:C7"]
    table = sf.read_table(workbook(tmp_path / "m.xlsx", [*rows, ["Note: two groups"]], *merged))
    assert table.to_numpy().tolist() == [["ctl", 1, 2], ["ctl", 2, 5], ["trt", 3, 3], ["trt", 4, 9]]


def test_merged_cells_in_ods(tmp_path):
    def cell(text, span=""):
        inner = f"<text:p>{text}</text:p>"
        return f'<table:table-cell office:value-type="string" {span}>{inner}</table:table-cell>'

    rows = [cell("x") + cell("g"), cell(1) + cell("ctl", 'table:number-rows-spanned="2"')]
    rows += [cell(2) + "<table:covered-table-cell/>", cell(3) + cell("trt")]
    spaces = " ".join(
        f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"'
        for x in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "m.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = f'<table:table table:name="s">{body}</table:table>'
        archive.writestr("content.xml", f"<office:document {spaces}>{sheet}</office:document>")
    assert sf.read_table(tmp_path / "m.ods")["g"].tolist() == ["ctl", "ctl", "trt"]


def with_zeros(path, rows, values=False):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("empty")
        sheet = book.add_worksheet()
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
            if values and i:
                sheet.write_formula(i, 2, row[2], None, row[0] + row[1])
    return path


@pytest.mark.parametrize("write", [workbook, with_zeros])
def test_formulas_never_calculated_stop_only_an_analysis_that_uses_them(tmp_path, write):
    path = write(tmp_path / "f.xlsx", SUMS)
    assert (
        "6 cells with a formula that was never calculated" in sf.read_table(path).attrs["notes"][1]
    )
    assert sf.read_dataset(path, target="b", drop="sum").features.names == ["a"]
    with pytest.raises(sf.InputError, match=r"'sum', row 1.*never calculated"):
        sf.read_dataset(path, target="b")
    data = sf.read_dataset(path, target="sum")
    with pytest.raises(sf.InputError, match="never calculated"):
        sf.ridge(data.features, data.target)


def test_calculated_formulas_are_their_values(tmp_path):
    table = sf.read_table(with_zeros(tmp_path / "f.xlsx", SUMS, values=True))
    assert table["sum"].equals(table["a"] + table["b"])


def test_stored_numbers_are_numbers(tmp_path):
    rows = [["typed", "stored", "gdp"], ["1,5", 1.125, 2.1e15], ["2,5", 2.375, 1e21], ["3,5", 3, 7]]
    table = sf.read_table(workbook(tmp_path / "n.xlsx", rows))
    assert table.to_numpy().tolist() == [[1.5, 1.125, 2.1e15], [2.5, 2.375, 1e21], [3.5, 3, 7]]


def test_a_workbook_with_its_parts_at_the_top(tmp_path):
    PAIR.to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as usual,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as moved,
    ):
        for name in usual.namelist():
            moved.writestr(name.removeprefix("xl/"), usual.read(name).replace(b"xl/", b""))
    assert sf.read_table(tmp_path / "b.xlsx").astype(float).equals(PAIR)


@pytest.mark.parametrize(
    "table",
    [
        pd.concat({1: PAIR, 2: PAIR}),
        pd.concat({"p": PAIR, "q": PAIR}, names=["site", "visit"]),
        PAIR.set_axis(pd.RangeIndex(101, 113, name="subject")),
        PAIR[4:],
    ],
)
def test_a_parquet_index_is_as_pandas_reads_it(tmp_path, table):
    table.to_parquet(path := tmp_path / "t.parquet")
    data = sf.read_dataset(path, target="y")
    assert data.features.names == ["x"]
    assert data.target.index.tolist() == pd.read_parquet(path).index.tolist()
    assert next(read_batches(path)).schema.names == ["x", "y", *filter(None, table.index.names)]
    if name := table.index.names[0]:
        assert sf.read_dataset(path, target=name).target.tolist() == [*table.reset_index()[name]]


def test_parquet_decimals_old_times_bytes_and_categories(tmp_path):
    ids, end = [decimal.Decimal(10**18 + i) for i in (1, 2)], datetime.datetime(9999, 12, 31)
    columns = {
        "id": pa.array(ids, pa.decimal128(38, 0)),
        "n": pa.array([3, 4], pa.decimal128(38, 0)),
        "until": [end, end],
        "blob": [b"\xff", b"ok"],
        "g": pa.array(["Aa", "aa"]).dictionary_encode(),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    table = sf.read_table(tmp_path / "t.parquet")
    assert table.iloc[1].tolist() == [str(ids[1]), 4, end, "ok", "aa"]
    assert table["g"].dtype == "category"


def test_a_parquet_folder(tmp_path):
    PAIR.assign(site=[3, 7] * 6).to_parquet(tmp_path / "parts", partition_cols=["site"])
    expected = pd.read_parquet(tmp_path / "parts").astype(float)
    assert sf.read_table(tmp_path / "parts").astype(float).equals(expected)
    assert sf.read_dataset(tmp_path / "parts", target="y").features.names == ["x", "site=7"]


def test_spss_durations_and_an_impossible_date(tmp_path):
    table = pd.DataFrame(
        {"stay": [3600.0, 90_000, 200_000], "when": [6.3e12, 13_166_064_000, np.nan]}
    )
    formats = {"stay": "TIME8", "when": "DATETIME20"}
    pyreadstat.write_sav(table, str(tmp_path / "t.sav"), variable_format=formats)
    read = sf.read_table(tmp_path / "t.sav")
    assert read["stay"].dt.total_seconds().tolist() == table["stay"].tolist()
    assert read["when"].isna().tolist() == [True, False, True]
    assert read["when"][1] == datetime.datetime(1582, 10, 14) + datetime.timedelta(
        0, table["when"][1]
    )
    assert "'when' has 1 impossible time" in read.attrs["notes"][1]


@pytest.mark.parametrize("kind", ["sav", "dta", "xport", "por"])
def test_each_package_s_numbers_dates_and_times(tmp_path, kind):
    moment = datetime.datetime(2024, 3, 14, 9, 30, 15)
    table = pd.DataFrame({"A": [1.5, 2], "D": moment.date(), "T": moment.time(), "DT": moment})
    getattr(pyreadstat, f"write_{kind}")(table, str(tmp_path / "data"))
    assert sf.read_table(tmp_path / "data").iloc[0].tolist() == [
        1.5,
        pd.Timestamp("2024-03-14"),
        pd.Timedelta("09:30:15"),
        moment,
    ]


def test_an_encoding_is_named_as_in_python_and_yields_to_the_file_s_own(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"城市": [1.0, 2]}), str(tmp_path / "u.sav"))
    assert list(sf.read_table(tmp_path / "u.sav", encoding="gbk")) == ["城市"]
    pd.DataFrame({"town": ["Köln", "Liège"]}).to_stata(tmp_path / "t.dta", write_index=False)
    assert sf.read_table(tmp_path / "t.dta", encoding="latin-1")["town"][1] == "Liège"
