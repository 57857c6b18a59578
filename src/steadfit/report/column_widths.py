"""Fitting a table to a page: wrap its text, then use smaller type, then continue it in parts."""

import re
import unicodedata
from dataclasses import dataclass

from steadfit.report.document import ShownColumn, ShownTable

TYPE_SIZES = (9, 8, 7.5)
PADDING = 1.0
"""Ems between two columns."""
NARROWEST_TEXT, WIDEST_WORD = 8.0, 9.5
MOST_STRETCH = 1.4
UNBROKEN_ROWS, LONGEST_BLOCK = 25, 12


@dataclass(frozen=True)
class Part:
    """Columns that fit side by side. `shares` are their fractions of the page's width."""

    columns: list[ShownColumn]
    shares: list[float]
    points: float

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def stays_with_next(self, row: int) -> bool:
        """No page breaks a short table, the ends of a long one, or a block under one name."""
        names = self.columns[0].cells
        if len(names) <= UNBROKEN_ROWS or row < 2 or row >= len(names) - 3:
            return True
        return not names[row + 1] and any(names[max(0, row - LONGEST_BLOCK) : row + 1])


def parts(table: ShownTable, page: float) -> list[Part]:
    """The table on a page `page` points wide, in the largest type that needs the fewest parts."""
    if not table.length:
        return []
    least = [_least_width(column) + PADDING for column in table.columns]
    splits = {size: _split(table.columns, least, page / size) for size in TYPE_SIZES}
    size = min(splits, key=lambda size: len(splits[size]))
    return [
        _part([table.columns[at] for at in group], [least[at] for at in group], page / size, size)
        for group in splits[size]
    ]


def header_lines(header: str, ems: float) -> list[str]:
    """A header too wide for its column, broken after underscores, where Word would not break it."""
    lines = [""]
    for piece in re.split("(?<=_)", header):
        if lines[-1] and _widest([lines[-1] + piece]) > ems - PADDING + 1e-6:
            lines.append("")
        lines[-1] += piece
    return lines


def _split(columns: list[ShownColumn], widths: list[float], page: float) -> list[list[int]]:
    """Each part repeats the columns that name the rows."""
    keys = [place for place, column in enumerate(columns) if column.key]
    groups = [list(keys)]
    for place in range(len(keys), len(columns)):
        if len(groups[-1]) > len(keys) and sum(widths[at] for at in [*groups[-1], place]) > page:
            groups.append(list(keys))
        groups[-1].append(place)
    return groups


def _part(columns: list[ShownColumn], least: list[float], page: float, size: float) -> Part:
    """Spare room goes to the wrapped cells first, and then to the wrapped headers."""
    widths = least
    for with_headers in (False, True):
        wanted = [
            max(width, _widest([*column.cells, column.header if with_headers else ""]) + PADDING)
            for column, width in zip(columns, widths, strict=True)
        ]
        need, spare = sum(wanted) - sum(widths), max(0, page - sum(widths))
        granted = min(1, spare / need) if need else 0
        widths = [has + granted * (wants - has) for has, wants in zip(widths, wanted, strict=True)]
    stretch = min(MOST_STRETCH, page / sum(widths))
    return Part(columns, [width * stretch / page for width in widths], size)


def _least_width(column: ShownColumn) -> float:
    cells = _widest(column.cells)
    header = column.header
    pieces = re.split("(?<=_)", header) if _widest([header]) > WIDEST_WORD else [header]
    words = " ".join([*pieces, *column.cells]).split()
    unbroken = min(_widest(words), WIDEST_WORD)
    return max(unbroken, cells if column.numeric else min(cells, NARROWEST_TEXT))


def _widest(texts: list[str]) -> float:
    return max((sum(map(_ems, text)) for text in set(texts)), default=0)


def _ems(letter: str) -> float:
    """A little over the letter's width in Times or Computer Modern."""
    if letter in " .,:;'()[]ijlI":
        return 0.32
    if letter in "MW%@" or unicodedata.east_asian_width(letter) in "WF":
        return 1.03
    return 0.8 if letter.isupper() or letter in "mw−×<>=+&_#∞" else 0.54
