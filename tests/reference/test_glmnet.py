"""The path solver against glmnet's fits at its tightest tolerance."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import steadfit as sf


def data_of(folder, problem):
    table = pd.read_csv(folder / problem["file"])
    X = table.iloc[:, 6:] if problem["file"].startswith("gse") else table.iloc[:, 3:123]
    y = table[problem["target"].split(":")[0]]
    if "against the rest" in problem["target"]:
        y = y.where(y == "Cancer", "other")
    X, y = X[y.isin(problem["classes"])] if "classes" in problem else X, y
    y = y[X.index]
    codes = y.map({name: k for k, name in enumerate(problem.get("classes", ()))})
    return X.to_numpy(float), (codes if "classes" in problem else y).to_numpy()


def excess(X, y, family, reference, weights=None, penalty="variance"):
    """Our objective less glmnet's. It divides a Gaussian fit's ridge term by y's SD."""
    shares = np.ones(len(y)) / len(y) if weights is None else weights / weights.sum()
    sd = np.sqrt(shares @ (X - shares @ X) ** 2) if penalty == "variance" else np.ones(X.shape[1])
    c = np.sqrt(shares @ (y - shares @ y) ** 2) if family == "gaussian" else 1
    l1, l2 = reference["lambda"] * np.array([reference["mixing"], (1 - reference["mixing"]) / c])
    fit = (sf.elastic_net if family == "gaussian" else sf.logistic_regression)(
        X,
        y,
        alpha=2 * len(y) * (l1 + l2),
        l1_ratio=l1 / (l1 + l2),
        sample_weight=weights,
        penalty=penalty,
    )
    eta, theta = fit.intercept + X @ fit.coef, fit.coef.T * sd
    if family == "multinomial":
        loss = logsumexp(eta, axis=1) - eta[np.arange(len(y)), y]
    else:
        loss = (y - eta) ** 2 / 2 if family == "gaussian" else np.logaddexp(0, eta) - y * eta
    objective = shares @ loss + l1 * np.abs(theta).sum() + l2 * (theta**2).sum() / 2
    return objective - reference["objective"]


@pytest.mark.parametrize("index", range(6))
def test_every_objective_is_glmnets(reference_data, index):
    folder = reference_data / "omics"
    problem = json.loads((folder / "glmnet.reference.json").read_text())["problems"][index]
    given = *data_of(folder, problem), problem["family"]
    weights = 1.0 + np.arange(len(given[0])) % 3
    gaps = [excess(*given, each) for each in problem["fits"]]
    gaps += [excess(*given, each, weights) for each in problem["weighted"]]
    gaps += [excess(*given, each, penalty="identity") for each in problem["unstandardised"]]
    assert len(gaps) == 11
    assert np.abs(gaps).max() < 1e-10


def test_markers_with_duplicates(reference_data):
    folder = reference_data / "omics"
    table = pd.read_csv(folder / "wheat.csv.gz").to_numpy(float)
    for each in json.loads((folder / "wheat.reference.json").read_text())["fits"]:
        assert abs(excess(table[:, 1:], table[:, 0], "gaussian", each)) < 1e-10
