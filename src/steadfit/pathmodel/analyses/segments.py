"""Hidden segments (FIMIX): groups of rows that have paths of their own. It is exploratory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import xlogy

from steadfit.base.blocks import Pool
from steadfit.base.columns import row_names
from steadfit.base.errors import InputError
from steadfit.base.section import Section
from steadfit.base.seeds import stream
from steadfit.base.table import Table, flag
from steadfit.pathmodel.engine.equations import packed
from steadfit.pathmodel.engine.look_alikes import LookAlikes
from steadfit.pathmodel.engine.mixture import climb
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitting import products_of
from steadfit.pathmodel.resampling import SEGMENTS
from steadfit.stats import intervals

LEAST_SHARE, LEAST_VARIANCE, LEAST_ENTROPY = 0.05, 0.01, 0.5
ROUGH, FINE, SAME = 1e-4, 1e-10, 0.05
"""Starts climb until ln L gains under ROUGH, and the best goes on. Any within SAME reach it."""
MOST_STEPS, LOOK_ALIKES = 20_000, 39
INTERCEPT, VARIANCE = "(intercept)", "(residual variance)"
CAPTIONS = {
    "segment_criteria": "Lower criteria are better, and an entropy over 0.5 means separable "
    "segments. Skewed ratings alone make the criteria ask for several. So BIC’s choice, if "
    "separable, has a p-value against simulated data of one population with the same answers and "
    "correlations.",
    "segment_paths": "Each segment’s regressions on the pooled, uncorrected scores, largest first.",
    "segment_members": "Each row’s likeliest segment, in the solution of several with the lowest "
    "BIC.",
}


class Solution(NamedTuple):
    log_likelihood: float
    members: np.ndarray
    coefficients: np.ndarray


@dataclass(frozen=True, eq=False)
class Mixture:
    """As `engine.mixture.climb` takes it."""

    Y: np.ndarray
    weights: np.ndarray
    equations: np.ndarray
    seed: int

    @property
    def size(self) -> float:
        """How many times a usual sample it is. Tolerances grow with it, as ln L does."""
        return max(1, len(self.weights) / 300)

    def shares(self, members: np.ndarray) -> np.ndarray:
        return members @ self.weights / self.weights.sum()

    def climbed(self, members: np.ndarray, tolerance: float) -> Solution:
        """With an ln L of −∞ if a segment is too small, or fits its rows too exactly."""
        found = np.zeros((len(members), *self.equations.shape))
        tolerance *= self.size
        reached = climb(self.Y, self.weights, self.equations, members, tolerance, MOST_STEPS, found)
        sound = np.isfinite(reached) and self.shares(members).min() >= LEAST_SHARE
        sound = sound and (len(members) == 1 or found[..., -1].min() >= LEAST_VARIANCE)
        return Solution(reached if sound else -np.inf, members, found)

    def started(self, start: tuple[int, int]) -> Solution:
        """From random memberships. `start` is the number of segments, and which try this is."""
        drawn = stream(self.seed, SEGMENTS, *start).dirichlet(np.ones(start[0]), len(self.weights))
        return self.climbed(drawn.T.copy(), ROUGH)

    def best(self, count: int, starts: int, pool: Pool) -> tuple[Solution, int]:
        """And how many starts reached it."""
        tries = pool.map(self.started, [(count, at) for at in range(starts if count > 1 else 1)])
        tries.sort(key=lambda each: -each.log_likelihood)
        for rough in (each for each in tries if each.log_likelihood > -np.inf):
            if (fine := self.climbed(rough.members, FINE)).log_likelihood > -np.inf:
                order = np.argsort(-self.shares(fine.members))
                near = sum(
                    abs(x.log_likelihood - rough.log_likelihood) < SAME * self.size for x in tries
                )
                return Solution(
                    fine.log_likelihood, fine.members[order], fine.coefficients[order]
                ), near
        return Solution(np.nan, *tries[0][1:]), 0


def section(whole: Fitted, most: int, starts: int, pool: Pool) -> Section:
    fitted = whole.by_least_squares
    if not fitted.design.written_edges:
        raise InputError("Segments differ in their paths, and this model has none.")
    scores, answered = fitted.answered_scores(fitted.design.linked)
    mixture = _mixture(fitted, scores, answered)
    found = [
        mixture.best(count, starts, pool.stage(count - 1, most)) for count in range(1, most + 1)
    ]
    if not found[0][1]:
        raise InputError("Segments cannot be sought, as an equation fits exactly or is collinear.")
    criteria = pd.DataFrame([_criteria(mixture, *each) for each in found])
    criteria["flag"] = flag(
        (criteria["starts"].to_numpy() == 0, "every start collapsed"),
        (criteria["entropy"].to_numpy() < LEAST_ENTROPY, f"entropy below {LEAST_ENTROPY}"),
        ((criteria["starts"] == 1).to_numpy() & (criteria["segments"] > 1), "one start only"),
    )
    best = int(criteria["bic"].idxmin())
    if best and criteria["entropy"][best] >= LEAST_ENTROPY:
        gain = criteria["log_likelihood"][best] - criteria["log_likelihood"][0]
        null = _gains_in_one_population(fitted, answered, best + 1, starts, pool)
        p_value = intervals.exceedance(np.array(gain), null)
        criteria.insert(
            criteria.shape[1] - 1, "p_value", np.where(criteria.index == best, p_value, np.nan)
        )
    several = [solution for solution, near in found[1:] if near]
    paths = pd.DataFrame([row for each in several for row in _paths(fitted, mixture, each)])
    tables = whole.tables({"segment_criteria": criteria, "segment_paths": paths}, CAPTIONS)
    if several:
        members = found[criteria["bic"][1:].idxmin()][0].members
        places = np.flatnonzero(fitted.kept)[answered]
        columns = {"segment": members.argmax(axis=0) + 1, "probability": members.max(axis=0)}
        frame = pd.DataFrame({"row": row_names(whole.rows, places)} | columns)
        tables.append(Table("segment_members", CAPTIONS["segment_members"], frame, per_row=True))
    method = (
        f"Up to {most} hidden segments were explored by FIMIX-PLS (Hahn et al., 2002) from "
        f"{starts} random starts each, without any solution that had a share under "
        f"{LEAST_SHARE:.0%} or a residual variance under {LEAST_VARIANCE}."
    )
    return Section(tables, [_finding(criteria)], [method])


def _mixture(fitted: Fitted, scores: np.ndarray, answered: np.ndarray) -> Mixture:
    """The scores have the divisor n − 1, as in other programs."""
    design = fitted.design
    scores = scores[answered] * np.sqrt(1 - 1 / fitted.fit.size)
    Y = np.column_stack([scores, products_of(design, scores), np.ones(len(scores))]).T.copy()
    rows = [
        [target, *design.equations[target][1], len(Y) - 1]
        for target in sorted(design.written_targets)
    ]
    weights = fitted.fit.fitter.row_weights[answered]
    return Mixture(Y, weights, packed(rows), fitted.options.seed)


def _gains_in_one_population(
    fitted: Fitted, answered: np.ndarray, count: int, starts: int, pool: Pool
) -> np.ndarray:
    """What so many segments add to ln L in look-alikes of the data. Their ceilings add much."""
    fit, p = fitted.fit, len(fitted.design.items)
    R, generator = fit.estimates.correlation[0, 0, :p, :p], stream(fitted.options.seed, SEGMENTS)
    source = LookAlikes(fit.fitter.values[answered], R, generator)
    scores, mixtures = np.zeros((len(answered), len(fitted.design.constructs))), []
    for _ in range(LOOK_ALIKES):
        scores[answered] = fit.scores(source.drawn(generator))[0]
        mixtures.append(_mixture(fitted, scores, answered))
    return np.array(pool.map(partial(_gain, count, starts), mixtures))


def _gain(count: int, starts: int, mixture: Mixture) -> float:
    """NaN if every start collapses, since the data's own did not."""
    one, several = (mixture.best(k, starts, Pool(1))[0].log_likelihood for k in (1, count))
    return several - one


