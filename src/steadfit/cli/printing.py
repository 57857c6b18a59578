"""Results go to standard output. Notes and progress go to standard error."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TextIO

import steadfit as sf
from steadfit.base.errors import InputError
from steadfit.cli.flags import with_flags
from steadfit.workflows.workflow import to_stderr

QUIET_SECONDS = 0.5


def say(message: str) -> None:
    to_stderr(with_flags(message))


def show(result: "sf.Result", as_json: bool, done: list[str]) -> None:
    """`done` says which files were written."""
    from steadfit.report.writers.json import to_json

    for note in result.notes:
        to_stderr(f"Note: {note}")
    try:
        to_stdout(to_json(result) if as_json else str(replace(result, notes=())))
    finally:
        for message in done:
            to_stderr(message)


def to_stdout(text: str) -> None:
    """A reader that has gone away is no fault, but a full disk is."""
    try:
        print(text, flush=True)
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from None


def settle_stderr() -> None:
    try:
        sys.stderr.flush()
    except (OSError, AttributeError):
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Send the rest nowhere, or Python would fail again to flush it on exit."""
    with contextlib.suppress(OSError, AttributeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """A bar appears in a terminal, if the work takes a while."""
    with contextlib.ExitStack() as stack:
        start = time.monotonic()
        bars: list[Any] = []

        def progress(done: int, total: int) -> None:
            if not bars and time.monotonic() - start > QUIET_SECONDS:
                bars.append(stack.enter_context(_new_bar()))
            for bar in bars:
                bar.update(bar.task_ids[0], completed=done, total=total)

        yield progress if sys.stderr and sys.stderr.isatty() else None


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    bar.add_task("Working")
    return bar
