"""SPSS, Stata and SAS files. Their missing codes become missing; labelled values stay numbers."""

import codecs
import contextlib
import functools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from steadfit.base.codebook import Codebook
from steadfit.base.numerals import as_floats, is_number
from steadfit.base.words import counted
from steadfit.io import limits
from steadfit.io.source import Source, reading
from steadfit.io.typed import TypedTable, from_arrays

DAY = 86_400
_READERS = {
    "SPSS": "read_sav",
    "SPSS portable": "read_por",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}
_YEARS = np.array(["0001", "10000"], "datetime64[us]").astype(float)
_LONGEST = 9e15  # microseconds that pandas can hold as nanoseconds


class _Clock(NamedTuple):
    """The display formats that count in `seconds` from an `epoch`, or from none for a duration."""

    formats: str
    seconds: float
    epoch: str | None


_CLOCKS = {
    "SPSS": [
        _Clock(r"[MD]?TIME", 1, None),
        _Clock(r"[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR", 1, "1582-10-14"),
    ],
    "Stata": [
        _Clock(r"%-?TC[HMS:._]+(?:AM)?$", 0.001, None),
        _Clock(r"%-?TC", 0.001, "1960-01-01"),
        _Clock(r"%-?T?D", DAY, "1960-01-01"),
    ],
    "SAS": [
        _Clock(r"TIME|TOD|HHMM|MMSS|(?:[EB]|IS)8601TM", 1, None),
        _Clock(r"DATETIME|DATEAMPM|MDYAMPM|DTDATE|(?:[EB]|IS)8601D[TN]", 1, "1960-01-01"),
        _Clock(
            r"(?:WEEK|WORD)?DAT[EX]|MMDDYY|DDMMYY|YYMMDD|MONYY|(?:[EB]|IS)8601DA", DAY, "1960-01-01"
        ),
    ],
}


def statistical_kind(start: bytes, suffix: str) -> str | None:
    if start.startswith((b"$FL2", b"$FL3")):
        return "SPSS"
    if b"SPSS PORT FILE" in start or suffix == ".por":
        return "SPSS portable"
    if start.startswith(b"<stata_dta>") or suffix == ".dta":
        return "Stata"
    if start.startswith(b"HEADER RECORD*******LIB"):
        return "SAS transport"
    return "SAS" if suffix == ".sas7bdat" else None


def open_statistical(source: Source, kind: str) -> TypedTable:
    import pyreadstat

    path, remarks, columns = source.path, [], {}
    read = functools.partial(getattr(pyreadstat, _READERS[kind]), str(path), output_format="dict")
    if source.encoding and (kind == "SPSS portable" or _is_utf_8(read)):
        remarks.append(f"'{path.name}' states its own encoding, so `encoding` was not used.")
    elif source.encoding:
        read = functools.partial(read, encoding=_iconv_name(source.encoding))
    with reading(path, kind):
        about = read(metadataonly=True)[1]
        limits.check_shape(path, about.number_rows or 0, about.number_columns)
        for name, values in read(disable_datetime_conversion=True)[0].items():
            column = columns[name] = pa.array(values, from_pandas=True)
            shown = (about.original_variable_types.get(name) or "").upper()
            clocks = (x for x in _CLOCKS[kind.split()[0]] if re.match(x.formats, shown))
            if is_number(column) and (clock := next(clocks, None)):
                columns[name] = _times(as_floats(column), clock)
                if lost := columns[name].null_count - column.null_count:
                    cells = counted(lost, "impossible time")
                    remarks.append(f"Column '{name}' has {cells}, read as missing.")
    return replace(from_arrays(source, kind, columns, remarks), codebook=_codebook(about))


def _codebook(about: Any) -> Codebook:
    """Only numbers' labels. Stata also labels its own kinds of missing, which are letters."""
    book = Codebook()
    for name, given in about.variable_value_labels.items():
        labels = {float(x): str(y).strip() for x, y in given.items() if not isinstance(x, str)}
        if labels:
            ordinal = about.variable_measure.get(name) == "ordinal"
            book[name.strip()] = {"labels": labels, "ordinal": ordinal}
    return book


def _is_utf_8(read: Callable) -> bool:
    """Whether the file says so, and its first rows bear that out."""
    with contextlib.suppress(Exception):
        return bool(
            read(row_limit=1000, disable_datetime_conversion=True)[1].file_encoding == "UTF-8"
        )
    return False


def _iconv_name(encoding: str) -> str:
    name = codecs.lookup(encoding).name.upper().removesuffix("-SIG")
    return name.replace("EUC_", "EUC-").replace("ISO8859", "ISO-8859").replace("MAC-ROMAN", "MAC")


def _times(values: np.ndarray, clock: _Clock) -> pa.Array:
    """pyreadstat's own conversion wraps durations at 24 hours, and stops at one odd date."""
    epoch = np.datetime64(clock.epoch or "1970", "s").astype(float)
    seconds = values * clock.seconds + epoch
    micro = np.round(seconds * 1e6)
    low, high = _YEARS if clock.epoch else (-_LONGEST, _LONGEST)
    possible = (micro >= low) & (micro < high)
    counts = pa.array(np.where(possible, micro, 0).astype(np.int64), mask=~possible)
    return counts.cast(pa.timestamp("us") if clock.epoch else pa.duration("us"))
