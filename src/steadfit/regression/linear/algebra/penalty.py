"""A penalty b'Db in standard form: b = Tθ + Nφ, so that the penalty is θ'θ and φ is free."""

from dataclasses import dataclass

import numpy as np

from steadfit.base.errors import InputError

NULL_EIGENVALUE = 1e-13
MOST_FREE_CELLS = 150_000_000


@dataclass(frozen=True, eq=False)
class Penalty:
    """`transform` is T, held as its diagonal when D is diagonal. `null` is N."""

    transform: np.ndarray
    null: np.ndarray

    @classmethod
    def of(cls, D: np.ndarray) -> "Penalty":
        """From a positive semi-definite D or its diagonal. D_jj = ∞ holds b_j at 0."""
        diagonal = D if D.ndim == 1 else np.diag(D)
        free = diagonal == 0
        scale = 1 / np.sqrt(np.where(free, 1, diagonal))
        if D.ndim == 1:
            return cls(np.where(free, 0, scale), unit_vectors(len(D), np.flatnonzero(free)))
        values, vectors = np.linalg.eigh(scale[:, None] * D * scale)
        vectors *= scale[:, None]
        kept = values > NULL_EIGENVALUE * values[-1]
        return cls(vectors[:, kept] / np.sqrt(values[kept]), vectors[:, ~kept])

    @classmethod
    def by_variance(cls, squares: np.ndarray, n: float) -> "Penalty":
        """D = diag(S) / n. A constant column keeps a coefficient of 0."""
        scale = np.sqrt(np.divide(n, squares, out=np.zeros_like(squares), where=squares > 0))
        return cls(scale, np.empty((len(squares), 0)))

    @property
    def is_diagonal(self) -> bool:
        return self.transform.ndim == 1

    @property
    def is_scaling(self) -> bool:
        """Diagonal, with no term left free."""
        return self.is_diagonal and self.null.shape[1] == 0

    @property
    def free_columns(self) -> np.ndarray:
        """Which columns a diagonal D leaves free. A matrix frees directions, and no columns."""
        return (np.count_nonzero(self.null, axis=1) > 0) & self.is_diagonal

    def after(self, matrix: np.ndarray) -> np.ndarray:
        """matrix T."""
        return matrix * self.transform if self.is_diagonal else matrix @ self.transform

    def before(self, matrix: np.ndarray) -> np.ndarray:
        """T matrix."""
        return self.transform[:, None] * matrix if self.is_diagonal else self.transform @ matrix


def unit_vectors(length: int, places: np.ndarray) -> np.ndarray:
    """Those columns of the identity."""
    if length * len(places) > MOST_FREE_CELLS:
        raise InputError(
            f"{len(places):,} of {length:,} columns are left unpenalised, which is past the limit "
            f"of {MOST_FREE_CELLS // length:,} for so many. Give more of them a penalty or a prior."
        )
    vectors = np.zeros((length, len(places)))
    vectors[places, np.arange(len(places))] = 1
    return vectors
