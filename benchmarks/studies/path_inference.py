"""The level of classical PLS's 5% tests at n = 200, where nothing goes with anything.

python -m benchmarks.studies.path_inference [STUDY ...] [--share 0.1]
"""

import argparse
import warnings

import numpy as np
import pandas as pd

import steadfit as sf
from steadfit.base.seeds import stream
from steadfit.examples.factors import SECOND_ORDER_MODEL, second_order

N = 200
CHAIN_MODEL = """
X =~ x1 + x2 + x3;  U =~ u1 + u2 + u3;  M =~ m1 + m2 + m3;  Y =~ y1 + y2 + y3
M ~ X + U
Y ~ M + X
"""


def chain(n, seed):
    """Normal factors with loadings 0.8. U, the z and the group are unrelated to the rest."""
    rng = stream(seed)
    x, u, e, f = rng.standard_normal((4, n))
    m = 0.5 * x + 0.87 * e
    factors = {"x": x, "u": u, "m": m, "y": 0.4 * m + 0.3 * x + 0.8 * f}
    items = {
        f"{name}{j}": 0.8 * factor + 0.6 * rng.standard_normal(n)
        for name, factor in factors.items()
        for j in (1, 2, 3)
    }
    group = rng.random(n) < 0.4
    return pd.DataFrame(
        items | {f"z{j}": rng.standard_normal(n) for j in (1, 2, 3)} | {"group": group}
    )


def fits(model, draw, samples, **options):
    for seed in range(1, samples + 1):
        yield sf.path_model(model, draw(N, seed), classic=True, seed=seed, n_jobs=1, **options)


def row(what, hits):
    rates = 100 * np.mean(hits, axis=0).ravel()
    spread = f"{rates.min():.1f} to {rates.max():.1f}" if len(rates) > 1 else ""
    print(f"| {what} | {len(hits)} | {rates.mean():.1f} | {spread} |", flush=True)


def zero_paths(share):
    """The hard case: weights that only an unrelated neighbour determines."""
    designs = {
        "mode A": "U =~ u1 + u2 + u3; Y =~ y1 + y2 + y3; Y ~ U",
        "mode B": "U <~ u1 + u2 + u3; Y =~ y1 + y2 + y3; Y ~ U",
        "mode B, unrelated items": "U <~ u1 + z1 + z2 + z3; Y =~ y1 + y2 + y3; Y ~ U",
    }
    for name, model in designs.items():
        found = fits(model, chain, int(600 * share), bootstrap=199)
        row(
            f"Least squares, {name}: a zero path is significant",
            [f.paths["significant"] for f in found],
        )
    found = fits(designs["mode B"], chain, int(150 * share), tau=0.5, bootstrap=199)
    row("τ = 0.5, mode B: a zero path is significant", [f.paths["significant"] for f in found])


def independence(share):
    def draw(n, seed):
        return second_order(n, seed=seed, paths=(0, 0, 0, 0))

    def draw_one(n, seed):
        return second_order(n, seed=seed, paths=(0.9, -0.6, 0, 0.8))

    # p < 0.05 is p ≤ 2/41 with 40 permutations, a level of 4.9%.
    options = {"bootstrap": 2, "permutations": 40}
    for name, tau, samples in (("Least squares", None, 400), ("τ = 0.25", 0.25, 120)):
        found = fits(SECOND_ORDER_MODEL, draw, int(samples * share), tau=tau, **options)
        rejected = [fit.paths["significant"] for fit in found]
        row(f"{name}: a second-order path is significant, all blocks independent", rejected)
        found = fits(SECOND_ORDER_MODEL, draw_one, int(samples * share), tau=tau, **options)
        rejected = [fit.paths["significant"][2] for fit in found]
        row(f"{name}: the same for one independent block among three related", rejected)


def groups(share):
    found = fits(CHAIN_MODEL, chain, int(1000 * share), group="group", permutations=200)
    tables = [fit.tables() for fit in found]
    row("Equal groups: a path differs", [t["group_differences"]["significant"] for t in tables])
    row("Equal groups: MICOM fails", [t["invariance"]["invariance"] == "none" for t in tables])


STUDIES = (zero_paths, independence, groups)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=", ".join(each.__name__ for each in STUDIES))
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of samples")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sf.ConvergenceWarning)
    print("| Event | Samples | Rate, % | By path |\n|---|---|---|---|")
    for study in STUDIES:
        if not arguments.studies or study.__name__ in arguments.studies:
            study(arguments.share)


if __name__ == "__main__":
    main()
