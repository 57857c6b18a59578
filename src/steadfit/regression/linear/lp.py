"""Lp regression: the lasso, ridge, and everything between and beyond."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.checks import check_one_of
from steadfit.base.errors import ConvergenceWarning, InputError
from steadfit.base.options import documented
from steadfit.base.table import Table
from steadfit.base.words import brief
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import leave_out, lp, tuning
from steadfit.regression.linear.algebra.spectrum import Spectrum
from steadfit.regression.linear.penalised import PenalisedFit
from steadfit.regression.linear.problem import Problem, make_problem
from steadfit.regression.linear.result import STANDARDISED
from steadfit.regression.options import LpOptions
from steadfit.regression.tuning import CHOSEN_BY, Tuning
from steadfit.stats.folds import fold_count

WIDEST_GAP = 1e-7


class LpFit(PenalisedFit):
    """The estimator is not linear, and has no standard errors."""

    title = "Lp regression"
    about_coefficients = f"Shrunken estimates, which have no standard errors. {STANDARDISED}"
    about_fit = (
        "The penalty α, and the Lp norm of the scaled coefficients. The duality gap bounds "
        "how far the fit is from exact."
    )

    options: LpOptions
    gaps: np.ndarray

    @property
    def p(self) -> float:
        return float(self.options.p)

    @property
    def gap(self) -> Any:
        """The duality gap, as a share of the sum of squares that could be explained."""
        return self.problem.shaped(self.gaps)

    @property
    def std_errors(self) -> None:
        return None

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
        return lp.default_grid(self.problem.held, lp.problems(self.problem.held, self.p))

    def _shifts(self, grid: np.ndarray, target: int) -> np.ndarray:
        return lp.coefficient_path(self.problem.held, self.p, grid, target)

    @property
    def _moved(self) -> np.ndarray:
        return np.count_nonzero(self.slopes - self.problem.prior_mean, axis=0)

    def _own_columns(self) -> dict[str, Any]:
        columns = {"power": self.p, "alpha": self.tuning.alpha, "norm": self._norms}
        columns |= {"predictors_kept": self._moved} if self.p == 1 else {}
        return columns | self._error_columns() | {"duality_gap": self.gaps}

    def _summary(self) -> Iterator[Table]:
        for table in super()._summary():
            yield replace(table, frame=table.frame[table.frame["estimate"] != 0])

    @property
    def _name(self) -> str:
        return "the lasso" if self.p == 1 else f"an Lp penalty with p = {self.p:g}"

    def _outcome(self, target: int) -> list[str]:
        effect = f"leaves a norm of {brief(self._norms[target])}"
        if self.p == 1:
            count = f"{self._moved[target]:,} of {len(self.coef):,}"
            effect = f"keeps {count} predictors"
            if self.problem.prior_mean.any():
                effect = f"moves {count} coefficients from their prior mean"
        return [
            f"For '{self.problem.outputs[target]}', {self._name} at α = "
            f"{brief(self.tuning.alpha[target])} ({CHOSEN_BY[self.tuning.rule]}) {effect}.",
            *self._predicted(target),
        ]

    def _method(self) -> str:
        source = "Tibshirani, 1996" if self.p == 1 else "Frank and Friedman, 1993"
        return f"least squares with {self._name} ({source}){self._shrinking()}."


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
            options = replace(options, folds=fold_count(folds, problem.design.rows))
            tuned = _cross_validate(problem, parts, alphas, options.folds, seed)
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

    errors = leave_out.fold_errors(problem.design, problem.spectrum, path, folds, seed)
    alpha, score = tuning.least(grid, errors, refine=False)
    return Tuning("kfold", alpha, grid, errors, score)
