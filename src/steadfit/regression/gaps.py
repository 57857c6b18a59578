"""Missing cells: their rows left out, or X's filled by its columns' means. X may stay on disk."""

import operator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.columns import ROW_NUMBER, as_series, is_missing
from steadfit.base.errors import InputError
from steadfit.base.features import Features, as_features, check_rows
from steadfit.base.frames import as_native
from steadfit.base.matrix import Matrix, dense, in_memory, is_dask_array, is_sparse
from steadfit.base.predictor import BLOCK_CELLS
from steadfit.base.views import MatrixView, with_filling
from steadfit.base.words import counted


def settled(X: Any, y: Any, incomplete: str, pool: Pool, *beside: Any) -> tuple[Any, ...]:
    """The features, y and whatever else goes by row: a vector, an n × n matrix, a number or None.

    A row that lacks anything but cells of X is left out whether those are dropped or imputed.
    """
    features = as_features(X)
    if incomplete == "refuse" or y is None:
        return features, y, *beside
    given = [
        _by_row(each, features, name)
        for each, name in ((y, "y"), *((x, "a column beside X") for x in beside))
    ]
    gaps = {
        str(name): is_missing(column)
        for each in given
        if isinstance(each, pd.Series | pd.DataFrame)
        for name, column in pd.DataFrame(each).items()
    }
    kept = ~np.any([*gaps.values()], axis=0)
    counts, labels = np.array([each.sum() for each in gaps.values()]), [*gaps]
    if incomplete == "drop":
        by_row, by_column, _ = _tally(features.values, pool)
        kept &= by_row == 0
        counts, labels = np.append(counts, by_column), [*labels, *features.labels()]
    if not kept.all():
        features = _without_rows(features, kept, counts, labels)
        given = [_taken(each, kept) for each in given]
    return _imputed(features, pool) if incomplete == "impute" else features, *given


def _by_row(values: Any, features: Features, name: str) -> Any:
    """As a Series or a DataFrame, but for an n × n matrix, which stays an array."""
    values = as_native(values.compute() if is_dask_array(values) else values)
    if values is None or np.isscalar(values):
        return values
    values = dense(values) if is_sparse(values) else values
    check_rows(features, values, name)
    if np.ndim(values) == 1 or (name != "y" and np.shape(values)[1] == 1):
        return as_series(values, name)
    if name != "y":
        return np.asarray(values)
    return values if isinstance(values, pd.DataFrame) else pd.DataFrame(values).add_prefix("y")


def _taken(values: Any, kept: np.ndarray) -> Any:
    if isinstance(values, np.ndarray):
        return values[kept][:, kept]
    return (
        values[kept].reset_index(drop=True)
        if isinstance(values, pd.Series | pd.DataFrame)
        else values
    )


def _without_rows(
    features: Features, kept: np.ndarray, counts: np.ndarray, labels: list[str]
) -> Features:
    worst = [j for j in np.argsort(-counts, kind="stable")[:3] if counts[j]]
    where, X = ", ".join(f"'{labels[j]}' ({counts[j]:,})" for j in worst), features.values
    if len(places := np.flatnonzero(kept)) < 2:
        raise InputError(
            f"Too few rows are complete. The most cells are missing in {where}. For cells of X, "
            "`incomplete='impute'` keeps their rows."
        )
    note = (
        f"Left out {(~kept).sum():,} of {counted(len(kept), 'row')} for missing "
        f"cells, {'most of them in' if np.count_nonzero(counts) > 3 else 'in'} {where}."
    )
    is_named = features.rows is not None and not isinstance(features.rows, pd.RangeIndex)
    return replace(
        features,
        values=X[places] if in_memory(X) else MatrixView(X, places),
        rows=features.rows[places] if is_named else pd.Index(places + 1, name=ROW_NUMBER),  # type: ignore[index]
        index=None,
        notes=(*features.notes, note),
    )


def _imputed(features: Features, pool: Pool) -> Features:
    """New rows get the same means, even if the study had no gaps. An empty column becomes 0."""
    by_row, by_column, sums = _tally(features.values, pool)
    features = replace(features, filled=sums / np.maximum(len(by_row) - by_column, 1))
    if not by_row.any():
        return features
    note = (
        f"Filled {counted(int(by_row.sum()), 'missing cell')} in "
        f"{counted(int(np.count_nonzero(by_row)), 'row')} with their columns' means. Standard "
        "errors take those as measured."
    )
    X = with_filling(features.values, features.filled)  # type: ignore[arg-type]
    return replace(features, values=X, notes=(*features.notes, note))


def _tally(X: Matrix, pool: Pool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The missing cells by row and by column, and each column's sum, read along the longer side."""
    axis = int(X.shape[1] > X.shape[0])
    size = X.shape[axis] if is_sparse(X) else max(1, BLOCK_CELLS // X.shape[1 - axis])
    by_row, *by_column = zip(
        *replace(pool, progress=None).map_matrix(_tally_part, X, axis=axis, size=size), strict=True
    )
    if axis:
        return (
            reduce(operator.add, by_row),
            np.concatenate(by_column[0]),
            np.concatenate(by_column[1]),
        )
    return (
        np.concatenate(by_row),
        reduce(operator.add, by_column[0]),
        reduce(operator.add, by_column[1]),
    )


def _tally_part(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    gaps, known = X != X, with_filling(X, np.zeros(X.shape[1]))
    return np.ravel(gaps.sum(axis=1)), np.ravel(gaps.sum(axis=0)), np.ravel(known.sum(axis=0))
