"""Linear quantile regression."""

from functools import partial
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.errors import InputError, check_choice, proportion
from steadfit.base.words import counted
from steadfit.regression.quantile.exact import solve
from steadfit.regression.quantile.inference import METHODS
from steadfit.regression.quantile.problem import Problem, make_problem
from steadfit.regression.quantile.result import QuantileRegression

MOST_LEVELS = 999


def quantile_regression(
    X: Any,
    y: Any,
    *,
    tau: Any = 0.5,
    intercept: bool = True,
    sample_weight: Any = None,
    frequency_weights: bool = False,
    se: str = "nid",
    confidence: float = 0.95,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> QuantileRegression:
    """Minimise Σ w ρ(y − a − x'b) exactly, where ρ(r) = r (τ − 1[r < 0]).

    `tau` is one level, or several: `coef`, `std_errors` and predictions then have a column for
    each, in the order given. `sample_weight` holds sampling weights, or with `frequency_weights`
    how often each row occurred; only the standard errors differ. `se` is "nid" (from fits at two
    nearby levels) or "ker" (from a kernel on the residuals); both allow for unequal spread.
    """
    problem = make_problem(X, y, bool(intercept), sample_weight, bool(frequency_weights))
    if len(problem.y) < len(problem.terms):
        raise InputError(
            f"The model has {counted(len(problem.terms), 'coefficient')} and the data only "
            f"{counted(len(problem.y), 'row')}. Keep fewer columns: steadfit.screen ranks them."
        )
    return fit(problem, tau, se, confidence, Pool(n_jobs, client, progress))


def fit(problem: Problem, tau: Any, se: str, confidence: float, pool: Pool) -> QuantileRegression:
    """With more columns than rows, this keeps the first columns and fits every row exactly."""
    check_choice("se", se, METHODS)
    taus = [proportion("tau", level, 0.5) for level in np.ravel(np.asarray(tau, dtype=object))]
    if not 0 < len(taus) <= MOST_LEVELS or len(set(taus)) < len(taus):
        raise InputError(f"tau takes 1 to {MOST_LEVELS} different levels, such as [0.25, 0.75].")
    settings = {
        "tau": taus if np.ndim(tau) else taus[0],
        "intercept": problem.intercept,
        "se": se,
        "confidence": proportion("confidence", confidence, 0.95),
        "weighted": bool(problem.mean_weight != 1 or (problem.weights != 1).any()),
        "frequency_weights": problem.counts,
    }
    solutions = pool.map(partial(solve, problem.whitened.design, problem.y, problem.weights), taus)
    return QuantileRegression(
        problem=problem, solutions=np.array(solutions).T, settings=settings, notes=problem.notes
    )
