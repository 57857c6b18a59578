"""The command's start-up, beside the imports that a script would need."""

import sys

from benchmarks.harness import Job, command, process
from steadfit.examples import collinear, survey, wide


def importing(module):
    return f"import {module}", process(sys.executable, "-c", f"import {module}")


def jobs(scratch):
    yield Job("steadfit --help", command("--help"), *importing("pandas"), 1)
    wide.expression_study(60, 200).to_csv(scratch / "screen.csv", index=False)
    collinear.spectra().to_csv(scratch / "ridge.csv", index=False)
    survey.survey().to_csv(scratch / "paths.csv", index=False)
    (scratch / "model.txt").write_text(survey.MODEL)
    for name, *options in [
        ("screen", "--target", "diagnosis"),
        ("ridge", "--target", "protein"),
        ("paths", "--model", scratch / "model.txt"),
    ]:
        run = command(name, scratch / f"{name}.csv", *options)
        yield Job(f"A small steadfit {name}", run, *importing("sklearn.linear_model"), 1 / 1.5)


def breadth(scratch):
    yield Job("steadfit demo", command("demo", "-o", scratch))
