"""A file as features and a target. Wide data never becomes a DataFrame."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers
from steadfit.base.errors import InputError
from steadfit.base.features import Features, as_features
from steadfit.base.files import PathLike
from steadfit.base.matrix import in_memory
from steadfit.base.names import find_column, fold, looks_like_id
from steadfit.base.options import documented
from steadfit.base.words import listing, suggestion
from steadfit.io.formats import read_grid
from steadfit.io.grid import Grid
from steadfit.io.labels import with_labels
from steadfit.io.options import ReadOptions
from steadfit.io.source import Source, local_path
from steadfit.io.transposing import ROW_NAMES, column_naming, sample_columns, transposed

Names = str | Sequence[str] | None
_DECORATED_NUMBER = r"[<>≤≥~(]?\s*[-+−]?(?:\d*[.,]\d+\s*\D{0,8}|\d+(?:\s+\D{1,8}|[-)])?)"


@dataclass(frozen=True, eq=False)
class Dataset:
    """`target` is a Series, or a DataFrame for several. `notes` say what was read and decided."""

    features: Features
    target: pd.Series | pd.DataFrame | None
    beside: pd.DataFrame
    notes: tuple[str, ...]


@documented(ReadOptions)
def read_dataset(
    path: PathLike,
    *,
    target: Names,
    labels: PathLike | None = None,
    beside: Names = (),
    drop: Names = (),
    expect: Sequence[str] = (),
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    missing: Any = None,
) -> Dataset:
    """Read a file in any format, with samples in rows or in columns.

    `target` and `beside` (weights or covariates, say) are looked for in the `labels` file, in the
    data's own sample annotations and among its columns. Neither they nor `drop` are features.
    `expect` names some features, which shows the way the table runs when there is no target.
    .npy, zarr, PLINK and .h5ad stay on disk.
    """
    reading = vars(ReadOptions.among(locals()))
    targets, sides, dropped = _as_list(target), _as_list(beside), _as_list(drop)
    wanted = (*targets, *sides)
    source = Source(path=local_path(path), wanted=() if labels else wanted, **reading)
    grid = read_grid(source)
    if labels is None:
        oriented = _oriented(grid, targets or list(expect))
    else:
        other = Source(path=local_path(labels), encoding=encoding, missing=missing, wanted=wanted)
        oriented = with_labels(grid, _read_sheet(other, targets), wanted, dropped)
    before = set(map(fold, grid.names or ())) if dropped and in_memory(grid.numbers) else set()
    grid = oriented.with_distinct_names()
    found = [_pick(grid, name) for name in wanted]
    gone = [name for name in dropped if fold(name) not in before or _has(grid.names, name)]
    found += [_pick(grid, name) for name in gone]
    columns = [column for column, _ in found]
    chosen, aside = columns[: len(targets)], columns[len(targets) : len(wanted)]
    notes = grid.notes()
    return Dataset(
        features=_features(grid, {j for _, j in found if j is not None}),
        target=_side_by_side(grid, chosen) if len(chosen) > 1 else next(iter(chosen), None),
        beside=_side_by_side(grid, aside),
        notes=notes,
    )


def _as_list(names: Names) -> list[str]:
    if names is None:
        return []
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]


def _has(names: Any, name: str) -> bool:
    return names is not None and (name in names or fold(name) in map(fold, names))


def _read_sheet(source: Source, targets: list[str]) -> Grid:
    """A lone column without a name, such as a saved vector, is the target."""
    sheet = read_grid(source).with_distinct_names()
    if len(targets) == 1 and sheet.shape[1] == 1 and sheet.name(0) == "x0":
        return Grid(sheet.path, targets, sheet.numbers, sheet.others)
    return sheet


def _oriented(grid: Grid, names: list[str]) -> Grid:
    """The grid turned over, if these names are those of its rows and not of its columns."""
    if not names or not in_memory(grid.numbers) or grid.annotations is not None:
        return grid
    if any(_has(grid.names, name) for name in names[:3]):
        return grid
    name_column = column_naming(grid, set(map(fold, names)))
    if name_column is None:
        return grid
    cells = grid.index if name_column == ROW_NAMES else grid.column(name_column)
    samples = [j for j in sample_columns(grid) if j != name_column]
    if not samples or 2 * cells.nunique() <= len(cells):  # a class's name, given for its column's
        return grid
    return transposed(grid, samples, name_column).with_distinct_names(genes=True)


def _pick(grid: Grid, name: str) -> tuple[pd.Series, int | None]:
    """A named column, and its place in the matrix if it has one there."""
    annotations = grid.annotations
    if annotations is not None and _has(annotations.columns, name):
        column = annotations.iloc[:, find_column(name, annotations.columns)].set_axis(grid.index)
        # A copy of the target among a table's columns must not become a feature.
        copied = in_memory(grid.numbers) and _has(grid.names, name)
        return column, find_column(name, grid.names or ()) if copied else None
    if grid.rows is not None and grid.rows.name and fold(grid.rows.name) == fold(name):
        return grid.rows.to_series(), None
    place = _place(grid, name)
    if grid.names is not None and f"{grid.name(place)} (2)" in grid.names:
        raise InputError(
            f"The data has more than one column '{name}'. Rename all but one.", column=name
        )
    return grid.column(place), place


def _place(grid: Grid, name: str) -> int:
    rows, width = grid.shape
    if isinstance(grid.names, list) and grid.names.count(name) == 1:  # no index of every name
        return grid.names.index(name)
    if _has(grid.names, name):
        return find_column(name, grid.names or ())
    numbered = grid.names is None or (grid.name(0) == "x0" and grid.name(-1) == f"x{width - 1}")
    if numbered and (number := re.fullmatch(r"[xX]?(\d+)|(-\d+)", name.strip())):
        place = int(number[1] or number[2])
        if -width <= place < width:
            return place % width
    known = [] if grid.annotations is None else list(grid.annotations.columns)
    if grid.annotations is not None:
        advice = f"Its samples are described by {listing(known, 20)}."
        advice += f" {suggestion(name, known)}" if len(known) > 20 else ""
    elif grid.names is None:
        advice = f"Give x0 to x{width - 1}, -1 for the last, or a label sheet with `labels`."
    else:
        advice = suggestion(name, grid.names)
        if rows > 5 * width and (grid.rows is not None or 0 in grid.others):
            advice += " If the samples are in columns, give their labels with `labels`."
    raise InputError(
        f"The data has no column '{name}'. {advice} {grid.notes()[0]}", column=name, choices=known
    )


def _side_by_side(grid: Grid, columns: Sequence[pd.Series]) -> pd.DataFrame:
    table = pd.DataFrame({j: column.array for j, column in enumerate(columns)}, index=grid.index)
    return table.set_axis([column.name for column in columns], axis=1)


def _features(grid: Grid, used: set[int]) -> Features:
    """The other columns. Only those that may be IDs or categories are looked at one by one."""
    special = {*grid.others, *grid.id_columns()} - used if in_memory(grid.numbers) else set()
    coded = {j: _coded(grid.column(j)) for j in sorted(special)}
    counts = np.ones(grid.shape[1], int)
    counts[list(used)] = 0
    counts[list(coded)] = [each.shape[1] - 1 for each in coded.values()]
    starts, rows = np.cumsum(counts) - counts, grid.index
    kept = grid.with_columns(np.repeat(np.arange(len(counts)), counts))
    names: Any = list(kept.names or ()) if coded else kept.names
    categories: dict[str, tuple[str, ...]] = {}
    notes: list[str] = []
    for j, each in coded.items():
        span = slice(starts[j], starts[j] + counts[j])
        kept.numbers[:, span], names[span] = each.values[:, 1:], each.labels()[1:]
        categories |= each.categories
        notes += each.notes
        no_ids_yet = rows is grid.rows or isinstance(rows, pd.RangeIndex)
        if no_ids_yet and each.rows is not None and each.rows.name == grid.name(j):
            rows = each.rows
    return as_features(Features(kept.numbers, names, rows, categories, tuple(notes)))


def _coded(column: pd.Series) -> Features:
    """What a column gives as a feature, after a column of zeros, as an ID gives nothing."""
    table = pd.DataFrame({0: np.zeros(len(column)), 1: column.array}, index=column.index)
    features = as_features(table.set_axis(["", column.name], axis=1))
    if features.shape[1] == 1 and not features.categories and not looks_like_id(column.name):
        decorated = column.astype(str).str.fullmatch(_DECORATED_NUMBER)
        if decorated.mean() > 0.5:  # '(1.5)' and '12 kg' are spoiled numbers, and no IDs
            as_numbers(column)
    return features
