"""Lp regression: the lasso, ridge, and everything between and beyond."""

import warnings
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.checks import check_one_of
from steadfit.base.errors import ConvergenceWarning, InputError
from steadfit.base.options import documented
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import leave_out, lp, tuning
from steadfit.regression.linear.algebra.spectrum import Spectrum
from steadfit.regression.linear.problem import Problem, make_problem
from steadfit.regression.linear.results.lp import LpFit
from steadfit.regression.linear.results.tuning import Tuning
from steadfit.regression.options import LpOptions

WIDEST_GAP = 1e-7


@documented(LpOptions)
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
    chosen by k-fold cross-validation, among `alphas` if they are given.
    """
    options, pool = LpOptions.among(locals()), Pool(n_jobs, client, progress)
    alpha, bound, p = None if options.alpha == "kfold" else alpha, options.bound, float(options.p)
    check_one_of(alpha=alpha, bound=bound, alphas=alphas)
    problem = make_problem(X, y, vars(options), sample_weight, error_cov, pool)
    spectrum, notes = problem.held, problem.notes
    if not spectrum.penalty.is_diagonal:
        raise InputError("An Lp penalty has one weight a column. Give a vector, not a matrix.")
    parts = lp.problems(spectrum, p)
    if bound is not None:
        thetas, found = zip(*(part.within(bound) for part in parts), strict=True)
        tuned = Tuning("bound", np.array(found))
        notes += () if tuned.alpha.all() else ("Least squares already meets the bound.",)
    else:
        if alpha is not None:
            tuned = Tuning("given", np.full(len(parts), options.alpha))
        else:
            tuned = _cross_validate(problem, parts, alphas, folds, seed)
            notes += () if alphas is None else tuned.edge_notes()
        thetas = tuple(part.path(tuned.alpha[[k]])[:, 0] for k, part in enumerate(parts))
    gaps = np.array([part.gap(thetas[k], tuned.alpha[k]) for k, part in enumerate(parts)])
    if not gaps.max() <= WIDEST_GAP:
        notes += (f"The fit has not converged: its duality gap is {gaps.max():.1e}.",)
        warnings.warn(notes[-1], ConvergenceWarning, stacklevel=2)
    return LpFit(
        **problem.estimates(spectrum.lift(np.column_stack(thetas), spectrum.z)),
        tuning=tuned,
        gaps=gaps,
        options=options,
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
