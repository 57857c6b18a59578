import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import steadfit as sf
from steadfit.examples.collinear import body_fat

TABLE = body_fat().assign(w=np.arange(40) % 3 + 1)
X, Y, W = TABLE.drop(columns=["fat", "w"]), TABLE["fat"], TABLE["w"]


@pytest.fixture
def file(tmp_path):
    TABLE.to_csv(tmp_path / "body.csv", index=False)
    return tmp_path / "body.csv"


def estimates(outcome):
    assert outcome.code == 0, outcome.err
    return pd.DataFrame(json.loads(outcome.out)["tables"]["coefficients"])["estimate"].to_numpy()


@pytest.mark.parametrize(
    ("arguments", "function", "options"),
    [
        ("", "ridge", {}),
        ("--alpha 2 --penalty identity", "ridge", {"alpha": 2, "penalty": "identity"}),
        ("--alpha REML --no-intercept", "ridge", {"alpha": "reml", "intercept": False}),
        ("--folds 4 --seed 3", "ridge", {"alpha": "kfold", "folds": 4, "seed": 3}),
        ("--alphas 1,50 --unpenalised Hip", "ridge", {"alphas": [1, 50], "unpenalised": "hip"}),
        (
            "--df 3 --prior-mean hip=1,arm=-2",
            "ridge",
            {"df": 3, "prior_mean": {"hip": 1, "arm": -2}},
        ),
        ("--method ols", "least_squares", {}),
        ("--prior-sd 0.2", "bayes_regression", {"prior_sd": 0.2}),
        ("--method lasso --alpha 9", "lp_regression", {"alpha": 9}),
        ("--l1-ratio 0.3 --folds 4", "elastic_net", {"l1_ratio": 0.3, "folds": 4}),
        ("--p 1.5 --norm-bound 2", "lp_regression", {"p": 1.5, "bound": 2}),
        ("--radius 1 --loss prediction", "minimax", {"radius": 1, "loss": "prediction"}),
        (
            "--bounds hip=0:1 --bounds arm=-1:0",
            "minimax",
            {"bounds": {"hip": (0, 1), "arm": (-1, 0)}},
        ),
        ("--bounds -1:1 --sigma2 9", "minimax", {"bounds": (-1, 1), "sigma2": 9}),
    ],
)
def test_every_estimator_is_reached(steadfit, file, arguments, function, options):
    outcome = steadfit(
        "ridge", file, "--target", "fat", "--weights", "w", "--json", *arguments.split()
    )
    expected = getattr(sf, function)(X, Y, sample_weight=W, **options)
    assert_allclose(estimates(outcome), expected.coefficients["estimate"])


def test_columns_targets_and_error_models(steadfit, file, tmp_path):
    run = ["ridge", file, "--json", "-t", "fat,waist", "--predictors", "hip,arm"]
    V = 0.5 ** np.abs(np.subtract.outer(range(40), range(40)))
    pd.DataFrame(V).add_prefix("e").to_csv(tmp_path / "V.csv", index=False)
    for arguments, options in [
        (["--variances", "w"], {"error_cov": W}),
        (["--counts", "w"], {"sample_weight": W, "frequency_weights": True}),
        (["--error-cov", tmp_path / "V.csv"], {"error_cov": V}),
    ]:
        expected = sf.ridge(X[["hip", "arm"]], TABLE[["fat", "waist"]], **options)
        assert_allclose(estimates(steadfit(*run, *arguments)), expected.coefficients["estimate"])


def test_incomplete_rows_are_dropped_only_on_request(steadfit, file):
    holed = TABLE.astype(float)
    holed.loc[3, "hip"] = holed.loc[5, "hip"] = holed.loc[7, "w"] = np.nan
    holed.to_csv(file, index=False)
    refused = steadfit("ridge", file, "--target", "fat", "--drop", "w")
    assert refused.code == 2
    assert "'hip', row 4" in refused.err and "--incomplete drop" in refused.err
    outcome = steadfit("ridge", file, "-t", "fat", "--weights", "w", "--drop-incomplete", "--json")
    assert "Left out 3 of 40 rows for missing cells, in 'hip' (2), 'w' (1)" in outcome.err
    kept = holed.notna().all(axis=1)
    assert_allclose(estimates(outcome)[1:], sf.ridge(X[kept], Y[kept], sample_weight=W[kept]).coef)


