"""A table's columns that are not plain numbers: an ID is left out, and categories become 0/1."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, parse_numbers
from steadfit.base.errors import InputError, column_error
from steadfit.base.labels import (
    Labels,
    as_labels,
    as_written,
    holds_dates,
    is_categorical,
    is_slip,
    variants,
)
from steadfit.base.names import looks_like_id
from steadfit.base.words import listing

MOST_CATEGORIES = 1000
MOST_CELLS = 500_000_000
"""Of any table in memory."""
ID_COLUMNS = 50
"""A column of numbers is taken for an ID only among the first of this many."""


@dataclass(frozen=True, eq=False)
class Coding:
    """What becomes of each such column, by its place in the table."""

    ids: dict[int, pd.Series] = field(default_factory=dict)
    labels: dict[int, Labels] = field(default_factory=dict)
    numbers: dict[int, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, columns: Mapping[int, pd.Series]) -> "Coding":
        coding = cls()
        for j, column in sorted(columns.items()):
            if holds_dates(column):
                problem = " holds dates or times. Turn it into a number, or leave it out."
                raise column_error(column.name, problem)
            if _is_identifier(column):
                coding.ids[j] = column
                note = f"Column '{column.name}' identifies the rows, and is not a feature."
                coding.notes.append(note)
            elif is_categorical(column):
                _, levels, notes = coding.labels[j] = as_categories(column)
                note = (
                    f"Column '{column.name}' holds categories, coded 0/1 against '{levels[0]}': "
                    f"{listing(levels[1:]) or 'no other occurs'}."
                )
                coding.notes.extend([*notes, note])
            elif column.dtype.kind not in "biuf":
                coding.numbers[j] = as_numbers(column)
        return coding

    @property
    def replaced(self) -> list[int]:
        return [*self.labels, *self.numbers]

    def origins(self, shape: tuple[int, int], unused: Iterable[int] = ()) -> np.ndarray:
        """The column that each feature comes from."""
        counts = np.ones(shape[1], int)
        counts[[*unused, *self.ids]] = 0
        counts[list(self.labels)] = [len(each.levels) - 1 for each in self.labels.values()]
        if self.labels and shape[0] * int(counts.sum()) > MOST_CELLS:
            raise InputError(
                f"With its categories coded 0/1, the table has {shape[0]:,} rows and "
                f"{counts.sum():,} columns, which is past the limit of {MOST_CELLS:,} cells in "
                "memory. Merge rare categories, or give the 0/1 columns as a sparse matrix."
            )
        return np.repeat(np.arange(shape[1]), counts)

    def fill(self, values: np.ndarray, origins: np.ndarray) -> None:
        """Write the replaced columns into a matrix of the features."""
        for j, column in self.numbers.items():
            values[:, np.searchsorted(origins, j)] = column
        for j, (codes, levels, _) in self.labels.items():
            for code in range(1, len(levels)):
                values[:, np.searchsorted(origins, j) + code - 1] = indicator(codes, code)

    def name(self, names: Sequence[str], origins: np.ndarray) -> tuple[list[str], "Categories"]:
        """The features' names, given the table's. An indicator never takes a column's name."""
        named, taken = [names[j] for j in origins.tolist()], set(names)
        levels, indicators = {}, {}
        for j, labels in self.labels.items():
            levels[names[j]] = tuple(labels.levels)
            for place, level in enumerate(labels.levels[1:], int(np.searchsorted(origins, j))):
                name = f"{names[j]}={level}"
                while name in taken:
                    name += " (0/1)"
                taken.add(name)
                named[place], indicators[name] = name, (names[j], level)
        return named, Categories(levels, indicators)


class Categories(NamedTuple):
    """Each text column's levels, the baseline first, and each indicator's column and level."""

    levels: dict[str, tuple[str, ...]]
    indicators: dict[str, tuple[str, str]]


def indicator(codes: np.ndarray, code: int) -> np.ndarray:
    return np.where(codes < 0, np.nan, codes == code)


def _is_identifier(column: pd.Series) -> bool:
    """Distinct in every row, and either text or whole numbers under a name like 'id'."""
    if len(column) < 3 or column.dtype.kind == "c" or not column.is_unique:
        return False
    if column.dtype.kind == "O" and is_categorical(text := column.astype(object)):
        labels = as_written(text)
        distinct = len(labels.levels) == (labels.codes >= 0).sum() > len(column) / 2
        return distinct and not any(is_slip(*alike[:2]) for alike in variants(labels))
    numbers, is_text = parse_numbers(column)
    return looks_like_id(column.name) and bool(np.all((numbers == np.round(numbers)) | is_text))


def as_categories(column: pd.Series) -> Labels:
    labels = as_labels(column)
    levels = list(map(str, labels.levels)) or [""]
    if len(levels) > min(MOST_CATEGORIES, max(10, len(column) // 2)):
        raise column_error(
            column.name,
            f" holds {len(levels):,} different texts ({listing(levels, 3)}), "
            "too many for categories. Leave it out, or correct it if it should hold numbers.",
        )
    return labels._replace(levels=levels)
