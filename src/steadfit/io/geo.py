"""GEO series matrices: probes in rows, below lines that describe each sample."""

from dataclasses import replace

import pandas as pd

from steadfit.base.columns import is_missing, parse_numbers
from steadfit.base.errors import InputError
from steadfit.io.cells import records
from steadfit.io.grid import Grid
from steadfit.io.transposing import transposed

_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source_name"}


def samples_in_rows(grid: Grid, lines: list[str]) -> Grid:
    """The series with a row for each sample, annotated with its characteristics."""
    described = [line for line in lines if line.startswith("!Sample_")]
    rows = [next(records([line], "\t", grid.path.name)).cells for line in described]
    samples = list(grid.names or ())[1:]
    order = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), samples)
    if not set(samples) <= set(order):
        raise InputError(f"'{grid.path.name}' describes other samples than its table holds.")
    facts: dict[str, dict[str, str]] = {}
    for field, *cells in rows:
        for sample, cell in zip(order, cells, strict=False):
            if field in _FIELDS:
                facts.setdefault(_FIELDS[field], {})[sample] = cell
            elif field.startswith("!Sample_characteristics") and cell.strip():
                # A line may hold different characteristics for different samples.
                name, colon, value = cell.partition(":")
                name, value = (name.strip(), value) if colon else ("characteristics", cell)
                name += "" if field.endswith("ch1") else f" ({field.rpartition('_')[2]})"
                facts.setdefault(name, {}).setdefault(sample, value.strip())
    table = pd.DataFrame(facts).reindex(samples)
    for name, column in table.items():
        numbers, is_text = parse_numbers(column)
        table[name] = column.mask(is_missing(column)) if is_text.any() else numbers
    grid = replace(grid, decisions=["GEO series matrix"])
    return replace(
        transposed(grid, list(range(1, grid.shape[1])), name_column=0), annotations=table
    )
