"""p × p matrices that are never formed, as products of thin and diagonal ones."""

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator, eigsh

from steadfit.base.seeds import stream

MOST_FORMED = 1000


def as_operator(matrix: np.ndarray) -> LinearOperator:
    """A vector stands for a diagonal."""
    return aslinearoperator(scipy.sparse.diags_array(matrix) if matrix.ndim == 1 else matrix)


def most_stretched(operator: LinearOperator) -> np.ndarray:
    """The unit vector θ with the longest image."""
    p = operator.shape[1]
    if p <= MOST_FORMED:
        matrix = operator @ np.eye(p)
        return np.linalg.eigh(matrix.T @ matrix)[1][:, -1]
    start = stream(0).normal(size=p)
    if not (size := np.linalg.norm(operator @ start)):
        return start / np.linalg.norm(start)
    unit = operator / size
    return eigsh(unit.T @ unit, 1, which="LA", v0=start, ncv=60, tol=1e-12)[1][:, 0]
