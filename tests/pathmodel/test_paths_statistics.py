"""Each statistic against a plain computation from rows, or against a known truth."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import steadfit as sf
from steadfit.base.seeds import stream
from steadfit.examples.factors import SECOND_ORDER_MODEL, second_order
from steadfit.examples.survey import MODEL, survey
from steadfit.pathmodel import resampling
from steadfit.pathmodel.moments import Rows, moments
from steadfit.stats import intervals

classic = partial(sf.path_model, classic=True)
pytestmark = pytest.mark.filterwarnings("error")
BLOCKS = "A =~ a1 + a2 + a3; B =~ b1 + b2 + b3; C =~ c1 + c2 + c3; D =~ d1 + d2 + d3\n"
TWO_STAGE = BLOCKS + "G =~ A + D; B ~ G + C + G:C"
PAIR = "service <~ speed + courtesy + coverage; sat =~ sat1 + sat2 + sat3; sat ~ service"


def with_gaps(data, share=0.04):
    numbers = data.select_dtypes("number")
    return data.assign(**numbers.mask(stream(9).random(numbers.shape) < share))


def slopes(y, *columns):
    return np.linalg.lstsq(np.column_stack([*columns, np.ones(len(y))]), y)[0][:-1]


@given(st.integers(0, 99), st.sampled_from([1, 40]))
def test_moments_are_those_of_the_filled_resample(seed, batch):
    rng = stream(seed)
    values = np.where(rng.random((30, 4)) < [0, 0.2, 0.1, 0], np.nan, rng.normal(50, 3, (30, 4)))
    counts = rng.multinomial(30, np.full(30, 1 / 30), batch)
    drawn = pd.DataFrame(np.repeat(values, counts[-1], axis=0))
    found = moments(Rows.of(values), counts)
    assert found.correlation[-1] == pytest.approx(drawn.fillna(drawn.mean()).corr().to_numpy())
    assert found.mean[-1] == pytest.approx(drawn.mean())


@pytest.mark.parametrize(
    ("model", "data", "options"),
    [
        (MODEL, survey(150), {}),
        (TWO_STAGE, second_order(150), {}),
        (BLOCKS + "A ~ B + C + D", second_order(300), {"consistent": True}),
        (TWO_STAGE, second_order(150, outliers="cell"), {"robust": True}),
        (TWO_STAGE, second_order(150), {"tau": [0.3, 0.7], "tol": 1e-9}),
    ],
)
def test_a_resample_is_a_whole_fit_to_its_rows(model, data, options):
    data = with_gaps(data)
    fit = classic(model, data, bootstrap=40, **options)
    for i in (0, 39):
        rows = stream(0, resampling.BOOTSTRAP, 0, i).integers(len(data), size=len(data))
        alone = classic(model, data.iloc[rows], **options)
        assert fit.fitted.inference.paths[i].ravel() == pytest.approx(
            alone.paths["estimate"], abs=1e-5
        )


@pytest.mark.parametrize("method", ["percentile", "BCa"])
def test_intervals_agree_with_scipy(method):
    sample = stream(1).lognormal(size=40)
    theirs = stats.bootstrap(
        [sample], np.mean, method=method, n_resamples=20_000, random_state=stream(2)
    )
    jackknife = ((sample.sum() - sample) / 39)[:, None] if method == "BCa" else None
    replicates = theirs.bootstrap_distribution[:, None]
    ours = intervals.summarise(sample.mean(keepdims=True), replicates, 0.95, jackknife)
    assert [ours["lower"][0], ours["upper"][0]] == pytest.approx(
        theirs.confidence_interval, rel=3e-3
    )
    assert ours["std_error"][0] == pytest.approx(theirs.standard_error)


@given(st.sampled_from([40, 199, 200, 999]), st.booleans(), st.sampled_from([0.9, 0.95]))
def test_significant_means_that_the_interval_leaves_out_zero(count, bca, confidence):
    rng = stream(count)
    estimate = np.linspace(-3, 3, 400)
    replicates = estimate + rng.gamma(9, 1 / 3, (count, 400)) - 3
    found = intervals.summarise(
        estimate, replicates, confidence, rng.gamma(2, size=(30, 400)) if bca else None
    )
    assert (found["significant"] == ((found["lower"] > 0) | (found["upper"] < 0))).all()
    assert found["p_value"].min() > 0


def test_moderation_and_mediation_follow_from_the_scores():
    fit = classic(MODEL, survey(), bootstrap=200)
    y, tables = fit.scores, fit.tables()
    a = slopes(y.satisfaction, y.service, y.image)
    b = slopes(y.loyalty, y.satisfaction, y.image, y.switching, y.satisfaction * y.switching)
    assert fit.paths["estimate"].to_numpy() == pytest.approx([*a, *b])
    assert fit.simple_slopes["estimate"].to_numpy() == pytest.approx(b[0] + b[3] * np.arange(-1, 2))
    assert tables["indirect_effects"]["estimate"].to_numpy() == pytest.approx(a * b[0])
    assert list(tables["mediation"]["mediation"]) == ["indirect, no direct path", "complementary"]
    total = tables["total_effects"].query("source == 'image' and target == 'loyalty'")
    assert total["estimate"].item() == pytest.approx(b[1] + a[1] * b[0])
    limits = np.sort(fit.fitted.inference.paths[:, 0, 0] * fit.fitted.inference.paths[:, 0, 2])[
        [4, -5]
    ]
    assert tables["indirect_effects"].loc[0, ["lower", "upper"]].tolist() == pytest.approx(limits)


def test_specific_indirect_effects_add_up():
    tables = sf.path_model(BLOCKS + "B ~ A; C ~ A + B; D ~ A + B + C", second_order(100)).tables()
    routes = tables["indirect_effects"]
    assert set(routes.query("source == 'A' and target == 'D'")["via"]) == {"B", "C", "B → C"}
    sums = routes.groupby(["source", "target"])["estimate"].sum()
    assert tables["mediation"]["indirect"].to_numpy() == pytest.approx(sums)


def test_quantile_two_stage_paths_are_regressions_on_the_scores():
    fit = classic(TWO_STAGE, second_order(200), tau=[0.3, 0.6], smoothing=0, robust=False)
    for tau in fit.taus:
        y = fit.scores_at(tau)
        expected = sf.quantile_regression(np.column_stack([y.G, y.C, y.G * y.C]), y.B, tau=tau).coef
        assert fit.paths.query(f"tau == {tau}")["estimate"].to_numpy() == pytest.approx(expected)
        weights = fit.weights.query(f"tau == {tau} and construct == 'G'")["estimate"]
        assert y[["A", "D"]].to_numpy() @ weights == pytest.approx(y.G.to_numpy())
    plain = classic(TWO_STAGE, second_order(200)).paths["estimate"]
    assert fit.least_squares.paths["estimate"].to_numpy() == pytest.approx(plain, abs=1e-6)


def test_consistent_pls_recovers_the_factor_model():
    data, model = second_order(100_000), "A =~ a1 + a2 + a3; D =~ d1 + d2 + d3; D ~ A"
    fit = sf.path_model(model, data, consistent=True)
    assert fit.paths["estimate"][0] == pytest.approx(0.9 * 0.8, abs=0.01)
    assert fit.loadings["estimate"].to_numpy() == pytest.approx(0.8, abs=0.015)
    assert fit.tables()["model_fit"]["srmr"].max() < 0.005
    reliability = 2.4**2 / (2.4**2 + 3 * 0.36)
    one = sf.path_model(model, data, consistent=["A"]).paths["estimate"][0]
    assert one == pytest.approx(0.72 * np.sqrt(reliability), abs=0.01)


def test_srmr_sees_a_missing_path():
    data = second_order(300)
    saturated, estimated = sf.path_model("b1 ~ a1; a2 ~ b1", data).tables()["model_fit"]["srmr"]
    r = data[["a1", "b1", "a2"]].corr().to_numpy()
    assert saturated == pytest.approx(0, abs=1e-12)
    assert estimated == pytest.approx(abs(r[0, 2] - r[0, 1] * r[1, 2]) / np.sqrt(6))


def test_ridge_fits_collinear_blocks_and_equations():
    data = survey(200).assign(twin=lambda d: d.speed)
    model = "S <~ speed + twin + courtesy; sat1 ~ S + image1"
    fit = sf.path_model(model, data, ridge=0.2)
    y = fit.scores
    expected = sf.ridge(y[["S", "image1"]], y["sat1"], alpha=0.2 * 200, penalty="identity").coef
    assert fit.paths["estimate"].to_numpy() == pytest.approx(expected)
    items = stats.zscore(data[["speed", "twin", "courtesy"]].to_numpy())
    weights = sf.ridge(items, y["sat1"].to_numpy(), alpha=0.2 * 200, penalty="identity").coef
    assert fit.weights["estimate"][:3].to_numpy() == pytest.approx(
        weights / np.std(items @ weights)
    )
    chosen = sf.path_model(model, data, ridge="loo", bootstrap=40)
    assert chosen.failed_resamples == 0
    assert chosen.weights["estimate"][0] == pytest.approx(chosen.weights["estimate"][1])


def test_pruning_removes_noise_and_equals_the_smaller_model():
    data = second_order(200).assign(u=stream(1).normal(size=200), v=stream(2).normal(size=200))
    noisy = SECOND_ORDER_MODEL + "\nA =~ u\nC =~ v"
    fit = sf.path_model(noisy, data, prune=0.4)
    assert set(fit.tables()["pruned"]["indicator"]) == {"u", "v"}
    pd.testing.assert_frame_equal(fit.paths, sf.path_model(SECOND_ORDER_MODEL, data).paths)
    assert "optimistic" in fit.notes[0]
    assert fit.predict(data.drop(columns=["u", "v"])).equals(fit.scores)
    harsh = sf.path_model(noisy, data, prune=0.99).model
    assert [len(harsh.constructs[name].indicators) for name in "ABCD"] == [2] * 4


@pytest.mark.parametrize("tau", [None, 0.5])
def test_second_order_paths_are_tested_against_independence(tau):
    options = {"tau": tau, "bootstrap": 60, "permutations": 60}
    unrelated = classic(SECOND_ORDER_MODEL, second_order(200, paths=(0, 0, 0, 0)), **options)
    assert unrelated.paths["estimate"].abs().mean() > 0.35
    assert unrelated.paths["null_value"].abs().mean() > 0.35
    assert not unrelated.paths["significant"].any()
    assert classic(SECOND_ORDER_MODEL, second_order(400), **options).paths["significant"].all()


def test_shuffling_correlations_equals_shuffling_rows():
    data = with_gaps(second_order(80))
    fit = classic(SECOND_ORDER_MODEL, data).fitted.fit
    shuffled = fit.fitter.fit_shuffled([3, 4, 5], [stream(5)]).paths.ravel()
    block = ["b1", "b2", "b3"]
    data[block] = data[block].to_numpy()[stream(5).permutation(80)]
    expected = classic(SECOND_ORDER_MODEL, data).paths["estimate"]
    assert np.abs(shuffled) == pytest.approx(expected.abs(), abs=1e-5)


def test_a_path_that_grows_with_the_level_is_found():
    rng = stream(4)
    x, u = rng.uniform(0, 3, (2, 500))
    data = pd.DataFrame({"x": x, "u": u, "y": x + u + (0.2 + x) * rng.normal(size=500)})
    fit = sf.path_model("y ~ x + u", data, tau=[0.1, 0.5, 0.9], bootstrap=100)
    tables, paths = fit.tables(), fit.paths
    assert tables["level_tests"]["significant"].tolist() == [True, False]
    widest = tables["level_differences"].query("source == 'x' and levels == '0.9 − 0.1'")
    assert widest["difference"].item() == pytest.approx(paths["estimate"][4] - paths["estimate"][0])
    assert ((paths["band_lower"] <= paths["lower"]) & (paths["upper"] <= paths["band_upper"])).all()


def test_groups_match_separate_fits_and_scipy():
    data = with_gaps(survey())
    fit = sf.path_model(PAIR, data, group="plan", permutations=199)
    tables, parts = fit.tables(), [part for _, part in data.groupby("plan")]
    alone = [sf.path_model(PAIR, part) for part in parts]
    assert tables["group_paths"]["estimate"].to_numpy() == pytest.approx(
        [f.paths["estimate"][0] for f in alone]
    )
    assert tables["group_differences"]["p_value"].item() == 1 / 200

    first, second = (fit.scores["sat"][part.index] for part in parts)
    tests, welch = tables["score_tests"].iloc[1], stats.ttest_ind(first, second, equal_var=False)
    assert tests["p_value"] == pytest.approx(welch.pvalue)
    assert [tests["lower"], tests["upper"]] == pytest.approx(welch.confidence_interval())
    assert tests["rank_p_value"] == pytest.approx(
        stats.mannwhitneyu(first.round(10), second.round(10)).pvalue
    )

    items = data[["speed", "courtesy", "coverage"]]
    Z = stats.zscore(items.fillna(items.mean()).to_numpy())
    composites = [Z @ f.weights["estimate"][:3] for f in alone]
    assert tables["invariance"]["correlation"][0] == pytest.approx(np.corrcoef(composites)[0, 1])
    assert tables["invariance"]["log_variance_ratio"][1] == pytest.approx(
        np.log(first.var() / second.var())
    )


@pytest.mark.parametrize("tau", [None, 0.5])
def test_groups_in_the_other_order_give_the_same_p(tau):
    data = second_order(120).assign(group=np.arange(120) % 2)
    options = {"tau": tau, "group": "group", "permutations": 30, "bootstrap": 30}
    first, second = (
        sf.path_model("A =~ a1 + a2; D =~ d1 + d2; D ~ A", each, **options).tables()[
            "group_differences"
        ]
        for each in (data, data.assign(group=1 - data["group"]))
    )
    assert first["difference"].item() == pytest.approx(-second["difference"].item())
    for column in ("p_value", "bootstrap_p_value"):
        assert first[column].item() == pytest.approx(second[column].item())


def test_micom_sees_groups_that_weigh_items_differently():
    rng = stream(6)
    x1, x2, noise = rng.normal(size=(3, 300))
    group = np.arange(300) % 3
    data = pd.DataFrame({"x1": x1, "x2": x2, "y": np.where(group, x1, x2) + noise, "g": group})
    tables = sf.path_model("F <~ x1 + x2; y ~ F", data, group="g", permutations=199).tables()
    assert (tables["invariance"]["invariance"][:3] == "none").tolist() == [True, True, False]
    p, holm = tables["group_differences"][["p_value", "holm_p_value"]].to_numpy().T
    assert np.sort(holm) == pytest.approx(
        np.minimum(np.maximum.accumulate(np.sort(p) * [3, 2, 1]), 1)
    )


def test_small_groups_are_compared_in_scores_alone():
    data = second_order(69).assign(age=["young"] * 10 + ["older"] * 58 + [None])
    fit = sf.path_model(SECOND_ORDER_MODEL, data, group="age")
    assert fit.tables()["group_scores"]["n"][:2].tolist() == [58, 10]
    assert "group_paths" not in fit.tables()
    assert "'young' has 10 rows" in " ".join(fit.notes)


@pytest.mark.parametrize("antecedents", ["earliest", "direct"])
def test_leave_one_out_prediction_equals_refitting(antecedents):
    data, model = second_order(30), "A =~ a1 + a2; D =~ d1 + d2; B =~ b1 + b2; D ~ A; B ~ D"
    given = ["a1", "a2"] if antecedents == "earliest" else ["d1", "d2"]
    errors = []
    for i in range(30):
        rest, row = data.drop(i), data.loc[[i]]
        fit = classic(model, rest)
        (to_d, to_b), y = fit.paths["estimate"], fit.predict(row).iloc[0]
        score = to_b * (to_d * y["A"] if antecedents == "earliest" else y["D"])
        items = rest[["b1", "b2"]]
        by_model = (
            items.mean() + items.std(ddof=0) * fit.loadings["estimate"][4:].to_numpy() * score
        )
        linear = items.mean() + (row[given] - rest[given].mean()).to_numpy()[0] @ slopes(
            items, rest[given]
        )
        errors.append(row[["b1", "b2"]].to_numpy() - [by_model, linear, items.mean()])
    squared = np.square(errors)
    tables = classic(model, data, folds=30, repeats=1, antecedents=antecedents).tables()
    ours, mse = tables["prediction"][2:], squared.mean(axis=0)
    assert pytest.approx(np.sqrt(mse[:2]), abs=1e-6) == ours[["rmse", "linear_rmse"]].to_numpy().T
    assert ours["q_squared"].to_numpy() == pytest.approx(1 - mse[0] / mse[2], abs=1e-6)
    losses = squared.mean(axis=2).T
    p_values = [stats.ttest_rel(losses[0], benchmark).pvalue for benchmark in losses[1:]]
    tests = tables["prediction_tests"].query("construct == 'B'")
    assert tests["p_value"].to_numpy() == pytest.approx(p_values, abs=1e-5)


def test_progress_runs_forward_to_the_end():
    seen = []
    options = {"bootstrap": 300, "interval": "bca", "group": "plan", "permutations": 20, "folds": 2}
    sf.path_model(
        PAIR, survey(80), progress=lambda done, total: seen.append(done / total), **options
    )
    assert seen == sorted(seen)
    assert seen[-1] == 1


def test_blocks_and_results_survive_pickling(monkeypatch):
    options = {"bootstrap": 300, "group": "plan", "permutations": 20, "folds": 2, "repeats": 2}
    local = sf.path_model(PAIR, survey(80), **options)

    def far_away(client, function, blocks):
        return (pickle.loads(pickle.dumps(function))(block) for block in blocks)

    monkeypatch.setattr("steadfit.base.cluster.run", far_away)
    remote = pickle.loads(pickle.dumps(sf.path_model(PAIR, survey(80), client="any", **options)))
    for name, table in local.tables().items():
        pd.testing.assert_frame_equal(remote.tables()[name], table)


def test_a_band_holds_new_curves_at_its_level():
    curves = stream(3).gamma(3, size=(22_000, 5, 1)).cumsum(axis=1)
    curves[:100, 2] = np.nan
    band = intervals.band(curves[:2000], 0.95)
    inside = (band["band_lower"] <= curves[2000:]) & (curves[2000:] <= band["band_upper"])
    assert inside.all(axis=1).mean() == pytest.approx(0.95, abs=0.012)


def test_a_formative_whole_with_no_path_does_not_depend_on_how_blocks_are_keyed():
    data, model = second_order(200), BLOCKS + "G <~ A + B + C + D"
    plain = sf.path_model(model, data).paths["estimate"]
    turned = sf.path_model(model, data.assign(b1=-data.b1, b2=-data.b2, b3=-data.b3))
    assert turned.paths["estimate"].to_numpy() == pytest.approx(plain * [1, -1, 1, 1], abs=1e-5)


def test_a_formative_block_of_noise_is_seldom_significant():
    model, rejected = "F <~ x0 + x1 + x2 + x3; x4 ~ F", 0
    for seed in range(60):
        fit = sf.path_model(model, stream(seed).normal(size=(100, 5)), bootstrap=99)
        rejected += fit.paths["significant"].item()
    assert rejected <= 7


@pytest.mark.parametrize("tau", [None, 0.5])
def test_a_real_contrast_between_items_keeps_its_sign_in_resamples(tau):
    data = second_order(200).assign(y=lambda d: d.a1 - d.a2 + d.b1 - d.b2)
    fit = sf.path_model("F <~ a1 + a2; y ~ F", data, tau=tau, bootstrap=99)
    assert (fit.fitted.inference.paths * fit.paths["estimate"].item() > 0).all()


def test_rows_without_weight_do_not_spoil_the_assessment():
    data = second_order(outliers="shift")
    spoiled = sf.path_model(SECOND_ORDER_MODEL, data, tau=0.5).tables()
    clean = sf.path_model(SECOND_ORDER_MODEL, data.drop(spoiled["outliers"]["row"] - 1)).tables()
    for name, column in [("htmt", "estimate"), ("reliability", "ave")]:
        np.testing.assert_allclose(spoiled[name][column], clean[name][column], atol=1e-6)
