"""The fit to all rows, without the indicators that prove too weak."""

import numpy as np

from steadfit.base.names import find_columns
from steadfit.base.seeds import stream
from steadfit.pathmodel import cautions, resampling
from steadfit.pathmodel.data import select_rows
from steadfit.pathmodel.design import lay_out
from steadfit.pathmodel.engine.ratings import rating_items
from steadfit.pathmodel.fitting import Fit, Fitter, LeastSquaresFitter, QuantileFitter
from steadfit.pathmodel.model.constructs import Model
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.penalties import penalised

FEWEST_AFTER_PRUNING = 2


def checked_fit(fitter: Fitter) -> Fit:
    fit = fitter.fit_all(stream(fitter.options.seed, resampling.POINT))
    if not np.isfinite(fit.estimates.paths).all():
        raise cautions.failure(fit)
    return fit


def fit_and_prune(
    model: Model, values: np.ndarray, options: PathOptions
) -> tuple[Fit, np.ndarray, tuple[tuple[str, str, float], ...]]:
    """Fit, and while some indicator is too weak, remove the weakest and fit again."""
    ratings = _ratings(values, model.items, options)
    pruned: list[tuple[str, str, float]] = []
    while True:
        design = lay_out(model, options.higher_order, options.consistent)
        rows, kept = select_rows(values, design.items, options.missing)
        kind = QuantileFitter if options.levels else LeastSquaresFitter
        fitter = kind(design, options, rows, ratings)
        fit = checked_fit(penalised(fitter) if options.ridge else fitter)
        weakest = _weakest(fit, options.prune) if options.prune else None
        if weakest is None:
            return fit, kept, tuple(pruned)
        pruned.append(weakest)
        j = design.items.index(weakest[1])
        model, values = model.without(*weakest[:2]), np.delete(values, j, axis=1)
        ratings = None if ratings is None else np.delete(ratings, j)


def _weakest(fit: Fit, threshold: float) -> tuple[str, str, float] | None:
    """The mode A item with the least |loading| under the threshold, averaged over the levels."""
    design, loadings = fit.design, fit.estimates.loadings[0].mean(axis=0)
    candidates = [
        (design.constructs[k], design.items[j], float(loadings[j, k]))
        for k, block in enumerate(design.blocks)
        if len(block) > FEWEST_AFTER_PRUNING
        and not design.mode_b[k]
        and k not in design.second_order
        for j in block
        if abs(loadings[j, k]) < threshold
    ]
    return min(candidates, key=lambda each: abs(each[2]), default=None)


def _ratings(values: np.ndarray, items: list[str], options: PathOptions) -> np.ndarray | None:
    """Which items are rating scales. The published algorithm, exact and not robust, has none."""
    published = options.smoothing == 0 and not options.robust
    if not options.levels or not options.ratings or (published and options.ratings == "auto"):
        return None
    if not isinstance(options.ratings, tuple):
        return rating_items(values)
    return np.isin(np.arange(len(items)), find_columns(options.ratings, items, "indicator"))
