"""Bytes to text."""

from pathlib import Path

import charset_normalizer

from steadfit.base.errors import InputError
from steadfit.base.files import PathLike

ENCODINGS = ["ascii", "utf_8", "utf_16", "gb18030", "big5", "cp1252"]


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """A small text file, such as a model."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}.") from error
    if encoding:
        return data.decode(encoding)
    return str(charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS).best())
