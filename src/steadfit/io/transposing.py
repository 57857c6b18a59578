"""Tables with genes in rows, turned so that each row is a sample."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from steadfit.base.columns import is_missing, parse_numbers
from steadfit.base.errors import InputError
from steadfit.base.genes import about_genes, is_symbol
from steadfit.base.names import fold
from steadfit.base.words import listing
from steadfit.io.grid import Grid
from steadfit.io.subheaders import LEFT_OUT

ROW_NAMES = -1
"""Stands for the row names, in place of a column's position."""
_ANNOTATION = re.compile(
    r"(?i)(?:gene|entrez|probe|feature|transcript)[ _.-]?(?:gene|set)?[ _.-]?(?:id|length)?"
    r"|id(?:_ref)?|chr|chrom|chromosome|start|end|stop|pos|position|strand|length|width|gc|g?weight"
)


def sample_columns(grid: Grid) -> list[int]:
    """The columns that could be samples: mostly numbers, and not named like an annotation."""

    def numeric(j: int) -> bool:
        if j not in grid.others:
            return True
        filled = len(grid.others[j]) - grid.others[j].null_count
        return 2 * np.count_nonzero(~np.isnan(grid.numbers[:, j])) >= filled

    columns = range(grid.shape[1])
    return [j for j in columns if numeric(j) and not _ANNOTATION.fullmatch(grid.name(j))]


def column_naming(grid: Grid, wanted: set[str]) -> int | None:
    """The column that has one of these folded names among its cells, perhaps ROW_NAMES."""
    if grid.rows is not None and not wanted.isdisjoint(map(fold, grid.rows)):
        return ROW_NAMES
    for j in sorted(grid.others)[:5]:
        if not wanted.isdisjoint(map(fold, grid.others[j].unique().to_pylist())):
            return j
    return None


def transposed(grid: Grid, samples: list[int], name_column: int | None = None) -> Grid:
    """The sample columns as rows. The others annotate the genes, and one of them names them."""
    if not samples:
        raise InputError(f"'{grid.path.name}' has no columns of samples.")
    ids = pd.Index([grid.name(j) for j in samples])
    if repeated := list(ids[ids.duplicated()].unique()):
        raise InputError(
            f"'{grid.path.name}' has more than one column for the sample "
            f"{listing(repeated)}. Rename or remove all but one.",
            column=repeated[0],
        )
    annotations = sorted(set(range(grid.shape[1])) - set(samples))
    if name_column is None:
        name_column = _best_names(grid, annotations)
    if name_column != ROW_NAMES:
        given = pd.Index(grid.values(name_column)).tolist()
    else:
        given = [None] * grid.shape[0] if grid.rows is None else grid.rows.tolist()
    names = [f"row {i + 1}" if pd.isna(x) else str(x) for i, x in enumerate(given)]
    left_out = [grid.name(j) for j in annotations if j != name_column]
    remarks = [f"Left out as annotations: {listing(left_out)}."] if left_out else []
    others = _rows_with_text(grid, samples)
    symbols = {grid.name(j): grid.values(j) for j in annotations if is_symbol(grid.name(j))}
    about = about_genes(names, pd.DataFrame(symbols))
    numbers = replace(grid, others={}).with_columns(np.array(samples)).numbers.T
    named_by = "" if name_column == ROW_NAMES else f", named by '{grid.name(name_column)}'"
    earlier = [remark for remark in grid.remarks if not remark.endswith(LEFT_OUT)]
    grid = replace(grid, names=names, numbers=numbers, others=others, rows=ids, about=about)
    grid = replace(grid, remarks=earlier).noting(f"features in rows{named_by}", remarks=remarks)
    return _with_annotations_apart(grid)


def _with_annotations_apart(grid: Grid) -> Grid:
    """A further header row, or a row of words among the genes, is about the samples."""
    worded = [j for j in grid.others if np.isnan(grid.numbers[:, j]).all()]
    facts = grid.described | {grid.name(j): grid.column(j).dropna().to_dict() for j in worded}
    if not facts:
        return grid
    table = annotation_table(facts, list(grid.index))
    grid = replace(grid.without_columns(worded), annotations=table, described={})
    return grid.noting(remarks=[f"Not features, but about the samples: {listing(list(facts))}."])


def _best_names(grid: Grid, annotations: list[int]) -> int:
    """Row names that are more than a count, or else the first of the most distinct text columns."""
    if grid.rows is not None and not are_row_numbers(grid.rows):
        return ROW_NAMES
    leading = annotations[:10]
    texts = [j for j in leading if j in grid.others]
    if leading[:1] == [0] and grid.column(0).is_unique and grid.column(0).dtype.kind != "f":
        return 0
    return max(texts or leading[:1], key=lambda j: grid.column(j).nunique(), default=ROW_NAMES)


def are_row_numbers(values: pd.Index) -> bool:
    """Whether these only number the rows, from 0 or 1."""
    whole = values.dtype.kind in "iu" and len(values) > 0 and values[0] in (0, 1)
    return whole and bool((np.diff(values) == 1).all())


def _rows_with_text(grid: Grid, samples: list[int]) -> dict[int, pa.ChunkedArray]:
    """The rows that hold text among the samples, such as a row of classes, as columns."""
    mixed = {j: grid.others[j] for j in samples if j in grid.others}
    has_text = np.zeros(grid.shape[0], bool)
    for j in mixed:
        has_text |= grid.is_text(j)
    rows = np.flatnonzero(has_text)
    columns = [
        mixed[j].take(rows).cast(pa.string()).to_pylist()
        if j in mixed
        else [None if np.isnan(x) else f"{x:.17g}" for x in grid.numbers[rows, j]]
        for j in samples
    ]
    return {
        int(row): pa.chunked_array([cells], pa.string())
        for row, cells in zip(rows, zip(*columns, strict=True), strict=True)
    }


def annotation_table(facts: Mapping[str, Mapping[Any, str]], samples: Sequence) -> pd.DataFrame:
    """From each fact's text by sample. One that is numbers throughout becomes numbers."""
    table = pd.DataFrame(facts, dtype=object).reindex(samples)
    for name, column in table.items():
        numbers, is_text = parse_numbers(column)
        table[name] = column.mask(is_missing(column)) if is_text.any() else numbers
    return table
