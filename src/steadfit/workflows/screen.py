"""`steadfit screen`"""

from collections.abc import Sequence
from dataclasses import MISSING as REQUIRED
from pathlib import Path
from typing import Any

import steadfit as sf
from steadfit.base.errors import InputError
from steadfit.base.options import option
from steadfit.screening.options import ClassifyOptions, ScreenOptions
from steadfit.workflows.workflow import Fitting, Say, offer


class Screen(Fitting):
    """`sf.screen` or `sf.classify` on a file."""

    offered = offer(ScreenOptions, ClassifyOptions)

    target: str = option(REQUIRED, "The column that holds the classes.")
    labels: Path | None = option(None, "A sheet of sample IDs and classes.")
    covariates: Sequence[str] = option((), "Columns to adjust for, such as batch,age.")
    drop: Sequence[str] = option((), "Columns that are not features.")
    classify: bool = option(False, "Also fit a classifier, and cross-validate it.")

    def _inputs(self) -> Sequence[Path | None]:
        return self.data, self.labels

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        if not self.classify and (self.save or "folds" in self.options):
            raise InputError(f"`{'save' if self.save else 'folds'}` needs `classify=True`.")
        if self.classify and "fdr" in self.options:
            raise InputError("`classify` tunes how many features it uses, so leave out `fdr`.")
        columns: dict[str, Any] = {"beside": self.covariates, "drop": self.drop}
        dataset = sf.read_dataset(
            self.data, target=self.target, labels=self.labels, **columns, **vars(self.reading)
        )
        for note in dataset.notes:
            say(note)
        analyse: Any = sf.classify if self.classify else sf.screen
        options = {"seed": self.seed, "covariates": dataset.beside if self.covariates else None}
        result = analyse(dataset.features, dataset.target, **{**options, **self.options}, **work)
        result.findings()  # the p-values, while the cluster is still connected
        return self._recorded(result, "target", "covariates", "drop")
