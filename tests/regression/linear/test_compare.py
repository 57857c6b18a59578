from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import steadfit as sf
from steadfit.drawing.canvas import drawn
from steadfit.examples.collinear import body_fat, spectra
from steadfit.report.writers.json import to_json


def test_errors_are_those_of_refitting_and_retuning():
    X = body_fat(9)[["fat", "waist", "hip"]]
    y, w = X.pop("fat"), np.linspace(1, 2, 9)
    also = {"Minimax": partial(sf.minimax, radius=1)}
    scores = sf.compare_estimators(X, y, sample_weight=w, also=also).scores().set_index("estimator")
    estimators = {"Least squares": sf.least_squares, "Ridge, LOO": sf.ridge, **also}
    for name, estimator in estimators.items():
        fits = [
            estimator(X[rest], y[rest], sample_weight=w[rest]) for rest in ~np.eye(9, dtype=bool)
        ]
        errors = [y[i] - fit.predict(X)[i] for i, fit in enumerate(fits)]
        assert_allclose(scores["cv_rmse"][name] ** 2, np.average(np.square(errors), weights=w))


def test_the_spectra_show_what_ridge_is_for():
    X = spectra()
    y, new = X.pop("protein"), spectra(500, seed=1)
    ridge, plain = (
        np.std(f(X, y).predict(new) - new["protein"]) for f in (sf.ridge, sf.least_squares)
    )
    assert ridge < 0.6 * plain
    said = " ".join(sf.collinearity(X).findings() + sf.least_squares(X, y).findings())
    assert "as in a spectrum" in said and "VIF" not in said


RESULTS = {
    "ridge": lambda X, y: replace(sf.ridge(X, y), comparison=sf.compare_estimators(X, y, folds=2)),
    "wide": lambda X, y: sf.ridge(np.tile(X, 4)[:9], np.c_[y, -y][:9], alphas=[0, 1]),
    "lasso": partial(sf.lp_regression, alpha=5),
    "risk": lambda X, y: sf.ridge_risk(X, np.ones(8), scales=[0.1, 1]),
    "mean": lambda X, y: sf.shrink_mean(y, toward=25, weight=0.8),
    "means": lambda X, y: sf.james_stein(y, sigma2=9),
}


@pytest.mark.parametrize("name", RESULTS)
def test_results_have_words_tables_and_figures(name):
    X = body_fat()
    result = RESULTS[name](X, X.pop("fat"))
    assert "nan" not in repr(result) + result.methods() + to_json(result)
    figures = [drawn(chart) for chart in result.charts().values()]
    assert figures and all(figure.axes[0].has_data() for figure in figures)
