"""Two models of one outcome, by BIC and by their errors on held-out rows."""

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.errors import InputError
from steadfit.base.section import Section
from steadfit.base.words import counted, joined, listing
from steadfit.pathmodel import holdout
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.options import PathOptions

NAMES = ("this model", "the other")
CAPTIONS = {
    "model_comparison": "Each model’s account of the target, on the scores of classical PLS. A "
    "lower BIC or held-out loss is better, and the weights are Akaike’s, from BIC.",
    "comparison_test": "CVPAT: this model’s mean squared error on held-out rows less the other’s, "
    "on the same folds. It holds only if both models were chosen beforehand.",
}


def section(
    first: Fitted, second: Fitted, target: str | None, options: PathOptions, pool: Pool
) -> Section:
    name = first.design.constructs[first.target_named(target or _last_outcome(first, second))]
    _refuse_unlike(first, second, name)
    rows, losses = [], []
    for at, (fitted, label) in enumerate(zip((first, second), NAMES, strict=True)):
        holdout.check_predictable(fitted.design, options.folds, len(fitted.fit.fitter.values))
        held = holdout.cross_validate(fitted, options, pool.stage(at, 2), benchmarks=False)
        losses.append(held.by_target[fitted.target_named(name)][0, :, None])
        rows.append({"model": label, "target": name} | _criteria(fitted, name, options))
    test = holdout.cvpat(losses[0], losses[1], held.weights, options.confidence)
    frame = pd.DataFrame(rows)
    relative = np.exp((frame["bic"].min() - frame["bic"]) / 2)
    frame = frame.assign(
        weight=relative / relative.sum(), loss=[*test["loss"], *test["benchmark_loss"]]
    )
    best, ahead = int(frame["bic"].argmin()), NAMES[int(test["difference"][0] > 0)]
    held_out = (
        f"{ahead} predicts significantly better"
        if test["significant"][0]
        else "neither predicts significantly better"
    )
    finding = (
        f"For {name}, BIC favours {NAMES[best]} (weight {frame['weight'][best]:.2f}), and on "
        f"held-out rows {held_out}."
    )
    if np.ptp(frame["bic"]) < 1e-9:
        finding = f"For {name}, the two models have the same BIC, and on held-out rows {held_out}."
    method = (
        f"The model was compared on {name} with another{_difference(first, second)} by BIC "
        f"(Sharma et al., 2019) and by CVPAT (Liengaard et al., 2021), with {options.folds} folds "
        f"and {counted(options.repeats, 'repeat')}."
    )
    frames = {"model_comparison": frame, "comparison_test": pd.DataFrame({"target": name} | test)}
    return Section(first.tables(frames, CAPTIONS, floors={}), [finding], [method])


def _difference(first: Fitted, second: Fitted) -> str:
    ours, theirs = ([" → ".join(path) for path in x.design.model.paths] for x in (first, second))
    changes = {
        "without": [path for path in ours if path not in theirs],
        "with": [path for path in theirs if path not in ours],
    }
    said = " and ".join(f"{word} {joined(paths)}" for word, paths in changes.items() if paths)
    return f", {said}," if said else ""


def _last_outcome(first: Fitted, second: Fitted) -> str:
    paths = [each.design.model.paths for each in (first, second)]
    causes = {source for source, _ in paths[0]}
    shared = [x for x in dict.fromkeys(t for _, t in paths[0]) if any(x == t for _, t in paths[1])]
    if len(last := [x for x in shared if x not in causes] or shared) != 1:
        advice = f"Name one as the target: {listing(last)}." if last else "They share none."
        raise InputError(f"Models are compared on one outcome. {advice}", choices=last)
    return last[0]


def _refuse_unlike(first: Fitted, second: Fitted, name: str) -> None:
    answers = []
    for fitted in (first, second):
        block = fitted.design.item_blocks[fitted.target_named(name)]
        answers.append({fitted.design.items[j]: fitted.fit.fitter.values[:, j] for j in block})
    if answers[0].keys() != answers[1].keys():
        raise InputError(
            f"The two models measure '{name}' by different items, so they cannot be compared."
        )
    same = all(
        np.array_equal(x, answers[1][item], equal_nan=True) for item, x in answers[0].items()
    )
    if not same or not np.allclose(first.fit.fitter.row_weights, second.fit.fitter.row_weights):
        raise InputError(
            "The two models were fitted to different rows, answers or weights, so they cannot be "
            "compared. Give both the same data and options."
        )


def _criteria(fitted: Fitted, name: str, options: PathOptions) -> dict[str, float]:
    """n ln(SSE / n) + c (k + 1), with SSE = (1 − R²)(n − 1), and c = 2 or ln n."""
    fitter, target = holdout.composite_fitter(fitted, options), fitted.target_named(name)
    r_squared = fitter.from_moments(fitter.whole).r_squared[0, 0, target]
    n, k = fitter.whole.size[0], len(fitter.design.equations[target][1])
    misfit = n * np.log(max(1 - r_squared, 1e-300) * (n - 1) / n)
    criteria = {"aic": misfit + 2 * (k + 1), "bic": misfit + np.log(n) * (k + 1)}
    return {"predictors": k, "r_squared": r_squared} | criteria
