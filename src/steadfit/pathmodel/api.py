"""`path_model`: checks its input once, and runs each analysis that was asked for."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool, Progress
from steadfit.base.columns import as_labels
from steadfit.base.errors import ConvergenceWarning, InputError
from steadfit.base.names import find_column, find_columns
from steadfit.base.options import documented
from steadfit.base.seeds import stream
from steadfit.base.words import counted, listing
from steadfit.pathmodel import engine, groups, resampling, validation
from steadfit.pathmodel.account import cautions
from steadfit.pathmodel.data import (
    Selection,
    as_table,
    item_values,
    refuse_constant,
    refuse_undeclared_codes,
    select_rows,
    without_codes,
)
from steadfit.pathmodel.design import lay_out
from steadfit.pathmodel.fitting import Fit, Fitter, LeastSquaresFitter, QuantileFitter
from steadfit.pathmodel.model.reading import Model, read_model
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.penalties import penalised
from steadfit.pathmodel.result import PathResult

FEWEST_AFTER_PRUNING = 2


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
        refuse_undeclared_codes(values, structure.items)

    fit, selection, pruned = _fit_and_prune(structure, values, options)
    notes = [*selection.notes, *_pruning_notes(options, pruned)]
    grouping = _grouping(table, selection.kept, fit, notes) if options.group is not None else None
    if options.folds:
        validation.check_predictable(fit.design, folds, len(selection.values))

    def result(fit: Fit, pool: Pool) -> PathResult:
        if warning := cautions.unconverged(fit):
            warnings.warn(warning, ConvergenceWarning, stacklevel=3)
        inference = resampling.infer(fit, pool) if bootstrap else None
        return PathResult(
            fit=fit,
            rows=table.index,
            kept=selection.kept,
            inference=inference,
            pruned=pruned,
            options=fit.fitter.options,
            settings={"model": model} | fit.fitter.options.settings(),
            notes=(*notes, *cautions.notes(fit, inference)),
        )

    asked = [bool(bootstrap), bool(grouping), bool(folds)]
    pools = [pool.stage(sum(asked[:step]), sum(asked)) for step in range(3)]
    found = result(fit, pools[0])
    if options.levels:
        quiet, rows = Pool(n_jobs, client), selection.values
        on_all = result(_classical(fit, rows), quiet)
        assessed = (
            on_all if fit.trusted.all() else result(_classical(fit, rows[fit.trusted]), quiet)
        )
        found = replace(found, least_squares=on_all, assessed=assessed)
    if grouping:
        found = replace(found, comparison=groups.compare(fit, *grouping, pools[1]))
    if options.folds:
        classical = (found.least_squares or found).fit
        found = replace(found, validation=validation.cross_validate(classical, pools[2]))
    return replace(found, notes=(*found.notes, *_later_notes(found)))


def _later_notes(found: PathResult) -> Iterator[str]:
    if found.least_squares and (warning := cautions.unconverged(found.least_squares.fit)):
        yield warning
    if found.comparison and found.comparison.failed:
        yield f"Left out {counted(found.comparison.failed, 'permutation')} that failed to fit."
    if found.comparison and found.comparison.failed_resamples:
        count = found.comparison.failed_resamples
        yield f"Left out {counted(count, 'resample')} within groups that failed to fit."
    if found.comparison and any(
        np.isnan(each["estimate"]).any() for each in found.comparison.paths
    ):
        yield "Where a group's paths are empty, its fit was collinear or did not converge."
    if found.validation and found.validation.failed:
        yield f"Left out {counted(found.validation.failed, 'fold')} that failed to fit."


def _fit(fitter: Fitter) -> Fit:
    fit = fitter.fit_all(stream(fitter.options.seed, resampling.POINT))
    if not np.isfinite(fit.estimates.paths).all():
        raise cautions.failure(fit)
    return fit


def _fit_and_prune(
    model: Model, values: np.ndarray, options: PathOptions
) -> tuple[Fit, Selection, tuple[tuple[str, str, float], ...]]:
    """Fit, and while some indicator is too weak, remove the weakest and fit again."""
    ratings = _ratings(values, model.items, options)
    pruned: list[tuple[str, str, float]] = []
    while True:
        design = lay_out(model, options.higher_order, options.consistent)
        selection = select_rows(values, design.items, options.missing)
        kind = QuantileFitter if options.levels else LeastSquaresFitter
        fitter = kind(design, options, selection.values, ratings)
        fit = _fit(penalised(fitter) if options.ridge else fitter)
        weakest = _weakest(fit, options.prune) if options.prune else None
        if weakest is None:
            return fit, selection, tuple(pruned)
        pruned.append(weakest)
        j = design.items.index(weakest[1])
        model, values = model.without(*weakest[:2]), np.delete(values, j, axis=1)
        ratings = None if ratings is None else np.delete(ratings, j)


def _weakest(fit: Fit, threshold: float) -> tuple[str, str, float] | None:
    """The mode A item with the least |loading| under the threshold, averaged over the levels."""
    design, loadings = fit.design, fit.estimates.loadings[0].mean(axis=0)
    candidates = [
        (design.constructs[k], design.items[j], float(loadings[j, k]))
        for k, block in enumerate(design.blocks)
        if len(block) > FEWEST_AFTER_PRUNING
        and not design.mode_b[k]
        and k not in design.second_order
        for j in block
        if abs(loadings[j, k]) < threshold
    ]
    return min(candidates, key=lambda each: abs(each[2]), default=None)


def _pruning_notes(options: PathOptions, pruned: Sequence[tuple[str, str, float]]) -> list[str]:
    if not pruned:
        return []
    return [
        f"Removed {counted(len(pruned), 'indicator')} with a loading under {options.prune:g}: "
        f"{listing([item for _, item, _ in pruned])}. The same data chose the rest, so loadings, "
        "intervals and p-values are optimistic."
    ]


def _ratings(values: np.ndarray, items: list[str], options: PathOptions) -> np.ndarray | None:
    """Which items are rating scales. The published algorithm, exact and not robust, has none."""
    published = options.smoothing == 0 and not options.robust
    if not options.levels or not options.ratings or (published and options.ratings == "auto"):
        return None
    if not isinstance(options.ratings, tuple):
        return engine.rating_items(values)
    return np.isin(np.arange(len(items)), find_columns(options.ratings, items, "indicator"))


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
    return _fit(fitter.oriented_as(fit.estimates.weights[0, options.nearest_level()]))


def _grouping(
    table: pd.DataFrame, kept: np.ndarray, fit: Fit, notes: list[str]
) -> tuple[np.ndarray, list[str], bool]:
    """Each fitted row's group, the groups' names, and whether all are large enough to refit."""
    design, options = fit.design, fit.fitter.options
    column = table.iloc[kept, find_column(options.group, table.columns, "group column")]
    codes, found = as_labels(without_codes(column, options.codes))
    labels = [f"{label:.15g}" if isinstance(label, float) else str(label) for label in found]
    if not 2 <= len(labels) <= groups.MOST_GROUPS:
        raise InputError(
            f"The group column '{column.name}' has {counted(len(labels), 'distinct value')}. "
            f"Choose one with 2 to {groups.MOST_GROUPS} groups."
        )
    if options.check_codes and column.dtype.kind in "iuf":
        refuse_undeclared_codes(np.array(found, float)[codes[codes >= 0], None], [str(column.name)])
    sizes = np.bincount(codes[codes >= 0])
    smallest, needed = labels[sizes.argmin()], groups.rows_needed(design)
    if sizes.min() < 2:
        raise InputError(
            f"The group '{smallest}' of '{column.name}' has one row. Merge it with another, or "
            "empty that cell to leave it out of the comparison."
        )
    if (codes < 0).any():
        notes.append(
            f"The comparison leaves out {counted((codes < 0).sum(), 'row')} with no group."
        )
    if sizes.min() < needed:
        notes.append(
            f"Only scores are compared between groups: '{smallest}' has {sizes.min()} rows, and "
            f"comparing paths needs {needed} in each."
        )
        return codes, labels, False
    for code, label in enumerate(labels):
        refuse_constant(fit.fitter.values[codes == code], design.items, label)
    return codes, labels, True
