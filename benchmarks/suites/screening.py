"""Screening beside scikit-learn's F-test and a loop of SciPy's Anderson–Darling test."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse
from scipy.stats import anderson_ksamp
from sklearn.feature_selection import f_classif

import steadfit as sf
from benchmarks.harness import Job, command
from steadfit.estimators import ScreenedClassifier, Screener, ad_score

SAMPLED = 200  # columns that the SciPy loop scores


def problem(n, p, classes=2):
    X, y = np.random.default_rng(0).standard_normal((n, p)), np.arange(n) % classes
    X[:, 0] += y
    return X, y


def same_leader(ours, theirs):
    assert ours.selected[0] == np.nanargmax(theirs[0])


def scipy_loop(X, y):
    with warnings.catch_warnings(action="ignore"):
        samples = ([x[y == 0], x[y == 1]] for x in X[:, :SAMPLED].T)
        return [anderson_ksamp(each, midrank=False).statistic for each in samples]


def same_statistic(ours, theirs):
    assert np.corrcoef(ours.scores[:SAMPLED], theirs)[0, 1] > 1 - 1e-9  # SciPy standardises it


def beside_scipy(name, X, y, target):
    ours, loop = partial(sf.screen, X, y, method="ad-sis"), partial(scipy_loop, X, y)
    return Job(name, ours, "SciPy loop", loop, target, same_statistic, SAMPLED / X.shape[1])


def jobs(scratch):
    X, y = problem(200, 200_000)
    for index in ("mv", "ad"):
        marginal = partial(sf.screen, X, y, method=f"{index}-sis")
        name = f"Marginal {index.upper()}, 200 × 200,000"
        yield Job(name, marginal, "f_classif", partial(f_classif, X, y), 2, same_leader)
    yield beside_scipy("Marginal AD, 200 × 200,000", X, y, 300)
    tied = partial(sf.screen, X.round(2), y, method="ad-sis")
    yield Job("The same, rounded to 2 decimals", tied, "our untied time", marginal, 1 / 1.5)
    default = partial(sf.screen, X, y)
    yield Job("Default screening, 200 × 200,000", default, "our marginal pass", marginal, 1 / 15)
    genotypes = np.digitize(X, [0, 1.3]).astype(np.int8)
    counting, f_test = (
        partial(sf.screen, genotypes, y, method="ad-sis"),
        partial(f_classif, genotypes, y),
    )
    yield Job("Marginal AD, int8 genotypes", counting, "f_classif", f_test, 20, same_leader)
    yield beside_scipy("Marginal AD, 5,000 × 5,000", *problem(5000, 5000), 30)


def breadth(scratch):
    for n, p in [(40, 100), (150, 20_000), (500, 60_000)]:
        X, y = problem(n, p, 3)
        size, f_test = f"{n:,} × {p:,}", partial(f_classif, X, y)
        zeros = np.where(X > 1.3, X, 0)
        forms = {
            "array": X,
            "DataFrame": pd.DataFrame(X),
            "float32": X.astype(np.float32),
            "10% missing": np.where(X[::-1] > 1.3, np.nan, X),
            "CSR, 90% zeros": scipy.sparse.csr_array(zeros),
        }
        for form, matrix in forms.items():
            marginal = partial(sf.screen, matrix, y, method="ad-sis")
            yield Job(f"screen ad-sis, {form}, {size}", marginal, "f_classif, array", f_test)
        for method in ("ks-sis", "ad-isis", "ad-rerank"):
            yield Job(f"screen {method}, {size}", partial(sf.screen, X, y, method=method))
        adjusted = partial(sf.screen, X, y, covariates=np.c_[np.arange(n) % 4, X[:, 1]])
        yield Job(f"screen with covariates, {size}", adjusted)
        for form, matrix in {
            "untied": X,
            "90% zeros": zeros,
            "missing": forms["10% missing"],
        }.items():
            yield Job(f"ad_score with p-values, {form}, {size}", partial(ad_score, matrix, y))
        yield Job(f"Screener, {size}", partial(Screener().fit, X, y))
        yield Job(f"ScreenedClassifier, {size}", partial(ScreenedClassifier().fit, X, y))
        yield Job(f"classify, {size}", partial(sf.classify, X, y))
        header = ",".join(["y", *(f"g{j}" for j in range(p))])
        np.savetxt(scratch / "wide.csv", np.c_[y, X], "%.3f", ",", header=header, comments="")
        yield Job(
            f"steadfit screen, {size}", command("screen", scratch / "wide.csv", "--target", "y")
        )
