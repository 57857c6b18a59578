"""The bootstrap, its jackknife, and the test of second-order paths against independence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.seeds import stream
from steadfit.pathmodel import assessment, doubts
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.effects import Effects
from steadfit.pathmodel.fitting import Estimates, Fit, Fitter
from steadfit.stats import intervals
from steadfit.stats.folds import shuffled_folds
from steadfit.stats.intervals import Columns
from steadfit.stats.resampling import Generators, bootstrap_counts

# The first key of each kind of random stream.
POINT, BOOTSTRAP, JACKKNIFE, INDEPENDENCE, GROUPS, FOLDS = range(6)
FIT_TEST, NECESSITY, COPULA, TETRADS, SEGMENTS = range(6, 11)
MOST_JACKKNIFE_GROUPS = 400


@dataclass(frozen=True, eq=False)
class Inference:
    """`columns` holds each statistic's intervals and tests. `failed` counts resamples by level."""

    columns: dict[str, Columns]
    paths: np.ndarray
    failed: np.ndarray
    inadmissible: int
    permutations: int = 0


class Statistic(NamedTuple):
    """`values` gives arrays to be given intervals, by name, as resamples × levels × entries.

    A `one_sided` bound is also left uncorrected, as suits a statistic of absolute values.
    """

    values: Callable[[Estimates], Columns]
    one_sided: bool = False


def _coefficients(design: Design, estimates: Estimates) -> Columns:
    return {
        "paths": estimates.paths,
        "loadings": estimates.loadings[..., *design.entries],
        "weights": estimates.weights[..., *design.entries],
    }


def is_admissible(estimates: Estimates) -> np.ndarray:
    """Under consistent PLS: no loading or reliability above 1, and possible correlations."""
    loadings = np.abs(estimates.loadings).max(axis=(-2, -1))
    reliability = (estimates.attenuation.validity**2).max(axis=-1, keepdims=True)
    bounded = np.maximum(loadings, reliability) < 1 + 1e-9
    return bounded & assessment.is_positive(estimates.covariance)


def where_usable(estimates: Estimates, values: np.ndarray) -> np.ndarray:
    return np.where(estimates.usable[..., None], values, np.nan)


def _refit(
    fitter: Fitter, statistics: Sequence[Statistic], counts: np.ndarray, generators: Generators
) -> Columns:
    design, estimates = fitter.design, fitter.fit(counts, generators)
    found = {k: v for each in statistics for k, v in each.values(estimates).items()}
    found = {name: where_usable(estimates, values) for name, values in found.items()}
    if design.by_pls:
        found["inadmissible"] = estimates.usable & ~is_admissible(estimates)
    return found


def _resampled(
    fitter: Fitter, statistics: Sequence[Statistic], _: slice, generators: Generators
) -> Columns:
    return _refit(fitter, statistics, bootstrap_counts(len(fitter.values), generators), generators)


def _left_out(
    fitter: Fitter,
    statistics: Sequence[Statistic],
    group: np.ndarray,
    span: slice,
    generators: Generators,
) -> Columns:
    counts = (group != np.arange(span.start, span.stop)[:, None]).astype(int)
    return _refit(fitter, statistics, counts, generators)


