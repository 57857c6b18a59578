"""Numbers and names inside sentences."""

from collections.abc import Sequence

import numpy as np

from steadfit.base.errors import listing


def figure(value: float) -> str:
    """Three significant digits, in full where that is short."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def percent(share: float) -> str:
    """Never 100% for a share below 1."""
    digits = next((d for d in range(1, 5) if round(100 * share, d) < 100), None)
    if digits is None:
        return "100%" if share >= 1 else "more than 99.9999%"
    return f"{share:.{digits}%}"


def flags(raised: np.ndarray, text: str) -> np.ndarray:
    """A table's flag column: the text where raised, and nothing elsewhere."""
    return np.array([None, text], dtype=object)[raised.astype(int)]


def names(items: Sequence[object], most: int = 6) -> str:
    """'a', 'b' and 'c'."""
    if not 1 < len(items) <= most:
        return listing(items, most)
    return f"{listing(items[:-1], most)} and '{items[-1]}'"
