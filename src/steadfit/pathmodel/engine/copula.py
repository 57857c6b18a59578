"""Regressions with Gaussian copula terms, which each resample ranks anew."""

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.engine.equations import solve_equation, weighted_gram


@jit
def fit_copulas(
    Y: np.ndarray, ranks: np.ndarray, normal: np.ndarray, equations: np.ndarray, held: np.ndarray
) -> np.ndarray:
    """The slopes, as resamples × equations × predictors. Each row of `held` sums to n.

    Y is variables × rows, and its last ones are overwritten by c = Φ⁻¹(mid-rank / (n + 1)), one for
    each row of `ranks`, which places a score among its distinct values. `normal` holds that c at
    the mid-ranks ½, 1, 1½ …, between which weighted rows fall.
    """
    (J, n), widest = Y.shape, equations.shape[1]
    slopes = np.empty((len(held), len(equations), widest))
    tied, gram, system = np.empty(n), np.empty((J, J)), np.empty((widest, widest))
    for b in range(len(held)):
        for s in range(len(ranks)):
            tied.fill(0.0)
            for i in range(n):
                tied[ranks[s, i]] += held[b, i]
            below = 0.0
            for value in range(n):
                at = 2 * below + tied[value]
                below += tied[value]
                low = min(int(at), 2 * n - 1)
                tied[value] = normal[low] + (at - low) * (normal[low + 1] - normal[low])
            for i in range(n):
                Y[J - len(ranks) + s, i] = tied[ranks[s, i]]
        weighted_gram(Y, held[b], tied, gram)
        for e in range(len(equations)):
            if np.isnan(solve_equation(gram, equations[e], system, slopes[b, e])):
                slopes[b, e].fill(np.nan)
    return slopes
