"""Out-of-sample prediction: PLSpredict against its two benchmarks, and the CVPAT test."""

import numpy as np
import pandas as pd

from steadfit.base.blocks import Pool
from steadfit.base.section import Section
from steadfit.base.table import flag
from steadfit.base.words import counted
from steadfit.pathmodel import holdout
from steadfit.pathmodel.fitted import Fitted
from steadfit.pathmodel.options import PathOptions
from steadfit.stats.intervals import mean

BENCHMARKS = ("linear model", "indicator average")
CAPTIONS = {
    "prediction": "PLSpredict, by least squares: held-out errors in each indicator's units, "
    "beside a linear regression's. Q² above 0 beats the training mean.",
    "prediction_tests": "CVPAT: mean squared error on held-out rows against each benchmark's. A "
    "negative difference favours the path model.",
}


def section(fitted: Fitted, options: PathOptions, pool: Pool) -> Section:
    held = holdout.cross_validate(fitted, options, pool)
    design, order = fitted.design, holdout.in_causal_order(fitted.design)
    mse, mae = held.by_item(held.squared), held.by_item(held.absolute)
    errors = {
        "q_squared": 1 - mse[0] / np.where(mse[2] > 0, mse[2], np.nan),
        "rmse": np.sqrt(mse[0]),
        "linear_rmse": np.sqrt(mse[1]),
        "mae": mae[0],
        "linear_mae": mae[1],
    }
    losses = np.stack([*held.by_target.values()], axis=-1)
    losses = np.concatenate([losses, mean(losses, axis=-1)[..., None]], axis=-1)
    tests = [
        holdout.cvpat(losses[0], each, held.weights, options.confidence) for each in losses[1:]
    ]
    pairs = [(design.constructs[k], design.items[j]) for k in order for j in design.item_blocks[k]]
    worse = errors["rmse"] > errors["linear_rmse"] * (1 + 1e-9)
    flags = flag(
        (errors["q_squared"] <= 0, "no better than the mean"), (worse, "linear model is better")
    )
    names = [*fitted.named(order), "(all)"]
    frames = {
        "prediction": pd.DataFrame(pairs, columns=["construct", "indicator"]).assign(
            **errors, flag=flags
        ),
        "prediction_tests": pd.DataFrame(
            {"construct": names * 2, "benchmark": np.repeat(BENCHMARKS, len(names))}
            | {name: np.concatenate([each[name] for each in tests]) for name in tests[0]}
        ),
    }
    finding = (
        "On held-out rows, the least-squares model beats the mean on "
        f"{(errors['q_squared'] > 0).sum()} of {counted(len(pairs), 'indicator')}, and a linear "
        f"regression on {(errors['rmse'] < errors['linear_rmse'] * (1 - 1e-9)).sum()}."
    )
    method = (
        f"Prediction from the {options.antecedents} antecedents was assessed by PLSpredict "
        "(Shmueli et al., 2016) and CVPAT (Liengaard et al., 2021), "
        f"with {options.folds} folds and {counted(options.repeats, 'repeat')}"
        f"{', on the scores of classical PLS' * bool(design.factors)}."
    )
    notes = [f"Left out {counted(held.failed, 'fold')} that failed to fit."] if held.failed else []
    return Section(fitted.tables(frames, CAPTIONS, floors={}), [finding], [method], notes=notes)
