"""What the findings of least squares, ridge, Lp and minimax fits say."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import steadfit as sf

EXPLAINED = 0.6025
LARGEST = "largest standardised coefficients:"


@pytest.fixture(scope="module")
def unrelated(plants):
    """A target of SD 3 with no correlation with any column of `plants`."""
    X, y = plants
    design = X.assign(one=1)
    residuals = y - design @ np.linalg.lstsq(design, y)[0]
    return (3 * residuals / residuals.std(ddof=0)).rename("luck")


def share_explained(fit, X, y):
    return 1 - ((y - fit.predict(X)) ** 2).mean() / y.var(ddof=0)


def test_least_squares_states_its_fit_its_f_test_and_its_residual_sd(plants, findings):
    said = findings(sf.least_squares(*plants))
    f = EXPLAINED / 4 / ((1 - EXPLAINED) / 75)
    assert said.numbers("explain #% of the variation in 'growth' (F test, p = #)") == [
        100 * EXPLAINED,
        stats.f.sf(f, 4, 75),
    ]
    assert said.number("residual standard deviation is #") == 4 * np.sqrt(0.3975 * 80 / 75)


@pytest.mark.parametrize(
    ("confidence", "level", "clear"),
    [(0.95, 5, ["shade", "water", "feed"]), (0.99, 1, ["shade", "water"])],
)
def test_least_squares_lists_the_slopes_that_differ_from_0_clearest_first(
    plants, findings, confidence, level, clear
):
    said = findings(sf.least_squares(*plants, confidence=confidence))  # feed has p = 0.043
    assert said.after(f"different from 0 at the {level}% level:").names == clear
    assert "no single coefficient" not in said


def test_least_squares_finds_nothing_where_there_is_nothing(plants, unrelated, findings):
    said = findings(sf.least_squares(plants[0], unrelated + 0.1 * plants[0]["soil"]))
    assert "no single coefficient differs from 0 at the 5% level" in said
    assert "different from 0" not in said and said.number("F test, p = #") > 0.9


def test_a_nearly_exact_fit_is_not_called_exact_nor_its_p_value_0(noise, findings):
    x, error = noise(2, 200)
    close, closer = (findings(sf.least_squares(x[:, None], x + sd * error)) for sd in (0.01, 1e-5))
    assert "explain 99.99% of" in close
    assert "explain more than 99.9999% of" in closer and "p < 1e-300" in closer


def test_a_fit_with_no_residual_is_said_to_say_nothing(plants, findings, notes):
    X, y = plants
    exact, spare = (sf.least_squares(X.head(n), y.head(n)) for n in (5, 6))
    assert "passes through every value of 'growth'" in findings(exact)
    assert "passes through" not in findings(spare)
    assert "shortest of many" in notes(sf.least_squares(X.head(4), y.head(4)))
    assert not exact.notes


@pytest.mark.parametrize("estimator", [sf.least_squares, sf.ridge])
def test_a_constant_target_has_nothing_to_explain(plants, findings, estimator):
    said = findings(estimator(plants[0], 0 * plants[1] + 3))
    assert "'growth' does not vary" in said and "of the variation" not in said


def test_each_of_several_targets_has_its_own_findings(plants, unrelated, findings, prose):
    X, y = plants
    Y = pd.DataFrame({"growth": y, "luck": unrelated, "wet": X["water"] + unrelated / 100})
    fit = sf.least_squares(X, Y.assign(fourth=y, fifth=y))
    own = {name: prose(next(s for s in fit.findings() if f"'{name}'" in s)) for name in Y}
    assert [own[name].number("explain #%") for name in Y] == [100 * EXPLAINED, 0, 100 / 1.09]
    assert own["wet"].after("different from 0").names == ["water"]
    assert "no single coefficient" in own["luck"]
    assert findings(fit).after("tables also hold").names == ["fourth", "fifth"]
    shrunk = sf.ridge(X, Y, alpha=[20, 5, 240])
    wet = prose(next(s for s in shrunk.findings() if "'wet'" in s))
    assert wet.numbers("α = # (as given) shrinks 4 coefficients to the equivalent of #") == [240, 1]
    assert wet.after(LARGEST).names[0] == "water" and wet.number("miss by about #") < 0.1
    assert "also hold" not in findings(shrunk)


def test_ridge_states_its_penalty_and_how_far_it_shrinks(plants, findings):
    # On uncorrelated columns, ridge multiplies each slope by n / (n + α).
    said = findings(sf.ridge(*plants, alpha=20))
    wording = "for 'growth', α = # (as given) shrinks # coefficients to the equivalent of #"
    assert said.numbers(wording) == [20, 4, 3.2]
    largest = said.after(LARGEST)
    assert largest.names == ["shade", "water", "feed"]
    assert largest.numbers("(#), 'water' (#), 'feed' (#)") == [-0.56, 0.24, 0.12]


def test_one_predictor_is_not_ranked(plants, findings):
    said = findings(sf.ridge(plants[0][["shade"]], plants[1], alpha=80))
    assert "shrinks 1 coefficient to the equivalent of 0.5" in said and LARGEST not in said


def test_the_error_on_new_rows_is_that_of_refitting_without_each(plants, findings):
    X, y = plants
    fit = sf.ridge(X, y)
    Z = np.column_stack([np.ones(80), stats.zscore(X)])
    misses = []
    for row in range(80):
        rest = np.arange(80) != row
        gram = Z[rest].T @ Z[rest] + fit.alpha * np.diag([0, 1, 1, 1, 1])
        misses.append(y[row] - Z[row] @ np.linalg.solve(gram, Z[rest].T @ y[rest]))
    error, said = np.sqrt(np.mean(np.square(misses))), findings(fit)
    assert said.number("α = # (chosen by leave-one-out") == fit.alpha
    assert said.number("miss by about # (RMSE, leave-one-out)") == error
    predicted = said.numbers("against a standard deviation of #: #% of the variation is predicted")
    assert predicted == [4, 100 * (1 - error**2 / 16)]
    assert "no better than" not in said


def test_a_given_penalty_is_judged_by_generalised_cross_validation(plants, findings):
    X, y = plants
    fit = sf.ridge(X, y, alpha=20)
    error = np.sqrt(((y - fit.predict(X)) ** 2).mean()) / (1 - 4.2 / 80)
    assert findings(fit).number("miss by about # (RMSE, generalised cross-validation)") == error


@pytest.mark.parametrize(
    ("estimator", "options", "measure"),
    [
        (sf.ridge, {}, "leave-one-out"),
        (sf.ridge, {"alpha": "gcv"}, "generalised cross-validation"),
        (sf.ridge, {"alpha": "kfold"}, "-fold"),
        (sf.lp_regression, {"folds": 4}, "-fold"),
    ],
)
def test_only_a_predictable_target_is_said_to_be_predicted(
    plants, unrelated, findings, estimator, options, measure
):
    real, none = (findings(estimator(plants[0], y, **options)) for y in (plants[1], unrelated))
    assert 45 < real.number("#% of the variation is predicted") < 100 * EXPLAINED
    assert measure in real.after("(RMSE,") and "no better than" not in real
    assert "no better than predicting the mean" in none and "is predicted" not in none
    assert 3 <= none.number("miss by about #") < 3.6


def test_weighted_predictions_are_set_against_the_weighted_spread(plants, findings):
    X, y = plants
    weights = np.where(y > 10, 5.0, 0.2)
    spread = np.sqrt(np.cov(y, aweights=weights, ddof=0)).item()
    said = findings(sf.ridge(X, y, sample_weight=weights))
    assert said.number("against a standard deviation of #") == spread


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (sf.ridge, {"alpha": "reml"}),
        (sf.bayes_regression, {}),
        (sf.lp_regression, {"alpha": 150}),
        (sf.minimax, {"radius": 1}),
    ],
)
def test_a_fit_that_left_no_rows_out_speaks_only_of_these_rows(
    plants, findings, estimator, options
):
    fit = estimator(*plants, **options)
    said = findings(fit)
    share = said.number("explains #% of the variation in these rows")
    assert share == 100 * share_explained(fit, *plants)
    assert "new rows" not in said and "further from" not in said


def test_a_fit_worse_than_the_mean_says_so(plants, findings):
    fit = sf.lp_regression(*plants, alpha=1e6, prior_mean={"soil": 9})
    assert share_explained(fit, *plants) < 0
    assert "further from these rows than their mean is" in findings(fit)
    assert "the fit explains" not in findings(fit)


def test_the_lasso_counts_and_ranks_only_what_it_keeps(plants, findings):
    # On uncorrelated columns, it takes α / (2 n SD(y)) = 0.2 off each standardised slope.
    said = findings(sf.lp_regression(*plants, alpha=128))
    assert said.numbers("the lasso at α = # (as given) keeps # of # predictors") == [128, 2, 4]
    assert said.after(LARGEST) == "'shade' (-0.5), 'water' (+0.1)"
    empty = findings(sf.lp_regression(*plants, alpha=1000))
    assert "keeps 0 of 4" in empty and LARGEST not in empty


def test_an_lp_fit_states_its_power_and_norm(plants, findings):
    X, y = plants
    fit = sf.lp_regression(X, y, p=1.5, alpha=40)
    norm = np.linalg.norm(fit.coef * X.std(ddof=0), 1.5)
    wording = "Lp penalty with p = # at α = # (as given) leaves a norm of #"
    assert findings(fit).numbers(wording) == [1.5, 40, norm]
    bounded = findings(sf.lp_regression(X, y, p=3, bound=1.25))
    assert bounded.number("(set by the bound) leaves a norm of #") == 1.25


@pytest.fixture(scope="module")
def standard(plants):
    """With X'X = 80 I."""
    X, y = plants
    return (X - X.mean()) / X.std(ddof=0), y


