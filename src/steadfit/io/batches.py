"""A long file, a batch of rows at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from steadfit.base.files import PathLike
from steadfit.base.names import find_columns
from steadfit.io.table import read_table


def read_batches(
    path: PathLike,
    *,
    columns: Sequence[str] | None = None,
    text_columns: Sequence[str] = (),
    **reading: Any,
) -> Iterator[pa.RecordBatch]:
    table = read_table(path, **reading)
    for j in find_columns(text_columns, table.columns):
        table.isetitem(j, table.iloc[:, j].astype("string"))
    if columns is not None:
        table = table.iloc[:, find_columns(columns, table.columns)]
    yield from pa.Table.from_pandas(table, preserve_index=False).to_batches(100_000)
