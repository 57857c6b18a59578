"""What Dask adds to the same work on local threads, with one worker process a core."""

from functools import partial

import numpy as np

import steadfit as sf
from benchmarks.harness import Job, local_cluster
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
    with local_cluster() as client:
        for name, run in work.items():
            yield Job(f"{name}, on Dask", partial(run, client=client), "our threads", run)
