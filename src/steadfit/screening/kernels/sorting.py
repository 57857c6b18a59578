"""A bitonic sorting network that sorts every lane of a strip at once.

Three stages are done for each visit to memory, on eight rows held in registers. The strip's last
row holds LAST, and stands for all the rows that would pad it to a power of two.
"""

from typing import Any

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.lanes import filled, load, store

LAST = np.iinfo(np.int64).max


@jit
def sort_lanes(keys: np.ndarray) -> None:
    """Sort rows 0 … n − 1 of the int64 strip `keys`, which has n + 1 rows, lane by lane."""
    n = len(keys) - 1
    store(keys, n, filled(LAST))
    for start in range(0, n, 8):
        rows = _rows(start, start + 4, 1, n)
        a, b, c, d, e, f, g, h = _load(keys, rows)
        a, b, c, d = _sort_four(a, b, c, d)
        e, f, g, h = _sort_four(e, f, g, h)
        _store(keys, rows, _merge(a, b, c, d, h, g, f, e))
    size = 16
    while size < 2 * n:
        # Two sorted halves, the second read backwards, are one bitonic run.
        step = size // 8
        for start in range(0, n - size // 2, size):
            for offset in range(step):
                rows = _rows(start + offset, start + 5 * step - 1 - offset, step, n)
                a, b, c, d, e, f, g, h = _load(keys, rows)
                _store(keys, rows, _merge(a, b, c, d, h, g, f, e))
        merged = min(n, (n + size // 2 - 1) // size * size)
        while step > 1:
            step = max(step // 8, 1)
            for start in range(0, merged, 8 * step):
                for first in range(start, min(start + step, n)):
                    rows = _rows(first, first + 4 * step, step, n)
                    a, b, c, d, e, f, g, h = _load(keys, rows)
                    _store(keys, rows, _merge(a, b, c, d, e, f, g, h))
        size *= 2


@jit
def _rows(low: int, high: int, step: int, n: int) -> tuple:
    """Four rows from `low` and four from `high`, a step apart; row n for any beyond it."""
    return (
        min(low, n),
        min(low + step, n),
        min(low + 2 * step, n),
        min(low + 3 * step, n),
        min(high, n),
        min(high + step, n),
        min(high + 2 * step, n),
        min(high + 3 * step, n),
    )


@jit(inline=True)
def _load(keys: np.ndarray, rows: tuple) -> tuple:
    low = load(keys, rows[0]), load(keys, rows[1]), load(keys, rows[2]), load(keys, rows[3])
    return (
        *low,
        load(keys, rows[4]),
        load(keys, rows[5]),
        load(keys, rows[6]),
        load(keys, rows[7]),
    )


@jit(inline=True)
def _store(keys: np.ndarray, rows: tuple, lanes: tuple) -> None:
    for place in range(8):
        store(keys, rows[place], lanes[place])


@jit(inline=True)
def _merge(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any, g: Any, h: Any) -> tuple:
    """Sort a bitonic run of eight."""
    low = _merge_four(min(a, e), min(b, f), min(c, g), min(d, h))
    return low + _merge_four(max(a, e), max(b, f), max(c, g), max(d, h))


@jit(inline=True)
def _sort_four(a: Any, b: Any, c: Any, d: Any) -> tuple:
    return _merge_four(min(a, b), max(a, b), max(c, d), min(c, d))


@jit(inline=True)
def _merge_four(a: Any, b: Any, c: Any, d: Any) -> tuple:
    a, b, c, d = min(a, c), min(b, d), max(a, c), max(b, d)
    return min(a, b), max(a, b), min(c, d), max(c, d)
