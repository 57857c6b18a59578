"""No verdict where the data can give none, in every table, finding and figure."""

import numpy as np
import pytest

import steadfit as sf
from benchmarks.studies import path_defaults as designs
from steadfit.base.seeds import stream
from steadfit.examples import wearables
from steadfit.examples.factors import SECOND_ORDER_MODEL, second_order
from steadfit.pathmodel.analyses import diagram

pytestmark = pytest.mark.filterwarnings("error")


def said(fit):
    return " ".join(fit.findings())


def test_constructs_that_are_not_distinct_have_only_a_joint_path():
    data, model, _ = designs.rivals(stream(0), 250, r=0.98)
    fit = sf.path_model(model + "; x ~ u", data.assign(u=data["z1"] + data["y1"]), bootstrap=199)
    assert list(fit.paths["flag"][:2]) == ["not distinct"] * 2
    assert list(fit.paths["significant"]) == [False, False, True]
    assert fit.paths["p_value"][:2].isna().all() and fit.indirect_effects["p_value"].isna().all()
    assert list(fit.mediation["mediation"]) == ["no verdict"]
    (joint,) = fit.joint_paths.itertuples()
    assert joint.source == "x + z" and joint.lower < 0.6 < joint.upper < joint.lower + 0.3
    assert f"no verdict. Together they give {joint.estimate:.2f}" in said(fit)
    assert "Not significant" not in said(fit)
    assert [arrow.label[-1] for arrow in diagram.contents(fit.fitted, None)[1]] == ["?", "?", "*"]


@pytest.mark.parametrize("tau", [None, (0.25, 0.75)])
def test_unrelated_components_have_no_paths(tau, tmp_path):
    data = second_order(200, paths=(0, 0, 0, 0))
    fit = sf.path_model(SECOND_ORDER_MODEL, data, tau=tau, bootstrap=50)
    assert fit.paths[["estimate", "lower", "p_value"]].isna().all(axis=None)
    assert fit.r_squared["r_squared"].isna().all()
    assert "No common factor shows in the indicators of G" in said(fit) and "nan" not in said(fit)
    sf.write_report(fit, tmp_path / "report.html")


def test_two_related_components_determine_neither_path():
    data = second_order(400, paths=(0.7, 0.6, 0, 0))
    fit = sf.path_model(SECOND_ORDER_MODEL, data, bootstrap=99)
    assert list(fit.paths["flag"].notna()) == [True, True, False, False]
    assert not fit.paths["significant"][:2].any() and "A or B is not determined" in said(fit)


def test_two_components_give_only_their_correlation():
    fit = sf.path_model("A =~ a1+a2+a3; D =~ d1+d2+d3; G =~ A + D", second_order(20_000))
    assert fit.paths["estimate"].isna().all() and "A and D correlate 0.72" in said(fit)


@pytest.mark.parametrize("paths", ["G =~ A + B + C + D", "D ~ A + B + C"])
def test_rating_items_get_no_test_of_a_trend(paths):
    model = SECOND_ORDER_MODEL.replace("G =~ A + B + C + D", paths)
    fit = sf.path_model(model, second_order(500, items="ceiling"), tau=[0.1, 0.9], bootstrap=50)
    for table in (fit.level_tests, fit.level_differences):
        assert table["p_value"].isna().all() and not table["significant"].any()
    assert "only a description" in said(fit) and "across the levels" not in said(fit)


def test_the_slope_on_a_single_rating_does_not_collapse():
    data, model, _ = designs.rivals(stream(1), 3000, (0.3, 0), loadings={"y": (1,)})
    data["y1"] = np.round(data["y1"]).clip(-2, 2)
    paths = sf.path_model(model, data, tau=[0.25, 0.5, 0.75]).paths.query("source == 'x'")
    assert paths["estimate"].between(0.2, 0.4).all()


def test_sensor_figures_in_whole_units_are_no_ratings():
    study = sf.vitals(wearables.study(interval=900))
    whole = study.indicators.filter(regex="heart_rate.*iqr|spo2.*(median|max)").round()
    assert (whole.nunique() <= 12).sum() > 3
    fit = sf.path_model(study.model, study.indicators.assign(**whole), tau=[0.1, 0.9])
    assert "ating" not in said(fit) + " ".join(fit.notes) + fit.methods()


def test_the_methods_name_what_was_used():
    data = designs.cells_missing(second_order(), stream(2))
    default = sf.path_model(SECOND_ORDER_MODEL, data, tau=[0.1, 0.9])
    classic = sf.path_model(SECOND_ORDER_MODEL, data, tau=[0.1, 0.9], classic=True)
    for words in ("factor score regression", "by EM", "moment estimate", "classical PLS"):
        assert words in default.methods() and words not in classic.methods()
    assert {work.split(",")[0] for work in default.references()} > {"Rosseel", "Dempster"}
