"""Every page's examples run, top to bottom, in an empty folder."""

import re
import shlex
from glob import glob
from pathlib import Path

import pytest

import steadfit as sf

ROOT = Path(__file__).resolve().parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("steadfit "):
            words = shlex.split(line, comments=True)[1:]
            yield [each for word in words for each in sorted(glob(word)) or [word]]  # noqa: PTH207


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, steadfit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, block in examples(page):
        if language == "python":
            exec(compile(block, str(page), "exec"), names)
        for arguments in commands(block) if language == "sh" else []:
            outcome = steadfit(*arguments)
            assert outcome.code == 0, (arguments, outcome.err)


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    for name in set(sf.__all__) - {"__version__"}:
        assert getattr(sf, name).__doc__ and f"`sf.{name}" in reference, name


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest.*", PAGES[0].read_text("utf-8"), re.M)
    assert command in (ROOT / ".ci" / "run").read_text()
