import json

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn.feature_selection import SelectFdr
from sklearn.utils.estimator_checks import check_estimator

import steadfit as sf
from benchmarks import designs
from steadfit.estimators import ScreenedClassifier, Screener, ad_score
from steadfit.examples import wide
from steadfit.screening.classifier.discriminant import fit_discriminant, probabilities


@pytest.mark.parametrize("columns", [4, 60])
def test_the_discriminant_is_bayes_rule_for_the_shrunk_covariance(columns):
    y = np.arange(40) % 5 % 3
    Z = np.random.default_rng(0).normal(size=(40, columns)) + y[:, None] / 4
    means = np.array([Z[y == r].mean(axis=0) for r in range(3)])
    pooled = (Z - means[y]).T @ (Z - means[y]) / 37
    shrinkages = np.array([1, 0.3])
    for shrinkage, found in zip(
        shrinkages, probabilities(Z, *fit_discriminant(Z, y, shrinkages)), strict=True
    ):
        covariance = (1 - shrinkage) * pooled + shrinkage * np.eye(columns)
        densities = np.array([stats.multivariate_normal(m, covariance).logpdf(Z) for m in means])
        np.testing.assert_allclose(
            found, softmax(densities.T + np.log(np.bincount(y)), 1), atol=1e-7
        )


def test_nested_accuracy_agrees_with_new_data():
    table = wide.expression_study(1200, 100)
    X, y = table.drop(columns="diagnosis"), table.diagnosis
    fit = sf.classify(X[:200], y[:200])
    on_new = np.mean(fit.predict(X[200:].iloc[:, ::-1]) == y[200:])
    assert on_new > 0.7 and fit.accuracy == pytest.approx(on_new, abs=0.09)
    assert fit.tables()["stability"].set_index("feature").share_of_folds["gene_4"] == 1
    assert fit.confusion.sum() == 200


def test_accuracy_is_at_chance_on_pure_noise():
    X, y = np.random.default_rng(0).normal(size=(60, 1500)), np.arange(60) % 2
    fits = [sf.classify(part, y, method="ad-sis") for part in np.split(X, 5, axis=1)]
    assert np.mean([fit.accuracy for fit in fits]) == pytest.approx(0.5, abs=0.09)


def test_small_classes_and_missing_cells():
    X, y, _ = designs.independent_signals(40, 30, shift=3)
    X[::3, :2], y[0] = np.nan, 2
    with pytest.raises(sf.InputError, match="class '2'"):
        sf.classify(X, y)
    y[1] = 2
    assert sf.classify(X, y).accuracy > 0.85


@pytest.mark.parametrize("estimator", [Screener(), ScreenedClassifier("ad-sis")])
def test_scikit_learn_accepts_the_estimators(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert {result["status"] for result in results} <= {"passed", "skipped"}


def test_score_functions_drive_scikit_learns_selectors():
    X, y, true = designs.independent_signals(p=100, shift=1.5)
    assert list(SelectFdr(ad_score, alpha=1e-3).fit(X, y).get_support(True)) == list(true)


def test_the_command_classifies_saves_and_predicts(steadfit, tmp_path):
    table = wide.expression_study(80, 30)
    table.to_csv(data := tmp_path / "genes.csv", index=False)
    model = tmp_path / "model.json"
    ran = steadfit("screen", data, "--target", "Diagnosis", "--classify", "--json", "--save", model)
    fit = sf.classify(table.iloc[:, 1:], table.diagnosis)
    assert json.loads(ran.out)["tables"]["accuracy"][0]["estimate"] == fit.accuracy
    np.testing.assert_array_equal(sf.load(model).predict(table), fit.predict(table))
