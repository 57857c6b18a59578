"""One check for every simple value, driven by its type and its bounds."""

import math
import operator
import os
import types
import typing
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from steadfit.base.errors import InputError
from steadfit.base.words import joined, listing

_REFUSED: Any = object()
_TESTS = {"least": operator.ge, "above": operator.gt, "most": operator.le, "below": operator.lt}
_LIMITS = {
    "": "",
    "least": " of {least:,} or more",
    "above": " above {above:,}",
    "most": " up to {most:,}",
    "least most": " from {least:,} to {most:,}",
    "above most": " above {above:,} and at most {most:,}",
    "above below": " between {above:,} and {below:,}",
}
_NOUNS = {int: "a whole number", float: "a number", bool: "True or False", str: "text"}
_NOUNS |= {Path: "a path", Mapping: "a mapping by name"}


def checked(name: str, value: Any, kind: Any, **bounds: float) -> Any:
    """The value as the first type of the annotation `kind` that it fits.

    `bounds` apply to numbers: least, above, most or below. A sequence becomes a tuple, and so does
    a lone member. `Any` among other types stands for an array, to be checked against the data.
    """
    if kind is Any:
        return value
    if Any in (kinds := members(kind)) and not isinstance(value, str | Real | None):
        return value
    for each in kinds:
        if (converted := _converted(value, each, bounds)) is not _REFUSED:
            return converted
    wanted = joined(_described(kind, bounds), 20, "or")
    raise InputError(f"`{name}` must be {wanted}, not {value!r}.", choices=choices_of(kind))


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        message = f"Unknown `{name}` '{value}'. Choose from {listing(choices, 20)}."
        raise InputError(message, choices=choices)


def check_one_of(**given: Any) -> None:
    """Refuse two options that each settle the same thing."""
    if len(used := [name for name, value in given.items() if value is not None]) > 1:
        raise InputError(f"Give `{used[0]}` or `{used[1]}`, not both.")


def members(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (types.UnionType, typing.Union) else (kind,)


def choices_of(kind: Any) -> list[str]:
    """The words that an annotation allows."""
    literals = (get_args(each) for each in members(kind) if get_origin(each) is Literal)
    return [word for words in literals for word in words if isinstance(word, str)]


def _converted(value: Any, kind: Any, bounds: dict[str, float]) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if kind is int or kind is float:
        fits = (
            isinstance(value, (kind, Integral if kind is int else Real)) and type(value) is not bool
        )
        fits = fits and abs(value) < math.inf
        fits = fits and all(_TESTS[side](value, bound) for side, bound in bounds.items())
        return kind(value) if fits else _REFUSED
    several = not isinstance(value, str) and isinstance(value, Iterable)
    if kind is bool:
        return bool(value) if not several and value in (True, False) else _REFUSED
    if kind is str:
        return _REFUSED if several or isinstance(value, bool | None) else str(value)
    if kind is Path:
        return Path(value) if isinstance(value, str | os.PathLike) else _REFUSED
    if (origin := get_origin(kind)) is Literal:
        word = value.strip().lower() if isinstance(value, str) else value
        return next((each for each in get_args(kind) if not several and each == word), _REFUSED)
    if origin is Sequence:
        each = [_converted(v, get_args(kind)[0], bounds) for v in (value if several else [value])]
        return _REFUSED if _REFUSED in each else tuple(each)
    return value if kind is not Any and isinstance(value, origin or kind) else _REFUSED


def _described(kind: Any, bounds: dict[str, float]) -> list[str]:
    limits = _LIMITS[" ".join(side for side in _TESTS if side in bounds)].format(**bounds)
    words: list[str] = []
    for each in members(kind):
        if (origin := get_origin(each)) is Literal:
            words += map(repr, get_args(each))
        elif origin is Sequence:
            words += [*_described(get_args(each)[0], bounds), "several such"]
        elif noun := _NOUNS.get(origin or each):
            words.append(noun + limits if each in (int, float) else noun)
    return list(dict.fromkeys(words))
