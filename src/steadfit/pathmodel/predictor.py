"""Construct scores for new rows, and their place among the study's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.missing import missing_codes
from steadfit.base.predictor import Predictor
from steadfit.pathmodel.codes import refuse_new_codes
from steadfit.pathmodel.data import as_table, usable_rows
from steadfit.pathmodel.engine.sample import ItemScale
from steadfit.pathmodel.preparation.recoding import Recoding

PERCENTILES = np.linspace(0, 100, 101)


@dataclass(frozen=True, eq=False)
class PathPredictor(Predictor):
    """scores = scale(indicators) · weights, with one column of weights for each of `outputs`.

    `score_quantiles` holds each score's percentiles 0 to 100 in the study. `usual_range` holds each
    indicator's extremes, by which an undeclared missing code is known; None turns that off.
    The `reversed` indicators are negated after `recoding` and that check.
    """

    indicators: tuple[str, ...]
    outputs: tuple[str, ...]
    scale: ItemScale
    weights: np.ndarray
    score_quantiles: np.ndarray
    missing: str
    missing_codes: tuple[float | str, ...]
    usual_range: np.ndarray | None
    reversed: tuple[str, ...]
    recoding: Recoding

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that new data must have."""
        return tuple(dict.fromkeys(self.recoding.columns(self.indicators)))

    def predict(self, data: Any) -> pd.DataFrame:
        """Scores, indexed like the data. A row that the fit would have left out gets NaN."""
        table = as_table(data)
        return pd.DataFrame(self.score(self._values(table)), table.index, list(self.outputs))

    def prediction_table(self, data: Any) -> pd.DataFrame:
        """Each score and its percentile. Both are NaN if none of its indicators was observed."""
        values = self._values(as_table(data))
        gaps = np.isnan(values)
        scores = np.where(~gaps @ (self.weights != 0), self.score(values), np.nan)
        columns: dict[str, np.ndarray] = {}
        for k, name in enumerate(self.outputs):
            columns[name] = scores[:, k]
            columns[f"{name} percentile"] = percentile(scores[:, k], self.score_quantiles[:, k])
        return pd.DataFrame(columns | {"missing indicators": gaps.sum(axis=1)})

    def score(self, values: np.ndarray) -> np.ndarray:
        scores = self.scale.apply(values) @ self.weights
        return np.where(usable_rows(values, self.missing)[:, None], scores, np.nan)

    def _values(self, table: pd.DataFrame) -> np.ndarray:
        values = self.recoding.values(table, self.indicators, missing_codes(self.missing_codes))
        if self.usual_range is not None:
            weighed = self.weights != 0
            blocks = [
                np.flatnonzero(weighed[:, k]).tolist() for k in np.argsort(weighed.sum(axis=0))
            ]
            refuse_new_codes(values, self.indicators, _first_order(blocks), self.usual_range)
        return np.where(np.isin(self.indicators, self.reversed), -values, values)


def _first_order(blocks: list[list[int]]) -> list[list[int]]:
    """Of blocks from the shortest up, those that repeat no earlier one's items."""
    taken: set[int] = set()
    first = []
    for block in blocks:
        if block and taken.isdisjoint(block):
            first.append(block)
            taken.update(block)
    return first


def percentile(scores: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Interpolated, and at the middle of a run of equal quantiles."""
    distinct, run = np.unique(quantiles.round(10), return_inverse=True)
    middles = np.bincount(run, PERCENTILES) / np.bincount(run)
    return np.interp(scores.round(10), distinct, middles, left=0, right=100)


def output_names(constructs: list[str], taus: tuple[float, ...]) -> tuple[str, ...]:
    if len(taus) < 2:
        return tuple(constructs)
    return tuple(f"{name} (tau={tau:g})" for tau in taus for name in constructs)
