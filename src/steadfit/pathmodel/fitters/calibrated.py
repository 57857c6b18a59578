"""Quantile regressions on the corrected fit's scores, calibrated for their measurement error."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from steadfit.pathmodel import assessment
from steadfit.pathmodel.engine import missing
from steadfit.pathmodel.engine.quantiles import regress_scores
from steadfit.pathmodel.engine.ratings import MOST_CATEGORIES
from steadfit.pathmodel.engine.trends import COMPONENTS, Trends, far_rows, trends
from steadfit.pathmodel.fitters.corrected import CorrectedFitter
from steadfit.pathmodel.fitting import Estimates, Fit, with_products
from steadfit.pathmodel.moments import Moments, inverse, submatrix
from steadfit.regression.quantile.smoothed import default_bandwidth
from steadfit.stats.resampling import Generators

WorkingRows = tuple[np.ndarray, np.ndarray]
"""A resample's regressors by row, with missing cells drawn, and those rows' weights."""


class CalibratedFitter(CorrectedFitter):
    """The weights and loadings are those of least squares at every level."""

    @property
    def batch_size(self) -> int:
        return max(1, min(super().batch_size, 50, 1_000_000 // self.values.size))

    @cached_property
    def _trending(self) -> list[int]:
        """The second-order factors whose paths to their components may change with τ."""
        design = self.design
        wholes = [k for k in design.second_order if design.corrected[k] and design.joining(k)]
        return [k for k in wholes if len(design.components[k]) in COMPONENTS]

    @cached_property
    def _fenced(self) -> CorrectedFitter:
        return CorrectedFitter(
            self.design, self.options, self.values, None, self.weights, self.start
        )

    @cached_property
    def outliers(self) -> np.ndarray | None:
        """Those of the fence, and for each far row the items of its most extreme component."""
        fenced, design = self._fenced, self.design
        measured = [k for k in self._trending if not self.is_rated(k)]
        if fenced.outliers is None or not measured:
            return fenced.outliers
        given, cells = fenced.whole, fenced.outliers.copy()
        (W,), rows = fenced.from_moments(given).item_weights[0], np.flatnonzero(given.counts[0])
        if np.isfinite(W).all():
            Z = missing.expected((self.values[rows] - given.mean) / given.sd, given.correlation[0])
            for parts in (design.components[k] for k in measured):
                far = far_rows(scores := Z @ W[:, parts])
                for row, part in zip(rows[far], np.abs(scores[far]).argmax(axis=1), strict=True):
                    cells[row, design.item_blocks[parts[part]]] = True
        return cells

    @cached_property
    def _is_near(self) -> np.ndarray:
        """Which rows are not far ones. A resample repeats the fence, but takes these as given."""
        if self.outliers is None:
            return np.ones(len(self.values), bool)
        return np.asarray((self.outliers == self._fenced.outliers).all(axis=1))

    @cached_property
    def _steps(self) -> np.ndarray:
        """The least gap between an item's values, if it has few, and else 0."""
        levels = (np.unique(column[~np.isnan(column)]) for column in self.values.T)
        return np.array([np.diff(x).min() if 1 < len(x) <= MOST_CATEGORIES else 0 for x in levels])

    def fit(self, counts: np.ndarray, generators: Generators) -> Estimates:
        given = self.resampled(counts * self._is_near, generators)
        estimates = self.from_moments(given)
        return self._at_levels(given, estimates, self._working(given, estimates, generators), False)

    def fit_all(self, generator: np.random.Generator) -> Fit:
        fit = super().fit_all(generator)
        rows = list(self._working(self.whole, fit.estimates, [generator]))
        estimates = self._at_levels(self.whole, fit.estimates, iter(rows), True)
        vars(fit.fitter).update(_is_near=self._is_near)
        z = self._test_trends(fit, rows[0], generator) if rows[0] else {}
        return replace(fit, estimates=estimates, trend_z=z)

    def _working(
        self, given: Moments, estimates: Estimates, generators: Generators
    ) -> Iterator[WorkingRows | None]:
        for b, generator in enumerate(generators):
            if not estimates.usable[b, 0]:
                yield None
                continue
            held = np.flatnonzero(given.counts[b])
            Z = (self.values[held] - given.mean[b]) / given.sd[b]
            weights = given.counts[b, held].astype(float)
            if given.by_em:
                Z, weights, _ = missing.draw(Z, weights, given.correlation[b], generator)
            scores = np.nan_to_num(Z) @ estimates.item_weights[b, 0]
            yield with_products(self.design, scores, weights / weights.sum()), weights

    def _at_levels(
        self, given: Moments, mean: Estimates, working: Iterator[WorkingRows | None], shrink: bool
    ) -> Estimates:
        """b*(τ) = b* + P⁻¹ diag(1/t) S (b(τ) − b) / t_y, with b and b* those of least squares."""
        design, taus, found = self.design, self.options.levels, mean.attenuation
        paths = np.repeat(mean.paths, len(taus), axis=1)
        pseudo = np.repeat(1 - np.sqrt(1 - mean.r_squared.clip(0, 1)), len(taus), axis=1)
        calibrations = {}
        for target, (_, sources) in design.equations.items():
            if target in design.written_targets:
                P, t = found.of_equation(target)
                scaled = submatrix(found.S, sources) / (t[:, sources, None] * t[:, [target], None])
                calibrations[target] = inverse(submatrix(P, sources)) @ scaled
        for b, rows in enumerate(working):
            if rows is None:
                continue
            (Y, weights), steps = rows, mean.item_weights[b, 0].T * self._steps / given.sd[b]
            centred = Y - weights @ Y / weights.sum()
            S = (centred.T * weights) @ centred / weights.sum()
            for target, calibration in calibrations.items():
                places, sources = design.equations[target]
                bandwidth = self._bandwidth(
                    weights.sum(), steps[target, design.item_blocks[target]]
                )
                fits = [
                    regress_scores(weights, Y[:, sources], Y[:, target], x, bandwidth) for x in taus
                ]
                slopes, pseudo[b, :, target] = map(np.array, zip(*fits, strict=True))
                change = slopes - assessment.regression(S, sources, target)[0]
                paths[b][:, places] += change @ calibration[b].T
            for k in self._trending:
                trend = self._trends(mean, b, rows, k)
                alone = [j not in calibrations for j in design.components[k]]
                gamma = (trend.shrunk if shrink else trend.gamma) * alone
                paths[b][:, design.joining(k)] += np.outer(ndtri(taus), gamma)
        same = ("weights", "loadings", "item_weights", "converged")
        repeated = {x: np.repeat(getattr(mean, x), len(taus), axis=1) for x in same}
        return replace(mean, paths=paths, r_squared=pseudo, correlation=None, **repeated)

    def _bandwidth(self, n: float, steps: np.ndarray) -> float:
        """At least half the step between a rating score's values, whose slopes would collapse."""
        if not isinstance(self.options.smoothing, str):
            return self.options.smoothing
        return max(default_bandwidth(round(n)), np.abs(steps).max() / 2 * steps.all())

    def _trends(self, mean: Estimates, b: int, rows: WorkingRows, whole: int) -> Trends:
        parts = self.design.components[whole]
        beta, q = mean.covariance[b, 0, parts, whole], mean.attenuation.validity[b, parts]
        return trends(rows[0][:, parts], rows[1], beta, q)

    def _test_trends(
        self, fit: Fit, rows: WorkingRows, generator: np.random.Generator
    ) -> dict[int, float]:
        """The lesser |γ| / SE with and without the far rows, or 0 if the signs differ."""
        design, samples = self.design, [(fit.estimates, rows)]
        if not self._is_near.all():
            fenced = replace(self._fenced, start=fit.fitter.start)
            mean = fenced.from_moments(fenced.whole)
            samples += [(mean, x) for x in self._working(fenced.whole, mean, [generator]) if x]
        found: dict[int, float] = {}
        for k in self._trending:
            each = (self._trends(mean, 0, own, k) for mean, own in samples)
            z = np.array([trend.gamma / trend.error for trend in each])
            least = np.abs(z).min(axis=0) * (z[0] * z[-1] > 0)
            found |= dict(zip(design.joining(k), least.tolist(), strict=True))
        return {
            at: z for at, z in found.items() if len(design.equations[design.edges[at][1]][0]) == 1
        }
