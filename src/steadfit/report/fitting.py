"""Fitting a table to a page: wrap its text, and if that is not enough, continue it in parts."""

import unicodedata
from dataclasses import dataclass

from steadfit.report.document import Column, Table

PADDING = 1.0
"""Ems between two columns."""
NARROWEST_TEXT, NARROWEST_HEADER = 8.0, 6.0
MOST_STRETCH = 1.4


@dataclass(frozen=True)
class Part:
    """Columns that fit side by side. `shares` are their fractions of the page's width."""

    columns: list[Column]
    shares: list[float]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def parts(table: Table, page: float) -> list[Part]:
    """The table on a page `page` ems wide. Each part repeats the columns that name the rows."""
    columns = table.columns
    least = [_least_width(column) + PADDING for column in columns]
    keys = [place for place, column in enumerate(columns) if column.key]
    groups = [list(keys)]
    for place in range(len(keys), len(columns)):
        if len(groups[-1]) > len(keys) and sum(least[at] for at in [*groups[-1], place]) > page:
            groups.append(list(keys))
        groups[-1].append(place)
    return [
        _part([columns[at] for at in group], [least[at] for at in group], page)
        for group in groups
        if table.length
    ]


def _part(columns: list[Column], least: list[float], page: float) -> Part:
    """Spare room goes to the wrapped cells first, and then to the wrapped headers."""
    widths = least
    for with_headers in (False, True):
        wanted = [
            max(width, _widest([*column.cells, column.header * with_headers]) + PADDING)
            for column, width in zip(columns, widths, strict=True)
        ]
        need, spare = sum(wanted) - sum(widths), max(0, page - sum(widths))
        granted = min(1, spare / need) if need else 0
        widths = [has + granted * (wants - has) for has, wants in zip(widths, wanted, strict=True)]
    stretch = min(MOST_STRETCH, page / sum(widths))
    return Part(columns, [width * stretch / page for width in widths])


def _least_width(column: Column) -> float:
    cells = _widest(column.cells)
    header = min(_widest(column.header.split()), NARROWEST_HEADER)
    return max(header, cells if column.numeric else min(cells, NARROWEST_TEXT))


def _widest(texts: list[str]) -> float:
    return max((sum(map(_ems, text)) for text in set(texts)), default=0)


def _ems(letter: str) -> float:
    """A little over the letter's width in Times or Computer Modern."""
    if letter in " .,:;'()[]ijlI":
        return 0.32
    if letter in "MW%@" or unicodedata.east_asian_width(letter) in "WF":
        return 1.03
    return 0.82 if letter.isupper() or letter in "mw−×<>=+&_#∞" else 0.54
