"""Files and folders of recordings, as streams."""

import functools
import glob
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from steadfit.base.errors import InputError
from steadfit.base.missing import missing_codes
from steadfit.base.words import counted, listing
from steadfit.io.options import ReadOptions
from steadfit.workflows.workflow import Say

if TYPE_CHECKING:
    from steadfit.sensors.sources import Stream

TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".xlsx", ".xls", ".parquet", ".sav", ".dta")


def find_files(paths: Sequence[Path], say: Say = lambda _: None) -> list[Path]:
    """The files named, with each folder's tables in its place, and none twice."""
    found: dict[Path, Path] = {}
    for path in expanded(paths):
        inside = _tables_in(path, say) if path.is_dir() else [path]
        found |= {each.resolve(): each for each in inside}
    return list(found.values())


def expanded(paths: Sequence[Path]) -> list[Path]:
    """With wildcards matched, which the shells of Windows leave to the program."""
    found = []
    for path in paths:
        pattern = str(path).replace("[", "[[]")
        matches = [] if path.exists() else sorted(map(Path, glob.glob(pattern)))  # noqa: PTH207
        found += matches or [path]
    return found


def _tables_in(folder: Path, say: Say) -> list[Path]:
    def is_shown(path: Path) -> bool:
        return not any(x.startswith((".", "~", "__MACOSX")) for x in path.relative_to(folder).parts)

    every = sorted(each for each in folder.rglob("*") if each.is_file() and is_shown(each))
    tables = [each for each in every if each.suffix.lower() in TABLE_SUFFIXES]
    if not tables:
        raise InputError(f"The folder '{folder}' holds no CSV, Excel or Parquet file.")
    if others := [each.name for each in every if each.suffix.lower() not in TABLE_SUFFIXES]:
        say(f"Note: Skipped {listing(others)} in '{folder}'. Name a file to have it read.")
    return tables


def short_names(files: Sequence[PurePath]) -> list[str]:
    """Each absolute path below the folder that all share, without its drive or its suffix."""
    plain = [path.with_suffix("") if path.suffix.lower() == ".gz" else path for path in files]
    parts = [path.with_suffix("").parts[1:] for path in plain]
    shared = len(os.path.commonprefix([each[:-1] for each in parts]))  # noqa: RUF071
    if len({path.anchor for path in files}) > 1 and len({each[-1] for each in parts}) == len(parts):
        return [each[-1] for each in parts]
    return ["/".join(each[shared:]) for each in parts]


def open_recordings(files: list[Path], reading: ReadOptions, say: Say) -> dict[str, "Stream"]:
    """Each file as a stream, named by its path below the folder that all share."""
    from steadfit.io.batches import preview, read_batches
    from steadfit.sensors.gather import NO_READING
    from steadfit.sensors.sources import Stream

    numbers, texts = missing_codes(reading.missing)
    options = vars(replace(reading, missing=[*numbers, *texts, NO_READING]))
    whole = [Path(os.path.normpath(path.absolute())) for path in files]
    streams: dict[str, Stream] = {}
    for path, name in zip(files, short_names(whole), strict=True):
        if name in streams:
            raise InputError(f"Two files are named '{name}'. Leave one out, or rename it.")
        sample = preview(path, **options)
        streams[name] = Stream(sample, functools.partial(read_batches, path, **options))
        if len(streams) <= 3:
            for note in sample.attrs.get("notes", ()):
                say(note)
    if len(streams) > 3:
        say(f"… and {counted(len(streams) - 3, 'more file')}.")
    return streams
