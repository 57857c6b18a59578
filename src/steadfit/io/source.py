"""A file to read, with the user's options for reading it."""

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from steadfit.base.errors import InputError
from steadfit.base.files import PathLike
from steadfit.base.missing import MISSING_TEXT, Codes, missing_codes
from steadfit.io.options import ReadOptions


class Source(ReadOptions):
    """`wanted` names the columns that the caller will ask for, which helps to choose a sheet."""

    path: Path
    wanted: tuple[str, ...] = ()

    @cached_property
    def codes(self) -> Codes:
        """The user's missing codes, with the usual spellings among the texts."""
        numbers, texts = missing_codes(self.missing)
        return Codes(numbers, [*MISSING_TEXT, *texts])


def local_path(path: PathLike) -> Path:
    """An absolute path to something on this machine, so that no library takes it for a URL."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    found = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111  Path's own may raise
    with reading(found):
        if not found.exists():
            remote = str(path).startswith(("http:", "https:", "ftp:", "s3:", "gs:"))
            advice = " Only local files are read: download it first." if remote else ""
            raise InputError(f"Cannot read '{path}': there is no such file.{advice}")
        if not (found.is_file() or found.is_dir()):
            raise InputError(f"Cannot read '{path}': it is a pipe or device. Save it as a file.")
    return found


@contextlib.contextmanager
def reading(path: Path, kind: str | None = None) -> Iterator[None]:
    """Turn a failure to read into a message. With `kind`, so is any error of a parser."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"'{path.name}' does not fit in this machine's free memory.") from error
    except UnicodeError as error:
        raise InputError(
            f"'{path.name}' is not all in one text encoding ({error}). Name its encoding with "
            "`encoding`, such as utf-8, gbk, big5 or cp1252.",
            choices=("utf-8", "gbk", "big5", "cp1252"),
        ) from error
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read '{path}': {error.strerror}.") from error
        if kind is None:
            raise
        raise InputError(
            f"Cannot read '{path.name}' as {kind}: {str(error).rstrip('.')}. It may be damaged or "
            "incomplete; save or download it again."
        ) from error
