"""How often each method keeps the true features, on the published design and on others.

python -m benchmarks.studies.screening_designs [published|designs|fresh] [RUNS]
"""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri

import steadfit as sf
from benchmarks import designs
from steadfit.base.blocks import Pool
from steadfit.examples import wide

PROSTATE = Path(__file__).resolve().parents[3] / "shared/data/screening/singh_prostate.csv.gz"


def kept(design, methods, runs):
    """[run, method, true feature]: whether it was kept."""

    def run(seed):
        X, y, true = design(seed=seed)
        return [np.isin(true, sf.screen(X, y, method=m, n_jobs=1).selected) for m in methods]

    return np.array(Pool().map(run, range(runs)))


def cauchy_margins(seed):
    X, y, true = wide.hidden_variable(classes=2, seed=seed)
    return np.tan(np.pi * (ndtr(X) - 0.5)), y, true


def outlying_cells(seed):
    X, y, true = wide.hidden_variable(classes=2, seed=seed)
    rng = np.random.default_rng([seed, 1])
    return np.where(rng.random(X.shape) < 0.02, rng.normal(0, 10, X.shape), X), y, true


@cache
def prostate_genes():
    return sf.read_dataset(PROSTATE, target="class").features.values


def in_prostate_genes(seed):
    genes = prostate_genes()
    some = np.random.default_rng([seed, 1]).choice(genes.shape[1], 2000, replace=False)
    return designs.planted(genes[:, some], seed=seed)


def autoregressive(seed, n=200):
    noise = np.random.default_rng([seed, 1]).standard_normal((n, 2000))
    return lfilter([0.6], [1, -0.8], noise, axis=1)


def cancelling_neighbours(seed):
    X = autoregressive(seed)
    response = X[:, 100] - 0.8 * X[:, 101] + 0.5 * X[:, 900]
    response += 0.3 * np.random.default_rng([seed, 2]).standard_normal(len(X))
    return X, (response > 0).astype(int), np.array([100, 101, 900])


def linked_genotypes(seed):
    shares = np.random.default_rng([seed, 2]).uniform(0.05, 0.5, 2000)
    strands = autoregressive(seed, 600) < ndtri(shares)
    return designs.planted(
        strands[:300].astype(np.int8) + strands[300:], (1, 1, -1, 1, -1), seed=seed
    )


def sparse_counts(seed):
    rng, y = np.random.default_rng(seed), np.arange(300) % 3
    rates = np.tile(rng.uniform(0.05, 0.5, 2000), (300, 1))
    rates[:, :6] = 0.2 + 0.45 * (y[:, None] == np.arange(6) % 3)
    return rng.poisson(rates), y, np.arange(6)


def small_class(seed):
    X, y = np.random.default_rng(seed).standard_t(4, (150, 5000)), np.arange(150) < 20
    X[y, :5] += 1.3
    return X, y, np.arange(5)


DESIGNS = {
    "Hidden variable, t(1) errors, ρ = 0.8, two classes": partial(wide.hidden_variable, classes=2),
    "The same, Cauchy margins": cauchy_margins,
    "The same, 2% outlying cells": outlying_cells,
    "The same, 8 classes": partial(wide.hidden_variable, classes=8),
    "Three signals planted in 2,000 prostate genes": in_prostate_genes,
    "Three common factors, four signals of mixed sign": designs.common_factors,
    "8 independent signals, mean shift 0.6": designs.independent_signals,
    "10 classes, t(2) noise": designs.many_classes,
    "4 features whose SD doubles in one class": designs.unequal_spread,
}
FRESH = {
    "AR(1) columns, two neighbours that cancel": cancelling_neighbours,
    "Linked genotypes, five signals, n = 300": linked_genotypes,
    "Sparse counts, three classes, six signals, n = 300": sparse_counts,
    "A class of 20 in 150, t(4) noise, p = 5,000": small_class,
    "Hidden variable, ρ = 0.5, three classes, n = 120": partial(
        wide.hidden_variable, 120, rho=0.5, classes=3
    ),
}


def row(*cells):
    print("|", " | ".join(c if isinstance(c, str) else f"{c:.3f}" for c in cells), "|", flush=True)


def published(runs):
    methods = ["mv-sis", "ad-sis", "mv-isis", "ad-isis", "mv-rerank", "ad-rerank"]
    row("Errors", "ρ", "Method", "X₁", "X₂", "X₃", "X₄", "All")
    row(*["---"] * 8)
    for errors, name in [("normal", "N(0, 1)"), ("t1", "t(1)")]:
        for rho in (0.5, 0.8):
            found = kept(partial(wide.hidden_variable, rho=rho, errors=errors), methods, runs)
            for method, each in zip(methods, found.transpose(1, 0, 2), strict=True):
                row(name, str(rho), f"`{method}`", *each.mean(axis=0), each.all(axis=1).mean())


def compare(designs, runs):
    methods = ["ad-sis", "ad-isis", "ad-rerank"]
    row("Design", *(f"`{method}`" for method in methods))
    row(*["---"] * 4)
    for name, design in designs.items():
        if design is not in_prostate_genes or PROSTATE.exists():
            row(name, *kept(design, methods, runs).all(axis=2).mean(axis=0))


if __name__ == "__main__":
    parts = {
        "published": published,
        "designs": partial(compare, DESIGNS),
        "fresh": partial(compare, FRESH),
    }
    for part in sys.argv[1:2] or parts:
        parts[part](int(sys.argv[2]) if sys.argv[2:] else 500)
        print()
