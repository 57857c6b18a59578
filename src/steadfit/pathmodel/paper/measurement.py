"""The sample, the measures, and their discriminant validity and method bias."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from steadfit.base.table import PaperTable
from steadfit.base.words import capitalised, counted
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.paper.cells import (
    Cells,
    Frames,
    Row,
    number,
    probability,
    records,
    share,
    table,
)
from steadfit.stats import intervals, shape


def sample(fitted: Fitted, frames: Frames, group: str | None) -> PaperTable:
    found = records(frames["sample"])
    if "group_scores" in frames and group not in frames["sample"]["trait"].tolist():
        sizes = frames["group_scores"].drop_duplicates("group")
        found += [{"trait": group, "category": x["group"], "n": x["n"]} for x in records(sizes)]
    rows = [
        {
            "Characteristic": row["trait"]
            if not at or found[at - 1]["trait"] != row["trait"]
            else "",
            "Category": row["category"] if pd.notna(row["category"]) else "",
            "n": f"{row['n']:,}",
            "%": number(row.get("percent"), 1),
            "M": number(row.get("mean"), 2),
            "SD": number(row.get("sd"), 2),
        }
        for at, row in enumerate(found)
    ]
    gaps, notes = np.isnan(fitted.fit.fitter.values), []
    if gaps.any():
        notes.append(f"{100 * gaps.mean():.1f}% of the model’s cells are missing.")
    if "flagged_rows" in frames and not fitted.options.drop_flagged:
        notes.append(
            "The screen for careless answers flagged "
            f"{counted(len(frames['flagged_rows']), 'row')}, which stayed in."
        )
    if fitted.study.weights is not None and not fitted.options.n:
        notes.append("Counts are unweighted, and all else is weighted.")
    return table("sample", "Sample characteristics", rows, notes, keys=2)


def measures(fitted: Fitted, frames: Frames, beside: Frames) -> Iterator[PaperTable]:
    """`beside` holds the tables of least squares."""
    model, own = fitted.design.model, fitted.by_least_squares
    kinds: dict[str, list[Cells]] = {"A": [], "B": []}
    for name, construct in model.constructs.items():
        if name not in model.plain_columns:
            columns = _reflective if construct.mode == "A" else _formative
            for at, item in enumerate(construct.indicators):
                about = _row(beside, "item_statistics", name, item)
                cells = {
                    "Construct": "" if at else name,
                    "Item": item + " (R)" * (item in fitted.design.reversed),
                }
                cells |= {"M": number(about.get("mean"), 2), "SD": number(about.get("sd"), 2)}
                kinds[construct.mode].append(cells | columns(fitted, frames, beside, name, item))
    reversal = "(R) marks a reverse-worded item, described after its reversal." * bool(
        fitted.design.reversed
    )
    if kinds["A"]:
        notes = [
            "Loadings are on the common factor."
            if own.design.factors
            else "Loadings are those of classical PLS.",
            "α = Cronbach’s alpha, standardised; CR = composite reliability; AVE = average "
            "variance extracted.",
        ]
        yield table(
            "measurement",
            "Measurement model: loadings, reliability and convergent validity",
            kinds["A"],
            [*notes, reversal],
            keys=2,
        )
    if kinds["B"]:
        notes = [
            "The test is that of the weight. VIF = variance inflation factor within the block."
        ]
        yield table(
            "formative",
            "Measurement model: formative constructs",
            kinds["B"],
            [*notes, reversal],
            keys=2,
        )


def _row(
    frames: Frames, name: str, construct: str, item: str | None = None, tau: float | None = None
) -> Row:
    if (frame := frames.get(name)) is None:
        return {}
    wanted = {"construct": construct, "indicator": item, "tau": tau}
    at = np.all([frame[key].to_numpy() == x for key, x in wanted.items() if x is not None], axis=0)
    return frame.iloc[at.argmax()] if at.any() else {}


def _link(
    fitted: Fitted, frames: Frames, kind: str, name: str, item: str, tau: float | None = None
) -> Row:
    """An indicator's loading or weight. With repeated indicators, a component's is its path."""
    if (
        fitted.design.approach != "repeated"
        or not fitted.design.model.constructs[name].higher_order
    ):
        return _row(frames, kind, name, item, tau)
    if (kind == "weights") != (fitted.design.model.constructs[name].mode == "B"):
        return {}
    ends = ("target", "source") if kind == "weights" else ("source", "target")
    paths = frames["paths"].rename(columns=dict(zip(ends, ("construct", "indicator"), strict=True)))
    return _row({"paths": paths}, "paths", name, item, tau)


def _by_level(fitted: Fitted, frames: Frames, kind: str, name: str, item: str) -> Cells:
    """A corrected fit has one measurement model, but its paths to components have levels."""
    joined = (
        fitted.design.approach == "repeated" and fitted.design.model.constructs[name].higher_order
    )
    taus = fitted.taus if joined or not fitted.design.factors else ()
    return {
        f"τ = {tau:g}": share(_link(fitted, frames, kind, name, item, tau).get("estimate"))
        for tau in taus
    }


def _reflective(fitted: Fitted, frames: Frames, beside: Frames, name: str, item: str) -> Cells:
    items = fitted.design.model.constructs[name].indicators
    block = _row(beside, "reliability", name) if item == items[0] and len(items) > 1 else {}
    loading = {"Loading": share(_link(fitted, beside, "loadings", name, item).get("estimate"))}
    columns = {"α": "cronbach_alpha", "ρA": "rho_a", "CR": "rho_c", "AVE": "ave"}
    reliability = {header: share(block.get(column)) for header, column in columns.items()}
    return loading | _by_level(fitted, frames, "loadings", name, item) | reliability


def _formative(fitted: Fitted, frames: Frames, beside: Frames, name: str, item: str) -> Cells:
    weight = _link(fitted, beside, "weights", name, item)
    return {
        "Weight": number(weight.get("estimate")),
        "t": number(weight.get("t_value"), 2),
        "p": probability(weight.get("p_value"), fitted.least_p_value),
        **_by_level(fitted, frames, "weights", name, item),
        "Loading": share(_link(fitted, beside, "loadings", name, item).get("estimate")),
        "VIF": number(_row(beside, "item_vif", name, item).get("vif"), 2),
    }


def discriminant(fitted: Fitted, beside: Frames) -> Iterator[PaperTable]:
    design, triangle = fitted.design, beside["fornell_larcker"]
    names, values = triangle["construct"].tolist(), triangle.iloc[:, 1:-1].to_numpy()
    if len(names) < 2:
        return
    answers = fitted.keyed_answers
    means = np.column_stack(
        [intervals.mean(answers[:, design.item_blocks[k]], 1) for k in design.measured]
    )
    about = shape.moments(
        means * (np.nan if fitted.options.n else 1), fitted.fit.fitter.row_weights
    )
    rows = []
    for j, name in enumerate(names):
        is_scale = len(design.model.constructs[name].indicators) > 1 and np.isfinite(values[j, j])
        cells = {str(k + 1): share(values[j, k], 2) for k in range(j)}
        cells[str(j + 1)] = f"({share(values[j, j], 2)})" if is_scale else "—"
        described = {"M": number(about["mean"][j], 2), "SD": number(about["sd"][j], 2)}
        rows.append({"Construct": f"{j + 1}. {name}"} | described | cells)
    notes = [
        "M and SD are of the mean of a construct’s items." * (not fitted.options.n),
        "The square root of AVE is in parentheses on the diagonal (Fornell–Larcker).",
        "Correlations are corrected for measurement error." * bool(design.factors),
    ]
    yield table(
        "discriminant_validity",
        "Discriminant validity: means, standard deviations and correlations",
        rows,
        notes,
    )
    if "htmt" in beside:
        yield from _htmt(names, beside["htmt"], fitted.design.model.plain_columns)


def _htmt(names: list[str], frame: pd.DataFrame, plain: list[str]) -> Iterator[PaperTable]:
    pairs = {(row["construct"], row["other_construct"]): row for row in records(frame)}
    shown = [x for x in names if x not in plain and any(x in pair for pair in pairs)]
    rows = []
    for name in shown:
        cells = {"Construct": f"{names.index(name) + 1}. {name}"}
        for other in shown:
            ratio = pairs.get((other, name), {}).get(
                "estimate", pairs.get((name, other), {}).get("htmt2")
            )
            cells[str(names.index(other) + 1)] = "—" if other == name else share(ratio, 2)
        rows.append(cells)
    note = (
        "HTMT is below the diagonal, and HTMT2 above it, except where the items’ correlations "
        "differ in sign. The usual limits are .85 and .90."
    )
    if len(rows) > 1:
        yield table("htmt", "Discriminant validity: heterotrait–monotrait ratios", rows, [note])


def method_bias(frame: pd.DataFrame) -> PaperTable:
    harman, *others = records(frame)
    rows = [
        {
            "Check": "Harman’s single factor",
            "Construct": "All items",
            "Value": f"{harman['estimate']:.1%}",
            "Limit": f"{harman['limit']:.0%}",
        }
    ]
    rows += [
        {
            "Check": "" if at else capitalised(row["measure"]),
            "Construct": row["construct"],
            "Value": number(row["estimate"], 2),
            "Limit": number(row["limit"], 1),
        }
        for at, row in enumerate(others)
    ]
    note = (
        "Harman’s value is the share of variance in the first principal component. Values within "
        "the limits do not rule out method bias."
    )
    return table("method_bias", "Common method bias", rows, [note], keys=2)
