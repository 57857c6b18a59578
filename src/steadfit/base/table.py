"""A frame with what every writer needs to know about it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from steadfit.base.vocabulary import Role, heading, role

MOST_KEYS = 3


class Column(NamedTuple):
    """A `key` says which row this is."""

    cells: pd.Series
    heading: str
    role: Role
    key: bool
    floor: float = 0


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` is flat: its index holds nothing. `caption` says what it holds and how to read it.

    The columns at `named` are headed by users' names, and the others from `base.vocabulary`.
    `confidence` is the level of its intervals. A table `per_row` is about single rows or subjects,
    so a saved model leaves it out. `floors` holds, by column, the least p-value that resampling
    could give; such a value is shown as a bound.
    """

    name: str
    caption: str
    frame: pd.DataFrame
    named: slice | None = None
    confidence: float = 0.95
    per_row: bool = False
    floors: dict[str, float] = field(default_factory=dict)

    def columns(self, *, filled: bool = False) -> list[Column]:
        """All of them, or only those that hold something."""
        names = [*map(str, self.frame.columns), ""]
        named = range(self.frame.shape[1])[self.named or slice(0)]
        wanted = self.frame.notna().any().to_numpy() | (not filled or self.frame.empty)
        columns: list[Column] = []
        for place in np.flatnonzero(wanted).tolist():
            cells, name = self.frame.iloc[:, place], names[place]
            kind = Role.NAME if place in named else role(name, names[place + 1])
            leading = len(columns) < MOST_KEYS and all(each.key for each in columns)
            key = leading and (cells.dtype.kind != "f" or kind is Role.LEVEL or place < named.start)
            title = name if place in named else heading(name)
            columns.append(Column(cells, title, kind, key, self.floors.get(name, 0)))
        return columns


@dataclass(frozen=True)
class PaperTable:
    """A table as a journal prints it: text, with a note below. Its numbers are in other tables.

    The first `keys` columns name the rows. Those and the last `remarks` columns hold words.
    """

    name: str
    title: str
    headers: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str
    keys: int = 1
    remarks: int = 0


def flag(*rules: tuple[np.ndarray, str]) -> np.ndarray:
    """The text of the first rule that holds, or None."""
    flags = np.full(np.shape(rules[0][0]), None, object)
    for breached, text in reversed(rules):
        flags[breached] = text
    return flags
