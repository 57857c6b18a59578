"""The whole model fitted to a batch of resamples, by least squares or by quantiles."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.pathmodel import assessment, orientation
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.engine.least_squares import fit_least_squares
from steadfit.pathmodel.engine.quantiles import fit_quantiles, quantile_correlation, regress_scores
from steadfit.pathmodel.engine.sample import ItemScale, Sample, prepare
from steadfit.pathmodel.moments import Moments, Rows, moments
from steadfit.pathmodel.options import PathOptions
from steadfit.stats.intervals import Columns
from steadfit.stats.resampling import Generators, Work, replicate


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each array starts with resamples × levels; least squares has one level.

    `weights` and `loadings` are variables × constructs, and scores = Z · `item_weights`. Least
    squares adds the variables' `correlation` and the regressors' `covariance`; quantiles add each
    loading's `communality` and the length of any `cycle`.
    """

    weights: np.ndarray
    loadings: np.ndarray
    item_weights: np.ndarray
    paths: np.ndarray
    r_squared: np.ndarray
    converged: np.ndarray
    correlation: Any = None
    covariance: Any = None
    communality: Any = None
    cycle: Any = None

    @property
    def usable(self) -> np.ndarray:
        return self.converged & np.isfinite(self.paths).all(axis=-1)

    @classmethod
    def joined(cls, parts: Sequence["Estimates"], axis: int = 0) -> "Estimates":
        arrays = {each.name: [getattr(part, each.name) for part in parts] for each in fields(cls)}
        return cls(**{k: np.concatenate(v, axis) for k, v in arrays.items() if v[0] is not None})


