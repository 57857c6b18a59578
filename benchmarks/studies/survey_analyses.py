"""Error rates of the survey analyses, against the truth that made the data.

python -m benchmarks.studies.survey_analyses [SAMPLES]
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import steadfit as sf
from steadfit.base.seeds import stream

CUTS = {"continuous": None, "five-point": [-1.5, -0.5, 0.5, 1.5], "skewed": [-2, -1.3, -0.7, 0.2]}
RUN = {"n_jobs": 1, "bootstrap": 400}


def items(rng, factors, kind, count=4):
    columns = {}
    for name, factor in factors.items():
        for j, loading in enumerate(np.linspace(0.7, 0.85, count), 1):
            x = loading * factor + np.sqrt(1 - loading**2) * rng.standard_normal(len(factor))
            columns[f"{name.lower()}{j}"] = (
                x if CUTS[kind] is None else 1 + np.searchsorted(CUTS[kind], x)
            )
    blocks = "".join(f"{x} =~ {x.lower()}1-{x.lower()}{count}\n" for x in factors)
    return pd.DataFrame(columns), blocks


def chain(rng, kind, n=300, direct=0.0, count=4):
    """X → M → Y, with paths of 0.5 and 0.4."""
    x, e, f = rng.standard_normal((3, n))
    m = 0.5 * x + np.sqrt(0.75) * e
    y = 0.4 * m + direct * x + np.sqrt(0.84 - direct**2 - 0.4 * direct) * f
    data, blocks = items(rng, {"X": x, "M": m, "Y": y}, kind, count)
    return data, blocks + "M ~ X\nY ~ M"


def covers(row, truth):
    return row["lower"] <= truth <= row["upper"]


def rejected(data, model, kind="estimated"):
    tests = sf.path_model(model, data).fit_test(400, n_jobs=1).fit_tests
    return tests.loc[tests["model"] == kind, "significant"].any()


def fit_of_a_true_model(rng, kind):
    return rejected(*chain(rng, kind))


def fit_of_true_measures(rng, kind):
    return rejected(*chain(rng, kind, direct=0.3), "saturated")


def fit_of_a_true_model_with_missing_cells(rng, kind):
    data, model = chain(rng, kind)
    return rejected(data.mask(rng.random(data.shape) < 0.1), model)


def fit_without_a_path_of_three_tenths(rng, kind):
    return rejected(*chain(rng, kind, direct=0.3))


def tetrads_of_one_factor(rng, kind):
    data, model = chain(rng, kind, count=6)
    return sf.path_model(model, data).tetrads(400, n_jobs=1).tetrad_blocks["significant"].mean()


def tetrads_of_two_factors(rng, kind):
    """Two blocks of three, which correlate 0.5, taken for one."""
    data, _ = chain(rng, kind, count=3)
    fit = sf.path_model("A =~ x1-x3 + m1-m3; Y =~ y1-y3; Y ~ A", data)
    return fit.tetrads(400, n_jobs=1).tetrad_blocks["significant"][0]


def one_sided_null_path(rng, kind):
    data, model = chain(rng, kind)
    return sf.path_model(f"{model} + H1*X\nH1 > 0", data, **RUN).paths["significant"][2]


def interval_from_a_matrix(rng, kind):
    data, model = chain(rng, kind)
    return covers(sf.path_model(model, data.corr(), n=300, **RUN).paths.loc[1], 0.4)


def interval_with_weights(rng, kind):
    """Rows with a high outcome are three times as likely to be sampled."""
    data, model = chain(rng, kind, 600)
    chance = np.where(data["y1"] + data["y2"] > (data["y1"] + data["y2"]).median(), 0.75, 0.25)
    drawn = rng.random(600) < chance
    fit = sf.path_model(model, data[drawn], sample_weight=1 / chance[drawn], **RUN)
    return covers(fit.paths.loc[1], 0.4)


def three_way(rng, kind, size):
    x, w, z = rng.multivariate_normal([0] * 3, 0.7 * np.eye(3) + 0.3, 500).T
    signal = 0.3 * x + size * x * w * z
    variance = 0.09 + size**2 * (1 + 6 * 0.09 + 8 * 0.027) + 0.6 * size * (0.3 + 2 * 0.09)
    y = signal + np.sqrt(1 - variance) * rng.standard_normal(500)
    data, blocks = items(rng, {"X": x, "W": w, "Z": z, "Y": y}, kind)
    model = blocks + "Y ~ X + W + Z + X:W + X:Z + W:Z + X:W:Z"
    return sf.path_model(model, data, **RUN).paths.iloc[-1]


def absent_three_way_interaction(rng, kind):
    return three_way(rng, kind, 0)["significant"]


def interval_of_a_three_way_interaction(rng, kind):
    return covers(three_way(rng, kind, 0.15), 0.15)


def interval_of_moderated_mediation(rng, kind):
    x, w, e, f = rng.standard_normal((4, 300))
    m = (0.4 + 0.2 * w) * x + np.sqrt(0.8) * e
    data, blocks = items(rng, {"X": x, "W": w, "M": m, "Y": 0.5 * m + np.sqrt(0.75) * f}, kind)
    fit = sf.path_model(blocks + "M ~ X + W + X:W; Y ~ M", data, **RUN)
    return covers(fit.moderated_mediation.loc[0], 0.1)


def sincere_rows_flagged(rng, kind):
    data, model = chain(rng, kind, count=6)
    return sf.path_model(model, data).fitted.study.flagged.mean()


def endogeneity_where_there_is_none(rng, kind):
    data, model = chain(rng, kind, 1000)
    found = sf.path_model(model, data).endogeneity(400, n_jobs=1).endogeneity_tests
    return (found["verdict"] == "suggests endogeneity").mean()


def segments_in_one_population(rng, kind):
    data, model = chain(rng, kind)
    return "exploratory" in sf.path_model(model, data).segments(n_jobs=1).findings()[-1]


def endogeneity_that_is_real(rng, kind):
    """A log-normal cause, whose normal part correlates 0.5 with the error."""
    z, e = rng.standard_normal((2, 1000))
    x = np.exp(0.6 * z)
    y = 0.3 * (x - x.mean()) / x.std() + 0.8 * (0.5 * z + np.sqrt(0.75) * e)
    data, blocks = items(rng, {"Y": y / y.std()}, kind)
    found = sf.path_model(blocks + "Y ~ x", data.assign(x=x)).endogeneity(400, n_jobs=1)
    return found.endogeneity_tests["verdict"][0] == "suggests endogeneity"


def segments_that_are_real(rng, kind):
    """Paths of 0.8 and −0.8, in halves of the sample."""
    x, e = rng.standard_normal((2, 300))
    data, blocks = items(rng, {"X": x, "Y": rng.choice([-0.8, 0.8], 300) * x + 0.6 * e}, kind)
    criteria = sf.path_model(blocks + "Y ~ X", data).segments(n_jobs=1).segment_criteria
    return criteria["bic"].idxmin() > 0 and not criteria.get("p_value", pd.Series([0])).min() > 0.05


STUDIES = [
    fit_of_a_true_model,
    fit_of_true_measures,
    fit_of_a_true_model_with_missing_cells,
    fit_without_a_path_of_three_tenths,
    tetrads_of_one_factor,
    tetrads_of_two_factors,
    one_sided_null_path,
    absent_three_way_interaction,
    interval_of_a_three_way_interaction,
    interval_of_moderated_mediation,
    interval_from_a_matrix,
    interval_with_weights,
    sincere_rows_flagged,
    endogeneity_where_there_is_none,
    endogeneity_that_is_real,
    segments_in_one_population,
    segments_that_are_real,
]


def rate(study, kind, samples):
    return np.mean([study(stream(seed, 15), kind) for seed in range(samples)])


if __name__ == "__main__":
    samples = int(sys.argv[1]) if sys.argv[1:] else 300
    print("| Study |", " | ".join(CUTS), "|\n" + "|---" * 4 + "|")
    with ProcessPoolExecutor() as pool:
        runs = {x: [pool.submit(rate, x, kind, samples) for kind in CUTS] for x in STUDIES}
        for study, rates in runs.items():
            cells = " | ".join(f"{each.result():.1%}" for each in rates)
            print(f"| {study.__name__.replace('_', ' ')} | {cells} |", flush=True)
