"""GEO series matrices: probes in rows, below lines that describe each sample."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.io.grid import Grid
from steadfit.io.transposing import annotation_table, transposed

_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source_name"}
NO_TABLE = (
    "This series has no table of values. A sequencing series keeps its counts in a supplementary "
    "file on its GEO page: give that as the data, and this file as `labels`."
)


def samples_in_rows(grid: Grid, above: list[list[str]]) -> Grid:
    """The series with a row for each sample, annotated with its characteristics."""
    rows = [row for row in above if row[0].startswith("!Sample_")]
    samples = list(grid.names or ())[1:]
    order = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), samples)
    if not set(samples) <= set(order):
        raise InputError(f"'{grid.path.name}' describes other samples than its table holds.")
    grid = replace(grid, decisions=["GEO series matrix"])
    if grid.shape[0]:
        grid = transposed(grid, list(range(1, grid.shape[1])), name_column=0)
    else:
        empty = np.empty((len(order), 0))
        grid = Grid(grid.path, [], empty, {}, grid.decisions, [NO_TABLE], pd.Index(order))
    return replace(grid, annotations=annotation_table(_facts(rows, order), list(grid.index)))


def _facts(rows: list[list[str]], samples: list[str]) -> dict[str, dict[str, str]]:
    """A line may hold different characteristics for different samples, and a tag may repeat."""
    facts: dict[str, dict[str, str]] = {}
    uses = Counter[tuple[str, str]]()
    for field, *cells in rows:
        for sample, cell in zip(samples, cells, strict=False):
            if field in _FIELDS:
                facts.setdefault(_FIELDS[field], {})[sample] = cell
            elif field.startswith("!Sample_characteristics"):
                name, colon, value = cell.partition(":")
                name, value = (name.strip(), value) if colon else ("characteristics", cell)
                name += "" if field.endswith("ch1") else f" ({field.rpartition('_')[2]})"
                uses[name, sample] += 1
                name += f" ({uses[name, sample]})" if uses[name, sample] > 1 else ""
                if cell:
                    facts.setdefault(name, {})[sample] = value.strip()
    return facts
