"""Genotypes counted as PLINK packs them, four to a byte, without being unpacked.

Two bits give the copies of the first allele: 00 is two, 10 is one, 11 is none, and 01 is missing.
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from steadfit.base.jit import jit


def masks_of(profiles: np.ndarray, places: np.ndarray, length: int) -> np.ndarray:
    """For each profile, the low bits of its rows, which lie at `places` in `length` bytes."""
    masks = np.zeros((profiles.max() + 1, -(-length // 8)), np.uint64)
    bits = np.uint64(1) << (2 * (places % 32)).astype(np.uint64)
    np.bitwise_or.at(masks, (profiles, places // 32), bits)
    return masks


@jit
def tally_packed(variants: np.ndarray, masks: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Tallies [variant, copies, profile], from a row of bytes for each variant."""
    tallies = np.empty((len(variants), 3, len(masks)), np.int32)
    words = np.zeros(masks.shape[1], np.uint64)
    buffer = words.view(np.uint8)
    for j in range(len(variants)):
        for place in range(variants.shape[1]):
            buffer[place] = variants[j, place]
        for p in range(len(masks)):
            low = high = both = 0
            for w in range(len(words)):
                first, second = words[w] & masks[p, w], words[w] >> np.uint64(1) & masks[p, w]
                low, high = low + _ones(first), high + _ones(second)
                both += _ones(first & second)
            tallies[j, 0, p], tallies[j, 1, p] = both, high - both
            tallies[j, 2, p] = sizes[p] - low - high + both
    return tallies


def _count_ones(_: Any, word: Any) -> Any:
    """The number of bits that are set."""
    return numba.int64(word), lambda context, builder, signature, given: builder.ctpop(given[0])


_ones: Any = intrinsic(_count_ones)
