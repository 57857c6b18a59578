"""Rows dealt into the folds of cross-validation."""

import numpy as np


def shuffled_folds(n: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, at random and in equal numbers."""
    return rng.permutation(n) % count


def stratified_folds(labels: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold: the rows of each class are dealt out in turn."""
    folds = np.empty(len(labels), int)
    folds[np.lexsort((rng.random(len(labels)), labels))] = np.arange(len(labels)) % count
    return folds
