"""Classical PLS."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from steadfit.pathmodel import assessment, orientation
from steadfit.pathmodel.engine.attenuation import normal_covariance
from steadfit.pathmodel.engine.least_squares import fit_least_squares
from steadfit.pathmodel.engine.outliers import outlying_cells
from steadfit.pathmodel.engine.sample import ItemScale
from steadfit.pathmodel.fitting import Estimates, Fit, Fitter, expansion, with_products
from steadfit.pathmodel.moments import Moments, Rows, em_moments, moments, normal_moments, submatrix
from steadfit.stats.resampling import Generators

LEAST_ANSWERED = 0.2
"""A row tells of an interaction if it has this much of each of the equation's scores."""


class LeastSquaresFitter(Fitter):
    @cached_property
    def outliers(self) -> np.ndarray | None:
        return outlying_cells(self.values, self._once[0]) if self.options.robust else None

    @property
    def _trusted(self) -> Any:
        return True if self.outliers is None else ~self.outliers.any(axis=1)

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.values, None if self.outliers is None else self._trusted)

    @cached_property
    def whole(self) -> Moments:
        """Those of all the rows that have weight."""
        return self.moments_of(self._once * self._trusted)

    @property
    def batch_size(self) -> int:
        n, p = self.values.shape
        width = len(self.design.regressors) if self.design.products else 1
        most = 32 if self.options.robust else 250
        return max(1, min(most, 4_000_000 // (n * width + 4 * p * p), 4_000_000_000 // (n * p * p)))

    def moments_of(self, counts: np.ndarray, start: Moments | None = None) -> Moments:
        counts = counts if self.weights is None else counts * self.weights
        if self.options.missing == "em":
            return em_moments(self.rows, counts, start)
        return moments(self.rows, counts)

    def fit(self, counts: np.ndarray, generators: Generators) -> Estimates:
        return self.from_moments(self.resampled(counts, generators))

    def resampled(self, counts: np.ndarray, generators: Generators) -> Moments:
        """A correlation matrix has no rows to resample, so normal ones are drawn."""
        if self.options.n:
            return normal_moments(self.whole, generators)
        if self.options.robust:
            counts = counts * [~outlying_cells(self.values, each).any(axis=1) for each in counts]
        return self.moments_of(counts, self.whole)

    def fit_all(self, generator: np.random.Generator) -> Fit:
        estimates = self.from_moments(self.whole)
        started = replace(self, start=self._start(estimates))
        vars(started).update(outliers=self.outliers, rows=self.rows, whole=self.whole)
        return Fit(started, estimates, self.scale(self.whole), self.outliers)

    def scale(self, given: Moments, b: int = 0) -> ItemScale:
        return self.filling(ItemScale.plain(given.mean[b], given.sd[b]), given.correlation[b])

    def standardised(self, given: Moments, b: int, rows: np.ndarray) -> np.ndarray:
        """Other rows, on the scale of one resample."""
        if np.isnan(rows).any():
            return self.scale(given, b).apply(rows)
        return (rows - given.mean[b]) / given.sd[b]

    def _start(self, estimates: Estimates) -> dict[Any, Any]:
        R, start = estimates.correlation[0, 0], {}
        for s, W in self.oriented_as(estimates.weights[0, 0]).start.items():
            structure, own = self.design.stages[s].structure, R[: len(W), : len(W)]
            start[s] = orientation.anchors(own, W, structure, self.size)
        return start

    def oriented_as(self, weights: np.ndarray) -> Self:
        """This fitter, starting from these weights and with scores that point the same way."""
        sizes = (len(self.design.items), len(self.design.variables))
        stages = enumerate(self.design.stages)
        return replace(self, start={s: weights[: sizes[s], each.members] for s, each in stages})

    def fit_shuffled(self, block: list[int], generators: Generators) -> Estimates:
        """Shuffling changes only the correlations between the block and the other items."""
        whole, options = self.whole, self.options
        if options.n:
            inside = np.isin(range(self.values.shape[1]), block)
            apart = replace(whole, correlation=whole.correlation * (inside == inside[:, None]))
            return self.from_moments(normal_moments(apart, generators))
        uneven = options.robust or whole.by_em or self.weights is not None
        if uneven or options.levels or self.design.products:
            return super().fit_shuffled(block, generators)
        (Z,) = whole.scores(np.eye(self.values.shape[1]))
        inside = Z[:, block] / len(Z)
        across = np.stack([inside[each.permutation(len(Z))].T @ Z for each in generators])
        across[:, :, block] = whole.correlation[0][np.ix_(block, block)]
        R = np.repeat(whole.correlation, len(generators), axis=0)
        R[:, block], R[:, :, block] = across, across.mT
        return self.from_moments(replace(whole, correlation=R))

    def from_moments(self, given: Moments) -> Estimates:
        design, R = self.design, given.correlation
        W = np.zeros((len(R), *design.membership.shape))
        converged = np.ones(len(R), bool)
        for s, stage in enumerate(design.stages):
            if s == 1:
                E = expansion(design, W)
                R = E.mT @ R @ E
            run = fit_least_squares(R, stage.structure, start=self.start.get(s), **self._controls)
            W[:, : R.shape[1], stage.members] = run.weights
            converged &= run.converged
        item_weights = E @ W if design.scored else W
        RW = R @ W
        S = self._with_products(given, item_weights, W.mT @ RW)
        solved = self._solve(dict.fromkeys(design.equations, S), len(S))
        arrays = (W, RW * design.membership, item_weights, *solved, converged, R, S)
        estimates = Estimates(*(array[:, None] for array in arrays))
        return replace(estimates, ends=self._ends(given, item_weights))

    def _solve(
        self, covariances: dict[int, np.ndarray], count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The paths and R², given the regressors' covariance for each target."""
        design = self.design
        paths = np.empty((count, len(design.edges)))
        r_squared = np.full((count, len(design.constructs)), np.nan)
        for target, (places, sources) in design.equations.items():
            ridge = (design.equation_ridge or {}).get(target, 0.0)
            paths[:, places], r_squared[:, target] = assessment.regression(
                covariances[target], sources, target, ridge
            )
        return paths, r_squared

    def _ends(self, given: Moments, W: np.ndarray) -> np.ndarray | None:
        if not self.design.products:
            return None
        return (((self._extremes - given.mean[:, None]) / given.sd[:, None]) @ W)[:, None]

    def _with_products(self, given: Moments, W: np.ndarray, C: np.ndarray) -> np.ndarray:
        """The regressors' covariance, given the scores' own.

        EM has no third moments. So a partly answered score is scaled up to its whole, and the
        noise that this adds is taken out of the products' covariance again, if that leaves one.
        """
        design, K = self.design, C.shape[-1]
        if not design.products:
            return C
        scores, shares = given.scores(W), given.shares
        if given.by_em:
            used = [k for t, (_, x) in design.equations.items() if max(x) >= K for k in (t, *x)]
            parts = (W * (given.correlation @ W))[:, self.rows.gappy] * np.isin(range(K), used)
            answered = 1 - self.rows.flags @ parts
            shares = shares * (answered >= LEAST_ANSWERED).all(axis=2) + 1e-300
            shares /= shares.sum(axis=1, keepdims=True)
            scores /= np.maximum(answered, LEAST_ANSWERED)
            scores -= shares[:, None] @ scores
        Y = with_products(design, scores, shares)
        S = (Y * shares[:, :, None]).mT @ Y
        if not given.by_em:
            return S
        exact = S - normal_covariance(S[:, :K, :K], design.products)
        exact += normal_covariance(C, design.products)
        possible = assessment.is_positive(submatrix(exact, sorted(set(used))))
        return np.where(possible[:, None, None], exact, S)
