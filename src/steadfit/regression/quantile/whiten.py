"""An orthonormal basis of a regression's columns, in which the solvers are well conditioned."""

from dataclasses import dataclass

import numpy as np

from steadfit.stats.dependence import combinations_of, independent_columns

_WELL_CONDITIONED = 1e-7
_DEPENDENT = 1e-10


@dataclass(frozen=True, eq=False)
class Whitened:
    """`design` (rank, n) has design W design' = n I, and its coefficients c mean b = `back` c.

    Terms are the intercept, if any, and then the columns. `dependent` maps each term that was
    left out to the earlier ones that it is a combination of; its row of `back` is 0.
    """

    design: np.ndarray
    back: np.ndarray
    dependent: dict[int, list[int]]


def whiten(terms: np.ndarray, weights: np.ndarray, intercept: bool) -> Whitened:
    """`terms` (p, n) is overwritten. The weights have mean 1."""
    p, n = terms.shape
    means = np.zeros(p)
    if intercept:
        means[1:] = terms[1:] @ weights / n
        terms -= means[:, None]
    gram = (terms if (weights == 1).all() else terms * weights) @ terms.T / n
    sizes = np.sqrt(gram.diagonal())
    varies = sizes > 1e-13 * np.abs(means)
    scales = np.divide(1, sizes, out=np.zeros(p), where=varies)
    try:
        root = np.linalg.cholesky(gram * scales * scales[:, None])
        regular = root.diagonal().min() ** 2 > _WELL_CONDITIONED
    except np.linalg.LinAlgError:
        regular = False
    dependent: dict[int, list[int]] = {}
    if regular:
        back = np.linalg.inv(root.T)
    else:
        unit = terms.T * scales * np.sqrt(weights / n)[:, None]
        back, dependent = _without_dependent(np.asarray(np.linalg.qr(unit, mode="r")))
    back *= scales[:, None]
    design = back.T @ terms
    if intercept:
        design[0] = 1
        back[0] -= means @ back
    return Whitened(design, back, dependent)


def _without_dependent(root: np.ndarray) -> tuple[np.ndarray, dict[int, list[int]]]:
    """B such that root B is orthonormal, passing over each column that adds nothing."""
    kept = independent_columns(root, _DEPENDENT)
    R = np.asarray(np.linalg.qr(root[:, kept], mode="r"))
    back = np.zeros((root.shape[1], len(kept)))
    back[kept] = np.linalg.inv(R) * np.sign(R.diagonal())
    return back, {j: list(others) for j, others in combinations_of(root, kept).items()}
