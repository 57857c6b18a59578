"""The words in a path model's tables: kinds of mediation, sizes of effects, and flags."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from steadfit.examples.survey import survey

classic = partial(sf.path_model, classic=True)


def flags(fit, table, key):
    return fit.tables()[table].set_index(key)["flag"].dropna().to_dict()


@pytest.fixture(scope="module")
def pair(noise, block):
    """Fit two correlated constructs: a of three sound items, and b as given."""

    def fit(loadings=(0.8, 0.8, 0.8), correlation=0.5, mode="=~", change=None, **options):
        draws = iter(noise(16, 200))
        first = next(draws)
        second = correlation * first + np.sqrt(1 - correlation**2) * next(draws)
        items = block("b", second, loadings, draws)
        data = pd.DataFrame(block("a", first, (0.8, 0.8, 0.8), draws) | items)
        model = f"a =~ a1 + a2 + a3; b {mode} {' + '.join(items)}; b ~ a"
        return classic(model, data.assign(**change or {}), **options)

    return fit


@pytest.mark.parametrize(
    ("first", "second", "direct", "kind"),
    [
        (0.6, 0.5, 0.4, "complementary"),
        (-0.6, 0.5, -0.4, "complementary"),
        (0.6, 0.5, -0.4, "competitive"),
        (0.6, -0.5, 0.4, "competitive"),
        (0.6, 0.5, 0, "indirect only"),
        (0.6, 0, 0.4, "direct only"),
        (0.6, 0, 0, "no effect"),
        (0.6, 0.5, None, "indirect, no direct path"),
        (0.6, 0, None, "no effect"),
    ],
)
def test_mediation_is_named_by_which_effects_exist_and_their_signs(
    noise, first, second, direct, kind
):
    x, to_m, to_y = noise(3, 200)
    m = first * x + 0.8 * to_m
    y = second * m + (direct or 0) * x + 0.6 * to_y
    model = "m ~ x; y ~ m" + " + x" * (direct is not None)
    fit = sf.path_model(model, pd.DataFrame({"x": x, "m": m, "y": y}), bootstrap=99)
    (row,) = fit.tables()["mediation"].itertuples()
    assert (row.source, row.target, row.mediation) == ("x", "y", kind)
    assert row.indirect == pytest.approx(first * second / y.std(), abs=1e-6)
    expected = np.nan if direct is None else direct / y.std()
    assert row.direct == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_effects_are_sized_by_cohens_thresholds(noise):
    sizes = {0.019: "none", 0.021: "small", 0.149: "small", 0.151: "medium"}
    sizes |= {0.349: "medium", 0.351: "large"}
    *causes, error = noise(7, 100)
    data = pd.DataFrame(dict(zip("abcdef", causes, strict=True)))
    data["y"] = data @ (np.sqrt(list(sizes)) * [1, -1, 1, -1, 1, -1]) + error
    table = sf.path_model("y ~ a + b + c + d + e + f", data).tables()["effect_sizes"]
    table = table.sort_values("source")
    assert table["f_squared"].tolist() == pytest.approx(list(sizes))
    assert table["size"].tolist() == list(sizes.values())


@pytest.mark.parametrize(("vif", "flagged"), [(4.9, ""), (5.1, "ab")])
def test_a_vif_above_five_is_flagged_among_predictors_and_among_items(noise, vif, flagged):
    a, own, c, error = noise(4, 100)
    data = pd.DataFrame({"a": a, "b": np.sqrt(vif - 1) * a + own, "c": c, "y": a + c + error})
    expected = dict.fromkeys(flagged, "VIF above 5")
    assert flags(sf.path_model("y ~ a + b + c", data), "effect_sizes", "source") == expected
    fit = sf.path_model("x <~ a + b + c; y ~ x", data)
    assert flags(fit, "item_vif", "indicator") == expected


def test_a_duplicated_item_is_flagged_as_exactly_collinear(pair):
    fit = pair(change={"b2": lambda data: 2 * data["b1"]})
    found = flags(fit, "item_vif", "indicator")
    assert found["b1"] == found["b2"] == "exactly collinear" and "a1" not in found


def test_a_sound_model_has_no_flag(pair):
    tables = pair(bootstrap=99).tables()
    flagged = {name: table["flag"].count() for name, table in tables.items() if "flag" in table}
    assert len(flagged) >= 8 and not any(flagged.values())


def test_loadings_are_flagged_as_low_very_low_or_negative_in_mode_a_alone(pair):
    loadings = (0.9, 0.9, 0.9, 0.69, 0.63, 0.38, 0.33, -0.8)
    fit = pair(loadings)
    size = fit.loadings.set_index("indicator")["estimate"]
    assert size["b4"] > 0.708 > size["b5"] > size["b6"] > 0.4 > size["b7"]
    assert flags(fit, "loadings", "indicator") == {
        "b5": "below 0.708",
        "b6": "below 0.708",
        "b7": "below 0.40",
        "b8": "negative",
    }
    assert flags(pair(loadings, mode="<~"), "loadings", "indicator") == {}


@pytest.mark.parametrize(
    ("loadings", "expected"),
    [
        ([0.67] * 3, set()),
        ([0.65] * 3, {"α below 0.70", "ρA below 0.70"}),
        ([0.62] * 6, {"AVE below 0.50"}),
        ([0.64] * 6, set()),
        ([0.35] * 3, {"α below 0.70", "ρA below 0.70", "ρC below 0.70", "AVE below 0.50"}),
        ([0.89] * 3, set()),
        ([0.9] * 3, {"ρC above 0.95"}),
    ],
)
def test_reliability_names_every_limit_that_is_breached(pair, loadings, expected):
    found = flags(pair(loadings), "reliability", "construct")
    assert set(filter(None, found.pop("b", "").split("; "))) == expected
    assert not found


def test_a_single_item_is_not_flagged_as_too_reliable():
    fit = sf.path_model("A =~ sat1; B =~ loyal1; B ~ A", survey(100))
    assert fit.reliability["construct"].tolist() == ["A", "B"]
    assert flags(fit, "reliability", "construct") == {}


def test_an_inadmissible_consistent_solution_is_flagged_and_noted(pair, notes):
    # b1 also holds the other construct's item, so its weight overstates its loading.
    change = {"b1": lambda data: data["b1"] + data["a1"]}
    fit = pair((0.6, 0.6), 0.3, change=change, consistent=True, bootstrap=50)
    assert flags(fit, "loadings", "indicator")["b1"] == "inadmissible: above 1"
    assert "ρA above 1" in flags(fit, "reliability", "construct")["b"]
    assert "inadmissible: the loading of 'b1' exceeds 1" in notes(fit)
    assert 25 < notes(fit).number("# of 50 resamples were inadmissible") <= 50
    assert "inadmissible" not in notes(pair(consistent=True))


@pytest.mark.parametrize(
    ("correlation", "bootstrap", "expected"),
    [
        (0.845, 0, None),
        (0.855, 0, "above 0.85"),
        (0.895, 0, "above 0.85"),
        (0.905, 0, "above 0.90"),
        (0.845, 199, "upper bound above 0.90"),
        (0.7, 199, None),
    ],
)
def test_htmt_is_flagged_by_the_factors_true_correlation(pair, correlation, bootstrap, expected):
    fit = pair((0.7, 0.7, 0.7), correlation, bootstrap=bootstrap)
    assert fit.tables()["htmt"]["estimate"].item() == pytest.approx(correlation)
    assert list(flags(fit, "htmt", "construct").values()) == [expected] * bool(expected)


def test_fornell_larcker_flags_the_construct_whose_ave_is_too_small(pair):
    fit = pair([0.55] * 8, 0.95)
    assert flags(fit, "fornell_larcker", "construct") == {"b": "a correlation exceeds √AVE"}


def test_an_item_in_the_wrong_block_is_flagged_and_spoils_the_fit(pair):
    change = {"b4": lambda data: data[["a1", "a2", "a3"]].mean(axis=1) + 0.3 * data["b4"]}
    fit = pair([0.8] * 6, 0.5, change=change)
    assert flags(fit, "cross_loadings", "indicator") == {"b4": "higher on another construct"}
    assert flags(fit, "model_fit", "model")["saturated"] == "above 0.08"


def test_a_path_left_out_spoils_the_estimated_model_alone(noise):
    x, to_m, to_y = noise(3, 100)
    data = pd.DataFrame({"x": x, "m": 0.3 * x + to_m, "y": x + 0.3 * to_m + to_y})
    assert flags(sf.path_model("m ~ x; y ~ m", data), "model_fit", "model") == {
        "estimated": "above 0.08"
    }
    assert flags(sf.path_model("m ~ x; y ~ m + x", data), "model_fit", "model") == {}
