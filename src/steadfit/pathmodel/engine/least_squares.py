"""Path-model weights by least squares, for a batch of correlation matrices."""

from dataclasses import dataclass

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.engine.factors import mostly_negative
from steadfit.pathmodel.engine.iteration import iterate
from steadfit.pathmodel.engine.structure import SCHEMES, Packed, Structure


@dataclass(frozen=True, eq=False)
class LeastSquaresFit:
    """One entry a correlation matrix. Weights (B, p, K) give scores of unit variance."""

    weights: np.ndarray
    iterations: np.ndarray
    converged: np.ndarray


def fit_least_squares(
    R: np.ndarray,
    structure: Structure,
    *,
    scheme: str = "path",
    tol: float = 1e-7,
    max_iterations: int = 300,
    start: np.ndarray | None = None,
) -> LeastSquaresFit:
    """Iterate on each of R (B, p, p). A singular or incomplete matrix gives NaN weights.

    With `start` (p, K), each score also correlates positively with the one that it gives.
    Without, weights start at 1, and each score takes the sign of most of its items or components.
    """
    R = np.ascontiguousarray(R, float)
    count, p, _ = R.shape
    W = np.empty((count, len(structure.blocks), p))
    W[:] = equal_weights(R, structure) if start is None else start.T
    anchors = np.zeros(W.shape[1:]) if start is None else np.array(start.T, float, order="C")
    history, outcomes = np.empty((max_iterations + 1, anchors.size)), np.empty((count, 2), np.int64)
    _iterate_each(R, structure.packed, SCHEMES.index(scheme), W, anchors, tol, history, outcomes)
    if start is None:
        _orient_by_majority(R, structure, W)
    return LeastSquaresFit(W.transpose(0, 2, 1), outcomes[:, 0], outcomes[:, 1] == 0)


def equal_weights(R: np.ndarray, structure: Structure) -> np.ndarray:
    """(B, K, p): weights of 1, or the first item alone where a block's items would cancel."""
    member = structure.membership(R.shape[-1]).T.astype(float)
    first = np.eye(R.shape[-1])[[block[0] for block in structure.blocks]]
    cancels = ((member @ R) * member).sum(axis=-1, keepdims=True) < 1e-8
    return np.where(cancels, first, member)


@jit
def _iterate_each(
    R: np.ndarray,
    packed: Packed,
    scheme: int,
    W: np.ndarray,
    anchors: np.ndarray,
    tol: float,
    history: np.ndarray,
    outcomes: np.ndarray,
) -> None:
    for b in range(len(R)):
        outcomes[b, 0], outcomes[b, 1] = iterate(
            R[b], packed, scheme, W[b], anchors, tol, history, None
        )


def _orient_by_majority(R: np.ndarray, structure: Structure, W: np.ndarray) -> None:
    """Negate scores that most of their parts oppose."""
    covariances = W @ R
    for k in structure.lower_order_first():
        if parts := list(structure.parts(k)):
            correlations = np.einsum("bjp,bp->bj", W[:, parts], covariances[:, k])
        else:
            correlations = covariances[:, k, list(structure.blocks[k])]
        W[mostly_negative(correlations), k] *= -1
