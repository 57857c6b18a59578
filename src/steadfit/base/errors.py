"""The errors and warnings that users see."""

import importlib
from collections.abc import Sequence
from numbers import Real
from types import ModuleType

from steadfit.base.words import listing


class InputError(ValueError):
    """Bad input. The message names the column, row or option, and says what to do."""


class ConvergenceWarning(UserWarning):
    """An iteration stopped before it reached its tolerance."""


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
