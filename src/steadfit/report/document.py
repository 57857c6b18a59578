"""A result as the text that HTML, Word and LaTeX all lay out."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from steadfit.base import display
from steadfit.base.result import Result
from steadfit.base.version import VERSION
from steadfit.report.headings import heading

MOST_ROWS, MOST_COLUMNS = 300, 60
ROWS_WHEN_CUT = 50
SUBJECT_ROWS, SUBJECT_COLUMNS = 15, 7
"""A table of single rows is data, not reading: past twice this size, only this much is shown."""
MOST_LISTED = 200
_OUR_HEADERS = ("tau", "construct", "indicator", "row", "flag")


@dataclass(frozen=True)
class Column:
    header: str
    cells: list[str]
    numeric: bool = False
    key: bool = False
    """Says which row this is, and so is repeated in each part of a table too wide for the page."""
    flag: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    columns: list[Column]
    cut: str
    """What was left out and where to find it, if anything was."""

    @property
    def length(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0


@dataclass(frozen=True)
class Document:
    title: str
    findings: list[str]
    notes: list[str]
    tables: list[Table]
    methods: str
    settings: list[tuple[str, str]]
    """The version, then each option; a value may run over several lines."""


def document(result: Result) -> Document:
    tables = [
        _table(result, name, table, main=place == 0)
        for place, (name, table) in enumerate(result.tables().items())
    ]
    return Document(
        title=result.title,
        findings=list(map(display.one_line, result.findings())),
        notes=list(map(display.one_line, result.notes)),
        tables=tables,
        methods=display.one_line(result.methods()),
        settings=setting_rows(result),
    )


def setting_rows(result: Result) -> list[tuple[str, str]]:
    options = [(name, _setting(value)) for name, value in result.settings.items()]
    return [("version", f"steadfit {VERSION}"), *options]


def _setting(value: Any) -> str:
    def inner(each: Any) -> str:
        return f"[{_setting(each)}]" if isinstance(each, list | tuple | dict) else _setting(each)

    if isinstance(value, dict):
        value = [f"{key}: {inner(each)}" for key, each in value.items()]
    if isinstance(value, list | tuple):
        more = [f"… ({len(value):,} in all, listed in the .json)"] * (len(value) > MOST_LISTED)
        shown = list(map(inner, value[:MOST_LISTED]))
        return ", ".join(shown + more) or "none"
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    return "\n".join(display.one_line(line).strip() for line in str(value).strip().splitlines())


def _table(result: Result, name: str, table: pd.DataFrame, *, main: bool) -> Table:
    table = display.for_reading(table)
    rows = len(table) if len(table) <= MOST_ROWS else ROWS_WHEN_CUT
    width = MOST_COLUMNS
    if name in result.per_row:
        rows = SUBJECT_ROWS if len(table) > 2 * SUBJECT_ROWS and not main else rows
        width = SUBJECT_COLUMNS if table.shape[1] > 2 * SUBJECT_COLUMNS else width
    shown = table.iloc[:rows, :width]
    columns, naming = [], True
    for place, (_, cells) in enumerate(shown.items()):
        naming = naming and place < 3 and (cells.dtype.kind != "f" or cells.name == "tau")
        ours = naming or cells.dtype.kind != "f"
        by_user = name in result.matrices and not (ours and cells.name in _OUR_HEADERS)
        if by_user or not _ends_interval(shown, place):
            columns.append(replace(_column(cells, by_user), key=naming))
        else:
            columns[-1] = _interval(shown.iloc[:, place - 1], cells, result.settings)
    extents = zip(("rows", "columns"), shown.shape, table.shape, strict=True)
    cuts = [f"the first {kept:,} of {of:,} {noun}" for noun, kept, of in extents if kept < of]
    cut = f"Shown: {' and '.join(cuts)}. For all of them, write an .xlsx file, or a CSV file named "
    return Table(
        name=name,
        title=heading(name),
        caption=result.captions.get(name, ""),
        columns=columns,
        cut=f"{cut}as in 'study.{name}.csv'." if cuts else "",
    )


def _ends_interval(table: pd.DataFrame, place: int) -> bool:
    lower, upper = (str(table.columns[at]) for at in (place - 1, place))
    floats = all(kind.kind == "f" for kind in table.dtypes.iloc[place - 1 : place + 1])
    return place > 0 and floats and lower != upper == lower.removesuffix("lower") + "upper"


def _interval(lower: pd.Series, upper: pd.Series, settings: dict[str, Any]) -> Column:
    """'lower' and 'upper' as one column, as papers have them."""
    decimals = display.decimals_for(pd.concat([lower, upper]))
    ends = [
        map(display.typeset, display.format_column(end, decimals=decimals))
        for end in (lower, upper)
    ]
    of = str(upper.name).removesuffix("upper")
    words = heading("band" if of == "band_" else f"{of}interval")
    if of in ("", "band_") and "confidence" in settings:
        words = f"{100 * settings['confidence']:g}% {words.lower()}"
    cells = [f"[{low}, {high}]" * bool(low or high) for low, high in zip(*ends, strict=True)]
    return Column(words, cells, numeric=True)


def _column(cells: pd.Series, named_by_user: bool) -> Column:
    name = display.one_line(cells.name)
    texts = display.format_column(cells, named_by_user=named_by_user)
    numbers = [pd.api.types.is_float(value) or pd.api.types.is_integer(value) for value in cells]
    return Column(
        header=name if named_by_user else heading(name),
        cells=[
            display.typeset(text) if number else text
            for text, number in zip(texts, numbers, strict=True)
        ],
        numeric=all(number or not text for text, number in zip(texts, numbers, strict=True)),
        flag=name == "flag" and not named_by_user,
    )
