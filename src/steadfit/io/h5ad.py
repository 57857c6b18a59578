"""AnnData files: the matrix X, with cells in `obs` and genes in `var`."""

import functools
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError, import_extra
from steadfit.io import limits
from steadfit.io.grid import Grid
from steadfit.io.source import Source, reading

_locks: dict[int, threading.Lock] = {}  # by process, so that a fork inherits none that is held


@dataclass(frozen=True)
class StoredMatrix:
    """X, dense or sparse as stored. Each read opens the file.

    A sparse matrix can be read from disk only along the axis it was compressed on. For blocks
    along the other, each process loads it once, recompressed.
    """

    path: Path
    shape: tuple[int, int]
    dtype: np.dtype
    compressed_axis: int | None

    def __getitem__(self, key: tuple[slice, slice]) -> Any:
        axis = self.compressed_axis
        share = [len(range(n)[part]) / n for part, n in zip(key, self.shape, strict=True)]
        with reading(self.path, "AnnData"):
            if axis is not None and share[axis] > share[1 - axis]:
                with _locks.setdefault(os.getpid(), threading.Lock()):
                    matrix = _recompressed(self.path, self.path.stat().st_mtime_ns)
                return matrix[key]
            with _open(self.path) as file:
                stored = file["X"] if axis is None else _anndata().sparse_dataset(file["X"])
                return stored[key]


@functools.lru_cache(maxsize=1)
def _recompressed(path: Path, version: int) -> Any:
    with _open(path) as file:
        by_rows = file["X"].attrs["encoding-type"] == "csr_matrix"
        advice = f"Save it again after adata.X = adata.X.{'tocsc' if by_rows else 'tocsr'}()."
        stored = len(file["X/data"])
        limits.check_limit(path, stored, limits.MOST_SPARSE_VALUES, "values to reorder", advice)
        matrix = _anndata().read_elem(file["X"])
    return matrix.tocsc() if by_rows else matrix.tocsr()


def open_h5ad(source: Source) -> Grid:
    path, anndata = source.path, _anndata()
    with reading(path, "AnnData"), _open(path) as file:
        if not all(part in file for part in ("X", "obs", "var")):
            raise InputError(f"'{path.name}' is HDF5, but not AnnData with X, obs and var.")
        axis = {"csr_matrix": 0, "csc_matrix": 1}.get(file["X"].attrs.get("encoding-type"))
        stored = file["X"] if axis is None else anndata.sparse_dataset(file["X"])
        rows, columns = map(int, stored.shape)
        matrix = StoredMatrix(path, (rows, columns), np.dtype(stored.dtype), axis)
        cells, genes = (anndata.read_elem(file[part]) for part in ("obs", "var"))
        if not (isinstance(cells, pd.DataFrame) and isinstance(genes, pd.DataFrame)):
            raise InputError(f"'{path.name}' is in an old layout. Save it again with anndata.")
    decisions = [f"AnnData, {'dense' if axis is None else 'sparse'}, left on disk"]
    names = [str(name) for name in genes.index]
    grid = Grid(path, names, matrix, {}, decisions, rows=cells.index, annotations=cells)
    return grid.with_distinct_names(genes=True)


def _anndata() -> Any:
    return import_extra("anndata.io", "omics", "Reading .h5ad files")


def _open(path: Path) -> Any:
    return import_extra("h5py", "omics", "Reading .h5ad files").File(path, "r")
