"""A fitted model as its analyses take it, with the means to label its arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.names import find_column
from steadfit.base.table import Table, flag
from steadfit.base.words import capitalised
from steadfit.pathmodel.assessment import adjusted_r_squared
from steadfit.pathmodel.codes import scale_ends
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.doubts import Doubt, Kind, doubts, in_doubt, rated_paths, with_trend_tests
from steadfit.pathmodel.effects import Effects
from steadfit.pathmodel.engine.ratings import rating_items
from steadfit.pathmodel.fitting import Fit, products_of
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.preparation.study import Study
from steadfit.pathmodel.resampling import Inference
from steadfit.stats.intervals import Columns, verdict

GOOD_LOADING = 0.708

_FIGURES = ["estimate", "std_error", "lower", "upper", "band_lower", "band_upper"]

Labels = dict[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Fitted:
    """`kept` says which rows of the data were fitted.

    A quantile fit has the same model by `least_squares`, and that without its outlying rows as
    `assessed`. A default fit has the `classic` one beside it.
    `pruned` lists (construct, indicator, loading). `positions` are for the diagram.
    """

    fit: Fit
    study: Study
    kept: np.ndarray
    inference: Inference | None
    pruned: tuple[tuple[str, str, float], ...]
    least_squares: "Fitted | None" = None
    assessed: "Fitted | None" = None
    positions: Mapping[str, tuple[float, float]] | None = None
    classic: Fit | None = None

    @property
    def design(self) -> Design:
        return self.fit.design

    @property
    def rows(self) -> pd.Index:
        return self.study.rows

    @property
    def by_least_squares(self) -> "Fitted":
        """What assessments and later analyses go by."""
        return self.assessed or self

    @property
    def options(self) -> PathOptions:
        return self.fit.fitter.options

    @property
    def taus(self) -> tuple[float, ...]:
        return self.options.levels

    @property
    def central_tau(self) -> float | None:
        """The level that findings and figures speak of."""
        return self.taus[self.options.nearest_level()] if self.taus else None

    def central(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["tau"] == self.central_tau] if self.taus else frame

    def at_central(self, finding: str) -> str:
        """A sentence, which says so if it holds at one level."""
        return f"At τ = {self.central_tau:g}, {finding}" if self.taus else capitalised(finding)

    @property
    def where_drawn(self) -> str:
        return f" Fitted at τ = {self.central_tau:g}." if self.taus else ""

    def tables(
        self,
        frames: Mapping[str, pd.DataFrame],
        captions: Mapping[str, str],
        floors: Mapping[str, dict[str, float]] | None = None,
    ) -> list[Table]:
        """Those that have rows. Without `floors` by table, a p-value is the bootstrap's."""
        if floors is None:
            floors = {name: {"p_value": self.least_p_value} for name in frames}
        return [
            Table(
                name,
                captions[name],
                frame,
                None,
                self.options.confidence,
                floors=floors.get(name, {}),
            )
            for name, frame in frames.items()
            if len(frame)
        ]

    @property
    def least_p_value(self) -> float:
        """What resampling gives a path that no resample contradicts."""
        if self.inference is None:
            return 0.0
        permuted = self.inference.permutations
        kept = self.options.bootstrap - int(self.inference.failed.max())
        return max(2 / (kept + 1), 1 / (permuted + 1) if permuted else 0)

    @property
    def star_levels(self) -> tuple[float, ...]:
        """The p-values that earn a star. The first is the one that the tables call significant."""
        first = round(1 - self.options.confidence, 10)
        return first, *(level for level in (0.01, 0.001) if level < first)

    def stars(self, row: Mapping[str, Any]) -> int:
        return int(sum(row.get("p_value", np.nan) < level for level in self.star_levels))

    def by_level(self, labels: Labels, columns: Columns) -> pd.DataFrame:
        """One row for each level and entry. For least squares, tau is NaN."""
        levels, size = self.taus or (np.nan,), len(next(iter(labels.values())))
        return pd.DataFrame(
            {"tau": np.repeat(levels, size)}
            | {name: list(values) * len(levels) for name, values in labels.items()}
            | {name: np.ravel(values) for name, values in columns.items()}
        )

    def estimated(
        self, name: str, labels: Labels, estimate: np.ndarray, **more: Any
    ) -> pd.DataFrame:
        tests = self.inference.columns[name] if self.inference else {}
        return self.by_level(labels, {"estimate": estimate} | tests | more)

    def named(self, positions: Iterable[int]) -> list[str]:
        return [self.design.regressors[k] for k in positions]

    def ends(self, edges: Sequence[tuple[int, int]]) -> Labels:
        return {
            "source": self.named(j for j, _ in edges),
            "target": self.named(k for _, k in edges),
        }

    def along(self, routes: Sequence[tuple[int, ...]]) -> Labels:
        edges = self.design.edges
        source, target = self.ends([(edges[x[0]][0], edges[x[-1]][1]) for x in routes]).values()
        via = [" → ".join(self.named(edges[at][0] for at in route[1:])) for route in routes]
        return {"source": source, "via": via, "target": target}

    @property
    def entries(self) -> Labels:
        variables, constructs = self.design.entries
        indicators = [self.design.variables[j] for j in variables]
        return {"construct": self.named(constructs), "indicator": indicators}

    def without_controls(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For a table of measurement."""
        if not (controls := self.design.model.controls):
            return frame
        return frame[~frame["construct"].isin(controls)].reset_index(drop=True)

    def target_named(self, name: str) -> int:
        design = self.design
        targets = self.named(sorted(design.written_targets))
        if not targets:
            raise InputError("This analysis needs a path, and the model has none.")
        return design.constructs.index(targets[find_column(name, targets, "outcome")])

    def causes_of(self, target: int) -> list[int]:
        """The constructs from which paths lead to it, less the controls."""
        return [j for j, k in self.effects.reached if k == target and j in self.design.measured]

    def answered_scores(self, constructs: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The scores, and which trusted rows answered something of each of these constructs."""
        fit, blocks = self.fit, self.design.item_blocks
        seen = [np.isfinite(fit.fitter.values[:, blocks[k]]).any(axis=1) for k in constructs]
        return fit.scores(fit.fitter.values)[0], np.all([fit.trusted, *seen], axis=0)

    @cached_property
    def is_survey(self) -> bool:
        """Whether most of what is measured is ratings, as a matrix is taken to be."""
        model = self.design.model
        rated = rating_items(self.fit.fitter.values, model.blocks)
        measured = ~np.isin(model.items, model.plain_columns)
        return bool(self.options.n) or 2 * rated[measured].sum() > measured.sum()

    @cached_property
    def scale_ends(self) -> np.ndarray:
        """Each item's lowest and highest possible answer, before any reversal."""
        design = self.design
        ends = scale_ends(self.fit.fitter.values * design.signs, design.model.blocks)
        for j in np.flatnonzero(np.isin(design.items, self.study.worded)):
            numbers = list(self.study.recoding.scales[design.items[j]].values())
            ends[:, j] = np.nanmin(numbers), np.nanmax(numbers)
        return ends

    @property
    def keyed_answers(self) -> np.ndarray:
        """The fitted rows, with each reversed item turned on its own scale."""
        return self.fit.fitter.values + (self.design.signs < 0) * self.scale_ends.sum(axis=0)

    @property
    def left_out(self) -> dict[str, int]:
        """The numbers of rows, by reason."""
        study, unused = self.study, ~self.kept[self.study.selected]
        flagged = study.flagged if self.options.drop_flagged else np.zeros_like(unused)
        counts = {
            "not selected": (~study.selected).sum(),
            "flagged": flagged.sum(),
            "incomplete" if self.options.missing == "listwise" else "empty": (
                unused & ~flagged
            ).sum(),
        }
        return {reason: int(count) for reason, count in counts.items() if count}

    def by_entry(self, matrices: np.ndarray) -> np.ndarray:
        return matrices[0][..., *self.design.entries]

    @cached_property
    def effects(self) -> Effects:
        return Effects.of(self.fit.fitter)

    @cached_property
    def effect_values(self) -> Columns:
        return {k: v[0] for k, v in self.effects.statistic(self.fit.estimates).items()}

    @cached_property
    def paths(self) -> pd.DataFrame:
        edges, more = self.design.edges, {}
        if self.classic:
            more["classic_estimate"] = self.classic.estimates.paths * self._turned(edges)
        table = self.estimated("paths", self.ends(edges), self.fit.estimates.paths, **more)
        if any(each.sign for each in self.design.model.labelled.values()):
            table = self._one_sided(table)
        if self.doubts:
            kinds = {at: each.kind for each in self.doubts[::-1] for at in each.places}
            reasons = [str(kinds[at]) if at in kinds else None for at in range(len(edges))]
            table["flag"] = reasons * (len(self.taus) or 1)
            figures = table.columns.intersection(_FIGURES)
            table.loc[np.tile(self.unprinted, len(self.taus) or 1), figures] = np.nan
        return table

    def _one_sided(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the direction that each hypothesis expects, and the test of that."""
        labelled, ends = (
            self.design.model.labelled,
            zip(table["source"], table["target"], strict=True),
        )
        signs = np.array([labelled[path].sign if path in labelled else 0 for path in ends])
        table.insert(3, "expected", flag((signs > 0, "positive"), (signs < 0, "negative")))
        if "p_value" not in table:
            return table
        half = table["p_value"].to_numpy() / 2
        p_value = np.where(signs * table["estimate"] > 0, half, 1 - half)
        return table.assign(**verdict(np.where(signs, p_value, 2 * half), self.options.confidence))

    @cached_property
    def doubts(self) -> list[Doubt]:
        return doubts(self.design, self.fit.estimates)

    @cached_property
    def level_tests(self) -> Columns:
        """Whether each path is the same at all levels."""
        none = np.full(len(self.design.edges), np.nan)
        untested = {"largest_t": none} | verdict(none, self.options.confidence)
        tests = self.inference.columns["level_tests"] if self.inference else untested
        return with_trend_tests(self.fit, tests, self.without_trend)

    @cached_property
    def rated(self) -> np.ndarray:
        return rated_paths(self.fit.fitter)

    @property
    def without_trend(self) -> np.ndarray:
        """The paths on whose change across levels nothing is said."""
        return self.rated | in_doubt(self.design, self.doubts)

    @cached_property
    def unprinted(self) -> np.ndarray:
        """The paths to components that nothing identifies."""
        design, wholes = self.design, [[k] for k in self.design.second_order]
        found = [x for x in self.doubts if x.kind == Kind.TWO_COMPONENTS or x.about in wholes]
        return in_doubt(design, found) & (np.arange(len(design.edges)) >= len(design.written_edges))

    def _turned(self, edges: Sequence[tuple[int, int]]) -> np.ndarray:
        """What turns the classical paths to this fit's scores. Turning a target would change τ."""
        assert self.classic is not None
        ours, theirs = (
            x.estimates.item_weights[0, self.options.nearest_level()]
            for x in (self.fit, self.classic)
        )
        Z = self.fit.scale.apply(self.fit.fitter.values[self.fit.trusted])
        signs = np.copysign(1, (ours * (Z.T @ Z @ theirs)).sum(axis=0))
        signs = np.r_[signs, products_of(self.design, signs)]
        sources, targets = signs[np.array(edges, int).reshape(-1, 2).T]
        return sources * (np.where(targets < 0, np.nan, 1) if self.taus else targets)

    @cached_property
    def loadings(self) -> pd.DataFrame:
        values = self.by_entry(self.fit.estimates.loadings)
        more = (
            {"classic_estimate": self.by_entry(self.classic.estimates.loadings)}
            if self.classic
            else {}
        )
        if self.taus:
            return self.without_controls(self.estimated("loadings", self.entries, values, **more))
        design, owners = self.design, self.design.entries[1]
        repeated = np.isin(owners, design.second_order) & (design.approach == "repeated")
        judged = np.where(design.mode_b[owners] | repeated, np.nan, values)
        flags = flag(
            (np.abs(judged) > 1 + 1e-9, "inadmissible: above 1"),
            (np.abs(judged) < 0.4, "below 0.40"),
            (judged < 0, "negative"),
            (judged < GOOD_LOADING, f"below {GOOD_LOADING}"),
        )
        table = self.estimated("loadings", self.entries, values, **more, flag=flags)
        return self.without_controls(table)

    @cached_property
    def weights(self) -> pd.DataFrame:
        values = self.by_entry(self.fit.estimates.weights)
        return self.without_controls(self.estimated("weights", self.entries, values))

    @cached_property
    def r_squared(self) -> pd.DataFrame:
        targets = sorted(self.design.equations)
        known = [not self.unprinted[self.design.equations[k][0]].any() for k in targets]
        columns = {
            "r_squared": np.where(known, self.fit.estimates.r_squared[0][:, targets], np.nan)
        }
        if not self.taus:
            k = np.array([len(self.design.equations[target][1]) for target in targets])
            columns["adjusted_r_squared"] = adjusted_r_squared(
                columns["r_squared"], self.fit.size, k
            )
        return self.by_level({"construct": self.named(targets)}, columns)


def arrows(frame: pd.DataFrame) -> list[str]:
    return [f"{s} → {t}" for s, t in zip(frame["source"], frame["target"], strict=True)]


def strongest_first(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values("estimate", key=np.abs, ascending=False)
