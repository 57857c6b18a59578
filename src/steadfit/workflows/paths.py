"""`steadfit paths`"""

import warnings
from collections.abc import Sequence
from dataclasses import MISSING as REQUIRED
from pathlib import Path
from typing import Any

import steadfit as sf
from steadfit.base.errors import ConvergenceWarning
from steadfit.base.options import option
from steadfit.pathmodel.options import DATA, MODEL, PathOptions
from steadfit.workflows.workflow import Fitting, Say, offer


class Paths(Fitting):
    """`sf.path_model` on a data file and a model file."""

    offered = offer(PathOptions, without=["missing"])

    model: Path = option(REQUIRED, "The model file, in lavaan's syntax.", MODEL)
    factors: Sequence[str] = option((), "Use consistent PLS for only these constructs.", MODEL)
    listwise: bool = option(False, "Leave out incomplete rows, instead of using EM.", DATA)

    def _inputs(self) -> Sequence[Path | None]:
        return self.data, self.model

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        from steadfit.io.text import read_text

        text, table = read_text(self.model), sf.read_table(self.data, **vars(self.reading))
        for note in table.attrs["notes"]:
            say(note)
        options = {"seed": self.seed, "missing_codes": self.reading.missing, **self.options}
        if self.factors:
            options["consistent"] = self.factors
        if self.listwise:
            options["missing"] = "listwise"
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return sf.path_model(text, table, **options, **work)  # its notes say the same
