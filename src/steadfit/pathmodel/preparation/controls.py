"""Columns of categories in a path, as 0/1 dummies."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from steadfit.base.codebook import is_ordinal, value_labels
from steadfit.base.coding import as_categories
from steadfit.base.errors import column_error
from steadfit.base.labels import is_categorical
from steadfit.base.missing import Codes
from steadfit.base.words import listing
from steadfit.pathmodel.preparation.answers import Block
from steadfit.pathmodel.preparation.recoding import answers_in, as_names

FEWEST_IN_CATEGORY = 5
"""Fewer would be absent from over one resample in a hundred."""


class Dummies(NamedTuple):
    """`levels` gives each dummy's category, among all the column's `categories`."""

    categories: tuple[str, ...]
    levels: dict[str, str]
    notes: list[str]


def is_nominal(name: str, block: Block, scale: object) -> bool:
    """Words on no scale, or codes that are all labelled so. Two codes are already a dummy."""
    column, answers = block.columns[name], block.given[name]
    if value_labels(column):
        named = all(each.words and not each.words.isdigit() for each in answers)
        return named and len(answers) > 2 and not (is_ordinal(column) or scale or block.is_usual())
    if not all(each.words for each in answers):
        return is_categorical(column) and not hasattr(column, "cat")
    return not (scale or block.is_usual())


def dummies_of(column: pd.Series, codes: Codes, taken: Collection[str], is_target: bool) -> Dummies:
    """Against the first category, in the order of their codes or else of their names."""
    places, found, notes = as_categories(as_names(column, codes))
    number = {each.shown: each.number for each in answers_in(column, codes)[1]}
    sizes = dict(zip(found, np.bincount(places[places >= 0], minlength=len(found)), strict=True))
    ordered = sorted(found, key=lambda level: np.nan_to_num(number.get(level, 0)))
    if len(ordered) < 2:
        raise column_error(column.name, " does not vary. Remove it from the model.")
    if is_target and len(ordered) > 2:
        raise column_error(
            column.name,
            f" holds categories ({listing(ordered, 3)}), so it cannot be an outcome. If they have "
            "an order, list them from lowest to highest in `answers`.",
        )
    least = min(FEWEST_IN_CATEGORY, sorted(sizes.values())[-2])
    baseline, *others = (level for level in ordered if sizes[level] >= least)
    note = f"'{column.name}' is coded 0/1 against '{baseline}': {listing(others)}."
    if rare := [level for level in ordered if sizes[level] < least]:
        note += f" With under {least} rows, {listing(rare)} joined '{baseline}'."
    names = (f"{column.name}={level}" for level in others)
    distinct = [name + " (0/1)" * (name in taken) for name in names]
    return Dummies(tuple(ordered), dict(zip(distinct, others, strict=True)), [*notes, note])
