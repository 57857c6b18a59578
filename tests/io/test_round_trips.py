"""Random tables, written in random dialects, are read back equal."""

import csv
import gzip
import io
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

import steadfit as sf
from steadfit.io import batches, cells, delimited

words = st.builds(
    "w{}z".format, st.text("abcXYZ019 ,;|\t\n\"'=<$%&-.é肿", max_size=6) | st.sampled_from("abc")
)
KINDS = [
    st.integers(-(10**9), 10**9),
    st.integers(1, 7),
    st.floats(allow_nan=False, allow_infinity=False, min_value=-1e15, max_value=1e15),
    st.floats(-50, 50).map(lambda x: round(x, 2)),
    words,
]


@st.composite
def tables(draw):
    """The first column is never missing, so that no row is blank."""
    height = draw(st.integers(3, 30))
    names = draw(st.lists(words, min_size=2, max_size=6, unique=True))
    kinds = [KINDS[3], *(draw(st.sampled_from(KINDS)) for _ in names[1:])]
    columns = [draw(st.lists(kind, min_size=height, max_size=height)) for kind in kinds]
    for column in columns[1:]:
        for row in draw(st.sets(st.integers(0, height - 1), max_size=height // 3)):
            column[row] = None
    return dict(zip(names, columns, strict=True))


dialects = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t"),
        "decimal": st.sampled_from(".,"),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "encoding": st.sampled_from(["utf-8-sig", "utf-16"]),
        "missing": st.sampled_from(["", "NA", ".", "#N/A"]),
        "title": st.sampled_from(["none", "bare", "padded"]),
        "trailing": st.booleans(),
        "blank_row": st.booleans(),
        "gzip": st.booleans(),
    }
)


def written(table, dialect):
    def spelled(cell):
        if isinstance(cell, float):
            return f"{cell:.17e}".replace(".", dialect["decimal"])
        return dialect["missing"] if cell is None else cell

    rows = [list(table), *([*map(spelled, row)] for row in zip(*table.values(), strict=True))]
    rows = [row + [""] * dialect["trailing"] for row in rows]
    if dialect["blank_row"]:
        rows.insert(2, [])
    if dialect["title"] != "none":
        padding = [""] * (len(rows[0]) - 1) * (dialect["title"] == "padded")
        rows = [["Study of 2024", *padding], padding, *rows]
    text = io.StringIO()
    options = {"delimiter": dialect["separator"], "quoting": dialect["quoting"]}
    csv.writer(text, lineterminator="\n", **options).writerows(rows)
    data = text.getvalue().replace("\n", dialect["line_end"]).encode(dialect["encoding"])
    return gzip.compress(data) if dialect["gzip"] else data


def as_lists(table):
    return {name: [None if pd.isna(x) else x for x in column] for name, column in table.items()}


@settings(max_examples=120)
@given(tables(), dialects, st.booleans(), st.booleans())
def test_round_trip(tmp_path_factory, table, dialect, as_wide, in_blocks):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    path.write_bytes(written(table, dialect))
    with (
        patch.object(cells, "MOST_PARSED_COLUMNS", 0 if as_wide else 500),
        patch.object(delimited, "BLOCK_CHARACTERS", 600 if in_blocks else 1 << 20),
        patch.object(batches, "BATCH_CHARACTERS", 100 if in_blocks else 1 << 20),
    ):
        assert as_lists(sf.read_table(path)) == table
        assert pa.Table.from_batches(batches.read_batches(path)).to_pydict() == table


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'ab1.,;\t \n\n"#-é', "NA", "2.5", "Total"])).map("".join))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_text(text, encoding="utf-8")
    try:
        table = sf.read_table(path)
        assert len(table) <= text.count("\n") + 1
        assert len(batches.preview(path)) == len(table)
        assert sum(map(len, batches.read_batches(path))) == len(table)
        features = sf.read_dataset(path, target=None).features
        assert np.shape(features.values)[0] == len(table)
    except sf.InputError as error:
        assert str(error).endswith((".", ",", "?"))
