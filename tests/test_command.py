"""What all the commands promise."""

import subprocess
import sys

import pytest

from steadfit.examples import survey


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey.survey(60).to_csv("data.csv", index=False)
    (tmp_path / "model.txt").write_text(survey.MODEL)
    (tmp_path / "broken.txt").write_text("a =~ x + y\nb = ~ + z")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("screen absent.csv --target y", "absent.csv"),
        ("ridge absent.csv --target y", "absent.csv"),
        ("paths data.csv --model absent.txt", "absent.txt"),
        ("vitals absent.csv", "absent.csv"),
        ("predict absent.json data.csv", "absent.json"),
        ("screen data.csv --target plam", "Did you mean 'plan'"),
        ("ridge data.csv --target plam", "Did you mean 'plan'"),
        ("paths data.csv --model broken.txt", "ine 2"),
        ("screen data.csv --target plan -o data.csv", "is an input"),
        ("screen data.csv --target plan -o nowhere/a.html", "does not exist"),
        ("screen data.csv --target plan -o a.odt", ".html"),
        ("screen data.csv --target plan --classify -o a.json --save a.json", "two outputs"),
        ("demo -o data.csv", "Cannot make the folder"),
    ],
)
def test_bad_input_gives_one_message_and_exit_2(steadfit, folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = steadfit(*arguments.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert outcome.err.count("Error:") == 1 and message in outcome.err.partition("Error:")[2]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_demo_writes_its_reports_and_says_where(steadfit, folder):
    outcome = steadfit("demo")
    reports = list((folder / "steadfit-demo").glob("*.html"))
    assert outcome.code == 0 and len(reports) == 5
    for report in reports:
        assert report.name in outcome.out and "Simulated data" in report.read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy"}),
        ("screen data.csv --target plan", {"sklearn", "scipy.stats", "matplotlib", "dask"}),
        ("paths data.csv --model model.txt", {"sklearn", "scipy.stats", "matplotlib", "dask"}),
    ],
)
def test_slow_imports_stay_off_the_start_up_path(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "steadfit", *arguments.split()]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported and not unwanted & imported


def test_output_survives_a_pipe_that_lacks_its_letters(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-m", "steadfit", "paths", "data.csv", "--model", "model.txt"]
    assert (
        b"service \\u2192 satisfaction"
        in subprocess.run(command, capture_output=True, check=True).stdout
    )
