"""What the findings of a path model say about paths, levels, measurement and prediction."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import steadfit as sf

classic = partial(sf.path_model, classic=True)


def estimates(table):
    return dict(zip(table["source"] + " → " + table["target"], table["estimate"], strict=True))


@pytest.fixture(scope="module")
def plain(noise):
    """y has the paths 0.2 from a, −0.6 from b, 0 from c, 0.4 from d and 0.1 from e."""
    a, b, c, d, e, error, unrelated = noise(7, 200)
    y = 0.2 * a - 0.6 * b + 0.4 * d + 0.1 * e + np.sqrt(0.43) * error
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e, "y": y, "z": unrelated})


def test_real_paths_are_significant_and_absent_ones_are_not(shop_fit, findings):
    said = findings(shop_fit)
    assert said.numbers("# of # paths are significant at the #% level") == [6, 7, 5]
    assert set(said.after("not significant:").arrows) == {"price → loyalty"}
    assert "significant paths from controls: none" in said


def test_the_three_strongest_paths_lead_by_size_with_their_signs(plain, findings):
    led = findings(sf.path_model("y ~ a + b + c + d", plain, bootstrap=99)).after("led by")
    assert led.arrows == ["b → y", "d → y", "a → y"]
    assert led.numbers("(#), d → y (#) and a → y (#)") == [-0.6, 0.4, 0.2]


def test_a_large_path_that_is_not_significant_does_not_lead(noise, findings):
    a, b, c, error = noise(4, 60)
    data = pd.DataFrame({"a": a, "b": b, "twin": b + 0.05 * c, "y": 0.4 * a + 0.6 * b + error / 2})
    said = findings(sf.path_model("y ~ a + b + twin", data, bootstrap=199))
    assert said.numbers("# of # paths is significant") == [1, 3]
    assert said.after("led by").arrows == ["a → y"]
    assert said.after("not significant:").arrows == ["b → y", "twin → y"]


def test_when_all_paths_or_none_are_significant_only_one_side_is_named(plain, findings):
    every = findings(sf.path_model("y ~ b + d", plain, bootstrap=99))
    none = findings(sf.path_model("z ~ b + d", plain, bootstrap=99))
    assert "2 of 2 paths are significant" in every and "not significant" not in every
    assert "0 of 2 paths are significant" in none and "led by" not in none


@pytest.mark.parametrize(("confidence", "level", "count"), [(0.8, 20, 4), (0.995, 0.5, 3)])
def test_a_marginal_path_is_judged_at_the_level_stated(plain, findings, confidence, level, count):
    fit = sf.path_model("y ~ a + b + d + e", plain, bootstrap=999, confidence=confidence)
    assert findings(fit).numbers("# of 4 paths are significant at the #% level") == [count, level]


def test_without_a_bootstrap_paths_are_ranked_and_nothing_is_significant(plain, findings):
    said = findings(sf.path_model("y ~ a + b + c + d + e", plain))
    assert said.after("strongest paths are").arrows == ["b → y", "d → y", "a → y"]
    assert said.number("b → y (#)") == -0.6
    assert "tests need a bootstrap" in said and "significant" not in said
    assert findings(sf.path_model("y ~ d", plain)).number("the path is d → y (#)") == 0.4


def test_a_long_list_of_paths_counts_those_left_unnamed(noise, findings):
    data = pd.DataFrame(noise(10, 100).T, columns=[*"abcdefghi", "error"])
    data["y"] = data["a"] + data["error"]
    fit = sf.path_model("y ~ " + " + ".join("abcdefghi"), data, bootstrap=60)
    unclear = findings(fit).after("not significant:")
    assert len(unclear.arrows) + unclear.number("and # more") == 8


def test_variance_explained_is_each_targets_own(shop_fit, findings):
    shop_fit = shop_fit.classic
    scores, shares = shop_fit.scores, findings(shop_fit).after("variance explained is")
    scores = scores.assign(product=scores["trust"] * scores["habit"], one=1)
    for target, sources in {
        "trust": ["price", "brand"],
        "loyalty": ["luck", "brand", "price", "habit", "trust", "product"],
    }.items():
        residual = np.linalg.lstsq(scores[[*sources, "one"]], scores[target])[1][0]
        assert shares.number(f"#% for {target}") == 100 * (1 - residual / len(scores))


def test_significant_indirect_effects_are_products_strongest_first(shop_fit, findings):
    routes, path = (
        findings(shop_fit).after("significant indirect effects:"),
        estimates(shop_fit.paths),
    )
    assert routes.arrows == ["price → trust → loyalty", "brand → trust → loyalty"]
    for source in ("price", "brand"):
        product = path[f"{source} → trust"] * path["trust → loyalty"]
        assert routes.number(f"{source} → trust → loyalty (#)") == product


def test_a_route_with_an_absent_link_is_no_indirect_effect(plain, findings):
    model = "y ~ b; z ~ y"
    tested = findings(sf.path_model(model, plain, bootstrap=99))
    assert tested.after("significant indirect effects:") == "none"
    assert "indirect" not in findings(sf.path_model(model, plain))
    assert "indirect" not in findings(sf.path_model("y ~ b", plain, bootstrap=99))


@pytest.fixture(scope="module")
def moderated(noise):
    """The slope of x is 0.4 − 0.3 m for y, 0.1 + 0.5 m for v, and 0.5 throughout for u."""
    x, m, first, second, third = noise(5, 400)
    outcomes = {
        "y": (0.4 - 0.3 * m) * x + 0.2 * m + 0.84 * first,
        "v": (0.1 + 0.5 * m) * x + 0.86 * second,
        "u": 0.5 * x + 0.87 * third,
    }
    model = "; ".join(f"{name} ~ x + m + x:m" for name in outcomes)
    return model, pd.DataFrame({"x": x, "m": m, **outcomes})


@pytest.mark.parametrize(
    ("target", "truth", "verdict"),
    [("y", [0.7, 0.1], ""), ("v", [-0.4, 0.6], ""), ("u", [0.5, 0.5], "not ")],
)
def test_each_moderation_has_its_own_slopes_and_verdict(
    moderated, findings, target, truth, verdict
):
    said = findings(sf.path_model(*moderated, bootstrap=99)).after(f"effect of x on {target} is")
    assert said.numbers("# at low m and # at high") == pytest.approx(truth, abs=0.08)
    assert f"the difference is {verdict}significant" in said


def test_simple_slopes_are_one_sd_from_the_mean_and_untested_without_a_bootstrap(
    moderated, findings
):
    fit = sf.path_model(*moderated)
    said, path = findings(fit).after("effect of x on y is"), estimates(fit.paths)
    main, change = path["x → y"], path["x:m → y"]
    assert said.numbers("# at low m and # at high (one SD") == [main - change, main + change]
    assert "significant" not in said


@pytest.mark.parametrize(("taus", "central"), [([0.1, 0.3, 0.55], 0.55), ([0.4, 0.7, 0.9], 0.4)])
def test_a_quantile_fit_is_described_at_the_level_nearest_the_median(
    budget, findings, taus, central
):
    fit = sf.path_model(*budget, tau=taus)
    said, path = findings(fit), estimates(fit.paths.query("tau == @central"))
    assert said.numbers("at τ = #, the strongest paths are income → spend (#)") == [
        central,
        path["income → spend"],
    ]
    share = fit.r_squared.query("tau == @central")["r_squared"].item()
    assert said.numbers("at τ = #, the pseudo-R² is #% for spend") == [central, 100 * share]
    assert "variance explained" not in said


def test_only_the_path_that_changes_with_tau_is_said_to_differ(budget, budget_fit, findings):
    changes = findings(budget_fit).after("differ across levels, shown from τ = 0.15 to 0.8:")
    assert changes.arrows == ["income → spend"]
    ends = changes.numbers("(# to #)")
    by_level = budget_fit.paths.query("source == 'income'").set_index("tau")["estimate"]
    assert ends == [by_level[0.15], by_level[0.8]]
    scale = budget[1]["income"].std() / budget[1]["spend"].std()
    assert ends == pytest.approx(scale * (1 + 0.6 * np.array([-1.04, 0.84])), abs=0.15)


def test_paths_that_are_flat_in_tau_are_not_said_to_differ(plain, findings):
    said = findings(sf.path_model("y ~ b + d", plain, tau=[0.3, 0.7], bootstrap=60))
    assert "no path differs significantly across the levels" in said
    assert "differ across levels" not in said


@pytest.mark.parametrize("sign", [1, -1])
def test_without_a_bootstrap_the_largest_change_is_named_rising_or_falling(budget, findings, sign):
    model, data = budget
    # The path from assets is now the largest, and still the same at every level.
    data = data.assign(income=sign * data["income"], spend=data["spend"] + data["a1"])
    fit = sf.path_model(model, data, tau=[0.85, 0.2])
    change = findings(fit).after("largest change from τ = 0.2 to 0.85 is in")
    low, high = change.numbers("income → spend (# to #)")
    assert sign * (high - low) > 0.25


def test_one_level_has_no_trend(budget, findings):
    said = findings(sf.path_model(*budget, tau=0.3))
    assert "at τ = 0.3," in said and "change" not in said and "across" not in said


@pytest.fixture(scope="module")
def measured(noise, block, findings):
    """The findings for two constructs, of which the first is sound."""

    def fit(loadings, correlation=0.5):
        draws = iter(noise(12, 200))
        first = next(draws)
        second = correlation * first + np.sqrt(1 - correlation**2) * next(draws)
        data = block("a", first, (0.8, 0.8, 0.8), draws) | block("b", second, loadings, draws)
        items = " + ".join(name for name in data if name[0] == "b")
        model = f"calm =~ a1 + a2 + a3; rest =~ {items}; rest ~ calm"
        return findings(classic(model, pd.DataFrame(data)))

    return fit


PROBLEMS = (
    "weak or irregular loadings:",
    "reliability or AVE outside the usual limits:",
    "doubtful discriminant validity (HTMT):",
    "collinear predictors",
)
SOUND = "meet the usual thresholds"


@pytest.mark.parametrize(
    ("loadings", "correlation", "problem", "culprit"),
    [
        ((0.85, 0.85, 0.45, 0.85), 0.5, PROBLEMS[0], "b3"),
        ((0.6, 0.6, 0.6), 0.5, PROBLEMS[1], "rest"),
        ((0.8, 0.8, 0.8), 0.95, PROBLEMS[2], "calm with rest"),
    ],
)
def test_a_fault_of_measurement_is_named_alone(measured, loadings, correlation, problem, culprit):
    said = measured(loadings, correlation)
    assert set(said.after(problem).split()) == set(culprit.split())
    assert [each for each in (*PROBLEMS, SOUND) if each in said] == [problem]


def test_sound_measurement_is_called_sound(measured):
    said = measured((0.8, 0.8, 0.8))
    assert [each for each in (*PROBLEMS, SOUND) if each in said] == [SOUND]


def test_collinear_predictors_are_reported(plain, findings):
    data = plain.assign(total=plain["a"] + plain["d"] + 0.3 * plain["c"])
    said = findings(sf.path_model("y ~ a + d + total", data))
    assert [each for each in (*PROBLEMS, SOUND) if each in said] == ["collinear predictors"]


def test_a_model_with_no_mode_a_construct_has_no_verdict_on_reliability(plain, findings):
    assert SOUND not in findings(sf.path_model("p <~ a + b; q <~ y + e; q ~ p", plain))


BEATS = "beats the mean on # of # indicators, and a linear regression on #"


def test_a_true_model_of_many_items_beats_the_mean_and_a_linear_regression(noise, block, findings):
    draws = iter(noise(20, 60))
    cause = next(draws)
    causes = block("a", cause, [0.8] * 12, draws)
    effects = block("b", 0.8 * cause + 0.6 * next(draws), [0.9] * 3, draws)
    model = f"a =~ {' + '.join(causes)}; b =~ b1 + b2 + b3; b ~ a"
    fit = sf.path_model(model, pd.DataFrame(causes | effects), folds=5, repeats=2)
    assert findings(fit).numbers(BEATS) == [3, 3, 3]
    assert fit.tables()["prediction"]["flag"].isna().all()


def test_a_model_that_pools_unlike_items_loses_to_a_linear_regression(plain, findings):
    data = plain.assign(y1=plain["a"] + 0.3 * plain["c"], y2=plain["b"] + 0.3 * plain["d"])
    fit = sf.path_model("x =~ a + b; out =~ y1 + y2; out ~ x", data, folds=5, repeats=2)
    assert findings(fit).numbers(BEATS) == [2, 2, 0]
    assert set(fit.tables()["prediction"]["flag"]) == {"linear model is better"}


def test_an_unpredictable_outcome_is_not_counted_as_predicted(plain, findings):
    model = "y ~ b + d; z ~ b + d; c ~ b + d"
    fit = sf.path_model(model, plain, folds=5, repeats=2)
    # With single items the model is the linear regression, and a tie is no win.
    assert findings(fit).numbers(BEATS) == [1, 3, 0]
    flags = fit.tables()["prediction"].set_index("indicator")["flag"]
    assert flags.dropna().to_dict() == dict.fromkeys("zc", "no better than the mean")
    assert "held-out" not in findings(sf.path_model(model, plain))
