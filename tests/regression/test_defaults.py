"""The defaults against the truth: intervals, coarse responses, subjects and missing cells."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import steadfit as sf
from benchmarks.studies import regression_defaults as study
from steadfit.examples.collinear import body_fat


@pytest.mark.parametrize("design", list(study.RIDGE)[:4])
def test_ridges_intervals_cover_real_effects(design):
    assert study.ridge_coverage(*study.RIDGE[design], runs=120)[0] >= 0.9


def test_a_wide_column_that_is_nearly_its_neighbour_has_no_interval():
    assert study.ridge_coverage(60, 200, 0.95, [1, -1, 1], False, runs=10)[2] < 0.1
    assert study.ridge_coverage(60, 200, 0, [1, -1, 1], False, runs=10)[2] == 1


def test_with_rows_to_spare_the_intervals_are_those_of_least_squares():
    X = body_fat()
    y, columns = X.pop("fat"), ["std_error", "lower", "upper"]
    ours, plain = sf.ridge(X, y).coefficients, sf.least_squares(X, y).coefficients
    assert_allclose(ours[["unshrunk", *columns]], plain[["estimate", *columns]], 1e-7)


def test_on_wide_data_each_column_is_freed_in_turn():
    X, y, _ = study.replicates(np.random.default_rng(0), 40, 1, 60)
    freed = sf.ridge(X, y, alpha=30, unpenalised=["x4"]).coef[4]
    assert sf.ridge(X, y, alpha=30).coefficients["unshrunk"][5] == pytest.approx(freed)


@pytest.mark.parametrize("name", list(study.RESPONSES)[:3])
def test_a_null_dummy_is_seldom_significant_on_whole_numbers(name):
    assert study.dummy(study.RESPONSES[name], runs=250)[0] <= 0.08


def test_an_effect_smaller_than_a_step_is_estimated():
    _, estimate = study.dummy(study.RESPONSES["Five-point rating"], effect=0.4, runs=60)
    assert estimate == pytest.approx(0.4, abs=0.06)


def test_jitter_is_named_and_counts_are_rows():
    x, y, counts = (
        np.arange(10) // 5,
        np.arange(10) % 5,
        np.array([9, 20, 31, 8, 4, 3, 9, 22, 30, 7]),
    )
    fit = sf.quantile_regression(x, y, sample_weight=counts, frequency_weights=True)
    rows = sf.quantile_regression(x.repeat(counts), y.repeat(counts))
    assert_allclose([fit.coef, fit.std_errors], [rows.coef, rows.std_errors])
    assert "steps of 1" in fit.methods() and "interpolated" in fit.methods()
    assert "solved exactly" in sf.quantile_regression(x, np.sin(np.arange(10))).methods()


def test_outer_levels_take_the_larger_standard_error():
    X = body_fat()
    errors = {
        se: sf.quantile_regression(X[["hip", "arm"]], X["fat"], tau=[0.5, 0.9], se=se).std_errors
        for se in ("auto", "nid", "ker")
    }
    assert_allclose(errors["auto"][:, 0], errors["nid"][:, 0])
    assert_allclose(errors["auto"][:, 1], np.fmax(errors["nid"], errors["ker"])[:, 1])


@pytest.mark.parametrize("p", [5, 80])
@pytest.mark.parametrize("weighted", [False, True])
def test_leaving_out_a_subject_equals_refitting(p, weighted):
    rng = np.random.default_rng(0)
    X, y, _ = study.replicates(rng, 12, 3, p)
    who, w = rng.integers(10, size=36), rng.uniform(0.5, 2, 36) if weighted else np.ones(36)
    ridge = partial(sf.ridge, alpha=4, penalty="identity")
    found = ridge(X, y, subject=who, sample_weight=w if weighted else None).loo_predictions
    for held in who == np.unique(who)[:, None]:
        assert_allclose(
            found[held], ridge(X[~held], y[~held], sample_weight=w[~held]).predict(X[held])
        )


def test_a_random_outcome_for_each_subject_is_predicted_at_chance():
    assert study.leakage(False, runs=1).min() > 0.7
    assert (study.leakage(True, runs=6) < [0.08, 0.12, 0.6]).all()
    X, y, who = study.replicates(np.random.default_rng(1), 30, 3, 40)
    assert (
        sf.compare_estimators(X, y, subject=who, folds=5).errors.mean(axis=1).min() > 0.8 * y.var()
    )


def test_the_headline_error_is_the_comparisons():
    X = body_fat()
    y = X.pop("fat")
    fit = sf.ridge(X, y).with_comparison(comparison := sf.compare_estimators(X, y))
    assert "PLS regression" in comparison.estimators
    own = comparison.predictions[comparison.estimators.index("Ridge, LOO"), :, 0]
    assert f"{np.sqrt(np.mean((y - own) ** 2)):.3g}" in " ".join(fit.findings()[:3])


FUNCTIONS = [
    sf.ridge,
    sf.least_squares,
    sf.bayes_regression,
    sf.lp_regression,
    sf.elastic_net,
    sf.logistic_regression,
    sf.quantile_regression,
    partial(sf.minimax, radius=1),
]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("form", ["frame", "sparse", "disk"])
def test_missing_cells_are_refused_dropped_or_imputed(function, form, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 4))
    y = X[:, 1] + rng.normal(size=50)
    y = (y > 0) * 1.0 if function is sf.logistic_regression else y
    X[3, 1] = X[7, 2] = y[9] = np.nan
    np.save(tmp_path / "X.npy", X)
    given = {
        "frame": pd.DataFrame(X).add_prefix("x"),
        "sparse": sparse.csr_array(X),
        "disk": np.load(tmp_path / "X.npy", mmap_mode="r"),
    }[form]
    with pytest.raises(sf.InputError, match="incomplete='drop'"):
        function(given, np.nan_to_num(y))
    known, whole = ~np.isnan(y), ~np.isnan(y + X.sum(axis=1))
    assert_allclose(
        function(given, y, incomplete="drop").coef, function(X[whole], y[whole]).coef, atol=1e-6
    )
    filled, fit = (
        np.where(np.isnan(X), np.nanmean(X[known], axis=0), X),
        function(given, y, incomplete="impute"),
    )
    assert_allclose(fit.coef, function(filled[known], y[known]).coef, atol=1e-6)
    sf.save(fit, tmp_path / "model.json")
    assert_allclose(sf.load(tmp_path / "model.json").predict(given), fit.predict(filled))


def test_a_plink_file_with_missing_calls_can_be_fitted(reference_data, steadfit):
    run = (
        "ridge",
        reference_data / "omics" / "for_exercise.bed",
        "-t",
        "phenotype",
        "--subject",
        "none",
    )
    assert "--incomplete impute" in steadfit(*run).err
    outcome = steadfit(*run, "--incomplete", "impute", "--l1-ratio", "1", "--alpha", "130")
    assert outcome.code == 0 and "rs870041" in outcome.out
