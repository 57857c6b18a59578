"""A user's table made ready for a model, with a record of what was done to it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.codebook import value_labels
from steadfit.base.columns import ROW_NUMBER, as_numbers, as_series, row_label
from steadfit.base.errors import InputError, column_error
from steadfit.base.features import check_rows, plainly_numeric
from steadfit.base.missing import Codes
from steadfit.base.names import find_column, find_columns
from steadfit.base.words import counted, joined, listing
from steadfit.pathmodel.codes import refuse_undeclared_codes
from steadfit.pathmodel.model.constructs import Model
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.preparation import matrix
from steadfit.pathmodel.preparation.answers import Block
from steadfit.pathmodel.preparation.controls import dummies_of, is_nominal
from steadfit.pathmodel.preparation.filters import rows_where
from steadfit.pathmodel.preparation.flags import flags_of
from steadfit.pathmodel.preparation.phrases import phrase
from steadfit.pathmodel.preparation.recoding import Recoding
from steadfit.pathmodel.preparation.scales import widest

MOST_BETWEEN = 500


@dataclass(frozen=True, eq=False)
class Study:
    """`values` has the model's items, none yet reversed, in the rows that are `selected` of `rows`.

    `codings` says by item how its answers were read; the `worded` ones had no numbers. `places` are
    the items' columns in the table, and `between` holds the other columns among them, by place.
    `traits` are the columns that describe the sample.
    """

    model: Model
    rows: pd.Index
    selected: np.ndarray
    values: np.ndarray
    weights: np.ndarray | None = None
    recoding: Recoding = field(default_factory=Recoding)
    codings: dict[str, str] = field(default_factory=dict)
    worded: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    places: tuple[int, ...] = ()
    between: pd.DataFrame | None = None
    reverse: tuple[str, ...] = ()
    traits: pd.DataFrame | None = None

    @cached_property
    def flags(self) -> pd.DataFrame:
        """For each selected row, the signs of carelessness and any `reason` to doubt it."""
        return flags_of(self.model, self.values, self.reverse, *self._questionnaire())

    @property
    def flagged(self) -> np.ndarray:
        return self.flags["reason"].notna().to_numpy()

    @property
    def baselines(self) -> dict[str, str]:
        """By column, the categories that have no dummy."""
        coded = set(self.recoding.dummies.values())
        return {
            name: joined([level for level in levels if (name, level) not in coded], last="or")
            for name, levels in self.recoding.categories.items()
        }

    def named_value(self, item: str, value: float) -> str:
        """'sex = Male', for an item with two values."""
        if item in self.recoding.dummies:
            name, level = self.recoding.dummies[item]
            return f"{name} = {level if value else self.baselines[name]}"
        words = {y: x for x, y in self.recoding.scales.get(item, {}).items() if x in ("no", "yes")}
        label = self.recoding.labels.get(item, {}).get(f"{value:.15g}", words.get(value))
        return f"{item} = {label or format(value, 'g')}"

    def _questionnaire(self) -> tuple[np.ndarray, list[int]]:
        """The items, then the other columns that read as such; and the place of each."""
        shared = {k: v for scale in self.recoding.scales.values() for k, v in scale.items()}
        columns, places = [self.values], list(self.places)
        if self.between is not None and plainly_numeric(self.between):
            return np.hstack([self.values, self.between]), [*places, *self.between.columns]
        for place, column in () if self.between is None else self.between.items():
            recoding = Recoding({"": shared})
            with contextlib.suppress(InputError):
                columns.append(recoding.values(column.to_frame(""), [""], Codes([], [])))
                places.append(place)
        return np.hstack(columns), places


def prepared(table: pd.DataFrame, model: Model, options: PathOptions, weights: Any) -> Study:
    items = model.items
    reverse = tuple(items[j] for j in sorted(find_columns(options.reverse, items, "indicator")))
    if (cells := matrix.matrix_cells(table, items)) is not None or options.n:
        return replace(_of_matrix(cells, model, options), reverse=reverse)
    selected = rows_where(table, options.where, options.codes)
    notes = []
    if options.where:
        notes.append(
            f"Kept the {selected.sum():,} of {len(table):,} rows where {joined(options.where)}."
        )
    if weights is not None:
        weights = _weights(table, weights, selected)
        if none := int((selected & (weights == 0)).sum()):
            notes.append(f"Left out {counted(none, 'row')} with a sampling weight of 0.")
        selected &= weights > 0
        weights = weights[selected]
    rows, table = table.index, table if selected.all() else _taken(table, selected)
    study = Study(model, rows, selected, np.empty(0), weights, notes=tuple(notes), reverse=reverse)
    study = _with_recoding(study, table, options)
    items = study.model.items
    values = study.recoding.values(table, items, options.codes)
    if options.check_codes:
        made = {*study.recoding.dummies, *study.worded}
        given = np.where([item in made for item in items], np.nan, values) if made else values
        refuse_undeclared_codes(given, items, study.model.blocks)
    places = find_columns(study.recoding.columns(items), table.columns)
    own = [j for j, x in zip(places, items, strict=True) if x not in study.model.plain_columns]
    others = sorted({*range(min(own, default=0), max(own, default=0))} - {*places})[:MOST_BETWEEN]
    between = table.iloc[:, others].set_axis(others, axis=1) if others else None
    described = dict.fromkeys(
        find_columns([*options.describe, *model.plain_columns], table.columns)
    )
    traits = table.iloc[:, list(described)] if described else None
    return replace(study, values=values, places=tuple(places), between=between, traits=traits)


def _taken(table: pd.DataFrame, selected: np.ndarray) -> pd.DataFrame:
    """The rows keep their numbers, for messages."""
    if isinstance(table.index, pd.RangeIndex):
        table = table.set_axis(pd.Index(np.arange(1, len(table) + 1), name=ROW_NUMBER))
    return table[selected]


def _of_matrix(cells: np.ndarray | None, model: Model, options: PathOptions) -> Study:
    if cells is None:
        raise InputError(
            "`n` is for a correlation matrix, whose rows are named as its columns are. This table "
            "looks like respondents: leave it out."
        )
    if not options.n:
        raise InputError(
            "The data is a correlation or covariance matrix, not respondents. Give its sample size "
            "as `n`."
        )
    if model.interactions:
        raise InputError("An interaction needs the respondents' rows, which a matrix lacks.")
    values = matrix.stand_ins(matrix.correlations(cells, model.items, options.n))
    count = len(values)
    weights = np.full(count, options.n / count)
    return Study(model, pd.RangeIndex(count), np.ones(count, bool), values, weights)


def _weights(table: pd.DataFrame, given: Any, selected: np.ndarray) -> np.ndarray:
    if isinstance(given, str):
        column = table.iloc[:, find_column(given, table.columns, "weight column")]
    else:
        column = as_series(given, "sample_weight")
        check_rows(table.index, given, "sample_weight")
    weights = as_numbers(column.where(selected, 0))
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise column_error(
            column.name,
            f", {row_label(table.index, int(bad.argmax()))}: a sampling weight must be a number of "
            "0 or more. Give 0 to leave the row out.",
        )
    return weights


def _with_recoding(study: Study, table: pd.DataFrame, options: PathOptions) -> Study:
    """With each block's scale, and with dummies in place of each column of categories."""
    model, recoding, notes, worded = study.model, Recoding(), list(study.notes), []
    plain = model.plain_columns
    declared = [
        plain[j] for j in find_columns(options.categorical, plain, "column in a path named")
    ]
    own = [
        {phrase(x): np.nan if y is None else y for x, y in each.items()} for each in options.answers
    ]
    scales = {}
    for name, block in _blocks(table, model, declared, options):
        scale = None if name in declared else block.scale(own)
        for item, column in block.columns.items():
            if labels := value_labels(column):
                recoding.labels[item] = {f"{code:.15g}": label for code, label in labels.items()}
        is_target = any(name == target for _, target in model.paths)
        stays = is_target and name in recoding.labels
        if name in declared or (name in plain and not stays and is_nominal(name, block, scale)):
            taken = [*model.constructs, *model.items]
            made = dummies_of(block.columns[name], options.codes, taken, is_target)
            recoding.categories[name] = made.categories
            recoding.dummies.update({x: (name, level) for x, level in made.levels.items()})
            model, notes = model.with_dummies(name, list(made.levels)), notes + made.notes
        elif scale is None:
            raise block.question()
        else:
            if options.check_codes and not scale:
                block.refuse_strays()
            scales[block] = scale
            worded += list(block.columns) * bool(scale)
    codings: dict[str, str] = {}
    for block, scale in scales.items():
        whole = scale if scale in own or not scale else widest(scale, list(scales.values()))
        by_item = block.by_item(whole)
        recoding.scales.update({x: each for x, each in by_item.items() if each})
        codings |= block.coding(by_item)
    notes += _coding_notes(codings)
    return replace(
        study,
        model=model,
        recoding=recoding,
        codings=codings,
        worded=tuple(worded),
        notes=tuple(notes),
    )


def _blocks(
    table: pd.DataFrame, model: Model, declared: list[str], options: PathOptions
) -> Iterator[tuple[str, Block]]:
    """By construct, those columns that are not plain numbers."""
    place = dict(zip(model.items, find_columns(model.items, table.columns), strict=True))
    kinds, special = table.dtypes.to_numpy(), {*declared, *table.attrs.get("codebook", ())}
    for name, construct in model.constructs.items():
        columns = () if construct.higher_order else construct.indicators
        if items := [x for x in columns if kinds[place[x]].kind == "O" or x in special]:
            yield name, Block({x: table.iloc[:, place[x]] for x in items}, options.codes)


def _coding_notes(codings: dict[str, str]) -> list[str]:
    return [
        f"Read {listing([x for x in codings if codings[x] == text], 3)} as: {text}."
        for text in dict.fromkeys(codings.values())
    ]
