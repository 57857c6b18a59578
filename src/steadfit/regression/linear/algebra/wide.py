"""The spectrum of wide data, from blocks of columns: by their n × n kernel, or by QR if need be."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from steadfit.base.matrix import dense, is_sparse, spans
from steadfit.regression.linear.algebra.design import (
    Design,
    block_size,
    column_squares,
    step_size,
    upper_factor,
)
from steadfit.regression.linear.algebra.penalty import Penalty
from steadfit.regression.linear.algebra.spectrum import (
    ROUNDING,
    HeldAxes,
    Moments,
    Spectrum,
    resolved,
    varying,
)

Part = tuple[np.ndarray, list[np.ndarray]]
"""A kernel or a triangle, and the rows (mean, squares, cross product) of the columns in it."""


@dataclass(frozen=True, eq=False)
class KernelAxes:
    """B = T²X' dual. It is as large as X, so it is applied by reading X again."""

    design: Design
    dual: np.ndarray
    strengths: np.ndarray
    scale: np.ndarray

    def expand(self, coordinates: np.ndarray) -> np.ndarray:
        return self._from_dual(self.dual @ coordinates)

    def held(self) -> HeldAxes:
        basis = self._from_dual(self.dual)
        root = basis.T * self.strengths[:, None]
        root /= np.where(self.scale > 0, self.scale**2, 1)
        return HeldAxes(basis, root)

    def on(self, design: Design) -> "KernelAxes":
        return replace(self, design=design)

    def _from_dual(self, dual: np.ndarray) -> np.ndarray:
        product = np.concatenate(_map_columns(self.design, partial(_cross, dual)))
        product *= self.scale[:, None] ** 2
        return product


def _cross(dual: np.ndarray, X: Any) -> np.ndarray:
    return X.T @ dual


def _map_columns(design: Design, function: Callable, *beside: np.ndarray, **more: Any) -> Any:
    size = block_size(design.X, 1)
    return design.pool.map_matrix(function, design.X, *beside, axis=1, size=size, **more)


@dataclass(frozen=True, eq=False)
class _Standardiser:
    """Turns columns of X into centred, whitened columns of XT."""

    weights: np.ndarray
    weighted: bool
    intercept: bool
    n: float
    y: np.ndarray

    def steps(self, X: Any, scale: np.ndarray | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        weight = self.weights.sum()
        for columns in spans(X.shape[1], step_size(X.shape[0])):
            x = dense(X[:, columns])
            mean = self.weights @ x * (self.intercept / weight)
            x = x - mean
            if self.weighted:
                x *= np.sqrt(self.weights)[:, None]
            squares = column_squares(x)
            squares *= varying(squares, mean, weight)
            factor = self.factor(squares, None if scale is None else scale[columns])
            statistics = np.array([mean, squares, self.y @ x])
            if (factor != 1).any():
                x *= factor
            yield x, statistics

    def factor(self, squares: np.ndarray, scale: np.ndarray | None = None) -> np.ndarray:
        if scale is None:
            return Penalty.by_variance(squares, self.n).transform
        return scale * (squares > 0)

    def kernel(self, X: Any, scale: np.ndarray | None = None) -> Part:
        with np.errstate(invalid="ignore", over="ignore"):
            if is_sparse(X) and (part := self._sparse_kernel(X, scale)):
                return part
            return reduce(_add, ((x @ x.T, [each]) for x, each in self.steps(X, scale)))

    def _sparse_kernel(self, X: Any, scale: np.ndarray | None) -> Part | None:
        """Left uncentred, which the projection mends, unless that would cost digits."""
        root, weight = np.sqrt(self.weights), self.weights.sum()
        x = X.multiply(root[:, None]).tocsr()
        mean = root @ x * (self.intercept / weight)
        raw = np.bincount(x.indices, x.data**2, x.shape[1])
        squares = raw - weight * mean**2
        if not (squares >= 1e-3 * raw).all():
            return None
        scaled = x.multiply(self.factor(squares, scale)).tocsr()
        return dense(scaled @ scaled.T), [np.array([mean, squares, self.y @ x])]

    def triangle(self, X: Any, scale: np.ndarray | None = None) -> Part:
        parts = ((upper_factor(x.T), [each]) for x, each in self.steps(X, scale))
        return reduce(_stack, parts)


def _add(first: Part, second: Part) -> Part:
    return first[0] + second[0], first[1] + second[1]


def _stack(first: Part, second: Part) -> Part:
    return upper_factor(np.vstack([first[0], second[0]])), first[1] + second[1]


@dataclass(frozen=True, eq=False)
class _Complement:
    """Coordinates on the rows that take part, with the intercept's direction reflected away."""

    active: np.ndarray
    mirror: np.ndarray | None

    @classmethod
    def of(cls, root: np.ndarray, intercept: bool) -> "_Complement":
        mirror = root[root > 0] / np.linalg.norm(root)
        mirror[0] += 1
        return cls(root > 0, mirror / np.sqrt(mirror[0]) if intercept else None)

    def into(self, matrix: np.ndarray) -> np.ndarray:
        matrix = matrix[self.active]
        if self.mirror is None:
            return matrix
        return matrix[1:] - self.mirror[1:, None] * (self.mirror @ matrix)

    def back(self, matrix: np.ndarray) -> np.ndarray:
        if self.mirror is not None:
            padded = np.vstack([np.zeros(matrix.shape[1]), matrix])
            matrix = padded - self.mirror[:, None] * (self.mirror @ padded)
        full = np.zeros((len(self.active), matrix.shape[1]))
        full[self.active] = matrix
        return full


def decompose_wide(design: Design, penalty: Penalty | None, exact: bool) -> Spectrum | None:
    """For a penalty that only scales columns. If the kernel is too ill-conditioned to use, the
    answer is by QR when `exact`, and otherwise None."""
    weights, intercept = design.precisions, design.intercept
    root, weight = np.sqrt(weights), float(weights.sum())
    y_origin = design.Y[weights.argmax()] * intercept
    y_mean = y_origin + weights @ (design.Y - y_origin) * (intercept / weight)
    Y = design.whiten(design.Y - y_mean)
    columns = _Standardiser(weights, design.weights is not None, intercept, design.n, Y[:, 0])
    beside = [] if penalty is None else [penalty.transform]
    complement = _Complement.of(root, intercept)

    kernel, statistics = _map_columns(design, columns.kernel, *beside, combine=_add)
    x_mean, squares, cross = np.hstack(statistics)
    moments = Moments(design.n, weight, intercept, x_mean, y_mean, squares, cross)
    scale = columns.factor(squares, *beside)
    values, vectors = np.linalg.eigh(complement.into(complement.into(kernel).T))
    largest = max(values.max(initial=0), root @ kernel @ root / weight)
    kept = resolved(values, largest, is_sparse(design.X))
    if kept is None:
        if not exact:
            return None
        R, _ = _map_columns(design, columns.triangle, *beside, combine=_stack)
        vectors, lengths, _ = np.linalg.svd(complement.into(R.T), full_matrices=False)
        noise = ROUNDING * max(lengths[0], np.median(scale * moments.sizes))
        values, kept = lengths**2, lengths > noise

    values, scores = values[kept], complement.back(vectors[:, kept])
    z = scores.T @ Y
    rss = column_squares(Y - scores @ z) * (len(values) < design.rows - intercept)
    axes = KernelAxes(design, root[:, None] * scores / values, values, scale)
    penalty = penalty or Penalty.by_variance(squares, design.n)
    return Spectrum(values, z, rss, axes, penalty, moments, scores)