def test_the_comparison_includes_the_chosen_estimator_and_the_model_is_saved(steadfit, file):
    model = file.with_name("model.json")
    outcome = steadfit(
        "ridge", file, "-t", "fat", "--drop", "w", "--radius", 1, "--compare", "--save", model
    )
    assert "Chosen minimax" in outcome.out and "Lasso" in outcome.out
    assert_allclose(sf.load(model).predict(X), sf.minimax(X, Y, radius=1).predict(X))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-t fatt", "Did you mean 'fat'"),
        ("-t fat --method ols --alpha 1", "--alpha does not apply to the method 'ols'"),
        ("-t fat --method lasso --p 2", "--p does not apply"),
        ("-t fat --method lasso --alpha loo", "--alpha must be 'kfold' or a number"),
        ("-t fat --method minimax", "give --radius or --bounds"),
        ("-t fat --alpha 0,5", "or a number of 0 or more, not '0,5'"),
        ("-t fat --prior-mean hip=0,5", "cannot read 'hip=0,5'"),
        ("-t fat --prior-mean hips=1", "Did you mean 'hip'"),
        ("-t fat --bounds hip=1", "or age=0:1"),
        ("-t fat --predictors fat,hip", "both a target and a predictor"),
    ],
)
def test_bad_options_give_one_message(steadfit, file, arguments, message):
    outcome = steadfit("ridge", file, *arguments.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_plain_run_imports_nothing_slow(file):
    script = (
        "import sys, atexit; from steadfit.cli.app import main; "
        "slow = {'sklearn', 'scipy.stats', 'matplotlib', 'numba'}; "
        "atexit.register(lambda: print('slow:', slow & set(sys.modules))); main()"
    )
    arguments = [sys.executable, "-c", script, "ridge", str(file), "--target", "fat"]
    assert b"slow: set()" in subprocess.run(arguments, capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("names", "arguments", "ratio"),
    [
        (["lean", "obese"], "", 0),
        ([0, 1], "", 0),
        ([False, True], "", 0),
        (["a", "b"], "--method lasso", 1),
        ([1, 2], "--l1-ratio 0.2", 0.2),
    ],
)
def test_a_class_target_is_fitted_by_logistic_regression(steadfit, file, names, arguments, ratio):
    y = np.array(names)[Y.gt(Y.median()).astype(int)]
    X.assign(group=y).to_csv(file, index=False)
    outcome = steadfit("ridge", file, "-t", "group", "--json", *arguments.split())
    expected = sf.logistic_regression(X, y, l1_ratio=ratio)
    assert_allclose(estimates(outcome), expected.coefficients["estimate"])
    assert {"performance", "confusion", "calibration"} <= json.loads(outcome.out)["tables"].keys()


@pytest.mark.parametrize("arguments", ["--method ridge", "--alpha loo"])
def test_two_numbers_can_still_be_measurements(steadfit, file, arguments):
    X.assign(y=(y := Y.gt(Y.median()).astype(int))).to_csv(file, index=False)
    outcome = steadfit("ridge", file, "-t", "y", "--json", *arguments.split())
    assert_allclose(estimates(outcome), sf.ridge(X, y).coefficients["estimate"])


@pytest.mark.parametrize("columns", [[], ["--predictors", ",".join(X)]])
def test_repeated_ids_are_a_question(steadfit, file, columns):
    who = [f"P{i // 2:02}" for i in range(40)]
    X.assign(fat=Y, patient=who).to_csv(file, index=False)
    run = "ridge", file, "-t", "fat", "--json", *columns
    assert "--subject patient" in steadfit(*run).err
    named = estimates(steadfit(*run, "--subject", "patient", "--compare"))
    assert_allclose(named, sf.ridge(X, Y, subject=who).coefficients["estimate"])
    assert steadfit(*run, "--subject", "none").code == 0
    assert "does not apply" in steadfit(*run, "--subject", "patient", "--method", "ols").err
