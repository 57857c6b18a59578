"""A fit's arrays as labelled tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steadfit.pathmodel import assessment
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.effects import MODERATOR_LEVELS, Effects
from steadfit.pathmodel.fitting import Fit
from steadfit.pathmodel.groups import Comparison
from steadfit.pathmodel.resampling import Inference
from steadfit.pathmodel.validation import BENCHMARKS, Validation
from steadfit.stats import intervals
from steadfit.stats.intervals import Columns

Labels = dict[str, Sequence[Any]]
Tables = dict[str, pd.DataFrame]


def flag(*rules: tuple[np.ndarray, str]) -> np.ndarray:
    """The text of the first rule that holds, or None."""
    flags = np.full(np.shape(rules[0][0]), None, object)
    for breached, text in reversed(rules):
        flags[breached] = text
    return flags


@dataclass(frozen=True, eq=False)
class Tabulator:
    """The tables that least-squares and quantile fits share. One row for each level and entry."""

    fit: Fit
    inference: Inference | None

    @property
    def design(self) -> Design:
        return self.fit.design

    @property
    def taus(self) -> tuple[float, ...]:
        return self.fit.fitter.options.levels

    def by_level(self, labels: Labels, columns: Columns) -> pd.DataFrame:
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

    def paths(self) -> pd.DataFrame:
        return self.estimated("paths", self.ends(self.design.edges), self.fit.estimates.paths)

    def loadings(self) -> pd.DataFrame:
        values = self.by_entry(self.fit.estimates.loadings)
        if self.taus:
            return self.estimated("loadings", self.entries, values)
        judged = np.where(self.design.mode_b[self.design.entries[1]], np.nan, values)
        flags = flag(
            (np.abs(judged) > 1 + 1e-9, "inadmissible: above 1"),
            (np.abs(judged) < 0.4, "below 0.40"),
            (judged < 0, "negative"),
            (judged < 0.708, "below 0.708"),
        )
        return self.estimated("loadings", self.entries, values, flag=flags)

    def weights(self) -> pd.DataFrame:
        return self.estimated("weights", self.entries, self.by_entry(self.fit.estimates.weights))

    def r_squared(self) -> pd.DataFrame:
        targets = sorted(self.design.equations)
        columns = {"r_squared": self.fit.estimates.r_squared[0][:, targets]}
        if not self.taus:
            k = np.array([len(self.design.equations[target][1]) for target in targets])
            n = int(self.fit.trusted.sum())
            columns["adjusted_r_squared"] = assessment.adjusted_r_squared(
                columns["r_squared"], n, k
            )
        return self.by_level({"construct": self.named(targets)}, columns)

    def effects(self) -> Tables:
        effects = Effects.of(self.design)
        values, edges, slopes = (
            effects.values(self.fit.estimates.paths[0]),
            effects.edges,
            effects.slopes,
        )
        if not effects.mediated:
            values.pop("total_effects", None)
        routes = self.ends([(edges[route[0]][0], edges[route[-1]][1]) for route in effects.routes])
        via = [" → ".join(self.named(edges[at][0] for at in route[1:])) for route in effects.routes]
        each_level = [slope for slope in slopes for _ in MODERATOR_LEVELS]
        labels: dict[str, Labels] = {
            "indirect_effects": {
                "source": routes["source"],
                "via": via,
                "target": routes["target"],
            },
            "mediation": self.ends(effects.mediated),
            "total_effects": self.ends(effects.reached),
            "simple_slopes": {
                **{
                    name: self.named(slope[j] for slope in each_level)
                    for j, name in enumerate(("source", "moderator", "target"))
                },
                "moderator_level": MODERATOR_LEVELS * len(slopes),
            },
        }
        tables = {name: self.estimated(name, labels[name], each) for name, each in values.items()}
        if effects.mediated:
            tables["mediation"] = self._mediation(tables["mediation"], effects)
        return tables

    def _mediation(self, table: pd.DataFrame, effects: Effects) -> pd.DataFrame:
        """The direct effect beside the indirect ones' sum, in Zhao, Lynch and Chen's terms."""

        def direct(values: np.ndarray, absent: Any) -> np.ndarray:
            at = {edge: place for place, edge in enumerate(effects.edges)}
            padded = np.column_stack([values, np.full(len(values), absent)])
            return padded[:, [at.get(pair, -1) for pair in effects.mediated]].ravel()

        table = table.rename(columns={"estimate": "indirect"})
        table.insert(3, "direct", direct(self.fit.estimates.paths[0], np.nan))
        if self.inference:
            straight = direct(self.inference.columns["paths"]["significant"], False)
            through, same = table["significant"], table["direct"] * table["indirect"] > 0
            untested = table["direct"].isna()
            table["mediation"] = np.select(
                [through & untested, through & straight & same, through & straight, through],
                ["indirect, no direct path", "complementary", "competitive", "indirect only"],
                np.where(straight, "direct only", "no effect"),
            )
        return table

    def communality(self) -> pd.DataFrame:
        estimates = self.fit.estimates
        values = self.by_entry(estimates.communality)
        columns = {
            "communality": values,
            "redundancy": values * estimates.r_squared[0][:, self.design.entries[1]],
            "quantile_correlation": self.fit.quantile_correlation,
        }
        return self.by_level(self.entries, columns)

    def across_levels(self) -> Tables:
        if self.inference is None or len(self.taus) < 2:
            return {}
        ends, columns = self.ends(self.design.edges), self.inference.columns
        low, high = (np.take(self.taus, at) for at in intervals.level_pairs(len(self.taus)))
        pairwise = {"difference": intervals.level_differences(self.fit.estimates.paths[0])}
        pairwise |= columns["level_differences"]
        return {
            "level_tests": pd.DataFrame(ends | columns["level_tests"]),
            "level_differences": pd.DataFrame(
                {name: np.repeat(values, len(low)) for name, values in ends.items()}
                | {
                    "levels": [f"{b:g} − {a:g}" for a, b in zip(low, high, strict=True)]
                    * len(self.design.edges)
                }
                | {name: values.T.ravel() for name, values in pairwise.items()}
            ),
        }

    def groups(self, found: Comparison) -> Tables:
        singles = [{"group": label} for label in found.labels]
        pairs = [{"group": found.labels[g], "other_group": found.labels[h]} for g, h in found.pairs]
        constructs: Labels = {"construct": self.design.constructs}
        ends = self.ends(self.design.edges)

        def stacked(labels: Labels, groups: list[dict], parts: Sequence[Columns]) -> pd.DataFrame:
            spread = {name: np.repeat(values, len(groups)) for name, values in labels.items()}
            size = len(next(iter(labels.values())))
            return self.by_level(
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
        return {name: stacked(*layout) for name, layout in layouts.items() if layout[2]}

    def validation(self, found: Validation) -> Tables:
        design, errors = self.design, found.errors
        pairs = [(k, j) for k in found.targets for j in design.item_blocks[k]]
        flags = flag(
            (errors["q_squared"] <= 0, "no better than the mean"),
            (errors["rmse"] > errors["linear_rmse"] * (1 + 1e-9), "linear model is better"),
        )
        names = [*self.named(found.targets), "(all)"]
        return {
            "prediction": pd.DataFrame(
                {"construct": self.named(k for k, _ in pairs)}
                | {"indicator": [design.items[j] for _, j in pairs], **errors, "flag": flags}
            ),
            "prediction_tests": pd.DataFrame(
                {"construct": names * 2, "benchmark": np.repeat(BENCHMARKS, len(names))}
                | found.tests
            ),
        }
