"""Far-tail p-values of the AD index, as multiples of the truth found by importance sampling.

python -m benchmarks.studies.screening_tail
"""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import rankdata, zscore

import steadfit as sf

LEVELS, DRAWS = (1e-5, 1e-7, 1e-10), 3000


def tilted_subsets(tilt, size, rng):
    """Subsets of `size` rows drawn in proportion to exp(Σ tilt), and the log of their total."""
    n, odds = len(tilt), np.exp(tilt)
    totals = np.zeros((n + 1, size + 1))  # [i, k]: over the subsets of k rows from row i on
    totals[:, 0] = 1
    for i in reversed(range(n)):
        totals[i, 1:] = totals[i + 1, 1:] + odds[i] * totals[i + 1, :-1]
    left, chosen = np.full(DRAWS, size), np.zeros((DRAWS, n), bool)
    for i in range(n):
        chance = (left > 0) * odds[i] * totals[i + 1, left - 1] / totals[i, left]
        chosen[:, i] = rng.random(DRAWS) < chance
        left -= chosen[:, i]
    return chosen, np.log(totals[0, size])


def ratios(x, size, rng):
    ranks = zscore(rankdata(x))
    shapes = (ranks, -ranks, np.abs(ranks))
    tilts = np.array([0 * ranks, *(t * shape for t in (0.5, 1, 1.6, 2.5) for shape in shapes)])
    subsets, totals = zip(*(tilted_subsets(tilt, size, rng) for tilt in tilts), strict=True)
    chosen = np.vstack(subsets)
    masses = np.exp(-totals[0] - logsumexp(chosen @ tilts.T - totals, axis=1)) / DRAWS
    X = x[np.argsort(~chosen, axis=1)].T
    found = sf.screen(X, np.arange(len(x)) < size, method="ad-sis")
    order = np.argsort(-found.scores)
    descending = -found.scores[order]
    truth = np.cumsum(masses[order])[np.searchsorted(descending, descending + 1e-12, "right") - 1]
    return [(found.p_values[order] / truth)[np.abs(np.log(truth / a)).argmin()] for a in LEVELS]


def main():
    rng = np.random.default_rng(0)
    z = np.sort(rng.normal(size=200))
    kinds = {
        "Continuous": z,
        "Rounded to whole SDs": z.round(),
        "90% zeros": np.where(z > z[179], z, 0),
    }
    print("| Column | Classes |", " | ".join(f"At {a:g}" for a in LEVELS), "|\n" + "|---" * 5 + "|")
    for kind, x in kinds.items():
        for size in (100, 20, 6):
            cells = (f"{ratio:,.1f}" for ratio in ratios(x, size, rng))
            print(f"| {kind} | {200 - size} + {size} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
