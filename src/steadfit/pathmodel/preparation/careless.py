"""Signs that a row was not answered with care. Each function takes rows × items, with NaN."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri, gammainc

from steadfit.pathmodel.engine.missing import expected
from steadfit.pathmodel.moments import Rows, em_moments, inverse

FEWEST_ITEMS, SHORTEST_RUN = 6, 15
FEWEST_SCALES, SHORTEST_SCALE = 8, 4
RARE_DISTANCE, RARE_MATCH = 0.001, 0.001


def longest_run(answers: np.ndarray) -> np.ndarray:
    """Of one answer, in the order of the questionnaire."""
    place = np.arange(answers.shape[1])
    starts = np.where(np.diff(answers, prepend=np.nan) != 0, place, 0)
    return (place - np.maximum.accumulate(starts, axis=1)).max(axis=1) + 1


def run_limit(items: int) -> int:
    """Half the items. Sincere respondents often give a short run, so a few must all be the same."""
    return min(items, max(-(-items // 2), SHORTEST_RUN))


def even_odd(keyed: np.ndarray, blocks: Sequence[Sequence[int]]) -> np.ndarray:
    """max(2r / (1 + r), −1), where r correlates the scales' odd and even halves within a row."""
    with np.errstate(invalid="ignore", divide="ignore"):
        halves = []
        for start in (0, 1):
            parts = [keyed[:, list(block[start::2])] for block in blocks]
            means = np.column_stack(
                [np.nansum(x, axis=1) / np.isfinite(x).sum(axis=1) for x in parts]
            )
            halves.append(np.round(means - means.mean(axis=1, keepdims=True), 12))
        odd, even = halves
        r = (odd * even).sum(axis=1) / np.sqrt((odd**2).sum(axis=1) * (even**2).sum(axis=1))
        return np.maximum(2 * r / np.maximum(1 + r, 0), -1)


def distances(answers: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, float]:
    """Mahalanobis' D² on each row's observed items, and ln det S, with S from the `basis` rows.

    S has the divisor n − 1.
    """
    n, p = basis.sum(), answers.shape[1]
    unknown = np.full(len(answers), np.nan), np.nan
    if n <= p:
        return unknown
    law = em_moments(Rows.of(answers[basis]), np.ones((1, n)), tolerance=1e-4)
    R, sd = law.correlation[0], law.sd[0] * np.sqrt(n / (n - 1))
    if not np.isfinite(precision := inverse(R)).all():
        return unknown
    Z = expected((answers - law.mean) / sd, R)
    return (Z @ precision * Z).sum(axis=1), np.linalg.slogdet(R)[1] + 2 * np.log(sd).sum()


def are_distant(answers: np.ndarray, squared: np.ndarray) -> np.ndarray:
    return squared > chdtri(np.isfinite(answers).sum(axis=1), RARE_DISTANCE)


def repeats(answers: np.ndarray) -> np.ndarray:
    """For a row that repeats an earlier one, how many do so in all. For any other, 0."""
    cells = np.ascontiguousarray(np.nan_to_num(answers, nan=np.inf) + 0.0)
    rows = cells.view(f"V{cells.strides[0]}").ravel()
    _, first, kind, count = np.unique(
        rows, return_index=True, return_inverse=True, return_counts=True
    )
    found = count[kind] - 1
    found[first] = 0
    return found


def are_copies(
    answers: np.ndarray, repeats: np.ndarray, squared: np.ndarray, log_determinant: float
) -> np.ndarray:
    """Where so many repeats are unlikely, if a pattern has the chance of its normal density."""
    n, p = answers.shape
    seen = np.isfinite(answers).mean(axis=1)
    log_chance = -(seen * (p * np.log(2 * np.pi) + log_determinant) + squared) / 2
    log_chance = np.where(np.isnan(log_chance), -seen * p / 2, log_chance)
    return (repeats > 0) & (gammainc(np.maximum(repeats, 1), n * np.exp(log_chance)) < RARE_MATCH)
