"""What a fit found, in plain words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from steadfit.base.words import counted, joined
from steadfit.pathmodel.account.tables import Tables
from steadfit.pathmodel.fitting import Fit


def _arrows(table: pd.DataFrame, value: str | None = None) -> list[str]:
    names = [f"{s} → {t}" for s, t in zip(table["source"], table["target"], strict=True)]
    if value is None:
        return names
    return [f"{name} ({x:.2f})" for name, x in zip(names, table[value], strict=True)]


def findings(fit: Fit, tables: Tables) -> list[str]:
    options = fit.fitter.options
    central = tables
    if options.levels:
        tau = options.levels[options.nearest_level()]
        central = {k: t[t["tau"] == tau] if "tau" in t else t for k, t in tables.items()}
    lead = f"At τ = {tau:g}, " if options.levels else ""
    found = [
        lead + text for text in _structure(central, 1 - options.confidence, bool(options.levels))
    ]
    if len(options.levels) > 1:
        found.append(_trend(tables))
    found += [*_measurement(tables), *(lead + text for text in _groups(central))]
    return [text[0].upper() + text[1:] for text in (*found, *_prediction(tables))]


def _structure(tables: Tables, alpha: float, quantile: bool) -> Iterator[str]:
    paths = tables["paths"].sort_values("estimate", key=np.abs, ascending=False)
    if "significant" not in paths:
        verb = "path is" if len(paths) == 1 else "strongest paths are"
        yield f"the {verb} {joined(_arrows(paths.head(3), 'estimate'))}. Tests need a bootstrap."
    else:
        clear, unclear = paths[paths["significant"]], paths[~paths["significant"]]
        text = f"{len(clear)} of {counted(len(paths), 'path')} "
        text += f"{'is' if len(clear) == 1 else 'are'} significant at the {100 * alpha:.3g}% level"
        text += f", led by {joined(_arrows(clear.head(3), 'estimate'))}." if len(clear) else "."
        yield text + (
            f" Not significant: {joined(_arrows(unclear))}." if len(clear) and len(unclear) else ""
        )
    explained = tables["r_squared"]
    shares = [
        f"{r:.0%} for {name}"
        for name, r in zip(explained["construct"], explained["r_squared"], strict=True)
    ]
    yield f"the {'pseudo-R²' if quantile else 'variance explained'} is {joined(shares)}."
    if "significant" in tables.get("indirect_effects", ()):
        routes = tables["indirect_effects"].query("significant")
        routes = routes.sort_values("estimate", key=np.abs, ascending=False)
        named = [
            f"{r.source} → {r.via} → {r.target} ({r.estimate:.2f})" for r in routes.itertuples()
        ]
        yield f"significant indirect effects: {joined(named, 3) or 'none'}."
    slopes = tables.get("simple_slopes", pd.DataFrame())
    for low, high in zip(slopes[::3].itertuples(), slopes[2::3].itertuples(), strict=True):
        own = paths[
            (paths["source"] == f"{low.source}:{low.moderator}") & (paths["target"] == low.target)
        ]
        verdict = ""
        if "significant" in own:
            verdict = f"; the difference is {'' if own['significant'].all() else 'not '}significant"
        yield (
            f"the effect of {low.source} on {low.target} is {low.estimate:.2f} at low "
            f"{low.moderator} and {high.estimate:.2f} at high (one SD from its mean){verdict}."
        )


def _trend(tables: Tables) -> str:
    paths = tables["paths"]
    low, high = (paths[paths["tau"] == tau].reset_index() for tau in paths["tau"].iloc[[0, -1]])
    changes = np.array(
        [
            f"{name} ({a:.2f} to {b:.2f})"
            for name, a, b in zip(_arrows(low), low["estimate"], high["estimate"], strict=True)
        ]
    )
    span = f"from τ = {low['tau'][0]:g} to {high['tau'][0]:g}"
    if "level_tests" not in tables:
        largest = (high["estimate"] - low["estimate"]).abs().argmax()
        return f"the largest change {span} is in {changes[largest]}."
    varying = changes[tables["level_tests"]["significant"].to_numpy()].tolist()
    if not varying:
        return "no path differs significantly across the levels of τ."
    return f"these paths differ across levels, shown {span}: {joined(varying)}."


def _measurement(tables: Tables) -> Iterator[str]:
    def flagged(name: str) -> pd.DataFrame:
        table = tables.get(name, pd.DataFrame())
        return table[table["flag"].notna()] if "flag" in table else table[:0]

    problems = {
        "weak or irregular loadings": [row.indicator for row in flagged("loadings").itertuples()],
        "reliability or AVE outside the usual limits": [
            row.construct for row in flagged("reliability").itertuples()
        ],
        "doubtful discriminant validity (HTMT)": [
            f"{row.construct} with {row.other_construct}" for row in flagged("htmt").itertuples()
        ],
        "collinear predictors": [row.target for row in flagged("effect_sizes").itertuples()],
    }
    for problem, names in problems.items():
        if names:
            yield f"{problem}: {joined(list(dict.fromkeys(names)))}."
    if "reliability" in tables and not any(problems.values()):
        yield "the mode A constructs meet the usual thresholds of reliability and validity."


def _groups(tables: Tables) -> Iterator[str]:
    if "score_tests" in tables:
        gaps = [
            f"{row.construct} ({row.group} − {row.other_group} = {row.difference:.2f} SD)"
            for row in tables["score_tests"].query("significant").itertuples()
        ]
        yield _between_groups("score", gaps)
    if "group_differences" in tables:
        gaps = [
            f"{row.source} → {row.target} ({row.group} − {row.other_group} = {row.difference:.2f})"
            for row in tables["group_differences"].query("significant").itertuples()
        ]
        unlike = joined(
            list(tables["invariance"].query("invariance == 'none'")["construct"].unique())
        )
        caution = (
            f" The groups measure {unlike} differently (MICOM), so compare those paths with care."
        )
        yield _between_groups("path", gaps) + (caution if unlike else "")


def _between_groups(noun: str, gaps: list[str]) -> str:
    if not gaps:
        return f"no {noun} differs significantly between the groups."
    return f"the groups differ significantly in the {noun}{'s' * (len(gaps) > 1)} {joined(gaps)}."


def _prediction(tables: Tables) -> Iterator[str]:
    if "prediction" in tables:
        table = tables["prediction"]
        yield (
            "on held-out rows, the least-squares model beats the mean on "
            f"{(table['q_squared'] > 0).sum()} of {counted(len(table), 'indicator')}, "
            "and a linear regression on "
            f"{(table['rmse'] < table['linear_rmse'] * (1 - 1e-9)).sum()}."
        )
