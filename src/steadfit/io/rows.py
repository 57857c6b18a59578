"""The first rows of a page of text, as they look before any column is parsed."""

import re
from collections import Counter

from steadfit.base.missing import MISSING_TEXT
from steadfit.io.cells import PADDING, Record

COLUMNS_SEEN = 60
"""The layout shows in the first columns, however many follow."""

QUOTED = re.compile(r'"(?<![^\n\t;|, ]")(?:[^"]++|"")*+"')
NUMBER = re.compile(r"[-+−$€£¥]*[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?\s?[%$€£¥]?")
MEASURED = re.compile(r"(?!\d[\d.]*[.、):]\s*[^\W\d_]\D{3})[<>≤≥~=(]*\s*[-+−]?[.,]?\d(?!/)")
"""The start of a measurement, however it goes on. '1. How often' is a question."""


class Row:
    """A record's first cells, and its `extent`: the place after its last filled cell."""

    def __init__(self, record: Record) -> None:
        self.start, self.end = record.start, record.end
        self.extent = self.fields = len(record.cells)
        while self.extent and not record.cells[self.extent - 1].strip(PADDING):
            self.extent -= 1
        self.seen = [cell.strip(PADDING) for cell in record.cells[:COLUMNS_SEEN]]
        self.filled = len(self.seen) - self.seen.count("")

    def at(self, columns: list[int]) -> list[str]:
        return [self.seen[j] if j < len(self.seen) else "" for j in columns]


class TableBody:
    """What a row of data looks like, judged from the later half of the well-filled rows."""

    def __init__(self, rows: list[Row]) -> None:
        fullest = max(row.filled for row in rows)
        full = [row for row in rows if 2 * row.filled > fullest]
        full = full if len(full) > 1 else rows
        rows = full[len(full) // 2 :][:50]
        self.fields = Counter(row.fields for row in reversed(rows)).most_common(1)[0][0]
        self.extent = max(row.extent for row in rows if row.fields == self.fields)
        everything = list(range(min(self.extent, COLUMNS_SEEN)))
        self.columns = list(zip(*(row.at(everything) for row in rows), strict=True))
        self.used = [j for j in everything if any(self.columns[j])]
        self.numeric = [j for j in self.used if _mostly_numbers(self.columns[j])]
        self.textual = [j for j in self.used if j not in self.numeric]

    def is_named_by(self, row: Row) -> bool:
        """Whether the row fills most columns. The first may go unnamed, or be left out."""
        columns = self.used[1:] or self.used
        shifts = (0, 1) if 1 < row.fields == self.fields - 1 and 0 not in columns else (0,)
        filled = max(sum(map(bool, row.at([j - shift for j in columns]))) for shift in shifts)
        return 2 * filled > len(columns) and (row.filled > 1 or len(columns) <= 1)

    def holds(self, row: Row) -> bool:
        """Whether the row could be data: it has a measurement, or nothing, where numbers go."""
        cells = [cell for cell in row.at(self.numeric) if cell not in MISSING_TEXT]
        return 2 * sum(bool(MEASURED.match(cell)) for cell in cells) >= len(cells)


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if cell not in MISSING_TEXT]
    return bool(present) and 2 * sum(bool(NUMBER.fullmatch(x)) for x in present) >= len(present)
