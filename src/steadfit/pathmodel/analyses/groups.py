"""Groups compared in their scores, their paths and their measurement."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.codebook import value_labels
from steadfit.base.errors import InputError
from steadfit.base.labels import as_labels
from steadfit.base.names import find_columns
from steadfit.base.section import Chart, Section
from steadfit.base.words import counted, joined
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.pathmodel import multigroup
from steadfit.pathmodel.codes import refuse_coded_group
from steadfit.pathmodel.data import refuse_constant
from steadfit.pathmodel.fitted import Fitted, Labels, arrows
from steadfit.pathmodel.fitting import Fit
from steadfit.pathmodel.multigroup import Comparison
from steadfit.pathmodel.preparation.phrases import is_no_answer, phrase
from steadfit.pathmodel.preparation.recoding import as_names
from steadfit.stats.intervals import Columns

CAPTIONS = {
    "group_scores": "Scores by group, from the model fitted to everyone.",
    "score_tests": "The group's mean score less the other's, with Welch's interval and test. The "
    "rank test is Mann and Whitney's.",
    "group_paths": "The model refitted within each group.",
    "group_differences": "The group's path less the other's, tested by permutation. The "
    "bootstrap p-value is that of PLS-MGA. Both are two-sided.",
    "invariance": "MICOM. Paths can be compared where invariance is at least partial: both "
    "groups' weights give the same composite. Full invariance adds equal means and "
    "variances.",
}


class Grouping(NamedTuple):
    """Each fitted row's group or −1, and whether all are large enough to refit."""

    name: str
    codes: np.ndarray
    labels: list[str]
    refit: bool
    notes: list[str]


def grouping(column: pd.Series, fit: Fit, chosen: Sequence[str] = ()) -> Grouping:
    """Unless they are `chosen`, groups too small to refit give way to two or more that are not."""
    design, options = fit.design, fit.fitter.options
    if options.n or not design.edges:
        raise InputError("Comparing groups needs a model with paths, and the respondents' rows.")
    is_coded = column.dtype.kind in "iuf" and not value_labels(column)
    names = as_names(column, options.codes, every=True)
    codes, found, respelt = as_labels(column.where(names.notna()) if is_coded else names)
    labels = [f"{label:.15g}" if isinstance(label, float) else str(label) for label in found]
    if options.check_codes and is_coded and not chosen:
        refuse_coded_group(np.array(found, float)[codes[codes >= 0]], str(column.name))
    sizes, needed = (
        np.bincount(codes[codes >= 0], minlength=len(labels)),
        multigroup.rows_needed(design),
    )
    if chosen:
        kept = list(dict.fromkeys(_places(chosen, labels, column)))
    else:
        answered = np.where([is_no_answer(phrase(label)) for label in labels], -1, sizes)
        least = next((size for size in (needed, 2) if (answered >= size).sum() > 1), 0)
        kept = np.flatnonzero(answered >= least * (len(labels) <= multigroup.MOST_GROUPS)).tolist()
    if not 2 <= len(kept) <= multigroup.MOST_GROUPS:
        raise InputError(
            f"The group column '{column.name}' has "
            f"{counted(len(kept), 'distinct value')}{' among `groups`' * bool(chosen)}. Choose "
            f"one with 2 to {multigroup.MOST_GROUPS} groups."
        )
    others = [f"'{labels[g]}' ({sizes[g]:,})" for g in range(len(labels)) if g not in kept]
    others += [f"{counted((codes < 0).sum(), 'row')} with no group"] * bool((codes < 0).any())
    notes = [*respelt, *[f"The comparison leaves out {joined(others)}."] * bool(others)]
    places = np.full(len(labels) + 1, -1)
    places[kept] = range(len(kept))
    codes, labels, sizes = places[codes], [labels[g] for g in kept], sizes[kept]
    smallest = labels[sizes.argmin()]
    if sizes.min() < 2:
        raise InputError(
            f"The group '{smallest}' of '{column.name}' has one row. Merge it with another, or "
            "empty that cell to leave it out of the comparison."
        )
    if sizes.min() < needed:
        notes.append(
            f"Only scores are compared between groups: '{smallest}' has {sizes.min()} rows, and "
            f"comparing paths needs {needed} in each."
        )
    else:
        for code, label in enumerate(labels):
            refuse_constant(fit.fitter.values[codes == code], design.items, label)
    return Grouping(str(column.name), codes, labels, sizes.min() >= needed, notes)


def _places(chosen: Sequence[str], labels: list[str], column: pd.Series) -> list[int]:
    """A group may be named by its label or by its code."""
    named = {f"{code:.15g}": label for code, label in value_labels(column).items()}
    wanted = (x if x in labels else x.removesuffix(".0") for x in chosen)
    return find_columns([x if x in labels else named.get(x, x) for x in wanted], labels, "group")


