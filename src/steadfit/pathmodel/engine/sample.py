"""From a table of answers to the standardised rows that the iteration runs on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steadfit.base.seeds import stream
from steadfit.pathmodel.engine.factors import filled_from_blocks
from steadfit.pathmodel.engine.missing import draw
from steadfit.pathmodel.engine.outliers import outlying_cells
from steadfit.pathmodel.engine.ratings import impute, latent_items
from steadfit.pathmodel.engine.structure import Structure
from steadfit.pathmodel.moments import Rows, em_moments


@dataclass(frozen=True, eq=False)
class ItemScale:
    """How answers become standardised items: (x − centre) / spread.

    A rating first becomes its category's mean on the latent scale. `categories` and `latent` are
    (p, most categories), padded with NaN, and all NaN for a continuous item. `loadings` (p, blocks)
    predict a missing cell from its own block. With no blocks, it gets the mean.
    """

    centre: np.ndarray
    spread: np.ndarray
    categories: np.ndarray
    latent: np.ndarray
    loadings: np.ndarray

    @classmethod
    def plain(cls, centre: np.ndarray, spread: np.ndarray) -> "ItemScale":
        none = np.empty((len(centre), 0))
        return cls(centre, spread, none, none, none)

    def apply(self, raw: np.ndarray) -> np.ndarray:
        """Standardised items. An unseen rating is interpolated."""
        values = np.array(raw, float)
        for item, known in enumerate(~np.isnan(self.categories)):
            if known.any():
                scale = self.categories[item, known], self.latent[item, known]
                values[..., item] = np.interp(values[..., item], *scale)
        return filled_from_blocks((values - self.centre) / self.spread, self.loadings)


@dataclass(frozen=True, eq=False)
class Sample:
    """Standardised working rows (m, p), each counted `weights` times.

    Working row i comes from row `origin[i]` of the data. Rows with `outliers` are absent, and with
    rating items every other row is there several times. `size` counts the real rows.
    """

    values: np.ndarray
    weights: np.ndarray
    origin: np.ndarray
    size: int
    outliers: np.ndarray
    scale: ItemScale

    @cached_property
    def correlation(self) -> np.ndarray:
        return (self.values.T * (self.weights / self.weights.sum())) @ self.values

    def with_values(self, values: np.ndarray) -> "Sample":
        """Other columns on the same working rows, standardised."""
        values, scale = _standardise(values, self.weights)
        return replace(self, values=values, scale=scale)


def prepare(
    raw: np.ndarray,
    structure: Structure,
    *,
    ratings: np.ndarray | None = None,
    robust: bool = False,
    em: bool = False,
    counts: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    rng: np.random.Generator | None = None,
) -> Sample:
    """Set outlying rows aside, put rating items on a latent scale, and standardise.

    `counts` says how often a resample draws each row, and `weights` what each draw is worth. A
    missing rating is imputed with the other ratings. Any other missing cell is drawn under `em`,
    and else gets its item's mean.
    """
    raw = np.asarray(raw, float)
    counts = np.ones(len(raw), np.int64) if counts is None else np.asarray(counts)
    outliers = outlying_cells(raw, counts) if robust else np.zeros(raw.shape, bool)
    origin = np.flatnonzero(counts * ~outliers.any(axis=1) if robust else counts)
    values, weights = raw[origin], (counts * (1.0 if weights is None else weights))[origin]
    size = round(weights.sum())
    rated = np.zeros(raw.shape[1], bool) if ratings is None else ratings
    latent, rng = latent_items(values, rated, structure), rng or stream(0)
    if em and np.isnan(values[:, ~latent]).any():
        values, weights, source = _with_draws(values, weights, latent, rng)
        origin = origin[source]
    if not latent.any():
        values, scale = _standardise(values, weights)
    else:
        imputed = impute(values, weights, latent, structure, rng)
        origin, weights = origin[imputed.origin], weights[imputed.origin]
        values, scale = _standardise(imputed.values, weights)
        scale = replace(scale, categories=imputed.categories, latent=imputed.means)
    return Sample(values, weights, origin, size, outliers, scale)


def _with_draws(
    values: np.ndarray, weights: np.ndarray, latent: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    law = em_moments(Rows.of(values), weights[None], tolerance=1e-4)
    if not np.isfinite(law.correlation).all():
        return values, weights, np.arange(len(values))
    Z, weights, source = draw((values - law.mean) / law.sd, weights, law.correlation[0], rng)
    given = values[source]
    return np.where(np.isnan(given) & ~latent, law.mean + Z * law.sd, given), weights, source


def _standardise(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ItemScale]:
    """Mean 0 and variance 1 (divisor n) after mean replacement, stored one item after another."""
    columns = np.array(values.T, float, order="C")
    missing = np.isnan(columns)
    columns[missing] = 0
    with np.errstate(invalid="ignore", divide="ignore"):
        centre = columns @ weights / (~missing @ weights)
        columns -= centre[:, None]
        columns[missing] = 0
        spread = np.sqrt(columns**2 @ weights / weights.sum())
    spread[~(spread > 1e-13 * np.abs(centre))] = np.nan
    columns /= spread[:, None]
    return columns.T, ItemScale.plain(centre, spread)
