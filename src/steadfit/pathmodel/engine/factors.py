"""One common factor, fitted by least squares to the correlations off the diagonal."""

import numpy as np

from steadfit.base.jit import jit

_TOLERANCE, _MOST_SWEEPS = 1e-9, 500


def one_factor(
    R: np.ndarray, anchor: np.ndarray | None = None, bounds: np.ndarray | None = None
) -> np.ndarray:
    """Loadings (B, k) within ± `bounds`, for each of R (B, k, k). Two take equal shares of theirs.

    The factor correlates positively with the composite that `anchor` weighs. Without one, it takes
    the sign of most of its loadings.
    """
    limits = np.ones(R.shape[:2]) if bounds is None else np.ascontiguousarray(bounds)
    if R.shape[1] == 2:
        shares = np.minimum(np.abs(R[:, :1, 1]) / limits.prod(axis=1, keepdims=True), 1)
        loadings = limits * np.sqrt(np.maximum(shares, 1e-12)) * np.copysign(1, R[:, 0])
    else:
        loadings = _first_direction(R) if anchor is None else R @ anchor
        _sweep(np.ascontiguousarray(R), limits, loadings)
    if anchor is None:
        turned = mostly_negative(loadings)
    else:
        turned = (loadings * (R @ anchor)).sum(axis=1) < 0
    return np.where(turned[:, None], -loadings, loadings)


def mostly_negative(loadings: np.ndarray) -> np.ndarray:
    """Whether most are, along the last axis. Their sum breaks a tie, and then the first."""
    votes = np.sign(loadings).sum(axis=-1) + loadings.mean(axis=-1) / 2
    return np.where(np.abs(votes) < 1e-12, loadings[..., 0], votes) < 0


def _first_direction(R: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(np.nan_to_num(R))[1][..., -1].copy()


@jit
def _sweep(R: np.ndarray, limits: np.ndarray, loadings: np.ndarray) -> None:
    """λ_h ← Σ_{k≠h} R_hk λ_k / Σ_{k≠h} λ_k², in turn. The 1e-12 keeps λ off 0 where R = I."""
    for b in range(len(R)):
        own = loadings[b]
        for _ in range(_MOST_SWEEPS):
            moved = 0.0
            for h in range(len(own)):
                products, squares = 1e-12 * own[h], 1e-12
                for k in range(len(own)):
                    if k != h:
                        products += R[b, h, k] * own[k]
                        squares += own[k] ** 2
                new = products / squares
                new = new if not abs(new) > limits[b, h] else np.sign(new) * limits[b, h]
                moved, own[h] = max(moved, abs(new - own[h])), new
            if not moved > _TOLERANCE:
                break


def filled_from_blocks(Z: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Each missing cell as its block's other items predict it. `loadings` is items × blocks."""
    if not (gaps := np.isnan(Z)).any():
        return Z
    weights = loadings / np.maximum(1 - loadings**2, 0.05)
    known = np.where(gaps, 0, Z)
    return np.where(gaps, (known @ weights / (1 + ~gaps @ (weights * loadings))) @ loadings.T, Z)
