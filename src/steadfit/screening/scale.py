"""What kind of numbers a matrix holds, judged from its first rows."""

import math
from typing import NamedTuple

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.matrix import Matrix, dense, read

SAMPLE_CELLS, SAMPLE_COLUMNS = 50_000, 1000
FEWEST_GENES = 50
"""The total of fewer columns is no depth, and their range does not show a log scale."""
LOG_BASES = {"linear": None, "log2": 2.0, "ln": math.e}


class Scale(NamedTuple):
    """`ratios` says that a fold change has a meaning. Values are logs if they have a `base`.

    `counts` can be restored from them. If those were `normalised`, their logs are of 1 + x.
    """

    ratios: bool = False
    base: float | None = None
    counts: bool = False
    normalised: bool = False
    genotypes: bool = False

    @property
    def averages_logs(self) -> bool:
        """Whether a fold change is a difference of means, and not a ratio of them."""
        return self.base is not None and not self.normalised

    def amounts(self, values: np.ndarray) -> np.ndarray:
        """Counts as they were before their logs were taken; anything else as it is."""
        if self.base is None or not self.normalised:
            return values
        return np.expm1(
            values if self.base == math.e else values * values.dtype.type(np.log(self.base))
        )


def find_scale(matrix: Matrix, declared: str = "auto", counts: bool = False) -> Scale:
    """`declared` is the user's scale, and `counts` says that the user has called them counts."""
    width = min(matrix.shape[1], SAMPLE_COLUMNS)
    sample = read(matrix, slice(SAMPLE_CELLS // width), slice(width))
    sample = np.nan_to_num(dense(sample).astype(float), posinf=0)
    found = _judged(sample)
    if counts and not found.counts:
        if sample.min() < 0 or (sample % 1).any():
            raise InputError("`depth=True` needs counts, and X does not look like them.")
        found = Scale(ratios=True, counts=True)
    if declared == "auto":
        return found
    if declared == "none":
        return found._replace(ratios=False)
    agrees = found.base == LOG_BASES[declared]
    return found._replace(ratios=True) if agrees else Scale(True, LOG_BASES[declared])


def _judged(sample: np.ndarray) -> Scale:
    wide, largest = sample.shape[1] >= FEWEST_GENES, sample.max(axis=0)
    if (sample == np.floor(sample)).all(axis=0).mean() >= 0.98:
        if sample.min() < 0 or _are_ratings(sample):
            return Scale(genotypes=sample.min() >= 0 and largest.max() == 2)
        return Scale(ratios=True, counts=wide)
    if sample.min() < 0:
        return Scale()
    if wide and (sample == 0).mean() > 0.1:
        for base in (None, math.e, 2.0) if largest.max() < 30 else (None,):
            if _restores((scale := Scale(True, base, True, True)).amounts(sample)):
                return scale
    if largest.max() > 25:
        return Scale(ratios=wide)
    return Scale(True, 2.0) if wide and np.median(sample) >= 2 else Scale()


def _are_ratings(sample: np.ndarray) -> bool:
    """Ratings and genotypes stop at a ceiling that many columns reach, or vary less than counts."""
    tops, reaching = np.unique(sample.max(axis=0), return_counts=True)
    ceiling = tops[reaching >= max(0.1 * sample.shape[1], 2)].max(initial=0)
    unpassed = ceiling == tops[-1] or (0 < ceiling <= 11 and not (sample == ceiling + 1).any())
    if unpassed or tops[-1] <= 2 or tops[-1] == 100:
        return True
    means = sample.mean(axis=0)
    return bool(np.median(sample.var(axis=0, ddof=0)[means > 0] / means[means > 0]) < 0.7)


def _restores(amounts: np.ndarray) -> bool:
    """Whether, in most rows, the small values are whole multiples of the least, as of one count."""
    multiples = amounts / np.where(amounts > 0, amounts, np.inf).min(axis=1, keepdims=True)
    small = (multiples > 1.05) & (multiples <= 20)
    whole = small & (np.abs(multiples - (counts := np.round(multiples))) <= 0.05)
    fits = whole.sum(axis=1) >= 0.9 * small.sum(axis=1)
    return bool(fits.mean() >= 0.8 and whole.sum() >= 10) and not _are_ratings(counts)
