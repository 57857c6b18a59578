"""The exact permutation test of two classes, for when few rows of one class are expected.

The statistic is Σ w_b G_b, as in `plain`, over a few cuts spread evenly through the column. From
cut to cut, the count s of the smaller class is a Markov chain with hypergeometric steps. So the
chance of each (s, sum so far) can be carried forward, with the sums on a lattice.
"""

import math

import numpy as np

from steadfit.base.jit import jit
from steadfit.screening.kernels.entries import Run, largest_block
from steadfit.screening.kernels.tails import LEAST

CUTS = 12
BINS_A_UNIT, FEWEST_BINS, MOST_BINS = 32, 96, 512
CHEAP = 100_000  # products; a small problem gets as many bins as these allow
MARGIN = 14.0
"""States less likely than e^−MARGIN times the rough p-value are bounded, and not followed."""


@jit
def exact_tail(
    run: Run, length: int, blocks: int, small: int, rough: float, tables: np.ndarray
) -> float:
    """`small` is the smaller class, and `tables` holds x ln x and ln x!."""
    counts = np.zeros(blocks + 1, np.int64)
    for i in range(length):
        counts[run.block[i] + 1] += run.repeats[i] * (run.profile[i] == small)
    counts = np.cumsum(counts)
    cuts = _few_cuts(run.edges, blocks, counts[-1])
    edges, counts = run.edges[cuts].astype(np.int64), counts[cuts]
    n, k, t = edges[-1], counts[-1], 0.0
    weights = (edges[2:] - edges[:-2]) / (2 * n)
    for c in range(len(weights)):
        t += weights[c] * _deviance(counts[c + 1], edges[c + 1], k, n, tables[0])
    if t < 1e-9:
        return 1.0
    return max(_reaching(t, edges, weights, k, 2 * (MARGIN - math.log(rough)), tables), LEAST)


@jit
def _few_cuts(edges: np.ndarray, blocks: int, k: int) -> np.ndarray:
    """Both ends, the cuts nearest an even grid, and those that could part the classes wholly.

    A long block counts as one step of the grid. The choice is the same for x and −x.
    """
    n = np.int64(edges[blocks])
    if blocks <= CUTS + 1:
        return np.arange(blocks + 1)
    lengths = np.diff(edges[: blocks + 1].astype(np.int64))
    lengths = np.minimum(lengths, max((n - largest_block(edges, blocks)) // CUTS, 1))
    total, below, kept = 2 * lengths.sum(), 0, np.ones(blocks + 1, np.bool_)
    for b in range(1, blocks):
        below += 2 * lengths[b - 1]
        low, high = CUTS * (below - lengths[b - 1]), CUTS * (below + lengths[b])
        kept[b] = (low + total - 1) // total <= high // total
        low, high = np.int64(edges[b - 1]) + edges[b], np.int64(edges[b + 1]) + edges[b]
        kept[b] |= low <= 2 * k <= high or low <= 2 * (n - k) <= high
    return np.flatnonzero(kept)


@jit
def _deviance(s: int, below: int, k: int, n: int, f: np.ndarray) -> float:
    """G of the 2 × 2 table with s of the smaller class's k among the lowest `below` rows."""
    cells = f[s] + f[k - s] + f[below - s] + f[n - k - below + s]
    return max(2 * (cells - f[k] - f[n - k] - f[below] - f[n - below] + f[n]), 0.0)


@jit(reorder=True)
def _reaching(
    t: float, edges: np.ndarray, weights: np.ndarray, k: int, widest: float, tables: np.ndarray
) -> float:
    """P(sum ≥ t). A step is split between its two nearest bins, so t is lowered to make up."""
    n, f, factorial = edges[-1], tables[0], tables[1]
    counts = min(k, n - np.diff(edges).max()) + 1
    bins = int(
        min(max(BINS_A_UNIT * t, FEWEST_BINS, CHEAP / (len(weights) * counts**2)), MOST_BINS)
    )
    scale = (bins + 1 + 1.5 * math.sqrt((len(weights) - 1) / 6)) / t
    states, first, p = np.zeros((1, bins)), 0, 0.0
    states[0, 0], arriving = 1.0, np.empty(bins)
    for c in range(len(weights)):
        start, end = edges[c], edges[c + 1]
        low, high = max(0, k - (n - end)), min(k, end)
        while _deviance(low, end, k, n, f) > widest and low < high:
            low += 1
        while _deviance(high, end, k, n, f) > widest and low < high:
            high -= 1
        if high - low < min(k, end) - max(0, k - (n - end)):
            p += 2 * math.exp(-widest / 2)  # Chernoff's bound
        ways = factorial[end - start] + factorial[n - end] - factorial[n - start]
        following = np.zeros((high - low + 1, bins))
        for s in range(low, high + 1):
            arriving[:] = 0
            rest = ways - factorial[k - s] - factorial[n - end - k + s]
            for was in range(max(first, s - (end - start)), min(first + len(states), s + 1)):
                chance = rest + factorial[k - was] + factorial[n - start - k + was]
                chance -= factorial[s - was] + factorial[end - start - s + was]
                if chance > -widest / 2 - MARGIN:
                    chance, state = math.exp(chance), states[was - first]
                    for place in range(bins):
                        arriving[place] += chance * state[place]
            shift = scale * weights[c] * _deviance(s, end, k, n, f)
            p += _move(arriving, min(shift, bins), following[s - low])
        states, first = following, low
    return min(p, 1.0)


@jit(reorder=True)
def _move(chances: np.ndarray, shift: float, moved: np.ndarray) -> float:
    """Shift the chances up into `moved`, and give those that pass its end."""
    whole, bins, passed = int(shift), len(moved), 0.0
    for step, share in ((whole, 1 - (shift - whole)), (whole + 1, shift - whole)):
        staying = max(bins - step, 0)
        target = moved[bins - staying :]
        for place in range(staying):
            target[place] += share * chances[place]
        passed += share * chances[staying:].sum()
    return passed
