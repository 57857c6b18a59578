"""AnnData files: a matrix, with cells in `obs` and genes in `var`."""

import functools
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError, import_extra
from steadfit.base.genes import about_genes
from steadfit.base.labels import is_declared
from steadfit.base.matrix import ALL, read
from steadfit.base.missing import MISSING_TEXT
from steadfit.base.words import listing
from steadfit.io import limits
from steadfit.io.grid import Grid
from steadfit.io.source import Source, reading

_locks: dict[int, threading.Lock] = {}  # by process, so that a fork inherits none that is held


@dataclass(frozen=True)
class StoredMatrix:
    """The matrix at `key`, dense or sparse as stored. Each read opens the file.

    A sparse matrix can be read from disk only along the axis it was compressed on. For blocks
    along the other, each process loads it once.
    """

    path: Path
    key: str
    shape: tuple[int, int]
    dtype: np.dtype
    compressed_axis: int | None
    nnz: int | None = None

    def __getitem__(self, key: tuple[slice, slice]) -> Any:
        axis = self.compressed_axis
        share = [len(range(n)[part]) / n for part, n in zip(key, self.shape, strict=True)]
        with reading(self.path, "AnnData"):
            if axis is None:
                with _open(self.path) as file:
                    return file[self.key][key]
            if share[axis] > max(share[1 - axis], 0.5):
                with _locks.setdefault(os.getpid(), threading.Lock()):
                    matrix = _loaded(self, self.path.stat().st_mtime_ns)
                return read(matrix, *key)
            part = self.along_axis(key[axis])
            return part if share[1 - axis] == 1 else part[(ALL, key[1]) if axis == 0 else key[0]]

    def along_axis(self, span: slice) -> Any:
        """Whole rows of a CSR matrix, or whole columns of a CSC one."""
        import scipy.sparse

        axis = self.compressed_axis or 0
        start, stop, _ = span.indices(self.shape[axis])
        with _open(self.path) as file:
            stored = file[self.key]
            ends = stored["indptr"][start : stop + 1]
            values, places = (stored[name][ends[0] : ends[-1]] for name in ("data", "indices"))
        shape = stop - start, self.shape[1 - axis]
        part = scipy.sparse.csr_matrix((values, places, ends - ends[0]), shape)
        part.check_format()  # SciPy's own code trusts the indices
        return part.T if axis else part


@functools.lru_cache(maxsize=1)
def _loaded(matrix: StoredMatrix, version: int) -> Any:
    by_rows = matrix.compressed_axis == 0
    advice = f"Save it again after adata.X = adata.X.{'tocsc' if by_rows else 'tocsr'}()."
    stored = matrix.nnz or 0
    limits.check_limit(matrix.path, stored, limits.MOST_SPARSE_VALUES, "values to reorder", advice)
    loaded = matrix.along_axis(ALL).tocsr()
    loaded.sort_indices()  # so that its columns are quick to read too
    return loaded


def open_h5ad(source: Source) -> Grid:
    path, anndata = source.path, import_extra("anndata.io", "omics", "Reading .h5ad files")
    with reading(path, "AnnData"), _open(path) as file:
        if "obs" not in file or "var" not in file:
            raise InputError(
                f"'{path.name}' is HDF5, but not AnnData with X, obs and var. If it is from 10x, "
                "give its Matrix Market folder, or convert it with scanpy.read_10x_h5."
            )
        keys = {"X": "X", "raw": "raw/X"} | {x: f"layers/{x}" for x in file.get("layers", ())}
        keys = {name: key for name, key in keys.items() if key in file}
        if (layer := source.layer or "X") not in keys:
            raise InputError(
                f"'{path.name}' has no matrix '{layer}'. Choose from {listing(list(keys))} with "
                "`layer`.",
                choices=keys,
            )
        matrix, var = (
            _matrix(path, file, keys[layer]),
            "raw/var" if keys[layer] == "raw/X" else "var",
        )
        cells, genes = (anndata.read_elem(file[part]) for part in ("obs", var))
        if not (isinstance(cells, pd.DataFrame) and isinstance(genes, pd.DataFrame)):
            raise InputError(f"'{path.name}' is in an old layout. Save it again with anndata.")
    for name, column in cells.items():
        if is_declared(column):
            absent = column.cat.categories.intersection(MISSING_TEXT)
            cells[name] = column.cat.remove_categories(absent)
    storage = "dense" if matrix.compressed_axis is None else "sparse"
    decisions = [f"AnnData, {storage}, left on disk"]
    remarks = []
    if others := [name for name in keys if name != layer]:
        remarks.append(f"The matrix is '{layer}'. `layer` can choose {listing(others)} instead.")
    names = [str(name) for name in genes.index]
    about = about_genes(names, genes)
    grid = Grid(path, names, matrix, {}, decisions, remarks, cells.index, cells, about)
    return grid.with_distinct_names(genes=True)


def _matrix(path: Path, file: Any, key: str) -> StoredMatrix:
    stored, attributes = file[key], file[key].attrs
    if hasattr(stored, "dtype"):
        return StoredMatrix(path, key, stored.shape, stored.dtype, None)
    layout = attributes.get("encoding-type", attributes.get("h5sparse_format"))
    rows, columns = map(int, attributes.get("shape", attributes.get("h5sparse_shape")))
    axis = ["csr", "csc"].index(np.asarray(layout, "U3").item())
    return StoredMatrix(path, key, (rows, columns), stored["data"].dtype, axis, len(stored["data"]))


def _open(path: Path) -> Any:
    return import_extra("h5py", "omics", "Reading .h5ad files").File(path, "r")
