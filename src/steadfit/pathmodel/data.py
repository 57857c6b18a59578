"""The model's columns of a user's table, as numbers with NaN where missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, holds_words, is_missing, parse_numbers, row_label
from steadfit.base.errors import InputError, column_error
from steadfit.base.features import as_features, plainly_numeric, table_numbers
from steadfit.base.frames import as_native
from steadfit.base.magnitudes import refuse_unsquarable
from steadfit.base.matrix import dense, read
from steadfit.base.missing import Codes
from steadfit.base.names import find_columns
from steadfit.base.words import listing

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


def without_codes(column: pd.Series, codes: Codes) -> pd.Series:
    if not any(codes):
        return column
    coded = np.isin(parse_numbers(column)[0], codes.numbers)
    return column.mask(coded | column.astype(str).str.strip().isin(codes.texts).to_numpy())


def _numbers(column: pd.Series) -> np.ndarray:
    if holds_words(column):
        words = column[~is_missing(column)].unique().tolist()
        raise column_error(
            column.name,
            f" holds text ({listing(words, 3)}), "
            "but an indicator must be numbers. Code its answers as 1, 2, 3…, or two categories as "
            "0 and 1. To compare its groups instead, use `group`.",
        )
    return as_numbers(column)


def item_values(table: pd.DataFrame, items: Sequence[str], codes: Codes) -> np.ndarray:
    chosen = table.iloc[:, find_columns(items, table.columns)]
    if plainly_numeric(chosen):
        values = np.array(table_numbers(chosen), order="C")
    else:
        values = np.column_stack(
            [_numbers(without_codes(each, codes)) for _, each in chosen.items()]
        )
    if codes.numbers:
        values[np.isin(values, codes.numbers)] = np.nan
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise column_error(
            items[column],
            f", {row_label(table.index, row)} is infinite. Correct the "
            "cell, or leave it empty if the value is missing.",
        )
    refuse_unsquarable(values, items.__getitem__)
    return values


def usable_rows(values: np.ndarray, missing: str) -> np.ndarray:
    gaps = np.isnan(values)
    return ~(gaps.any(axis=1) if missing == "listwise" else gaps.all(axis=1))


def select_rows(
    values: np.ndarray, items: Sequence[str], missing: str
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to fit, and which those are. Items that say nothing are refused."""
    if len(values) and (empty := np.isnan(values).all(axis=0)).any():
        raise column_error(items[empty.argmax()], " has no values. Remove it from the model.")
    kept = usable_rows(values, missing)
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
