"""Batches of any layout become compact arrays: codes, stamps and values, 24 bytes a reading."""

import functools
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from steadfit.base.columns import parse_numbers
from steadfit.base.errors import InputError, column_error
from steadfit.base.labels import fold_label
from steadfit.base.missing import MISSING_TEXT
from steadfit.base.names import fold
from steadfit.base.numerals import as_floats, is_number
from steadfit.base.words import listing
from steadfit.sensors.clocks import Times, read_times, with_dates
from steadfit.sensors.roles import ColumnRoles, wanted_signal
from steadfit.sensors.series import DAY
from steadfit.sensors.signals import KNOWN, unit_rule, words
from steadfit.sensors.timetext import BAD, BLANK, DAY_FIRST, MONTH_FIRST, OFFSET, UNDATED, UTC

MOST_SIGNALS = 200
MOST_SERIES = 2_000_000  # subjects × signals
NO_READING = "--"  # what oximeters and monitors show between readings


@dataclass(frozen=True)
class Piece:
    """One batch. A subject or channel of −1 marks a row to skip."""

    subjects: np.ndarray
    times: Times
    readings: list[tuple[np.ndarray, np.ndarray]]  # the channels and values of each value column


def flags_seen(pieces: Iterable[Piece]) -> int:
    return functools.reduce(operator.or_, (piece.times.seen for piece in pieces), 0)


