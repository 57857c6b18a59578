"""Excel and OpenDocument sheets. A sheet is laid out like a page of text, and is read as one."""

import csv
import datetime
import io
import re
import zipfile
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from steadfit.base.errors import InputError
from steadfit.base.names import fold
from steadfit.base.words import listing, suggestion
from steadfit.io import limits
from steadfit.io.delimited import TextTable
from steadfit.io.source import Source, reading
from steadfit.io.text import TextStream

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>')
_ADVICE = "Clear any stray cells far from the table, or save the sheet as CSV."
Rows = list[list[Any]]


def open_workbook(source: Source) -> TextTable:
    path = source.path
    with reading(path, "a workbook"), path.open("rb") as file:
        if zipfile.is_zipfile(file):
            _check_size(path, file)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        name, rows = _choose_sheet(book, source)
    text = _as_text(rows, source.decimal or ".")

    def opener() -> nullcontext[TextStream]:
        return nullcontext(TextStream(path, io.TextIOWrapper(io.BytesIO(text), "utf-8")))

    among = f" of {len(book.sheet_names)}" if len(book.sheet_names) > 1 else ""
    return TextTable(source, opener, [f"sheet '{name}'{among}"], "\t")


def _check_size(path: Path, file: IO[bytes]) -> None:
    """The parser holds a sheet as a rectangle, so one far cell can ask for terabytes."""
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_expansion(path, path.stat().st_size, unpacked)
        limits.check_limit(path, unpacked, limits.MOST_WORKBOOK_BYTES, "unpacked bytes", _ADVICE)
        for member in archive.infolist():
            height = width = 0
            with archive.open(member) as part:  # raises if the stated size is false
                tail = b""
                while block := part.read(1 << 22):
                    if found := _FILLED_CELL.findall(tail + block):
                        letters, numbers = map(set, zip(*found, strict=True))
                        height = max(height, *map(int, numbers))
                        width = max(width, *map(_column_number, letters))
                    tail = block[-200:]
                    cells = height * width
                    limits.check_limit(path, cells, limits.MOST_SHEET_CELLS, "sheet cells", _ADVICE)


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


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
        if type(cell) is float:
            return repr(cell).removesuffix(".0").replace(".", decimal)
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
