"""Which columns are tied together, and how tightly."""

from typing import Any

from steadfit.base.blocks import Pool, Progress
from steadfit.regression.linear.problem import problem_of_columns
from steadfit.regression.linear.results.collinearity import Collinearity


def collinearity(
    X: Any,
    *,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Collinearity:
    """Variance inflation factors, condition indices, Belsley's proportions, exact dependencies."""
    problem = problem_of_columns(
        X,
        intercept=intercept,
        sample_weight=sample_weight,
        error_cov=error_cov,
        pool=Pool(n_jobs, client, progress),
    )
    return Collinearity(problem=problem.local(), settings=problem.settings, notes=problem.notes)
