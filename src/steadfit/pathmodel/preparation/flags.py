"""Which rows a careful analyst would look at twice, and why."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from steadfit.base.table import flag
from steadfit.pathmodel.codes import scale_ends
from steadfit.pathmodel.engine.ratings import rating_items
from steadfit.pathmodel.model.constructs import Model
from steadfit.pathmodel.preparation import careless

EMPTY, SAME, COPY = "mostly empty", "straight-lined", "copied"
UNEVEN, DISTANT = "inconsistent", "unusual"


def flags_of(
    model: Model, values: np.ndarray, reverse: Sequence[str], columns: np.ndarray, places: list[int]
) -> pd.DataFrame:
    """`columns` are the items and then the questionnaire's others, at these `places` in it."""
    measured = ~np.isin(model.items, model.plain_columns)
    answered = np.isfinite(values[:, measured] if measured.any() else values).mean(axis=1)
    found = {"answered": answered}
    rules = [((answered < 0.5) & (answered > 0), EMPTY)]
    rated = rating_items(values, model.blocks) & measured & _has_middle(values)
    answers = _in_order(columns, places, rated)
    if 2 * rated.sum() > measured.sum() and answers.shape[1] >= careless.FEWEST_ITEMS:
        runs, repeats = careless.longest_run(answers), careless.repeats(answers)
        same = runs >= careless.run_limit(answers.shape[1])
        squared, spread = careless.distances(answers, (answered >= 0.5) & ~same & (repeats == 0))
        found |= {"longest_run": runs, "mahalanobis": squared}
        rules += [(same, SAME), (careless.are_copies(answers, repeats, squared, spread), COPY)]
        scales = [x for x in model.blocks if len(x) >= careless.SHORTEST_SCALE and rated[x].all()]
        if len(scales) >= careless.FEWEST_SCALES:
            found["even_odd"] = careless.even_odd(_keyed(model, values, reverse), scales)
            rules.append((found["even_odd"] < 0, UNEVEN))
        rules.append((careless.are_distant(answers, squared), DISTANT))
    return pd.DataFrame({"reason": flag(*rules)} | found)


def _has_middle(values: np.ndarray) -> np.ndarray:
    """Runs and copies are natural among two-valued items."""
    return ((values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))).any(axis=0)


def _in_order(columns: np.ndarray, places: list[int], rated: np.ndarray) -> np.ndarray:
    """The rating items, with each other column that holds only their answers."""
    own, others = columns[:, : len(rated)], columns[:, len(rated) :]
    alike = np.isin(others, np.unique(own[:, rated])) | np.isnan(others)
    answered = np.isfinite(others).mean(axis=0) > 0.5
    kept = np.r_[rated, alike.all(axis=0) & _has_middle(others) & answered]
    return columns[:, [j for j in np.argsort(places) if kept[j]]]


def _keyed(model: Model, values: np.ndarray, reverse: Sequence[str]) -> np.ndarray:
    low, high = scale_ends(values, model.blocks)
    return np.where(np.isin(model.items, reverse), low + high - values, values)
