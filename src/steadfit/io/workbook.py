"""Excel and OpenDocument sheets. A sheet is laid out like a page of text, and is read as one."""

import csv
import datetime
import io
import zipfile
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Literal

import pyarrow as pa
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from steadfit.base.errors import InputError
from steadfit.base.names import fold
from steadfit.base.numerals import find_decimal
from steadfit.base.words import counted, listing, suggestion
from steadfit.io.delimited import TextTable
from steadfit.io.rows import NUMBER
from steadfit.io.source import Source, reading
from steadfit.io.text import TextStream
from steadfit.io.workbook_xml import Cell, Parts

UNCALCULATED = "#FORMULA!"
Rows = list[list[Any]]


def open_workbook(source: Source) -> TextTable:
    path = source.path
    with reading(path, "a workbook"), path.open("rb") as file:
        parts = Parts(path, file) if zipfile.is_zipfile(file) else None
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        name, rows = _choose_sheet(book, source)
        remarks = _mark_uncalculated(rows, parts.uncalculated(name) if parts else [])
        if parts is None or "merges" in parts.holds:
            _fill_merged(rows, _merged_ranges(book, parts, name))
    source = replace(source, decimal=source.decimal or _typed_decimal(rows, path.name))
    text = _as_text(rows, source.decimal or ".")

    def opener() -> nullcontext[TextStream]:
        return nullcontext(TextStream(path, io.TextIOWrapper(io.BytesIO(text), "utf-8")))

    among = f" of {len(book.sheet_names)}" if len(book.sheet_names) > 1 else ""
    return TextTable(source, opener, [f"sheet '{name}'{among}"], "\t", remarks)


def _mark_uncalculated(rows: Rows, cells: list[Cell]) -> list[str]:
    """As an error, so that only an analysis which uses them stops."""
    if not cells:
        return []
    height, width = (max(each) + 1 for each in zip(*cells, strict=True))
    rows += [[] for _ in range(height - len(rows))]
    width = max(width, len(rows[0]))
    for row in rows:
        row += [""] * (width - len(row))
    for down, across in cells:
        rows[down][across] = UNCALCULATED
    return [
        f"{counted(len(cells), 'cell')} with a formula that was never calculated, from row "
        f"{cells[0][0] + 1} on, read as {UNCALCULATED} To give them values, open the file in a "
        "spreadsheet and save it."
    ]


def _merged_ranges(
    book: CalamineWorkbook, parts: Parts | None, sheet: str
) -> list[tuple[Cell, Cell]]:
    if parts is not None and parts.is_ods:
        return parts.ods_merges(sheet)
    return book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges


def _fill_merged(rows: Rows, ranges: Iterable[tuple[Cell, Cell]]) -> None:
    """A merged cell's value holds all through it, unless it is a title or note across a row."""
    for (top, left), (bottom, right) in ranges:
        if top < len(rows) and left < len(rows[top]):
            if right > left and sum(cell != "" for cell in rows[top]) <= 1:
                continue
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def _typed_decimal(rows: Rows, file: str) -> Literal[","] | None:
    """The mark of the numbers that were typed as text, if a comma. A stored number has none."""
    typed = [
        x.strip() for row in rows for x in row if type(x) is str and NUMBER.fullmatch(x.strip())
    ]
    return "," if typed and find_decimal(pa.array(typed), "\t", file) == "," else None


def _choose_sheet(book: CalamineWorkbook, source: Source) -> tuple[str, Rows]:
    """The sheet asked for, or else the one that holds the wanted columns or nearly all numbers."""

    def rows_of(name: str) -> Rows:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return sheet.to_python(skip_empty_area=False, preserve_errors=True)

    if source.sheet is not None:
        name = _named_sheet(book.sheet_names, str(source.sheet))
        return name, rows_of(name)
    sheets = {
        sheet.name: rows_of(sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }
    sheets = {name: rows for name, rows in sheets.items() if rows}
    if not sheets:
        raise InputError(f"'{source.path.name}' is empty.")
    if "steadfit" in str(sheets.get("about", [])[:100]):  # our own report: the main table is first
        return next(iter(sheets.items()))
    if len(sheets) > 1:
        sheets = {n: rows for n, rows in sheets.items() if _heads(rows, source.wanted)} or sheets
        sizes = {name: _count_numbers(rows) for name, rows in sheets.items()}
        if not any(sizes.values()):
            sizes = {name: len(rows) for name, rows in sheets.items()}
        headers = {name: _first_full_row(rows) for name, rows in sheets.items()}
        largest = max(sizes, key=sizes.__getitem__)
        sheets = {
            name: rows
            for name, rows in sheets.items()
            if 4 * sizes[name] > sizes[largest] or headers[name] == headers[largest]
        }
    if len(sheets) > 1:
        raise InputError(
            f"'{source.path.name}' has tables on the sheets {listing(list(sheets), 10)}. Choose "
            "one with `sheet`.",
            choices=sheets,
        )
    return sheets.popitem()


def _named_sheet(names: list[str], wanted: str) -> str:
    by_number = {str(place): name for place, name in enumerate(names, start=1)}
    name = (by_number | {fold(name): name for name in names}).get(fold(wanted))
    if name is None:
        raise InputError(
            f"The workbook has no sheet '{wanted}'. {suggestion(wanted, names)}", choices=names
        )
    return name


def _heads(rows: Rows, wanted: tuple[str, ...]) -> bool:
    """Whether the wanted names are among the sheet's column names."""
    return set(map(fold, wanted)) <= set(map(fold, _first_full_row(rows)))


def _first_full_row(rows: Rows) -> list[Any]:
    filled = [[cell for cell in row if cell != ""] for row in rows[:30]]
    return next(row for row in filled if len(row) >= max(map(len, filled)) - 1)


def _count_numbers(rows: Rows) -> int:
    return sum(type(cell) in (int, float) for row in rows for cell in row)


def _as_text(rows: Rows, decimal: str) -> bytes:
    """The sheet with a row to a line, so that a line's number is its row's."""

    def spelled(cell: Any) -> str:
        if type(cell) is float:  # sixteen digits in a row would be taken for an ID
            text = repr(cell).removesuffix(".0") if abs(cell) < 1e15 else f"{cell:.16e}"
            return text.replace(".", decimal)
        if type(cell) is CellError:
            return cell.value
        if type(cell) is datetime.datetime:
            return cell.isoformat(" ")
        return str(cell).upper() if type(cell) is bool else " ".join(str(cell).splitlines())

    # A time of exactly midnight comes as a date, and must be spelled like the rest of its column.
    timed = {j for row in rows for j, cell in enumerate(row) if type(cell) is datetime.datetime}
    for j in timed:
        for row in rows:
            if type(row[j]) is datetime.date:
                row[j] = datetime.datetime.combine(row[j], datetime.time())
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(spelled, x) for x in rows)
    return text.getvalue().encode()
