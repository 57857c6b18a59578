"""The part of a result that scores new rows, and that a saved model holds."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.features import Schema
from steadfit.base.matrix import Matrix, in_memory, read, spans

BLOCK_CELLS = 1 << 22


class Predictor(ABC):
    """A frozen dataclass of plain values and arrays, with no training rows in it.

    Its fields are the saved format: changing them needs a migration in `saved.file`.
    """

    @abstractmethod
    def predict(self, data: Any) -> Any:
        """One prediction a row of new data."""

    @abstractmethod
    def prediction_table(self, data: Any) -> pd.DataFrame:
        """The predictions under readable column names, with a plain index."""


class ByProbabilities(Predictor):
    """One that predicts the likeliest of some classes."""

    classes: tuple[str | bool | int | float, ...]

    @abstractmethod
    def predict_proba(self, data: Any) -> np.ndarray:
        """Rows × classes."""

    def predict(self, data: Any) -> np.ndarray:
        return self._likeliest(self.predict_proba(data))

    def prediction_table(self, data: Any) -> pd.DataFrame:
        chances = self.predict_proba(data)
        table = pd.DataFrame(chances, columns=[f"probability of {name}" for name in self.classes])
        table.insert(0, "predicted class", self._likeliest(chances))
        return table

    def _likeliest(self, chances: np.ndarray) -> np.ndarray:
        """None for a row with no probabilities."""
        found, unknown = np.array(self.classes)[chances.argmax(axis=1)], np.isnan(chances[:, 0])
        return np.where(unknown, np.array(None), found) if unknown.any() else found


def times(X: Matrix, coef: np.ndarray) -> np.ndarray:
    """X coef, wherever X is. From disk, a wide X is read by columns, and only those that count."""
    if in_memory(X):
        return X @ coef
    (n, p), used = X.shape, np.count_nonzero(coef.reshape(len(coef), -1), axis=1)
    if n >= p:
        return np.concatenate([read(X, rows) @ coef for rows in spans(n, max(1, BLOCK_CELLS // p))])
    parts = (
        read(X, columns=own) @ coef[own]
        for own in spans(p, max(1, BLOCK_CELLS // n))
        if used[own].any()
    )
    return sum(parts, np.zeros((n, *coef.shape[1:])))


@dataclass(frozen=True, eq=False)
class LinearPredictor(Predictor):
    """intercept + X coef. With several outputs, coef has one column for each."""

    schema: Schema
    coef: np.ndarray
    intercept: float | np.ndarray
    outputs: tuple[str, ...]

    def predict(self, data: Any) -> np.ndarray:
        """A row with a missing cell is predicted as NaN."""
        return times(self.schema.select(data), self.coef) + self.intercept

    def prediction_table(self, data: Any) -> pd.DataFrame:
        predictions = self.predict(data).reshape(-1, len(self.outputs))
        return pd.DataFrame(predictions, columns=[f"predicted {name}" for name in self.outputs])
