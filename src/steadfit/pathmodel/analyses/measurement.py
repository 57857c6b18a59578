"""The measurement model: loadings and weights."""

import pandas as pd

from steadfit.base.section import Section
from steadfit.pathmodel.figures import loading_charts
from steadfit.pathmodel.fitted import GOOD_LOADING, Fitted
from steadfit.pathmodel.fitting import Fit

CAPTIONS = {
    "loadings": "The slope of each standardised indicator on its construct's score. In mode A, "
    f"{GOOD_LOADING} or more is usually asked for.",
    "weights": "Each score is this weighted sum of its standardised indicators.",
    "communality": "Each indicator's pseudo-R² on its score, that times the construct's own "
    "(redundancy), and their quantile correlation.",
    "pruned": "Indicators removed, in order, each with its loading at that time.",
}
CORRECTED = {
    "loadings": "Each indicator's correlation with its factor, or with a composite's score. A "
    f"factor's are lower than those of classical PLS, for which {GOOD_LOADING} is usually asked.",
    "communality": f"By classical quantile PLS. {CAPTIONS['communality']}",
}


def section(fitted: Fitted) -> Section:
    frames = {"loadings": fitted.loadings, "weights": fitted.weights}
    captions = CAPTIONS | (CORRECTED if fitted.design.factors else {})
    if fitted.taus and (by_level := fitted.classic if fitted.design.factors else fitted.fit):
        frames["communality"] = _communality(fitted, by_level)
    if fitted.pruned:
        columns = ["construct", "indicator", "loading"]
        frames["pruned"] = pd.DataFrame(fitted.pruned, columns=columns)
    return Section(fitted.tables(frames, captions), charts=list(loading_charts(fitted)))


def _communality(fitted: Fitted, fit: Fit) -> pd.DataFrame:
    estimates = fit.estimates
    values = fitted.by_entry(estimates.communality)
    columns = {
        "communality": values,
        "redundancy": values * estimates.r_squared[0][:, fitted.design.entries[1]],
        "quantile_correlation": fit.quantile_correlation,
    }
    return fitted.without_controls(fitted.by_level(fitted.entries, columns))
