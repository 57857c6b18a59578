"""Path models against the truth that generated their data.

    python -m benchmarks.studies.path_defaults [STUDY ...] [--share 0.1]

Tests are at 5%, and intervals are 95% percentile ones. Every variable has unit variance.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import steadfit as sf
from steadfit.base.seeds import stream
from steadfit.examples import wearables

USUAL, TAUS = (0.8, 0.7, 0.75), (0.1, 0.5, 0.9)
CEILING = stats.norm.ppf([0.05, 0.15, 0.35, 0.65])


def skewed(rng, size):
    return (rng.gamma(2, size=size) - 2) / np.sqrt(2)


def normal(rng, size):
    return rng.standard_normal(size)


def heavy(rng, size):
    return rng.standard_t(5, size) * np.sqrt(0.6)


def measured(rng, factors, loadings=None, errors=normal):
    """The items of each factor, and the lines of the model that declare them."""
    columns, lines = {}, []
    for name, factor in factors.items():
        own = {
            f"{name}{h}": x * factor + np.sqrt(1 - x**2) * errors(rng, len(factor))
            for h, x in enumerate((loadings or {}).get(name, USUAL), 1)
        }
        columns |= own
        lines.append(f"{name} =~ {' + '.join(own)}\n")
    return pd.DataFrame(columns), "".join(lines)


def rated(data, cuts=CEILING):
    return data.apply(lambda column: 1.0 + np.searchsorted(cuts, column))


def rivals(rng, n, paths=(0.6, 0), r=0.7, loadings=None, after=None, law=normal, noise=normal):
    """y on x and z, which correlate. A design gives the data, the model and each true path."""
    x = law(rng, n)
    z, (a, b) = r * x + np.sqrt(1 - r**2) * law(rng, n), paths
    y = a * x + b * z + np.sqrt(1 - a**2 - b**2 - 2 * a * b * r) * noise(rng, n)
    data, model = measured(rng, {"x": x, "z": z, "y": y}, loadings)
    return after(data, rng) if after else data, model + "y ~ x + z", paths


def cells_missing(data, rng):
    return data.mask(rng.random(data.shape) < 0.25)


def mediated(rng, n, missing):
    """x → m → y, with m missing at random, or y missing where m1 is low."""
    x = normal(rng, n)
    m = 0.6 * x + 0.8 * normal(rng, n)
    factors = {"x": x, "m": m, "y": 0.6 * m + 0.8 * normal(rng, n)}
    data, model = measured(rng, factors, dict.fromkeys("xmy", (0.85, 0.9, 0.85)))
    chance = 0.25 if missing == "m" else 1 / (1 + np.exp(1.7 + 2 * data["m1"]))
    data.loc[rng.random(n) < chance, data.columns.str.startswith(missing)] = np.nan
    return data, model + "y ~ m + x", (0.6, 0)


def moderated(rng, n, c=0.2, law=normal, after=None, second=False):
    x = law(rng, n)
    z, w = 0.4 * x + np.sqrt(0.84) * normal(rng, n), 0.5 * x + np.sqrt(0.75) * normal(rng, n)
    noise = np.sqrt(1 - 0.346 - 1.16 * c**2) * normal(rng, n)
    factors = {"x": x, "z": z, "y": 0.4 * x + 0.3 * z + c * x * z + noise}
    data, model = measured(rng, factors | ({"w": w} if second else {}))
    if second:
        return data, model + "y ~ x + z + x:z + w + x:w", (0.4, 0.3, c, 0, 0)
    return after(data, rng) if after else data, model + "y ~ x + z + x:z", (0.4, 0.3, c)


def one_item(rng, n, **options):
    return *rivals(rng, n, loadings={"x": (0.8,)}), options


def shared_errors(data, rng):
    shared = np.sqrt(0.4) * normal(rng, len(data))
    x = data["x1"].to_numpy()  # which was drawn without error
    for h, loading in enumerate(USUAL, 1):
        own = shared + np.sqrt(0.6) * normal(rng, len(x)) if h < 3 else normal(rng, len(x))
        data[f"x{h}"] = loading * x + np.sqrt(1 - loading**2) * own
    return data


def five_causes(rng, n):
    shared = normal(rng, n)
    causes = {k: np.sqrt(0.45) * shared + np.sqrt(0.55) * normal(rng, n) for k in "abcde"}
    y = 0.45 * causes["a"] - 0.3 * causes["b"] + np.sqrt(1 - 0.171) * normal(rng, n)
    loadings = {"a": (0.9, 0.6, 0.6, 0.7, 0.5), "b": (0.7,) * 6, "c": (0.85,) * 3}
    data, model = measured(rng, causes | {"y": y}, loadings, heavy)
    return data, model + "y ~ a + b + c + d + e", (0.45, -0.3, 0, 0, 0)


def with_a_dummy(rng, n):
    """A treatment that acts only through a factor, on seven-point answers."""
    treated = rng.random(n) < 0.5
    m = 0.6 * (2 * treated - 1) + 0.8 * normal(rng, n)
    data, model = measured(rng, {"m": m, "y": 0.5 * m + np.sqrt(0.75) * normal(rng, n)})
    data = rated(data, np.linspace(-1.75, 1.75, 6)).assign(treated=treated * 1)
    return data, model + "y ~ m + treated", (0.5, 0)


def second_order_cause(rng, n, own_path=False):
    g = normal(rng, n)
    parts = {
        k: b * g + np.sqrt(1 - b**2) * normal(rng, n)
        for k, b in zip("abcd", (0.8, 0.7, 0.7, 0.6), strict=True)
    }
    z, y = 0.6 * g + 0.8 * normal(rng, n), 0.5 * g + np.sqrt(0.75) * normal(rng, n)
    data, model = measured(rng, parts | {"y": y} | ({} if own_path else {"z": z}))
    return data, model + f"g =~ a + b + c + d; y ~ g + {'a' if own_path else 'z'}", (0.5, 0)


def with_a_composite(rng, n):
    data, model, truth = rivals(rng, n, loadings={"x": (1,)})
    parts = normal(rng, (n, 3))
    parts += (data[["x1"]].to_numpy() * np.sqrt(3) - parts.sum(axis=1, keepdims=True)) / 3
    data[["x1", "x2", "x3"]] = parts
    return data, model.replace("x =~ x1", "x <~ x1 + x2 + x3"), truth


SIZES = (100, 300, 1000)
FIRST_ORDER = {
    **{f"Two causes, n = {n:,}": (rivals, n) for n in SIZES},
    **{
        f"25% of cells missing, n = {n:,}": (partial(rivals, after=cells_missing), n) for n in SIZES
    },
    "Two items a block": (partial(rivals, loadings=dict.fromkeys("xzy", (0.75, 0.75))), 300),
    "Loadings .95, .5, .4; n = 100": (partial(rivals, loadings={"x": (0.95, 0.5, 0.4)}), 100),
    "Five-point items, at a ceiling": (partial(rivals, after=lambda data, _: rated(data)), 300),
    "The cause is a composite": (with_a_composite, 300),
    "Causes that correlate .9; n = 250": (partial(rivals, r=0.9), 250),
    "A mediator missing in 25% of rows": (partial(mediated, missing="m"), 400),
    "The outcome missing where its cause is low": (partial(mediated, missing="y"), 400),
    "An interaction of .2": (moderated, 300),
    "No interaction, a skewed cause; n = 1,000": (partial(moderated, c=0, law=skewed), 1000),
    "One item, with its reliability given": (partial(one_item, reliability={"x": 0.64}), 300),
}
UNTUNED = {
    "Five causes, unequal blocks, t(5) errors": (five_causes, 300),
    "A treatment that acts through a factor": (with_a_dummy, 300),
    "A second-order cause and a rival": (second_order_cause, 300),
    "A second-order cause and its own component": (partial(second_order_cause, own_path=True), 300),
    "Two interactions": (partial(moderated, second=True), 400),
    "An interaction, 25% of cells missing": (partial(moderated, after=cells_missing), 400),
    "Skewed causes that correlate −.6": (partial(rivals, r=-0.6, law=skewed, noise=heavy), 300),
}
LIMITS = {
    "One item of loading .8": (one_item, 300),
    "Loadings of .45; n = 100": (partial(rivals, loadings={"x": (0.45,) * 3}), 100),
    "Two errors that correlate .4": (
        partial(rivals, loadings={"x": (1, 1, 1)}, after=shared_errors),
        300,
    ),
}
PRICE = {f"Paths .4 and .25, n = {n:,}": (partial(rivals, paths=(0.4, 0.25)), n) for n in SIZES}


def spreading(rng, n):
    x = normal(rng, n).clip(-3, 3)
    y = 0.6 * x + (0.76 + 0.25 * x) * normal(rng, n)
    data, model = measured(rng, {"x": x, "z": 0.7 * x + np.sqrt(0.51) * normal(rng, n), "y": y})
    return data, model + "y ~ x + z", (0.6 + 0.25 * stats.norm.ppf(TAUS)[:, None]) * [1, 0]


QUANTILES = {
    "Normal": (rivals, 300),
    "Skewed causes": (partial(rivals, law=skewed), 300),
    "Skewed noise": (partial(rivals, noise=skewed), 300),
    "The outcome missing where its cause is low": (partial(mediated, missing="y"), 300),
    "A real trend, .28 to .92": (spreading, 300),
}
DESIGNS = FIRST_ORDER | UNTUNED | LIMITS | PRICE


def one_sample(name, tau, seed):
    """By fit, and by level and path: the error, coverage, significance, and a trend."""
    warnings.simplefilter("ignore", sf.ConvergenceWarning)
    draw, n = (QUANTILES if tau else DESIGNS)[name]
    data, model, truth, *options = draw(stream(2027, seed), n)
    truth, found = np.broadcast_to(truth, (len(tau or [0]), np.shape(truth)[-1])), []
    shared = {"tau": tau, "bootstrap": 99 if tau else 199, "seed": seed, "n_jobs": 1}
    for own in [dict(*options)] if tau else [dict(*options), {"classic": True, "permutations": 1}]:
        fit = sf.path_model(model, data, **shared, **own)
        value, lower, upper, clear = (
            fit.paths[x].to_numpy(float).reshape(len(truth), -1)[:, : truth.shape[1]]
            for x in ("estimate", "lower", "upper", "significant")
        )
        trend = fit.fitted.level_tests["significant"] if tau else False
        found.append(
            np.broadcast_arrays(
                value - truth, (lower <= truth) & (truth <= upper), clear, trend, truth
            )
        )
    return found


def samples(work, count, *arguments):
    with ProcessPoolExecutor() as pool:
        return np.array(list(pool.map(partial(work, *arguments), range(count), chunksize=10)))


def show(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*cells):
    print()
    show(*cells)
    print("|---" * len(cells) + "|")


def percent(hits):
    """One figure for each fit, which is the second axis."""
    return " / ".join(f"{100 * each.mean():.1f}" for each in hits.swapaxes(0, 1) if each.size)


def rmse(errors):
    return " / ".join(f"{np.sqrt(np.nanmean(x**2)):.3f}" for x in errors.swapaxes(0, 1))


def least_squares(designs, share):
    header("Design", "A null path is significant, %", "Intervals cover, %", "RMSE")
    for name in designs:
        error, covers, clear, _, truth = np.moveaxis(
            samples(one_sample, int(500 * share), name, None), 2, 0
        )
        show(name, percent(clear[..., truth[0, 0] == 0]), percent(covers), rmse(error))


def price(share):
    header("Design", "The .25 is significant, %", "RMSE")
    for name in PRICE:
        found = samples(one_sample, int(500 * share), name, None)
        show(name, percent(found[:, :, 2, 0, 1]), rmse(found[:, :, 0]))


def quantiles(share):
    header("Design", "A null path is significant, %", "Intervals cover, %", "A trend is found, %")
    for name in QUANTILES:
        _, covers, clear, trend, truth = np.moveaxis(
            samples(one_sample, int(200 * share), name, TAUS), 2, 0
        )
        real = np.ptp(truth[0, 0], axis=0) > 0
        trends = trend[..., real] if real.any() else trend
        show(name, percent(clear[..., 1]), percent(covers), percent(trends))


def components(
    rng, n, beta=(0.8, 0.7, 0.5, 0.3), gamma=0.0, sizes=(12,) * 4, law=None, noise=normal, shift=0
):
    """ξ_j = β_j η + (σ_j + γ_j η) δ_j. A `shift` moves 5% of the rows."""
    beta, eta = np.array(beta), law(rng, (n, 1)) if law else normal(rng, (n, 1)).clip(-3, 3)
    xi = beta * eta + (np.sqrt(1 - beta**2 - np.square(gamma)) + gamma * eta) * noise(rng, (n, 4))
    loadings = {k: np.resize(USUAL, size) for k, size in zip("abcd", sizes, strict=True)}
    data, model = measured(rng, dict(zip("abcd", xi.T, strict=True)), loadings)
    data.iloc[: n // 20] += shift
    return data, model + "g =~ a + b + c + d", beta + np.outer(stats.norm.ppf(TAUS), gamma)


def sensors(rng, n):
    study = wearables.study(n - n // 7, n // 7, interval=900, seed=int(rng.integers(2**31)))
    summary = sf.vitals(study, n_jobs=1)
    return summary.indicators, summary.model, [list(wearables.true_paths(x).values()) for x in TAUS]


SECOND_ORDER = {
    "Normal": components,
    "A skewed factor": partial(components, law=skewed),
    "Skewed noise": partial(components, noise=skewed),
    "5% of rows shifted by 3 SD": partial(components, shift=3),
    "Two real trends": partial(components, gamma=np.array([0.15, 0, 0, 0.25])),
    "Every path .8": partial(components, beta=(0.8,) * 4),
    "The wearables example": sensors,
}


def one_second_order(name, n, seed):
    data, model, truth = SECOND_ORDER[name](stream(2027, seed), n)
    fit = sf.path_model(model, data, tau=TAUS, n_jobs=1)
    ours, classic = fit.fitted.fit.estimates.paths[0], fit.paths["classic_estimate"].to_numpy()
    trend = fit.fitted.level_tests["significant"]
    return np.broadcast_arrays(
        ours - truth, classic.reshape(3, 4) - truth, trend, np.ptp(truth, axis=0) > 0
    )


def second_order(share):
    header("Design", "n", "RMSE", "False trends, %", "Real ones found, %")
    for name in SECOND_ORDER:
        for n in (69, 500)[: 1 if SECOND_ORDER[name] is sensors else 2]:
            found = samples(one_second_order, int(200 * share), name, n)
            real, trends = found[0, 3, 0] > 0, found[:, 2:3, 0]
            show(
                name,
                str(n),
                rmse(found[:, :2]),
                percent(trends[..., ~real]),
                percent(trends[..., real]),
            )


def one_uneven(seed):
    beta = (0.8, 0.7, 0.7, 0.3)
    data, model, _ = components(stream(2027, seed), 300, beta, sizes=(3, 3, 3, 12))
    paths = sf.path_model(model, data, bootstrap=199, n_jobs=1).paths
    return (
        paths["estimate"],
        paths["classic_estimate"],
        (paths["lower"] <= beta) & (paths["upper"] >= beta),
    )


def uneven_blocks(share):
    header("Blocks of 3, 3, 3 and 12 items", ".8", ".7", ".7", ".3", "The last is weakest, %")
    ours, classic, covers = samples(one_uneven, int(500 * share)).swapaxes(0, 1)
    for name, paths in {"Default": ours, "Classic": classic}.items():
        means = (f"{x:.2f}" for x in paths.mean(axis=0))
        show(name, *means, f"{100 * np.mean(paths.argmin(axis=1) == 3):.0f}")
    show("The default's intervals cover, %", *(f"{100 * x:.1f}" for x in covers.mean(axis=0)), "")


STUDIES = {
    "first_order": partial(least_squares, FIRST_ORDER),
    "untuned": partial(least_squares, UNTUNED),
    "limits": partial(least_squares, LIMITS),
    "price": price,
    "uneven_blocks": uneven_blocks,
    "second_order": second_order,
    "quantiles": quantiles,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=", ".join(STUDIES))
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of samples")
    arguments = parser.parse_args()
    for name in arguments.studies or STUDIES:
        STUDIES[name](arguments.share)


if __name__ == "__main__":
    main()
