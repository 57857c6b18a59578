"""Which columns are tied together, and how tightly."""

from typing import Any

from steadfit.base.blocks import Pool, Progress
from steadfit.base.options import documented
from steadfit.regression.linear.problem import problem_of_columns
from steadfit.regression.linear.results.collinearity import Collinearity
from steadfit.regression.options import RegressionOptions


@documented(RegressionOptions)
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
    options, pool = RegressionOptions.among(locals()), Pool(n_jobs, client, progress)
    problem = problem_of_columns(X, vars(options), sample_weight, error_cov, pool)
    return Collinearity(problem=problem.local(), options=options, notes=problem.notes)
