"""What stands for a missing value: the usual spellings, and a user's own codes."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

MISSING_TEXT = ("", ".", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "NULL", "null")


class Codes(NamedTuple):
    numbers: list[float]
    texts: list[str]


def missing_codes(given: Any) -> Codes:
    """From one code or several. '-99,-98' is two codes, and '-99,5' is one."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    written = [str(code).strip() for code in (given if several else [given]) if code is not None]
    codes = Codes([], [])
    for text in written:
        for code in text.split(",") if _number(text) is None else [text]:
            if (number := _number(code)) is None:
                codes.texts.append(code.strip())
            elif not math.isnan(number):
                codes.numbers.append(number)
    return codes


def _number(code: str) -> float | None:
    try:
        return float(code.replace("−", "-").replace(",", "."))
    except ValueError:
        return None
