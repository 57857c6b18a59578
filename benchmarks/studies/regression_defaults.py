"""The regressions' defaults, judged against the truth that made the data.

python -m benchmarks.studies.regression_defaults
"""

import numpy as np
from sklearn.metrics import r2_score

import steadfit as sf

# n, p, the columns' correlation, the real effects, and whether the noise is skewed
RIDGE = {
    "100 × 20, one effect": (100, 20, 0, [0.6], False),
    "60 × 10, one, r = .9": (60, 10, 0.9, [1.5], False),
    "200 × 50, three": (200, 50, 0.3, [0.5, -0.5, 0.5], False),
    "60 × 200, three": (60, 200, 0, [1, -1, 1], False),
    "80 × 30, five, r = .7, skewed noise": (80, 30, 0.7, [1, -1, 1, 1, -1], True),
    "50 × 48, three": (50, 48, 0.3, [1, -1, 1], False),
    "40 × 1,000, two": (40, 1000, 0, [2, -2], False),
    "60 × 200, twenty of one sign, r = .5": (60, 200, 0.5, [0.5] * 20, False),
    "60 × 200, three, r = .7": (60, 200, 0.7, [1, -1, 1], False),
    "60 × 200, three, r = .95": (60, 200, 0.95, [1, -1, 1], False),
}
RESPONSES = {
    "Five-point rating": lambda rng, shift: np.clip(np.round(rng.normal(3 + shift)), 1, 5),
    "Poisson counts": lambda rng, shift: rng.poisson(3 + shift),
    "Normal of SD 3, rounded": lambda rng, shift: np.round(rng.normal(shift, 3)),
    "Ratings at a ceiling": lambda rng, shift: np.clip(np.round(rng.normal(6.2 + shift)), 1, 7),
    "Mean of three ratings": lambda rng, shift: (rng.binomial(12, 0.5 + shift / 4) / 3).round(2),
    "Overdispersed counts": lambda rng, shift: rng.poisson(rng.exponential(2 + shift)),
    "Continuous": lambda rng, shift: rng.normal(shift),
}


def ridge_coverage(n, p, r, effects, skewed, runs=400):
    """Of the real effects and of the null column after the first; and the share with an interval.

    Columns are AR(1).
    """
    rng, covered = np.random.default_rng(0), []
    root = np.linalg.cholesky(r ** np.abs(np.subtract.outer(range(p), range(p))))
    beta = np.zeros(p)
    beta[(real := np.arange(len(effects)) * 2)] = effects
    for _ in range(runs):
        X = rng.normal(size=(n, p)) @ root.T
        noise = rng.exponential(size=n) if skewed else rng.normal(size=n)
        table = sf.ridge(X, X @ beta + noise).coefficients[1:]
        covered.append(
            ((table["lower"] < beta) & (beta < table["upper"])).where(table["lower"].notna())
        )
    covered = np.array(covered, float)
    mean = np.ma.masked_invalid(covered)
    return tuple(
        float(np.ma.filled(x, np.nan))
        for x in (mean[:, real].mean(), mean[:, 1].mean(), 1 - mean.mask[:, real].mean())
    )


def dummy(response, tau=0.5, n=300, share=0.5, effect=0.0, runs=1000):
    """How often a dummy has p < .05, and its mean estimate."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(runs):
        X = np.column_stack([np.arange(n) < share * n, rng.normal(size=n)])
        fit = sf.quantile_regression(X, response(rng, effect * X[:, 0]), tau=tau)
        rows.append((fit.coefficients["p_value"][1] < 0.05, fit.coef[0]))
    return np.mean(rows, axis=0)


def replicates(rng, subjects=40, repeats=3, p=200):
    """Each subject's rows are alike, and its outcome is random."""
    who = np.arange(subjects).repeat(repeats)
    X = rng.normal(size=(subjects, p))[who] + 0.3 * rng.normal(size=(len(who), p))
    return X, rng.normal(size=subjects)[who], who


def leakage(named, runs=50):
    """Held-out R² of ridge and the lasso, and the AUC of logistic regression."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(runs):
        X, y, who = replicates(rng)
        given = {"subject": who} if named else {}
        lasso = sf.lp_regression(X, y, **given)
        rows.append(
            (
                r2_score(y, sf.ridge(X, y, **given).loo_predictions),
                r2_score(y, y - lasso.left_out[:, 0]),
                sf.logistic_regression(X, y > np.median(y), **given).auc,
            )
        )
    return np.mean(rows, axis=0)


if __name__ == "__main__":
    print("| Design | Real effects | A null neighbour | With an interval |\n|---|---|---|---|")
    for name, design in RIDGE.items():
        print("| {} | {:.1%} | {:.1%} | {:.0%} |".format(name, *ridge_coverage(*design)))
    print(
        "\n| Response | τ = .5 | τ = .25 | τ = .9 | τ = .9, 10 of 69 |"
        + "\n|---"
        + "|---" * 4
        + "|"
    )
    for name, response in RESPONSES.items():
        cases = (0.5,), (0.25,), (0.9,), (0.9, 69, 0.14)
        print(f"| {name} |", " | ".join(f"{dummy(response, *x)[0]:.1%}" for x in cases), "|")
    print("\nAn effect of .4 on ratings:", dummy(RESPONSES["Five-point rating"], effect=0.4))
    print("\n| | Ridge R² | Lasso R² | Logistic AUC |\n|---|---|---|---|")
    for named in (False, True):
        print("| subject {} | {:.2f} | {:.2f} | {:.2f} |".format(named, *leakage(named)))
