"""The part of a result that scores new rows, and that a saved model holds."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.features import Schema
from steadfit.base.matrix import in_memory, read, spans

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


@dataclass(frozen=True, eq=False)
class LinearPredictor(Predictor):
    """intercept + X coef. With several outputs, coef has one column for each."""

    schema: Schema
    coef: np.ndarray
    intercept: float | np.ndarray
    outputs: tuple[str, ...]

    def predict(self, data: Any) -> np.ndarray:
        """A row with a missing cell is predicted as NaN."""
        X = self.schema.select(data)
        if in_memory(X):
            return X @ self.coef + self.intercept
        blocks = spans(X.shape[0], max(1, BLOCK_CELLS // X.shape[1]))
        return np.concatenate([read(X, rows) @ self.coef for rows in blocks]) + self.intercept

    def prediction_table(self, data: Any) -> pd.DataFrame:
        predictions = self.predict(data).reshape(-1, len(self.outputs))
        return pd.DataFrame(predictions, columns=[f"predicted {name}" for name in self.outputs])
