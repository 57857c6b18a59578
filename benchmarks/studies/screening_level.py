"""How often null columns pass a threshold, as a multiple of how often they should.

A design gives `(X, y, keywords)` for a number of null columns. Words after the command choose some.
"""

import sys
from functools import partial

import numpy as np
from scipy import stats

import steadfit as sf

COLUMNS, AT_ONCE = 200_000, 20_000
LEVELS = (0.05, 1e-3)
BLADDER = [(0, 1, 11), (0, 2, 14), (1, 2, 4), (1, 3, 4), (2, 4, 5), (0, 5, 15), (2, 5, 4)]


def genotypes(z, rng, low, high):
    rare = rng.uniform(low, high, z.shape[1])
    return (z > stats.norm.isf(1 - (1 - rare) ** 2)) * 1.0 + (z > stats.norm.isf(rare**2))


VALUES = {
    "continuous": lambda z, rng: z,
    "rounded": lambda z, rng: z.round(),
    "half zeros": lambda z, rng: np.maximum(z - rng.uniform(-0.4, 0.4, z.shape[1]), 0),
    "90% zeros": lambda z, rng: np.maximum(z - 1.3 * z.std(axis=0), 0),
    "rare genotypes": partial(genotypes, low=0.005, high=0.05),
    "common genotypes": partial(genotypes, low=0.05, high=0.5),
    "30% missing": lambda z, rng: np.where(rng.random(z.shape) < 0.3, np.nan, z),
}


def classes(*sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return lambda rng, p: (rng.normal(size=(len(y), p)), y, {})


def strata(cells, keyword="covariates"):
    """`cells` holds each class, stratum and number of rows. A stratum has its own level."""
    y, stratum = (np.repeat([c[k] for c in cells], [c[2] for c in cells]) for k in (0, 1))

    def draw(rng, p):
        levels = 0.7 * rng.normal(size=(stratum.max() + 1, p))[stratum]
        return (
            levels + rng.normal(size=(len(y), p)),
            y,
            {keyword: stratum.astype(str).astype(object) + "s"},
        )

    return draw


def matched(count, each):
    return [(k, s, each) for s in range(count) for k in (0, 1)]


def confounder(curved, count=1, n=200):
    def draw(rng, p):
        age = rng.normal(size=(n, count))
        effect = age[:, :1] + curved * 0.5 * age[:, -1:] ** 2
        y = (rng.random(n) < 1 / (1 + np.exp(-1.2 * effect[:, 0]))).astype(int)
        noise = rng.normal(size=(n, p)) * np.exp(0.3 * curved * age[:, :1])
        return 0.7 * effect + noise, y, {"covariates": age}

    return draw


def clusters(uneven):
    def draw(rng, p):
        y = (np.arange(40) < (10 if uneven else 20)).astype(int)
        subject = np.repeat(np.arange(40), np.where(y, 1, 6) if uneven else rng.integers(1, 7, 40))
        X = 0.7 * rng.normal(size=(40, p))[subject] + 0.7 * rng.normal(size=(len(subject), p))
        return X, y[subject], {"subject": subject}

    return draw


def crossed_pairs(rng, p):
    """Pairs, a few of them incomplete, run in two batches and with a covariate by row."""
    X, y, given = strata(matched(30, 1), "subject")(rng, p)
    batch, hour = (rng.random(60) < 0.3 + 0.4 * y) * 1, rng.normal(y, 1)
    X += 0.7 * (batch + hour)[:, None]
    return X[:-3], y[:-3], {"subject": given["subject"][:-3], "covariates": np.c_[batch, hour][:-3]}


def measurement(rng, p):
    return rng.normal(size=(100, p)), rng.lognormal(size=100), {}


def survival(events, n=200):
    def draw(rng, p):
        time, end = rng.exponential(size=n), rng.exponential(events / (1 - events), n)
        return rng.normal(size=(n, p)), np.minimum(time, end), {"event": time <= end}

    return draw


DESIGNS = {
    "100 + 100": classes(100, 100),
    "180 + 20": classes(180, 20),
    "194 + 6": classes(194, 6),
    "12 + 12": classes(12, 12),
    "120 + 60 + 20": classes(120, 60, 20),
    "8 + 8 + 8": classes(8, 8, 8),
    "4 + 4 + 4": classes(4, 4, 4),
    "8 classes of 25": classes(*[25] * 8),
    "6 pairs": strata(matched(6, 1), "subject"),
    "10 pairs": strata(matched(10, 1), "subject"),
    "30 pairs": strata(matched(30, 1), "subject"),
    "15 strata of 4": strata(matched(15, 2)),
    "bladderbatch's layout": strata(BLADDER),
    "Batches of 45:5 and 5:45": strata([(0, 0, 45), (1, 0, 5), (0, 1, 5), (1, 1, 45)]),
    "Two strata of 190:10": strata([(0, 0, 190), (1, 0, 10), (0, 1, 190), (1, 1, 10)]),
    "A linear covariate": confounder(0),
    "Curved, with uneven noise": confounder(1),
    "Four covariates, one curved": confounder(1, 4),
    "40 subjects of 1 to 6 rows": clusters(False),
    "10 subjects of 1 row, 30 of 6": clusters(True),
    "Pairs across batches": crossed_pairs,
    "A measurement": measurement,
    "Survival, 70% events": survival(0.7),
    "Survival, 15% events": survival(0.15),
}


def null_p_values(design, values, columns=COLUMNS, at_once=AT_ONCE, seed=2027):
    rng, found = np.random.default_rng(seed), []
    for _ in range(columns // at_once):
        z, y, keywords = DESIGNS[design](rng, at_once)
        X = VALUES[values](z, rng)
        found.append(sf.screen(X, y, method="ad-sis", depth=False, **keywords).p_values)
    return np.concatenate(found)


def main():
    print(f"| Design | {' | '.join(VALUES)} |\n" + "|---" * (len(VALUES) + 1) + "|")
    for design in DESIGNS:
        if all(word in design for word in sys.argv[1:]):
            samples = (null_p_values(design, values) for values in VALUES)
            cells = [", ".join(f"{np.mean(p <= x) / x:.2f}" for x in LEVELS) for p in samples]
            print(f"| {design} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
