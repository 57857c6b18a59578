"""Cross-validated lasso, elastic net and logistic regression, beside cv.glmnet and adelie.

adelie needs NumPy 1, so it runs in the Python that ADELIE_PYTHON names, if any.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.signal import lfilter
from scipy.special import logsumexp

import steadfit as sf
from benchmarks.harness import Job, command, has_r_package, server
from steadfit.estimators import ElasticNet, LogisticRegression

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
GLMNET = """
suppressMessages(library(glmnet))
given <- commandArgs(TRUE)
cells <- matrix(readBin("net.bin", "double", file.size("net.bin") / 8), as.integer(given[1]))
X <- cells[, -1]; y <- cells[, 1]; input <- file("stdin", "r")
while (length(ratio <- readLines(input, 1))) {
  set.seed(0)
  fit <- cv.glmnet(X, y, family = given[2], alpha = as.numeric(ratio))
  terms <- coef(fit, s = "lambda.min")
  if (is.list(terms)) terms <- do.call(cbind, terms)
  cat(sprintf("%.17g", c(fit$lambda.min, as.matrix(terms))), "\\n"); flush(stdout())
}
"""
ADELIE = """
import sys, adelie, numpy as np
cells = np.fromfile("net.bin").reshape(-1, int(sys.argv[1])).T
for _ in sys.stdin:
    sd = cells[:, 1:].std(axis=0)
    X = np.asfortranarray((cells[:, 1:] - cells[:, 1:].mean(axis=0)) / np.where(sd > 0, sd, 1))
    glm, depth = adelie.glm.gaussian(cells[:, 0].copy()), 1e-2 if len(X) < len(sd) else 1e-4
    found = adelie.cv_grpnet(X, glm, n_folds=10, min_ratio=depth, seed=0, progress_bar=False)
    found.fit(X, glm, progress_bar=False)
    print(0, flush=True)
"""


def correlated(n, p, classes=0):
    """AR(1) columns at 0.8 with a shared factor, and 20 true effects."""
    rng = np.random.default_rng(0)
    X = lfilter([0.6], [1, -0.8], rng.normal(size=(n, p))) + 0.3 * rng.normal(size=(n, 1))
    y = X[:, rng.choice(p, 20, replace=False)] @ rng.normal(size=20) + 2 * rng.normal(size=n)
    return X, np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y) if classes else y


def gaussian():
    if DATA.is_dir():
        wheat = pd.read_csv(DATA / "omics" / "wheat.csv.gz").to_numpy(float)
        yield "wheat", wheat[:240, 1:].copy(), wheat[:240, 0].copy()
        yield "wheat", wheat[:, 1:].copy(), wheat[:, 0].copy()
    yield "correlated", *correlated(500, 20_000)
    yield "correlated", *correlated(20_000, 200)


def classes():
    if DATA.is_dir():
        golub = pd.read_csv(DATA / "screening" / "golub_leukemia.csv.gz")
        y = pd.factorize(golub["class"])[0]
        yield "Golub", golub.select_dtypes("number").to_numpy(float)[:, -7129:].copy(), y
    yield "correlated", *correlated(500, 2000, 2)
    yield "correlated", *correlated(5000, 100, 2)
    yield "three classes", *correlated(300, 1000, 3)


def objective(X, y, family, ratio, strength, terms):
    """glmnet's, for terms × classes."""
    eta, theta = terms[0] + X @ terms[1:], terms[1:] * X.std(axis=0)[:, None]
    if family == "multinomial":
        loss = logsumexp(eta, axis=1) - eta[np.arange(len(y)), y]
    else:
        eta = eta[:, 0]
        loss = (y - eta) ** 2 / 2 if family == "gaussian" else np.logaddexp(0, eta) - y * eta
    return loss.mean() + strength * (ratio * np.abs(theta) + (1 - ratio) * theta**2 / 2).sum()


def no_worse(function, X, y, family, ratio, _, theirs):
    """At the λ that glmnet chose."""
    fit = function(X, y, l1_ratio=ratio, alpha=2 * len(y) * theirs[0])
    ours, terms = np.vstack([fit.intercept, fit.slopes]), theirs[1:].reshape(-1, X.shape[1] + 1).T
    measure = partial(objective, X, y, family, ratio, theirs[0])
    assert measure(ours) <= measure(terms) * (1 + 1e-10)


def beside(scratch, name, X, y, family, ratios, target):
    np.vstack([y, X.T]).tofile(scratch / "net.bin")
    function = sf.elastic_net if family == "gaussian" else sf.logistic_regression
    name = f"by 10 folds, {name}, {len(X):,} × {X.shape[1]:,}"
    with server(scratch, "Rscript", GLMNET, len(y), family) as glmnet:
        for penalty, ratio in ratios.items():
            ours, agree = (partial(function, X, y, l1_ratio=ratio), (function, X, y, family, ratio))
            peer = "cv.glmnet", partial(glmnet, ratio)
            yield Job(f"{penalty} {name}", ours, *peer, target, partial(no_worse, *agree))
    if family == "gaussian" and (python := os.environ.get("ADELIE_PYTHON")):
        with server(scratch, python, ADELIE, len(y)) as adelie:
            yield Job(f"Lasso {name}", ours, "adelie", partial(adelie, 1), target)


def breadth(scratch):
    for n, p in [(50, 20), (500, 390), (10_000, 100)]:
        (X, y), size, path = correlated(n, p), f"{n:,} × {p}", scratch / "classes.csv"
        table = pd.DataFrame(X.round(5)).add_prefix("x")
        table.assign(y=np.where(y > 0, "high", "low")).to_csv(path, index=False)
        yield Job(f"ElasticNet estimator, {size}", partial(ElasticNet().fit, X, y))
        yield Job(
            f"LogisticRegression estimator, {size}", partial(LogisticRegression().fit, X, y > 0)
        )
        yield Job(f"ridge by subject, {size}", partial(sf.ridge, X, y, subject=np.arange(n) // 3))
        yield Job(f"steadfit ridge on classes, {size}", command("ridge", path, "-t", "y"))
        table.iloc[:, :10].assign(y=y.round()).to_csv(path, index=False)
        run = command("quantile", path, "-t", "y", "--tau", "0.1,0.5,0.9")
        yield Job(f"steadfit quantile on whole numbers, {n:,} × 10", run)
    S = sparse.random(2000, 50_000, 0.005, "csr", random_state=np.random.default_rng(0))
    y = S[:, :200].sum(axis=1).A1 > 0.4
    yield Job(
        "Sparse logistic lasso, 2,000 × 50,000", partial(sf.logistic_regression, S, y, l1_ratio=1)
    )
    if has_r_package("glmnet"):
        data = "five ordered classes", *correlated(1000, 50, 5)
        yield from beside(scratch, *data, "multinomial", {"Logistic lasso": 1}, None)


def jobs(scratch):
    if not has_r_package("glmnet"):
        return
    for data in gaussian():
        yield from beside(scratch, *data, "gaussian", {"Lasso": 1}, 3)
    ratios = {"Logistic lasso": 1, "Logistic elastic net": 0.5, "Logistic ridge": 0}
    for data in classes():
        family = "multinomial" if data[2].max() > 1 else "binomial"
        yield from beside(scratch, *data, family, ratios, 2)
