"""One index, applied to columns in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from steadfit.base.matrix import dense, is_sparse, spans
from steadfit.screening.indices import Index
from steadfit.screening.kernels import gaps
from steadfit.screening.kernels.gaps import Form
from steadfit.screening.kernels.genotypes import score_tallies, tally_genotypes
from steadfit.screening.kernels.lanes import WIDTH
from steadfit.screening.kernels.strips import to_strips

PANEL_CELLS = 1 << 17  # strips of this many cells stay in the processor's second cache


def panels(part: Any) -> Iterator[tuple[slice, np.ndarray]]:
    """Dense runs of a part's columns, each of whole strips but the last."""
    n, width = part.shape
    part = part.tocsc() if is_sparse(part) else part
    for span in spans(width, max(1, PANEL_CELLS // (n * WIDTH)) * WIDTH):
        yield span, dense(part[:, span])


class Sorted(NamedTuple):
    """Columns after scoring: their index, class sizes [column, class] and strips of sorted keys."""

    scores: np.ndarray
    sizes: np.ndarray
    keys: np.ndarray


@dataclass(frozen=True, eq=False)
class Scorer:
    """An index and a tie rule, for classes 0 … K − 1."""

    labels: np.ndarray
    index: Index
    symmetric: bool = True

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels)

    @property
    def form(self) -> Form:
        return self.index.form._replace(symmetric=self.symmetric)

    def part(self, part: Any) -> tuple[np.ndarray, int]:
        """The scores of dense or sparse columns, and how many of them have missing cells."""
        width = part.shape[1]
        tallies = None if is_sparse(part) else tally_genotypes(part, self.labels, self.sizes)
        if tallies is not None:
            return score_tallies(tallies, *self._options).ravel()[:width], 0
        scores, sizes = np.empty(width), np.empty((len(self.sizes), width))
        for span, columns in panels(part):
            scores[span], sizes.T[span], _ = self.exactly(columns)
        return self.on_null_scale(scores, sizes.T)

    def exactly(self, columns: np.ndarray) -> Sorted:
        """Score each column on its observed rows, however far apart its magnitudes are."""
        width = columns.shape[1]
        keys = to_strips(columns).view(np.int64)
        scores, sizes, lossy = self._score(keys)
        if lossy.any():
            columns = np.array(columns, dtype=float)
            for column in np.flatnonzero(lossy):
                seen = ~np.isnan(columns[:, column])
                ranks = np.unique(columns[seen, column], return_inverse=True)[1]
                columns[seen, column] = ranks.astype(np.int64).view(float)  # the least magnitudes
            return self.exactly(columns)
        sizes = sizes.transpose(0, 2, 1).reshape(-1, len(self.sizes))
        return Sorted(scores.ravel()[:width], sizes[:width], keys)

    def strips(self, strips: np.ndarray) -> np.ndarray:
        """The scores of every lane of computed strips with no missing cells, which are used up."""
        return self._score(strips.view(np.int64))[0].ravel()

    def on_null_scale(self, scores: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, int]:
        """Shrink the scores of columns with missing cells, whose null scores are larger."""
        scaled, short = scores.copy(), np.flatnonzero(sizes.sum(axis=1) < len(self.labels))
        scaled[short] *= self.index.share_for_missing(sizes[short], self.sizes)
        return scaled, len(short)

    def _score(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return gaps.score_strips(keys, self.labels, *self._options)

    @cached_property
    def _options(self) -> tuple[np.ndarray, Form]:
        return self.sizes.astype(float), self.form
