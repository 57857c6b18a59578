"""The default estimator against the truth that generated its data, and against plain formulas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

import steadfit as sf
from benchmarks.studies import path_defaults as designs
from steadfit.base.seeds import stream
from steadfit.examples.survey import MODEL, survey
from steadfit.pathmodel import resampling
from steadfit.pathmodel.engine import missing
from steadfit.pathmodel.engine.factors import one_factor

pytestmark = pytest.mark.filterwarnings("error")
SOUND = designs.FIRST_ORDER | designs.UNTUNED


@pytest.mark.parametrize("name", SOUND)
def test_a_large_sample_gives_the_true_paths(name):
    data, model, truth, *options = SOUND[name][0](stream(1), 40_000)
    paths = sf.path_model(model, data, **dict(*options)).paths["estimate"]
    assert_allclose(paths[: len(truth)], truth, atol=0.05)


@pytest.mark.parametrize("name", list(designs.QUANTILES)[:4])
def test_flat_quantile_paths_are_true_at_every_level(name):
    data, model, truth = designs.QUANTILES[name][0](stream(2), 15_000)
    paths = sf.path_model(model, data, tau=designs.TAUS).paths["estimate"]
    assert_allclose(paths, np.tile(truth, 3), atol=0.07)


def test_a_null_path_is_seldom_significant():
    found = np.array([designs.one_sample("Two causes, n = 1,000", None, s) for s in range(40)])
    default, classic = found[:, :, 2, 0, 1].mean(axis=0)
    assert default <= 0.125 and classic > 0.6


@given(st.integers(0, 10**6), st.integers(3, 7))
def test_loadings_minimise_the_squares_off_the_diagonal(seed, size):
    rng = stream(seed)
    R = np.corrcoef((rng.normal(size=(200, 1)) + rng.normal(size=(200, size))).T)
    above = np.triu_indices(size, 1)
    best = optimize.least_squares(
        lambda x: (R - np.outer(x, x))[above], np.full(size, 0.5), gtol=1e-14
    )
    assert_allclose(one_factor(R[None])[0], best.x, atol=1e-5)


def test_the_guard_is_the_stated_one():
    data, model, _ = designs.rivals(stream(3), 150, r=0.95)
    fit = sf.path_model(model, data)
    q = (fit.weights["estimate"] * fit.loadings["estimate"]).to_numpy().reshape(3, 3).sum(axis=1)
    C, E = fit.scores.corr().to_numpy(), np.diag(1 - q**2)
    reach = [1 / np.linalg.eigvals(np.linalg.solve(C[:k, :k], E[:k, :k])).max() for k in (3, 2)]
    k = min(1, reach[0] - 1 / 150, (1 - 4 / np.sqrt(150)) * reach[1])
    P = (C - k * E) / np.sqrt(np.outer(*[np.diag(C - k * E)] * 2))
    assert k < 1
    assert_allclose(fit.paths["estimate"], np.linalg.solve(P[:2, :2], P[:2, 2]), atol=1e-8)


@pytest.mark.parametrize("tau", [None, 0.3])
def test_a_resample_is_a_whole_fit_and_classic_stands_beside(tau):
    data = survey(150)
    fit = sf.path_model(MODEL, data, tau=tau, bootstrap=3, tol=1e-9, smoothing=0.3 if tau else 0)
    options = fit.settings | {"bootstrap": 0}
    rows = stream(0, resampling.BOOTSTRAP, 0, 2).integers(150, size=150)
    alone = sf.path_model(data=data.iloc[rows], **options)
    assert_allclose(fit.fitted.inference.paths[2, 0], alone.paths["estimate"], atol=1e-4)
    classic = sf.path_model(data=data, **options | {"classic": True}).paths["estimate"]
    assert_allclose(fit.paths["classic_estimate"], classic)
    assert_allclose(fit.classic.paths["estimate"], classic)
    assert "as classical PLS leaves measurement error" in " ".join(fit.findings())


def test_composites_are_not_corrected():
    model = MODEL.replace("=~", "<~")
    ours, classic = (sf.path_model(model, survey(), classic=x).paths for x in (False, True))
    pd.testing.assert_frame_equal(ours, classic)


def test_second_order_paths_do_not_follow_the_length_of_their_blocks():
    ours, classic, _ = np.mean([designs.one_uneven(seed) for seed in range(20)], axis=0)
    assert_allclose(ours, [0.8, 0.7, 0.7, 0.3], atol=0.05)
    assert classic.argmax() == 3


@pytest.mark.parametrize("name", ["Skewed noise", "A skewed factor", "Two real trends"])
def test_second_order_trends_are_the_true_ones(name):
    error, _, found, real = designs.one_second_order(name, 6000, 0)
    assert np.abs(error).max() < 0.09 and (found == real).all()


def test_weights_of_a_composite_of_factors_are_on_the_factors():
    data, model, _ = designs.rivals(stream(5), 40_000)
    fit = sf.path_model(model.replace("y ~ x + z", "g <~ x + z; y ~ g"), data)
    assert_allclose(fit.weights.query("construct == 'g'")["estimate"], [1, 0], atol=0.04)


def test_draws_follow_the_conditional_law():
    R = np.array([[1, 0.6, 0.3], [0.6, 1, 0.5], [0.3, 0.5, 1]])
    Z = np.tile([1.5, np.nan, np.nan], (8000, 1))
    drawn, weights, _ = missing.draw(Z, np.ones(8000), R, stream(6))
    assert weights.sum() == pytest.approx(8000) and (drawn[:, 0] == 1.5).all()
    assert_allclose(drawn[:, 1:].mean(axis=0), 1.5 * R[0, 1:], atol=0.02)
    assert_allclose(np.cov(drawn[:, 1:].T), R[1:, 1:] - np.outer(R[0, 1:], R[0, 1:]), atol=0.02)


def test_a_missing_cell_is_scored_from_its_own_block_alone():
    fit, rows = sf.path_model(MODEL, survey()), survey(2).assign(sat1=np.nan, sat2=7, sat3=7)
    scores = fit.predict(rows)["satisfaction"]
    assert scores[0] == scores[1] > fit.predict(rows.assign(sat1=6))["satisfaction"][0] - 0.1


def test_items_that_are_never_seen_together_are_refused():
    data = survey().astype({"sat1": float, "loyal1": float})
    data.loc[:199, "sat1"] = data.loc[200:, "loyal1"] = np.nan
    with pytest.raises(sf.InputError, match="No row has both 'sat1' and 'loyal1'"):
        sf.path_model(MODEL, data)


def test_pruning_invents_no_path():
    loadings, clear = (0.8, 0.7, 0.6, 0.5, 0.4, 0.4, 0.3, 0.3), []
    for rng in map(stream, range(60)):
        factors = {name: rng.normal(size=100) for name in "xy"}
        data, model = designs.measured(rng, factors, {"x": loadings, "y": loadings[:4]})
        fit = sf.path_model(model + "y ~ x", data, prune=0.708, bootstrap=99)
        clear.append(fit.paths["significant"].item())
    assert np.mean(clear) <= 0.12


@pytest.mark.parametrize("options", [{}, {"classic": True}, {"tau": 0.5}])
def test_reverse_worded_items_are_a_question_and_then_change_nothing(options, tmp_path):
    data = survey()
    worded = data.assign(sat2=8 - data["sat2"], sat3=8 - data["sat3"])
    with pytest.raises(sf.InputError, match="'sat2' and 'sat3' against 'sat1'") as asked:
        sf.path_model(MODEL, worded, **options)
    assert set(asked.value.choices) == {"sat1", "sat2,sat3"} and asked.value.option == "reverse"
    with pytest.raises(sf.InputError, match="both ways after"):
        sf.path_model(MODEL, worded, reverse=["sat2"], **options)
    plain = sf.path_model(MODEL, data, **options)
    declared = sf.path_model(MODEL, worded, reverse=["sat2", "SAT3"], **options)
    assert_allclose(
        declared.paths["estimate"], plain.paths["estimate"], atol=0.03 if "tau" in options else 1e-7
    )
    sf.save(declared, tmp_path / "model.json")
    assert_allclose(sf.load(tmp_path / "model.json").predict(worded), plain.scores, atol=1e-6)


def test_a_useless_item_is_no_camp_and_alpha_is_the_standard_one():
    for rng in map(stream, range(30)):
        sf.path_model(MODEL, survey(100).assign(sat3=rng.integers(1, 8, 100)))
    data, model, _ = designs.rivals(stream(7), 300, loadings={"x": (0.8, 0.7, -0.75)})
    alpha = 1.5 * (1 - 3 / data[["x1", "x2", "x3"]].corr().to_numpy().sum())
    assert sf.path_model(model, data).reliability["cronbach_alpha"][0] == pytest.approx(alpha)


@pytest.mark.parametrize("options", [{}, {"tau": 0.5, "smoothing": 0, "robust": False}])
def test_a_two_valued_moderator_has_slopes_at_its_values(options):
    x, e = stream(8).normal(size=(2, 300))
    sex = 1 + (np.arange(300) < 60)
    data = pd.DataFrame({"x": x, "sex": sex, "y": sex * x + e})
    fit = sf.path_model("y ~ x + sex + x:sex", data, bootstrap=50, **options)
    regress = sf.quantile_regression if options else sf.least_squares
    z = stats.zscore(data.to_numpy())
    slopes = [regress(z[sex == k, :1], z[sex == k, 2]).coef[0] for k in (1, 2)]
    assert_allclose(fit.simple_slopes["estimate"], slopes, atol=1e-6)
    assert list(fit.simple_slopes["moderator_value"]) == [1, 2]
    assert f"{slopes[0]:.2f} where sex is 1 and {slopes[1]:.2f} where" in " ".join(fit.findings())
