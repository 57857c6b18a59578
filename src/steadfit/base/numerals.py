"""Numbers as people write them, parsed a whole array of cells at a time."""

import contextlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from steadfit.base.errors import InputError

_SPACERS = " '’\u00a0\u2009\u202f"
_CURRENCY = "[$€£¥]"
_GAP = "[ \u00a0\u202f]?"
_FULL_WIDTH = dict(zip("０１２３４５６７８９．，＋－％", "0123456789.,+-%", strict=True))
_OTHER = {".": ",", ",": "."}


def _written(body: str) -> str:
    """A whole cell: the body, with its sign and a currency or percent sign."""
    return rf"^(?:[-+−]?(?:{_CURRENCY}{_GAP})?|{_CURRENCY}-)(?:{body})(?:{_GAP}(?:%|{_CURRENCY}))?$"


def _number_pattern(decimal: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[decimal]}{_SPACERS}]\d{{3}})+"
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"{_written(digits)}|^[-+−]?(?:(?:{digits})[eE][-+−]?\d+|(?i:inf|infinity|nan))$"


_NUMBER = {decimal: _number_pattern(decimal) for decimal in ".,"}


def parse_cells(cells: pa.Array, decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """Correctly rounded float64 (NaN where null or text), and which cells are text."""
    if decimal == "." or not _holds(cells, "."):
        with contextlib.suppress(pa.ArrowInvalid):
            plain = cells if decimal == "." else pc.replace_substring(cells, ",", ".")
            return as_floats(plain.cast(pa.float64())), np.zeros(len(cells), bool)
    plain = plain_numbers(cells, decimal)
    return as_floats(plain.cast(pa.float64())), as_mask(pc.and_(plain.is_null(), cells.is_valid()))


def never_numbers(cells: pa.Array) -> np.ndarray:
    """Which cells are text, whichever the decimal mark is."""
    is_text = parse_cells(cells, ".")[1]
    if is_text.any():
        is_text[is_text] = parse_cells(cells.filter(is_text), ",")[1]
    return is_text


def plain_numbers(cells: pa.Array, decimal: str) -> pa.Array:
    """Each number spelled as Python spells it; null for any other cell."""
    if b"\xef\xbc" in cell_bytes(cells).to_pybytes():  # how each full-width character starts
        for wide, usual in _FULL_WIDTH.items():
            cells = pc.replace_substring(cells, wide, usual)
    if pc.any(pc.ends_with(cells, "-")).as_py():  # 1.5- is negative, but 2- may be a grade
        cells = pc.replace_substring_regex(cells, rf"^([\d.,]+[{decimal}]\d+)-$", r"-\1")
    plain = pc.if_else(pc.match_substring_regex(cells, _NUMBER[decimal]), cells, None)
    dropped = dict.fromkeys(f"{_OTHER[decimal]}{_SPACERS}$€£¥", "")
    for old, new in {**dropped, decimal: ".", "−": "-", "%": "e-2"}.items():
        if old != new and _holds(plain, old):
            plain = pc.replace_substring(plain, old, new)
    return plain


def find_decimal(cells: pa.Array, separator: str, file: str) -> str | None:
    """The decimal mark that the cells show, or None if they read the same with the usual point.

    1,234 alone shows nothing, and is refused. So is 1.234 between semicolons, which spreadsheets
    write where the point groups thousands.
    """
    if not _holds(cells, ","):
        if not _holds(cells, "."):
            return None
        if _any(cells.slice(0, 1000), r"^-?(?:0\.\d+|\d+\.(?:\d\d?|\d{4,}))$"):
            return "."
        if separator != ";":
            return None
    fits = {mark: as_mask(pc.match_substring_regex(cells, _NUMBER[mark])) for mark in ".,"}
    marked = {mark: as_mask(pc.match_substring(cells, mark)) for mark in ".,"}
    points, commas = (int((fits[mark] & ~fits[_OTHER[mark]]).sum()) for mark in ".,")
    either = fits["."] & fits[","]
    if points and (points >= commas or separator == ","):
        return "."
    points_group = separator == ";" or (fits[","] & marked["."] & ~fits["."]).any()
    if commas:
        doubtful = either & marked["."] & (not points_group)
    else:
        doubtful = either & (marked[","] | (marked["."] & (separator == ";")))
    if doubtful.any():
        example = cells[int(doubtful.argmax())].as_py()
        raise InputError(
            f"'{file}' holds numbers such as '{example}', whose mark could be a decimal mark or "
            "could group thousands. Name the decimal mark with `decimal='.'` or `decimal=','`",
            choices=(".", ","),
        )
    return "," if commas else None


def holds_codes(cells: pa.Array) -> bool:
    """Whether some cell is digits that a float would spoil: 007, or a 19-digit ID."""
    lengths = pc.binary_length(cells)
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(lengths, 1))
    suspects = cells.filter(pc.or_(padded, pc.greater(lengths, 15)))
    return len(suspects) > 0 and _any(suspects, r"^\d+$")


def is_number(column: pa.Array) -> bool:
    kind = column.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def as_floats(column: pa.Array) -> np.ndarray:
    """A column of numbers, with NaN for null."""
    if pa.types.is_decimal(column.type):  # Arrow's own cast is not correctly rounded
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_numpy(zero_copy_only=False).astype(float, copy=False)


def as_mask(flags: pa.Array) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def _any(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _holds(cells: pa.Array, text: str) -> bool:
    return text.encode() in cell_bytes(cells).to_pybytes()


def cell_bytes(cells: pa.Array) -> pa.Buffer:
    """The text of all the cells, end to end."""
    _, offsets, data = cells.buffers()
    if data is None or not len(cells):
        return pa.py_buffer(b"")
    start, end = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]]
    return data[start:end]
