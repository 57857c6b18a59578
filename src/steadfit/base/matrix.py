"""Parts of a matrix that may be dense, sparse, on disk or on a cluster.

A matrix is anything with `shape`, `dtype` and `matrix[rows, columns]` for two slices. One that
lives on disk pickles as its path, so that a worker reads its own part.
"""

import mmap
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.magnitudes import refuse_rounding

Matrix = Any
ALL = slice(None)


def is_sparse(matrix: Matrix) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # slow to import, and loaded if matrix is one
    return sparse is not None and sparse.issparse(matrix)


def is_dask_array(matrix: Matrix) -> bool:
    return hasattr(matrix, "__dask_graph__")


def in_memory(matrix: Matrix) -> bool:
    return is_sparse(matrix) or (isinstance(matrix, np.ndarray) and not _is_whole_file(matrix))


def spans(total: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover range(total)."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def read(matrix: Matrix, rows: slice = ALL, columns: slice = ALL) -> Any:
    """A part of the matrix in memory: an array, or a sparse matrix if it is stored so."""
    if is_sparse(matrix) and rows == ALL:
        from steadfit.base.sparse import columns_of

        return matrix if columns == ALL else columns_of(matrix, columns)
    if is_sparse(matrix) and columns == ALL and matrix.format == "csr":
        from steadfit.base.sparse import run_of

        return run_of(matrix, rows)
    part = matrix[rows, columns]
    if not is_sparse(part):
        part = unmasked(np.asanyarray(part.compute() if is_dask_array(part) else part))
        refuse_rounding(part := np.asarray(part))
    return part


def unmasked(array: np.ndarray) -> np.ndarray:
    """A masked array with NaN under its mask."""
    if not isinstance(array, np.ma.MaskedArray):
        return array
    if not np.ma.is_masked(array):
        return array.data
    kind = {"f": array.dtype, "i": float, "u": float, "b": float}.get(array.dtype.kind, object)
    return np.ma.filled(array.astype(kind), np.nan)


def dense(part: Any) -> np.ndarray:
    return part.toarray() if is_sparse(part) else np.asarray(part)


def take_columns(matrix: Matrix, columns: Any) -> np.ndarray:
    """A few columns, as dense float64."""
    if isinstance(matrix, np.ndarray) or is_sparse(matrix):
        return dense(matrix[:, columns]).astype(float, copy=False)
    taken = np.empty((matrix.shape[0], len(columns)))
    for place, column in enumerate(map(int, columns)):
        taken[:, place] = dense(read(matrix, columns=slice(column, column + 1)))[:, 0]
    return taken


def packed_form(matrix: Matrix) -> tuple[Matrix, np.ndarray] | None:
    """For genotypes stored four to a byte: the bytes by column, and each row's place in them."""
    return matrix.packed() if hasattr(type(matrix), "packed") else None


def portable(matrix: Matrix) -> Matrix:
    """The matrix in a form that pickles small: numpy would pickle a mapped file's contents."""
    if folder := zarr_folder(matrix):
        return _ZarrFolder(str(Path(folder).absolute()), matrix.dtype, matrix.shape)
    if not _is_whole_file(matrix):
        return matrix
    order = "C" if matrix.flags.c_contiguous else "F"
    return _MappedFile(str(matrix.filename), matrix.dtype, matrix.offset, matrix.shape, order)


def zarr_folder(matrix: Matrix) -> str | None:
    """Where a zarr array is, if it is in a folder."""
    zarr = sys.modules.get("zarr")
    root = getattr(matrix.store, "root", None) if zarr and isinstance(matrix, zarr.Array) else None
    return None if root is None else str(root / matrix.path)


def not_on_worker(path: str) -> InputError:
    return InputError(
        f"A Dask worker cannot see '{path}'. Put the data where every worker has it at that "
        "path, and name it in full."
    )


def _is_whole_file(matrix: Matrix) -> bool:
    mapped = isinstance(matrix, np.memmap) and isinstance(matrix.base, mmap.mmap)
    return mapped and matrix.filename is not None and matrix.mode != "c"


@dataclass(frozen=True)
class _MappedFile:
    path: str
    dtype: np.dtype
    offset: int
    shape: tuple[int, ...]
    order: Any

    def __getitem__(self, key: tuple[slice, slice]) -> np.ndarray:
        if not Path(self.path).exists():
            raise not_on_worker(self.path)
        return np.memmap(self.path, self.dtype, "r", self.offset, self.shape, self.order)[key]


@dataclass(frozen=True)
class _ZarrFolder:
    """A pickled zarr array would read a folder that is not there as zeros."""

    path: str
    dtype: np.dtype
    shape: tuple[int, ...]

    def __getitem__(self, key: tuple[slice, slice]) -> Any:
        import zarr

        try:
            array = zarr.open_array(zarr.storage.LocalStore(self.path, read_only=True), mode="r")
        except FileNotFoundError:
            raise not_on_worker(self.path) from None
        return array[key]
