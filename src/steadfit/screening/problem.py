"""A screening problem, checked and labelled once: the features, the classes and the method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.columns import (
    as_labels,
    as_numbers,
    as_series,
    is_categorical,
    parse_numbers,
    row_label,
)
from steadfit.base.errors import InputError
from steadfit.base.features import Features, as_features, check_rows
from steadfit.base.words import counted, listing
from steadfit.screening import iterations
from steadfit.screening.normal_scores import NormalScores, orthonormal_basis
from steadfit.screening.options import SelectionOptions
from steadfit.screening.passes import Columns
from steadfit.screening.scoring import INDICES, Scorer

MOST_BATCH_CODES = 10  # a covariate of no more whole numbers than this names batches


@dataclass(frozen=True, eq=False)
class Problem:
    """`labels` holds each row's place in `classes`, or −1 if it has none."""

    features: Features
    target: str
    labels: np.ndarray
    classes: list[Any]
    batches: np.ndarray | None
    covariates: np.ndarray | None
    adjusted: list[str]
    options: SelectionOptions
    notes: tuple[str, ...]

    @property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.labels >= 0)

    @property
    def keep(self) -> int:
        n = len(self.labelled)
        return min(self.options.keep or int(n / np.log(n)), self.features.shape[1])

    @property
    def class_sizes(self) -> dict[Any, int]:
        return dict(zip(self.classes, np.bincount(self.labels + 1)[1:].tolist(), strict=True))

    def columns(self, rows: np.ndarray) -> Columns:
        """The features on these rows, ready to be scored."""
        index = INDICES[self.options.index]
        scorer = Scorer(self.labels[rows], index, self.options.ties == "symmetric")
        batches = np.empty(0) if self.batches is None else self.batches[rows]
        normal = NormalScores(
            len(rows),
            self.options.seed,
            tuple(np.flatnonzero(batches == batch) for batch in np.unique(batches)),
            None if self.covariates is None else self.covariates[rows],
        )
        some = None if len(rows) == len(self.labels) else rows
        return Columns(self.features.values, some, scorer, normal)

    def select(self, columns: Columns, pool: Pool) -> iterations.Selection:
        keep, kind = self.keep, self.options.iteration
        if kind == "isis":
            return iterations.isis(columns, keep, pool, self.options.step)
        return (iterations.sis if kind == "sis" else iterations.rerank)(columns, keep, pool)


def make_problem(X: Any, y: Any, options: SelectionOptions, covariates: Any = None) -> Problem:
    features = as_features(X)
    check_rows(features, y if hasattr(y, "__len__") else [y], "y")
    target = as_series(y, "y")
    labels, classes = (
        _classes(target) if options.slices is None else _slices(target, options.slices)
    )
    notes = list(features.notes)
    if unlabelled := int((labels < 0).sum()):
        notes.append(f"Left out {counted(unlabelled, 'row')} with no value of '{target.name}'.")
    if alone := [classes[code] for code in np.flatnonzero(np.bincount(labels + 1)[1:] == 1)]:
        notes.append(f"Only one row has the class {listing(alone)}. Check it for a typing error.")
    batches, numbers, adjusted = _covariates(features, covariates, labels, notes)
    name = str(target.name)
    return Problem(
        features, name, labels, classes, batches, numbers, adjusted, options, tuple(notes)
    )


def _classes(target: pd.Series) -> tuple[np.ndarray, list[Any]]:
    labels, classes = as_labels(target)
    if len(classes) < 2:
        found = f"only one class, {listing(classes)}" if classes else "no values"
        raise InputError(f"The target '{target.name}' has {found}. Screening needs two or more.")
    sizes = np.bincount(labels + 1)[1:]
    numbers = parse_numbers(pd.Series(classes))[0]
    # Measurements leave many values that occur once; classes, however many, do not.
    scattered = (sizes == 1).sum() > max(2, len(classes) / 10)
    fractional = len(classes) > 10 and bool((numbers % 1 > 0).any())
    declared = target.dtype == "category"
    if not declared and np.isfinite(numbers).mean() > 0.5 and (scattered or fractional):
        raise InputError(
            f"The target '{target.name}' looks continuous: {len(classes):,} values in "
            f"{sizes.sum():,} rows. To cut it into classes at its quantiles, give `slices=5`. "
            "If the numbers name classes, write them as text, such as 'class 1'."
        )
    if not declared and sizes.max() == 1:
        raise InputError(f"The target '{target.name}' differs in every row, so it has no classes.")
    return labels, classes


def _slices(target: pd.Series, slices: int) -> tuple[np.ndarray, list[Any]]:
    """Cut at the quantiles. Equal values stay together, so there may be fewer slices."""
    values = as_numbers(target)
    seen = ~np.isnan(values)
    distinct, which, repeats = np.unique(values[seen], return_inverse=True, return_counts=True)
    middles = (np.cumsum(repeats) - repeats / 2) / max(seen.sum(), 1)
    _, first, slice_of = np.unique((middles * slices).astype(int), True, True)
    if len(first) < 2:
        raise InputError(f"The target '{target.name}' does not vary, so it cannot be sliced.")
    labels = np.full(len(values), -1)
    labels[seen] = slice_of[which]
    ends = zip(distinct[first], distinct[np.r_[first[1:], 0] - 1], strict=True)
    names = [f"{low:.4g} to {high:.4g}" for low, high in ends]
    if len(set(names)) < len(names):
        names = [f"slice {place + 1}" for place in range(len(names))]
    return labels, names


def _covariates(
    features: Features, covariates: Any, labels: np.ndarray, notes: list[str]
) -> tuple[np.ndarray | None, np.ndarray | None, list[str]]:
    """Each row's batch (its combination of categories), the other covariates, and their names."""
    if covariates is None:
        return None, None, []
    table = pd.DataFrame(covariates)
    check_rows(features, covariates, "covariates")
    used = labels >= 0
    categorical, continuous = {}, {}
    for name, column in table.items():
        codes, levels = as_labels(column)
        if (absent := (codes < 0) & used).any():
            row = row_label(column.index, int(absent.argmax()))
            raise InputError(f"The covariate '{name}' is missing in {row}. Fill it in.")
        numbers = parse_numbers(pd.Series(levels))[0]
        coded = len(levels) <= MOST_BATCH_CODES and not (numbers % 1).any()
        if coded or is_categorical(column):
            categorical[name] = codes
        elif not np.isfinite((values := as_numbers(column))[used]).all():
            raise InputError(f"The covariate '{name}' has an infinite value.")
        else:
            continuous[name] = values
    batches = regressors = None
    members = (labels[used, None] == np.unique(labels[used])).astype(float)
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