@pytest.mark.parametrize(("prior_mean", "centre"), [(None, "0"), ({"soil": 1}, "the prior mean")])
def test_minimax_states_its_guarantee_beside_least_squares(standard, findings, prior_mean, centre):
    said = findings(sf.minimax(*standard, radius=0.75, sigma2=9, prior_mean=prior_mean))
    plain = 4 * 9 / 80
    guarantee = said.after(f"for 'growth' lie within a radius of 0.75 of {centre},")
    assert guarantee.number("at most #") == 0.75**2 * plain / (0.75**2 + plain)
    assert said.number("least squares has #") == plain
    assert "say nothing" not in said and "outside" not in said
    assert said.after(LARGEST).names[0] == "shade"


def test_minimax_names_the_estimates_outside_their_bounds(standard, findings):
    # The true slopes are 0, 1.2, −2.8 and 0.6.
    bounds = {"soil": (-1, 1), "water": (-0.5, 0.5), "shade": (-1, 3), "feed": (0, 2)}
    said = findings(sf.minimax(*standard, bounds=bounds, sigma2=4))
    assert "lie within their bounds" in said
    assert said.after("outside their bounds:").names == ["water", "shade"]
    assert "outside" not in findings(sf.minimax(*standard, bounds=(-4, 4)))


def test_minimax_on_wide_data_says_that_least_squares_has_no_risk(standard, findings):
    X, y = standard
    said = findings(sf.minimax(X.head(3), y.head(3), radius=2, sigma2=1, loss="identity"))
    assert "least squares has no finite risk" in said and "the data say nothing about" in said
    assert said.number("error is at most #") == 4


