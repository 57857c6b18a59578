"""A workbook with a sheet a table, the main one first, and a last sheet of words."""

import contextlib
import io
import math
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from rich.cells import cell_len

from steadfit.base import display
from steadfit.base.errors import InputError
from steadfit.base.matrix import spans
from steadfit.base.result import Result
from steadfit.base.table import Column, Table
from steadfit.base.vocabulary import Role
from steadfit.base.words import printable
from steadfit.report.document import setting_rows

SHEET_ROWS, SHEET_COLUMNS, CELL_LETTERS = 1_048_575, 16_384, 32_767
"""Excel's limits, with one row kept for the header."""
WORDS_WIDTH = 110


def render(result: Result, name: Path) -> bytes:
    written = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch, _plain_os_errors():
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        with xlsxwriter.Workbook(written, options) as workbook:
            book, tables = _Book(workbook), result.captioned_tables()
            contents = [(", ".join(book.add_table(table)), table.caption) for table in tables]
            book.add_words(
                {
                    result.title: [("", finding) for finding in result.findings()],
                    "Notes": [("", note) for note in result.notes],
                    "Methods": [("", text) for text in (result.methods(), *result.references())],
                    "Sheets": contents,
                    "To repeat this run": setting_rows(result),
                }
            )
    return written.getvalue()


@contextlib.contextmanager
def _plain_os_errors() -> Iterator[None]:
    try:
        yield
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


class _Book:
    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self.looks: dict[tuple[tuple[str, Any], ...], Any] = {}

    def look(self, **properties: Any) -> Any:
        key = tuple(properties.items())
        if key not in self.looks:
            self.looks[key] = self.workbook.add_format(properties)
        return self.looks[key]

    def add_sheet(self, title: str) -> Any:
        """A sheet's name has at most 31 letters, and is unique."""
        name, count = title[:31], 1
        while self.workbook.get_worksheet_by_name(name):
            count += 1
            name = f"{title[:25]} ({count})"
        return self.workbook.add_worksheet(name)

    def add_table(self, table: Table) -> list[str]:
        """A table past a sheet's limits goes on in further sheets. Returns their names."""
        names, columns = [], table.columns()
        for across in spans(max(1, len(columns)), SHEET_COLUMNS):
            for down in spans(max(1, len(table.frame)), SHEET_ROWS):
                sheet = self.add_sheet(table.name)
                self._fill(sheet, [x._replace(cells=x.cells.iloc[down]) for x in columns[across]])
                names.append(sheet.name)
        return names

    def _fill(self, sheet: Any, columns: list[Column]) -> None:
        values, looks = [], []
        for place, column in enumerate(columns):
            name, numeric = column.cells.name, column.cells.dtype.kind in "iuf"
            side = {"align": "right"} if numeric else {"align": "left", "indent": 1}
            _write_text(sheet, 0, place, str(name), self.look(bold=True, bottom=1, **side))
            shown = [
                str(name),
                *display.format_column(column._replace(cells=column.cells.head(200))),
            ]
            sheet.set_column(place, place, min(60, max(map(cell_len, shown)) + 4))
            looks.append(self.look(num_format=_number_format(column), **side))
            values.append(column.cells.tolist())
        for row, cells in enumerate(zip(*values, strict=True), 1):
            for place, value in enumerate(cells):
                _write(sheet, row, place, value, looks[place])
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        if len(columns) > 6:
            sheet.set_landscape()
        if len(columns) <= 20:
            sheet.fit_to_pages(1, 0)

    def add_words(self, sections: dict[str, list[tuple[str, str]]]) -> None:
        sheet, row = self.add_sheet("about"), 0
        sheet.set_column(0, 0, 24)
        sheet.set_column(1, 1, WORDS_WIDTH)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        wrapped = self.look(text_wrap=True, valign="top")
        for title, entries in sections.items():
            if not entries:
                continue
            _write_text(sheet, row, 0, title, self.look(bold=True, font_size=13))
            for label, text in entries:
                for place, piece in enumerate(_paragraphs(text)):
                    row += 1
                    # Not every spreadsheet grows a row to hold wrapped text.
                    sheet.set_row(row, 1 + 15 * (1 + cell_len(piece) // WORDS_WIDTH))
                    _write_text(sheet, row, 0, "" if place else label, wrapped)
                    _write_text(sheet, row, 1, piece, wrapped)
            row += 2


def _paragraphs(text: str) -> list[str]:
    """Pieces short enough for the tallest row that Excel shows."""
    return [piece for line in text.splitlines() for piece in textwrap.wrap(line, 2000)] or [""]


def _number_format(shown: Column) -> str:
    """Excel's spelling of `display.format_column`. The cell keeps every digit."""
    column, role = shown.cells, shown.role
    if column.dtype.kind == "b":
        return '"TRUE";"TRUE";"FALSE"'
    if column.dtype.kind != "f" or role is Role.LEVEL:
        return "General"
    if role is Role.P_VALUE:
        bound = (
            shown.floor
            and f'[<{shown.floor * (1 + 1e-6):.12f}]"{display.format_floor(shown.floor)}";'
        )
        return f"{bound or ''}[<0.001]0.0E+00;0.000"
    decimals = display.decimals_for(column)
    size = column.abs()
    fixed = f"#,##0.{'0' * decimals}"
    hidden = ((size > 0) & (size < 10.0**-decimals)) | ((size >= 1e9) & (size < math.inf))
    least = f"{10.0**-decimals:.{decimals}f}"
    if not hidden.any():
        return fixed
    return "0.00E+00" if size.max() >= 1e9 else f"[>={least}]{fixed};[<=-{least}]-{fixed};0.00E+00"


def _write(sheet: Any, row: int, place: int, value: Any, look: Any) -> None:
    """Excel has no infinity, and would round a whole number as long as an ID: those are text."""
    largest = 1e15 if isinstance(value, int) else math.inf
    if isinstance(value, bool | np.bool_):
        sheet.write_boolean(row, place, bool(value), look)
    elif isinstance(value, float | int | np.number) and abs(float(value)) < largest:
        sheet.write_number(row, place, value, look)
    elif not pd.isna(value):
        _write_text(sheet, row, place, str(value), look)


def _write_text(sheet: Any, row: int, place: int, text: str, look: Any) -> None:
    """Always as a string: never a formula, a link or a number."""
    if len(text) > CELL_LETTERS:
        raise InputError(
            f"Excel holds at most {CELL_LETTERS:,} letters in a cell, and '{text[:30]}…' has "
            f"{len(text):,}. Write a .csv or .json file instead."
        )
    text = printable(text)
    if text.startswith("<r>"):  # XlsxWriter would take it for ready-made XML
        sheet.write_rich_string(row, place, text[0], text[1], text[2:], look)
    elif text:
        sheet.write_string(row, place, text, look)
