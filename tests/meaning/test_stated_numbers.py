"""What a report states about p-values and folds is what was done."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

import steadfit as sf
from steadfit.examples import survey

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3))
Y = X.sum(axis=1) + RNG.normal(size=40)


def test_a_tiny_p_value_keeps_its_digits(tmp_path):
    table = pd.DataFrame({"x": X[:, 0], "y": Y + np.tile([0, 20], 20), "g": ["a", "b"] * 20})
    fit = sf.path_model("y ~ x", table, group="g", permutations=19)
    welch = stats.ttest_ind(table["y"][::2], table["y"][1::2], equal_var=False).pvalue
    assert welch < 1e-20
    assert fit.score_tests["p_value"].min() == pytest.approx(welch, rel=1e-9, abs=0)
    sf.write_report(fit, tmp_path / "r.html")
    assert "10⁻³⁰⁰" not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_least_p_value_of_a_bootstrap_is_shown_as_a_bound(tmp_path):
    fit = sf.path_model(survey.MODEL, survey.survey(), bootstrap=500)
    floors = int(np.isclose(fit.paths["p_value"], 2 / 501).sum())
    sf.save(fit, tmp_path / "m.json")
    assert (
        str(fit).count("<0.004") == str(sf.load(tmp_path / "m.json")).count("<0.004") == floors > 0
    )
    for name in ("r.html", "r.xlsx"):
        sf.write_report(fit, tmp_path / name)
    assert "&lt; .004" in (tmp_path / "r.html").read_text(encoding="utf-8")
    sheet = openpyxl.load_workbook(tmp_path / "r.xlsx")["paths"]
    cell = sheet.cell(2, list(fit.paths).index("p_value") + 1)
    assert cell.number_format.startswith('[<0.003992019960]"<0.004";')


@pytest.mark.parametrize("fit", [sf.ridge, sf.lp_regression, sf.compare_estimators])
def test_the_methods_give_the_folds_that_were_used(fit):
    assert " 12-fold" in fit(X[:12], Y[:12], folds=1000).methods()


def test_folds_alone_choose_by_folds_as_the_flag_does(steadfit, tmp_path):
    fit = sf.ridge(X, Y, folds=3)
    assert fit.alpha == sf.ridge(X, Y, alpha="kfold", folds=3).alpha != sf.ridge(X, Y).alpha
    assert sf.ridge(X, Y, **fit.settings).alpha == fit.alpha
    assert "`folds` was not used" in sf.ridge(X, Y, alpha="gcv", folds=3).notes[0]
    pd.DataFrame(X).add_prefix("x").assign(y=Y).to_csv(tmp_path / "d.csv", index=False)
    done = steadfit("ridge", tmp_path / "d.csv", "-t", "y", "--folds", 3, "--compare", "--json")
    assert json.loads(done.out)["methods"].count(" 3-fold") == 2


def test_a_released_model_with_two_codes_in_one_text_reads_them_both(tmp_path):
    folder = Path(__file__).parents[1] / "io" / "saved_v1"
    members = json.loads((folder / "path_model.json").read_text(encoding="utf-8"))
    members["predictor"]["missing_codes"] = ["-99,-98"]
    (tmp_path / "m.json").write_text(json.dumps(members))
    model = sf.load(tmp_path / "m.json")
    new = pd.DataFrame(model.scale.centre[None], columns=model.indicators)
    first, second = model.indicators[:2]
    gaps = model.predict(new.assign(**{first: np.nan, second: np.nan}))
    assert model.predict(new.assign(**{first: -99, second: -98})).equals(gaps)
