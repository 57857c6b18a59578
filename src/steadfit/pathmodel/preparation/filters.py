"""Conditions on rows, such as 'age >= 18' or 'country = DE|FR'. Nothing is run as code."""

import operator
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from steadfit.base.columns import parse_numbers
from steadfit.base.errors import InputError, column_error
from steadfit.base.labels import fold_label, holds_dates
from steadfit.base.missing import Codes
from steadfit.base.names import find_column, fold
from steadfit.base.words import suggestion
from steadfit.pathmodel.preparation.recoding import Answer, answers_in, non_answers

_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "==": "="}
_SIGN = re.compile("(<=|>=|!=|<>|==|[<>=≤≥≠＜＞＝])")
_AND = re.compile(r"(?i) (?:and|&&?) (?=[^<>=≤≥≠]+[<>=≤≥≠])")
_QUOTES = " \"'`“”‘’"


def rows_where(table: pd.DataFrame, conditions: Sequence[str], codes: Codes) -> np.ndarray:
    """The rows that meet them all. An empty cell meets none."""
    chosen = np.ones(len(table), bool)
    for condition in (part for each in conditions for part in _AND.split(each)):
        chosen &= _meeting(table, condition, codes)
        if not chosen.any():
            raise InputError(f"No row is left after '{condition}' in `where`.")
    return chosen


def _meeting(table: pd.DataFrame, condition: str, codes: Codes) -> np.ndarray:
    name, *rest = _SIGN.split(condition, maxsplit=1)
    if not rest or not name.strip() or not rest[1].strip():
        raise InputError(
            f"`where` cannot read '{condition}'. Write a column, a sign and a value, as in "
            "age >= 18, or several values, as in country = DE|FR."
        )
    name, text = name.strip(_QUOTES), rest[1].strip(_QUOTES)
    sign = _SPELLINGS.get(rest[0], unicodedata.normalize("NFKC", rest[0]))
    if name not in table.columns and fold(name) == fold(table.index.name):
        column = table.index.to_series()
    else:
        column = table.iloc[:, find_column(name, table.columns)]
    if holds_dates(column):
        return _on_dates(column, sign, text)
    places, answers = answers_in(column, codes)
    if sign in _ORDERS:
        met = _ORDERS[sign](_numbers(name, answers), _limit(name, answers, text))
    else:
        wanted = (_equal(name, answers, each.strip(_QUOTES)) for each in text.split("|"))
        met = np.any(list(wanted), axis=0) == (sign == "=")
    return np.append(met, False)[places]


def _number(text: str) -> float:
    return float(parse_numbers(pd.Series([text]))[0][0])


def _equal(name: str, answers: list[Answer], text: str) -> np.ndarray:
    """A word that no cell holds is taken for a slip, and a short code's case counts."""
    number = {"true": 1, "false": 0}.get(fold(text), _number(text))
    exact = np.array([x.shown == text for x in answers], bool)
    alike = [
        fold_label(text) in (fold_label(x.shown), x.words) or x.number == number for x in answers
    ]
    if np.isnan(number) and not any(alike):
        hint = suggestion(text, (each.shown for each in answers))
        raise column_error(name, f" never holds '{text}', which `where` asks for. {hint}")
    return exact if exact.any() and len(text) < 3 and np.isnan(number) else np.array(alike, bool)


def _numbers(name: str, answers: list[Answer]) -> np.ndarray:
    skipped = non_answers(answers)
    if words := [x.shown for x in answers if np.isnan(x.number) and x not in skipped]:
        raise column_error(
            name, f" holds words, such as '{words[0]}', so `where` needs = and the values to keep."
        )
    return np.array([np.nan if each in skipped else each.number for each in answers])


def _limit(name: str, answers: list[Answer], text: str) -> float:
    labelled = (each.number for each in answers if each.words == fold_label(text))
    if np.isnan(limit := next(labelled, _number(text))):
        raise InputError(f"In `where`, '{name}' is compared with '{text}', which is not a number.")
    return limit


def _on_dates(column: pd.Series, sign: str, text: str) -> np.ndarray:
    """A date alone stands for its whole day."""
    try:
        limit, times = pd.to_datetime(text, format="ISO8601"), pd.to_datetime(column).dt
        times = times.normalize() if len(text) <= len("2025-01-31") else times.round("s")
        met = {"=": operator.eq, "!=": operator.ne, **_ORDERS}[sign](
            times.dt.tz_localize(None), limit
        )
    except (ValueError, TypeError):
        problem = f" holds times, and `where` cannot compare them with '{text}'. Write 2025-01-31."
        raise column_error(column.name, problem) from None
    return np.asarray(met & column.notna())
