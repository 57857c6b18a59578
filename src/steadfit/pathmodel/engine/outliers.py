"""Cells too far out to belong with the rest of their item.

Outliers enter the scores, which are the regressors, and quantile regression does not resist
leverage. So a row with such a cell gets no weight.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.engine.ratings import MOST_CATEGORIES

FENCE = 5.0
"""How far out the fence stands, in standard deviations of normal data."""
_FEWEST_ROWS = 20
_FEWEST_SUSPECT_CELLS = 4
_Z75, _Z95 = 0.6745, 1.6449


def outlying_cells(raw: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Cells beyond their item's outer fence, or the inner one if most of their row is too."""
    ordered = np.array(np.repeat(raw, counts, axis=0).T, order="C")
    ordered.sort()
    limits = _fences(ordered)
    suspect = (raw < limits[0, 0]) | (raw > limits[0, 1])
    spoiled = suspect.sum(axis=1) >= max(_FEWEST_SUSPECT_CELLS, raw.shape[1] // 2 + 1)
    return (raw < limits[1, 0]) | (raw > limits[1, 1]) | (suspect & spoiled[:, None])


@jit
def _fences(ordered: np.ndarray) -> np.ndarray:
    """[inner or outer, lower or upper, item], from each item's sorted values, NaN last.

    Each side of the median has its own scale, from the cells strictly on that side, so that ties
    cannot make it 0. The inner fence is FENCE times their median distance / 0.6745. Of the cells
    within it, let d be the 90th percentile of the distances, and g = ln(d / the other side's d)
    / 1.645, kept within [0, 1]. The outer fence is where a shifted log-normal with these
    percentiles reaches FENCE normal SDs: d (exp(FENCE g) − 1) / (exp(1.645 g) − 1).
    """
    limits = np.empty((2, 2, len(ordered)))
    inner, tail = np.empty(2), np.empty(2)
    for item in range(len(ordered)):
        x = ordered[item, : _count_below(ordered[item], np.inf)]
        centre = (x[len(x) // 2] + x[(len(x) - 1) // 2]) / 2 if len(x) else 0.0
        reach = _fixed_reach(x)
        for side in range(2):
            inner[side], tail[side] = _side_scales(x, centre, side)
        for side in range(2):
            g = min(1.0, max(1e-6, np.log(tail[side] / tail[1 - side]) / _Z95))
            outer = tail[side] * np.expm1(FENCE * g) / np.expm1(_Z95 * g)
            sign = 2 * side - 1
            limits[0, side, item] = centre + sign * (reach or inner[side])
            limits[1, side, item] = centre + sign * (reach or outer)
    return limits


@jit
def _fixed_reach(x: np.ndarray) -> float:
    """The fence's distance where there is no tail to measure, and else 0.

    An item with few values has no fence, unless it counts in steps of 1: then a value further
    from the median than any scale is long, such as 55 for 5, is beyond it.
    """
    gaps = unit_gaps = 0
    for i in range(1, len(x)):
        gaps += x[i] > x[i - 1]
        unit_gaps += x[i] == x[i - 1] + 1
    if gaps < MOST_CATEGORIES:
        return float(MOST_CATEGORIES) if 2 * unit_gaps >= gaps else np.inf
    return np.inf if len(x) < _FEWEST_ROWS else 0.0


@jit
def _side_scales(x: np.ndarray, centre: float, side: int) -> tuple[float, float]:
    """The inner fence's distance, and the 90th percentile of the distances within it."""
    count = (
        len(x) - _count_below(x, np.nextafter(centre, np.inf)) if side else _count_below(x, centre)
    )
    if count == 0:
        return 0.0, 0.0
    nearest, sign = (len(x) - count, 1) if side else (count - 1, -1)
    inner = FENCE * abs(x[nearest + sign * (count // 2)] - centre) / _Z75
    while abs(x[nearest + sign * (count - 1)] - centre) > inner:
        count -= 1
    return inner, abs(x[nearest + sign * int(0.9 * count)] - centre)


@jit
def _count_below(x: np.ndarray, limit: float) -> int:
    count = 0
    for value in x:
        count += value < limit
    return count
