"""Ridge solutions for other methods to build on: no centring, scaling or checks."""

import numpy as np
from numpy.typing import ArrayLike


def solve_ridge(gram: np.ndarray, cross: np.ndarray, alphas: ArrayLike) -> np.ndarray:
    """(gram + αI)⁻¹ cross for each α, from one decomposition: shape (*alphas.shape, *cross.shape).

    At α = 0 a singular matrix gives the minimum-norm solution.
    """
    values, vectors = np.linalg.eigh(gram)
    shifted = np.maximum(values, 0) + np.asarray(alphas, dtype=float)[..., None]
    noise = len(values) * np.finfo(float).eps * values[-1]
    inverse = np.divide(1, shifted, out=np.zeros_like(shifted), where=shifted > noise)
    rotated = vectors.T @ cross.reshape(len(values), -1)
    return (vectors @ (inverse[..., None] * rotated)).reshape(*inverse.shape[:-1], *cross.shape)


def solve_ridge_from_rows(X: np.ndarray, cross: np.ndarray, alphas: ArrayLike) -> np.ndarray:
    """(X'X + αI)⁻¹ cross, as `solve_ridge` gives it, but never p × p when X is wide.

    Wide X uses (X'X + αI)⁻¹ = (I − X'(XX' + αI)⁻¹X) / α, and so needs α > 0.
    """
    if X.shape[0] >= X.shape[1]:
        return solve_ridge(X.T @ X, cross, alphas)
    alphas = np.asarray(alphas, dtype=float)
    columns = cross.reshape(X.shape[1], -1)
    explained = X.T @ solve_ridge(X @ X.T, X @ columns, alphas)
    return ((columns - explained) / alphas[..., None, None]).reshape(*alphas.shape, *cross.shape)
