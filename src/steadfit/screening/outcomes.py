"""What features are screened against."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, as_series, parse_numbers
from steadfit.base.errors import InputError
from steadfit.base.features import Features, check_rows
from steadfit.base.labels import Labels, as_labels, is_declared
from steadfit.base.section import Chart, Section
from steadfit.base.table import Table
from steadfit.base.words import listing
from steadfit.drawing import style
from steadfit.drawing.style import Figure
from steadfit.screening.indices import INDICES
from steadfit.screening.options import SelectionOptions
from steadfit.screening.passes import Columns
from steadfit.screening.scoring import Scorer

PANELS, CLASSES_DRAWN = 6, 8


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    name: str

    @property
    @abstractmethod
    def rows(self) -> np.ndarray:
        """Those that have a value."""

    @property
    @abstractmethod
    def words(self) -> tuple[str, str]:
        """What it is and how a feature bears on it, as in '3 classes', 'between the classes'."""

    @property
    def notes(self) -> list[str]:
        return []

    @abstractmethod
    def regressors(self) -> np.ndarray:
        """Columns that span it on its `rows`, to tell whether covariates determine it."""

    @abstractmethod
    def scorer(self, rows: np.ndarray, options: SelectionOptions) -> Scorer: ...

    @abstractmethod
    def section(self, columns: Columns, kept: dict[int, str]) -> Section:
        """Its own part of the report, given the kept columns' positions and names."""


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """`labels` holds each row's place in `classes`, or −1 if it has none."""

    labels: np.ndarray
    classes: list[Any]
    respelt: tuple[str, ...] = ()

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.labels >= 0)

    @property
    def words(self) -> tuple[str, str]:
        return f"{len(self.classes)} classes", "between the classes"

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels + 1)[1:]

    @property
    def lone(self) -> list[Any]:
        """The classes of one row."""
        return [self.classes[code] for code in np.flatnonzero(self.sizes == 1)]

    @property
    def notes(self) -> list[str]:
        check = f"Only one row has the class {listing(self.lone)}. Check it for a typing error."
        return [*self.respelt, check] if self.lone else [*self.respelt]

    def regressors(self) -> np.ndarray:
        return np.eye(len(self.classes))[self.labels[self.rows]]

    def scorer(self, rows: np.ndarray, options: SelectionOptions) -> Scorer:
        return Scorer(self.labels[rows], INDICES[options.index], options.ties == "symmetric")

    def section(self, columns: Columns, kept: dict[int, str]) -> Section:
        sizes = pd.DataFrame({"class": list(map(str, self.classes)), "n": self.sizes})
        caption = (
            "The share of each class at or below each value, which is what the index compares. "
            "A feature found by conditioning may show no difference here."
        )
        if len(self.classes) > CLASSES_DRAWN:
            caption += f" The {CLASSES_DRAWN} largest classes are drawn."
        draw = partial(_draw_distributions, self, columns, kept)
        chart = Chart("distributions", "The top features, by class", caption, draw)
        table = Table("classes", "The number of rows in each class.", sizes)
        return Section([table], charts=[chart] if kept else [])


class Slices(Classes):
    def section(self, columns: Columns, kept: dict[int, str]) -> Section:
        method = "The classes were slices of the target, cut at its quantiles."
        return replace(super().section(columns, kept), methods=[method])


def make_outcome(features: Features, y: Any, options: SelectionOptions) -> Classes:
    check_rows(features, y if hasattr(y, "__len__") else [y], "y")
    target = as_series(y, "y")
    if options.slices:
        return Slices(str(target.name), *_slices(target, options.slices))
    return Classes(str(target.name), *_classes(target))


def _classes(target: pd.Series) -> Labels:
    labels, classes, _ = labelled = as_labels(target)
    if len(classes) < 2:
        found = f"only one class, {listing(classes)}" if classes else "no values"
        raise InputError(f"The target '{target.name}' has {found}. Screening needs two or more.")
    sizes = np.bincount(labels + 1)[1:]
    declared = is_declared(target)
    if not declared and len(classes) > 2 and _looks_continuous(classes, sizes):
        raise InputError(
            f"The target '{target.name}' looks continuous: {len(classes):,} values in "
            f"{sizes.sum():,} rows. To cut it into classes at its quantiles, give `slices=5`. "
            "If the numbers name classes, write them as text, such as 'class 1'."
        )
    if not declared and sizes.max() == 1:
        raise InputError(f"The target '{target.name}' differs in every row, so it has no classes.")
    return labelled


def _looks_continuous(classes: list[Any], sizes: np.ndarray) -> bool:
    """Measurements leave many values that occur once; classes, however many, do not."""
    numbers = parse_numbers(pd.Series(classes))[0]
    scattered = (sizes == 1).sum() > max(2, len(classes) / 10)
    fractional = len(classes) > 10 and (numbers % 1 > 0).any()
    return bool(np.isfinite(numbers).mean() > 0.5 and (scattered or fractional))


def _slices(target: pd.Series, slices: int) -> tuple[np.ndarray, list[Any]]:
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
    return labels, names


def _draw_distributions(outcome: Classes, columns: Columns, kept: dict[int, str]) -> Figure:
    top, labels = np.array(list(kept)[:PANELS]), columns.scorer.labels
    largest = np.sort(np.argsort(-columns.scorer.sizes, kind="stable")[:CLASSES_DRAWN])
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
