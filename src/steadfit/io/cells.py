"""Lines of delimited text to cells.

pyarrow splits the lines when each is one full row. The csv module takes any others, and can say
which line is wrong.
"""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from steadfit.base.errors import InputError
from steadfit.base.numerals import as_mask, cell_bytes
from steadfit.base.words import counted

PADDING = " \t\n\x00\x1a\u00a0\u200b\u3000\ufeff"
MOST_PARSED_COLUMNS = 500
"""A parser pays for each column. Wider lines are parsed as one long column."""


@dataclass(frozen=True)
class Record:
    """A row of the file: its lines are lines[start:end]."""

    start: int
    end: int
    cells: list[str]


def records(lines: Sequence[str], separator: str, file: str, first: int = 0) -> Iterator[Record]:
    """The rows of these lines, of which the file has `first` more above."""

    def split(lines: Sequence[str], strict: bool = False) -> Any:
        ended = (line + "\n" for line in lines)
        return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)

    reader, start = split(lines), 0
    try:
        for cells in reader:
            if reader.line_num > start + 1:  # an open quote must not swallow the rows below
                next(split(lines[start : reader.line_num], strict=True))
            yield Record(first + start, first + reader.line_num, cells)
            start = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"'{file}', line {first + start + 1:,}: a quotation mark is not closed, or a cell is "
            f"past the limit of {csv.field_size_limit():,} characters. Correct the line.",
            line=first + start + 1,
        ) from error


@dataclass(frozen=True)
class Cells:
    """A block of rows as one array of trimmed text, null where missing, in C or Fortran order."""

    flat: pa.Array
    width: int
    order: Literal["C", "F"]

    @property
    def rows(self) -> int:
        return len(self.flat) // self.width

    def column(self, j: int) -> pa.Array:
        if self.order == "F":
            return self.flat.slice(j * self.rows, self.rows)
        return self.flat.take(np.arange(j, len(self.flat), self.width))

    def only(self, chosen: np.ndarray) -> "Cells":
        """The columns where `chosen` is true; there must be one."""
        if chosen.all():
            return self
        if self.order == "F":
            flat = pa.concat_arrays([self.column(j) for j in np.flatnonzero(chosen).tolist()])
        else:
            flat = self.flat.filter(np.tile(chosen, self.rows))
        return Cells(flat, int(chosen.sum()), self.order)

    def shaped(self, values: np.ndarray) -> np.ndarray:
        """One value a cell, as rows by columns."""
        return values.reshape((self.rows, self.width), order=self.order)

    def missing(self) -> np.ndarray:
        return self.shaped(as_mask(self.flat.is_null()))


@dataclass(frozen=True)
class LineSplitter:
    """A usual line has `fields` cells: `width` columns, then empty ones. None has under `least`."""

    file: str
    separator: str
    width: int
    fields: int
    least: int
    missing: list[str]

    def split(self, text: str, first: int) -> Cells:
        """The cells of whole lines, of which the file has `first` more above."""
        cells = self._split_regular(text)
        cells = self._split_any(text, first) if cells is None else cells
        return replace(cells, flat=unguarded(cells.flat)) if "'" in text else cells

    def _split_regular(self, text: str) -> Cells | None:
        if '"' in text and f'{self.separator} "' in text:
            return None
        lines, wide = text.count("\n"), self.fields > MOST_PARSED_COLUMNS
        if wide:
            if any(line.count(self.separator) != self.fields - 1 for line in text.split("\n")[:-1]):
                return None
            text = text.replace(self.separator, "\n")
        try:
            flat = self._parse(text.encode(), 1 if wide else self.fields)
        except pa.ArrowInvalid:
            return None
        if len(flat) != lines * self.fields:
            return None
        if not text.isascii() or any(pad in text for pad in " \t\x00\x1a" if pad != self.separator):
            flat = trimmed(flat, self.missing)
        cells = Cells(flat, self.fields, "C" if wide else "F")
        if flat.null_count < self.fields and self.fields == self.width:
            return cells
        missing = cells.missing()
        if missing.all(axis=1).any() or not missing[:, self.width :].all():
            return None
        return cells.only(np.arange(self.fields) < self.width)

    def _parse(self, data: bytes, columns: int) -> pa.Array:
        names = [str(j) for j in range(columns)]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=self.missing,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        parts = [part for column in table.columns for part in column.chunks]
        return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)

    def _split_any(self, text: str, first: int) -> Cells:
        flat: list[str] = []
        for record in records(text.split("\n")[:-1], self.separator, self.file, first):
            cells = record.cells
            if not any(cell.strip(PADDING) for cell in cells):
                continue
            if len(cells) < self.least or "".join(cells[self.width :]).strip(PADDING):
                raise self._misfit(record)
            flat += cells[: self.width] + [""] * (self.width - len(cells))
        cleaned = pc.utf8_trim(pa.array(flat, pa.string()), PADDING)
        return Cells(nulling(cleaned, self.missing), self.width, "C")

    def _misfit(self, record: Record) -> InputError:
        stray = [cell for cell in record.cells[self.width :] if cell.strip(PADDING)]
        unnamed = f": '{stray[0][:40]}' has no column name above it" if stray else ""
        return InputError(
            f"'{self.file}', line {record.start + 1:,} has {counted(len(record.cells), 'field')}, "
            f"but the table has {counted(self.width, 'column')}{unnamed}. Correct the line, or "
            "give `header_row` if the column names are on another line.",
            line=record.start + 1,
        )


def trimmed(cells: pa.Array, missing: list[str]) -> pa.Array:
    """Cells without their padding. Those that are then missing spellings become null."""
    result = pc.utf8_trim(cells, PADDING)
    unchanged = len(cell_bytes(result)) == len(cell_bytes(cells))
    return cells if unchanged else nulling(result, missing)


def unguarded(cells: pa.Array) -> pa.Array:
    """Without the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return pc.replace_substring_regex(cells, r"^'(['\s]*[-=+@])", r"\1")


def nulling(cells: pa.Array, values: Sequence) -> pa.Array:
    """Null in place of these values."""
    return pc.if_else(pc.is_in(cells, pa.array(values, cells.type)), None, cells)
