"""A screening problem, checked and labelled once: the features, the outcome and the method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.columns import as_numbers, parse_numbers, row_label
from steadfit.base.errors import InputError
from steadfit.base.features import Features, check_rows
from steadfit.base.frames import as_native
from steadfit.base.labels import as_labels, is_categorical
from steadfit.base.words import counted, listing
from steadfit.screening import iterations
from steadfit.screening.normal_scores import NormalScores, orthonormal_basis
from steadfit.screening.options import SelectionOptions
from steadfit.screening.outcomes import Outcome
from steadfit.screening.passes import Columns

MOST_BATCH_CODES = 10  # a covariate of no more whole numbers than this names batches


@dataclass(frozen=True, eq=False)
class Problem:
    """`adjusted` names the covariates, which are `batches` and continuous `covariates`."""

    features: Features
    outcome: Outcome
    batches: np.ndarray | None
    covariates: np.ndarray | None
    adjusted: list[str]
    options: SelectionOptions
    notes: tuple[str, ...]

    @property
    def keep(self) -> int:
        n = len(self.outcome.rows)
        return min(self.options.keep or int(n / np.log(n)), self.features.shape[1])

    def columns(self, rows: np.ndarray) -> Columns:
        """The features on these rows, ready to be scored."""
        batches = np.empty(0) if self.batches is None else self.batches[rows]
        normal = NormalScores(
            len(rows),
            self.options.seed,
            tuple(np.flatnonzero(batches == batch) for batch in np.unique(batches)),
            None if self.covariates is None else self.covariates[rows],
        )
        some = None if len(rows) == self.features.shape[0] else rows
        return Columns(self.features.values, some, self.outcome.scorer(rows, self.options), normal)

    def select(self, columns: Columns, pool: Pool) -> iterations.Selection:
        keep, kind = self.keep, self.options.iteration
        if kind == "isis":
            return iterations.isis(columns, keep, pool, self.options.step)
        return (iterations.sis if kind == "sis" else iterations.rerank)(columns, keep, pool)


def make_problem(
    features: Features, outcome: Outcome, options: SelectionOptions, covariates: Any = None
) -> Problem:
    notes = [*features.notes, *outcome.notes]
    if unlabelled := features.shape[0] - len(outcome.rows):
        notes.append(f"Left out {counted(unlabelled, 'row')} with no value of '{outcome.name}'.")
    adjusting = _covariates(features, covariates, outcome, notes)
    return Problem(features, outcome, *adjusting, options, tuple(notes))


def _covariates(
    features: Features, covariates: Any, outcome: Outcome, notes: list[str]
) -> tuple[np.ndarray | None, np.ndarray | None, list[str]]:
    """Each row's batch (its combination of categories), the other covariates, and their names."""
    if covariates is None:
        return None, None, []
    table = pd.DataFrame(covariates := as_native(covariates))
    check_rows(features, covariates, "covariates")
    used = outcome.rows
    categorical, continuous = {}, {}
    for name, column in table.items():
        codes, levels, respelt = as_labels(column)
        notes += respelt
        if len(absent := used[codes[used] < 0]):
            row = row_label(column.index, int(absent[0]))
            raise InputError(
                f"The covariate '{name}' is missing in {row}. Fill it in.", column=name
            )
        numbers = parse_numbers(pd.Series(levels))[0]
        coded = len(levels) <= MOST_BATCH_CODES and not (numbers % 1).any()
        if coded or is_categorical(column):
            categorical[name] = codes
        elif not np.isfinite((values := as_numbers(column))[used]).all():
            raise InputError(f"The covariate '{name}' has an infinite value.")
        else:
            continuous[name] = values
    batches = regressors = None
    members = outcome.regressors()
    if categorical:
        notes.append(f"Features were ranked within each level of {listing(list(categorical))}.")
        batches = np.unique(list(categorical.values()), axis=1, return_inverse=True)[1].ravel()
        members -= pd.DataFrame(members).groupby(batches[used]).transform("mean").to_numpy()
    if continuous:
        notes.append(f"Features were adjusted linearly for {listing(list(continuous))}.")
        regressors = np.column_stack(list(continuous.values()))
        basis = orthonormal_basis(regressors[used])
        members -= basis.T @ (basis @ members)
    if np.abs(members).max() < 1e-8:
        raise InputError(
            f"The covariates ({listing(list(table))}) determine the class, so nothing is left to "
            "screen for after adjusting. Leave out the one that goes with the class."
        )
    return batches, regressors, [str(name) for name in table]
