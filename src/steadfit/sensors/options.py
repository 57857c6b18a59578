"""The options of `sf.vitals`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from steadfit.base.option_text import by_name, split
from steadfit.base.options import Options, option

COLUMNS, TIMES, INDICATORS = "Columns", "Times", "Indicators"
ROLES = ("subject", "time", "date", "signal", "value", "unit")


def _renamed(texts: list[str]) -> dict[str, str]:
    pairs = (each.partition("=") for each in split(texts))
    return {old.strip(): new or old for old, _, new in pairs}


def _ends(text: str) -> list[str | None] | None:
    """'30:220', '30-220', '30:' or 'none'."""
    if text.lower() == "none":
        return None
    return [end or None for end in text.split(":" if ":" in text else "-")]


class RecordingOptions(Options):
    """How to read recordings, which may differ between a study and those scored later."""

    subject: str | None = option(None, "The column of the subject's ID.", COLUMNS)
    time: str | None = option(None, "The column of the time, with or without its date.", COLUMNS)
    one_subject: bool = option(False, "Each source is one subject's, and names it.", COLUMNS)
    timezone: str | Mapping[Any, str] | None = option(
        None, "The subjects' zone, such as Asia/Shanghai; or S01=Europe/Paris.", TIMES, by_name(str)
    )
    date_order: Literal["dmy", "mdy"] | None = option(
        None, "dmy or mdy, where the dates do not tell.", TIMES
    )


class VitalsOptions(RecordingOptions):
    date: str | None = option(None, "The column of the date, if apart from the time.", COLUMNS)
    signal: str | None = option(None, "In a long table, the column of the signal's name.", COLUMNS)
    value: str | None = option(None, "In a long table, the column of the reading.", COLUMNS)
    unit: str | None = option(None, "In a long table, the column of the unit.", COLUMNS)
    signals: Mapping[Any, str] | Sequence[str] | None = option(
        None, "Use only these columns or labels, perhaps renamed: 211=spo2.", COLUMNS, _renamed
    )
    keep: Sequence[str] | None = option(
        None, "Columns that describe a subject; by default group, sex, age and the like.", COLUMNS
    )
    periods: Mapping[str, Any] | None = option(
        None, "Hours by name, such as night=22-6.", INDICATORS, by_name(str, alone=False)
    )
    figures: Sequence[str] | None = option(
        None, "Any of median, min, max, iqr, range and p1 to p99.", INDICATORS
    )
    ranges: Mapping[str, Any] | None = option(
        None, "Plausible values: heart_rate=30:220.", INDICATORS, by_name(_ends, alone=False)
    )
    min_readings: int = option(5, "A period with fewer is missing.", INDICATORS, least=1)
