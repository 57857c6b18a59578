"""From readings to figures: bucket by series, clean each one, and take its quantiles.

A series is one subject's readings of one signal. It is made of one or more channels, each with
its own rule for units. A stamp is 256 × (milliseconds on the subject's clock) + a tag. The tag
holds the offset from UTC where that is known, so the two passes of a repeated hour differ.
"""

from itertools import pairwise
from math import gcd
from typing import NamedTuple

import numpy as np

from steadfit.base.jit import jit

HOUR = 3_600_000
DAY = 24 * HOUR
TAG_BITS = 8
TAG_MASK = (1 << TAG_BITS) - 1
TAG_UTC = 64  # to which an offset adds its quarters of an hour
TAG_UNDATED, TAG_TWICE = 255, 254  # a time with no date; one that the subject's clock shows twice

AS_IS, CELSIUS, FAHRENHEIT, SOME_DEGREES, PERCENT = range(5)
READ, EMPTY, REPEATED, TOO_LOW, TOO_HIGH, CONVERTED, SHARED_TIME, DAYS, TALLIES = range(9)


class ReadingBlock(NamedTuple):
    """Some subjects' readings. Channel c of subject s is bounds[s·C + c] : bounds[s·C + c + 1]."""

    stamps: np.ndarray
    values: np.ndarray
    bounds: np.ndarray


class SeriesSummary(NamedTuple):
    """Each array has one row a series."""

    quantiles: np.ndarray  # series × period × level; NaN in an empty period
    counts: np.ndarray  # series × period
    hourly: np.ndarray  # series × 24 means
    tallies: np.ndarray  # series × TALLIES


@jit
def count_buckets(
    subjects: np.ndarray, channels: np.ndarray, place: np.ndarray, sizes: np.ndarray
) -> None:
    """Add to sizes[subject, place[channel]]. A row with subject or channel −1 is skipped."""
    for i in range(len(subjects)):
        if subjects[i] >= 0 and channels[i] >= 0:
            sizes[subjects[i], place[channels[i]]] += 1


@jit
def fill_buckets(
    subjects: np.ndarray,
    channels: np.ndarray,
    place: np.ndarray,
    stamps: np.ndarray,
    values: np.ndarray,
    cursors: np.ndarray,
    all_stamps: np.ndarray,
    all_values: np.ndarray,
) -> None:
    """The second pass of a counting sort, which keeps the rows' order within a bucket."""
    for i in range(len(subjects)):
        if subjects[i] >= 0 and channels[i] >= 0:
            at = cursors[subjects[i], place[channels[i]]]
            cursors[subjects[i], place[channels[i]]] = at + 1
            all_stamps[at] = stamps[i]
            all_values[at] = values[i]


def summarise(
    block: ReadingBlock,
    *,
    rules: np.ndarray,
    first_channels: np.ndarray,
    ranges: np.ndarray,
    periods: np.ndarray,
    levels: np.ndarray,
) -> SeriesSummary:
    """Clean a block and describe it.

    Signal g has the channels first_channels[g] : first_channels[g + 1] and the range ranges[g].
    A period is (start, length) in milliseconds of the day.
    """
    stamps, values, bounds = (each.copy() for each in block)
    subjects = (len(bounds) - 1) // len(rules)
    firsts = (np.arange(subjects)[:, None] * len(rules) + first_channels[:-1]).ravel()
    series = np.append(bounds[firsts], bounds[-1])
    tallies = np.zeros((len(firsts), TALLIES), np.int64)
    tallies[:, READ] = np.diff(series)
    tallies[:, CONVERTED] = np.add.reduceat(_convert_units(values, bounds, rules), firsts)
    for each in np.flatnonzero(_unsorted(stamps, series)).tolist():
        rows = slice(series[each], series[each + 1])
        order = np.argsort(stamps[rows])
        stamps[rows], values[rows] = stamps[rows][order], values[rows][order]
    series = _drop_implausible(stamps, values, series, ranges, tallies)
    series = _drop_repeats(stamps, values, series, tallies)
    hourly = _to_time_of_day(stamps, values, series, tallies)
    picked = np.empty(series[-1] + 1)
    quantiles, counts = [], []
    for start, length in periods:
        cells = _pick_period(stamps, values, series, start, length, picked)
        quantiles.append(cell_quantiles(picked, cells, levels))
        counts.append(np.diff(cells))
    return SeriesSummary(np.stack(quantiles, axis=1), np.stack(counts, axis=1), hourly, tallies)


