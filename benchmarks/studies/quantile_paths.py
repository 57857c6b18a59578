"""Convergence, rating scales and outliers in quantile path models.

python -m benchmarks.studies.quantile_paths [samples]
"""

import sys

import numpy as np

from steadfit.base.seeds import stream
from steadfit.examples.factors import OUTLIERS, second_order
from steadfit.pathmodel.engine.quantiles import fit_quantiles
from steadfit.pathmodel.engine.ratings import few_valued
from steadfit.pathmodel.engine.sample import prepare
from steadfit.pathmodel.engine.structure import Structure

TAUS = (0.1, 0.25, 0.5, 0.75, 0.9)
BLOCKS = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (9, 10, 11))
STRUCTURE = Structure(
    blocks=(*BLOCKS, tuple(range(12))),
    paths=np.outer(np.arange(5) == 4, np.arange(5) < 4),
    components=((), (), (), (), (0, 1, 2, 3)),
)
RESAMPLES = 10


def draw(n, seed, **design):
    return second_order(n, seed=seed, **design).to_numpy(float, copy=True)


def default(raw, taus=TAUS, robust=True, seed=0, counts=None, start=None):
    ratings = few_valued(raw)
    sample = prepare(
        raw, STRUCTURE, ratings=ratings, robust=robust, counts=counts, rng=stream(seed)
    )
    return fit_quantiles(sample, STRUCTURE, taus, start=start, assess=False)


def published(raw, taus=TAUS, counts=None, start=None):
    sample = prepare(raw, STRUCTURE, counts=counts)
    return fit_quantiles(sample, STRUCTURE, taus, smoothing=0, start=start, assess=False)


def loadings(fits):
    return np.array([fit.loadings[:, :, :4].sum(axis=2) for fit in fits])


def paths(fits):
    return np.array([fit.paths[:, 4, :4] for fit in fits])


def rmse(part, fits, truths):
    return np.sqrt(np.mean((part(fits) - part(truths)) ** 2))


def trend(part, fits):
    """The mean size at the highest level less that at the lowest."""
    sizes = np.abs(part(fits)).mean(axis=(0, 2))
    return sizes[-1] - sizes[0]


def convergence(samples):
    yield "Items, n = 69", "Method", "Fits", "Fixed point", "Averaged cycle", "Neither"
    cases = [(items, default) for items in ("normal", "lognormal", "symmetric", "floor")]
    for items, method in [*cases, ("normal", published)]:
        fits = []
        for seed in range(samples):
            raw = draw(69, seed, items=items)
            fits.append(full := method(raw))
            for counts in stream(seed, 1).multinomial(69, np.full(69, 1 / 69), RESAMPLES):
                fits.append(method(raw, counts=counts, start=full))
        converged = np.ravel([fit.converged for fit in fits])
        cycled = np.ravel([fit.cycle for fit in fits]) > 0
        shares = (converged & ~cycled, cycled, ~converged)
        yield items, method.__name__, f"{cycled.size:,}", *(f"{s.mean():.2%}" for s in shares)


def ratings(samples):
    yield "Scale, n = 300", "Failed", "Loading RMSE", "Path RMSE", "Loading trend", "Path trend"
    cases = [
        (items, False) for items in ("symmetric", "ceiling", "floor", "binary", "seven", "ten")
    ]
    for items, unequal in [*cases, ("symmetric", True), ("ceiling", True), ("floor", True)]:
        seeds = range(samples)
        truths = [published(draw(300, seed, unequal_variance=unequal)) for seed in seeds]
        fits = [default(draw(300, seed, items=items, unequal_variance=unequal)) for seed in seeds]
        yield (
            items + ", unequal variance" * unequal,
            str(np.sum([~fit.converged for fit in fits])),
            *(f"{rmse(part, fits, truths):.3f}" for part in (loadings, paths)),
            *(f"{trend(part, fits):.2f} ({trend(part, truths):.2f})" for part in (loadings, paths)),
        )


def outliers(samples):
    yield "Items, n = 200", "Spoiled rows", "Default, τ = .5", "Default, all τ", "Published, τ = .5"
    for items in ("normal", "lognormal"):
        clean = [draw(200, seed, items=items) for seed in range(samples)]
        truths = [default(raw, robust=False) for raw in clean]
        exact = [published(raw, (0.5,)) for raw in clean]
        for kind in (None, *OUTLIERS):
            spoiled = [draw(200, seed, items=items, outliers=kind) for seed in range(samples)]
            fits = list(map(default, spoiled))
            errors = (
                rmse(lambda fits: paths(fits)[:, 2], fits, truths),
                rmse(paths, fits, truths),
                rmse(paths, [published(raw, (0.5,)) for raw in spoiled], exact),
            )
            yield items, f"10%, {kind}" if kind else "none", *(f"{error:.3f}" for error in errors)


def main(samples=300):
    for study in (convergence, ratings, outliers):
        header, *rows = study(samples)
        for row in (header, ["---"] * len(header), *rows):
            print("|", " | ".join(row), "|")
        print()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
