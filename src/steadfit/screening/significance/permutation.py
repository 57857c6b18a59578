"""P-values of the marginal scores, by permutation.

A column's null depends only on its class sizes and on where its ties fall: its pattern. Columns
with the same sizes share their shuffles, and a pattern stops once its p-values are settled.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.matrix import spans
from steadfit.base.seeds import stream
from steadfit.screening.kernels.gaps import Form
from steadfit.screening.kernels.lanes import WIDTH
from steadfit.screening.kernels.permutations import find_boundaries, tally_shuffles
from steadfit.screening.passes import Columns
from steadfit.screening.scoring import Scorer, panels
from steadfit.screening.significance.tails import tail_ratio
from steadfit.stats.multiple_testing import benjamini_hochberg

FIRST_SHUFFLES = 1 << 8
# The most shuffles, and the null scores at least as high that settle a p-value. Columns with
# missing cells seldom share class sizes, so they cost more, and their errors average out.
EFFORT, EFFORT_WITH_MISSING = (1 << 17, 100), (1 << 14, 30)
MOST_CELLS = 1 << 28  # rows × shuffles, which lowers the effort on long columns
LARGE_CLASS = 20  # with this many of every class and no ties, MV and AD have the complete null
ANCHOR = 16  # with fewer, a p-value continues the simulated tail by formula
TASK_CELLS, LOT_CELLS = 1 << 15, 1 << 17


@dataclass(frozen=True, eq=False)
class Significance:
    """The p-values of `scores`, computed on first use, when the columns are read again."""

    columns: Columns
    scores: np.ndarray
    pool: Pool

    @cached_property
    def p_values(self) -> np.ndarray:
        pool, columns = self.pool, self.columns
        if pool.client is not None and pool.client.status != "running":
            pool = replace(pool, client=None)
        if columns.normal.adjusts:
            raw, patterns = self.scores, _untied(columns.scorer)[None]
            pattern_of = np.zeros(len(raw), int)
        else:
            raw, patterns, pattern_of = self._find_patterns(pool)
        tasks = list(_tasks(raw, patterns, pattern_of, len(columns.scorer.sizes)))
        simulate = partial(_simulate, columns.scorer, columns.normal.seed)
        p_values = np.ones(len(raw))
        results = pool.map(simulate, [task for _, task in tasks])
        for (positions, _), found in zip(tasks, results, strict=True):
            p_values[positions] = found
        return p_values

    @cached_property
    def q_values(self) -> np.ndarray:
        return benjamini_hochberg(self.p_values)

    def _find_patterns(self, pool: Pool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        find = partial(_patterns, self.columns.scorer)
        raw, scaled, patterns, pattern_of = zip(*self.columns.map(find, pool), strict=True)
        if not np.allclose(np.concatenate(scaled), self.scores, rtol=1e-9, atol=1e-15):
            raise InputError(
                "X has changed since it was screened, and p-values are computed on first use. "
                "Screen it again, or read .p_values before changing it."
            )
        offsets = np.cumsum([0, *map(len, patterns[:-1])])
        joined = np.concatenate(patterns)
        del patterns  # with a million genotypes, each copy is hundreds of megabytes
        distinct, merged = _distinct_rows(joined)
        local = np.concatenate([each + at for each, at in zip(pattern_of, offsets, strict=True)])
        return np.concatenate(raw), distinct, merged[local]


def _patterns(scorer: Scorer, part: Any, positions: np.ndarray) -> tuple:
    """Scores before and after scaling, the distinct patterns, and which each column has."""
    raw, sizes = np.empty(len(positions)), np.empty((len(positions), len(scorer.sizes)))
    boundaries = np.zeros((len(positions), (len(scorer.labels) + 6) // 8), np.uint8)
    for span, columns in panels(part):
        raw[span], sizes[span], keys = scorer.exactly(columns)
        find_boundaries(keys, len(scorer.sizes), boundaries[span])
    patterns = np.hstack([_as_bytes(sizes), boundaries])
    scaled = scorer.on_null_scale(raw, sizes)[0]
    if not scorer.form.largest:
        untied = np.bitwise_count(boundaries).sum(axis=1) == sizes.sum(axis=1) - 1
        as_complete = untied & (sizes.min(axis=1) >= LARGE_CLASS)
        raw[as_complete], patterns[as_complete] = scaled[as_complete], _untied(scorer)
    return raw, scaled, *_distinct_rows(patterns)


def _untied(scorer: Scorer) -> np.ndarray:
    boundaries = np.packbits(np.ones(len(scorer.labels) - 1, bool), bitorder="little")
    return np.r_[_as_bytes(scorer.sizes), boundaries]


def _as_bytes(sizes: np.ndarray) -> np.ndarray:
    """A pattern's first bytes: its class sizes, whose order does not matter to the null."""
    return np.sort(sizes).astype(np.int32).view(np.uint8)


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As np.unique(rows, axis=0, return_inverse=True), but far faster and with fewer copies."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
    order, is_new = np.argsort(whole), np.ones(len(rows), bool)
    for span in spans(len(rows) - 1, 1 << 14):
        is_new[1:][span] = whole[order[1:][span]] != whole[order[:-1][span]]
    which = np.empty(len(rows), int)
    which[order] = np.cumsum(is_new) - 1
    return np.ascontiguousarray(rows[order[is_new]]), which


