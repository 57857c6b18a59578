"""Does the whole chain, from simulated streams to a second-order fit, recover the true paths?"""

import sys

import numpy as np
import pandas as pd

import steadfit as sf
from steadfit.examples import wearables

SIGNALS = list(wearables.SIGNALS)
COLUMNS = [*(f"τ = {tau:g}" for tau in wearables.LEVELS), "least squares"]


def fitted_paths(older, young, seed, interval=120):
    """Paths by signal and level, least squares last."""
    summary = sf.vitals(wearables.study(older, young, interval=interval, seed=seed), n_jobs=1)
    fit = sf.path_model(summary.model, summary.indicators, tau=wearables.LEVELS, n_jobs=1)
    paths = fit.paths.pivot(index="target", columns="tau", values="estimate")
    paths["least squares"] = fit.least_squares.paths.set_index("target")["estimate"]
    return paths.loc[SIGNALS].to_numpy()


def true_paths():
    return pd.DataFrame(map(wearables.true_paths, [*wearables.LEVELS, 0.5])).to_numpy().T


def show(header, rows):
    for cells in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(cells)} |")
    print()


def main(runs=100):
    truth = true_paths()
    small = np.array([fitted_paths(59, 10, seed) for seed in range(runs)])
    signs = (np.sign(small) == np.sign(truth)).all(axis=1).mean(axis=0)
    order = (np.argsort(small, axis=1) == np.argsort(truth, axis=0)).all(axis=1).mean(axis=0)
    shares = {"All four signs right": signs, "All four in the true order": order}
    rows = [[name, *(f"{each:.0%}" for each in share)] for name, share in shares.items()]
    show([f"69 subjects, {runs} studies", *COLUMNS], rows)
    large = fitted_paths(4275, 725, seed=0, interval=600)
    rows = [
        [signal, *(f"{a:.2f} ({b:.2f})" for a, b in zip(found, true, strict=True))]
        for signal, found, true in zip(SIGNALS, large, truth, strict=True)
    ]
    show(["5,000 subjects: fitted (true)", *COLUMNS], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
