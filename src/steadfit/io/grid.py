"""What every reader returns: one matrix of numbers, plus the few columns that are not numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from steadfit.base.codebook import Codebook
from steadfit.base.coding import ID_COLUMNS
from steadfit.base.matrix import Matrix, dense, in_memory, is_sparse, read, spans, take_columns
from steadfit.base.names import looks_like_id
from steadfit.base.views import MatrixView, PackedNames
from steadfit.base.words import counted, listing
from steadfit.io import limits
from steadfit.io.cells import nulling

WIDE = 1000
"""From this many columns on, nothing is done a column at a time."""
_UNNAMED = ("", "Unnamed: 0", "...1")


@dataclass(frozen=True, eq=False)
class Grid:
    """`numbers` has every column, and `others` overrides it for text, dates and long integers.

    `annotations` is what the file says about each row apart from the matrix, such as a phenotype.
    `decisions` go in the line that says what was read, and `remarks` follow it. Methods that
    return a grid may reuse this one's memory, so this one must not be used again.

    `about` has a row for each column, such as a gene's symbol. `genes` says that the columns are
    genes or the like, and `plink` that the samples follow PLINK's conventions. `described` holds
    each further header row under its first cell, by column name.
    """

    path: Path
    names: Sequence[str] | None
    numbers: Matrix
    others: dict[int, pa.ChunkedArray] = field(default_factory=dict)
    decisions: Sequence[str] = ()
    remarks: Sequence[str] = ()
    rows: pd.Index | None = None
    annotations: pd.DataFrame | None = None
    about: pa.Table | None = None
    genes: bool = False
    plink: bool = False
    described: dict[str, dict[str, str]] = field(default_factory=dict)
    codebook: Codebook | None = None

    @property
    def is_table(self) -> bool:
        """Whether the numbers are a dense array in memory, unlike a sparse or stored matrix."""
        return in_memory(self.numbers) and not is_sparse(self.numbers)

    @property
    def holds_genes(self) -> bool:
        rows, width = self.shape
        return self.genes or width >= WIDE or width > max(rows, 50)

    @property
    def shape(self) -> tuple[int, int]:
        return self.numbers.shape

    @property
    def index(self) -> pd.Index:
        return pd.RangeIndex(self.shape[0]) if self.rows is None else self.rows

    def name(self, j: int) -> str:
        return f"x{j}" if self.names is None else self.names[j]

    def noting(self, *decisions: str, remarks: Sequence[str] = ()) -> "Grid":
        return replace(
            self, decisions=[*self.decisions, *decisions], remarks=[*self.remarks, *remarks]
        )

    def notes(self) -> tuple[str, ...]:
        rows, columns = self.shape
        how = f" ({'; '.join(self.decisions)})" if self.decisions else ""
        size = f"{counted(rows, 'row')} and {counted(columns, 'column')}"
        return (f"Read {self.path.name}: {size}{how}.", *self.remarks)

    def values(self, j: int) -> Any:
        """A column's own values: integers if all are whole."""
        if j in self.others:
            cells = self.others[j].to_pandas()
            return (cells.mask(cells.isna()) if self.others[j].null_count else cells).array
        column = take_columns(self.numbers, [j])[:, 0]
        whole = bool(np.all((np.floor(column) == column) & (np.abs(column) < 2**53)))
        return column.astype(np.int64) if whole else column

    def column(self, j: int) -> pd.Series:
        return pd.Series(self.values(j), self.index, name=self.name(j))

    def is_text(self, j: int) -> np.ndarray:
        """Which cells of a column among `others` are filled, but with no number."""
        return np.isnan(self.numbers[:, j]) & self.others[j].is_valid().to_numpy()

    def frame(self) -> pd.DataFrame:
        rows, width = self.shape
        limits.check_shape(self.path, rows, width)
        grid = self
        if not self.is_table:
            grid = replace(self, numbers=np.array(dense(read(self.numbers)), dtype=float))
        if width < WIDE or len(self.others) > 100:
            table = pd.DataFrame({j: grid.values(j) for j in range(width)}, index=range(rows))
        else:
            table = pd.DataFrame(grid.numbers, copy=False)
            for j in self.others:
                table.isetitem(j, grid.values(j))
        table.index = self.index
        table.columns = pd.Index(list(self.names or map(self.name, range(width))))
        if self.annotations is not None:
            table = pd.concat([self.annotations.set_axis(self.index), table], axis=1)
        return table

    def with_columns(self, columns: np.ndarray) -> "Grid":
        """These columns, in ascending order. In memory, one may be repeated."""
        if np.array_equal(columns, np.arange(self.shape[1])):
            return self
        places = np.flatnonzero(np.isin(columns, list(self.others)))
        others = {int(place): self.others[int(columns[place])] for place in places}
        names = PackedNames.taken(self.names, columns)
        numbers, about = _take(self.numbers, columns), self.about and self.about.take(columns)
        return replace(self, names=names, numbers=numbers, others=others, about=about)

    def without_columns(self, columns: Sequence[int]) -> "Grid":
        return self.with_columns(np.delete(np.arange(self.shape[1]), list(columns)))

    def with_rows(self, rows: np.ndarray) -> "Grid":
        if len(rows) == self.shape[0]:
            return self
        numbers = self.numbers[rows] if in_memory(self.numbers) else MatrixView(self.numbers, rows)
        others = {j: column.take(rows) for j, column in self.others.items()}
        annotations = None if self.annotations is None else self.annotations.iloc[rows]
        index = self.index[rows] if self.rows is not None else pd.Index(rows + 1)
        return replace(self, numbers=numbers, others=others, rows=index, annotations=annotations)

    def with_row_names(self, *columns: int) -> "Grid":
        names = [None if self.name(j) in _UNNAMED else self.name(j) for j in columns]
        rows = (
            pd.MultiIndex.from_arrays([self.values(j) for j in columns], names=names)
            if columns[1:]
            else pd.Index(self.values(columns[0]), name=names[0])
        )
        return replace(self.without_columns(columns), rows=rows)

    def tidied(self) -> "Grid":
        """Without empty unnamed columns. An unnamed first column holds the row names."""
        names = self.names
        if not isinstance(names, list) or not any(name in names for name in _UNNAMED):
            return self
        unnamed = [j for j, name in enumerate(names) if not name]
        empty = [j for j in unnamed if j not in self.others and np.isnan(self.numbers[:, j]).all()]
        first = min(set(range(len(empty) + 1)) - set(empty))
        grid = replace(self, names=[name or f"column {j + 1}" for j, name in enumerate(names)])
        if first + 1 < len(names) and names[first] in _UNNAMED and self.rows is None:
            grid = replace(grid, rows=pd.Index(self.values(first)))
            grid, empty = grid.noting("row names in the first column"), [first, *empty]
        return grid.without_columns(empty)

    def with_missing(self, codes: Sequence[float]) -> "Grid":
        """NaN in place of these numbers, except in columns of IDs."""
        if not codes:
            return self
        if not self.is_table:
            return replace(self, numbers=MatrixView(self.numbers, missing=tuple(codes)))
        rows, width = self.shape
        data = np.ones(width, bool)
        data[self.id_columns()] = False
        found = 0
        for span in spans(rows, max(1, 1_000_000 // width)):
            coded = np.isin(self.numbers[span], codes) & data
            self.numbers[span][coded] = np.nan
            found += int(coded.sum())
        others = {j: without_codes(x, codes) if data[j] else x for j, x in self.others.items()}
        shown = " or ".join(f"{code:.15g}" for code in codes)
        return replace(self, others=others).noting(f"{counted(found, 'cell')} of {shown} missing")

    def id_columns(self) -> list[int]:
        """The leading columns with names such as 'ID'."""
        return [j for j in range(min(self.shape[1], ID_COLUMNS)) if looks_like_id(self.name(j))]

    def with_distinct_names(self, genes: bool = False) -> "Grid":
        """A table of genes numbers a repeated name. In any other, using it is an error."""
        grid = replace(self, genes=True) if genes else self
        if not isinstance(grid.names, list) or not (repeated := repeats(grid.names)):
            return grid
        if not grid.holds_genes:
            return grid.noting(remarks=[f"More than one column is named {listing(repeated)}."])
        remark = f"Repeated names are numbered, as in '{repeated[0]} (2)': {listing(repeated)}."
        return replace(grid, names=numbered(grid.names)).noting(remarks=[remark])


def repeats(names: Sequence[str]) -> list[str]:
    if len(set(names)) == len(names):
        return []
    return [name for name, count in Counter(names).items() if count > 1]


def numbered(names: Sequence[str]) -> list[str]:
    """A, A, A becomes A, A (2), A (3)."""
    taken, uses, result = set(names), Counter[str](), []
    for name in names:
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        result.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return result


def without_codes(column: Any, codes: Sequence[float]) -> Any:
    """A column of text, null where it spells one of these numbers."""
    if codes and pa.types.is_dictionary(column.type):
        return without_codes(column.cast(pa.string()), codes).dictionary_encode()
    if not codes or not pa.types.is_string(column.type):
        return column
    plain = [f"{code:.15g}" for code in codes]
    spellings = [*plain, *(f"{text}{end}" for text in plain for end in (".0", ".00", ",0", ",00"))]
    return nulling(column, spellings)


def _take(numbers: Matrix, columns: np.ndarray) -> Matrix:
    """numbers[:, columns], over the same memory where it fits."""
    if is_sparse(numbers):
        return numbers[:, columns]
    if not in_memory(numbers):
        omitted = np.delete(np.arange(numbers.shape[1]), columns)
        return MatrixView(numbers, omitted=tuple(omitted.tolist()))
    rows, width = numbers.shape
    if len(columns) > width or not numbers.flags.c_contiguous:
        return numbers.take(columns, axis=1)
    taken = numbers.reshape(-1)[: rows * len(columns)].reshape(rows, len(columns))
    for span in spans(rows, max(1, 100_000 // width)):
        taken[span] = numbers[span].take(columns, axis=1)
    return taken
