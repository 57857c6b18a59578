"""`steadfit.markers`: each class against the rest."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool, Progress
from steadfit.base.options import documented
from steadfit.base.result import Result
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import counted, listing
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.screening import wording
from steadfit.screening.effects import about_fold_changes, class_means
from steadfit.screening.evidence import Evidence
from steadfit.screening.options import MarkerOptions, SelectionOptions
from steadfit.screening.outcomes.classes import Classes
from steadfit.screening.problem import classes_of, make_problem
from steadfit.screening.scale import Scale
from steadfit.screening.scoring import ClassScorer, Scorer
from steadfit.stats.multiple_testing import benjamini_hochberg

LEVEL = 0.05
NAMED, CLASSES_NAMED, MOST_DOTS = 3, 12, 36


class Markers(Result):
    """`measures` holds the table's numbers, each by feature and class."""

    title = "Markers"

    evidence: Evidence
    outcome: Classes
    measures: dict[str, np.ndarray]
    z: np.ndarray

    @cached_property
    def _order(self) -> np.ndarray:
        """For each class, the features from the most clearly higher to the most clearly lower."""
        found = self.measures["q_value"] <= LEVEL
        z = np.nan_to_num(self.z)
        return np.argsort(-(z + np.sign(z) * found * 1e6).T, axis=1)

    @cached_property
    def _names(self) -> np.ndarray:
        return np.array(self.evidence.problem.features.labels(), object)

    def _top(self, code: int, count: int) -> np.ndarray:
        top = self._order[code, :count]
        return top[(self.measures["q_value"][top, code] <= LEVEL) & (self.z[top, code] > 0)]

    def _frame(self, features: np.ndarray, codes: np.ndarray) -> pd.DataFrame:
        source, places = self.evidence.problem.features, features * self.z.shape[1] + codes
        return pd.DataFrame(
            {
                "class": np.array(list(map(str, self.outcome.classes)), object)[codes],
                "feature": self._names[features],
                **source.described(features),
                **{name: values.take(places) for name, values in self.measures.items()},
            },
            copy=False,
        )

    def sections(self) -> list[Section]:
        caption = (
            "Each class's top markers. A dot's area is the share of the class's rows that are not "
            "zero, and its shade is the class's mean, from the feature's least to its greatest."
        )
        chart = Chart("dots", "The top markers, by class", caption, partial(_draw_dots, self))
        return [
            Section(self._tables(), self._findings(), self._methods(), [chart], self._summary())
        ]

    def _tables(self) -> Iterator[Table]:
        caption = (
            "Each class against the rest, from the most clearly higher feature. AUC is the chance "
            f"that a row of the class has the higher value. "
            f"{about_fold_changes(self.evidence.scale)} "
            "The q-value is of the strict p-value, which allows for rare values in a small class"
            f"{' and is at equal depth' * bool(self.evidence.depth)}."
        )
        classes, width = self._order.shape
        yield Table(
            "markers", caption, self._frame(self._order.ravel(), np.arange(classes).repeat(width))
        )
        yield self._leaders(10)
        found = self.measures["q_value"] <= LEVEL
        counts = {"class": list(map(str, self.outcome.classes)), "n": self.outcome.sizes}
        counts |= {
            "markers_higher": (found & (self.z > 0)).sum(axis=0),
            "markers_lower": (found & (self.z < 0)).sum(axis=0),
        }
        caption = "Each class's rows, and its markers at a false discovery rate of 5%."
        yield Table("classes", caption, pd.DataFrame(counts))

    def _leaders(self, count: int) -> Table:
        top = self._order[:, :count]
        frame = self._frame(top.ravel(), np.arange(len(top)).repeat(top.shape[1]))
        shown = ["class", "feature", "symbol", "auc", "log2_fold_change", "p_value", "q_value"]
        return Table("top_markers", f"The first {top.shape[1]} of each class.", frame.filter(shown))

    def _summary(self) -> Iterator[Table]:
        yield self._leaders(max(1, 20 // len(self.outcome.classes)))

    def _findings(self) -> Iterator[str]:
        outcome, features = self.outcome, self.evidence.problem.features
        found = self.measures["q_value"] <= LEVEL
        yield (
            f"Of {counted(len(found), 'feature')}, {found.any(axis=1).sum():,} set some class of "
            f"'{outcome.name}' apart from the rest at a false discovery rate of 5%, in "
            f"{wording.sample(self.evidence)}."
        )
        for code, name in enumerate(outcome.classes[:CLASSES_NAMED]):
            if len(top := self._top(code, NAMED)):
                yield f"Higher in '{name}': {listing(features.shown(top))}."
        if not found.any():
            scorer = self.evidence.columns.scorer
            least = scorer.contrasts(outcome.contrasts(outcome.rows, outcome.groups)).strict.min()
            yield from filter(None, [wording.too_small(least, len(found), LEVEL)])
        yield from wording.unequal_depth(self.evidence)

    def _methods(self) -> Iterator[str]:
        plain = isinstance(self.evidence.columns.scorer, ClassScorer)
        test = "the Mann–Whitney test, corrected for ties" if plain else "an adjusted rank test"
        yield (
            f"We compared each of {len(self.outcome.classes)} classes with the rest on "
            f"{len(self.z):,} features in {len(self.outcome.rows):,} samples, by {test}."
        )
        yield from wording.design_methods(self.evidence)
        yield (
            "Q-values are false discovery rates (Benjamini and Hochberg, 1995) within each "
            "class, from p-values corrected for the skewness of the rank sum."
        )


@documented(MarkerOptions)
def markers(
    X: Any,
    y: Any,
    *,
    covariates: Any = None,
    subject: Any = None,
    slices: int | None = None,
    depth: bool | str = "auto",
    scale: str = "auto",
    seed: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Markers:
    """Test every column of X for each class of y against the rest. The rest is as for `screen`."""
    options, pool = MarkerOptions.among(locals()), Pool(n_jobs, client, progress)
    problem = make_problem(X, y, SelectionOptions(**vars(options)), covariates, subject)
    outcome = classes_of(problem, "markers need")
    evidence = Evidence(problem, problem.columns(outcome.rows), None, replace(pool, progress=None))
    scorer, shown = evidence.columns.scorer, evidence.shown
    blocks = shown.map(partial(_compare, scorer, outcome.groups, evidence.scale), pool)
    found = {name: np.vstack([block[name] for block in blocks]) for name in blocks[0]}
    if evidence.depth and shown.transform is None:
        blocks = evidence.at_equal_depth.map(partial(_test, scorer), evidence.pool)
        found["z"], found["strict_p_value"] = np.hstack(blocks)
    found["q_value"] = np.column_stack(list(map(benjamini_hochberg, found["strict_p_value"].T)))
    leading = ["auc", "log2_fold_change", "p_value", "strict_p_value", "q_value"]
    z = found.pop("z")
    measures = {name: found[name] for name in leading} | found
    return Markers(
        evidence=evidence,
        outcome=outcome,
        measures=measures,
        z=z,
        options=options,
        notes=problem.notes,
    )


def _compare(scorer: Scorer, labels: np.ndarray, scale: Scale, part: Any, _: Any) -> dict:
    found, means = scorer.contrasts(part), class_means(scorer, labels, scale, part)
    return {
        "z": found.z,
        "auc": (0.5 + found.slope).clip(0, 1),
        "log2_fold_change": means.log2_fold_change,
        "p_value": found.p_values,
        "strict_p_value": found.strict,
        "mean_in_class": means.inside,
        "mean_in_rest": means.outside,
        "nonzero_in_class": means.nonzero_inside,
        "nonzero_in_rest": means.nonzero_outside,
    }


def _test(scorer: Scorer, part: Any, _: Any) -> np.ndarray:
    found = scorer.contrasts(part)
    return np.stack([found.z, found.strict])


def _draw_dots(result: Markers) -> Figure:
    codes = result.outcome.largest(MOST_DOTS)
    features = pd.unique(result._order[codes, : min(max(1, MOST_DOTS // len(codes)), 8)].ravel())
    means, shares = (
        result.measures[x][np.ix_(features, codes)] for x in ("mean_in_class", "nonzero_in_class")
    )
    low, high = np.fmin.reduce(means, axis=1)[:, None], np.fmax.reduce(means, axis=1)[:, None]
    figure, axes = style.figure(height=2 + 0.22 * len(codes))
    x, y = np.indices(means.shape)
    shade = (means - low) / np.where(high > low, high - low, 1)
    look = {"cmap": "Blues", "vmin": 0, "vmax": 1, "edgecolors": style.GREY, "linewidths": 0.4}
    dots = axes.scatter(x.ravel(), y.ravel(), 70 * shares.ravel(), shade.ravel(), **look)
    figure.colorbar(dots, ticks=[0, 1], label="Mean", aspect=25).set_ticklabels(
        ["least", "greatest"]
    )
    style.name_rows(axes, [result.outcome.classes[code] for code in codes])
    names = result.evidence.problem.features.shown(features)
    axes.set_xticks(
        range(len(features)), [style.short(x, 16) for x in names], rotation=90, fontsize=8
    )
    axes.set_xlim(-0.7, len(features) - 0.3)
    axes.grid(False)
    return figure
