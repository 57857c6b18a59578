"""A user's logistic regression, checked and standardised once."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.columns import as_series
from steadfit.base.errors import InputError, column_error
from steadfit.base.features import check_rows
from steadfit.base.labels import as_labels
from steadfit.base.matrix import dense, is_sparse
from steadfit.base.names import find_columns
from steadfit.base.seeds import stream
from steadfit.base.words import listing
from steadfit.regression.data import Data, bad_cell, missing_cell, with_mean_of_one
from steadfit.regression.descent.columns import BLOCK_CELLS, Columns, RowSpace
from steadfit.regression.descent.walk import Walk
from steadfit.regression.gaps import settled
from steadfit.regression.logistic.predictor import log_chances
from steadfit.regression.options import LogisticOptions
from steadfit.stats.folds import stratified_folds

MOST_CLASSES, MOST_DENSE_SIDE = 100, 12_000


@dataclass(frozen=True, eq=False)
class Problem(Data):
    """`response` holds each row's place among `classes`. `sd` is each column's."""

    classes: tuple[Any, ...]
    columns: Columns
    sd: np.ndarray
    remarks: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        constant = self.features.labels(np.flatnonzero(self.sd == 0))
        none = (
            [f"No variation, and so no estimate from the data: {listing(constant)}."]
            if constant
            else []
        )
        return *super().notes, *self.remarks, *none

    @property
    def codes(self) -> np.ndarray:
        return self.response[:, 0].astype(int)

    @property
    def is_wide(self) -> bool:
        return self.rows <= len(self.sd) + self.intercept

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Each has its share of every class. Rows of weight 0 are in none."""
        used, fold = self.precisions > 0, np.full(len(self.response), -1)
        subjects = None if self.subjects is None else self.subjects[used]
        fold[used] = stratified_folds(self.codes[used], count, stream(seed), subjects)
        for code, name in enumerate(self.classes):
            if len(np.unique(fold[used & (self.codes == code)])) < 2:
                unit = "row" if subjects is None else "subject"
                raise InputError(
                    f"The class '{name}' has too few {unit}s to be cross-validated. Merge it with "
                    "another, leave it out, or give `alpha`."
                )
        return fold


class Walks:
    """The problem's paths, on all rows or without a fold."""

    def __init__(self, problem: Problem, l1_ratio: float) -> None:
        self.problem, self.l1_ratio, self.loaded = problem, l1_ratio, problem.columns.loaded()
        self.rows = RowSpace.of(self.loaded) if problem.is_wide and not l1_ratio else None
        members = problem.codes == np.arange(len(problem.classes))[:, None]
        self.Y = members if len(members) > 2 else members[1:]

    def without(self, held: np.ndarray | None = None) -> "Walk":
        weights, columns = self.problem.precisions, self.rows.columns if self.rows else self.loaded
        if held is None:
            return Walk(columns, self.Y, weights, self.l1_ratio, logistic=True)
        rows = np.flatnonzero(held)

        def deviance(_: np.ndarray, __: np.ndarray, etas: np.ndarray) -> np.ndarray:
            own = log_chances(etas[..., rows], axis=1)[
                :, self.problem.codes[rows], np.arange(len(rows))
            ]
            return -2 * own @ weights[rows]

        return Walk(columns, self.Y, weights * ~held, self.l1_ratio, logistic=True, judge=deviance)

    def eta(self, walk: Walk, step: int = -1) -> np.ndarray:
        """Rows × classes."""
        _, places, theta = walk.steps[step]
        used = theta.any(axis=0)
        return walk.columns.take(places[used]).T @ theta[:, used].T

    def coefficients(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Columns × classes, and the intercepts."""
        slopes, intercepts = self.loaded.coefficients(
            self.rows.expanded(theta) if self.rows else theta
        )
        return slopes.T, intercepts


def make_problem(
    X: Any, y: Any, sample_weight: Any, subject: Any, options: LogisticOptions, pool: Pool
) -> Problem:
    if y is None:
        raise InputError("The response y is missing.")
    features, y, weights, subject = settled(X, y, options.incomplete, pool, sample_weight, subject)
    check_rows(features, y, "y")
    column = as_series(y, "y")
    weights = weights if options.frequency_weights else with_mean_of_one(features, weights)
    codes, levels, remarks = as_labels(column)
    if (codes < 0).any():
        raise missing_cell(str(column.name), column.index, int(codes.argmin()), np.nan)
    if getattr(column.dtype, "ordered", False):
        order = pd.unique(codes[np.argsort(column.cat.codes.to_numpy())])
        codes, levels = pd.Index(order).get_indexer(codes), [levels[at] for at in order]
    given = weights, options.intercept, options.frequency_weights, subject
    data = Data.of(features, pd.Series(codes, name=column.name), *given)
    classes, codes = _used_classes(column, levels, codes, data.precisions > 0)
    if not options.l1_ratio and min(features.shape) > MOST_DENSE_SIDE:
        raise InputError(
            f"Under a ridge penalty, X's rows or its columns must number {MOST_DENSE_SIDE:,} or "
            "fewer. Give `l1_ratio` above 0, or screen the columns first."
        )
    centre, sd = _moments(data, pool)
    free = np.zeros(len(sd), bool)
    free[
        find_columns(
            options.unpenalised, features.labels() if options.unpenalised else (), "predictor"
        )
    ] = True
    standardised = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 0)
    scale = standardised if options.penalty == "variance" else np.where(free, standardised, sd > 0)
    columns = Columns(
        features.values, centre, scale, free, options.intercept, Pool(pool.n_jobs, pool.client)
    )
    known: dict[str, Any] = vars(data) | {"response": codes[:, None].astype(float)}
    return Problem(**known, classes=classes, columns=columns, sd=sd, remarks=remarks)


def _used_classes(
    column: pd.Series, classes: list, codes: np.ndarray, used: np.ndarray
) -> tuple[tuple, np.ndarray]:
    """Those that some row of positive weight has."""
    present = np.unique(codes[used])
    if len(present) < 2:
        raise column_error(
            column.name, f" has only one class, '{classes[present[0]]}'. Give two or more."
        )
    fractional = any(isinstance(each, float) and each % 1 for each in classes)
    if len(present) > MOST_CLASSES or (fractional and len(present) > 2):
        raise column_error(
            column.name,
            f" has {len(present):,} different values, so it looks continuous. Logistic regression "
            f"takes 2 to {MOST_CLASSES} classes.",
        )
    named = tuple(
        x if isinstance(x, bool | int | float) else str(x) for x in (classes[at] for at in present)
    )
    return named, np.searchsorted(present, codes).clip(max=len(present) - 1)


def _moments(data: Data, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted mean, or 0 with no intercept, and its SD about that."""
    X, shares = data.features.values, data.precisions / data.precisions.sum()
    size = X.shape[1] if is_sparse(X) else max(16, BLOCK_CELLS // 8 // X.shape[0])
    each = partial(_moments_of, shares, data.intercept)
    centre, variance = np.hstack(
        Pool(pool.n_jobs, pool.client).map_matrix(each, X, axis=1, size=size)
    )
    if not np.isfinite(variance).all():
        raise bad_cell(data.features)
    return centre, np.sqrt(
        variance * (variance > (1e-7 if is_sparse(X) else 2e-13) ** 2 * centre**2)
    )


def _moments_of(shares: np.ndarray, intercept: bool, X: Any) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        centre = shares @ X * intercept
        if is_sparse(X):
            return np.array([centre, shares @ X.astype(float).power(2) - centre**2])
        return np.array([centre, shares @ (dense(X) - centre) ** 2])
