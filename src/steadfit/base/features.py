"""A matrix of features with its labels, and the recipe that rebuilds it from new data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from steadfit.base.coding import ID_COLUMNS, Categories, Coding, indicator
from steadfit.base.columns import as_numbers, as_series
from steadfit.base.errors import InputError
from steadfit.base.frames import as_native, is_anndata
from steadfit.base.genes import about_genes
from steadfit.base.labels import Labels, as_labels, codes_among
from steadfit.base.magnitudes import EXACT_INTEGERS, refuse_rounding
from steadfit.base.matrix import Matrix, is_sparse, take_columns
from steadfit.base.names import find_columns, fold, looks_like_id
from steadfit.base.views import with_filling


@dataclass(frozen=True, eq=False)
class Features:
    """Numbers plus names: wide data never becomes a DataFrame.

    `values` keeps its dtype and storage (see `base.matrix`). A text column with K levels becomes
    K − 1 indicators named "column=level". If that or an ID moved the columns of a user's table,
    `origins` holds each feature's place among the `given` ones. `about` has a row for each
    feature, with what its file says of it, such as a gene's symbol. `filled` has the value that
    each feature's missing cells were given, if they were.
    """

    values: Matrix
    names: Sequence[str] | None = None
    rows: pd.Index | None = None
    categories: Categories = field(default_factory=lambda: Categories({}, {}))
    notes: tuple[str, ...] = ()
    index: pd.Index | None = None  # of the DataFrame, if it came from one
    origins: np.ndarray | None = None
    given: int = 0
    about: pa.Table | None = None
    filled: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def labels(self, columns: Any = None) -> list[str]:
        """The names of some columns, or of all. Unnamed ones are x0, x1, … by position."""
        columns = range(self.shape[1]) if columns is None else columns
        return [f"x{j}" if self.names is None else self.names[j] for j in columns]

    def shown(self, columns: np.ndarray) -> list[str]:
        """For a sentence or a figure: a gene's symbol if it has one, and otherwise its name."""
        names, symbols = self.labels(columns), self.described(columns).get("symbol")
        if symbols is None:
            return names
        return [x if isinstance(x, str) else name for x, name in zip(symbols, names, strict=True)]

    def described(self, columns: np.ndarray) -> dict[str, Any]:
        """What the file says of these features, as columns of a table."""
        return (
            {}
            if self.about is None
            else dict(self.about.take(np.asarray(columns, int)).to_pandas().items())
        )

    def places(self, columns: np.ndarray) -> np.ndarray:
        """Where these features came from in the user's table."""
        return columns if self.origins is None else self.origins[columns]

    def by_column(self, values: np.ndarray, best: np.ufunc, otherwise: float) -> np.ndarray:
        """A value for each feature, as one for each column of the user's table."""
        if self.origins is None:
            return values
        found = np.full(self.given, float(otherwise))
        best.at(found, self.origins, values)
        return found

    def schema(self, columns: Any = None) -> "Schema":
        """How to find these columns, or all, in new data."""
        positions = tuple(range(self.shape[1]) if columns is None else map(int, columns))
        names = None if self.names is None else tuple(self.labels(positions))
        levels, indicators = self.categories
        if columns is not None:
            indicators = {name: indicators[name] for name in names or () if name in indicators}
            levels = {column: levels[column] for column, _ in indicators.values()}
        filled = None if self.filled is None else self.filled[list(positions)]
        return Schema(names, positions, self.shape[1], levels, indicators, filled)


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns that a model uses: by name if both sides have names, else by position."""

    names: tuple[str, ...] | None
    positions: tuple[int, ...]
    width: int
    categories: dict[str, tuple[str, ...]]
    indicators: dict[str, tuple[str, str]]
    filled: np.ndarray | None = None

    def select(self, data: Any) -> Matrix:
        """The model's columns of new data, in the model's order, and filled as the study's were."""
        X = self._columns(as_native(data))
        return X if self.filled is None else with_filling(X, self.filled)

    def _columns(self, data: Any) -> Matrix:
        data = pd.DataFrame(data) if isinstance(data, dict) else data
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
        present = set(map(fold, table.columns)) if self.categories else set()
        texts = [x for x, levels in self.categories.items() if levels[1:] or fold(x) in present]
        codes = {
            name: codes_among(table.iloc[:, j], self.categories[name])
            for name, j in zip(texts, find_columns(texts, table.columns), strict=True)
        }
        plain = [place for place, name in enumerate(names) if name not in self.indicators]
        if list(map(str, table.columns)) == list(names):
            found = plain
        else:
            found = find_columns([names[place] for place in plain], table.columns)
        selected = np.empty((len(table), len(names)))
        selected[:, plain] = table_numbers(table.iloc[:, found])
        for place, name in enumerate(names):
            if name in self.indicators:
                column, level = self.indicators[name]
                selected[:, place] = indicator(codes[column], self.categories[column].index(level))
        return selected


