"""Gathered pieces go onto the subject's clock, and then into order by subject and channel."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.labels import fold_label
from steadfit.base.words import listing
from steadfit.sensors.clocks import Times, day_first, find_zone, stamps_in
from steadfit.sensors.gather import Piece, flags_seen
from steadfit.sensors.series import DAY, TAG_BITS, ReadingBlock, count_buckets, fill_buckets
from steadfit.sensors.timetext import DAY_FIRST, EITHER, MONTH_FIRST, OFFSET, UNDATED, UTC

BLOCK_READINGS = 1 << 18
DATE_ORDERS = {"dmy": DAY_FIRST, "mdy": MONTH_FIRST}
_BRITISH_OFFSETS = {0, 4}  # in quarters of an hour


@dataclass(frozen=True)
class Zones:
    """The subjects' time zones: one for all, or one for each."""

    given: str | Mapping[Any, str] | None
    subjects: Sequence[Any]

    @functools.cached_property
    def _by_subject(self) -> tuple[np.ndarray, list[Any]]:
        assert isinstance(self.given, Mapping)
        zones = {fold_label(subject): zone for subject, zone in self.given.items()}
        if lacking := [subject for subject in self.subjects if fold_label(subject) not in zones]:
            raise InputError(f"No time zone is given for the subjects {listing(lacking)}.")
        names = [str(zones[fold_label(subject)]) for subject in self.subjects]
        distinct, codes = np.unique(names, return_inverse=True)
        return codes, [find_zone(name) for name in distinct]

    def stamps(self, times: Times, subjects: np.ndarray) -> np.ndarray:
        if not isinstance(self.given, Mapping):
            return stamps_in(times, None if self.given is None else find_zone(self.given))
        codes, zones = self._by_subject
        codes, stamps = codes[subjects], np.empty(len(subjects), np.int64)
        for code in np.flatnonzero(np.bincount(codes)):
            stamps[codes == code] = stamps_in(times.take(codes == code), zones[code])
        return stamps


def settle_date_order(pieces: Sequence[Piece], zones: Zones, given: str | None, others: int) -> int:
    """DAY_FIRST or MONTH_FIRST from the whole column, else from the user or the other sources.

    EITHER if nothing tells and the choice changes no time of day; 0 if no date has an order.
    """
    seen = flags_seen(pieces)
    shown = seen & (DAY_FIRST | MONTH_FIRST)
    if given is not None and shown not in (0, DATE_ORDERS[given]):
        first, order = ("day", "dmy") if shown == DAY_FIRST else ("month", "mdy")
        raise InputError(
            f"Some dates can only have the {first} first, but `date_order` is '{given}'.",
            choices=[order],
        )
    if shown or not seen & EITHER:
        return shown
    if given is not None:
        return DATE_ORDERS[given]
    if (others := others & (DAY_FIRST | MONTH_FIRST)) in DATE_ORDERS.values():
        return others
    if zones.given is None or not seen & (UTC | OFFSET):
        return EITHER
    for piece in pieces:
        one, other = (
            (zones.stamps(times, piece.subjects) >> TAG_BITS) % DAY
            for times in (piece.times, day_first(piece.times))
        )
        if (one != other).any():
            raise InputError(
                "The dates could have the day or the month first, and daylight saving makes the "
                "result depend on which. Give `date_order='dmy'` or `date_order='mdy'`.",
                choices=DATE_ORDERS,
            )
    return EITHER


def clock_note(pieces: Sequence[Piece], zones: Zones) -> str:
    """Say how the times were taken, or refuse those that are on no known clock."""
    seen = flags_seen(pieces)
    if not seen & (UTC | OFFSET):
        return "Times have no zone, and are taken as the subject's clock."
    if zones.given is not None:
        if any((p.times.having(UNDATED) & p.times.having(UTC | OFFSET)).any() for p in pieces):
            raise InputError("Times need their dates to change zone. Name that column with `date`.")
        zone = "each subject's zone" if isinstance(zones.given, Mapping) else zones.given
        return f"Times were moved to the clock of {zone}."
    offsets = {each for p in pieces for each in pd.unique(p.times.offsets[p.times.having(OFFSET)])}
    # +00:00 stands for UTC, unless it alternates with +01:00 as a British or Portuguese clock does.
    if seen & UTC or (0 in offsets and offsets != _BRITISH_OFFSETS):
        raise InputError(
            "The times are in UTC or are epoch numbers, but periods of the day need the subject's "
            "clock. Give the zone, as in `timezone='America/New_York'`, or `timezone='UTC'` if "
            "the subjects lived by it."
        )
    return "Times carry their offsets from UTC, and the clock is taken as written."


def overrules_offsets(piece: Piece, zones: Zones) -> bool:
    """Does the given zone change a clock that has its own offset, other than UTC's?"""
    times = piece.times
    if zones.given is None or not times.offsets.any():
        return False
    moved = zones.stamps(times, piece.subjects) >> TAG_BITS != times.clocks
    return bool((moved & (times.offsets != 0)).any())


def in_blocks(
    pieces: list[Piece], zones: Zones, subjects: int, place: np.ndarray
) -> list[ReadingBlock]:
    """Sort the readings by subject and by place[channel], emptying the list."""
    sizes = np.zeros((subjects, len(place)), np.int64)
    for piece in pieces:
        for channels, _ in piece.readings:
            count_buckets(piece.subjects, channels, place, sizes)
    bounds = np.append(0, np.cumsum(sizes))
    cursors = bounds[:-1].reshape(sizes.shape).copy()
    all_stamps, all_values = np.empty(bounds[-1], np.int64), np.empty(bounds[-1])
    pieces.reverse()
    while pieces:
        piece = pieces.pop()
        stamps = zones.stamps(piece.times, piece.subjects)
        for channels, values in piece.readings:
            fill_buckets(
                piece.subjects, channels, place, stamps, values, cursors, all_stamps, all_values
            )
    starts = bounds[: -1 : len(place)]
    cuts = np.append(np.flatnonzero(np.diff(starts // BLOCK_READINGS, prepend=-1)), subjects)
    blocks = []
    for first, last in pairwise(cuts * len(place)):
        rows = slice(bounds[first], bounds[last])
        local = bounds[first : last + 1] - bounds[first]
        blocks.append(ReadingBlock(all_stamps[rows], all_values[rows], local))
    return blocks
