"""A least-squares problem as walks of the path solver, by the route that suits its shape.

Tall data is first reduced to as many rows as it has columns. Wide data is read as it is.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from steadfit.base.matrix import dense
from steadfit.base.predictor import times
from steadfit.regression.descent import search
from steadfit.regression.descent.columns import Columns, RowSpace
from steadfit.regression.descent.walk import Walk, begin, exactly
from steadfit.regression.linear.algebra.decompose import is_tall
from steadfit.regression.linear.algebra.design import Design
from steadfit.regression.linear.algebra.spectrum import Spectrum

MOST_GRAM_CELLS = 1 << 25


@dataclass(frozen=True, eq=False)
class Net:
    """Coefficients are b − γ, as in the design."""

    design: Design
    spectrum: Spectrum
    l1_ratio: float

    @property
    def is_reduced(self) -> bool:
        return is_tall(self.design) or self.design.covariance is not None

    @cached_property
    def columns(self) -> Columns:
        """On the design's own rows. A free column is scaled only to keep the solver's digits."""
        moments, penalty, design = self.spectrum.moments, self.spectrum.penalty, self.design
        varies, free = moments.squares > 0, penalty.free_columns
        scale = np.where(
            free, np.sqrt(moments.weight / np.where(varies, moments.squares, 1)), penalty.transform
        )
        return Columns(
            design.X,
            moments.x_mean,
            scale * varies,
            free,
            design.intercept,
            replace(design.pool, progress=None),
        )

    @cached_property
    def _loaded(self) -> Columns:
        return self.columns.loaded()

    @cached_property
    def _rows(self) -> RowSpace | None:
        """Wide ridge needs no more columns than there are rows."""
        return None if self.l1_ratio or self.is_reduced else RowSpace.of(self._loaded)

    @cached_property
    def _Y(self) -> np.ndarray:
        return (self.design.Y - self.spectrum.moments.y_mean).T

    @cached_property
    def walks(self) -> list[Walk]:
        """One a target, on all the rows."""
        if self.is_reduced:
            A, z = self.spectrum.standard_form()
            columns, weights = Columns.given(A.T), np.ones(len(A))
            return [Walk(columns, y[None], weights, self.l1_ratio) for y in z.T]
        columns = self._rows.columns if self._rows else self._loaded
        return [Walk(columns, y[None], self.design.precisions, self.l1_ratio) for y in self._Y]

    @cached_property
    def tops(self) -> np.ndarray:
        return begin(self.walks)

    @property
    def grid(self) -> np.ndarray:
        return search.default_grid(self.tops, not is_tall(self.design))

    def _terms(self, theta: np.ndarray) -> np.ndarray:
        """Slopes as columns, from rows of terms on the design's own rows."""
        return self.columns.coefficients(self._rows.expanded(theta) if self._rows else theta)[0].T

    def _slopes(self, theta: np.ndarray, target: int) -> np.ndarray:
        if self.is_reduced:
            return self.spectrum.lift(theta.T, self.spectrum.z[:, [target]])
        return self._terms(theta)

    def solve(self, alpha: float, target: int) -> tuple[np.ndarray, float, float]:
        """The slopes, the residual sum of squares and the relative duality gap."""
        if not alpha:
            return (
                self.spectrum.coef(np.zeros(len(self._Y)))[:, target],
                self.spectrum.rss[target],
                0.0,
            )
        end = exactly(self.walks[target], alpha, self.tops[target])
        rss = end.rss + self.is_reduced * self.spectrum.rss[target]
        return self._slopes(end.theta(), target)[:, 0], rss, end.duality_gap()

    def path(self, alphas: np.ndarray, target: int) -> np.ndarray:
        """The slopes at each α of an ascending grid, as columns."""
        return np.column_stack(list(self._along(alphas[::-1], target))[::-1])

    def _along(self, alphas: np.ndarray, target: int) -> Iterator[np.ndarray]:
        walk, top = self.walks[target], self.tops[target]
        for alpha in alphas:
            walk = exactly(walk, alpha, top) if alpha else walk
            yield self._slopes(walk.theta(), target)[:, 0] if alpha else self.solve(0, target)[0]

    def cross_validate(
        self, fold: np.ndarray, alphas: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The α tried, their mean squared errors by target, and the held-out residuals at the best.

        The penalty stays that of the whole data.
        """
        grid, folds = self.grid, self._folds(fold)
        begin([each for own in folds for each in own])
        given = grid if alphas is None else alphas[::-1]
        tried, losses = search.cross_validate(
            self.walks, folds, given, self.design.pool, lambda: alphas is None
        )
        residuals = np.empty(self.design.Y.shape)
        for target, own in enumerate(folds):
            theta = np.vstack([each.theta(-1 - int(losses[:, target].argmin())) for each in own])
            theta = self._rows.expanded(theta) if self._rows else theta
            slopes, intercept = self.columns.coefficients(theta)
            by_rows = self.design.times if self.is_reduced else partial(times, self.design.X)
            predicted = (by_rows(slopes.T) + intercept)[np.arange(len(fold)), fold]
            residuals[:, target] = self._Y[target] - predicted
        return tried, losses / self.design.precisions.sum(), residuals

    def _folds(self, fold: np.ndarray) -> list[list[Walk]]:
        """By target and fold."""
        count, size = fold.max() + 1, self.columns.count + len(self._Y)
        if self.design.covariance is not None:
            each = partial(self._whitened, fold, self._loaded.take(np.arange(self.columns.count)))
        elif self.design.rows > 2 * size and count * size**2 <= MOST_GRAM_CELLS:
            marked = replace(
                self.design, Y=np.column_stack([self._Y.T, fold]), pool=self.columns.pool
            )
            grams = marked.map_rows(
                partial(_grams, replace(self.columns, X=None), count), operator.add
            )
            each = partial(self._by_gram, grams, grams.sum(axis=0))
        else:
            each = partial(self._weighted, fold)
        return [list(own) for own in zip(*map(each, range(count)), strict=True)]

    def _weighted(self, fold: np.ndarray, index: int) -> list[Walk]:
        """The fold's rows stay, with no weight."""
        columns, weights = (
            self._rows.columns if self._rows else self._loaded,
            self.design.precisions,
        )
        rows = np.flatnonzero(fold == index)

        def judge(y: np.ndarray, _: np.ndarray, __: np.ndarray, etas: np.ndarray) -> np.ndarray:
            return (y[rows] - etas[:, 0, rows]) ** 2 @ weights[rows]

        training = weights * (fold != index)
        return [
            Walk(columns, y[None], training, self.l1_ratio, judge=partial(judge, y))
            for y in self._Y
        ]

    def _by_gram(self, grams: np.ndarray, total: np.ndarray, index: int) -> list[Walk]:
        """A root of the other folds' Gram matrix stands for their rows."""
        q, others = self.columns.count, total - grams[index]
        root = np.linalg.cholesky(others + np.diag(1e-12 * total.diagonal() + 1e-300))
        return self._judged(root[:q, :q], root[q:, :q], grams[index])

    def _whitened(self, fold: np.ndarray, Z: np.ndarray, index: int) -> list[Walk]:
        rows, held = np.vstack([Z, self._Y]), fold == index
        V = np.asarray(self.design.covariance)[np.ix_(~held, ~held)]
        training = replace(self.design, covariance=V)
        white = training.whiten(rows[:, ~held].T).T
        gram = (rows[:, held] * self.design.precisions[held]) @ rows[:, held].T
        return self._judged(white[: len(Z)], white[len(Z) :], gram)

    def _judged(self, Z: np.ndarray, Y: np.ndarray, gram: np.ndarray) -> list[Walk]:
        """Walks on other rows, judged by the held-out Gram matrix of the terms and targets."""
        Z = Z * self.columns.live[:, None]
        columns = Columns.given(Z, ~self.columns.penalised)

        def judge(at: int, places: np.ndarray, thetas: np.ndarray, _: np.ndarray) -> np.ndarray:
            theta, own = thetas[:, 0], gram[np.ix_(places, places)]
            return gram[at, at] + ((theta @ own - 2 * gram[at, places]) * theta).sum(axis=1)

        weights, targets = np.ones(Z.shape[1]), enumerate(Y, len(Z))
        return [
            Walk(columns, y[None], weights, self.l1_ratio, judge=partial(judge, at))
            for at, y in targets
        ]


def _grams(columns: Columns, count: int, X: Any, Y: np.ndarray, weights: Any = None) -> np.ndarray:
    """Each fold's Gram matrix of the terms and the targets. The last column of Y is the fold."""
    grams = []
    for index in range(count):
        rows = np.flatnonzero(Y[:, -1] == index)
        Z = (dense(X[rows]) - columns.centre) * columns.scale
        part = np.hstack([Z, np.ones((len(rows), int(columns.intercept))), Y[rows, :-1]])
        part = part if weights is None else part * np.sqrt(weights[rows, None])
        grams.append(part.T @ part)
    return np.array(grams)
