"""Each analysis of a survey, against R's packages."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import steadfit as sf
from steadfit.pathmodel.preparation import careless
from steadfit.stats import power


@pytest.fixture
def load(reference_data):
    """A reference, or one of its cases, with the classical fit that it describes."""
    folder = reference_data / "survey"

    def read(name, case=None, model=None, **options):
        found = json.loads((folder / f"{name}.json").read_text())
        found = found | found["cases"][case] if case else found
        if "data" not in found:
            return found, None, None
        data = pd.read_csv(folder / found["data"])
        data = data[(data != -99).all(axis=1)].reset_index(drop=True)
        options = {"classic": True, "tol": 1e-12, "check_codes": False} | options
        return (
            found,
            sf.path_model(found["models"][model] if model else found["model"], data, **options),
            data,
        )

    return read


def assert_by_name(frame, key, column, theirs, tolerance):
    assert_allclose(
        frame.set_index(key)[column][list(theirs)], list(theirs.values()), atol=tolerance
    )


def assert_paths(frame, theirs, tolerance):
    expected = [theirs[row.target][row.source] for row in frame.itertuples()]
    assert_allclose(frame["estimate"], expected, atol=tolerance)


@pytest.mark.parametrize("case", ["mobi", "bergami"])
def test_measurement(load, case):
    theirs, fit, _ = load("measurement", case)
    for column in ("mean", "sd", "skewness", "excess_kurtosis"):
        expected = {item: each[column] for item, each in theirs["items"].items()}
        assert_by_name(fit.item_statistics, "indicator", column, expected, 1e-10)
    for column, kind in (("cronbach_alpha", "standardised"), ("raw_alpha", "raw")):
        expected = {name: each[kind] for name, each in theirs["alpha"].items()}
        assert_by_name(fit.reliability, "construct", column, expected, 1e-11)
    expected = [theirs["htmt2"][x.other_construct][x.construct] for x in fit.htmt.itertuples()]
    assert_allclose(fit.htmt["htmt2"], np.array(expected, float), atol=1e-11)
    assert fit.method_bias["estimate"][0] == pytest.approx(
        theirs["harman"]["first_component_share"], abs=1e-11
    )
    assert_by_name(fit.method_bias, "construct", "estimate", theirs["full_collinearity_vif"], 1e-10)
    assert_by_name(fit.item_statistics, "indicator", "kmo", theirs["item_kmo"], 1e-10)
    expected = [theirs["kmo"], theirs["bartlett"]["chi_square"], theirs["bartlett"]["df"]]
    assert_allclose(fit.factorability.loc[0, ["kmo", "chi_square", "df"]], expected, atol=1e-8)


def test_a_reversed_item_lowers_both_alphas(load):
    theirs, _, data = load("measurement", "mobi")
    # The slight jitter makes it no rating item, which would stop the fit with a question.
    fit = sf.path_model(
        "Image =~ IMAG1-IMAG5; L =~ CUSL1; L ~ Image",
        data.assign(IMAG2=11.0 - data["IMAG2"] + np.linspace(0, 1e-10, 250)),
        classic=True,
    )
    expected = theirs["reversed_item"]["alpha"]
    assert_allclose(
        fit.reliability.loc[0, ["cronbach_alpha", "raw_alpha"]].tolist(),
        [expected["standardised"], expected["raw"]],
        atol=1e-9,
    )


def test_careless_respondents(load):
    theirs, fit, data = load("careless")
    answers = data.to_numpy(float)
    assert careless.longest_run(answers).tolist() == theirs["longstring"]
    squared, _ = careless.distances(answers, np.ones(len(answers), bool))
    assert_allclose(squared, theirs["mahalanobis_squared"], atol=1e-9)
    consistency = careless.even_odd(answers, fit.model.blocks)
    assert_allclose(-consistency, np.array(theirs["even_odd"], float), atol=1e-9)
    rows = fit.flagged_rows
    long = 1 + np.flatnonzero(np.array(theirs["longstring"]) >= 25)
    assert len(long) == 9
    assert rows.loc[rows["reason"] == "straight-lined", "row"].tolist() == long.tolist()


@pytest.mark.parametrize("case", ["bergami_plsc", "bergami_pls", "mobi_pls", "corp_rep_pls"])
def test_fit_measures(load, case):
    theirs, fit, _ = load("model_fit", case, consistent=case.endswith("plsc"))
    for row in fit.model_fit.to_dict("records"):
        # cSEM's estimated model differs where the paths miss a correlation between predictors.
        is_alike = row["model"] == "saturated" or case.startswith("bergami")
        for name in ("srmr", "d_uls", "d_g", "chi_square", "nfi"):
            expected = theirs["fit"][row["model"]][name]
            assert row[name] == pytest.approx(expected, rel=1e-8 if is_alike else 0.02)


def test_the_test_of_fit(load):
    theirs, fit, _ = load("model_fit", "bergami_plsc", consistent=True, tol=1e-5)
    for row in fit.fit_test(3000).fit_tests.itertuples():
        name = {"SRMR": "srmr", "dULS": "d_uls", "dG": "d_g"}[row.measure]
        expected = theirs["test"][row.model]["quantiles"][name]
        assert row.quantile_95 == pytest.approx(expected["95%"], rel=0.05)
        assert row.quantile_99 == pytest.approx(expected["99%"], rel=0.15)
        assert row.significant == (row.estimate > expected["95%"])


def test_comparing_models(load):
    theirs, base, _ = load("model_comparison", model="base")
    _, other, _ = load("model_comparison", model="no_image")
    seminr, compared = theirs["seminr"], other.compare(base, folds=250, repeats=1)
    for name in ("aic", "bic"):
        expected = [seminr[name][model]["Loyalty"] for model in ("no_image", "base")]
        assert_allclose(compared.model_comparison[name], expected, atol=1e-8)
    weights = np.array([seminr["bic_weights_Loyalty"][model] for model in ("no_image", "base")])
    assert_allclose(compared.model_comparison["weight"], weights / weights.sum(), atol=1e-9)
    ours = compared.comparison_test.loc[0, ["loss", "benchmark_loss", "t_value", "p_value"]]
    expected = [
        seminr["cvpat"]["Loyalty"][x] for x in ("loss_no_image", "loss_base", "t", "p_two_sided")
    ]
    assert_allclose(ours.tolist(), expected, atol=1e-9)


@pytest.mark.parametrize("case", ["mobi", "corp_rep"])
def test_importance_and_performance(load, case):
    theirs, fit, _ = load("ipma", case)
    for mapped in (fit.ipma(theirs["target"]), fit.ipma(theirs["target"], theirs["scale"])):
        for name in ("importance", "performance"):
            assert_by_name(mapped.ipma_constructs, "construct", name, theirs["csem"][name], 1e-9)
            assert_by_name(
                mapped.ipma_items, "indicator", name, theirs["csem"][f"item_{name}"], 1e-9
            )
        assert ("negative weight for 'qual_4'" in " ".join(mapped.notes)) == (case == "corp_rep")


@pytest.mark.parametrize("case", ["mobi", "corp_rep"])
def test_necessary_conditions(load, case):
    theirs, fit, _ = load("nca", case)
    found, extras = fit.nca(theirs["target"]), theirs["seminrextras"]
    for source, sizes in extras["effect_size"].items():
        row = found.nca_effects.set_index("source").loc[source]
        assert_allclose(row[list(sizes)].tolist(), list(sizes.values()), atol=1e-8)
        assert row["p_value"] == pytest.approx(extras["p_value"][source]["ce_fdh"], abs=0.02)
        needed = found.nca_bottlenecks.query("source == @source").set_index("target_level")
        for ceiling in ["ce_fdh"] + ["cr_fdh"] * (source != "CUSA"):  # NCA counts its ties
            expected = pd.to_numeric(theirs["nca"][source][ceiling]["bottleneck"], errors="coerce")
            assert_allclose(needed[ceiling].reindex(range(0, 101, 10)), expected, atol=0.051)


@pytest.mark.parametrize("case", ["mobi", "corp_rep"])
def test_the_gaussian_copula(load, case):
    theirs, fit, _ = load("copula", case)
    found = fit.endogeneity(2000)
    tests = found.endogeneity_tests.query("target == @theirs['target']")
    first = tests[tests["copula_terms"] == "alone"].head(1)
    for rows, name in ((tests[tests["copula_terms"] == "all"], "all"), (first, "first_only")):
        lm = theirs["lm_mid_rank"][name]
        assert_allclose(rows["path"], [lm[x] for x in rows["source"]], atol=1e-8)
        assert_allclose(rows["estimate"], [lm[f"copula_{x}"] for x in rows["source"]], atol=1e-8)
    shapes = found.predictor_shapes.set_index("construct")
    for name, expected in theirs["normality"].items():
        ours = shapes.loc[name, ["skewness", "anderson_darling", "p_value"]].tolist()
        assert_allclose(
            ours,
            [expected[x] for x in ("skewness", "anderson_darling", "anderson_darling_p")],
            atol=1e-9,
        )
    assert set(tests["verdict"]) == {"not informative"}
    if case == "corp_rep":  # with the ranks held fixed it would be 0.35
        assert tests.query("copula_terms == 'all' and source == 'CUSA'")[
            "std_error"
        ].item() == pytest.approx(0.48, abs=0.04)


@pytest.mark.parametrize("case", ["mobi", "corp_rep"])
def test_tetrads(load, case):
    theirs, fit, _ = load("cta", case)
    found = fit.tetrads(5000)
    for name, block in theirs["blocks"].items():
        listed = {
            ", ".join(re.findall(r"\w{2,}", x)[4:]): at for at, x in enumerate(block["tetrad"])
        }
        rows = found.tetrad_tests.query("construct == @name")
        k = len(fit.model.constructs[name].indicators)
        assert len(rows) == k * (k - 3) / 2
        places = [
            listed[", ".join(np.array(x.split(", "))[[0, 2, 1, 3]])] for x in rows["indicators"]
        ]
        assert_allclose(rows["estimate"], np.array(block["estimate"])[places], atol=1e-10)
        assert_allclose(rows["std_error"], np.array(block["bootstrap_sd"])[places], rtol=0.05)


@pytest.mark.parametrize("case", ["one_equation", "two_equations"])
def test_hidden_segments(load, case):
    theirs, fit, _ = load("fimix", case)
    found, extras = fit.segments(2), theirs["seminrextras"]
    criteria = found.segment_criteria.iloc[1]
    assert criteria["parameters"] == extras["parameters"] and criteria["starts"] >= 28
    names = {"lnL": "log_likelihood", "EN": "entropy"}
    for name in ("lnL", "AIC", "AIC3", "AIC4", "BIC", "CAIC", "EN"):
        assert criteria[names.get(name, name.lower())] == pytest.approx(
            extras["criteria"][name], abs=1e-5
        )
    for row in found.segment_paths.itertuples():
        segment = extras["segments"][row.segment - 1]
        others = {
            "(intercept)": segment["intercepts"],
            "(residual variance)": segment["residual_variances"],
        }
        expected = segment["paths"][row.target] | {k: v[row.target] for k, v in others.items()}
        assert (row.estimate, row.share) == pytest.approx(
            (expected[row.source], segment["share"]), abs=2e-5
        )
    if case == "one_equation":
        assert found.segment_criteria["log_likelihood"][0] == pytest.approx(
            theirs["one_segment_log_likelihood"], abs=1e-8
        )
    assert "overlap too much" in found.findings()[-1]


@pytest.mark.parametrize("case", ["first_stage", "both_stages"])
def test_conditional_indirect_effects(load, case):
    theirs, fit, _ = load("moderation", case)
    route = "source == 'Quality' and via == 'Satisfaction' and moderator == 'Image'"
    rows = fit.conditional_effects.query(route)
    assert rows["moderator_level"].tolist() == theirs["Image"]
    assert_allclose(rows["estimate"], theirs["indirect"], atol=1e-10)
    index = theirs.get("index", (theirs["indirect"][2] - theirs["indirect"][0]) / 2)
    assert fit.moderated_mediation.query(route)["estimate"].item() == pytest.approx(
        index, abs=1e-10
    )


def test_a_three_way_interaction(load):
    theirs, fit, _ = load("moderation", "three_way")
    assert_paths(fit.paths.query("target == 'Satisfaction'"), theirs["coefficients"], 1e-10)
    assert fit.r_squared["r_squared"][0] == pytest.approx(theirs["r_squared"], abs=1e-10)
    slopes = fit.three_way_slopes.set_index(["moderator_level", "other_moderator_level"])
    for each in theirs["slopes_of_Quality"]:
        assert slopes["estimate"][each["Image"], each["Value"]] == pytest.approx(
            each["slope"], abs=1e-10
        )


def test_a_binary_moderator_has_indirect_effects_at_its_values(load):
    theirs, fit, _ = load("moderation", "binary_moderator")
    expected = pd.DataFrame(theirs["slopes_of_Prestige"])
    rows = fit.conditional_effects.query("target == 'Love'")
    assert rows["moderator_value"].tolist() == expected["gender"].tolist()
    assert_allclose(rows["estimate"], expected["indirect_on_Love"], atol=1e-10)
    assert_allclose(fit.simple_slopes["estimate"], expected["slope"], atol=1e-10)


@pytest.mark.parametrize("case", ["count", "weight"])
def test_sampling_weights(load, reference_data, case):
    weights = pd.read_csv(reference_data / "survey" / "bergami_weights.csv")[case]
    theirs, fit, _ = load("sampling_weights", case, sample_weight=weights)
    assert_paths(fit.paths, theirs["paths"], 1e-10)
    assert_by_name(fit.r_squared, "construct", "r_squared", theirs["r_squared"], 1e-10)
    for name in ("weights", "loadings"):
        assert_by_name(getattr(fit, name), "indicator", "estimate", theirs[name], 1e-10)
    if case == "weight":
        assert_by_name(fit.item_statistics, "indicator", "mean", theirs["means"], 1e-10)
        assert_allclose(fit.predictor.scale.spread, list(theirs["sd"].values()), atol=1e-10)
        assert f"effective sample size of {theirs['kish_n']:.0f}" in fit.methods()


def test_sample_sizes(load):
    theirs, *_ = load("sample_size")
    for each in theirs["noncentral_f"]:
        design = each["f_squared"], each["predictors"]
        assert power.rows_for_effect(*design, each["alpha"], each["power"]) == each["n"]
        found = power.power_of_f(*design, each["n"], each["alpha"])
        assert found == pytest.approx(each["power_at_n"], abs=1e-5)  # SciPy 1.14 has no more digits
    for each in theirs["inverse_square_root"]:
        assert (
            power.rows_for_path(each["path"], each["alpha"], each["tails"], each["power"])
            == each["n"]
        )
