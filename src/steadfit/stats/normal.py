"""The normal density and distribution function in plain arithmetic, so that loops vectorise."""

import math

import numpy as np

from steadfit.base.jit import jit

_REACH = 8.0
_PEAK = 1 / math.sqrt(2 * math.pi)
_EXP = np.array([1 / math.factorial(k) for k in range(8, -1, -1)])


def _mills_polynomial(terms: int = 10) -> np.ndarray:
    """Coefficients in t = 1 / (1 + u/4) of Φ(−u) / φ(u), interpolated at Chebyshev points."""
    t = 2 / 3 + np.cos(np.linspace(0, np.pi, terms)) / 3
    ratios = [math.erfc(u / math.sqrt(2)) / 2 / _PEAK * math.exp(u * u / 2) for u in 4 / t - 4]
    return np.linalg.solve(np.vander(t), ratios)


_MILLS = _mills_polynomial()


@jit(inline=True)
def normal(u: float) -> tuple[float, float]:
    """Φ(u) and φ(u), to 1e-9. Beyond ±8 they are those of ±8."""
    size = abs(u) if abs(u) < _REACH else _REACH
    exponent, density = -size * size / 128, 0.0
    for k in range(len(_EXP)):
        density = density * exponent + _EXP[k]
    for _ in range(6):
        density *= density
    density *= _PEAK
    t, ratio = 4 / (4 + size), 0.0
    for k in range(len(_MILLS)):
        ratio = ratio * t + _MILLS[k]
    tail = density * ratio
    return (tail if u < 0 else 1 - tail), density
