"""Errors on held-out rows: the path model's, a linear regression's and the training mean's."""

import graphlib
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from steadfit.base.blocks import Pool, add_each
from steadfit.base.errors import InputError
from steadfit.base.matrix import spans
from steadfit.base.seeds import stream
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitters.least_squares import LeastSquaresFitter
from steadfit.pathmodel.fitting import products_of
from steadfit.pathmodel.moments import submatrix
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.resampling import FOLDS
from steadfit.stats import intervals, shape
from steadfit.stats.folds import shuffled_folds
from steadfit.stats.intervals import Columns, mean
from steadfit.stats.student import t_test


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Errors as predictors × rows × the targets' items, averaged over the repeats.

    `by_target` has each row's mean squared error over a target's items.
    """

    squared: np.ndarray
    absolute: np.ndarray
    by_target: dict[int, np.ndarray]
    weights: np.ndarray
    failed: int

    def by_item(self, errors: np.ndarray) -> np.ndarray:
        return np.stack([shape.moments(each, self.weights)["mean"] for each in errors])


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


def composite_fitter(fitted: Fitted, options: PathOptions) -> LeastSquaresFitter:
    """By least squares. A corrected fit too predicts with the composites of classical PLS."""
    fit = (fitted.least_squares or fitted).fit
    design, own = replace(fit.design, factors=(), by_pls=False), fit.fitter
    folding = {name: getattr(options, name) for name in ("folds", "repeats", "antecedents", "seed")}
    start = {} if fit.design.factors else own.start
    return LeastSquaresFitter(
        design, replace(own.options, **folding), own.values, None, own.weights, start
    )


def cross_validate(
    fitted: Fitted, options: PathOptions, pool: Pool, benchmarks: bool = True
) -> HeldOut:
    fitter = composite_fitter(fitted, options)
    order, trusted = in_causal_order(fitter.design), (fitted.least_squares or fitted).fit.trusted
    work = partial(_repeat, fitter, order, trusted, benchmarks)
    squared, absolute, count, failed = pool.map(work, range(options.repeats), add_each)
    count = np.where(count, count, np.nan)
    ends = np.cumsum([len(fitter.design.item_blocks[target]) for target in order])
    losses = (mean(block, axis=2) for block in np.split(squared / count, ends[:-1], axis=2))
    by_target = dict(zip(order, losses, strict=True))
    return HeldOut(squared / count, absolute / count, by_target, fitter.row_weights, failed)


def cvpat(
    losses: np.ndarray, benchmark: np.ndarray, weights: np.ndarray, confidence: float
) -> Columns:
    """A paired, two-sided t-test of each column of two sets of losses by row."""
    own, other, gap = (shape.moments(x, weights) for x in (losses, benchmark, losses - benchmark))
    used = np.isfinite(losses - benchmark) * weights[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        n = used.sum(axis=0) ** 2 / (used**2).sum(axis=0)
    error = gap["sd"] / np.sqrt(n)
    test = t_test(
        gap["mean"], np.where(error > 1e-9 * other["mean"], error, np.nan), n - 1, confidence
    )
    return {
        "loss": own["mean"],
        "benchmark_loss": other["mean"],
        "difference": gap["mean"],
        "t_value": test["t_value"],
        **intervals.verdict(test["p_value"], confidence),
    }


def _repeat(
    fitter: LeastSquaresFitter, order: list[int], trusted: np.ndarray, benchmarks: bool, repeat: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """One split into folds: the errors of the model and any benchmarks, by row and item."""
    design, options, values = fitter.design, fitter.options, fitter.values
    fold = shuffled_folds(len(values), options.folds, stream(options.seed, FOLDS, repeat))
    items = [j for target in order for j in design.item_blocks[target]]
    owners = [target for target in order for _ in design.item_blocks[target]]
    errors, failed = np.full((3 if benchmarks else 1, len(values), len(items)), np.nan), 0
    for span in spans(options.folds, fitter.batch_size):
        held = fold == np.arange(span.start, span.stop)[:, None]
        training = fitter.moments_of(~held & trusted)
        fits = fitter.from_moments(training)
        failed += int((~fits.usable).sum())
        usable, (R, W) = (
            np.flatnonzero(fits.usable).tolist(),
            (training.correlation, fits.item_weights[:, 0]),
        )
        if not usable:
            continue
        rows = [np.flatnonzero(held[b]) for b in usable]
        Z = [
            fitter.standardised(training, b, values[own])
            for b, own in zip(usable, rows, strict=True)
        ]
        at, own = np.repeat(usable, list(map(len, rows))), np.concatenate(rows)
        centres = np.zeros((len(W), 0))
        if design.products:
            centres = (training.shares[:, None] @ products_of(design, training.scores(W)))[:, 0]
        scores = np.vstack([z @ W[b] for b, z in zip(usable, Z, strict=True)])
        scores = _predict_scores(fitter, order, scores, fits.paths[at, 0], centres[at])
        predicted = [scores[:, owners] * (R @ W)[:, items, owners][at]]
        if benchmarks:
            slopes = _linear_slopes(fitter, order, R[usable])
            predicted += [np.vstack(list(map(np.matmul, Z, slopes))), 0 * predicted[0]]
        mean, sd = (each[:, items][at] for each in (training.mean, training.sd))
        errors[:, own] = values[:, items][own] - mean - sd * np.stack(predicted)
    known, errors = np.isfinite(errors).astype(int), np.nan_to_num(errors)
    return errors**2, np.abs(errors), known, failed


def _linear_slopes(fitter: LeastSquaresFitter, order: list[int], R: np.ndarray) -> np.ndarray:
    """Folds × items × the targets' items."""
    parts, inverses = [], {}
    for target in order:
        block, given = fitter.design.item_blocks[target], _predictor_items(fitter, order, target)
        if (key := tuple(given)) not in inverses:
            inverses[key] = np.linalg.pinv(submatrix(R, given), 1e-12, hermitian=True)
        parts.append(np.zeros((*R.shape[:2], len(block))))
        parts[-1][:, given] = inverses[key] @ submatrix(R, given, block)
    return np.concatenate(parts, axis=2)


def _predict_scores(
    fitter: LeastSquaresFitter,
    order: list[int],
    scores: np.ndarray,
    paths: np.ndarray,
    centres: np.ndarray,
) -> np.ndarray:
    """Each target from its causes' predictions ("earliest") or from their scores ("direct")."""
    design, predicted = fitter.design, scores.copy()
    causes = predicted if fitter.options.antecedents == "earliest" else scores
    for target in order:
        products = products_of(design, causes) - centres
        places, sources = design.equations[target]
        terms = np.hstack([causes, products])[:, sources] * paths[:, places]
        predicted[:, target] = terms.sum(axis=1)
    return predicted


def _predictor_items(fitter: LeastSquaresFitter, targets: list[int], target: int) -> list[int]:
    """What the linear benchmark sees: the items of all exogenous constructs, or of the causes."""
    design = fitter.design
    if fitter.options.antecedents == "earliest":
        sources = [source for source, _ in design.written_edges if source not in targets]
    else:
        sources = design.equations[target][1]
    return sorted({j for k in sources if k < len(design.constructs) for j in design.item_blocks[k]})


def in_causal_order(design: Design) -> list[int]:
    causes = {target: design.equations[target][1] for _, target in design.written_edges}
    return [k for k in graphlib.TopologicalSorter(causes).static_order() if k in causes]
