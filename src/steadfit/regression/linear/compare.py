"""The estimators side by side, each tuned afresh without the rows that it is judged on."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.options import documented
from steadfit.regression.linear.algebra.design import Design
from steadfit.regression.linear.algebra.leave_out import assign_folds
from steadfit.regression.linear.comparison import Comparison
from steadfit.regression.linear.lp import lp_regression
from steadfit.regression.linear.problem import Problem, make_problem
from steadfit.regression.linear.result import LinearFit
from steadfit.regression.linear.ridge import ridge
from steadfit.regression.options import PenaltyOptions
from steadfit.stats.folds import fold_count

Estimator = Callable[..., LinearFit]


@documented(PenaltyOptions)
def compare_estimators(
    X: Any,
    y: Any,
    *,
    also: Mapping[str, Estimator] | None = None,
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
) -> Comparison:
    """Least squares, ridge under each rule and the lasso, by nested k-fold cross-validation.

    `also` adds estimators by name, such as {"Minimax": functools.partial(sf.minimax, radius=2)}.
    """
    options, pool = PenaltyOptions.among(locals()), Pool(n_jobs, client)
    shrinking = {"penalty": penalty, "unpenalised": unpenalised, "prior_mean": prior_mean}
    problem = make_problem(X, y, vars(options), sample_weight, error_cov, pool)
    design = replace(problem.design, Y=problem.response)
    folds = fold_count(folds, design.rows)
    fold = assign_folds(design, folds, seed)
    fewest = design.rows - int((fold == 0).sum())
    estimators = {**_usual(problem, fewest, shrinking, seed), **(also or {})}

    def fit_all(part: Design) -> list[LinearFit]:
        data = replace(problem.features, values=part.X, rows=None), part.Y
        model = {"sample_weight": part.weights, "error_cov": part.covariance}
        work = {"intercept": intercept, "n_jobs": n_jobs, "client": client}
        return [estimator(*data, **model, **work) for estimator in estimators.values()]

    def fold_errors(index: int) -> np.ndarray:
        held = design.keep(fold == index)
        residuals = [
            held.Y - held.times(fit.slopes) - fit.intercept
            for fit in fit_all(design.keep(fold != index))
        ]
        if progress is not None:
            progress(index + 1, folds)
        return held.precisions @ np.square(residuals) * folds / design.precisions.sum()

    fits = fit_all(design)
    absent = np.full(len(problem.outputs), np.nan)
    return Comparison(
        estimators=tuple(estimators),
        terms=tuple(problem.features.labels()),
        outputs=problem.outputs,
        coef=np.array([fit.slopes for fit in fits]),
        standardiser=fits[0].standardiser,
        errors=np.stack([fold_errors(index) for index in range(folds)], axis=1),
        columns={
            name: np.array([getattr(fit, name, absent) for fit in fits])
            for name in ("alpha", "df", "r_squared")
        },
        options=replace(options, folds=folds),
        notes=problem.notes,
    )


def _usual(
    problem: Problem, rows: int, shrinking: dict[str, Any], seed: int
) -> dict[str, Estimator]:
    """Those that a training set of so many rows can fit."""
    spectrum = problem.spectrum
    spare = rows - problem.features.shape[1] - problem.design.intercept
    rules: dict[str, Any] = {"Least squares" if spare >= 0 else "Shortest exact fit": 0}
    rules |= {"Ridge, LOO": "loo", "Ridge, GCV": "gcv", "Bayes, REML": "reml"}
    if spare > 0 and spectrum.penalised.sum() > 3:
        rules |= {"Ridge, HKB": "hkb", "Ridge, LW": "lw"}
    usual: dict[str, Estimator] = {
        name: partial(ridge, alpha=rule, **shrinking) for name, rule in rules.items()
    }
    if spectrum.penalty.is_diagonal and rows >= 3:
        usual["Lasso"] = partial(lp_regression, folds=5, seed=seed, **shrinking)
    return usual
