"""Sentences on how features were tested, which screenings and markers share."""

from collections.abc import Iterator

import numpy as np

from steadfit.base.words import counted, joined, listing
from steadfit.screening.design import Design
from steadfit.screening.evidence import Evidence


def sample(evidence: Evidence) -> str:
    """'60 rows', or '60 rows from 30 subjects, adjusted for ...'."""
    rows, names = evidence.problem.outcome.rows, evidence.problem.covariates.names
    subjects = evidence.problem.subjects(rows)
    owners = "" if subjects is None else f" from {counted(len(np.unique(subjects)), 'subject')}"
    adjusted = f", adjusted for {listing(names)}" if names else ""
    return f"{len(rows):,} rows{owners}{adjusted}"


def too_small(least: float, features: int, level: float) -> str | None:
    """Why a study with no discovery could hardly have had one."""
    if (needed := int(np.ceil(least * features / level))) <= 1:
        return None
    start = f"even a perfect feature has p = {least:.2g}"
    if needed > features:
        return f"The study is too small for any discovery: {start}."
    return (
        f"The study is too small for any discovery on its own: {start}, and {needed:,} features "
        "would have to reach that together."
    )


def unequal_depth(evidence: Evidence) -> Iterator[str]:
    if depth := evidence.depth:
        name = evidence.problem.outcome.name
        yield (
            f"The values look like counts, and their depth goes with '{name}' "
            f"({depth.ratio:.2g}-fold between medians), so discoveries are those at equal depth."
        )


def design_methods(evidence: Evidence) -> Iterator[str]:
    design, covariates = evidence.columns.scorer, evidence.problem.covariates
    if isinstance(design, Design):
        if design.arrays.averaged:
            yield "The ranks of a subject's rows with the same outcome were averaged."
        if design.within:
            yield "Outcomes were compared within subjects."
        if covariates.categorical:
            names = joined(list(covariates.categorical), 20)
            yield f"The test was adjusted for the levels of {names}."
        if covariates.continuous:
            names = joined(list(covariates.continuous), 20)
            yield f"The test was adjusted for {names} by quantile bins and regression."
    if depth := evidence.depth:
        restored = "were restored from their normalised values, and " * depth.scale.normalised
        yield (
            f"As depth went with the outcome, counts {restored}were thinned binomially to the "
            f"depths of the shallowest group (seed {depth.seed}) and normalised before testing."
        )
