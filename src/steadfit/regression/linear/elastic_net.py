"""The elastic net: the lasso's penalty and ridge's together."""

from functools import cached_property
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress, single_threaded_blas
from steadfit.base.options import documented
from steadfit.regression.data import with_mean_of_one
from steadfit.regression.gaps import settled
from steadfit.regression.linear.problem import make_problem
from steadfit.regression.linear.solved import SolvedFit, by_the_path_solver, refuse_matrix
from steadfit.regression.options import ElasticNetOptions


class ElasticNetFit(SolvedFit):
    """A fit with no standard errors, which keeps only some predictors."""

    title = "Elastic net"
    about_fit = (
        "The penalty α and the lasso's share of it. The duality gap bounds how far the fit is "
        "from exact."
    )

    options: ElasticNetOptions

    @cached_property
    def alphas(self) -> np.ndarray:
        return (
            self.tuning.alphas
            if len(self.tuning.alphas)
            else self._net(self.options.l1_ratio).grid[::-1]
        )

    def _shifts(self, grid: np.ndarray, target: int) -> np.ndarray:
        return self._net(self.options.l1_ratio).path(grid, target)

    def _own_columns(self) -> dict[str, Any]:
        columns = {
            "l1_ratio": self.options.l1_ratio,
            "alpha": self.tuning.alpha,
            "predictors_kept": self._moved,
        }
        return columns | self._error_columns() | {"duality_gap": self.gaps}

    def _outcome(self, target: int) -> list[str]:
        return self._told(target, "the elastic net", self._kept(target))

    def _method(self) -> str:
        return (
            "least squares with the elastic net (Zou and Hastie, 2005) at an L1 ratio of "
            f"{self.options.l1_ratio:g}{self._shrinking()}."
        )


@documented(ElasticNetOptions)
@single_threaded_blas
def elastic_net(
    X: Any,
    y: Any,
    *,
    l1_ratio: float = 0.5,
    alpha: float | str = "cv",
    alphas: Any = None,
    penalty: Any = "variance",
    unpenalised: Any = (),
    prior_mean: Any = None,
    intercept: bool = True,
    sample_weight: Any = None,
    frequency_weights: bool = False,
    error_cov: Any = None,
    subject: Any = None,
    incomplete: str = "refuse",
    folds: int = 10,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> ElasticNetFit:
    """Minimise Σ w (y − a − x'b)² + α (r ‖θ‖₁ + (1 − r) ‖θ‖² / 2), where r is `l1_ratio`.

    θ holds the coefficients of standardised columns, so α is 2n times glmnet's λ. Weights are
    scaled to a mean of 1, unless they count rows. Rows that share a `subject` share a fold.
    """
    options, pool = ElasticNetOptions.among(locals()), Pool(n_jobs, client, progress)
    X, y, weights, error_cov, subject = settled(
        X, y, options.incomplete, pool, sample_weight, error_cov, subject
    )
    weights = weights if options.frequency_weights else with_mean_of_one(X, weights)
    problem = make_problem(
        X, y, vars(options) | {"incomplete": "refuse"}, weights, error_cov, pool, subject
    )
    refuse_matrix(problem)
    return ElasticNetFit(**by_the_path_solver(problem, options.l1_ratio, options))
