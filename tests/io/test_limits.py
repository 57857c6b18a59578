"""Input past a limit is refused, in a process that could not have held it."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import steadfit as sf
from steadfit.io import limits

CAPPED = """
import resource, sys
import steadfit as sf
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for path in sys.argv[1:]:
    try:
        print("read", sf.read_table(path).shape)
    except sf.InputError as error:
        print(error)
"""


def gzip_bomb(path, start, repeated):
    """5 GB of text, as gzip members of 10 MB."""
    member = gzip.compress(repeated * (10_000_000 // len(repeated)))
    path.write_bytes(gzip.compress(start) + member * 500)


def zip_bomb(path, member, *others):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, b"0,0\n" * 15_000_000)
        for name in others:
            archive.writestr(name, "")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_bombs_and_giants_are_refused_under_a_memory_cap(tmp_path):
    gzip_bomb(tmp_path / "rows.csv.gz", b"x,y\n", b"0,0\n")
    gzip_bomb(tmp_path / "line.csv.gz", b"", b"a")
    gzip_bomb(tmp_path / "blank.csv.gz", b"x,y\n1,2\n", b"\n")
    zip_bomb(tmp_path / "text.zip", "data.csv")
    zip_bomb(tmp_path / "book.xlsx", "xl/worksheets/sheet1.xml", "xl/workbook.xml")
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", 1)
    (tmp_path / "columns.csv").write_text("x," * 5_000_002)
    line = ",".join(map("x{}".format, range(1000))) + "\n"
    (tmp_path / "cells.csv").write_text(line + ("1," * 999 + "1\n") * 200 + "1\n" * 600_000)
    with (tmp_path / "huge.csv").open("w") as file:
        file.write("x,y\n" + "1,2\n" * 1_100_000)
        file.truncate(9_000_000_000)
    np.lib.format.open_memmap(tmp_path / "huge.npy", "w+", np.int8, (30_000, 20_000))
    expected = {
        "rows.csv.gz": "300 times",
        "line.csv.gz": "300 times",
        "blank.csv.gz": "300 times",
        "text.zip": "300 times",
        "book.xlsx": "300 times",
        "far.xlsx": "50,000,000 sheet cells",
        "columns.csv": "5,000,000 columns",
        "cells.csv": "500,000,000 cells",
        "huge.csv": "8,000,000,000 bytes",
        "huge.npy": "500,000,000 cells",
    }
    command = [sys.executable, "-c", CAPPED, *expected]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    for message, limit in zip(run.stdout.splitlines(), expected.values(), strict=True):
        assert limit in message
    for name in ("huge.csv", "huge.npy"):
        (tmp_path / name).unlink()


def test_the_other_limits(tmp_path, saved, monkeypatch):
    from steadfit.io.text import read_text

    pd.DataFrame({"x": range(101)}).to_parquet(tmp_path / "data.parquet")
    monkeypatch.setattr(limits, "MOST_CELLS", 100)
    with pytest.raises(sf.InputError, match="100 cells"):
        sf.read_table(tmp_path / "data.parquet")
    monkeypatch.setattr(limits, "MOST_LINE_CHARACTERS", 100)
    with pytest.raises(sf.InputError, match="100 characters in a line"):
        sf.read_table(saved("x" * 5_000_000))
    monkeypatch.setattr(limits, "MOST_SMALL_TEXT_CHARACTERS", 100)
    with pytest.raises(sf.InputError, match="100 characters"):
        read_text(saved("x" * 101))