def cell_quantiles(values: np.ndarray, cells: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Q(q) = x₍ⱼ₎ + (h − j)(x₍ⱼ₊₁₎ − x₍ⱼ₎), with h = q(n − 1) and j = ⌊h⌋, in each cell.

    Sorts the cells in place: NumPy's vectorised sort serves every level at once.
    """
    for start, stop in pairwise(cells.tolist()):
        values[start:stop].sort()
    sizes = np.diff(cells)
    filled = sizes > 0
    h = levels * (sizes[filled, None] - 1)
    below = values[cells[:-1][filled, None] + np.floor(h).astype(np.int64)]
    above = values[cells[:-1][filled, None] + np.ceil(h).astype(np.int64)]
    quantiles = np.full((len(sizes), len(levels)), np.nan)
    quantiles[filled] = below + (h - np.floor(h)) * (above - below)
    return quantiles


@jit
def _convert_units(values: np.ndarray, bounds: np.ndarray, rules: np.ndarray) -> np.ndarray:
    """Turn °F and kelvin into °C and fractions into percent. Returns the count by channel.

    Two values depend on their company: 32 among °F is a zero, and 1 among fractions is 100%.
    """
    converted = np.zeros(len(bounds) - 1, np.int64)
    for channel in range(len(converted)):
        rule = rules[channel % len(rules)]
        if rule in (AS_IS, CELSIUS):
            continue
        x = values[bounds[channel] : bounds[channel + 1]]
        foreign = native = 0
        for v in x:
            foreign += 0.5 <= v < 1 if rule == PERCENT else 60 < v < 120
            native += 50 <= v <= 100 if rule == PERCENT else 20 < v < 50 and v != 32
        for i in range(len(x)):
            v = x[i]
            if rule == PERCENT:
                if 0.5 <= v < 1 or (v == 1 and foreign > native):
                    x[i] = 100 * v
            elif rule == FAHRENHEIT or 60 < v < 120 or (v == 32 and foreign > native):
                x[i] = (v - 32) * 5 / 9
            elif 290 < v < 320:
                x[i] = v - 273.15
            converted[channel] += abs(x[i] - v) > 0
    return converted


def _unsorted(stamps: np.ndarray, series: np.ndarray) -> np.ndarray:
    falls = np.zeros(len(stamps) + 1, bool)
    falls[1:-1] = stamps[1:] < stamps[:-1]
    falls[series] = False  # from one series to the next
    return np.logical_or.reduceat(falls, series[:-1])


@jit
def _drop_implausible(
    stamps: np.ndarray,
    values: np.ndarray,
    series: np.ndarray,
    ranges: np.ndarray,
    tallies: np.ndarray,
) -> np.ndarray:
    """Close up the readings within their signal's range, and return the series' new bounds."""
    kept, at = np.zeros(len(series), np.int64), 0
    for s in range(len(series) - 1):
        low, high = ranges[s % len(ranges), 0], ranges[s % len(ranges), 1]
        for i in range(series[s], series[s + 1]):
            v = values[i]
            if low <= v <= high:
                stamps[at], values[at] = stamps[i], v
                at += 1
            else:
                tallies[s, TOO_LOW if v < low else TOO_HIGH if v > high else EMPTY] += 1
        kept[s + 1] = at
    return kept


@jit
def _drop_repeats(
    stamps: np.ndarray, values: np.ndarray, series: np.ndarray, tallies: np.ndarray
) -> np.ndarray:
    """Count rows with the same stamp and value once, where a stamp identifies a reading.

    It does not in a series, or an hour of it, where `_copies` finds that readings share stamps.
    """
    kept, at = np.zeros(len(series), np.int64), 0
    for s in range(len(series) - 1):
        i, stop = series[s], series[s + 1]
        tied = _sort_ties(stamps, values, i, stop)
        whole = _copies(stamps, values, i, stop, 3) if tied else 1
        while i < stop:
            end, copies = stop, whole
            if whole == 0:
                next_hour = ((stamps[i] >> TAG_BITS) // HOUR + 1) * HOUR << TAG_BITS
                end = i + 1
                while end < stop and stamps[end] < next_hour:
                    end += 1
                copies = _copies(stamps, values, i, end, 1)
            while i < end:
                stamp, value, equal = stamps[i], values[i], 1
                while i + equal < end and stamps[i + equal] == stamp and values[i + equal] == value:
                    equal += 1
                keep = 1
                if equal > 1:
                    tag = stamp & TAG_MASK
                    keep = equal // copies if copies else 2 if tag == TAG_TWICE else 1
                    keep = equal if tag == TAG_UNDATED else keep
                    tallies[s, REPEATED] += equal - keep
                    tallies[s, SHARED_TIME] += keep - 1
                for _ in range(keep):
                    stamps[at], values[at] = stamp, value
                    at += 1
                i += equal
        kept[s + 1] = at
    return kept


@jit
def _sort_ties(stamps: np.ndarray, values: np.ndarray, start: int, stop: int) -> bool:
    """Order the values within each run of one stamp, by Shell's sort. Was there any run?"""
    tied, first = False, start
    for end in range(start + 1, stop + 1):
        if end < stop and stamps[end] == stamps[first]:
            continue
        gap = end - first
        while gap > 1:
            tied, gap = True, (gap + 1) // 3
            for i in range(first + gap, end):
                value, j = values[i], i
                while j - gap >= first and values[j - gap] > value:
                    values[j] = values[j - gap]
                    j -= gap
                values[j] = value
        first = end
    return tied


@jit
def _copies(stamps: np.ndarray, values: np.ndarray, start: int, stop: int, crowding: int) -> int:
    """0 if stamps identify readings here; else how many times over the stretch was written.

    Where at least five stamps, and a fifth of all, carry different values, with `crowding` rows
    or more a stamp, the clock ran twice or was rounded, and equal rows are mostly chance. The
    number of copies is then the greatest common divisor of the rows' multiplicities.
    """
    distinct = clashes = divisor = 0
    run = row = start
    for i in range(start + 1, stop + 1):
        new_stamp = i == stop or stamps[i] != stamps[run]
        if new_stamp or values[i] != values[row]:
            divisor = 1 if divisor == 1 else gcd(divisor, i - row)
            row = i
        if new_stamp:
            distinct += 1
            clashes += values[i - 1] != values[run]
            run = i
    shared = clashes >= 5 and 5 * clashes >= distinct and stop - start >= crowding * distinct
    return divisor if shared else 0


@jit
def _to_time_of_day(
    stamps: np.ndarray, values: np.ndarray, series: np.ndarray, tallies: np.ndarray
) -> np.ndarray:
    """Turn stamps into milliseconds of the day. Counts the days, and returns the hourly means."""
    means = np.zeros((len(series) - 1, 24))
    counts = np.zeros(24)
    for s in range(len(means)):
        counts[:] = 0
        midnight = -(1 << 62)
        for i in range(series[s], series[s + 1]):
            clock = stamps[i] >> TAG_BITS
            if clock >= midnight + DAY:
                midnight = clock - clock % DAY
                tallies[s, DAYS] += 1
            stamps[i] = clock - midnight
            hour = stamps[i] // HOUR
            means[s, hour] += values[i]
            counts[hour] += 1
        for hour in range(24):
            means[s, hour] /= counts[hour]
    return means


@jit
def _pick_period(
    times: np.ndarray,
    values: np.ndarray,
    series: np.ndarray,
    start: int,
    length: int,
    picked: np.ndarray,
) -> np.ndarray:
    """Copy the values with (time − start) mod 24 h < length, and return their bounds by series."""
    cells, at = np.zeros(len(series), np.int64), 0
    for s in range(len(series) - 1):
        for i in range(series[s], series[s + 1]):
            since = times[i] - start
            picked[at] = values[i]
            at += (since + DAY if since < 0 else since) < length
        cells[s + 1] = at
    return cells
