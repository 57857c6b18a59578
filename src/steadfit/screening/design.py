"""The scorer of any study but plain classes. Its score is the adjusted test's statistic."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from steadfit.screening.indices import three_moment_quantile
from steadfit.screening.kernels.adjusted import Profiles, test_adjusted
from steadfit.screening.kernels.lanes import WIDTH
from steadfit.screening.kernels.strips import to_columns
from steadfit.screening.scoring import Contrasts, Scored, Scorer

COMPONENTS = np.array([1 / 2, 1 / 6, 1 / 12])


@dataclass(frozen=True, eq=False)
class Design(Scorer):
    """A unit is a row, or the mean of a subject's rows that share an outcome.

    `unit` holds each row's. `within` says that units are compared within their subjects.
    `batches` and `regressors` are, by row, the strata and the other covariates as given.
    """

    arrays: Profiles
    unit: np.ndarray
    within: bool
    regressors: np.ndarray | None
    higher_orders: float

    widest = 2000

    @property
    def strata(self) -> np.ndarray:
        return self.arrays.stratum[self.profiles]

    @property
    def batches(self) -> np.ndarray | None:
        return self.arrays.batch[self.profiles] if self.arrays.batch.any() else None

    @cached_property
    def row_contrasts(self) -> np.ndarray:
        return self.arrays.contrasts[self.profiles] / np.bincount(self.unit)[self.unit, None]

    def marginal(self, part: Any) -> Scored:
        return self.test(part)

    def test(self, part: Any) -> Scored:
        statistic, p_values, rows = np.hstack([found[0] for found in self._tests(part)])
        return Scored(statistic / (self.arrays.units - 1), int((rows < self.n).sum()), p_values)

    def contrasts(self, part: Any) -> Contrasts:
        slope, z, p_values, correlation = np.hstack([found[1] for found in self._tests(part)])
        return Contrasts(slope, z, p_values, p_values, correlation)

    def strips(self, strips: np.ndarray) -> np.ndarray:
        return self.test(to_columns(strips, len(strips) * WIDTH)).scores

    def null_threshold(self, level: float) -> float:
        df = np.linalg.matrix_rank(self.arrays.contrasts, 1e-8)
        weights = COMPONENTS * [1, self.higher_orders, self.higher_orders]
        first, second, third = (df * (weights**power).sum() for power in (1, 2, 3))
        return three_moment_quantile(first, second, third, level) / (self.arrays.units - 1)

    def _tests(self, part: Any) -> list[tuple[np.ndarray, np.ndarray]]:
        options = self.arrays, self._normal_scores, self.tables[1], self.higher_orders
        return [test_adjusted(entries, *options) for entries in self.entries(part)]

    @cached_property
    def _normal_scores(self) -> np.ndarray:
        return ndtri(0.5 + np.arange(self.n) / (2 * self.n))
