"""What passing over a chance minimum of the leave-one-out curve gains, when n is close to p.

python -m benchmarks.studies.shrinkage_valleys
"""

import numpy as np

import steadfit as sf

RUNS = 1000


def excess(n, p, noise, run):
    """Error on new rows over the best on the path: at the lowest point, and by default."""
    rng = np.random.default_rng([1, run])
    X, beta = rng.normal(size=(n, p)), rng.normal(size=p) / p**0.5
    fit = sf.ridge(X, X @ beta + noise * rng.normal(size=n))
    errors = ((np.vstack([fit.trace(), fit.coef]) - beta) ** 2).sum(axis=1) + noise**2
    return errors[[fit.tuning.criterion.argmin(), -1]] / errors.min()


if __name__ == "__main__":
    print("| n × p, noise SD | Lowest point: mean, worst | Default: mean, worst |\n|---|---|---|")
    for n, p, noise in [(20, 19, 0.7), (40, 38, 1), (40, 42, 1), (40, 40, 0.05), (40, 10, 1)]:
        ratios = np.array([excess(n, p, noise, run) for run in range(RUNS)])
        cells = (f"{column.mean():.2f}, {column.max():.1f}" for column in ratios.T)
        print(f"| {n} × {p}, {noise} | {' | '.join(cells)} |")
