"""Rows dealt into the folds of cross-validation."""

import numpy as np

from steadfit.base.errors import InputError


def shuffled_folds(n: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, at random and in equal numbers."""
    return rng.permutation(n) % count


def stratified_folds(
    labels: np.ndarray, count: int, rng: np.random.Generator, subjects: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold: the rows of each class are dealt out in turn.

    A subject's rows stay together, and are dealt with the class that has the fewest subjects.
    """
    if subjects is not None:
        own = np.unique(subjects, return_inverse=True)[1]
        has = np.zeros((own.max() + 1, labels.max() + 1), bool)
        has[own, labels] = True
        rarest = np.where(has, has.sum(axis=0), np.inf).argmin(axis=1)
        return stratified_folds(rarest, count, rng)[own]
    folds = np.empty(len(labels), int)
    folds[np.lexsort((rng.random(len(labels)), labels))] = np.arange(len(labels)) % count
    return folds


def fold_count(folds: int, rows: int) -> int:
    """No more folds than rows."""
    if rows < 3:
        raise InputError(f"Cross-validation needs 3 rows or more, and the data has {rows}.")
    return min(folds, rows)
