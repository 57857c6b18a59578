"""A model read from a file."""

from dataclasses import field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.frames import as_native, is_anndata
from steadfit.base.names import fold, looks_like_id
from steadfit.base.predictor import Predictor
from steadfit.base.result import Result
from steadfit.base.section import Section
from steadfit.saved.kinds import inputs_of
from steadfit.saved.predictions import Predictions

if TYPE_CHECKING:
    from steadfit.sensors.result import VitalsResult


class SavedModel(Result):
    """It predicts, prints and reports as the fit did, and has its predictor's fields as its own."""

    title: str = field()  # type: ignore[misc]
    predictor: Predictor
    kind: str
    steadfit: str
    """The version that saved the model."""
    recipe: dict[str, Any] | None
    """How recordings become this model's indicators, if it was fitted on such."""
    report: Section

    def __getattr__(self, name: str) -> Any:
        """As on the fit: a path model's tables and any weights, or else the predictor's own."""
        if not name.startswith("_") and "predictor" in vars(self):
            for table in self.report.tables:
                if table.name == name and (self.kind == "path_model" or name == "weights"):
                    return table.frame.copy()
            if hasattr(self.predictor, name):
                return getattr(self.predictor, name)
        raise AttributeError(f"A saved model has no attribute '{name}'.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *vars(self.predictor)]

    def sections(self) -> list[Section]:
        return [self.report]

    def predict(self, data: Any, **options: Any) -> Any:
        """What the fit's own `predict` gives. With a recipe, `data` may also be recordings.

        `options` are then those of `sf.vitals` that say how to read them, such as `timezone`.
        """
        if self.wants_as_recordings(data := as_native(data)):
            return self.predictor.predict(self.summarise(data, **options).indicators)
        return self.predictor.predict(data, **options)

    def predictions(self, data: Any, **options: Any) -> Predictions:
        """The predictions as a result, with their rows' names, to print or to write."""
        notes: tuple[str, ...] = ()
        if self.wants_as_recordings(data := as_native(data)):
            summary = self.summarise(data, **options)
            data, notes = summary.indicators, (*summary.notes, *summary.findings()[1:])
        table = self.predictor.prediction_table(data).reset_index(drop=True)
        names = _row_names(data, inputs_of(self.predictor) or (), len(table))
        table.insert(0, names.name, names, allow_duplicates=True)
        return Predictions(table=table, model=self, settings=self.settings, notes=notes)

    def wants_as_recordings(self, data: Any) -> bool:
        """Whether the data goes through the recipe: it does unless it holds an indicator."""
        if self.recipe is None or isinstance(data, np.ndarray):
            return False
        return not (isinstance(data, pd.DataFrame) and self.uses_any(data.columns))

    def uses_any(self, columns: Any) -> bool:
        inputs = [*(inputs_of(self.predictor) or ())]
        if self.recipe is not None:  # a trait such as age is in the recordings too
            inputs = [name for name in inputs if name.endswith(tuple(self._figure_endings()))]
        return not set(map(fold, inputs)).isdisjoint(map(fold, columns))

    def summarise(self, readings: Any, **options: Any) -> "VitalsResult":
        """The indicators of new recordings, by the recipe that the model was fitted with."""
        from steadfit.sensors.replay import replay

        if self.recipe is None:
            raise InputError("This model has no recipe for indicators, so it reads no recordings.")
        return replay(readings, self.recipe, inputs_of(self.predictor) or (), **options)

    def _figure_endings(self) -> list[str]:
        return [f"_{figure}" for figure in (self.recipe or {})["figures"]]


def _row_names(data: Any, inputs: tuple[str, ...], count: int) -> pd.Series:
    """The rows' own names, or an ID column that the model does not use, or numbers from 1."""
    rows = data.index if isinstance(data, pd.DataFrame) else getattr(data, "rows", None)
    rows = data.obs_names if is_anndata(data) else rows
    if rows is not None and not (isinstance(rows, pd.RangeIndex) and rows.name is None):
        return pd.Series(rows.to_flat_index(), name=str(rows.name or "row"))
    if isinstance(data, pd.DataFrame):
        for place, name in enumerate(data.columns[:50]):
            if looks_like_id(name) and name not in inputs:
                return data.iloc[:, place].reset_index(drop=True).rename(str(name))
    return pd.Series(np.arange(1, count + 1), name="row")
