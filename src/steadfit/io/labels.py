"""Joining a label sheet to the data, by sample ID."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.names import fold, looks_like_id
from steadfit.base.words import counted, joined, listing
from steadfit.io.grid import Grid
from steadfit.io.rewritten import rewritten_ids
from steadfit.io.transposing import ROW_NAMES, are_row_numbers, sample_columns, transposed

_HEADER = -2  # like ROW_NAMES, in place of a column's position
MOST_REWRITTEN = 5000
"""IDs are looked for under other spellings among this many, or among 20 for each in the sheet."""


@dataclass(frozen=True)
class Sheet:
    """A table with a row for each sample, and its file's name."""

    table: pd.DataFrame
    file: str


@dataclass(frozen=True)
class _IdCandidate:
    """Somewhere that sample IDs might be: a column, the row names or the header."""

    place: int
    name: str
    shown: list
    counts_rows: bool = False

    @cached_property
    def keys(self) -> list[str | None]:
        return [None if pd.isna(x) is True else fold_id(x) for x in self.shown]

    @cached_property
    def distinct(self) -> set[str]:
        return {key for key in self.keys if key is not None}


@dataclass(frozen=True)
class _Match:
    """`respelt` gives the sheet's key for each of the data's, if they are not spelt alike."""

    ours: _IdCandidate
    theirs: _IdCandidate
    respelt: dict[str, str] | None = None

    def key(self, ours: str | None) -> str | None:
        return ours if self.respelt is None else self.respelt.get(ours or "")

    @cached_property
    def shared(self) -> int:
        return len(self.respelt or self.ours.distinct & self.theirs.distinct)

    @property
    def is_whole(self) -> bool:
        """Whether every ID of one side is on the other."""
        return self.shared == min(len(self.ours.distinct), len(self.theirs.distinct))

    @property
    def merit(self) -> tuple:
        """Mere row numbers are the last resort."""
        named = not (self.ours.counts_rows or self.theirs.counts_rows)
        alike = self.respelt is None, self.ours.name == self.theirs.name
        return named, self.shared, -len(self.ours.distinct), *alike


def fold_id(value: object) -> str:
    return fold(int(value) if isinstance(value, float) and value.is_integer() else value)


def with_labels(grid: Grid, sheet: Sheet, wanted: Sequence[str], drop: Sequence[str]) -> Grid:
    """The grid with a sample in each row, and the sheet's columns among its annotations."""
    if grid.names is None:
        return _by_position(grid, sheet)
    match = _find_ids(grid, sheet, set(map(fold, wanted)))
    ours, theirs = match.ours, match.theirs
    known = pd.Index(theirs.keys)
    if (twice := known.duplicated() & known.notna()).any():
        repeated = list(dict.fromkeys(np.array(theirs.shown, object)[twice]))
        raise InputError(f"'{sheet.file}' has more than one row for {listing(repeated)}.")
    row_of = {key: row for row, key in enumerate(theirs.keys) if key is not None}
    if ours.place == _HEADER:
        matched = {j for j, key in enumerate(ours.keys) if match.key(key) in row_of}
        unlabelled = set(sample_columns(grid)) - matched
        if grid.rows is None and not grid.others and grid.column(0).dtype.kind == "i":
            unlabelled.discard(0)  # gene numbers
        dropped = set(map(fold, drop))
        samples = [j for j in sorted(matched | unlabelled) if ours.keys[j] not in dropped]
        grid = transposed(grid, samples).with_distinct_names(genes=True)
        for key in dropped:
            row_of.pop(match.key(key) or "", None)
    elif ours.place != ROW_NAMES:
        grid = grid.with_row_names(ours.place)
    keys = _IdCandidate(ROW_NAMES, "", grid.index.tolist()).keys
    rows = np.array([row_of.get(match.key(key) or "", -1) for key in keys])
    spare = [theirs.shown[row] for row in sorted(set(row_of.values()) - set(rows.tolist()))]
    remarks = _unmatched(grid, sheet, list(grid.index[rows < 0]), spare)
    grid, rows = grid.with_rows(np.flatnonzero(rows >= 0)), rows[rows >= 0]
    if match.respelt is not None:
        pairs = zip(grid.index, (theirs.shown[row] for row in rows), strict=True)
        examples = [f"'{a}' to '{b}'" for a, b in pairs if fold_id(a) != fold_id(b)]
        remarks.insert(
            0, f"The sample IDs differ by one rule, and were joined so: {joined(examples, 2)}."
        )
    decision = f"joined to {sheet.file} by {theirs.name}"
    return _annotated(grid, sheet.table.iloc[rows]).noting(decision, remarks=remarks)


def _by_position(grid: Grid, sheet: Sheet) -> Grid:
    (rows, columns), labels = grid.shape, len(sheet.table)
    if labels != rows:
        hint = " Save the array with samples in rows." if labels == columns else ""
        hint += " Does the sheet lack a header?" if labels == rows - 1 else ""
        raise InputError(
            f"'{grid.path.name}' has {counted(rows, 'row')}, but '{sheet.file}' has "
            f"{labels:,}. An array has no sample IDs, so they are matched by position.{hint}"
        )
    decision = f"matched to {sheet.file} by position, as an array has no sample IDs"
    return _annotated(grid, sheet.table).noting(decision)


