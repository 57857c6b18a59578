"""Which features kept by conditioning or by spread are more than chance.

Bonferroni's bound over columns and rounds fails, as residuals share the noise of the chosen columns
and early rounds pass mere proxies. These rules are from benchmarks/studies/screening_findings.py.
"""

from collections.abc import Sequence

import numpy as np

from steadfit.screening.conditional import normal_scores, residuals_given
from steadfit.screening.iterations import ROUNDS
from steadfit.screening.passes import Columns

LEVEL = 0.05
MOST_JUDGED = 200


def by_conditioning(
    columns: Columns, positions: np.ndarray, given: Sequence[np.ndarray]
) -> np.ndarray:
    """Those that are very clear in some round, and still clear in the last."""
    positions, width = positions[:MOST_JUDGED], columns.width
    if not len(positions) or not given:
        return positions[:0]
    p_values = np.array([_test(columns, residuals_given(columns, positions, x)) for x in given])
    once = p_values.min(axis=0) < LEVEL / (ROUNDS * width**2)
    return positions[once & (p_values[-1] < LEVEL / width)]


def by_spread(columns: Columns, positions: np.ndarray) -> np.ndarray:
    if not len(positions := positions[:MOST_JUDGED]):
        return positions
    p_values = _test(columns, np.abs(normal_scores(columns, positions)))
    return positions[p_values < LEVEL / (2 * columns.width)]


def _test(columns: Columns, values: np.ndarray) -> np.ndarray:
    return np.asarray(columns.scorer.test(values).p_values)
