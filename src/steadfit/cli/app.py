"""The command's entry point. Command modules import the library inside their functions."""

import importlib
import io
import sys
import warnings
from typing import Annotated

import typer

from steadfit.base.errors import InputError
from steadfit.base.version import VERSION
from steadfit.cli.run import say

COMMANDS = ("demo", "screen", "ridge", "paths", "vitals", "predict")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"steadfit {VERSION}")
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
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack τ, or a user's names
        sys.stdout.reconfigure(errors="backslashreplace")
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_about)
    for name in [name for name in COMMANDS if arguments[:1] == [name]] or COMMANDS:
        app.command(name)(importlib.import_module(f"steadfit.cli.{name}").command)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Note: {message}")
            app(arguments, prog_name="steadfit")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
