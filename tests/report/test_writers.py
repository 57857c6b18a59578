import csv
import io
import json
import shutil
import subprocess
import sys
import zipfile

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadfit as sf
from steadfit.base.vocabulary import heading
from steadfit.report import column_widths
from steadfit.report.document import document
from steadfit.report.writers import excel, latex
from steadfit.report.writers import json as json_writer
from steadfit.report.writers.json import to_json

DOCUMENTS = (".html", ".docx", ".tex", ".xlsx", ".json", ".zip")
ESTIMATES = pd.DataFrame(
    {
        "term": ["größe", "=1+1", "-x"],
        "estimate": [1 / 3, -2.5e-7, np.nan],
        "vif": [1.0, np.inf, 12345.678],
        "count": pd.array([1, None, 3], "Int64"),
        "p_value": [0.04996, 3e-12, 0.5],
        "significant": [True, True, False],
    }
)


def written(result, folder, name):
    assert sf.write_report(result, folder / name) == [folder / name]
    return folder / name


def words(path):
    if path.suffix in (".docx", ".xlsx", ".zip"):
        with zipfile.ZipFile(path) as parts:
            return "".join(parts.read(name).decode(errors="ignore") for name in parts.namelist())
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_each_document_can_repeat_the_run(result_of, tmp_path, suffix):
    result = result_of(main=ESTIMATES, empty=ESTIMATES[:0], bare=pd.DataFrame())
    text = words(written(result, tmp_path, f"out{suffix}"))
    for needed in (result.said, result.methods(), "Be wary.", sf.__version__, "seed", "417"):
        assert needed in text
    assert [path.name for path in tmp_path.iterdir()] == [f"out{suffix}"]


def test_json_is_strict_and_keeps_every_digit(result_of):
    matrix = pd.DataFrame([["a", 1.0]], columns=["construct", "construct"])
    content = json.loads(
        to_json(result_of(main=ESTIMATES, matrix=matrix)), parse_constant=pytest.fail
    )
    first, second, third = content["tables"]["main"]
    assert first == ESTIMATES.iloc[0].to_dict()
    assert (second["vif"], second["count"], third["estimate"]) == ("Infinity", None, None)
    assert content["tables"]["matrix"] == [{"construct": "a", "construct_": 1.0}]
    assert content["settings"] == {"seed": 417}


def test_excel_holds_numbers_with_formats_and_text_as_text(result_of, tmp_path):
    odd = ["http://example.org", "{=1+1}", "<r>a</r>", "007", "a\x00b"]
    result = result_of(main=ESTIMATES, odd=pd.DataFrame({"=A1": odd, "id": [2**60] * 5}))
    book = openpyxl.load_workbook(written(result, tmp_path, "out.xlsx"))
    assert book.sheetnames == ["main", "odd", "about"]
    header, first, second, third = book["main"].rows
    assert [cell.value for cell in header] == list(ESTIMATES)
    assert [cell.value for cell in first] == ["größe", 1 / 3, 1, 1, 0.04996, True]
    assert [cell.value for cell in second] == ["=1+1", -2.5e-7, "inf", None, 3e-12, True]
    assert third[1].value is None
    assert "0.000" in first[1].number_format and "E+00" in second[4].number_format
    cells = [cell for row in book["odd"].rows for cell in row]
    assert [cell.value for cell in cells[::2]] == ["=A1", *odd[:-1], "a\ufffdb"]
    assert cells[3].value == str(2**60)
    assert all(cell.data_type == "s" and cell.hyperlink is None for cell in cells)


def test_a_table_past_excels_limits_goes_on_in_more_sheets(result_of, tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "SHEET_ROWS", 4)
    monkeypatch.setattr(excel, "SHEET_COLUMNS", 2)
    table = pd.DataFrame(np.arange(27).reshape(9, 3), columns=list("abc"))
    path = written(result_of(**{"a_name_longer_than_a_sheet_may_have": table}), tmp_path, "a.xlsx")
    *sheets, _ = pd.read_excel(path, sheet_name=None, engine="openpyxl").values()
    halves = [pd.concat(half, ignore_index=True) for half in (sheets[:3], sheets[3:])]
    pd.testing.assert_frame_equal(pd.concat(halves, axis=1), table)


