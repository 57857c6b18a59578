"""What screening and the classifier say."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import steadfit as sf
from benchmarks.studies.screening_findings import named, null_designs


@pytest.fixture(scope="module")
def study(noise):
    """Only g7, g2 and g11 differ between the classes, in that order."""

    y = pd.Series(np.repeat(["ill", "well"], [70, 50]), name="state")
    values = np.vstack([noise(20, 70).T, noise(20, 50, seed=1).T])
    X, ill = pd.DataFrame(values, columns=[f"g{j}" for j in range(20)]), y == "ill"
    X["g7"] += 2 * ill
    X["g2"] -= 1.3 * ill
    X["g11"] += 0.75 * ill
    return X, y


def test_the_counts_are_those_of_the_labelled_rows(study, findings, methods, notes):
    X, y = study
    result = sf.screen(X, y.mask(y.index < 6).mask(y.index >= 110, "odd"), keep=4)
    wording = "kept # of # features, screened against the # classes of 'state' in # rows"
    assert findings(result).numbers(wording) == [4, 20, 3, 114]
    wording = "screened # features against # classes in # samples"
    assert methods(result).numbers(wording) == [20, 3, 114]
    assert "kept the 4 features ranked highest" in methods(result)
    assert "left out 6 rows with no value of 'state'" in notes(result)


def test_the_features_that_differ_are_counted_and_named_strongest_first(study, findings):
    said = findings(sf.screen(*study, method="ad-sis", keep=8))
    assert "3 features differ between the classes at a false discovery rate of 5%" in said
    assert said.after("strongest:").names == ["g7", "g2", "g11"]
    assert "no evidence" not in said and "only because" not in said and "spread" not in said


def test_a_stricter_rate_is_stated_and_finds_fewer(study, findings, methods):
    X, y = study
    result = sf.screen(X.drop(columns="g2"), y, fdr=0.0001)
    said = findings(result)
    assert "1 feature differs between the classes at a false discovery rate of 0.01%" in said
    assert said.after("strongest:").names == ["g7"] and "kept 1 of 19" in said
    assert "kept the 1 feature with q ≤ 0.0001" in methods(result)
    assert "conditional" not in methods(result) and "ranked highest" not in methods(result)


def test_noise_is_ranked_but_not_called_different(study, findings):
    X, y = study
    said = findings(sf.screen(X.drop(columns=["g2", "g7", "g11"]), y, keep=3))
    assert "kept 3 of 17" in said and "no feature differs between the classes" in said
    assert "no evidence by itself" in said and "strongest" not in said


def test_features_kept_for_other_reasons_are_named_with_the_reason(clinic, findings):
    said = findings(sf.screen(*clinic, keep=4))
    assert said.after("given other features, and beyond chance:").names == ["hidden"]
    assert said.after("rather than level, and beyond chance:").names == ["wide"]


STEPS = {
    "ties": "the mean of the index of x and of −x",
    "isis": "at a time, each time scoring",
    "rerank": "in up to 8 conditional rankings",
    "slices": "slices of the target",
    "covariates": "adjusted for the levels of",
}


@pytest.mark.parametrize(
    ("options", "index", "steps"),
    [
        ({}, "Anderson–Darling (AD)", ["ties", "rerank"]),
        ({"method": "mv-sis"}, "mean-variance (MV)", ["ties"]),
        ({"method": "ad-sis", "ties": "right"}, "Anderson–Darling (AD)", []),
        ({"method": "ks-isis"}, "Kolmogorov–Smirnov (KS)", ["isis"]),
    ],
)
def test_the_methods_name_the_index_and_only_the_steps_taken(study, methods, options, index, steps):
    result = sf.screen(*study, **options)
    said = methods(result)
    assert f"with the {index} index" in said and "Benjamini and Hochberg" in said
    assert [step for step, words in STEPS.items() if words in said] == steps
    assert not result.notes


def test_the_step_slices_and_covariates_are_stated(study, methods):
    X, _ = study
    covariates = pd.DataFrame({"batch": np.tile(["x", "y"], 60), "age": X["g0"]})
    result = sf.screen(
        X.iloc[:, 2:], X["g1"], method="mv-isis", step=3, keep=7, slices=4, covariates=covariates
    )
    said = methods(result)
    assert "added 3 at a time" in said and "against 4 classes" in said and STEPS["slices"] in said
    assert f"{STEPS['covariates']} batch." in said and "adjusted for age by quantile bins" in said


def test_missing_cells_and_a_class_of_one_are_noted(study, notes):
    X, y = study
    X = X.copy()
    X.loc[:4, ["g1", "g3"]] = np.nan
    noted = notes(sf.screen(X, y.mask(y.index == 0, "il"), method="ad-sis"))
    assert "2 columns had missing cells" in noted
    assert noted.after("only one row has the class").names == ["il"]


@pytest.fixture(scope="module")
def classifier(study):
    return sf.classify(*study, method="ad-sis", keep=3, folds=4)


def test_accuracy_is_of_the_held_out_rows_with_an_exact_interval(classifier, findings):
    rows, said = classifier.tables()["predictions"], findings(classifier)
    right = int((rows["class"] == rows["predicted"]).sum())
    lower, upper = stats.binomtest(right, 120).proportion_ci()
    wording = "right #% of the time (95% interval #% to #%), against #% for always naming"
    assert said.numbers(wording) == [right / 1.2, 100 * lower, 100 * upper, 70 / 1.2]
    assert right > 96 and "not clearly better than chance" not in said


def test_a_classifier_of_noise_is_no_better_than_the_largest_class(study, findings):
    X, _ = study
    # It is right about four times in five, which is far above one half.
    fit = sf.classify(X[["g0", "g1", "g3"]], np.arange(120) % 5 == 0, method="ad-sis", folds=3)
    assert findings(fit).number("right #% of the time") > 70
    assert "not clearly better than chance" in findings(fit)


def test_the_classifier_names_the_features_that_it_uses(study, classifier, findings, methods):
    X, said = study[0], findings(classifier)
    chances = classifier.predict_proba(X)
    used = {
        name
        for name in X
        if not np.allclose(classifier.predict_proba(X.assign(**{name: 0})), chances)
    }
    assert said.after(f"it uses {len(used)} features:").names[:2] == ["g7", "g2"]
    assert set(said.after("it uses").names) == used
    assert methods(classifier).number("the number of features (#)") == len(used)
    assert "kept 3 of 20 features" in said


def test_the_classifiers_methods_are_enough_to_repeat_it(study, classifier, methods):
    (X, y), said = study, methods(classifier)
    assert "screened 20 features" in said and "Brier score in 5-fold" in said
    folds = classifier.tables()["predictions"]["fold"]
    assert said.number("from # stratified outer folds") == folds.nunique() == 4
    tail, shrinkage = said.number("winsorised by #%") / 100, said.number("the shrinkage (#)")
    Z = X.iloc[:, classifier.selected]
    Z = stats.zscore(Z.clip(Z.quantile(tail), Z.quantile(1 - tail), axis=1).to_numpy())
    ill, well = Z[y == "ill"], Z[y == "well"]
    within = (69 * np.cov(ill.T) + 49 * np.cov(well.T)) / 118
    shrunk = (1 - shrinkage) * within + shrinkage * np.eye(len(within))
    direction = np.linalg.solve(shrunk, ill.mean(axis=0) - well.mean(axis=0))
    log_odds = -np.diff(np.log(classifier.predict_proba(X)))[:, 0]
    assert tail == 0.025 and log_odds - log_odds.mean() == pytest.approx(Z @ direction, abs=0.05)


def test_better_than_chance_is_a_one_sided_binomial_test_at_five_per_cent(findings):
    y, p_values = np.arange(80) % 2, []
    for seed in range(12):
        X = np.random.default_rng(seed).normal(size=(80, 2)) + 0.35 * y[:, None]
        fit = sf.classify(X, y, method="ad-sis", folds=2)
        p_values.append(stats.binomtest(round(80 * fit.accuracy), 80, alternative="greater").pvalue)
        assert ("not clearly better than chance" in findings(fit)) == (p_values[-1] >= 0.05)
    assert np.histogram(p_values, [0, 0.01, 0.05, 0.2, 0.5])[0].all()


def test_noise_kept_by_conditioning_or_spread_is_not_named():
    runs = [
        sf.screen(*design[1:3])
        for seed in range(20)
        for design in islice(null_designs(np.random.default_rng(seed), 100, 500), 2)
    ]
    assert np.mean([(run.found_by != "marginal").any() for run in runs]) > 0.5
    assert np.mean([bool(named(run)) for run in runs]) <= 0.05


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        (None, "on its own: even a perfect feature has p = 0.029, and 1,143 features would have"),
        (np.arange(8) // 2, "too small for any discovery: even a perfect feature has p = 0.12"),
    ],
)
def test_a_study_too_small_for_a_discovery_says_so(pairs, words):
    X, y = np.random.default_rng(0).normal(size=(8, 2000)), np.arange(8) % 2
    X[:, :200] += 10 * y[:, None]
    for analyse in (sf.screen, sf.markers):
        assert words in " ".join(analyse(X, y, subject=pairs).findings())


def test_markers_name_what_is_higher_in_each_class():
    y = np.array(["B", "NK", "T"])[np.arange(90) % 3]
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 3)), columns=["cd19", "cd3", "z"])
    X["cd19"] += 5 * (y == "B")
    X["cd3"] += 5 * (y == "T")
    assert sf.markers(X, y).findings()[1:] == ["Higher in 'B': 'cd19'.", "Higher in 'T': 'cd3'."]
