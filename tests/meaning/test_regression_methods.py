"""Each statement in a regression's methods and notes is true of the run, and absent otherwise."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import steadfit as sf

WEIGHTS = np.tile([1.0, 2.0, 3.0, 4.0], 20)
COVARIANCE = 0.5 ** np.abs(np.subtract.outer(np.arange(80), np.arange(80)))
ESTIMATORS = {
    "least squares": sf.least_squares,
    "ridge": sf.ridge,
    "Bayes": sf.bayes_regression,
    "lasso": partial(sf.lp_regression, alpha=10),
    "minimax": partial(sf.minimax, radius=2),
}
ERRORS = ("inverse error variances", "counts of repeated rows", "given covariance", "no intercept")


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize(
    ("options", "stated"),
    [
        ({}, []),
        ({"sample_weight": WEIGHTS}, ["inverse error variances"]),
        ({"error_cov": WEIGHTS}, ["inverse error variances"]),
        ({"error_cov": COVARIANCE}, ["given covariance"]),
        ({"intercept": False}, ["no intercept"]),
    ],
    ids=["plain", "weights", "variances", "covariance", "origin"],
)
def test_every_estimator_states_its_data_and_error_model(plants, methods, name, options, stated):
    said = methods(ESTIMATORS[name](*plants, **options))
    assert "'growth' was regressed on 4 predictors (n = 80)" in said
    assert [each for each in ERRORS if each in said] == stated
    assert "collinearity was assessed" in said and "estimators were compared" not in said


@pytest.mark.parametrize("estimator", [sf.least_squares, sf.ridge])
def test_n_counts_repeated_rows_and_leaves_out_those_of_weight_0(plants, methods, notes, estimator):
    counted = methods(estimator(*plants, sample_weight=WEIGHTS, frequency_weights=True))
    assert "(n = 200)" in counted
    assert [each for each in ERRORS if each in counted] == ["counts of repeated rows"]
    fewer = estimator(*plants, sample_weight=WEIGHTS - 1)
    assert "(n = 60)" in methods(fewer) and "20 rows of weight 0" in notes(fewer)


@pytest.mark.parametrize(
    ("options", "kind", "level"),
    [
        ({}, "ordinary", 95),
        ({"sample_weight": WEIGHTS, "confidence": 0.9}, "weighted", 90),
        ({"error_cov": COVARIANCE, "confidence": 0.975}, "generalised", 97.5),
    ],
)
def test_least_squares_names_its_kind_and_level(plants, methods, options, kind, level):
    said = methods(sf.least_squares(*plants, **options))
    assert f"by {kind} least squares, with t tests and {level}% intervals" in said


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        ({}, "chosen by leave-one-out cross-validation"),
        ({"alpha": "gcv"}, "chosen by generalised cross-validation"),
        ({"alpha": "reml"}, "chosen by restricted maximum likelihood"),
        ({"alpha": "kfold", "folds": 7}, "chosen by 7-fold cross-validation"),
        ({"alpha": "hkb"}, "chosen by the rule of Hoerl, Kennard and Baldwin"),
        ({"alpha": "lw"}, "chosen by the rule of Lawless and Wang"),
        ({"df": 2.5}, "set by its degrees of freedom"),
        ({"alpha": 12.5}, "as given"),
    ],
)
def test_ridge_names_its_penalty_and_the_rule_for_it(plants, methods, findings, options, rule):
    fit = sf.ridge(*plants, **options)
    said = methods(fit)
    assert "by ridge regression" in said and "95% intervals are those of least squares" in said
    assert said.number(f"with α = #, {rule}") == fit.alpha
    assert rule.replace("chosen by 7", "") in findings(fit)


@pytest.mark.parametrize("estimator", [sf.ridge, sf.lp_regression])
def test_the_penalty_is_described_by_its_scale_its_centre_and_what_it_spares(
    plants, methods, estimator
):
    def said(**options):
        return methods(estimator(*plants, alpha=5, **options))

    assert "on standardised predictors, shrinking each slope toward 0 with α = 5," in said()
    assert "standardised" not in said(penalty="identity")
    assert "each slope toward a given prior mean" in said(prior_mean={"soil": 1})
    assert "(but not that of 'water')" in said(unpenalised="water")
    assert "(but not that of 'feed' and 'soil')" in said(unpenalised=["feed", "soil"])


def test_several_targets_are_named_and_share_no_one_penalty(plants, methods):
    X, y = plants
    Y = pd.DataFrame({"growth": y, "size": y**2})
    said = methods(sf.ridge(X, Y, alpha=[1, 9], confidence=0.8))
    assert "'growth' and 'size' were regressed" in said and "α = " not in said
    assert "80% intervals" in said


@pytest.mark.parametrize(
    ("options", "variance", "prior", "level"),
    [
        ({}, "estimated", "a variance chosen by restricted maximum likelihood", 95),
        ({"sigma2": 4}, "known", "a variance chosen by restricted maximum likelihood", 95),
        ({"prior_sd": 2, "confidence": 0.9}, "estimated", "a given covariance", 90),
        ({"prior_sd": 2, "sigma2": 4}, "known", "a given covariance", 95),
    ],
)
def test_bayes_says_what_was_known_and_what_estimated(
    plants, methods, findings, options, variance, prior, level
):
    fit = sf.bayes_regression(*plants, **options)
    said = methods(fit)
    assert f"Bayesian linear regression, with the error variance {variance}" in said
    assert f"has {prior}" in said and f"posterior means, with {level}% credible" in said
    assert ("set by the prior" in findings(fit)) == ("prior_sd" in options)


@pytest.mark.parametrize(
    ("options", "penalty", "rule"),
    [
        ({"folds": 6}, "the lasso (Tibshirani", "chosen by 6-fold cross-validation"),
        ({"bound": 2}, "the lasso (Tibshirani", "set by the bound"),
        ({"p": 1.5, "alpha": 7}, "an Lp penalty with p = 1.5 (Frank and Friedman", "as given"),
    ],
)
def test_an_lp_fit_names_its_penalty_and_rule_and_no_intervals(
    plants, methods, options, penalty, rule
):
    fit = sf.lp_regression(*plants, **options)
    said = methods(fit)
    assert penalty in said and said.number(f"α = #, {rule}") == fit.alpha
    assert "intervals" not in said and not fit.notes


def test_a_bound_that_does_not_bind_is_noted(plants, notes):
    assert "least squares already meets the bound" in notes(sf.lp_regression(*plants, bound=5))


def test_minimax_states_its_region_its_noise_and_its_gap(plants, methods, notes):
    ball, box = sf.minimax(*plants, radius=2.5, sigma2=7), sf.minimax(*plants, bounds=(-9, 9))
    said = methods(ball)
    assert "least worst-case quadratic risk for coefficients within a radius of 2.5 of 0" in said
    assert said.number("at σ² = #") == 7 and not ball.notes
    said, estimated = methods(box), 16 * 0.3975 * 80 / 75
    assert "semidefinite bound on the worst-case" in said and "within their bounds" in said
    assert said.number("duality gap of #") == box.gap
    assert said.number("at σ² = #") == estimated
    assert notes(box).number("estimated as # from the least-squares residuals") == estimated


def test_wide_data_claims_no_diagnostics_and_no_least_squares_residuals(plants, methods, notes):
    X, y = plants
    fit = sf.minimax(X.head(4), y.head(4), radius=2)
    assert "collinearity" not in methods(fit) and "from ridge's leave-one-out" in notes(fit)


@pytest.mark.parametrize(
    ("alphas", "edge"),
    [([1e-3, 0.01, 0.1], ["largest"]), ([100, 200, 400], ["smallest"]), ([0.01, 3, 400], [])],
)
def test_a_best_penalty_at_the_end_of_a_given_grid_is_noted(plants, notes, alphas, edge):
    noted = notes(sf.ridge(*plants, alphas=alphas))
    assert [end for end in ("largest", "smallest") if f"is the {end} of those" in noted] == edge


def test_a_lower_minimum_that_was_passed_over_is_noted(notes):
    verdicts = set()
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((20, 19))
        fit = sf.ridge(X, X[:, 0] + rng.standard_normal(20))
        passed_over = fit.path()["loo_rmse"].min() < 0.999 * fit.tables()["fit"]["loo_rmse"].item()
        verdicts.add((passed_over, "lower still at another α" in notes(fit)))
    assert verdicts == {(True, True), (False, False)}


def test_columns_without_an_estimate_of_their_own_are_named(plants, notes):
    X, y = plants
    fit = sf.least_squares(X.assign(both=X["soil"] + X["feed"]), y)
    assert notes(fit).after("other columns determine").names == ["both"]
    table = fit.tables()["coefficients"]
    assert table.query("flag == 'not estimable'")["feature"].tolist() == ["soil", "feed", "both"]
    assert notes(sf.ridge(X.assign(flat=2.0), y)).after("no variation").names == ["flat"]


def test_the_command_adds_the_comparison_to_both_kinds_of_prose(plants, steadfit, tmp_path, prose):
    pd.concat(plants, axis=1).to_csv(tmp_path / "plants.csv", index=False)
    arguments = ["--target", "growth", "--compare", "--seed", "4", "--json"]
    report = json.loads(steadfit("ridge", tmp_path / "plants.csv", *arguments).out)
    least = min(row["cv_rmse"] for row in report["tables"]["estimators"])
    assert prose(" ".join(report["findings"])).number("least error in 'growth' is #") == least
    assert "estimators were compared by 10-fold cross-validation (seed 4)" in prose(
        report["methods"]
    )
