"""A column of classes or categories, and which of its spellings are one label."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from steadfit.base.columns import holds_words, is_missing, refuse_errors, row_label
from steadfit.base.errors import InputError, column_error
from steadfit.base.missing import MISSING_TEXT
from steadfit.base.names import fold
from steadfit.base.words import joined, listing

_LETTERS = re.compile(r"[^\W\d_]+")
_GENOTYPE = re.compile(r"(?:(.)\1+)+")
_DATES = ("date", "datetime", "time", "timedelta")


class Labels(NamedTuple):
    """`codes` are places in the sorted `levels`, or −1 where missing."""

    codes: np.ndarray
    levels: list[Any]
    notes: tuple[str, ...] = ()


def is_declared(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def is_categorical(column: pd.Series) -> bool:
    """Declared so, or words, or codes such as 01 and 02."""
    if is_declared(column) or column.dtype.kind != "O":
        return is_declared(column)
    return holds_words(column) or _holds_padded_codes(column)


def _holds_padded_codes(column: pd.Series) -> bool:
    texts = [str(cell).strip() for cell in column[~is_missing(column)].unique()]
    return all(map(str.isdigit, texts)) and any(x[0] == "0" and len(x) > 1 for x in texts)


def holds_dates(column: pd.Series) -> bool:
    return column.dtype.kind in "mM" or pd.api.types.infer_dtype(column) in _DATES


def fold_label(label: object) -> str:
    """Without letter case, spare spaces or a last full stop."""
    whole = isinstance(label, float) and label.is_integer()
    return fold(int(label) if whole else label).removesuffix(".")  # type: ignore[call-overload]


def as_written(column: pd.Series) -> Labels:
    """Each spelling as a label of its own. Only a Categorical keeps its spaces, and its 'NA'."""
    if column.dtype.kind in "biuf":
        codes, numbers = pd.factorize(column, sort=True)
        return Labels(codes, numbers.tolist())
    codes, found = pd.factorize(column.astype(object))
    levels = found.tolist()
    if not is_declared(column):
        levels = [x.strip() if isinstance(x, str) else x for x in levels]
        levels = [None if isinstance(x, str) and x in MISSING_TEXT else x for x in levels]
        if any(str(level).startswith("#") for level in levels):
            refuse_errors(column)
    return _recoded(codes, levels)


def _recoded(codes: np.ndarray, meanings: Sequence[Any]) -> Labels:
    distinct = set(meanings) - {None}
    levels = sorted(distinct, key=str if any(isinstance(x, str) for x in distinct) else None)
    place = {level: code for code, level in enumerate(levels)}
    return Labels(np.array([*(place.get(each, -1) for each in meanings), -1])[codes], levels)


def variants(labels: Labels) -> list[list[Any]]:
    """The sets of levels that fold alike, each with its commonest first."""
    codes, first, uses = np.unique(labels.codes[labels.codes >= 0], True, return_counts=True)
    alike: dict[str, list[Any]] = {}
    for code in codes[np.lexsort((first, -uses))]:
        alike.setdefault(fold_label(labels.levels[code]), []).append(labels.levels[code])
    return [spellings for spellings in alike.values() if len(spellings) > 1]


def as_labels(column: pd.Series) -> Labels:
    """Slips are merged, as most often spelt. Codes that only case tells apart are refused."""
    labels = as_written(column)
    if column.dtype.kind in "biuf" or is_declared(column) or not (alike := variants(labels)):
        return labels
    for usual, *others in alike:
        if not all(is_slip(usual, other) for other in others):
            raise case_question(column.name, [usual, *others])
    read_as = [f"{listing(others, 3)} as '{usual}'" for usual, *others in alike]
    note = f"In '{column.name}', read {joined(read_as)}."
    return _merged(labels, alike)._replace(notes=(note,))


def _merged(labels: Labels, alike: list[list[Any]]) -> Labels:
    usual = {other: spellings[0] for spellings in alike for other in spellings}
    return _recoded(labels.codes, [usual.get(level, level) for level in labels.levels])


def is_slip(usual: object, other: object) -> bool:
    """Whether two labels that fold alike differ in a word's case, and not only in a code's."""
    runs = (_LETTERS.findall(unicodedata.normalize("NFKC", str(x))) for x in (usual, other))
    differing = [a.casefold() for a, b in zip(*runs, strict=False) if a != b]
    is_word = (x == "no" or (len(x) > 2 and not _GENOTYPE.fullmatch(x)) for x in differing)
    return not differing or any(is_word)


def case_question(name: object, spellings: Sequence[Any]) -> InputError:
    return InputError(
        f"Column '{name}' holds {listing(sorted(spellings, key=str))}, which differ only in letter "
        "case. Read the file with `letter_case='keep'` if they are different labels, or "
        "`letter_case='ignore'` if they are one. A Categorical is always taken as it is.",
        column=name,
        choices=("keep", "ignore"),
    )


def with_case_settled(column: pd.Series, letter_case: str | None) -> pd.Series:
    """The answer to `case_question`: a Categorical to keep the spellings, or else one of each."""
    if letter_case is None or column.dtype.kind != "O" or is_declared(column):
        return column
    codes, found = pd.factorize(column)
    labels = Labels(codes, found.tolist())
    if not (alike := variants(labels)):
        return column
    labels = _merged(labels, alike if letter_case == "ignore" else [])
    settled = pd.Series(pd.Categorical.from_codes(*labels[:2]), column.index, name=column.name)
    return settled if letter_case == "keep" else settled.astype(object)


def codes_among(column: pd.Series, known: Sequence[str]) -> np.ndarray:
    """Each cell's place among a model's levels, or −1 where missing. Any other is refused."""
    codes, spellings, _ = as_written(column)
    exact = {level: code for code, level in enumerate(known)}
    folded: dict[str, list[str]] = {}
    for level in known:
        folded.setdefault(fold_label(level), []).append(level)
    places = []
    for code, spelling in enumerate(spellings):
        text = str(spelling)
        near = [text] if text in exact else folded.get(fold_label(spelling), [])
        if text not in exact and is_declared(column) and isinstance(spelling, str):
            near = []
        if len(near) != 1 and text not in MISSING_TEXT:
            raise column_error(
                column.name,
                f", {row_label(column.index, int((codes == code).argmax()))}: the model has not "
                f"seen the category '{spelling}'. It knows {listing(known)}.",
            )
        if near and near[0] in spellings and not is_slip(near[0], spelling):
            raise case_question(column.name, [near[0], spelling])
        places.append(exact[near[0]] if near else -1)
    return np.array([*places, -1])[codes]
