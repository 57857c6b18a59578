"""`steadfit screen`"""

from collections.abc import Sequence
from dataclasses import MISSING as REQUIRED
from pathlib import Path
from typing import Any

import steadfit as sf
from steadfit.base.checks import check_one_of
from steadfit.base.errors import InputError
from steadfit.base.options import option
from steadfit.screening.options import ClassifyOptions, MarkerOptions, ScreenOptions
from steadfit.workflows.workflow import Fitting, Say, offer


class Screen(Fitting):
    """`sf.screen`, `sf.classify` or `sf.markers` on a file."""

    offered = offer(ScreenOptions, ClassifyOptions)

    target: str = option(REQUIRED, "The column of classes, measurements or survival times.")
    labels: Path | None = option(None, "A sheet of sample IDs and classes.")
    covariates: Sequence[str] = option((), "Columns to adjust for, such as batch,age.")
    subject: str | None = option(
        None, "The column of IDs, for pairs or repeated measures; or none."
    )
    event: str | None = option(None, "For survival: the column with 1 for an event, 0 if censored.")
    drop: Sequence[str] = option((), "Columns that are not features.")
    classify: bool = option(False, "Also fit a classifier, and cross-validate it.")
    markers: bool = option(False, "Instead, test each class against the rest.")

    def _inputs(self) -> Sequence[Path | None]:
        return self.data, self.labels

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        self._check()
        independent = self.subject is not None and self.subject.lower() == "none"
        named = {"subject": None if independent else self.subject, "event": self.event}
        sides = {keyword: column for keyword, column in named.items() if column}
        dataset = sf.read_dataset(
            self.data,
            target=self.target,
            labels=self.labels,
            beside=[*sides.values(), *self.covariates],
            drop=self.drop,
            independent=self.subject is None,
            **vars(self.reading),
        )
        for note in dataset.notes:
            say(note)
        given: dict[str, Any] = {name: dataset.beside.iloc[:, j] for j, name in enumerate(sides)}
        if self.covariates:
            given["covariates"] = dataset.beside.iloc[:, len(sides) :]
        analyse: Any = sf.classify if self.classify else sf.markers if self.markers else sf.screen
        options = {"seed": self.seed, **self.options}
        result = analyse(dataset.features, dataset.target, **given, **options, **work)
        result.findings()  # the p-values, while the cluster is still connected
        return self._recorded(result, "target", "covariates", "subject", "event", "drop")

    def _check(self) -> None:
        check_one_of(classify=self.classify or None, markers=self.markers or None, event=self.event)
        if not self.classify and (self.save or "folds" in self.options):
            raise InputError(f"`{'save' if self.save else 'folds'}` needs `classify=True`.")
        if self.classify and "fdr" in self.options:
            raise InputError("`classify` tunes how many features it uses, so leave out `fdr`.")
        if self.markers and (stray := self.options.keys() - MarkerOptions.declared.keys()):
            raise InputError(f"`markers` tests every feature, so leave out `{min(stray)}`.")
