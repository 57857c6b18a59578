"""How a job is timed beside its peer: wall time, warm, the median of alternating runs."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SECONDS_A_JOB = 3.0
SETTLE_SECONDS = 0.15  # BLAS threads spin on after a call, and would take a core from the next run


@dataclass(frozen=True)
class Job:
    """One row of the table. A suite is a module whose `jobs(scratch)` yields them.

    `agree(ours, theirs)` asserts that the answers match. A peer too slow to run whole does
    `peer_share` of the work, and its time is scaled up. `target` is the speed-up aimed at.
    """

    name: str
    ours: Callable[[], object]
    peer_name: str = ""
    peer: Callable[[], object] | None = None
    target: float | None = None
    agree: Callable[[object, object], None] | None = None
    peer_share: float = 1.0


def command(*arguments):
    """A job that runs the steadfit command in a new process."""
    return process(Path(sys.executable).with_name("steadfit"), *arguments)


def process(*arguments):
    return lambda: subprocess.run(list(map(str, arguments)), check=True, capture_output=True).stdout


@contextmanager
def server(folder, program, script, *arguments):
    """A peer in a process that already has its data: it answers each line with numbers."""
    (folder / "peer.txt").write_text(script)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    words = [program, "peer.txt", *map(str, arguments)]
    with subprocess.Popen(words, cwd=folder, text=True, **pipes) as peer:

        def ask(question):
            print(question, file=peer.stdin, flush=True)
            return np.array(peer.stdout.readline().split(), float)

        yield ask


def has_r_package(name):
    probe = ["Rscript", "-e", f"library({name})"]
    return shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode


@contextmanager
def local_cluster():
    """A Dask client, with one worker process a core."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(os.cpu_count(), **options) as cluster, cluster.get_client() as client:
        yield client


def measure(job):
    """Median seconds of ours and of the peer (None without one)."""
    runs = [job.ours] if job.peer is None else [job.ours, job.peer]
    answers = [run() for run in runs]
    if job.agree is not None:
        job.agree(*answers)
    del answers
    times = [[] for _ in runs]
    while len(times[0]) < 3 or (len(times[0]) < 15 and sum(map(sum, times)) < SECONDS_A_JOB):
        for run, taken in zip(runs, times, strict=True):
            start = time.perf_counter()
            run()
            taken.append(time.perf_counter() - start)
            time.sleep(SETTLE_SECONDS * (taken[-1] > 0.03))
    ours, *peer = map(statistics.median, times)
    return ours, peer[0] / job.peer_share if peer else None
