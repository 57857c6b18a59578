"""From a column of times to the subject's clock: date order, zones and daylight saving."""

import datetime
import re
import zoneinfo
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from steadfit.base.errors import InputError
from steadfit.base.missing import MISSING_TEXT
from steadfit.base.numerals import as_floats, as_mask, is_number
from steadfit.base.words import suggestion
from steadfit.sensors import timetext
from steadfit.sensors.series import DAY, TAG_BITS, TAG_TWICE, TAG_UNDATED, TAG_UTC
from steadfit.sensors.timetext import BAD, BLANK, EITHER, OFFSET, UNDATED, UTC

QUARTER = 900_000  # every zone's offset, and every change of it, falls on a quarter of an hour
_PER_SECOND = {"s": 1, "ms": 1_000, "us": 1_000_000, "ns": 1_000_000_000}
_EXCEL_DAY_ZERO_ENDS = -24_106  # 2 January 1904: a bare time in a spreadsheet has a day before it


@dataclass(frozen=True)
class Times:
    """Clocks as written, offsets from UTC in quarters of an hour, and `timetext`'s flags."""

    clocks: np.ndarray
    offsets: np.ndarray
    flags: np.ndarray

    @property
    def seen(self) -> int:
        """Every flag that some row has."""
        return int(np.bitwise_or.reduce(self.flags))

    def having(self, flags: int) -> np.ndarray:
        return (self.flags & flags) != 0

    def take(self, rows: np.ndarray) -> "Times":
        return Times(self.clocks[rows], self.offsets[rows], self.flags[rows])


def read_times(column: pa.Array, *, dates: bool = False) -> Times:
    """Text, numbers or Arrow's own times. An unreadable cell is flagged, not refused."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"))
    if pa.types.is_temporal(column.type):
        return _from_temporal(column)
    if is_number(column):
        return Times(*timetext.parse_counts(as_floats(column), dates))
    text = column.cast(pa.large_string()).fill_null("")
    times = Times(*timetext.parse_texts(text, dates))
    if times.seen & BAD:
        absent = pc.is_in(pc.utf8_trim_whitespace(text), pa.array([*MISSING_TEXT, "NaT"]))
        times.flags[as_mask(absent)] = BLANK
    return times


def _from_temporal(column: pa.Array) -> Times:
    ticks = column.view(pa.int32() if column.type.bit_width == 32 else pa.int64())
    ticks = ticks.fill_null(0).to_numpy().astype(np.int64)
    per_second = _PER_SECOND[column.type.unit]
    clocks = (
        ticks * 1000 if per_second == 1 else (ticks + per_second // 2000) // (per_second // 1000)
    )
    offsets, flags = np.zeros(len(clocks), np.int8), np.zeros(len(clocks), np.uint8)
    if not pa.types.is_timestamp(column.type):
        flags[:] = np.where((clocks >= 0) & (clocks <= DAY), UNDATED, BAD)
    elif column.type.tz is not None:
        offsets = _offsets_at(clocks, find_zone(column.type.tz))
        clocks += offsets.astype(np.int64) * QUARTER
        flags[:] = UTC if re.search("UTC$|GMT$|00:00$", column.type.tz) else OFFSET
    if column.null_count:
        flags[as_mask(column.is_null())] = BLANK
    return Times(clocks, offsets, flags)


def with_dates(times: Times, dates: Times) -> Times:
    """Put each time that has no date of its own on the day in a separate column."""
    days = times.clocks // DAY
    bare = times.having(UNDATED) | (days == 0) | (days < _EXCEL_DAY_ZERO_ENDS)
    clocks = np.where(bare, dates.clocks // DAY * DAY + times.clocks % DAY, times.clocks)
    joined = (times.flags & (BLANK | BAD | UTC | OFFSET)) | (dates.flags & ~np.uint8(UTC | OFFSET))
    return Times(clocks, times.offsets, np.where(bare, joined, times.flags))


def day_first(times: Times) -> Times:
    """The times with day and month exchanged in the dates that fit either order."""
    rows = np.flatnonzero(times.having(EITHER))
    codes, days = pd.factorize(times.clocks[rows] // DAY)
    months = days.astype("M8[D]").astype("M8[M]")
    day, month = days - months.astype("M8[D]").astype(int), months.astype(int) % 12
    exchanged = (months - month + day).astype("M8[D]").astype(int) + month
    clocks = times.clocks.copy()
    clocks[rows] += ((exchanged - days) * DAY)[codes]
    return replace(times, clocks=clocks)


def find_zone(name: str) -> datetime.tzinfo:
    """A zone by its IANA name, or a fixed offset such as '+08:00' or 'UTC-5'."""
    text = str(name).strip()
    if fixed := re.fullmatch(r"(?i:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?(00|15|30|45))?", text):
        offset = datetime.timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return datetime.timezone(offset if fixed[1] == "+" else -offset)
    try:
        return zoneinfo.ZoneInfo("UTC" if text.upper() == "UTC" else text)
    except (KeyError, ValueError, OSError):
        names = sorted(zoneinfo.available_timezones())
        city = text.casefold().replace(" ", "_")
        near = [each for each in names if each.casefold().endswith(f"/{city}")]
        raise InputError(
            f"Unknown time zone '{name}'. Give a name such as Europe/Paris, or an offset such as "
            f"+08:00. {suggestion(near[0] if near else name, names)}",
            choices=names,
        ) from None


def stamps_in(times: Times, zone: datetime.tzinfo | None) -> np.ndarray:
    """Stamps on the subject's clock. Times that are instants move to `zone`, if there is one."""
    clocks, tags = times.clocks, times.offsets + np.int64(TAG_UTC)
    if zone is not None:
        instants = clocks - times.offsets.astype(np.int64) * QUARTER
        zoned = times.having(UTC | OFFSET)
        if not zoned.all():
            tags[_shown_twice(clocks, zone)] = TAG_TWICE
        if zoned.any():
            offsets = _offsets_at(instants, zone).astype(np.int64)
            clocks = np.where(zoned, instants + offsets * QUARTER, clocks)
            tags = np.where(zoned, offsets + TAG_UTC, tags)
    if times.seen & UNDATED:
        tags[times.having(UNDATED)] = TAG_UNDATED
    tags += clocks << TAG_BITS
    return tags


def _quarters(clocks: np.ndarray) -> tuple[np.ndarray, pd.DatetimeIndex]:
    codes, quarters = pd.factorize(clocks // QUARTER)
    return codes, pd.DatetimeIndex((quarters * QUARTER).astype("M8[ms]"))


def _offsets_at(instants: np.ndarray, zone: datetime.tzinfo) -> np.ndarray:
    codes, universal = _quarters(instants)
    local = universal.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return ((local - universal) // pd.Timedelta(minutes=15)).to_numpy(np.int8)[codes]


def _shown_twice(clocks: np.ndarray, zone: datetime.tzinfo) -> np.ndarray:
    codes, local = _quarters(clocks)
    return local.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").isna()[codes]
