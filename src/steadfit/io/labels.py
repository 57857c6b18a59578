"""Joining a label sheet to the data, by sample ID."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.matrix import in_memory
from steadfit.base.names import fold, looks_like_id
from steadfit.base.words import counted, listing
from steadfit.io.grid import Grid
from steadfit.io.transposing import ROW_NAMES, are_row_numbers, sample_columns, transposed

_HEADER = -2  # like ROW_NAMES, in place of a column's position


@dataclass(frozen=True)
class _IdCandidate:
    """Somewhere that sample IDs might be: a column, the row names or the header."""

    place: int
    name: str
    shown: list
    counts_rows: bool = False

    @property
    def keys(self) -> list[str | None]:
        return _keys(self.shown)


def _keys(values: Iterable) -> list[str | None]:
    return [
        None if pd.isna(x) else fold(int(x) if isinstance(x, float) and x.is_integer() else x)
        for x in values
    ]


def with_labels(grid: Grid, sheet: Grid, wanted: Sequence[str], drop: Sequence[str]) -> Grid:
    """The grid with a sample in each row, and the sheet's columns among its annotations."""
    if grid.names is None:
        return _by_position(grid, sheet)
    ours, theirs = _find_ids(grid, sheet, set(map(fold, wanted)))
    known = pd.Index(theirs.keys)
    if (twice := known.duplicated() & known.notna()).any():
        repeated = list(dict.fromkeys(np.array(theirs.shown, object)[twice]))
        raise InputError(f"'{sheet.path.name}' has more than one row for {listing(repeated)}.")
    row_of = {key: row for row, key in enumerate(theirs.keys) if key is not None}
    if ours.place == _HEADER:
        matched = {j for j, key in enumerate(ours.keys) if key in row_of}
        unlabelled = set(sample_columns(grid)) - matched
        if grid.rows is None and not grid.others and grid.column(0).dtype.kind == "i":
            unlabelled.discard(0)  # gene numbers
        samples, dropped = sorted(matched | unlabelled), set(map(fold, drop))
        grid = transposed(grid, [j for j in samples if fold(grid.name(j)) not in dropped])
        grid = grid.with_distinct_names(genes=True)
        for key in dropped:
            row_of.pop(key, None)
    elif ours.place != ROW_NAMES:
        grid = grid.with_row_names(ours.place)
    rows = np.array([row_of.get(key, -1) for key in _keys(grid.index)])  # type: ignore[arg-type]
    spare = [theirs.shown[row] for row in sorted(set(row_of.values()) - set(rows.tolist()))]
    remarks = _unmatched(grid, sheet, list(grid.index[rows < 0]), spare)
    grid = grid.with_rows(np.flatnonzero(rows >= 0))
    decision = f"joined to {sheet.path.name} by {theirs.name}"
    return _annotated(grid, sheet.frame().iloc[rows[rows >= 0]]).noting(decision, remarks=remarks)


def _by_position(grid: Grid, sheet: Grid) -> Grid:
    (rows, columns), labels = grid.shape, sheet.shape[0]
    if labels != rows:
        hint = " Save the array with samples in rows." if labels == columns else ""
        hint += " Does the sheet lack a header?" if labels == rows - 1 else ""
        raise InputError(
            f"'{grid.path.name}' has {counted(rows, 'row')}, but '{sheet.path.name}' has "
            f"{labels:,}. An array has no sample IDs, so they are matched by position.{hint}"
        )
    decision = f"matched to {sheet.path.name} by position, as an array has no sample IDs"
    return _annotated(grid, sheet.frame()).noting(decision)


def _annotated(grid: Grid, table: pd.DataFrame) -> Grid:
    table = table.reset_index(drop=True)
    if grid.annotations is not None:
        given = set(map(fold, table.columns))
        own = grid.annotations.loc[:, [fold(name) not in given for name in grid.annotations]]
        table = pd.concat([table, own.reset_index(drop=True)], axis=1)
    return replace(grid, annotations=table)


def _unmatched(grid: Grid, sheet: Grid, unlabelled: list, spare: list) -> list[str]:
    """IDs left over on one side are a subset. On both sides, they are likely to be misspelt."""
    data, labels = grid.path.name, sheet.path.name
    if unlabelled and spare:
        raise InputError(
            f"Some sample IDs do not match. Only in '{data}': {listing(unlabelled, 10)}. Only in "
            f"'{labels}': {listing(spare, 10)}. Correct them, or remove the latter from '{labels}'."
        )
    if unlabelled:
        count = counted(len(unlabelled), "sample")
        return [f"Left out {count} that '{labels}' does not list: {listing(unlabelled, 10)}."]
    return [f"Listed in '{labels}', but not in the data: {listing(spare, 10)}."] if spare else []


def _find_ids(grid: Grid, sheet: Grid, wanted: set[str]) -> tuple[_IdCandidate, _IdCandidate]:
    """The pair of places that share the most IDs. Mere row numbers are the last resort."""
    theirs = _id_candidates(sheet, wanted, {fold(sheet.name(0))})
    ours = _id_candidates(grid, wanted, {fold(each.name.strip("'")) for each in theirs})
    if in_memory(grid.numbers) and grid.annotations is None:
        ours.append(_IdCandidate(_HEADER, "header", list(grid.names or ())))
    best, best_merit = None, (False, 0, 0, False)
    keys = [set(each.keys) - {None} for each in theirs]
    for mine in ours:
        present = set(mine.keys)
        for other, known in zip(theirs, keys, strict=True):
            shared = len(present & known)
            named = not (mine.counts_rows or other.counts_rows)
            merit = (named, shared, -len(present), mine.name == other.name)
            # A column of groups is no column of IDs.
            identifies = 2 * len(known) > len(other.shown)
            both_count = mine.counts_rows and other.counts_rows
            if shared and identifies and not both_count and merit > best_merit:
                best, best_merit = (mine, other), merit
    if best is None:
        ends = [ours[0], ours[-1]] if len(ours) > 2 else ours
        seen = [f"{listing(each.shown, 3)} in its {each.name}" for each in ends]
        listed = f"has {listing(theirs[0].shown, 3)}" if theirs else "has no column of IDs"
        raise InputError(
            f"'{grid.path.name}' and '{sheet.path.name}' share no sample IDs, and are never "
            f"matched by position. The data has {', and '.join(seen)}. The label sheet {listed}."
        )
    return best


def _id_candidates(grid: Grid, wanted: set[str], names: set[str]) -> list[_IdCandidate]:
    """The row names, and each column that is text, is named like an ID or has one of `names`."""
    places = []
    if grid.rows is not None:
        counts = grid.rows.name is None and are_row_numbers(grid.rows)
        places.append(_IdCandidate(ROW_NAMES, "row names", grid.rows.tolist(), counts))
    if not in_memory(grid.numbers):
        return places
    named = [
        j
        for j in range(min(grid.shape[1], 1000))
        if looks_like_id(grid.name(j)) or fold(grid.name(j)) in names
    ]
    for j in sorted({*named, *list(grid.others)[:50]}):
        if fold(grid.name(j)) not in wanted:
            places.append(_IdCandidate(j, f"'{grid.name(j)}'", grid.column(j).tolist()))
    return places
