"""Numbers and tables as people read them: in a terminal, a notebook or a paper."""

import html
import math
import re
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from rich.cells import cell_len

from steadfit.base.table import Column, Table
from steadfit.base.vocabulary import Role
from steadfit.base.words import counted, joined, printable

SUMMARY_ROWS = 20
SUMMARY_COLUMNS = 12
LEAST_SQUARES = "LS"
"""Stands in a `tau` column for the fit that has no level."""
SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def one_line(name: object) -> str:
    return printable(re.sub(r"[\t\n\r\v\f]+", " ", str(name)))


def format_number(value: float, decimals: int = 3) -> str:
    """Three decimals, or more digits where those would hide the value."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value != 0 and not 1e-4 <= abs(value) < 1e7:
        return f"{value:.2e}"
    if 0 < abs(value) < 1e-3:
        decimals = 5
    return f"{value + 0.0:,.{decimals if abs(value) < 1000 else 1}f}"


def format_probability(value: float) -> str:
    """Never '0.000', and never rounded across .001, .01 or .05."""
    if value < 1e-3:
        return "<1e-300" if value < 1e-300 else f"{min(value, 9.9e-4):.1e}"
    decimals = 3
    while any(value < level <= round(value, decimals) for level in (0.01, 0.05)):
        decimals += 1
    return f"{value:.{decimals}f}"


def journal_probability(value: float, floor: float = 0) -> str:
    """'.032' or '< .001'. One at its `floor` is a bound too."""
    if value < 1e-3:
        return "< .001"
    if value < floor * (1 + 1e-6):
        return format_floor(floor).replace("<0", "< ")
    return format_probability(value).removeprefix("0")


def decimals_for(column: pd.Series) -> int:
    """Three, or five for a column of mostly small numbers."""
    if column.dtype.kind != "f":
        return 3
    sizes = np.abs(column.to_numpy(float, na_value=np.nan))
    return 5 if np.sum((sizes > 0) & (sizes < 0.01)) > np.sum(sizes >= 0.01) else 3


def format_floor(floor: float) -> str:
    """As a bound, rounded up to two digits."""
    unit = 10.0 ** (math.floor(math.log10(floor)) - 1)
    return f"<{math.ceil(round(floor / unit, 6)) * unit:.10f}".rstrip("0").rstrip(".")


def format_column(column: Column, decimals: int | None = None) -> list[str]:
    """Each cell as text; a missing one is empty."""
    places, role = decimals or decimals_for(column.cells), column.role

    def cell(value: object) -> str:
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if not isinstance(value, float | np.floating):
            return one_line(value)
        if role is Role.LEVEL:
            return f"{value:g}"
        if role is Role.P_VALUE and value < column.floor * (1 + 1e-6):
            return format_floor(column.floor)
        if role is Role.P_VALUE:
            return format_probability(float(value))
        return format_number(float(value), places)

    missing = LEAST_SQUARES if role is Role.LEVEL else ""
    return [missing if pd.isna(value) else cell(value) for value in column.cells]


def typeset(number: str) -> str:
    """A formatted number as print has it: '-1.2e-05' is '−1.2×10⁻⁵'."""
    digits, _, power = number.partition("e")
    exponent = f"×10{str(int(power)).translate(SUPERSCRIPT)}" if power else ""
    return digits.replace("-", "−") + exponent


def text_summary(
    title: str, findings: Sequence[str], tables: Sequence[Table], notes: Sequence[str]
) -> str:
    parts = ["\n".join([title, *(_wrap("- ", finding) for finding in findings)])]
    parts += [f"{table.name}\n{_text_table(table)}" for table in tables]
    parts += ["\n".join(_wrap("Note: ", note) for note in notes)] if notes else []
    return "\n\n".join(parts)


def html_summary(
    title: str, findings: Sequence[str], tables: Sequence[Table], notes: Sequence[str]
) -> str:
    def tag(name: str, texts: Sequence[str]) -> str:
        return "".join(f"<{name}>{html.escape(printable(text))}</{name}>" for text in texts)

    parts = [tag("h4", [title]), f"<ul>{tag('li', findings)}</ul>"]
    for table in tables:
        columns, left_out = _shown(table)
        header, *rows = list(zip(*map(_cells, columns), strict=True)) or [()]
        body = "".join(f"<tr>{tag('td', row)}</tr>" for row in rows)
        head = f"{tag('caption', [table.name])}<tr>{tag('th', header)}</tr>"
        parts.append(f"<table>{head}{body}</table>{tag('p', left_out)}")
    # The two classes keep Jupyter from reading $…$ in a user's names as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}{tag("p", notes)}</div>'


def _shown(table: Table) -> tuple[list[Column], list[str]]:
    """The first columns, and a line on what is left out, if anything is."""
    columns = table.columns(filled=True)
    more = {"row": len(table.frame) - SUMMARY_ROWS, "column": len(columns) - SUMMARY_COLUMNS}
    counts = [counted(count, f"more {noun}") for noun, count in more.items() if count > 0]
    return columns[:SUMMARY_COLUMNS], [f"… and {joined(counts)}"] if counts else []


def _cells(column: Column) -> list[str]:
    cells = format_column(column._replace(cells=column.cells.head(SUMMARY_ROWS)))
    return [one_line(column.cells.name), *cells]


def _text_table(table: Table) -> str:
    columns, left_out = _shown(table)
    lines = ["  ".join(row).rstrip() for row in zip(*map(_aligned, columns), strict=True)]
    return textwrap.indent("\n".join(lines + left_out), "  ")


def _aligned(column: Column) -> list[str]:
    cells = _cells(column)
    width = max(map(cell_len, cells))
    pad = str.rjust if column.cells.dtype.kind in "iuf" else str.ljust
    return [pad(cell, width + len(cell) - cell_len(cell)) for cell in cells]


def _wrap(lead: str, text: str) -> str:
    return textwrap.fill(printable(text), 100, initial_indent=lead, subsequent_indent="  ")
