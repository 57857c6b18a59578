"""What scores and tests columns in memory: the interface, and its form for plain classes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import gammaln, ndtr, xlogy

from steadfit.base.matrix import dense, is_sparse, read, spans
from steadfit.screening.indices import Index
from steadfit.screening.kernels import gaps
from steadfit.screening.kernels.entries import Entries, entries_of
from steadfit.screening.kernels.gaps import Form
from steadfit.screening.kernels.genotypes import score_tallies, tally_genotypes
from steadfit.screening.kernels.lanes import WIDTH
from steadfit.screening.kernels.plain import each_against_the_rest, test_classes
from steadfit.screening.kernels.strips import to_strips
from steadfit.screening.kernels.tails import LEAST

PANEL_CELLS = 1 << 17  # strips of this many cells stay in the processor's second cache


def panels(part: Any) -> Iterator[tuple[slice, np.ndarray]]:
    """Dense runs of a part's columns, each of whole strips but the last."""
    n, width = part.shape
    part = part.tocsc() if is_sparse(part) else part
    for span in spans(width, max(1, PANEL_CELLS // (n * WIDTH)) * WIDTH):
        yield span, dense(read(part, columns=span)) if is_sparse(part) else part[:, span]


class Scored(NamedTuple):
    """`incomplete` counts the columns with missing cells. P-values come where they cost little."""

    scores: np.ndarray
    incomplete: int
    p_values: np.ndarray | None = None

    @staticmethod
    def joined(parts: Sequence["Scored"]) -> "Scored":
        scores, incomplete, p_values = zip(*parts, strict=True)
        known = None if any(each is None for each in p_values) else np.concatenate(p_values)
        return Scored(np.concatenate(scores), sum(incomplete), known)


class Contrasts(NamedTuple):
    """By column and contrast, such as a class against the rest, a test of location.

    `slope` is that of the column's rank: for a class, AUC − ½. `strict` allows for skew.
    """

    slope: np.ndarray
    z: np.ndarray
    p_values: np.ndarray
    strict: np.ndarray
    correlation: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    """`profiles` holds each row's. A `part` is dense or sparse columns, or their `Entries`."""

    profiles: np.ndarray

    widest: ClassVar[int]
    """The most columns that are worth scoring in every round of an iteration."""

    @property
    def n(self) -> int:
        return len(self.profiles)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.profiles)

    @cached_property
    def tables(self) -> np.ndarray:
        """x ln x and ln x!, for every count."""
        counts = np.arange(self.n + 1.0)
        return np.stack([xlogy(counts, counts), gammaln(counts + 1)])

    @property
    @abstractmethod
    def row_contrasts(self) -> np.ndarray:
        """The outcome as columns, each orthogonal to whatever is adjusted for."""

    @abstractmethod
    def marginal(self, part: Any) -> Scored: ...

    @abstractmethod
    def test(self, part: Any) -> Scored:
        """With p-values."""

    @abstractmethod
    def contrasts(self, part: Any) -> Contrasts: ...

    @abstractmethod
    def strips(self, strips: np.ndarray) -> np.ndarray:
        """The scores of every lane of computed strips with no missing cells, which are used up."""

    @abstractmethod
    def null_threshold(self, level: float) -> float:
        """Roughly the score that an untied null column passes with probability `level`."""

    def entries(self, part: Any) -> Iterator[Entries]:
        """A few columns at a time."""
        if isinstance(part, Entries):
            yield part
        elif is_sparse(part):
            part = part.tocsc()
            each = part.nnz // part.shape[1] + len(self.sizes) + 1
            for span in spans(part.shape[1], max(WIDTH, 2 * PANEL_CELLS // each)):
                yield entries_of(read(part, columns=span), self.profiles, self.sizes)
        else:
            yield from (entries_of(each, self.profiles, self.sizes) for _, each in panels(part))


@dataclass(frozen=True, eq=False)
class ClassScorer(Scorer):
    """An index and a tie rule, for classes 0 … K − 1 with nothing to adjust for."""

    index: Index
    symmetric: bool = True

    widest = 10_000

    @property
    def form(self) -> Form:
        return self.index.form._replace(symmetric=self.symmetric)

    @cached_property
    def row_contrasts(self) -> np.ndarray:
        return np.eye(len(self.sizes))[self.profiles] - self.sizes / self.n

    def marginal(self, part: Any) -> Scored:
        if isinstance(part, Entries) or is_sparse(part):
            return self.test(part)
        width = part.shape[1]
        if (tallies := tally_genotypes(part, self.profiles, self.sizes)) is not None:
            return Scored(score_tallies(tallies, *self._options).ravel()[:width], 0)
        scores, sizes = np.empty(width), np.empty((len(self.sizes), width))
        for span, columns in panels(part):
            scores[span], sizes.T[span] = self._exactly(columns)
        return self._on_null_scale(scores, sizes.T)

    def test(self, part: Any) -> Scored:
        found = [test_classes(each, self.form, self.tables) for each in self.entries(part)]
        scores, p_values, sizes = map(np.concatenate, zip(*found, strict=True))
        return self._on_null_scale(scores, sizes)._replace(p_values=p_values.clip(self._floor))

    def contrasts(self, part: Any) -> Contrasts:
        slope, z, strict = np.hstack([each_against_the_rest(each) for each in self.entries(part)])
        p_values = np.nan_to_num(2 * ndtr(-np.abs(z)), nan=1).clip(LEAST)
        log_ways = self.tables[1, self.n] - self.tables[1, [self.sizes, self.n - self.sizes]].sum(0)
        floors = (1 + (2 * self.sizes == self.n)) * np.exp(-log_ways)
        return Contrasts(slope, z, p_values, np.fmax(strict, p_values).clip(floors, 1))

    def strips(self, strips: np.ndarray) -> np.ndarray:
        return self._score(strips.view(np.int64))[0].ravel()

    def null_threshold(self, level: float) -> float:
        return self.index.null_threshold(self.sizes, level)

    def _exactly(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each column's score and class sizes, however far apart its magnitudes are."""
        width = columns.shape[1]
        scores, sizes, lossy = self._score(to_strips(columns).view(np.int64))
        if lossy.any():
            columns = np.array(columns, dtype=float)
            for column in np.flatnonzero(lossy):
                seen = ~np.isnan(columns[:, column])
                ranks = np.unique(columns[seen, column], return_inverse=True)[1]
                columns[seen, column] = ranks.astype(np.int64).view(float)  # the least magnitudes
            return self._exactly(columns)
        return scores.ravel()[:width], sizes.transpose(0, 2, 1).reshape(-1, len(self.sizes))[:width]

    def _on_null_scale(self, scores: np.ndarray, sizes: np.ndarray) -> Scored:
        """Shrink the scores of columns with missing cells, whose null scores are larger."""
        short = np.flatnonzero(sizes @ np.ones(len(self.sizes)) < self.n)
        scores[short] *= self.index.share_for_missing(sizes[short], self.sizes)
        return Scored(scores, len(short))

    def _score(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return gaps.score_strips(keys, self.profiles, *self._options)

    @cached_property
    def _options(self) -> tuple[np.ndarray, Form]:
        return self.sizes.astype(float), self.form

    @cached_property
    def _floor(self) -> float:
        """The chance of one partition of the rows into classes of these sizes."""
        factorial, alike = self.tables[1], np.unique(self.sizes, return_counts=True)[1]
        return float(
            np.exp(factorial[self.sizes].sum() + factorial[alike].sum() - factorial[self.n])
        )
