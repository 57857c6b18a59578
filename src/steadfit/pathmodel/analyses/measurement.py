"""The measurement model: loadings and weights."""

import pandas as pd

from steadfit.base.section import Section
from steadfit.pathmodel.figures import loading_charts
from steadfit.pathmodel.fitted import GOOD_LOADING, Fitted

CAPTIONS = {
    "loadings": "The slope of each standardised indicator on its construct's score. In mode A, "
    f"{GOOD_LOADING} or more is usually asked for.",
    "weights": "Each score is this weighted sum of its standardised indicators.",
    "communality": "Each indicator's pseudo-R² on its score, that times the construct's own "
    "(redundancy), and their quantile correlation.",
    "pruned": "Indicators removed, in order, each with its loading at that time.",
}


def section(fitted: Fitted) -> Section:
    frames = {"loadings": fitted.loadings, "weights": fitted.weights}
    if fitted.taus:
        frames["communality"] = _communality(fitted)
    if fitted.pruned:
        columns = ["construct", "indicator", "loading"]
        frames["pruned"] = pd.DataFrame(fitted.pruned, columns=columns)
    return Section(fitted.tables(frames, CAPTIONS), charts=list(loading_charts(fitted)))


def _communality(fitted: Fitted) -> pd.DataFrame:
    estimates = fitted.fit.estimates
    values = fitted.by_entry(estimates.communality)
    columns = {
        "communality": values,
        "redundancy": values * estimates.r_squared[0][:, fitted.design.entries[1]],
        "quantile_correlation": fitted.fit.quantile_correlation,
    }
    return fitted.by_level(fitted.entries, columns)
