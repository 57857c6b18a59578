"""Each kind of result, made from awkward names, in each format."""

import csv
import functools
import io
import json
import os
import shutil
import zipfile

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import steadfit as sf
from steadfit.examples import wearables
from steadfit.report.writers import latex

NAMES = ["<script>alert(1)</script>", "=1+1", "$x_1$", "50% & more", "心率變異", "_a\x01"]
PRINTABLE = NAMES[:-1]
QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def regression():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(90, 6)) + random.normal(size=(90, 1)), columns=NAMES)
    return X, (X.sum(axis=1) + 2 * random.normal(size=90)).rename("<b>$y$ 结果")


def classes():
    X, y = regression()
    return X, pd.qcut(y, 3, labels=["_low", "=中", "<i>$h$"]).astype(str)


def path_model(**options):
    X, y = regression()
    data = X.assign(y1=y, y2=y + X.iloc[:, 0], group=["=a", "_$乙$"] * 45)
    first, second = (" + ".join(f'"{name}"' for name in half) for half in (NAMES[:3], NAMES[3:]))
    model = f'"<i>甲" =~ {first}\n"$b$" <~ {second}\n"=c" =~ y1 + y2\n'
    model += '"=c" ~ "<i>甲" + "$b$" + "<i>甲":"$b$"'
    return sf.path_model(model, data, **options)


def vitals():
    readings = wearables.study(older=3, young=3, days=1)
    readings["subject"] = readings["subject"].map(
        dict(zip(readings["subject"].unique(), NAMES, strict=True))
    )
    return sf.vitals(readings.rename(columns={"respiration": "$x$ 呼吸"}))


KINDS = {
    "screen": lambda: sf.screen(*classes(), keep=6),
    "classify": lambda: sf.classify(*classes(), keep=6),
    "least_squares": lambda: sf.least_squares(*regression()),
    "ridge": lambda: sf.ridge(*regression()),
    "lp_regression": lambda: sf.lp_regression(*regression(), alpha=0.01),
    "minimax": lambda: sf.minimax(*regression(), radius=3),
    "collinearity": lambda: sf.collinearity(regression()[0]),
    "quantile_regression": lambda: sf.quantile_regression(*regression(), tau=[0.25, 0.75]),
    "path_model": lambda: path_model(bootstrap=50, group="group"),
    "quantile_path_model": lambda: path_model(tau=[0.25, 0.75], bootstrap=20),
    "vitals": vitals,
}


@functools.cache
def result(kind):
    return KINDS[kind]()


@pytest.fixture
def write(tmp_path):
    return lambda kind, suffix: sf.write_report(result(kind), tmp_path / f"out{suffix}")[0]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_BROWSER)


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_opens_offline_without_errors_and_shows_names_as_text(browser, write, kind):
    address, requests, errors = write(kind, ".html").as_uri(), [], []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, lambda happened: errors.append(happened))
        page.goto(address)
        cells = page.locator("td, th").all_text_contents()
        labels = page.locator("svg text").all_text_contents()
        ids = page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
        assert page.locator("script, i, b:not(figcaption b, .caption b)").count() == 0
        assert page.locator("li").first.text_content().startswith(result(kind).findings()[0][:9])
        assert page.evaluate("document.body.scrollWidth <= innerWidth")
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert errors == []
    assert set(PRINTABLE) <= set(cells)
    assert any("$" in label for label in labels) and not any("\\math" in each for each in labels)
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("kind", KINDS)
def test_names_are_text_in_the_other_formats(write, kind, monkeypatch):
    tables = json.loads(write(kind, ".json").read_bytes())["tables"]
    assert list(tables) == list(result(kind).tables())
    assert set(NAMES) <= {cell for rows in tables.values() for row in rows for cell in row.values()}

    book = openpyxl.load_workbook(write(kind, ".xlsx"))
    cells = [cell for sheet in book for row in sheet.rows for cell in row]
    assert set(PRINTABLE) <= {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}

    rows = csv.reader(io.StringIO(write(kind, ".csv").read_text("utf-8-sig")))
    assert not any(cell.startswith("=") for row in rows for cell in row)

    source = write(kind, ".tex").read_text("utf-8")
    assert all(latex.escape(name) in source for name in PRINTABLE)
    assert not any(name in source for name in ("<script>", "$x_1$", "50% &", "\x01"))

    monkeypatch.setattr(sf.Result, "charts", lambda _: {})  # drawn in the tests around this one
    body = docx.Document(write(kind, ".docx")).element.body
    assert set(PRINTABLE) <= set(body.xpath(".//w:tc//w:t/text()"))


@pytest.mark.filterwarnings("ignore::steadfit.drawing.fonts.FontWarning")
def test_figures_reach_word_and_files_of_their_own(write):
    assert len(docx.Document(write("quantile_regression", ".docx")).inline_shapes) >= 1
    assert write("path_model", ".pdf").read_bytes().count(b"/Type /Page ") == 6
    assert "Path coefficient" in write("path_model", ".paths.svg").read_text("utf-8")
    assert write("path_model", ".png").read_bytes().startswith(b"\x89PNG")
    with zipfile.ZipFile(write("quantile_regression", ".zip")) as bundle:
        assert {name[-3:] for name in bundle.namelist()} == {"csv", "svg", "png", "pdf", "txt"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_notebook_shows_findings_and_no_markup(kind):
    shown = result(kind)._repr_html_()
    assert "<li>" in shown and "<table>" in shown
    assert not any(markup in shown for markup in ("<script", "<i>", "<b>", "\x01"))


def test_an_unknown_figure_lists_the_known_ones():
    with pytest.raises(sf.InputError, match="'diagram', 'structure'"):
        sf.plot(result("path_model"), "nothing")
