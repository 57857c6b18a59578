"""`steadfit ridge`"""

from collections.abc import Callable, Sequence
from dataclasses import MISSING as REQUIRED
from functools import partial
from pathlib import Path
from typing import Any

import steadfit as sf
from steadfit.base.checks import check_choice, check_one_of
from steadfit.base.errors import InputError
from steadfit.base.names import find_columns
from steadfit.base.options import option
from steadfit.base.words import joined
from steadfit.regression.options import FAMILIES, SHRINKAGE, PenaltyOptions
from steadfit.workflows.workflow import Fitting, Say, offer

COLUMNS = "Columns"
REPORTS = (".html", ".docx", ".tex", ".xlsx", ".pdf", ".zip")
MOST_COMPARED_CELLS = 200_000


class Regress(Fitting):
    """One of the regression `FAMILIES` on a file, perhaps beside the other estimators."""

    offered = offer(*(each.options for each in FAMILIES.values()), without=["frequency_weights"])

    target: Sequence[str] = option(REQUIRED, "The columns to predict.", COLUMNS)
    predictors: Sequence[str] = option((), "Use only these columns; all if not given.", COLUMNS)
    drop: Sequence[str] = option((), "Columns to leave out.", COLUMNS)
    labels: Path | None = option(None, "A second file that holds the target.", COLUMNS)
    drop_incomplete: bool = option(False, "Leave out rows with a missing cell.", COLUMNS)
    weights: str | None = option(None, "A column of weights: inverse variances.", COLUMNS)
    counts: str | None = option(None, "A column of how many times each row occurred.", COLUMNS)
    variances: str | None = option(None, "A column of error variances.", COLUMNS)
    error_cov: Path | None = option(None, "A file of the errors' n × n covariance.", COLUMNS)
    method: str | None = option(
        None, f"{joined(list(FAMILIES), 20, 'or')}. Else ridge, or as the options imply.", SHRINKAGE
    )
    compare: bool | None = option(
        None, "Cross-validate all estimators. Reports of small data do.", "Output"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_one_of(weights=self.weights, counts=self.counts)
        check_one_of(variances=self.variances, error_cov=self.error_cov)
        check_one_of(predictors=self.predictors or None, drop=self.drop or None)
        check_one_of(predictors=self.predictors or None, labels=self.labels)
        if not self.target:
            raise InputError("`target` needs the name of a column.")
        if self.compare and self.counts:
            raise InputError("`compare` leaves rows out whole, so it cannot be used with `counts`.")
        given = self.options.keys()
        implied = (name for name, family in FAMILIES.items() if given & set(family.implied_by))
        method = (self.method or next(implied, "ridge")).lower().replace("least-squares", "ols")
        check_choice("method", method, list(FAMILIES))
        self._fill(method=method)

    def _inputs(self) -> Sequence[Path | None]:
        return self.data, self.labels, self.error_cov

    def _analyse(self, say: Say, work: dict[str, Any]) -> "sf.Result":
        from steadfit.regression.data import MissingCellError

        estimator = self._estimator()
        X, y, beside = self._read(say)
        if self.error_cov is not None:
            beside["error_cov"] = self._read_covariance(self.error_cov, len(y))
        if self.drop_incomplete:
            from steadfit.regression.data import complete_rows

            X, y, beside = complete_rows(X, y, beside)
        try:
            fit = estimator(X, y, **beside, **work)
        except MissingCellError as error:
            raise error.reworded(f"{error} `drop_incomplete` leaves out all such rows.") from None
        if self._is_worth_comparing(X, y) if self.compare is None else self.compare:
            shared = PenaltyOptions.declared.keys()
            common = {k: v for k, v in {"seed": self.seed, **self.options}.items() if k in shared}
            usual = self.method == "ridge" and self.options.keys() <= {*shared, "confidence"} - {
                "folds"
            }
            also = {} if usual else {f"Chosen {self.method}": estimator}
            comparison = sf.compare_estimators(X, y, also=also, **common, **beside, **work)
            fit = fit.with_comparison(comparison)
        columns = ("target", "predictors", "drop", "weights", "counts", "variances")
        return self._recorded(fit, "method", *columns, "drop_incomplete")

    def _estimator(self) -> Callable:
        family, options = FAMILIES[str(self.method)], dict(self.options)
        if self.counts:
            options["frequency_weights"] = True
        if stray := [name for name in options if name not in family.options.declared]:
            raise InputError(f"`{stray[0]}` does not apply to the method '{self.method}'.")
        by_folds = self.method == "ridge" and "folds" in options
        if by_folds and options.get("alpha", "kfold") != "kfold":
            raise InputError("`folds` goes with `alpha='kfold'`.")
        if "seed" in family.options.declared:
            options.setdefault("seed", self.seed)
        family.options(**options)  # refuses a bad value before the file is read
        return partial(getattr(sf, family.function), **options)

    def _is_worth_comparing(self, X: Any, y: Any) -> bool:
        """For a report, unless so many refits would keep the user waiting."""
        (n, p), reported = X.shape, any(path.suffix.lower() in REPORTS for path in self.output)
        small = p * y.size <= MOST_COMPARED_CELLS and y.size <= 3 * n
        return reported and small and n >= 8 and not self.counts

    def _read(self, say: Say) -> tuple[Any, Any, dict[str, Any]]:
        """X, y, and the side columns under the estimators' keywords."""
        from steadfit.base.features import as_features

        named = {"sample_weight": self.weights or self.counts, "error_cov": self.variances}
        sides = {keyword: column for keyword, column in named.items() if column}
        if self.predictors:
            table = sf.read_table(self.data, **vars(self.reading))
            wanted = (self.predictors, self.target, sides.values())
            x, y, side = (find_columns(names, table.columns) for names in wanted)
            if both := set(x) & set(y):
                raise InputError(f"'{table.columns[both.pop()]}' is both a target and a predictor.")
            X, target = as_features(table.iloc[:, x]), table.iloc[:, y if len(y) > 1 else y[0]]
            beside, notes = table.iloc[:, side], table.attrs["notes"]
        else:
            columns: dict[str, Any] = {"beside": list(sides.values()), "drop": self.drop}
            dataset = sf.read_dataset(
                self.data, target=self.target, labels=self.labels, **columns, **vars(self.reading)
            )
            X, target = dataset.features, dataset.target
            beside, notes = dataset.beside, dataset.notes
        for note in notes:
            say(note)
        return X, target, {keyword: beside.iloc[:, j] for j, keyword in enumerate(sides)}

    def _read_covariance(self, path: Path, rows: int) -> Any:
        from steadfit.base.features import table_numbers

        table = sf.read_table(path, encoding=self.reading.encoding, decimal=self.reading.decimal)
        if table.shape != (rows, rows):
            raise InputError(
                f"`error_cov` needs {rows:,} rows and columns of numbers under a header row, in "
                f"the data's order, but '{path}' has {table.shape[0]:,} × {table.shape[1]:,}."
            )
        return table_numbers(table)
