"""The captions in a report are true of the figures above them."""

import html
import re
from functools import partial

import pandas as pd
import pytest

import steadfit as sf
from steadfit.examples.factors import second_order

classic = partial(sf.path_model, classic=True)


@pytest.fixture
def captions(tmp_path, prose):
    def read(result):
        sf.write_report(result, tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        found = re.findall(r"<figcaption.*?</figcaption>", page, re.DOTALL)
        return [prose(html.unescape(re.sub(r"<.*?>", " ", each))) for each in found]

    return read


def about(captions, fragment):
    (only,) = (each for each in captions if fragment in each)
    return only


def test_captions_name_the_level_drawn_and_the_level_of_the_bands(towns, captions):
    fit = sf.path_model(
        "crop ~ rain + sun + rain:sun",
        towns.head(100),
        tau=[0.2, 0.6, 0.9],
        bootstrap=20,
        confidence=0.8,
        group="town",
    )
    found = captions(fit)
    assert "at τ = 0.6" in about(found, "path diagram")
    assert "fitted at τ = 0.6" in about(found, "simple slopes")
    assert "fitted at τ = 0.6" in about(found, "scores by group")
    curves = about(found, "across quantile levels")
    assert "joins the 80% intervals" in curves and "holds for all levels at once" in curves


@pytest.mark.parametrize("bootstrap", [0, 30])
def test_intervals_and_hollow_dots_are_explained_only_after_a_bootstrap(towns, captions, bootstrap):
    fit = sf.path_model("crop ~ rain", towns, bootstrap=bootstrap, confidence=0.9)
    dots = about(captions(fit), "standardised estimates")
    assert ("with 90% bootstrap intervals" in dots) == bool(bootstrap)
    assert ("a hollow dot is not significant" in dots) == bool(bootstrap)
    assert "τ" not in dots


def test_a_figure_of_several_targets_names_the_one_drawn(plants, captions):
    X, y = plants
    fit = sf.least_squares(X[["shade"]], pd.DataFrame({"growth": y, "other": X["soil"]}))
    assert about(captions(fit), "standardised").names == ["growth"]


def test_a_quantile_regression_names_the_level_of_its_intervals(plants, captions):
    X, y = plants
    fit = sf.quantile_regression(X[["shade"]], y, tau=[0.3, 0.7], confidence=0.8)
    (caption,) = captions(fit)
    assert "pointwise 80% intervals" in caption and "are shown" not in caption


@pytest.mark.parametrize(
    ("approach", "mode", "title"),
    [("two-stage", "<~", "Loadings and weights"), ("repeated", "=~", "Loadings")],
)
def test_a_second_order_diagram_says_what_its_arrows_carry(captions, approach, mode, title):
    model = f"A =~ a1 + a2; C =~ c1 + c2; G {mode} A + C; d1 ~ G"
    found = captions(classic(model, second_order(80), higher_order=approach, bootstrap=10))
    diagram = about(found, "path diagram")
    assert "arrows to indicators carry loadings, and arrows from them weights" in diagram
    assert ("components count as its indicators" in diagram) == (approach == "two-stage")
    assert ("if the components were independent" in diagram) == (approach == "repeated")
    outer = about([each for each in found if each != diagram], title)
    assert ("weights" in outer) == (mode == "<~")


def test_captions_do_not_claim_to_leave_out_classes_or_signals_that_are_drawn(plants, captions):
    X, y = plants
    found = captions(sf.screen(X, y > 10, method="ad-sis", keep=1))
    assert "largest classes" not in about(found, "by class")
    times = pd.date_range("2025-03-01", periods=80, freq="18min")
    readings = pd.DataFrame({"subject": "S1", "time": times, "heart_rate": 60 + y})
    coverage = about(captions(sf.vitals(readings, min_readings=7)), "coverage")
    assert "fewer than 7 has none" in coverage and "signals are shown" not in coverage
