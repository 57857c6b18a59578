"""`steadfit paths`"""

import contextlib
import warnings
from collections.abc import Sequence
from dataclasses import MISSING as REQUIRED
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import steadfit as sf
from steadfit.base.checks import checked
from steadfit.base.errors import ConvergenceWarning, InputError
from steadfit.base.names import fold
from steadfit.base.options import option
from steadfit.pathmodel.options import DATA, MODEL, PathOptions
from steadfit.workflows.workflow import Fitting, Say, offer

AFTER = "Further analyses"
RESAMPLES, QUANTILE_RESAMPLES, FOLDS, FEWEST_TO_FOLD = 5000, 500, 10, 50
_OWN_HELP = {
    "bootstrap": f"Resamples for intervals and tests, or 0 for none. Default: {RESAMPLES}, or "
    f"{QUANTILE_RESAMPLES} with `tau`.",
    "folds": f"Folds for PLSpredict and CVPAT, or 0 for none. Default: {FOLDS}, where it can be "
    "done.",
}


class Paths(Fitting):
    """`sf.path_model` on a data file and a model file, with the tests that a paper needs."""

    offered: ClassVar = {
        name: replace(each, help=_OWN_HELP[name], default=None) if name in _OWN_HELP else each
        for name, each in offer(PathOptions, without=["missing"]).items()
    }

    model: Path = option(REQUIRED, "The model file, in lavaan's syntax.", MODEL)
    factors: Sequence[str] = option((), "Use consistent PLS for only these constructs.", MODEL)
    listwise: bool = option(False, "Leave out incomplete rows, instead of using EM.", DATA)
    ipma: str | None = option(None, "Map importance and performance for this construct.", AFTER)
    scale: Sequence[float] | None = option(
        None, "The ends of the scale for `ipma`, such as 1,7.", AFTER
    )
    nca: str | None = option(None, "Seek necessary conditions of this construct.", AFTER)
    fit_test: bool = option(False, "Test exact fit by the bootstrap.", AFTER)
    endogeneity: bool = option(False, "Probe each predictor with a Gaussian copula.", AFTER)
    tetrads: bool = option(False, "Test whether each block could have one factor.", AFTER)
    segments: bool = option(False, "Seek hidden segments (FIMIX).", AFTER)
    most_segments: int | None = option(
        None, "How many at most. Default: 3.", AFTER, least=2, most=10
    )
    compare: Path | None = option(None, "Another model file, to compare by BIC and CVPAT.", AFTER)
    target: str | None = option(None, "The outcome for `compare`, if not the last.", AFTER)

    def __post_init__(self) -> None:
        super().__post_init__()
        for detail, analysis in {
            "scale": "ipma",
            "most_segments": "segments",
            "target": "compare",
        }.items():
            if getattr(self, detail) and not getattr(self, analysis):
                raise InputError(f"`{detail}` is for `{analysis}`. Give that too, or leave it out.")

    def _inputs(self) -> Sequence[Path | None]:
        return self.data, self.model, self.compare

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        from steadfit.io.text import read_text

        text, table = read_text(self.model), sf.read_table(self.data, **vars(self.reading))
        for note in table.attrs["notes"]:
            say(note)
        options = {"seed": self.seed, "missing_codes": self.reading.missing, **self.options}
        options.setdefault("bootstrap", QUANTILE_RESAMPLES if options.get("tau") else RESAMPLES)
        if self.factors:
            options["consistent"] = self.factors
        if self.listwise:
            options["missing"] = "listwise"
        if self.save and options.get("n"):
            raise InputError("A model of a correlation matrix cannot score rows. Leave out `save`.")
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit = sf.path_model(text, table, **options, **work)  # its notes say the same
            if "folds" not in options and fit.n_rows >= FEWEST_TO_FOLD:
                repeats, antecedents = fit.options.repeats, fit.options.antecedents
                with contextlib.suppress(InputError):  # not every model predicts
                    fit = fit.cross_validate(
                        FOLDS, repeats=repeats, antecedents=antecedents, **work
                    )
            if self.compare:
                other, folds = _rival(read_text(self.compare), table, options), fit.options.folds
                fit = fit.compare(
                    other, self.target, folds=folds or FOLDS, repeats=fit.options.repeats, **work
                )
        return self._recorded(
            self._extended(fit, work), *(k for k, v in self.declared.items() if v.group == AFTER)
        )

    def _extended(self, fit: "sf.PathResult", work: dict[str, Any]) -> "sf.PathResult":
        fit = fit.fit_test(**work) if self.fit_test else fit
        fit = fit.tetrads(**work) if self.tetrads else fit
        fit = fit.endogeneity(**work) if self.endogeneity else fit
        fit = fit.ipma(self.ipma, self.scale) if self.ipma else fit
        fit = fit.nca(self.nca, fit.options.permutations or 10_000, **work) if self.nca else fit
        return fit.segments(self.most_segments or 3, **work) if self.segments else fit


def _rival(text: str, table: Any, options: dict[str, Any]) -> "sf.PathResult":
    """Another model on the same rows. It may lack some of the items that the options name."""
    from steadfit.pathmodel.model.reading import read_model

    alone: dict[str, Any] = options | {"bootstrap": 0, "group": None, "groups": (), "folds": 0}
    try:
        items = set(map(fold, read_model(text, table.columns).items))
        for name in alone.keys() & {"reverse", "categorical"}:
            alone[name] = [x for x in checked(name, alone[name], Sequence[str]) if fold(x) in items]
        return sf.path_model(text, table, **alone)
    except InputError as error:
        raise error.reworded(f"In the model for `compare`: {error}") from None
