"""Responses on a coarse grid, such as ratings and counts, spread over their steps.

Their quantiles move in whole steps, so an exact fit misses real effects and gives false ones.
"""

import numpy as np

DRAWS = 5
MOST_CELLS = 1 << 24
COARSE = 0.3
"""A step is coarse above this many standard errors of the mean."""


def step_of(y: np.ndarray, spread: float, n: float, wanted: bool | str) -> float:
    """The width to spread each response over, or 0. `spread` is the residuals' SD."""
    if not wanted or len(values := np.unique(y)) < 2:
        return 0.0
    span, least = values[-1] - values[0], np.diff(values).min()
    if wanted != "auto":
        return float(least)
    if n < 2 * len(values) or span > 1e9 * least or spread < 1e-6 * least:
        return 0.0
    step = span / round(span / least)
    places = (values - values[0]) / step
    is_grid = np.abs(places - places.round()).max() < 0.05
    spread = min(spread, np.ptp(np.quantile(y, [0.25, 0.75])))
    return float(step) if is_grid and step > COARSE * spread / np.sqrt(n) else 0.0


def copies(counts: np.ndarray, terms: int) -> np.ndarray:
    """Each observation that a row stands for gets its own draw, as far as memory allows."""
    return np.ceil(counts * min(1, MOST_CELLS / terms / counts.sum())).astype(int)


def draws(y: np.ndarray, step: float, rng: np.random.Generator) -> np.ndarray:
    """Draws × rows. A row's draws are evenly spaced, so that their mean varies less by seed."""
    shares = (rng.random(len(y)) + np.arange(DRAWS)[:, None] / DRAWS) % 1
    return y + step * (shares - 0.5)
