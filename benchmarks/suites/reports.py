"""Writing reports. The peers are pandas' writers, given the same tables."""

import json

import numpy as np
import pandas as pd

import steadfit as sf
from benchmarks.harness import Job
from steadfit.drawing.diagram.frame import arrange
from steadfit.examples import survey


def jobs(scratch):
    """Reports have no speed target of their own."""
    yield from ()


def breadth(scratch):
    for rows in (100, 400, 4000):
        fit = sf.path_model(survey.MODEL, survey.survey(rows), bootstrap=200)
        for suffix in ("html", "docx", "tex", "xlsx", "svg", "png", "pdf", "zip"):
            yield _report(f"Path model of {rows:,} rows as .{suffix}", fit, scratch / f"a.{suffix}")
    levels = sf.path_model(survey.MODEL, survey.survey(), tau=[0.1, 0.25, 0.5, 0.75, 0.9])
    yield _report("Quantile path model as .html", levels, scratch / "a.html")

    for columns in (2_000, 20_000, 200_000):
        random = np.random.default_rng(0)
        X, y = random.normal(size=(100, columns)), np.arange(100) % 2
        screened = sf.screen(X, y, method="ad-sis", keep=columns)
        name = f"Ranking of {columns:,} features"
        yield _report(f"{name} as .html", screened, scratch / "a.html")
        yield from _beside_pandas(name, screened, scratch)


def _report(name, result, path):
    def write():
        arrange.cache_clear()  # a user's one report has to search for the diagram's layout
        return sf.write_report(result, path)

    return Job(name, write)


def _beside_pandas(name, result, scratch):
    tables = result.tables()
    longest = max(tables, key=lambda title: len(tables[title]))

    def to_csv(path):
        tables[longest].to_csv(path, index=False, encoding="utf-8-sig")

    def to_excel(path):
        with pd.ExcelWriter(path, engine="xlsxwriter") as book:
            for title, table in tables.items():
                table.to_excel(book, sheet_name=title, index=False)

    def to_json(path):
        records = {title: table.to_dict("records") for title, table in tables.items()}
        path.write_text(json.dumps({"tables": records}))

    formats = {
        "csv": (to_csv, pd.read_csv),
        "xlsx": (to_excel, lambda path: pd.read_excel(path, longest, engine="calamine")),
        "json": (
            to_json,
            lambda path: pd.DataFrame(json.loads(path.read_bytes())["tables"][longest]),
        ),
    }
    for suffix, (peer, read) in formats.items():
        ours, theirs = (scratch / f"{whose}.{longest}.{suffix}" for whose in ("ours", "theirs"))

        def agree(*_, read=read, ours=ours, theirs=theirs):
            numbers = [read(path).select_dtypes("number").dropna(axis=1) for path in (ours, theirs)]
            pd.testing.assert_frame_equal(*numbers, check_dtype=False)

        yield Job(
            f"{name} as .{suffix}",
            lambda ours=ours: sf.write_report(result, ours),
            "pandas",
            lambda peer=peer, theirs=theirs: peer(theirs),
            agree=agree,
        )
