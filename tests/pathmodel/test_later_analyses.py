"""An analysis of an existing fit gives what asking for it at the start does."""

import pandas as pd
import pytest

import steadfit as sf
from steadfit.examples import survey

DATA = survey.survey(120)
DATA.loc[[3, 50], "sat1"] = None


def assert_same(first, second):
    assert list(first.tables()) == list(second.tables())
    for name, table in first.tables().items():
        pd.testing.assert_frame_equal(table, second.tables()[name])
    assert (first.findings(), first.methods()) == (second.findings(), second.methods())
    assert (first.notes, first.settings) == (second.notes, second.settings)


@pytest.mark.parametrize("options", [{"bootstrap": 50}, {"missing": "listwise"}, {"tau": 0.5}])
def test_methods_equal_keywords(options):
    options = {"permutations": 9, **options}
    fit = sf.path_model(survey.MODEL, DATA, **options)
    before = list(fit.tables())
    later = fit.compare_groups(DATA["plan"]).cross_validate(3, repeats=2)
    assert_same(
        later, sf.path_model(survey.MODEL, DATA, group="plan", folds=3, repeats=2, **options)
    )
    assert list(fit.tables()) == before and "prediction" not in before


def test_an_analysis_run_again_replaces_its_section():
    fit = sf.path_model(survey.MODEL, DATA, permutations=9)
    lopsided = DATA["plan"].where(DATA.index > 4, "trial")
    assert "leaves out 'trial' (5)" in " ".join(fit.compare_groups(lopsided).notes)
    again = fit.compare_groups(lopsided).compare_groups(DATA["plan"])
    assert_same(again, fit.compare_groups(DATA["plan"]))


def test_groups_in_another_row_order_are_refused():
    with pytest.raises(sf.InputError, match="different orders"):
        sf.path_model(survey.MODEL, DATA).compare_groups(DATA["plan"][::-1])


def test_a_pruned_model_written_back_fits_the_same():
    data = DATA.assign(image3=DATA["cost1"].to_numpy()[::-1])
    pruned = sf.path_model(survey.MODEL, data, prune=0.4)
    assert "image3" not in pruned.model.to_text()
    pd.testing.assert_frame_equal(sf.path_model(pruned.model.to_text(), data).paths, pruned.paths)
