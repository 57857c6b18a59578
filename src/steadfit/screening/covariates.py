"""What a screening is adjusted for, as the user gave it: covariates, and each row's subject."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, is_missing, parse_numbers
from steadfit.base.errors import InputError, column_error
from steadfit.base.features import Features, check_rows, subject_labels
from steadfit.base.frames import as_native
from steadfit.base.labels import as_labels, is_categorical, is_declared
from steadfit.base.names import names_subjects

MOST_BATCH_CODES = 10  # no more whole numbers or dates than this name batches
_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:[ T].*)?|\d\d?[-/.]\d\d?[-/.]\d{4}")


@dataclass(frozen=True, eq=False)
class Covariates:
    """By name, a value for each row of X: codes that are −1 where missing, or numbers and NaN."""

    categorical: dict[str, np.ndarray] = field(default_factory=dict)
    continuous: dict[str, np.ndarray] = field(default_factory=dict)
    subjects: np.ndarray | None = None
    gaps: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [*self.categorical, *self.continuous]

    @classmethod
    def of(cls, features: Features, covariates: Any, subject: Any) -> "Covariates":
        """One that is the same in every row is left out, so that it changes nothing."""
        found = cls()
        if (covariates := as_native(covariates)) is not None:
            table = pd.DataFrame(covariates)
            check_rows(
                features,
                covariates if hasattr(covariates, "index") else table.to_numpy(),
                "covariates",
            )
            for place, (name, column) in enumerate(table.items(), 1):
                numbered = f"covariate {place}" if name == place - 1 else str(name)
                found._add(column.infer_objects().rename(numbered))
        if subject is None:
            return found
        column, (codes, _, notes) = subject_labels(features, subject)
        found.notes.extend(notes)
        return replace(found, subjects=codes, gaps=found.gaps | {str(column.name): codes < 0})

    def _add(self, column: pd.Series) -> None:
        name, days = str(column.name), _as_days(column)
        if name in self.gaps:
            raise InputError(f"The covariate '{name}' is given twice.", column=name)
        column = column if days is None else days
        codes, levels, notes = as_labels(column)
        self.notes.extend(notes)
        self.gaps[name] = codes < 0
        numbers = parse_numbers(pd.Series(levels))[0]
        few = len(levels) <= MOST_BATCH_CODES or (
            names_subjects(name) and 2 * len(levels) <= len(codes)
        )
        if not levels:
            raise InputError(f"The covariate '{name}' has no values.", column=name)
        if len(levels) == 1:
            self.notes.append(f"The covariate '{name}' does not vary, so it changes nothing.")
        elif is_categorical(column) or (few and not (numbers % 1).any()):
            self.categorical[name] = codes
        elif np.isinf(values := as_numbers(column)).any():
            raise InputError(f"The covariate '{name}' has an infinite value.", column=name)
        else:
            self.continuous[name] = values


def _as_days(column: pd.Series) -> pd.Series | None:
    """Dates, times and durations as days, or None for any other column."""
    if column.dtype.kind == "m":
        return column / pd.Timedelta(days=1)
    if column.dtype.kind not in "MO" or is_declared(column):
        return None
    if column.dtype.kind == "O":
        texts = column.astype(str).str.strip().mask(is_missing(column))
        if not texts.dropna().str.fullmatch(_DATE).all() or texts.nunique() <= MOST_BATCH_CODES:
            return None
        column = _parsed(texts)
    return (column - column.min()) / pd.Timedelta(days=1)


def _parsed(texts: pd.Series) -> pd.Series:
    dashed = texts.str.replace(r"^(\d+)[/.](\d+)[/.]", r"\1-\2-", regex=True)
    forms = ("ISO8601", "%d-%m-%Y", "%m-%d-%Y")
    read = [pd.to_datetime(dashed, format=form, errors="coerce", utc=True) for form in forms]
    whole = [dates for dates in read if dates.count() == texts.count()]
    if len(whole) != 1:
        raise column_error(
            texts.name,
            f" holds dates such as '{texts.dropna().iloc[0]}', whose day and month cannot be told "
            "apart. Write them as in 2024-03-14.",
        )
    return whole[0]
