"""Replicates in batches. Each has its own random stream, so no answer depends on the pool."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.matrix import spans
from steadfit.base.seeds import stream
from steadfit.stats.intervals import Columns

BATCH_CELLS = 100_000

Generators = Sequence[np.random.Generator]
Work = Callable[[slice, Generators], Columns]
"""From some replicates' numbers and streams to arrays with a row for each."""


def replicate(work: Work, count: int, batch: int, key: tuple[int, ...], pool: Pool) -> Columns:
    """Run `count` replicates and join them. `key` is the seed, and what sets this use apart."""
    return _joined(pool.map(partial(_seeded, work, key), spans(count, batch)))


def _seeded(work: Work, key: tuple[int, ...], span: slice) -> Columns:
    seed, *use = key
    return work(span, [stream(seed, *use, i) for i in range(span.start, span.stop)])


def replicate_together(
    work: Callable[[int, np.random.Generator], Columns],
    count: int,
    rows: int,
    key: tuple[int, ...],
    pool: Pool,
) -> Columns:
    """The same for work so light that a stream for each replicate would cost more than it does.

    work(size, generator) gives a whole batch, whose size follows from the number of rows.
    """
    batches = spans(count, max(1, min(1000, BATCH_CELLS // rows)))
    return _joined(pool.map(partial(_batch, work, key), batches))


def _batch(work: Callable, key: tuple[int, ...], span: slice) -> Columns:
    return work(span.stop - span.start, stream(*key, span.start))


def _joined(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def counts_together(n: int, size: int, generator: np.random.Generator) -> np.ndarray:
    """How often each of `size` resamples holds each of n rows, from one stream."""
    drawn = generator.integers(n, size=(size, n), dtype=np.int32) + n * np.arange(size)[:, None]
    return np.bincount(drawn.ravel(), minlength=size * n).reshape(size, n)


def bootstrap_counts(n: int, generators: Generators) -> np.ndarray:
    """How often each resample holds each of n rows."""
    return np.stack([np.bincount(each.integers(n, size=n), minlength=n) for each in generators])
