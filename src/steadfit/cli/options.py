"""The options that commands share, declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from steadfit.base.errors import InputError


def option(panel: str | None, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


DataFile = Annotated[
    Path, typer.Argument(help="CSV, Excel, SPSS, Stata, Parquet and more.", show_default=False)
]
SaveModel = Annotated[
    Path | None, option("Output", "Save the model as JSON, for 'steadfit predict'.", "--save")
]


@dataclass(frozen=True)
class Reading:
    """Keywords of the readers, under the same names."""

    encoding: Annotated[str | None, option("Reading", "The text encoding, such as gbk.")] = None
    decimal: Annotated[str | None, option("Reading", "The decimal mark: '.' or ','.")] = None
    sheet: Annotated[str | None, option("Reading", "The Excel sheet to read.")] = None
    header_row: Annotated[int | None, option("Reading", "The header's line, from 1.")] = None
    missing: Annotated[
        list[str] | None, option("Reading", "A code that means missing, such as -99. Repeatable.")
    ] = None


@dataclass(frozen=True)
class Output:
    output: Annotated[
        list[Path] | None,
        option(
            "Output",
            "Write .html, .xlsx, .docx, .tex, .json, .csv, .svg, .png, .pdf or .zip. Repeatable.",
            "--output",
            "-o",
        ),
    ] = None
    json: Annotated[bool, option("Output", "Print the tables as JSON.", "--json")] = False


@dataclass(frozen=True)
class Computing:
    seed: Annotated[int, option("Computing", "The seed of anything random.")] = 0
    jobs: Annotated[int | None, option("Computing", "Threads to use; all cores if not given.")] = (
        None
    )
    scheduler: Annotated[
        str | None, option("Computing", "Run on this Dask scheduler.", metavar="ADDRESS")
    ] = None


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each parameter of type Reading, Output or Computing into that group's options."""
    own = inspect.signature(command).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in own.items()
        if parameter.annotation in (Reading, Output, Computing)
    }

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        built = {
            name: group(**{field.name: given.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**given, **built)

    spread = [parameter for name, parameter in own.items() if name not in groups]
    for group in groups.values():
        spread += inspect.signature(group).parameters.values()
    spread = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in spread]
    gathered.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return gathered


def split_names(given: list[str] | None) -> list[str]:
    """Names from a repeatable option, each use of which may list several with commas."""
    return [name.strip() for each in given or [] for name in each.split(",") if name.strip()]


def split_numbers(name: str, given: str) -> list[float]:
    try:
        return [float(each) for each in given.split(",")]
    except ValueError:
        raise InputError(f"{name} takes numbers separated by commas, not '{given}'.") from None
