"""Bytes to text: unpacked, decoded, and with every line end made a newline."""

import contextlib
import importlib
import io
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
    "cp1252": "Windows-1252",
}
SAMPLE_BYTES = 4_000_000
_UNPACKERS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ": "lzma"}


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """A small text file, such as a model."""
    source = Source(path=local_path(path), encoding=encoding)
    most = limits.MOST_SMALL_TEXT_CHARACTERS
    with open_text(source.path, find_encoding(source)) as stream:
        text = stream.read(most + 1)
    limits.check_limit(source.path, len(text), most, "characters", "Is it the right file?")
    return text.removeprefix("\ufeff")


def find_encoding(source: Source) -> str:
    if source.encoding is not None:
        return source.encoding
    with _open_bytes(source.path) as (stream, _), reading(source.path, "a packed file"):
        sample = stream.read(SAMPLE_BYTES)
    # chardet, unlike charset-normalizer, never takes valid UTF-8 for another encoding.
    found = chardet.detect(
        sample,
        max_bytes=SAMPLE_BYTES,
        include_encodings=ENCODINGS,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if found is None:
        raise InputError(
            f"'{source.path.name}' is not a text file in UTF-8, UTF-16, GBK, Big5 or Windows-1252. "
            "Save it as CSV, or name its encoding with `encoding`."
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
    with _open_bytes(path) as (stream, file), io.TextIOWrapper(stream, encoding) as text:
        yield TextStream(path, text, None if stream is file else file)


@contextlib.contextmanager
def _open_bytes(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The unpacked contents, and the file itself."""
    with contextlib.ExitStack() as stack:
        with reading(path, "a packed file"):
            file = stack.enter_context(path.open("rb"))
            stream: IO[bytes] = file
            start = file.peek(8)
            for magic, module in _UNPACKERS.items():
                if start.startswith(magic):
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
