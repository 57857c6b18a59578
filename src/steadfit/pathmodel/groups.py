"""Comparing groups: their scores, their paths by permutation, and MICOM's test of invariance."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from steadfit.base.blocks import Pool
from steadfit.base.seeds import stream
from steadfit.pathmodel import intervals, resampling
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.fitting import Estimates, Fit, Fitter, Generators
from steadfit.pathmodel.intervals import Columns

MOST_GROUPS = 20
FEWEST_TO_REFIT = 20


@dataclass(frozen=True, eq=False)
class Comparison:
    """Columns by group or by pair of groups. Those from refitting are empty if it was skipped."""

    labels: list[str]
    pairs: list[tuple[int, int]]
    scores: list[Columns]
    score_tests: list[Columns]
    paths: list[Columns]
    differences: list[Columns]
    invariance: list[Columns]
    permutations: int = 0
    failed: int = 0


def rows_needed(design: Design) -> int:
    """The size of the smallest group that is refitted: twice the widest regression, or 20."""
    widths = [len(sources) for _, sources in design.equations.values()]
    widths += [len(block) for block, b in zip(design.blocks, design.mode_b, strict=True) if b]
    return max(FEWEST_TO_REFIT, 2 * max(widths))


def describe(scores: np.ndarray) -> Columns:
    """Scores are levels × rows × constructs, here and below."""
    lower, median, upper = np.quantile(scores, [0.25, 0.5, 0.75], axis=1)
    return {
        "n": np.full(median.shape, scores.shape[1]),
        "mean": scores.mean(axis=1),
        "sd": scores.std(axis=1, ddof=1),
        "lower_quartile": lower,
        "median": median,
        "upper_quartile": upper,
    }


def compare_scores(first: np.ndarray, second: np.ndarray, confidence: float) -> Columns:
    """Welch's test of the difference in means, Hedges' g, and the Mann–Whitney test."""
    m, n = first.shape[1], second.shape[1]
    a, b = first.var(axis=1, ddof=1), second.var(axis=1, ddof=1)
    difference = first.mean(axis=1) - second.mean(axis=1)
    variance = np.where(a + b > 1e-20, a / m + b / n, np.nan)
    freedom = variance**2 / ((a / m) ** 2 / (m - 1) + (b / n) ** 2 / (n - 1))
    half = stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(variance)
    pooled = np.sqrt(np.where(a + b > 1e-20, (m - 1) * a + (n - 1) * b, np.nan) / (m + n - 2))
    both = np.concatenate([first, second], axis=1)
    return {
        "difference": difference,
        "lower": difference - half,
        "upper": difference + half,
        "hedges_g": difference / pooled * (1 - 3 / (4 * (m + n) - 9)),
        "rank_p_value": np.apply_along_axis(_rank_test, 1, both, m),
        **intervals.verdict(
            2 * stdtr(freedom, -np.abs(difference) / np.sqrt(variance)), confidence
        ),
    }


def _rank_test(values: np.ndarray, m: int) -> float:
    """The first m values against the rest, by the normal law with ties and continuity allowed."""
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    total = len(values)
    ranks = (np.cumsum(sizes) - (sizes - 1) / 2)[codes] - (total + 1) / 2
    variance = m * (total - m) / (total * (total - 1)) * (ranks @ ranks)
    distance = max(abs(ranks[:m].sum()) - 0.5, 0)
    return 2 * ndtr(-distance / np.sqrt(variance)) if variance else np.nan


def compare(fit: Fit, codes: np.ndarray, labels: list[str], refit: bool, pool: Pool) -> Comparison:
    """`codes` gives each fitted row's group, or −1. Every group keeps the pooled orientation."""
    fitter, options = fit.fitter, fit.fitter.options
    members = [codes == g for g in range(len(labels))]
    pairs = list(combinations(range(len(labels)), 2))
    scores = fit.scores(fitter.values)
    described = [describe(scores[:, rows]) for rows in members]
    tests = [
        compare_scores(scores[:, members[g]], scores[:, members[h]], options.confidence)
        for g, h in pairs
    ]
    _add_holm(tests, options.confidence)
    if not refit:
        return Comparison(labels, pairs, described, tests, [], [], [])

    stages = len(members) + len(pairs)
    # Streams follow each group's first row, so that no result depends on the groups' names.
    keys = [1 + int(rows.argmax()) for rows in members]
    points, paths, replicates = [], [], []
    for g, rows in enumerate(members):
        own = fitter.on_rows(rows)
        generator = stream(options.seed, resampling.POINT, keys[g])
        points.append(own.fit(np.ones((1, rows.sum()), int), [generator]))
        paths.append({"estimate": resampling.where_usable(points[g], points[g].paths)[0]})
        if options.bootstrap:
            inference = resampling.bootstrap(own, points[g], pool.stage(g, stages), keys[g])
            paths[g] |= _without_tests_of_components(fit.design, inference.columns["paths"])
            replicates.append(inference.paths)

    count = options.permutations or (199 if options.tau else 999)
    Z = fit.scale.apply(fitter.values)
    differences, invariance, failed = [], [], 0
    for step, (g, h) in enumerate(pairs):
        rows = members[g] | members[h]
        pair = _Pair(fitter.on_rows(rows), np.corrcoef(Z[rows & fit.trusted].T), scores[:, rows])
        observed = pair.contrast(points[g], points[h], members[g][rows][None])
        work = partial(pair.permuted, min(members[g].sum(), members[h].sum()))
        key = (resampling.GROUPS, *sorted((keys[g], keys[h])))
        null = resampling.replicate(
            work, pair.fitter, count, key, pool.stage(len(members) + step, stages)
        )
        failed += int(np.isnan(null["paths"][..., 0]).any(axis=1).sum())
        p = {
            name: intervals.exceedance(np.abs(observed[name][0]), np.abs(null[name]))
            for name in ("paths", "mean", "variance")
        }
        differences.append({"difference": observed["paths"][0]})
        if replicates:
            differences[-1]["bootstrap_p_value"] = _overlap(replicates[g], replicates[h])
        differences[-1] |= intervals.verdict(p["paths"], options.confidence)
        invariance.append(
            {
                "correlation": observed["correlation"][0],
                "correlation_p_value": intervals.exceedance(
                    -observed["correlation"][0], -null["correlation"]
                ),
                "mean_difference": observed["mean"][0],
                "mean_p_value": p["mean"],
                "log_variance_ratio": observed["variance"][0],
                "variance_p_value": p["variance"],
            }
        )
        invariance[-1]["invariance"] = _grade(invariance[-1], options.confidence)
    _add_holm(differences, options.confidence)
    return Comparison(
        labels, pairs, described, tests, paths, differences, invariance, count, failed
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
        sizes = chosen.sum(axis=1, keepdims=True)
        mean, square = (np.tensordot(chosen / sizes, self.scores**k, (1, 1)) for k in (1, 2))
        variance = (square - mean**2) * (sizes / (sizes - 1))[..., None]
        return mean, np.where(variance > 1e-12, variance, np.nan)


def _without_tests_of_components(design: Design, columns: Columns) -> Columns:
    """A test against 0 means nothing for a path that joins a component."""
    written = np.arange(len(design.edges)) < len(design.written_edges)
    return {
        **{name: columns[name] for name in ("std_error", "lower", "upper")},
        "p_value": np.where(written, columns["p_value"], np.nan),
    }


def _overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Henseler's PLS-MGA, two-sided: how often one group's replicate exceeds the other's."""
    p_values = np.full(first.shape[1:], np.nan)
    for at in np.ndindex(p_values.shape):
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


def _add_holm(tests: list[Columns], confidence: float) -> None:
    """With three or more groups, judge significance by Holm's adjustment over the pairs."""
    if len(tests) > 1:
        p = np.stack([each["p_value"] for each in tests], axis=-1)
        order = np.argsort(p, axis=-1)
        steps = np.take_along_axis(p, order, -1) * np.arange(len(tests), 0, -1)
        np.put_along_axis(p, order, np.minimum(np.maximum.accumulate(steps, axis=-1), 1), -1)
        for j, each in enumerate(tests):
            del each["significant"]
            each["holm_p_value"], each["significant"] = intervals.verdict(
                p[..., j], confidence
            ).values()
