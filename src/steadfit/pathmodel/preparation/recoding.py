"""The cells of a user's table as the indicators' numbers, in the study and in new data alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from steadfit.base.codebook import value_labels
from steadfit.base.coding import indicator
from steadfit.base.columns import as_numbers, is_missing, parse_numbers, row_label
from steadfit.base.errors import column_error
from steadfit.base.features import plainly_numeric, table_numbers
from steadfit.base.labels import codes_among, is_declared
from steadfit.base.magnitudes import refuse_unsquarable
from steadfit.base.missing import Codes
from steadfit.base.names import find_columns
from steadfit.pathmodel.preparation.phrases import anchor, is_no_answer, phrase


class Answer(NamedTuple):
    """One of a column's distinct cells. `words` are '' for a bare number, and `number` is NaN for
    bare words. `shown` is how its user knows it."""

    shown: str
    words: str
    number: float


def answers_in(
    column: pd.Series, codes: Codes, labels: dict[float, str] | None = None
) -> tuple[np.ndarray, list[Answer]]:
    """Each cell's place among the column's answers, or −1 where it is empty or a missing code."""
    labels = value_labels(column) or labels or {}
    places, cells = pd.factorize(column.astype(object) if is_declared(column) else column)
    distinct = pd.Series(cells)
    found, kept = [], ~is_missing(distinct)
    for at, (cell, number) in enumerate(zip(cells, parse_numbers(distinct)[0], strict=True)):
        shown = labels.get(number, str(cell).strip() if np.isnan(number) else f"{number:.15g}")
        words = phrase(shown) if np.isnan(number) or number in labels else ""
        if parts := anchor(words):
            number, words = parts.number if np.isnan(number) else number, parts.words
        kept[at] &= number not in codes.numbers and shown not in codes.texts
        found.append(Answer(shown, words, float(number)))
    renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
    return renumbered[places], [each for each, keep in zip(found, kept, strict=True) if keep]


def non_answers(answers: Sequence[Answer]) -> list[Answer]:
    """Such as "Don't know", unless its number puts it in the middle of the scale."""
    given = [x.number for x in answers if not is_no_answer(x.words) and not np.isnan(x.number)]
    middle = (min(given) + max(given)) / 2 if given else None
    return [x for x in answers if is_no_answer(x.words) and x.number != middle]


def as_names(
    column: pd.Series, codes: Codes, labels: dict[float, str] | None = None, *, every: bool = False
) -> pd.Series:
    """Categories by their labels. A missing code is left empty, and unless `every` a non-answer."""
    places, answers = answers_in(column, codes, labels)
    names = [None if not every and is_no_answer(each.words) else each.shown for each in answers]
    if is_declared(column) and not value_labels(column):
        return column.where(np.array([*map(bool, names), False])[places])
    return pd.Series(np.array([*names, None], object)[places], column.index, name=column.name)


@dataclass(frozen=True, eq=False)
class Recoding:
    """`scales` has, by item, the number of each phrase or NaN. `labels` has the study's value
    labels by column and code. Each of `dummies` is 1 where a column has one of its `categories`.
    """

    scales: dict[str, dict[str, float]] = field(default_factory=dict)
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    dummies: dict[str, tuple[str, str]] = field(default_factory=dict)

    def columns(self, items: Sequence[str]) -> list[str]:
        """The one that each item is made from."""
        return [self.dummies[item][0] if item in self.dummies else item for item in items]

    def values(self, table: pd.DataFrame, items: Sequence[str], codes: Codes) -> np.ndarray:
        """Rows × items, with NaN where missing."""
        names = self.columns(items)
        chosen = table.iloc[:, find_columns(names, table.columns)]
        recoded = self.scales or self.dummies or "codebook" in table.attrs
        if plainly_numeric(chosen) and not recoded:
            values = np.array(table_numbers(chosen), order="C")
            if codes.numbers:
                values[np.isin(values, codes.numbers)] = np.nan
        else:
            pairs = zip(items, chosen.items(), strict=True)
            values = np.column_stack([self._item(x, column, codes) for x, (_, column) in pairs])
        if np.isinf(values).any():
            row, column = np.argwhere(np.isinf(values))[0]
            raise column_error(
                names[column],
                f", {row_label(table.index, row)} is infinite. Correct the "
                "cell, or leave it empty if the value is missing.",
            )
        refuse_unsquarable(values, items.__getitem__)
        return values

    def _item(self, item: str, column: pd.Series, codes: Codes) -> np.ndarray:
        name, level = self.dummies.get(item, (item, None))
        labels = {float(code): label for code, label in self.labels.get(name, {}).items()}
        if level is not None:
            known = self.categories[name]
            return indicator(
                codes_among(as_names(column, codes, labels), known), known.index(level)
            )
        if column.dtype.kind != "O" and not (labels or value_labels(column)):
            numbers = as_numbers(column)
            return np.where(np.isin(numbers, codes.numbers), np.nan, numbers)
        places, answers = answers_in(column, codes, labels)
        scale, skipped = self.scales.get(item, {}), non_answers(answers)
        meanings: list[Any] = []
        for at, each in enumerate(answers):
            if each.words in scale:
                meanings.append(scale[each.words])
            elif each in skipped or not np.isnan(each.number):
                meanings.append(np.nan if each in skipped else each.number)
            elif not scale:
                as_numbers(column.where(places == at))
            else:
                raise column_error(
                    column.name,
                    f", {row_label(column.index, int((places == at).argmax()))}: the model has no "
                    f"number for the answer '{each.shown}'. Correct the cell, or give its number.",
                )
        return np.array([*meanings, np.nan], float)[places]
