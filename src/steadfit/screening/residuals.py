"""Least squares on strata and a few regressors."""

import numpy as np


def centred_within(values: np.ndarray, strata: np.ndarray | None) -> np.ndarray:
    """Columns less their mean in each stratum. Strata count from 0."""
    if strata is None:
        return values - values.mean(axis=0)
    sums = np.zeros((strata.max() + 1, values.shape[1]))
    np.add.at(sums, strata, values)
    return values - sums[strata] / np.bincount(strata)[strata, None]


def orthonormal_basis(regressors: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
    """Orthonormal rows: a constant, then what the regressors span within the strata."""
    n = len(regressors)
    varying = regressors[:, np.ptp(regressors, axis=0) > 0]
    centred = (varying - varying.mean(axis=0)) / np.ptp(varying, axis=0)  # so squares stay finite
    unit = centred_within(centred, strata) / np.linalg.norm(centred, axis=0)
    directions, lengths, _ = np.linalg.svd(unit, full_matrices=False)
    return np.vstack([np.full(n, n**-0.5), directions[:, lengths > 1e-10].T])


def shares_below(values: np.ndarray) -> np.ndarray:
    """(mid-rank − ½) / n"""
    _, place, repeats = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(repeats) - repeats / 2)[place] / len(values)


def crossed(*codes: np.ndarray) -> np.ndarray:
    """A code from 0 for each combination that occurs."""
    combined = np.zeros(len(codes[0]), int)
    for each in codes:
        combined = np.unique(combined * (each.max() + 1) + each, return_inverse=True)[1]
    return combined


def over_mean(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each value over its stratum's mean, or 1 where that is 0."""
    means = (np.bincount(strata, values) / np.bincount(strata))[strata]
    return np.divide(values, means, out=np.ones(len(values)), where=means > 1e-12)
