import json

import pytest

import steadfit as sf
from steadfit.examples.survey import MODEL, survey


@pytest.fixture
def files(tmp_path):
    survey(150).to_csv(tmp_path / "survey.csv", index=False)
    (tmp_path / "model.txt").write_text(MODEL)
    return tmp_path / "survey.csv", "--model", tmp_path / "model.txt"


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (
            "--bootstrap 50 --interval bca --confidence 0.9 --seed 2",
            {"bootstrap": 50, "interval": "bca", "confidence": 0.9, "seed": 2},
        ),
        (
            "--group plan --permutations 9 --folds 3 --repeats 1 --antecedents direct",
            {"group": "plan", "permutations": 9, "folds": 3, "repeats": 1, "antecedents": "direct"},
        ),
        (
            "--tau 0.25,0.5 --tau 0.75 --ratings none --no-robust --smoothing 0.3 --median-outer"
            " --bootstrap 0",
            {
                "bootstrap": 0,
                "tau": [0.25, 0.5, 0.75],
                "ratings": False,
                "robust": False,
                "smoothing": 0.3,
                "median_outer": True,
            },
        ),
        (
            "--ridge 0.1 --scheme centroid --prune 0.85 --missing 7 --listwise",
            {
                "ridge": 0.1,
                "scheme": "centroid",
                "prune": 0.85,
                "missing_codes": [7],
                "missing": "listwise",
            },
        ),
    ],
)
def test_options_reach_the_function(steadfit, files, arguments, options):
    from steadfit.report.writers.json import to_json

    outcome = steadfit("paths", *files, "--json", *arguments.split())
    assert outcome.code == 0, outcome.err
    by_default = {"bootstrap": 500 if "tau" in options else 5000, "folds": 10}
    expected = sf.path_model(MODEL, survey(150), **by_default | options)
    assert json.loads(outcome.out) == json.loads(to_json(expected))


def test_summary_and_report(steadfit, files, tmp_path):
    outcome = steadfit("paths", *files, "--bootstrap", 100, "-o", tmp_path / "out.xlsx")
    assert "are significant at the 5% level" in outcome.out
    assert (tmp_path / "out.xlsx").stat().st_size


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_model_files_in_chinese(steadfit, files, encoding):
    text = "# 顾客满意度调查的模型\n形象 =~ image1 + image2\n满意 =~ sat1 + sat2\n满意 ~ 形象\n"
    files[2].write_text(text, encoding=encoding)
    assert "形象 → 满意" in steadfit("paths", *files).out


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        ("sat1 ~ image1\nsat2 = image2", [], "line 2"),
        ("sat1 ~ imag1", [], "Did you mean 'image1'"),
        (None, [], "model.txt"),
        (MODEL, ["--tau", "half"], "--tau must be a number"),
        (MODEL, ["--ridge", "big"], "--ridge must be 'loo' or a number"),
        (MODEL, ["--reverse", "sat2"], "both ways after --reverse"),
        (MODEL, ["--reliability", "image=0.8"], "--reliability is for single items"),
    ],
)
def test_bad_input_exits_with_one_message(steadfit, files, model, arguments, message):
    files[2].unlink()
    if model:
        files[2].write_text(model)
    outcome = steadfit("paths", *files, *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err.splitlines()[-1]
