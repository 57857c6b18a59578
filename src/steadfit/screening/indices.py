"""The indices: the form of each, and what is known of its null distribution."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from steadfit.screening.kernels.gaps import Form


def three_moment_quantile(first: float, second: float, third: float, level: float) -> float:
    """Of Σ λ χ², from the χ² that shares its first three moments, given Σλ, Σλ² and Σλ³."""
    scale, df = third / second, second**3 / third**2
    return float(first + scale * (chdtri(df, level) - df))


@dataclass(frozen=True)
class Index(ABC):
    """`sizes` are the classes' numbers of rows, here and below."""

    title: str
    form: Form

    @abstractmethod
    def share_for_missing(self, observed: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """What shrinks the score of a column with only `observed` rows to a complete one's null."""

    @abstractmethod
    def null_threshold(self, sizes: np.ndarray, level: float) -> float:
        """Roughly the score that an untied null column passes with probability `level`."""


@dataclass(frozen=True)
class SummedGaps(Index):
    """Without ties, n × the index tends to Σ_j λ_j χ²_{K−1}. `power_sums` are Σλ, Σλ² and Σλ³."""

    power_sums: tuple[float, float, float]

    def share_for_missing(self, observed: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return observed.sum(axis=1) / sizes.sum()

    def null_threshold(self, sizes: np.ndarray, level: float) -> float:
        first, second, third = (len(sizes) - 1) * np.array(self.power_sums)
        return three_moment_quantile(first, second, third, level) / sizes.sum()


class LargestGap(Index):
    def share_for_missing(self, observed: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """The ratio of √(Σ 1/n_r)."""
        seen = np.where(observed > 0, observed, sizes)
        return np.sqrt((1 / sizes).sum() / (1 / seen).sum(axis=1))

    def null_threshold(self, sizes: np.ndarray, level: float) -> float:
        """From Kolmogorov's tail 2 exp(−2D² / (1/n_r + 1/n_s)), summed over pairs of classes."""
        variances = np.add.outer(1 / sizes, 1 / sizes)[np.triu_indices(len(sizes), 1)]
        grid = np.linspace(0, 1, 401)
        distinct, repeats = np.unique(variances, return_counts=True)
        tail = 2 * np.exp(-2 * grid[:, None] ** 2 / distinct) @ repeats
        return float(grid[tail > level][-1])


INDICES = {
    "mv": SummedGaps(
        "mean-variance (MV) index",
        Form(range=False, by_variance=False, largest=False),
        (1 / 6, 1 / 90, 1 / 945),  # λ_j = 1 / (πj)²
    ),
    "ad": SummedGaps(
        "Anderson–Darling (AD) index",
        Form(range=False, by_variance=True, largest=False),
        (1, np.pi**2 / 3 - 3, 10 - np.pi**2),  # λ_j = 1 / j(j + 1)
    ),
    "ks": LargestGap(
        "Kolmogorov–Smirnov (KS) index", Form(range=True, by_variance=False, largest=True)
    ),
}
