"""Cells too far out to belong with the rest of their item.

Outliers enter the scores, which are the regressors, and quantile regression does not resist
leverage. So a row with such a cell gets no weight.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.engine.ratings import MOST_CATEGORIES

# benchmarks/studies/quantile_paths.py measures these fences on spoiled and on clean data.
FENCE = 5.0
"""How far out the fence stands, in standard deviations of normal data."""
ROW_FENCE = 2.5
"""How far out most cells of a row must be for the row to be suspect as a whole."""
_FEWEST_ROWS = 20
_FEWEST_ITEMS = 4
_EMPTY_SIDE = 1e-100
_Z75, _Z95 = 0.6745, 1.6449


def outlying_cells(raw: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Cells beyond their item's fence, and the far cells of rows that are far as a whole."""
    centre, reach, scales, tails = _describe(_sorted_columns(raw, counts))
    distance, above = np.abs(raw - centre), raw > centre
    measured = np.flatnonzero(reach == 0)
    fences = np.tile(reach, (2, 1))
    if len(measured):
        fences[:, measured] = _skewed_fences(tails[:, measured], counts.sum())
    outlying = distance > np.where(above, fences[1], fences[0])
    if len(measured) >= _FEWEST_ITEMS:
        sizes = (distance / np.where(above, scales[1], scales[0]))[:, measured]
        outlying[:, measured] |= (sizes > ROW_FENCE) & _far_rows(sizes, counts)[:, None]
    return outlying


def _skewed_fences(tails: np.ndarray, n: int) -> np.ndarray:
    """Where a shifted log-normal with these 5th and 95th percentiles reaches FENCE normal SDs.

    With d one percentile's distance from the median and d' the other's, that is at
    d (exp(FENCE g) − 1) / (exp(1.645 g) − 1), where g = ln(d / d') / 1.645 is kept within [0, 1].
    Each g first moves toward the median of all items', by as much as chance could explain.
    """
    own, chance = np.log(tails / tails[::-1]) / _Z95, 1.5 / np.sqrt(n)
    pooled = np.median(own, axis=1, keepdims=True)
    g = np.clip(np.clip(pooled, own - chance, own + chance), 1e-6, 1)
    return tails * np.expm1(FENCE * g) / np.expm1(_Z95 * g)


def _far_rows(sizes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rows whose median cell is beyond ROW_FENCE, and FENCE scales beyond that of other rows."""
    typical = np.sort(np.fmax(sizes, 0), axis=1)[:, (sizes.shape[1] - 1) // 2]
    centre, _, scales, _ = _describe(_sorted_columns(typical[:, None], counts))
    return typical > max(ROW_FENCE, centre[0] + FENCE * scales[1, 0])


def _sorted_columns(raw: np.ndarray, counts: np.ndarray) -> np.ndarray:
    ordered = np.array(np.repeat(raw, counts, axis=0).T, order="C")
    ordered.sort()
    return ordered


@jit
def _describe(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each item's median and `_fixed_reach`, and its `_side_scales` below and above the median."""
    p = len(ordered)
    centre, reach, scales, tails = np.empty(p), np.empty(p), np.empty((2, p)), np.empty((2, p))
    for item in range(p):
        x = ordered[item, : _count_below(ordered[item], np.inf)]
        centre[item] = (x[len(x) // 2] + x[(len(x) - 1) // 2]) / 2 if len(x) else 0.0
        reach[item] = _fixed_reach(x, centre[item])
        for side in range(2):
            scales[side, item], tails[side, item] = _side_scales(x, centre[item], side)
    return centre, reach, scales, tails


@jit
def _fixed_reach(x: np.ndarray, centre: float) -> float:
    """The fence's distance where there is no tail to measure, and else 0.

    An item with few values has no fence, unless it counts in steps of 1: then a value beyond a gap
    longer than any scale, such as 55 for 5, is outside.
    """
    gaps = unit_gaps = 0
    low, high = -np.inf, np.inf
    for i in range(1, len(x)):
        gaps += x[i] > x[i - 1]
        unit_gaps += x[i] == x[i - 1] + 1
        if x[i] > x[i - 1] + MOST_CATEGORIES:
            if x[i] <= centre:
                low = x[i]
            else:
                high = min(high, x[i - 1])
    if gaps >= MOST_CATEGORIES:
        return np.inf if len(x) < _FEWEST_ROWS else 0.0
    if gaps < 2 or 2 * unit_gaps < gaps:
        return np.inf
    return max(centre - max(low, x[0]), min(high, x[-1]) - centre) + 0.5


@jit
def _side_scales(x: np.ndarray, centre: float, side: int) -> tuple[float, float]:
    """A scale of one side of sorted values, and the 90th percentile of distances within its fence.

    The scale is the median distance / 0.6745 of the cells strictly on that side, so that ties
    cannot make it 0.
    """
    first_above = _count_below(x, np.nextafter(centre, np.inf))
    count = len(x) - first_above if side else _count_below(x, centre)
    if count == 0:
        return _EMPTY_SIDE, _EMPTY_SIDE
    nearest, sign = (first_above, 1) if side else (count - 1, -1)
    scale = abs(x[nearest + sign * (count // 2)] - centre) / _Z75
    while abs(x[nearest + sign * (count - 1)] - centre) > FENCE * scale:
        count -= 1
    return scale, abs(x[nearest + sign * int(0.9 * count)] - centre)


@jit
def _count_below(x: np.ndarray, limit: float) -> int:
    count = 0
    for value in x:
        count += value < limit
    return count
