"""The words and the figure of a quantile regression."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import steadfit as sf

TAUS = [0.9, 0.1, 0.5]


@pytest.fixture(scope="module")
def wages():
    """At level τ the slopes are 0 for luck, −2 for debt, z for risk and 3 − z / 2 for skill.

    Every combination of the columns has the same errors, the normal quantiles z.
    """
    errors = stats.norm.ppf((np.arange(41) + 0.5) / 41)
    levels = {"luck": [0, 1], "debt": [0, 1], "risk": [0, 1, 2], "skill": [0, 1, 2], "z": errors}
    X = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    z = X.pop("z")
    y = 5 - 2 * X["debt"] + 3 * X["skill"] + (1.5 + X["risk"] - X["skill"] / 2) * z
    return X, y.rename("wage")


@pytest.fixture(scope="module")
def fit(wages):
    return sf.quantile_regression(*wages, tau=TAUS, confidence=0.9)


def test_the_opening_states_the_levels_the_rows_and_the_range_of_fit(wages, fit, findings):
    X, y = wages

    def loss(residuals, tau):
        return (residuals * (tau - (residuals < 0))).sum()

    shares = [
        1 - loss(y - fitted, tau) / loss(y - y.quantile(tau), tau)
        for tau, fitted in zip(TAUS, fit.predict(X).T, strict=True)
    ]
    said = findings(fit)
    assert sorted(said.numbers("'wage' was fitted at τ = #, #, # on 1,476 rows")) == sorted(TAUS)
    assert said.numbers("pseudo-R² is # to #") == [min(shares), max(shares)]


def test_slopes_are_sorted_by_whether_they_differ_from_0_at_all_levels_or_some(fit, findings):
    said = findings(fit)
    assert said.after("different from 0 at every level (p < 0.1):").names == ["debt", "skill"]
    assert said.after("different from 0 at some levels only (p < 0.1):").names == ["risk"]
    assert "luck" not in said and "intercept" not in said
    assert "no slope" not in said and "standard errors" not in said


def test_slopes_that_change_are_given_at_the_lowest_level_and_the_highest(fit, findings):
    said, z = findings(fit), stats.norm.ppf(36.5 / 41)
    wording = "depends on the level: it is # at τ = 0.1 and # at τ = 0.9"
    assert said.numbers(f"'risk' {wording}") == [-z, z]
    assert said.numbers(f"'skill' {wording}") == [3 + z / 2, 3 - z / 2]
    assert said.count("depends on the level") == 2


def test_only_the_three_clearest_changes_are_told(findings):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (3000, 4)), columns=list("abcd"))
    y = (0.1 + X @ [0.4, 2, 1.5, 1]) * rng.standard_normal(3000)
    fit = sf.quantile_regression(X, y, tau=[0.1, 0.9])
    assert (fit.tables()["equal_slopes"]["p_value"] < 0.05).all()
    assert [name for name in X if f"'{name}' depends on" in findings(fit)] == ["b", "c", "d"]


def test_flat_and_absent_slopes_are_called_so(wages, findings):
    X, y = wages
    own = (X["risk"] == 0) & (X["skill"] == 0)
    flat = findings(sf.quantile_regression(X.loc[own, ["debt"]], y[own], tau=[0.3, 0.7]))
    assert "no slope differs clearly between the levels" in flat and "depends on" not in flat
    absent = findings(sf.quantile_regression(X[["luck"]], y, confidence=0.99))
    assert "no slope differs from 0 at p < 0.01" in absent and "different from 0" not in absent


@pytest.mark.parametrize(
    ("tau", "clear"), [(0.5, ["debt", "skill"]), (0.8, ["debt", "risk", "skill"])]
)
def test_one_level_is_not_compared_with_others(wages, findings, methods, tau, clear):
    fit = sf.quantile_regression(*wages, tau=tau)
    said = findings(fit)
    assert said.after("different from 0 (p < 0.05):").names == clear
    assert said.number("pseudo-R² is #") == fit.tables()["fit"]["pseudo_r_squared"].item()
    assert "level" not in said and "Wald" not in methods(fit)


def test_levels_with_few_rows_beyond_them_are_called_rough(plants, findings):
    X, y = plants
    # Two coefficients need ten of the 80 rows.
    said = findings(sf.quantile_regression(X[["shade"]], y, tau=[0.12, 0.13, 0.87, 0.88]))
    assert "standard errors at τ = 0.12, 0.88 are rough" in said


def test_a_level_inside_a_run_of_ties_has_no_standard_errors(plants, findings):
    X, y = plants
    floored = y.clip(lower=y.quantile(0.6))
    said = findings(sf.quantile_regression(X[["soil"]], floored, tau=[0.2, 0.8]))
    assert "no standard errors at τ = 0.2: the response has too few distinct values" in said
    assert "no slope differs from 0" in said  # the other level is still judged


def test_fits_that_can_say_nothing_make_no_claim_about_slopes(plants, findings):
    X, y = plants
    exact = findings(sf.quantile_regression(X.head(5), y.head(5)))
    constant = findings(sf.quantile_regression(X, 0 * y + 1))
    assert "passes through every row" in exact and "from 0" not in exact
    assert "does not vary" in constant and "from 0" not in constant and "R²" not in constant


def test_the_methods_of_a_plain_fit(fit, methods):
    said = methods(fit)
    assert sorted(said.numbers("1978) at τ = #, #, #, solved")) == sorted(TAUS)
    assert (
        "'wage' was regressed on 4 predictors (n = 1,476)" in said
        and "Hendricks–Koenker sandwich" in said
    )
    assert "90% intervals" in said and "compared across levels by Wald tests" in said
    assert "weights" not in said and "intercept" not in said and not fit.notes


@pytest.mark.parametrize(
    ("options", "stated"),
    [
        ({"se": "ker"}, "from Powell's kernel sandwich"),
        ({"confidence": 0.975}, "97.5% intervals"),
        ({"intercept": False}, "No intercept was fitted"),
        ({"sample_weight": np.tile([1, 3], 40)}, "taken as sampling weights"),
        ({"sample_weight": np.tile([1, 3], 40), "frequency_weights": True}, "(n = 160)"),
        ({"sample_weight": np.tile([0, 1, 2, 1], 20)}, "(n = 60)"),
        ({"tau": np.arange(1, 20) / 20}, "at τ = 0.05 to 0.95 (19 levels)"),
    ],
)
def test_an_option_is_stated_as_it_was_given(plants, methods, options, stated):
    assert stated in methods(sf.quantile_regression(*plants, **options))


def test_rows_and_columns_left_out_are_noted(plants, notes):
    X, y = plants
    X = X.assign(flat=3.0, both=X["soil"] - X["feed"])
    noted = notes(sf.quantile_regression(X, y, sample_weight=np.arange(80) >= 6))
    assert "6 rows of weight 0" in noted and "'flat' does not vary" in noted
    assert noted.after("'both' is an exact linear function of").names == ["soil", "feed"]


def test_each_panel_follows_its_term_across_the_levels_beside_least_squares(wages, fit, panels):
    drawn = {panel.title: panel for panel in panels(fit, "coefficients")}
    means = {"(intercept)": 5, "luck": 0, "debt": -2, "risk": 0, "skill": 3}
    assert list(drawn) == list(means)
    for term, own in fit.tables()["coefficients"].sort_values("tau").groupby("feature"):
        panel = drawn[term]
        curve = panel.series("Estimate").get_xydata()
        assert curve == pytest.approx(own[["tau", "estimate"]].to_numpy())
        band = panel.edges(panel.series("90% interval"))
        assert band == pytest.approx(own[["tau", "lower", "upper"]].to_numpy().T)
        level = panel.series("Least squares").get_ydata()
        assert level == pytest.approx([means[term]] * 2, abs=1e-9)
    assert drawn["risk"].series("Estimate").get_ydata() == pytest.approx([-1.23, 0, 1.23], abs=0.01)
    assert len(drawn["risk"].horizontals) == 2 and len(drawn["skill"].horizontals) == 1


def test_of_many_terms_the_clearest_twelve_are_drawn_each_with_its_interval(noise, panels):
    *columns, error = noise(15, 300)
    X = pd.DataFrame(dict(zip("abcdefghijklmn", columns, strict=True)))
    y = X.drop(columns=["b", "k"]).sum(axis=1) + 0.2 * error
    fit = sf.quantile_regression(X, y, tau=0.4)
    drawn, table = panels(fit), fit.tables()["coefficients"].set_index("feature")
    assert "".join(panel.title for panel in drawn) == "acdefghijlmn"
    for panel in drawn:
        (bar,) = panel.series("95% interval").get_segments()
        own = table.loc[panel.title]
        assert bar.tolist() == [[0.4, own["lower"]], [0.4, own["upper"]]]
