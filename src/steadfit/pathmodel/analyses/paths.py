"""The structural model: paths, and how much they explain."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from steadfit.base.section import Section
from steadfit.base.table import Table, flag
from steadfit.base.words import counted, joined
from steadfit.pathmodel.figures import path_charts
from steadfit.pathmodel.fitted import Fitted, arrows, strongest_first

_ABOUT_PATH_COLUMNS = {
    "estimate": "Standardised path coefficients.",
    "classic_estimate": "The classic estimate is that of classical PLS, with no correction.",
    "expected": "A path with an expected sign has a one-sided p-value; its interval is two-sided.",
    "flag": "A flagged path has no verdict, and its interval is not to be trusted.",
    "null_value": "A path between a second-order construct and its component is tested against "
    "its null value, which it would have under independence.",
    "band_lower": "A band holds at all levels of τ at once.",
    "p_value": "A p-value shown as a bound is the least that so many resamples can give.",
}

_BESIDE = "The same model by least squares, on all rows."


def section(fitted: Fitted) -> Section:
    if not fitted.design.edges:
        return Section(findings=["The model has no paths, so only its measurement is assessed."])
    share = "check loss (pseudo-R²)" if fitted.taus else "variance"
    captions = {
        "paths": " ".join(v for name, v in _ABOUT_PATH_COLUMNS.items() if name in fitted.paths),
        "r_squared": f"The share of each construct's {share} that its predictors explain.",
        "least_squares_paths": _BESIDE,
        "hypotheses": "The labelled paths, or without labels all but the controls’, and whether "
        "each is significant in the direction expected, if any.",
    }
    frames = {"paths": fitted.paths, "r_squared": fitted.r_squared}
    if fitted.least_squares:
        frames["least_squares_paths"] = fitted.least_squares.paths
    frames["hypotheses"] = _hypotheses(fitted)
    tables = fitted.tables(frames, captions)
    explained = fitted.central(fitted.r_squared).dropna(subset="r_squared")
    shares = [f"{row.r_squared:.0%} for {row.construct}" for row in explained.itertuples()]
    findings = [_strongest(fitted), *_decisions(fitted, fitted.central(frames["hypotheses"]))]
    if shares:
        findings.append(
            f"the {'pseudo-R²' if fitted.taus else 'variance explained'} is {joined(shares)}."
        )
    return Section(
        tables=tables,
        findings=list(map(fitted.at_central, findings)),
        charts=list(path_charts(fitted)),
        summary=_summary(fitted, *tables[:2]),
    )


def _hypotheses(fitted: Fitted) -> pd.DataFrame:
    hypotheses, paths = fitted.design.model.hypotheses, fitted.paths
    found = [hypotheses.get(path) for path in zip(paths["source"], paths["target"], strict=True)]
    shown = ["tau", "source", "target", "expected", "estimate", "lower", "upper", "p_value"]
    paths = paths[[each is not None for each in found]].reset_index(drop=True)
    table = paths.filter(shown)
    table.insert(1, "hypothesis", [each.label for each in found if each])
    if fitted.inference and len(table):
        either = np.array([each.sign == 0 for each in found if each])
        p_value, clear = paths["p_value"].to_numpy(), paths["significant"].to_numpy()
        table["decision"] = flag(
            (np.isnan(p_value), "no verdict"),
            (clear & either & (paths["estimate"] < 0), "supported (negative)"),
            (clear, "supported"),
            (
                ~either & (p_value > (1 + fitted.options.confidence) / 2),
                "not supported (opposite sign)",
            ),
            (~clear, "not supported"),
        )
    return table


def _decisions(fitted: Fitted, hypotheses: pd.DataFrame) -> Iterator[str]:
    model = fitted.design.model
    if model.labelled and fitted.inference:
        shared = hypotheses["hypothesis"].duplicated(keep=False)
        names = hypotheses["hypothesis"] + (" for " + hypotheses["source"]).where(shared, "")
        for decision, own in names.groupby(hypotheses["decision"], sort=False):
            yield f"{decision}: {joined(own.tolist(), 12)}."
    if model.controls and fitted.inference:
        paths = fitted.central(fitted.paths)
        clear = paths[paths["source"].isin(model.controls) & paths["significant"]]
        yield f"significant paths from controls: {joined(_valued(clear)) or 'none'}."


def _valued(paths: pd.DataFrame) -> list[str]:
    return [f"{name} ({x:.2f})" for name, x in zip(arrows(paths), paths["estimate"], strict=True)]


def _strongest(fitted: Fitted) -> str:
    paths = strongest_first(fitted.central(fitted.paths))
    if fitted.inference:
        paths = paths[~paths["source"].isin(fitted.design.model.controls)]
    if "flag" in paths and (paths := paths[paths["flag"].isna()]).empty:
        return "no path can be given a verdict."
    names = np.array(arrows(paths), object)
    valued = np.array(_valued(paths))
    if "significant" not in paths:
        verb = "path is" if len(paths) == 1 else "strongest paths are"
        return f"the {verb} {joined(valued[:3].tolist())}. Tests need a bootstrap."
    clear, level = paths["significant"].to_numpy(), 100 * (1 - fitted.options.confidence)
    text = (
        f"{clear.sum()} of {counted(len(paths), 'path')} {'with a verdict ' * bool(fitted.doubts)}"
    )
    text += (
        f"{'is' if 1 in (clear.sum(), len(paths)) else 'are'} significant at the {level:.3g}% level"
    )
    if not clear.any():
        return f"{text}."
    text += f", led by {joined(valued[clear][:3].tolist())}."
    return text if clear.all() else f"{text} Not significant: {joined(names[~clear].tolist())}."


def _summary(fitted: Fitted, paths: Table, r_squared: Table) -> list[Table]:
    """With several levels, each path's estimates side by side."""
    shown = ["tau", "source", "target", "estimate", "std_error", "lower", "upper", "p_value"]
    shown += ["classic_estimate", "flag"]
    narrow = replace(paths, frame=paths.frame.filter(shown))
    if fitted.least_squares is None or len(fitted.taus) == 1:
        return [narrow, r_squared] if r_squared.frame["r_squared"].notna().any() else [narrow]
    classical = fitted.least_squares.paths
    estimates = fitted.paths["estimate"].to_numpy().reshape(len(fitted.taus), -1)
    wide = classical[["source", "target"]].assign(
        **{f"τ={tau:g}": row for tau, row in zip(fitted.taus, estimates, strict=True)},
        least_squares=classical["estimate"],
    )
    if fitted.inference is None:
        beside = [replace(paths, name="paths_by_level", frame=wide), narrow]
        return beside if fitted.classic else [replace(paths, frame=wide)]
    wide["equal_p_value"] = fitted.level_tests["p_value"]
    return [
        replace(
            paths, name="paths_by_level", frame=wide, floors={"equal_p_value": fitted.least_p_value}
        ),
        narrow,
    ]
