"""The recipe: everything needed to turn a new recording into the same indicators."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.plain import plain
from steadfit.base.words import suggestion
from steadfit.sensors.clocks import find_zone
from steadfit.sensors.options import ROLES, VitalsOptions
from steadfit.sensors.signals import KNOWN, signal_name, words

PERIODS = {"morning": (6, 12), "afternoon": (12, 18), "evening": (18, 24)}
FIGURES = ("median", "min", "p95", "iqr")
MARK = "# recipe: "

_NAMED_FIGURES = {"min": 0.0, "median": 0.5, "max": 1.0}
_DIFFERENCES = {"iqr": (0.25, 0.75), "range": (0.0, 1.0)}


@dataclass(frozen=True)
class Recipe:
    """Periods are in hours, and an open end of a range is None.

    `signals` maps the columns or labels to use to their signals' names; None uses all.
    `columns` holds the columns that the user named, by role.
    """

    periods: dict[str, tuple[float, float]]
    figures: tuple[str, ...]
    ranges: dict[str, tuple[float | None, float | None]]
    min_readings: int
    signals: dict[str, str] | None
    timezone: str | None
    columns: dict[str, str]

    def comment(self) -> str:
        """One line for a model file, from which `find_recipe` reads it back."""
        return MARK + json.dumps(plain(self))

    def range_of(self, signal: str) -> tuple[float, float]:
        """The plausible values. Infinity never is one."""
        low, high = self.ranges.get(signal, (None, None))
        largest = float(np.finfo(float).max)
        return -largest if low is None else low, largest if high is None else high


def make_recipe(options: VitalsOptions) -> Recipe:
    """With the defaults filled in."""
    timezone = None if isinstance(options.timezone, Mapping) else options.timezone
    if timezone is not None:
        find_zone(timezone)
    figures = FIGURES if options.figures is None else options.figures
    figures = tuple(dict.fromkeys(figure.strip().lower() for figure in figures))
    if not figures:
        raise InputError("Give at least one figure, such as 'median'.")
    for figure in figures:
        levels_of(figure)  # refuses an unknown one
    signals = options.signals or {}
    renamed = (
        signals.items() if isinstance(signals, Mapping) else zip(signals, signals, strict=True)
    )
    usual = {name: (known.low, known.high) for name, known in KNOWN.items()}
    given = {signal_name(name): ends for name, ends in (options.ranges or {}).items()}
    return Recipe(
        periods=_periods(PERIODS if options.periods is None else options.periods),
        figures=figures,
        ranges={name: _range(name, ends) for name, ends in (usual | given).items()},
        min_readings=options.min_readings,
        signals={str(old): signal_name(new) for old, new in renamed} or None,
        timezone=timezone,
        columns={role: name for role in ROLES if (name := getattr(options, role)) is not None},
    )


def read_recipe(saved: Any) -> Recipe:
    """The recipe from its JSON members."""
    try:
        others = {name: value for name, value in saved.items() if name != "columns"}
        return make_recipe(VitalsOptions(**others, **saved.get("columns", {})))
    except (TypeError, AttributeError, InputError) as error:
        raise InputError(f"The indicator recipe is damaged: {error}") from error


def find_recipe(model: str) -> Recipe | None:
    """The recipe in a model's comment line, if it has one."""
    found = re.search(rf"^\s*{MARK}(\{{.*)$", model, re.MULTILINE)
    if found is None:
        return None
    try:
        return read_recipe(json.loads(found[1]))
    except json.JSONDecodeError as error:
        raise InputError(
            f"The model's '{MARK.strip()}' line is damaged. Copy it again, as one line, from the "
            "starting model that came with the indicators.",
            line=model.count("\n", 0, found.start(1)) + 1,
        ) from error


def levels_of(figure: str) -> tuple[float, ...]:
    """A figure is one quantile, or the difference of two."""
    if figure in _NAMED_FIGURES:
        return (_NAMED_FIGURES[figure],)
    if figure in _DIFFERENCES:
        return _DIFFERENCES[figure]
    if re.fullmatch(r"p\d\d?", figure):
        return (int(figure[1:]) / 100,)
    usual = [*_NAMED_FIGURES, *_DIFFERENCES, "p5", "p95"]
    raise InputError(
        f"Unknown figure '{figure}'. {suggestion(figure, usual)} Any percentile is p1 to p99.",
        choices=usual,
    )


def clock_text(hours: float) -> str:
    return "{:02d}:{:02d}".format(*divmod(round(60 * hours), 60))


def _periods(given: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    if not given:
        raise InputError("`periods` maps names to hours, as in {'night': (22, 6)}.")
    periods = {}
    for name, ends in given.items():
        try:
            start, end = map(_hours, re.split("[-–]", ends) if isinstance(ends, str) else ends)
        except (TypeError, ValueError):
            start = end = math.nan
        if not (0 <= start <= 24 and 0 <= end <= 24 and start != end):
            raise InputError(
                f"The period '{name}' needs a start and a different end between 0 and 24, such as "
                f"6-12 or 22:30-06:00, not {ends!r}."
            )
        short = words(name).replace(" ", "_")
        if not short or short in periods:
            raise InputError(f"The period '{name}' needs a name of its own, in letters or digits.")
        periods[short] = (start, end)
    return periods


def _hours(time: Any) -> float:
    clock = re.fullmatch(r"(\d+):([0-5]\d)(?::00)?", str(time).strip())
    return int(clock[1]) + int(clock[2]) / 60 if clock else float(time)


def _range(signal: str, ends: Any) -> tuple[float | None, float | None]:
    try:
        low, high = (None, None) if ends is None else ends
        low, high = (
            -math.inf if low is None else float(low),
            math.inf if high is None else float(high),
        )
    except (TypeError, ValueError):
        low = high = math.nan
    if not low < high:
        raise InputError(f"The range of '{signal}' needs a low and a higher end, not {ends!r}.")
    unit = KNOWN[signal].unit if signal in KNOWN else None
    if (unit == "°C" and low > 60) or (unit == "%" and high <= 1):
        raise InputError(f"Give the range of '{signal}' in {unit}, whatever the readings' unit.")
    return low if math.isfinite(low) else None, high if math.isfinite(high) else None
