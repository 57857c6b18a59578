"""Variances of linear functions x'b of a ridge estimate, in units of σ².

The sampling variance is x'(S + αD)⁻¹S(S + αD)⁻¹x, and the posterior variance x'(S + αD)⁻¹x. Each
function takes one α for each target, and gives one column for each.
"""

import numpy as np

from steadfit.regression.linear.algebra.design import row_squares
from steadfit.regression.linear.algebra.penalty import unit_vectors
from steadfit.regression.linear.algebra.spectrum import Spectrum

ESTIMABLE = 1e-7


def sampling_variance(spectrum: Spectrum, alpha: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    """Σ (x'B)² f², for each row x; for each coefficient if there are no rows."""
    return scores(spectrum, rows) ** 2 @ spectrum.kept(alpha) ** 2


def posterior_variance(
    spectrum: Spectrum, alpha: np.ndarray, rows: np.ndarray | None
) -> np.ndarray:
    """Σ (x'B)² f, plus the prior variance of whatever part of x the data cannot see."""
    squares = scores(spectrum, rows) ** 2
    variance, unseen = squares @ spectrum.kept(alpha), unseen_variance(spectrum, rows, squares)
    with np.errstate(divide="ignore"):
        variance[unseen > 0] += unseen[unseen > 0, None] / alpha
    return variance


def unseen_variance(spectrum: Spectrum, rows: np.ndarray | None, squares: np.ndarray) -> np.ndarray:
    """The prior variance at α = 1 that lies outside the data's span. `squares` is (x'B)²."""
    if spectrum.rank == len(spectrum.moments.x_mean):
        return np.zeros(len(squares))
    prior, penalised = _prior_variance(spectrum, rows), spectrum.penalised
    unseen = prior - squares[:, penalised] @ spectrum.strengths[penalised]
    return np.where(unseen > 1e-11 * prior, unseen, 0)


def scores(spectrum: Spectrum, rows: np.ndarray | None) -> np.ndarray:
    """x'B."""
    basis = spectrum.axes.held().basis
    return basis if rows is None else rows @ basis


def _prior_variance(spectrum: Spectrum, rows: np.ndarray | None) -> np.ndarray:
    """Var(x'β) at α = 1, with the free terms fitted."""
    penalty, axes, free = spectrum.penalty, spectrum.axes.held(), ~spectrum.penalised
    if rows is not None:
        return row_squares(penalty.after(rows - rows @ axes.basis[:, free] @ axes.root[free]))
    if not penalty.is_diagonal:
        return _prior_variance(spectrum, np.eye(len(axes.basis)))
    variance, places = penalty.transform**2, np.flatnonzero(penalty.free_columns)
    variance[places] = _prior_variance(spectrum, unit_vectors(len(variance), places).T)
    return variance


def estimable(spectrum: Spectrum, rows: np.ndarray | None) -> np.ndarray:
    """Whether each x lies in the row space of the centred X, so that least squares fixes x'β."""
    axes, moments = spectrum.axes.held(), spectrum.moments
    if spectrum.rank == len(axes.basis):
        return np.ones(len(axes.basis if rows is None else rows), dtype=bool)
    if rows is None:
        return np.abs(np.einsum("jm,mj->j", axes.basis, axes.root) - 1) < 1e-9
    scale = np.where(moments.squares > 0, np.sqrt(moments.squares), moments.sizes)
    outside = (rows - rows @ axes.basis @ axes.root) / scale
    rounding = 1e-12 * row_squares(moments.x_mean[None] / scale)
    return ~(row_squares(outside) > ESTIMABLE**2 * (row_squares(rows / scale) + rounding))


def sampling_noise(spectrum: Spectrum, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """RSS / ν and ν = n − tr(2H − H²). NaN where the fit passes through every point."""
    df = spectrum.residual_df + (spectrum.lost(alpha) ** 2).sum(axis=0)
    return spectrum.rss_at(alpha) / np.where(df > 0, df, np.nan), df


def posterior_noise(spectrum: Spectrum, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scale and degrees of freedom of the posterior t, under p(σ²) ∝ 1 / σ².

    They are (RSS + penalty) / ν and ν = n − the unpenalised terms, which at α = 0 are all.
    """
    df = spectrum.residual_df + spectrum.penalised.sum() * (alpha > 0)
    squares = spectrum.rss + (spectrum.lost(alpha) * spectrum.z**2).sum(axis=0)
    return squares / np.where(df > 0, df, np.nan), df


def sampling_covariance(spectrum: Spectrum, alpha: float) -> np.ndarray:
    """B diag(f²) B'."""
    filtered = spectrum.axes.held().basis * spectrum.kept(np.array([alpha])).T
    return filtered @ filtered.T


def posterior_covariance(spectrum: Spectrum, alpha: float) -> np.ndarray:
    """B diag(f) B', plus the prior covariance of the directions that the data cannot see."""
    axes = spectrum.axes.held()
    covariance = axes.basis * spectrum.kept(np.array([alpha])).T @ axes.basis.T
    if spectrum.rank == len(covariance):
        return covariance
    unseen = spectrum.penalty.after(np.eye(len(covariance)) - axes.basis @ axes.root)
    return covariance + unseen @ unseen.T / alpha


def fitted_risk(
    spectrum: Spectrum, alphas: np.ndarray, chosen: np.ndarray, sigma2: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The fitted values' mean variance σ²Σf² and squared bias Σg²μ², by α and target.

    μ = U'Xβ is unknown, and μ² is replaced by its posterior mean at the chosen α.
    """
    moments, kept = spectrum.moments, spectrum.kept(chosen)
    signal = (kept * spectrum.z) ** 2 + sigma2 * kept
    variance = ((spectrum.kept(alphas) ** 2).sum(axis=0) + moments.intercept)[:, None] * sigma2
    return variance / moments.weight, spectrum.lost(alphas).T ** 2 @ signal / moments.weight
