"""What a saved model says about itself and about new rows."""

import json

import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from steadfit.examples import wearables

RESEARCH = "a research score, not a diagnosis"


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(fit):
        sf.save(fit, tmp_path / "model.json")
        return sf.load(tmp_path / "model.json")

    return save_and_load


def test_a_saved_model_keeps_the_words_of_its_fit(shop_fit, plants, reloaded, methods):
    X, y = plants
    ridge = sf.ridge(X, y)
    for fit in (shop_fit, ridge):
        model = reloaded(fit)
        assert (model.findings(), model.methods()) == (fit.findings(), fit.methods())
    said = methods(model.predictions(X))
    assert "scored by a saved model" in said and ridge.methods() in said


def test_rows_scored_and_rows_left_empty_are_counted(plants, reloaded, findings):
    X, y = plants
    model, new = reloaded(sf.ridge(X, y)), X.head(7).copy()
    whole = findings(model.predictions(new))
    assert "(Ridge regression) scored 7 rows" in whole
    assert "left empty" not in whole and "standard deviations" not in whole
    assert RESEARCH not in whole
    new.loc[[1, 4], ["soil", "feed"]] = np.nan
    assert findings(model.predictions(new)).number("for a missing cell: # rows") == 2


def test_a_classifier_leaves_no_row_empty(plants, reloaded, findings):
    X, y = plants
    model = reloaded(sf.classify(X, y > 10, method="ad-sis", folds=2))
    said = findings(model.predictions(X.head(3).assign(shade=np.nan)))
    assert "scored 3 rows" in said and "left empty" not in said


@pytest.mark.parametrize("rank", [30, 255])
def test_one_subject_is_placed_among_the_study(shop, reloaded, findings, rank):
    fit = sf.path_model("trust =~ t1 + t2 + t3; loyalty =~ l1 + l2; loyalty ~ trust", shop[1])
    scores = fit.scores["loyalty"].sort_values()
    subject = shop[1].loc[[scores.index[rank]]].set_axis(["Ada"])
    said = findings(reloaded(fit).predictions(subject))
    score, place = said.numbers("'Ada' scores # on 'loyalty', above about #% of the study")
    assert score == scores.iloc[rank] and place == rank / 3
    assert "in the study's standard deviations" in said
    assert "τ" not in said and "missing" not in said and RESEARCH not in said


def test_a_quantile_model_is_summed_up_at_the_level_nearest_the_median(budget, reloaded, findings):
    data = budget[1]
    fit = sf.path_model(
        "a =~ a1 + a2 + spend; b =~ m1 + m2 + income; b ~ a", data, tau=[0.1, 0.6, 0.9]
    )
    row = (fit.scores_at(0.6)["b"] - fit.scores_at(0.9)["b"]).abs().idxmax()
    result = reloaded(fit).predictions(data.loc[[row]])
    assert findings(result).number("the summary is at τ = #") == 0.6
    assert findings(result).number("scores # on 'b'") == fit.scores_at(0.6).loc[row, "b"]


@pytest.mark.parametrize(
    ("missing", "stated", "unsaid"),
    [
        ("mean", "counts as the study's mean", "get no score"),
        ("listwise", "get no score", "counts as the study's mean"),
    ],
)
def test_missing_indicators_are_counted_with_their_treatment(
    shop, reloaded, findings, missing, stated, unsaid
):
    model, new = reloaded(sf.path_model(*shop, missing=missing)), shop[1].head(5).copy()
    new.loc[1, ["p1", "t2", "l1"]] = new.loc[3, "b1"] = np.nan
    result = model.predictions(new)
    said = findings(result)
    assert said.numbers("in # rows, up to # of the # indicators are missing") == [2, 3, 13]
    assert stated in said and unsaid not in said and "above about" not in said
    assert result.tables()["predictions"]["loyalty"].isna().sum() == 2 * (missing == "listwise")
    assert ("above about" in findings(model.predictions(new.loc[[1]]))) == (missing == "mean")


def test_a_score_from_recordings_is_for_research_and_tells_what_was_left_out(
    reloaded, steadfit, tmp_path, prose
):
    readings = wearables.study(25, 5, days=1, interval=900)
    study = sf.vitals(readings, figures=["median"])
    fit = sf.path_model(study.model, study.indicators)
    reloaded(fit)
    own = readings.query("subject == 'S03'")
    dropped = own.head(3).assign(time=own["time"].head(3) + pd.Timedelta("1s"), heart_rate=1)
    pd.concat([own, dropped[["subject", "time", "heart_rate"]]]).to_csv(
        tmp_path / "new.csv", index=False
    )
    report = json.loads(
        steadfit("predict", tmp_path / "model.json", tmp_path / "new.csv", "--json").out
    )
    said, noted = (prose(" ".join(report[part])) for part in ("findings", "notes"))
    assert RESEARCH in said
    assert said.number("'S03' scores # on 'overall'") == fit.scores.loc["S03", "overall"]
    too_low = 3 + (own[["spo2", "temperature"]] == 0).to_numpy().sum()
    assert noted.number("# below the plausible range") == too_low
