"""`steadfit.screen`"""

from dataclasses import replace
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.options import documented
from steadfit.base.words import counted
from steadfit.screening.evidence import Evidence
from steadfit.screening.iterations import MARGINAL
from steadfit.screening.options import ScreenOptions
from steadfit.screening.problem import Problem, make_problem
from steadfit.screening.result import Screening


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
    subject: Any = None,
    event: Any = None,
    slices: int | None = None,
    depth: bool | str = "auto",
    scale: str = "auto",
    step: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Screening:
    """Find the columns of X that go with y: classes, a measurement, or a survival time.

    X: an array, DataFrame, sparse matrix, memory map, zarr or Dask array. NaN is missing.
    covariates: columns to adjust for, such as batch and age.
    subject: an ID for each row, for pairs or repeated measures.
    event: y is then a time, and 0 here means that it was censored.
    """
    options = ScreenOptions.among(locals())
    problem = make_problem(X, y, options, covariates, subject, event)
    return solve(problem, Pool(n_jobs, client, progress), options.fdr)


def solve(problem: Problem, pool: Pool, fdr: float | None = None) -> Screening:
    columns = problem.columns(problem.outcome.rows)
    selection = problem.select(columns, pool)
    evidence = Evidence(problem, columns, selection.marginal, replace(pool, progress=None))
    options, notes = problem.options, problem.notes
    if fdr is None:
        options = replace(options, keep=problem.keep)
    else:
        kept = evidence.strongest(np.flatnonzero(evidence.q_values <= fdr))
        selection = selection._replace(columns=kept, rounds=np.full(len(kept), MARGINAL))
    if incomplete := selection.marginal.incomplete:
        notes += (
            f"{counted(incomplete, 'column')} had missing cells. Each was scored on its observed "
            "rows, and put on the same null scale as the others.",
        )
    return Screening(selection=selection, evidence=evidence, fdr=fdr, options=options, notes=notes)
