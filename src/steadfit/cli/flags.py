"""Options as flags: their names, their help, and their mentions in messages."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import MISSING
from pathlib import Path
from typing import Annotated, Any

import typer

from steadfit.base.checks import members
from steadfit.base.errors import respelt
from steadfit.base.option_text import from_text, is_repeatable
from steadfit.base.options import Option

FLAGS = {
    "n_jobs": ("--jobs",),
    "output": ("--output", "-o"),
    "target": ("--target", "-t"),
    "model": ("--model", "-m"),
    "bound": ("--norm-bound",),
    "unpenalised": ("--unpenalised", "--unpenalized"),
    "periods": ("--period", "--periods"),
    "ranges": ("--range",),
    "missing_codes": ("--missing",),
    "sample_weight": ("--weights",),
    "frequency_weights": ("--counts",),
}
"""Those that are not the option's own name."""
_SETTINGS = {("missing", "'listwise'"): "--listwise", ("ratings", "False"): "--ratings none"}
_METAVARS = {int: "N", float: "NUMBER", Path: "FILE", Sequence[Path]: "FILE..."}


def flags(name: str) -> tuple[str, ...]:
    return FLAGS.get(name, (f"--{name.replace('_', '-')}",))


def with_flags(text: str) -> str:
    """A message of the library, with its options spelt as flags."""
    return respelt(text, _spell)


def _spell(name: str, value: str | None) -> str:
    flag = flags(name)[0]
    if value in (None, "True"):
        return flag
    typed = str(value).strip("'[]").replace("', '", ",").replace(", ", ",")
    usual = f"--no-{flag[2:]}" if value == "False" else f"{flag} {typed}"
    return _SETTINGS.get((name, str(value)), usual)


def parameter(option: Option, *, positional: bool = False) -> inspect.Parameter:
    """For typer. It gives a switch's state or the texts typed, or None if nothing was."""
    kinds, names = members(option.kind), flags(option.name)
    kind: Any = list[str] if is_repeatable(option) else str
    usual = "TEXT" if kind is str else "LIST"
    metavar = next((_METAVARS[each] for each in kinds if each in _METAVARS), usual)
    text = with_flags(option.help)
    if kinds[0] is bool:
        kind, metavar = bool, ""
        names = names if option.default is False else (f"{names[0]}/--no-{names[0][2:]}",)
    elif type(option.default) in (str, int, float):
        text += f" Default: {option.default}."
    if positional:
        spec = typer.Argument(help=text, show_default=False)
    else:
        look: dict[str, Any] = {"rich_help_panel": option.group, "metavar": metavar or None}
        spec = typer.Option(*names, help=text, show_default=False, **look)
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if option.default is MISSING else None,
        annotation=Annotated[kind, spec],
    )


def values(options: Mapping[str, Option], typed: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the options that were typed."""
    given = {name: typed[name] for name in options if typed[name] not in (None, [])}
    return {
        name: value
        if isinstance(value, bool)
        else from_text(options[name], [value] if isinstance(value, str) else value)
        for name, value in given.items()
    }
