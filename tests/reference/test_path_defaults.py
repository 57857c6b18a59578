"""The corrected estimators on real surveys, against lavaan and cSEM."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import steadfit as sf


@pytest.fixture
def load(reference_data):
    def read(name, case=None):
        found = json.loads((reference_data / "survey" / f"{name}.json").read_text())
        found = found["cases"][case] if case else found
        return found, found["model"], pd.read_csv(reference_data / "survey" / found["data"])

    return read


def assert_paths(fit, theirs, tolerance):
    expected = [theirs[row.target][row.source] for row in fit.paths.itertuples()]
    assert_allclose(fit.paths["estimate"], expected, atol=tolerance)


def test_paths_are_close_to_lavaan_s_sam(load):
    sam, model, data = load("sam")
    assert_paths(sf.path_model(model, data), sam["standardised_paths"], 0.03)


@pytest.mark.parametrize("case", ["consistent", "consistent_square", "consistent_two_products"])
def test_consistent_pls_with_products(load, case):
    csem, model, data = load("plsc_interaction", case)
    # cSEM scales scores by n − 1, but averages their products over n.
    assert_paths(sf.path_model(model, data, consistent=True), csem["paths"], 3e-3)


@pytest.mark.parametrize("case", ["composite_of_factors", "factor_of_factors"])
def test_consistent_pls_with_a_second_order(load, case):
    csem, model, data = load("plsc_second_order", case)
    fit = sf.path_model(model, data, consistent=True, tol=1e-12)
    assert_paths(fit, csem["paths"], 1e-8)
    for name in ("weights", "loadings"):
        ours = getattr(fit, name).query("construct == 'BR'").set_index("indicator")["estimate"]
        assert ours.to_dict() == pytest.approx(csem[f"second_order_{name}"], abs=1e-8)


def test_em_matches_lavaan(load):
    lavaan, model, data = load("missing_em")
    plain = sf.path_model(model, data, consistent=False)
    assert_allclose(plain.fitted.fit.estimates.correlation[0, 0], lavaan["correlation"], atol=1e-7)
    assert_allclose(plain.predictor.scale.centre, lavaan["means"], atol=1e-7)
    assert_paths(plain, lavaan["pls"]["paths"], 1e-6)
    assert_paths(sf.path_model(model, data, consistent=True), lavaan["plsc"]["paths"], 1e-6)
    filled = sf.path_model(model, data, consistent=True, classic=True)
    assert_paths(filled, lavaan["plsc_paths_mean_replacement"], 1e-6)


@pytest.mark.parametrize("study", ["mobi", "satisfaction"])
def test_constructs_that_are_not_distinct_give_no_significant_absurdity(reference_data, study):
    given = json.loads((reference_data / "paths" / f"seminr_{study}.json").read_text())
    lines = [f"{k} =~ {' + '.join(np.atleast_1d(items))}" for k, items in given["blocks"].items()]
    model = "\n".join(lines + [f"{target} ~ {source}" for source, target in given["paths"]])
    fit = sf.path_model(model, pd.read_csv(reference_data / "paths" / given["data"]), bootstrap=999)
    assert fit.paths.query("significant")["estimate"].between(0, 1).all()
    assert ("too alike" if study == "satisfaction" else "over 0.9") in " ".join(fit.findings())
