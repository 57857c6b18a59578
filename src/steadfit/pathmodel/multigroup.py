"""Comparing groups: their scores, their paths by permutation, and MICOM's test of invariance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from steadfit.base.blocks import Pool
from steadfit.base.seeds import stream
from steadfit.pathmodel import resampling
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.fitting import Estimates, Fit, Fitter
from steadfit.stats import intervals
from steadfit.stats.intervals import Columns
from steadfit.stats.multiple_testing import holm
from steadfit.stats.resampling import Generators
from steadfit.stats.two_samples import compare_means, describe

MOST_GROUPS = 20
FEWEST_TO_REFIT = 20


@dataclass(frozen=True, eq=False)
class Comparison:
    """Columns by group or by pair of groups. Those from refitting are empty if it was skipped."""

    labels: list[str]
    pairs: list[tuple[int, int]]
    scores: list[Columns]
    score_tests: list[Columns]
    paths: Sequence[Columns] = ()
    differences: Sequence[Columns] = ()
    invariance: Sequence[Columns] = ()
    permutations: int = 0
    failed: int = 0
    failed_resamples: int = 0


def rows_needed(design: Design) -> int:
    """The size of the smallest group that is refitted: twice the widest regression, or 20."""
    widths = [len(sources) for _, sources in design.equations.values()]
    widths += [len(block) for block, b in zip(design.blocks, design.regressed, strict=True) if b]
    return max(FEWEST_TO_REFIT, 2 * max(widths))


def compare(fit: Fit, codes: np.ndarray, labels: list[str], refit: bool, pool: Pool) -> Comparison:
    """`codes` gives each fitted row's group, or −1. Every group keeps the pooled orientation."""
    options, scores = fit.fitter.options, fit.scores(fit.fitter.values)
    members = [codes == g for g in range(len(labels))]
    pairs = list(combinations(range(len(labels)), 2))
    own = [scores[:, rows] for rows in members]
    weights = [fit.fitter.on_rows(rows).weights for rows in members]
    tests = [
        compare_means(own[g], own[h], options.confidence, (weights[g], weights[h]))
        for g, h in pairs
    ]
    _add_holm(tests, options.confidence)
    found = Comparison(labels, pairs, list(map(describe, own, weights)), tests)
    if not refit:
        return found

    stages = [pool.stage(k, len(members) + len(pairs)) for k in range(len(members) + len(pairs))]
    fitted = [_Group.of(fit.fitter, rows, stages.pop(0)) for rows in members]
    count = options.permutations or (199 if options.levels else 999)
    differences, invariance, failed = zip(
        *(_test_pair(fit, scores, fitted[g], fitted[h], count, stages.pop(0)) for g, h in pairs),
        strict=True,
    )
    _add_holm(differences, options.confidence)
    return replace(
        found,
        paths=[group.paths(fit.design) for group in fitted],
        differences=differences,
        invariance=invariance,
        permutations=count,
        failed=sum(failed),
        failed_resamples=sum(int(g.inference.failed.max()) for g in fitted if g.inference),
    )


@dataclass(frozen=True, eq=False)
class _Group:
    """One group's own fit. Its streams follow its first row, so that its name changes nothing."""

    rows: np.ndarray
    key: int
    point: Estimates
    inference: resampling.Inference | None

    @classmethod
    def of(cls, pooled: Fitter, rows: np.ndarray, pool: Pool) -> "_Group":
        fitter, options, key = pooled.on_rows(rows), pooled.options, 1 + int(rows.argmax())
        generator = stream(options.seed, resampling.POINT, key)
        point = fitter.fit(np.ones((1, rows.sum()), int), [generator])
        point = replace(point, paths=resampling.where_usable(point, point.paths))
        inference = (
            resampling.bootstrap(fitter, point, pool, key=key) if options.bootstrap else None
        )
        return cls(rows, key, point, inference)

    def paths(self, design: Design) -> Columns:
        """A path that joins a component gets no p-value, since it is never 0."""
        columns = {"estimate": self.point.paths[0]}
        if self.inference:
            tests = self.inference.columns["paths"]
            columns |= {name: tests[name] for name in ("std_error", "lower", "upper")}
            written = np.arange(len(design.edges)) < len(design.written_edges)
            columns["p_value"] = np.where(written, tests["p_value"], np.nan)
        return columns


