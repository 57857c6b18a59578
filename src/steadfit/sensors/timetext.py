"""Dates and times as people and devices write them.

Each cell gives a clock (milliseconds from 1970, as written), an offset from UTC in quarters of an
hour, and flags. A date that fits either order is read month-first and flagged, so that the whole
column can decide later.

A cell's shape is its text with 0 for every digit, as in '0/00/0000 0:00 PM'. A column has few
shapes, so each is worked out once, and the cells that share it are read together.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from steadfit.sensors.series import DAY, HOUR

DAY_FIRST, MONTH_FIRST, EITHER, UNDATED, BLANK, BAD, UTC, OFFSET = (1 << bit for bit in range(8))

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name: number for number, name in enumerate(_NAMES.split(), start=1)}
_MONTHS |= {name[:3]: number for name, number in _MONTHS.items()} | {"sept": 9}
_OTHER_WORDS = {
    "am": "am a 上午 午前 오전",
    "pm": "pm p 下午 午後 오후",
    "utc": "z utc gmt",
    "ignored": "t m at st nd rd th uhr 年 月 日 时 分 秒 mon tue wed thu fri sat sun monday "
    "tuesday wednesday thursday friday saturday sunday est edt cst cdt mst mdt pst pdt cet cest "
    "eet eest bst ist jst kst hkt sgt aest aedt nzst nzdt",
}
_MEANINGS = {word: meaning for meaning, text in _OTHER_WORDS.items() for word in text.split()}

# A clock's groups are its hour, minute, second and fraction. Excel's 'mm:ss.f' has lost its hour.
_CLOCK = re.compile("(00?):(0++)(?::(0+)(?:[.,](0+))?|(?![.,]0))")
_CLOCK_AFTER_T = re.compile("(?<=[^A-Za-z]T)(00)(00)(00)?(?!0)(?:[.,](0+))?")
_CLOCK_AFTER_DATE = re.compile("(00)(00)(00)(?!0)(?:[.,](0+))?")
_OFFSET = re.compile("[+-](00?):?((?<=:)00?|00)?(?!0)")
_NUMBER = re.compile("0{3,}|0++(?!:)")  # one or two digits before a colon can only be an hour
_WORD = re.compile(r"日|[^\W\d_]+")  # 日 may run straight into 上午
_GAP = re.compile("[-,./_ \x80-\xbf\u2000-\u2fff]")  # with Unicode's spaces and punctuation
_GAP_BEFORE_CLOCK = re.compile(f"{_GAP.pattern}|:")  # 25APR2016:19:21:05
_ONLY_KNOWN_PIECES = f"(?i)^(?:[0:+]|{_GAP.pattern}|{'|'.join([*_MONTHS, *_MEANINGS])})*$"

_MOST_DIGITS = 18  # an int64 holds any such number
_NANOSECOND_DIGITS = 19
_MOST_UNREADABLE_SHAPES = 1000  # then the column holds no times, and is refused without more work
_EXCEL_1970 = 25_569
_MONTH_STARTS = np.arange("1899-01", "2262-02", dtype="M8[M]").astype("M8[D]").astype(np.int64)


@dataclass
class _Parts:
    """What the cells of one shape hold. A number is a matrix of digits, with a column a cell."""

    clock: list[np.ndarray] = field(default_factory=list)
    offset: list[np.ndarray] = field(default_factory=list)
    numbers: list[np.ndarray] = field(default_factory=list)  # all the others
    sign: int = 1
    month: int = 0
    meanings: set[str] = field(default_factory=set)  # of the other words


def parse_texts(text: pa.LargeStringArray, dates: bool) -> tuple:
    """The clocks, offsets and flags of cells, none null. With `dates`, a bare number is a day."""
    clocks, offsets = np.zeros(len(text), np.int64), np.zeros(len(text), np.int8)
    flags, unreadable = np.full(len(text), BAD, np.uint8), 0
    for shape, rows in _by_shape(text):
        if unreadable > _MOST_UNREADABLE_SHAPES:
            break
        characters = np.frombuffer(text.take(rows).buffers()[2], np.uint8)
        if parts := _find_parts(shape, characters.reshape(len(rows), -1).T - ord("0")):
            clocks[rows], offsets[rows], flags[rows] = _read(shape, parts, dates)
        unreadable += int(flags[rows[0]] == BAD)
    return clocks, offsets, flags


def parse_counts(x: np.ndarray, dates: bool) -> tuple:
    """The same for Excel serials, digits run together and epoch counts, whose sizes tell which."""
    clocks, flags = np.zeros(len(x), np.int64), np.full(len(x), BAD, np.uint8)
    flags[np.isnan(x)] = BLANK
    if not dates:
        rows = (x >= 0) & (x < 1)
        clocks[rows], flags[rows] = x[rows] * DAY + 0.5, UNDATED
    rows = (x >= (0 if dates else 20_000)) & (x < 150_000)
    exact = (x[rows] * DAY + 0.5).astype(np.int64)
    second = (exact + 500) // 1000 * 1000  # a serial cut to five decimals is 0.4 s out
    clocks[rows] = np.where(x[rows] == x[rows].round(6), second, exact) - _EXCEL_1970 * DAY
    flags[rows] = 0
    for scale in (1, 10_000, 1_000_000):  # yyyymmdd, then with hhmm, then with hhmmss
        rows = (x >= 19_000_000 * scale) & (x < 23_000_000 * scale)
        date, time = np.divmod(x[rows].astype(np.int64) * (1_000_000 // scale), 1_000_000)
        midnight, is_date = _midnight(*_in_pairs(date))
        time, is_time = _time_of_day(*_in_pairs(time))
        clocks[rows], flags[rows] = midnight + time, np.where(is_date & is_time, 0, BAD)
    for per_second in (1e0, 1e3, 1e6, 1e9):
        rows = (x >= 3e8 * per_second) & (x < 1e10 * per_second)
        clocks[rows], flags[rows] = x[rows] / per_second * 1000 + 0.5, UTC
    return clocks, np.zeros(len(x), np.int8), flags


def _by_shape(text: pa.LargeStringArray) -> Iterator[tuple[str, np.ndarray]]:
    """Each shape with its rows, except those of free text, which may be as many as the cells."""
    _, bounds, data = pa.concat_arrays([text]).buffers()  # a slice's own hold the whole column
    masked = data.to_pybytes().translate(bytes.maketrans(b"123456789", b"000000000"))
    shapes = pa.LargeStringArray.from_buffers(len(text), bounds, pa.py_buffer(masked))
    encoded = shapes.dictionary_encode()
    codes, distinct = encoded.indices.to_numpy(), encoded.dictionary
    rows, cuts = np.argsort(codes, kind="stable"), np.append(0, np.cumsum(np.bincount(codes)))
    for code in np.flatnonzero(pc.match_substring_regex(distinct, _ONLY_KNOWN_PIECES)):
        yield distinct[code].as_py(), rows[cuts[code] : cuts[code + 1]]


def _find_parts(shape: str, cells: np.ndarray) -> _Parts | None:
    """The clock, offset, words and other numbers, in any order; None if there is anything else."""

    def digits(token: re.Match, group: int) -> np.ndarray:
        """A group that is left out has none. `cells` has a row for each byte of the shape."""
        start, stop = (len(shape[:place].encode()) for place in token.span(group))
        return cells[start:stop]

    parts, at = _Parts(), 0
    while at < len(shape):
        if not parts.clock and (token := _match_clock(shape, at, parts.numbers)):
            parts.clock = [digits(token, group) for group in (1, 2, 3, 4)]
        elif parts.clock and shape[at] in "+-" and not _within_date(shape, at, parts):
            if parts.offset or not (token := _OFFSET.match(shape, at)):
                return None
            parts.offset = [digits(token, 1), digits(token, 2)]
            parts.sign = 1 if shape[at] == "+" else -1
        elif token := _NUMBER.match(shape, at):
            parts.numbers.append(digits(token, 0))
        elif token := _WORD.match(shape, at):
            word = token[0].lower()
            if word in _MONTHS:
                parts.month = _MONTHS[word]
            elif word in _MEANINGS:
                parts.meanings.add(_MEANINGS[word])
            else:
                return None
        else:
            gap = _GAP_BEFORE_CLOCK if parts.numbers and not parts.clock else _GAP
            if not (token := gap.match(shape, at)):
                return None
        at = token.end()
    if not parts.clock and len(parts.numbers) in (5, 6):  # 12.4.2016 7.21.00
        hour, minute, second = [*parts.numbers, cells[:0]][3:6]
        parts.numbers, parts.clock = parts.numbers[:3], [hour, minute, second, cells[:0]]
    return parts


def _match_clock(shape: str, at: int, before: list[np.ndarray]) -> re.Match | None:
    """A clock without colons counts only after a T, or after a date of eight digits."""
    clock = _CLOCK.match(shape, at)
    if before:
        clock = clock or _CLOCK_AFTER_T.match(shape, at)
    if len(before) == 1 and len(before[0]) == 8:
        clock = clock or _CLOCK_AFTER_DATE.match(shape, at)
    return clock


def _within_date(shape: str, at: int, parts: _Parts) -> bool:
    """Whether a sign after the clock is a dash of the date, as in '19:21 25-04-2016'."""
    begun = len(parts.numbers) + bool(parts.month) in (1, 2)
    complete = any(len(number) == 8 for number in parts.numbers)
    zoned = bool(parts.offset) or "utc" in parts.meanings
    return begun and not complete and not zoned and shape[at - 1] != " "


def _read(shape: str, parts: _Parts, dates: bool) -> tuple:
    halves = parts.meanings & {"am", "pm"}
    if len(halves) > 1 or (halves and not parts.clock):
        return 0, 0, BAD
    if not parts.clock and not parts.month and len(parts.numbers) <= 2:
        return _read_count(shape, parts.numbers, dates)
    time, valid = _read_clock(parts) if parts.clock else (0, True)
    offsets, zone = 0, UTC if "utc" in parts.meanings else 0
    if parts.offset:
        hours, minutes = map(_value, parts.offset)
        offsets, zone = parts.sign * (4 * hours + minutes // 15), OFFSET
        valid = valid & (hours <= 14) & (minutes < 60)
    if not parts.numbers and not parts.month:
        return time % DAY, offsets, np.where(valid, zone | UNDATED, BAD)
    midnight, is_date, order = _read_date(parts)
    return midnight + time, offsets, np.where(valid & is_date, zone | order, BAD)


def _read_count(shape: str, numbers: list[np.ndarray], dates: bool) -> tuple:
    """A number alone, perhaps with decimals."""
    if not numbers:
        return 0, 0, BLANK
    whole, decimals = numbers if len(numbers) == 2 else (numbers[0], numbers[0][:0])
    if len(decimals) and not re.match("0*[.,]", shape):
        return 0, 0, BAD
    if shape.startswith("-") or len(whole) > _NANOSECOND_DIGITS:
        return 0, 0, BAD
    x = _value(whole) * 10.0 ** len(whole[_MOST_DIGITS:])
    x += _value(decimals) / 10.0 ** len(decimals[:_MOST_DIGITS])
    clocks, offsets, flags = parse_counts(x, dates)
    if len(decimals) == 2:
        flags[x < 1] = BAD  # 0.30 may be half past midnight
    return clocks, offsets, flags


def _read_clock(parts: _Parts) -> tuple:
    hour, minute, second, fraction = parts.clock
    time, valid = _time_of_day(*map(_value, (hour, minute, second)))
    time += _value(fraction[:3]) * 10 ** (3 - len(fraction[:3]))
    if "am" in parts.meanings:
        return time % (12 * HOUR), valid & (time < 13 * HOUR)
    if "pm" in parts.meanings:
        return time % (12 * HOUR) + 12 * HOUR, valid & (time < DAY)
    return time, valid


def _read_date(parts: _Parts) -> tuple:
    """Each date's midnight, whether there is such a date, and the flag of its order."""
    numbers, widths = list(map(_value, parts.numbers)), list(map(len, parts.numbers))
    month: Any = parts.month
    order: Any = 0
    if month and len(numbers) == 2:
        year, day = numbers if widths[0] == 4 else reversed(numbers)
    elif not month and widths == [8]:
        year, month, day = _in_pairs(numbers[0])
    elif not month and len(numbers) == 3 and widths[0] == 4:
        year, month, day = numbers
    elif not month and len(numbers) == 3:
        first, second, year = numbers
        order = np.select([first > 12, second > 12], [DAY_FIRST, MONTH_FIRST], EITHER)
        month, day = np.where(first > 12, (second, first), (first, second))
    else:
        return 0, False, 0
    return *_midnight(np.where(year < 100, year + 2000, year), month, day), order


def _value(digits: np.ndarray) -> np.ndarray:
    value = np.zeros(digits.shape[1], np.int64)
    for digit in digits[:_MOST_DIGITS]:
        value = 10 * value + digit
    return value


def _in_pairs(digits: np.ndarray) -> tuple:
    """20160425 is 2016, 4 and 25."""
    return digits // 10_000, digits // 100 % 100, digits % 100


def _midnight(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> tuple:
    """Milliseconds from 1970, and whether there is such a date."""
    valid = (year >= 1899) & (year <= 2261) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, 12 * (year - 1899) + month - 1, 0)
    days = _MONTH_STARTS[months] + day - 1
    return days * DAY, valid & (days < _MONTH_STARTS[months + 1])


def _time_of_day(hour: np.ndarray, minute: np.ndarray, second: np.ndarray) -> tuple:
    """Milliseconds of the day, and whether there is such a time, up to 24:00:00."""
    time = 1000 * (3600 * hour + 60 * minute + second)
    return time, (hour <= 24) & (minute < 60) & (second <= 60) & (time <= DAY)
