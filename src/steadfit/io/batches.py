"""A long file, a batch of rows at a time, in bounded memory."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from steadfit.base.errors import InputError
from steadfit.base.files import PathLike
from steadfit.base.matrix import dense, read, spans
from steadfit.base.names import find_columns, looks_like_id
from steadfit.base.numerals import as_floats, holds_codes, is_number, never_numbers, parse_cells
from steadfit.io.cells import Cells
from steadfit.io.delimited import TextTable
from steadfit.io.formats import open_table
from steadfit.io.grid import Grid, without_codes
from steadfit.io.source import Source, local_path, reading
from steadfit.io.typed import BATCH_CELLS, TypedTable

BATCH_CHARACTERS = 1 << 22


def preview(path: PathLike, **options: Any) -> pd.DataFrame:
    """The first rows, under the names that `read_batches` knows. Row names are a column."""
    source = Source(path=local_path(path), **options)
    with reading(source.path):
        table = _open(source)
        if isinstance(table, TextTable):
            grid = table.sample_grid()
        else:
            grid = replace(table, row_names=(), categorical=()).grid(first_batch=True)
    frame = replace(grid, names=_names(table)).with_missing(source.codes.numbers).frame()
    frame = frame.iloc[:, _filled_columns(table)]
    how = f" ({'; '.join(grid.decisions)})" if grid.decisions else ""
    frame.attrs["notes"] = (f"Read {source.path.name}{how}.", *grid.remarks)
    return frame


def read_batches(
    path: PathLike,
    *,
    columns: Sequence[str] | None = None,
    text_columns: Sequence[str] = (),
    **options: Any,
) -> Iterator[pa.RecordBatch]:
    """The file's rows in order, in batches with one schema, with null where missing.

    A column is float64, text, or a time where the format stores one. Text in a column of numbers
    is refused by row. `text_columns` are text whatever they hold, unless they are stored as times.
    Other keywords are those of `read_table`.
    """
    source = Source(path=local_path(path), **options)
    with reading(source.path):
        table = _open(source)
        names = _names(table)
        texts = set(find_columns(text_columns, names))
        chosen = _filled_columns(table) if columns is None else find_columns(columns, names)
        if isinstance(table, TextTable):
            batches = _from_text(table, chosen, texts)
        else:
            batches = _from_typed(table, chosen, texts)
        for arrays in batches:
            if len(arrays[0]):
                yield pa.RecordBatch.from_arrays(arrays, [names[j] for j in chosen])


def _open(source: Source) -> TextTable | TypedTable:
    table = open_table(source)
    if not isinstance(table, Grid):
        return table
    matrix, (height, width) = table.numbers, table.shape

    def batches(chosen: Sequence[int]) -> Iterator[list[pa.Array]]:
        for span in spans(height, max(1, BATCH_CELLS // width)):
            block = dense(read(matrix, span))
            yield [pa.array(block[:, j].astype(float)) for j in chosen]

    names = [table.name(j) for j in range(width)]
    return TypedTable(source, table.decisions[0], names, height, batches)


def _names(table: TextTable | TypedTable) -> list[str]:
    return [name or f"column {j + 1}" for j, name in enumerate(table.names)]


def _filled_columns(table: TextTable | TypedTable) -> list[int]:
    """All but those with neither a name nor a value, and unnamed row numbers."""
    if isinstance(table, TypedTable):
        unnamed = (j for j in table.row_names if not table.names[j])
        counters = {
            j for j in unnamed if any(is_number(x) for (x,) in islice(table.columns([j]), 1))
        }
        return [j for j in range(len(table.names)) if j not in counters]
    return [j for j, name in enumerate(table.names) if name or not table.unseen[j]]


def _codes(table: TextTable | TypedTable, j: int) -> list[float]:
    """The missing codes of a column. A subject's ID is never one."""
    name = table.names[j]
    return table.source.codes.numbers if name and not looks_like_id(name) else []


def _as_numbers(values: np.ndarray, codes: list[float]) -> pa.Array:
    missing = np.isnan(values) | np.isin(values, codes) if codes else np.isnan(values)
    return pa.array(values, mask=missing if missing.any() else None)


def _from_typed(table: TypedTable, chosen: list[int], texts: set[int]) -> Iterator[list[pa.Array]]:
    def converted(j: int, column: pa.Array) -> pa.Array:
        codes = _codes(table, j)
        if j in texts and pa.types.is_floating(column.type):
            column = _as_numbers(as_floats(column), codes)
            with contextlib.suppress(pa.ArrowInvalid):  # so that 2022484408 has no exponent
                column = column.cast(pa.int64())
        if is_number(column) or pa.types.is_boolean(column.type):
            if j not in texts:
                return _as_numbers(
                    as_floats(column if is_number(column) else column.cast(pa.int8())), codes
                )
            column = column.cast(pa.string())
        return without_codes(column, codes)

    for batch in table.columns(chosen):
        yield [converted(j, column) for j, column in zip(chosen, batch, strict=True)]


def _from_text(table: TextTable, chosen: list[int], texts: set[int]) -> Iterator[list[pa.Array]]:
    numeric = np.zeros(len(table.names), bool)
    for j in set(chosen) - texts:
        identifies = looks_like_id(table.names[j]) and holds_codes(table.sample.column(j))
        numeric[j] = _is_numeric(table, j) and not identifies
    table.decimal = table.decimal_of(table.sample, numeric)

    def converted(cells: Cells) -> tuple[list[pa.Array], tuple[int, int, str] | None]:
        decimal, arrays = table.decimal_of(cells, numeric) or ".", []
        for j in chosen:
            column = cells.column(j)
            if not numeric[j]:
                arrays.append(without_codes(column, _codes(table, j)))
                continue
            values, is_text = parse_cells(column, decimal)
            if is_text.any():
                row = int(is_text.argmax())
                return arrays, (j, row, column[row].as_py())
            arrays.append(_as_numbers(values, _codes(table, j)))
        return arrays, None

    rows = 0
    for arrays, fault in table.map(converted, BATCH_CHARACTERS):
        if fault is not None:
            j, row, text = fault
            raise InputError(
                f"'{table.source.path.name}', column '{table.names[j]}', row {rows + row + 1}: "
                f"'{text}' is not a number. Correct the cell, or name it with `missing`.",
                column=table.names[j],
            )
        rows += len(arrays[0])
        yield arrays


def _is_numeric(table: TextTable, j: int) -> bool:
    """A column that starts empty is judged by its first values, wherever they are."""
    if not table.unseen[j]:
        return bool(table.numeric[j])
    for cells in table.map(lambda cells: cells.column(j).drop_null()):
        if len(cells):
            return bool(never_numbers(cells).mean() <= 0.5)
    return True
