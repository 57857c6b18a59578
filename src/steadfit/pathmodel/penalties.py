"""Ridge penalties for mode B blocks and structural equations, on the correlation scale."""

from dataclasses import replace

import numpy as np

from steadfit.base.seeds import stream
from steadfit.pathmodel.fitting import Fitter, with_products
from steadfit.pathmodel.resampling import POINT

PILOT_PENALTY = 0.1
CANDIDATES = np.geomspace(1e-4, 10, 51)


def penalised(fitter: Fitter) -> Fitter:
    """The fitter with a penalty on each regression that has several predictors.

    For "loo", a pilot fit gives scores. Each penalty then has the least leave-one-out error: for an
    equation on those scores, and for a block in predicting its neighbours' weighted sum.
    """
    design, ridge = fitter.design, fitter.options.ridge
    blocks = [k for k, block in enumerate(design.blocks) if design.regressed[k] and len(block) > 1]
    targets = [k for k, (_, sources) in design.equations.items() if len(sources) > 1]

    def having(on_blocks: dict[int, float], on_equations: dict[int, float]) -> Fitter:
        changed = replace(design, block_ridge=on_blocks, equation_ridge=on_equations)
        return replace(fitter, design=changed)

    penalty = ridge if isinstance(ridge, float) else PILOT_PENALTY
    uniform = having(dict.fromkeys(blocks, penalty), dict.fromkeys(targets, penalty))
    if ridge != "loo":
        return uniform
    pilot = uniform.fit_all(stream(fitter.options.seed, POINT))
    values, weights = fitter.values[pilot.trusted], fitter.row_weights[pilot.trusted]
    (scores,) = pilot.scores(values)
    if not np.isfinite(scores).all():
        return uniform
    variables = np.column_stack([pilot.scale.apply(values), scores[:, design.scored]])
    Y = with_products(design, scores, weights / weights.sum())
    proxies: dict[int, np.ndarray] = {}
    for stage in design.stages:
        own, paths = scores[:, stage.members], stage.structure.paths
        sums = own @ ((paths | paths.T) * (own.T * weights @ own))
        proxies |= dict(zip(stage.members, sums.T, strict=True))
    return having(
        {k: _best(variables[:, design.blocks[k]], proxies[k], weights) for k in blocks},
        {k: _best(Y[:, design.equations[k][1]], Y[:, k], weights) for k in targets},
    )


def _best(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    from steadfit.regression.linear.ridge import ridge

    n, shares = len(X), weights / weights.mean()
    fit = ridge(X, y, alphas=n * CANDIDATES, penalty="identity", sample_weight=shares)
    return float(fit.alpha) / n
