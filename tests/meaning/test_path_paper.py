"""The journal's tables, and what the later analyses say of data whose truth is known."""

import json
import re
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from benchmarks.designs import worded_export
from benchmarks.studies import survey_analyses as studies
from steadfit.base.seeds import stream
from steadfit.report.write import WRITERS

ROOT = Path(__file__).resolve().parents[2]
DATA, MODEL, REVERSE = worded_export(400, items=4)
ORDER = ["sample", "measurement", "discriminant_validity", "htmt", "method_bias", "hypotheses"]
ORDER += ["mediation", "moderation", "conditional_effects", "prediction"]


@pytest.fixture(scope="module")
def fit():
    return sf.path_model(
        MODEL, DATA, reverse=REVERSE, describe="Gender", bootstrap=2000, folds=5, repeats=1
    )


def printed(result, name):
    (table,) = (each for each in result.paper_tables() if each.name == name)
    return pd.DataFrame(table.rows, columns=table.headers)


def numbers(cells):
    return [float(cell.strip("()").replace("−", "-")) for cell in cells]


def said(result):
    return " ".join(result.findings())


def test_one_command_gives_a_word_file_that_leads_with_a_journal_s_tables(steadfit, tmp_path):
    DATA.to_excel(tmp_path / "export.xlsx", index=False)
    (tmp_path / "model.txt").write_text(MODEL)
    files = tmp_path / "export.xlsx", "-m", tmp_path / "model.txt", "-o", tmp_path / "paper.docx"
    assert steadfit("paths", *files, "--reverse", ",".join(REVERSE)).code == 0
    word = docx.Document(tmp_path / "paper.docx")
    text = "\n".join(paragraph.text for paragraph in word.paragraphs)
    words = ["Sample", "Measurement", "Discriminant", "Discriminant", "Common", "Structural"]
    assert re.findall(r"Table \d+\. (\w+)", text) == [
        *words,
        "Mediation",
        "Moderation",
        "Moderated",
        "Explained",
    ]
    assert text.index("Table 10.") < text.index("\nReferences") < text.index("Table A1.")
    assert "5,000 bootstrap resamples" in text and "10-fold" in text
    cells = {cell.text for table in word.tables[:11] for cell in table._cells}
    assert "< .001" in cells and not any("×10" in cell for cell in cells)


def test_the_paper_holds_the_fit_s_own_numbers(fit):
    assert [table.name for table in fit.paper_tables()] == ORDER
    measures = printed(fit, "measurement")
    assert numbers(measures["Loading"]) == pytest.approx(
        fit.loadings["estimate"].tolist(), abs=5e-4
    )
    assert numbers(measures["AVE"][::4]) == pytest.approx(fit.reliability["ave"].tolist(), abs=5e-4)
    assert (
        measures["Item"][2] == "PU3 (R)"
        and abs(float(measures["M"][2]) - float(measures["M"][0])) < 0.3
    )
    triangle = printed(fit, "discriminant_validity")
    assert numbers(triangle["1"]) == pytest.approx(
        fit.fornell_larcker["Usefulness"].tolist(), abs=5e-3
    )
    assert set(triangle["10"][:9]) == {""}
    assert numbers(triangle["M"])[1] == pytest.approx(
        np.mean(numbers(measures["M"][4:8])), abs=0.015
    )
    ratios = printed(fit, "htmt")
    assert numbers([ratios["1"][1], ratios["2"][0]]) == pytest.approx(
        fit.htmt.loc[0, ["estimate", "htmt2"]].tolist(), abs=5e-3
    )
    sample = printed(fit, "sample").set_index("Category")
    assert int(sample["n"]["IT"]) == (DATA["Industry"] == "IT").sum()
    assert float(sample["%"]["Male"]) == pytest.approx(
        100 * (DATA["Gender"] == "Male").mean(), abs=0.051
    )
    assert float(sample["M"][""]) == pytest.approx(DATA["Age"].mean(), abs=5e-3)


def test_decisions_follow_the_truth_and_controls_have_none(fit):
    rows = printed(fit, "hypotheses")
    assert rows["Hypothesis"].tolist()[:4] == ["H1 (+)", "H2", "H3", "H4 (−)"]
    assert rows["Decision"].tolist() == ["Supported"] * 11 + ["Not supported"] + [""] * 5
    assert rows["Hypothesis"].tolist()[-4:] == ["Control"] * 4
    assert "Not supported: H12." in said(fit) and "controls: Industry=IT → Intention" in said(fit)
    estimates = fit.paths.set_index(["source", "target"])["estimate"]
    assert numbers(rows["β"][[8]]) == pytest.approx(
        [estimates["Attitude:Norms", "Intention"]], abs=5e-4
    )


