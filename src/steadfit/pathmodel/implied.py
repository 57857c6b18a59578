"""The correlations that a fit implies, and their distance from those observed.

Arrays have a leading axis of resamples.
"""

import graphlib

import numpy as np
from scipy.linalg.lapack import dsygvd

from steadfit.pathmodel.assessment import regression
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.fitting import Estimates
from steadfit.pathmodel.moments import submatrix
from steadfit.stats.intervals import Columns


def compared(design: Design) -> list[int]:
    """The constructs whose indicators are compared: classically, those of the last stage."""
    left_out = design.second_order if design.factors else design.scored or design.second_order
    return [k for k in range(len(design.constructs)) if k not in left_out]


def construct_correlations(design: Design, estimates: Estimates) -> dict[str, np.ndarray]:
    """Free (saturated), and as the paths alone would have them (estimated)."""
    K = len(design.constructs)
    C = estimates.covariance[:, 0, :K, :K]
    if not design.edges or (design.approach == "repeated" and not design.factors):
        return {"saturated": C}
    causes = {t: [k for k in sources if k < K] for t, (_, sources) in design.equations.items()}
    wholes = design.second_order if design.factors and design.scored else []
    causes |= {part: [k] for k in wholes for part in design.components[k]}
    estimated = _through_paths(C, causes)
    for parts in (design.components[k] for k in wholes if design.mode_b[k]):
        estimated[:, np.array(parts)[:, None], parts] = submatrix(C, parts)
    return {"saturated": C, "estimated": estimated}


def _through_paths(C: np.ndarray, causes: dict[int, list[int]]) -> np.ndarray:
    """As if each target's error were unrelated to all before it."""
    implied = C.copy()
    earlier = [k for k in range(C.shape[-1]) if k not in causes]
    for target in graphlib.TopologicalSorter(causes).static_order():
        if target in causes:
            beta, _ = regression(C, causes[target], target)
            through = (beta[:, None] @ submatrix(implied, causes[target], earlier))[:, 0]
            implied[:, target, earlier] = implied[:, earlier, target] = through
            earlier.append(target)
    return implied


def indicator_correlations(
    design: Design, estimates: Estimates
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """R, and each model's G = ΛΦΛᵀ. The diagonal and pairs within a mode B block are R's own."""
    kept = compared(design)
    variables = sorted(j for k in kept for j in design.blocks[k])
    R = submatrix(estimates.correlation[:, 0], variables)
    L = submatrix(estimates.loadings[:, 0], variables, kept)
    formative = submatrix(design.membership * design.mode_b, variables, kept)
    exact = formative @ formative.T + np.eye(len(variables)) > 0
    models = construct_correlations(design, estimates).items()
    return R, {name: np.where(exact, R, L @ submatrix(C, kept) @ L.mT) for name, C in models}


def distances(R: np.ndarray, G: np.ndarray) -> Columns:
    """With e the eigenvalues of R⁻¹G: d_G = ½Σ(log₁₀ e)², and d_ML = Σ(1/e + ln e − 1)."""
    p, d_uls = R.shape[-1], ((R - G) ** 2).sum(axis=(1, 2)) / 2
    e = np.full(R.shape[:2], np.nan)
    for b in np.flatnonzero(np.isfinite(d_uls)):
        values, _, fault = dsygvd(G[b], R[b], jobz="N")
        e[b] = values if not fault and 1e-9 < values[0] <= values[-1] < 1e9 else np.nan
    return {
        "srmr": np.sqrt(d_uls / (p * (p + 1) / 2)),
        "d_uls": d_uls,
        "d_g": (np.log10(e) ** 2).sum(axis=1) / 2,
        "d_ml": (1 / e + np.log(e) - 1).sum(axis=1),
    }
