"""Light stand-ins for large things: part of a matrix on disk, and a million names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from steadfit.base.matrix import (
    ALL,
    Matrix,
    dense,
    in_memory,
    is_sparse,
    packed_form,
    portable,
    read,
)


@dataclass(frozen=True, eq=False)
class MatrixView:
    """Some `rows` of a matrix on disk (None: all), without a few columns, with NaN for codes.

    A cell that is then missing gets its column's value in `filled`, if there is that.
    """

    matrix: Matrix
    rows: np.ndarray | None = None
    omitted: tuple[int, ...] = ()
    missing: tuple[float, ...] = ()
    filled: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.matrix.shape
        return rows if self.rows is None else len(self.rows), columns - len(self.omitted)

    @property
    def dtype(self) -> np.dtype:
        stored = np.dtype(self.matrix.dtype if self.filled is None else float)
        return np.result_type(stored, np.float32) if self.missing else stored

    def __getitem__(self, key: tuple[slice, slice]) -> Any:
        rows, picked_rows = (key[0], None) if self.rows is None else _cover(self.rows[key[0]])
        wanted = np.arange(*key[1].indices(self.shape[1]))
        kept_before = np.array(self.omitted) - np.arange(len(self.omitted))
        columns, picked = _cover(wanted + np.searchsorted(kept_before, wanted, "right"))
        part = read(self.matrix, rows, columns)
        part = part if picked_rows is None else part[picked_rows]
        if picked is not None:
            part = part[:, picked] if is_sparse(part) else part.take(picked, axis=1)
        if self.missing:
            part = (dense(part) if 0 in self.missing else part).astype(self.dtype)
            values: Any = part.data if is_sparse(part) else part
            values[np.isin(values, np.array(self.missing, self.dtype))] = np.nan
        return part if self.filled is None else with_filling(part, self.filled[key[1]])

    def packed(self) -> tuple[Matrix, np.ndarray] | None:
        if self.missing or self.filled is not None or (inner := packed_form(self.matrix)) is None:
            return None
        stored, places = inner
        return MatrixView(stored, omitted=self.omitted), places[
            ALL if self.rows is None else self.rows
        ]

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, matrix=portable(self.matrix)))


def with_filling(matrix: Matrix, values: np.ndarray) -> Matrix:
    """With each column's value in its missing cells. A matrix on disk stays there."""
    if not in_memory(matrix):
        return MatrixView(matrix, filled=values)
    if not is_sparse(matrix):
        return np.where(np.isnan(matrix), values.astype(float), matrix)
    cells = matrix.tocoo().astype(float)
    cells.data = np.where(np.isnan(cells.data), values[cells.col], cells.data)
    return cells.asformat(matrix.format)


def _cover(wanted: np.ndarray) -> tuple[slice, np.ndarray | None]:
    """The slice that covers these positions, and their places in it unless they are all of it."""
    if not len(wanted):
        return slice(0, 0), None
    start, stop = int(wanted.min()), int(wanted.max()) + 1
    whole = np.array_equal(wanted, np.arange(start, stop))
    return slice(start, stop), None if whole else wanted - start


@dataclass(frozen=True, eq=False)
class PackedNames(Sequence[str]):
    """Names in one block of memory: a fifth of the size of a list."""

    packed: pa.Array

    @staticmethod
    def taken(names: Sequence[str] | None, columns: np.ndarray) -> Sequence[str]:
        """Some of the names, in the form they had. Unnamed columns keep their x0, x1, …"""
        if isinstance(names, PackedNames):
            return PackedNames(names.packed.take(columns))
        if names is None:
            return PackedNames(pc.binary_join_element_wise("x", pc.cast(columns, pa.string()), ""))
        return [names[j] for j in columns.tolist()]

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, key: Any) -> Any:
        return self.packed[key].to_pylist() if isinstance(key, slice) else self.packed[key].as_py()

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), 65_536):
            yield from self[start : start + 65_536]
