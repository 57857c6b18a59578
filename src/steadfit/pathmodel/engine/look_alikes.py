"""Simulated rows from one linear population, with the data's own answers and correlations."""

import numpy as np

from steadfit.pathmodel.moments import matrix_power

PILOT_ROWS, PILOT_ROUNDS = 5000, 3


class LookAlikes:
    """A normal copula with each item's observed distribution, and the same cells missing."""

    def __init__(self, values: np.ndarray, R: np.ndarray, generator: np.random.Generator) -> None:
        self.gaps = np.isnan(values)
        self.answers = [np.sort(column[~np.isnan(column)]) for column in values.T]
        pilot, latent = generator.standard_normal((PILOT_ROWS, len(R))), R
        pilot = (pilot - pilot.mean(axis=0)) @ matrix_power(np.cov(pilot.T), -0.5)
        for _ in range(PILOT_ROUNDS):  # cutting into answers weakens correlations
            self.root = _root(latent)
            latent = latent + R - np.corrcoef(self._answered(pilot).T)
        self.root = _root(latent)

    def drawn(self, generator: np.random.Generator) -> np.ndarray:
        return np.where(
            self.gaps, np.nan, self._answered(generator.standard_normal(self.gaps.shape))
        )

    def _answered(self, noise: np.ndarray) -> np.ndarray:
        shares = (np.argsort(np.argsort(noise @ self.root, axis=0), axis=0).T + 0.5) / len(noise)
        pairs = zip(self.answers, shares, strict=True)
        return np.column_stack([each[(share * len(each)).astype(int)] for each, share in pairs])


def _root(R: np.ndarray) -> np.ndarray:
    sizes, directions = np.linalg.eigh(np.nan_to_num(R))
    return (directions * np.sqrt(sizes.clip(0))).T
