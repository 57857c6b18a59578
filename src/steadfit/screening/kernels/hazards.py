"""Survival times: Nelson and Aalen's hazard, and one feature's concordance and Cox slope."""

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.residuals import crossed


def cumulative_hazards(times: np.ndarray, events: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each row's at its own time, within its stratum."""
    moment = crossed(strata, np.unique(times, return_inverse=True)[1])
    own = strata[np.unique(moment, return_index=True)[1]]
    gone = np.cumsum(leaving := np.bincount(moment)) - leaving
    steps = np.bincount(moment, events) / (np.cumsum(np.bincount(strata))[own] - gone)
    total = np.cumsum(steps)
    return (total - (total - steps)[np.searchsorted(own, own)])[moment]


def risk_effects(
    columns: np.ndarray, times: np.ndarray, events: np.ndarray, strata: np.ndarray
) -> np.ndarray:
    """Harrell's concordance and the hazard ratio for one SD, within strata, for each column."""
    order = np.lexsort((events, -times, strata))
    values = np.ascontiguousarray(columns[order].T, dtype=float)
    return _risk_effects(values, times[order], events[order] > 0, strata[order])


@jit
def _risk_effects(
    columns: np.ndarray, times: np.ndarray, events: np.ndarray, strata: np.ndarray
) -> np.ndarray:
    """Each stratum's rows come from the last time back, and at one time the censored first."""
    found = np.full((2, len(columns)), np.nan)
    for j in range(len(columns)):
        seen = np.isfinite(columns[j])
        x = columns[j][seen]
        if len(x) > 1 and x.max() > x.min():
            x = (x - x.mean()) / (x.max() - x.min())
            rows = times[seen], events[seen], strata[seen]
            found[0, j] = _concordance(x, *rows)
            found[1, j] = np.exp(_cox_slope(x / x.std() * np.sqrt(1 - 1 / len(x)), *rows))
    return found


@jit
def _concordance(x: np.ndarray, times: np.ndarray, events: np.ndarray, strata: np.ndarray) -> float:
    """The rows that outlive an event are counted by rank in a Fenwick tree."""
    ranks, tree = np.searchsorted(np.sort(x), x) + 1, np.zeros(len(x) + 1, np.int64)
    first = added = lower = pairs = 0
    for i in range(len(x)):
        if strata[i] != strata[first]:
            for gone in range(first, added):
                _add(tree, ranks[gone], -1)
            first = added = i
        while added < i and (times[added] > times[i] or not events[added]):
            _add(tree, ranks[added], 1)
            added += 1
        if events[i]:
            lower += _up_to(tree, ranks[i] - 1) + _up_to(tree, ranks[i])
            pairs += added - first
    return lower / (2 * pairs) if pairs else np.nan


@jit
def _add(tree: np.ndarray, rank: int, count: int) -> None:
    while rank < len(tree):
        tree[rank] += count
        rank += rank & -rank


@jit
def _up_to(tree: np.ndarray, rank: int) -> int:
    count = 0
    while rank:
        count += tree[rank]
        rank -= rank & -rank
    return count


@jit
def _cox_slope(x: np.ndarray, times: np.ndarray, events: np.ndarray, strata: np.ndarray) -> float:
    """By Newton's method on Breslow's partial likelihood. NaN if the slope is infinite."""
    slope = 0.0
    for _ in range(30):
        score = information = at_risk = first = second = tied = 0.0
        for i in range(len(x)):
            risk = np.exp(slope * x[i])
            at_risk, first, second = at_risk + risk, first + risk * x[i], second + risk * x[i] ** 2
            score, tied = score + events[i] * x[i], tied + events[i]
            last = i + 1 == len(x) or strata[i + 1] != strata[i]
            if last or times[i + 1] != times[i]:
                score -= tied * first / at_risk
                information += tied * (second / at_risk - (first / at_risk) ** 2)
                tied = 0
            if last:
                at_risk = first = second = 0
        if not information > 1e-9:
            break
        slope += min(max(score / information, -1.0), 1.0)
        if abs(score) < 1e-7 * information:
            return slope
    return np.nan