def test_a_cell_too_long_for_excel_is_refused(result_of, tmp_path):
    with pytest.raises(sf.InputError, match="32,767"):
        sf.write_report(result_of(main=pd.DataFrame({"a": ["x" * 40_000]})), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_csv_opens_in_excel_and_runs_nothing(result_of, tmp_path):
    names = ["=1+1", "+a", "-a", "@a", " =a", "\ta", "é心", "-1"]
    table = pd.DataFrame({"name": names, "=b": -np.arange(8) / 3})
    raw = written(result_of(main=table), tmp_path, "out.csv").read_bytes()
    assert raw.startswith(b"\xef\xbb\xbf")
    header, *rows = csv.reader(io.StringIO(raw.decode("utf-8-sig")))
    assert header == ["name", "'=b"]
    assert [row[0] for row in rows] == [f"'{name}" for name in names[:6]] + names[6:]
    assert [float(row[1]) for row in rows] == list(table["=b"])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_main_table_is_read_back_the_same(result_of, tmp_path, suffix):
    names = [
        "=1+1",
        "-drop",
        "'=a" if suffix == ".csv" else "a",
        "心率",
        "50% & more",
        'a, "b"; c',
        "Größe",
    ]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 7)), columns=names)
    table.iloc[2, 3] = np.nan
    table["group"] = ["=a", "+b", "c"] * 2
    back = sf.read_table(written(result_of(main=table, more=ESTIMATES), tmp_path, f"out{suffix}"))
    assert list(back) == list(table)
    assert list(back["group"]) == list(table["group"])
    np.testing.assert_allclose(back[names], table[names], rtol=1e-15 * (suffix == ".xlsx"))


def test_a_files_name_can_ask_for_another_table(result_of, tmp_path):
    result = result_of(main=ESTIMATES, more=pd.DataFrame({"b": [1]}))
    for name, first in {"a.more.csv": "b", "more.csv": "term", "a.v2.csv": "term"}.items():
        assert pd.read_csv(written(result, tmp_path, name)).columns[0] == first
    with pytest.raises(sf.InputError, match=r"a\.more\.csv"):
        sf.write_report(result, tmp_path / "a.mores.csv")
    with zipfile.ZipFile(written(result, tmp_path, "all.zip")) as bundle:
        assert bundle.namelist() == ["tables/main.csv", "tables/more.csv", "about.txt"]


def test_word_tables_have_three_rules_and_readable_cells(result_of, tmp_path):
    (table,) = docx.Document(written(result_of(main=ESTIMATES), tmp_path, "out.docx")).tables
    assert [[cell.text for cell in row.cells] for row in table.rows] == [
        ["Term", "Estimate", "VIF", "Count", "p", "Sig."],
        ["größe", "0.333", "1.000", "1", "0.04996", "yes"],
        ["=1+1", "−2.50×10−7", "∞", "", "3.0×10−12", "yes"],
        ["-x", "", "12,345.7", "3", "0.500", "no"],
    ]
    assert table.cell(2, 1).paragraphs[0].runs[1].font.superscript
    rules = table._tbl.xpath(".//w:tblBorders/* | .//w:tcBorders/*")
    assert [rule.tag.split("}")[1] for rule in rules] == ["top", "bottom"] + ["bottom"] * 6


def test_long_tables_are_cut_in_documents_only_and_say_so(result_of, tmp_path):
    long = pd.DataFrame({"a": np.arange(1000)})
    result = result_of(main=long, whole=long[:300], rows=long[:100])
    (subjects,) = document(result_of(rows=pd.DataFrame(np.ones((40, 20))))).tables
    assert (subjects.length, len(subjects.columns)) == (40, 7)
    assert [table.length for table in document(result).tables] == [50, 300, 15]
    for suffix in (".html", ".docx", ".tex"):
        assert "the first 50 of 1,000 rows" in words(written(result, tmp_path, f"out{suffix}"))
    assert len(json.loads(to_json(result))["tables"]["main"]) == 1000


