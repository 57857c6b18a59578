"""Ridge and minimax beside their peers, and every shrinkage function at three sizes."""

from functools import partial
from timeit import timeit

import numpy as np
import pandas as pd
from sklearn import linear_model

import steadfit as sf
from benchmarks.harness import Job, command
from benchmarks.studies.shrinkage_minimax import semidefinite_program
from steadfit.estimators import Ridge

ALPHAS = np.geomspace(1e-2, 1e5, 100)


def data(n, p, targets=None, shared=1.0):
    """Columns with a common factor of SD `shared`, and a response that needs some shrinking."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + shared * rng.normal(size=(n, 1))
    Y = X @ rng.normal(size=(p, targets or 1)) / p**0.5 + rng.normal(size=(n, targets or 1))
    return X, Y if targets else Y[:, 0]


def same_coefficients(ours, theirs, tolerance=1e-6):
    ours = ours.coef_ if hasattr(ours, "coef_") else ours.coef.T
    np.testing.assert_allclose(ours, theirs.coef_, atol=tolerance * np.abs(ours).max())


class FasterRidgeCV:
    """RidgeCV in whichever mode is faster on the first call, which the harness does not time."""

    def __init__(self, **options):
        self.modes = [linear_model.RidgeCV(ALPHAS, gcv_mode=m, **options) for m in ("svd", "eigen")]

    def fit(self, X, y):
        if len(self.modes) > 1:
            self.modes = [
                min(self.modes, key=lambda mode: timeit(partial(mode.fit, X, y), number=1))
            ]
        return self.modes[0].fit(X, y)


def beside_ridge_cv(n, p, targets=None, target=None, shared=1.0):
    X, y = data(n, p, targets, shared)
    name = f"Ridge, leave-one-out over 100 α, {n:,} × {p:,}"
    name += f", {targets:,} targets" if targets else ""
    name += ", all but collinear" if shared > 1 else ""
    peer = FasterRidgeCV(alpha_per_target=bool(targets))
    ours = partial(sf.ridge, X, y, alphas=ALPHAS, penalty="identity")
    return Job(name, ours, "RidgeCV", partial(peer.fit, X, y), target, same_coefficients)


def minimax_problem(p):
    X, y = data(2 * p, p)
    F = np.random.default_rng(1).normal(size=(p, p))
    return X, y, {"radius": 1.0, "shape": np.eye(p), "loss": F @ F.T / p, "sigma2": 1.0}


def beside_scs(p, target=None):
    X, y, options = minimax_problem(p)
    return Job(
        f"Minimax, p = {p}, gap 1e-6",
        partial(sf.minimax, X, y, **options, intercept=False, tol=1e-6),
        "cvxpy with SCS",
        partial(semidefinite_program, X, **options, solver="SCS", eps=1e-6),
        target,
        lambda ours, theirs: np.testing.assert_allclose(ours.worst_case_risk, theirs, 1e-4),
    )


def written(scratch, n, p):
    X, y = data(n, p)
    path = scratch / f"regression_{n}_{p}.csv"
    pd.DataFrame(X.round(5)).add_prefix("x").assign(y=y).to_csv(path, index=False)
    return path


def jobs(scratch):
    yield beside_ridge_cv(200, 20, target=4)
    yield beside_ridge_cv(5000, 1000, target=4)
    yield beside_ridge_cv(200, 50_000, target=4)
    yield beside_ridge_cv(100_000, 100, target=15)
    yield beside_ridge_cv(2000, 500, 1000, target=3)
    yield beside_ridge_cv(1500, 10_000, 3, target=2)
    yield beside_scs(60, target=5)


def functions(n, p):
    X, y = data(n, p)
    size, beta, w = f"{n:,} × {p:,}", np.ones(p) / p, np.linspace(1, 2, n)
    plain = partial(linear_model.LinearRegression().fit, X, y)
    ours = partial(sf.least_squares, X, y)
    yield Job(f"least_squares, {size}", ours, "LinearRegression", plain, None, same_coefficients)
    ours = partial(Ridge(alphas=ALPHAS, penalty="identity").fit, X, y)
    peer = partial(FasterRidgeCV().fit, X, y)
    yield Job(f"Ridge estimator, {size}", ours, "RidgeCV", peer, None, same_coefficients)
    ours = partial(sf.ridge, X, y, alpha=1, penalty="identity")
    peer = partial(linear_model.Ridge().fit, X, y)
    yield Job(f"ridge at one α, {size}", ours, "Ridge", peer, None, same_coefficients)
    peer = partial(linear_model.LassoCV(cv=10).fit, X, y)
    yield Job(f"lasso by 10 folds, {size}", partial(sf.lp_regression, X, y), "LassoCV", peer)
    yield beside_ridge_cv(n, p, shared=1e4)

    A = np.linalg.pinv(X)
    runs = {
        f"ridge, {rule}": partial(sf.ridge, X, y, alpha=rule) for rule in ("loo", "reml", "kfold")
    }
    runs |= {
        "ridge, weighted, with tables": lambda: sf.ridge(X, y, sample_weight=w).tables(),
        "bayes_regression": partial(sf.bayes_regression, X, y, prior_sd=0.1),
        "lp_regression, p = 1.5": partial(sf.lp_regression, X, y, p=1.5),
        "lp_regression, p = 3, bounded": partial(sf.lp_regression, X, y, p=3, bound=0.1),
        "collinearity, with tables": lambda: sf.collinearity(X).tables(),
        "minimax, ball": partial(sf.minimax, X, y, radius=1),
        "minimax, box": partial(sf.minimax, X, y, bounds=(-0.1, 0.1)),
        "compare_estimators": partial(sf.compare_estimators, X, y),
        "risk": partial(sf.risk, A, X, beta),
        "worst_case_risk": partial(sf.worst_case_risk, A, X, radius=1),
        "oracle": partial(sf.oracle, X, beta),
        "maximin_risk": partial(sf.maximin_risk, X, radius=1),
        "ridge_risk": partial(sf.ridge_risk, X, beta, scales=[0.5, 1, 2]),
        "shrink_mean": partial(sf.shrink_mean, y, radius=1),
        "james_stein": partial(sf.james_stein, y, sigma2=1),
        "shrink_variance": partial(sf.shrink_variance, y),
    }
    if n <= 2000:
        V = 0.5 ** np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
        runs["ridge, full V"] = partial(sf.ridge, X, y, error_cov=V)
    yield from (Job(f"{name}, {size}", run) for name, run in runs.items())


def breadth(scratch):
    for n, p in [(50, 5), (2000, 50), (10_000, 100)]:
        yield from functions(n, p)
        run = "ridge", written(scratch, n, p), "--target", "y"
        yield Job(f"steadfit ridge, {n:,} × {p}", command(*run))
        report = command(*run, "-o", scratch / "ridge.html")
        yield Job(f"steadfit ridge with a report, {n:,} × {p}", report)
    X, y = data(100, 2000)
    peer = partial(linear_model.LassoCV(cv=10).fit, X, y)
    yield Job("lasso by 10 folds, 100 × 2,000", partial(sf.lp_regression, X, y), "LassoCV", peer)
    X, y, options = minimax_problem(300)
    yield Job("Minimax, p = 300", partial(sf.minimax, X, y, **options))
