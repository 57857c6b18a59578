"""Parts of a matrix that may be dense, sparse, on disk or on a cluster.

A matrix is anything with `shape`, `dtype` and `matrix[rows, columns]` for two slices. One that
lives on disk pickles as its path, so that a worker reads its own part.
"""

import mmap
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

Matrix = Any
ALL = slice(None)


def is_sparse(matrix: Matrix) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # slow to import, and loaded if matrix is one
    return sparse is not None and sparse.issparse(matrix)


def in_memory(matrix: Matrix) -> bool:
    return is_sparse(matrix) or (isinstance(matrix, np.ndarray) and not _is_whole_file(matrix))


def spans(total: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover range(total)."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def read(matrix: Matrix, rows: slice = ALL, columns: slice = ALL) -> Any:
    """A part of the matrix in memory: an array, or a sparse matrix if it is stored so."""
    part = matrix if is_sparse(matrix) and rows == columns == ALL else matrix[rows, columns]
    return part if is_sparse(part) else np.asarray(part)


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


def portable(matrix: Matrix) -> Matrix:
    """The matrix in a form that pickles small: numpy would pickle a mapped file's contents."""
    if not _is_whole_file(matrix):
        return matrix
    order = "C" if matrix.flags.c_contiguous else "F"
    return _MappedFile(str(matrix.filename), matrix.dtype, matrix.offset, matrix.shape, order)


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
        return np.memmap(self.path, self.dtype, "r", self.offset, self.shape, self.order)[key]
