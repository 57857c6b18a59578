"""Lp regression: the lasso, ridge, and everything between and beyond."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress, single_threaded_blas
from steadfit.base.checks import check_one_of
from steadfit.base.options import documented
from steadfit.base.words import brief
from steadfit.regression.linear.algebra import leave_out, lp, tuning
from steadfit.regression.linear.algebra.spectrum import Spectrum
from steadfit.regression.linear.problem import Problem, make_problem
from steadfit.regression.linear.solved import SolvedFit, by_the_path_solver, refuse_matrix, solved
from steadfit.regression.options import LpOptions
from steadfit.regression.tuning import Tuning, alpha_grid


class LpFit(SolvedFit):
    """The estimator is not linear, and has no standard errors."""

    title = "Lp regression"
    about_fit = (
        "The penalty α, and the Lp norm of the scaled coefficients. The duality gap bounds "
        "how far the fit is from exact."
    )

    options: LpOptions

    @property
    def p(self) -> float:
        return float(self.options.p)

    @cached_property
    def _norms(self) -> np.ndarray:
        scale = self.problem.spectrum.penalty.transform
        shifts = (self.slopes - self.problem.prior_mean)[scale > 0] / scale[scale > 0, None]
        return np.array([lp.norm(theta, self.p) for theta in shifts.T])

    @property
    def norm(self) -> Any:
        """‖θ‖_p: the bound that gives this same fit."""
        return self.problem.shaped(self._norms)

    @cached_property
    def alphas(self) -> np.ndarray:
        if len(self.tuning.alphas):
            return self.tuning.alphas
        return (
            self._net(1).grid[::-1] if self.p == 1 else lp.default_grid(self.problem.held, self.p)
        )

    def _shifts(self, grid: np.ndarray, target: int) -> np.ndarray:
        if self.p == 1:
            return self._net(1).path(grid, target)
        return lp.coefficient_path(self.problem.held, self.p, grid, target)

    def _own_columns(self) -> dict[str, Any]:
        columns = {"power": self.p, "alpha": self.tuning.alpha, "norm": self._norms}
        columns |= {"predictors_kept": self._moved} if self.p == 1 else {}
        return columns | self._error_columns() | {"duality_gap": self.gaps}

    @property
    def _name(self) -> str:
        return "the lasso" if self.p == 1 else f"an Lp penalty with p = {self.p:g}"

    def _outcome(self, target: int) -> list[str]:
        effect = (
            self._kept(target) if self.p == 1 else f"leaves a norm of {brief(self._norms[target])}"
        )
        return self._told(target, self._name, effect)

    def _method(self) -> str:
        source = "Tibshirani, 1996" if self.p == 1 else "Frank and Friedman, 1993"
        return f"least squares with {self._name} ({source}){self._shrinking()}."


@documented(LpOptions)
@single_threaded_blas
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
    subject: Any = None,
    incomplete: str = "refuse",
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
    problem = make_problem(X, y, vars(options), sample_weight, error_cov, pool, subject)
    refuse_matrix(problem)
    if p == 1 and bound is None:
        return LpFit(**by_the_path_solver(problem, 1, options))
    spectrum, notes = problem.held, problem.notes
    parts = lp.problems(spectrum, p)
    if bound is not None:
        thetas, found = zip(*(part.within(bound) for part in parts), strict=True)
        tuned = Tuning("bound", np.array(found))
        notes += () if tuned.alpha.all() else ("Least squares already meets the bound.",)
    else:
        if alpha is not None:
            tuned = Tuning("given", np.full(len(parts), options.alpha))
        else:
            options = replace(options, folds=problem.fold_count(folds))
            tuned = _cross_validate(problem, options)
            notes += () if alphas is None else tuned.edge_notes()
        thetas = tuple(part.path(tuned.alpha[[k]])[:, 0] for k, part in enumerate(parts))
    gaps = np.array([part.gap(thetas[k], tuned.alpha[k]) for k, part in enumerate(parts)])
    rss = spectrum.rss + [
        ((x.z - x.A @ theta) ** 2).sum() for x, theta in zip(parts, thetas, strict=True)
    ]
    shift = spectrum.lift(np.column_stack(thetas), spectrum.z)
    return LpFit(**solved(problem, shift, rss, gaps, notes), tuning=tuned, options=options)


def _cross_validate(problem: Problem, options: LpOptions) -> Tuning:
    p, alphas = float(options.p), options.alphas
    grid = lp.default_grid(problem.held, p) if alphas is None else alpha_grid(alphas)

    def path(trained: Spectrum, target: int) -> np.ndarray:
        return lp.coefficient_path(trained, p, grid, target)

    fold = problem.folds(options.folds, options.seed)
    errors = leave_out.fold_errors(problem.design, problem.spectrum, path, fold)
    alpha, score = tuning.least(grid, errors, refine=False)
    return Tuning("kfold", alpha, grid, errors, score)
