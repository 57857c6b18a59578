"""`sf.vitals`: irregular sensor readings become one row of indicators a subject."""

import contextlib
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool, Progress
from steadfit.base.columns import parse_numbers
from steadfit.base.errors import InputError, column_error
from steadfit.base.labels import fold_label
from steadfit.base.names import fold, natural_order
from steadfit.base.options import documented
from steadfit.base.words import counted, listing, suggestion
from steadfit.sensors import arrange, series
from steadfit.sensors.clocks import day_first
from steadfit.sensors.gather import Gathered, Piece, flags_seen
from steadfit.sensors.options import VitalsOptions
from steadfit.sensors.recipe import Recipe, levels_of, make_recipe
from steadfit.sensors.result import VitalsResult
from steadfit.sensors.roles import find_roles
from steadfit.sensors.signals import KNOWN, signal_name
from steadfit.sensors.sources import as_streams
from steadfit.sensors.timetext import DAY_FIRST, EITHER, MONTH_FIRST, UNDATED

_ORDER_NOTES = {
    DAY_FIRST: "Dates have the day first.",
    MONTH_FIRST: "Dates have the month first.",
    EITHER: "Dates could have the day or the month first, which changes no indicator.",
}


@documented(VitalsOptions)
def vitals(
    readings: Any,
    *,
    subject: str | None = None,
    time: str | None = None,
    date: str | None = None,
    signal: str | None = None,
    value: str | None = None,
    unit: str | None = None,
    signals: Mapping[Any, str] | Iterable[Any] | None = None,
    keep: Sequence[str] | None = None,
    one_subject: bool = False,
    periods: Mapping[str, Any] | None = None,
    figures: Iterable[str] | None = None,
    ranges: Mapping[str, Any] | None = None,
    min_readings: int = 5,
    timezone: str | Mapping[Any, str] | None = None,
    date_order: str | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> VitalsResult:
    """Describe each subject's signals in each period of the day.

    `readings` is a DataFrame or a stream of Arrow batches, long or wide; or a mapping of names to
    those, where a name may stand for the subject or the signal. Periods and ranges are mappings,
    as in {"night": (22, 6)}. A period does not include its end, and temperatures are in °C.
    """
    options = VitalsOptions.among(locals())
    pool, recipe = Pool(n_jobs, client, progress), make_recipe(options)
    gathered = Gathered(recipe.signals)
    zones = arrange.Zones(timezone, gathered.subjects)
    pieces, notes = _gather(readings, gathered, recipe, zones, options)
    names = _signal_names(gathered, recipe, map(signal_name, ranges or ()))
    rezoned = any(arrange.overrules_offsets(piece, zones) for piece in pieces)
    levels = sorted({level for figure in recipe.figures for level in levels_of(figure)})
    summary = _summarise(pieces, gathered, names, levels, recipe, zones, pool)

    order = sorted(
        range(len(gathered.subjects)), key=lambda s: natural_order(fold(gathered.subjects[s]))
    )
    quantiles, counts, hourly, tallies = (each[order] for each in summary)
    _check_enough(counts, tallies, names, recipe)
    quantiles[counts < recipe.min_readings] = np.nan
    indicators = _indicators(quantiles, levels, names, recipe)
    indicators.index = pd.Index([gathered.subjects[s] for s in order], name="subject")
    traits = _traits(gathered, order, required=keep is not None)
    for place, (column, values) in enumerate(traits.items()):
        indicators.insert(place, column, values)
    return VitalsResult(
        indicators=indicators,
        recipe=recipe,
        signals=names,
        traits=tuple(traits),
        counts=counts,
        hourly=hourly,
        tallies=tallies,
        unplaced=gathered.unplaced,
        rezoned=rezoned,
        options=replace(
            options, periods=recipe.periods, figures=recipe.figures, ranges=recipe.ranges
        ),
        notes=(*notes, *_decisions(gathered, names, tallies.sum(axis=0), recipe, traits)),
    )


@contextlib.contextmanager
def _naming_source(source: str) -> Iterator[None]:
    """Say which source an error is about, unless it says so itself."""
    try:
        yield
    except InputError as error:
        if not source or f"{source}." in str(error):
            raise
        raise error.reworded(f"In '{source}': {error}") from error


def _gather(
    readings: Any,
    gathered: Gathered,
    recipe: Recipe,
    zones: arrange.Zones,
    options: VitalsOptions,
) -> tuple[list[Piece], list[str]]:
    """Every source's pieces, with their dates in order, and what was decided about them."""
    streams = as_streams(readings)
    alone, sources, notes = len(streams) == 1, [], []
    for name, stream in streams:
        with _naming_source("" if alone else name):
            roles = find_roles(stream.sample, name, recipe, options, alone=alone)
            if roles.subject is None and not name and not alone:
                raise InputError(
                    "Tables in a list need a subject column. Give a mapping of subjects to tables."
                )
            batches = stream.batches(columns=roles.columns, text_columns=roles.text_columns)
            sources.append((name, gathered.add(batches, roles)))
        notes.append(str(roles))
    seen = flags_seen(piece for _, pieces in sources for piece in pieces)
    ordered = []
    for name, pieces in sources:
        with _naming_source("" if alone else name):
            notes.append(arrange.clock_note(pieces, zones))
            order = arrange.settle_date_order(pieces, zones, options.date_order, seen)
        if order:
            notes.append(_ORDER_NOTES[order])
        while pieces:  # one at a time, so that exchanged dates do not double the memory
            piece = pieces.pop(0)
            exchange = order == DAY_FIRST and piece.times.seen & EITHER
            ordered.append(replace(piece, times=day_first(piece.times)) if exchange else piece)
    if seen & UNDATED:
        notes.append(
            "Some times have no date, so repeats among them cannot be told, and all count."
        )
    return ordered, list(dict.fromkeys(notes))


def _signal_names(gathered: Gathered, recipe: Recipe, ranged: Iterable[str]) -> tuple[str, ...]:
    """The signals found, the known ones first."""
    found = list(dict.fromkeys(signal for signal, _ in gathered.channels))
    for asked, name in (recipe.signals or {}).items():
        if name not in found:
            raise InputError(
                f"The readings have no signal '{asked}'. {suggestion(asked, gathered.labels)}",
                choices=gathered.labels,
            )
    if not found or not gathered.subjects:
        raise InputError("No row has a subject, a time and a signal.")
    for name in ranged:
        if name not in (*found, *KNOWN):
            raise InputError(
                f"A range is given for '{name}', which is no signal. {suggestion(name, found)}",
                choices=found,
            )
    return (*(name for name in KNOWN if name in found), *sorted(set(found) - set(KNOWN)))


def _summarise(
    pieces: list[Piece],
    gathered: Gathered,
    names: Sequence[str],
    levels: Sequence[float],
    recipe: Recipe,
    zones: arrange.Zones,
    pool: Pool,
) -> list[np.ndarray]:
    """The arrays of `series.SeriesSummary`, by subject and signal."""
    channels = sorted(
        (names.index(name), rule, code) for (name, rule), code in gathered.channels.items()
    )
    signal_of, rules, codes = np.array(channels).T.copy()
    subjects = len(gathered.subjects)
    blocks = arrange.in_blocks(pieces, zones, subjects, np.argsort(codes))
    starts, ends = np.rint(np.array(list(recipe.periods.values())) * series.HOUR).astype(np.int64).T
    describe = functools.partial(
        series.summarise,
        rules=rules,
        first_channels=np.searchsorted(signal_of, np.arange(len(names) + 1)),
        ranges=np.array([recipe.range_of(name) for name in names], float),
        periods=np.column_stack([starts % series.DAY, (ends - starts - 1) % series.DAY + 1]),
        levels=np.array(levels),
    )
    joined = map(np.concatenate, zip(*pool.map(describe, blocks), strict=True))
    return [each.reshape(subjects, len(names), *each.shape[1:]) for each in joined]


def _indicators(
    quantiles: np.ndarray, levels: list[float], names: Sequence[str], recipe: Recipe
) -> pd.DataFrame:
    figures = []
    for figure in recipe.figures:
        *lower, upper = (quantiles[..., levels.index(level)] for level in levels_of(figure))
        figures.append(upper - lower[0] if lower else upper)
    columns = pd.Index(
        [
            f"{name}_{period}_{figure}"
            for name in names
            for period in recipe.periods
            for figure in recipe.figures
        ]
    )
    if not columns.is_unique:
        raise InputError(
            f"Two indicators would be named '{columns[columns.duplicated()][0]}'. Rename a period."
        )
    return pd.DataFrame(np.stack(figures, axis=-1).reshape(len(quantiles), -1), columns=columns)


def _check_enough(
    counts: np.ndarray, tallies: np.ndarray, names: Sequence[str], recipe: Recipe
) -> None:
    if counts.max() >= recipe.min_readings:
        return
    totals = tallies.sum(axis=(0, 1))
    implausible = totals[series.TOO_LOW] + totals[series.TOO_HIGH]
    raise InputError(
        f"No subject has {counted(recipe.min_readings, 'usable reading')} of {listing(names)} in "
        f"any period. There are {counted(totals[series.READ], 'reading')} of "
        f"{counted(len(counts), 'subject')}, with {implausible:,} outside the plausible range. "
        "Check `subject`, `periods` and `ranges`, or lower `min_readings`."
    )


def _traits(gathered: Gathered, order: Sequence[int], *, required: bool) -> dict[str, np.ndarray]:
    """The columns that have one value a subject."""
    traits = {}
    for column, seen in gathered.traits.items():
        varying = [s for s, values in seen.items() if len(set(map(fold_label, values))) > 1]
        if varying and required:
            raise column_error(
                column,
                f" cannot be kept: the subject '{gathered.subjects[varying[0]]}' "
                f"has both {listing(sorted(seen[varying[0]]))}.",
            )
        if not varying and column != "subject":
            cells = pd.Series([min(seen[s]) if s in seen else None for s in order], dtype=object)
            numbers, is_text = parse_numbers(cells)
            whole = bool(np.all(numbers == np.round(numbers)))
            numbers = numbers.astype(np.int64) if whole else numbers
            traits[column] = cells.to_numpy() if is_text.any() else numbers
    return traits


def _decisions(
    gathered: Gathered,
    names: Sequence[str],
    totals: np.ndarray,
    recipe: Recipe,
    traits: Mapping[str, Any],
) -> Iterator[str]:
    spellings = {
        name: [old for old, new in gathered.labels.items() if new == name] for name in names
    }
    renamed = [f"{name} is {listing(old)}" for name, old in spellings.items() if old != [name]]
    if renamed:
        yield f"Signals: {'; '.join(renamed)}."
    if unused := [old for old, new in gathered.labels.items() if new is None]:
        yield f"Not among the signals chosen: {listing(unused)}."
    if unranged := [name for name in names if name not in recipe.ranges]:
        yield (
            f"No plausible range is known for {listing(unranged)}, so any drop-outs there count as "
            "readings. Give a range, or the name of a known signal."
        )
    for name, tallies in zip(names, totals, strict=True):
        if converted := tallies[series.CONVERTED]:
            yield f"Converted {counted(converted, 'reading')} of {name} to {KNOWN[name].unit}."
        if 2 * (tallies[series.TOO_LOW] + tallies[series.TOO_HIGH]) > tallies[series.READ]:
            yield f"Most readings of {name} are implausible. Check the signal and its unit."
    if shared := totals[:, series.SHARED_TIME].sum():
        yield (
            f"Kept {counted(shared, 'reading')} equal to another at the same time, where times "
            "are rounded, undated or in an hour that the clock repeated."
        )
    if respelt := gathered.respelt:
        yield f"Subjects that differ only in letter case or spaces are one: {listing(respelt)}."
    if varying := [column for column in gathered.traits if column not in traits]:
        yield f"Not carried over, as it varies within a subject: {listing(varying)}."
