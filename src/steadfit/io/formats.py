"""Which reader a file needs. Its first bytes say; names are often wrong."""

import zipfile

from steadfit.base.errors import InputError
from steadfit.io import gct, geo, plink
from steadfit.io.arrays import is_zarr, open_npy, open_zarr
from steadfit.io.delimited import TextTable, open_delimited
from steadfit.io.grid import Grid
from steadfit.io.h5ad import open_h5ad
from steadfit.io.parquet import holds_parquet, open_parquet
from steadfit.io.source import Source, reading
from steadfit.io.statistical import open_statistical, statistical_kind
from steadfit.io.tenx import matrix_in, open_matrix_market
from steadfit.io.text import first_bytes
from steadfit.io.typed import TypedTable
from steadfit.io.unread import refuse_unread

Opened = TextTable | TypedTable | Grid


def open_table(source: Source) -> Opened:
    path, suffix = source.path, source.path.suffix.lower()
    start = b""
    if not path.is_dir():
        refuse_unread(path)
        with path.open("rb") as file:
            start = file.read(512)
    if start.startswith(b"\x89HDF"):
        return open_h5ad(source)
    if source.layer is not None:
        raise InputError(f"`layer` is for .h5ad files, and '{path.name}' is none. Leave it out.")
    if path.is_dir():
        return _open_folder(source)
    if start.startswith(b"\xd0\xcf\x11\xe0") or (
        start.startswith(b"PK\3\4") and _is_workbook(source)
    ):
        from steadfit.io.workbook import open_workbook

        return open_workbook(source)
    if start.startswith(b"PAR1\x15") or suffix == ".parquet":
        return open_parquet(source)
    if start.startswith(b"\x93NUMPY"):
        return open_npy(source)
    if kind := statistical_kind(start, suffix):
        return open_statistical(source, kind)
    if suffix == ".bed":
        return plink.open_plink(source)
    refuse_unread(path, start := first_bytes(path))
    if start.startswith(b"%%MatrixMarket"):
        return open_matrix_market(source, path)
    return open_delimited(source)


def _open_folder(source: Source) -> Opened:
    if is_zarr(source.path):
        return open_zarr(source)
    if matrix := matrix_in(source.path):
        return open_matrix_market(source, matrix)
    if holds_parquet(source.path):
        return open_parquet(source)
    raise InputError(
        f"Cannot read '{source.path}': it is a folder, and no zarr array, Parquet dataset or 10x "
        "matrix. Name a file."
    )


def _is_workbook(source: Source) -> bool:
    with reading(source.path, "a workbook or zip file"), zipfile.ZipFile(source.path) as archive:
        names = [name.lower() for name in archive.namelist()]
    return "content.xml" in names or any(name.endswith("workbook.xml") for name in names)


def read_grid(source: Source) -> Grid:
    """The file's table, with its row names found and the user's missing codes applied."""
    with reading(source.path):
        table = open_table(source)
        grid = table if isinstance(table, Grid) else table.grid()
        if isinstance(table, TextTable) and table.kind is not None:
            turned = {"GEO": geo, "GCT": gct}[table.kind].samples_in_rows(grid, table.above)
            grid = turned.with_distinct_names(genes=True)
        elif plink.is_recoded(grid):
            grid = plink.with_samples_apart(grid)
        return grid.tidied().with_missing(source.codes.numbers)
