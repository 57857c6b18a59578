"""Where the table is in a page of text: its separator and its header."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, pairwise

import pyarrow as pa

from steadfit.base.errors import InputError
from steadfit.base.missing import MISSING_TEXT
from steadfit.base.words import listing
from steadfit.io.cells import PADDING, Record, records, unguarded

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
ONE_COLUMN = "\x1f"
COLUMNS_SEEN = 60
"""The layout shows in the first columns, however many follow."""

QUOTED = re.compile(r'"(?<![^\n\t;|, ]")(?:[^"]++|"")*+"')
NUMBER = re.compile(r"[-+−$€£¥]*[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?\s?[%$€£¥]?")
MEASURED = re.compile(r"[<>≤≥~=(]*\s*[-+−]?[.,]?\d(?!/)")
_NO_RESULT = re.compile(r"(?i)[<>]|#\w|(?:n\.?d\.?|b?lo[dq]|blq|missing|unknown)$")
_BRACKETED = re.compile(r"[(\[（].*[)\]）]")


@dataclass(frozen=True)
class TextLayout:
    """`names` is None without a header. Lines count from 0, and the rows start at `body`."""

    separator: str
    names: list[str] | None
    header: int
    body: int
    width: int
    fields: int
    remarks: list[str]


def find_layout(
    lines: list[str], file: str, header_row: int | None, separator: str | None = None
) -> TextLayout:
    """The layout of a file from its first lines."""
    skipped = max((header_row or 0) - 1, 0)
    if told := re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.IGNORECASE):
        separator = told[1] if told[1] in SEPARATORS else separator
        skipped = max(skipped, 1)
    separator = separator or _find_separator(lines[skipped:])
    rows = [_Row(each) for each in records(lines[skipped:], separator, file, skipped)]
    rows = [row for row in rows if row.extent]
    if not rows:
        where = f" from line {header_row} on. Check `header_row`" if header_row else ""
        raise InputError(f"'{file}' is empty{where}.")
    body = _TableBody(rows)
    if header_row is None:
        place, named = _find_header(rows, body)
    else:
        place, named = 0, header_row > 0
    header, below = rows[place], rows[place + 1 :]
    if not named:
        width = max(header.extent, body.extent)
        return TextLayout(separator, None, header.start, header.start, width, body.fields, [])
    cells = next(records(lines[header.start : header.end], separator, file)).cells
    names = [cell.strip(PADDING) for cell in cells[: header.extent]]
    names[0] = names[0].removeprefix("# ")
    if "'" in lines[header.start]:
        names = unguarded(pa.array(names)).to_pylist()
    extra = _rows_about_columns(below, body)
    if _lacks_first_name(header, below[len(extra) :], lines, separator):
        names.insert(0, "")
    remarks = [
        f"Line {row.start + 1} ({listing([cell for cell in row.seen if cell], 2)}) describes the "
        "columns, and was left out."
        for row in extra
    ]
    start, fields = [header, *extra][-1].end, max(body.fields, len(names))
    return TextLayout(separator, names, header.start, start, len(names), fields, remarks)


def _find_separator(lines: list[str]) -> str:
    """The one that splits the longest run of lines evenly. Spaces come last."""
    lines = [line for line in QUOTED.sub("x", "\n".join(lines)).split("\n") if line.strip()]
    if (
        lines[1:]
        and "," not in lines[0]
        and all(re.fullmatch(r"-?\d+(,\d+)?", x) for x in lines[1:])
    ):
        return ONE_COLUMN

    def even_lines(counts: list[int]) -> int:
        runs = [list(run) for present, run in groupby(counts, bool) if present]
        run = max(runs, key=len, default=[])
        usual = Counter(reversed(run)).most_common(1)
        return sum(abs(count - usual[0][0]) <= 1 for count in run)

    scores = {mark: even_lines([line.count(mark) for line in lines]) for mark in "\t;|,"}
    best = max(scores, key=scores.__getitem__)
    spaced = even_lines([len(line.split()) - 1 if " " in line else 0 for line in lines])
    if spaced > max(2 * scores[best], 0.8 * len(lines)):
        return " "
    return best if scores[best] >= min(2, len(lines)) else ONE_COLUMN


class _Row:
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


class _TableBody:
    """What a row of data looks like, judged from the later half of the well-filled rows."""

    def __init__(self, rows: list[_Row]) -> None:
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

    def is_named_by(self, row: _Row) -> bool:
        """Whether the row fills most columns. The first may go unnamed, or be left out."""
        columns = self.used[1:] or self.used
        shifts = (0, 1) if 1 < row.fields == self.fields - 1 and 0 not in columns else (0,)
        filled = max(sum(map(bool, row.at([j - shift for j in columns]))) for shift in shifts)
        return 2 * filled > len(columns) and (row.filled > 1 or len(columns) <= 1)

    def holds(self, row: _Row) -> bool:
        """Whether the row could be data: it has a measurement, or nothing, where numbers go."""
        cells = [cell for cell in row.at(self.numeric) if cell not in MISSING_TEXT]
        return 2 * sum(bool(MEASURED.match(cell)) for cell in cells) >= len(cells)


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if cell not in MISSING_TEXT]
    return bool(present) and 2 * sum(bool(NUMBER.fullmatch(x)) for x in present) >= len(present)


def _find_header(rows: list[_Row], body: _TableBody) -> tuple[int, bool]:
    """The place of the table's first row, and whether that row is a header."""
    naming = [place for place, row in enumerate(rows[:100]) if body.is_named_by(row)] or [0]
    naming = _past_comments(naming, rows, body)
    if len(body.used) <= 2:  # here "Exported, 2024" above the table fills a row too
        naming = [place for place in naming if place >= _after_details(rows, body)] or naming
    first = naming[0]
    if body.holds(rows[first]):
        if not body.numeric or _names_by_number(rows[first], body):
            return first, True
        return (first - 1, True) if first and _names_few(rows[first - 1], body) else (first, False)
    data = next((place for place in naming if body.holds(rows[place])), len(rows))
    candidates = [first] + [
        place for place in naming[1:] if place < data and not _gives_units(rows[place], body)
    ]

    def merit(place: int) -> tuple:
        """No wider than the data; then the most distinct names; then below a blank line."""
        row = rows[place]
        fits = row.fields <= body.fields or row.extent <= body.extent
        blanks_above = row.start - sum(each.end - each.start for each in rows[:place])
        distinct = min(len(set(row.seen) - {""}) + (row.seen[0] == ""), len(body.used))
        return fits, distinct, blanks_above, -place

    return max(candidates, key=merit), True


