"""A file as a DataFrame."""

from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import row_label
from steadfit.base.files import PathLike
from steadfit.base.labels import with_case_settled
from steadfit.base.options import documented
from steadfit.io.formats import read_grid
from steadfit.io.grid import Grid
from steadfit.io.options import ReadOptions
from steadfit.io.source import Source, local_path, reading


@documented(ReadOptions)
def read_table(
    path: PathLike,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    missing: Any = None,
    letter_case: str | None = None,
    layer: str | None = None,
) -> pd.DataFrame:
    """Read text, Excel, SPSS, Stata, Parquet or an array. Row names become the index.

    Every option is worked out from the file if not given. `table.attrs["notes"]` says what was
    read and what was decided, and `table.attrs["codebook"]` holds any value labels.
    """
    source = Source(path=local_path(path), **vars(ReadOptions.among(locals())))
    grid = read_grid(source).with_distinct_names()
    with reading(source.path):
        table = grid.frame()
    if letter_case is not None:
        for j in np.flatnonzero([kind.kind == "O" for kind in table.dtypes]).tolist():
            table.isetitem(j, with_case_settled(table.iloc[:, j], source.letter_case))
    table.attrs["notes"] = (*grid.notes(), *_spoiled_columns(grid)[:3])
    if grid.codebook:
        table.attrs["codebook"] = grid.codebook
    return table


def _spoiled_columns(grid: Grid) -> list[str]:
    """A word on number columns that hold some text. Using one is an error; having one is not."""
    notes = []
    for j, cells in list(grid.others.items())[:100]:
        is_text = grid.is_text(j)
        if is_text.any() and not np.isnan(grid.numbers[:, j]).all():
            row = int(is_text.argmax())
            notes.append(
                f"Column '{grid.name(j)}' is text, because {row_label(grid.rows, row)} holds "
                f"'{cells[row].as_py()}'."
            )
    return notes
