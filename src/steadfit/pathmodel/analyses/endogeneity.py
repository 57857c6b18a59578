"""The Gaussian copula check: whether a predictor's score goes with its equation's error."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.section import Section
from steadfit.base.table import flag
from steadfit.base.words import joined, listing
from steadfit.pathmodel import assessment
from steadfit.pathmodel.fitted import Fitted, arrows
from steadfit.pathmodel.fitting import products_of
from steadfit.pathmodel.moments import submatrix
from steadfit.pathmodel.resampling import COPULA
from steadfit.stats import intervals, shape
from steadfit.stats.intervals import Columns
from steadfit.stats.resampling import counts_together, replicate_together

SKEWED, LARGE_SAMPLE = 2, 1000
UNINFORMATIVE, SUSPECT, NOT_SHOWN = "not informative", "suggests endogeneity", "none shown"
CAPTIONS = {
    "endogeneity_tests": "Each predictor’s copula term, added to its equation with the others’ or "
    "alone, and the path beside it, on uncorrected scores. These paths never replace the model’s.",
    "predictor_shapes": "The copula needs a clearly non-normal, nearly continuous predictor. It "
    f"is not informative if normality stands, or if |skewness| is under {SKEWED} in under "
    f"{LARGE_SAMPLE:,} rows.",
}


class Test(NamedTuple):
    """One equation, with the copula terms of some of its sources."""

    target: int
    sources: list[int]
    suspects: list[int]
    terms: str


@dataclass(frozen=True, eq=False)
class Copulas:
    """`Y` is regressors × rows. `ranks` places each suspect's score among its distinct values."""

    Y: np.ndarray
    weights: np.ndarray | None
    ranks: dict[int, np.ndarray]
    tests: list[Test]

    def resampled(self, size: int, generator: np.random.Generator) -> Columns:
        return {"term": self.fit(counts_together(self.Y.shape[1], size, generator))["term"]}

    def fit(self, counts: np.ndarray) -> Columns:
        """By resample: each test's copula terms, the paths beside them, and the terms' VIFs."""
        S = self._covariance(counts)
        place = {k: len(self.Y) + at for at, k in enumerate(self.ranks)}
        found: dict[str, list[np.ndarray]] = {"term": [], "path": [], "vif": []}
        for target, sources, suspects, _ in self.tests:
            columns = [*sources, *(place[k] for k in suspects)]
            beta, _ = assessment.regression(S, columns, target)
            found["term"].append(beta[:, len(sources) :])
            found["path"].append(beta[:, list(map(sources.index, suspects))])
            found["vif"].append(
                assessment.variance_inflation(submatrix(S[:1], columns))[:, len(sources) :]
            )
        return {name: np.hstack(parts) for name, parts in found.items()}

    def _covariance(self, counts: np.ndarray) -> np.ndarray:
        """Of the regressors and then each c = Φ⁻¹(mid-rank / (n + 1)), ranked anew."""
        (size, n), J = counts.shape, len(self.Y)
        held = counts if self.weights is None else counts * self.weights
        held = held * (n / held.sum(axis=1, keepdims=True))
        X = np.empty((size, J + len(self.ranks), n))
        X[:, :J] = self.Y
        for at, ranks in enumerate(self.ranks.values(), J):
            order = np.argsort(ranks)
            tied = np.add.reduceat(
                held[:, order], np.flatnonzero(np.diff(ranks[order], prepend=-1)), axis=1
            )
            X[:, at] = ndtri((tied.cumsum(axis=1) - tied / 2 + 0.5) / (n + 1))[:, ranks]
        weighted = X * (held / n)[:, None]
        means = weighted.sum(axis=2)
        return weighted @ X.mT - means[:, :, None] * means[:, None]


