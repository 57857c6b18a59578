"""The correction for measurement error: what it changed, and where it leaves no verdict."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from steadfit.base.section import Section
from steadfit.base.words import joined
from steadfit.pathmodel.doubts import Doubt, Kind
from steadfit.pathmodel.fitted import Fitted, arrows
from steadfit.stats import intervals

WEAK, CLOSE = 0.7, 0.9
CAPTIONS = {
    "joint_paths": "The sum of the paths from constructs that are not distinct, which the data do "
    "determine. One that runs against the first is subtracted."
}


def section(fitted: Fitted) -> Section:
    if not fitted.design.by_blocks:
        return Section(findings=list(_beside_classic(fitted)))
    alike = [each for each in fitted.doubts if each.kind == Kind.NOT_DISTINCT]
    joint = _joint_paths(fitted, alike) if alike else pd.DataFrame()
    findings = [
        *_beside_classic(fitted),
        *_unmeasured(fitted),
        *_not_distinct(fitted, alike, joint),
    ]
    tables = fitted.tables({"joint_paths": joint}, CAPTIONS)
    return Section(tables, [*findings, *_cautions(fitted, alike)])


def _correlations(fitted: Fitted) -> np.ndarray:
    return fitted.fit.estimates.covariance[0, 0]


def _beside_classic(fitted: Fitted) -> Iterator[str]:
    if fitted.classic is None or not fitted.design.edges:
        return
    causes = ["leaves measurement error in the scores"] * bool(fitted.design.factors)
    if fitted.options.missing == "em" and np.isnan(fitted.fit.fitter.values).any():
        causes.append("fills missing cells by their means")
    if fitted.design.approach == "repeated" and fitted.design.factors:
        causes.append("gives a longer block more of a second-order score")
    paths = fitted.central(fitted.paths)
    gaps = (paths["estimate"] - paths["classic_estimate"]).abs().fillna(-1).to_numpy()
    example, row = "", paths.iloc[gaps.argmax()]
    if gaps.max() >= 0.01:
        name = arrows(paths)[gaps.argmax()]
        example = f", most for {name} ({row['classic_estimate']:.2f} against {row['estimate']:.2f})"
    yield fitted.at_central(
        f"the classic column differs{example}, as classical PLS {joined(causes)}."
    )


def _unmeasured(fitted: Fitted) -> Iterator[str]:
    def about(kind: Kind) -> list[list[int]]:
        return [each.about for each in fitted.doubts if each.kind == kind]

    if names := fitted.named(k for (k,) in about(Kind.NO_FACTOR)):
        yield (
            f"No common factor shows in the indicators of {joined(names)} (Bartlett's test), so "
            "those paths have no verdict."
        )
    for a, b in about(Kind.TWO_COMPONENTS):
        yield (
            f"Two components do not determine their paths. {joined(fitted.named((a, b)))} "
            f"correlate {np.clip(_correlations(fitted)[a, b], -1, 1):.2f}, corrected for error."
        )
    if names := fitted.named(k for (k,) in about(Kind.NOT_DETERMINED)):
        yield (
            f"The path to {joined(names, last='or')} is not determined, as the other components "
            "are not clearly related to each other."
        )


def _joint_paths(fitted: Fitted, alike: list[Doubt]) -> pd.DataFrame:
    design, P = fitted.design, _correlations(fitted)
    signs, names = np.zeros((len(design.edges), len(alike))), []
    for j, (_, places, about) in enumerate(alike):
        signs[places, j] = np.copysign(1, P[about[0], about])
        terms = zip(signs[places, j], fitted.named(about), strict=True)
        names.append(" ".join(f"{'+' if sign > 0 else '−'} {name}" for sign, name in terms)[2:])
    columns = {"estimate": fitted.fit.estimates.paths[0] @ signs}
    if fitted.inference:
        drawn = fitted.inference.paths @ signs
        columns |= intervals.summarise(columns["estimate"], drawn, fitted.options.confidence)
    targets = fitted.named(design.edges[each.places[0]][1] for each in alike)
    return fitted.by_level({"source": names, "target": targets}, columns)


def _not_distinct(fitted: Fitted, alike: list[Doubt], joint: pd.DataFrame) -> Iterator[str]:
    rows = fitted.central(joint).to_dict("records") if alike else []
    for doubt, row in zip(alike, rows, strict=True):
        interval = (
            f" ({row['lower']:.2f} to {row['upper']:.2f})" if pd.notna(row.get("lower")) else ""
        )
        yield (
            f"{joined(fitted.named(doubt.about))} are too alike to be told apart in "
            f"{fitted.options.n or fitted.fit.trusted.sum():,} rows, so their own paths to "
            f"{row['target']} have no verdict. Together they give "
            f"{row['estimate']:.2f}{interval}. Consider merging them."
        )


def _cautions(fitted: Fitted, alike: list[Doubt]) -> Iterator[str]:
    design, P = fitted.design, _correlations(fitted)
    reliability = fitted.fit.estimates.attenuation.validity[0] ** 2
    unmeasured = [each.about[0] for each in fitted.doubts if each.kind == Kind.NO_FACTOR]
    if weak := [k for k in design.linked if reliability[k] < WEAK and k not in unmeasured]:
        named = [f"{design.constructs[k]} ({reliability[k]:.2f})" for k in weak]
        yield f"The correction is uncertain for a reliability under {WEAK}: {joined(named)}."
    close = [
        " with ".join(fitted.named(pair))
        for pair in design.distinct_pairs
        if abs(P[pair]) > CLOSE and not any(set(pair) <= set(each.about) for each in alike)
    ]
    if close:
        yield f"Corrected correlations over {CLOSE} suggest a single construct: {joined(close)}."