def test_a_comparison_names_the_best_and_those_clearly_worse(plants, findings, methods):
    def flat(X, y, **options):
        return sf.ridge(X, y, alpha=1e9, **options)

    result = sf.compare_estimators(*plants, also={"Flat": flat}, folds=8, seed=3)
    errors = result.tables()["estimators"].set_index("estimator")["cv_rmse"]
    said = findings(result)
    assert said.number(f"least error in 'growth' is # ({errors.idxmin()})") == errors.min()
    assert errors.min() == pytest.approx(4 * np.sqrt(0.3975), rel=0.1)
    worse = said.after("worse by more than two standard errors:")
    assert worse.number("Flat (#)") == errors["Flat"] == pytest.approx(4, rel=0.05)
    assert "Ridge, LOO" not in worse and "no other estimator" not in said
    assert methods(result).numbers("by #-fold cross-validation (seed #)") == [8, 3]


def test_a_comparison_clears_estimators_within_two_standard_errors(plants, findings):
    X, y = plants
    result = sf.compare_estimators(X[["water", "shade"]], y, folds=4)
    table = result.tables()["estimators"]
    assert (table["excess"] <= 2 * table["excess_std_error"]).all() and table["excess"].any()
    assert "no other estimator is worse by more than two standard errors" in findings(result)