@pytest.mark.parametrize(
    ("direction", "decision"),
    [
        ("", "supported (negative)"),
        ("H1 < 0", "supported"),
        ("H1 > 0", "not supported (opposite sign)"),
    ],
)
def test_a_direction_halves_the_p_value_or_refutes_the_hypothesis(direction, decision):
    x, e = stream(1).standard_normal((2, 100))
    data = pd.DataFrame({"x": x, "y": -0.3 * x + e})
    fit = sf.path_model(f"y ~ H1*x; {direction}", data, bootstrap=999)
    crossing = (1 + (fit.fitted.inference.paths >= 0).sum()) / 1000
    expected = {"": 2 * crossing, "H1 < 0": crossing, "H1 > 0": 1 - crossing}[direction]
    assert fit.paths["p_value"].item() == pytest.approx(expected)
    assert fit.hypotheses["decision"].item() == decision
    assert sf.path_model(fit.model.to_text(), data).model == fit.model


def test_levels_run_across_columns():
    data, model = studies.chain(stream(0), "continuous")
    fit = sf.path_model(model, data, tau=[0.25, 0.75], bootstrap=50)
    for name, frame in (("hypotheses", fit.paths), ("mediation", fit.indirect_effects)):
        cells = printed(fit, name)["τ = 0.75"].str.extract(r"^([\d.]+)\* ")[0]
        assert numbers(cells) == pytest.approx(
            frame.query("tau == 0.75")["estimate"].tolist(), abs=5e-4
        )


def test_a_long_model_is_drawn_without_its_items_and_controls(fit):
    shown = [chart for chart in fit.charts().values() if not chart.extra]
    assert shown[0].name == "structure" and "controls are not drawn" in shown[0].caption
    figure = sf.plot(fit, "structure")
    on_a4 = min(1, 6.5 / figure.get_figwidth(), 8.4 / figure.get_figheight())
    assert min(text.get_fontsize() for text in figure.axes[0].texts) * on_a4 >= 6


def test_poor_fit_names_the_missing_path_and_the_test_rejects_it():
    good, model = studies.chain(stream(0), "five-point", 600)
    assert "poorly" not in said(sound := sf.path_model(model, good).fit_test(200))
    assert "estimated model is not rejected" in said(sound)
    lacking = sf.path_model(
        model, studies.chain(stream(0), "five-point", 600, direct=0.55)[0]
    ).fit_test(200)
    assert "fits poorly" in said(lacking) and "link between X and Y" in said(lacking)
    assert "estimated model is rejected" in said(lacking)
    classic = sf.path_model(model, good, classic=True).fit_test()
    assert "not tested" in said(classic) and "p_value" not in classic.fit_tests


@pytest.mark.parametrize("paths", ["", "Y ~ G", "Y ~ G + A"])
def test_a_true_second_order_model_fits(paths):
    rng = stream(2)
    g = rng.standard_normal(3000)
    factors = {name: 0.7 * g + np.sqrt(0.51) * rng.standard_normal(3000) for name in "ABCY"}
    data, blocks = studies.items(rng, factors, "continuous")
    whole = "G =~ A + B + C" + ("\n" + paths if paths else " + Y")
    fit = sf.path_model(blocks + whole, data).fit_test(100)
    assert fit.model_fit["srmr"].max() < 0.02 and not fit.fit_tests["significant"].any()


def test_method_bias_is_never_cleared(fit):
    assert "method bias" not in said(fit) and "neither can rule it out" in fit.methods()
    rng = stream(0)
    g = rng.standard_normal(300)
    data, blocks = studies.items(
        rng, {x: 0.95 * g + 0.3 * rng.standard_normal(300) for x in "ABCD"}, "five-point", 8
    )
    assert re.search(
        "suspect common method bias.*VIF is over 3.3",
        said(sf.path_model(blocks + "D ~ A + B + C", data)),
    )


def test_a_small_sample_is_said_to_lack_power():
    data, model = studies.chain(stream(3), "five-point", 40)
    fit = sf.path_model(model + " + X", data, bootstrap=500)
    assert fit.detectable_paths["by_sample_size"].tolist() == pytest.approx(
        [2.8016 / 40**0.5] * 3, abs=1e-4
    )
    assert re.search("Too little power.*X → Y", said(fit))


