"""Regression on scores with measurement error. Every array has a leading batch axis.

S is the regressors' covariance, and E the part of it that is error. An equation is solved on
S − kE, where k is 1 unless the sample could not bear so much correction.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from steadfit.base.jit import jit
from steadfit.pathmodel.moments import diagonal
from steadfit.stats.vectors import solve_positive

MARGIN = 4
"""The predictors keep MARGIN / √n of their variance in every direction."""


Products = Sequence[tuple[int, ...]]


def normal_covariance(C: np.ndarray, products: Products) -> np.ndarray:
    """That of normal variables with covariance C, and then of their products (Isserlis)."""

    @cache
    def moment(*factors: int) -> np.ndarray | float:
        if not factors:
            return 1.0
        first, *rest = factors
        return sum(C[:, first, k] * moment(*rest[:j], *rest[j + 1 :]) for j, k in enumerate(rest))

    K = C.shape[-1]
    terms = [*((k,) for k in range(K)), *products]
    whole = np.pad(C, [(0, 0), (0, len(products)), (0, len(products))])
    for i, one in enumerate(products, K):
        for j, other in enumerate(terms[: i + 1]):
            if len(one) % 2 == len(other) % 2:
                whole[:, i, j] = moment(*one, *other) - moment(*one) * moment(*other)
                whole[:, j, i] = whole[:, i, j]
    return whole


def with_product_errors(C: np.ndarray, E: np.ndarray, products: Products) -> np.ndarray:
    """The constructs' E, followed by their products', for errors that are normal."""
    return normal_covariance(C, products) - normal_covariance(C - E, products) if products else E


def rescaled(
    S: np.ndarray, E: np.ndarray, k: np.ndarray | float, products: Products
) -> tuple[np.ndarray, np.ndarray]:
    """S − kE in the factors' own SDs, and those SDs. A product's is its parts' multiplied."""
    true = S - np.reshape(k, (-1, 1, 1)) * E
    variance = diagonal(true)[:, : S.shape[-1] - len(products)]
    t = np.sqrt(np.where(variance > 0, variance, np.nan))
    t = np.column_stack([t, *(t[:, parts].prod(axis=1) for parts in products)])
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
