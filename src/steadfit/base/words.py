"""Counts, lists and numbers inside sentences."""

import difflib
import re
from collections.abc import Iterable, Sequence
from itertools import islice

_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\x0b\x0c]")


def printable(text: str) -> str:
    """The text with '�' for each control character, which XML forbids and terminals obey."""
    return _UNPRINTABLE.sub("\ufffd", text)


def counted(count: int, noun: str) -> str:
    """'1 row', '2 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(words: Sequence[str], most: int = 5, last: str = "and") -> str:
    """'a, b and c', with a count in place of the rest of a long list."""
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listing(names: Sequence[object], most: int = 6) -> str:
    """The same for users' names, which are quoted."""
    return joined([f"'{name}'" for name in names], most)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence offering the nearest known name, or the first few if none is near."""
    names = [str(each) for each in islice(known, 100_000)]
    folded = {each.casefold(): each for each in names}
    near = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    return f"Did you mean '{folded[near[0]]}'?" if near else f"Choose from {listing(names, 10)}."


def brief(value: float) -> str:
    """Three significant digits, in full where that is short."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def percent(share: float) -> str:
    """Never 100% for a share below 1."""
    digits = next((d for d in range(1, 5) if round(100 * share, d) < 100), None)
    if digits is None:
        return "100%" if share >= 1 else "more than 99.9999%"
    return f"{share:.{digits}%}"
