"""The errors and warnings that users see."""

import difflib
import importlib
from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Real
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message names the column, row or option, and says what to do."""


class ConvergenceWarning(UserWarning):
    """An iteration stopped before it reached its tolerance."""


def listing(names: Sequence[object], most: int = 6) -> str:
    """Quote the first few names, and count the rest."""
    shown = ", ".join(f"'{name}'" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    """'1 row', '2 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence offering the nearest known name, or the first few if none is near."""
    names = [str(each) for each in islice(known, 100_000)]
    folded = {each.casefold(): each for each in names}
    near = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    return f"Did you mean '{folded[near[0]]}'?" if near else f"Choose from {listing(names, 10)}."


def check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise InputError(f"Unknown {option} '{value}'. Choose from {listing(choices, 20)}.")


def proportion(option: str, value: object, example: float = 0.95) -> float:
    """A number strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{option} must lie between 0 and 1, such as {example}, not {value!r}.")
    return float(value)


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the '{extra}' extra. In steadfit's source folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
