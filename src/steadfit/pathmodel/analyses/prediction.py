"""Out-of-sample prediction: PLSpredict against its two benchmarks, and the CVPAT test."""

import graphlib
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool, add_each
from steadfit.base.errors import InputError
from steadfit.base.section import Section
from steadfit.base.seeds import stream
from steadfit.base.table import flag
from steadfit.base.words import counted
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitters.least_squares import LeastSquaresFitter
from steadfit.pathmodel.moments import submatrix
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.resampling import FOLDS
from steadfit.stats import intervals
from steadfit.stats.folds import shuffled_folds
from steadfit.stats.intervals import Columns, mean
from steadfit.stats.student import t_test

BENCHMARKS = ("linear model", "indicator average")
CAPTIONS = {
    "prediction": "PLSpredict, by least squares: held-out errors in each indicator's units, "
    "beside a linear regression's. Q² above 0 beats the training mean.",
    "prediction_tests": "CVPAT: mean squared error on held-out rows against each benchmark's. A "
    "negative difference favours the path model.",
}


def check_predictable(design: Design, folds: int, n: int) -> None:
    if not design.written_edges:
        raise InputError("Cross-validation predicts along '~' paths, and this model has none.")
    if folds > n:
        raise InputError(f"`folds` is {folds:,}, but there are only {n:,} rows.")
    sources = {source for source, _ in design.written_edges}
    for _, target in design.written_edges:
        name = design.constructs[target]
        if name in design.model.components or sources.intersection(design.components[target]):
            raise InputError(
                f"'{name}' shares repeated indicators with its predictors, so it cannot be "
                "cross-validated. Leave out `folds`, or use the two-stage approach."
            )


def section(fitted: Fitted, options: PathOptions, pool: Pool) -> Section:
    """By least squares. A corrected fit too predicts with the composites of classical PLS."""
    fit = (fitted.least_squares or fitted).fit
    design = replace(fit.design, factors=(), by_pls=False)
    folding = {name: getattr(options, name) for name in ("folds", "repeats", "antecedents")}
    options = replace(fit.fitter.options, **folding)
    start = {} if fit.design.factors else fit.fitter.start
    fitter = LeastSquaresFitter(design, options, fit.fitter.values, start=start)
    order = _in_causal_order(design)
    errors, tests, failed = _cross_validate(fitter, order, fit.trusted, pool)
    pairs = [(design.constructs[k], design.items[j]) for k in order for j in design.item_blocks[k]]
    worse = errors["rmse"] > errors["linear_rmse"] * (1 + 1e-9)
    flags = flag(
        (errors["q_squared"] <= 0, "no better than the mean"), (worse, "linear model is better")
    )
    names = [*fitted.named(order), "(all)"]
    frames = {
        "prediction": pd.DataFrame(pairs, columns=["construct", "indicator"]).assign(
            **errors, flag=flags
        ),
        "prediction_tests": pd.DataFrame(
            {"construct": names * 2, "benchmark": np.repeat(BENCHMARKS, len(names))} | tests
        ),
    }
    finding = (
        "On held-out rows, the least-squares model beats the mean on "
        f"{(errors['q_squared'] > 0).sum()} of {counted(len(pairs), 'indicator')}, and a linear "
        f"regression on {(errors['rmse'] < errors['linear_rmse'] * (1 - 1e-9)).sum()}."
    )
    method = (
        f"Prediction from the {options.antecedents} antecedents was assessed by PLSpredict and "
        f"CVPAT, with {options.folds} folds and {counted(options.repeats, 'repeat')}"
        f"{', on the scores of classical PLS' * bool(fit.design.factors)}."
    )
    notes = [f"Left out {counted(failed, 'fold')} that failed to fit."] if failed else []
    return Section(fitted.tables(frames, CAPTIONS, floors={}), [finding], [method], notes=notes)


def _cross_validate(
    fitter: LeastSquaresFitter, order: list[int], trusted: np.ndarray, pool: Pool
) -> tuple[Columns, Columns, int]:
    """Each item's errors, averaged over the repeats; the tests; and the folds that failed."""
    design, options, work = fitter.design, fitter.options, partial(_repeat, fitter, order, trusted)
    squared, absolute, count, failed = pool.map(work, range(options.repeats), add_each)
    with np.errstate(invalid="ignore", divide="ignore"):
        squared, absolute = squared / count, absolute / count
        mse, mae = (mean(each, axis=1) for each in (squared, absolute))
        errors = {
            "q_squared": 1 - mse[0] / mse[2],
            "rmse": np.sqrt(mse[0]),
            "linear_rmse": np.sqrt(mse[1]),
            "mae": mae[0],
            "linear_mae": mae[1],
        }
        ends = np.cumsum([len(design.item_blocks[target]) for target in order])
        losses = [mean(block, axis=2) for block in np.split(squared, ends[:-1], axis=2)]
        by_row = np.stack([*losses, mean(np.stack(losses), axis=0)], axis=-1)
        return errors, _cvpat(by_row, options.confidence), failed


