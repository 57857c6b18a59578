"""Whether paths change across the levels of τ."""

import numpy as np
import pandas as pd

from steadfit.base.section import Section
from steadfit.base.words import joined
from steadfit.pathmodel.fitted import Fitted, arrows
from steadfit.stats import intervals
from steadfit.stats.intervals import Columns

CAPTIONS = {
    "level_tests": "Whether each path is the same at all levels of τ, judged by its largest "
    "standardised difference between two levels.",
    "level_differences": "Each path at one level of τ less the same path at a lower one. The "
    "p-values are not adjusted for the number of pairs.",
}


def section(fitted: Fitted) -> Section:
    if len(fitted.taus) < 2:
        return Section()
    if fitted.inference is None:
        return Section(findings=[_trend(fitted.paths, None)])
    frames = _frames(fitted, fitted.inference.columns)
    methods = [
        "Bands are simultaneous over τ, and equality at all levels was tested by the largest "
        "standardised difference between two."
    ]
    finding = _trend(fitted.paths, frames["level_tests"]["significant"].to_numpy())
    return Section(fitted.tables(frames, CAPTIONS), [finding], methods)


def _frames(fitted: Fitted, columns: dict[str, Columns]) -> dict[str, pd.DataFrame]:
    ends = fitted.ends(fitted.design.edges)
    low, high = (np.take(fitted.taus, at) for at in intervals.level_pairs(len(fitted.taus)))
    pairs = [f"{b:g} − {a:g}" for a, b in zip(low, high, strict=True)]
    pairwise = {"difference": intervals.level_differences(fitted.fit.estimates.paths[0])}
    pairwise |= columns["level_differences"]
    return {
        "level_tests": pd.DataFrame(ends | columns["level_tests"]),
        "level_differences": pd.DataFrame(
            {name: np.repeat(values, len(pairs)) for name, values in ends.items()}
            | {"levels": pairs * len(fitted.design.edges)}
            | {name: values.T.ravel() for name, values in pairwise.items()}
        ),
    }


def _trend(paths: pd.DataFrame, varying: np.ndarray | None) -> str:
    low, high = (paths[paths["tau"] == tau].reset_index() for tau in paths["tau"].iloc[[0, -1]])
    ends = zip(arrows(low), low["estimate"], high["estimate"], strict=True)
    changes = np.array([f"{name} ({a:.2f} to {b:.2f})" for name, a, b in ends])
    span = f"from τ = {low['tau'][0]:g} to {high['tau'][0]:g}"
    if varying is None:
        largest = (high["estimate"] - low["estimate"]).abs().argmax()
        return f"The largest change {span} is in {changes[largest]}."
    if not varying.any():
        return "No path differs significantly across the levels of τ."
    return f"These paths differ across levels, shown {span}: {joined(changes[varying].tolist())}."
