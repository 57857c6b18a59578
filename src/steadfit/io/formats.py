"""Which reader a file needs. Its first bytes say; names are often wrong."""

import zipfile

from steadfit.base.errors import InputError
from steadfit.io.arrays import open_npy, open_zarr
from steadfit.io.delimited import TextTable, open_delimited
from steadfit.io.geo import samples_in_rows
from steadfit.io.grid import Grid
from steadfit.io.h5ad import open_h5ad
from steadfit.io.plink import open_plink
from steadfit.io.source import Source, reading
from steadfit.io.typed import TypedTable, open_parquet, open_statistical

_NOT_READ = {
    (".rds", ".rdata", ".rda"): "In R, save the table with write.csv.",
    (".pkl", ".pickle", ".joblib"): "Pickles are unsafe to load. Save it as Parquet or .npy.",
    (".npz",): "Save the one array with numpy.save.",
    (".feather", ".arrow"): "Save it as Parquet.",
    (".xlsb", ".numbers"): "Save it as .xlsx.",
    (".json", ".jsonl", ".xml", ".html", ".pdf", ".docx", ".mat"): "Save the table as CSV.",
}


def open_table(source: Source) -> TextTable | TypedTable | Grid:
    path, suffix = source.path, source.path.suffix.lower()
    if path.is_dir():
        return open_zarr(source)
    for suffixes, advice in _NOT_READ.items():
        if suffix in suffixes:
            raise InputError(
                f"Cannot read '{path.name}': {suffix} is not a data format here. {advice}"
            )
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"\xd0\xcf\x11\xe0") or (
        start.startswith(b"PK\3\4") and _is_workbook(source)
    ):
        from steadfit.io.workbook import open_workbook

        return open_workbook(source)
    if start.startswith(b"PAR1\x15") or suffix == ".parquet":
        return open_parquet(source)
    if start.startswith(b"\x93NUMPY"):
        return open_npy(source)
    if start.startswith(b"\x89HDF"):
        return open_h5ad(source)
    if start.startswith((b"$FL2", b"$FL3")):
        return open_statistical(source, "SPSS")
    if start.startswith(b"<stata_dta>") or suffix == ".dta":
        return open_statistical(source, "Stata")
    if suffix == ".sas7bdat":
        return open_statistical(source, "SAS")
    return open_plink(source) if suffix == ".bed" else open_delimited(source)


def _is_workbook(source: Source) -> bool:
    with reading(source.path, "a workbook or zip file"), zipfile.ZipFile(source.path) as archive:
        return not {"xl/workbook.xml", "content.xml"}.isdisjoint(archive.namelist())


def read_grid(source: Source) -> Grid:
    """The file's table, with its row names found and the user's missing codes applied."""
    with reading(source.path):
        table = open_table(source)
        grid = table if isinstance(table, Grid) else table.grid()
        if isinstance(table, TextTable) and table.geo_lines is not None:
            grid = samples_in_rows(grid, table.geo_lines).with_distinct_names(genes=True)
        return grid.tidied().with_missing(source.codes.numbers)
