"""One fit's way down a path of α, and many such walks side by side.

A walk solves several steps on the columns most likely to matter. One product with all the columns
then checks every walk's steps, and each keeps those before its first mistake.
"""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.jit import jit
from steadfit.regression.descent.columns import SMALL_CELLS, Columns
from steadfit.regression.descent.kernel import descend

ROUGH, EXACT = 1e-3, 1e-9
"""By what share of the penalty's pull a condition may fail: on the way, and in an answer."""
STEPS_AT_ONCE, SPARE_COLUMNS = 10, 150
MOST_FACTORED, MOST_REFACTORED = 3000, 1500
"""Past this many terms, coordinate descent is quicker. The second is for a Hessian that changes."""
LEAST_RATIO = 1e-3
"""No α leaves nothing under a ridge penalty, so its path starts where this L1 ratio's would."""

Judge = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From some steps' columns, their θ and their η to each step's loss."""


class Step(NamedTuple):
    alpha: float
    places: np.ndarray
    theta: np.ndarray


class _Attempt(NamedTuple):
    alphas: np.ndarray
    places: np.ndarray
    thetas: np.ndarray
    pulls: np.ndarray
    losses: np.ndarray
    converged: bool


class Walk:
    """Y is classes × rows, with one class for least squares or for two.

    With few columns, or no lasso term, it is `whole`: it takes every column, and needs no check.
    """

    def __init__(
        self,
        columns: Columns,
        Y: np.ndarray,
        weights: np.ndarray,
        l1_ratio: float,
        *,
        logistic: bool = False,
        judge: Judge | None = None,
    ) -> None:
        self.columns, self.Y, self.weights = (
            columns,
            np.array(Y, float, order="C"),
            np.array(weights, float),
        )
        self.l1_ratio, self.logistic, self.judge = float(l1_ratio), logistic, judge
        self.whole = not l1_ratio or columns.count <= 2 * SPARE_COLUMNS
        self.penalised, self.live = columns.penalised, columns.live
        places = np.flatnonzero(self.live & ~self.penalised)
        self.steps = [Step(np.inf, places, np.zeros((len(Y), len(places))))]
        self.losses: list[float] = []
        self.pull, self.converged, self.failures = np.zeros_like(self.Y), True, 0
        self.promise = np.zeros(columns.count)
        self.floor = 1e-13 * np.sqrt(weights.sum() * (self.Y**2 @ weights).max())

    def theta(self, step: int = -1) -> np.ndarray:
        """Classes × all the terms. Step 0 is that of the free terms alone."""
        theta = np.zeros((len(self.Y), self.columns.count))
        theta[:, self.steps[step].places] = self.steps[step].theta
        return theta

    @property
    def rss(self) -> float:
        """Of least squares, at the last step."""
        return float(
            self.pull[0] ** 2
            @ np.divide(1, self.weights, where=self.weights > 0, out=0 * self.weights)
        )

    def duality_gap(self) -> float:
        """For least squares: a bound on the objective's excess, as a share of Σ w y²."""
        alpha, theta = self.steps[-1].alpha, self.theta()[0, self.penalised]
        g, l1 = self.columns.cross(self.pull)[0, self.penalised], alpha * self.l1_ratio / 2
        l2, share = alpha / 2 - l1, min(1, l1 / max(np.abs(g).max(initial=0), 1e-300))
        penalty = l1 * np.abs(theta).sum() + l2 * theta @ theta / 2
        gap = (1 - share) ** 2 * self.rss / 2 + penalty - share * g @ theta
        if l2 > 0:
            gap = min(
                gap, penalty + (np.maximum(np.abs(g) - l1, 0) ** 2).sum() / (2 * l2) - g @ theta
            )
        return max(2 * gap, 0) / max(self.Y[0] ** 2 @ self.weights, 1e-300)

    def begin(self) -> np.ndarray:
        """Fit the free terms, and give each row's pull."""
        found = self._solve(np.zeros(1), self.steps[0].places, EXACT)
        self.steps[0], self.pull = self.steps[0]._replace(theta=found.thetas[0]), found.pulls[0]
        return self.pull

    def attempt(self, alphas: np.ndarray, tolerance: float) -> _Attempt:
        places = np.flatnonzero(self.live)
        if not self.whole:
            _, before, theta = self.steps[-1]
            held = before[theta.any(axis=0) | ~self.penalised[before]]
            promise, spare = self.promise.copy(), SPARE_COLUMNS + len(held)
            promise[held] = np.inf
            count = len(held) + (spare << self.failures)
            places = places[
                np.sort(np.argpartition(-promise[places], min(count, len(places)) - 1)[:count])
            ]
        return self._solve(alphas[: None if self.whole else STEPS_AT_ONCE], places, tolerance)

    def _solve(self, alphas: np.ndarray, places: np.ndarray, tolerance: float) -> _Attempt:
        is_lasso = self.l1_ratio == 1 and not self.logistic
        most = MOST_FACTORED if is_lasso or tolerance <= EXACT else MOST_REFACTORED
        thetas = np.empty((len(alphas), len(self.Y), len(places)))
        etas, pulls = np.empty((2, len(alphas), *self.Y.shape))
        penalties = np.outer(alphas / 2, [self.l1_ratio, 1 - self.l1_ratio])
        is_large = len(places) * self.Y.shape[1] > SMALL_CELLS
        may_be_sparse = len(places) > 2 * SPARE_COLUMNS and (tolerance > EXACT or is_large)
        block, shifts = self.columns.block(places, may_be_sparse)
        start = np.ascontiguousarray(self.theta()[:, places])
        start[:, -1:] -= start @ shifts[:, None]  # the intercept makes up for columns not centred
        converged = descend(
            block, self.penalised[places].astype(float), self.Y, self.weights,
            self.logistic, penalties, tolerance, self.floor * (1 if alphas.all() else 100), most,
            start, thetas, etas, pulls,
        )  # fmt: skip
        thetas[..., -1:] += thetas @ shifts[:, None]
        losses = self.judge(places, thetas, etas) if self.judge else np.zeros(len(alphas))
        return _Attempt(alphas, places, thetas, pulls, losses, converged)

    def keep(self, tried: _Attempt, slopes: np.ndarray | None, tolerance: float) -> None:
        """The steps before the first at which a column outside the attempt would have entered."""
        count = len(tried.alphas)
        if slopes is not None:
            limits = self._l1(tried.alphas) * (1 + tolerance) + self.floor
            outside = self.live.copy()
            outside[tried.places] = False
            count = _check(slopes.reshape(count, len(self.Y), -1), limits, outside, self.promise)
        self.failures = 0 if count else self.failures + 1
        self.steps += [
            Step(x, tried.places, y)
            for x, y in zip(tried.alphas[:count], tried.thetas, strict=False)
        ]
        self.losses += tried.losses[:count].tolist()
        if count:
            self.pull, self.converged = tried.pulls[count - 1], tried.converged

    def _l1(self, alpha: np.ndarray) -> np.ndarray:
        return alpha * self.l1_ratio / 2


