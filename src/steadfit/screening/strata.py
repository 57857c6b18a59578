"""From subjects and covariates to a design: its units, its strata and its linear terms."""

from collections.abc import Iterator

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.words import listing
from steadfit.screening.covariates import Covariates
from steadfit.screening.design import Design
from steadfit.screening.kernels.adjusted import Profiles
from steadfit.screening.outcomes.classes import Classes
from steadfit.screening.outcomes.outcome import Outcome
from steadfit.screening.residuals import (
    centred_within,
    crossed,
    orthonormal_basis,
    over_mean,
    shares_below,
)

BIN_UNITS, MOST_BINS = 20, 10
"""A stratum is cut along continuous covariates into bins of at least this many units."""
UNITS_A_TERM = 15
UNITS_A_STRATUM = 4
"""A covariate is crossed into the strata unless that would leave them smaller than this."""


def make_design(outcome: Outcome, covariates: Covariates, rows: np.ndarray) -> Design:
    """Of these rows, which all have an outcome and every covariate."""
    identity = outcome.identities(rows)
    unit, subjects, within = _units(covariates, rows, identity)
    first, sizes = np.unique(unit, return_index=True)[1], np.bincount(unit)

    def by_unit(columns: np.ndarray) -> np.ndarray:
        return (columns - centred_within(columns, unit))[first] if sizes.max() > 1 else columns

    batches, dummies = _batches(
        [codes[rows] for codes in covariates.categorical.values()], unit, subjects
    )
    given = np.column_stack(
        [np.empty((len(rows), 0)), *(x[rows] for x in covariates.continuous.values())]
    )
    continuous, linear = by_unit(given), by_unit(dummies)
    strata = _binned(batches, continuous, outcome.contrasts(rows[first], batches))
    basis = orthonormal_basis(np.column_stack([linear, *_curves(continuous)]), strata)[1:]
    contrasts = centred_within(outcome.contrasts(rows[first], strata), strata)
    contrasts -= basis.T @ (basis @ contrasts)
    contrasts[:, np.abs(contrasts).max(axis=0) < 1e-8] = 0
    if not contrasts.any():
        raise InputError(
            f"The covariates ({listing(covariates.names)}) determine the {outcome.noun}, so "
            "nothing is left to screen for after adjusting. Leave out the one that goes with it."
        )
    exposure = outcome.exposure(rows[first], strata) * _for_unequal_sizes(contrasts, sizes)
    if continuous.shape[1] > 1:  # bins along one direction may leave the noise uneven
        exposure = exposure * over_mean((contrasts**2).sum(axis=1), strata)
    averaged = bool(sizes.max() > 1)
    alike = not averaged and not len(basis) and isinstance(outcome, Classes)
    profile = crossed(strata, identity) if alike else np.arange(len(first))
    one = np.unique(profile, return_index=True)[1]
    arrays = Profiles(
        batch=batches[one],
        stratum=strata[one],
        basis=np.ascontiguousarray(basis[:, one]),
        contrasts=np.ascontiguousarray(contrasts[one]),
        member=identity[first][one] if isinstance(outcome, Classes) else np.full(len(one), -1),
        exposure=exposure[one],
        averaged=averaged,
        units=len(first),
    )
    regressors = np.column_stack([dummies, given])
    return Design(
        profile[unit],
        arrays,
        unit,
        within,
        regressors if regressors.size else None,
        outcome.higher_orders,
    )


def _units(
    covariates: Covariates, rows: np.ndarray, identity: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each row's unit, each unit's stratum by subject, and whether those strata matter.

    A subject with several outcomes is a stratum. Those with one are compared with each other if
    they are the majority. Otherwise their own levels would swamp the others' differences.
    """
    if covariates.subjects is None:
        return np.arange(len(rows)), np.zeros(len(rows), int), False
    subject = crossed(covariates.subjects[rows])
    unit = crossed(subject, identity)
    unit = np.arange(len(rows)) if unit.max() + 1 == len(rows) else unit
    owner = subject[np.unique(unit, return_index=True)[1]]
    mixed = np.bincount(owner) > 1
    pooled = ~mixed[owner] & (mixed.mean() < 0.5)
    return unit, crossed(np.where(pooled, 0, owner + 1)), bool(mixed.any())


def _batches(
    categorical: list[np.ndarray], unit: np.ndarray, strata: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's stratum, and by row the dummies of the covariates that were not crossed in."""
    first, dummies = np.unique(unit, return_index=True)[1], [np.empty((len(unit), 0))]
    for codes in sorted(map(crossed, categorical), key=np.max, reverse=True):
        finer = crossed(strata, codes[first])
        roomy = finer.max() + 1 <= max(strata.max() + 1, len(first) / UNITS_A_STRATUM)
        if (codes == codes[first][unit]).all() and (roomy or not strata.any()):
            strata = finer
        else:
            dummies.append(codes[:, None] == np.arange(1, codes.max() + 1))
    return strata, np.hstack(dummies)


def _binned(batches: np.ndarray, continuous: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """The batches, cut along the combination of the covariates that best predicts the outcome.

    That is the direction in which a curve, or uneven noise, could mislead.
    """
    terms = np.column_stack(list(_curves(continuous))) if continuous.shape[1] > 1 else continuous
    basis = orthonormal_basis(terms, batches)[1:]
    if not len(basis):
        return batches
    along = np.round(np.linalg.svd(basis @ contrasts)[0][:, 0] @ basis, 12)
    bins = np.zeros(len(batches), int)
    for batch in np.flatnonzero((sizes := np.bincount(batches)) >= 2 * BIN_UNITS):
        own, count = batches == batch, min(sizes[batch] // BIN_UNITS, MOST_BINS)
        bins[own] = shares_below(along[own]) * count
    return crossed(batches, bins)


def _curves(continuous: np.ndarray) -> Iterator[np.ndarray]:
    """Each covariate, and as many powers of its rank as there are units for."""
    n, count = continuous.shape
    for column in continuous.T:
        yield column
        ranks = shares_below(column) - 0.5
        yield from (ranks**power for power in (2, 1, 3)[: max(n // (UNITS_A_TERM * count) - 1, 0)])


def _for_unequal_sizes(contrasts: np.ndarray, sizes: np.ndarray) -> float:
    """The most by which U's variance can pass the pooled one, if a mean's is 1 / its rows."""
    leverage = (contrasts**2).sum(axis=1)
    return max(float(np.average(1 / sizes, weights=leverage) / np.mean(1 / sizes)), 1.0)