def _test_pair(
    fit: Fit, scores: np.ndarray, first: _Group, second: _Group, count: int, pool: Pool
) -> tuple[Columns, Columns, int]:
    """Differences in paths, MICOM, and the number of permutations that failed."""
    confidence, rows = fit.fitter.options.confidence, first.rows | second.rows
    Z = fit.scale.apply(fit.fitter.values[rows & fit.trusted])
    S = np.cov(Z.T, aweights=fit.fitter.row_weights[rows & fit.trusted])
    pair = _Pair(
        fit.fitter.on_rows(rows), S / np.sqrt(np.outer(np.diag(S), np.diag(S))), scores[:, rows]
    )
    observed = pair.contrast(first.point, second.point, first.rows[rows][None])
    paths, correlation, mean, variance = (each[0] for each in observed.values())
    work = partial(pair.permuted, min(first.rows.sum(), second.rows.sum()))
    key = (resampling.GROUPS, *sorted((first.key, second.key)))
    null = pair.fitter.replicate(work, count, key, pool)

    def two_sided(name: str) -> np.ndarray:
        return intervals.exceedance(np.abs(observed[name][0]), np.abs(null[name]))

    differences = {"difference": paths}
    if first.inference and second.inference:
        differences["bootstrap_p_value"] = _overlap(
            paths, first.inference.paths, second.inference.paths
        )
    micom = {
        "correlation": correlation,
        "correlation_p_value": intervals.exceedance(-correlation, -null["correlation"]),
        "mean_difference": mean,
        "mean_p_value": two_sided("mean"),
        "log_variance_ratio": variance,
        "variance_p_value": two_sided("variance"),
    }
    return (
        differences | intervals.verdict(two_sided("paths"), confidence),
        micom | {"invariance": _grade(micom, confidence)},
        int(np.isnan(null["paths"]).any(axis=(1, 2)).sum()),
    )


@dataclass(frozen=True, eq=False)
class _Pair:
    """Two groups' rows together, with their items' correlations R and their pooled scores."""

    fitter: Fitter
    R: np.ndarray
    scores: np.ndarray

    def permuted(self, size: int, _: slice, generators: Generators) -> Columns:
        n = len(self.fitter.values)
        chosen = np.stack([each.permutation(n) < size for each in generators])
        first, second = (self.fitter.fit(c.astype(int), generators) for c in (chosen, ~chosen))
        return self.contrast(first, second, chosen)

    def contrast(self, first: Estimates, second: Estimates, chosen: np.ndarray) -> Columns:
        """The difference in paths, and MICOM's cor(Z w₁, Z w₂), mean gap and log variance ratio."""
        V, W = first.item_weights, second.item_weights
        RV, RW = self.R @ V, self.R @ W
        vv, vw, ww = ((a * b).sum(axis=-2) for a, b in ((V, RV), (V, RW), (W, RW)))
        (m1, v1), (m2, v2) = map(self._mean_and_variance, (chosen, ~chosen))
        contrasts = {
            "paths": first.paths - second.paths,
            "correlation": vw / np.sqrt(vv * ww),
            "mean": m1 - m2,
            "variance": np.log(v1 / v2),
        }
        usable = (first.usable & second.usable)[..., None]
        return {name: np.where(usable, values, np.nan) for name, values in contrasts.items()}

    def _mean_and_variance(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shares = chosen * self.fitter.row_weights
        shares /= shares.sum(axis=1, keepdims=True)
        mean, square = (np.tensordot(shares, self.scores**k, (1, 1)) for k in (1, 2))
        variance = (square - mean**2) / (1 - (shares**2).sum(axis=1))[:, None, None]
        return mean, np.where(variance > 1e-12, variance, np.nan)


def _overlap(difference: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Henseler's PLS-MGA, two-sided: how often one group's recentred replicate is the larger."""
    first, second = first - intervals.mean(first) + difference, second - intervals.mean(second)
    p_values = np.full(difference.shape, np.nan)
    for at in np.ndindex(difference.shape):
        a, b = (np.sort(x[np.isfinite(x)]) for x in (first[:, *at], second[:, *at]))
        if a.size and b.size:
            share = np.searchsorted(a, b).mean() / a.size
            p_values[at] = max(2 * min(share, 1 - share), 2 / (min(a.size, b.size) + 1))
    return p_values


def _grade(micom: Columns, confidence: float) -> np.ndarray:
    """Partial invariance needs the same composite; full needs equal means and variances too."""
    composite, mean, variance = (
        intervals.verdict(micom[f"{name}_p_value"], confidence)["significant"]
        for name in ("correlation", "mean", "variance")
    )
    unknown = np.isnan(micom["correlation_p_value"])
    return np.select([unknown, composite, mean | variance], ["unknown", "none", "partial"], "full")


def _add_holm(tests: Sequence[Columns], confidence: float) -> None:
    """With three or more groups, judge significance by Holm's adjustment over the pairs."""
    if len(tests) > 1:
        p = holm(np.stack([each["p_value"] for each in tests], axis=-1))
        for j, each in enumerate(tests):
            del each["significant"]
            adjusted = intervals.verdict(p[..., j], confidence)
            each["holm_p_value"], each["significant"] = adjusted.values()
