"""`steadfit.screen`"""

from dataclasses import replace
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.features import as_features
from steadfit.base.options import documented
from steadfit.base.words import counted
from steadfit.screening.iterations import MARGINAL
from steadfit.screening.options import ScreenOptions
from steadfit.screening.outcomes import make_outcome
from steadfit.screening.problem import Problem, make_problem
from steadfit.screening.result import Screening
from steadfit.screening.significance.permutation import Significance


@documented(ScreenOptions)
def screen(
    X: Any,
    y: Any,
    *,
    method: str = "ad-rerank",
    keep: int | None = None,
    ties: str = "symmetric",
    fdr: float | None = None,
    covariates: Any = None,
    slices: int | None = None,
    step: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Screening:
    """Find the columns of X that separate the classes in y.

    X: an array, DataFrame, sparse matrix, memory map, zarr or Dask array. NaN is missing.
    covariates: columns to adjust for, such as batch and age.
    """
    options, features = ScreenOptions.among(locals()), as_features(X)
    problem = make_problem(features, make_outcome(features, y, options), options, covariates)
    return solve(problem, Pool(n_jobs, client, progress), options.fdr)


def solve(problem: Problem, pool: Pool, fdr: float | None = None) -> Screening:
    columns = problem.columns(problem.outcome.rows)
    selected, rounds, scores, incomplete = problem.select(columns, pool)
    significance = Significance(columns, scores, replace(pool, progress=None))
    options, notes = problem.options, problem.notes
    if fdr is None:
        options = replace(options, keep=problem.keep)
    else:
        selected = np.flatnonzero(significance.q_values <= fdr)
        selected = selected[np.lexsort((-scores[selected], significance.p_values[selected]))]
        rounds = np.full(len(selected), MARGINAL)
    if incomplete:
        notes += (
            f"{counted(incomplete, 'column')} had missing cells. Each was scored on its observed "
            "rows, and put on the same null scale as the others.",
        )
    return Screening(
        kept=selected,
        rounds=rounds,
        marginal=scores,
        problem=problem,
        significance=significance,
        fdr=fdr,
        options=options,
        notes=notes,
    )
