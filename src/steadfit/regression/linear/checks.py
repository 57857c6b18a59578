"""Options as users give them, turned into checked numbers, vectors and matrices."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.checks import check_one_of
from steadfit.base.errors import InputError
from steadfit.base.features import Features, check_rows
from steadfit.base.frames import as_native
from steadfit.base.names import find_columns
from steadfit.base.words import listing
from steadfit.regression.data import numbers, positive_by_row
from steadfit.regression.linear.algebra.design import column_squares
from steadfit.regression.linear.algebra.loss import Loss


def error_model(
    features: Features, weights: np.ndarray | None, error_cov: Any
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Weights if V is diagonal, or else V. Given both, V_ij is error_cov_ij / √(w_i w_j)."""
    n = features.shape[0]
    if (error_cov := as_native(error_cov)) is None:
        return weights, None
    if np.ndim(error_cov) == 2 and np.shape(error_cov) != (n, 1):
        V = _symmetric("error_cov", error_cov, n, "row")
        check_rows(features, error_cov if isinstance(error_cov, pd.DataFrame) else V, "error_cov")
        if np.count_nonzero(V) > np.count_nonzero(V.diagonal()):
            return None, _full_covariance(V, weights)
        error_cov = V.diagonal()
    variances = positive_by_row("error_cov", error_cov, features, zero=False)
    return (1 if weights is None else weights) / variances, None


def _full_covariance(V: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    if weights is not None:
        if not weights.all():
            raise InputError("With a full `error_cov` no weight can be 0. Leave those rows out.")
        V = V / np.sqrt(np.outer(weights, weights))
    try:
        definite = (np.linalg.cholesky(V).diagonal() ** 2 > 1e-14 * V.diagonal()).all()
    except np.linalg.LinAlgError:
        definite = False
    if not definite:
        raise InputError("`error_cov` is not positive definite, so it is no covariance of errors.")
    return V


def _symmetric(name: str, values: Any, size: int, each: str) -> np.ndarray:
    matrix = numbers(name, values)
    if matrix.shape != (size, size):
        raise InputError(
            f"`{name}` must be {size:,} × {size:,}, or a vector with one value a {each} of X, but "
            f"has shape {matrix.shape}."
        )
    scale = np.sqrt(np.abs(matrix.diagonal()))
    if (np.abs(matrix - matrix.T) > 1e-6 * np.outer(scale, scale)).any():
        raise InputError(f"`{name}` must be a symmetric matrix.")
    return (matrix + matrix.T) / 2


def _unnested(values: Any) -> Any:
    """A table that `settings` wrote as a mapping of mappings."""
    nested = isinstance(values, Mapping) and isinstance(next(iter(values.values()), None), Mapping)
    return pd.DataFrame(values).T if nested else values


def _is_labelled(values: Any, features: Features) -> bool:
    if not isinstance(values, pd.Series | pd.DataFrame):
        return False
    return features.names is not None and not isinstance(values.index, pd.RangeIndex)


def places(name: str, wanted: Any, features: Features) -> list[int]:
    """The positions of columns that an option names."""
    try:
        found = find_columns(wanted, features.labels(), "predictor")
    except InputError as error:
        raise error.reworded(f"In `{name}`: {error}") from None
    if len(set(found)) < len(found):
        twice = [features.labels([j])[0] for j in set(found) if found.count(j) > 1]
        raise InputError(f"`{name}` names {listing(twice)} more than once.")
    return found


def per_column(
    name: str, values: Any, features: Features, default: float | None, *, infinite: bool = False
) -> np.ndarray:
    """One value (or row of values) a column: from a number, a sequence, or a mapping by name.

    A column that the mapping leaves out gets `default`, if there is one.
    """
    p, values = features.shape[1], _unnested(values)
    if isinstance(values, Mapping):
        keys, values = list(values), list(values.values())
    elif _is_labelled(values, features):
        keys = list(values.index)
    else:
        array = numbers(name, values, infinite=infinite)
        if array.ndim > 2 or (array.ndim and len(array) != p):
            raise InputError(
                f"`{name}` needs one value for each of X's {p:,} columns, but has shape "
                f"{array.shape}."
            )
        return array if array.ndim else np.full(p, array)
    found, given = places(name, keys, features), numbers(name, values, infinite=infinite)
    if default is None and len(found) < p:
        absent = features.labels(sorted(set(range(p)) - set(found)))
        raise InputError(f"`{name}` has no value for {listing(absent)}. Give one for every column.")
    array = np.full((p, *given.shape[1:]), default or 0.0)
    array[found] = given
    return array


def vector(
    name: str, values: Any, features: Features, default: float | None, *, infinite: bool = False
) -> np.ndarray:
    array = per_column(name, values, features, default, infinite=infinite)
    if array.size != len(array):
        raise InputError(f"`{name}` needs one number a column of X, but has shape {array.shape}.")
    return array.ravel()


def quadratic_form(name: str, values: Any, features: Features) -> np.ndarray:
    """A positive semi-definite matrix on the columns, or its diagonal if it is diagonal."""
    values = _unnested(values)
    if isinstance(values, Mapping) or np.ndim(values) < 2:
        diagonal = vector(name, values, features, None)
    else:
        matrix = _symmetric(name, values, features.shape[1], "column")
        if _is_labelled(values, features):
            order = [np.argsort(places(name, axis, features)) for axis in values.axes]
            matrix = matrix[np.ix_(*order)]
        diagonal = matrix.diagonal()
        if np.count_nonzero(matrix) > np.count_nonzero(diagonal):
            scale = np.sqrt(np.where(diagonal > 0, diagonal, 1))
            if np.linalg.eigvalsh(matrix / np.outer(scale, scale))[0] < -1e-9:
                raise InputError(
                    f"`{name}` must be positive semi-definite: no negative eigenvalue."
                )
            return matrix
    if (diagonal < 0).any():
        column = features.labels([int(diagonal.argmin())])[0]
        raise InputError(f"`{name}` must be 0 or more, but is {diagonal.min():g} for '{column}'.")
    return diagonal


def loss(options: Any, features: Features, root: np.ndarray, weight: float) -> Loss:
    """W: the identity, a matrix or its diagonal, λλ' for a contrast λ, or from S = root'root."""
    check_one_of(loss=(given := options.loss), contrast=options.contrast)
    if options.contrast is not None:
        return Loss(vector("contrast", options.contrast, features, 0)[None])
    if given is not None and not isinstance(given, str):
        return Loss.of(quadratic_form("loss", given, features))
    if given == "prediction":
        return Loss(root / np.sqrt(weight))
    return Loss.of(column_squares(root) / weight if given == "variance" else np.ones(root.shape[1]))
