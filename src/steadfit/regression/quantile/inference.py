"""Sandwich covariances of regression quantiles, which allow for errors of unequal spread.

cov(b_s, b_t) = (min(s, t) − s t) H_s⁻¹ J H_t⁻¹, where J = Σ w² x x', H = Σ w f x x', and f is the
response's density at its conditional quantile. If the weights count rows, J = Σ w x x'.
"""

from statistics import NormalDist

import numpy as np

from steadfit.regression.quantile.exact import solve

_NORMAL = NormalDist()
_ROOT_EPSILON = np.sqrt(np.finfo(float).eps)


def hall_sheather(tau: float, n: float) -> float:
    """h = (1.96² · 1.5 φ(z)² / (n (2 z² + 1)))^⅓ at z = Φ⁻¹(τ), halved until τ ± h is in (0, 1)."""
    z = _NORMAL.inv_cdf(tau)
    h = (_NORMAL.inv_cdf(0.975) ** 2 * 1.5 * _NORMAL.pdf(z) ** 2 / (n * (2 * z * z + 1))) ** (1 / 3)
    while h >= min(tau, 1 - tau):
        h /= 2
    return h


def quotient_densities(
    design: np.ndarray, y: np.ndarray, weights: np.ndarray, tau: float, n: float, unit: float
) -> np.ndarray:
    """'nid': f = 2 h / (x'(b(τ + h) − b(τ − h)) − e), and 0 where the two planes meet or cross.

    As in R's quantreg, e is √(machine epsilon) in the units of y × `unit`, except that here it
    never exceeds 1e-5 of the mean gap.
    """
    h = hall_sheather(tau, n)
    low, high = (solve(design, y, weights, level) for level in (tau - h, tau + h))
    gaps = (high - low) @ design
    typical = np.abs(gaps).mean()
    gaps -= min(_ROOT_EPSILON / unit, 1e-5 * typical)
    apart = gaps > max(1e-10 * typical, 1e-13 * np.abs(high).max())
    return np.divide(2 * h, gaps, out=np.zeros(len(y)), where=apart)


def kernel_densities(r: np.ndarray, weights: np.ndarray, tau: float, n: float) -> np.ndarray:
    """'ker': f = φ(r / c) / c, with c = (Φ⁻¹(τ + h) − Φ⁻¹(τ − h)) min(SD, IQR / 1.34) of r."""
    h, shares = hall_sheather(tau, n), weights / weights.sum()
    sd = np.sqrt(shares @ (r - shares @ r) ** 2 * n / (n - 1))
    spread = np.ptp(_quartiles(r, n * shares)) / 1.34
    c = min(sd, spread) if spread > _ROOT_EPSILON * sd else sd
    c *= _NORMAL.inv_cdf(tau + h) - _NORMAL.inv_cdf(tau - h)
    return np.exp(-((r / c) ** 2) / 2) / (c * np.sqrt(2 * np.pi)) if c > 0 else np.zeros(len(r))


def _quartiles(r: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The first and third quartiles (type 7) of values that each occur `counts` times."""
    order = np.argsort(r)
    ends = np.cumsum(counts[order])
    integral = np.append(0, np.cumsum((counts * r)[order]))
    first = (ends[-1] - 1) * np.array([0.25, 0.75])
    return np.diff(np.interp([first, first + 1], np.append(0, ends), integral), axis=0)[0]


def inverse_hessian(design: np.ndarray, weights: np.ndarray, densities: np.ndarray) -> np.ndarray:
    """H⁻¹, or NaN if too few rows have a density."""
    sizes, directions = np.linalg.eigh((design * (weights * densities)) @ design.T)
    if not sizes[0] > 1e-13 * sizes[-1]:
        return np.full(directions.shape, np.nan)
    return (directions / sizes) @ directions.T


def term_covariances(taus: np.ndarray, breads: np.ndarray, meat: np.ndarray) -> np.ndarray:
    """(terms, levels, levels): each term's covariance across levels, from H⁻¹ by level and J."""
    bridge = np.minimum.outer(taus, taus) - np.outer(taus, taus)
    return bridge * ((breads @ meat).transpose(1, 0, 2) @ breads.transpose(1, 2, 0))


def equality_statistic(estimates: np.ndarray, covariance: np.ndarray) -> float:
    """Wald's d' cov(d)⁻¹ d for the differences d between one term's successive levels."""
    if not np.isfinite(covariance).all() or not covariance.any():
        return np.nan
    differences = np.diff(estimates)
    spread = np.diff(np.diff(covariance, axis=0), axis=1)
    return float(differences @ np.linalg.lstsq(spread, differences)[0])
