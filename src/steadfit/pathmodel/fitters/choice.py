"""From a model and its data to the fit that the options ask for, and the fits beside it."""

from dataclasses import replace
from typing import Any

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.names import find_columns
from steadfit.base.seeds import stream
from steadfit.pathmodel import blocks, cautions, resampling
from steadfit.pathmodel.data import refuse_unpaired, select_rows
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.engine.ratings import few_valued, rating_items
from steadfit.pathmodel.fitters.calibrated import CalibratedFitter
from steadfit.pathmodel.fitters.corrected import CorrectedFitter
from steadfit.pathmodel.fitters.least_squares import LeastSquaresFitter
from steadfit.pathmodel.fitters.quantile import QuantileFitter
from steadfit.pathmodel.fitting import Fit, Fitter, scaled_to_kish
from steadfit.pathmodel.layout import lay_out
from steadfit.pathmodel.model.constructs import Model
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.penalties import penalised
from steadfit.pathmodel.preparation.study import Study


def main_fit(study: Study, options: PathOptions) -> tuple[Fit, np.ndarray, list[blocks.Pruned]]:
    """The fit, the rows of the table that it kept, and the indicators that it did not."""
    model, wanted = study.model, ~study.flagged if options.drop_flagged else True
    fitter, kept = on_study(study, lay_out(model, options, study.reverse), options, wanted)
    if options.missing == "em":
        refuse_unpaired(fitter.values, model.items)
    fitter = replace(fitter, ratings=(ratings := _ratings(fitter.values, model, options)))
    if pruned := _checked_blocks(fitter):
        for construct, item, _ in pruned:
            model = model.without(construct, item)
        fitter, kept = on_study(study, lay_out(model, options, study.reverse), options, wanted)
        left = np.isin(study.model.items, model.items)
        fitter = replace(fitter, ratings=None if ratings is None else ratings[left])
    in_table = study.selected.copy()
    in_table[study.selected] = kept
    return _checked(fitter), in_table, pruned


def on_study(
    study: Study, design: Design, options: PathOptions, wanted: np.ndarray | bool
) -> tuple[Fitter, np.ndarray]:
    """A fitter of the `wanted` rows that can be used, and which of the study's those are."""
    values = study.values
    if design.items != study.model.items:
        values = np.ascontiguousarray(values[:, np.isin(study.model.items, design.items)])
    rows, kept = select_rows(values * design.signs, design.items, options.missing, wanted)
    weights = study.weights
    if weights is not None and not options.n:
        weights = scaled_to_kish(weights[kept])
    return _kind(design, options)(design, options, rows, None, weights), kept


def _checked_blocks(fitter: Fitter) -> list[blocks.Pruned]:
    """Refuse items that run both ways, and give those to prune."""
    design, options, rows = fitter.design, fitter.options, fitter.values
    if options.levels or not isinstance(fitter, LeastSquaresFitter):
        fitter = LeastSquaresFitter(design, options, rows, weights=fitter.weights)
    if not np.isfinite(R := fitter.whole.correlation[0]).all():
        return []
    blocks.refuse_both_ways(design, R, rows, options.n)
    return blocks.weak_items(design, R, options.prune) if options.prune else []


def classical_fit(fit: Fit) -> Fit | None:
    """What `classic` gives, where that differs from this default fit and can be had."""
    options, design, rows = fit.fitter.options, fit.design, fit.fitter.values
    if options.consistent != "auto" or not (design.factors or np.isnan(rows).any()):
        return None
    missing = "mean" if options.missing == "em" else options.missing
    alone: dict[str, Any] = {"bootstrap": 0, "folds": 0, "reliability": None}
    alone |= {"group": None, "groups": ()}
    options = replace(options, classic=True, missing=missing, **alone)
    if isinstance(options.ratings, tuple) or not options.levels:
        ratings = fit.fitter.ratings
    else:
        ratings = _ratings(rows, design.model, options)
    try:
        design = lay_out(design.model, options, design.reversed)
        return _checked(_kind(design, options)(design, options, rows, ratings, fit.fitter.weights))
    except InputError:
        return None


def least_squares_fit(fit: Fit, rows: np.ndarray) -> Fit:
    """A quantile fit's model by least squares on these rows, with scores that point as its do."""
    options, part = fit.fitter.options, fit.fitter.on_rows(rows)
    plain = replace(
        options,
        tau=None,
        scheme="path",
        smoothing="auto",
        robust=False,
        ratings="auto",
        median_outer=False,
        tol=min(options.tol, 1e-7),
        max_iterations=max(options.max_iterations, 300),
    )
    given = fit.design, plain, part.values, None, part.weights
    if fit.design.factors:
        return _checked(CorrectedFitter(*given, fit.fitter.start))
    fitter = LeastSquaresFitter(*given)
    return _checked(fitter.oriented_as(fit.estimates.weights[0, options.nearest_level()]))


def _kind(design: Design, options: PathOptions) -> type[Fitter]:
    by_least_squares = CorrectedFitter if design.factors else LeastSquaresFitter
    at_levels = CalibratedFitter if design.factors else QuantileFitter
    return at_levels if options.levels else by_least_squares


def _checked(fitter: Fitter) -> Fit:
    fitter = penalised(fitter) if fitter.options.ridge else fitter
    fit = fitter.fit_all(stream(fitter.options.seed, resampling.POINT))
    if not np.isfinite(fit.estimates.paths).all():
        raise cautions.failure(fit)
    return fit


def _ratings(values: np.ndarray, model: Model, options: PathOptions) -> np.ndarray | None:
    """Which items are rating scales. The published algorithm, exact and not robust, has none."""
    published = options.smoothing == 0 and not options.robust
    if not options.levels or not options.ratings or (published and options.ratings == "auto"):
        return None
    if isinstance(options.ratings, tuple):
        named = find_columns(options.ratings, model.items, "indicator")
        return np.isin(np.arange(len(model.items)), named)
    return few_valued(values) if options.classic else rating_items(values, model.blocks)
