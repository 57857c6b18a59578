"""Replicates in batches. Each has its own random stream, so no answer depends on the pool."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.matrix import spans
from steadfit.base.seeds import stream
from steadfit.stats.intervals import Columns

Generators = Sequence[np.random.Generator]
Work = Callable[[slice, Generators], Columns]
"""From some replicates' numbers and streams to arrays with a row for each."""


def replicate(work: Work, count: int, batch: int, key: tuple[int, ...], pool: Pool) -> Columns:
    """Run `count` replicates and join them. `key` is the seed, and what sets this use apart."""
    parts = pool.map(partial(_seeded, work, key), spans(count, batch))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _seeded(work: Work, key: tuple[int, ...], span: slice) -> Columns:
    seed, *use = key
    return work(span, [stream(seed, *use, i) for i in range(span.start, span.stop)])


def bootstrap_counts(n: int, generators: Generators) -> np.ndarray:
    """How often each resample holds each of n rows."""
    return np.stack([np.bincount(each.integers(n, size=n), minlength=n) for each in generators])
