"""One column of a user's table, as numbers or as labels."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from steadfit.base.errors import InputError, column_error
from steadfit.base.missing import MISSING_TEXT
from steadfit.base.names import fold_label
from steadfit.base.numerals import parse_cells


def row_label(index: pd.Index | None, position: int) -> str:
    """A row as its user knows it: by name, or counted from 1 below the header."""
    if index is None or isinstance(index, pd.RangeIndex):
        return f"row {position + 1}"
    return f"row {position + 1} ('{index[position]}')"


def row_names(index: pd.Index | None, positions: np.ndarray) -> Any:
    """For a table: these rows' own names, or else their numbers from 1."""
    if index is None or isinstance(index, pd.RangeIndex):
        return positions + 1
    return index.to_flat_index()[positions]


def as_series(values: Any, name: str) -> pd.Series:
    """A vector, or a table of one column, as a Series."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series):
        return values if values.name is not None else values.rename(name)
    if isinstance(values, pd.Categorical | pd.Index):
        return pd.Series(values, name=name)
    array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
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


def is_categorical(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) or holds_words(column)


def as_numbers(column: pd.Series) -> np.ndarray:
    """The column as float64, with NaN where missing. Text in it is refused by row."""
    values, is_text = parse_numbers(column)
    if is_text.any():
        row = int(is_text.argmax())
        raise column_error(
            column.name,
            f", {row_label(column.index, row)}: '{column.iloc[row]}' is not "
            "a number. Correct the cell, or leave it empty if the value is missing.",
        )
    return values


def as_labels(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Codes (−1 where missing) and the sorted distinct labels.

    Labels that differ only in spaces, letter case or a last full stop are one, as most often spelt.
    """
    if column.dtype.kind in "biuf":
        codes, numbers = pd.factorize(column, sort=True)
        return codes, numbers.tolist()
    codes, spellings = pd.factorize(column.astype(object).mask(is_missing(column)))
    uses = np.bincount(codes[codes >= 0], minlength=len(spellings))
    chosen: dict[str, Any] = {}
    for spelling in spellings[np.argsort(-uses, kind="stable")]:
        label = spelling.strip() if type(spelling) is str else spelling
        chosen.setdefault(fold_label(spelling), label)
    textual = any(isinstance(label, str) for label in chosen.values())
    labels = sorted(chosen.values(), key=str if textual else None)
    place = {fold_label(label): code for code, label in enumerate(labels)}
    return np.array([*(place[fold_label(each)] for each in spellings), -1])[codes], labels
