"""One column of a user's table, and the numbers in it."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from steadfit.base.errors import InputError, column_error
from steadfit.base.frames import as_native
from steadfit.base.magnitudes import EXACT_INTEGERS, refuse_rounding
from steadfit.base.matrix import is_dask_array
from steadfit.base.missing import MISSING_TEXT
from steadfit.base.numerals import parse_cells

SHEET_ERROR = "#[A-Z/0]+[!?]"
ROW_NUMBER = "row number"
"""The name of an index that keeps the rows' numbers from 1, after some have been left out."""


def row_label(index: pd.Index | None, position: int) -> str:
    """A row as its user knows it: by name, or counted from 1 below the header."""
    if index is None or isinstance(index, pd.RangeIndex):
        return f"row {position + 1}"
    if index.name == ROW_NUMBER:
        return f"row {index[position]}"
    return f"row {position + 1} ('{index[position]}')"


def row_names(index: pd.Index | None, positions: np.ndarray) -> Any:
    """For a table: these rows' own names, or else their numbers from 1."""
    if index is None or isinstance(index, pd.RangeIndex):
        return positions + 1
    return index.to_flat_index()[positions]


def as_series(values: Any, name: str) -> pd.Series:
    """A vector, or a table of one column, as a Series."""
    values = as_native(values)
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series):
        return values if values.name is not None else values.rename(name)
    if isinstance(values, pd.api.extensions.ExtensionArray | pd.Index):
        return pd.Series(values, name=name)
    values = values.compute() if is_dask_array(values) else values
    array = np.asarray(as_native(values), dtype=None if hasattr(values, "dtype") else object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must be one column of values, but has shape {array.shape}.")
    return pd.Series(array, name=name, copy=False).infer_objects()


def is_missing(column: pd.Series) -> np.ndarray:
    missing = column.isna().to_numpy()
    if column.dtype.kind in "biuf":
        return missing
    return missing | column.astype(str).str.strip().isin(MISSING_TEXT).to_numpy()


def parse_numbers(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The column as float64, and which cells hold something that is no number (NaN there).

    Text is read as it is in a file, except that a comma is not: no file says what it means.
    """
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan), np.zeros(len(column), bool)
    texts = [str(cell).strip().encode(errors="replace") for cell in column]
    cells = pa.array([None if b"," in text else text for text in texts], pa.string())
    values = np.array(parse_cells(cells, ".")[0])
    return values, np.isnan(values) & ~is_missing(column)


def holds_words(column: pd.Series) -> bool:
    """Text, unless its numbers suggest a number column with spoiled cells, such as '<0.01'."""
    numbers, is_text = parse_numbers(column)
    return bool(is_text.any() and np.isnan(numbers).all())


def as_numbers(column: pd.Series) -> np.ndarray:
    """The column as float64, with NaN where missing. Text in it is refused by row."""
    if column.dtype.kind == "c":
        raise column_error(column.name, " holds complex numbers. Give real parts, or moduli.")
    values, is_text = parse_numbers(column)
    if is_text.any():
        refuse_errors(column)
        row = int(is_text.argmax())
        raise column_error(
            column.name,
            f", {row_label(column.index, row)}: '{column.iloc[row]}' is not "
            "a number. Correct the cell, or leave it empty if the value is missing.",
        )
    if column.dtype.kind != "f" and (np.abs(values) > EXACT_INTEGERS).any():
        whole = pd.to_numeric(column[~np.isnan(values)].astype(str), errors="coerce")
        refuse_rounding(np.asarray(whole.tolist())[:, None], lambda _: column.name)
    return values


def refuse_errors(column: pd.Series) -> None:
    """A spreadsheet's error, such as #DIV/0!, is neither a number nor a label."""
    if (failed := column.astype(str).str.fullmatch(SHEET_ERROR).to_numpy(bool)).any():
        row = int(failed.argmax())
        raise column_error(
            column.name,
            f", {row_label(column.index, row)}: '{column.iloc[row]}' is not a number or a label, "
            "but a formula that failed or was never calculated. Open the file in a spreadsheet, "
            "correct the cell if it shows an error, and save it.",
        )
