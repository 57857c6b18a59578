"""Prediction errors on rows left out: one at a time in closed form, or by folds.

Leaving row i out turns its whitened residual r into r / (1 − h). Along the ridge path
r = r₀ + U(g ∘ z) and 1 − h = d₀ + U²g, where r₀ and d₀ are those of least squares. Written so,
neither cancels as α → 0 on wide data, where r₀ = d₀ = 0.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from steadfit.base.matrix import is_sparse, spans
from steadfit.regression.linear.algebra.decompose import centred, decompose
from steadfit.regression.linear.algebra.design import (
    CACHE_CELLS,
    Design,
    column_squares,
    row_squares,
    step_size,
)
from steadfit.regression.linear.algebra.spectrum import Moments, Spectrum

FULL_LEVERAGE = 1e-12
FILTER_ERROR = 1e-14
FEW_TARGETS = 4
MANY_ROWS = 4000


@dataclass(frozen=True, eq=False)
class _Rows:
    """Some rows' U, U², r₀ and d₀, and the share of a row that one observation is.

    `judged` is 0 for a row that an unpenalised term fits alone: the others cannot predict it.
    """

    scores: np.ndarray
    squares: np.ndarray
    residuals: np.ndarray
    slack: np.ndarray
    share: np.ndarray | None
    judged: np.ndarray

    def inflation(self, slack_gained: np.ndarray) -> np.ndarray:
        """1 / (1 − h) from U²g, in its place."""
        slack = slack_gained
        slack += np.where(self.judged, self.slack, np.inf)[:, None]
        if self.share is not None:
            slack = 1 - self.share[:, None] + self.share[:, None] * slack
        return np.reciprocal(slack, out=slack)


@dataclass(frozen=True, eq=False)
class _Source:
    """What a block needs to know to make its `_Rows`. Without a basis, its X is U already."""

    basis: np.ndarray | None
    z: np.ndarray
    free: int
    moments: Moments
    counts: bool
    saturated: bool

    def rows(self, X: Any, Y: np.ndarray, weights: np.ndarray | None) -> Iterator[_Rows]:
        for span in spans(len(Y), step_size(len(self.z))):
            yield self._rows(X[span], Y[span], None if weights is None else weights[span])

    def _rows(self, X: Any, Y: np.ndarray, weights: np.ndarray | None) -> _Rows:
        moments, scores, Y = self.moments, X, Y - self.moments.y_mean
        if self.basis is not None and is_sparse(X):
            scores = X @ self.basis - moments.x_mean @ self.basis
        elif self.basis is not None:
            scores = (X - moments.x_mean) @ self.basis
        if weights is not None:
            root = np.sqrt(weights)[:, None]
            scores, Y = scores if self.basis is None else root * scores, root * Y
        squares = scores * scores
        room = 1 - (1 if weights is None else weights) * (moments.intercept / moments.weight)
        slack = room - squares.sum(axis=1)
        exact = (slack < FULL_LEVERAGE) | self.saturated
        residuals = Y - scores @ self.z
        slack[exact], residuals[exact] = 0, 0
        judged = room - squares[:, : self.free].sum(axis=1) > FULL_LEVERAGE
        share = None
        if weights is not None:
            judged &= weights > 0
            share = 1 / np.maximum(weights, 1) if self.counts else None
        return _Rows(scores, squares, residuals, slack, share, judged)


def _map_rows(design: Design, spectrum: Spectrum, function: Callable, combine: Any = None) -> Any:
    """function(an iterator of `_Rows`) for each block."""
    streamed = spectrum.scores is None
    source = _Source(
        spectrum.axes.held().basis if streamed else None,
        spectrum.z,
        spectrum.rank - int(spectrum.penalised.sum()),
        spectrum.moments,
        design.counts,
        spectrum.rank + design.intercept == design.rows,
    )
    blocks = design if streamed else replace(design, X=spectrum.scores)
    return blocks.map_rows(partial(_on_block, source, function), combine)


def _on_block(source: _Source, function: Callable, X: Any, Y: np.ndarray, w: Any = None) -> Any:
    return function(source.rows(X, Y, w))


def lost_at(spectrum: Spectrum, alphas: np.ndarray) -> np.ndarray:
    """g, with α = 0 taken as a limit."""
    weakest = spectrum.strengths.min(initial=np.inf)
    return spectrum.lost(np.maximum(alphas, 1e-30 * (weakest if weakest < np.inf else 1)))


def loo_errors(design: Design, spectrum: Spectrum, alphas: np.ndarray) -> np.ndarray:
    """The weighted mean squared leave-one-out error, by α (rows) and target (columns)."""
    lost, z = lost_at(spectrum, alphas), spectrum.z
    if design.covariance is not None:
        weights, residuals = design.precisions, _correlated_residuals(design, spectrum)
        errors = [np.nansum(weights[:, None] * residuals(g[:, None]) ** 2, axis=0) for g in lost.T]
        return np.array(errors) / weights.sum()
    if z.shape[1] > FEW_TARGETS:
        errors_of = partial(_errors_of_many, *_low_rank(lost), z)
    elif len(design.Y) >= MANY_ROWS:
        errors_of = partial(_errors_of_few, _shortest(lost), z)
    else:
        errors_of = partial(_errors_of_few, [lost], z)
    return _map_rows(design, spectrum, errors_of, operator.add) / spectrum.moments.weight


def _low_rank(lost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two thin factors of g, which is so smooth in α that its numerical rank is low."""
    size = lost.max(axis=0, initial=1e-300)
    left, values, right = np.linalg.svd(lost / size, full_matrices=False)
    kept = values > FILTER_ERROR * values.max(initial=0)
    return left[:, kept] * values[kept], right[kept] * size


