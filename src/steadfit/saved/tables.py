"""Tables in a saved model."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from steadfit.base.table import Table
from steadfit.saved.values import CELL_TYPES, Malformed

MOST_ROWS = 2_000
_COLUMN_TYPES = {"f": "float64", "i": "Int64", "u": "Int64", "b": "boolean"}


@dataclass(frozen=True)
class _Column:
    name: str
    type: str
    values: list


@dataclass(frozen=True)
class SavedTable:
    caption: str
    matrix: bool
    columns: tuple[_Column, ...]
    floors: dict[str, float]


def saved_tables(tables: Iterable[Table]) -> dict[str, SavedTable]:
    """Their first rows, and none of a table that is about single rows."""
    saved = {}
    for table in (each for each in tables if not each.per_row):
        caption, length = table.caption, len(table.frame)
        if length > MOST_ROWS:
            caption += f" Only the first {MOST_ROWS:,} of {length:,} rows were saved."
        columns = _columns(table.frame.head(MOST_ROWS))
        saved[table.name] = SavedTable(caption, table.named is not None, columns, table.floors)
    return saved


def loaded_tables(tables: dict[str, SavedTable], where: str, confidence: float) -> list[Table]:
    return [
        Table(
            name,
            each.caption,
            _frame(each.columns, f"{where}.{name}"),
            _named(each),
            confidence,
            floors=each.floors,
        )
        for name, each in tables.items()
    ]


def _named(table: SavedTable) -> slice | None:
    """In a matrix, users' names head the numbers after the first column."""
    numbers = [place for place, each in enumerate(table.columns) if each.type != "object" and place]
    return slice(numbers[0], numbers[-1] + 1) if table.matrix and numbers else None


def _columns(table: pd.DataFrame) -> tuple[_Column, ...]:
    """Each column with null where missing. Cells that are neither text nor numbers become text."""
    columns = []
    for name, column in table.items():
        cells = column.astype(object).where(column.notna(), None).tolist()
        kinds = (bool, int, float, str, type(None), np.number, np.bool_)
        cells = [each if isinstance(each, kinds) else str(each) for each in cells]
        columns.append(_Column(str(name), _COLUMN_TYPES.get(column.dtype.kind, "object"), cells))
    return tuple(columns)


def _frame(columns: tuple[_Column, ...], where: str) -> pd.DataFrame:
    if len({len(column.values) for column in columns}) > 1:
        raise Malformed(f"the columns of '{where}' differ in length")
    made = []
    for column in columns:
        try:
            simple = set(map(type, column.values)) <= CELL_TYPES["object"]
            if not simple or column.type not in ("object", *_COLUMN_TYPES.values()):
                raise TypeError
            cells = pd.Series(column.values, dtype=object, name=column.name).astype(column.type)
        except (TypeError, ValueError, OverflowError) as error:
            raise Malformed(f"'{where}.{column.name}' has the wrong type") from error
        whole = column.type in ("Int64", "boolean") and not cells.hasnans
        made.append(cells.astype(cells.dtype.numpy_dtype) if whole else cells)
    return pd.concat(made, axis=1) if made else pd.DataFrame()
