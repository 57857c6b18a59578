"""`steadfit.screen`"""

from dataclasses import replace
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.errors import InputError, proportion
from steadfit.base.words import counted
from steadfit.screening.iterations import MARGINAL
from steadfit.screening.problem import Problem, make_problem
from steadfit.screening.result import Screening
from steadfit.screening.significance.permutation import Significance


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
    method: an index (mv, ad or ks) and an iteration (sis, isis or rerank), joined by "-".
    keep: how many columns to keep; ⌊n / ln n⌋ by default.
    ties: "symmetric" scores x and −x alike; "right" is the published rule.
    fdr: keep instead every column whose marginal q-value is at most this.
    covariates: columns to adjust for, such as batch and age.
    slices: cut a continuous y into this many classes of equal size.
    step: how many columns each round of isis adds.
    """
    if fdr is not None:
        fdr = proportion("fdr", fdr, 0.05)
        if keep is not None:
            raise InputError("Give keep or fdr, not both: each decides how many features are kept.")
    problem = make_problem(
        X,
        y,
        method=method,
        keep=keep,
        ties=ties,
        step=step,
        slices=slices,
        covariates=covariates,
        seed=seed,
    )
    if fdr is not None:  # p-values describe marginal scores only
        marginal = {"method": method.partition("-")[0] + "-sis", "fdr": fdr}
        problem = replace(problem, settings=problem.settings | marginal)
    return solve(problem, Pool(n_jobs, client, progress))


def solve(problem: Problem, pool: Pool) -> Screening:
    columns = problem.columns(problem.labelled)
    selected, rounds, scores, incomplete = problem.select(columns, pool)
    significance = Significance(columns, scores, replace(pool, progress=None))
    settings, notes = problem.settings, problem.notes
    if "fdr" in settings:
        selected = np.flatnonzero(significance.q_values <= settings["fdr"])
        selected = selected[np.lexsort((-scores[selected], significance.p_values[selected]))]
        rounds, settings = np.full(len(selected), MARGINAL), settings | {"keep": None}
    if incomplete:
        notes += (
            f"{counted(incomplete, 'column')} had missing cells. Each was scored on its observed "
            "rows, and put on the same null scale as the others.",
        )
    return Screening(
        selected=selected,
        rounds=rounds,
        scores=scores,
        problem=problem,
        significance=significance,
        settings=settings,
        notes=notes,
    )
