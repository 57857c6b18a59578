"""What the regression commands share: the columns that they read."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING as REQUIRED
from pathlib import Path
from typing import Any

import steadfit as sf
from steadfit.base.checks import check_one_of
from steadfit.base.errors import InputError
from steadfit.base.names import find_columns
from steadfit.base.options import option
from steadfit.workflows.workflow import Fitting, Say

COLUMNS = "Columns"


class Responses(Fitting):
    """A regression of some columns of a file on others."""

    target: Sequence[str] = option(REQUIRED, "The columns to predict.", COLUMNS)
    predictors: Sequence[str] = option((), "Use only these columns; all if not given.", COLUMNS)
    drop: Sequence[str] = option((), "Columns to leave out.", COLUMNS)
    labels: Path | None = option(None, "A second file that holds the target.", COLUMNS)
    drop_incomplete: bool = option(False, "Leave out rows with a missing cell.", COLUMNS)
    weights: str | None = option(None, "A column of weights.", COLUMNS)
    counts: str | None = option(None, "A column of how many times each row occurred.", COLUMNS)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_one_of(weights=self.weights, counts=self.counts)
        check_one_of(predictors=self.predictors or None, drop=self.drop or None)
        check_one_of(predictors=self.predictors or None, labels=self.labels)
        check_one_of(
            drop_incomplete=self.drop_incomplete or None, incomplete=self.options.get("incomplete")
        )
        if not self.target:
            raise InputError("`target` needs the name of a column.")

    def _inputs(self) -> Sequence[Path | None]:
        return self.data, self.labels

    def _keywords(self) -> dict[str, Any]:
        """`options`, and those that the fields stand for."""
        counted = {"frequency_weights": True} if self.counts else {}
        return {**self.options, **counted} | (
            {"incomplete": "drop"} if self.drop_incomplete else {}
        )

    def _recorded(self, result: Any, *names: str) -> Any:
        columns = ("target", "predictors", "drop", "weights", "counts")
        return super()._recorded(result, *columns, *names, "drop_incomplete")

    def _read(
        self, say: Say, others: Mapping[str, str | None], independent: bool = False
    ) -> tuple[Any, Any, dict[str, Any]]:
        """X, y, and the weights and these `others` under the estimators' keywords."""
        from steadfit.base.features import as_features
        from steadfit.io.subjects import refuse_repeated_ids

        named = {"sample_weight": self.weights or self.counts, **others}
        sides = {keyword: column for keyword, column in named.items() if column}
        if self.predictors:
            table = sf.read_table(self.data, **vars(self.reading))
            wanted = (self.predictors, self.target, sides.values())
            x, y, side = (find_columns(names, table.columns) for names in wanted)
            if both := set(x) & set(y):
                raise InputError(f"'{table.columns[both.pop()]}' is both a target and a predictor.")
            if independent:
                refuse_repeated_ids(table, list(table.columns[[*x, *y, *side]]))
            X, target = as_features(table.iloc[:, x]), table.iloc[:, y if len(y) > 1 else y[0]]
            beside, notes = table.iloc[:, side], table.attrs["notes"]
        else:
            dataset = sf.read_dataset(
                self.data,
                target=self.target,
                labels=self.labels,
                beside=list(sides.values()),
                drop=self.drop,
                independent=independent,
                **vars(self.reading),
            )
            X, target = dataset.features, dataset.target
            beside, notes = dataset.beside, dataset.notes
        for note in notes:
            say(note)
        return X, target, {keyword: beside.iloc[:, j] for j, keyword in enumerate(sides)}
