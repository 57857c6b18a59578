"""Files and folders of recordings, as streams."""

import functools
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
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
    for path in paths:
        inside = [path]
        if path.is_dir():
            every = sorted(each for each in path.rglob("[!.~]*") if each.is_file())
            inside = [each for each in every if each.suffix.lower() in TABLE_SUFFIXES]
            if not inside:
                raise InputError(f"The folder '{path}' holds no CSV, Excel or Parquet file.")
            if others := [each.name for each in every if each.suffix.lower() not in TABLE_SUFFIXES]:
                say(f"Note: Skipped {listing(others)} in '{path}'. Name a file to have it read.")
        found |= {each.resolve(): each for each in inside}
    return list(found.values())


def open_recordings(files: list[Path], reading: ReadOptions, say: Say) -> dict[str, "Stream"]:
    """Each file as a stream, named by its path below the folder that all share."""
    from steadfit.io.batches import preview, read_batches
    from steadfit.sensors.gather import NO_READING
    from steadfit.sensors.sources import Stream

    numbers, texts = missing_codes(reading.missing)
    options = vars(replace(reading, missing=[*numbers, *texts, NO_READING]))
    whole = [Path(os.path.normpath(path.absolute())) for path in files]
    folder = os.path.commonpath([path.parent for path in whole])
    streams: dict[str, Stream] = {}
    for path, place in zip(files, whole, strict=True):
        plain = place.with_suffix("") if place.suffix.lower() == ".gz" else place
        name = plain.relative_to(folder).with_suffix("").as_posix()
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
