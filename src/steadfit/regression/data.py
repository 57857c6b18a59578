"""What a regression takes beside X: its responses and its weights, checked row by row."""

from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, as_series, row_label
from steadfit.base.errors import InputError, column_error
from steadfit.base.features import Features, check_rows, table_numbers
from steadfit.base.matrix import dense


class MissingCellError(InputError):
    """A cell that the fit needs is empty."""


def missing_cell(name: str, rows: pd.Index | None, row: int, value: float) -> InputError:
    return (MissingCellError if np.isnan(value) else InputError)(
        f"Column '{name}', {row_label(rows, row)}: the value is "
        f"{'missing' if np.isnan(value) else 'infinite'}. Fill it in, or leave the row out.",
        column=name,
    )


def responses(y: Any, features: Features) -> tuple[np.ndarray, tuple[str, ...], bool]:
    """A copy of y as n × k, the targets' names, and whether y was a vector."""
    if y is None:
        raise InputError("The response y is missing.")
    if not isinstance(y, pd.Series | pd.DataFrame):
        y = np.ma.filled(y.astype(float), np.nan) if np.ma.isMaskedArray(y) else y
        try:
            y = dense(y)
        except ValueError:
            raise InputError("The rows of y differ in length.") from None
    if y.ndim not in (1, 2) or 0 in y.shape[1:]:
        raise InputError(f"y must be one column or several, but has shape {y.shape}.")
    check_rows(features, y, "y")
    names: tuple[str, ...]
    if isinstance(y, np.ndarray):
        names = ("y",) if y.ndim == 1 else tuple(f"y{j}" for j in range(y.shape[1]))
        Y = y.reshape(len(y), -1)
        Y = Y if Y.dtype.kind in "biuf" else table_numbers(pd.DataFrame(Y, columns=names))
    elif isinstance(y, pd.Series):
        y = as_series(y, "y")
        names, Y = (str(y.name),), as_numbers(y)[:, None]
    else:
        names, Y = tuple(map(str, y.columns)), table_numbers(y)
    Y = np.array(Y, dtype=float, order="C")
    if not np.abs(Y).max() < 1e150:
        row, target = np.argwhere(~(np.abs(Y) < 1e150))[0]
        if np.isfinite(Y[row, target]):
            raise column_error(names[target], " is too large to square. Change its units.")
        raise missing_cell(names[target], getattr(y, "index", features.rows), row, Y[row, target])
    return Y, names, y.ndim == 1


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
    return vector


def row_weights(features: Features, sample_weight: Any) -> np.ndarray | None:
    """A copy of the weights, each 0 or more, and not all 0."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(features.shape[0], sample_weight)
    weights = positive_by_row("sample_weight", sample_weight, features, zero=True)
    if not weights.any():
        raise InputError("Every weight is zero: at least one row must have a positive weight.")
    return weights