def _cvpat(losses: np.ndarray, confidence: float) -> Columns:
    """A paired t-test of each row's loss, the model's against a benchmark's. Two-sided."""
    gaps = losses[0] - losses[1:]
    n, gap = np.isfinite(gaps).sum(axis=1), mean(gaps, axis=1)
    error = np.sqrt(mean((gaps - gap[:, None]) ** 2, axis=1) / (n - 1))
    error = np.where(error > 1e-9 * mean(losses[1:], axis=1), error, np.nan)
    test = t_test(gap, error, n - 1, confidence)
    columns = {
        "loss": np.broadcast_to(mean(losses[0], axis=0), gap.shape),
        "benchmark_loss": mean(losses[1:], axis=1),
        "difference": gap,
        "t_value": test["t_value"],
        **intervals.verdict(test["p_value"], confidence),
    }
    return {name: values.ravel() for name, values in columns.items()}


def _repeat(
    fitter: LeastSquaresFitter, order: list[int], trusted: np.ndarray, repeat: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """One split into folds: the errors of the model and the benchmarks, by row and item."""
    design, options, values = fitter.design, fitter.options, fitter.values
    fold = shuffled_folds(len(values), options.folds, stream(options.seed, FOLDS, repeat))
    items = [j for target in order for j in design.item_blocks[target]]
    errors, failed = np.full((3, len(values), len(items)), np.nan), 0
    for f in range(options.folds):
        training = fitter.moments_of(((fold != f) & trusted)[None])
        fitted = fitter.from_moments(training)
        if not fitted.usable.all():
            failed += 1
            continue
        Z = fitter.scale(training).apply(values[fold == f])
        R, W = training.correlation[0], fitted.item_weights[0, 0]
        scores = _predict_scores(fitter, order, Z @ W, fitted.paths[0, 0], fitted.covariance[0, 0])
        by_model, by_regression = [], []
        for target in order:
            block, given = design.item_blocks[target], _predictor_items(fitter, order, target)
            by_model.append(np.outer(scores[:, target], R[block] @ W[:, target]))
            slopes = np.linalg.lstsq(submatrix(R, given), submatrix(R, given, block), rcond=1e-12)
            by_regression.append(Z[:, given] @ slopes[0])
        predicted = np.stack([np.hstack(by_model), np.hstack(by_regression), 0 * Z[:, items]])
        predicted = training.mean[0, items] + training.sd[0, items] * predicted
        errors[:, fold == f] = values[fold == f][:, items] - predicted
    known, errors = np.isfinite(errors).astype(int), np.nan_to_num(errors)
    return errors**2, np.abs(errors), known, failed


def _predict_scores(
    fitter: LeastSquaresFitter,
    order: list[int],
    scores: np.ndarray,
    paths: np.ndarray,
    C: np.ndarray,
) -> np.ndarray:
    """Each target from its causes' predictions ("earliest") or from their scores ("direct")."""
    design, predicted = fitter.design, scores.copy()
    causes = predicted if fitter.options.antecedents == "earliest" else scores
    for target in order:
        products = [causes[:, a] * causes[:, b] - C[a, b] for a, b in design.products]
        places, sources = design.equations[target]
        predicted[:, target] = np.column_stack([causes, *products])[:, sources] @ paths[places]
    return predicted


def _predictor_items(fitter: LeastSquaresFitter, targets: list[int], target: int) -> list[int]:
    """What the linear benchmark sees: the items of all exogenous constructs, or of the causes."""
    design = fitter.design
    if fitter.options.antecedents == "earliest":
        sources = [source for source, _ in design.written_edges if source not in targets]
    else:
        sources = design.equations[target][1]
    return sorted({j for k in sources if k < len(design.constructs) for j in design.item_blocks[k]})


def _in_causal_order(design: Design) -> list[int]:
    causes = {target: design.equations[target][1] for _, target in design.written_edges}
    return [k for k in graphlib.TopologicalSorter(causes).static_order() if k in causes]
