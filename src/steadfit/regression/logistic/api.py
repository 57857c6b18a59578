"""`logistic_regression`"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress, single_threaded_blas
from steadfit.base.errors import ConvergenceWarning
from steadfit.base.options import documented
from steadfit.regression.descent import search
from steadfit.regression.descent.walk import Walk, begin, exactly
from steadfit.regression.logistic.predictor import log_chances
from steadfit.regression.logistic.problem import Problem, Walks, make_problem
from steadfit.regression.logistic.result import LogisticFit
from steadfit.regression.options import LogisticOptions
from steadfit.regression.tuning import Tuning, alpha_grid

SEPARATED, CERTAIN = 1e-3, 1e-8
"""The mean residual at which a path ends, and a probability that only separation gives."""


@documented(LogisticOptions)
@single_threaded_blas
def logistic_regression(
    X: Any,
    y: Any,
    *,
    l1_ratio: float = 0,
    alpha: float | str = "cv",
    alphas: Any = None,
    penalty: str = "variance",
    unpenalised: Any = (),
    intercept: bool = True,
    sample_weight: Any = None,
    frequency_weights: bool = False,
    subject: Any = None,
    incomplete: str = "refuse",
    folds: int = 10,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> LogisticFit:
    """Minimise the deviance + α (r ‖θ‖₁ + (1 − r) ‖θ‖² / 2), where r is `l1_ratio`.

    θ holds the coefficients of standardised columns, so α is 2n times glmnet's λ. Of two classes,
    `coef` is for the later in sort order; of more, it has a column for each. Weights are scaled to
    a mean of 1, unless they count rows. Rows that share a `subject` share a fold.
    """
    options, pool = LogisticOptions.among(locals()), Pool(n_jobs, client, progress)
    problem = make_problem(X, y, sample_weight, subject, options, pool)
    walks, notes, held_out = Walks(problem, options.l1_ratio), problem.notes, None
    (top,) = begin([full := walks.without()])
    if isinstance(options.alpha, float):
        tuned = Tuning("given", np.array([options.alpha]))
    else:
        options = replace(options, folds=problem.fold_count(options.folds))
        tuned, held_out = cross_validate(walks, full, top, options, pool)
        notes += () if alphas is None else tuned.edge_notes()
    end = exactly(full, tuned.alpha[0], top)
    slopes, intercepts = walks.coefficients(end.theta())
    fitted = log_chances(walks.eta(end), axis=1)
    if not end.converged:
        notes += ("The fit has not converged.",)
        warnings.warn(notes[-1], ConvergenceWarning, stacklevel=2)
    if not tuned.alpha[0] or problem.columns.free.any():
        notes += _separation(
            problem, log_chances(walks.eta(end, 0 if tuned.alpha[0] else -1), axis=1)
        )
    is_binary = len(problem.classes) == 2
    return LogisticFit(
        problem=replace(problem, columns=replace(problem.columns, pool=Pool(n_jobs))),
        coef=slopes[:, 0] if is_binary else slopes,
        intercept=float(intercepts[0]) if is_binary else intercepts - intercepts.mean(),
        tuning=tuned,
        fitted=fitted,
        left_out=held_out,
        options=options,
        notes=notes,
    )


def cross_validate(
    walks: Walks, full: Walk, top: float, options: LogisticOptions, pool: Pool
) -> tuple[Tuning, np.ndarray]:
    """The search, and each row's log probabilities at the best α with its fold left out."""
    problem, given = walks.problem, options.alphas is not None
    fold = problem.folds(options.folds, options.seed)
    begin(folds := [walks.without(fold == index) for index in range(options.folds)])
    grid = (
        alpha_grid(options.alphas)[::-1]
        if given
        else search.default_grid(np.array([top]), problem.is_wide)
    )

    def may_extend() -> bool:
        return not given and np.abs(full.pull).sum() > SEPARATED * problem.precisions.sum()

    grid, losses = search.cross_validate([full], [folds], grid, pool, may_extend)
    losses, best = losses / problem.precisions.sum(), int(losses.argmin())
    held_out = np.full((len(fold), len(problem.classes)), np.nan)
    for index, walk in enumerate(folds):
        held_out[fold == index] = log_chances(walks.eta(walk, -1 - best)[fold == index], axis=1)
    return Tuning("deviance", grid[[best]], grid, losses, losses[best]), held_out


def _separation(problem: Problem, unpenalised: np.ndarray) -> tuple[str, ...]:
    if np.exp(unpenalised[problem.precisions > 0]).min() > CERTAIN:
        return ()
    return (
        "Columns with no penalty separate the classes, wholly or in part. Their coefficients "
        "stopped where the fit no longer changed, so only their signs mean anything. Penalise "
        "them.",
    )