@dataclass(frozen=True, eq=False)
class Fit:
    """The fit to all rows. Its `fitter` starts from it, and keeps each score's orientation."""

    fitter: "Fitter"
    estimates: Estimates
    scale: ItemScale
    outliers: np.ndarray | None = None
    quantile_correlation: Any = None

    @property
    def design(self) -> Design:
        return self.fitter.design

    @property
    def trusted(self) -> np.ndarray:
        """The rows that have weight."""
        if self.outliers is None:
            return np.ones(len(self.fitter.values), bool)
        return np.asarray(~self.outliers.any(axis=1))

    @property
    def rated(self) -> list[str]:
        """The items that were put on a latent scale."""
        return [
            self.design.items[j]
            for j in np.flatnonzero(~np.isnan(self.scale.categories).all(axis=1))
        ]

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Levels × rows × constructs."""
        return self.scale.apply(values) @ self.estimates.item_weights[0]


@dataclass(frozen=True, eq=False)
class Fitter(ABC):
    """A model, its options and its rows. `start` has one entry for each run of the engine."""

    design: Design
    options: PathOptions
    values: np.ndarray
    ratings: np.ndarray | None = None
    start: dict[Any, Any] = field(default_factory=dict)

    @abstractmethod
    def fit(self, counts: np.ndarray, generators: Generators) -> Estimates:
        """One fit for each row of counts."""

    @abstractmethod
    def fit_all(self, generator: np.random.Generator) -> Fit: ...

    @property
    @abstractmethod
    def batch_size(self) -> int:
        """How many fits take a fraction of a second."""

    def replicate(self, work: Work, count: int, key: tuple[int, ...], pool: Pool) -> Columns:
        return replicate(work, count, self.batch_size, (self.options.seed, *key), pool)

    def on_rows(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    def fit_shuffled(self, block: list[int], generators: Generators) -> Estimates:
        """One fit for each generator, with the rows of a block of items in a random order."""
        parts = []
        for generator in generators:
            values = self.values.copy()
            values[:, block] = values[:, block][generator.permutation(len(values))]
            parts.append(replace(self, values=values).fit(self._once, [generator]))
        return Estimates.joined(parts)

    @property
    def _once(self) -> np.ndarray:
        return np.ones((1, len(self.values)), int)

    def _prepare(self, counts: np.ndarray, generator: np.random.Generator) -> Sample:
        return prepare(
            self.values,
            self.design.stages[0].structure,
            ratings=self.ratings,
            robust=bool(self.options.robust),
            counts=counts,
            rng=generator,
        )

    @property
    def _controls(self) -> dict[str, Any]:
        options = self.options
        return {
            "scheme": options.scheme,
            "tol": options.tol,
            "max_iterations": options.max_iterations,
        }


def _expansion(design: Design, weights: np.ndarray) -> np.ndarray:
    """E = [I | the components' weights], so that the variables are Z E."""
    p = len(design.items)
    eye = np.broadcast_to(np.eye(p), (*weights.shape[:-2], p, p))
    return np.concatenate([eye, weights[..., :p, design.scored]], axis=-1)


def with_products(design: Design, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The regressors: the scores, then each interaction's product of two scores, centred."""
    first, second = np.array(design.products, int).reshape(-1, 2).T
    products = scores[..., first] * scores[..., second]
    return np.concatenate([scores, products - shares[..., None, :] @ products], axis=-1)


class LeastSquaresFitter(Fitter):
    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.values)

    @property
    def batch_size(self) -> int:
        n, p = self.values.shape
        width = len(self.design.regressors) if self.design.products else 1
        most = 32 if self.options.robust else 250
        return max(1, min(most, 4_000_000 // (n * width + 4 * p * p), 4_000_000_000 // (n * p * p)))

    def fit(self, counts: np.ndarray, generators: Generators) -> Estimates:
        if not self.options.robust:
            return self.from_moments(moments(self.rows, counts))
        return Estimates.joined(list(map(self._fenced, map(self._prepare, counts, generators))))

    def fit_all(self, generator: np.random.Generator) -> Fit:
        if self.options.robust:
            sample = self._prepare(self._once[0], generator)
            estimates, scale, outliers = self._fenced(sample), sample.scale, sample.outliers
        else:
            whole = moments(self.rows, self._once)
            none = np.full((self.values.shape[1], 0), np.nan)
            estimates, outliers = self.from_moments(whole), None
            scale = ItemScale(whole.mean[0], whole.sd[0], none, none)
        R, start = estimates.correlation[0, 0], {}
        for s, W in self.oriented_as(estimates.weights[0, 0]).start.items():
            structure, own = self.design.stages[s].structure, R[: len(W), : len(W)]
            start[s] = orientation.anchors(own, W, structure, len(self.values))
        return Fit(replace(self, start=start), estimates, scale, outliers)

    def oriented_as(self, weights: np.ndarray) -> Self:
        """This fitter, starting from these weights and with scores that point the same way."""
        sizes = (len(self.design.items), len(self.design.variables))
        stages = enumerate(self.design.stages)
        return replace(self, start={s: weights[: sizes[s], each.members] for s, each in stages})

    def fit_shuffled(self, block: list[int], generators: Generators) -> Estimates:
        """Shuffling changes only the correlations between the block and the other items."""
        if self.options.robust or self.design.products:
            return super().fit_shuffled(block, generators)
        whole = moments(self.rows, self._once)
        Z = self.rows.A @ whole.standardise[0]
        inside = Z[:, block] / len(Z)
        across = np.stack([inside[each.permutation(len(Z))].T @ Z for each in generators])
        across[:, :, block] = whole.correlation[0][np.ix_(block, block)]
        R = np.repeat(whole.correlation, len(generators), axis=0)
        R[:, block], R[:, :, block] = across, across.mT
        return self.from_moments(replace(whole, correlation=R))

    def _fenced(self, sample: Sample) -> Estimates:
        return self.from_moments(moments(Rows.of(sample.values), sample.weights[None]))

    def from_moments(self, given: Moments) -> Estimates:
        design, R = self.design, given.correlation
        W = np.zeros((len(R), *design.membership.shape))
        converged = np.ones(len(R), bool)
        for s, stage in enumerate(design.stages):
            if s == 1:
                E = _expansion(design, W)
                R = E.mT @ R @ E
            run = fit_least_squares(R, stage.structure, start=self.start.get(s), **self._controls)
            W[:, : R.shape[1], stage.members] = run.weights
            converged &= run.converged
        item_weights = E @ W if design.scored else W
        RW = R @ W
        loadings, S = RW * design.membership, W.mT @ RW
        if design.factors:
            loadings, S = assessment.disattenuate(W, loadings, S, design.corrected)
        if design.products:
            Y = with_products(design, given.scores(item_weights), given.shares)
            S = (Y * given.shares[:, :, None]).mT @ Y
        paths = np.empty((len(R), len(design.edges)))
        r_squared = np.full((len(R), len(design.constructs)), np.nan)
        for target, (places, sources) in design.equations.items():
            ridge = (design.equation_ridge or {}).get(target, 0.0)
            paths[:, places], r_squared[:, target] = assessment.regression(
                S, sources, target, ridge
            )
        arrays = (W, loadings, item_weights, paths, r_squared, converged, R, S)
        return Estimates(*(array[:, None] for array in arrays))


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
            V = sample.values @ _expansion(self.design, estimates.weights[0, t])
            Y = V @ estimates.weights[0, t]
            correlation[t] = [
                quantile_correlation(sample, V[:, j], Y[:, k], self.options.levels[t])
                for j, k in zip(*self.design.entries, strict=True)
            ]
        outliers = sample.outliers if self.options.robust else None
        return Fit(replace(self, start=runs), estimates, sample.scale, outliers, correlation)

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
            E = _expansion(design, weights)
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
                    sample, Y[:, sources], Y[:, target], taus[t], runs["items"].bandwidth
                )
        listed = paths[:, *np.transpose(design.edges)]
        arrays = (weights, loadings, item_weights, listed, r_squared, converged)
        estimates = Estimates(*(array[None] for array in arrays))
        return replace(estimates, communality=communality[None], cycle=cycle[None]), runs
