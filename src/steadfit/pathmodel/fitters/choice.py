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
from steadfit.pathmodel.fitting import Fit, Fitter
from steadfit.pathmodel.layout import lay_out
from steadfit.pathmodel.model.constructs import Model
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.penalties import penalised


def main_fit(
    model: Model, values: np.ndarray, options: PathOptions
) -> tuple[Fit, np.ndarray, list[blocks.Pruned]]:
    """The fit, the rows that it kept, and the indicators that it did not."""
    items = model.items
    turned = tuple(items[j] for j in sorted(find_columns(options.reverse, items, "indicator")))
    design = lay_out(model, options, turned)
    values = values * design.signs
    rows, kept = select_rows(values, items, options.missing)
    if options.missing == "em":
        refuse_unpaired(rows, items)
    ratings = _ratings(rows, model, options)
    fitter = _fitter(design, options, rows, ratings)
    if pruned := _checked_blocks(fitter):
        for construct, item, _ in pruned:
            model = model.without(construct, item)
        design, left = lay_out(model, options, turned), np.isin(items, model.items)
        rows, kept = select_rows(values[:, left], design.items, options.missing)
        fitter = _fitter(design, options, rows, None if ratings is None else ratings[left])
    return _checked(fitter), kept, pruned


def _checked_blocks(fitter: Fitter) -> list[blocks.Pruned]:
    """Refuse items that run both ways, and give those to prune."""
    design, options, rows = fitter.design, fitter.options, fitter.values
    if options.levels or not isinstance(fitter, LeastSquaresFitter):
        fitter = LeastSquaresFitter(design, options, rows)
    if not np.isfinite(R := fitter.whole.correlation[0]).all():
        return []
    blocks.refuse_both_ways(design, R, rows)
    return blocks.weak_items(design, R, options.prune) if options.prune else []


def classical_fit(fit: Fit) -> Fit | None:
    """What `classic` gives, where that differs from this default fit and can be had."""
    options, design, rows = fit.fitter.options, fit.design, fit.fitter.values
    if options.consistent != "auto" or not (design.factors or np.isnan(rows).any()):
        return None
    missing = "mean" if options.missing == "em" else options.missing
    alone: dict[str, Any] = {"bootstrap": 0, "group": None, "folds": 0, "reliability": None}
    options = replace(options, classic=True, missing=missing, **alone)
    if isinstance(options.ratings, tuple) or not options.levels:
        ratings = fit.fitter.ratings
    else:
        ratings = _ratings(rows, design.model, options)
    try:
        return _checked(
            _fitter(lay_out(design.model, options, design.reversed), options, rows, ratings)
        )
    except InputError:
        return None


def least_squares_fit(fit: Fit, rows: np.ndarray) -> Fit:
    """A quantile fit's model by least squares, with scores that point the same way."""
    options = fit.fitter.options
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
    if fit.design.factors:
        return _checked(CorrectedFitter(fit.design, plain, rows, start=fit.fitter.start))
    fitter = LeastSquaresFitter(fit.design, plain, rows)
    return _checked(fitter.oriented_as(fit.estimates.weights[0, options.nearest_level()]))


def _fitter(
    design: Design, options: PathOptions, rows: np.ndarray, ratings: np.ndarray | None
) -> Fitter:
    by_least_squares = CorrectedFitter if design.factors else LeastSquaresFitter
    at_levels = CalibratedFitter if design.factors else QuantileFitter
    return (at_levels if options.levels else by_least_squares)(design, options, rows, ratings)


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
