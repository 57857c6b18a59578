"""Which spellings are one label, and what text columns become."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import steadfit as sf
from steadfit.base import coding
from steadfit.estimators import Screener, ad_score

RNG = np.random.default_rng(0)
X, DOSE = RNG.normal(size=30), np.tile([0, 1, 2], 10)
GENOTYPES = np.array(["AA", "Aa", "aa"])[DOSE]
Y = X + 5 * DOSE


def test_a_categorical_is_never_folded():
    table = pd.DataFrame({"x": X, "g": pd.Categorical(GENOTYPES)})
    fit = sf.least_squares(table, Y)
    assert_allclose(fit.coef, [1, 5, 10])
    assert_allclose(fit.predict(table.astype({"g": object})), Y)
    regions = pd.Categorical(np.array(["NA", "eu", "EU"])[DOSE])
    assert sf.screen(X, regions).tables()["classes"]["n"].tolist() == [10, 10, 10]


@pytest.mark.parametrize(
    "labels",
    [
        ("AA", "Aa", "aa"),
        ("AaBb", "aabb", "other"),
        ("M", "m", "F"),
        ("type Rr", "type rr", "wild"),
    ],
)
def test_short_codes_that_collide_are_a_question(labels):
    column = np.array(labels)[DOSE]
    for call in (lambda: sf.screen(X, column), lambda: sf.ridge(pd.DataFrame({"g": column}), Y)):
        with pytest.raises(sf.InputError, match="only in letter case") as raised:
            call()
        assert (raised.value.option, raised.value.choices) == ("letter_case", ("keep", "ignore"))


@pytest.mark.parametrize("slip", ["tumour", "TUMOUR", "Tumour.", "Ｔumour"])
def test_a_slip_in_a_word_is_merged_with_a_note(slip):
    found = sf.screen(X, [slip, *["Tumour"] * 14, *["No"] * 14, "no"])
    assert found.tables()["classes"].to_numpy().tolist() == [["No", 15], ["Tumour", 15]]
    assert f"'{slip}' as 'Tumour'" in found.notes[0]


def test_the_command_asks_and_takes_either_answer(steadfit, tmp_path):
    path, model = tmp_path / "g.csv", tmp_path / "model.json"
    pd.DataFrame({"x": X, "g": GENOTYPES, "y": Y}).to_csv(path, index=False)
    ols = ["ridge", path, "-t", "y", "--method", "ols", "--save", model]
    assert "--letter-case keep" in steadfit(*ols).err
    assert steadfit(*ols, "--letter-case", "ignore").code == 0
    assert len(sf.load(model).coef) == 1
    assert steadfit(*ols, "--letter-case", "keep").code == 0
    assert_allclose(sf.load(model).coef, [1, 5, 10])
    assert steadfit("predict", model, path, "-o", tmp_path / "out.csv").code == 0
    assert_allclose(pd.read_csv(tmp_path / "out.csv").iloc[:, -1], Y)
    assert sf.read_table(path, letter_case="keep")["g"].tolist() == GENOTYPES.tolist()
    assert sf.read_dataset(path, target="g", letter_case="keep").target.dtype == "category"


@pytest.mark.parametrize("labels", [("Aa", "aa", "wt"), ("NA", "EU", "null")])
def test_estimators_take_labels_as_they_are(labels):
    wide, y = RNG.normal(size=(30, 4)), np.array(labels)[DOSE]
    expected = sf.screen(wide, DOSE).scores
    assert_allclose(Screener().fit(wide, y).scores_, expected)
    assert_allclose(ad_score(wide, y)[0], expected)


def test_selected_and_scores_index_the_table_that_was_passed():
    table = pd.DataFrame({"id": range(30), "site": np.repeat(list("pqrst"), 6), "n": X, "hit": Y})
    found = sf.screen(table, DOSE, method="ad-sis", keep=1)
    assert list(table.columns[found.selected]) == found.names == ["hit"]
    assert (found.scores.argmax(), found.q_values.argmin(), len(found.p_values)) == (3, 3, 4)
    assert list(table.columns[sf.classify(table, DOSE, keep=1).selected]) == ["hit"]


def test_padded_codes_are_categories():
    table = pd.DataFrame({"site": np.array(["01", "02", "10"])[DOSE]})
    fit = sf.least_squares(table, 9.0 * (DOSE == 1))
    assert_allclose(fit.coef, [9, 0], atol=1e-12)
    assert_allclose(fit.predict(pd.DataFrame({"site": [10.0]})), 0, atol=1e-12)


def test_a_column_named_like_an_indicator_stays_apart(tmp_path):
    table = pd.DataFrame({"g=v": X, "g": np.tile(["u", "v"], 15)})
    y = 10 * X + (table["g"] == "v")
    sf.save(sf.least_squares(table, y), tmp_path / "model.json")
    model = sf.load(tmp_path / "model.json")
    assert_allclose(model.predict(table.iloc[:, ::-1]), y)
    with pytest.raises(sf.InputError, match="no column 'g=v'"):
        model.predict(table[["g"]])


def test_an_unseen_level_of_a_one_level_column_is_refused():
    table = pd.DataFrame({"x": X, "g": "u"})
    fit = sf.ridge(table, Y)
    assert_array_equal(fit.predict(table), fit.predict(table[["x"]]))
    with pytest.raises(sf.InputError, match="not seen the category 'z'"):
        fit.predict(table.assign(g="z"))


def test_coded_categories_past_the_limit_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(coding, "MOST_CELLS", 59)
    table = pd.DataFrame({"g": np.array(list("abc"))[DOSE], "y": Y})
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(sf.InputError, match="30 rows and 2 columns, which is past the limit"):
        sf.ridge(table[["g"]], Y)
    with pytest.raises(sf.InputError, match="past the limit"):
        sf.read_dataset(tmp_path / "t.csv", target="y")


@given(st.lists(st.text("aAbB=", min_size=1, max_size=4), min_size=2, max_size=6, unique=True))
def test_a_fit_on_any_declared_levels_gives_each_its_own_mean(levels):
    codes = np.arange(30) % len(levels)
    table = pd.DataFrame({"g": pd.Categorical(np.array(levels)[codes]), f"g={levels[1]}": X})
    assert_allclose(sf.least_squares(table, codes**2 + X).predict(table), codes**2 + X, atol=1e-9)
