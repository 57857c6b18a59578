"""What every estimator is: the whole model, fitted to a batch of resamples."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.engine.factors import one_factor
from steadfit.pathmodel.engine.sample import ItemScale, Sample, prepare
from steadfit.pathmodel.moments import submatrix
from steadfit.pathmodel.options import PathOptions
from steadfit.stats.intervals import Columns
from steadfit.stats.resampling import Generators, Work, replicate


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each array starts with resamples × levels; least squares has one level.

    `weights` and `loadings` are variables × constructs, and scores = Z · `item_weights`. Least
    squares adds the variables' `correlation` and the regressors' `covariance`; quantiles add each
    loading's `communality` and the length of any `cycle`. With interactions, `ends` holds the
    scores of the least and of the greatest answers. A corrected fit has its `attenuation`.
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
    ends: Any = None
    attenuation: Any = None

    @property
    def usable(self) -> np.ndarray:
        return self.converged & np.isfinite(self.paths).all(axis=-1)

    @classmethod
    def joined(cls, parts: Sequence["Estimates"]) -> "Estimates":
        arrays = {each.name: [getattr(part, each.name) for part in parts] for each in fields(cls)}
        del arrays["attenuation"]
        return cls(**{k: np.concatenate(v) for k, v in arrays.items() if v[0] is not None})


@dataclass(frozen=True, eq=False)
class Fit:
    """The fit to all rows. Its `fitter` starts from it, and keeps each score's orientation.

    `trend_z` tests whether a path to a component, by its position, changes with τ.
    """

    fitter: "Fitter"
    estimates: Estimates
    scale: ItemScale
    outliers: np.ndarray | None = None
    quantile_correlation: Any = None
    trend_z: dict[int, float] = field(default_factory=dict)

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
    def size(self) -> float:
        """The effective number of the rows that have weight."""
        return float(self.fitter.row_weights @ self.trusted)

    @property
    def trusted_fitter(self) -> Any:
        """The fitter of those rows alone, with no fence."""
        if self.outliers is None:
            return self.fitter
        return replace(
            self.fitter.on_rows(self.trusted), options=replace(self.fitter.options, robust=False)
        )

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
    """A model, its options and its rows. `start` has one entry for each run of the engine.

    The rows' `weights`, if any, sum to the number of independent rows that they are worth.
    """

    design: Design
    options: PathOptions
    values: np.ndarray
    ratings: np.ndarray | None = None
    weights: np.ndarray | None = None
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

    def is_rated(self, construct: int) -> bool:
        block = self.design.item_blocks[construct]
        return self.ratings is not None and bool(self.ratings[block].any())

    def two_values(self, construct: int) -> np.ndarray | None:
        """Those of a construct that is one two-valued item, in ascending order."""
        block = self.values[:, self.design.item_blocks[construct]]
        if block.shape[1] > 1:
            return None
        return seen if len(seen := np.unique(block[np.isfinite(block)])) == 2 else None

    def on_rows(self, rows: np.ndarray) -> Self:
        if rows.all():
            return self
        weights = None if self.weights is None else scaled_to_kish(self.weights[rows])
        return replace(self, values=self.values[rows], weights=weights)

    @property
    def n_rows(self) -> int:
        """The respondents, for whom a correlation matrix's rows only stand in."""
        return self.options.n or len(self.values)

    @cached_property
    def row_weights(self) -> np.ndarray:
        return np.ones(len(self.values)) if self.weights is None else self.weights

    @property
    def size(self) -> float:
        """The effective number of rows."""
        return float(self.row_weights.sum())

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
            em=self.options.missing == "em",
            counts=counts,
            weights=self.weights,
            rng=generator,
        )

    @cached_property
    def _extremes(self) -> np.ndarray:
        return np.stack([np.fmin.reduce(self.values), np.fmax.reduce(self.values)])

    def filling(self, scale: ItemScale, R: np.ndarray) -> ItemScale:
        """The scale with, under EM, the loadings by which a block fills its own missing cells."""
        design = self.design
        blocks = design.reflective_blocks.values() if self.options.missing == "em" else ()
        loadings = np.zeros((len(design.items), len(blocks)))
        for place, block in enumerate(blocks):
            loadings[block, place] = one_factor(submatrix(R, block)[None])[0]
        return replace(scale, loadings=loadings)

    @property
    def _controls(self) -> dict[str, Any]:
        options = self.options
        return {
            "scheme": options.scheme,
            "tol": options.tol,
            "max_iterations": options.max_iterations,
        }


def expansion(design: Design, weights: np.ndarray) -> np.ndarray:
    """E = [I | the components' weights], so that the variables are Z E."""
    p = len(design.items)
    eye = np.broadcast_to(np.eye(p), (*weights.shape[:-2], p, p))
    return np.concatenate([eye, weights[..., :p, design.scored]], axis=-1)


def products_of(design: Design, scores: np.ndarray) -> np.ndarray:
    """Each interaction's product of scores, along the last axis."""
    products = np.empty((*scores.shape[:-1], len(design.products)))
    for j, parts in enumerate(design.products):
        products[..., j] = math.prod(scores[..., k] for k in parts)
    return products


def with_products(design: Design, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The regressors: the scores, then their products, centred."""
    products = products_of(design, scores)
    return np.concatenate([scores, products - shares[..., None, :] @ products], axis=-1)


def scaled_to_kish(weights: np.ndarray) -> np.ndarray:
    """Sampling weights that sum to Kish's effective number of rows, (Σw)² / Σw²."""
    weights = weights / weights.max()
    return weights * weights.sum() / (weights @ weights)
