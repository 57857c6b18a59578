"""The numerical core of path models: arrays in, arrays out.

With p items and K constructs, weights and loadings are (p, K) and 0 outside a block, so that
scores = items @ weights. Paths are (K, K), indexed [source, target].
"""

from steadfit.pathmodel.engine.least_squares import LeastSquaresFit, fit_least_squares
from steadfit.pathmodel.engine.quantiles import (
    QuantileFit,
    fit_quantiles,
    quantile_correlation,
    regress_scores,
)
from steadfit.pathmodel.engine.ratings import rating_items
from steadfit.pathmodel.engine.sample import ItemScale, Sample, prepare
from steadfit.pathmodel.engine.structure import Structure

__all__ = [
    "ItemScale",
    "LeastSquaresFit",
    "QuantileFit",
    "Sample",
    "Structure",
    "fit_least_squares",
    "fit_quantiles",
    "prepare",
    "quantile_correlation",
    "rating_items",
    "regress_scores",
]
