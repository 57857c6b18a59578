"""Counts whose depth goes with the outcome, thinned to equal depth.

Normalising is not enough, as a deeper sample still has fewer zeros. Nor is depth safe as a
covariate, since in real cells it also reflects their type.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.matrix import ALL, is_sparse
from steadfit.base.seeds import stream
from steadfit.screening.kernels.sums import class_sums, row_sums, stored
from steadfit.screening.passes import Columns
from steadfit.screening.residuals import shares_below
from steadfit.screening.scale import Scale
from steadfit.screening.scoring import Scorer

CLEAR, DOUBTFUL, LARGE_RATIO, LEAST_RATIO = 0.01, 0.2, 1.3, 1.02
"""Depth differs if its p-value is clear, or is doubtful and the ratio of the medians large."""
STABLE_Z = 3
ROW_BLOCK_VALUES = 1 << 19
THINNING = 5  # the stream of the seed


@dataclass(frozen=True, eq=False)
class Depth:
    """A transform for `Columns`. By row: the amount of one count, the chance that a count is
    kept, and what each kept count is worth once normalised. `ratio` is of the groups' medians."""

    scale: Scale
    units: np.ndarray
    chances: np.ndarray
    worth: np.ndarray
    ratio: float
    seed: int

    def __call__(self, part: Any, positions: np.ndarray) -> Any:
        import scipy.sparse

        part = scipy.sparse.csc_matrix(part, dtype=float, copy=True)
        part.sort_indices()
        counts = np.round(self.scale.amounts(part.data) / self.units[part.indices])
        known = np.isfinite(counts)
        counts, chances = np.where(known, counts, 0).clip(0).astype(int), self.chances[part.indices]
        for position, start, end in zip(
            positions.tolist(), part.indptr, part.indptr[1:], strict=False
        ):
            if end > start:
                own, rng = slice(start, end), stream(self.seed, THINNING, position)
                counts[own] = rng.binomial(counts[own], chances[own])
        part.data = np.where(known, counts * self.worth[part.indices], np.nan)
        return part


def find_depth(
    columns: Columns, scale: Scale, groups: np.ndarray, always: bool, pool: Pool
) -> Depth | None:
    """`groups` are the rows' classes, or slices of their outcome."""
    totals, least = _totals(columns, scale, None, pool)
    units = np.where(np.isfinite(least), least, 1) if scale.normalised else np.ones(len(totals))
    if not always and not _differs(columns.scorer, totals / units, groups):
        return None
    # A few large changes move the totals too, and must not be taken for depth.
    sums = np.vstack(columns.map(partial(_group_sums, scale, units, groups), pool))
    totals = _totals(columns, scale, _stable(sums), pool)[0] / units
    if not always and not _differs(columns.scorer, totals, groups):
        return None
    totals = np.maximum(totals, 1)
    targets = np.minimum(_least_of_the_groups(totals, groups), totals)
    worth = np.median(targets) / targets
    return Depth(scale, units, targets / totals, worth, _ratio(totals, groups), columns.normal.seed)


def _totals(columns: Columns, scale: Scale, counted: np.ndarray | None, pool: Pool) -> tuple:
    matrix = columns.matrix
    if counted is None and is_sparse(matrix) and matrix.format == "csr":  # no need to turn it
        size = max(ROW_BLOCK_VALUES * matrix.shape[0] // (matrix.nnz + 1), 1)
        by_rows = Pool(pool.n_jobs).map_matrix(
            partial(_row_sums, scale, None), matrix, axis=0, size=size
        )
        return tuple(np.hstack(by_rows)[:, ALL if columns.rows is None else columns.rows])
    blocks = columns.map(partial(_row_sums, scale, counted), pool)
    return sum(totals for totals, _ in blocks), np.min([least for _, least in blocks], axis=0)


def _row_sums(scale: Scale, counted: np.ndarray | None, part: Any, at: Any = None) -> tuple:
    part = part if counted is None else part[:, np.flatnonzero(counted[at])]
    return row_sums(part, scale.amounts(stored(part)), scale.normalised)


def _group_sums(scale: Scale, units: np.ndarray, groups: np.ndarray, part: Any, _: Any) -> Any:
    counts = scale.amounts(stored(part)) / (
        units[part.indices] if is_sparse(part) else units[:, None]
    )
    return class_sums(part, counts, groups, groups.max() + 1).amounts


def _stable(sums: np.ndarray) -> np.ndarray:
    """The genes whose share in each group is not far from most genes'."""
    inside, outside = sums.clip(0) + 0.5, (sums.sum(axis=1, keepdims=True) - sums).clip(0) + 0.5
    ratios, errors = np.log(inside / outside), np.sqrt(1 / inside + 1 / outside)
    precise = errors <= np.median(errors, axis=0)

    def typical(values: np.ndarray) -> np.ndarray:
        return np.nanmedian(np.where(precise, values, np.nan), axis=0)

    distances = np.abs(ratios - typical(ratios))
    stable = (distances <= STABLE_Z * np.maximum(errors, 1.48 * typical(distances))).all(axis=1)
    return stable if stable.mean() > 0.2 else np.ones(len(sums), bool)


def _differs(scorer: Scorer, totals: np.ndarray, groups: np.ndarray) -> bool:
    # Rounding keeps the order of the sums from deciding among equal totals.
    p_values = scorer.contrasts(np.round(totals, 2)[:, None]).p_values
    p_value, ratio = (
        p_values.min() * (p_values.size if p_values.size > 2 else 1),
        _ratio(totals, groups),
    )
    return bool(ratio > LEAST_RATIO and p_value < (DOUBTFUL if ratio > LARGE_RATIO else CLEAR))


def _ratio(totals: np.ndarray, groups: np.ndarray) -> float:
    ordered = (np.sort(totals[groups == group]) for group in range(groups.max() + 1))
    medians = [max((own[len(own) // 2] + own[~(len(own) // 2)]) / 2, 1) for own in ordered]
    return float(max(medians) / min(medians))


def _least_of_the_groups(totals: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row, the least depth that any group has at the row's own quantile."""
    shares, members = np.empty(len(totals)), [groups == group for group in np.unique(groups)]
    for own in members:
        shares[own] = shares_below(totals[own])
    curves = ((shares[own], totals[own], np.argsort(totals[own])) for own in members)
    return np.min([np.interp(shares, x[order], y[order]) for x, y, order in curves], axis=0)