def _annotated(grid: Grid, table: pd.DataFrame) -> Grid:
    levels = [name for name in table.index.names if name and name not in table.columns]
    table = table.reset_index(levels).reset_index(drop=True)
    if grid.annotations is not None:
        given = set(map(fold, table.columns))
        own = grid.annotations.loc[:, [fold(name) not in given for name in grid.annotations]]
        table = pd.concat([table, own.reset_index(drop=True)], axis=1)
    return replace(grid, annotations=table)


def _unmatched(grid: Grid, sheet: Sheet, unlabelled: list, spare: list) -> list[str]:
    """IDs left over on one side are a subset. On both sides, they are likely to be misspelt."""
    data, labels = grid.path.name, sheet.file
    if unlabelled and spare:
        raise InputError(
            f"Some sample IDs do not match. Only in '{data}': {listing(unlabelled, 10)}. Only in "
            f"'{labels}': {listing(spare, 10)}. Correct them, or remove the latter from '{labels}'."
        )
    if unlabelled:
        count = counted(len(unlabelled), "sample")
        return [f"Left out {count} that '{labels}' does not list: {listing(unlabelled, 10)}."]
    return [f"Listed in '{labels}', but not in the data: {listing(spare, 10)}."] if spare else []


def _find_ids(grid: Grid, sheet: Sheet, wanted: set[str]) -> _Match:
    """The pair of places that share the most IDs, as they are spelt or else by one rule."""
    theirs = _in_sheet(sheet.table, wanted)
    ours = _in_data(grid, wanted, {fold(each.name.strip("'")) for each in theirs})
    pairs = [
        (mine, other)
        for mine in ours
        for other in theirs
        if 2 * len(other.distinct) > len(other.shown)  # a column of groups is no column of IDs
        and not (mine.counts_rows and other.counts_rows)
    ]
    matches = [match for pair in pairs if (match := _Match(*pair)).shared]
    if not any(match.is_whole for match in matches):
        matches += _rewritten_matches(pairs)
    if not matches:
        ends = [ours[0], ours[-1]] if len(ours) > 2 else ours
        seen = [f"{listing(each.shown, 3)} in its {each.name}" for each in ends]
        listed = f"has {listing(theirs[0].shown, 3)}" if theirs else "has no column of IDs"
        raise InputError(
            f"'{grid.path.name}' and '{sheet.file}' share no sample IDs, and are never "
            f"matched by position. The data has {', and '.join(seen)}. The label sheet {listed}."
        )
    return max(matches, key=lambda match: match.merit)


def _rewritten_matches(pairs: Iterable[tuple[_IdCandidate, _IdCandidate]]) -> Iterator[_Match]:
    for mine, other in pairs:
        few = len(mine.distinct) <= max(MOST_REWRITTEN, 20 * len(other.distinct))
        if few and not (mine.counts_rows or other.counts_rows):
            ours, theirs = (
                dict(zip(x.keys, map(str, x.shown), strict=True)) for x in (mine, other)
            )
            if found := rewritten_ids(*({k: v for k, v in x.items() if k} for x in (ours, theirs))):
                yield _Match(mine, other, found)


def _row_names(rows: pd.Index) -> _IdCandidate:
    counts = rows.name is None and are_row_numbers(rows)
    return _IdCandidate(
        ROW_NAMES, f"'{rows.name}'" if rows.name else "row names", rows.tolist(), counts
    )


def _in_sheet(table: pd.DataFrame, wanted: set[str]) -> list[_IdCandidate]:
    """The row names, the first column, and each column that is text or is named like an ID."""
    places = [] if isinstance(table.index, pd.RangeIndex) else [_row_names(table.index)]
    for j, (name, column) in enumerate(table.iloc[:, :1000].items()):
        if (j == 0 or column.dtype.kind == "O" or looks_like_id(name)) and fold(name) not in wanted:
            places.append(_IdCandidate(j, f"'{name}'", column.tolist()))
    return places


def _in_data(grid: Grid, wanted: set[str], names: set[str]) -> list[_IdCandidate]:
    """The row names, the header, and each column that is text, an ID or has one of `names`."""
    places = [] if grid.rows is None else [_row_names(grid.rows)]
    if not grid.is_table or grid.annotations is not None:
        return places
    named = [
        j
        for j in range(min(grid.shape[1], 1000))
        if looks_like_id(grid.name(j)) or fold(grid.name(j)) in names
    ]
    for j in sorted({*named, *list(grid.others)[:50]}):
        if fold(grid.name(j)) not in wanted:
            places.append(_IdCandidate(j, f"'{grid.name(j)}'", grid.column(j).tolist()))
    return [*places, _IdCandidate(_HEADER, "header", list(grid.names or ()))]
