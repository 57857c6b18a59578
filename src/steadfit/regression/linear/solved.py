"""What the fits share that are found by iteration: the lasso, the elastic net and Lp."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from steadfit.base.errors import ConvergenceWarning, InputError
from steadfit.base.table import Table
from steadfit.base.words import brief
from steadfit.regression.linear.algebra import tuning
from steadfit.regression.linear.algebra.net import Net
from steadfit.regression.linear.penalised import PenalisedFit
from steadfit.regression.linear.problem import Problem
from steadfit.regression.linear.result import STANDARDISED
from steadfit.regression.tuning import CHOSEN_BY, Tuning, alpha_grid

WIDEST_GAP = 1e-7


class SolvedFit(PenalisedFit):
    """The estimator is not linear, and has no standard errors.

    `left_out` holds the rows' residuals in the folds that chose α, if the solver kept them.
    """

    about_coefficients = f"Shrunken estimates, which have no standard errors. {STANDARDISED}"

    gaps: np.ndarray
    residual_squares: np.ndarray
    left_out: np.ndarray | None = None

    @property
    def gap(self) -> Any:
        """The duality gap, as a share of the sum of squares that could be explained."""
        return self.problem.shaped(self.gaps)

    @property
    def std_errors(self) -> None:
        return None

    @property
    def _rss(self) -> np.ndarray:
        return self.residual_squares

    def _net(self, l1_ratio: float) -> Net:
        problem = self.problem
        return Net(
            problem.reread() if problem.is_wide else problem.design, problem.spectrum, l1_ratio
        )

    @property
    def _moved(self) -> np.ndarray:
        return np.count_nonzero(self.slopes - self.problem.prior_mean, axis=0)

    def _kept(self, target: int) -> str:
        count = f"{self._moved[target]:,} of {len(self.coef):,}"
        if self.problem.prior_mean.any():
            return f"moves {count} coefficients from their prior mean"
        return f"keeps {count} predictors"

    def _told(self, target: int, name: str, effect: str) -> list[str]:
        return [
            f"For '{self.problem.outputs[target]}', {name} at α = "
            f"{brief(self.tuning.alpha[target])} ({CHOSEN_BY[self.tuning.rule]}) {effect}.",
            *self._predicted(target),
        ]

    def _summary(self) -> Iterator[Table]:
        for table in super()._summary():
            yield replace(table, frame=table.frame[table.frame["estimate"] != 0])

    def _held_out(self) -> tuple[str, Callable[[], np.ndarray]]:
        if self.left_out is None:
            return super()._held_out()
        return "with its fold left out", (self.problem.response - self.left_out).copy


def refuse_matrix(problem: Problem) -> None:
    if not problem.spectrum.penalty.is_diagonal:
        raise InputError("This penalty has one weight a column. Give a vector, not a matrix.")


def by_the_path_solver(problem: Problem, l1_ratio: float, options: Any) -> dict[str, Any]:
    """A fit's fields, at `options.alpha` if that is a number, and else at the best in k folds."""
    net, left_out, notes = Net(problem.design, problem.spectrum, l1_ratio), None, problem.notes
    if isinstance(options.alpha, float):
        tuned = Tuning("given", np.full(len(problem.outputs), options.alpha))
    else:
        options = replace(options, folds=problem.fold_count(options.folds))
        given = None if options.alphas is None else alpha_grid(options.alphas)
        grid, errors, left_out = net.cross_validate(
            problem.folds(options.folds, options.seed), given
        )
        alpha, score = tuning.least(grid, errors, refine=False)
        tuned = Tuning("kfold", alpha, grid, errors, score)
        notes += () if given is None else tuned.edge_notes()
    slopes, rss, gaps = zip(*map(net.solve, tuned.alpha, range(len(tuned.alpha))), strict=True)
    found = {"tuning": tuned, "left_out": left_out, "options": options}
    return found | solved(problem, np.column_stack(slopes), np.array(rss), np.array(gaps), notes)


def solved(
    problem: Problem, shift: np.ndarray, rss: np.ndarray, gaps: np.ndarray, notes: tuple[str, ...]
) -> dict[str, Any]:
    if not gaps.max() <= WIDEST_GAP:
        notes += (f"The fit has not converged: its duality gap is {gaps.max():.1e}.",)
        warnings.warn(notes[-1], ConvergenceWarning, stacklevel=4)
    return problem.estimates(shift) | {"residual_squares": rss, "gaps": gaps, "notes": notes}