def section(whole: Fitted, resamples: int, pool: Pool) -> Section:
    fitted = whole.by_least_squares
    design, options = fitted.design, fitted.options
    scores, answered = fitted.answered_scores(design.linked)
    scores, weights = scores[answered], fitted.fit.fitter.weights
    causes = [k for k in design.measured if any(k == source for source, _ in design.written_edges)]
    ranks = {k: np.unique(scores[:, k].round(10), return_inverse=True)[1] for k in causes}
    binary = [k for k in causes if ranks[k].max(initial=0) < 2]
    ranks = {k: each for k, each in ranks.items() if k not in binary}
    if not ranks or len(scores) < 8:
        raise InputError("The copula needs 8 rows, and a predictor with more than two values.")
    Y = np.hstack([scores, products_of(design, scores)]).T.copy()
    copulas = Copulas(
        Y, None if weights is None else weights[answered], ranks, list(_tests(fitted, list(ranks)))
    )
    point = {name: each[0] for name, each in copulas.fit(np.ones((1, len(scores)))).items()}
    drawn = replicate_together(
        copulas.resampled, resamples, len(scores), (options.seed, COPULA), pool
    )
    tested = intervals.summarise(point["term"], drawn["term"], options.confidence)
    shapes = _shapes(fitted, scores, list(ranks))
    labels = [(*fitted.named((k, x.target)), x.terms) for x in copulas.tests for k in x.suspects]
    frame = pd.DataFrame(labels, columns=["source", "target", "terms"]).assign(
        path=point["path"],
        estimate=point["term"],
        std_error=tested["std_error"],
        p_value=tested["p_value"],
        vif=point["vif"],
    )
    useless = (
        frame["source"].isin(shapes.loc[shapes["flag"].notna(), "construct"])
        | frame["p_value"].isna()
    )
    frame["verdict"] = flag(
        (useless.to_numpy(), UNINFORMATIVE),
        (tested["significant"], SUSPECT),
        (~useless.to_numpy(), NOT_SHOWN),
    )
    method = (
        f"Endogeneity was probed by Gaussian copula terms (Park and Gupta, 2012) in {resamples:,} "
        "resamples, each ranked anew, where the predictor was non-normal enough (Becker et al., "
        "2022)."
    )
    floors = {"endogeneity_tests": {"p_value": 2 / (resamples + 1)}}
    tables = whole.tables(
        {"endogeneity_tests": frame, "predictor_shapes": shapes}, CAPTIONS, floors
    )
    notes = (
        [f"With two values, {listing(fitted.named(binary))} can have no copula term."]
        if binary
        else []
    )
    return Section(tables, [_finding(frame)], [method], notes=notes)


def _tests(fitted: Fitted, suspects: list[int]) -> Iterator[Test]:
    for target in sorted(fitted.design.written_targets):
        sources = fitted.design.equations[target][1]
        if own := [k for k in sources if k in suspects]:
            yield Test(target, sources, own, "all")
        for k in own if len(own) > 1 else ():
            yield Test(target, sources, [k], "alone")


def _shapes(fitted: Fitted, scores: np.ndarray, suspects: list[int]) -> pd.DataFrame:
    skewness = shape.moments(scores[:, suspects], np.ones(len(scores)))["skewness"]
    statistic, p_value = np.transpose([shape.anderson_darling(scores[:, k]) for k in suspects])
    mild = (np.abs(skewness) < SKEWED) & (len(scores) < LARGE_SAMPLE)
    flags = flag((p_value >= 0.05, "may be normal"), (mild, "too little skew for this n"))
    columns = {
        "skewness": skewness,
        "anderson_darling": statistic,
        "p_value": p_value,
        "flag": flags,
    }
    return pd.DataFrame({"construct": fitted.named(suspects)} | columns)


def _finding(frame: pd.DataFrame) -> str:
    frame = frame[frame["terms"] == "all"]
    paths = {verdict: joined(arrows(rows)) for verdict, rows in frame.groupby("verdict")}
    if paths.keys() == {UNINFORMATIVE}:
        return (
            "The copula check of endogeneity is not informative: no predictor is far enough from "
            "normal."
        )
    sentences = {
        SUSPECT: (
            "The copula suggests endogeneity in {}, though skewed ratings or errors can mimic it."
        ),
        NOT_SHOWN: "The copula shows no endogeneity in {}, which does not rule it out.",
        UNINFORMATIVE: "It is not informative for {}.",
    }
    return " ".join(text.format(paths[kind]) for kind, text in sentences.items() if kind in paths)
