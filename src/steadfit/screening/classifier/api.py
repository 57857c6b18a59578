"""`steadfit.classify`"""

from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.checks import checked
from steadfit.base.errors import InputError
from steadfit.base.options import documented
from steadfit.base.words import listing
from steadfit.screening.api import solve
from steadfit.screening.classifier.result import Classification
from steadfit.screening.classifier.tuning import cross_validate, lone_classes, tune
from steadfit.screening.options import ClassifyOptions
from steadfit.screening.problem import classes_of, make_problem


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
    subject: Any = None,
    slices: int | None = None,
    depth: bool | str = "auto",
    scale: str = "auto",
    step: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Classification:
    """Screen, fit a ridge-shrunk linear discriminant, and judge it by nested cross-validation.

    `keep` is the most features that the classifier may use. Covariates adjust the screening only.
    With `subject`, an ID for each row, a subject's rows stay together in every fold.
    """
    options = ClassifyOptions.among(locals())
    problem = make_problem(X, y, options, covariates, subject)
    outcome, subjects = (
        classes_of(problem, "a classifier needs"),
        problem.subjects(problem.outcome.rows),
    )
    owners, noun = (outcome.rows, "row") if subjects is None else (subjects, "subject")
    if rare := [outcome.classes[k] for k in lone_classes(outcome.groups, owners)]:
        raise InputError(
            f"Only one {noun} has the class {listing(rare)}, so it cannot be both learnt and "
            "tested. Merge it with another class, or leave its label empty."
        )
    folds = checked("folds", folds, int, most=len(np.unique(owners)))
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
