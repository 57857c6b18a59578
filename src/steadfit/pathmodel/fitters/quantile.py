"""Cheng and Yi's quantile PLS, in which the weights too are fitted at each level."""

from dataclasses import replace
from typing import Any

import numpy as np

from steadfit.pathmodel import orientation
from steadfit.pathmodel.engine.quantiles import fit_quantiles, quantile_correlation, regress_scores
from steadfit.pathmodel.engine.sample import Sample
from steadfit.pathmodel.fitting import Estimates, Fit, Fitter, expansion, with_products
from steadfit.stats.resampling import Generators


class QuantileFitter(Fitter):
    @property
    def batch_size(self) -> int:
        return max(1, min(25, 500_000 // (self.values.size * len(self.options.levels))))

    def fit(self, counts: np.ndarray, generators: Generators) -> Estimates:
        samples = map(self._prepare, counts, generators)
        return Estimates.joined([self._from_sample(sample, full=False)[0] for sample in samples])

    def fit_all(self, generator: np.random.Generator) -> Fit:
        sample = self._prepare(self._once[0], generator)
        estimates, runs = self._from_sample(sample, full=True)
        correlation = np.full((len(self.options.levels), len(self.design.entries[0])), np.nan)
        for t in np.flatnonzero(np.isfinite(estimates.paths[0]).all(axis=-1)):
            V = sample.values @ expansion(self.design, estimates.weights[0, t])
            Y = V @ estimates.weights[0, t]
            correlation[t] = [
                quantile_correlation(sample, V[:, j], Y[:, k], self.options.levels[t])
                for j, k in zip(*self.design.entries, strict=True)
            ]
        outliers = sample.outliers if self.options.robust else None
        scale = self.filling(sample.scale, sample.correlation)
        return Fit(replace(self, start=runs), estimates, scale, outliers, correlation)

    def _from_sample(self, sample: Sample, full: bool) -> tuple[Estimates, dict[Any, Any]]:
        """The estimates and the engine's runs. Only the `full` sample's are assessed."""
        design, taus, smoothing = self.design, self.options.levels, self.options.smoothing
        weights, loadings, communality = np.zeros((3, len(taus), *design.membership.shape))
        K = len(design.constructs)
        paths = np.full((len(taus), len(design.regressors), K), np.nan)
        r_squared = np.full((len(taus), K), np.nan)
        cycle = np.zeros(len(taus), int)
        converged, runs = np.ones(len(taus), bool), {}

        def run(key: Any, rows: Sample, stage: int, levels: slice) -> None:
            members, size = design.stages[stage].members, rows.values.shape[1]
            structure = design.stages[stage].structure
            fit = runs[key] = fit_quantiles(
                rows,
                structure,
                taus[levels],
                smoothing=None if isinstance(smoothing, str) else smoothing,
                median_outer=self.options.median_outer,
                start=self.start.get(key),
                assess=full,
                **self._controls,
            )
            if full:
                anchors = orientation.anchors(rows.correlation, fit.anchors, structure, rows.size)
                runs[key] = replace(fit, anchors=anchors)
            weights[levels, :size, members] = fit.weights
            loadings[levels, :size, members] = fit.loadings
            communality[levels, :size, members] = fit.communality
            paths[levels, np.array(members)[:, None], members] = fit.paths
            r_squared[levels, members] = fit.pseudo_r2
            converged[levels] &= fit.converged
            cycle[levels] = np.maximum(cycle[levels], fit.cycle)

        run("items", sample, 0, slice(None))
        item_weights = weights
        if design.scored:
            E = expansion(design, weights)
            paths[:] = np.nan
            for t in np.flatnonzero(np.isfinite(E).all(axis=(1, 2))):
                run(int(t), sample.with_values(sample.values @ E[t]), 1, slice(t, t + 1))
            r_squared[:, design.scored] = np.nan
            item_weights = E @ weights
        moderated = {k: x for k, (_, x) in design.equations.items() if max(x) >= K}
        for t in np.flatnonzero(np.isfinite(item_weights).all(axis=(1, 2))) if moderated else ():
            scores = sample.values @ item_weights[t]
            Y = with_products(design, scores, sample.weights / sample.weights.sum())
            for target, sources in moderated.items():
                paths[t, sources, target], r_squared[t, target] = regress_scores(
                    sample.weights, Y[:, sources], Y[:, target], taus[t], runs["items"].bandwidth
                )
        listed = paths[:, *np.array(design.edges, int).reshape(-1, 2).T]
        arrays = (weights, loadings, item_weights, listed, r_squared, converged)
        estimates = Estimates(*(array[None] for array in arrays))
        ends = (sample.scale.apply(self._extremes) @ item_weights)[None] if moderated else None
        return replace(estimates, communality=communality[None], cycle=cycle[None], ends=ends), runs
