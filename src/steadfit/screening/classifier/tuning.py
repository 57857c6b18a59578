"""Tuning and judging the classifier, with the screening redone inside every fold."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.features import Schema
from steadfit.base.matrix import dense, read, take_columns
from steadfit.base.predictor import ByProbabilities
from steadfit.base.seeds import stream
from steadfit.screening.classifier.discriminant import (
    SHRINKAGES,
    Scaling,
    fit_discriminant,
    fit_scaling,
    probabilities,
)
from steadfit.screening.outcomes.classes import Classes
from steadfit.screening.problem import Problem
from steadfit.stats.folds import stratified_folds

INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class ClassPredictor(ByProbabilities):
    """softmax(z'weights + offsets), where z is a row clipped to [low, high] and standardised."""

    schema: Schema
    classes: tuple[str | bool | int | float, ...]
    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    def predict_proba(self, data: Any) -> np.ndarray:
        return self.probabilities(dense(read(self.schema.select(data))).astype(float))

    def probabilities(self, own_columns: np.ndarray) -> np.ndarray:
        Z = Scaling(self.low, self.high, self.centre, self.scale).apply(own_columns)
        return probabilities(Z, self.weights, self.offsets)


class Tuned(NamedTuple):
    predictor: ClassPredictor
    columns: np.ndarray
    shrinkage: float


def lone_classes(labels: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The classes whose rows all have one owner, such as a subject or a fold."""
    pairs = np.unique(np.column_stack([labels, owners]), axis=0)
    return np.flatnonzero(np.bincount(pairs[:, 0]) == 1)


def _folds(labels: np.ndarray, count: int, rng: Any, subjects: np.ndarray | None) -> np.ndarray:
    """−1 for rows that are never held out, since their class would go with them."""
    folds = stratified_folds(labels, count, rng, subjects)
    needed = np.isin(labels, lone_classes(labels, folds))
    folds[needed if subjects is None else np.isin(subjects, subjects[needed])] = -1
    return folds


def tune(
    problem: Problem,
    outcome: Classes,
    rows: np.ndarray,
    pool: Pool,
    ranking: np.ndarray | None = None,
) -> Tuned:
    """Fit on `rows`, with the number of features and the shrinkage of least Brier score.

    `ranking` is the screening of all these rows, if it is already known.
    """
    labels, keep = outcome.labels[rows], problem.keep
    counts = np.unique(np.geomspace(1, keep, 10).round().astype(int))
    folds = _folds(labels, INNER_FOLDS, stream(problem.options.seed, 3), problem.subjects(rows))
    losses = np.zeros((len(counts), len(SHRINKAGES)))
    for fold in np.unique(folds[folds >= 0]):
        train, stage = folds != fold, pool.stage(fold, INNER_FOLDS + 1)
        kept = problem.select(problem.columns(rows[train]), stage).columns
        X = take_columns(problem.features.values, kept)[rows]
        Z = fit_scaling(X[train]).apply(X)
        truth = np.eye(len(outcome.classes))[labels[~train]]
        for loss, count in zip(losses, counts, strict=True):
            fitted = fit_discriminant(Z[train, :count], labels[train], SHRINKAGES)
            loss += ((probabilities(Z[~train, :count], *fitted) - truth) ** 2).sum(axis=(1, 2))
    best_count, best_shrinkage = np.unravel_index(losses.argmin(), losses.shape)
    columns = problem.columns(rows)
    if ranking is None:
        ranking = problem.select(columns, pool.stage(INNER_FOLDS, INNER_FOLDS + 1)).columns
    kept = ranking[: counts[best_count]]
    scaling = fit_scaling(X := columns.take(kept))
    weights, offsets = fit_discriminant(scaling.apply(X), labels, SHRINKAGES[[best_shrinkage]])
    schema, classes = problem.features.schema(kept), tuple(outcome.classes)
    predictor = ClassPredictor(schema, classes, *scaling, weights[0], offsets[0])
    return Tuned(predictor, kept, float(SHRINKAGES[best_shrinkage]))


class HeldOut(NamedTuple):
    """Each labelled row's fold and class probabilities there, and the model of each fold."""

    folds: np.ndarray
    probabilities: np.ndarray
    models: list[Tuned]


def cross_validate(problem: Problem, outcome: Classes, count: int, pool: Pool) -> HeldOut:
    rows = outcome.rows
    folds = _folds(outcome.groups, count, stream(problem.options.seed, 4), problem.subjects(rows))
    if (folds < 0).any():
        raise InputError("Some class has too few subjects for these folds. Give more `folds`.")
    chances, models = np.empty((len(rows), len(outcome.classes))), []
    for fold in range(count):
        models.append(model := tune(problem, outcome, rows[folds != fold], pool.stage(fold, count)))
        X = take_columns(problem.features.values, model.columns)[rows[folds == fold]]
        chances[folds == fold] = model.predictor.probabilities(X)
    return HeldOut(folds, chances, models)