def _criteria(mixture: Mixture, solution: Solution, near: int) -> dict[str, Any]:
    """−2 ln L + cQ for Q parameters, and the entropy 1 + Σ w ln w / (n ln K)."""
    (log_likelihood, members, _), n = solution, mixture.weights.sum()
    K, is_mixture = len(members), len(members) > 1 and near
    parameters = K - 1 + K * int((mixture.equations[:, 0] + 1).sum())
    prices = {
        "aic": 2,
        "aic3": 3,
        "aic4": 4,
        "bic": np.log(n),
        "caic": np.log(n) + 1,
        "mdl5": 5 * np.log(n),
    }
    doubt = xlogy(members, members).sum(axis=0) @ mixture.weights if is_mixture else np.nan
    return {
        "segments": K,
        "log_likelihood": log_likelihood,
        "parameters": parameters,
        **{name: price * parameters - 2 * log_likelihood for name, price in prices.items()},
        "entropy": 1 + doubt / (n * np.log(max(K, 2))),
        "starts": near,
    }


def _paths(fitted: Fitted, mixture: Mixture, solution: Solution) -> Iterator[dict[str, Any]]:
    names, shares = [*fitted.design.regressors, INTERCEPT], mixture.shares(solution.members)
    for segment, (share, coefficients) in enumerate(
        zip(shares, solution.coefficients, strict=True), 1
    ):
        for (count, target, *sources), own in zip(mixture.equations, coefficients, strict=True):
            values = {names[k]: x for k, x in zip(sources[:count], own, strict=False)}
            for source, estimate in (values | {VARIANCE: own[-1]}).items():
                labels = {"segments": len(shares), "segment": segment, "source": source}
                yield labels | {"target": names[target], "estimate": estimate, "share": share}


def _finding(criteria: pd.DataFrame) -> str:
    best = criteria.loc[criteria["bic"].idxmin()]
    if best["segments"] == 1:
        return "BIC finds no hidden segments."
    text = f"BIC prefers {best['segments']} hidden segments"
    if best["entropy"] < LEAST_ENTROPY:
        return f"{text}, but they overlap too much to be used (entropy {best['entropy']:.2f})."
    text += f" (entropy {best['entropy']:.2f})"
    if not best["p_value"] <= 0.05:
        return f"{text}, but one population with such skewed or tied answers gives as much."
    return (
        f"{text}, which fit better than skewed or tied answers would explain. This is exploratory: "
        "look for a trait that tells them apart."
    )
