"""Whether paths change across the levels of τ."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from steadfit.base.section import Section
from steadfit.base.words import joined
from steadfit.pathmodel.doubts import with_trend_tests
from steadfit.pathmodel.fitted import Fitted, arrows
from steadfit.stats import intervals
from steadfit.stats.intervals import Columns

CAPTIONS = {
    "level_tests": "Whether each path is the same at all levels of τ, judged by its largest "
    "standardised difference between two levels. An empty p-value means that no test is valid.",
    "level_differences": "Each path at one level of τ less the same path at a lower one. The "
    "p-values are not adjusted for the number of pairs.",
}


FEW_FOR_TRENDS = 200


def section(fitted: Fitted) -> Section:
    if len(fitted.taus) < 2 or not fitted.design.edges:
        return Section()
    if fitted.inference is None:
        return Section(findings=list(_findings(fitted)))
    frames = _frames(fitted, fitted.inference.columns)
    methods = ["Bands are simultaneous over τ."]
    tested = np.flatnonzero(np.isfinite(fitted.level_tests["p_value"]))
    if set(tested) - fitted.fit.trend_z.keys():
        methods = [
            "Bands are simultaneous over τ, and equality at all levels was tested by the largest "
            "standardised difference between two."
        ]
    return Section(
        fitted.tables(frames, CAPTIONS, {} if fitted.fit.trend_z else None),
        list(_findings(fitted)),
        methods,
    )


def _frames(fitted: Fitted, columns: dict[str, Columns]) -> dict[str, pd.DataFrame]:
    ends = fitted.ends(fitted.design.edges)
    low, high = (np.take(fitted.taus, at) for at in intervals.level_pairs(len(fitted.taus)))
    pairs = [f"{b:g} − {a:g}" for a, b in zip(low, high, strict=True)]
    estimates = fitted.paths["estimate"].to_numpy().reshape(len(fitted.taus), -1)
    pairwise = {"difference": intervals.level_differences(estimates)}
    pairwise |= with_trend_tests(fitted.fit, columns["level_differences"], fitted.without_trend)
    return {
        "level_tests": pd.DataFrame(ends | fitted.level_tests),
        "level_differences": pd.DataFrame(
            {name: np.repeat(values, len(pairs)) for name, values in ends.items()}
            | {"levels": pairs * len(fitted.design.edges)}
            | {name: values.T.ravel() for name, values in pairwise.items()}
        ),
    }


def _findings(fitted: Fitted) -> Iterator[str]:
    paths, tests = fitted.paths, fitted.level_tests
    low, high = (paths[paths["tau"] == tau].reset_index() for tau in paths["tau"].iloc[[0, -1]])
    ends = zip(arrows(low), low["estimate"], high["estimate"], strict=True)
    changes = np.array([f"{name} ({a:.2f} to {b:.2f})" for name, a, b in ends])
    span = f"from τ = {low['tau'][0]:g} to {high['tau'][0]:g}"
    tested, varying = np.isfinite(tests["p_value"]), tests["significant"]
    judged = ~fitted.without_trend
    if varying.any():
        listed = joined(changes[varying].tolist())
        yield f"These paths differ across levels, shown {span}: {listed}."
    elif tested.any():
        which = "path" if tested.all() else "tested path"
        yield f"No {which} differs significantly across the levels of τ."
        if fitted.fit.trend_z and (n := fitted.fit.trusted.sum()) < FEW_FOR_TRENDS:
            yield f"With {n} rows, a real trend in a second-order path is seldom found."
    elif judged.any() and not fitted.inference:
        largest = (high["estimate"] - low["estimate"]).abs()[judged].idxmax()
        yield f"The largest change {span} is in {changes[largest]}."
    if fitted.rated.any():
        yield (
            "Rating items cannot show whether a path changes with τ, so curves that rest on them "
            "are only a description. For those, report the least-squares path."
        )
