import numpy as np
import pandas as pd

import steadfit as sf
from steadfit.examples import wearables


def paths(readings, tau):
    summary = sf.vitals(readings)
    fit = sf.path_model(summary.model, summary.indicators, tau=tau)
    return fit.paths.pivot(index="target", columns="tau", values="estimate")


def test_the_factors_have_the_stated_paths():
    truth = wearables.factors(17_000, 3_000)
    for tau in (0.1, 0.9):
        for signal, path in wearables.true_paths(tau).items():
            fit = sf.quantile_regression(truth[["overall"]], truth[signal], tau=tau)
            assert abs(fit.coef[0] - path) < 0.04


def test_the_study_recovers_signs_and_order():
    readings = wearables.study()
    assert readings.groupby("group", observed=True)["subject"].nunique().tolist() == [59, 10]
    true = pd.Series(wearables.true_paths())
    found = paths(readings, 0.5)[0.5][true.index]
    assert found.rank().tolist() == true.rank().tolist()
    assert np.sign(found).tolist() == np.sign(true).tolist()


def test_a_large_study_recovers_the_trend():
    found = paths(wearables.study(1_700, 300, interval=1200), [0.1, 0.9])
    true = pd.Series(wearables.true_paths(0.9)) - pd.Series(wearables.true_paths(0.1))
    assert (found[0.9] - found[0.1] - true).abs().max() < 0.2
