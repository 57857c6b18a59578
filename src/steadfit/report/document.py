"""A result as the text that HTML, Word and LaTeX all lay out."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from steadfit.base import display
from steadfit.base.result import Result
from steadfit.base.table import Column, PaperTable, Table
from steadfit.base.version import VERSION
from steadfit.base.vocabulary import Role, heading
from steadfit.base.words import joined

MOST_ROWS, MOST_COLUMNS = 300, 60
ROWS_WHEN_CUT = 50
SUBJECT_ROWS, SUBJECT_COLUMNS = 15, 7
"""A table of single rows is data, not reading: past twice this size, only this much is shown."""
MOST_LISTED = 200


@dataclass(frozen=True)
class ShownColumn:
    header: str
    cells: list[str]
    numeric: bool = False
    key: bool = False
    """Says which row this is, and so is repeated in each part of a table too wide for the page."""
    flag: bool = False


@dataclass(frozen=True)
class ShownTable:
    name: str
    number: str
    title: str
    caption: str
    columns: list[ShownColumn]
    note: str
    """What stands below it: a paper's note, or what was left out and where to find that."""

    @property
    def length(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0


@dataclass(frozen=True)
class Document:
    """With tables for a `paper`, those and the main figure lead, and the rest is an appendix."""

    title: str
    findings: list[str]
    notes: list[str]
    paper: list[ShownTable]
    tables: list[ShownTable]
    methods: str
    references: list[str]
    settings: list[tuple[str, str]]
    """The version, then each option; a value may run over several lines."""

    def figure_number(self, place: int) -> str:
        return f"A{place}" if self.paper and place else str(place + 1)


def document(result: Result) -> Document:
    paper = [_paper_table(table, number) for number, table in enumerate(result.paper_tables(), 1)]
    tables = [
        _table(table, number, appendix=bool(paper))
        for number, table in enumerate(result.captioned_tables(), 1)
    ]
    return Document(
        title=result.title,
        findings=list(map(display.one_line, result.findings())),
        notes=list(map(display.one_line, result.notes)),
        paper=paper,
        tables=tables,
        methods=display.one_line(result.methods()),
        references=result.references(),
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
        shown = list(map(inner, value[:MOST_LISTED]))
        if len(value) > MOST_LISTED:
            shown.append(f"… ({len(value):,} in all, listed in the .json)")
        return ", ".join(shown) or "none"
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    return "\n".join(display.one_line(line).strip() for line in str(value).strip().splitlines())


def _paper_table(table: PaperTable, number: int) -> ShownTable:
    numbers = range(table.keys, len(table.headers) - table.remarks)
    columns = [
        ShownColumn(
            display.one_line(header),
            list(map(display.one_line, cells)),
            at in numbers,
            at < table.keys,
        )
        for at, (header, *cells) in enumerate(zip(table.headers, *table.rows, strict=True))
    ]
    note = f"Note. {display.one_line(table.note)}" if table.note else ""
    return ShownTable(f"paper-{table.name}", str(number), table.title, "", columns, note)


def _table(table: Table, number: int, *, appendix: bool) -> ShownTable:
    every, length = table.columns(filled=True), len(table.frame)
    rows, width = length if length <= MOST_ROWS else ROWS_WHEN_CUT, MOST_COLUMNS
    if table.per_row:
        rows = SUBJECT_ROWS if length > 2 * SUBJECT_ROWS and number > 1 else rows
        width = SUBJECT_COLUMNS if len(every) > 2 * SUBJECT_COLUMNS else width
    kept = (each._replace(cells=each.cells.head(rows)) for each in every[:width])
    columns = [
        _interval(each, next(kept), table.confidence)
        if each.role is Role.LOWER
        else _column(each, appendix)
        for each in kept
    ]
    extents = (("rows", rows, length), ("columns", width, len(every)))
    cuts = [f"the first {shown:,} of {of:,} {noun}" for noun, shown, of in extents if shown < of]
    cut = (
        f"Shown: {joined(cuts)}. For all of them, write an .xlsx file, or a CSV file named as in "
        f"'study.{table.name}.csv'."
    )
    label = f"A{number}" if appendix else str(number)
    return ShownTable(
        table.name, label, heading(table.name), table.caption, columns, cut if cuts else ""
    )


def _interval(lower: Column, upper: Column, confidence: float) -> ShownColumn:
    """Both ends in one column, as papers have them."""
    decimals = display.decimals_for(pd.concat([lower.cells, upper.cells]))
    ends = [map(display.typeset, display.format_column(end, decimals)) for end in (lower, upper)]
    cells = [f"[{low}, {high}]" if low or high else "" for low, high in zip(*ends, strict=True)]
    kind = lower.heading.lower().removesuffix("lower").strip() or "interval"
    return ShownColumn(f"{100 * confidence:g}% {kind}", cells, numeric=True)


def _column(column: Column, as_journals: bool) -> ShownColumn:
    texts = display.format_column(column)
    if as_journals and column.role is Role.P_VALUE:
        texts = [
            "" if pd.isna(x) else display.journal_probability(x, column.floor) for x in column.cells
        ]
    numbers = [
        pd.api.types.is_float(each) or pd.api.types.is_integer(each) for each in column.cells
    ]
    pairs = list(zip(texts, numbers, strict=True))
    return ShownColumn(
        header=display.one_line(column.heading),
        cells=[display.typeset(text) if number else text for text, number in pairs],
        numeric=all(number or not text for text, number in pairs),
        key=column.key,
        flag=column.role is Role.FLAG,
    )
