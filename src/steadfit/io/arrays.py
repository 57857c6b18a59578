"""Arrays that stay on disk: .npy and zarr."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from steadfit.base.errors import InputError, import_extra
from steadfit.base.matrix import Matrix
from steadfit.base.words import listing
from steadfit.io import limits
from steadfit.io.grid import Grid
from steadfit.io.source import Source, reading
from steadfit.io.typed import TypedTable, from_arrays


def open_npy(source: Source) -> Grid | TypedTable:
    """A matrix is mapped. A vector or a record array is a small table."""
    path = source.path
    with reading(path, "a .npy array"):
        with path.open("rb") as file:
            if b"|O'" in file.read(4096).partition(b"\n")[0]:
                raise InputError(
                    f"'{path.name}' holds pickled Python objects, which are unsafe to load. Save "
                    "it again as numbers or text, as in array.astype(float)."
                )
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.ndim == 1 and array.dtype.kind != "c":
            fields = {name: array[name] for name in array.dtype.names or ()} or {"x0": array}
            limits.check_shape(path, len(array), len(fields))
            native = {n: x.astype(x.dtype.newbyteorder("=")) for n, x in fields.items()}
            return from_arrays(source, ".npy", {n: pa.array(x) for n, x in native.items()})
    return _as_grid(source, array, ".npy, left on disk")


def is_zarr(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("zarr.json", ".zarray", ".zgroup"))


def open_zarr(source: Source) -> Grid:
    path = source.path
    zarr = import_extra("zarr", "cluster", "Reading zarr")
    with reading(path, "zarr"):
        array = zarr.open(zarr.storage.LocalStore(path, read_only=True), mode="r")
        if isinstance(array, zarr.Group):
            inside = [f"{path.name}/{name}" for name in sorted(array.array_keys())]
            raise InputError(
                f"'{path.name}' is a zarr group. Name one array: {listing(inside)}.", choices=inside
            )
    return _as_grid(source, array, "zarr, left on disk")


def _as_grid(source: Source, array: Matrix, decision: str) -> Grid:
    if array.ndim != 2 or array.dtype.kind not in "biuf" or 0 in array.shape:
        raise InputError(
            f"'{source.path.name}' holds {array.dtype} values in the shape {array.shape}. Save a "
            "matrix of real numbers, with a row for each sample."
        )
    return Grid(source.path, None, array, decisions=[decision])
