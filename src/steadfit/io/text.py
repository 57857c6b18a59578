"""Bytes to text: unpacked, decoded, and with every line end made a newline."""

import contextlib
import importlib
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import chardet

from steadfit.base.errors import InputError
from steadfit.base.files import PathLike
from steadfit.base.words import listing
from steadfit.io import limits
from steadfit.io.source import Source, local_path, reading

ENCODINGS = {
    "ascii": "UTF-8",
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "gb18030": "GB18030",
    "big5hkscs": "Big5-HKSCS",
    "cp932": "CP932",
    "cp949": "CP949",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp1252": "Windows-1252",
}
SAMPLE_BYTES = 4_000_000
_UNPACKERS = {rb"\x1f\x8b": "gzip", rb"BZh[1-9]1AY": "bz2", rb"\xfd7zXZ": "lzma"}
_BETWEEN_CELLS = re.compile(rb'[,;\t"]')  # none of these is ever part of a longer character


def read_text(path: PathLike, encoding: str | None = None, most: int | None = None) -> str:
    """A small text file, such as a model."""
    source = Source(path=local_path(path), encoding=encoding)
    most = most or limits.MOST_SMALL_TEXT_CHARACTERS
    with open_text(source.path, find_encoding(source)) as stream:
        text = stream.read(most + 1)
    limits.check_limit(source.path, len(text), most, "characters", "Is it the right file?")
    return text.removeprefix("\ufeff")


def first_bytes(path: Path) -> bytes:
    """The start of the unpacked contents."""
    with open_bytes(path) as (stream, _), reading(path, "a packed file"):
        return stream.read(1024)


def find_encoding(source: Source) -> str:
    if source.encoding is not None:
        return source.encoding
    with open_bytes(source.path) as (stream, _), reading(source.path, "a packed file"):
        sample = stream.read(SAMPLE_BYTES)
    # Digits and repeated words drown the evidence. chardet, unlike charset-normalizer, never takes
    # valid UTF-8 for another encoding.
    lines = (line for line in sample.splitlines() if not line.isascii())
    cells = (cell for line in lines for cell in _BETWEEN_CELLS.split(line) if not cell.isascii())
    found = chardet.detect(
        b" ".join(dict.fromkeys(cells)),
        max_bytes=SAMPLE_BYTES,
        include_encodings=ENCODINGS,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if found is None:
        raise InputError(
            f"'{source.path.name}' is not a text file in a usual encoding, nor in a format that "
            "steadfit reads. Save it as CSV in UTF-8, or name its encoding with `encoding`."
        )
    return ENCODINGS[found]


class TextStream:
    """Reads text within the limits. Accents come composed, however they were stored."""

    def __init__(self, path: Path, text: IO[str], packed: IO[bytes] | None = None) -> None:
        self._path, self._text, self._packed = path, text, packed
        self._characters = 0

    def read(self, size: int) -> str:
        return self._checked(self._text.read, size)

    def readline(self) -> str:
        most, step, parts = limits.MOST_LINE_CHARACTERS, 1 << 22, []
        while part := self._checked(self._text.readline, step):
            parts.append(part)
            if part.endswith("\n"):
                break
            limits.check_limit(self._path, len(parts) * step, most, "characters in a line")
        return "".join(parts)

    def _checked(self, read: Any, size: int) -> str:
        with reading(self._path, "a packed file"):
            text = read(size)
        self._characters += len(text)
        if self._packed is not None:
            limits.check_expansion(self._path, self._packed.tell(), self._characters)
        return text if text.isascii() else unicodedata.normalize("NFC", text)


@contextlib.contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextStream]:
    with open_bytes(path) as (stream, file), io.TextIOWrapper(stream, encoding) as text:
        yield TextStream(path, text, None if stream is file else file)


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The unpacked contents, and the file itself."""
    with contextlib.ExitStack() as stack:
        with reading(path, "a packed file"):
            file = stack.enter_context(path.open("rb"))
            stream: IO[bytes] = file
            start = file.peek(8)
            for magic, module in _UNPACKERS.items():
                if re.match(magic, start):
                    stream = stack.enter_context(importlib.import_module(module).open(file))
            if start.startswith(b"PK\x03\x04"):
                archive = stack.enter_context(zipfile.ZipFile(file))
                stream = stack.enter_context(archive.open(_only_member(path, archive)))
        yield stream, file


def _only_member(path: Path, archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if name[-1] != "/" and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"'{path.name}' holds {listing(names)}. Unpack it, and name one file.")
    return names[0]
