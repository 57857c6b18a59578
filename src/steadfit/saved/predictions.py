"""What a saved model says of new rows."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from steadfit.base.result import Result
from steadfit.base.section import Section
from steadfit.base.table import Table
from steadfit.base.words import counted

RESEARCH_ONLY = "This is a research score, not a diagnosis."


_ENDS = {0: "at or below the lowest in", 100: "at or above the highest in"}
_AT_LEVEL = re.compile(r"(.*) \(tau=(\d\.?\d*(?:e-\d+)?)\)")


class Predictions(Result):
    title = "Predictions from a saved model"

    table: pd.DataFrame
    model: Any
    """The `SavedModel`."""

    def sections(self) -> list[Section]:
        caption = "One row for each of the new data's."
        table = Table("predictions", caption, self.table, named=slice(None), per_row=True)
        lead = "New data were scored by a saved model, with the scaling of the data that it was"
        methods = [f"{lead} fitted on.", self.model.methods()]
        shown = self._few_scores() if self.model.kind == "path_model" else self.table
        return [Section([table], self._findings(), methods, summary=[replace(table, frame=shown)])]

    def _few_scores(self) -> pd.DataFrame:
        """A path model has too many columns for a terminal: show its scores at the middle level."""
        scores = self._middle_scores()
        if len(self.table) > 1:
            shown = pd.concat([self.table.iloc[:, 0], self.table[list(scores.values())]], axis=1)
            return shown.set_axis([shown.columns[0], *scores], axis=1)
        row = self.table.iloc[0]
        cells = [(name, row[each], row[f"{each} percentile"]) for name, each in scores.items()]
        return pd.DataFrame(cells, columns=["construct", "score", "percentile"])

    def _findings(self) -> list[str]:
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

    def _headline(self) -> tuple[str, str]:
        """The last second-order construct, or else the last of several indicators: no control."""
        used = pd.DataFrame(self.model.predictor.weights != 0, columns=self.model.outputs)
        breadth = (used.T @ used).sum() + (used.sum() > 1)
        return max(reversed(self._middle_scores().items()), key=lambda each: breadth[each[1]])

    def _about_scores(self) -> list[str]:
        name, column = self._headline()
        found = ["Scores are in the study's standard deviations, from its mean."]
        if leveled := _AT_LEVEL.fullmatch(column):
            found[0] += f" The summary is at τ = {leveled[2]}; the table has every level."
        if len(self.table) == 1 and pd.notna(score := self.table[column].iloc[0]):
            place = self.table[f"{column} percentile"].iloc[0]
            where = _ENDS.get(place, f"above about {min(max(place, 1), 99):.0f}% of")
            found.append(
                f"'{self.table.iloc[0, 0]}' scores {score:.2f} on '{name}', {where} the study."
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
