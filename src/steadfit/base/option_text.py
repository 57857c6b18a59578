"""Options from the text that people type, on a command line or in a form."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_origin

from steadfit.base.checks import choices_of, members
from steadfit.base.errors import InputError
from steadfit.base.options import Option


def is_typable(option: Option) -> bool:
    """An array has no spelling, unless the option gives it one."""
    return option.kind is not Any or option.parse is not None


def is_repeatable(option: Option) -> bool:
    return bool(option.parse) or any(get_origin(each) is Sequence for each in members(option.kind))


def from_text(option: Option, texts: list[str]) -> Any:
    """The value that some texts spell. Whether it is allowed is for `Options` to say."""
    kinds = members(option.kind)
    if option.parse is not None:
        try:
            return option.parse(texts)
        except ValueError:
            message = f"`{option.name}` cannot read '{' '.join(texts)}'. {option.help}"
            raise InputError(message) from None
    if Sequence[Path] in kinds:
        return texts
    if bool in kinds and texts == ["none"]:
        return False
    if Sequence[str] in kinds:
        return texts[0] if texts[0] in choices_of(option.kind) else split(texts)
    if Sequence[float] in kinds:
        numbers = [_number_or_word(each) for each in split(texts)]
        return numbers[0] if float in kinds and len(numbers) == 1 else numbers
    return texts[-1] if str in kinds or Path in kinds else _number_or_word(texts[-1])


def split(texts: list[str]) -> list[str]:
    """Each text may list several things, with commas."""
    return [part.strip() for text in texts for part in text.split(",") if part.strip()]


def number(text: str) -> float:
    return float(text.replace("−", "-"))


def by_name(parse: Callable[[str], Any], *, alone: bool = True) -> Callable[[list[str]], Any]:
    """A reader of NAME=VALUE pairs, or of one value `alone`, for all."""

    def read(texts: list[str]) -> Any:
        pairs = [[part.strip() for part in each.rpartition("=")[::2]] for each in split(texts)]
        values = {name: parse(value) for name, value in pairs}
        if len(values) < len(pairs) or ("" in values and (len(values) > 1 or not alone)):
            raise ValueError
        return values.get("", values)

    return read


def _number_or_word(text: str) -> float | str:
    for parse in (int, number):
        with contextlib.suppress(ValueError):
            return parse(text)
    return text
