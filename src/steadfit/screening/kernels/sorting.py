"""A bitonic sorting network that sorts every lane of a strip at once.

Three stages are done for each visit to memory, on eight rows held in registers as two quads.
The strip's last row holds LAST, and stands for all the rows that would pad it to a power of two.
"""

from typing import Any

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.lanes import WIDTH, as_int32, as_int64, filled, load, store, where

LAST = np.iinfo(np.int64).max


@jit
def sort_lanes(keys: np.ndarray) -> None:
    """Sort rows 0 … n − 1 of the integer strip `keys`, which has n + 1 rows, lane by lane."""
    n = len(keys) - 1
    for lane in range(WIDTH):
        keys[n, lane] = np.iinfo(keys.dtype).max
    for start in range(0, n, 8):
        low, high = _sort_quad(_load(keys, start, 1)), _sort_quad(_load(keys, start + 4, 1))
        _merge(keys, start, start + 4, 1, _order_quads(low, high[::-1]))
    size = 16
    while size < 2 * n:
        # Two sorted halves, the second read backwards, are one bitonic run.
        step = size // 8
        for start in range(0, n - size // 2, size):
            for offset in range(step):
                first, last = start + offset, start + size - 1 - offset
                halves = _order_quads(_load(keys, first, step), _load(keys, last, -step))
                _merge(keys, first, last - 3 * step, step, halves)
        merged = min(n, (n + size // 2 - 1) // size * size)
        while step > 4:
            step //= 8
            for start in range(0, merged, 8 * step):
                for first in range(start, min(start + step, n)):
                    second = first + 4 * step
                    halves = _order_quads(_load(keys, first, step), _load(keys, second, step))
                    _merge(keys, first, second, step, halves)
        for start in range(0, merged if step > 1 else 0, 4):
            _store(keys, start, 1, _merge_quad(_load(keys, start, 1)))
        size *= 2


@jit
def sort_if_distinct(keys: np.ndarray, bits: int, narrow: np.ndarray) -> bool:
    """Sort int64 keys by their upper halves, twice as fast, if those all differ and none is LAST.

    The keys keep their lowest `bits`, and lose the rest of their lower halves. `narrow` is an
    int32 strip to work in.
    """
    n, low = len(keys) - 1, (1 << bits) - 1
    for row in range(n):
        key = load(keys, row)
        store(narrow, row, as_int32((key >> 32 & ~low) | (key & low)))
    sort_lanes(narrow)
    clashes = load(narrow, n) & 0
    for row in range(n):
        clashes = where((load(narrow, row) ^ load(narrow, row + 1)) >> bits == 0, 1, clashes)
    store(narrow, n, clashes)
    for lane in range(WIDTH):
        if narrow[n, lane]:
            return False
    for row in range(n):
        store(keys, row, as_int64(load(narrow, row)))
    store(keys, n, filled(LAST))
    return True


@jit(inline=True)
def _merge(keys: np.ndarray, first: int, second: int, step: int, halves: tuple) -> None:
    _store(keys, first, step, _merge_quad(halves[0]))
    _store(keys, second, step, _merge_quad(halves[1]))


@jit
def _load(keys: np.ndarray, row: int, step: int) -> tuple:
    n = len(keys) - 1
    a, b = load(keys, min(row, n)), load(keys, min(row + step, n))
    return a, b, load(keys, min(row + 2 * step, n)), load(keys, min(row + 3 * step, n))


@jit
def _store(keys: np.ndarray, row: int, step: int, quad: tuple) -> None:
    for place in range(4):
        store(keys, min(row + place * step, len(keys) - 1), quad[place])


@jit
def _sort_quad(quad: tuple) -> tuple:
    return _merge_quad(_order(quad[0], quad[1]) + _order(quad[2], quad[3])[::-1])


@jit
def _merge_quad(quad: tuple) -> tuple:
    """Sort a bitonic run of four."""
    (a, c), (b, d) = _order(quad[0], quad[2]), _order(quad[1], quad[3])
    return _order(a, b) + _order(c, d)


@jit
def _order_quads(x: tuple, y: tuple) -> tuple:
    a, b, c, d = _order(x[0], y[0]), _order(x[1], y[1]), _order(x[2], y[2]), _order(x[3], y[3])
    return (a[0], b[0], c[0], d[0]), (a[1], b[1], c[1], d[1])


@jit
def _order(a: Any, b: Any) -> tuple:
    """Processors have more units for xor than for max."""
    low = min(a, b)
    return low, a ^ b ^ low
