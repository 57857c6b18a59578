"""A table from a format that stores each column's type, such as Parquet or SPSS."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from steadfit.base.codebook import Codebook
from steadfit.base.errors import InputError
from steadfit.base.magnitudes import EXACT_INTEGERS
from steadfit.base.numerals import as_floats, is_number
from steadfit.io import limits
from steadfit.io.cells import PADDING, nulling
from steadfit.io.grid import Grid
from steadfit.io.source import Source, reading

BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class TypedTable:
    """`batches(columns)` yields those columns, by position.

    The columns at `row_names` name the rows, and those at `categorical` were declared so.
    """

    source: Source
    kind: str
    names: list[str]
    height: int
    batches: Callable[[Sequence[int]], Iterator[list[pa.Array]]]
    row_names: Sequence[int] = ()
    categorical: Collection[int] = ()
    remarks: Sequence[str] = ()
    codebook: Codebook | None = None

    def columns(self, chosen: Sequence[int]) -> Iterator[list[pa.Array]]:
        """Batches of the chosen columns, each as numbers, booleans, times or trimmed text."""
        with reading(self.source.path, self.kind):
            for batch in self.batches(chosen):
                yield [_plain(column, self.source.codes.texts) for column in batch]

    def grid(self, first_batch: bool = False) -> Grid:
        path, width = self.source.path, len(self.names)
        if not self.height or not width:
            raise InputError(f"'{path.name}' has no rows of data.")
        height = min(self.height, 1000) if first_batch else self.height
        limits.check_shape(path, height, width)
        numbers, rows = np.empty((height, width)), 0
        parts: dict[int, list[pa.Array]] = {}
        for batch in self.columns(range(width)):
            block = numbers[rows : rows + len(batch[0])]
            for j, column in enumerate(batch):
                column = column.slice(0, len(block))
                block[:, j] = as_floats(column) if is_number(column) else np.nan
                if j in self.categorical or not is_number(column) or _may_be_long(column.type):
                    parts.setdefault(j, []).append(column)
            if (rows := rows + len(block)) == height:
                break
        others = {
            j: pa.chunked_array(each)
            for j, each in parts.items()
            if j in self.categorical
            or not is_number(each[0])
            or (np.abs(numbers[:rows, j]) >= EXACT_INTEGERS).any()
        }
        others |= {j: x.cast(pa.string()) for j, x in others.items() if is_number(x)}
        others |= {j: others[j].dictionary_encode() for j in self.categorical}
        grid = Grid(path, self.names, numbers[:rows], others, [self.kind], self.remarks)
        grid = replace(grid, codebook=self.codebook)
        return grid.with_row_names(*self.row_names) if self.row_names else grid


def _may_be_long(kind: pa.DataType) -> bool:
    """Whether it holds whole numbers, perhaps with more digits than a float keeps."""
    return kind in (pa.int64(), pa.uint64()) or (pa.types.is_decimal(kind) and not kind.scale)


def _plain(column: pa.Array, missing: list[str]) -> pa.Array:
    if is_number(column):
        return column
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(column.dictionary, missing).take(column.indices)
    if pa.types.is_null(kind):
        return column.cast(pa.float64())
    if pa.types.is_date(kind):
        return column.cast(pa.timestamp("ms"))
    if pa.types.is_boolean(kind) or pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return column
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind):
        column = pa.array([None if cell is None else _as_text(cell) for cell in column.to_pylist()])
    return nulling(pc.utf8_trim(column.cast(pa.string()), PADDING), missing)


def _as_text(cell: object) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def from_arrays(
    source: Source, kind: str, columns: dict[str, pa.Array], remarks: Sequence[str] = ()
) -> TypedTable:
    arrays = list(columns.values())
    height, step = len(arrays[0]) if arrays else 0, max(1000, BATCH_CELLS // max(len(arrays), 1))

    def batches(chosen: Sequence[int]) -> Iterator[list[pa.Array]]:
        for start in range(0, height, step):
            yield [arrays[j].slice(start, step) for j in chosen]

    names = [name.strip() for name in columns]
    return TypedTable(source, kind, names, height, batches, remarks=remarks)
