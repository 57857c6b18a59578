"""10x Genomics counts: a Matrix Market file, with its barcodes and features beside it."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.genes import about_genes
from steadfit.io import limits
from steadfit.io.grid import Grid
from steadfit.io.source import Source, reading
from steadfit.io.text import open_bytes, read_text


def matrix_in(folder: Path) -> Path | None:
    found = [*folder.glob("*.mtx"), *folder.glob("*.mtx.gz")]
    return found[0] if len(found) == 1 else None


def open_matrix_market(source: Source, path: Path) -> Grid:
    cells, genes = (_beside(source, path, *x) for x in (["barcodes"], ["features", "genes"]))
    counts = _counts(path, len(genes), len(cells))
    names, index = [row[0] for row in genes], pd.Index([row[0] for row in cells], name="barcode")
    about = about_genes(names, pd.DataFrame({"symbol": [row[:2][-1] for row in genes]}))
    decisions = ["10x Matrix Market", "features in rows"]
    none = pd.DataFrame(index=index)
    grid = Grid(source.path, names, counts, {}, decisions, (), index, none, about)
    return grid.with_distinct_names(genes=True)


def _counts(path: Path, genes: int, cells: int) -> Any:
    """Cells by genes. SciPy's own reader can abort the process when it is given a stream."""
    import scipy.sparse

    with open_bytes(path) as (stream, _), reading(path, "Matrix Market"):
        if not re.search(rb"(?i)coordinate\s+(?:integer|real)\s+general", stream.readline(200)):
            raise InputError(f"'{path.name}' is no sparse matrix of counts. Save it as .h5ad.")
        lines = iter(lambda: stream.readline(limits.MOST_LINE_CHARACTERS), b"")
        rows, columns, stored = map(int, next(x for x in lines if x[:1] not in b"%\r\n").split())
        if (rows, columns) != (genes, cells):
            raise InputError(
                f"'{path.name}' is {rows:,} × {columns:,}, but {genes:,} features and {cells:,} "
                "barcodes are listed beside it. Do the three files belong together?"
            )
        limits.check_limit(path, stored, limits.MOST_SPARSE_VALUES, "values", "Save it as .h5ad.")
        kinds = {0: np.int32, 1: np.int32, 2: float}
        table = pd.read_csv(stream, sep=r"\s+", header=None, dtype=kinds, nrows=stored + 1)
        if table.shape != (stored, 3) or table[2].hasnans:
            raise ValueError(f"it does not hold the {stored:,} values that it says")
        return scipy.sparse.csc_matrix((table[2], (table[1] - 1, table[0] - 1)), (cells, genes))


def _beside(source: Source, matrix: Path, *kinds: str) -> list[list[str]]:
    """The lines of a list whose name has the matrix's prefix, as in GSM1_barcodes.tsv.gz."""
    prefix = re.sub(r"(?:matrix)?\.mtx.*", "", matrix.name)
    names = [f"{prefix}{kind}.tsv{packed}" for kind in kinds for packed in ("", ".gz")]
    for path in filter(Path.is_file, map(matrix.with_name, names)):
        text = read_text(path, source.encoding, limits.MOST_LINE_CHARACTERS * 2)
        return [line.split("\t") for line in text.splitlines() if line.strip()]
    raise InputError(
        f"'{matrix.name}' is a Matrix Market file, which has no names. It needs its barcodes and "
        f"features in the same folder, and '{names[0]}' is not there."
    )
