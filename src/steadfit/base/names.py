"""Matching names as people type them: spaces and letter case do not count."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from steadfit.base.errors import InputError
from steadfit.base.words import listing, suggestion

_ID_WORDS = "sample|subject|patient|participant|respondent|response|case|record|row|obs"
_ID_NAME = re.compile(
    rf"(?i:id|index|rownames?|编号|序号|(?:{_ID_WORDS})[ _.-]?(?:id|no\.?|number)?|.*[ _.-]id)"
    r"|.*[a-z](?:ID|Id)"
)
_SUBJECT_NAME = re.compile(
    r"(?i)(?:donor|individual|person|subj|mouse|rat|animal|pair|twin|family|fid|iid|pid|患者|被试)"
    r"[ _.-]?(?:id|no\.?|number)?"
)


def fold(name: object) -> str:
    """The form in which two names are compared."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def looks_like_id(name: object) -> bool:
    return _ID_NAME.fullmatch(str(name).strip()) is not None


def names_subjects(name: object) -> bool:
    """Whether a column so named, if it repeats, says which rows come from one person or pair."""
    return looks_like_id(name) or _SUBJECT_NAME.fullmatch(str(name).strip()) is not None


def find_columns(
    wanted: Iterable[object], columns: Sequence[object], role: str = "column"
) -> list[int]:
    """The position of each wanted name: an exact match, or else the only one after folding."""
    exact = _positions(map(str, columns))
    folded: dict[str, list[int]] | None = None
    found = []
    for name in wanted:
        places = exact.get(str(name))
        if places is None:
            folded = folded or _positions(map(fold, columns))
            places = folded.get(fold(name))
        if places is None:
            raise InputError(
                f"The data has no {role} '{name}'. {suggestion(name, columns)}", column=name
            )
        if len(places) > 1:
            twins = listing([columns[place] for place in places])
            raise InputError(
                f"The {role} '{name}' could be any of {twins}. Rename all but one.", column=name
            )
        found.append(places[0])
    return found


def find_column(name: object, columns: Sequence[object], role: str = "column") -> int:
    return find_columns([name], columns, role)[0]


def _positions(names: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        positions.setdefault(name, []).append(place)
    return positions


def natural_order(text: str) -> list[int | str]:
    """A key that puts S2 before S10."""
    parts = re.split(r"([0-9]{1,30})", text)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
