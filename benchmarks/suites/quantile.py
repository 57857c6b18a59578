"""Quantile regression beside pyqreg2 and R's quantreg; exact quantile paths beside plain NumPy."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose

import steadfit as sf
from benchmarks.harness import Job, has_r_package, server
from benchmarks.studies.quantile_paths import STRUCTURE
from steadfit.examples.factors import SECOND_ORDER_MODEL, second_order

TAU = 0.3
LEVELS = (0.25, 0.5, 0.75)
R_SERVER = """
suppressMessages(library(quantreg))
given <- commandArgs(TRUE)
n <- as.integer(given[2])
cells <- matrix(readBin(given[1], "double", file.size(given[1]) / 8), n)
X <- cbind(1, cells[, -1]); y <- cells[, 1]
requests <- file("stdin", "r")
while (length(method <- readLines(requests, 1))) {
  fit <- suppressWarnings(rq.fit(X, y, tau = as.numeric(given[3]), method = method))
  cat(sprintf("%.17g", fit$coefficients[-1]), "\\n"); flush(stdout())
}
"""


def regression(n, p):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    return X, X.sum(axis=1) + (1 + 0.3 * np.abs(X[:, 0])) * rng.standard_t(3, n)


def ours(X, y, tau=TAU):
    return sf.quantile_regression(X, y, tau=tau).coef


def ours_with_errors(X, y, se):
    fit = sf.quantile_regression(X, y, tau=TAU, se=se)
    return fit.coef, fit.std_errors


def pyqreg_slopes(X, y, tau=TAU):
    """pyqreg2's solver alone, without the standard errors that its `fit` adds."""
    from pyqreg import QuantReg

    model = QuantReg(y, np.column_stack([np.ones(len(y)), X]))
    if len(y) < 100_000:
        return model.fit_ipm(tau)[1:]
    from pyqreg.utils import rng_generator

    return model.fit_preproc_ipm(tau, rng_generator(0))[1:]


def pyqreg_with_errors(X, y):
    from pyqreg import QuantReg

    fit = QuantReg(y, np.column_stack([np.ones(len(y)), X])).fit(TAU, seed=0)
    return fit.params[1:], fit.bse[1:]


def same_slopes(first, second):
    assert_allclose(first, second, atol=1e-3)


def same_fit(first, second):
    same_slopes(first[0], second[0])
    assert_allclose(first[1], second[1], rtol=0.35)


def quantreg(X, y, scratch):
    """A function that fits by a method of `rq.fit`."""
    np.vstack([y, X.T]).tofile(scratch / "regression.bin")
    return server(scratch, "Rscript", R_SERVER, "regression.bin", len(y), TAU)


def numpy_path_fit(raw, tau, start=None):
    """The exact iteration, with the same tolerance, warm start and treatment of cycles."""
    Z, member = (raw - raw.mean(axis=0)) / raw.std(axis=0), STRUCTURE.membership(raw.shape[1])

    def scaled(W):
        return W / (Z @ W).std(axis=0)

    def item_slopes(regressors):
        slopes = np.zeros(member.shape)
        for item, k in np.argwhere(member):
            slopes[item, k] = pyqreg_slopes(regressors[:, k], Z[:, item].copy(), tau)[0]
        return slopes

    states = [scaled(member * 1.0 if start is None else start)]
    for _ in range(200):
        scores = Z @ states[-1]
        inner = np.sign(scores.T @ scores) * (STRUCTURE.paths | STRUCTURE.paths.T)
        states.append(scaled(item_slopes(scores @ inner)))
        if len(seen := np.flatnonzero(np.abs(states[:-1] - states[-1]).max(axis=(1, 2)) < 1e-5)):
            break
    W = scaled(np.mean(states[seen[-1] + 1 if len(seen) else 100 :], axis=0))
    scores = Z @ W
    paths = [pyqreg_slopes(scores[:, 4], scores[:, k].copy(), tau)[0] for k in range(4)]
    return W, item_slopes(scores), paths


def numpy_bootstrap(raw, resamples):
    rng, estimates = np.random.default_rng(0), []
    for tau in LEVELS:
        W, _, paths = numpy_path_fit(raw, tau)
        estimates += paths
        for _ in range(resamples):
            numpy_path_fit(raw[rng.integers(len(raw), size=len(raw))], tau, W)
    return np.array(estimates)


def path_estimates(data, **options):
    fit = sf.path_model(SECOND_ORDER_MODEL, data, tau=LEVELS, **options)
    return fit.paths["estimate"].to_numpy()


def jobs(scratch):
    in_r = has_r_package("quantreg")
    for n, p, methods in ((1000, 5, ("br", "fn")), (100_000, 10, ("pfn",))):
        X, y = regression(n, p)
        name, fit = f"Quantile regression, {n:,} × {p}", partial(ours, X, y)
        yield Job(name, fit, "pyqreg2", partial(pyqreg_slopes, X, y), 2, same_slopes)
        yield Job(
            f"{name}, with kernel standard errors",
            partial(ours_with_errors, X, y, "ker"),
            "pyqreg2",
            partial(pyqreg_with_errors, X, y),
            2,
            same_fit,
        )
        if in_r:
            with quantreg(X, y, scratch) as theirs:
                for method in methods:
                    peer = partial(theirs, method)
                    yield Job(name, fit, f"R quantreg ({method})", peer, 2, same_slopes)
    data = second_order(200)
    yield Job(
        "Exact quantile path model, 200 × 12, 3 levels, 499 resamples",
        partial(path_estimates, data, bootstrap=499, smoothing=0, robust=False, permutations=1),
        "NumPy on pyqreg2",
        partial(numpy_bootstrap, data.to_numpy(), 9),
        20,
        same_slopes,
        peer_share=10 / 500,
    )


def breadth(scratch):
    from sklearn import linear_model

    from steadfit.estimators import QuantileRegressor

    for n, p in ((100, 2), (10_000, 10), (100_000, 10), (1_000_000, 10), (5000, 100)):
        X, y = regression(n, p)
        name = f"quantile_regression, {n:,} × {p}"
        yield Job(name, partial(ours, X, y), "pyqreg2", partial(pyqreg_slopes, X, y))
        yield Job(f"{name}, nid standard errors", partial(ours_with_errors, X, y, "nid"))
        yield Job(f"{name}, 9 levels", partial(ours, X, y, np.arange(1, 10) / 10))
        tied = np.round(X), np.round(y)
        yield Job(f"{name}, tied", partial(ours, *tied), "pyqreg2", partial(pyqreg_slopes, *tied))
    for n in (100, 1000, 10_000):
        X, y = regression(n, 5)
        yield Job(
            f"QuantileRegressor, {n:,} × 5",
            partial(QuantileRegressor(TAU).fit, X, y),
            "scikit-learn",
            partial(linear_model.QuantileRegressor(quantile=TAU, alpha=0).fit, X, y),
        )
    for n in (69, 300, 3000):
        for items in ("normal", "ceiling"):
            name, data = f"Quantile path model, {n:,} × 12, {items}", second_order(n, items=items)
            yield Job(name, partial(path_estimates, data))
            yield Job(f"{name}, 200 resamples", partial(path_estimates, data, bootstrap=200))
