"""Small surveys as users save them, through the command."""

import json

import pandas as pd
import pytest


@pytest.fixture
def paths(reference_data, steadfit):
    folder = reference_data.parent / "cases" / "files"

    def run(data, *options, model="base.txt", case="survey"):
        files = folder / case / data, "-m", folder / case / model
        return steadfit("paths", *files, "--classic", "--bootstrap", 0, "--json", *options)

    return run


def table(outcome, name="paths"):
    assert outcome.code == 0, outcome.err
    return pd.DataFrame(json.loads(outcome.out)["tables"][name])


@pytest.mark.parametrize(
    "arguments",
    ["text.csv", "anchors.csv", "reversed.csv --reverse x2,x3", "rev1.csv --reverse x3"],
)
def test_the_same_answers_give_the_same_fit(paths, arguments):
    expected = table(paths("base.csv"))["estimate"].item()
    assert expected == pytest.approx(0.478, abs=5e-4)
    assert table(paths(*arguments.split()))["estimate"].item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("data", "asked"),
    [
        ("reversed.csv", "run both ways"),
        ("rev1.csv", "run both ways"),
        ("dontknow.csv", "--missing 0,6"),
        ("cor.csv", "--n"),
        ("cor_lower.csv", "--n"),
    ],
)
def test_questions(paths, data, asked):
    outcome = paths(data)
    assert outcome.code == 2 and asked in outcome.err


@pytest.mark.parametrize("data", ["cor.csv", "cor_lower.csv"])
def test_a_matrix(paths, data):
    outcome = paths(data, "--n", 120)
    assert table(outcome)["estimate"].item() == pytest.approx(0.478, abs=5e-4)
    assert table(outcome, "sample")["n"].tolist() == [120]


def test_slopes_by_sex(paths):
    slopes = table(paths("base.csv", model="sex.txt"), "simple_slopes")
    assert slopes["moderator_value"].tolist() == [0, 1]
    assert slopes["estimate"].round(2).tolist() == [0.40, 1.03]


def test_spss_labels(paths):
    outcome = paths("labels.sav", "--group", "sex", model="ind.txt")
    assert table(outcome)["source"].tolist() == [
        "X",
        *(f"industry={x}" for x in ("Bank", "IT", "Health")),
    ]
    assert table(outcome, "item_statistics")["n"].tolist() == [108, *[120] * 5]
    assert set(table(outcome, "group_scores")["group"]) == {"Male", "Female"}
    assert table(outcome, "reliability")["construct"].tolist() == ["X", "Y"]


def test_careless_copied_and_mostly_empty_rows(paths):
    outcome = paths("careless.csv")
    reasons = table(outcome, "flagged_rows")["reason"].value_counts()
    assert (reasons["straight-lined"], reasons["copied"]) == (25, 10)
    (row,) = table(outcome, "flagged_paths").to_dict("records")
    assert round(row["with_flagged"], 2) == 0.80 and row["without_flagged"] < 0.56
    dropped = table(paths("careless.csv", "--drop-flagged"))["estimate"].item()
    assert dropped == pytest.approx(row["without_flagged"], abs=1e-6)
    assert table(paths("dropouts.csv"), "flagged_rows")["reason"].tolist() == ["mostly empty"] * 12
    assert "flagged_rows" not in json.loads(paths("base.csv").out)["tables"]


def test_groups(paths):
    outcome = paths("groups.csv", "--group", "gender")
    assert table(outcome, "group_paths")["group"].tolist() == ["Female", "Male"]
    assert "leaves out 'Other' (2) and 'Prefer not to say' (1)" in outcome.err
    tests = table(paths("welch.csv", "--group", "g"), "score_tests")
    assert tests["p_value"][1] == pytest.approx(6.9e-64, rel=0.01, abs=0)


def test_answers_with_their_digits(paths, reference_data):
    outcome = paths("s.csv", model="model.txt", case="worded-answers")
    words = pd.read_csv(reference_data.parent / "cases" / "files" / "worded-answers" / "s.csv")
    means = words.map(lambda cell: int(cell[-2])).mean()
    assert table(outcome, "item_statistics")["mean"].tolist() == pytest.approx(means.tolist())
