"""Tail probabilities by the saddlepoint: P(X ≥ t) ≈ Φ(−w − ln(u / w) / w)."""

import math

import numpy as np

from steadfit.base.jit import jit

LEAST = 2.3e-308
BULK = 1.5
"""With one leading degree of freedom, the saddlepoint is some 3% low at the median, which would
show as inflation. Below this t, the transform is inverted along Talbot's contour instead."""
_ANGLES = np.arange(1, 4) * np.pi / 4
_NODES = 1.6 * np.r_[1, _ANGLES * (1 / np.tan(_ANGLES) + 1j)]
_SLOPES = _ANGLES + (_ANGLES / np.tan(_ANGLES) - 1) / np.tan(_ANGLES)
_FACTORS = 0.4 * np.r_[0.5, 1 + 1j * _SLOPES] * np.exp(_NODES) / _NODES


@jit
def normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


@jit
def chi_squares_tail(t: float, weights: tuple, freedoms: tuple) -> float:
    """P(Σ λ χ²(d) ≥ t), with the largest λ first.

    C(s) = −½ Σ d ln(1 − 2λs) and C′(s) = t, so w² = 2(st − C) and u = s √C″.
    """
    if t <= 1e-12 or freedoms[0] == 0:
        return 1.0
    if freedoms[0] == 1 and t < BULK:
        return 1 - _inverted(t, weights, freedoms)
    s, slope, curve = (1 - freedoms[0] * weights[0] / t) / (2 * weights[0]), t, 0.0
    for _ in range(30):  # Newton's method on 1 / C′, which is nearly straight
        slope = curve = 0.0
        for j in range(len(weights)):
            share = weights[j] / (1 - 2 * weights[j] * s)
            slope += freedoms[j] * share
            curve += 2 * freedoms[j] * share**2
        if abs(slope - t) <= 1e-7 * t:
            break
        s -= (slope - t) * slope / (t * curve)
    exponent, third = s * slope, 0.0
    for j in range(len(weights)):
        exponent += freedoms[j] * math.log1p(-2 * weights[j] * s) / 2
        third += 8 * freedoms[j] * weights[j] ** 3
    if exponent < 1e-8:
        return normal_tail(third / curve**1.5 / 6)
    w = math.copysign(math.sqrt(2 * exponent), s)
    return max(normal_tail(w + math.log(s * math.sqrt(curve) / w) / w), LEAST)


@jit
def _inverted(t: float, weights: tuple, freedoms: tuple) -> float:
    """P(Σ λ χ²(d) ≤ t) to about two digits, from the Laplace transform Π (1 + 2λs)^(−d/2) / s."""
    total = 0.0
    for k in range(len(_NODES)):
        size = turn = 0.0
        for j in range(len(weights)):
            if freedoms[j] and weights[j]:
                z = 1 + 2 * weights[j] / t * _NODES[k]
                size -= freedoms[j] * math.log(z.real**2 + z.imag**2) / 4
                turn -= freedoms[j] * math.atan2(z.imag, z.real) / 2
        factor = _FACTORS[k]
        total += math.exp(size) * (factor.real * math.cos(turn) - factor.imag * math.sin(turn))
    return min(max(total, 0.0), 1.0)


@jit
def skewed_tails(z: float, skewness: float) -> float:
    """P(|Z| ≥ |z|) for a standardised sum of rare jumps, as a small class makes of rare values.

    One tail is that of the Poisson law with this skewness, and the other is the normal's.
    """
    z = abs(z)
    if skewness * z < 1e-4:
        return max(2 * normal_tail(z), LEAST)
    growth = skewness * z
    s, count = math.log1p(growth), (1 + growth) / skewness**2
    w = math.sqrt(2 * (count * s - z / skewness))
    u = -math.expm1(-s) * math.sqrt(count)
    return min(max(normal_tail(w + math.log(u / w) / w) + normal_tail(z), LEAST), 1.0)
