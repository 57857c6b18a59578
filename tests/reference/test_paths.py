"""Path models against plspm, seminr, qcpm, SmartPLS and the textbook, through `sf.path_model`."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import steadfit as sf

classic = partial(sf.path_model, classic=True)


def model_text(blocks, paths, formative=()):
    lines = [
        f"{name} {'<~' if name in formative else '=~'} {' + '.join(np.atleast_1d(items))}"
        for name, items in blocks.items()
    ]
    return "\n".join(lines + [f"{target} ~ {source}" for source, target in paths])


def keyed(table, *keys, value="estimate"):
    return {"->".join(row[:-1]): row[-1] for row in table[[*keys, value]].to_numpy().tolist()}


def flat(nested):
    return {f"{a}->{b}": value for a, inner in nested.items() for b, value in inner.items()}


def assert_matches(ours, theirs, tolerance=1e-6):
    assert theirs
    assert {key: ours[key] for key in theirs} == pytest.approx(theirs, abs=tolerance)


def assert_estimates(fit, case, weights="outer_weights", r2="r2"):
    assert fit.converged
    assert_matches(keyed(fit.weights, "construct", "indicator"), flat(case[weights]))
    assert_matches(keyed(fit.loadings, "construct", "indicator"), flat(case["loadings"]))
    assert_matches(keyed(fit.paths, "source", "target"), case["paths"])
    assert_matches(keyed(fit.r_squared, "construct", value="r_squared"), case[r2])


def assert_reliability(fit, column, theirs, tolerance=1e-6):
    ours = keyed(fit.tables()["reliability"], "construct", value=column)
    assert set(ours) == {name for name, each in fit.model.constructs.items() if each.mode == "A"}
    assert_matches(theirs, ours, tolerance)


def assert_htmt(fit, theirs, tolerance=1e-6):
    both_ways = theirs | {"->".join(key.split("->")[::-1]): value for key, value in theirs.items()}
    assert_matches(
        both_ways, keyed(fit.tables()["htmt"], "construct", "other_construct"), tolerance
    )


@pytest.fixture(scope="module")
def load(reference_data):
    def read(name):
        reference = json.loads((reference_data / "paths" / name).read_text())
        return reference, pd.read_csv(reference_data / "paths" / reference["data"])

    return read


@pytest.mark.parametrize("program", ["plspm", "seminr"])
@pytest.mark.parametrize("study", ["mobi", "satisfaction"])
def test_every_scheme_and_mode(load, program, study):
    reference, data = load(f"{program}_{study}.json")
    blocks = reference["blocks"]
    for case in reference["cases"].values():
        text = model_text(blocks, reference["paths"], blocks if case["mode"] == "B" else ())
        fit = classic(text, data, scheme=case["scheme"], tol=1e-12, max_iterations=2000)
        assert_estimates(fit, case)
        if program == "plspm":
            totals = {key: value for key, value in case["total_effects"].items() if value}
            assert_matches(keyed(fit.tables()["total_effects"], "source", "target"), totals)
        if case["mode"] == "A":
            for column in {"ave", "cronbach_alpha", "rho_a", "rho_c"} & set(case):
                assert_reliability(fit, column, case[column])
        if case["mode"] == "A" and program == "seminr":
            assert_htmt(fit, {key.replace("|", "->"): x for key, x in case["htmt"].items()})


def test_repeated_indicators(load):
    reference, data = load("second_order_repeated_mobi.json")
    blocks = reference["blocks"] | {"Overall": [target for _, target in reference["paths"]]}
    for case in reference["cases"].values():
        fit = classic(model_text(blocks, []), data, scheme=case["scheme"], tol=1e-12)
        assert fit.higher_order == "repeated"
        assert_estimates(fit, case)
        from_components = np.mean(np.square(list(case["paths"].values())))
        assert_reliability(fit, "ave", case["ave"] | {"Overall": from_components})


def test_disjoint_two_stage(load):
    reference, data = load("second_order_two_stage_mobi.json")
    first = reference["stage1"]
    text = model_text(first["blocks"] | reference["blocks"], reference["paths"])
    fit = classic(text, data, tol=1e-12)
    assert fit.higher_order == "two-stage"
    assert_estimates(fit, reference["cases"]["path_A"])
    components = {name: first["outer_weights"][name] for name in ("Quality", "Value")}
    assert_matches(keyed(fit.weights, "construct", "indicator"), flat(components))


def test_published_quantile_algorithm(load):
    reference, data = load("reconstruction_second_order_province.json")
    text = model_text(reference["blocks"] | {"Wellbeing": ["EDU", "ECOW", "HEALTH"]}, [])
    fit = classic(text, data, tau=[0.25, 0.5, 0.75], smoothing=0, robust=False, tol=1e-12)
    assert fit.converged
    for level, case in reference["by_tau"].items():
        at, first = f"tau == {level}", "and construct != 'Wellbeing'"
        assert_matches(keyed(fit.paths.query(at), "source", "target"), case["paths"])
        assert_matches(keyed(fit.loadings.query(f"{at} {first}"), "indicator"), case["loadings"])
        weights = keyed(fit.weights.query(f"{at} {first}"), "indicator")
        assert_matches(weights, case["first_order_weights"])
        weights = keyed(fit.weights.query(f"{at} and construct == 'Wellbeing'"), "indicator")
        assert_matches(weights, case["second_order_weights"])


# All but the first stopped at qcpm's loose default, a few iterations short of the fixed point.
@pytest.mark.parametrize(
    ("name", "tolerance"),
    [("tight", 1e-6), ("default", 2e-3), ("fix_quantile", 2e-3), ("qcorr_loadings", 2e-3)],
)
def test_qcpm(load, name, tolerance):
    reference, data = load("qcpm_province.json")
    case = reference["cases"][name]
    fit = classic(
        model_text(reference["blocks"], reference["paths"]),
        data,
        tau=[0.25, 0.5, 0.75],
        scheme="quantile",
        smoothing=0,
        robust=False,
        median_outer=case["options"]["fix.quantile"],
        tol=1e-12,
    )
    assert fit.converged
    divisors = np.sqrt(len(data) / (len(data) - 1))  # qcpm mixes n with n − 1
    for level, theirs in case["by_tau"].items():
        tables = {k: t.query(f"tau == {level}") for k, t in fit.tables().items() if "tau" in t}
        assert_matches(keyed(tables["paths"], "source", "target"), theirs["paths"], tolerance)
        r_squared = keyed(tables["r_squared"], "construct", value="r_squared")
        assert_matches(r_squared, theirs["pseudo_r2"], tolerance)
        weights = {item: w * divisors for item, w in theirs["outer_weights"].items()}
        assert_matches(keyed(tables["weights"], "indicator"), weights, tolerance)
        for column in ("communality", "redundancy") if theirs["communality"] else ():
            ours = keyed(tables["communality"], "indicator", value=column)
            assert_matches(ours, theirs[column], tolerance)
        if case["options"]["qcorr"]:
            ours = keyed(tables["communality"], "indicator", value="quantile_correlation")
            assert_matches(ours, theirs["loadings"], tolerance)
        elif theirs["loadings"]:
            loadings = {item: x / divisors for item, x in theirs["loadings"].items()}
            assert_matches(keyed(tables["loadings"], "indicator"), loadings, tolerance)


class Reputation:
    def __init__(self, folder):
        self.folder, self.data = folder, pd.read_csv(folder / "corp_rep.csv")
        self.seminr = self.read("seminr")["models"]

    def read(self, name):
        return json.loads((self.folder / f"reference_{name}.json").read_text())

    def text(self, name, without=None):
        model = self.seminr[name]["model"]
        constructs = model["constructs"]
        return model_text(
            {name: each["indicators"] for name, each in constructs.items()},
            [path for path in model["paths"] if "->".join(path) != without],
            [name for name, each in constructs.items() if each["mode"] == "B"],
        )

    def fit(self, name, without=None, **options):
        return classic(self.text(name, without), self.data, missing_codes=[-99], **options)


@pytest.fixture(scope="module")
def reputation(reference_data):
    return Reputation(reference_data / "corp_rep")


def assert_collinearity(fit, case, tolerance):
    tables = fit.tables()
    vif = keyed(tables["item_vif"], "construct", "indicator", value="vif")
    assert_matches(vif, flat(case["vif_items"]), tolerance)
    vif = keyed(tables["effect_sizes"], "target", "source", value="vif")
    assert_matches(vif, flat(case["vif_structural"]), tolerance)


@pytest.mark.parametrize("name", ["simple", "extended", "higher_order"])
def test_corporate_reputation(reputation, name):
    fit, case = reputation.fit(name), reputation.seminr[name]
    assert_estimates(fit, case, weights="weights")
    assert_matches(keyed(fit.r_squared, "construct", value="adjusted_r_squared"), case["r2_adj"])
    for ours, theirs in {"cronbach_alpha": "alpha", "rho_a": "rhoA", "rho_c": "rhoC"}.items():
        assert_reliability(fit, ours, case[theirs])
    assert_reliability(fit, "ave", case["AVE"])
    assert_htmt(fit, flat(case["htmt"]))
    assert_collinearity(fit, case, 1e-6)


def test_both_definitions_of_f_squared(reputation):
    fit, case = reputation.fit("extended"), reputation.seminr["extended"]
    ours = keyed(fit.tables()["effect_sizes"], "source", "target", value="f_squared")
    assert_matches(ours, case["f2_fixed_scores"])
    for path, theirs in case["f2"].items():
        full, less = (
            keyed(each.r_squared, "construct", value="r_squared")[path.split("->")[1]]
            for each in (fit, reputation.fit("extended", without=path))
        )
        assert (full - less) / (1 - full) == pytest.approx(theirs, abs=1e-6)


def assert_bootstrap(table, keys, theirs):
    """The textbook drew 1,000 resamples: an SD is good to 2.2%, and a limit to 0.085 SD."""
    for ours, name, allowed in (
        ("std_error", "sd", 0.09),
        ("lower", "ci_2.5", 0.35),
        ("upper", "ci_97.5", 0.35),
    ):
        values = keyed(table, *keys, value=ours)
        for key, row in theirs.items():
            assert np.nan_to_num(values[key]) == pytest.approx(
                row[name], abs=allowed * row["sd"] + 5e-4
            ), key


@pytest.mark.parametrize("name", ["simple", "extended"])
def test_textbook(reputation, name):
    fit, book = reputation.fit(name, bootstrap=3000), reputation.read("published")["models"][name]
    rounding = 5.01e-4
    printed = dict(book["paths_and_r2"])
    for column, row in (("r_squared", "R^2"), ("adjusted_r_squared", "AdjR^2")):
        assert_matches(keyed(fit.r_squared, "construct", value=column), printed.pop(row), rounding)
    assert_matches(keyed(fit.paths, "source", "target"), flat(printed), rounding)
    assert_matches(keyed(fit.loadings, "indicator", "construct"), flat(book["loadings"]), rounding)
    for ours, theirs in {
        "cronbach_alpha": "alpha",
        "rho_a": "rhoA",
        "rho_c": "rhoC",
        "ave": "AVE",
    }.items():
        assert_reliability(
            fit, ours, {k: v[theirs] for k, v in book["reliability"].items()}, rounding
        )
    assert_htmt(fit, flat(book["htmt"]), rounding)
    assert_bootstrap(fit.paths, ("source", "target"), book["bootstrap_paths"])
    assert fit.failed_resamples == 0
    if name == "extended":
        assert_collinearity(fit, book, rounding)
        assert_bootstrap(fit.weights, ("indicator", "construct"), book["bootstrap_weights"])


def test_redundancy_analysis(reputation):
    constructs = reputation.seminr["extended"]["model"]["constructs"]
    for name, printed in reputation.read("published")["models"]["redundancy"].items():
        text = model_text(
            {name: constructs[name]["indicators"]}, [(name, f"{name.lower()}_global")], [name]
        )
        fit = classic(text, reputation.data)
        assert fit.paths["estimate"][0] == pytest.approx(printed, abs=5.01e-4)


def test_smartpls_groups(reputation):
    tables = reputation.fit(
        "extended", group="servicetype", bootstrap=2000, permutations=20
    ).tables()
    paths = tables["group_paths"].set_index(["source", "target", "group"])
    differences = tables["group_differences"].set_index(["source", "target"])
    for key, theirs in reputation.read("smartpls_mga")["paths"].items():
        path = tuple(key.split("->"))
        for code, plan in (("1", "Prepaid plan"), ("2", "Contract plan")):
            ours = paths.loc[(*path, code)]
            assert ours["estimate"] == pytest.approx(theirs[f"Original ({plan})"], abs=5.01e-4)
            assert ours["std_error"] == pytest.approx(theirs[f"STDEV ({plan})"], rel=0.08)
        ours = differences.loc[path]
        gap = theirs["Difference (Contract plan - Prepaid plan)"]
        assert -ours["difference"] == pytest.approx(gap, abs=5.01e-4)
        p_value = theirs["2-tailed (Contract plan vs Prepaid plan) p value"]
        assert ours["bootstrap_p_value"] == pytest.approx(p_value, abs=0.05)


def test_undeclared_code_stops_the_command(reputation, steadfit, tmp_path):
    (tmp_path / "model.txt").write_text(reputation.text("extended"))
    data = reputation.folder / "corp_rep_original_semicolon_cr.csv"
    arguments = ("paths", data, "--model", tmp_path / "model.txt")
    stopped = steadfit(*arguments)
    assert stopped.code == 2
    assert "'cusa'" in stopped.err
    assert "--missing -99" in stopped.err
    assert "0.436" in steadfit(*arguments, "--missing", "-99").out
