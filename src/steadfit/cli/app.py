"""The command's entry point. Each analysis is a workflow, whose options become its flags."""

import atexit
import gc
import inspect
import io
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from steadfit import workflows
from steadfit.base.errors import InputError, interruptible
from steadfit.base.options import Option
from steadfit.base.version import VERSION
from steadfit.cli.flags import flags, parameter, values, with_flags
from steadfit.cli.printing import progress_bar, say, settle_stderr, show, to_stdout
from steadfit.io.options import ReadOptions
from steadfit.workflows.workflow import Workflow

COMMANDS = {
    "screen": ("Screen", "Find the few features, among very many, that separate classes."),
    "ridge": ("Regress", "Shrinkage: ridge, lasso, elastic net, logistic, Bayes, minimax, OLS."),
    "quantile": ("Quantile", "Regression of a median, or of other quantiles."),
    "paths": ("Paths", "Fit a PLS path model, by least squares or at several quantiles."),
    "vitals": ("Vitals", "Turn wearable recordings into one row of indicators a subject."),
    "predict": ("Predict", "Score new data with a saved model."),
}
"""Each command's workflow by name, so that only the one in use is imported, and its help."""

_JSON = Option("json", bool, False, "Print the tables as JSON.", "Output", None, {})


def _command(kind: type[Workflow]) -> Callable[..., None]:
    def command(**typed: Any) -> None:
        workflow = kind(
            **values(kind.declared, typed),
            options=values(kind.offered, typed),
            reading=ReadOptions(**values(ReadOptions.declared, typed)),
        )
        with progress_bar() as progress:
            result = workflow.result(say, progress)
        result = replace(result, notes=tuple(map(with_flags, result.notes)))
        done: list[str] = []
        try:
            done = workflow.write(result)
        finally:
            show(result, bool(typed["json"]), done)

    every = [*kind.declared.values(), *kind.offered.values(), *ReadOptions.declared.values(), _JSON]
    every.sort(key=lambda each: each.group in ("Reading", "Output", "Computing"))
    parameters = [parameter(each, positional=each.name in kind.main_inputs) for each in every]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _demo(
    output: Annotated[
        Path, typer.Option(*flags("output"), help="The folder for the reports.")
    ] = Path("steadfit-demo"),
) -> None:
    """Run every method on simulated data, and write a report of each."""
    say("All the data in this demo is simulated.")
    for story, result, report in workflows.demo(output):
        to_stdout(f"\n{story}\n- {result.findings()[0]}\n- Report: {report}")
    to_stdout(f"\nThe reports are in {output.resolve()}. Open them in a browser.")


def _show_version(wanted: bool) -> None:
    if wanted:
        to_stdout(f"steadfit {VERSION}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Statistics for data on which ordinary least squares fails."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Bad input exits 2 with one message, and Ctrl-C exits 130."""
    arguments = sys.argv[1:] if arguments is None else arguments
    atexit.register(gc.freeze)  # spares a last collection, which takes a tenth of a short run
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack τ, or a user's names
        sys.stdout.reconfigure(errors="backslashreplace")
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_about)
    app.command("demo")(_demo)
    for name, (workflow, about) in COMMANDS.items():
        command = _command(getattr(workflows, workflow)) if name in arguments else lambda: None
        app.command(name, help=about)(command)
    try:
        with warnings.catch_warnings(), interruptible():
            warnings.showwarning = lambda message, *_, **__: say(f"Note: {message}")
            app(arguments, prog_name="steadfit")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        settle_stderr()
