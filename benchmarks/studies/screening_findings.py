"""What the findings claim under unequal depth, and how often they name noise."""

import numpy as np

import steadfit as sf
from steadfit.examples.wide import hidden_variable

RUNS, COUNT_RUNS, PLANTED = 300, 20, 30


def counts(rng, n, p=3000, ratio=2.0, level=0.0, dispersion=0.0):
    """The later class is `ratio` times as deep, and its first genes are tripled or cut to ⅓."""
    y = np.arange(n) % 2
    means = np.exp(rng.normal(level, 1.5, p))
    means[:PLANTED] = np.exp(level + 1)
    change = np.ones(p)
    change[:PLANTED] = np.resize([3, 1 / 3], PLANTED)
    rates = (ratio**y * rng.lognormal(0, 0.3, n))[:, None] * means * change ** y[:, None]
    if dispersion:
        rates = rates * rng.gamma(1 / dispersion, dispersion, rates.shape)
    return rng.poisson(rates), y


def normalised(counts):
    return np.log1p(counts / counts.sum(axis=1, keepdims=True) * 1e4)


DEPTHS = {
    "400 cells, raw": ({"n": 400}, np.asarray),
    "400 cells, log-normalised": ({"n": 400}, normalised),
    "400 shallow cells, log-normalised": ({"n": 400, "level": -2, "dispersion": 0.5}, normalised),
    "24 bulk samples, raw": ({"n": 24, "level": 5, "dispersion": 0.1}, np.asarray),
    "24 bulk samples, 1.3 times as deep": (
        {"n": 24, "level": 5, "dispersion": 0.1, "ratio": 1.3},
        np.asarray,
    ),
}


def null_designs(rng, n=200, p=2000):
    noise, y = rng.normal(size=(n, p)), np.arange(n) % 2
    yield "Independent", noise, y, {}
    yield "Three factors", noise + rng.normal(size=(n, 3)) @ rng.normal(size=(3, p)), y, {}
    yield "Sparse counts", rng.poisson(np.exp(rng.normal(-1.5, 1, p)), (n, p)), y, {}
    yield "A class of 10", noise, np.arange(n) < 10, {}
    person = np.arange(n) // 4
    yield "50 subjects of 4 rows", noise + noise[4 * person], person % 2, {"subject": person}


def named(result):
    """The features that the findings name as found by conditioning or by spread."""
    said = " ".join(text for text in result.findings() if "beyond chance" in text)
    return {j for j, name in zip(result.selected, result.names, strict=True) if f"'{name}'" in said}


def main():
    rng = np.random.default_rng(2027)
    print("| Counts | Null genes found | With `depth=False` | Planted found |\n|---|---|---|---|")
    for name, (options, form) in DEPTHS.items():
        found = []
        for X, y in (counts(rng, **options) for _ in range(COUNT_RUNS)):
            q = [
                sf.screen(form(X), y, method="ad-sis", depth=x).q_values <= 0.05
                for x in ("auto", False)
            ]
            found.append([q[0][PLANTED:].mean(), q[1][PLANTED:].mean(), q[0][:PLANTED].mean()])
        print(
            f"| {name} |", " | ".join(f"{x:.2%}" for x in np.mean(found, axis=0)), "|", flush=True
        )
    runs = {}
    for _ in range(RUNS):
        for name, X, y, keywords in null_designs(rng):
            result = sf.screen(X, y, **keywords)
            runs.setdefault(name, []).append([bool(named(result)), bool(len(result.discoveries))])
    print("\n| Null design | Named by conditioning or spread | Any discovery |\n|---|---|---|")
    for name, each in runs.items():
        print(f"| {name} |", " | ".join(f"{x:.1%}" for x in np.mean(each, axis=0)), "|")
    for p in (2000, 30_000):
        found = []
        for seed in range(RUNS):
            X, y, true = hidden_variable(200, p, seed=seed)
            names = named(result := sf.screen(X, y))
            found.append(
                [set(true) <= set(result.selected), true[-1] in names, bool(names - set(true))]
            )
        print(
            f"Published design, p = {p:,}: all kept, hidden named, noise named:",
            np.mean(found, axis=0),
        )


if __name__ == "__main__":
    main()
