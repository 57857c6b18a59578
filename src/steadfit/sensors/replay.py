"""New recordings become the indicators that a saved model was fitted on."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from steadfit.base.errors import InputError
from steadfit.base.names import fold
from steadfit.sensors.api import vitals
from steadfit.sensors.recipe import read_recipe
from steadfit.sensors.result import VitalsResult
from steadfit.sensors.sources import as_streams


def replay(
    readings: Any, saved: Mapping[str, Any], inputs: Sequence[str], **options: Any
) -> VitalsResult:
    """`vitals` by a saved recipe, for the signals and traits behind the columns `inputs`.

    The study's column names serve where the new recordings have them, and `options` go first.
    """
    recipe, streams = read_recipe(saved), as_streams(readings)
    pattern = re.compile(f"(.+?)_(?:{'|'.join(recipe.periods)})_(?:{'|'.join(recipe.figures)})")
    matches = {name: pattern.fullmatch(fold(name)) for name in inputs}
    needed = list(dict.fromkeys(match[1] for match in matches.values() if match))
    signals = {old: new for old, new in (recipe.signals or {}).items() if new in needed}
    shared = set.intersection(*(set(map(fold, stream.sample.columns)) for _, stream in streams))
    usual: dict[str, Any] = {
        role: column for role, column in recipe.columns.items() if fold(column) in shared
    }
    usual["timezone"] = recipe.timezone
    summary = vitals(
        dict(streams) if isinstance(readings, Mapping) else [stream for _, stream in streams],
        signals=signals | {name: name for name in needed if name not in signals.values()},
        keep=[name for name, match in matches.items() if not match],
        periods=recipe.periods,
        figures=recipe.figures,
        ranges={name: ends for name, ends in recipe.ranges.items() if name in needed},
        min_readings=recipe.min_readings,
        **usual | {name: given for name, given in options.items() if given is not None},
    )
    if summary.rezoned and options.get("timezone") is None:
        raise InputError(
            f"The recording's offsets from UTC are not those of the study's zone, "
            f"{recipe.timezone}. Give the subject's own zone with `timezone`."
        )
    return summary
