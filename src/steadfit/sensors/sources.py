"""Tables and streams of readings, brought to one form: a sample, and batches on request."""

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from steadfit.base.errors import InputError
from steadfit.base.frames import as_native

SAMPLE_ROWS = 2_000
BATCH_ROWS = 1 << 18


@dataclass(frozen=True)
class Stream:
    """Readings too many to hold as a table.

    `sample` is the first rows. `batches(columns=, text_columns=)` yields those columns of all the
    rows, with `text_columns` as they are written.
    """

    sample: pd.DataFrame
    batches: Callable[..., Iterable[pa.RecordBatch]]


def as_streams(readings: Any) -> list[tuple[str, Stream]]:
    """Each source under its name, which is empty where it has none."""
    if isinstance(readings, Mapping):
        named = [(str(name), source) for name, source in readings.items()]
    elif isinstance(readings, list | tuple) and not any(
        isinstance(each, pa.RecordBatch) for each in readings
    ):
        named = [("", source) for source in readings]
    else:
        named = [("", readings)]
    if not named:
        raise InputError("There are no readings: give at least one table.")
    return [(name, _as_stream(source)) for name, source in named]


def _as_stream(source: Any) -> Stream:
    if isinstance(source, Stream):
        return source
    if not isinstance(source, pa.Table | pa.RecordBatch):
        source = as_native(source)
    if isinstance(source, pd.DataFrame):
        table = _with_index_as_columns(source).rename(columns=str)
        return Stream(table.head(SAMPLE_ROWS), functools.partial(_table_batches, table))
    if isinstance(source, str | os.PathLike):
        raise InputError(
            f"Give a table, not a file name: sf.vitals(sf.read_table({os.fspath(source)!r})). The "
            "command 'steadfit vitals' reads files of any size."
        )
    if isinstance(source, pa.Table | pa.RecordBatch):
        source = pa.table(source).to_batches(BATCH_ROWS)
    batches = iter(source) if isinstance(source, Iterable) else iter(())
    first = next(batches, None)
    if not isinstance(first, pa.RecordBatch):
        raise InputError(
            "Readings must be a DataFrame, a stream of Arrow batches, or a mapping of names to "
            "those, with at least one row."
        )
    return Stream(
        first.slice(0, SAMPLE_ROWS).to_pandas(ignore_metadata=True),
        lambda columns, text_columns: (
            batch.select(columns) for batch in itertools.chain([first], batches)
        ),
    )


def _with_index_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    if isinstance(table.index, pd.DatetimeIndex) and table.index.name is None:
        table = table.rename_axis("time")
    levels = [name for name in table.index.names if name is not None and name not in table.columns]
    return table.reset_index(levels) if levels else table


def _table_batches(
    table: pd.DataFrame, columns: Sequence[str], text_columns: Sequence[str]
) -> Iterator[pa.RecordBatch]:
    for start in range(0, len(table), BATCH_ROWS):
        part = table.iloc[start : start + BATCH_ROWS]
        yield pa.record_batch({name: _as_arrow(part[name]) for name in columns})


def _as_arrow(column: pd.Series) -> pa.Array:
    """Python objects other than text and numbers go by their text, which keeps each offset."""
    plain = ("string", "integer", "floating", "mixed-integer-float")
    if column.dtype == object and pd.api.types.infer_dtype(column) not in plain:
        column = column.map(str, na_action="ignore")
    array = pa.array(column, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
