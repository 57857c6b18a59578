"""A file as a DataFrame."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from steadfit.base.columns import MISSING_TEXT
from steadfit.base.errors import InputError
from steadfit.base.files import PathLike


def read_table(
    path: PathLike,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    missing: Sequence[object] | None = None,
) -> pd.DataFrame:
    path = Path(path)
    if not path.is_file():
        raise InputError(f"Cannot read '{path}': there is no such file.")
    codes = [*MISSING_TEXT, *map(str, missing or ())]
    table = pd.read_csv(
        path, encoding=encoding, decimal=decimal or ".", na_values=codes, low_memory=False
    )
    if table.columns[0] == "Unnamed: 0":
        table = table.set_index("Unnamed: 0").rename_axis(None)
    table.attrs["notes"] = (f"Read {path.name}: {len(table)} rows, {table.shape[1]} columns.",)
    return table
