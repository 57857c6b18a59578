"""steadfit vitals: recordings in, one row of indicators a subject out."""

import functools
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from steadfit.base.errors import InputError
from steadfit.base.words import counted, listing
from steadfit.cli.options import (
    Computing,
    Output,
    Reading,
    option,
    split_names,
    with_shared_options,
)
from steadfit.cli.run import check_outputs, deliver, say, working

if TYPE_CHECKING:
    from steadfit.sensors.sources import Stream

TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".xlsx", ".xls", ".parquet", ".sav", ".dta")


def _column(text: str) -> Any:
    return option("Columns", text, metavar="COL")


SubjectColumn = Annotated[str | None, _column("The subject's ID.")]
TimeColumn = Annotated[str | None, _column("The time, with or without its date.")]
OneSubject = Annotated[
    bool, option("Columns", "Each file is one subject's, named by the file.", "--one-subject")
]
Timezone = Annotated[
    list[str] | None,
    option("Times", "The subjects' zone, such as Asia/Shanghai; or SUBJECT=ZONE, for each."),
]
DateOrder = Annotated[str | None, option("Times", "dmy or mdy, where the dates do not tell.")]


@with_shared_options
def command(
    files: Annotated[
        list[Path], typer.Argument(help="Recordings, or folders of them.", show_default=False)
    ],
    subject: SubjectColumn = None,
    time: TimeColumn = None,
    date: Annotated[str | None, _column("The date, if it is apart from the time.")] = None,
    signal: Annotated[str | None, _column("In a long file, the signal's name.")] = None,
    value: Annotated[str | None, _column("In a long file, the reading.")] = None,
    unit: Annotated[str | None, _column("In a long file, the unit.")] = None,
    signals: Annotated[
        list[str] | None,
        option("Columns", "Use only these columns or labels; OLD=NEW renames: 211=heart_rate."),
    ] = None,
    keep: Annotated[
        list[str] | None, _column("Carry over these columns, which describe a subject.")
    ] = None,
    one_subject: OneSubject = False,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    period: Annotated[
        list[str] | None,
        option("Indicators", "Such as night=22-6. Repeatable.", "--period", "--periods"),
    ] = None,
    figures: Annotated[
        list[str] | None, option("Indicators", "Of median, min, max, iqr, range and p1 to p99.")
    ] = None,
    ranges: Annotated[
        list[str] | None,
        option("Indicators", "Plausible values, such as heart_rate=30:220. Repeatable.", "--range"),
    ] = None,
    min_readings: Annotated[int, option("Indicators", "A period with fewer is missing.")] = 5,
    write_model: Annotated[
        Path | None, option("Output", "Write a starting model for 'steadfit paths'.")
    ] = None,
    *,
    reading: Reading,
    output: Output,
    computing: Computing,
) -> None:
    """Turn wearable recordings into one row of indicators a subject."""
    from steadfit.base.files import replacing
    from steadfit.sensors.api import vitals

    files = find_files(files)
    check_outputs(output, files, write_model)
    chosen = [each.partition("=") for each in split_names(signals)]
    limits = _pairs("--range", ranges, "heart_rate=30:220")
    with working("Summarising", computing) as work:
        result = vitals(
            open_recordings(files, reading),
            subject=subject,
            time=time,
            date=date,
            signal=signal,
            value=value,
            unit=unit,
            signals={old.strip(): new or old for old, _, new in chosen} or None,
            keep=split_names(keep) or None,
            one_subject=one_subject,
            periods=_pairs("--period", period, "night=22-6") or None,
            figures=split_names(figures) or None,
            ranges={name: _ends(text) for name, text in limits.items()},
            min_readings=min_readings,
            timezone=parse_timezone(timezone),
            date_order=date_order,
            **work,
        )
    if write_model is not None and "=~" not in result.model:
        raise InputError(
            "No model can be written: every indicator is missing or the same for most of the "
            f"{counted(len(result.indicators), 'subject')}. Leave --write-model out."
        )
    deliver(result, output)
    if write_model is not None:
        with replacing(write_model) as scratch:
            scratch.write_text(result.model, encoding="utf-8")
        for reason in dict.fromkeys(result.left_out_of_model.values()):
            columns = [name for name, why in result.left_out_of_model.items() if why == reason]
            say(f"Note: The model leaves out what is {reason}: {listing(columns)}.")
        say(f"Wrote {write_model}")


def find_files(paths: list[Path]) -> list[Path]:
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


def open_recordings(files: list[Path], reading: Reading) -> dict[str, "Stream"]:
    """Each file as a stream, named by its path below the folder that all share."""
    from steadfit.io.batches import preview, read_batches
    from steadfit.sensors.gather import NO_READING
    from steadfit.sensors.sources import Stream

    options = asdict(replace(reading, missing=[*(reading.missing or []), NO_READING]))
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


def parse_timezone(given: list[str] | None) -> str | dict[str, str] | None:
    zones = split_names(given)
    if len(zones) == 1 and "=" not in zones[0]:
        return zones[0]
    return _pairs("--timezone", given, "S01=Europe/Paris") or None


def _pairs(name: str, given: list[str] | None, example: str) -> dict[str, str]:
    pairs = {}
    for each in split_names(given):
        key, equals, text = (part.strip() for part in each.partition("="))
        if not equals or key in pairs:
            raise InputError(f"{name} takes each name once, as in {example}, not '{each}'.")
        pairs[key] = text
    return pairs


def _ends(text: str) -> list[str | None] | None:
    """'30:220', '30-220', '30:' or 'none'."""
    if text.lower() == "none":
        return None
    return [end or None for end in text.split(":" if ":" in text else "-")]
