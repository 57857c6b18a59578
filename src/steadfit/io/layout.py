"""Where the table is in a page of text: its separator and its header."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import pyarrow as pa

from steadfit.base.columns import SHEET_ERROR
from steadfit.base.errors import InputError
from steadfit.base.missing import MISSING_TEXT
from steadfit.base.words import listing
from steadfit.io.cells import PADDING, records, unguarded
from steadfit.io.rows import MEASURED, NUMBER, QUOTED, Row, TableBody
from steadfit.io.subheaders import LEFT_OUT, completed, gives_units, rows_about_columns

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
ONE_COLUMN = "\x1f"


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
    described: dict[str, dict[str, str]] = field(default_factory=dict)


def is_comment(line: str, separator: str, width: int) -> bool:
    """A line that starts with '#', unless it fills a row, as '#12,0.5' and '#N/A,0.5' do."""
    if not line.startswith("#") or re.match(rf"#N/A|{SHEET_ERROR}", line):
        return False
    cells = line.split() if separator == " " else QUOTED.sub("x", line).split(separator)
    if line.startswith(("# ", "##")):
        return True
    return width > 1 and (len(cells) < width or any(cells[width:]) or not any(cells[1:]))


def find_layout(
    lines: list[str],
    file: str,
    header_row: int | None,
    separator: str | None = None,
    subheaders: int | None = None,
) -> TextLayout:
    """The layout of a file from its first lines. `subheaders` is their number, if known."""
    skipped = max((header_row or 0) - 1, 0)
    if told := re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.IGNORECASE):
        separator = told[1] if told[1] in SEPARATORS else separator
        skipped = max(skipped, 1)
    separator = separator or _find_separator(lines[skipped:])
    rows = [Row(each) for each in records(lines[skipped:], separator, file, skipped)]
    rows = [row for row in rows if row.extent]
    if not rows:
        where = f" from line {header_row} on. Check `header_row`" if header_row else ""
        raise InputError(f"'{file}' is empty{where}.")
    body = TableBody(rows)
    if header_row is None:
        place, named = _find_header(rows, body)
    else:
        place, named = 0, header_row > 0
    header, below = rows[place], rows[place + 1 :]
    if not named:
        width = max(header.extent, body.extent)
        return TextLayout(separator, None, header.start, header.start, width, body.fields, [])

    def cells_of(row: Row) -> list[str]:
        cells = next(records(lines[row.start : row.end], separator, file)).cells
        return [cell.strip(PADDING) for cell in cells[: row.extent]]

    names = cells_of(header)
    names[0] = names[0].removeprefix("# ")
    if "'" in lines[header.start]:
        names = unguarded(pa.array(names)).to_pylist()
    below = [row for row in below if not is_comment(lines[row.start], separator, body.extent)]
    extra = rows_about_columns(header, below, body) if subheaders is None else below[:subheaders]
    if subheaders is None and (len(set(names)) < len(names) or "" in names[1:]):
        above = [row for row in rows[place - 1 : place] if row.end == header.start]
        for row in [*extra[:1], *above]:
            names = completed(names, cells_of(row), above=row in above)
    if _lacks_first_name(header, below[len(extra) :], lines, separator):
        names.insert(0, "")
    described = {row.seen[0]: dict(zip(names, cells_of(row), strict=False)) for row in extra}
    remarks = [
        f"Line {row.start + 1} ({listing([cell[:40] for cell in row.seen if cell], 2)}) {LEFT_OUT}"
        for row in extra
    ]
    start, fields = [header, *extra][-1].end, max(body.fields, len(names))
    return TextLayout(separator, names, header.start, start, len(names), fields, remarks, described)


def _find_separator(lines: list[str]) -> str:
    """The one that splits the longest run of lines evenly. Spaces come last."""
    lines = [line for line in QUOTED.sub("x", "\n".join(lines)).split("\n") if line.strip()]
    plain = [line for line in lines if not line.startswith("#")]
    lines = plain if len(plain) > 1 else lines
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


def _find_header(rows: list[Row], body: TableBody) -> tuple[int, bool]:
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
        place for place in naming[1:] if place < data and not gives_units(rows[place], body)
    ]

    def merit(place: int) -> tuple:
        """No wider than the data; then the most distinct names; then below a blank line."""
        row = rows[place]
        fits = row.fields <= body.fields or row.extent <= body.extent
        blanks_above = row.start - sum(each.end - each.start for each in rows[:place])
        distinct = min(len(set(row.seen) - {""}) + (row.seen[0] == ""), len(body.used))
        return fits, distinct, blanks_above, -place

    return max(candidates, key=merit), True


def _past_comments(naming: list[int], rows: list[Row], body: TableBody) -> list[int]:
    """Without the leading lines that start with '#', but for the last if only data follows it."""
    count = next((i for i, p in enumerate(naming) if not rows[p].seen[0].startswith("#")), 0)
    if count == 0:
        return naming
    last, following = rows[naming[count - 1]], rows[naming[count]]
    heads = body.holds(following) if body.numeric else not last.seen[0].startswith("# ")
    if heads and not _names_by_number(following, body):
        return naming[count - 1 :]
    return naming[count:]


def _after_details(rows: list[Row], body: TableBody) -> int:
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


def _names_by_number(row: Row, body: TableBody) -> bool:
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


def _names_few(row: Row, body: TableBody) -> bool:
    """Whether a row right above the data is a header with gaps, or R's header for one column."""
    if row.fields == 1:
        return body.fields == 2 and re.fullmatch(r"[\w.]+", row.seen[0]) is not None
    return row.filled > 1 and not body.holds(row)


def _lacks_first_name(header: Row, rows: list[Row], lines: list[str], separator: str) -> bool:
    """R writes no name above its row names, so each row has one field more than the header."""
    longer = [row for row in rows if row.fields == header.fields + 1]
    filled = sum(row.extent == header.extent + 1 for row in longer)
    names = [row.seen[0] for row in longer]
    if separator == "," and all(re.match(r"-?\d+,\d", lines[row.start]) for row in longer):
        # The extra field may be a decimal comma's, unless the first field counts the rows.
        return 2 * filled > len(rows) and names == [str(i + 1) for i in range(len(names))]
    return 2 * filled > len(rows) and len(set(names)) == len(names)
