"""Class probabilities for new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from steadfit.base.features import Schema
from steadfit.base.predictor import ByProbabilities, times


@dataclass(frozen=True, eq=False)
class LogisticPredictor(ByProbabilities):
    """softmax(intercept + X coef). Of two classes, the first has no coefficients."""

    schema: Schema
    classes: tuple[str | bool | int | float, ...]
    coef: np.ndarray
    intercept: float | np.ndarray

    def predict_proba(self, data: Any) -> np.ndarray:
        eta = times(self.schema.select(data), self.coef) + self.intercept
        return np.exp(log_chances(eta.reshape(len(eta), -1), axis=1))


def log_chances(eta: np.ndarray, axis: int) -> np.ndarray:
    """The classes run along this axis. A single η is that of the second of two."""
    if eta.shape[axis] == 1:
        eta = np.concatenate([np.zeros_like(eta), eta], axis=axis)
    eta = eta - eta.max(axis=axis, keepdims=True)
    return eta - np.log(np.exp(eta).sum(axis=axis, keepdims=True))
