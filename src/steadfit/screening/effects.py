"""How large a difference between classes is: means, fold changes and odds ratios."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from steadfit.base.matrix import is_sparse
from steadfit.screening.design import Design
from steadfit.screening.kernels.sums import class_sums, stored
from steadfit.screening.passes import Columns
from steadfit.screening.residuals import orthonormal_basis
from steadfit.screening.scale import Scale
from steadfit.screening.scoring import Scorer

SMALLEST_STRATA = 10
"""With fewer rows than this to a stratum, a logistic fit overstates an odds ratio."""
MOST_FITTED_CELLS = 50_000_000


class Means(NamedTuple):
    """By column and class: its mean and the rest's, the fold change, and their non-zero shares."""

    inside: np.ndarray
    outside: np.ndarray
    log2_fold_change: np.ndarray
    nonzero_inside: np.ndarray
    nonzero_outside: np.ndarray


def class_means(scorer: Scorer, labels: np.ndarray, scale: Scale, part: Any) -> Means:
    """The fold change is adjusted as the scorer's test is. It is NaN where it has no meaning."""
    sizes, amounts = np.bincount(labels), scale.amounts(stored(part))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        sums = class_sums(part, amounts, labels, len(sizes))
        counts = sizes - sums.missing

        def means(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return totals / counts, _others(totals) / _others(counts)

        inside, outside = means(sums.amounts)
        mean = _all(sums.amounts) / _all(counts)
        if scale.ratios and isinstance(scorer, Design):
            gap, share = _adjusted_gaps(scorer, labels, part, amounts, mean), sizes / len(labels)
            inside, outside = mean + gap * (1 - share), mean - gap * share
        if not scale.ratios:
            fold = np.full(counts.shape, np.nan)
        elif scale.base is not None and scale.averages_logs:
            fold = (inside - outside) * np.log2(scale.base)
        else:  # a side of zeros is given half of the typical non-zero value, in one of its rows
            half, least = _all(sums.amounts) / _all(sums.nonzero) / 2, 1e-9 * mean
            inside = np.where(inside > least, inside, np.minimum(half / counts, outside / 2))
            outside = np.where(
                outside > least, outside, np.minimum(half / _others(counts), inside / 2)
            )
            fold = np.log2(inside / outside)
        return Means(*means(sums.values), fold, *means(sums.nonzero))


def _all(by_class: np.ndarray) -> np.ndarray:
    return by_class @ np.ones((by_class.shape[1], 1))


def _others(by_class: np.ndarray) -> np.ndarray:
    return _all(by_class) - by_class


def _adjusted_gaps(
    scorer: Scorer, labels: np.ndarray, part: Any, amounts: np.ndarray, mean: np.ndarray
) -> np.ndarray:
    """Each class's coefficient, against the rest, in a linear model with the design."""
    contrasts = scorer.row_contrasts
    if is_sparse(part):
        filled = part.astype(float)
        filled.data = np.where(np.isnan(amounts), mean[:, 0].repeat(np.diff(part.indptr)), amounts)
    else:
        filled = np.where(np.isnan(amounts), mean.T, amounts)
    return filled.T @ contrasts / np.bincount(labels, contrasts[np.arange(len(labels)), labels])


def about_fold_changes(scale: Scale) -> str:
    if not scale.ratios:
        return "A fold change has no clear meaning for such values; `scale` can give it one."
    if scale.averages_logs:
        kind = "log2" if scale.base == 2 else "natural logs"
        return (
            f"The values are taken as {kind}, so the fold change is from the difference of means."
        )
    return f"The fold change is the ratio of means{', with the logs undone' * bool(scale.base)}."


def odds_ratios(columns: Columns, labels: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Of the second class for each copy of an allele, by logistic regression on the called rows.

    NaN where the classes are separated, and past the number of fits that is quick.
    """
    batches, covariates = columns.normal.batches, columns.normal.covariates
    batches = np.zeros(len(labels), int) if batches is None else batches
    ratios = np.full(len(positions), np.nan)
    if len(labels) < SMALLEST_STRATA * (batches.max() + 1):
        return ratios
    mixed = np.isin(batches, np.intersect1d(batches[labels == 0], batches[labels == 1]))
    known = [batches[:, None] == np.unique(batches[mixed])]
    known += [] if covariates is None else [orthonormal_basis(covariates)[1:].T]
    given = np.hstack(known)
    fitted = positions[: max(20, MOST_FITTED_CELLS // (given.size + len(labels)))]
    for place, copies in enumerate(columns.take(fitted).T):
        rows = mixed & ~np.isnan(copies)
        ratios[place] = np.exp(_logistic_slope(np.c_[copies[rows], given[rows]], labels[rows]))
    return ratios


def _logistic_slope(X: np.ndarray, y: np.ndarray) -> float:
    slopes = np.zeros(X.shape[1])
    for _ in range(20 if len(X) and np.ptp(X[:, 0]) else 0):
        chances = expit(X @ slopes)
        curvature = (X.T * (chances * (1 - chances))) @ X
        slopes += (step := np.linalg.lstsq(curvature, X.T @ (y - chances), rcond=1e-12)[0])
        if abs(step[0]) < 1e-8:
            return float(slopes[0])
    return np.nan