def section(fitted: Fitted, groups: Grouping, pool: Pool) -> Section:
    found = multigroup.compare(fitted.fit, groups.codes, groups.labels, groups.refit, pool)
    frames = _frames(fitted, found)
    central = {name: fitted.central(frame) for name, frame in frames.items()}
    methods = [f"Scores were compared between the groups of '{groups.name}' by Welch's test."]
    if found.permutations:
        methods.append(
            "Differences in paths and measurement invariance (MICOM; Henseler et al., 2016) were "
            f"tested by {found.permutations:,} permutations of group membership (seed "
            f"{fitted.options.seed})."
        )
    if len(found.pairs) > 1:
        methods.append("Differences were judged after Holm's adjustment over the pairs of groups.")
    caption = "Each group's median score, with a bar from its lower to its upper quartile."
    draw = partial(_draw, central["group_scores"])
    return Section(
        tables=fitted.tables(frames, CAPTIONS, _floors(fitted, found)),
        findings=list(map(fitted.at_central, _findings(central))),
        methods=methods,
        charts=[Chart("groups", "Scores by group", caption + fitted.where_drawn, draw)],
        notes=[*groups.notes, *_failures(found)],
    )


def _floors(fitted: Fitted, found: Comparison) -> dict[str, dict[str, float]]:
    permuted = 1 / (max(found.permutations - found.failed, 0) + 1)
    resampled = 2 / (max(fitted.options.bootstrap - found.failed_resamples, 1) + 1)
    differences = {"p_value": permuted, "bootstrap_p_value": resampled}
    return {
        "group_paths": {"p_value": resampled},
        "group_differences": differences | {"holm_p_value": min(len(found.pairs) * permuted, 1)},
        "invariance": {f"{x}_p_value": permuted for x in ("correlation", "mean", "variance")},
    }


def _failures(found: Comparison) -> Iterator[str]:
    if found.failed:
        yield f"Left out {counted(found.failed, 'permutation')} that failed to fit."
    if count := found.failed_resamples:
        yield f"Left out {counted(count, 'resample')} within groups that failed to fit."
    if any(np.isnan(each["estimate"]).any() for each in found.paths):
        yield "Where a group's paths are empty, its fit was collinear or did not converge."


def _frames(fitted: Fitted, found: Comparison) -> dict[str, pd.DataFrame]:
    singles = [{"group": label} for label in found.labels]
    pairs = [{"group": found.labels[g], "other_group": found.labels[h]} for g, h in found.pairs]
    constructs: Labels = {"construct": fitted.design.constructs}
    ends = fitted.ends(fitted.design.edges)

    def stacked(labels: Labels, groups: list[dict], parts: Sequence[Columns]) -> pd.DataFrame:
        spread = {name: np.repeat(values, len(groups)) for name, values in labels.items()}
        size = len(next(iter(labels.values())))
        return fitted.by_level(
            {name: values.tolist() for name, values in spread.items()}
            | {name: [each[name] for each in groups] * size for name in groups[0]},
            {name: np.stack([part[name] for part in parts], axis=-1) for name in parts[0]},
        )

    layouts = {
        "group_scores": (constructs, singles, found.scores),
        "score_tests": (constructs, pairs, found.score_tests),
        "group_paths": (ends, singles, found.paths),
        "group_differences": (ends, pairs, found.differences),
        "invariance": (constructs, pairs, found.invariance),
    }
    frames = {name: stacked(*layout) for name, layout in layouts.items() if layout[2]}
    for name in ("group_scores", "score_tests"):
        is_dummy = frames[name]["construct"].isin(list(fitted.design.model.dummies))
        frames[name] = frames[name][~is_dummy].reset_index(drop=True)
    if "invariance" in frames:
        frames["invariance"] = fitted.without_controls(frames["invariance"])
    return frames


def _findings(frames: dict[str, pd.DataFrame]) -> Iterator[str]:
    tests = frames["score_tests"]
    yield _between_groups("score", tests, tests["construct"], " SD")
    if (paths := frames.get("group_differences")) is not None:
        grades = frames["invariance"]
        unlike = joined(list(grades["construct"][grades["invariance"] == "none"].unique()))
        caution = (
            f" The groups measure {unlike} differently (MICOM), so compare those paths with care."
        )
        yield _between_groups("path", paths, arrows(paths), "") + (caution if unlike else "")


def _between_groups(noun: str, tests: pd.DataFrame, names: Iterable[str], unit: str) -> str:
    gaps = [
        f"{name} ({row.group} − {row.other_group} = {row.difference:.2f}{unit})"
        for name, row in zip(names, tests.itertuples(), strict=True)
        if row.significant
    ]
    if not gaps:
        return f"no {noun} differs significantly between the groups."
    noun += "s" if len(gaps) > 1 else ""
    return f"the groups differ significantly in the {noun} {joined(gaps)}."


def _draw(scores: pd.DataFrame) -> Figure:
    names = list(dict.fromkeys(scores["construct"]))
    groups = list(scores.groupby("group", sort=False))
    figure, axes = style.figure(height=min(9, 1.2 + len(names) * (0.15 + 0.1 * len(groups))))
    for place, (group, rows) in enumerate(groups):
        y = rows["construct"].map(names.index) + 0.6 * ((place + 0.5) / len(groups) - 0.5)
        colour, label = style.colour(place), f"{style.short(group)} (n = {rows['n'].iloc[0]})"
        axes.hlines(y, rows["lower_quartile"], rows["upper_quartile"], color=colour, linewidth=2)
        axes.plot(rows["median"], y, "osD^v"[place % 5], color=colour, markersize=5, label=label)
    style.reference_line(axes, x=0)
    style.name_rows(axes, names, 28)
    axes.set_xlabel("Score (SD)")
    style.legend(figure)
    return figure