@jit
def _check(slopes: np.ndarray, limits: np.ndarray, outside: np.ndarray, promise: np.ndarray) -> int:
    """How many steps are right. `promise` gets each column's pull in the others and the last right
    one, in proportion to their penalties."""
    count = len(slopes)
    for at in range(len(slopes) - 1, -1, -1):
        wrong = 0
        for own in slopes[at]:
            for j in range(len(own)):
                wrong += outside[j] & (abs(own[j]) > limits[at])
        count = at if wrong else count
    promise.fill(0.0)
    for at in range(max(count - 1, 0), len(slopes)):
        factor = limits[min(count, len(limits) - 1)] / limits[at]
        for own in slopes[at]:
            for j in range(len(own)):
                promise[j] = max(promise[j], factor * abs(own[j]))
    return count


def begin(walks: Sequence[Walk]) -> np.ndarray:
    """Start each, and give the least α at which it keeps no penalised term."""
    slopes = _slopes(walks, [each.begin() for each in walks])
    for each, own in zip(walks, slopes, strict=True):
        each.promise = np.abs(own).max(axis=0) * each.penalised
    tops = np.array(
        [each.promise.max(initial=0) * (each.promise.max(initial=0) > each.floor) for each in walks]
    )
    return 2 * tops / max(walks[0].l1_ratio, LEAST_RATIO)


def _slopes(walks: Sequence[Walk], pulls: list[np.ndarray]) -> list[np.ndarray]:
    """Zᵀ w (y − μ) for each, in one pass if they share their columns."""
    if any(each.columns is not walks[0].columns for each in walks):
        return [each.columns.cross(own) for each, own in zip(walks, pulls, strict=True)]
    return (
        np.split(walks[0].columns.cross(np.vstack(pulls)), np.cumsum(list(map(len, pulls)))[:-1])
        if walks
        else []
    )


def advance(
    walks: Sequence[Walk], alphas: np.ndarray, pool: Pool, tolerance: float = ROUGH
) -> None:
    """Take each of them through these further α, which descend."""
    ends = {each: len(each.steps) + len(alphas) for each in walks}

    def attempt(each: Walk) -> _Attempt:
        return each.attempt(alphas[len(each.steps) - ends[each] :], tolerance)

    while going := [each for each in walks if len(each.steps) < ends[each]]:
        tried = dict(zip(going, Pool(pool.n_jobs).map(attempt, going), strict=True))
        partial = [each for each in going if not each.whole]
        pulls = [np.concatenate(tried[each].pulls) for each in partial]
        slopes = dict(zip(partial, _slopes(partial, pulls), strict=True))
        for each in going:
            each.keep(tried[each], slopes.get(each), tolerance)
        if pool.progress:
            pool.progress(len(alphas) - max(ends[x] - len(x.steps) for x in walks), len(alphas))


def exactly(walk: Walk, alpha: float, top: float) -> Walk:
    """A copy that ends with the answer at this α, reached from the nearest step above it."""
    own = copy.copy(walk)
    own.steps, own.losses = [x for x in walk.steps if x.alpha >= alpha], []
    own.promise, own.whole = walk.promise.copy(), walk.whole or not alpha
    start, stop = min(own.steps[-1].alpha, top), max(alpha, 1e-6 * min(top, own.steps[-1].alpha))
    if start > 1.5 * stop > 0:
        advance([own], np.geomspace(start, stop, int(6 * np.log(start / stop)) + 2)[1:-1], Pool(1))
    advance([own], np.array([alpha]), Pool(1), EXACT)
    return own
