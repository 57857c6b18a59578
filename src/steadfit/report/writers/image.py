"""Figures as SVG, PNG and PDF."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.backends.backend_pdf import PdfPages

from steadfit.base.result import Result
from steadfit.drawing.canvas import StyledFigure, drawn, styled
from steadfit.report.plot import plot
from steadfit.report.writers import part_named


def render(result: Result, name: Path) -> bytes:
    every, suffix = result.charts(), name.suffix.lower()
    kind = part_named(name, every)
    if suffix == ".pdf" and kind is None and every:
        return _pdf(list(map(drawn, every.values())))
    return encode(plot(result, kind), suffix)


def encode(figure: Any, suffix: str) -> bytes:
    if suffix == ".pdf":
        return _pdf([figure])
    return figure.png() if suffix == ".png" else figure.svg().encode()


def _pdf(figures: Sequence[StyledFigure]) -> bytes:
    """One page a figure. Fonts are embedded once for the file, so the pages share their list."""
    families = tuple(dict.fromkeys(name for figure in figures for name in figure.families))
    written = io.BytesIO()
    with styled(families), PdfPages(written, metadata={"CreationDate": None}) as pages:
        for figure in figures:
            figure.families = families
            pages.savefig(figure)
    return written.getvalue()
