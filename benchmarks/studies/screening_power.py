"""The power of the adjusted test at 0.05, beside the usual parametric one."""

import numpy as np
from scipy import stats

import steadfit as sf
from benchmarks.studies.screening_level import DESIGNS

COLUMNS = 4000
SHIFTS = {
    "30 pairs": 0.65,
    "15 strata of 4": 0.63,
    "bladderbatch's layout": 1.15,
    "Batches of 45:5 and 5:45": 0.85,
    "A linear covariate": 0.37,
    "40 subjects of 1 to 6 rows": 0.62,
}


def linear_model(X, y, keywords):
    """The F test of the classes. Subjects that keep their class are averaged."""
    given = next(iter(keywords.values()))
    if "subject" in keywords and given.dtype.kind == "i":
        means = np.eye(given.max() + 1)[given] / np.bincount(given)
        X, y, given = means.T @ X, (means.T @ y).round(), np.empty((given.max() + 1, 0))
    Z = np.c_[np.ones(len(y)), given[:, None] == np.unique(given) if given.ndim == 1 else given]
    full = np.c_[Z, y[:, None] == np.unique(y)]
    null, fitted = (((X - D @ np.linalg.lstsq(D, X)[0]) ** 2).sum(axis=0) for D in (Z, full))
    low, high = map(np.linalg.matrix_rank, (Z, full))
    return stats.f.sf(
        (null / fitted - 1) * (len(y) - high) / (high - low), high - low, len(y) - high
    )


def cox_score_test(x, time, event):
    at_risk = time >= time[event, None]
    mean, square = (at_risk @ x**power / at_risk.sum(axis=1) for power in (1, 2))
    return stats.chi2.sf((x[event] - mean).sum() ** 2 / (square - mean**2).sum(), 1)


def survival_power(rng, draw, slope, follow_up=0.0, runs=2000, n=200):
    """Ours and Cox's. Higher values may also shorten the follow-up."""
    found = []
    for _ in range(runs):
        x = draw(n)
        time, end = rng.exponential(np.exp(-slope * x)), rng.exponential(np.exp(-follow_up * x))
        time, event = np.minimum(time, end), time <= end
        ours = sf.screen(x, time, event=event, method="ad-sis").p_values[0]
        found.append([ours, cox_score_test(x, time, event)])
    return np.mean(np.array(found) <= 0.05, axis=0)


def main():
    rng = np.random.default_rng(2027)
    print("| Design | Normal noise | t(2) noise |\n|---|---|---|")
    for name, shift in SHIFTS.items():
        X, y, keywords = DESIGNS[name](rng, COLUMNS)
        X, cells = X + shift * (y == 0)[:, None], []
        for values in (X, X + 0.6 * rng.standard_t(2, X.shape)):
            ours = sf.screen(values, y, method="ad-sis", **keywords).p_values
            cells.append(
                " / ".join(
                    f"{np.mean(p <= 0.05):.2f}" for p in (ours, linear_model(values, y, keywords))
                )
            )
        print(f"| {name} | {' | '.join(cells)} |")
    print("\n| Survival | Ours | Cox's score test |\n|---|---|---|")
    normal, snp = rng.standard_normal, lambda n: rng.binomial(2, 0.3, n) * 1.0
    cases = {
        "A normal feature, log hazard ratio 0.25": (normal, 0.25),
        "A genotype, log hazard ratio 0.35": (snp, 0.35),
        "No effect, but the feature shortens follow-up": (normal, 0, 1.0),
        "No effect, but a genotype lengthens follow-up": (snp, 0, -1.5),
    }
    for name, case in cases.items():
        print(f"| {name} |", " | ".join(f"{x:.3f}" for x in survival_power(rng, *case)), "|")


if __name__ == "__main__":
    main()
