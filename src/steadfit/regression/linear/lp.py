"""Lp regression: the lasso, ridge, and everything between and beyond."""

import warnings
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.errors import ConvergenceWarning, InputError
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import leave_out, lp, tuning
from steadfit.regression.linear.algebra.spectrum import Spectrum
from steadfit.regression.linear.problem import Problem, make_problem
from steadfit.regression.linear.results.lp import LpFit
from steadfit.regression.linear.results.tuning import Tuning

LARGEST_P = 20
WIDEST_GAP = 1e-7


def lp_regression(
    X: Any,
    y: Any,
    *,
    p: float = 1,
    alpha: float | None = None,
    bound: float | None = None,
    alphas: Any = None,
    penalty: Any = "variance",
    unpenalised: Any = (),
    prior_mean: Any = None,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
    folds: int = 10,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> LpFit:
    """Minimise (y − Xb)'V⁻¹(y − Xb) + α Σ|θ_j|^p, or that loss subject to ‖θ‖_p ≤ bound.

    θ_j = √D_jj (b_j − γ_j), so by default θ holds the coefficients of standardised columns. p = 1
    is the lasso, where glmnet's λ is α / 2n, and p = 2 is ridge. With neither α nor a bound, α is
    chosen by k-fold cross-validation, among `alphas` if they are given. The other options are
    those of `ridge`, but `penalty` cannot be a full matrix.
    """
    p = checks.number("p", p)
    if p < 1:
        raise InputError(f"p must be 1 or more, not {p:g}: below 1 the penalty is not convex.")
    if p > LARGEST_P:
        raise InputError(f"p can be at most {LARGEST_P}, not {p:g}.")
    options = {"alpha": alpha, "bound": bound, "alphas": alphas}
    if len(given := [name for name, value in options.items() if value is not None]) > 1:
        raise InputError(f"Give {given[0]} or {given[1]}, not both.")
    problem = make_problem(
        X,
        y,
        intercept=intercept,
        sample_weight=sample_weight,
        error_cov=error_cov,
        penalty=penalty,
        unpenalised=unpenalised,
        prior_mean=prior_mean,
        pool=Pool(n_jobs, client, progress),
    )
    spectrum, notes = problem.held, problem.notes
    if not spectrum.penalty.is_diagonal:
        raise InputError("An Lp penalty has one weight a column. Give a vector, not a matrix.")
    parts = lp.problems(spectrum, p)
    if bound is not None:
        thetas, found = zip(
            *(part.within(checks.number("bound", bound)) for part in parts), strict=True
        )
        tuned = Tuning("bound", np.array(found))
        notes += () if tuned.alpha.all() else ("Least squares already meets the bound.",)
    else:
        if alpha is not None:
            tuned = Tuning("given", np.full(len(parts), checks.number("alpha", alpha, zero=True)))
        else:
            tuned = _cross_validate(problem, parts, alphas, folds, seed)
            options |= {"folds": folds, "seed": seed}
            notes += () if alphas is None else tuned.edge_notes()
        thetas = tuple(part.path(tuned.alpha[[k]])[:, 0] for k, part in enumerate(parts))
    gaps = np.array([part.gap(thetas[k], tuned.alpha[k]) for k, part in enumerate(parts)])
    if not gaps.max() <= WIDEST_GAP:
        notes += (f"The fit has not converged: its duality gap is {gaps.max():.1e}.",)
        warnings.warn(notes[-1], ConvergenceWarning, stacklevel=2)
    options |= {"p": p, "penalty": penalty, "unpenalised": unpenalised, "prior_mean": prior_mean}
    return LpFit(
        **problem.estimates(spectrum.lift(np.column_stack(thetas), spectrum.z)),
        p=p,
        tuning=tuned,
        gaps=gaps,
        settings=checks.recorded(options) | problem.settings,
        notes=notes,
    )


def _cross_validate(
    problem: Problem, parts: list[lp.LpProblem], alphas: Any, folds: int, seed: int
) -> Tuning:
    grid = lp.default_grid(problem.held, parts) if alphas is None else checks.alpha_grid(alphas)

    def path(trained: Spectrum, target: int) -> np.ndarray:
        return lp.coefficient_path(trained, parts[0].p, grid, target)

    folds = checks.fold_count(folds, problem.design.rows)
    errors = leave_out.fold_errors(problem.design, problem.spectrum, path, folds, seed)
    alpha, score = tuning.least(grid, errors, refine=False)
    return Tuning("kfold", alpha, grid, errors, score)
