"""The Gaussian copula check: whether a predictor's score goes with its equation's error."""

from collections.abc import Iterator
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
from steadfit.pathmodel.engine.copula import fit_copulas
from steadfit.pathmodel.engine.equations import packed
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
    "endogeneity_tests": "Each predictor’s copula term, added to its equation with the others’ "
    "or alone, and the path beside it, on uncorrected scores. These paths never replace the "
    "model’s. The check needs normal residuals, which have a p-value of their own.",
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


class Copulas:
    """The variables are the regressors, a constant, and each suspect's copula term."""

    def __init__(
        self, Y: np.ndarray, weights: np.ndarray, ranks: dict[int, np.ndarray], tests: list[Test]
    ) -> None:
        n, constant = Y.shape
        self.Y = np.vstack([Y.T, np.ones((1 + len(ranks), n))])
        self.weights, self.ranks = weights, np.array([*ranks.values()], np.uint32)
        self.normal = ndtri(np.arange(1, 2 * n + 2) / (2 * n + 2))
        term = {k: at for at, k in enumerate(ranks, constant + 1)}
        self.predictors = [[*map(term.__getitem__, x.suspects), *x.sources] for x in tests]
        pairs = zip(tests, self.predictors, strict=True)
        self.equations = packed([[test.target, *own, constant] for test, own in pairs])
        places = [
            (e, at, len(x.suspects) + x.sources.index(k))
            for e, x in enumerate(tests)
            for at, k in enumerate(x.suspects)
        ]
        self.tests, self.terms, self.paths = np.transpose(places)

    def estimate(self) -> Columns:
        """For each test's suspects: the copula term, the path beside it, the term's VIF, and the
        p-value of the residuals' normality."""
        (slopes,) = self._slopes(Y := self.Y.copy(), np.ones((1, len(self.weights))))
        S = np.cov(Y, aweights=self.weights)
        vif = [assessment.variance_inflation(submatrix(S, own)) for own in self.predictors]
        fits = zip(self.equations, slopes, strict=True)
        residuals = (Y[x[1]] - beta[: x[0]] @ Y[x[2 : 2 + x[0]]] for x, beta in fits)
        normality = np.array([shape.anderson_darling(each)[1] for each in residuals])
        return {
            "residual_p_value": normality[self.tests],
            "term": slopes[self.tests, self.terms],
            "path": slopes[self.tests, self.paths],
            "vif": np.array([vif[e][at] for e, at in zip(self.tests, self.terms, strict=True)]),
        }

    def resampled(self, size: int, generator: np.random.Generator) -> Columns:
        slopes = self._slopes(self.Y.copy(), counts_together(len(self.weights), size, generator))
        return {"term": slopes[:, self.tests, self.terms]}

    def _slopes(self, Y: np.ndarray, counts: np.ndarray) -> np.ndarray:
        held = counts * self.weights
        held *= len(self.weights) / held.sum(axis=1, keepdims=True)
        return fit_copulas(Y, self.ranks, self.normal, self.equations, held)


def section(whole: Fitted, resamples: int, pool: Pool) -> Section:
    fitted = whole.by_least_squares
    design, options = fitted.design, fitted.options
    scores, answered = fitted.answered_scores(design.linked)
    scores, weights = scores[answered], fitted.fit.fitter.row_weights[answered]
    causes = [k for k in design.measured if any(k == source for source, _ in design.written_edges)]
    ranks = {k: np.unique(scores[:, k].round(10), return_inverse=True)[1] for k in causes}
    binary = [k for k in causes if ranks[k].max(initial=0) < 2]
    ranks = {k: each for k, each in ranks.items() if k not in binary}
    if not ranks or len(scores) < 8:
        raise InputError("The copula needs 8 rows, and a predictor with more than two values.")
    tests = list(_tests(fitted, list(ranks)))
    copulas = Copulas(np.hstack([scores, products_of(design, scores)]), weights, ranks, tests)
    point = copulas.estimate()
    drawn = replicate_together(
        copulas.resampled, resamples, len(scores), (options.seed, COPULA), pool
    )
    tested = intervals.summarise(point["term"], drawn["term"], options.confidence)
    shapes = _shapes(fitted, scores, list(ranks))
    labels = [(*fitted.named((k, x.target)), x.terms) for x in tests for k in x.suspects]
    frame = pd.DataFrame(labels, columns=["source", "target", "copula_terms"]).assign(
        path=point["path"],
        estimate=point["term"],
        std_error=tested["std_error"],
        p_value=tested["p_value"],
        vif=point["vif"],
        residual_p_value=point["residual_p_value"],
    )
    useless = (
        frame["source"].isin(shapes.loc[shapes["flag"].notna(), "construct"])
        | frame["p_value"].isna()
    )
    useless |= ~(frame["residual_p_value"] >= 0.05)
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
    frame = frame[frame["copula_terms"] == "all"]
    paths = {verdict: joined(arrows(rows)) for verdict, rows in frame.groupby("verdict")}
    if paths.keys() == {UNINFORMATIVE}:
        return (
            "The copula check of endogeneity is not informative: it needs a clearly non-normal "
            "predictor beside normal residuals."
        )
    sentences = {
        SUSPECT: (
            "The copula suggests endogeneity in {}, though skewed ratings or errors can mimic it."
        ),
        NOT_SHOWN: "The copula shows no endogeneity in {}, which does not rule it out.",
        UNINFORMATIVE: "It is not informative for {}.",
    }
    return " ".join(text.format(paths[kind]) for kind, text in sentences.items() if kind in paths)
