"""A model read from a file, and the predictions that it makes."""

import re
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.names import fold, looks_like_id
from steadfit.base.predictor import Predictor
from steadfit.base.result import Result
from steadfit.base.words import counted
from steadfit.saved.kinds import inputs_of

if TYPE_CHECKING:
    from steadfit.sensors.result import VitalsResult

RESEARCH_ONLY = "This is a research score, not a diagnosis."
_AT_LEVEL = re.compile(r"(.*) \(tau=(\d\.?\d*(?:e-\d+)?)\)")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SavedModel(Result):
    """It predicts, prints and reports as the fit did, and has its predictor's fields as its own."""

    title: str = field()  # type: ignore[misc]
    captions: dict[str, str] = field()  # type: ignore[misc]
    matrices: tuple[str, ...] = field()  # type: ignore[misc]
    predictor: Predictor
    kind: str
    steadfit: str
    """The version that saved the model."""
    recipe: dict[str, Any] | None
    """How recordings become this model's indicators, if it was fitted on such."""
    saved_findings: tuple[str, ...]
    saved_methods: str
    saved_tables: dict[str, pd.DataFrame]
    saved_headline: dict[str, pd.DataFrame]

    def __getattr__(self, name: str) -> Any:
        """The predictor's fields and methods, and then the tables, by name."""
        own = vars(self)
        if not name.startswith("_") and hasattr(own.get("predictor"), name):
            return getattr(own["predictor"], name)
        if name in own.get("saved_tables", ()):
            return own["saved_tables"][name]
        raise AttributeError(f"A saved model has no attribute '{name}'.")

    def __dir__(self) -> list[str]:
        predictor: Any = self.predictor
        return [*super().__dir__(), *(each.name for each in fields(predictor)), *self.saved_tables]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table.copy() for name, table in self.saved_tables.items()}

    def headline(self) -> dict[str, pd.DataFrame]:
        return self.saved_headline

    def findings(self) -> list[str]:
        return list(self.saved_findings)

    def methods(self) -> str:
        return self.saved_methods

    def predict(self, data: Any, **options: Any) -> Any:
        """What the fit's own `predict` gives. With a recipe, `data` may also be recordings.

        `options` are then those of `sf.vitals` that say how to read them, such as `timezone`.
        """
        if self.wants_as_recordings(data):
            return self.predictor.predict(self.summarise(data, **options).indicators)
        return self.predictor.predict(data, **options)

    def predictions(self, data: Any, **options: Any) -> "Predictions":
        """The predictions as a result, with their rows' names, to print or to write."""
        notes: tuple[str, ...] = ()
        if self.wants_as_recordings(data):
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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predictions(Result):
    title: ClassVar[str] = "Predictions from a saved model"
    captions: ClassVar[dict[str, str]] = {"predictions": "One row for each of the new data's."}
    matrices: ClassVar[tuple[str, ...]] = ("predictions",)
    per_row: ClassVar[tuple[str, ...]] = ("predictions",)

    table: pd.DataFrame
    model: SavedModel

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"predictions": self.table}

    def headline(self) -> dict[str, pd.DataFrame]:
        """A path model has too many columns for a terminal: show its scores at the middle level."""
        if self.model.kind != "path_model":
            return self.tables()
        scores = self._middle_scores()
        if len(self.table) > 1:
            shown = pd.concat([self.table.iloc[:, 0], self.table[list(scores.values())]], axis=1)
            return {"predictions": shown.set_axis([shown.columns[0], *scores], axis=1)}
        row = self.table.iloc[0]
        cells = [(name, row[each], row[f"{each} percentile"]) for name, each in scores.items()]
        return {"predictions": pd.DataFrame(cells, columns=["construct", "score", "percentile"])}

    def findings(self) -> list[str]:
        found = [f"The model ({self.model.title}) scored {counted(len(self.table), 'row')}."]
        if self.model.kind == "path_model":
            found += self._about_scores()
        elif blank := int(self.table.iloc[:, 1:].isna().all(axis=1).sum()):
            found.append(f"Left empty, for a missing cell: {counted(blank, 'row')}.")
        return found + ([RESEARCH_ONLY] if self.model.recipe is not None else [])

    def _middle_scores(self) -> dict[str, str]:
        """Each construct's column at the level nearest 0.5."""
        columns: dict[str, list[tuple[float, str]]] = {}
        for output in self.model.outputs:
            leveled = _AT_LEVEL.fullmatch(output)
            name, level = leveled.groups() if leveled else (output, 0.5)
            columns.setdefault(name, []).append((abs(float(level) - 0.5), output))
        return {name: min(levels)[1] for name, levels in columns.items()}

    def _about_scores(self) -> list[str]:
        name, column = list(self._middle_scores().items())[-1]
        found = ["Scores are in the study's standard deviations, from its mean."]
        if leveled := _AT_LEVEL.fullmatch(column):
            found[0] += f" The summary is at τ = {leveled[2]}; the table has every level."
        if len(self.table) == 1 and pd.notna(score := self.table[column].iloc[0]):
            place = self.table[f"{column} percentile"].iloc[0]
            found.append(
                f"'{self.table.iloc[0, 0]}' scores {score:.2f} on '{name}', above about "
                f"{place:.0f}% of the study."
            )
        if (gaps := self.table["missing indicators"]).any():
            found.append(
                f"In {counted(int((gaps > 0).sum()), 'row')}, up to {gaps.max()} of the "
                f"{len(self.model.indicators)} indicators are missing. "
                + (
                    "Such rows get no score."
                    if self.model.missing == "listwise"
                    else "Each counts as the study's mean, which draws a score toward the middle."
                )
            )
        return found

    def methods(self) -> str:
        return (
            "New data were scored by a saved model, with the scaling of the data that it was "
            f"fitted on. {self.model.methods()}"
        )


def _row_names(data: Any, inputs: tuple[str, ...], count: int) -> pd.Series:
    """The rows' own names, or an ID column that the model does not use, or numbers from 1."""
    rows = data.index if isinstance(data, pd.DataFrame) else getattr(data, "rows", None)
    if rows is not None and not (isinstance(rows, pd.RangeIndex) and rows.name is None):
        return pd.Series(rows.to_flat_index(), name=str(rows.name or "row"))
    if isinstance(data, pd.DataFrame):
        for place, name in enumerate(data.columns[:50]):
            if looks_like_id(name) and name not in inputs:
                return data.iloc[:, place].reset_index(drop=True).rename(str(name))
    return pd.Series(np.arange(1, count + 1), name="row")