def table_numbers(table: pd.DataFrame) -> np.ndarray:
    """A table of number columns as float64, with NaN where missing. Text is refused by cell."""
    if plainly_numeric(table):
        values = table.to_numpy(dtype=float)
        if not any(kind.kind in "iu" for kind in _kinds(table)) or not _holds_long_numbers(values):
            return values
    return np.column_stack([as_numbers(column) for _, column in table.items()])


def _holds_long_numbers(values: np.ndarray) -> bool:
    return bool(values.size) and np.fmax.reduce(np.abs(values), axis=None) > EXACT_INTEGERS


def as_features(data: Any) -> Features:
    """Check and label an array, a table, AnnData, a sparse matrix or a matrix on disk."""
    data = as_native(data)
    if isinstance(data, pd.Series | dict):
        data = pd.DataFrame(data)
    if isinstance(data, Features):
        features = data
    elif isinstance(data, pd.DataFrame):
        features = _from_table(data)
    elif is_anndata(data):
        names, rows = list(map(str, data.var_names)), data.obs_names
        about = about_genes(names, data.var)
        features = Features(_as_matrix(data.X), names, rows, index=rows, about=about)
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


def subject_labels(features: Features, subject: Any) -> tuple[pd.Series, Labels]:
    """Each row's subject, as given and as a code."""
    if isinstance(subject, str):
        raise InputError(f"`subject` takes an ID for each row, as in X['{subject}'], not a name.")
    check_rows(features, subject, "subject")
    return (column := as_series(subject, "subject")), as_labels(column)


def _as_matrix(data: Any) -> Matrix:
    given, data = type(data).__name__, as_native(data)
    if isinstance(data, np.matrix) or not (hasattr(data, "shape") and hasattr(data, "dtype")):
        try:
            data = np.asarray(data)
        except ValueError as error:
            raise InputError("The rows of X differ in length.") from error
    if isinstance(data, np.ndarray) and data.ndim == 1:
        data = data[:, None]
    if len(data.shape) != 2:
        raise InputError(f"X must have rows and columns, but this {given} has shape {data.shape}.")
    if any(size != size for size in data.shape):
        raise InputError("The size of X is not known yet. Call X.compute_chunk_sizes() first.")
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
    special = {j for j, name in enumerate(names[:ID_COLUMNS]) if looks_like_id(name)}
    if not plainly_numeric(table):
        table = table.infer_objects()
        special |= {j for j, kind in enumerate(table.dtypes) if kind.kind not in "biuf"}
    coding = Coding.of({j: table.iloc[:, j].rename(names[j]) for j in special})
    if not coding.ids and not coding.replaced:
        return Features(_in_own_type(table), names, table.index, index=table.index)
    origins = coding.origins(table.shape)
    if coding.replaced:
        values, plain = np.empty((len(table), len(origins))), ~np.isin(origins, coding.replaced)
        values[:, plain] = table_numbers(table.iloc[:, origins[plain]])
        coding.fill(values, origins)
    else:
        values = _in_own_type(table.iloc[:, origins])
    named, categories = coding.name(names, origins)
    rows = pd.Index(next(iter(coding.ids.values()))) if coding.ids else table.index
    notes = tuple(coding.notes)
    return Features(values, named, rows, categories, notes, table.index, origins, len(names))


def _in_own_type(table: pd.DataFrame) -> np.ndarray:
    if not (plainly_numeric(table) and len(_kinds(table)) == 1):
        return table_numbers(table)
    refuse_rounding(values := table.to_numpy(), lambda j: table.columns[j])
    return values
