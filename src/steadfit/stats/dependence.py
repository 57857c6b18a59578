"""Which columns are exact linear functions of others. Columns have length 1 or less."""

import numpy as np

INVOLVED = 1e-7


def independent_columns(columns: np.ndarray, tolerance: float) -> np.ndarray:
    """Earlier ones first, each column that is further than `tolerance` from those chosen."""
    left, chosen = np.array(columns), []
    for _ in range(min(columns.shape)):
        lengths = np.sqrt(np.einsum("ij,ij->j", left, left))
        column = int(np.argmax(lengths > tolerance))
        if not lengths[column] > tolerance:
            break
        direction = left[:, column] / lengths[column]
        left -= direction[:, None] * (direction @ left)
        chosen.append(column)
    return np.array(chosen, dtype=int)


def combinations_of(columns: np.ndarray, kept: np.ndarray) -> dict[int, dict[int, float]]:
    """Each other column as a weighted sum of the independent ones, `kept`."""
    others = np.setdiff1d(np.arange(columns.shape[1]), kept)
    Q, R = np.linalg.qr(columns[:, kept])
    solutions = np.linalg.solve(R, Q.T @ columns[:, others]).T
    return {
        int(column): {int(j): w for j, w in zip(kept, weights, strict=True) if abs(w) > INVOLVED}
        for column, weights in zip(others, solutions, strict=True)
    }
