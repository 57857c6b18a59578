"""What Dask adds to the same work on local threads, with one worker process a core."""

import os
from functools import partial

import numpy as np
from distributed import LocalCluster

import steadfit as sf
from benchmarks.harness import Job
from steadfit.examples import survey


def breadth(scratch):
    np.save(scratch / "X.npy", np.random.default_rng(0).standard_normal((200, 500_000)))
    X, y = np.load(scratch / "X.npy", "r"), np.arange(200) % 2
    work = {
        "screen ad-isis, 200 × 500,000 from .npy": partial(sf.screen, X, y, method="ad-isis"),
        "path_model, ratings, 300 resamples": partial(
            sf.path_model, survey.MODEL, survey.survey(), tau=0.5, bootstrap=300
        ),
    }
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(os.cpu_count(), **options) as cluster, cluster.get_client() as client:
        for name, run in work.items():
            yield Job(f"{name}, on Dask", partial(run, client=client), "our threads", run)
