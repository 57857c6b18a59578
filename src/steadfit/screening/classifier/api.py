"""`steadfit.classify`"""

from typing import Any

from steadfit.base.blocks import Pool, Progress
from steadfit.base.checks import checked
from steadfit.base.errors import InputError
from steadfit.base.features import as_features
from steadfit.base.options import documented
from steadfit.base.words import listing
from steadfit.screening.api import solve
from steadfit.screening.classifier.result import Classification
from steadfit.screening.classifier.tuning import cross_validate, tune
from steadfit.screening.options import ClassifyOptions
from steadfit.screening.outcomes import make_outcome
from steadfit.screening.problem import make_problem


@documented(ClassifyOptions)
def classify(
    X: Any,
    y: Any,
    *,
    method: str = "ad-rerank",
    keep: int | None = None,
    ties: str = "symmetric",
    folds: int = 5,
    covariates: Any = None,
    slices: int | None = None,
    step: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Classification:
    """Screen, fit a ridge-shrunk linear discriminant, and judge it by nested cross-validation.

    `keep` is the most features that the classifier may use. Covariates adjust the screening only.
    """
    options, features = ClassifyOptions.among(locals()), as_features(X)
    outcome = make_outcome(features, y, options)
    problem = make_problem(features, outcome, options, covariates)
    if rare := outcome.lone:
        raise InputError(
            f"Only one row has the class {listing(rare)}, so it cannot be both learnt and tested. "
            "Merge it with another class, or leave its label empty."
        )
    folds = checked("folds", folds, int, most=len(outcome.rows))
    pool = Pool(n_jobs, client, progress)
    held_out = cross_validate(problem, outcome, folds, pool.stage(0, 2))
    screening = solve(problem, Pool(n_jobs, client))
    return Classification(
        screening=screening,
        outcome=outcome,
        model=tune(problem, outcome, outcome.rows, pool.stage(1, 2), screening.kept),
        held_out=held_out,
        options=screening.options,
        notes=screening.notes,
    )
