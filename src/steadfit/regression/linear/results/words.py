"""Numbers and names inside sentences."""

import numpy as np


def flags(raised: np.ndarray, text: str) -> np.ndarray:
    """A table's flag column: the text where raised, and nothing elsewhere."""
    return np.array([None, text], dtype=object)[raised.astype(int)]
