"""Passes over the columns of a matrix, a block at a time, wherever the matrix is kept."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.matrix import (
    ALL,
    Matrix,
    dense,
    in_memory,
    is_sparse,
    packed_form,
    spans,
    take_columns,
)
from steadfit.screening.kernels.entries import MOST_TALLIED_PROFILES, only_tallies
from steadfit.screening.kernels.lanes import WIDTH
from steadfit.screening.kernels.packed import masks_of, tally_packed
from steadfit.screening.normal_scores import NormalScores
from steadfit.screening.scoring import Scored, Scorer

BLOCK_BYTES = 1 << 24
FEWEST_BLOCKS, SMALLEST_BLOCK_CELLS = 8, 1 << 17
SHORTEST_RUN = 128  # of a CSR row's values in a block, since each visit to a row misses the cache
FEW_COLUMNS = 256  # so many are read from disk one at a time
OnPart = Callable[[Any, np.ndarray], Any]
"""A function of some columns and their positions."""


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns of `matrix` on some `rows` (None: all), and how to score them.

    A `transform` changes each part as it is read.
    """

    matrix: Matrix
    rows: np.ndarray | None
    scorer: Scorer
    normal: NormalScores
    transform: OnPart | None = None

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def map(self, function: OnPart, pool: Pool) -> list:
        """The function of each block."""
        return _by_blocks(
            partial(_prepared, function, self.rows, self.transform), self.matrix, pool
        )

    def map_some(self, function: OnPart, positions: np.ndarray, pool: Pool) -> list:
        """The same for only these columns, which come in ascending order."""
        function = partial(_prepared, function, self.rows, self.transform)
        if is_sparse(self.matrix) or (len(positions) > FEW_COLUMNS and not in_memory(self.matrix)):
            found = _by_blocks(partial(_on_some, function, positions), self.matrix, pool)
            return [each for each in found if each is not None]

        def gathered(span: slice) -> Any:
            return function(take_columns(self.matrix, positions[span]), positions[span])

        size = max(WIDTH, BLOCK_BYTES // (32 * self.matrix.shape[0]))
        return replace(pool, client=None).map(gathered, spans(len(positions), size))

    def scored(self, score: Callable[[Any], Scored], pool: Pool) -> Scored:
        """By a method of the scorer. Packed genotypes are counted as they are."""
        scorer, packed = self.scorer, packed_form(self.matrix)
        if packed is None or self.transform or len(scorer.sizes) > MOST_TALLIED_PROFILES:
            return Scored.joined(self.map(partial(_of_part, score), pool))
        stored, places = packed
        masks = masks_of(
            scorer.profiles, places[ALL if self.rows is None else self.rows], stored.shape[0]
        )
        return Scored.joined(
            _by_blocks(partial(_of_packed, score, masks, scorer.sizes), stored, pool)
        )

    def take(self, positions: np.ndarray) -> np.ndarray:
        taken = take_columns(self.matrix, positions)
        return dense(_prepared(lambda part, _: part, self.rows, self.transform, taken, positions))


def _by_blocks(function: Callable, matrix: Matrix, pool: Pool) -> list:
    """The function is given each part, and the range of its columns."""
    n, width = matrix.shape
    stored = getattr(matrix, "nnz", None)  # if sparse, in memory or on disk
    cells = n if stored is None else stored // width + 1
    size = min(BLOCK_BYTES // (cells * matrix.dtype.itemsize), width // FEWEST_BLOCKS)
    quick = stored is not None or matrix.dtype.itemsize == 1
    size = max(size, SMALLEST_BLOCK_CELLS * (4 if quick else 1) // cells, 1)
    if is_sparse(matrix) and matrix.format == "csr":
        size = max(size, min(SHORTEST_RUN * n // cells, width // 2))
    size = math.ceil(width / max(round(width / size), 1) / WIDTH) * WIDTH
    return pool.map_matrix(function, matrix, range(width), axis=1, size=size)


def _prepared(
    function: OnPart, rows: np.ndarray | None, transform: OnPart | None, part: Any, at: Any
) -> Any:
    part = part if rows is None else part[rows]
    part = part.tocsc() if is_sparse(part) else part
    at = np.arange(at.start, at.stop) if isinstance(at, range) else at
    return function(part if transform is None else transform(part, at), at)


def _on_some(function: OnPart, wanted: np.ndarray, part: Any, positions: range) -> Any:
    own = wanted[slice(*np.searchsorted(wanted, [positions[0], positions[-1] + 1]))]
    if not len(own):
        return None
    return function(part if len(own) == len(positions) else part[:, own - positions[0]], own)


def _of_part(score: Callable[[Any], Scored], part: Any, _: np.ndarray) -> Scored:
    return score(part)


def _of_packed(
    score: Callable[[Any], Scored], masks: np.ndarray, sizes: np.ndarray, part: Any, _: np.ndarray
) -> Scored:
    return score(only_tallies(tally_packed(np.ascontiguousarray(part.T), masks, sizes)))
