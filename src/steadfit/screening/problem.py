"""A screening problem, checked and labelled once: the features, the outcome and the method."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.checks import check_one_of
from steadfit.base.columns import as_numbers, as_series, is_missing
from steadfit.base.errors import InputError
from steadfit.base.features import Features, as_features, check_rows
from steadfit.base.labels import as_labels, is_declared
from steadfit.base.matrix import is_sparse
from steadfit.base.words import counted, joined
from steadfit.screening import iterations
from steadfit.screening.covariates import Covariates
from steadfit.screening.indices import INDICES
from steadfit.screening.normal_scores import NormalScores
from steadfit.screening.options import SelectionOptions
from steadfit.screening.outcomes.classes import Classes, as_classes, as_slices
from steadfit.screening.outcomes.continuous import Continuous, looks_continuous
from steadfit.screening.outcomes.outcome import Outcome
from steadfit.screening.outcomes.survival import as_survival
from steadfit.screening.passes import Columns
from steadfit.screening.scoring import ClassScorer
from steadfit.screening.strata import make_design


@dataclass(frozen=True, eq=False)
class Problem:
    features: Features
    outcome: Outcome
    covariates: Covariates
    options: SelectionOptions
    notes: tuple[str, ...]

    @property
    def keep(self) -> int:
        n = len(self.outcome.rows)
        return min(self.options.keep or int(n / np.log(n)), self.features.shape[1])

    def subjects(self, rows: np.ndarray) -> np.ndarray | None:
        """These rows', unless each row has its own."""
        own = None if self.covariates.subjects is None else self.covariates.subjects[rows]
        return None if own is None or len(np.unique(own)) == len(own) else own

    def columns(self, rows: np.ndarray) -> Columns:
        """The features on these rows, ready to be scored."""
        some, options = None if len(rows) == self.features.shape[0] else rows, self.options
        if (
            isinstance(self.outcome, Classes)
            and not self.covariates.names
            and self.subjects(rows) is None
        ):
            labels, index = self.outcome.labels[rows], INDICES[options.index]
            scorer = ClassScorer(labels, index, options.ties == "symmetric")
            return Columns(
                self.features.values, some, scorer, NormalScores(len(rows), options.seed)
            )
        design = make_design(self.outcome, self.covariates, rows)
        normal = NormalScores(len(rows), options.seed, design.batches, design.regressors)
        return Columns(self.features.values, some, design, normal)

    def select(self, columns: Columns, pool: Pool) -> iterations.Selection:
        keep, kind = self.keep, self.options.iteration
        if kind == "isis":
            return iterations.isis(columns, keep, pool, self.options.step)
        return (iterations.sis if kind == "sis" else iterations.rerank)(columns, keep, pool)


def make_problem(
    X: Any,
    y: Any,
    options: SelectionOptions,
    covariates: Any = None,
    subject: Any = None,
    event: Any = None,
) -> Problem:
    features = _without_repeated_cells(as_features(X))
    check_rows(features, y if hasattr(y, "__len__") else [y], "y")
    target, adjusting = as_series(y, "y"), Covariates.of(features, covariates, subject)
    gaps = {name: rows for name, rows in adjusting.gaps.items() if rows.any()}
    if gaps:  # a nullable type, so that whole-number classes stay so
        whole = target.convert_dtypes() if target.dtype.kind in "biu" else target
        target = whole.mask(np.any(list(gaps.values()), axis=0))
    if event is not None:
        check_rows(features, event, "event")
        event = as_series(event, "event")
    outcome = make_outcome(target, event, options.slices)
    notes = [*features.notes, *outcome.notes, *adjusting.notes]
    if unused := features.shape[0] - len(outcome.rows):
        given = [as_series(y, "y"), *([] if event is None else [event])]
        absent = [f"'{x.name}'" for x in given if is_missing(x).any()] + [f"'{x}'" for x in gaps]
        notes.append(
            f"Left out {counted(unused, 'row')} with no value of {joined(absent, last='or')}."
        )
    return Problem(features, outcome, adjusting, options, tuple(notes))


def make_outcome(target: pd.Series, event: pd.Series | None, slices: int | None) -> Outcome:
    check_one_of(event=event, slices=slices)
    if event is not None:
        return as_survival(target, event)
    if slices:
        return as_slices(target, slices)
    labelled = as_labels(target)
    if not is_declared(target) and looks_continuous(labelled):
        return Continuous(str(target.name), as_numbers(target))
    return as_classes(target, labelled)


def classes_of(problem: Problem, purpose: str) -> Classes:
    if not isinstance(problem.outcome, Classes):
        raise InputError(
            f"The target '{problem.outcome.name}' looks continuous, and {purpose} classes. To cut "
            "it into classes at its quantiles, give `slices=5`. If the numbers name classes, write "
            "them as text, such as 'class 1'."
        )
    return problem.outcome


def _without_repeated_cells(features: Features) -> Features:
    """A sparse matrix may store a cell as several terms, and in any order."""
    if not is_sparse(features.values) or features.values.has_canonical_format:
        return features
    summed = features.values.copy()
    summed.sum_duplicates()
    return replace(features, values=summed)
