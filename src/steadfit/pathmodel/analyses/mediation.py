"""Indirect and total effects."""

from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.section import Section
from steadfit.base.words import joined
from steadfit.pathmodel.effects import Effects
from steadfit.pathmodel.fitted import Fitted, strongest_first

CAPTIONS = {
    "indirect_effects": "The product of the paths along each route.",
    "mediation": "The direct effect beside the sum of the indirect ones. The interval and test "
    "are those of the indirect effect.",
    "total_effects": "Direct and indirect effects together.",
}


def section(fitted: Fitted) -> Section:
    effects = fitted.effects
    if not effects.mediated:
        return Section()
    values = fitted.effect_values
    labels = {
        "indirect_effects": fitted.along(effects.routes),
        "mediation": fitted.ends(effects.mediated),
        "total_effects": fitted.ends(effects.reached),
    }
    frames = {k: fitted.estimated(k, labels[k], values[k]) for k in labels if k in values}
    frames["mediation"] = _beside_direct(fitted, frames["mediation"], effects)
    findings = []
    if fitted.inference and effects.routes:
        found = strongest_first(fitted.central(frames["indirect_effects"]))
        found = found[~found["source"].isin(fitted.design.model.controls)]
        named = [
            f"{row.source} → {row.via} → {row.target} ({row.estimate:.2f})"
            for row in found[found["significant"]].itertuples()
        ]
        among = " with a verdict" * bool(found["p_value"].isna().any())
        findings = [f"significant indirect effects{among}: {joined(named, 3) or 'none'}."]
    method = "Mediation was typed by the direct and the indirect effect (Zhao et al., 2010)."
    methods = [method] if fitted.inference else []
    return Section(fitted.tables(frames, CAPTIONS), list(map(fitted.at_central, findings)), methods)


def _beside_direct(fitted: Fitted, table: pd.DataFrame, effects: Effects) -> pd.DataFrame:
    """The direct effect beside the indirect ones' sum, in Zhao, Lynch and Chen's terms."""

    def direct(values: np.ndarray, absent: Any) -> np.ndarray:
        at = {edge: place for place, edge in enumerate(effects.edges)}
        padded = np.column_stack([values, np.full(len(values), absent)])
        return padded[:, [at.get(pair, -1) for pair in effects.mediated]].ravel()

    table = table.rename(columns={"estimate": "indirect"})
    table.insert(3, "direct", direct(fitted.fit.estimates.paths[0], np.nan))
    if fitted.inference:
        straight = direct(fitted.inference.columns["paths"]["significant"], False)
        through, same = table["significant"], table["direct"] * table["indirect"] > 0
        untested = table["direct"].isna()
        table["mediation"] = np.select(
            [through & untested, through & straight & same, through & straight, through],
            ["indirect, no direct path", "complementary", "competitive", "indirect only"],
            np.where(straight, "direct only", "no effect"),
        )
        open_ = np.isnan(direct(fitted.inference.columns["paths"]["p_value"], 0) + table["p_value"])
        table["mediation"] = table["mediation"].mask(open_, "no verdict")
    return table
