"""The spectrum of tall data, from blocks of rows: by their Gram matrix, or by QR if need be."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy as np

from steadfit.base.blocks import add_each
from steadfit.base.matrix import dense, is_sparse, read, spans
from steadfit.regression.linear.algebra.design import (
    Design,
    column_squares,
    step_size,
    upper_factor,
)
from steadfit.regression.linear.algebra.penalty import Penalty
from steadfit.regression.linear.algebra.spectrum import (
    EPSILON,
    GRAM_ERROR,
    HeldAxes,
    Moments,
    Spectrum,
    from_root,
    resolved,
    varying,
)

Triangle = tuple[np.ndarray, np.ndarray, np.ndarray]
"""R, Q'Y and the squares that are left."""


def decompose_tall(design: Design, penalty: Penalty | None) -> Spectrum:
    """One pass over X, and a second only if its Gram matrix is too ill-conditioned to use."""
    x_origin, y_origin = _origin(design)
    origin = np.zeros_like(x_origin) if is_sparse(design.X) else x_origin
    spectrum = _by_gram(design, penalty, origin, y_origin)
    return spectrum or _by_qr(design, penalty, x_origin, y_origin)


def _origin(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """A row to measure from, so that large means cost no digits and constants are exactly 0."""
    if not design.intercept:
        return np.zeros(design.X.shape[1]), np.zeros(design.Y.shape[1])
    row = 0 if design.weights is None else int(design.weights.argmax())
    return dense(read(design.X, slice(row, row + 1)))[0].astype(float), design.Y[row]


def _whitened_steps(
    x_origin: np.ndarray, y_origin: np.ndarray, X: Any, Y: np.ndarray, weights: np.ndarray | None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """√w, √w(X − origin) and √w(Y − origin), a few rows at a time."""
    for rows in spans(len(Y), step_size(X.shape[1])):
        x, y = dense(X[rows]) - x_origin, Y[rows] - y_origin
        root = np.ones(len(y)) if weights is None else np.sqrt(weights[rows])
        if weights is not None:
            x *= root[:, None]
            y *= root[:, None]
        yield root, x, y


def _sums(
    x_origin: np.ndarray, y_origin: np.ndarray, X: Any, Y: np.ndarray, weights: Any = None
) -> tuple:
    with np.errstate(invalid="ignore", over="ignore"):
        if is_sparse(X):
            root = np.ones(len(Y)) if weights is None else np.sqrt(weights)
            x = X.multiply(root[:, None]).tocsr()
            return _products(root, x, root[:, None] * (Y - y_origin))
        steps = _whitened_steps(x_origin, y_origin, X, Y, weights)
        return reduce(add_each, (_products(*step) for step in steps))


def _products(root: np.ndarray, x: Any, y: np.ndarray) -> tuple:
    return root @ root, root @ x, root @ y, dense(x.T @ x), x.T @ y, column_squares(y)


def _by_gram(
    design: Design, penalty: Penalty | None, x_origin: np.ndarray, y_origin: np.ndarray
) -> Spectrum | None:
    sums = design.map_rows(partial(_sums, x_origin, y_origin), add_each)
    weight, x_sum, y_sum, gram, cross, y_squares = sums
    raw = gram.diagonal().copy()
    live = varying(raw, x_origin, weight)
    x_mean, y_mean = x_sum * (design.intercept / weight), y_sum * (design.intercept / weight)
    gram -= x_mean[:, None] * x_sum
    cross -= x_mean[:, None] * y_sum
    squares = gram.diagonal() * live
    if not live.any() or (squares[live] <= 1e-4 * raw[live]).any():
        return None
    cancellation = (raw[live] / squares[live]).mean()
    means = x_origin + x_mean, y_origin + y_mean
    moments = Moments(design.n, weight, design.intercept, *means, squares, cross[:, 0] * live)
    standard = Penalty.by_variance(squares, design.n)
    penalty = penalty or standard
    if not live.all():
        gram, cross = gram[np.ix_(live, live)], cross[live]

    direct = [penalty] if penalty.is_scaling and penalty is not standard else []
    for scaling in [*direct, standard]:
        scale = scaling.transform[live, None]
        values, vectors = np.linalg.eigh(scale * gram * scale.T)
        largest = values[-1] * cancellation
        kept = resolved(values, largest, is_sparse(design.X) and scaling is standard)
        if kept is not None:
            break
    else:
        return None
    if not kept.all():
        values, vectors = values[kept], vectors[:, kept]
    basis, root = np.zeros((2, len(live), len(values)))
    basis[live] = vectors * (scale / np.sqrt(values))
    root[live] = vectors * (np.sqrt(values) / scale)
    z = basis[live].T @ cross
    rss = y_squares - y_mean * y_sum - column_squares(z)
    if (10 * GRAM_ERROR * rss < EPSILON * largest * (1 / values) @ z**2).any():
        return None  # so close a fit that the subtraction has lost the residuals
    if scaling is penalty:
        return Spectrum(values, z, rss, HeldAxes(basis, root.T), penalty, moments)
    return from_root(root.T, z, rss, moments, penalty)


def _triangle(X: np.ndarray, Y: np.ndarray) -> Triangle:
    p = X.shape[1]
    if Y.shape[1] > p:
        Q, R = np.linalg.qr(X)
        z = Q.T @ Y
        return R, z, column_squares(Y - Q @ z)
    R = upper_factor(np.hstack([X, Y]))
    return R[:p, :p], R[:p, p:], column_squares(R[p:, p:])


def _merge(first: Triangle, second: Triangle) -> Triangle:
    R, z, rss = _triangle(np.vstack([first[0], second[0]]), np.vstack([first[1], second[1]]))
    return R, z, rss + first[2] + second[2]


def _factor(
    intercept: bool,
    x_origin: np.ndarray,
    y_origin: np.ndarray,
    X: Any,
    Y: np.ndarray,
    weights: np.ndarray | None = None,
) -> Triangle:
    steps = _whitened_steps(x_origin, y_origin, X, Y, weights)
    parts = (_triangle(np.column_stack([root, x]) if intercept else x, y) for root, x, y in steps)
    return reduce(_merge, parts)


def _by_qr(
    design: Design, penalty: Penalty | None, x_mean: np.ndarray, y_mean: np.ndarray
) -> Spectrum:
    R, z, rss = design.map_rows(partial(_factor, design.intercept, x_mean, y_mean), _merge)
    weight = float(design.precisions.sum())
    if design.intercept:
        x_mean, y_mean = x_mean + R[0, 1:] / R[0, 0], y_mean + z[0] / R[0, 0]
        R, z = R[1:, 1:], z[1:]
    R = R * varying(column_squares(R), x_mean, weight)
    squares = column_squares(R)
    moments = Moments(design.n, weight, design.intercept, x_mean, y_mean, squares, z[:, 0] @ R)
    return from_root(R, z, rss, moments, penalty or Penalty.by_variance(squares, design.n))
