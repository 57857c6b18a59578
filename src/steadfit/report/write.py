"""Writing a result to a file, in the format that the file's extension names."""

import importlib
from pathlib import Path

from steadfit.base.errors import InputError
from steadfit.base.files import PathLike, replacing
from steadfit.base.result import Result
from steadfit.report.plot import check_result

WRITERS = {
    ".html": "html",
    ".htm": "html",
    ".xlsx": "excel",
    ".docx": "word",
    ".tex": "latex",
    ".json": "json",
    ".csv": "csv",
    ".svg": "image",
    ".png": "image",
    ".pdf": "image",
    ".zip": "bundle",
}
"""Modules of `report.writers`, imported on use. Each has `render(result, name) -> bytes`."""


def check_format(path: PathLike) -> None:
    if Path(path).suffix.lower() not in WRITERS:
        raise InputError(
            f"Cannot tell which format to write from the name '{path}'. "
            f"End it in one of {', '.join(WRITERS)}."
        )


def write_report(result: Result, path: PathLike) -> list[Path]:
    """Write the result, whole or not at all, and return the files written.

    .html, .docx, .tex, .xlsx and .json hold every table, and .pdf every figure. A .csv holds the
    main table and an .svg or .png the main figure, unless the file's name asks for another, as
    'study.loadings.csv' does. A .zip holds each table and each figure as a file of its own.
    """
    check_result(result)
    path = Path(path)
    check_format(path)
    writer = importlib.import_module(f"steadfit.report.writers.{WRITERS[path.suffix.lower()]}")
    with replacing(path) as scratch:
        scratch.write_bytes(writer.render(result, path))
    return [path]
