"""Rows below the header that go on describing the columns: units, questions, a second axis."""

import re
from collections import Counter
from itertools import accumulate

import numpy as np

from steadfit.base.missing import MISSING_TEXT
from steadfit.io.rows import MEASURED, NUMBER, Row, TableBody

_NO_RESULT = re.compile(r"(?i)[<>]|#\w|(?:n\.?d\.?|b?lo[dq]|blq|missing|unknown)$")
_BRACKETED = re.compile(r"[(\[（].*[)\]）]")
_AXIS = re.compile(r"(?i)\b(?:[nµuc]m|ppm|m/z|[km]?hz|k?ev|wave\w*|shift|freq\w*|time)\b")
MOST_HEADER_ROWS = 3
LEFT_OUT = "describes the columns, and was left out."


def rows_about_columns(header: Row, below: list[Row], body: TableBody) -> list[Row]:
    """The rows below the header that go on describing the columns."""
    if below[1:] and below[1].seen[0].startswith('{"ImportId"'):
        return below[:2]
    count = 0
    while count < min(MOST_HEADER_ROWS, len(below) - 1) and (
        gives_units(below[count], body)
        or _is_worded(below[count], below[count + 1 :], body)
        or _gives_axis(header, below[count], below[count + 1 :], body)
    ):
        count += 1
    return below[:count]


def gives_units(row: Row, body: TableBody) -> bool:
    """Units stand over the numbers only. One word repeated, as in 'ND, ND', may be data."""
    units = [cell for cell in row.at(body.numeric) if cell not in MISSING_TEXT]
    if not units or any(MEASURED.match(unit) or _NO_RESULT.match(unit) for unit in units):
        return False

    def unwritten(columns: list[int]) -> bool:
        return all(cell in ("", "-") or _BRACKETED.fullmatch(cell) for cell in row.at(columns))

    return unwritten(body.textual) and (len(set(units)) > 1 or unwritten(body.numeric))


def _is_worded(row: Row, later: list[Row], body: TableBody) -> bool:
    """Whether it has words where numbers go, and none of the labels that other rows repeat."""
    cells = [cell for cell in row.at(body.numeric) if cell not in MISSING_TEXT]
    if any(
        MEASURED.match(cell) or NUMBER.fullmatch(cell) or _NO_RESULT.match(cell) for cell in cells
    ):
        return False
    labelled = [j for j in body.textual if 3 * len(set(body.columns[j])) <= len(body.columns[j])]
    labels = [(j, cell) for j, cell in zip(labelled, row.at(labelled), strict=True) if cell]
    if any(other.at([j])[0] == cell for j, cell in labels for other in later[MOST_HEADER_ROWS:]):
        return False
    return len(cells) + len(labels) >= (2 if cells else 4)


def _gives_axis(header: Row, row: Row, later: list[Row], body: TableBody) -> bool:
    """Whether its numbers run one way far outside the data's, as wavelengths above spectra do."""
    columns = [
        j for j, cell in zip(body.numeric, row.at(body.numeric), strict=True) if _value(cell)
    ]
    axis = np.array([_value(cell) for cell in row.at(columns)], float)
    if len(axis) < 4 or len(later) < 3 or abs(np.sign(np.diff(axis)).sum()) < len(axis) - 1:
        return False
    labelled = not row.seen[0] or _AXIS.search(row.seen[0]) or len(columns) < len(body.numeric)
    if not labelled and not all(map(_value, header.at(columns))):  # it may be a much expressed gene
        return False
    data = np.array([list(map(_value, each.at(columns))) for each in later[1:50]], float)
    low, high = np.fmin.reduce(data), np.fmax.reduce(data)
    reach = np.fmax.reduce(high - low) * 3
    return bool(np.mean((axis > high + reach) | (axis < low - reach)) > 0.75)


def _value(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if re.fullmatch(r"-?\d+(?:[.,]\d+)?", cell) else None


def completed(names: list[str], others: list[str], above: bool) -> list[str]:
    """Repeated or empty names, told apart by another header row. A group's name, written once,
    goes on over the columns that follow it."""
    others = (others + [""] * len(names))[: len(names)]
    groups = list(accumulate(others if above else names, _or_last))
    uses, result = Counter(names), []
    for j, (name, other) in enumerate(zip(names, others, strict=True)):
        opens_group = not above and names[j + 1 : j + 2] == [""] and others[j + 1]
        parts = (groups[j], name) if above else (groups[j], other)
        needed = (uses[name] > 1 or not name or opens_group) and parts[1]
        result.append(" ".join(dict.fromkeys(filter(None, parts))) if needed else name)
    return result if len({*result, ""}) > len({*names, ""}) else names


def _or_last(last: str, name: str) -> str:
    return name or last