@pytest.mark.parametrize(
    ("study", "kind", "expected"),
    [
        (studies.tetrads_of_two_factors, "five-point", True),
        (studies.tetrads_of_one_factor, "five-point", 0),
        (studies.endogeneity_that_is_real, "continuous", True),
        (studies.endogeneity_where_there_is_none, "skewed", 0),
        (studies.segments_that_are_real, "continuous", True),
        (studies.segments_in_one_population, "skewed", False),
        (studies.interval_of_a_three_way_interaction, "continuous", True),
        (studies.interval_of_moderated_mediation, "five-point", True),
    ],
)
def test_verdicts_follow_the_truth(study, kind, expected):
    assert study(stream(0), kind) == expected


def test_a_necessary_condition_is_found_and_drawn():
    rng = stream(0)
    x, z = rng.random((2, 300))
    fit = sf.path_model("y ~ x + z", pd.DataFrame({"x": x, "z": z, "y": x * rng.random(300)})).nca(
        "y", 500
    )
    assert fit.nca_effects["ce_fdh"][0] == pytest.approx(0.5, abs=0.08)
    assert re.search(r"consistent with a high y needing some x \([^)]*\)\.", said(fit))
    ceiling = sf.plot(fit, "nca").axes[0].lines[1]
    assert (np.interp(100 * (x - x.min()) / np.ptp(x), *ceiling.get_data()) <= 100).all()
    assert np.abs(np.subtract(*ceiling.get_data())).max() < 20


def test_the_importance_map_shows_its_table(fit):
    mapped = fit.ipma("Loyalty")
    points = {
        line.get_label(): line.get_xydata()[0].tolist()
        for line in sf.plot(mapped, "ipma").axes[0].lines
    }
    for row in mapped.ipma_constructs.dropna().itertuples():
        assert points[row.construct] == pytest.approx([row.importance, row.performance])
    lead = mapped.ipma_constructs.set_index("construct")["importance"].idxmax()
    assert lead in ("Intention", "Satisfaction") and f"{lead} is the most important" in said(mapped)
    assert "Age" not in points and "scales from 1 to 5" in mapped.notes[-1]


def test_the_true_model_wins_and_unlike_fits_are_refused():
    data, model = studies.chain(stream(0), "five-point", 600, direct=0.4)
    lacking, whole = sf.path_model(model, data), sf.path_model(model + " + X", data)
    assert re.search(
        "BIC favours the other.*the other predicts significantly better",
        said(lacking.compare(whole)),
    )
    assert "another, with X → Y," in lacking.compare(whole).methods()
    for other in (sf.path_model(model, data[:500]), sf.path_model(model.replace("y4", "y3"), data)):
        with pytest.raises(sf.InputError, match="cannot be compared"):
            lacking.compare(other)


def test_every_analysis_reaches_every_format_from_the_command(steadfit, tmp_path):
    data, model = studies.chain(stream(0), "five-point")
    data.to_csv(tmp_path / "data.csv", index=False)
    for name, text in (("model", model), ("other", model + " + X")):
        (tmp_path / f"{name}.txt").write_text(text)
    flags = (
        "--bootstrap 99 --ipma Y --scale 1,5 --nca Y --fit-test --endogeneity --tetrads --segments"
    )
    outputs = [x for suffix in WRITERS for x in ("-o", tmp_path / f"out{suffix}")]
    files = tmp_path / "data.csv", "-m", tmp_path / "model.txt", "--compare", tmp_path / "other.txt"
    outcome = steadfit("paths", *files, *flags.split(), *outputs, "--save", tmp_path / "saved.json")
    assert outcome.code == 0, outcome.err
    fit = sf.path_model(model, data, bootstrap=99, folds=10).compare(
        sf.path_model(model + " + X", data)
    )
    fit = fit.fit_test().tetrads().endogeneity().ipma("Y", (1, 5)).nca("Y").segments()
    written = json.loads((tmp_path / "out.json").read_text())
    assert written["findings"] == fit.findings() == sf.load(tmp_path / "saved.json").findings()
    assert (
        list(written["tables"])
        == list(fit.tables())
        == pd.ExcelFile(tmp_path / "out.xlsx").sheet_names[:-1]
    )
    vocabulary = (ROOT / "docs" / "columns.md").read_text("utf-8")
    for table in fit.captioned_tables():
        assert f"table-{table.name}" in (tmp_path / "out.html").read_text("utf-8")
        assert f"tab:{table.name}" in (tmp_path / "out.tex").read_text("utf-8")
        assert table.named or [x for x in table.frame if f"`{x}`" not in vocabulary] == []
    assert len(fit.references()) == len(
        set(re.findall(r"[A-Z]\w+(?: and \w+| et al\.)?, \d{4}\)", fit.methods()))
    )
