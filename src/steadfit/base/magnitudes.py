"""Numbers that floating point cannot work with."""

from collections.abc import Callable

import numpy as np

from steadfit.base.errors import InputError, column_error

LEAST, LARGEST = 1e-140, 1e150
"""Beyond these, sums of squares underflow or overflow."""
EXACT_INTEGERS = 2**53


def refuse_rounding(values: np.ndarray, name: Callable[[int], object] | None = None) -> None:
    """Refuse a column of integers that differ mainly in the digits that a float drops."""
    if values.dtype.kind not in "iu" or values.itemsize < 8 or not values.size:
        return
    if max(int(values.max()), -int(values.min())) <= EXACT_INTEGERS:
        return
    low, high = values.min(axis=0), values.max(axis=0)
    spread, size = high.astype(float) - low, np.maximum(np.abs(low * 1.0), high)
    if (lost := (low < high) & (size > EXACT_INTEGERS) & (np.spacing(size) > 1e-6 * spread)).any():
        problem = (
            " holds whole numbers that differ only past their 15th digit, which is lost in "
            "computing. Subtract a constant from it, or leave it out if it is an ID."
        )
        if name is None:
            raise InputError(f"A column{problem}")
        raise column_error(name(int(lost.argmax())), problem)


def refuse_unsquarable(values: np.ndarray, name: Callable[[int], object]) -> None:
    """Refuse a column whose squares are 0 or ∞ in floating point. Cells may be missing."""
    largest = np.fmax.reduce(np.abs(values), axis=0, initial=0)
    small, large = (largest > 0) & (largest < LEAST), (largest >= LARGEST) & (largest < np.inf)
    if (beyond := small | large).any():
        j = int(beyond.argmax())
        size = "small" if small[j] else "large"
        raise column_error(name(j), f" is too {size} to square. Change its units.")
