import json

import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from steadfit.regression.linear.pls import _by_components

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{number}" for number in range(1, 6)]


def load(reference_data, file, name):
    reference = json.loads((reference_data / "ridge" / file).read_text())["datasets"][name]
    path = reference_data / "ridge" / reference.get("file", f"nist/{name}.csv")
    table = pd.read_csv(path, float_precision="round_trip")
    return table.iloc[:, 1:], table.iloc[:, 0], reference


def terms(fit):
    return np.append(fit.intercept, fit.coef)


def digits(found, certified):
    certified = np.array(certified, dtype=float)
    error = np.abs(found - certified) / np.where(certified == 0, 1, np.abs(certified))
    return -np.log10(max(error.max(), 1e-15))


def nist(reference_data, name):
    X, y, certified = load(reference_data, "nist/certified.json", name)
    if degree := certified["polynomial_degree"]:
        X = X.to_numpy(dtype=float) ** np.arange(1, degree + 1)
    return X, y, certified


@pytest.mark.parametrize("name", NIST)
def test_least_squares_has_nists_digits(reference_data, name):
    X, y, certified = nist(reference_data, name)
    fit = sf.least_squares(X, y, intercept=certified["intercept"])
    table, summary = fit.tables()["coefficients"], fit.tables()["fit"].iloc[0]
    hard = name == "Filip"
    assert digits(table["estimate"], certified["estimate"]) >= (7.5 if hard else 13)
    assert digits(table["std_error"], certified["std_error"]) >= (7 if hard else 9)
    assert digits(summary["residual_sd"], certified["residual_sd"]) >= (8 if hard else 12)
    assert digits(summary["r_squared"], certified["r_squared"]) >= (9 if hard else 12)


@pytest.mark.parametrize("name", ["Longley", "Wampler5", "Filip"])
def test_streaming_loses_no_digits(reference_data, name, monkeypatch):
    X, y, certified = nist(reference_data, name)
    monkeypatch.setattr("steadfit.regression.linear.algebra.design.BLOCK_CELLS", 4000)
    fit = sf.least_squares(np.tile(X, (300, 1)), np.tile(y, 300))
    assert digits(terms(fit), certified["estimate"]) >= (7.5 if name == "Filip" else 13)


@pytest.mark.parametrize("name", ["hald_cement", "longley", "gasoline_nir"])
def test_ridge_matches_lm_ridge(reference_data, name):
    X, y, reference = load(reference_data, "ref_lm_ridge.json", name)
    for alpha, coef in zip(reference["lambda"], reference["coef"], strict=True):
        np.testing.assert_allclose(terms(sf.ridge(X, y, alpha=alpha)), coef, rtol=1e-8)
    path = sf.ridge(X, y).path(reference["lambda"])
    np.testing.assert_allclose(path["rss"] / (len(y) - path["df"]) ** 2, reference["GCV"], 1e-8)
    if reference["kHKB"]:
        assert sf.ridge(X, y, alpha="hkb").alpha == pytest.approx(reference["kHKB"], rel=1e-8)
        assert sf.ridge(X, y, alpha="lw").alpha == pytest.approx(reference["kLW"], rel=1e-8)


@pytest.mark.parametrize("name", ["hald_cement", "longley"])
def test_generalised_least_squares_matches_lm_gls(reference_data, name):
    X, y, reference = load(reference_data, "ref_lm_gls.json", name)
    rows = np.arange(len(y))
    fit = sf.least_squares(X, y, error_cov=reference["rho"] ** np.abs(rows[:, None] - rows))
    np.testing.assert_allclose(terms(fit), reference["coef"], rtol=1e-9)
    errors = np.append(fit.intercept_std_error, fit.std_errors)
    np.testing.assert_allclose(errors, reference["nlme_std_error"], rtol=1e-9)
    assert fit.sigma2**0.5 == pytest.approx(reference["nlme_sigma"], rel=1e-9)


@pytest.mark.parametrize("name", ["hald_cement", "longley", "gasoline_nir"])
def test_lasso_matches_glmnet(reference_data, name):
    X, y, reference = load(reference_data, "ref_glmnet_lasso.json", name)
    scales = X.std(ddof=0).to_numpy()
    for penalty, coef in zip(reference["lambda"], reference["coef"], strict=True):
        fit = sf.lp_regression(X, y, p=1, alpha=2 * len(y) * penalty)
        expected = np.array(coef[1:]) * scales
        np.testing.assert_allclose(fit.coef * scales, expected, atol=1e-8 * np.abs(expected).max())
        np.testing.assert_array_equal(fit.coef == 0, expected == 0)
        assert fit.intercept == pytest.approx(coef[0], rel=1e-7)


@pytest.mark.parametrize(("name", "target"), [("gasoline_nir", "octane"), ("hald_cement", "y")])
def test_the_command_writes_a_report(reference_data, steadfit, tmp_path, name, target):
    report = tmp_path / "report.html"
    data = reference_data / "ridge" / f"{name}.csv"
    outcome = steadfit("ridge", data, "--target", target, "-o", report)
    assert outcome.code == 0
    assert "leave-one-out" in outcome.out
    assert "Lasso" in report.read_text(encoding="utf-8")


def test_the_comparisons_pls_is_rs(reference_data):
    table = pd.read_csv(reference_data / "omics" / "tecator.csv.gz")[:172]
    reference = json.loads((reference_data / "omics" / "tecator.reference.json").read_text())
    slopes, intercepts = _by_components(
        table.iloc[:, 3:].to_numpy(), table["fat"].to_numpy(), 20, False
    )
    for each in reference["raw"]["fits"]:
        at = each["components"] - 1
        np.testing.assert_allclose(
            [intercepts[at], *slopes[:, at]], [each["intercept"], *each["coef"]], 1e-5
        )
