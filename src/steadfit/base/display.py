"""Numbers and tables as people read them: in a terminal, a notebook or a paper."""

import html
import math
import re
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from rich.cells import cell_len

SUMMARY_ROWS = 20

_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\x0b\x0c]")


def printable(text: str) -> str:
    """The text with '�' for each control character, which XML forbids and terminals obey."""
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(name: object) -> str:
    return printable(re.sub(r"[\t\n\r\v\f]+", " ", str(name)))


def is_probability(column: str) -> bool:
    return column.endswith(("p_value", "q_value"))


def format_number(value: float) -> str:
    """Three decimals, or more digits where those would hide the value."""
    if value != 0 and math.isfinite(value) and not 1e-3 <= abs(value) < 1e7:
        return f"{value:.2e}"
    return f"{value:,.3f}" if abs(value) < 1000 else f"{value:,.1f}"


def format_probability(value: float) -> str:
    """Never '0.000'."""
    return "<1e-300" if value < 1e-300 else f"{value:.1e}" if value < 1e-3 else f"{value:.3f}"


def format_column(column: pd.Series) -> list[str]:
    """Each cell as text; a missing one is empty."""
    name = str(column.name)

    def cell(value: object) -> str:
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if not isinstance(value, float | np.floating):
            return str(value)
        if name == "tau":
            return f"{value:g}"
        return (format_probability if is_probability(name) else format_number)(float(value))

    return ["" if pd.isna(value) else cell(value) for value in column]


def for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """The table without its empty columns."""
    return table.loc[:, table.notna().any().to_numpy()] if len(table) else table


def text_summary(
    title: str, findings: Sequence[str], tables: dict[str, pd.DataFrame], notes: Sequence[str]
) -> str:
    parts = ["\n".join([title, *(_wrap("- ", finding) for finding in findings)])]
    parts += [f"{name}\n{_text_table(for_reading(table))}" for name, table in tables.items()]
    parts += ["\n".join(_wrap("Note: ", note) for note in notes)] if notes else []
    return "\n\n".join(parts)


def html_summary(
    title: str, findings: Sequence[str], tables: dict[str, pd.DataFrame], notes: Sequence[str]
) -> str:
    def tag(name: str, texts: Sequence[str]) -> str:
        return "".join(f"<{name}>{html.escape(text)}</{name}>" for text in texts)

    parts = [tag("h4", [title]), f"<ul>{tag('li', findings)}</ul>"]
    for name, table in tables.items():
        header, *rows = zip(*_cells(for_reading(table)), strict=True)
        body = "".join(f"<tr>{tag('td', row)}</tr>" for row in rows)
        parts.append(f"<table>{tag('caption', [name])}<tr>{tag('th', header)}</tr>{body}</table>")
        parts.append(tag("p", _rows_left_out(table)))
    # The two classes keep Jupyter from reading $…$ in a user's names as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}{tag("p", notes)}</div>'


def _cells(table: pd.DataFrame) -> list[list[str]]:
    shown = table.head(SUMMARY_ROWS)
    return [[str(name), *format_column(column)] for name, column in shown.items()]


def _rows_left_out(table: pd.DataFrame) -> list[str]:
    return [f"… and {len(table) - SUMMARY_ROWS:,} more rows"] if len(table) > SUMMARY_ROWS else []


def _text_table(table: pd.DataFrame) -> str:
    columns = []
    for cells, kind in zip(_cells(table), table.dtypes, strict=True):
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        pairs = zip(gaps, cells, strict=True)
        columns.append([gap + cell if kind.kind in "iuf" else cell + gap for gap, cell in pairs])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    return textwrap.indent("\n".join(lines + _rows_left_out(table)), "  ")


def _wrap(lead: str, text: str) -> str:
    return textwrap.fill(text, 100, initial_indent=lead, subsequent_indent="  ")
