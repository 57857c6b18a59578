"""Classes, and a continuous target cut into them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers
from steadfit.base.errors import InputError
from steadfit.base.labels import Labels, is_declared
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import listing
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.screening.effects import about_fold_changes, class_means
from steadfit.screening.outcomes.outcome import Outcome, direction_codes
from steadfit.screening.passes import Columns
from steadfit.screening.scale import Scale
from steadfit.screening.scoring import Scorer

PANELS, CLASSES_DRAWN = 6, 8
MOST_MEANS_BESIDE, MOST_SUMMARISED = 4, 50


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """`labels` holds each row's place in `classes`, or −1 if it has none."""

    labels: np.ndarray
    classes: list[Any]
    respelt: tuple[str, ...] = ()

    noun = "class"

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.labels >= 0)

    @property
    def words(self) -> tuple[str, str, str]:
        return f"{len(self.classes)} classes", "differ", "between the classes"

    @property
    def titles(self) -> list[str]:
        """The classes as words: a bare number follows the target's name."""
        return [
            x
            if isinstance(x, str)
            else f"{self.name} {x:.15g}"
            if isinstance(x, float)
            else f"{self.name} {x}"
            for x in self.classes
        ]

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels + 1)[1:]

    def largest(self, count: int) -> np.ndarray:
        """The codes of so many of the largest classes, in order."""
        return np.sort(np.argsort(-self.sizes, kind="stable")[:count])

    @property
    def lone(self) -> list[Any]:
        """The classes of one row."""
        return [self.classes[code] for code in np.flatnonzero(self.sizes == 1)]

    @property
    def notes(self) -> list[str]:
        check = f"Only one row has the class {listing(self.lone)}. Check it for a typing error."
        return [*self.respelt, check] if self.lone else [*self.respelt]

    @property
    def groups(self) -> np.ndarray:
        return self.labels[self.rows]

    def identities(self, rows: np.ndarray) -> np.ndarray:
        return self.labels[rows]

    def contrasts(self, rows: np.ndarray, strata: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes))[self.labels[rows]]

    def effects(self, scorer: Scorer, scale: Scale, part: Any) -> dict[str, Any]:
        """Of the later of two classes, or else of the class that stands out most."""
        found, means = scorer.contrasts(part), class_means(scorer, self.groups, scale, part)
        lead = np.nan_to_num(np.abs(found.z)).argmax(axis=1)
        at = np.arange(len(lead)), np.ones_like(lead) if len(self.classes) == 2 else lead
        words = np.array([[f"lower in {x}", None, f"higher in {x}"] for x in self.titles], object)
        columns = {
            "direction": words[at[1], direction_codes(found.slope[at])],
            "auc": (0.5 + found.slope[at]).clip(0, 1),
        }
        if scale.ratios:
            columns["log2_fold_change"] = means.log2_fold_change[at]
        if len(self.classes) <= MOST_MEANS_BESIDE:
            return columns | {f"mean ({x})": means.inside[:, k] for k, x in enumerate(self.classes)}
        return columns | {"mean_in_class": means.inside[at], "mean_in_rest": means.outside[at]}

    def about_effects(self, scale: Scale, adjusted: bool) -> str:
        text = (
            "The direction names a class, which the effects compare with the rest. AUC is the "
            f"chance that a row of that class has the higher value. {about_fold_changes(scale)}"
        )
        return text + " The effects are adjusted; the class means are not." * adjusted

    def section(self, columns: Columns, kept: dict[int, str]) -> Section:
        caption = (
            "The share of each class at or below each value, with no adjustment. "
            "A feature found by conditioning may show no difference here."
        )
        if len(self.classes) > CLASSES_DRAWN:
            caption += f" The {CLASSES_DRAWN} largest classes are drawn."
        draw = partial(_draw_distributions, self, columns, kept)
        chart = Chart("distributions", "The top features, by class", caption, draw)
        return Section(self._tables(columns, kept), charts=[chart] if kept else [])

    def _tables(self, columns: Columns, kept: dict[int, str]) -> Iterator[Table]:
        names = list(map(str, self.classes))
        sizes = pd.DataFrame({"class": names, "n": self.sizes})
        yield Table("classes", "The number of rows in each class.", sizes)
        if top := list(kept)[:MOST_SUMMARISED]:
            values = pd.DataFrame(columns.take(np.array(top))).replace([np.inf, -np.inf], np.nan)
            by_class = values.groupby(self.groups)
            parts = {"n": by_class.count(), "mean": by_class.mean(), "sd": by_class.std()}
            quartiles = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}
            parts |= {name: by_class.quantile(share) for name, share in quartiles.items()}
            keys = {
                "feature": np.repeat([kept[j] for j in top], len(names)),
                "class": names * len(top),
            }
            frame = pd.DataFrame(keys | {name: x.to_numpy().T.ravel() for name, x in parts.items()})
            yield Table("class_summaries", f"The top {len(top)} features in each class.", frame)


