"""Regression on scores with measurement error. Every array has a leading batch axis.

S is the regressors' covariance, and E the part of it that is error. An equation is solved on
S − kE, where k is 1 unless the sample could not bear so much correction.
"""

from collections.abc import Sequence

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.moments import diagonal, submatrix
from steadfit.stats.vectors import solve_positive

MARGIN = 4
"""The predictors keep MARGIN / √n of their variance in every direction."""


def product_covariance(C: np.ndarray, products: Sequence[tuple[int, int]]) -> np.ndarray:
    """That of the products of normal variables with covariance C."""
    a, b = (list(each) for each in zip(*products, strict=True))
    return submatrix(C, a) * submatrix(C, b) + submatrix(C, a, b) * submatrix(C, b, a)


def with_product_errors(
    C: np.ndarray, E: np.ndarray, products: Sequence[tuple[int, int]]
) -> np.ndarray:
    """The constructs' E, followed by their products', for errors that are normal."""
    if not products:
        return E
    K = E.shape[-1]
    whole = np.pad(E, [(0, 0), (0, len(products)), (0, len(products))])
    whole[:, K:, K:] = product_covariance(C, products) - product_covariance(C - E, products)
    return whole


def rescaled(
    S: np.ndarray, E: np.ndarray, k: np.ndarray | float, products: Sequence[tuple[int, int]]
) -> tuple[np.ndarray, np.ndarray]:
    """S − kE in the factors' own SDs, and those SDs. A product's is that of its two multiplied."""
    true = S - np.reshape(k, (-1, 1, 1)) * E
    variance = diagonal(true)[:, : S.shape[-1] - len(products)]
    t = np.sqrt(np.where(variance > 0, variance, np.nan))
    t = np.column_stack([t, *(t[:, a] * t[:, b] for a, b in products)])
    return true / (t[:, :, None] * t[:, None, :]), t


def bearable(
    S: np.ndarray, E: np.ndarray, sources: list[int], target: int, n: np.ndarray
) -> np.ndarray:
    """k = min(1, ℓ(all) − 1/n, (1 − 4/√n) ℓ(sources)). The second term is Fuller's."""
    fuller = reach(S, E, [*sources, target], 1 + 1 / n) - 1 / n
    return np.clip(np.minimum(fuller, apart(S, E, sources, n)), 0, 1)


def apart(S: np.ndarray, E: np.ndarray, members: list[int], n: np.ndarray) -> np.ndarray:
    """The most correction, up to 1, that leaves these distinct."""
    kept = np.maximum(1 - MARGIN / np.sqrt(n), 0.01)
    return kept * reach(S, E, members, 1 / kept)


def reach(S: np.ndarray, E: np.ndarray, members: list[int], most: np.ndarray) -> np.ndarray:
    """ℓ: the largest k up to `most` for which the members' S − kE is positive definite."""
    found = np.array(most, float)
    _bisect(S, E, np.array(members), found)
    return found


@jit
def _bisect(S: np.ndarray, E: np.ndarray, members: np.ndarray, found: np.ndarray) -> None:
    size = len(members)
    system, unused = np.empty((size, size)), np.zeros(size)
    for b in range(len(S)):
        low, high, k = 0.0, found[b], found[b]
        while high - low > 1e-11:
            for i in range(size):
                for j in range(i + 1):
                    system[i, j] = S[b, members[i], members[j]] - k * E[b, members[i], members[j]]
            low, high = (k, high) if solve_positive(system, unused, size) else (low, k)
            k = (low + high) / 2
        found[b] = low
