"""The block map: the one way to run work in parallel, on threads or on a Dask cluster."""

import contextlib
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from steadfit.base import cluster
from steadfit.base.checks import checked
from steadfit.base.errors import InputError, interruptible
from steadfit.base.matrix import ALL, Matrix, in_memory, is_dask_array, portable, read, spans

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Called as progress(done, total), on the calling thread."""


@dataclass(frozen=True)
class Pool:
    """Where blocks run: on `n_jobs` threads (None: all cores), or on a Dask client's workers.

    Callers cut blocks by the size of the problem alone, and results come back in order, so that
    no answer depends on the pool. A block should take well under a second, which is how long
    Ctrl-C waits. For a cluster, the function must pickle: a module's function or a partial of one.
    """

    n_jobs: int | None = None
    client: Any = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if checked("n_jobs", self.n_jobs, int | None) == 0:
            raise InputError("`n_jobs` must be 1 or more, or -1 for all cores, not 0.")

    @property
    def threads(self) -> int:
        if self.n_jobs is not None and self.n_jobs > 0:
            return self.n_jobs
        affinity = getattr(os, "sched_getaffinity", None)
        cores = len(affinity(0)) if affinity else os.cpu_count() or 1
        return max(1, cores + 1 + (self.n_jobs or -1))  # as in scikit-learn, −2 is all but one

    def stage(self, index: int, count: int) -> "Pool":
        """This pool for stage `index` of `count`, reporting progress through the whole."""
        report = self.progress
        if report is None:
            return self
        return replace(self, progress=lambda done, of: report(index * of + done, count * of))

    def map(
        self, function: Callable[[Any], T], blocks: Sequence, combine: Callable | None = None
    ) -> Any:
        """[function(block) for block in blocks], or those folded in order by `combine`."""
        if self.client is not None:
            results = cluster.run(self.client, function, blocks)
        else:
            threads = self.threads
            results = on_threads(function, blocks, threads, 3 * threads)
        blas = single_threaded_blas if len(blocks) > 1 else contextlib.nullcontext()
        with blas, interruptible(), contextlib.closing(results):
            reported = self._reporting(results, len(blocks))
            return list(reported) if combine is None else functools.reduce(combine, reported)

    def map_matrix(
        self,
        function: Callable[..., T],
        matrix: Matrix,
        *beside: np.ndarray | range,
        axis: int,
        size: int,
        combine: Callable | None = None,
    ) -> Any:
        """function(part, *parts of beside) for each `size` rows (axis 0) or columns (axis 1).

        Each array `beside` has one entry, along its first axis, for each such row or column.
        Whoever runs a block reads it, so a matrix on disk is never in memory whole.
        """
        pool = self if self.client is not None else replace(self, client=cluster.client_of(matrix))
        remote = pool.client is not None
        cut_first = remote and (in_memory(matrix) or is_dask_array(matrix))
        source = portable(matrix) if remote else matrix
        if remote and is_dask_array(matrix):
            cluster.check_stores(pool.client, matrix)
        blocks = []
        for span in spans(matrix.shape[axis], size):
            key = (span, ALL) if axis == 0 else (ALL, span)
            where = (matrix[key], ALL, ALL) if cut_first else (source, *key)
            blocks.append((where, [array[span] for array in beside]))
        return pool.map(functools.partial(_read_and_call, function), blocks, combine)

    def _reporting(self, results: Iterator[T], total: int) -> Iterator[T]:
        for done, result in enumerate(results, start=1):
            if self.progress is not None:
                self.progress(done, total)
            yield result


def add_each(first: tuple, second: tuple) -> tuple:
    """Combines results that are tuples of sums."""
    return tuple(one + other for one, other in zip(first, second, strict=True))


def _read_and_call(function: Callable[..., T], block: tuple) -> T:
    where, beside = block
    return function(read(*where), *beside)


def on_threads(
    function: Callable[[Any], T], blocks: Iterable, threads: int, ahead: int
) -> Generator[T, None, None]:
    """map(function, blocks), with up to `ahead` more blocks under way or waiting."""
    blocks = iter(blocks)
    first = list(islice(blocks, 2))
    if len(first) < 2 or threads == 1:
        yield from map(function, chain(first, blocks))
        return
    executor = ThreadPoolExecutor(threads)  # one a call, so that a fork inherits no threads
    running: deque[Future[T]] = deque()
    try:
        for block in chain(first, blocks):
            running.append(executor.submit(function, block))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)


class _SingleThreadedBlas(contextlib.ContextDecorator):
    """Holds BLAS to one thread while any pool runs. The limit is process-wide, so count users.

    Idle BLAS threads spin, so work that alternates with short pools holds it throughout.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit = _blas_libraries().limit(limits=1)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


@functools.cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


single_threaded_blas = _SingleThreadedBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=single_threaded_blas.reset)
