"""A Parquet file, or a folder of them, as pandas reads it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from steadfit.io import limits
from steadfit.io.source import Source, reading
from steadfit.io.typed import BATCH_CELLS, TypedTable

_TIMES = {"coerce_int96_timestamp_unit": "us"}  # nanoseconds would wrap after 2262


def holds_parquet(folder: Path) -> bool:
    """Whether the first part is Parquet. Names that start with '.' or '_' are no parts."""
    part = next((path for path in folder.rglob("[!._]*") if path.is_file()), None)
    if part is None:
        return False
    with part.open("rb") as file:
        return file.read(4) == b"PAR1"


def open_parquet(source: Source) -> TypedTable:
    path = source.path
    with reading(path, "Parquet"):
        parts = _Folder(path) if path.is_dir() else _File(path)
        height, stored = 0, parts.schema.names
        for file, about in parts.metadata():
            unpacked = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            limits.check_expansion(file, file.stat().st_size, unpacked)
            height += about.num_rows
        index = _Index(parts.schema.pandas_metadata or {}, stored, height)

    def batches(chosen: Sequence[int]) -> Iterator[list[pa.Array]]:
        wanted = list(dict.fromkeys(stored[j] for j in chosen if j < len(stored))) or stored[:1]
        everything, start = list(chosen[: len(stored)]) == list(range(len(stored))), 0
        for batch in parts.batches(
            None if everything else wanted, max(1000, BATCH_CELLS // len(chosen))
        ):
            counted = index.counted[start : (start := start + len(batch))]
            found = (
                batch.columns
                if everything
                else [batch[stored[j]] for j in chosen if j < len(stored)]
            )
            if len(stored) in chosen:
                found.insert(list(chosen).index(len(stored)), pa.array(counted, pa.int64()))
            yield found

    declared = {j for j, kind in enumerate(parts.schema.types) if pa.types.is_dictionary(kind)}
    categorical = declared - set(index.places)
    return TypedTable(source, "Parquet", index.names, height, batches, index.places, categorical)


class _Index:
    """pandas' index: the `places` of its columns among `names`. One that is stored as a range is
    `counted`, and follows the stored columns."""

    def __init__(self, pandas: dict[str, Any], stored: list[str], height: int) -> None:
        self.names, self.counted = [name.strip() for name in stored], range(0)
        self.places: list[int] = []
        given = {each.get("field_name"): each["name"] for each in pandas.get("columns", [])}
        for level in pandas.get("index_columns", []):
            if isinstance(level, dict):
                counted = range(level["start"], level["stop"], level["step"])
                if len(counted) == height and (level["name"] or counted != range(height)):
                    self.counted, self.places = counted, [len(stored)]
                    self.names.append(str(level["name"] or ""))
            elif level in stored:
                self.places.append(stored.index(level))
                self.names[self.places[-1]] = str(given.get(level) or "")


class _File:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            self.schema, self._about = file.schema_arrow, file.metadata

    def metadata(self) -> Iterator[tuple[Path, Any]]:
        yield self.path, self._about

    def batches(self, columns: list[str] | None, size: int) -> Iterator[pa.RecordBatch]:
        with self._open() as file:
            yield from file.iter_batches(size, columns=columns)

    def _open(self) -> Any:
        from pyarrow.parquet import ParquetFile

        return ParquetFile(self.path, pre_buffer=False, **_TIMES)


class _Folder:
    """Folders named as in 'site=west' give a column."""

    def __init__(self, path: Path) -> None:
        from pyarrow import dataset

        self._dataset = dataset.dataset(
            path,
            format=dataset.ParquetFileFormat(**_TIMES),
            partitioning=dataset.HivePartitioning.discover(infer_dictionary=True),
        )
        self.schema = self._dataset.schema

    def metadata(self) -> Iterator[tuple[Path, Any]]:
        return ((Path(each.path), each.metadata) for each in self._dataset.get_fragments())

    def batches(self, columns: list[str] | None, size: int) -> Iterator[pa.RecordBatch]:
        return self._dataset.to_batches(columns=columns, batch_size=size, fragment_readahead=1)
