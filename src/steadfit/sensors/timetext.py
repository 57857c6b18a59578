"""Dates and times as people and devices write them, read straight from Arrow's buffers.

Each cell gives a clock (milliseconds from 1970, as written), an offset from UTC in quarters of an
hour, and flags. A date that fits either order is read month-first and flagged, so that the whole
column can decide later.
"""

import numpy as np

from steadfit.base.jit import jit

DAY_FIRST, MONTH_FIRST, EITHER, UNDATED, BLANK, BAD, UTC, OFFSET = (1 << bit for bit in range(8))

_DAY = 86_400_000
_EXCEL_1970 = 25_569
_AM, _PM, _UNIVERSAL, _IGNORED = 13, 14, 15, 16  # after the months, 1 to 12
_MONTHS = "january february march april may june july august september october november december"
_OTHER_WORDS = {  # searched in order, so the commonest come first
    _AM: "am a 上午 午前 오전",
    _PM: "pm p 下午 午後 오후",
    _UNIVERSAL: "z utc gmt",
    _IGNORED: "t m at st nd rd th uhr 年 月 日 时 分 秒 mon tue wed thu fri sat sun monday tuesday "
    "wednesday thursday friday saturday sunday est edt cst cdt mst mdt pst pdt cet cest eet eest "
    "bst ist jst kst hkt sgt aest aedt nzst nzdt",
    9: "sept",
}


def _key(word: str) -> int:
    """The last seven bytes, as the kernel gathers them."""
    return int.from_bytes(word.encode()[-7:])


_MEANINGS = {_key(word): code for code, text in _OTHER_WORDS.items() for word in text.split()}
for _number, _month in enumerate(_MONTHS.split(), start=1):
    _MEANINGS |= {_key(_month): _number, _key(_month[:3]): _number}
_WORD_KEYS = np.array(list(_MEANINGS))
_WORD_CODES = np.array(list(_MEANINGS.values()))


@jit
def parse_texts(data: np.ndarray, bounds: np.ndarray, dates: bool) -> tuple:
    """Read each cell data[bounds[i] : bounds[i + 1]]. With `dates`, a bare number is a day."""
    n = len(bounds) - 1
    clocks, offsets, flags = np.zeros(n, np.int64), np.zeros(n, np.int8), np.zeros(n, np.uint8)
    numbers, widths = np.zeros(8, np.int64), np.zeros(8, np.int64)
    for i in range(n):
        clocks[i], offsets[i], flags[i] = _parse(
            data, bounds[i], bounds[i + 1], dates, numbers, widths
        )
    return clocks, offsets, flags


@jit
def parse_counts(values: np.ndarray, dates: bool) -> tuple:
    n = len(values)
    clocks, flags = np.zeros(n, np.int64), np.zeros(n, np.uint8)
    for i in range(n):
        clocks[i], flags[i] = _from_number(values[i], dates)
    return clocks, np.zeros(n, np.int8), flags


