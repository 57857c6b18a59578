"""The paths, and the trends, on which the data can give no verdict."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.special import ndtr

from steadfit.pathmodel.assessment import sphericity
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.engine import attenuation
from steadfit.pathmodel.fitters.corrected import Attenuation
from steadfit.pathmodel.fitting import Estimates, Fit, Fitter
from steadfit.pathmodel.moments import submatrix
from steadfit.stats.intervals import Columns, verdict

LEVEL = 0.05
ALIKE = 0.5
"""Predictors that correlate less are not blamed when a small sample limits the correction."""


class Kind(StrEnum):
    NO_FACTOR = "no common factor"
    TWO_COMPONENTS = "only two components"
    NOT_DETERMINED = "not determined"
    NOT_DISTINCT = "not distinct"


class Doubt(NamedTuple):
    """`places` are the paths' positions, and `about` the constructs that are the cause."""

    kind: Kind
    places: list[int]
    about: list[int]


def doubts(design: Design, estimates: Estimates) -> list[Doubt]:
    found = estimates.attenuation
    if found is None or design.by_pls or not np.isfinite(found.S).all():
        return []
    return [*_unmeasured(design, found), *_not_distinct(design, found)]


def in_doubt(design: Design, found: list[Doubt]) -> np.ndarray:
    return np.isin(range(len(design.edges)), [at for each in found for at in each.places])


def rated_paths(fitter: Fitter) -> np.ndarray:
    """Those with no test of a trend, which the cut points of rating items would invent."""
    design = fitter.design

    def is_graded(source: int) -> bool:
        return any(
            fitter.is_rated(k) and fitter.two_values(k) is None for k in design.parts(source)
        )

    rated = [is_graded(source) or fitter.is_rated(target) for source, target in design.edges]
    return np.array(rated, bool) & (not fitter.options.classic)


def with_trend_tests(fit: Fit, columns: Columns, withheld: np.ndarray) -> Columns:
    """The bootstrap's tests across levels, or the fit's own where it has one, or none."""
    design, confidence = fit.design, fit.fitter.options.confidence
    z = np.array([fit.trend_z.get(at, np.nan) for at in range(len(design.edges))])
    own = {"largest_t": z, "t_value": z * np.nan} | verdict(2 * ndtr(-z), confidence)
    tested = {k: np.where(np.isnan(z), v, own.get(k, v)) for k, v in columns.items()}
    return without_verdict(tested, withheld)


def without_verdict(columns: Columns, withheld: np.ndarray) -> Columns:
    tests = {"t_value": np.nan, "largest_t": np.nan, "p_value": np.nan, "significant": False}
    return columns | {
        k: np.where(withheld, v, columns[k]) for k, v in tests.items() if k in columns
    }


def _unmeasured(design: Design, found: Attenuation) -> Iterator[Doubt]:
    n, R, C = found.n[0], found.R[0], found.S[0]
    for k in np.flatnonzero(design.corrected).tolist():
        parts, joining = design.components[k], design.joining(k)
        own = submatrix(C, parts) if parts else submatrix(R, design.blocks[k])
        if len(own) > 1 and not _are_related(own, n):
            places = [at for at, (s, t) in enumerate(design.edges) if k in (*design.parts(s), t)]
            yield Doubt(Kind.NO_FACTOR, places, [k])
        elif len(joining) == 2:
            yield Doubt(Kind.TWO_COMPONENTS, joining, parts)
        else:
            for at, part in zip(joining, parts, strict=False):
                if not _are_related(submatrix(C, [j for j in parts if j != part]), n):
                    yield Doubt(Kind.NOT_DETERMINED, [at], [part])


def _are_related(C: np.ndarray, n: float) -> bool:
    """By Bartlett's test of sphericity. With too few rows for it, they are taken to be."""
    return not sphericity(C, n)[2] >= LEVEL


def _not_distinct(design: Design, found: Attenuation) -> Iterator[Doubt]:
    """Predictors that full correction would make collinear, one group at a time."""
    P = found.corrected()[0][0]
    for target, (places, sources) in design.equations.items():
        left = list(sources) if target in design.written_targets else []
        while len(left) > 1 and attenuation.apart(found.S, found.E, left, found.n)[0] < 1 - 1e-9:
            S, E = submatrix(found.S[0], left), submatrix(found.E[0], left)
            sizes = np.abs(scipy.linalg.eigh(E, S + 1e-9 * np.eye(len(S)))[1][:, -1])
            first, second = (left[j] for j in np.argsort(-sizes)[:2])
            group = [k for k, size in zip(left, sizes, strict=True) if size > sizes.max() / 2]
            group = [k for k in left if k in (first, second, *group)]
            if not abs(P[first, second]) < ALIKE:
                yield Doubt(Kind.NOT_DISTINCT, [places[sources.index(k)] for k in group], group)
            left.remove(first)
