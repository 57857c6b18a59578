"""Estimators side by side, each tuned afresh without the rows that it is judged on."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool, Progress
from steadfit.base.errors import InputError
from steadfit.base.matrix import in_memory
from steadfit.base.options import documented
from steadfit.base.result import Result
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import brief
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.regression.linear.lp import lp_regression
from steadfit.regression.linear.pls import pls
from steadfit.regression.linear.problem import Problem, make_problem
from steadfit.regression.linear.ridge import ridge
from steadfit.regression.options import PenaltyOptions

MOST_TERMS = 30
Estimator = Callable[..., Any]


class Comparison(Result):
    """`coef` is by estimator, column and target, and `errors` (mean squared) by estimator, fold
    and target. `columns` holds more columns of the table, by estimator and target.
    `predictions` are by estimator, row and target."""

    title = "Estimators side by side"

    estimators: tuple[str, ...]
    terms: tuple[str, ...]
    outputs: tuple[str, ...]
    coef: np.ndarray
    standardiser: np.ndarray
    errors: np.ndarray
    columns: dict[str, np.ndarray]
    predictions: np.ndarray
    by_subject: bool
    usual: int
    """How many of the estimators were not added by `also`."""

    def held_out(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The errors by target and the predictions of the estimator with these slopes."""
        if slopes.shape != self.coef.shape[1:]:
            return None
        same = np.flatnonzero(np.isclose(self.coef, slopes, 1e-7, 0).all(axis=(1, 2)))
        if not len(same):
            return None
        place = max(same, key=lambda at: (at >= self.usual, -at))
        return self.errors[place].mean(axis=0), self.predictions[place]

    def scores(self, target: int = 0) -> pd.DataFrame:
        errors = self.errors[..., target]
        rmse = np.sqrt(errors.mean(axis=1))
        best = int(rmse.argmin())
        spread = (errors - errors[best]).std(axis=1, ddof=1) / np.sqrt(errors.shape[1])
        return pd.DataFrame(
            {
                "estimator": self.estimators,
                "cv_rmse": rmse,
                "excess": rmse - rmse[best],
                "excess_std_error": spread / np.maximum(rmse + rmse[best], 1e-300),
                **{name: values[:, target] for name, values in self.columns.items()},
            }
        )

    def strongest(self, target: int, count: int) -> np.ndarray:
        """The columns with the largest standardised coefficients on average, in their order."""
        sizes = np.abs(self.coef[..., target] * np.nan_to_num(self.standardiser[:, target]))
        shares = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-300)
        return np.sort(np.argsort(-shares.sum(axis=0), kind="stable")[:count])

    def _coefficients(self, target: int) -> pd.DataFrame:
        columns = self.strongest(target, MOST_TERMS)
        cells = dict(zip(self.estimators, self.coef[:, columns, target], strict=True))
        return pd.DataFrame({"feature": [self.terms[j] for j in columns], **cells})

    def _by_target(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        if len(tables) > 1:
            for name, table in zip(self.outputs, tables, strict=True):
                table.insert(0, "target", name)
        return pd.concat(tables, ignore_index=True)

    def sections(self) -> list[Section]:
        targets = range(len(self.outputs))
        scores = Table(
            "estimators",
            "Root mean squared error on rows left out, with each estimator tuned afresh "
            "without them. Excess is how much worse than the best; its standard error comes from "
            "the differences fold by fold.",
            self._by_target([self.scores(each) for each in targets]),
        )
        coefficients = Table(
            "coefficients_by_estimator",
            "Each estimator's coefficients on all rows: of the "
            f"{MOST_TERMS} strongest predictors, if there are more.",
            self._by_target([self._coefficients(each) for each in targets]),
            named=slice(-len(self.estimators), None),
        )
        together = ", and each subject's rows together" * self.by_subject
        method = (
            f"Estimators were compared by {self.options.folds}-fold cross-validation (seed "
            f"{self.options.seed}), with all tuning repeated inside each training set{together}."
        )
        caption = (
            f"Left: the error in '{self.outputs[0]}' on rows left out, with two standard errors "
            "of its difference from the best. Right: the strongest standardised coefficients."
        )
        charts = [Chart("estimators", self.title, caption, partial(_draw, self))]
        findings = map(self._verdict, targets[:3])
        return [Section([scores, coefficients], findings, [method], charts, summary=[scores])]

    def _verdict(self, target: int) -> str:
        scores = self.scores(target)
        best = scores.loc[scores["cv_rmse"].idxmin()]
        worse = scores[scores["excess"] > 2 * scores["excess_std_error"]]
        text = (
            f"On rows left out, the least error in '{self.outputs[target]}' is "
            f"{brief(best['cv_rmse'])} ({best['estimator']}). "
        )
        if worse.empty:
            return text + "No other estimator is worse by more than two standard errors."
        listed = "; ".join(f"{row.estimator} ({brief(row.cv_rmse)})" for row in worse.itertuples())
        return text + f"Worse by more than two standard errors: {listed}."


def _draw(comparison: Comparison) -> Figure:
    scores, columns = comparison.scores(), comparison.strongest(0, 8)
    figure, (left, right) = style.figure(1, 2, height=3.6)
    rows = style.name_rows(left, scores["estimator"])
    terms = style.name_rows(right, [comparison.terms[j] for j in columns])
    margin = 2 * scores["excess_std_error"]
    lowest = np.maximum(scores["cv_rmse"] - margin, 0)
    left.hlines(rows, lowest, scores["cv_rmse"] + margin, color=style.PALE, linewidth=2)
    standardised = comparison.coef[:, columns, 0] * comparison.standardiser[columns, 0]
    for row in rows:
        look = {"color": style.colour(row), "marker": "osD^v<>P"[row % 8], "linestyle": ""}
        left.plot(scores["cv_rmse"][row], row, **look)
        right.plot(standardised[row], terms + 0.7 * ((row + 0.5) / len(rows) - 0.5), ms=3.5, **look)
    style.reference_line(left, x=scores["cv_rmse"].min())
    style.reference_line(right, x=0)
    left.set_xlabel("Cross-validated RMSE")
    right.set_xlabel("Standardised coefficient")
    return figure


@documented(PenaltyOptions)
def compare_estimators(
    X: Any,
    y: Any,
    *,
    also: Mapping[str, Estimator] | None = None,
    penalty: Any = "variance",
    unpenalised: Any = (),
    prior_mean: Any = None,
    intercept: bool = True,
    sample_weight: Any = None,
    error_cov: Any = None,
    subject: Any = None,
    incomplete: str = "refuse",
    folds: int = 10,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Comparison:
    """Least squares, ridge under each rule, the lasso and PLS, by nested k-fold cross-validation.

    `also` adds estimators by name, such as {"Minimax": functools.partial(sf.minimax, radius=2)}.
    """
    options, pool = PenaltyOptions.among(locals()), Pool(n_jobs, client)
    shrinking = {"penalty": penalty, "unpenalised": unpenalised, "prior_mean": prior_mean}
    problem = make_problem(X, y, vars(options), sample_weight, error_cov, pool, subject)
    design, subjects = replace(problem.design, Y=problem.response), problem.subjects
    folds = problem.fold_count(folds)
    fold = problem.folds(folds, seed)
    usual = _usual(problem, design.rows - np.bincount(fold[fold >= 0]).max(), shrinking, seed)
    if subjects is not None and len(np.unique(subjects[fold >= 0])) < 3:
        raise InputError("Nested cross-validation by `subject` needs 3 subjects or more.")
    estimators = {**usual, **(also or {})}

    def fit_all(rows: np.ndarray) -> list[Any]:
        part = design if rows.all() else design.keep(rows)
        data = replace(problem.features, values=part.X, rows=None, index=None), part.Y
        given: dict[str, Any] = {"sample_weight": part.weights, "error_cov": part.covariance}
        given |= {"intercept": intercept, "n_jobs": n_jobs, "client": client}
        whose = (
            {}
            if subjects is None
            else {"subject": subjects[rows if len(part.Y) < len(rows) else slice(None)]}
        )
        return [
            each(*data, **given, **(whose if "subject" in signature(each).parameters else {}))
            for each in estimators.values()
        ]

    fits, errors = fit_all(np.ones(len(fold), bool)), []
    predictions = np.full((len(fits), *design.Y.shape), np.nan)
    for index in range(folds):
        held = fold == index
        part = design.keep(held)
        for own, fit in zip(predictions, fit_all(~held), strict=True):
            predicted = part.times(fit.slopes) + fit.intercept
            own[held] = predicted[held] if len(predicted) == len(held) else predicted
        squares = (design.Y - predictions)[:, held] ** 2
        errors.append(design.precisions[held] @ squares * folds / design.precisions.sum())
        if progress is not None:
            progress(index + 1, folds)
    absent = np.full(len(problem.outputs), np.nan)
    return Comparison(
        estimators=tuple(estimators),
        terms=tuple(problem.features.labels()),
        outputs=problem.outputs,
        coef=np.array([fit.slopes for fit in fits]),
        standardiser=fits[0].standardiser,
        errors=np.stack(errors, axis=1),
        predictions=predictions,
        by_subject=subjects is not None,
        usual=len(usual),
        columns={
            name: np.array([getattr(fit, name, absent) for fit in fits])
            for name in ("alpha", "df", "components", "r_squared")
        },
        options=replace(options, folds=folds),
        notes=problem.notes,
    )


def _usual(
    problem: Problem, rows: int, shrinking: dict[str, Any], seed: int
) -> dict[str, Estimator]:
    """Those that a training set of so many rows can fit."""
    spectrum = problem.spectrum
    spare = rows - problem.features.shape[1] - problem.design.intercept
    rules: dict[str, Any] = {"Least squares" if spare >= 0 else "Shortest exact fit": 0}
    rules |= {"Ridge, LOO": "loo", "Ridge, GCV": "gcv", "Bayes, REML": "reml"}
    if spare > 0 and spectrum.penalised.sum() > 3:
        rules |= {"Ridge, HKB": "hkb", "Ridge, LW": "lw"}
    usual: dict[str, Estimator] = {
        name: partial(ridge, alpha=rule, **shrinking) for name, rule in rules.items()
    }
    if spectrum.penalty.is_diagonal and rows >= 3:
        usual["Lasso"] = partial(lp_regression, folds=5, seed=seed, **shrinking)
    is_plain = problem.weights is None and problem.design.covariance is None and problem.intercept
    is_plain = is_plain and not problem.prior_mean.any() and bool(spectrum.penalised.all())
    if (
        is_plain
        and isinstance(shrinking["penalty"], str)
        and in_memory(problem.design.X)
        and rows >= 5
    ):
        usual["PLS regression"] = partial(pls, scale=shrinking["penalty"] == "variance", seed=seed)
    return usual