@given(st.lists(st.text("abW心_ ", max_size=60), min_size=1, max_size=40, unique=True))
def test_wide_tables_fit_the_page_and_lose_no_column(result_of, names):
    matrix = pd.DataFrame(-1.5e-9, index=range(len(names)), columns=names)
    matrix.insert(0, "construct", names)
    (table,) = document(result_of(matrix=matrix)).tables
    parts = column_widths.parts(table, 465)
    assert all(sum(part.shares) <= 1 + 1e-9 for part in parts)
    assert all(part.columns[0].cells == names for part in parts)
    assert [column.header for part in parts for column in part.columns[1:]] == names


def test_the_ends_of_an_interval_share_a_column(result_of):
    table = pd.DataFrame({"lower": [-0.5, np.nan], "upper": [1e-6, np.nan], "b_upper": [1.0, 2.0]})
    main, matrix = document(result_of(main=table, matrix=table)).tables
    assert [column.header for column in main.columns] == ["95% interval", "B upper"]
    assert main.columns[0].cells == ["[−0.500, 1.00×10⁻⁶]", ""]
    assert [column.header for column in matrix.columns] == list(table)


def test_headings_read_like_a_papers():
    names = ["adjusted_r_squared", "std_error", "group_p_value", "htmt_upper", "step", "HR_mean"]
    assert list(map(heading, names)) == [
        "Adjusted R²",
        "SE",
        "Group p",
        "HTMT upper",
        "Step",
        "HR_mean",
    ]


def test_latex_source_is_escaped():
    assert latex.escape(r"$x_1$ 50% & \input{a}") == r"\$x\_1\$ 50\% \& \textbackslash{}input\{a\}"


@pytest.mark.parametrize(("engine", "more"), [("pdflatex", "`a`"), ("xelatex", "心率變異")])
def test_latex_compiles_and_prints_names_as_they_are(result_of, tmp_path, engine, more):
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"no {engine}")
    names = ["[a]", "*b", "<script>", "$x_1$", "50% & more", r"\stop", "#{^^41}", "a--b", more]
    table = pd.DataFrame({"name": names, **{f"c{i}": -1e-5 for i in range(14)}})
    path = written(result_of("Größe α τ R² ≥ λ₁ → ∞", main=table), tmp_path, "out.tex")
    run = [engine, "-interaction=nonstopmode", "-halt-on-error", path.name]
    subprocess.run(run, cwd=tmp_path, check=True, capture_output=True)
    log = path.with_suffix(".log").read_text(errors="replace")
    assert "Overfull \\hbox" not in log and "Missing character" not in log
    text = subprocess.check_output(["pdftotext", path.with_suffix(".pdf"), "-"]).decode()
    assert [name for name in names if name not in text] == []


def test_a_failed_write_leaves_the_old_file(result_of, tmp_path, monkeypatch):
    path = tmp_path / "out.json"
    path.write_text("old")
    monkeypatch.setattr(json_writer, "render", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        sf.write_report(result_of(main=ESTIMATES), path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.doc", r"\.docx"), ("out", r"\.html"), ("no/out.html", "folder"), ("a.png", "no figure")],
)
def test_what_cannot_be_written_is_named(result_of, tmp_path, name, message):
    with pytest.raises(sf.InputError, match=message):
        sf.write_report(result_of(main=ESTIMATES), tmp_path / name)


def test_only_results_are_written(tmp_path):
    with pytest.raises(sf.InputError, match="not a DataFrame"):
        sf.write_report(ESTIMATES, tmp_path / "out.html")


def test_a_run_without_a_report_imports_no_writing_library():
    code = "import sys, steadfit.report.write; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "jinja2", "docx", "xlsxwriter"} & set(loaded)
