"""Random streams that do not depend on how work is split."""

import numpy as np


def stream(seed: int, *replicate: int) -> np.random.Generator:
    """The generator of one replicate: the same on any thread, worker or machine."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=replicate))
