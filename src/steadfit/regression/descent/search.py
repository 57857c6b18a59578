"""Cross-validation along a path that goes on for as long as the held-out loss falls."""

from collections.abc import Callable, Sequence

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.regression.descent.walk import Walk, advance

POINTS, MORE_POINTS, NEAR_THE_END = 100, 20, 5
LEAST_SHARE = 1e-9


def default_grid(tops: np.ndarray, is_wide: bool) -> np.ndarray:
    """Descending, from where nothing is kept to 1% of that, or on tall data to 0.01%."""
    if not len(tops := tops[tops > 0]):
        return np.ones(1)
    depth = np.log(1e-2 if is_wide else 1e-4)
    count = min(4 * POINTS, round(POINTS * (1 + np.log(tops.min() / tops.max()) / depth)))
    return np.geomspace(tops.max(), tops.min() * np.exp(depth), count)


def cross_validate(
    full: Sequence[Walk],
    folds: Sequence[Sequence[Walk]],
    alphas: np.ndarray,
    pool: Pool,
    may_extend: Callable[[], bool],
) -> tuple[np.ndarray, np.ndarray]:
    """The α that were walked, ascending, and the folds' summed losses by α and target."""
    walks, further = [*(each for own in folds for each in own), *full], alphas
    while True:
        advance(walks, further, pool)
        losses = np.column_stack([np.sum([each.losses for each in own], axis=0) for own in folds])
        falling = losses[-NEAR_THE_END - 1 :][0] > (1 + 1e-4) * losses[-NEAR_THE_END:].min(axis=0)
        falling &= losses.argmin(axis=0) >= len(losses) - NEAR_THE_END
        if not (falling.any() and alphas[-1] > LEAST_SHARE * alphas[0] and may_extend()):
            return alphas[::-1], losses[::-1]
        further = alphas[-1] * 0.9 ** np.arange(1, MORE_POINTS + 1)
        alphas = np.append(alphas, further)
