"""Estimates whose intervals cover a real effect. Those around a shrunken one are pulled toward γ.

With enough rows they are those of least squares. Otherwise each column in turn is left free, which
gives b_j / k_j with variance σ² G_jj / k_j, where G = (S + αD)⁻¹ and k_j = (GS)_jj.
"""

from typing import NamedTuple

import numpy as np

from steadfit.base.matrix import spans
from steadfit.regression.linear.algebra import uncertainty
from steadfit.regression.linear.algebra.spectrum import Spectrum
from steadfit.regression.linear.algebra.subjects import Subjects

ENOUGH_DF = 10
MOST_BORROWED, COMPARED_AT_ONCE = 0.6, 1000
"""A freed column takes up part of each shrunken one's effect. Past this, it has no interval."""


class Unshrunk(NamedTuple):
    """By term, the intercept first, and by target. NaN where the data give no estimate."""

    shift: np.ndarray
    variance: np.ndarray
    df: np.ndarray


def by_least_squares(spectrum: Spectrum) -> bool:
    return spectrum.residual_df >= max(1, min(ENOUGH_DF, spectrum.rank))


def unshrunk(
    spectrum: Spectrum, alpha: np.ndarray, sigma2: float | None, subjects: Subjects | None
) -> Unshrunk:
    """With `subjects`, the variances come from leaving each out."""
    axes, moments, mean = spectrum.axes.held(), spectrum.moments, spectrum.moments.x_mean[None]
    if by_least_squares(spectrum):
        alpha = np.zeros(len(alpha))
        known = np.r_[uncertainty.estimable(spectrum, mean), uncertainty.estimable(spectrum, None)]
        kept, spread = np.where(known, 1.0, np.nan)[:, None], uncertainty.sampling_variance
    else:
        alpha = np.maximum(alpha, 1e-8 * min(spectrum.strengths.min(initial=1), 1))
        kept, spread = (
            (axes.basis * axes.root.T) @ spectrum.kept(alpha),
            uncertainty.posterior_variance,
        )
        known = (kept > 1e-300) & _stand_apart(spectrum, axes.basis, axes.root, alpha.max())[
            :, None
        ]
        kept = np.vstack([np.full(len(alpha), np.nan), np.where(known, kept, np.nan)])
    coef = spectrum.coef(alpha)
    shift = np.vstack([spectrum.intercept(coef), coef]) / kept
    if subjects is not None:
        slopes = subjects.variances(axes.basis, alpha)
        variance = np.vstack([np.full(len(alpha), np.nan), slopes]) / kept**2
        return Unshrunk(shift, variance, np.full(len(alpha), len(subjects.groups) - 1))
    noise, df = uncertainty.posterior_noise(spectrum, alpha)
    if sigma2 is not None:
        noise, df = np.full(len(alpha), sigma2), np.full(len(alpha), np.inf)
    intercept = 1 / moments.weight + uncertainty.sampling_variance(spectrum, alpha, mean)
    return Unshrunk(shift, noise * np.vstack([intercept, spread(spectrum, alpha, None)]) / kept, df)


def _stand_apart(
    spectrum: Spectrum, basis: np.ndarray, root: np.ndarray, alpha: float
) -> np.ndarray:
    """By the rows of GS in standard units, each within its run of neighbouring columns."""
    sd, kept, apart = np.sqrt(spectrum.moments.squares), spectrum.kept(np.array([alpha])), []
    for own in spans(len(sd), COMPARED_AT_ONCE):
        shares = np.abs(
            basis[own] * sd[own, None] @ (kept * root[:, own] / np.maximum(sd[own], 1e-300))
        )
        limits = MOST_BORROWED * shares.diagonal()
        np.fill_diagonal(shares, 0)
        apart.append(shares.max(axis=1) <= limits)
    return np.concatenate(apart)
