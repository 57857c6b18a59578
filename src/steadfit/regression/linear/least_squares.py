"""Ordinary, weighted and generalised least squares."""

from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.options import documented
from steadfit.base.words import listing
from steadfit.regression.linear.algebra.refine import refine
from steadfit.regression.linear.problem import make_problem
from steadfit.regression.linear.results.collinearity import Collinearity
from steadfit.regression.linear.results.least_squares import LeastSquaresFit
from steadfit.regression.options import LeastSquaresOptions


@documented(LeastSquaresOptions)
def least_squares(
    X: Any,
    y: Any,
    *,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
    frequency_weights: bool = False,
    confidence: float = 0.95,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> LeastSquaresFit:
    """Minimise (y − Xb)'V⁻¹(y − Xb), to as many digits as the data hold.

    V is given by `sample_weight` (inverse variances) or `error_cov` (variances, or a matrix).
    """
    options, pool = LeastSquaresOptions.among(locals()), Pool(n_jobs, client, progress)
    problem = make_problem(X, y, vars(options), sample_weight, error_cov, pool)
    spectrum, notes = problem.spectrum, problem.notes
    slopes = spectrum.coef(np.zeros(1))
    coef, rss = np.vstack([spectrum.intercept(slopes), slopes]), spectrum.rss
    diagnosis = Collinearity(problem=problem)
    if diagnosis.too_few_rows:
        notes += ("With so few rows, these are the shortest of many equally good coefficients.",)
    else:
        coef, rss = refine(problem.design, problem.held, coef)
        if diagnosis.dependent:
            notes += (
                f"Other columns determine {listing(diagnosis.dependent)}. The coefficients in such "
                "a dependency are the shortest of many that fit equally well: do not read them "
                "one by one.",
            )
    return LeastSquaresFit(
        **problem.estimates(coef[1:], coef[0]),
        residual_squares=rss,
        options=options,
        notes=notes,
    )
