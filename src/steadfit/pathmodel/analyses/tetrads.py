"""Confirmatory tetrad analysis: whether one factor could give a block's covariances."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from steadfit.base.blocks import Pool
from steadfit.base.section import Section
from steadfit.base.words import joined, listing
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.fitters.least_squares import LeastSquaresFitter
from steadfit.pathmodel.moments import Moments
from steadfit.pathmodel.resampling import TETRADS
from steadfit.stats import intervals
from steadfit.stats.intervals import Columns
from steadfit.stats.resampling import counts_together, replicate_together

FEWEST_ITEMS = 4
CAPTIONS = {
    "tetrad_blocks": "One tetrad that does not vanish rejects a single common factor. That does "
    "not prove a block formative, and with this test’s low power, passing does not prove it "
    "reflective.",
    "tetrad_tests": "Each independent tetrad s(g,h) s(i,j) − s(g,i) s(h,j) of the items’ "
    "covariances. Intervals and p-values have Bonferroni’s adjustment within the block.",
}


def independent_tetrads(block: list[int]) -> list[tuple[int, int, int, int]]:
    """The k(k − 3)/2 from which all the others follow."""
    a, b, c, *rest = block
    found = [each for m in rest for each in ((a, b, c, m), (a, b, m, c))]
    return found + [(a, b, i, j) for i, j in combinations(rest, 2)]


@dataclass(frozen=True, eq=False)
class Tetrads:
    fitter: LeastSquaresFitter
    items: np.ndarray

    def values(self, given: Moments) -> np.ndarray:
        """With the divisor n − 1."""
        (g, h, i, j), R, n = self.items.T, given.correlation, given.size[:, None]
        units = given.sd[:, self.items].prod(axis=-1) * (n / (n - 1)) ** 2
        return (R[:, g, h] * R[:, i, j] - R[:, g, i] * R[:, h, j]) * units

    def resampled(self, size: int, generator: np.random.Generator) -> Columns:
        counts = counts_together(len(self.fitter.values), size, generator)
        return {"tetrads": self.values(self.fitter.resampled(counts, [generator] * size))}


def section(whole: Fitted, resamples: int, pool: Pool) -> Section:
    fitted = whole.by_least_squares
    design, options, fitter = fitted.design, fitted.options, fitted.fit.trusted_fitter
    blocks = {k: design.blocks[k] for k in design.first_order if len(design.blocks[k]) > 1}
    short = fitted.named(k for k, block in blocks.items() if len(block) < FEWEST_ITEMS)
    found = {k: independent_tetrads(x) for k, x in blocks.items() if len(x) >= FEWEST_ITEMS}
    if not found:
        return Section(
            findings=[f"No tetrads are tested, since no block has {FEWEST_ITEMS} items."]
        )
    tetrads, sizes = (
        Tetrads(fitter, np.concatenate([*found.values()])),
        list(map(len, found.values())),
    )
    (estimate,), cells = (
        tetrads.values(fitter.whole),
        max(len(fitter.values), len(design.items) ** 2 // 4),
    )
    drawn = replicate_together(tetrads.resampled, resamples, cells, (options.seed, TETRADS), pool)
    error, tests = intervals.standard_error(drawn["tetrads"]), np.repeat(sizes, sizes)
    margin = error * ndtri(1 - (1 - options.confidence) / (2 * tests))
    p_value = np.minimum(2 * ndtr(-np.abs(estimate) / error) * tests, 1)
    frame = pd.DataFrame(
        {
            "construct": np.repeat(fitted.named(found), sizes),
            "indicators": [", ".join(design.items[j] for j in each) for each in tetrads.items],
            "estimate": estimate,
            "std_error": error,
            "lower": estimate - margin,
            "upper": estimate + margin,
            **intervals.verdict(p_value, options.confidence),
        }
    )
    summary = frame.groupby("construct", sort=False, as_index=False).agg(
        tetrads=("estimate", "size"),
        not_vanishing=("significant", "sum"),
        p_value=("p_value", "min"),
        significant=("significant", "any"),
    )
    rejected = summary.loc[summary["significant"], "construct"].tolist()
    passed = summary.loc[~summary["significant"], "construct"].tolist()
    findings = [f"Tetrads reject a single common factor for {joined(rejected)}."] * bool(rejected)
    findings += [f"Tetrads do not reject a single common factor for {joined(passed)}."] * bool(
        passed
    )
    method = (
        f"Blocks of {FEWEST_ITEMS} or more items had a tetrad analysis (Gudergan et al., 2008), "
        f"with normal intervals from {resamples:,} resamples and Bonferroni’s adjustment."
    )
    notes = (
        [f"Tetrads need {FEWEST_ITEMS} items, so {listing(short)} had no test."] if short else []
    )
    tables = whole.tables({"tetrad_blocks": summary, "tetrad_tests": frame}, CAPTIONS, floors={})
    return Section(tables, findings, [method], notes=notes)
