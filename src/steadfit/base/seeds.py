"""Random streams that do not depend on how work is split."""

import numpy as np

from steadfit.base.errors import InputError


def stream(seed: int, *replicate: int) -> np.random.Generator:
    """The generator of one replicate: the same on any thread, worker or machine."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=replicate))
