"""Do 95% intervals cover when β is drawn from the prior?

python -m benchmarks.studies.shrinkage_coverage
"""

import numpy as np

import steadfit as sf

SIGMA, PRIOR_SD = 2.0, 0.7


def coverage(n, p, estimator, draws=10_000):
    """For the slopes and for a new observation. Each draw is one target."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n + 1, p)) + rng.normal(size=(n + 1, 1))
    beta = PRIOR_SD * rng.normal(size=(p, draws))
    Y = 1 + X @ beta + SIGMA * rng.normal(size=(n + 1, draws))
    fit = estimator(X[1:], Y[1:])
    slopes = fit.credible_intervals().query("feature != '(intercept)'")
    pairs = (slopes, beta.T.ravel()), (fit.predict_interval(X[:1]), Y[0])
    return [np.mean((table["lower"] < truth) & (truth < table["upper"])) for table, truth in pairs]


ESTIMATORS = {
    "Prior and σ² known": lambda X, Y: sf.bayes_regression(
        X, Y, prior_sd=PRIOR_SD, sigma2=SIGMA**2
    ),
    "Prior known, σ² estimated": lambda X, Y: sf.bayes_regression(X, Y, prior_sd=PRIOR_SD),
    "α known, σ² estimated": lambda X, Y: sf.ridge(
        X, Y, alpha=(SIGMA / PRIOR_SD) ** 2, penalty="identity"
    ),
    "α by REML": lambda X, Y: sf.ridge(X, Y, alpha="reml", penalty="identity"),
    "α by leave-one-out": lambda X, Y: sf.ridge(X, Y, penalty="identity"),
}
SHAPES = [(20, 8), (100, 30), (40, 100)]

if __name__ == "__main__":
    print("| Slopes / new rows | " + " | ".join(f"{n} × {p}" for n, p in SHAPES) + " |")
    print("|---" * (len(SHAPES) + 1) + "|")
    for name, estimator in ESTIMATORS.items():
        cells = ("{:.1%} / {:.1%}".format(*coverage(*shape, estimator)) for shape in SHAPES)
        print(f"| {name} | {' | '.join(cells)} |")
