"""Ranks with ties broken at random, and normal scores from them.

Mean ranks will not do for residuals. Tied values would be put in the order of the regressors,
which predict the class, and every column of mostly zeros would look like a discovery.
"""

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.gaps import INFINITY
from steadfit.screening.kernels.lanes import WIDTH, load, store, where
from steadfit.screening.kernels.sorting import LAST, sort_lanes

LOT_BITS = 6


@jit
def rank_strips(
    keys: np.ndarray,
    order: np.ndarray,
    row_salts: np.ndarray,
    column_salts: np.ndarray,
    ranks: np.ndarray,
) -> None:
    """Fill `ranks` with 0 … n − 1 for each column of `keys`, float strips viewed as int64.

    A key is the value's leading bits, a lot drawn from the salts, and the row's place in the
    random `order`. Observed cells, and missing ones at random, each spread over all the ranks.
    A constant column gets rank 0 throughout.
    """
    n = len(order)
    place_bits = int(np.log2(n)) + 1
    low_bits = place_bits + LOT_BITS
    missing = LAST >> low_bits
    places = np.empty(n, np.int64)
    places[order] = np.arange(n)
    for s in range(len(keys)):
        strip, ranked = keys[s], ranks[s]
        for row in range(n):
            bits = load(strip, row)
            size = (bits & LAST) >> low_bits
            value = where((bits & LAST) > INFINITY, missing, where(bits < 0, 0 - size, size))
            lot = (load(column_salts, s) * row_salts[row] >> (64 - LOT_BITS)) & (2**LOT_BITS - 1)
            store(strip, row, value << low_bits | lot << place_bits | places[row])
        sort_lanes(strip)
        place_mask = (1 << place_bits) - 1
        for rank in range(n):
            for lane in range(WIDTH):
                ranked[order[strip[rank, lane] & place_mask], lane] = rank
        for lane in range(WIDTH):
            seen = n
            while seen > 0 and strip[seen - 1, lane] >> low_bits == missing:
                seen -= 1
            if seen == 0 or strip[0, lane] >> low_bits == strip[seen - 1, lane] >> low_bits:
                ranked[:, lane] = 0
            elif seen < n:
                for row in range(n):
                    middle = ranked[row, lane] + 0.5
                    share = middle / seen if middle < seen else (middle - seen) / (n - seen)
                    ranked[row, lane] = int(share * n)


@jit
def look_up(table: np.ndarray, ranks: np.ndarray, strips: np.ndarray) -> None:
    """strips ← table[ranks]"""
    for s in range(len(ranks)):
        source, target = ranks[s].ravel(), strips[s].ravel()
        for cell in range(len(table) * WIDTH):
            target[cell] = table[source[cell]]
