"""The structural model: paths, and how much they explain."""

from dataclasses import replace

import numpy as np

from steadfit.base.section import Section
from steadfit.base.table import Table
from steadfit.base.words import counted, joined
from steadfit.pathmodel.figures import path_charts
from steadfit.pathmodel.fitted import Fitted, arrows, strongest_first

_ABOUT_PATH_COLUMNS = {
    "estimate": "Standardised path coefficients.",
    "classic_estimate": "The classic estimate is that of classical PLS, with no correction.",
    "flag": "A flagged path has no verdict, and its interval is not to be trusted.",
    "null_value": "A path between a second-order construct and its component is tested against "
    "its null value, which it would have under independence.",
    "band_lower": "A band holds at all levels of τ at once.",
    "p_value": "A p-value shown as a bound is the least that so many resamples can give.",
}

_BESIDE = "The same model by least squares, on all rows."


def section(fitted: Fitted) -> Section:
    share = "check loss (pseudo-R²)" if fitted.taus else "variance"
    captions = {
        "paths": " ".join(v for name, v in _ABOUT_PATH_COLUMNS.items() if name in fitted.paths),
        "r_squared": f"The share of each construct's {share} that its predictors explain.",
        "least_squares_paths": _BESIDE,
    }
    frames = {"paths": fitted.paths, "r_squared": fitted.r_squared}
    if fitted.least_squares:
        frames["least_squares_paths"] = fitted.least_squares.paths
    tables = fitted.tables(frames, captions)
    explained = fitted.central(fitted.r_squared).dropna(subset="r_squared")
    shares = [f"{row.r_squared:.0%} for {row.construct}" for row in explained.itertuples()]
    findings = [_strongest(fitted)]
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


def _strongest(fitted: Fitted) -> str:
    paths = strongest_first(fitted.central(fitted.paths))
    if "flag" in paths and (paths := paths[paths["flag"].isna()]).empty:
        return "no path can be given a verdict."
    names = np.array(arrows(paths), object)
    valued = np.array([f"{n} ({x:.2f})" for n, x in zip(names, paths["estimate"], strict=True)])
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
