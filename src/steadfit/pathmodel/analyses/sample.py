"""Who answered, what they answered, and how their words became numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.labels import fold_label
from steadfit.base.section import Section
from steadfit.base.table import flag
from steadfit.pathmodel import assessment
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.moments import submatrix
from steadfit.pathmodel.preparation.recoding import answers_in, non_answers
from steadfit.stats import shape

MOST_LISTED, FEW_NUMBERS, FAR_SHAPE, LEAST_KMO = 20, 2, 2, 0.5
ROWS = "Rows"
CAPTIONS = {
    "sample": "The rows that were analysed, and their traits. Percentages, means and SDs take any "
    "sampling weights.",
    "item_statistics": "Each indicator after any reversal, and its Kaiser–Meyer–Olkin value.",
    "factorability": "Whether the indicators correlate enough for factors. Nearly any survey "
    "passes.",
    "codings": "The number that was taken for each answer, before any reversal.",
}


def section(fitted: Fitted) -> Section:
    frames = {"sample": _sample(fitted)} | _items(fitted)
    codings = {x: text for x, text in fitted.study.codings.items() if x in fitted.design.items}
    texts = list(dict.fromkeys(codings.values()))
    sharing = [", ".join(x for x in codings if codings[x] == text) for text in texts]
    frames["codings"] = pd.DataFrame({"indicators": sharing, "answers": texts})
    tables = fitted.tables(frames, CAPTIONS, floors={})
    return Section(tables)


def _sample(fitted: Fitted) -> pd.DataFrame:
    study, fitter = fitted.study, fitted.fit.fitter
    counts = {"analysed": fitter.n_rows}
    if not fitted.options.n and not fitted.kept.all():
        counts = {"in the data": len(study.rows)} | fitted.left_out | counts
    if study.weights is not None and not fitted.options.n:
        counts["effective, with weights"] = round(fitter.size)
    rows: list[dict[str, Any]] = [{"trait": ROWS, "category": x, "n": n} for x, n in counts.items()]
    for name, column in () if study.traits is None else study.traits.items():
        own = _trait(column[fitted.kept[study.selected]], fitted)
        rows += [{"trait": str(name)} | each for each in own]
    return pd.DataFrame(rows, columns=["trait", "category", "n", "percent", "mean", "sd"]).astype(
        dict.fromkeys(["percent", "mean", "sd"], float)
    )


def _trait(column: pd.Series, fitted: Fitted) -> Iterator[dict[str, Any]]:
    """A number's mean and SD, or else each category's share."""
    weights, recoding = fitted.fit.fitter.row_weights, fitted.study.recoding
    places, answers = answers_in(column, fitted.options.codes)
    skipped, scale = non_answers(answers), recoding.scales.get(column.name, {})
    numbers = np.array([np.nan if x in skipped else scale.get(x.words, x.number) for x in answers])
    given = [each for each in answers if each not in skipped]
    in_words = column.name in recoding.categories or all(each.words for each in given)
    if len(given) > FEW_NUMBERS and not in_words and np.isfinite(numbers).sum() == len(given):
        values = np.append(numbers, np.nan)[places]
        found = shape.moments(values[:, None], weights)
        yield {"n": np.isfinite(values).sum(), "mean": found["mean"][0], "sd": found["sd"][0]}
        return
    usual: dict[str, str] = {}
    is_declared = column.dtype == "category"
    names = [
        usual.setdefault(x.shown if is_declared else fold_label(x.shown), x.shown) for x in answers
    ]
    frame = pd.DataFrame(
        {"category": np.array([*names, "(missing)"], object)[places], "w": weights}
    )
    sizes = frame.groupby("category")["w"].agg(["size", "sum"])
    ranks = zip([x in skipped for x in answers], np.nan_to_num(numbers), names, strict=True)
    order = [name for *_, name in sorted(ranks)]
    if len(sizes) > MOST_LISTED:
        yield {"category": f"{len(sizes):,} categories", "n": int((places >= 0).sum())}
        return
    for name in dict.fromkeys([*order, "(missing)"]):
        if name in sizes.index:
            n, weight = sizes.loc[name]
            yield {"category": name, "n": int(n), "percent": 100 * weight / weights.sum()}


def _items(fitted: Fitted) -> dict[str, pd.DataFrame]:
    own, design = fitted.by_least_squares, fitted.design
    items = [j for k in design.asked for j in design.blocks[k]]
    if len(items) < 2:
        return {}
    R = submatrix(own.fit.estimates.correlation[0, 0], items)
    overall, each = assessment.sampling_adequacy(R)
    columns: dict[str, Any] = {
        "construct": fitted.named(k for k in design.asked for _ in design.blocks[k]),
        "indicator": [design.items[j] for j in items],
    }
    rules = [(each < LEAST_KMO, f"KMO below {LEAST_KMO}")]
    if not fitted.options.n:
        answers = fitted.keyed_answers[:, items]
        columns["n"] = np.isfinite(answers).sum(axis=0)
        columns |= shape.moments(answers, fitted.fit.fitter.row_weights)
        far = (
            np.maximum(np.abs(columns["skewness"]), np.abs(columns["excess_kurtosis"])) > FAR_SHAPE
        )
        rules.append((far, f"shape beyond ±{FAR_SHAPE}"))
    chi_square, df, p_value = assessment.sphericity(R, own.fit.size)
    bartlett = {"kmo": [overall], "chi_square": chi_square, "df": df, "p_value": p_value}
    return {
        "item_statistics": pd.DataFrame(columns | {"kmo": each, "flag": flag(*rules)}),
        "factorability": pd.DataFrame(bartlett),
    }
