"""Careless, copied and mostly empty rows, and the paths with and without them."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from steadfit.base.columns import row_names
from steadfit.base.errors import InputError
from steadfit.base.section import Section
from steadfit.base.seeds import stream
from steadfit.base.table import Table
from steadfit.base.words import counted, joined
from steadfit.pathmodel.fitted import Fitted, arrows
from steadfit.pathmodel.fitters.choice import on_study
from steadfit.pathmodel.preparation.flags import DISTANT
from steadfit.pathmodel.resampling import POINT, where_usable

NOTABLE_CHANGE = 0.05
CAPTIONS = {
    "flagged_paths": "The paths with the flagged rows and without them.",
    "flagged_rows": "Rows to look at twice, each with its first reason: the share of items that "
    "it answered, its longest run of one answer, and Mahalanobis’ D². A sincere row may be among "
    "them.",
}


def section(fitted: Fitted) -> Section:
    study, dropped = fitted.study, fitted.options.drop_flagged
    if (
        fitted.options.n
        or not (flagged := study.flagged & (dropped | fitted.kept[study.selected])).any()
    ):
        return Section()
    rows = study.flags[flagged].reset_index(drop=True)
    rows.insert(0, "row", row_names(study.rows, np.flatnonzero(study.selected)[flagged]))
    paths = _with_and_without(fitted)
    tables = fitted.tables({"flagged_paths": paths}, CAPTIONS)
    tables.append(Table("flagged_rows", CAPTIONS["flagged_rows"], rows, per_row=True))
    fate = "left out" if dropped else "kept, and the model was also fitted without them"
    method = (
        "Rows were screened for missing answers, long runs, copies and unusual patterns (Meade "
        f"and Craig, 2012); the {flagged.sum():,} flagged "
        f"were {fate}."
    )
    return Section(tables, list(_findings(fitted, rows["reason"], paths)), [method])


def _with_and_without(fitted: Fitted) -> pd.DataFrame:
    """The other fit starts from this one, so that its scores point the same way."""
    fitter, design, dropped = fitted.fit.fitter, fitted.design, fitted.options.drop_flagged
    other = np.full_like(own := fitted.fit.estimates.paths, np.nan)
    with contextlib.suppress(InputError):
        rows, _ = on_study(fitted.study, design, fitter.options, dropped | ~fitted.study.flagged)
        rows = replace(rows, ratings=fitter.ratings, start=fitter.start)
        found = rows.fit(np.ones((1, len(rows.values)), int), [stream(fitter.options.seed, POINT)])
        other = where_usable(found, found.paths)
    both, without = (other, own) if dropped else (own, other)
    columns = {"with_flagged": both, "without_flagged": without, "difference": without - both}
    return fitted.by_level(fitted.ends(design.edges), columns)


def _findings(fitted: Fitted, reasons: pd.Series, paths: pd.DataFrame) -> Iterator[str]:
    """A few unusual patterns that change nothing are found in any survey."""
    paths = fitted.central(paths)
    changes = paths["difference"].abs().fillna(-1).to_numpy()
    matters = changes.max(initial=0) >= NOTABLE_CHANGE
    if not (matters or fitted.options.drop_flagged or (reasons != DISTANT).any()):
        return
    kinds = [f"{count:,} {reason}" for reason, count in reasons.value_counts().items()]
    verb = "left out" if fitted.options.drop_flagged else "flagged"
    why = f": {joined(kinds)}" if len(kinds) > 1 else f" as {reasons[0]}"
    text = f"{counted(len(reasons), 'row')} {'is' if len(reasons) == 1 else 'are'} {verb}{why}."
    if matters:
        row, name = paths.iloc[changes.argmax()], arrows(paths)[changes.argmax()]
        text += " " + fitted.at_central(
            f"that matters most to {name}, which is {row['with_flagged']:.2f} with those rows and "
            f"{row['without_flagged']:.2f} without."
        )
    elif len(changes) and changes.min() >= 0:
        text += " " + fitted.at_central(f"no path moves by {NOTABLE_CHANGE} without those rows.")
    yield text
