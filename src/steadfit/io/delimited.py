"""A table of delimited text, read a block of lines at a time."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from steadfit.base.blocks import Pool, on_threads
from steadfit.base.errors import InputError
from steadfit.base.numerals import (
    find_decimal,
    holds_codes,
    never_numbers,
    parse_cells,
    plain_numbers,
)
from steadfit.base.words import counted
from steadfit.io import limits
from steadfit.io.cells import PADDING, Cells, LineSplitter, records
from steadfit.io.footer import cut_footer, ends_in_sums, without_comments
from steadfit.io.grid import Grid
from steadfit.io.layout import SEPARATORS, find_layout
from steadfit.io.rows import COLUMNS_SEEN
from steadfit.io.source import Source
from steadfit.io.text import TextStream, find_encoding, open_text

T = TypeVar("T")
BLOCK_CHARACTERS = 1 << 19
HEAD_LINES = 1000
GEO_MARKER = "!series_matrix_table_begin"
_GCT = re.compile(r'"?#1\.3\W*\n(?:\W*\d+\b){3}\W+(\d+)\W*$')


@dataclass(frozen=True)
class _ParsedBlock:
    """A block of rows: the parsed columns, the columns kept as text, and any that turned out so."""

    numbers: np.ndarray
    texts: dict[int, pa.Array]
    surprises: set[int]
    decimal: str | None


class TextTable:
    """The layout and each column's kind are judged from the first lines, on construction."""

    def __init__(
        self,
        source: Source,
        opener: Callable[[], AbstractContextManager[TextStream]],
        decisions: list[str],
        separator: str | None = None,
        remarks: Sequence[str] = (),
    ) -> None:
        self.source, self._open, file = source, opener, source.path.name
        with opener() as stream:
            lines = _read_head(stream, source).split("\n")[:-1] or [""]
            whole = not stream.read(1)
        if sum(line[:1000].count("\0") for line in lines[:10]) > 10:
            raise InputError(
                f"'{file}' is not a text file, nor in a format that steadfit reads. Save it as "
                "CSV. If it is UTF-16 without a byte-order mark, give `encoding='utf-16-le'`."
            )
        self.kind, header_row, subheaders = _stated_layout(lines, source.header_row)
        separator = "\t" if self.kind == "GEO" else separator
        layout = find_layout(lines, file, header_row, separator, subheaders)
        self.layout = layout = replace(layout, remarks=[*remarks, *layout.remarks])
        self._head = lines[: layout.body]
        limits.check_shape(source.path, 1, layout.width)
        self.names = layout.names or [f"x{j}" for j in range(layout.width)]
        self.remarks = list(layout.remarks)
        self._decisions = [*([] if separator else [SEPARATORS.get(layout.separator)]), *decisions]
        self._splitter = LineSplitter(
            file, layout.separator, layout.width, layout.fields, 1, source.codes.texts
        )
        self._judge_columns("".join(f"{line}\n" for line in lines[layout.body :]), whole)

    @property
    def above(self) -> list[list[str]]:
        """The cells of each line above the rows, in which a file of a known `kind` says more."""
        lines = ([line] for line in self._head if line.strip(PADDING))
        split = (
            next(records(line, self.layout.separator, self.source.path.name)) for line in lines
        )
        return [[cell.strip(PADDING) for cell in record.cells] for record in split]

    def _judge_columns(self, text: str, whole: bool) -> None:
        text = without_comments(cut_footer(text, self.layout)[0], self.layout)[0]
        self.sample = sample = self._splitter.split(text, self.layout.body)
        if whole and not sample.rows and self.kind != "GEO":
            raise InputError(f"'{self.source.path.name}' has a header, but no rows of data.")
        texts = sample.shaped(never_numbers(sample.flat)).sum(axis=0)
        filled = (~sample.missing()).sum(axis=0)
        self.numeric = 2 * texts <= filled
        self.unseen = filled == 0
        self.decimal: str | None = self.source.decimal
        # Only empty text may be left off a line's end: elsewhere a lost cell would shift numbers.
        measured = np.flatnonzero(self.numeric & ~self.unseen)
        least = int(measured[-1]) + 1 if len(measured) else 1
        self._splitter = replace(self._splitter, least=least)

    def decisions(self) -> list[str]:
        header = self.layout.header
        found = [
            *self._decisions,
            "decimal commas" if self.decimal == "," else None,
            f"header on line {header + 1}" if header and self.layout.names else None,
            None if self.layout.names else "no header, so the columns are x0, x1, …",
        ]
        return [each for each in found if each]

    def decimal_of(self, cells: Cells, columns: np.ndarray) -> str | None:
        """The file's decimal mark if known, or else the one that these columns show."""
        if self.decimal is not None or not columns.any():
            return self.decimal
        return find_decimal(cells.only(columns).flat, self.layout.separator, self.source.path.name)

    def map(self, function: Callable[[Cells], T], size: int = BLOCK_CHARACTERS) -> Iterator[T]:
        """function(cells) for each block of about `size` characters, in order."""
        with self._open() as stream:
            blocks = self._blocks(stream, size)
            threads = min(Pool().threads, 4)  # more would wait for the file
            yield from on_threads(
                lambda block: function(self._splitter.split(*block)), blocks, threads, threads
            )

    def _blocks(self, stream: TextStream, size: int) -> Iterator[tuple[str, int]]:
        first, comments = self.layout.body, 0
        for _ in range(first):
            stream.readline()
        text = _finish(stream, stream.read(size))
        while len(following := _finish(stream, stream.read(size))) >= size // 2:
            text, count = without_comments(text, self.layout)
            yield text, first
            first, comments, text = first + text.count("\n"), comments + count, following
        text, remarks = cut_footer(text + following, self.layout)
        text, count = without_comments(text, self.layout)
        if comments := comments + count:
            remarks.insert(0, f"Left out {counted(comments, 'comment line')} within the table.")
        self.remarks = self.layout.remarks + remarks
        yield text, first

    def grid(self) -> Grid:
        """The whole table. It is read a second time if text turns up late in a number column."""
        numbers = np.empty((self._count_lines(), self.layout.width))
        kept = self._text_in_sample()
        while True:
            rows, texts, surprises = self._fill(numbers, kept)
            if not surprises:
                break
            kept |= surprises
        if ends_in_sums(numbers[:rows]):
            rows -= 1
            self.remarks = [*self.remarks, "The last row sums the others, and was left out."]
        return self._as_grid(numbers[:rows], texts)

    def sample_grid(self) -> Grid:
        """The first rows."""
        numbers = np.full((self.sample.rows, self.layout.width), np.nan)
        part = self._parse(self._text_in_sample(), self.sample)
        numbers[:, self.numeric] = part.numbers
        return self._as_grid(numbers, {j: [text] for j, text in part.texts.items()})

    def _text_in_sample(self) -> set[int]:
        """Settle the decimal mark if the first rows show it, and find the columns with text."""
        self.decimal = self.decimal_of(self.sample, self.numeric)
        texts = set(np.flatnonzero(~self.numeric).tolist())
        return texts | self._parse(texts, self.sample).surprises

    def _count_lines(self) -> int:
        path, lines, characters = self.source.path, 1 - self.layout.body, 0
        limits.check_limit(path, path.stat().st_size, limits.MOST_TEXT_BYTES, "bytes of text")
        with self._open() as stream:
            while text := stream.read(BLOCK_CHARACTERS):
                lines, characters = lines + text.count("\n"), characters + len(text)
                limits.check_shape(path, lines - 1, self.layout.width)
                limits.check_limit(path, characters, limits.MOST_TEXT_BYTES, "bytes of text")
        return lines

    def _fill(self, numbers: np.ndarray, kept: set[int]) -> tuple[int, dict[int, list], set[int]]:
        texts: dict[int, list] = {j: [] for j in sorted(kept)}
        rows, surprises, marks = 0, set(), set()
        for part in self.map(functools.partial(self._parse, kept)):
            block = numbers[rows : rows + len(part.numbers)]
            block[:, ~self.numeric] = np.nan
            block[:, self.numeric] = part.numbers
            rows += len(block)
            surprises |= part.surprises
            marks |= {part.decimal} - {None}
            for j, text in part.texts.items():
                texts[j].append(text)
        if len(marks) > 1:
            raise InputError(
                f"'{self.source.path.name}' has decimal points in some rows and decimal commas in "
                "others. Make them alike, or name the right one with `decimal`.",
                choices=(".", ","),
            )
        self.decimal = marks.pop() if marks else None
        return rows, texts, surprises

    def _parse(self, kept: set[int], cells: Cells) -> _ParsedBlock:
        texts = {j: pa.concat_arrays([cells.column(j)]) for j in kept}  # copies free the block
        if not self.numeric.any():
            return _ParsedBlock(np.empty((cells.rows, 0)), texts, set(), None)
        chosen = cells.only(self.numeric)
        decimal = self.decimal_of(chosen, np.ones(chosen.width, bool))
        values, is_text = map(chosen.shaped, parse_cells(chosen.flat, decimal or "."))
        places = np.flatnonzero(self.numeric)
        surprises = set(places[is_text.any(axis=0)].tolist())
        first = values[:, :COLUMNS_SEEN]
        whole = places[:COLUMNS_SEEN][~(np.floor(first) < first).any(axis=0)]
        surprises |= {j for j in set(whole.tolist()) - kept if holds_codes(cells.column(j))}
        return _ParsedBlock(values, texts, surprises - kept, decimal)

    def _as_grid(self, numbers: np.ndarray, texts: dict[int, list]) -> Grid:
        others = {}
        for j, parts in texts.items():
            if self.numeric[j]:  # so that a message blames '<0,01', and not '1,5'
                parts = [pc.coalesce(plain_numbers(x, self.decimal or "."), x) for x in parts]
            others[j] = pa.chunked_array(parts, pa.string())[: len(numbers)]
        path, described = self.source.path, self.layout.described
        return Grid(
            path, self.names, numbers, others, self.decisions(), self.remarks, described=described
        )


