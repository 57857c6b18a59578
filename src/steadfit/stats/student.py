"""Intervals and tests by Student's t. SciPy is imported on use, to keep start-up quick."""

import numpy as np


def critical_value(level: float, df: np.ndarray | float) -> np.ndarray:
    """The two-sided quantile of t, or of the normal at df = ∞."""
    from scipy.special import stdtrit

    return stdtrit(np.minimum(df, 1e15), (1 + level) / 2)


def t_test(
    estimate: np.ndarray, error: np.ndarray, df: np.ndarray | float, confidence: float
) -> dict[str, np.ndarray]:
    """The interval, and the two-sided test of 0."""
    from scipy.special import stdtr

    with np.errstate(divide="ignore", invalid="ignore"):
        t = estimate / error
    margin = critical_value(confidence, df) * error
    return {
        "std_error": error,
        "lower": estimate - margin,
        "upper": estimate + margin,
        "t_value": np.where(np.isfinite(t), t, np.nan),
        "p_value": 2 * stdtr(df, -np.abs(t)),
    }
