"""Delimited text, as people save it."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import steadfit as sf
from steadfit.io.text import read_text

CLEAN = "id,group,age,score\nS1,a,31,0.5\nS2,b,45,-1.25\nS3,a,28,1234.5\nS4,b,52,2\n"
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = pd.DataFrame(
    {
        "id": ["S1", "S2", "S3", "S4"],
        "group": ["a", "b", "a", "b"],
        "age": [31, 45, 28, 52],
        "score": [0.5, -1.25, 1234.5, 2],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(template, text=CLEAN):
    return "".join(template.format(line) + "\n" for line in text.splitlines())


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": each_line("  {} ").replace(",", "    "),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": each_line('"{}"', EUROPEAN).replace(";", '","'),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": EUROPEAN.replace("1234,5", "1.234,5"),
    "thousands spaces": EUROPEAN.replace("1234,5", "1\u202f234,5"),
    "thousands apostrophes": CLEAN.replace("1234.5", "1'234.5"),
    "currency and percent": CLEAN.replace("1234.5", "$1234.50").replace("0.5", "50%"),
    "typographic minus": CLEAN.replace("-", "−"),
    "trailing minus": CLEAN.replace("-1.25", "1.25-"),
    "full-width digits": "\ufeff" + CLEAN.replace("1234.5", "１２３４．５"),
    "exponents": CLEAN.replace("1234.5", "+1.2345E+03"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "BOM": "\ufeff" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "all quoted": each_line('"{}"').replace(",", '","'),
    "space after comma": CLEAN.replace(",", ", "),
    "space before quote": each_line('"{}"').replace(",", '", "'),
    "titles": "Pilot study\nLeeds, 2024\n\n" + CLEAN,
    "padded titles": "Pilot study,,,\nExported,2024-01-05,,\n,,,\n" + CLEAN,
    "title with many commas": "Age, score, group, site, wave, final\n" + CLEAN,
    "title over semicolons": "Pilot, wave 2\nLeeds, UK\n" + EUROPEAN,
    "comments": "# made by: a, b, c, d\n# 2024\n" + CLEAN,
    "group names above": "Person,,Measures,\n" + CLEAN,
    "repeated group names above": "Person,Person,Measures,Measures\n" + CLEAN,
    "units": f"{HEADER}\n,,years,points\n{BODY}",
    "Qualtrics": f"{HEADER}\nID,Which group?,How old?,Rate it\n"
    + ",".join(['"{""ImportId"":""Q""}"'] * 4)
    + f"\n{BODY}",
    "blank rows": CLEAN.replace("\nS2", "\n\n  \n,,,\nS2") + "\n,,,\n\n",
    "trailing separator": each_line("{},"),
    "trailing separator below the header": f"{HEADER}\n{each_line('{},', BODY)}",
    "trailing separator on the header": f"{HEADER},\n{BODY}",
    "empty first column": each_line(",{}"),
    "footer": CLEAN + "\nSource: our survey, 2024\n",
    "padded footer": CLEAN + "Scores are in points,,,\n",
    "totals": CLEAN + "Total,,156,1235.75\nMean,,39,308.9\nSD,,11,617\n",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(saved, spelling):
    assert_frame_equal(sf.read_table(saved(SPELLINGS[spelling])), EXPECTED)


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", data)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_packed_files(saved, pack):
    packed = pack(CLEAN.encode())
    assert_frame_equal(sf.read_table(saved(packed, "any.name")), EXPECTED)
    with pytest.raises(sf.InputError, match="damaged"):
        sf.read_table(saved(packed[:-25], "cut.gz"))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", "编号 Größe 肿瘤 café"),
        ("utf-8-sig", "编号 Größe 肿瘤 café"),
        ("utf-16", "编号 Größe 肿瘤 café"),
        ("gbk", "年龄 类别 肿瘤 正常"),
        ("big5", "年齡 類別 腫瘤 正常"),
        ("cp1252", "âge qualité élevée médiocre"),
    ],
)
def test_encodings(saved, encoding, words):
    a, b, c, d = words.split()
    text = f"{a},{b}\r\n31,{c}\r\n45,{d}\r\n"
    path = saved(text, encoding=encoding)
    assert sf.read_table(path).to_dict("list") == {a: [31, 45], b: [c, d]}
    assert read_text(path) == text.replace("\r", "")


def test_the_encoding_can_be_named(saved):
    path = saved("рост,вес\n1,2\n", encoding="cp1251")
    assert list(sf.read_table(path, encoding="cp1251")) == ["рост", "вес"]
    with pytest.raises(sf.InputError, match="`encoding"):
        sf.read_table(path, encoding="utf-8")
    with pytest.raises(sf.InputError, match="Unknown `encoding"):
        sf.read_table(path, encoding="klingon")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("size", range(200, 204))
def test_the_encoding_sample_is_cut_between_characters(saved, monkeypatch, encoding, size):
    monkeypatch.setattr("steadfit.io.text.SAMPLE_BYTES", size)
    table = sf.read_table(saved("年龄,类别\n" + "31,肿瘤\n45,正常\n" * 50, encoding=encoding))
    assert list(table["类别"]) == ["肿瘤", "正常"] * 50


def test_a_late_byte_in_another_encoding_names_the_option(saved, monkeypatch):
    monkeypatch.setattr("steadfit.io.text.SAMPLE_BYTES", 100)
    text = "x,city\n" + "1,Paris\n" * 100 + "2,Köln\n"
    assert sf.read_table(saved(text))["city"].iloc[-1] == "Köln"
    with pytest.raises(sf.InputError, match="`encoding"):
        sf.read_table(saved(text, encoding="cp1252"))


def test_one_line_says_what_was_decided(saved):
    notes = sf.read_table(saved("Pilot\n\n" + EUROPEAN + "Total;;156;1\n")).attrs["notes"]
    assert notes == (
        "Read data.csv: 4 rows and 4 columns (semicolons; decimal commas; header on line 3).",
        "The row 'Total' below the table was left out.",
    )


@pytest.mark.parametrize(
    "text",
    [
        '"x","y"\n"p",1,2.5\n"q",3,4\n',
        '"x" "y"\n"p" 1 2.5\n"q" 3 4\n',
        "x\ty\np\t1\t2.5\nq\t3\t4\n",
        '"","x","y"\n"p",1,2.5\n"q",3,4\n',
        "Unnamed: 0,x,y\np,1,2.5\nq,3,4\n",
        "Title\nx;y;\np;1;2,5;\nq;3;4;\n",
    ],
)
def test_row_names_become_the_index(saved, text):
    expected = pd.DataFrame({"x": [1, 3], "y": [2.5, 4]}, index=["p", "q"])
    assert_frame_equal(sf.read_table(saved(text)), expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1,5\n2,25\n3\n", {"x": [1.5, 2.25, 3]}),
        ("final score\n1\n2\n", {"final score": [1, 2]}),
        ("city\nNew York\nSan Jose\nOslo\n", {"city": ["New York", "San Jose", "Oslo"]}),
        ('"x"\n"p",1.5\n"q",2\n', {"x": [1.5, 2]}),
        ("Results\ny,x\n1,2\n3,4\n", {"y": [1, 3], "x": [2, 4]}),
        ("Site,Leeds\nN,2\n\ny,x\n1,2\n3,4\n", {"y": [1, 3], "x": [2, 4]}),
        ("Site:,Leeds\ny,x\n1,2\n3,4\n", {"y": [1, 3], "x": [2, 4]}),
        ("octane,900,902\n85,0.1,0.2\n", {"octane": [85], "900": [0.1], "902": [0.2]}),
        (
            "land,2020,2021\nA1,1,2\nA2,3,4\n",
            {"land": ["A1", "A2"], "2020": [1, 3], "2021": [2, 4]},
        ),
        ("1.5,2\n3,4\n", {"x0": [1.5, 3], "x1": [2, 4]}),
        ("S1,2\nS2,4\nS3,5\n", {"x0": ["S1", "S2", "S3"], "x1": [2, 4, 5]}),
        ("state,n\nTX,3\nSD,1\n", {"state": ["TX", "SD"], "n": [3, 1]}),
        ("# by: a, b\n#id,x\n1,2\n", {"#id": [1], "x": [2]}),
        ("# by: a, b\nid,class\nS1,x\n", {"id": ["S1"], "class": ["x"]}),
        ("'=1+1,x\n'-a,1\n'tis,2\n", {"=1+1": ["-a", "'tis"], "x": [1, 2]}),
        ("90,92,94,96\n4,1,3,2\n", {"90": [4], "92": [1], "94": [3], "96": [2]}),
        ("1,2,3,4\n4,1,3,2\n", {"x0": [1, 4], "x1": [2, 1], "x2": [3, 3], "x3": [4, 2]}),
        ("a,b\nND,<LOD\n1,2\n3,4\n", {"a": ["ND", "1", "3"], "b": ["<LOD", "2", "4"]}),
        ("x,y\n1,2\n\nu,v\n3,4\n", {"x": ["1", "u", "3"], "y": ["2", "v", "4"]}),
        ("# a,b\n1,2\n", {"a": [1], "b": [2]}),
        ("sex,n\nTotal,3\nF,1\nTotal,4\n", {"sex": ["Total", "F", "Total"], "n": [3, 1, 4]}),
        ("id,x\nS1,ND\nS2,1\nS3,2\n", {"id": ["S1", "S2", "S3"], "x": ["ND", "1", "2"]}),
        ('x,size\n1,5" disk\n2,3" disk\n', {"x": [1, 2], "size": ['5" disk', '3" disk']}),
        ('x,note\n1,a\n2,"b,\nsee: c"\n', {"x": [1, 2], "note": ["a", "b,\nsee: c"]}),
        ("x,go\n1,a;b;c\n2,d;e;f\n", {"x": [1, 2], "go": ["a;b;c", "d;e;f"]}),
    ],
)
def test_small_tables_that_could_mislead(saved, text, expected):
    assert sf.read_table(saved(text)).to_dict("list") == expected


def test_an_unlabelled_row_of_sums_is_left_out(saved):
    text = "id,x,y\n" + "".join(f"S{i},{i},{i / 4}\n" for i in range(1, 7))
    assert len(sf.read_table(saved(text + ",21,5.25\n"))) == 6
    assert len(sf.read_table(saved(text + ",21,5.5\n"))) == 7


def test_the_header_row_can_be_named(saved):
    path = saved("a,b\n1,2\n\nx,y\n3,4\n")
    assert sf.read_table(path, header_row=4).to_dict("list") == {"x": [3], "y": [4]}
    assert list(sf.read_table(saved("a,b\nc,d\n"), header_row=0)["x0"]) == ["a", "c"]
    with pytest.raises(sf.InputError, match="`header_row"):
        sf.read_table(path, header_row=40)


@pytest.mark.parametrize("cell", ["NA", "NaN", ".", "#N/A", "", " NA ", '"NA"', "NULL"])
def test_missing_spellings(saved, cell):
    table = sf.read_table(saved(f"x,y,g\n1,{cell},a\n2,0.5,{cell}\n{cell},1,b\n"))
    assert table.isna().to_numpy().nonzero()[1].tolist() == [1, 2, 0]
    assert table["y"].dtype == float


@pytest.mark.parametrize("codes", [[-99, "?"], ["-99", "?"], ["-99.0", "?"], ["-99,?"]])
def test_missing_codes_as_text_or_number_spare_the_ids(saved, codes):
    text = "id,x,y,g\n-99,-99,1.5,a\n2,3,-99.00,-99\n3,?,2,b\n"
    table = sf.read_table(saved(text), missing=codes)
    assert table.isna().sum().to_dict() == {"id": 0, "x": 2, "y": 1, "g": 1}
    assert table["x"].dtype == float


def test_a_row_of_missing_values_is_kept(saved):
    assert len(sf.read_table(saved("x,y\n1,2\nNA,NA\n3,4\nNA,NA\n"))) == 4
    assert len(sf.read_table(saved("id,x,y\nS1,1,2\nS2,3,4\nS3,,\n"))) == 3


def test_digits_that_a_float_would_spoil_stay_text(saved, small_blocks):
    codes = [*map(str, range(1200, 1000, -1)), "0999"]
    long = [str(10**18 + i) for i in range(len(codes))]
    lines = [f"{code},{each},0" for code, each in zip(codes, long, strict=True)]
    table = sf.read_table(saved("\n".join(["code,tag,x", *lines])))
    assert table.to_dict("list") == {"code": codes, "tag": long, "x": [0] * len(codes)}


@pytest.mark.parametrize(("separator", "late"), [(",", "2.75"), (";", "2,75"), ("\t", "2,75")])
def test_decimals_after_30_000_whole_numbers(saved, separator, late):
    text = f"x{separator}y\n" + f"1{separator}2\n" * 30_000 + f"1{separator}{late}\n"
    assert sf.read_table(saved(text))["y"].sum() == 60_002.75


def test_late_text_keeps_the_whole_column(saved, small_blocks):
    table = sf.read_table(saved("x,note\n" + "1,\n" * 300 + "2,moved\n"))
    assert table["note"].count() == 1
    assert table["note"].iloc[-1] == "moved"


def test_floats_are_correctly_rounded(saved):
    values = np.random.default_rng(0).normal(size=500) * 10.0 ** np.arange(-250, 250)
    text = "x;y\n" + "".join(f"{value!r};0.5\n" for value in values.tolist())
    for spelled in (text, text.replace(".", ","), text.replace("-", "−")):
        assert np.array_equal(sf.read_table(saved(spelled), encoding="utf-8")["x"], values)


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("x;y\n1.234;1\n12;2\n", 1.234, 1234),
        ("x;y\n1,234;1\n12;2\n", 1234, 1.234),
        ('x,y\n"1,234",1\n12,2\n', 1234, 1.234),
        ('x,picks\n1.234,"1,2"\n12,3\n', 1.234, 1234),
    ],
)
def test_an_ambiguous_mark_is_refused_until_named(saved, text, point, comma):
    path = saved(text)
    with pytest.raises(sf.InputError, match=r"'1[.,]234'.*`decimal"):
        sf.read_table(path)
    assert sf.read_table(path, decimal=".")["x"][0] == point
    assert sf.read_table(path, decimal=",")["x"][0] == comma


def test_other_cells_settle_the_mark(saved):
    assert sf.read_table(saved("x;y\n1.234;0,5\n"))["x"][0] == 1234
    assert sf.read_table(saved("x;y\n1.234;0.5\n"))["x"][0] == 1.234
    assert sf.read_table(saved("x\ty\n1.234\t2\n"))["x"][0] == 1.234


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("45", "45,9"), "line 3 has 5 fields"),
        (each_line("{},").replace("45,-1.25,", "45,-1,25"), "line 3 has 5 fields"),
        ("a,b\n1,5,2\n3,5,4\n", "line 2 has 3 fields"),
        (CLEAN.replace("45,", ""), "line 3 has 3 fields"),
        (CLEAN[:-6], "line 5 has 2 fields"),
        (CLEAN.replace("-1.25", '"-1.25'), "line 3: a quotation mark"),
        (CLEAN.replace("S2", '"S2').replace("S3", '"S3"'), "line 3: a quotation mark"),
        (HEADER, "no rows of data"),
        ("", "empty"),
        ("\n ,,\n", "empty"),
        ("\0\1\2" * 100, "not a text file"),
    ],
)
def test_broken_files_name_the_cause(saved, text, message):
    with pytest.raises(sf.InputError, match=message):
        sf.read_table(saved(text))


def test_a_late_broken_line_is_named(saved, small_blocks):
    with pytest.raises(sf.InputError, match="line 503 has 3 fields"):
        sf.read_table(saved("Title\nx,y\n" + "1,2\n" * 500 + "1,2,3\n" + "1,2\n" * 500))


def test_empty_text_may_be_left_off_a_line(saved):
    table = sf.read_table(saved("x,y,note\n1,2\n3,4,late\n5,6\n"))
    assert table["note"].isna().tolist() == [True, False, True]


@pytest.mark.parametrize("path", ["absent.csv", "https://example.invalid/data.csv", ".", 3])
def test_only_local_files_are_read(path):
    with pytest.raises(sf.InputError, match=r"no such file|folder|path of a file"):
        sf.read_table(path)


def test_a_small_file_needs_no_heavy_library(saved):
    code = (
        "import sys, steadfit as sf; sf.read_dataset(sys.argv[1], target='age');"
        "print(*{'scipy', 'numba', 'python_calamine', 'pyreadstat', 'h5py'} & {*sys.modules})"
    )
    run = subprocess.run(
        [sys.executable, "-c", code, saved(CLEAN)], capture_output=True, check=True
    )
    assert run.stdout.strip() == b""


@pytest.mark.parametrize("name", ["Daë", "Leë Médî-Taçsämé", "箔绑触狠"])
def test_valid_utf_8_is_never_taken_for_another_encoding(tmp_path, name):
    (path := tmp_path / "names.csv").write_text(f"who,n\n{name},1\nAl,2\n{name},3\n", "utf-8")
    assert sf.read_table(path)["who"][0] == name
