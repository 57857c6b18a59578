"""Whatever a command does, its workflow does from Python."""

import json
from pathlib import Path

import pytest

import steadfit as sf
from steadfit.cli.app import COMMANDS
from steadfit.examples import collinear, survey, wearables
from steadfit.workflows import Paths, Predict, Quantile, Regress, Screen, Vitals


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey.survey(80).replace({"sat1": {1: -99}}).to_csv("survey.csv", index=False)
    body = collinear.body_fat()
    body.mask(body == body.iloc[3, 2]).to_csv("body.csv", index=False, sep=";", decimal=",")
    Path("model.txt").write_text(survey.MODEL)
    Path("study").mkdir()
    for subject, rows in wearables.study(3, 1, days=1, interval=600).groupby(
        "subject", observed=True
    ):
        rows.to_csv(f"study/{subject}.csv", index=False)
    sf.save(sf.ridge(body.drop(columns="fat"), body["fat"]), "saved.json")


CASES = {
    "screen survey.csv -t plan --classify --folds 3 --drop sat1 --seed 4 --save m.json": Screen(
        data="survey.csv",
        target="plan",
        classify=True,
        drop="sat1",
        seed=4,
        save="m.json",
        options={"folds": 3},
    ),
    "ridge body.csv -t fat --drop-incomplete --bounds -1:1 --compare -o fat.xlsx": Regress(
        data="body.csv",
        target="fat",
        drop_incomplete=True,
        compare=True,
        output="fat.xlsx",
        options={"bounds": (-1, 1)},
    ),
    "quantile body.csv -t fat --predictors hip,weight --tau .25,.75 --incomplete impute": Quantile(
        data="body.csv",
        target="fat",
        predictors=["hip", "weight"],
        options={"tau": [0.25, 0.75], "incomplete": "impute"},
    ),
    "ridge survey.csv -t plan --method lasso --incomplete drop --save plan.json": Regress(
        data="survey.csv",
        target="plan",
        method="lasso",
        save="plan.json",
        options={"incomplete": "drop"},
    ),
    "paths survey.csv -m model.txt --missing -99 --listwise --bootstrap 50": Paths(
        data="survey.csv",
        model="model.txt",
        listwise=True,
        reading=sf.ReadOptions(missing=["-99"]),
        options={"bootstrap": 50},
    ),
    "vitals study --period day=8-20 --write-model start.txt": Vitals(
        data="study", write_model="start.txt", options={"periods": {"day": (8, 20)}}
    ),
    "predict saved.json body.csv -o scored.csv": Predict(
        model="saved.json", data="body.csv", output="scored.csv"
    ),
}


def test_every_command_has_a_case():
    assert {command.split()[0] for command in CASES} == set(COMMANDS)


@pytest.mark.parametrize("command", CASES)
def test_a_workflow_gives_and_writes_what_its_command_does(steadfit, command):
    before = set(Path().iterdir())
    outcome = steadfit(*command.split(), "--json")
    written = set(Path().iterdir()) - before
    for path in written:
        path.unlink()
    said = []
    result = CASES[command].run(said.append)
    assert set(Path().iterdir()) - before == written
    sf.write_report(result, "python.json")
    ours, theirs = json.loads(Path("python.json").read_text("utf-8")), json.loads(outcome.out)
    for part in ("tables", "findings", "methods"):
        assert ours[part] == theirs[part]
    assert said and said[0] in outcome.err


def test_an_option_that_the_function_lacks_is_refused_by_name():
    with pytest.raises(sf.InputError, match="Did you mean 'bootstrap'"):
        Paths(data="survey.csv", model="model.txt", options={"bootsrap": 50})


@pytest.mark.parametrize(
    ("call", "about"),
    [
        (
            lambda: sf.path_model("a ~ b", {}, interval="wide"),
            {"option": "interval", "choices": ("percentile", "bca")},
        ),
        (lambda: sf.path_model("sat1 ~ sat2\nsat3 ~~ sat1", survey.survey(9)), {"line": 2}),
        (
            lambda: Paths(data="survey.csv", model="model.txt").run(),
            {"option": "missing_codes", "column": "sat1"},
        ),
        (
            lambda: Regress(data="body.csv", target="fat").run(),
            {"option": "incomplete", "column": "weight", "choices": ("drop", "impute")},
        ),
        (lambda: Screen(data="survey.csv", target="`plam`").run(), {"column": "`plam`"}),
    ],
)
def test_an_error_says_what_it_is_about(call, about):
    with pytest.raises(sf.InputError) as raised:
        call()
    assert (
        vars(raised.value) == {"option": None, "column": None, "line": None, "choices": ()} | about
    )


@pytest.mark.parametrize(
    ("command", "spelt"),
    [
        ("paths survey.csv -m model.txt", "add --missing -99."),
        ("paths survey.csv -m model.txt", "fit with --no-check-codes."),
        ("paths survey.csv -m model.txt --bootstrap 1", "--bootstrap must be 0 or a whole number"),
        ("ridge body.csv -t fat --jobs 0", "--jobs must be"),
        ("ridge body.csv -t fat --bounds 3", "--bounds cannot read '3'"),
        ("screen survey.csv -t `n_jobs`", "'`n_jobs`'"),
    ],
)
def test_a_command_spells_options_as_flags_and_leaves_names_alone(steadfit, command, spelt):
    assert spelt in steadfit(*command.split()).err
