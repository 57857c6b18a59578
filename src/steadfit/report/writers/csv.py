"""One table as CSV that Excel opens with its accents intact, and in which nothing is a formula."""

import codecs
import io
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from steadfit.base.result import Result
from steadfit.report.writers import part_named

_FORMULA = re.compile(r"(?![-+]?\d+\.?\d*\Z)['\s]*[=+\-@]|[\t\r]")


def render(result: Result, name: Path) -> bytes:
    tables = {table.name: table.frame for table in result.captioned_tables()}
    return encode(tables[part_named(name, tables) or next(iter(tables))])


def encode(table: pd.DataFrame) -> bytes:
    """Every digit of each number, under a byte order mark, which tells Excel that it is UTF-8."""
    columns = [_array(column) for _, column in table.items()]
    written = io.BytesIO()
    written.write(codecs.BOM_UTF8)
    pyarrow.csv.write_csv(pa.table(columns, names=list(map(_text, table.columns))), written)
    return written.getvalue()


def _array(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "biuf":
        return pa.array(column, from_pandas=True)
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pa.array([None if missing else _text(value) for value, missing in cells], pa.string())


def _text(value: object) -> str:
    """An apostrophe goes before what a spreadsheet would run. `read_table` takes it off again."""
    text = str(value)
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) else text
