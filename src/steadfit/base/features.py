"""A matrix of features with its labels, and the recipe that rebuilds it from new data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import (
    as_labels,
    as_numbers,
    is_categorical,
    is_missing,
    parse_numbers,
    row_label,
)
from steadfit.base.errors import InputError, column_error
from steadfit.base.matrix import Matrix, is_sparse, take_columns
from steadfit.base.names import find_columns, fold_label, looks_like_id
from steadfit.base.words import listing

MOST_CATEGORIES = 1000


@dataclass(frozen=True, eq=False)
class Features:
    """Numbers plus names: wide data never becomes a DataFrame.

    `values` keeps its dtype and storage (see `base.matrix`). A text column with K levels becomes
    K − 1 indicators named "column=level", and `categories` holds its levels, the baseline first.
    """

    values: Matrix
    names: Sequence[str] | None = None
    rows: pd.Index | None = None
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    index: pd.Index | None = None  # of the DataFrame, if it came from one

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def labels(self, columns: Any = None) -> list[str]:
        """The names of some columns, or of all. Unnamed ones are x0, x1, … by position."""
        columns = range(self.shape[1]) if columns is None else columns
        return [f"x{j}" if self.names is None else self.names[j] for j in columns]

    def schema(self, columns: Any = None) -> "Schema":
        """How to find these columns, or all, in new data."""
        positions = tuple(range(self.shape[1]) if columns is None else map(int, columns))
        names = None if self.names is None else tuple(self.labels(positions))
        used = set(names or ())
        categories = {
            column: levels
            for column, levels in self.categories.items()
            if used.intersection(_indicator_names(column, levels))
        }
        return Schema(names, positions, self.shape[1], categories)


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns that a model uses: by name if both sides have names, else by position."""

    names: tuple[str, ...] | None
    positions: tuple[int, ...]
    width: int
    categories: dict[str, tuple[str, ...]]

    def select(self, data: Any) -> Matrix:
        """The model's columns of new data, in the model's order."""
        if self.names is not None and isinstance(data, pd.DataFrame):
            return self._select_from_table(self.names, data)
        features = as_features(data)
        if self.names is not None and features.names is not None:
            return take_columns(features.values, find_columns(self.names, features.names))
        if features.shape[1] != self.width:
            raise InputError(
                f"The model was fitted on {self.width:,} columns, but the new data has "
                f"{features.shape[1]:,}. Without names, columns are matched by position."
            )
        if self.positions == tuple(range(self.width)):
            return features.values
        return take_columns(features.values, list(self.positions))

    def _select_from_table(self, names: tuple[str, ...], table: pd.DataFrame) -> np.ndarray:
        coded: dict[str, np.ndarray] = {}
        for name, levels in self.categories.items():
            column = table.iloc[:, find_columns([name], table.columns)[0]]
            coded |= _indicators(column, name, levels)
        plain = [place for place, name in enumerate(names) if name not in coded]
        if list(map(str, table.columns)) == list(names):
            found = plain
        else:
            found = find_columns([names[place] for place in plain], table.columns)
        selected = np.empty((len(table), len(names)))
        selected[:, plain] = table_numbers(table.iloc[:, found])
        for place, name in enumerate(names):
            if name in coded:
                selected[:, place] = coded[name]
        return selected


def table_numbers(table: pd.DataFrame) -> np.ndarray:
    """A table of number columns as float64, with NaN where missing. Text is refused by cell."""
    if plainly_numeric(table):
        return table.to_numpy(dtype=float)
    return np.column_stack([as_numbers(column) for _, column in table.items()])


def as_features(data: Any) -> Features:
    """Check and label an array, a DataFrame, a sparse matrix or a matrix on disk."""
    if isinstance(data, pd.Series):
        data = data.to_frame()
    if isinstance(data, Features):
        features = data
    elif isinstance(data, pd.DataFrame):
        features = _from_table(data)
    else:
        features = Features(_as_matrix(data))
    if 0 in features.shape:
        rows, columns = features.shape
        raise InputError(f"The data has {rows} rows and {columns} feature columns: nothing to fit.")
    return features


def check_rows(features: Features | pd.Index, values: Any, name: str) -> None:
    """Refuse a companion of X that has another length, or the same rows in another order."""
    if len(values) != features.shape[0]:
        raise InputError(f"X has {features.shape[0]:,} rows, but {name} has {len(values):,}.")
    ours = features if isinstance(features, pd.Index) else features.index
    theirs = values.index if isinstance(values, pd.Series | pd.DataFrame) else None
    if ours is None or theirs is None or ours.equals(theirs):
        return
    if ours.is_unique and theirs.is_unique and ours.isin(theirs).all():
        raise InputError(
            f"X and {name} have the same row labels in different orders. Align them, as in "
            f"{name}.loc[X.index], or pass arrays to match rows by position."
        )


