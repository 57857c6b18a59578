"""How often an undeclared code in rating items is caught, and how often clean data is stopped."""

from itertools import product

import numpy as np

from steadfit.base.errors import InputError
from steadfit.pathmodel.codes import refuse_undeclared_codes

RUNS = 200
SCALES = [(1, 5), (1, 7), (1, 4), (1, 6), (0, 3), (0, 4), (0, 10), (1, 10), (-3, 3), (0, 5)]
SIZES = [40, 150, 1000]
BLOCKS = [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


def ratings(rng, n, scale):
    """Three blocks of three items, which differ in their mean, spread and loading."""
    low, high = scale
    loadings = rng.uniform(0.5, 0.9, 9)
    factors = np.repeat(rng.normal(size=(n, 3)), 3, axis=1)
    latent = factors * loadings + rng.normal(size=(n, 9)) * np.sqrt(1 - loadings**2)
    mean = np.repeat(rng.uniform(0.3, 0.75, 3), 3) + rng.normal(0, 0.04, 9)
    share = mean + latent * rng.uniform(0.15, 0.3)
    return np.round(low + (high - low) * share).clip(low, high)


def counts(rng, n, _):
    return rng.poisson(rng.uniform(0.5, 3) * np.repeat(rng.gamma(3, 1 / 3, (n, 3)), 3, axis=1))


def is_stopped(values):
    try:
        refuse_undeclared_codes(values.astype(float), list("abcdefghi"), BLOCKS)
    except InputError:
        return True
    return False


def with_code(rng, values, code, kind):
    n = len(values)
    if kind == "one cell":
        values[0, 0] = code
    elif kind == "5% of a block's cells":
        values[:, :3][rng.permutation(3 * n).reshape(n, 3) < 0.15 * n] = code
    else:
        values[: n // 10, :3] = code
    return values


def main():
    rng = np.random.default_rng(2027)
    print("Clean data stopped, at n =", SIZES)
    for draw, scale in [*product([ratings], SCALES), (counts, "counts")]:
        rates = [np.mean([is_stopped(draw(rng, n, scale)) for _ in range(RUNS)]) for n in SIZES]
        print(f"  {scale!s:10}", *(f"{rate:6.1%}" for rate in rates))
    print("A code caught")
    cases = [((1, 5), code) for code in (-3, -1, 0, 6, 8, 66)] + [((1, 7), 0), ((1, 7), 8)]
    cases += [((1, 7), 9), ((0, 3), 7), ((0, 4), -1), ((0, 10), -2)]
    kinds = ["one cell", "5% of a block's cells", "a tenth skip the block"]
    for (scale, code), kind in product(cases, kinds):
        samples = (
            [with_code(rng, ratings(rng, n, scale), code, kind) for _ in range(RUNS)] for n in SIZES
        )
        rates = [np.mean(list(map(is_stopped, each))) for each in samples]
        print(f"  {scale!s:8}{code:3}  {kind:24}", *(f"{rate:6.1%}" for rate in rates))


if __name__ == "__main__":
    main()
