"""A fitted model as its analyses take it, with the means to label its arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.table import Table, flag
from steadfit.base.words import capitalised
from steadfit.pathmodel.assessment import adjusted_r_squared
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.doubts import Doubt, Kind, doubts, in_doubt, rated_paths, with_trend_tests
from steadfit.pathmodel.effects import Effects
from steadfit.pathmodel.fitting import Fit
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.resampling import Inference
from steadfit.stats.intervals import Columns, verdict

GOOD_LOADING = 0.708

_FIGURES = ["estimate", "std_error", "lower", "upper", "band_lower", "band_upper"]

Labels = dict[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Fitted:
    """`rows` names every row of the data, and `kept` says which were fitted.

    A quantile fit has the same model by `least_squares`, and that without its outlying rows as
    `assessed`. A default fit has the `classic` one beside it.
    `pruned` lists (construct, indicator, loading). `positions` are for the diagram.
    """

    fit: Fit
    rows: pd.Index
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

    @property
    def entries(self) -> Labels:
        variables, constructs = self.design.entries
        indicators = [self.design.variables[j] for j in variables]
        return {"construct": self.named(constructs), "indicator": indicators}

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
        if self.doubts:
            kinds = {at: each.kind for each in self.doubts[::-1] for at in each.places}
            reasons = [str(kinds[at]) if at in kinds else None for at in range(len(edges))]
            table["flag"] = reasons * (len(self.taus) or 1)
            figures = table.columns.intersection(_FIGURES)
            table.loc[np.tile(self.unprinted, len(self.taus) or 1), figures] = np.nan
        return table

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
        signs = np.r_[signs, [signs[a] * signs[b] for a, b in self.design.products]]
        sources, targets = signs[np.transpose(edges)]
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
            return self.estimated("loadings", self.entries, values, **more)
        design, owners = self.design, self.design.entries[1]
        repeated = np.isin(owners, design.second_order) & (design.approach == "repeated")
        judged = np.where(design.mode_b[owners] | repeated, np.nan, values)
        flags = flag(
            (np.abs(judged) > 1 + 1e-9, "inadmissible: above 1"),
            (np.abs(judged) < 0.4, "below 0.40"),
            (judged < 0, "negative"),
            (judged < GOOD_LOADING, f"below {GOOD_LOADING}"),
        )
        return self.estimated("loadings", self.entries, values, **more, flag=flags)

    @cached_property
    def weights(self) -> pd.DataFrame:
        return self.estimated("weights", self.entries, self.by_entry(self.fit.estimates.weights))

    @cached_property
    def r_squared(self) -> pd.DataFrame:
        targets = sorted(self.design.equations)
        known = [not self.unprinted[self.design.equations[k][0]].any() for k in targets]
        columns = {
            "r_squared": np.where(known, self.fit.estimates.r_squared[0][:, targets], np.nan)
        }
        if not self.taus:
            k = np.array([len(self.design.equations[target][1]) for target in targets])
            n = int(self.fit.trusted.sum())
            columns["adjusted_r_squared"] = adjusted_r_squared(columns["r_squared"], n, k)
        return self.by_level({"construct": self.named(targets)}, columns)


def arrows(frame: pd.DataFrame) -> list[str]:
    return [f"{s} → {t}" for s, t in zip(frame["source"], frame["target"], strict=True)]


def strongest_first(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values("estimate", key=np.abs, ascending=False)
