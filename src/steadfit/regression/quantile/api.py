"""Linear quantile regression."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.errors import InputError
from steadfit.base.options import documented
from steadfit.base.words import counted
from steadfit.regression.gaps import settled
from steadfit.regression.options import QuantileOptions
from steadfit.regression.quantile.exact import solve
from steadfit.regression.quantile.problem import Problem, make_problem
from steadfit.regression.quantile.result import QuantileRegression

MOST_LEVELS = 999


@documented(QuantileOptions)
def quantile_regression(
    X: Any,
    y: Any,
    *,
    tau: Any = 0.5,
    intercept: bool = True,
    sample_weight: Any = None,
    frequency_weights: bool = False,
    se: str = "auto",
    jitter: bool | str = "auto",
    incomplete: str = "refuse",
    confidence: float = 0.95,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> QuantileRegression:
    """Minimise Σ w ρ(y − a − x'b) exactly, where ρ(r) = r (τ − 1[r < 0]).

    `tau` is one level, or several: `coef`, `std_errors` and predictions then have a column for
    each, in the order given. `sample_weight` holds sampling weights, or with `frequency_weights`
    how often each row occurred; only the standard errors differ. Ratings, counts and other coarse
    responses are spread over their steps first, unless `jitter` is False.
    """
    options, pool = QuantileOptions.among(locals()), Pool(n_jobs, client, progress)
    X, y, sample_weight = settled(X, y, options.incomplete, pool, sample_weight)
    problem = make_problem(X, y, sample_weight, options)
    if len(problem.y) < len(problem.whitened.back):
        raise InputError(
            f"The model has {counted(len(problem.terms), 'coefficient')} and the data only "
            f"{counted(len(problem.y), 'row')}. Keep fewer columns: steadfit.screen ranks them."
        )
    return solve_levels(problem, options, pool)


def solve_levels(problem: Problem, options: QuantileOptions, pool: Pool) -> QuantileRegression:
    """With more columns than rows, this keeps the first columns and fits every row exactly."""
    taus = options.tau if isinstance(options.tau, Sequence) else [options.tau]
    if not 0 < len(taus) <= MOST_LEVELS or len(set(taus)) < len(taus):
        raise InputError(f"`tau` takes 1 to {MOST_LEVELS} different levels, such as [0.25, 0.75].")
    solutions = pool.map(
        partial(_solve_draws, problem.whitened.design, problem.draws, problem.w), taus
    )
    return QuantileRegression.of(problem, np.stack(solutions, axis=2), options)


def _solve_draws(design: np.ndarray, draws: np.ndarray, w: np.ndarray, tau: float) -> np.ndarray:
    return np.array([solve(design, y, w, tau) for y in draws])
