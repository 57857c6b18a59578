"""A regression's data, checked row by row. Every family starts here."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, as_series, row_label
from steadfit.base.errors import InputError, column_error
from steadfit.base.features import Features, as_features, check_rows, subject_labels, table_numbers
from steadfit.base.frames import as_native
from steadfit.base.magnitudes import LEAST, refuse_unsquarable
from steadfit.base.matrix import dense, is_dask_array, is_sparse, read, spans
from steadfit.base.predictor import BLOCK_CELLS
from steadfit.base.seeds import stream
from steadfit.base.words import counted
from steadfit.stats.folds import fold_count, shuffled_folds

INTERCEPT = "(intercept)"
CELLS_FOR_SIZE = 1 << 14
"""The first cells of X show whether a column may be too small to square."""


@dataclass(frozen=True, eq=False)
class Data:
    """`response` has a column for each of `outputs`, and `single` says that y was a vector.

    With `counts`, a weight is the number of times that its row was observed. `subjects` says
    which rows stay together in any fold.
    """

    features: Features
    response: np.ndarray
    outputs: tuple[str, ...]
    single: bool
    weights: np.ndarray | None
    intercept: bool
    counts: bool
    subjects: np.ndarray | None

    @staticmethod
    def of(
        X: Any, y: Any, sample_weight: Any, intercept: bool, counts: bool, subject: Any = None
    ) -> "Data":
        features = as_features(X)
        _refuse_tiny_columns(features)
        response = _responses(as_native(y), features)
        weights = _row_weights(features, sample_weight)
        counts = counts and weights is not None
        return Data(features, *response, weights, intercept, counts, _subjects(features, subject))

    def fold_count(self, folds: int) -> int:
        """No more than there are rows, or subjects."""
        if self.subjects is None:
            return fold_count(folds, self.rows)
        if (count := len(np.unique(self.subjects[self.precisions > 0]))) < 2:
            raise InputError(
                "Cross-validation by `subject` needs 2 subjects or more, and there is 1."
            )
        return min(folds, count)

    @property
    def rows(self) -> int:
        """The rows that take part."""
        return len(self.response) if self.weights is None else int(np.count_nonzero(self.weights))

    @property
    def n(self) -> float:
        """The sample size."""
        return float(self.precisions.sum()) if self.counts else self.rows

    @property
    def precisions(self) -> np.ndarray:
        """What each row's squared error is weighted by."""
        return np.ones(len(self.response)) if self.weights is None else self.weights

    @property
    def terms(self) -> list[str]:
        return ([INTERCEPT] if self.intercept else []) + self.features.labels()

    @property
    def notes(self) -> tuple[str, ...]:
        if unused := len(self.response) - self.rows:
            note = f"{counted(unused, 'row')} of weight 0 took no part in the fit."
            return *self.features.notes, note
        return self.features.notes


def missing_cell(name: str, rows: pd.Index | None, row: int, value: float) -> InputError:
    if not np.isnan(value):
        return column_error(
            name,
            f", {row_label(rows, row)}: the value is infinite. Fill it in, or leave the row out.",
        )
    return InputError(
        f"Column '{name}', {row_label(rows, row)}: the value is missing. Fill it in, leave out "
        "all such rows with `incomplete='drop'`, or fill the predictors by their means with "
        "`incomplete='impute'`.",
        column=name,
        choices=("drop", "impute"),
    )


def bad_cell(features: Features) -> InputError:
    """The first cell of X that is not a number, or else its largest column."""
    largest = _largest_values(features)
    name = features.labels([int(largest.argmax())])[0]
    return column_error(name, " is too large to square. Change its units.")