@jit
def _from_number(x: float, dates: bool) -> tuple[int, int]:
    """An Excel serial, digits run together, or an epoch count. Their sizes do not overlap."""
    if np.isnan(x):
        return 0, BLANK
    if 0 <= x < 1 and not dates:
        return int(x * _DAY + 0.5), UNDATED
    if (0 if dates else 20_000) <= x < 150_000:
        clock = int(x * _DAY + 0.5)
        second = (clock + 500) // 1000 * 1000  # a serial cut to five decimals is 0.4 s out
        return (second if x == round(x, 6) else clock) - _EXCEL_1970 * _DAY, 0
    for scale in (1, 10_000, 1_000_000):
        if 19_000_000 <= x / scale < 23_000_000:
            date, time = divmod(int(x) * (1_000_000 // scale), 1_000_000)
            return _moment(date // 10_000, date // 100 % 100, date % 100, _packed_time(time))
    for per_second in (1e0, 1e3, 1e6, 1e9):
        if 3e8 <= x / per_second < 1e10:
            return int(x / per_second * 1000 + 0.5), UTC
    return 0, BAD


@jit(inline=True)
def _parse(
    data: np.ndarray, i: int, stop: int, dates: bool, numbers: np.ndarray, widths: np.ndarray
) -> tuple[int, int, int]:
    """Gather a cell's clock, offset, words and other numbers, in whatever order they come."""
    start, count, month, half, zone, offset, time = i, 0, 0, 0, 0, 0, -1
    while i < stop:
        byte = data[i]
        if 48 <= byte <= 57:
            first = i
            value, i = _digits(data, i, stop)
            after_t = count > 0 and data[first - 1] == 84 and i - first in (4, 6)
            if time < 0 and i < stop and data[i] == 58 and i - first <= 2:
                time, i = _clock(data, i, stop, value)
                if time < 0:
                    return 0, 0, BAD
            elif time < 0 and (after_t or (count == 1 and widths[0] == 8 and i - first == 6)):
                time = _packed_time(value * (100 if i - first == 4 else 1))
                milliseconds, i = _fraction(data, i, stop)
                if time < 0:
                    return 0, 0, BAD
                time += milliseconds
            elif count == 7:
                return 0, 0, BAD
            else:
                numbers[count], widths[count] = value, i - first
                count += 1
        elif byte in (43, 45) and time >= 0:
            in_date = count + (month > 0) in (1, 2) and widths[0] != 8 and data[i - 1] != 32
            if in_date and zone == 0:  # 19:21 25-04-2016
                i += 1
                continue
            minutes, i = _offset(data, i + 1, stop)
            if minutes < 0:
                return 0, 0, BAD
            zone, offset = OFFSET, minutes // 15 * (1 if byte == 43 else -1)
        elif _separates(data, i, stop) or (byte == 58 and time < 0 < count):
            i += 1
        elif byte in (0xC2, 0xE2):  # the no-break spaces
            i += 2 if byte == 0xC2 else 3
        else:
            word, i = _word(data, i, stop)
            if word == 0:
                return 0, 0, BAD
            month = word if word <= 12 else month
            half = word if word in (_AM, _PM) else half
            zone = UTC if word == _UNIVERSAL and zone == 0 else zone
    if time < 0 and month == 0 and count <= 2:
        if count == 0:
            return 0, 0, BAD if half else BLANK
        if half or data[start] == 45 or (count == 2 and not _is_decimal(data, start, stop)):
            return 0, 0, BAD
        x = numbers[0] + (numbers[1] / 10.0 ** widths[1] if count == 2 else 0.0)
        if count == 2 and x < 1 and widths[1] == 2:
            return 0, 0, BAD  # 0.30 may be half past midnight
        clock, flag = _from_number(x * 10.0 ** max(0, widths[0] - 18), dates)
        return clock, 0, flag
    if time < 0 and count >= 5:  # 12.4.2016 7.21.00
        time = _time(numbers[3], numbers[4], numbers[5] if count > 5 else 0)
        count = 3 if time >= 0 and count < 7 else count
    if half:
        if not 0 <= time < 13 * 3_600_000 and not (half == _PM and 0 <= time < _DAY):
            return 0, 0, BAD
        time = time % (_DAY // 2) + (_DAY // 2 if half == _PM else 0)
    if count == 0 and month == 0:
        return time % _DAY, offset, zone | UNDATED
    clock, flag = _date(numbers, widths, count, month, max(time, 0))
    return clock, offset, flag | zone


@jit(inline=True)
def _date(
    numbers: np.ndarray, widths: np.ndarray, count: int, month: int, time: int
) -> tuple[int, int]:
    a, b, c, order = numbers[0], numbers[1], numbers[2], 0
    if month and count == 2:
        year, day = (a, b) if widths[0] == 4 else (b, a)
    elif month == 0 and count == 1 and widths[0] == 8:
        year, month, day = a // 10_000, a // 100 % 100, a % 100
    elif month == 0 and count == 3 and widths[0] == 4:
        year, month, day = a, b, c
    elif month == 0 and count == 3:
        order = DAY_FIRST if a > 12 else MONTH_FIRST if b > 12 else EITHER
        year, month, day = (c, b, a) if a > 12 else (c, a, b)
    else:
        return 0, BAD
    clock, flag = _moment(year + 2000 if year < 100 else year, month, day, time)
    return clock, flag | order


@jit
def _moment(year: int, month: int, day: int, time: int) -> tuple[int, int]:
    """Milliseconds from 1970. Years are counted from March, which puts a leap day last."""
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    length = 28 + leap if month == 2 else 30 + (month + month // 8) % 2
    if not (1899 <= year < 2262 and 1 <= month <= 12 and 1 <= day <= length and time >= 0):
        return 0, BAD
    y, m = (year - 1, month + 9) if month < 3 else (year, month - 3)
    days = 365 * y + y // 4 - y // 100 + y // 400 + (153 * m + 2) // 5 + day - 719_469
    return days * _DAY + time, 0


@jit
def _time(hour: int, minute: int, second: int) -> int:
    """Milliseconds of the day, up to 24:00:00, or −1."""
    time = 1000 * (3600 * hour + 60 * minute + second)
    return time if minute < 60 and second <= 60 and 0 <= time <= _DAY else -1


@jit
def _packed_time(digits: int) -> int:
    return _time(digits // 10_000, digits // 100 % 100, digits % 100)


@jit(inline=True)
def _digits(data: np.ndarray, i: int, stop: int) -> tuple[int, int]:
    """The value of the first 18 digits of a run, and where the run ends."""
    value, most = 0, i + 18
    while i < stop and 48 <= data[i] <= 57:
        if i < most:
            value = 10 * value + data[i] - 48
        i += 1
    return value, i


@jit(inline=True)
def _clock(data: np.ndarray, i: int, stop: int, hour: int) -> tuple[int, int]:
    """Read ':mm', ':mm:ss' or ':mm:ss.fff'. Excel's 'mm:ss.f' has lost its hour, and fails."""
    minute, end = _digits(data, i + 1, stop)
    if end == i + 1:
        return -1, end
    if end == stop or data[end] != 58:
        return -1 if _fraction(data, end, stop)[1] > end else _time(hour, minute, 0), end
    second, last = _digits(data, end + 1, stop)
    time = _time(hour, minute, second) if last > end + 1 else -1
    milliseconds, last = _fraction(data, last, stop)
    return time + milliseconds if time >= 0 else -1, last


@jit(inline=True)
def _fraction(data: np.ndarray, i: int, stop: int) -> tuple[int, int]:
    if i + 1 >= stop or data[i] not in (44, 46) or not 48 <= data[i + 1] <= 57:
        return 0, i
    value, end = _digits(data, i + 1, stop)
    return int(value / 10.0 ** (min(end - i - 1, 18) - 3) + 1e-6), end


@jit
def _offset(data: np.ndarray, i: int, stop: int) -> tuple[int, int]:
    """The minutes of 'h', 'hh', 'hhmm' or 'hh:mm', or −1."""
    value, end = _digits(data, i, stop)
    hours, minutes = divmod(value, 100) if end - i > 2 else (value, 0)
    if end < stop and data[end] == 58:
        minutes, end = _digits(data, end + 1, stop)
    return 60 * hours + minutes if end > i and hours <= 14 and minutes < 60 else -1, end


@jit(inline=True)
def _separates(data: np.ndarray, i: int, stop: int) -> bool:
    """A space, one of , - . / _ or the T of ISO 8601."""
    byte = data[i]
    iso = byte == 84 and i + 1 < stop and 48 <= data[i + 1] <= 57
    return iso or byte == 32 or 44 <= byte <= 47 or byte == 95


@jit
def _is_decimal(data: np.ndarray, start: int, stop: int) -> bool:
    end = _digits(data, start, stop)[1]
    return end < stop and data[end] in (44, 46)


@jit
def _word(data: np.ndarray, i: int, stop: int) -> tuple[int, int]:
    """The meaning of a run of letters (0 if it has none), and where the run ends."""
    key = 0
    while i < stop and (97 <= data[i] | 32 <= 122 or data[i] >= 128):
        if data[i] in (0xC2, 0xE2):
            break
        key = (key << 8 | (data[i] | 32 if data[i] < 128 else data[i])) & (1 << 56) - 1
        i += 1
        if key == 0xE697A5:  # 日 may run straight into 上午
            break
    for place in range(len(_WORD_KEYS)):
        if _WORD_KEYS[place] == key:
            return _WORD_CODES[place], i
    return 0, i