@dataclass
class Gathered:
    """What the sources hold. Subjects and channels are numbered as they are met."""

    wanted: Mapping[str, str] | None
    subjects: list[Any] = field(default_factory=list)
    channels: dict[tuple[str, int], int] = field(default_factory=dict)  # (signal, unit rule): code
    labels: dict[str, str | None] = field(default_factory=dict)  # column or label: its signal
    traits: dict[str, dict[int, set[str]]] = field(default_factory=dict)  # by subject
    unplaced: dict[str, int] = field(default_factory=dict)  # rows without a subject, time or signal
    respelt: list[Any] = field(default_factory=list)
    _codes: dict[Any, int] = field(default_factory=dict)
    _folded: dict[str, int] = field(default_factory=dict)

    def add(self, batches: Iterable[pa.RecordBatch], roles: ColumnRoles) -> list[Piece]:
        pieces, before = [], 0
        for batch in batches:
            if batch.num_rows:
                pieces.append(self._piece(batch, roles, before))
            before += batch.num_rows
            if len(self.subjects) * len(self.channels) > MOST_SERIES:
                raise InputError(
                    f"There are over {len(self.subjects) - 1:,} subjects, and the limit for "
                    f"subjects times signals is {MOST_SERIES:,}. Check `subject`, or split them."
                )
        _check_times(pieces, roles)
        return pieces

    def _piece(self, batch: pa.RecordBatch, roles: ColumnRoles, before: int) -> Piece:
        times = _times(batch, roles, before)
        if roles.subject is None:
            sole = self._subject(roles.sole_subject or "subject")
            subjects = np.full(len(batch), sole, np.int32)
        else:
            subjects = _coded(batch[roles.subject], self._subject)
        self._skip("no subject", subjects < 0, subjects)
        if times.seen & BLANK:
            self._skip("no time", times.having(BLANK) & (subjects >= 0), subjects)
        for column in roles.traits:
            seen = self.traits.setdefault(column, {})
            codes, labels = _encoded(batch[column])
            for pair in pd.unique(subjects.astype(np.int64) * len(labels) + codes).tolist():
                subject, code = divmod(pair, len(labels))
                if subject >= 0 and labels[code] is not None:
                    seen.setdefault(subject, set()).add(str(labels[code]))
        readings = []
        for column in roles.value_columns:
            channels = self._channels(batch, roles, column, subjects)
            if (used := channels >= 0).any():
                readings.append((channels, _values(batch, column, used, before)))
        return Piece(subjects, times, readings)

    def _channels(
        self, batch: pa.RecordBatch, roles: ColumnRoles, column: str, subjects: np.ndarray
    ) -> np.ndarray:
        label = roles.measured.get(column)
        if label is not None and roles.unit is None:
            return np.full(len(batch), self._channel(label, None, column), np.int16)
        if label is None:
            codes, labels = _encoded(batch[roles.signal])
            unnamed = np.array([each is None for each in labels])
            if unnamed.any():
                self._skip("no signal", unnamed[codes] & (subjects >= 0), subjects)
        else:
            codes, labels = np.zeros(len(batch), np.int32), [label]
        units: list[Any] = [None]
        if roles.unit is not None:
            unit_codes, units = _encoded(batch[roles.unit])
            codes = codes.astype(np.int64) * len(units) + unit_codes
        codes, pairs = pd.factorize(codes)
        found = [
            self._channel(labels[pair // len(units)], units[pair % len(units)], column)
            for pair in pairs
        ]
        return np.array(found, np.int16)[codes]

    def _channel(self, label: Any, unit: Any, column: str) -> int:
        if label is None:
            return -1
        label = str(label)
        if label not in self.labels:
            self.labels[label] = wanted_signal(label, self.wanted)
            self._check_distinct(label)
        signal = self.labels[label]
        if signal is None:
            return -1
        channel = (signal, unit_rule(signal, unit or "", label, column))
        if channel not in self.channels and len(self.channels) >= MOST_SIGNALS:
            raise InputError(
                f"There are more than {MOST_SIGNALS} signals ({listing(list(self.labels), 3)}). "
                "Choose some with `signals`.",
                choices=self.labels,
            )
        return self.channels.setdefault(channel, len(self.channels))

    def _check_distinct(self, label: str) -> None:
        """'CD4 %' and 'CD4 #' lose their symbols in a signal's name, but are not one signal."""
        signal = self.labels[label]
        if signal is None or signal in KNOWN or fold(label) in map(fold, self.wanted or ()):
            return
        for other, its_signal in self.labels.items():
            if (
                its_signal == signal
                and len({re.sub("[ _]", "", fold(x)) for x in (label, other)}) > 1
            ):
                raise InputError(
                    f"'{other}' and '{label}' would both be the signal '{signal}'. Give each a "
                    "name with `signals`: the same one, if they are one signal."
                )

    def _subject(self, label: Any) -> int:
        if label is None:
            return -1
        if label not in self._codes:
            code = self._codes[label] = self._folded.setdefault(
                fold_label(label), len(self.subjects)
            )
            if code == len(self.subjects):
                self.subjects.append(label)
            elif str(label) != str(self.subjects[code]):
                self.respelt.append(label)
        return self._codes[label]

    def _skip(self, reason: str, rows: np.ndarray, subjects: np.ndarray) -> None:
        if count := int(np.count_nonzero(rows)):
            self.unplaced[reason] = self.unplaced.get(reason, 0) + count
            subjects[rows] = -1


def _encoded(column: pa.Array) -> tuple[np.ndarray, list[Any]]:
    """Codes into the column's labels, which are trimmed, and None where missing."""
    if not pa.types.is_dictionary(column.type):
        column = column.dictionary_encode()
    labels = [_label(each) for each in column.dictionary.to_pylist()]
    if not column.null_count:
        return column.indices.to_numpy(), labels
    return column.indices.cast(pa.int32()).fill_null(len(labels)).to_numpy(), [*labels, None]


def _label(cell: Any) -> Any:
    if isinstance(cell, str):
        return None if cell.strip() in MISSING_TEXT else cell.strip()
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else None if np.isnan(cell) else cell
    return cell


def _coded(column: pa.Array, code_of: Callable[[Any], int]) -> np.ndarray:
    codes, labels = _encoded(column)
    lookup = np.full(len(labels), -1, np.int32)
    occurs = np.ones(len(labels), bool)
    if pa.types.is_dictionary(column.type):  # it may have categories that no row has
        occurs = np.bincount(codes) > 0
    for place in np.flatnonzero(occurs):
        lookup[place] = code_of(labels[place])
    return lookup[codes]


def _values(batch: pa.RecordBatch, name: str, used: np.ndarray, before: int) -> np.ndarray:
    column = batch[name]
    if is_number(column):
        return np.require(as_floats(column), requirements="W")  # one signature to compile
    codes, labels = _encoded(column)
    cells = [None if each in (None, NO_READING) else each for each in labels]
    numbers, is_text = parse_numbers(pd.Series(cells, dtype=object))
    if (spoiled := is_text[codes] & used).any():
        row = int(spoiled.argmax())
        raise column_error(
            name,
            f", row {before + row + 1}: '{labels[codes[row]]}' is not a number. "
            "Correct the cell, or leave it empty if the value is missing.",
        )
    return numbers[codes]


def _times(batch: pa.RecordBatch, roles: ColumnRoles, before: int) -> Times:
    def checked(name: str, times: Times, example: str) -> Times:
        if times.seen & BAD:
            row = int(times.having(BAD).argmax())
            raise column_error(
                name,
                f", row {before + row + 1}: cannot read '{batch[name][row]}' as "
                f"{example}. Correct the cell, or name another column with `time`.",
            )
        return times

    example = "a time of day, such as 2024-03-01 08:30:00, or as an epoch or Excel number"
    times = checked(roles.time, read_times(batch[roles.time]), example)
    if roles.date is not None:
        joined = with_dates(times, read_times(batch[roles.date], dates=True))
        times = checked(roles.date, joined, "a date, such as 2024-03-01")
    if re.search(r"\b(?:utc|gmt)$", words(roles.time)):
        times.flags[~times.having(OFFSET | BLANK)] |= UTC
    return times


def _check_times(pieces: list[Piece], roles: ColumnRoles) -> None:
    def first_row(marked: Callable[[Times], np.ndarray]) -> int:
        """Counted from 1; 0 if there is none."""
        before = 0
        for piece in pieces:
            if (rows := marked(piece.times)).any():
                return before + int(rows.argmax()) + 1
            before += len(rows)
        return 0

    if first_row(lambda t: ~t.having(BLANK)) and not first_row(lambda t: t.clocks % DAY > 0):
        raise column_error(
            roles.time,
            " holds no times of day, which periods of the day need. Name "
            "the column that does with `time`.",
        )
    seen = flags_seen(pieces)
    if seen & DAY_FIRST and seen & MONTH_FIRST:
        raise column_error(
            roles.date or roles.time,
            f" has the day first in row "
            f"{first_row(lambda t: t.having(DAY_FIRST))} and the month first in row "
            f"{first_row(lambda t: t.having(MONTH_FIRST))}. Write the dates one way, best as "
            "2024-03-31.",
        )
    if seen & UNDATED and (dated := first_row(lambda t: ~t.having(UNDATED | BLANK))):
        raise column_error(
            roles.time,
            f" has a date in row {dated} but none in row "
            f"{first_row(lambda t: t.having(UNDATED))}. Give every time its date, or leave the "
            "cell empty.",
        )