def _shortest(lost: np.ndarray) -> list[np.ndarray]:
    left, right = _low_rank(lost)
    return [left, right] if left.size + right.size < lost.size else [lost]


def _errors_of_few(factors: list[np.ndarray], z: np.ndarray, steps: Iterable[_Rows]) -> np.ndarray:
    first, *rest = factors
    filters = [first * column[:, None] for column in z.T]
    errors = np.zeros((factors[-1].shape[1], z.shape[1]))

    def through(product: np.ndarray) -> np.ndarray:
        return product @ rest[0] if rest else product

    for rows in steps:
        inflation = rows.inflation(through(rows.squares @ first))
        for target, filtered in enumerate(filters):
            residuals = through(rows.scores @ filtered)
            residuals += rows.residuals[:, [target]]
            residuals *= inflation
            errors[:, target] += column_squares(residuals)
    return errors


def _errors_of_many(
    left: np.ndarray, right: np.ndarray, z: np.ndarray, steps: Iterable[_Rows]
) -> np.ndarray:
    """A row's residuals for all α and all targets are one small product, mixing × terms."""
    (rank, count), targets = right.shape, z.shape[1]
    mixing = np.vstack([right, np.ones(count)]).T
    left = np.ascontiguousarray(np.column_stack([left, np.zeros(len(z))]).T)
    errors = np.zeros((count, targets))
    for rows in steps:
        inflation = rows.inflation(rows.squares @ left[:-1].T @ right)
        for span in spans(len(inflation), max(1, 1024 // (rank + 1))):
            scores = rows.scores[span]
            filtered = (scores[:, None, :] * left).reshape(len(scores) * (rank + 1), len(z))
            terms = (filtered @ z).reshape(len(scores), rank + 1, targets)
            terms[:, -1] = rows.residuals[span]
            mixings = inflation[span, :, None] * mixing
            for few in spans(len(scores), max(1, CACHE_CELLS // errors.size)):
                residuals = mixings[few] @ terms[few]
                errors += np.einsum("iak,iak->ak", residuals, residuals)
    return errors


def loo_residuals(design: Design, spectrum: Spectrum, alpha: np.ndarray) -> np.ndarray:
    """y_i − x_i'b₍₋ᵢ₎ in the response's units, with one α for each target.

    NaN for a row of weight 0, or one that the others cannot predict.
    """
    lost = lost_at(spectrum, alpha)
    if design.covariance is not None:
        return _correlated_residuals(design, spectrum)(lost)
    white = np.vstack(_map_rows(design, spectrum, partial(_residuals, lost, spectrum.z)))
    return white / np.sqrt(design.precisions)[:, None]


def _residuals(lost: np.ndarray, z: np.ndarray, steps: Iterable[_Rows]) -> np.ndarray:
    parts = []
    for rows in steps:
        inflation = rows.inflation(rows.squares @ lost)
        inflation[~rows.judged] = np.nan
        parts.append((rows.residuals + rows.scores @ (lost * z)) * inflation)
    return np.vstack(parts)


def _correlated_residuals(design: Design, spectrum: Spectrum) -> Callable[[np.ndarray], np.ndarray]:
    """Leave-one-out residuals under a full V = LL', as a function of g.

    Dropping the original row i is the same as giving it a dummy of its own, whose coefficient is
    δ_i = (Py)_i / P_ii with P = V⁻¹(I − H). The residual is then r_i + H_ii δ_i.
    """
    assert spectrum.scores is not None
    L, U, z = design.factor, spectrum.scores, spectrum.z
    fitted = U
    if design.intercept:
        constant = design.whiten(np.ones((len(U), 1)))
        fitted = np.hstack([constant / np.linalg.norm(constant), U])
    inverse = design.whiten(np.eye(len(U)))
    outside = (inverse - fitted @ (fitted.T @ inverse)) * (fitted.shape[1] < len(U))
    slack, hat_slack = column_squares(outside), np.einsum("ij,ji->i", L, outside)
    white = (centred(design, design.Y)[0] - U @ z) * (fitted.shape[1] < len(U))
    plain, precise, LU, WU = L @ white, inverse.T @ white, L @ U, inverse.T @ U
    room = slack + row_squares(WU[:, spectrum.penalised])
    slack = np.where(room > FULL_LEVERAGE * column_squares(inverse), slack, np.nan)
    squares, products = WU * WU, LU * WU

    def residuals(lost: np.ndarray) -> np.ndarray:
        dummy = (precise + WU @ (lost * z)) / (slack[:, None] + squares @ lost)
        leverage = 1 - hat_slack[:, None] - products @ lost
        return plain + LU @ (lost * z) + leverage * dummy

    return residuals


def fold_errors(
    design: Design,
    spectrum: Spectrum,
    path: Callable[[Spectrum, int], np.ndarray],
    fold: np.ndarray,
) -> np.ndarray:
    """The weighted mean squared error by α and target, where path(spectrum, target) gives the
    coefficients along α. The penalty stays that of the whole data."""
    folds, errors = fold.max() + 1, np.zeros(())
    for index in range(folds):
        staged = replace(design, pool=design.pool.stage(index, folds))
        trained = decompose(staged.keep(fold != index), spectrum.penalty)
        left_out = staged.keep(fold == index)
        left_out = replace(left_out, weights=left_out.precisions, covariance=None)
        each = []
        for target, y_mean in enumerate(trained.moments.y_mean):
            coef = path(trained, target)
            scored = partial(_squared_errors, coef, y_mean - trained.moments.x_mean @ coef, target)
            each.append(left_out.map_rows(scored, operator.add))
        errors = errors + np.column_stack(each)
    return errors / design.precisions.sum()


def _squared_errors(
    coef: np.ndarray, intercept: np.ndarray, target: int, X: Any, Y: np.ndarray, w: np.ndarray
) -> np.ndarray:
    rows = np.flatnonzero(w)
    return w[rows] @ (Y[rows, target, None] - intercept - X[rows] @ coef) ** 2
