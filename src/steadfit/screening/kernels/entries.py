"""Columns as their entries in order of value: the one form that every test reads.

A row's profile is all that a test needs to know of it, such as its class. Small whole numbers,
zero among them, are tallied by profile. Any other value is a sort key with the profile in its low
bits, so values that agree to about ten digits may tie. A missing cell has no entry.
"""

from typing import Any, NamedTuple

import numpy as np

from steadfit.base.jit import jit
from steadfit.base.matrix import is_sparse
from steadfit.screening.kernels.sorting import LAST

LEVELS, MOST_TALLIED_PROFILES = 16, 64
SHORT_RUN = 16  # so few keys are sorted as they are made


class Entries(NamedTuple):
    """Column j has the sorted keys[starts[j] : ends[j]], and tallies[j, value, profile]."""

    keys: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    tallies: np.ndarray


class Run(NamedTuple):
    """One column, spelt out. Entry i is repeats[i] rows of profile[i], in the block[i]-th of its
    distinct values. edges[b] rows lie below block b."""

    profile: np.ndarray
    repeats: np.ndarray
    block: np.ndarray
    edges: np.ndarray


def only_tallies(tallies: np.ndarray) -> Entries:
    nowhere = np.zeros(len(tallies), np.int64)
    return Entries(np.empty(0, np.int64), nowhere, nowhere, tallies)


def entries_of(part: Any, profiles: np.ndarray, sizes: np.ndarray) -> Entries:
    """Of dense or sparse columns. `profiles` has each row's, and `sizes` the rows of each."""
    (n, width), levels = part.shape, LEVELS if len(sizes) <= MOST_TALLIED_PROFILES else 1
    if sparse := is_sparse(part):
        part = part.tocsc()
        values, rows, starts = part.data, part.indices, part.indptr.astype(np.int64)
    else:
        values, rows, starts = part.T, np.empty(0, np.int32), np.arange(width + 1) * n
    values = np.ascontiguousarray(
        values, np.float32 if values.dtype.char in "?bBhHef" else float
    ).ravel()
    keys, tallies = np.empty(len(values), np.int64), np.zeros((width, levels, len(sizes)), np.int32)
    ends = _tally_or_key(values, rows, starts, sparse, profiles, sizes, keys, tallies)
    unsorted = np.flatnonzero(ends - starts[:-1] > SHORT_RUN)
    if not sparse and 4 * (ends - starts[:-1]).sum() > len(keys):
        keys.reshape(width, n).sort(axis=1)
    else:
        for start, end in zip(starts[unsorted].tolist(), ends[unsorted].tolist(), strict=True):
            keys[start:end].sort()
    return Entries(keys, starts[:-1], ends, tallies)


@jit
def _profile_bits(profiles: int) -> int:
    return int(np.log2(profiles)) + 1


@jit
def _tally_or_key(
    values: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    sparse: bool,
    profiles: np.ndarray,
    sizes: np.ndarray,
    keys: np.ndarray,
    tallies: np.ndarray,
) -> np.ndarray:
    """Unsigned indices spare each access its check for a negative one."""
    bits, ends = _profile_bits(len(sizes)), np.empty(len(tallies), np.int64)
    unstored = np.empty(len(sizes), np.int64)
    for j in range(len(tallies)):
        start, stop, tally = starts[j], starts[j + 1], tallies[j]
        levels = len(tally) if _is_whole_below(values[start:stop], len(tally)) else 1
        end, unstored[:] = start, sizes
        for i in range(np.uint64(start), np.uint64(stop)):
            value = np.float64(values[i])
            profile = np.uint64(profiles[np.uint64(rows[i]) if sparse else i - np.uint64(start)])
            if (value == 0) | ((value >= 1) & (value < levels)):
                tally[np.uint64(value), profile] += 1
                continue
            unstored[profile] -= 1
            if value == value:
                whole = np.float64(value).view(np.int64)
                size, sign = max((whole & LAST) >> bits, 1), whole >> 63
                keys[np.uint64(end)] = ((size ^ sign) - sign) << bits | np.int64(profile)
                end += 1
        for p in range(len(sizes) if sparse else 0):
            for level in range(1, levels):
                unstored[p] -= tally[level, p]
            tally[0, p] = unstored[p]
        keys[end : start if sparse else stop], ends[j] = LAST, end
        for i in range(start + 1, end if end - start <= SHORT_RUN else 0):
            key, place = keys[i], i
            while place > start and keys[place - 1] > key:
                keys[place] = keys[place - 1]
                place -= 1
            keys[place] = key
    return ends


@jit
def _is_whole_below(values: np.ndarray, limit: int) -> bool:
    """Whether no value lies among the tallied ones. The first few settle most columns."""
    for few in (values[:8], values):
        between = False
        for i in range(len(few)):
            between |= (few[i] > 0) & (few[i] < limit) & (few[i] != np.floor(few[i]))
        if between:
            return False
    return True


@jit
def empty_run(entries: Entries) -> Run:
    size = (entries.ends - entries.starts).max() + entries.tallies[0].size + 2
    space = np.zeros((4, size), np.uint32)
    return Run(space[0], space[1], space[2], space[3])


@jit
def spell_out(entries: Entries, j: int, run: Run) -> tuple[int, int]:
    """Fill the run with column j, and give its numbers of entries and of blocks."""
    keys, tally = entries.keys[entries.starts[j] : entries.ends[j]], entries.tallies[j]
    bits, negative = _profile_bits(tally.shape[1]), np.searchsorted(keys, 0)
    length, blocks = _add_keys(keys[:negative], bits, run, 0, 0)
    for value in range(len(tally)):
        rows = 0
        for profile in range(tally.shape[1]):
            count = tally[value, profile]
            run.profile[length], run.repeats[length], run.block[length] = profile, count, blocks
            length += count > 0
            rows += count
        run.edges[blocks + 1] = run.edges[blocks] + rows
        blocks += rows > 0
    return _add_keys(keys[negative:], bits, run, length, blocks)


@jit
def _add_keys(keys: np.ndarray, bits: int, run: Run, length: int, blocks: int) -> tuple[int, int]:
    profile, count, block, edges = run
    below, mask = edges[blocks], (1 << bits) - 1
    for i in range(len(keys)):
        blocks += i == 0 or (keys[i] ^ keys[i - 1]) > mask or (keys[i] ^ keys[i - 1]) < 0
        at = np.uint64(length + i)
        profile[at], count[at], block[at] = keys[i] & mask, 1, blocks - 1
        edges[np.uint64(blocks)] = below + i + 1
    return length + len(keys), blocks


@jit
def largest_block(edges: np.ndarray, blocks: int) -> int:
    largest = 0
    for b in range(blocks):
        largest = max(largest, int(edges[b + 1] - edges[b]))
    return largest
