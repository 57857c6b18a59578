"""Hypotheses, mediation, moderation and prediction. A quantile fit has a column for each level."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from steadfit.base.names import natural_order
from steadfit.base.table import PaperTable
from steadfit.base.words import capitalised, joined
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.paper.cells import (
    Cells,
    Frames,
    Row,
    across_levels,
    number,
    probability,
    records,
    route,
    share,
    star_key,
    table,
    tested,
)

MOST_ROUTES = 60


def _estimates(
    fitted: Fitted, frames: Frames, beside: Frames, name: str, header: str
) -> list[tuple[Row, Cells]]:
    """Each row of a table by least squares, with its cells."""
    rows = records(beside[name])
    if fitted.taus:
        return list(zip(rows, across_levels(fitted, frames[name], beside[name]), strict=True))
    return [
        (row, tested(fitted, row, header) | ({"t": ""} if "via" in row else {})) for row in rows
    ]


def _resampling(fitted: Fitted) -> str:
    options = fitted.options
    if not fitted.inference:
        return "Tests need a bootstrap, which was not run."
    kind = "percentile" if options.interval == "percentile" else "BCa"
    drawn = "normal samples" if options.n else "bootstrap resamples"
    if fitted.taus:
        return f"Tests are from {options.bootstrap:,} {drawn}. {star_key(fitted)}"
    return f"CI = {kind} confidence interval, from {options.bootstrap:,} {drawn}."


def hypotheses(fitted: Fitted, frames: Frames, beside: Frames) -> PaperTable:
    model, rows = fitted.design.model, []
    found = _estimates(fitted, frames, beside, "paths", "β")[: len(model.paths) or None]
    ranks = {
        path: at
        for at, path in enumerate(
            sorted(model.hypotheses, key=lambda x: natural_order(model.hypotheses[x].label))
        )
    }
    places = sorted(
        range(len(found)),
        key=lambda at: ranks.get(
            _ends(found[at][0]), len(ranks) + (found[at][0]["source"] in model.controls)
        ),
    )
    for at in places:
        row, cells = found[at]
        label, sign = model.hypotheses.get(
            _ends(row), ("Control" * (row["source"] in model.controls), 0)
        )
        own = {
            "Hypothesis": label + {1: " (+)", -1: " (−)", 0: ""}[sign],
            "Path": route(fitted, row),
        } | cells
        if len(fitted.taus) > 1:
            own["p (equal)"] = probability(fitted.level_tests["p_value"][at], fitted.least_p_value)
        if not fitted.taus:
            sizes = beside["effect_sizes"]["f_squared"] if "effect_sizes" in beside else {}
            own |= {
                "f²": number(sizes.get(at), 2),
                "Classic β": number(row.get("classic_estimate")),
            }
        rows.append(own | {"Decision": _decision(frames, row)})
    fit = beside["model_fit"].iloc[-1]
    notes = [
        f"N = {fitted.fit.fitter.n_rows:,}. Coefficients are standardised"
        + (" and corrected for measurement error." if fitted.design.factors else "."),
        "Classic β is that of classical PLS." * bool(fitted.classic and not fitted.taus),
        _resampling(fitted),
        "Tests are one-tailed where a sign is expected, and otherwise two-tailed."
        if "expected" in frames["paths"]
        else "Tests are two-tailed." * bool(fitted.inference),
        "p (equal) tests that a path is the same at all levels."
        * any(row.get("p (equal)") for row in rows),
        *(f"{name} is compared with {each}." for name, each in fitted.study.baselines.items()),
        f"SRMR = {share(fit['srmr'])}.",
    ]
    return table(
        "hypotheses", "Structural model: tests of the hypotheses", rows, notes, 2, ["Decision"]
    )


def _ends(row: Row) -> tuple[str, str]:
    return row["source"], row["target"]


def _decision(frames: Frames, row: Row) -> str:
    if "decision" not in (frame := frames.get("hypotheses", pd.DataFrame())):
        return ""
    own = frame[(frame["source"] == row["source"]) & (frame["target"] == row["target"])]
    if own["decision"].nunique() < 2:
        return capitalised("".join(own["decision"][:1]))
    held = own.loc[own["decision"].str.startswith("supported"), "tau"]
    return (
        f"Supported at τ = {joined([f'{tau:g}' for tau in held])}" if len(held) else "Not supported"
    )


def mediation(fitted: Fitted, frames: Frames, beside: Frames) -> Iterator[PaperTable]:
    if "indirect_effects" not in frames:
        return
    model, rows = fitted.design.model, []
    kinds = {_ends(row): row for row in records(beside["mediation"])}
    totals = {_ends(row): row["estimate"] for row in records(beside["total_effects"])}
    for row, cells in _estimates(fitted, frames, beside, "indirect_effects", "Indirect"):
        if row["source"] in model.controls or row["source"] in model.interactions:
            continue
        pair = kinds[_ends(row)]
        if not fitted.taus:
            cells |= {
                "Direct": number(pair["direct"]),
                "Total": number(totals[_ends(row)]),
                "Mediation": _kind(row, pair),
            }
        rows.append({"Indirect path": route(fitted, row)} | cells)
    notes = [
        "Direct and total effects are those between the path’s two ends." * (not fitted.taus),
        _resampling(fitted),
        f"The appendix has all {len(rows):,} paths." * (len(rows) > MOST_ROUTES),
    ]
    if rows:
        yield table(
            "mediation",
            "Mediation: specific indirect effects",
            rows[:MOST_ROUTES],
            notes,
            1,
            ["Mediation"],
        )


def _kind(row: Row, pair: Row) -> str:
    """In Zhao, Lynch and Chen's terms, for this route alone."""
    if "p_value" not in row:
        return ""
    if pd.isna(row["p_value"]) or pair["mediation"] == "no verdict":
        return "No verdict"
    if not row["significant"]:
        return "None"
    if pd.isna(pair["direct"]):
        return "No direct path"
    if pair["mediation"] in ("indirect only", "no effect"):
        return "Indirect only"
    return "Complementary" if row["estimate"] * pair["direct"] > 0 else "Competitive"


