"""Columns that suggest that several rows come from one subject."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from steadfit.base.coding import ID_COLUMNS
from steadfit.base.errors import InputError
from steadfit.base.names import fold, names_subjects
from steadfit.io.grid import Grid

FEWEST_CODED = 8
_CODE = re.compile(r"[^\W\d]{1,12}[ _.-]?\d+")


def refuse_repeated_ids(table: Grid | pd.DataFrame, named: Sequence[str]) -> None:
    """`named` are the columns that the analysis uses. To drop one does not answer the question."""
    dealt = set(map(fold, named))
    for column in _candidates(table) if isinstance(table, Grid) else _of_frame(table):
        if fold(column.name) not in dealt and _repeats_ids(column):
            raise InputError(
                f"'{column.name}' has {column.nunique():,} values in {len(column):,} rows, so some "
                "rows may come from one subject, and taking them as independent would give false "
                f"discoveries. If so, give `subject='{column.name}'`. If not, give "
                "`subject='none'`.",
                column=column.name,
                choices=(column.name, "none"),
            )


def _candidates(grid: Grid) -> Iterator[pd.Series]:
    if grid.rows is not None:
        levels = (grid.rows.get_level_values(name) for name in grid.rows.names if name)
        yield from (level.to_series() for level in levels)
    if grid.annotations is not None:
        yield from (column for _, column in grid.annotations.iloc[:, :1000].items())
    for j in range(min(grid.shape[1], ID_COLUMNS) if grid.is_table else 0):
        if j in grid.others or names_subjects(grid.name(j)):
            yield grid.column(j)


def _of_frame(table: pd.DataFrame) -> Iterator[pd.Series]:
    for name, column in table.iloc[:, :ID_COLUMNS].items():
        if column.dtype.kind == "O" or names_subjects(name):
            yield column


def _repeats_ids(column: pd.Series) -> bool:
    """Named like IDs, or holding many codes such as P01; and neither constant nor distinct."""
    values = column.dropna().unique()
    if not 1 < len(values) < column.count():
        return False
    if names_subjects(column.name):
        return not (column.dtype.kind == "f" and (values % 1).any())
    return len(values) >= FEWEST_CODED and all(_CODE.fullmatch(str(x)) for x in values[:100])