def _largest_values(features: Features) -> np.ndarray:
    """Each column's greatest magnitude. A cell that is no number is refused."""
    n, p = features.shape
    largest = np.zeros(p)
    for rows in spans(n, max(1, BLOCK_CELLS // p)):
        block = dense(read(features.values, rows)).astype(float)
        if len(bad := np.argwhere(~np.isfinite(block))):
            row, column = bad[0]
            name = features.labels([column])[0]
            raise missing_cell(name, features.rows, rows.start + row, block[row, column])
        largest = np.maximum(largest, np.abs(block).max(axis=0))
    return largest


def _refuse_tiny_columns(features: Features) -> None:
    X, p = features.values, features.shape[1]
    if X.dtype.kind != "f" or X.dtype.itemsize < 8:
        return
    rows = max(2, CELLS_FOR_SIZE // p)
    sizes = np.abs(X.data if is_sparse(X) else dense(read(X, slice(rows))))
    if ((sizes > 0) & (sizes < LEAST)).any():
        refuse_unsquarable(_largest_values(features)[None], lambda j: features.labels([j])[0])


def _responses(y: Any, features: Features) -> tuple[np.ndarray, tuple[str, ...], bool]:
    """A copy of y as n × k, the targets' names, and whether y was a vector."""
    if y is None:
        raise InputError("The response y is missing.")
    if not isinstance(y, pd.Series | pd.DataFrame):
        try:
            y = dense(as_native(y.compute()) if is_dask_array(y) else y)
        except ValueError:
            raise InputError("The rows of y differ in length.") from None
    if y.ndim not in (1, 2) or 0 in y.shape[1:]:
        raise InputError(f"y must be one column or several, but has shape {y.shape}.")
    check_rows(features, y, "y")
    names: tuple[str, ...]
    if isinstance(y, np.ndarray):
        names = ("y",) if y.ndim == 1 else tuple(f"y{j}" for j in range(y.shape[1]))
        Y = y.reshape(len(y), -1)
        Y = Y if Y.dtype.kind in "bf" else table_numbers(pd.DataFrame(Y, columns=names))
    elif isinstance(y, pd.Series):
        y = as_series(y, "y")
        names, Y = (str(y.name),), as_numbers(y)[:, None]
    else:
        names, Y = tuple(map(str, y.columns)), table_numbers(y)
    Y = np.array(Y, dtype=float, order="C")
    refuse_unsquarable(Y, names.__getitem__)
    if not np.isfinite(Y).all():
        row, target = np.argwhere(~np.isfinite(Y))[0]
        raise missing_cell(names[target], getattr(y, "index", features.rows), row, Y[row, target])
    return Y, names, y.ndim == 1


def numbers(name: str, values: Any, *, infinite: bool = False) -> np.ndarray:
    """A float64 copy with no missing value."""
    try:
        array = np.array(dense(values) if is_sparse(values) else as_native(values))
        array = array.astype(float, casting="same_kind" if array.dtype.kind == "c" else "unsafe")
    except (TypeError, ValueError):
        raise InputError(f"`{name}` must hold real numbers only.") from None
    if (np.isnan(array) if infinite else ~np.isfinite(array)).any():
        raise InputError(f"`{name}` has a missing or infinite value.")
    return array


def positive_by_row(name: str, values: Any, features: Features, *, zero: bool) -> np.ndarray:
    column = as_series(values, name)
    check_rows(features, values, name)
    vector = np.array(as_numbers(column))
    if (bad := ~np.isfinite(vector) | (vector < 0 if zero else vector <= 0)).any():
        row = int(bad.argmax())
        if not np.isfinite(vector[row]):
            raise missing_cell(str(column.name), column.index, row, vector[row])
        rule = "a weight must be 0 or more" if zero else "a variance must be above 0"
        raise column_error(
            column.name,
            f", {row_label(column.index, row)}: the value is {vector[row]:g}, but {rule}.",
        )
    refuse_unsquarable(vector[:, None], lambda _: column.name)
    return vector


def _row_weights(features: Features, sample_weight: Any) -> np.ndarray | None:
    """A copy of the weights, each 0 or more, and not all 0."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(features.shape[0], sample_weight)
    weights = positive_by_row("sample_weight", sample_weight, features, zero=True)
    if not weights.any():
        raise InputError("Every weight is zero: at least one row must have a positive weight.")
    return weights


def with_mean_of_one(features: Features, sample_weight: Any) -> np.ndarray | None:
    """Among the rows that take part."""
    weights = _row_weights(features, sample_weight)
    return None if weights is None else weights / weights[weights > 0].mean()


def _subjects(features: Features, subject: Any) -> np.ndarray | None:
    if subject is None:
        return None
    column, (codes, _, _) = subject_labels(features, subject)
    if (codes < 0).any():
        raise missing_cell(str(column.name), column.index, int(codes.argmin()), np.nan)
    return codes


def assign_folds(
    weights: np.ndarray, subjects: np.ndarray | None, folds: int, seed: int
) -> np.ndarray:
    """Each row's fold, at random, with a subject's rows together. Rows of weight 0 are in none."""
    fold, used = np.full(len(weights), -1, dtype=np.int32), weights > 0
    own = (
        np.arange(used.sum())
        if subjects is None
        else np.unique(subjects[used], return_inverse=True)[1]
    )
    fold[used] = shuffled_folds(own.max() + 1, folds, stream(seed))[own]
    return fold
