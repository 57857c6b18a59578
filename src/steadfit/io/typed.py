"""Formats that store each column's type: Parquet, SPSS, Stata and SAS."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from steadfit.base.errors import InputError
from steadfit.base.numerals import as_floats, is_number
from steadfit.io import limits
from steadfit.io.cells import PADDING, nulling
from steadfit.io.grid import Grid
from steadfit.io.source import Source, reading

BATCH_CELLS = 2_000_000
_READERS = {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat"}
_PANDAS_INDEX = "__index_level_0__"


@dataclass(frozen=True)
class TypedTable:
    """`batches(columns)` yields those columns, by position. `row_names` is a column's position."""

    source: Source
    kind: str
    names: list[str]
    height: int
    batches: Callable[[Sequence[int]], Iterator[list[pa.Array]]]
    row_names: int | None = None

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
                if not is_number(column) or column.type in (pa.int64(), pa.uint64()):
                    parts.setdefault(j, []).append(column)
            if (rows := rows + len(block)) == height:
                break
        others = {
            j: pa.chunked_array(each)
            for j, each in parts.items()
            if not is_number(each[0]) or (np.abs(numbers[:rows, j]) >= 2**53).any()
        }
        others |= {j: x.cast(pa.string()) for j, x in others.items() if is_number(x)}
        grid = Grid(path, self.names, numbers[:rows], others, [self.kind])
        return grid if self.row_names is None else grid.with_row_names(self.row_names)


def _plain(column: pa.Array, missing: list[str]) -> pa.Array:
    if is_number(column):
        return column
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(column.dictionary, missing).take(column.indices)
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_date(kind):
        return column.cast(pa.timestamp("ms"))
    if pa.types.is_boolean(kind) or pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return column
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()])
    return nulling(pc.utf8_trim(column.cast(pa.string()), PADDING), missing)


def from_arrays(source: Source, kind: str, columns: dict[str, pa.Array]) -> TypedTable:
    arrays = list(columns.values())
    height, step = len(arrays[0]) if arrays else 0, max(1000, BATCH_CELLS // max(len(arrays), 1))

    def batches(chosen: Sequence[int]) -> Iterator[list[pa.Array]]:
        for start in range(0, height, step):
            yield [arrays[j].slice(start, step) for j in chosen]

    return TypedTable(source, kind, [name.strip() for name in columns], height, batches)


def open_parquet(source: Source) -> TypedTable:
    import pyarrow.parquet

    path = source.path
    with reading(path, "Parquet"), pyarrow.parquet.ParquetFile(pa.OSFile(str(path))) as file:
        schema, about = file.schema_arrow, file.metadata
        unpacked = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        stored = (schema.pandas_metadata or {}).get("index_columns", [])
    limits.check_expansion(path, path.stat().st_size, unpacked)
    names = schema.names

    def batches(chosen: Sequence[int]) -> Iterator[list[pa.Array]]:
        wanted = [names[j] for j in chosen]
        size = max(1000, BATCH_CELLS // len(wanted))
        with pa.OSFile(str(path)) as data:
            file = pyarrow.parquet.ParquetFile(data, pre_buffer=False)
            everything = wanted == names
            for batch in file.iter_batches(size, columns=None if everything else set(wanted)):
                yield batch.columns if everything else [batch[name] for name in wanted]

    index = [names.index(name) for name in stored if name in names]
    shown = ["" if name == _PANDAS_INDEX else name.strip() for name in names]
    row_names = index[0] if len(index) == 1 else None
    return TypedTable(source, "Parquet", shown, about.num_rows, batches, row_names)


def open_statistical(source: Source, kind: str) -> TypedTable:
    """The file's own missing codes become missing. Labelled values stay numbers."""
    import pyreadstat

    read = getattr(pyreadstat, _READERS[kind])
    path, options = source.path, {"encoding": source.encoding, "output_format": "dict"}
    with reading(path, kind):
        about = read(str(path), metadataonly=True, **options)[1]
        limits.check_shape(path, about.number_rows or 0, about.number_columns)
        data = read(str(path), **options)[0]
        columns = {name: pa.array(values, from_pandas=True) for name, values in data.items()}
    return from_arrays(source, kind, columns)
