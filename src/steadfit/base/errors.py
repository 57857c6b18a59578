"""The errors and warnings that users see.

A message or a note writes an option in backticks, as Python spells it: `sheet`, or `robust=False`.
Each interface passes the text through `respelt`, to show its own flag or field.
"""

import contextlib
import importlib
import re
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType

_QUOTED_OR_OPTION = re.compile(r"(?<!\w)'.*?'(?!\w)|`(\w+)(?:=([^`]+))?`")


class InputError(ValueError):
    """Bad input. The message names the cause, and says what to do.

    `option` is the first option that it mentions, and `choices` are the values that would do.
    `column` and `line` (of a file or a model, from 1) say where the fault is, if it has a place.
    """

    def __init__(
        self,
        message: str,
        *,
        column: object = None,
        line: int | None = None,
        choices: Iterable[object] = (),
    ) -> None:
        super().__init__(message)
        self.option = next(filter(None, (m[1] for m in _QUOTED_OR_OPTION.finditer(message))), None)
        self.column, self.line, self.choices = column, line, tuple(choices)

    def reworded(self, message: str) -> "InputError":
        return InputError(message, column=self.column, line=self.line, choices=self.choices)


class ConvergenceWarning(UserWarning):
    """An iteration stopped before it reached its tolerance."""


def column_error(name: object, problem: str) -> InputError:
    """`problem` follows the name: ' has no values.', or ', row 3: …'."""
    return InputError(f"Column '{name}'{problem}", column=name)


def respelt(text: str, spell: Callable[[str, str | None], str]) -> str:
    """The text with spell(name, value) for each option. Users' quoted names stay as they are."""
    return _QUOTED_OR_OPTION.sub(lambda m: spell(m[1], m[2]) if m[1] else m[0], text)


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the '{extra}' extra. In steadfit's source folder, run: "
            f'pip install ".[{extra}]"'
        ) from error


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C stays a KeyboardInterrupt. numba wraps one that arrives in a kernel as SystemError."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