def _past_comments(naming: list[int], rows: list[_Row], body: _TableBody) -> list[int]:
    """Without the leading lines that start with '#', but for the last if only data follows it."""
    count = next((i for i, p in enumerate(naming) if not rows[p].seen[0].startswith("#")), 0)
    if count == 0:
        return naming
    last, following = rows[naming[count - 1]], rows[naming[count]]
    heads = body.holds(following) if body.numeric else not last.seen[0].startswith("# ")
    if heads and not _names_by_number(following, body):
        return naming[count - 1 :]
    return naming[count:]


def _after_details(rows: list[_Row], body: _TableBody) -> int:
    """The place below leading lines such as 'Site:,Leeds', which a colon or a blank line marks."""
    gaps = [p for p in range(1, min(len(rows) - 1, 20)) if rows[p].start > rows[p - 1].end]
    if len(gaps) > 3:  # blank lines all through the table mark nothing
        gaps = []
    for place in gaps:
        starts_table = rows[place + 1].start == rows[place].end and body.is_named_by(rows[place])
        only_details = not any(MEASURED.match(row.seen[0]) for row in rows[:place])
        if starts_table and only_details and body.numeric and not body.holds(rows[place]):
            return place
    return next((p for p, row in enumerate(rows) if not row.seen[0].endswith(":")), 0)


def _names_by_number(row: _Row, body: _TableBody) -> bool:
    """Whether a row that has numbers is still a header: wavelengths, years, sample numbers."""
    cells = row.at(body.numeric)
    if row.fields == body.fields - 1 or not row.at(body.used)[0]:
        return len(set(cells)) == len(cells)
    if any(cell not in MISSING_TEXT and not NUMBER.fullmatch(cell) for cell in cells):
        return True
    if not cells or not body.textual:
        counts = len(cells) > 2 and cells == [str(j) for j in range(len(cells))]
        return counts or (
            _is_axis(cells) and not _is_axis([body.columns[j][-1] for j in body.numeric])
        )
    if any(row.seen[j] in body.columns[j] for j in body.textual if j < len(row.seen)):
        return False
    if len(cells) < 3 and not all(map(str.isdigit, cells)):
        return False
    shape = re.compile(r"\d+").sub
    unlike = (
        shape("0", cell) not in {shape("0", other) for other in body.columns[j]}
        for j, cell in zip(body.textual, row.at(body.textual), strict=True)
    )
    return len(set(cells)) == len(cells) and all(unlike)


def _is_axis(cells: list[str]) -> bool:
    """Whether numbers run one way, in even steps or for too long to be chance."""
    if len(cells) < 4 or not all(re.fullmatch(r"\d+(?:[.,]\d+)?", cell) for cell in cells):
        return False
    steps = {b - a for a, b in pairwise(float(cell.replace(",", ".")) for cell in cells)}
    even = len(steps) == 1 and len(cells[0]) > 1  # 1, 2, 3, 4 could be ratings
    return (min(steps) > 0 or max(steps) < 0) and (even or len(cells) >= 10)


def _names_few(row: _Row, body: _TableBody) -> bool:
    """Whether a row right above the data is a header with gaps, or R's header for one column."""
    if row.fields == 1:
        return body.fields == 2 and re.fullmatch(r"[\w.]+", row.seen[0]) is not None
    return row.filled > 1 and not body.holds(row)


def _gives_units(row: _Row, body: _TableBody) -> bool:
    """Units stand over the numbers only. One word repeated, as in 'ND, ND', may be data."""
    units = [cell for cell in row.at(body.numeric) if cell not in MISSING_TEXT]
    if not units or any(MEASURED.match(unit) or _NO_RESULT.match(unit) for unit in units):
        return False

    def unwritten(columns: list[int]) -> bool:
        return all(cell in ("", "-") or _BRACKETED.fullmatch(cell) for cell in row.at(columns))

    return unwritten(body.textual) and (len(set(units)) > 1 or unwritten(body.numeric))


def _rows_about_columns(below: list[_Row], body: _TableBody) -> list[_Row]:
    """A row of units below the header, or the two rows that Qualtrics puts there."""
    if below[1:] and below[1].seen[0].startswith('{"ImportId"'):
        return below[:2]
    return below[:1] if below[1:] and _gives_units(below[0], body) else []


def _lacks_first_name(header: _Row, rows: list[_Row], lines: list[str], separator: str) -> bool:
    """R writes no name above its row names, so each row has one field more than the header."""
    longer = [row for row in rows if row.fields == header.fields + 1]
    filled = sum(row.extent == header.extent + 1 for row in longer)
    names = [row.seen[0] for row in longer]
    if separator == "," and all(re.match(r"-?\d+,\d", lines[row.start]) for row in longer):
        # The extra field may be a decimal comma's, unless the first field counts the rows.
        return 2 * filled > len(rows) and names == [str(i + 1) for i in range(len(names))]
    return 2 * filled > len(rows) and len(set(names)) == len(names)
