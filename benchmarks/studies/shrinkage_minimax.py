"""Does the minimax solver reach its certificate? python -m benchmarks.studies.shrinkage_minimax"""

import numpy as np

import steadfit as sf


def random_problem(seed, p=None):
    """X, y and options. Half of the designs and half of the losses are singular."""
    rng = np.random.default_rng(seed)
    p = p or int(rng.integers(2, 41))

    def factor(rows, decades):
        rotation = np.linalg.qr(rng.normal(size=(p, p)))[0]
        return rng.normal(size=(rows, p)) * np.logspace(0, -rng.uniform(0, decades), p) @ rotation

    X = factor(int(rng.integers(2, p + 1)) if seed % 2 else 2 * p + 2, 3)
    F = factor(int(rng.integers(2, p + 1)) if seed % 4 > 1 else 2 * p, 2)
    G = factor(3 * p, 1.5)
    options = {"radius": 10 ** rng.uniform(-1, 2.5), "shape": G.T @ G / p, "loss": F.T @ F}
    return X, rng.normal(size=len(X)), options | {"sigma2": 1.0, "intercept": False}


def semidefinite_program(X, radius, shape, loss, sigma2=1.0, **solving):
    """The least worst-case risk by cvxpy, from the definition: σ²‖FA‖² + ‖F(AX − I)T‖₂²."""
    import cvxpy as cp

    values, vectors = np.linalg.eigh(loss)
    kept = values > 1e-12 * values[-1]
    F = (vectors[:, kept] * np.sqrt(values[kept])).T
    T = radius * np.linalg.inv(np.linalg.cholesky(shape)).T
    R = np.linalg.qr(X, mode="r")
    weighed, worst = cp.Variable((len(F), len(R))), cp.Variable()
    bias = weighed @ (R @ T) - F @ T
    within = cp.bmat([[worst * np.eye(len(F)), bias], [bias.T, np.eye(len(T))]]) >> 0
    objective = cp.Minimize(sigma2 * cp.sum_squares(weighed) + worst)
    return cp.Problem(objective, [within]).solve(**solving)


def row(name, seeds, p=None, box=False):
    gaps, iterations, mismatches = [], [], []
    for seed in seeds:
        X, y, options = random_problem(seed, p)
        if box:
            options["bounds"] = options.pop("radius") / np.sqrt(options.pop("shape").diagonal())
        fit = sf.minimax(X, y, **options)
        gaps.append(fit.gap)
        iterations.append(fit.rule.iterations)
        if not box:
            del options["intercept"]
            direct = sf.worst_case_risk(fit.operator, X, **options).total
            mismatches.append(abs(direct / fit.worst_case_risk - 1))
    reached, mismatch = (
        sum(gap <= 1e-6 for gap in gaps),
        f"{max(mismatches):.0e}" if mismatches else "",
    )
    print(
        f"| {name} | {reached} of {len(gaps)} | {max(gaps):.1e} | {max(iterations)} | {mismatch} |"
    )


if __name__ == "__main__":
    print("| Problems | Gap ≤ 1e-6 | Largest gap | Most iterations | Risk against A's own |")
    print("|---|---|---|---|---|")
    row("Ellipsoid, p = 2 to 40", range(200))
    row("Box, p = 2 to 40", range(200), box=True)
    row("Ellipsoid, p = 300", [0, 3], p=300)
