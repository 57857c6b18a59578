"""How a second-order path changes with τ, from the third moments of the components' scores.

In ξ_j = β_j η + (σ_j + γ_j η) δ_j, the slope at level τ is β_j + Φ⁻¹(τ) γ_j. With a_j the loading
of score j on η, and μ₃ the skewness of η,

    E[s_j² s_l] = a_j² a_l μ₃ + a_l κ_j        E[s_j s_k s_l] = a_j a_k a_l μ₃

where κ_j = 2 q_j² σ_j γ_j. A component's own skewness is in neither, so it makes no trend.
"""

from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

COMPONENTS = range(3, 16)
USUAL_TREND = 0.2  # the prior SD of γ / σ
CLOSEST, ROUNDS, FAR = 0.85, 10, 0.001


class Trends(NamedTuple):
    """γ and its standard error, and γ shrunk toward 0 by no more than 1.96 of those."""

    gamma: np.ndarray
    error: np.ndarray
    shrunk: np.ndarray


def trends(scores: np.ndarray, weights: np.ndarray, beta: np.ndarray, q: np.ndarray) -> Trends:
    """By generalised least squares. `q` is each score's correlation with its factor."""
    n, K = weights.sum(), len(beta)
    shares, a = weights / n, beta * q
    s = scores - shares @ scores
    s /= np.sqrt(shares @ s**2)
    C, (u, v, w) = (s.T * shares) @ s, _triples(K)
    H = s[:, u] * (s[:, v] * s[:, w] - C[v, w]) - C[u, v] * s[:, w] - C[u, w] * s[:, v]
    D = np.column_stack([np.eye(K)[u] * (a[w] * (u == v))[:, None], a[u] * a[v] * a[w]])
    V = sum(C[u][:, x] * C[v][:, y] * C[w][:, z] for x, y, z in permutations((u, v, w)))
    weighted = np.linalg.solve(V + 1e-10 * np.eye(len(u)), D)
    normal_theory = np.linalg.inv(D.T @ weighted + 1e-10 * np.eye(K + 1))
    by_row = H @ (weighted @ normal_theory[:, :K])
    kappa = shares @ by_row
    variance = np.maximum(shares @ (by_row - kappa) ** 2, np.diag(normal_theory)[:K]) / n
    sigma = np.sqrt(np.maximum(1 - beta**2, 0.1))
    gamma, error = np.array([kappa, np.sqrt(variance)]) / (2 * q**2 * sigma)
    shrunk = gamma / (1 + (error / (USUAL_TREND * sigma)) ** 2)
    return Trends(gamma, error, np.clip(shrunk, gamma - 1.96 * error, gamma + 1.96 * error))


@cache
def _triples(K: int) -> np.ndarray:
    squares = [(j, j, k) for j, k in permutations(range(K), 2)]
    return np.transpose([*squares, *combinations(range(K), 3)])


def far_rows(scores: np.ndarray) -> np.ndarray:
    """Those past the 99.9% point of a robust Mahalanobis distance. A few would make a trend."""
    n, K = scores.shape
    if n < 5 * K:
        return np.zeros(n, bool)
    distances = ((scores - np.median(scores, axis=0)) ** 2).sum(axis=1)
    for _ in range(ROUNDS):
        close = scores[distances <= np.quantile(distances, CLOSEST)]
        centred = scores - close.mean(axis=0)
        precision = np.linalg.inv(np.cov(close.T) + 1e-9 * np.eye(K))
        distances = (centred @ precision * centred).sum(axis=1)
    typical = np.median(distances) / chdtri(K, 0.5)
    return (distances > typical * chdtri(K, FAR)) & (typical > 1e-6)