class Slices(Classes):
    def section(self, columns: Columns, kept: dict[int, str]) -> Section:
        method = "The classes were slices of the target, cut at its quantiles."
        return replace(super().section(columns, kept), methods=[method])


def as_classes(target: pd.Series, labelled: Labels) -> Classes:
    labels, classes, _ = labelled
    if len(classes) < 2:
        found = f"only one class, {listing(classes)}" if classes else "no values"
        raise InputError(f"The target '{target.name}' has {found}. Screening needs two or more.")
    if not is_declared(target) and np.bincount(labels + 1)[1:].max() == 1:
        raise InputError(f"The target '{target.name}' differs in every row, so it has no classes.")
    return Classes(str(target.name), *labelled)


def as_slices(target: pd.Series, slices: int) -> Slices:
    """Cut at the quantiles. Equal values stay together, so there may be fewer slices."""
    values = as_numbers(target)
    seen = ~np.isnan(values)
    distinct, which, repeats = np.unique(values[seen], return_inverse=True, return_counts=True)
    middles = (np.cumsum(repeats) - repeats / 2) / max(seen.sum(), 1)
    _, first, slice_of = np.unique((middles * slices).astype(int), True, True)
    if len(first) < 2:
        raise InputError(f"The target '{target.name}' does not vary, so it cannot be sliced.")
    labels = np.full(len(values), -1)
    labels[seen] = slice_of[which]
    ends = zip(distinct[first], distinct[np.r_[first[1:], 0] - 1], strict=True)
    names = [f"{low:.4g} to {high:.4g}" for low, high in ends]
    if len(set(names)) < len(names):
        names = [f"slice {place + 1}" for place in range(len(names))]
    return Slices(str(target.name), labels, names)


def _draw_distributions(outcome: Classes, columns: Columns, kept: dict[int, str]) -> Figure:
    top, labels = np.array(list(kept)[:PANELS]), outcome.groups
    largest = outcome.largest(CLASSES_DRAWN)
    figure, panels = style.panels(len(top), sharey=True)
    for axes, values, name in zip(panels, columns.take(top).T, kept.values(), strict=False):
        for place, code in enumerate(largest):
            own = np.sort(values[(labels == code) & np.isfinite(values)])
            steps = np.unique(np.linspace(0, len(own) - 1, min(len(own), 300)).astype(int))
            axes.step(
                np.r_[own[:1], own[steps]],
                np.r_[np.zeros(len(own[:1])), (steps + 1) / max(len(own), 1)],
                where="post",
                color=style.colour(place),
                label=style.short(outcome.classes[code]),
            )
        axes.set_title(style.short(name, 24))
        axes.locator_params("x", nbins=3, steps=None)
    figure.supylabel("Share of the class", fontsize="medium")
    style.legend(figure)
    return figure
