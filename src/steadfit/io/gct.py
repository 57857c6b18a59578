"""GCT 1.3: genes in rows. Its second line counts the columns and rows that are annotations."""

from dataclasses import replace

from steadfit.base.errors import InputError
from steadfit.io.grid import Grid
from steadfit.io.transposing import transposed

_UNKNOWN = ("na", "-666")


def samples_in_rows(grid: Grid, above: list[list[str]]) -> Grid:
    """`above` holds the cells of the lines above the genes."""
    genes, samples, first = int(above[1][0]), int(above[1][1]), 1 + int(above[1][2])
    if grid.shape != (genes, first + samples):
        raise InputError(
            f"Line 2 of '{grid.path.name}' gives {genes:,} genes and {samples:,} samples, but the "
            f"table has {grid.shape[0]:,} and {grid.shape[1] - first:,}. Correct the line."
        )
    described = {
        name: {sample: cell for sample, cell in cells.items() if cell not in _UNKNOWN}
        for name, cells in grid.described.items()
    }
    grid = replace(grid, decisions=["GCT 1.3"], described=described)
    return transposed(grid, list(range(first, grid.shape[1])), name_column=0)
