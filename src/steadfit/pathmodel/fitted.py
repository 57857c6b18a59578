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
from steadfit.pathmodel.effects import Effects
from steadfit.pathmodel.fitting import Fit
from steadfit.pathmodel.options import PathOptions
from steadfit.pathmodel.resampling import Inference
from steadfit.stats.intervals import Columns

GOOD_LOADING = 0.708

Labels = dict[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Fitted:
    """`rows` names every row of the data, and `kept` says which were fitted.

    A quantile fit has the same model by `least_squares`, and that without its outlying rows as
    `assessed`. `pruned` lists (construct, indicator, loading). `positions` are for the diagram.
    """

    fit: Fit
    rows: pd.Index
    kept: np.ndarray
    inference: Inference | None
    pruned: tuple[tuple[str, str, float], ...]
    least_squares: "Fitted | None" = None
    assessed: "Fitted | None" = None
    positions: Mapping[str, tuple[float, float]] | None = None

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
        return Effects.of(self.design)

    @cached_property
    def effect_values(self) -> Columns:
        return self.effects.values(self.fit.estimates.paths[0])

    @cached_property
    def paths(self) -> pd.DataFrame:
        return self.estimated("paths", self.ends(self.design.edges), self.fit.estimates.paths)

    @cached_property
    def loadings(self) -> pd.DataFrame:
        values = self.by_entry(self.fit.estimates.loadings)
        if self.taus:
            return self.estimated("loadings", self.entries, values)
        design, owners = self.design, self.design.entries[1]
        repeated = np.isin(owners, design.second_order) & (design.approach == "repeated")
        judged = np.where(design.mode_b[owners] | repeated, np.nan, values)
        flags = flag(
            (np.abs(judged) > 1 + 1e-9, "inadmissible: above 1"),
            (np.abs(judged) < 0.4, "below 0.40"),
            (judged < 0, "negative"),
            (judged < GOOD_LOADING, f"below {GOOD_LOADING}"),
        )
        return self.estimated("loadings", self.entries, values, flag=flags)

    @cached_property
    def weights(self) -> pd.DataFrame:
        return self.estimated("weights", self.entries, self.by_entry(self.fit.estimates.weights))

    @cached_property
    def r_squared(self) -> pd.DataFrame:
        targets = sorted(self.design.equations)
        columns = {"r_squared": self.fit.estimates.r_squared[0][:, targets]}
        if not self.taus:
            k = np.array([len(self.design.equations[target][1]) for target in targets])
            n = int(self.fit.trusted.sum())
            columns["adjusted_r_squared"] = adjusted_r_squared(columns["r_squared"], n, k)
        return self.by_level({"construct": self.named(targets)}, columns)


def arrows(frame: pd.DataFrame) -> list[str]:
    return [f"{s} → {t}" for s, t in zip(frame["source"], frame["target"], strict=True)]


def strongest_first(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values("estimate", key=np.abs, ascending=False)
