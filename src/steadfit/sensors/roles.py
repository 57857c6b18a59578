"""Which column of a source is the subject, the time, the signal or the value."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from steadfit.base.columns import is_missing, parse_numbers
from steadfit.base.errors import InputError
from steadfit.base.names import find_column, fold, looks_like_id
from steadfit.base.words import listing
from steadfit.sensors.clocks import read_times
from steadfit.sensors.options import VitalsOptions
from steadfit.sensors.recipe import Recipe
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
_VAGUE = ("label", "type", "sensor", "code", "name")  # in a file of one signal, something else
_NO_SIGNAL = f".*(?:{_WHEN}|date)|(?:time)?zone|tz|(?:utc)?offset|day|hour|minute|column1|unnamed0|"


@dataclass(frozen=True)
class ColumnRoles:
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
    def value_columns(self) -> list[str]:
        return [self.value] if self.value else list(self.measured)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.text_columns, *self.value_columns]))

    def __str__(self) -> str:
        who = f"'{self.subject}'" if self.subject else "the source's name (no column)"
        when = f"'{self.date}' and '{self.time}'" if self.date else f"'{self.time}'"
        what = f"; '{self.signal}' names the signal in '{self.value}'" if self.signal else ""
        return f"The subject is {who}; the time is {when}{what}."


def wanted_signal(label: str, wanted: Mapping[str, str] | None) -> str | None:
    """The signal that a column or label goes to, or None if the user chose others."""
    name = signal_name(label)
    if wanted is None:
        return name
    exact = (new for old, new in wanted.items() if fold(old) == fold(label))
    alike = (new for old, new in wanted.items() if signal_name(old) == name)
    return next(exact, None) or next(alike, None) or (name if name in wanted.values() else None)


def find_roles(
    sample: pd.DataFrame, name: str, recipe: Recipe, options: VitalsOptions, *, alone: bool
) -> ColumnRoles:
    """The roles in the source of this name. `alone` says that it is the only one."""
    if sample.empty:
        raise InputError("There are no readings below the header.")
    if not sample.columns.is_unique:
        twice = sample.columns[sample.columns.duplicated()][0]
        raise InputError(f"Two columns are named '{twice}'. Rename one.", column=twice)
    roles, wanted = _RolesSoFar(sample, recipe.columns, options.keep), recipe.signals
    roles.offer("time", roles.spelt("time"))
    roles.offer("time", (column for column in roles.free if _holds_times(sample[column])))
    roles.offer("time", roles.spelt("date"))
    roles.require("time", "the time")
    roles.offer("date", roles.spelt("date"))
    roles.offer("unit", roles.spelt("unit"))
    if not options.one_subject:
        roles.offer("subject", (c for c in roles.spelt("subject") if not _counts_rows(sample[c])))
    named_signal, rest_of_name = split_file_name(name)
    measured = _find_signals(roles, named_signal, wanted, "" if alone else name)
    per_signal = {signal_name(label) for label in measured.values()} == {named_signal}
    sole_subject = rest_of_name if per_signal else name
    if "subject" not in roles and not options.one_subject:
        _check_no_subject_column(roles, measured, wanted, strict=alone or not sole_subject)
    return ColumnRoles(
        subject=roles.get("subject"),
        sole_subject=sole_subject,
        time=roles["time"],
        date=roles.get("date"),
        signal=roles.get("signal"),
        value=roles["value"] if "signal" in roles else None,
        unit=roles.get("unit") if len(measured) < 2 else None,
        measured=measured,
        traits=tuple(roles.traits),
    )


class _RolesSoFar(dict[str, str]):
    """The column in each role, so far."""

    def __init__(self, sample: pd.DataFrame, given: Mapping[str, str], keep: Sequence[str] | None):
        names = list(sample.columns)
        super().__init__({role: names[find_column(each, names)] for role, each in given.items()})
        self.sample, self.traits = sample, [names[find_column(each, names)] for each in keep or ()]
        if keep is None:
            self.traits = [column for column in self.free if re.fullmatch(_TRAITS, _key(column))]

    @property
    def free(self) -> list[str]:
        return [column for column in self.sample if column not in (*self.values(), *self.traits)]

    def spelt(self, role: str) -> list[str]:
        keys = {column: _key(column) for column in self.free}
        return [
            column
            for spellings in _SPELLINGS[role]
            for column, key in keys.items()
            if re.fullmatch(spellings, key)
        ]

    def offer(self, role: str, columns: Iterable[str]) -> None:
        """Give the role to the first of these columns, unless it is taken."""
        if role not in self and (column := next(iter(columns), None)) is not None:
            self[role] = column

    def require(self, role: str, what: str) -> None:
        if role not in self:
            raise InputError(
                f"Which column holds {what}? Give `{role}`, one of {listing(self.free, 10)}.",
                choices=self.free,
            )


def _find_signals(
    roles: _RolesSoFar, named: str | None, wanted: Mapping[str, str] | None, name: str
) -> dict[str, str]:
    """The measured columns with their labels; or none, and the roles of a long layout."""
    sample = roles.sample
    if "value" in roles or "signal" in roles or not any(map(recognise, roles.free)):
        roles.offer("signal", (column for column in roles.free if _names_signals(sample[column])))
        roles.offer("value", roles.spelt("value"))
        if "value" in roles:
            spelt = roles.spelt("signal")
            roles.offer("signal", (c for c in spelt if not (named and _key(c) in _VAGUE)))
    numeric = [column for column in roles.free if _could_be_signal(sample[column], wanted)]
    if "signal" in roles:
        roles.offer("value", numeric if len(numeric) == 1 else [])
        roles.require("value", "the values")
        return {}
    if "value" in roles:
        column = roles["value"]
        label = _sole_signal(column, named, wanted)
        if label is None and (texts := [c for c in roles.free if len(_texts(sample[c]))]):
            raise InputError(
                f"What does '{column}' measure? If a column says (perhaps {listing(texts, 3)}), "
                "give it as `signal`. If it is all one signal, name that with `signals`.",
                column=column,
                choices=texts,
            )
        return {column: label or name or column}
    if not numeric:
        raise InputError(
            f"No column holds readings: the others are {listing(roles.free, 10) or 'none'}. Name "
            "them with `signals`, or give `signal` and `value`.",
            choices=roles.free,
        )
    return {column: column for column in numeric}


def _key(column: str) -> str:
    return words(column).replace(" ", "")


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
    if recognise(name) or (wanted is not None and wanted_signal(name, wanted)):
        return True
    if column.dtype.kind in "bmM" or looks_like_id(name) or re.fullmatch(_NO_SIGNAL, _key(name)):
        return False
    return 2 * len(_texts(column)) < (~is_missing(column)).sum()


def _sole_signal(column: str, named: str | None, wanted: Mapping[str, str] | None) -> str | None:
    """What a column such as 'Value' holds: by its name, the source's name or the user's choice."""
    if recognise(column) or fold(column) in map(fold, wanted or ()):
        return column
    if named is not None:
        return named
    if wanted is not None and len(wanted) == 1:
        return next(iter(wanted))
    return "heart_rate" if _key(column) == "bpm" else None


def _check_no_subject_column(
    roles: _RolesSoFar,
    measured: Mapping[str, str],
    wanted: Mapping[str, str] | None,
    *,
    strict: bool,
) -> None:
    """Pooling several subjects as one would pass unseen, so ask about a column that might tell.

    That is an unknown one before the time or, if `strict`, a text or ID column anywhere.
    """
    names = list(roles.sample.columns)
    leading = names[: names.index(roles["time"])]

    def doubtful(name: str) -> bool:
        column = roles.sample[name]
        if recognise(name) or (wanted and wanted_signal(name, wanted)) or column.is_unique:
            return False
        telling = name not in measured and (looks_like_id(name) or len(_texts(column)) > 0)
        return column.notna().any() and (name in leading or (strict and telling))

    if columns := list(filter(doubtful, roles.free)):
        raise InputError(
            f"Which column holds the subject? Give `subject` (perhaps {listing(columns, 3)}), or "
            "`one_subject=True` if each file is one subject's.",
            choices=columns,
        )
