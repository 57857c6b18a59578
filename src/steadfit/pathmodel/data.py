"""A user's data as a table, and which of its rows and items can be fitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError, column_error
from steadfit.base.features import as_features
from steadfit.base.frames import as_native
from steadfit.base.matrix import dense, read

FEWEST_ROWS = 5
KEPT_ROWS = {"em": "rows with values", "mean": "rows with values", "listwise": "complete rows"}


def as_table(data: Any) -> pd.DataFrame:
    """A DataFrame as it is. The columns of an array are named x0, x1, …"""
    if isinstance(data := as_native(data), pd.DataFrame):
        return data
    if isinstance(data, dict):
        return pd.DataFrame(data)
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise InputError(f"The data must be a table. Read it first: sf.read_table('{data}').")
    features = as_features(data)
    values = dense(read(features.values))
    return pd.DataFrame(values, columns=features.labels(), index=features.rows)


def usable_rows(values: np.ndarray, missing: str) -> np.ndarray:
    gaps = np.isnan(values)
    return ~(gaps.any(axis=1) if missing == "listwise" else gaps.all(axis=1))


def select_rows(
    values: np.ndarray, items: Sequence[str], missing: str, wanted: np.ndarray | bool
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to fit, and which those are. Items that say nothing are refused."""
    if len(values) and (empty := np.isnan(values).all(axis=0)).any():
        raise column_error(items[empty.argmax()], " has no values. Remove it from the model.")
    kept = usable_rows(values, missing) & wanted
    values, kind = values if kept.all() else values[kept], KEPT_ROWS[missing]
    if len(values) < FEWEST_ROWS:
        raise InputError(f"A path model needs {FEWEST_ROWS} {kind}; the data has {len(values)}.")
    refuse_constant(values, items)
    return values, kept


def refuse_unpaired(values: np.ndarray, items: Sequence[str]) -> None:
    if not np.isnan(values).any():
        return
    seen = np.isfinite(values).astype(float)
    if len(never := np.argwhere(seen.T @ seen == 0)):
        first, second = (items[j] for j in never[0])
        raise InputError(
            f"No row has both '{first}' and '{second}', so nothing shows how they go together. "
            "Remove one from the model.",
            column=first,
        )


def is_constant(values: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(values, initial=np.inf) >= np.fmax.reduce(values, initial=-np.inf)


def refuse_constant(values: np.ndarray, items: Sequence[str], group: object = None) -> None:
    constant = is_constant(values)
    if constant.any():
        where = "" if group is None else f" in the group '{group}'"
        raise InputError(
            f"The indicator '{items[int(constant.argmax())]}' does not vary{where}, so it has no "
            "correlation with anything. Remove it from the model.",
            column=items[int(constant.argmax())],
        )