def bootstrap(
    fitter: Fitter, point: Estimates, pool: Pool, named: Sequence[Statistic] = (), key: int = 0
) -> Inference:
    """Refit the whole model to each resample. `key` keeps the streams of groups apart."""
    options, statistics = fitter.options, [Statistic(partial(_coefficients, fitter.design)), *named]
    stages = 2 if options.interval == "bca" else 1
    work = partial(_resampled, fitter, statistics)
    drawn = fitter.replicate(work, options.bootstrap, (BOOTSTRAP, key), pool.stage(0, stages))
    jackknife: Columns = {}
    if options.interval == "bca":
        count = min(len(fitter.values), MOST_JACKKNIFE_GROUPS)
        group = shuffled_folds(len(fitter.values), count, stream(options.seed, JACKKNIFE))
        work = partial(_left_out, fitter, statistics, group)
        jackknife = fitter.replicate(work, count, (JACKKNIFE, key), pool.stage(1, stages))

    columns = {}
    for statistic in statistics:
        for name, (estimate,) in statistic.values(point).items():
            level, left_out = options.confidence, jackknife.get(name)
            if statistic.one_sided:
                level, left_out = 2 * level - 1, None
            columns[name] = intervals.summarise(estimate, drawn[name], level, left_out)
    if len(options.levels) > 1:
        for name in ("paths", "loadings"):
            columns[name] |= intervals.band(drawn[name], options.confidence)
    if len(options.levels) > 1 and fitter.design.edges:
        columns |= _across_levels(point.paths[0], drawn, jackknife, options.confidence)
    withheld = doubts.in_doubt(fitter.design, doubts.doubts(fitter.design, point))
    for name, mask in Effects.of(fitter).resting_on(withheld).items():
        if name in columns:
            columns[name] = doubts.without_verdict(columns[name], mask)
    failed = np.isnan(drawn["weights"][..., 0]).sum(axis=0)
    return Inference(columns, drawn["paths"], failed, int(np.sum(drawn.get("inadmissible", 0))))


def _across_levels(
    paths: np.ndarray, drawn: Columns, jackknife: Columns, confidence: float
) -> dict[str, Columns]:
    """Tests that a path is equal at two levels, and at all. One path at a time, to save memory."""
    difference = intervals.level_differences(paths)
    pairwise, overall = [], []
    for j in range(paths.shape[1]):
        replicates = intervals.level_differences(drawn["paths"][..., [j]])
        left_out = intervals.level_differences(jackknife["paths"][..., [j]]) if jackknife else None
        pairwise.append(intervals.summarise(difference[:, [j]], replicates, confidence, left_out))
        overall.append(intervals.equal_at_all_levels(difference[:, [j]], replicates, confidence))
    return {
        name: {key: np.concatenate([part[key] for part in parts], axis=-1) for key in parts[0]}
        for name, parts in (("level_differences", pairwise), ("level_tests", overall))
    }


def _shuffled(
    fitter: Fitter, block: list[int], at: int, _: slice, generators: Generators
) -> Columns:
    estimates = fitter.fit_shuffled(block, generators)
    return {"size": np.abs(where_usable(estimates, estimates.paths)[..., at])}


def infer(fit: Fit, pool: Pool, named: Sequence[Statistic]) -> Inference:
    """The bootstrap, in which a path that joins a component is tested against independence.

    A higher-order composite contains its components, so such a path is not 0 even if the component
    is unrelated to the rest. Its null distribution comes from shuffling the component's rows.
    """
    design, options = fit.design, fit.fitter.options
    joining = [
        pair
        for k in design.second_order
        if not design.corrected[k]
        for pair in zip(design.joining(k), design.components[k], strict=False)
    ]
    if not joining:
        return bootstrap(fit.fitter, fit.estimates, pool, named)
    inference = bootstrap(fit.fitter, fit.estimates, pool.stage(0, 2), named)
    usual = min(options.bootstrap, 999, max(199, options.bootstrap // len(joining)))
    count = options.permutations or usual
    cold = replace(fit.fitter, start={})  # the observed fit had no head start either
    paths, columns = fit.estimates.paths[0], inference.columns["paths"]
    null_value, p_value, t_value = np.zeros(paths.shape), columns["p_value"], columns["t_value"]
    for step, (at, part) in enumerate(joining):
        work = partial(_shuffled, cold, design.blocks[part], at)
        staged = pool.stage(1, 2).stage(step, len(joining))
        sizes = cold.replicate(work, count, (INDEPENDENCE, step), staged)["size"]
        null_value[:, at] = np.sign(paths[:, at]) * intervals.mean(sizes)
        p_value[:, at] = intervals.exceedance(np.abs(paths[:, at]), sizes)
        t_value[:, at] = np.nan
    tested = columns | intervals.verdict(p_value, options.confidence) | {"null_value": null_value}
    return replace(inference, columns=inference.columns | {"paths": tested}, permutations=count)
