"""The block map's Dask side. Nothing else in steadfit knows about Dask."""

import contextlib
import functools
import math
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

from steadfit.base.errors import InputError, import_extra
from steadfit.base.matrix import is_dask_array, not_on_worker, spans, zarr_folder

TASK_SECONDS = 0.3  # a Dask task costs about 3 ms
CONNECT_SECONDS = 10


def client_of(matrix: Any) -> Any:
    """The running client if the matrix is a Dask array and there is one, else None."""
    if not is_dask_array(matrix):
        return None
    try:
        from distributed import default_client

        return default_client()
    except (ImportError, ValueError):
        return None


@contextlib.contextmanager
def connect(address: str, timeout: float = CONNECT_SECONDS) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    distributed = import_extra("distributed", "cluster", "Running on a scheduler")
    try:
        client = distributed.Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at '{address}'. Check the address and that the scheduler "
            "is running, or leave `scheduler` out to run on this machine."
        ) from error
    with client:
        yield client


def check_stores(client: Any, array: Any) -> None:
    """Refuse a Dask array over a zarr folder that some worker cannot see, and would read as 0."""
    from dask.highlevelgraph import MaterializedLayer

    layers = getattr(array.__dask_graph__(), "layers", {}).values()
    held = (each for layer in layers if type(layer) is MaterializedLayer for each in layer.values())
    for folder in set(filter(None, (zarr_folder(getattr(each, "value", each)) for each in held))):
        if not all(client.run(os.path.isdir, folder).values()):
            raise not_on_worker(folder)


def run(client: Any, function: Callable, blocks: Sequence) -> Generator[Any, None, None]:
    """Yield function(block) in order, from tasks of several blocks that last TASK_SECONDS or so."""
    if not hasattr(client, "scheduler_info"):
        raise InputError(f"`client` must be a dask.distributed.Client, not {client!r}.")
    import dask

    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        raise InputError("The Dask scheduler has no workers. Start some, and run again.") from error
    task = dask.delayed(functools.partial(_run_batch, function), name="steadfit", pure=False)
    ahead = 2 * sum(client.nthreads().values())
    running: deque = deque()
    try:
        # The first blocks go one a task, and show how many make a task long enough.
        quickest, trial = math.inf, min(len(blocks), ahead)
        running.extend(client.compute([task([block]) for block in blocks[:trial]]))
        while running:
            results, seconds = running[0].result()
            running.popleft()
            quickest = min(quickest, seconds)
            yield from results
        rest = blocks[trial:]
        for span in spans(len(rest), max(1, math.ceil(TASK_SECONDS / max(quickest, 1e-5)))):
            running.append(client.compute(task(list(rest[span]))))
            if len(running) > ahead:
                yield from running.popleft().result()[0]
        while running:
            yield from running.popleft().result()[0]
    finally:
        client.cancel(list(running))


def _run_batch(function: Callable, batch: list) -> tuple[list, float]:
    start = time.perf_counter()
    return [function(block) for block in batch], time.perf_counter() - start