def moderation(fitted: Fitted, frames: Frames, beside: Frames) -> Iterator[PaperTable]:
    rows: list[Cells] = []
    for name in ("simple_slopes", "three_way_slopes"):
        if name in frames:
            found = _estimates(fitted, frames, beside, name, "Slope")
            rows += [
                {"Path": route(fitted, row), "Moderator": _condition(fitted, row)} | cells
                for row, cells in found
            ]
    if rows:
        notes = ["The interactions themselves are tested with the hypotheses.", _resampling(fitted)]
        yield table("moderation", "Moderation: simple slopes", _once(rows, "Path"), notes, keys=2)
    if "conditional_effects" not in frames:
        return
    rows, levels = [], _estimates(fitted, frames, beside, "conditional_effects", "Effect")
    for index, last in _estimates(fitted, frames, beside, "moderated_mediation", "Effect"):
        path, moderator = route(fitted, index), index["moderator"]
        own = [
            (_condition(fitted, x), y)
            for x, y in levels
            if (route(fitted, x), x["moderator"]) == (path, moderator)
        ]
        rows += [{"Indirect path": path, "Moderator": x} | y for x, y in (*own, ("Index", last))]
    notes = [
        "The index of moderated mediation is the change for one SD of the moderator.",
        _resampling(fitted),
    ]
    yield table(
        "conditional_effects",
        "Moderated mediation: conditional indirect effects",
        _once(rows, "Indirect path"),
        notes,
        keys=2,
    )


def _condition(fitted: Fitted, row: Row) -> str:
    parts = []
    for key in (key for key in ("moderator", "other_moderator") if key in row):
        level, value = row[f"{key}_level"], row.get(f"{key}_value", np.nan)
        at = {-1: "−1 SD", 0: "its mean", 1: "+1 SD"}.get(level)
        parts.append(
            f"{row[key]} at {at}" if pd.isna(value) else fitted.study.named_value(row[key], value)
        )
    return ", ".join(parts)


def _once(rows: list[Cells], key: str) -> list[Cells]:
    """Without a name that repeats the one above it."""
    return [
        row | {key: ""} if at and row[key] == rows[at - 1][key] else row
        for at, row in enumerate(rows)
    ]


def prediction(fitted: Fitted, frames: Frames, beside: Frames, folds: int) -> PaperTable:
    held, rows = frames.get("prediction", pd.DataFrame({"construct": []})), []
    for target in records(beside["r_squared"]):
        name = target["construct"]
        cells = {
            "Construct": name,
            "Item": "",
            "R²": share(target["r_squared"]),
            "Adjusted R²": share(target["adjusted_r_squared"]),
        }
        levels = (
            frames["r_squared"][frames["r_squared"]["construct"] == name]
            if fitted.taus
            else held[:0]
        )
        cells |= {f"τ = {row['tau']:g}": share(row["r_squared"]) for row in records(levels)}
        items = [
            {
                "Item": row["indicator"],
                "Q²predict": share(row["q_squared"]),
                "RMSE (model)": number(row["rmse"]),
                "RMSE (linear)": number(row["linear_rmse"]),
            }
            for row in records(held[held["construct"] == name])
        ]
        rows += [cells | each if not at else each for at, each in enumerate(items or [{}])]
    notes = ["Under each τ is the pseudo-R² of that level." * bool(fitted.taus)]
    if len(held):
        notes.append(
            f"Q²predict and RMSE are from {folds}-fold cross-validation "
            "(PLSpredict). Q²predict above 0 beats the mean; the linear benchmark regresses each "
            "item on the antecedents’ items."
        )
    return table("prediction", "Explained variance and prediction", rows, notes, keys=2)