def _stated_layout(
    lines: list[str], header_row: int | None
) -> tuple[str | None, int | None, int | None]:
    """The kind of file, if it says itself where its header is and how many rows describe it."""
    for place, line in enumerate(lines):
        if line.startswith(GEO_MARKER):
            return "GEO", place + 2, 0
    if header_row is None and (found := _GCT.match("\n".join(line[:100] for line in lines[:2]))):
        return "GCT", 3, int(found[1])
    return None, header_row, None


def open_delimited(source: Source) -> TextTable:
    encoding = find_encoding(source)
    opener = functools.partial(open_text, source.path, encoding)
    doubt = "" if source.encoding or encoding == "UTF-16" else ", or else give `encoding`"
    return TextTable(source, opener, [] if encoding == "UTF-8" else [f"{encoding} text{doubt}"])


def _read_head(stream: TextStream, source: Source) -> str:
    """Enough lines to show the layout: all comments, then many short lines or a few long ones."""
    lines: list[str] = []
    counted = long_lines = characters = 0
    while line := stream.readline():
        lines.append(line)
        characters += len(line)
        if len(lines) >= (source.header_row or 0) and not line.startswith(("#", "!")):
            counted += 1
            long_lines += len(line) > 1000
        enough = counted >= HEAD_LINES or (characters > BLOCK_CHARACTERS // 2 and long_lines >= 4)
        if enough or len(lines) > 100 * HEAD_LINES or characters > 2 * limits.MOST_LINE_CHARACTERS:
            break
        if len(line) > limits.MOST_COLUMNS:  # before the line becomes a list of cells
            limits.check_shape(source.path, 1, max(map(line.count, "\t;|, ")))
    return _finish(stream, "".join(lines)).lstrip("\ufeff")


def _finish(stream: TextStream, text: str) -> str:
    """The text with the rest of its last row, which may go on inside quotation marks."""
    parts = [text, stream.readline() if text and not text.endswith("\n") else ""]
    quotes, added = sum(part.count('"') for part in parts if '"' in part), 0
    while quotes % 2 and added < BLOCK_CHARACTERS // 2 and (line := stream.readline()):
        parts.append(line)
        quotes, added = quotes + line.count('"'), added + len(line)
    text = "".join(parts)
    return text if not text or text.endswith("\n") else text + "\n"
