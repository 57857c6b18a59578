"""Which column of a source is the subject, the time, the signal or the value."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from steadfit.base.columns import is_missing, parse_numbers
from steadfit.base.errors import InputError, listing
from steadfit.base.names import find_column, fold, looks_like_id
from steadfit.sensors.clocks import read_times
from steadfit.sensors.signals import recognise, signal_name, split_file_name, words
from steadfit.sensors.timetext import BAD, BLANK

# Each role's spellings, the most telling first, matched against a name's words run together.
_PERSON = "subject|subj|patient|participant|person|user|individual|volunteer|pt"
_WHEN = "timestamp|datetime|dateandtime|time"
_ZONE = "(?:local|utc|gmt|unix|epoch|iso)?"
_SPELLINGS = {
    "subject": (
        f"(?:{_PERSON})(?:id|no|number|code|name)?|受试者|患者|被试|[psu]id",
        "id|编号|姓名",
    ),
    "time": (
        f"local(?:{_WHEN})|(?:{_WHEN})local",
        f"(?:chart)?{_ZONE}(?:{_WHEN})(?:ms|s|sec|seconds|hh?mm(?:ss)?)?{_ZONE}|时间|时刻",
        f"(?:start|record(?:ed|ing)?|measure(?:d|ment)|reading|sample|event|observation)"
        f"(?:{_WHEN}|at|date)|activity(?:minute|hour)|(?:epoch|unix)(?:ms|s|seconds)?|ts|utc",
    ),
    "date": (f"{_ZONE}date{_ZONE}|日期", "day"),
    "value": (
        "value(?:num|number)",
        "value|val|reading|result|bpm|数值|值",
        "measurement|rate|level|data|percent|degrees|celsius|fahrenheit",
    ),
    "signal": (
        "signal(?:name|type)?|label|variable|vital(?:sign)?|parameter|metric|measure|指标",
        "measurement(?:type)?|type|sensor|channel|item(?:id)?|code|name",
    ),
    "unit": ("(?:value)?(?:units?|uom)|单位",),
}
_TRAITS = "group|cohort|arm|sex|gender|age|agegroup|组别|分组|性别|年龄"
_UNNAMED = "column1|unnamed0|"
_NO_SIGNAL = f".*(?:{_WHEN}|date)|(?:time)?zone|tz|(?:utc)?offset|day|hour|minute|{_UNNAMED}"


@dataclass(frozen=True)
class Layout:
    """The columns in each role. Either `signal` and `value` are set, or `measured` is."""

    subject: str | None
    sole_subject: str  # whose readings these are, without a subject column
    time: str
    date: str | None
    signal: str | None
    value: str | None
    unit: str | None
    measured: dict[str, str]  # column: the name or label that says which signal it holds
    traits: tuple[str, ...]

    @property
    def text_columns(self) -> list[str]:
        roles = (self.subject, self.time, self.date, self.signal, self.unit, *self.traits)
        return list(dict.fromkeys(column for column in roles if column is not None))

    @property
    def columns(self) -> list[str]:
        values = [self.value] if self.value else self.measured
        return list(dict.fromkeys([*self.text_columns, *values]))

    def __str__(self) -> str:
        who = f"'{self.subject}'" if self.subject else "the source's name (no column)"
        when = f"'{self.date}' and '{self.time}'" if self.date else f"'{self.time}'"
        what = f"; '{self.signal}' names the signal in '{self.value}'" if self.signal else ""
        return f"The subject is {who}; the time is {when}{what}."


def is_wanted(label: str, wanted: Mapping[str, str] | None) -> str | None:
    """The signal that a column or label goes to, or None if the user chose others."""
    name = signal_name(label)
    if wanted is None:
        return name
    exact = (new for old, new in wanted.items() if fold(old) == fold(label))
    alike = (new for old, new in wanted.items() if signal_name(old) == name)
    return next(exact, None) or next(alike, None) or (name if name in wanted.values() else None)


def find_layout(
    sample: pd.DataFrame,
    name: str,
    *,
    given: Mapping[str, str],
    wanted: Mapping[str, str] | None,
    keep: Sequence[str] | None,
    one_subject: bool,
    alone: bool,
) -> Layout:
    """`given` names columns by role, and `alone` says that this is the only source."""
    names = list(sample.columns)
    if sample.empty:
        raise InputError("There are no readings below the header.")
    if not sample.columns.is_unique:
        twice = names[int(sample.columns.duplicated().argmax())]
        raise InputError(f"Two columns are named '{twice}'. Rename one.")
    roles = {role: names[find_column(column, names)] for role, column in given.items()}
    traits = [names[find_column(column, names)] for column in keep or ()]

    def free() -> list[str]:
        return [column for column in names if column not in (*roles.values(), *traits)]

    def assign(role: str, columns: Iterable[str]) -> None:
        if role not in roles and (column := next(iter(columns), None)) is not None:
            roles[role] = column

    assign("time", _spelt("time", free()))
    assign("time", (column for column in free() if _holds_times(sample[column])))
    assign("time", _spelt("date", free()))
    if "time" not in roles:
        raise InputError(f"Which column holds the time? Give --time, one of {listing(names, 10)}.")
    assign("date", _spelt("date", free()))
    if not one_subject:
        assign("subject", (c for c in _spelt("subject", free()) if not _counts_rows(sample[c])))
    if keep is None:
        traits += [column for column in free() if re.fullmatch(_TRAITS, _key(column))]
    assign("unit", _spelt("unit", free()))

    named_signal, rest_of_name = split_file_name(name)
    is_wide = "value" not in roles and "signal" not in roles and any(map(recognise, free()))
    if not is_wide:
        assign("signal", (column for column in free() if _names_signals(sample[column])))
        assign("value", _spelt("value", free()))
        if "value" in roles and named_signal is None:
            assign("signal", _spelt("signal", free()))
    numeric = [column for column in free() if _could_be_signal(sample[column], wanted)]
    if len(numeric) == 1 and "signal" in roles:
        assign("value", numeric)

    if "signal" in roles:
        if "value" not in roles:
            raise InputError(
                f"Which column holds the values? Give --value, one of {listing(free(), 10)}."
            )
        measured = {}
    elif "value" in roles:
        column = roles["value"]
        measured = {column: _sole_signal(column, name, named_signal, wanted, alone)}
    else:
        measured = {column: column for column in numeric}
        if not measured:
            raise InputError(
                f"No column holds readings: the others are {listing(free(), 10) or 'none'}. Name "
                "them with --signals, or give --signal and --value."
            )
    per_signal = {signal_name(label) for label in measured.values()} == {named_signal}
    sole_subject = rest_of_name if per_signal else name
    if "subject" not in roles and not one_subject and (alone or not sole_subject):
        _check_no_subject_column(sample[[column for column in free() if column not in measured]])
    return Layout(
        subject=roles.get("subject"),
        sole_subject=sole_subject,
        time=roles["time"],
        date=roles.get("date"),
        signal=roles.get("signal"),
        value=roles["value"] if "signal" in roles else None,
        unit=roles.get("unit") if len(measured) < 2 else None,
        measured=measured,
        traits=tuple(traits),
    )


def _key(column: str) -> str:
    return words(column).replace(" ", "")


def _spelt(role: str, columns: Sequence[str]) -> list[str]:
    return [
        column
        for spellings in _SPELLINGS[role]
        for column in columns
        if re.fullmatch(spellings, _key(column))
    ]


def _texts(column: pd.Series) -> pd.Series:
    """The cells that are neither numbers nor missing."""
    return column[parse_numbers(column)[1]].astype(str)


def _holds_times(column: pd.Series) -> bool:
    texts = _texts(column.head(20))
    if not texts.str.contains(r"\d:\d\d").any():
        return False
    return not read_times(pa.array(texts.tolist())).having(BAD | BLANK).any()


def _counts_rows(column: pd.Series) -> bool:
    """A bare 'id' that differs in every row numbers the readings, not the subjects."""
    return _key(str(column.name)) in ("id", "编号") and len(column) > 9 and column.is_unique


def _names_signals(column: pd.Series) -> bool:
    return any(map(recognise, _texts(column.drop_duplicates().head(200))))


def _could_be_signal(column: pd.Series, wanted: Mapping[str, str] | None) -> bool:
    name = str(column.name)
    if recognise(name) or (wanted is not None and is_wanted(name, wanted)):
        return True
    if column.dtype.kind in "bmM" or looks_like_id(name) or re.fullmatch(_NO_SIGNAL, _key(name)):
        return False
    return 2 * len(_texts(column)) < (~is_missing(column)).sum()


def _sole_signal(
    column: str, name: str, named: str | None, wanted: Mapping[str, str] | None, alone: bool
) -> str:
    """What a column such as 'Value' holds: by its name, the user's choice or the source's name."""
    if recognise(column) or fold(column) in map(fold, wanted or ()):
        return column
    if named is not None:
        return named
    if wanted is not None and len(wanted) == 1:
        return next(iter(wanted))
    if _key(column) == "bpm":
        return "heart_rate"
    return column if alone or not name else name


def _check_no_subject_column(unused: pd.DataFrame) -> None:
    """Pooling several subjects as one would pass unseen, so ask about a column that might tell."""
    doubtful = [
        str(name)
        for name, column in unused.items()
        if looks_like_id(name) or re.fullmatch(_UNNAMED, _key(name)) or len(_texts(column))
        if not column.is_unique
    ]
    if doubtful:
        raise InputError(
            f"Which column holds the subject? Give --subject (perhaps {listing(doubtful, 3)}), or "
            "--one-subject if each file is one subject's."
        )
