"""What every analysis does around its library call: check outputs, show progress, deliver."""

import contextlib
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steadfit.base.errors import InputError
from steadfit.cli.options import Computing, Output

if TYPE_CHECKING:
    from steadfit.base.result import Result

QUIET_SECONDS = 0.5


def say(message: str) -> None:
    print(message, file=sys.stderr)


def check_outputs(output: Output, inputs: Iterable[Path | None], *others: Path | None) -> None:
    """Refuse, before the work, outputs that cannot be written or would replace an input."""
    from steadfit.base.files import check_destination
    from steadfit.report.write import check_format

    for path in output.output or []:
        check_format(path)
    written = [path for path in (*(output.output or []), *others) if path is not None]
    sources = [path for path in inputs if path is not None and path.exists()]
    for place, path in enumerate(written):
        check_destination(path)
        if path.exists() and any(map(path.samefile, sources)):
            raise InputError(f"'{path}' is an input of this run. Choose another name to write to.")
        if path.resolve() in map(Path.resolve, written[:place]):
            raise InputError(f"'{path}' is named for two outputs. Give each its own name.")


@contextlib.contextmanager
def working(label: str, computing: Computing) -> Iterator[dict[str, Any]]:
    """Yield the keywords n_jobs, client and progress. A bar appears if the work takes a while."""
    from steadfit.base.cluster import connect

    with contextlib.ExitStack() as stack:
        client = stack.enter_context(connect(computing.scheduler)) if computing.scheduler else None
        start = time.monotonic()
        bars: list[Any] = []

        def progress(done: int, total: int) -> None:
            if not bars and time.monotonic() - start > QUIET_SECONDS:
                bars.append(stack.enter_context(_progress_bar(label)))
            for bar in bars:
                bar.update(bar.task_ids[0], completed=done, total=total)

        shown = progress if sys.stderr.isatty() else None
        yield {"n_jobs": computing.jobs, "client": client, "progress": shown}


def _progress_bar(label: str) -> Any:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    bar.add_task(label)
    return bar


def deliver(result: "Result", output: Output, save: Path | None = None) -> None:
    """Write the files asked for, and print the summary or the JSON. Notes go to standard error."""
    from steadfit.report.write import write_report
    from steadfit.report.writers.json import to_json

    for note in result.notes:
        say(f"Note: {note}")
    print(to_json(result) if output.json else replace(result, notes=()))
    if save is not None:
        from steadfit.saved.file import save as save_model

        save_model(result, save)
        say(f"Saved the model as {save}")
    for path in output.output or []:
        for written in write_report(result, path):
            say(f"Wrote {written}")