def _tasks(
    raw: np.ndarray, patterns: np.ndarray, pattern_of: np.ndarray, classes: int
) -> Iterator[tuple[np.ndarray, tuple]]:
    """Batches of patterns with the same sizes and like strength, and the columns in each."""
    all_sizes, sizes_of = _distinct_rows(patterns[:, : 4 * classes])
    strength = np.zeros(len(patterns))
    np.maximum.at(strength, pattern_of, raw)
    in_order = np.lexsort((strength, sizes_of))
    in_order = in_order[strength[in_order] > 0]
    place = np.full(len(patterns), -1)
    place[in_order] = np.arange(len(in_order))
    positions = np.lexsort((raw, place[pattern_of]))
    starts = np.searchsorted(place[pattern_of][positions], np.arange(len(in_order) + 1))
    edges = np.searchsorted(sizes_of[in_order], np.arange(len(all_sizes) + 1))
    for sizes, first, last in zip(all_sizes.view(np.int32), edges, edges[1:], strict=False):
        for span in spans(last - first, max(256, TASK_CELLS // max(sizes.sum(), 1))):
            own_starts = starts[first + span.start : first + span.stop + 1]
            own = positions[own_starts[0] : own_starts[-1]]
            boundaries = patterns[in_order[first:last][span], 4 * classes :]
            yield own, (sizes[sizes > 0], boundaries, own_starts - own_starts[0], raw[own])


def _simulate(scorer: Scorer, seed: int, task: tuple) -> np.ndarray:
    """(1 + null scores at least as high) / (1 + shuffles), for each of a batch's scores."""
    sizes, boundaries, starts, scores = task
    labels = np.repeat(np.arange(len(sizes)), sizes)
    n, form = len(labels), scorer.form
    weights = _gap_weights(boundaries, n, form)
    most, settled = EFFORT if n == len(scorer.labels) else EFFORT_WITH_MISSING
    most = max(min(most, MOST_CELLS // n), EFFORT_WITH_MISSING[0])
    reached, highest = np.zeros(len(scores), np.int64), np.zeros((len(weights), ANCHOR + 1))
    shuffles, active = np.zeros(len(weights), int), np.arange(len(weights))
    random, done = stream(seed, 2, *sizes.tolist()).bit_generator, 0
    while len(active) and done < most:
        strips = max(1, min(max(done, FIRST_SHUFFLES), LOT_CELLS // n) // WIDTH)
        lots = random.random_raw((strips, n + 1, WIDTH // 2)).view(np.int32)
        tally_shuffles(lots, labels, form, active, weights, starts, scores, reached, highest)
        shuffles[active] = done = done + strips * WIDTH
        active = active[reached[starts[active + 1] - 1] < settled]
    from_here_on = np.r_[np.cumsum(reached[::-1])[::-1], 0]
    pattern = np.repeat(np.arange(len(weights)), np.diff(starts))
    as_high = from_here_on[:-1] - from_here_on[starts[pattern + 1]]
    p_values = (1 + as_high) / (1 + shuffles[pattern])
    for t in np.unique(pattern[as_high < ANCHOR]):
        far = starts[t] + np.flatnonzero(as_high[starts[t] : starts[t + 1]] < ANCHOR)
        gaps, beyond = np.flatnonzero(weights[t]), np.r_[highest[t, 1], scores[far]]
        leading = scorer.index.as_chi_square(beyond, weights[t, gaps], (gaps + 1) / n, sizes)
        ratio = tail_ratio(*leading, sizes)
        p_values[far] = np.maximum((ANCHOR + highest[t, 0]) * ratio, as_high[far]) / shuffles[t]
    return p_values.clip(np.finfo(float).tiny, 1)


def _gap_weights(boundaries: np.ndarray, n: int, form: Form) -> np.ndarray:
    """What the index multiplies the gap after each of rows 1 … n − 1 by, for each pattern."""
    ends = np.unpackbits(boundaries, axis=1, count=n - 1, bitorder="little").astype(bool)
    B = np.arange(1, n)
    if form.largest:
        return ends / (B * (n - B)) if form.by_variance else ends.astype(float)
    last_end = np.maximum.accumulate(np.where(ends, B, 0), axis=1)
    next_end = np.minimum.accumulate(np.where(ends, B, n)[:, ::-1], axis=1)[:, ::-1]
    below = B - np.insert(last_end[:, :-1], 0, 0, axis=1)
    above = np.insert(next_end[:, 1:], n - 2, n, axis=1) - B
    multiplicity = (below + above) / 2 if form.symmetric else below
    return np.ascontiguousarray(ends * multiplicity / (B * (n - B) if form.by_variance else n**2))
