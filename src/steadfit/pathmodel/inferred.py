"""A fit completed for its analyses: its bootstrap, and for quantiles the least-squares fits."""

import warnings
from dataclasses import replace

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.errors import ConvergenceWarning
from steadfit.pathmodel import cautions, resampling
from steadfit.pathmodel.analyses import quality
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitters.choice import least_squares_fit
from steadfit.pathmodel.resampling import Statistic


def with_inference(fitted: Fitted, pool: Pool) -> Fitted:
    if warning := cautions.unconverged(fitted.fit):
        warnings.warn(warning, ConvergenceWarning, stacklevel=3)
    if not fitted.options.bootstrap:
        return fitted
    statistics = [Statistic(fitted.effects.statistic), quality.statistic(fitted.design)]
    return replace(fitted, inference=resampling.infer(fitted.fit, pool, statistics))


def with_least_squares(fitted: Fitted, pool: Pool) -> Fitted:
    if not fitted.taus:
        return fitted
    fit = fitted.fit

    def beside(rows: np.ndarray) -> Fitted:
        kept = fitted.kept.copy()
        kept[fitted.kept] = rows
        own = replace(fitted, fit=least_squares_fit(fit, rows), kept=kept, inference=None)
        return with_inference(own, pool)

    on_all = beside(np.ones_like(fit.trusted))
    assessed = on_all if fit.trusted.all() else beside(fit.trusted)
    return replace(fitted, least_squares=on_all, assessed=assessed)
