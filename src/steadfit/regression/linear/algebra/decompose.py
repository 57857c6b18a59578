"""From a design to its spectrum, by the route that suits its shape."""

import numpy as np

from steadfit.base.matrix import dense, read
from steadfit.regression.linear.algebra.design import Design, column_squares
from steadfit.regression.linear.algebra.penalty import Penalty
from steadfit.regression.linear.algebra.spectrum import Moments, Spectrum, from_root, varying
from steadfit.regression.linear.algebra.tall import decompose_tall
from steadfit.regression.linear.algebra.wide import decompose_wide

SMALL_CELLS = 1 << 22


def is_tall(design: Design) -> bool:
    return design.rows > design.X.shape[1] + design.intercept


def is_streamed(design: Design, penalty: Penalty | None) -> bool:
    """Whether X is only ever read in blocks."""
    return design.covariance is None and (is_tall(design) or not penalty or penalty.is_scaling)


def decompose(design: Design, penalty: Penalty | None = None) -> Spectrum:
    """The spectrum under a penalty: by default, the columns' variances."""
    if not is_streamed(design, penalty):
        return _decompose_whole(design, penalty)
    if is_tall(design):
        return decompose_tall(design, penalty)
    large = design.X.shape[0] * design.X.shape[1] > SMALL_CELLS
    return decompose_wide(design, penalty, exact=large) or _decompose_whole(design, penalty)


def centred(design: Design, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix whitened with the intercept projected out, and its generalised means."""
    if not design.intercept:
        return design.whiten(matrix.astype(float)), np.zeros(matrix.shape[1])
    constant = design.whiten(np.ones((len(matrix), 1)))
    origin = matrix[design.precisions.argmax()].astype(float)
    white = design.whiten(matrix - origin)
    shift = constant[:, 0] @ white / column_squares(constant)
    return white - constant * shift, origin + shift


def _decompose_whole(design: Design, penalty: Penalty | None) -> Spectrum:
    """With X in memory: for a full V, or wide data under a penalty that is no mere scaling."""
    weight = float(column_squares(design.whiten(np.ones((len(design.Y), 1))))[0])
    with np.errstate(invalid="ignore", over="ignore"):
        X, x_mean = centred(design, dense(read(design.X)))
        Y, y_mean = centred(design, design.Y)
        X *= varying(column_squares(X), x_mean, weight)
    squares = column_squares(X)
    moments = Moments(design.n, weight, design.intercept, x_mean, y_mean, squares, Y[:, 0] @ X)
    Q, R = np.linalg.qr(X) if len(X) > X.shape[1] else (np.eye(len(X)), X)
    z = Q.T @ Y
    penalty = penalty or Penalty.by_variance(squares, design.n)
    return from_root(R, z, column_squares(Y - Q @ z), moments, penalty, Q)
