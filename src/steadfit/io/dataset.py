"""A file as features and a target. Wide data never becomes a DataFrame."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.coding import Categories, Coding
from steadfit.base.columns import as_numbers, holds_words
from steadfit.base.errors import InputError
from steadfit.base.features import Features, as_features
from steadfit.base.files import PathLike
from steadfit.base.labels import with_case_settled
from steadfit.base.names import find_column, fold, looks_like_id
from steadfit.base.options import documented
from steadfit.base.words import listing, suggestion
from steadfit.io.formats import read_grid
from steadfit.io.grid import Grid, repeats
from steadfit.io.labels import Sheet, with_labels
from steadfit.io.options import ReadOptions
from steadfit.io.plink import as_phenotypes
from steadfit.io.source import Source, local_path
from steadfit.io.subjects import refuse_repeated_ids
from steadfit.io.tallies import tallies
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
    independent: bool = False,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    missing: Any = None,
    letter_case: str | None = None,
    layer: str | None = None,
) -> Dataset:
    """Read a file in any format, with samples in rows or in columns.

    `target` and `beside` (weights or covariates, say) are looked for in the `labels` file, in the
    data's own sample annotations and among its columns. Neither they nor `drop` are features.
    `expect` names some features, which shows the way the table runs when there is no target.
    With `independent`, a column of IDs that repeats is refused, unless it was named.
    .npy, zarr, PLINK and .h5ad stay on disk.
    """
    reading = vars(ReadOptions.among(locals()))
    targets, sides, dropped = _as_list(target), _as_list(beside), _as_list(drop)
    wanted = (*targets, *sides)
    source = Source(path=local_path(path), wanted=() if labels else wanted, **reading)
    grid = read_grid(source)
    if not grid.shape[1] and grid.annotations is not None:
        raise InputError(f"'{grid.path.name}' has no features. {' '.join(grid.remarks)}")
    if labels is None:
        oriented = _oriented(grid, targets or list(expect))
    else:
        other = Source(path=local_path(labels), encoding=encoding, missing=missing, wanted=wanted)
        label_sheet, remarks = _read_sheet(other, grid, targets)
        oriented = with_labels(grid, label_sheet, wanted, dropped).noting(remarks=remarks)
    before = set(map(fold, grid.names or ())) if dropped and grid.is_table else set()
    grid = oriented.with_distinct_names()
    found = [_pick(grid, name) for name in wanted]
    columns = [with_case_settled(column, source.letter_case) for column, _ in found]
    used = {j for _, j in found if j is not None}
    if independent:
        refuse_repeated_ids(grid, wanted)
    for name in dropped:
        if fold(name) not in before or _has(grid.names, name):
            used |= _to_drop(grid, name)
    if summaries := [j for j in tallies(grid, used) if grid.name(j) not in expect]:
        named = listing([grid.name(j) for j in summaries])
        grid = grid.noting(remarks=[f"Left out as tallies, which are not features: {named}."])
    chosen, notes = columns[: len(targets)], grid.notes()
    return Dataset(
        features=_features(grid, {*used, *summaries}, source.letter_case),
        target=_side_by_side(grid, chosen) if len(chosen) > 1 else next(iter(chosen), None),
        beside=_side_by_side(grid, columns[len(targets) :]),
        notes=notes,
    )


def _as_list(names: Names) -> list[str]:
    if names is None:
        return []
    return [str(names)] if isinstance(names, str | int) else [str(name) for name in names]


def _has(names: Any, name: str) -> bool:
    return names is not None and (name in names or fold(name) in map(fold, names))


def _read_sheet(source: Source, data: Grid, targets: list[str]) -> tuple[Sheet, list[str]]:
    """A lone column without a name, such as a saved vector, is the target."""
    grid, remarks = read_grid(source), list[str]()
    if grid.annotations is not None and all(
        _has(grid.annotations.columns, x) for x in source.wanted
    ):
        table = grid.annotations.set_axis(grid.index)
    else:
        table = grid.frame()
    if len(targets) == 1 and list(table.columns) == ["x0"]:
        table = table.set_axis(targets, axis=1)
    if data.plink:
        table, remarks = as_phenotypes(table, data, targets)
    return Sheet(table, source.path.name), remarks


def _oriented(grid: Grid, names: list[str]) -> Grid:
    """The grid turned over, if these names are those of its rows and not of its columns."""
    if not names or not grid.is_table or grid.annotations is not None:
        return grid
    if any(_has(grid.names, name) for name in names[:3]):
        return grid
    if any(_has(grid.described, name) for name in names[:3]):
        return transposed(grid, sample_columns(grid)).with_distinct_names(genes=True)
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
        return column, _copy_of(grid, name)
    for level, title in enumerate(() if grid.rows is None else grid.rows.names):
        if title and fold(title) == fold(name):
            return grid.index.get_level_values(level).to_series(grid.index), _copy_of(grid, name)
    place = _place(grid, name)
    if grid.names is not None and f"{grid.name(place)} (2)" in grid.names:
        raise InputError(
            f"The data has more than one column '{name}'. Rename all but one.", column=name
        )
    return grid.column(place), place


def _copy_of(grid: Grid, name: str) -> int | None:
    """A copy of the target among a table's columns must not become a feature."""
    return find_column(name, grid.names or ()) if grid.is_table and _has(grid.names, name) else None


def _to_drop(grid: Grid, name: str) -> set[int]:
    """Every column of that name."""
    if isinstance(grid.names, list) and grid.names.count(name) > 1:
        return {j for j, each in enumerate(grid.names) if each == name}
    place = _pick(grid, name)[1]
    return set() if place is None else {place}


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
    if grid.annotations is not None and not known:
        advice = "It says nothing about its samples. Give a label sheet with `labels`."
    elif grid.annotations is not None:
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


def _features(grid: Grid, unused: set[int], letter_case: str | None) -> Features:
    """The other columns. Only those that may be IDs or categories are looked at one by one."""
    special = {*grid.others, *grid.id_columns()} - unused if grid.is_table else set()
    coding = Coding.of({j: with_case_settled(grid.column(j), letter_case) for j in special})
    for column in coding.ids.values():
        decorated = column.astype(str).str.fullmatch(_DECORATED_NUMBER)
        if decorated.mean() > 0.5 and not looks_like_id(column.name) and holds_words(column):
            as_numbers(column)  # '(1.5)' and '12 kg' are spoiled numbers, and no IDs
    origins, rows = coding.origins(grid.shape, unused), grid.index
    kept = grid.with_columns(origins)
    names, categories = kept.names, Categories({}, {})
    if coding.replaced:
        coding.fill(kept.numbers, origins)
        names, categories = coding.name(grid.names or (), origins)
    repeated = (
        repeats([grid.name(j) for j in np.unique(origins).tolist()])
        if not grid.holds_genes and grid.is_table
        else []
    )
    if repeated:
        raise InputError(
            f"'{grid.path.name}' has more than one column named {listing(repeated)}. Rename all "
            "but one, or leave them out with `drop`.",
            column=repeated[0],
        )
    if coding.ids:
        rows = pd.Index(next(iter(coding.ids.values())))
    notes = tuple(coding.notes)
    return as_features(Features(kept.numbers, names, rows, categories, notes, about=kept.about))
