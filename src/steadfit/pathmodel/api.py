"""`path_model`: checks its input once, and runs each analysis that was asked for."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from steadfit.base.blocks import Pool, Progress
from steadfit.base.errors import ConvergenceWarning, InputError
from steadfit.base.names import find_column
from steadfit.base.options import documented
from steadfit.pathmodel import cautions, resampling
from steadfit.pathmodel.analyses import groups, prediction, quality
from steadfit.pathmodel.codes import refuse_undeclared_codes
from steadfit.pathmodel.data import as_table, item_values
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.effects import Effects
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitting import Fit, LeastSquaresFitter
from steadfit.pathmodel.model.reading import read_model
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.pruning import checked_fit, fit_and_prune
from steadfit.pathmodel.resampling import Statistic
from steadfit.pathmodel.result import PathResult


@documented(PathOptions)
def path_model(
    model: str,
    data: Any,
    *,
    tau: float | Sequence[float] | None = None,
    bootstrap: int = 0,
    scheme: str | None = None,
    smoothing: float | str = "auto",
    robust: bool | str = "auto",
    ratings: Sequence[str] | bool | str = "auto",
    median_outer: bool = False,
    higher_order: str = "auto",
    consistent: Sequence[str] | bool = False,
    ridge: float | str | None = None,
    missing: str = "mean",
    missing_codes: Any = (),
    check_codes: bool = True,
    interval: str = "percentile",
    confidence: float = 0.95,
    prune: float | None = None,
    group: str | None = None,
    permutations: int | None = None,
    folds: int = 0,
    repeats: int = 10,
    antecedents: str = "earliest",
    tol: float | None = None,
    max_iterations: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> PathResult:
    """Fit a PLS path model, written in lavaan's syntax, to the columns of `data`."""
    options = PathOptions.among(locals())
    pool = Pool(n_jobs, client, progress)
    if not isinstance(model, str) or re.fullmatch(r"[^~\n]+\.[A-Za-z]{1,6}", model):
        raise InputError(
            "The first argument is the model's text, and the second is the data. For a model in a "
            "file, pass Path(name).read_text()."
        )
    table = as_table(data)
    structure = read_model(model, table.columns)
    values = item_values(table, structure.items, options.codes)
    if options.check_codes:
        refuse_undeclared_codes(values, structure.items, structure.blocks)

    fit, kept, pruned = fit_and_prune(structure, values, options)
    grouping = None
    if options.group is not None:
        column = table.iloc[kept, find_column(group, table.columns, "group column")]
        grouping = groups.grouping(column, fit)
    if options.folds:
        prediction.check_predictable(fit.design, options.folds, len(fit.fitter.values))

    def with_inference(fit: Fit, pool: Pool) -> Fitted:
        if warning := cautions.unconverged(fit):
            warnings.warn(warning, ConvergenceWarning, stacklevel=3)
        inference = resampling.infer(fit, pool, _statistics(fit.design)) if bootstrap else None
        return Fitted(fit, table.index, kept, inference, pruned)

    asked = [bool(bootstrap), bool(grouping), bool(folds)]
    pools = [pool.stage(sum(asked[:step]), sum(asked)) for step in range(3)]
    fitted = with_inference(fit, pools[0])
    if options.levels:
        quiet, rows = Pool(n_jobs, client), fit.fitter.values
        on_all = assessed = with_inference(_classical(fit, rows), quiet)
        if not fit.trusted.all():
            assessed = with_inference(_classical(fit, rows[fit.trusted]), quiet)
        fitted = replace(fitted, least_squares=on_all, assessed=assessed)
    result = PathResult.of(fitted, model)
    if grouping:
        result = result.with_section("groups", groups.section(fitted, grouping, pools[1]))
    if options.folds:
        result = result.with_section("prediction", prediction.section(fitted, options, pools[2]))
    return result


def _statistics(design: Design) -> list[Statistic]:
    """What the standard analyses need from the bootstrap."""
    return [Statistic(Effects.of(design).statistic), quality.statistic(design)]


def _classical(fit: Fit, rows: np.ndarray) -> Fit:
    """A quantile fit's model by plain least squares, with scores that point the same way."""
    options = fit.fitter.options
    plain = replace(
        options,
        tau=None,
        scheme="path",
        smoothing="auto",
        robust=False,
        ratings="auto",
        median_outer=False,
        tol=min(options.tol, 1e-7),
        max_iterations=max(options.max_iterations, 300),
    )
    fitter = LeastSquaresFitter(fit.design, plain, rows)
    return checked_fit(fitter.oriented_as(fit.estimates.weights[0, options.nearest_level()]))