def _as_matrix(data: Any) -> Matrix:
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)
    if isinstance(data, np.matrix) or not (hasattr(data, "shape") and hasattr(data, "dtype")):
        try:
            data = np.asarray(data)
        except ValueError as error:
            raise InputError("The rows of X differ in length.") from error
    if isinstance(data, np.ndarray) and data.ndim == 1:
        data = data[:, None]
    if len(data.shape) != 2:
        raise InputError(f"X must have rows and columns, but has shape {data.shape}.")
    if data.dtype.kind == "c":
        raise InputError("X holds complex numbers. Give their real parts or their moduli.")
    if is_sparse(data):
        return data if data.format in ("csr", "csc") else data.tocsr()
    if data.dtype.kind not in "biuf":
        return table_numbers(pd.DataFrame(data).add_prefix("x"))
    return data


def plainly_numeric(table: pd.DataFrame) -> bool:
    return all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in _kinds(table))


def _kinds(table: pd.DataFrame) -> set[Any]:
    kinds = table.dtypes.tolist()
    return set(kinds[:1] if kinds.count(kinds[0] if kinds else None) == len(kinds) else kinds)


def _from_table(table: pd.DataFrame) -> Features:
    names = list(map(str, table.columns.tolist()))
    rows, notes = table.index, []
    kinds = [] if plainly_numeric(table) else table.dtypes.tolist()
    special = {j for j, kind in enumerate(kinds) if kind.kind not in "biuf"}
    special |= {j for j in range(min(len(names), 50)) if looks_like_id(names[j])}
    replaced: dict[int, dict[str, np.ndarray]] = {}
    categories = {}
    for j in sorted(special):
        name, column = names[j], table.iloc[:, j]
        if _is_identifier(column):
            replaced[j] = {}
            rows = pd.Index(column) if rows is table.index else rows
            notes.append(f"Column '{name}' identifies the rows, and is not a feature.")
        elif column.dtype.kind in "mM":
            raise column_error(
                name, " holds dates or times. Turn it into a number, or leave it out."
            )
        elif is_categorical(column):
            levels = categories[name] = _levels(column)
            replaced[j] = _indicators(column, name, levels)
            notes.append(
                f"Column '{name}' holds categories, coded 0/1 against '{levels[0]}': "
                f"{listing(levels[1:]) or 'no other occurs'}."
            )
    kept = np.delete(np.arange(len(names)), list(replaced))
    rest = table.iloc[:, kept] if replaced else table
    uniform = plainly_numeric(rest) and len(_kinds(rest)) == 1
    values = rest.to_numpy() if uniform else table_numbers(rest)
    coded = [(j, each) for j, columns in replaced.items() for each in columns.values()]
    if coded:
        places = np.searchsorted(kept, [j for j, _ in coded])
        indicators = np.column_stack([each for _, each in coded])
        values = np.insert(values.astype(float, copy=False), places, indicators, axis=1)
    for j in reversed(replaced):
        names[j : j + 1] = replaced[j]
    return Features(values, names, rows, categories, tuple(notes), table.index)


def _is_identifier(column: pd.Series) -> bool:
    """Distinct in every row, and either text or whole numbers under a name like 'id'."""
    if len(column) < 3 or not column.is_unique or column.dtype.kind in "mM":
        return False
    numbers, is_text = parse_numbers(column)
    if is_text.mean() > 0.5 and np.isnan(numbers).all():
        return len(as_labels(column)[1]) == is_text.sum()
    return looks_like_id(column.name) and bool(np.all((numbers == np.round(numbers)) | is_text))


def _levels(column: pd.Series) -> tuple[str, ...]:
    levels = tuple(map(str, as_labels(column)[1])) or ("",)
    if len(levels) > min(MOST_CATEGORIES, max(10, len(column) // 2)):
        raise column_error(
            column.name,
            f" holds {len(levels):,} different texts ({listing(levels, 3)}), "
            "too many for categories. Leave it out, or correct it if it should hold numbers.",
        )
    return levels


def _indicator_names(name: str, levels: tuple[str, ...]) -> list[str]:
    return [f"{name}={level}" for level in levels[1:]]


def _indicators(column: pd.Series, name: str, levels: tuple[str, ...]) -> dict[str, np.ndarray]:
    codes, labels = as_labels(column)
    known = {fold_label(level): code for code, level in enumerate(levels)}
    codes = np.array([*(known.get(fold_label(label), -1) for label in labels), -1])[codes]
    missing = is_missing(column)
    if (unknown := (codes < 0) & ~missing).any():
        row = int(unknown.argmax())
        raise column_error(
            name,
            f", {row_label(column.index, row)}: the model has not seen the category "
            f"'{column.iloc[row]}'. It knows {listing(levels)}.",
        )
    return {
        indicator: np.where(missing, np.nan, codes == code)
        for code, indicator in enumerate(_indicator_names(name, levels), start=1)
    }
