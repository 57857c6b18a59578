"""`steadfit ridge`"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import steadfit as sf
from steadfit.base.checks import check_choice, check_one_of
from steadfit.base.errors import InputError
from steadfit.base.options import option
from steadfit.base.words import joined
from steadfit.regression.options import FAMILIES, SHRINKAGE, LogisticOptions, PenaltyOptions
from steadfit.workflows.responses import COLUMNS, Responses
from steadfit.workflows.workflow import Say, offer

REPORTS = (".html", ".docx", ".tex", ".xlsx", ".pdf", ".zip")
MOST_COMPARED_CELLS = 200_000
L1_RATIOS = {"ridge": 0, "elastic-net": 0.5, "lasso": 1}
"""The methods that a class target turns into logistic regression."""


class Regress(Responses):
    """One of the regression `FAMILIES` on a file, perhaps beside the other estimators."""

    offered = offer(*(each.options for each in FAMILIES.values()), without=["frequency_weights"])

    subject: str | None = option(
        None, "The column of IDs, for repeated measures; or none.", COLUMNS
    )
    variances: str | None = option(None, "A column of error variances.", COLUMNS)
    error_cov: Path | None = option(None, "A file of the errors' n × n covariance.", COLUMNS)
    method: str | None = option(
        None,
        f"{joined(list(FAMILIES), 20, 'or')}. Else ridge, or as the options and the target imply.",
        SHRINKAGE,
    )
    compare: bool | None = option(
        None, "Cross-validate all estimators. Reports of small data do.", "Output"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_one_of(variances=self.variances, error_cov=self.error_cov)
        if self.compare and self.counts:
            raise InputError("`compare` leaves rows out whole, so it cannot be used with `counts`.")
        if self.method:
            self._fill(method=self.method.lower().replace("least-squares", "ols"))
            check_choice("method", self.method, list(FAMILIES))

    @property
    def _subject(self) -> str | None:
        return None if str(self.subject).lower() == "none" else self.subject

    def _inputs(self) -> Sequence[Path | None]:
        return *super()._inputs(), self.error_cov

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        given = self.options.keys()
        implied = (name for name, family in FAMILIES.items() if given & set(family.implied_by))
        method = self.method or next(implied, "ridge")
        estimator = self._estimator(method)  # refuses a bad value before the file is read
        asks = self.subject is None and _has_folds(method)
        X, y, beside = self._read(
            say, {"error_cov": self.variances, "subject": self._subject}, asks
        )
        if self.error_cov is not None:
            beside["error_cov"] = self._read_covariance(self.error_cov, len(y))
        if method in L1_RATIOS and self._holds_classes(y):
            method, estimator = "logistic", self._estimator("logistic", l1_ratio=L1_RATIOS[method])
        fit = estimator(X, y, **beside, **work)
        wanted = self._is_worth_comparing(X, y) if self.compare is None else self.compare
        if wanted and method != "logistic":
            shared, keywords = (
                PenaltyOptions.declared.keys(),
                {"seed": self.seed} | self._keywords(),
            )
            common: dict[str, Any] = {
                name: value for name, value in keywords.items() if name in shared
            }
            usual = method == "ridge" and given <= {*shared, "confidence"} - {"folds"}
            also = {} if usual else {f"Chosen {method}": estimator}
            comparison = sf.compare_estimators(X, y, also=also, **common, **beside, **work)
            fit = fit.with_comparison(comparison)
        fit = self._recorded(fit, "subject", "variances")
        return replace(fit, settings={"method": method} | fit.settings)

    def _estimator(self, method: str, **defaults: Any) -> partial:
        family, options = FAMILIES[method], defaults | self._keywords()
        stray = [name for name in options if name not in family.options.declared]
        stray += ["subject"] if self._subject and not _has_folds(method) else []
        stray += self._for_measurements() if method == "logistic" else []
        if stray:
            raise InputError(f"`{stray[0]}` does not apply to the method '{method}'.")
        if method == "ridge" and "folds" in options and options.get("alpha", "kfold") != "kfold":
            raise InputError("`folds` goes with `alpha='kfold'`.")
        if "seed" in family.options.declared:
            options.setdefault("seed", self.seed)
        family.options(**options)
        return partial(getattr(sf, family.function), **options)

    def _for_measurements(self) -> list[str]:
        return [name for name in ("variances", "error_cov", "compare") if getattr(self, name)]

    def _holds_classes(self, y: Any) -> bool:
        """Words do. So do two numbers, unless a method or an option says that they are measured."""
        from steadfit.base.labels import is_categorical

        if y.ndim > 1 or is_categorical(y):
            return y.ndim == 1
        if self.method or self._for_measurements() or y.nunique() != 2:
            return False
        alpha = self.options.get("alpha", "kfold")
        is_rule = isinstance(alpha, str) and alpha != "kfold"
        return self.options.keys() <= LogisticOptions.declared.keys() and not is_rule

    def _is_worth_comparing(self, X: Any, y: Any) -> bool:
        """For a report, unless so many refits would keep the user waiting."""
        (n, p), reported = X.shape, any(path.suffix.lower() in REPORTS for path in self.output)
        small = p * y.size <= MOST_COMPARED_CELLS and y.size <= 3 * n
        return reported and small and n >= 8 and not self.counts

    def _read_covariance(self, path: Path, rows: int) -> Any:
        from steadfit.base.features import table_numbers

        table = sf.read_table(path, encoding=self.reading.encoding, decimal=self.reading.decimal)
        if table.shape != (rows, rows):
            raise InputError(
                f"`error_cov` needs {rows:,} rows and columns of numbers under a header row, in "
                f"the data's order, but '{path}' has {table.shape[0]:,} × {table.shape[1]:,}."
            )
        return table_numbers(table)


def _has_folds(method: str) -> bool:
    return "folds" in FAMILIES[method].options.declared
