"""Which way each score points in a resample.

A score's sign is arbitrary, so a resample's must be tied to something. The full fit's own score is
the natural choice, but only if the data determine it. Where a block is unrelated to its neighbours,
its weights are noise that was fitted to them. Resamples tied to that noise repeat the path's sign,
and a path of 0 then looks significant several times too often.
"""

import numpy as np

from steadfit.pathmodel.engine.structure import Structure

MARGIN = 1.5  # benchmarks/studies/path_inference.py measures the tests' size
CANCELLING = 0.75


def anchors(R: np.ndarray, W: np.ndarray, structure: Structure, n: float) -> np.ndarray:
    """The composites that a resample's scores must correlate with positively.

    Unrelated blocks of p and q items reach a correlation of about (√p + √q) / √n. A construct that
    passes this clearly with some neighbour keeps its weights W. Any other takes the sum of its
    items, keyed by their first principal component if they would cancel.
    """
    roots = np.sqrt([len(block) for block in structure.blocks])
    chance = (roots[:, None] + roots + MARGIN) / np.sqrt(n)
    related = (np.abs(W.T @ R @ W) > chance) & (structure.paths | structure.paths.T)
    chosen = W.copy()
    determined = related.any(axis=1) | structure.packed.fixed
    for k in np.flatnonzero(~determined & np.isfinite(W).all(axis=0)):
        block = list(structure.blocks[k])
        within, keys = R[np.ix_(block, block)], np.ones(len(block))
        if within.sum() < CANCELLING * len(block):
            keys = np.where(np.linalg.eigh(within)[1][:, -1] < 0, -1.0, 1.0)
        chosen[block, k] = np.copysign(1, keys @ within @ W[block, k]) * keys
    return chosen
