"""Long files, a batch at a time."""

import pyarrow as pa
import pytest

import steadfit as sf
from steadfit.io.batches import preview, read_batches

pytestmark = pytest.mark.usefixtures("small_blocks")
START = "Export\nid;time;hr;note\n" + "007;2024-01-05 10:00;61;\n" * 200


def test_late_decimals_and_late_text_keep_one_schema(saved):
    path = saved(START + "008;2024-01-05 10:01;61,5;moved\n-1;NA;-1;\nSource: ward 3\n")
    batches = list(read_batches(path, missing=[-1]))
    assert len(batches) > 5
    rows = pa.Table.from_batches(batches).to_pylist()
    assert len(rows) == 202
    assert rows[0] == {"id": "007", "time": "2024-01-05 10:00", "hr": 61, "note": None}
    assert rows[-2] == {"id": "008", "time": "2024-01-05 10:01", "hr": 61.5, "note": "moved"}
    assert rows[-1] == {"id": "-1", "time": None, "hr": None, "note": None}


def test_text_among_numbers_is_named_unless_the_column_is_text_or_unused(saved):
    path = saved(START + "008;2024-01-05 10:01;--;\n")
    with pytest.raises(sf.InputError, match="column 'hr', row 201: '--'"):
        list(read_batches(path))
    assert list(read_batches(path, text_columns=["HR"]))[-1]["hr"][-1].as_py() == "--"
    assert list(read_batches(path, missing="--"))[-1]["hr"][-1].as_py() is None
    assert sum(map(len, read_batches(path, columns=["time"]))) == 201


def test_the_preview_is_the_first_rows_with_row_names_as_a_column(saved):
    path = saved(",x\n" + "".join(f"r{i},{i}\n" for i in range(100)))
    first = preview(path)
    assert len(first) < 20
    assert first.iloc[1].to_dict() == {"column 1": "r1", "x": 1}
    assert first.attrs["notes"] == ("Read data.csv (commas).",)
    assert next(read_batches(path)).schema.names == list(first)
