"""One HTML page with no script and nothing to fetch."""

import functools
import re
from pathlib import Path

import jinja2
from markupsafe import Markup

from steadfit.base.result import Result
from steadfit.base.section import Chart
from steadfit.drawing.canvas import drawn
from steadfit.report import column_widths
from steadfit.report.document import ShownColumn, document

PAGE_POINTS = 470
LONGEST_WORD = 14


def render(result: Result, name: Path) -> bytes:
    content = document(result)
    charts = [(kind, chart) for kind, chart in result.charts().items() if not chart.extra]
    figures = [
        {
            "name": kind,
            "number": content.figure_number(at),
            "chart": chart,
            "svg": _inline(chart, kind),
        }
        for at, (kind, chart) in enumerate(charts)
    ]
    template = _templates().get_template("report.html")
    parts = functools.partial(column_widths.parts, page=PAGE_POINTS)
    page = template.render(document=content, figures=figures, parts=parts)
    return page.lstrip().encode(errors="replace")


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("steadfit.report"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["style"] = _style
    templates.filters["breakable"] = _breakable
    return templates


def _breakable(header: str) -> str:
    """A long header wraps at its underscores rather than inside a word."""
    return Markup("_<wbr>").join(header.split("_")) if len(header) > LONGEST_WORD else header


def _style(column: ShownColumn) -> Markup:
    words = " ".join([column.header, *column.cells]).split()
    kinds = {
        "number": column.numeric,
        "flag": column.flag,
        "long": max(map(len, words), default=0) > LONGEST_WORD,
    }
    classes = " ".join(kind for kind, holds in kinds.items() if holds)
    return Markup(f' class="{classes}"' if classes else "")


def _inline(chart: Chart, kind: str) -> Markup:
    """The figure as an element of the page, with ids that no other figure has."""
    figure = drawn(chart)
    opening, _, body = figure.svg().partition("</metadata>")
    box = re.findall('viewBox="([^"]*)"', opening)[0]

    def with_own_ids(tag: re.Match[str]) -> str:
        return re.sub(r'( id="|url\(#|href="#)', rf"\g<1>{kind}-", tag[0])

    body = re.sub("<[^>]*>", with_own_ids, re.sub('<g id="[^"]*"', "<g", body))
    start = Markup('<svg viewBox="{}" role="img" aria-label="{}" style="--width: {:.2f}in">')
    return start.format(box, chart.title, figure.get_figwidth()) + Markup(body)
