"""A matplotlib figure that carries its own settings, so that the user's rcParams stay theirs."""

import contextlib
import io
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib import rcsetup, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from steadfit.base.display import SUPERSCRIPT
from steadfit.base.section import Chart
from steadfit.base.words import printable
from steadfit.drawing import fonts
from steadfit.drawing.style import INK, PALETTE

MOST_VECTOR_POINTS = 2000

_SETTINGS: dict[Any, Any] = {
    # Everything that shapes a figure starts from matplotlib's defaults, whatever the user has set.
    **{
        key: value
        for key, value in mpl.rcParamsDefault.items()
        if not key.startswith(("backend", "interactive", "toolbar", "webagg", "keymap", "_"))
    },
    "font.sans-serif": fonts.LATIN,
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "axes.prop_cycle": rcsetup.cycler(color=PALETTE),
    "axes.edgecolor": "#6b7280",
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.labelsize": 9,
    "figure.titlesize": 10,
    "grid.color": "#e5e7eb",
    "image.cmap": "cividis",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
    **{f"{axis}tick.color": "#6b7280" for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    "savefig.dpi": 300,
    "svg.fonttype": "none",
    "svg.hashsalt": "steadfit",
}
_DRAWING = threading.RLock()


@contextlib.contextmanager
def styled(families: Sequence[str] = fonts.FAMILIES) -> Iterator[None]:
    """Our settings, for one thread at a time: matplotlib keeps them in a global."""
    # Journals ask for TrueType in a PDF, but most Chinese fonts can only be embedded as Type 3.
    embedding = 42 if families == fonts.FAMILIES else 3
    settings = {**_SETTINGS, "font.family": list(families), "pdf.fonttype": embedding}
    with _DRAWING, mpl.rc_context(settings), warnings.catch_warnings():
        # `StyledFigure.savefig` says this once, with the remedy.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class StyledFigure(Figure):
    """Ticks are made when a figure is drawn, so drawing needs the settings too."""

    families: Sequence[str] = fonts.FAMILIES
    undrawable = ""

    def finish(self) -> None:
        """Find fonts for the labels, and keep the figure's file small and its ticks plain."""
        for axes in self.axes:
            _plain_log_ticks(axes)
            _rasterise_crowds(axes)
        texts = self.findobj(Text)
        for text in texts:
            text.set_text(printable(text.get_text()))
        letters = "".join([text.get_text() for text in texts] + _tick_names(self.axes))
        self.families, self.undrawable = fonts.covering(printable(letters))
        for text in texts if self.families != fonts.FAMILIES else ():
            text.set_fontfamily(self.families)

    def draw(self, renderer: Any) -> None:
        with styled(self.families):
            super().draw(renderer)

    def get_tightbbox(self, *arguments: Any, **options: Any) -> Any:
        with styled(self.families):
            return super().get_tightbbox(*arguments, **options)

    def savefig(self, fname: Any, **options: Any) -> None:
        if self.undrawable and not str(options.get("format") or fname).lower().endswith("svg"):
            warnings.warn(fonts.advice(self.undrawable), fonts.FontWarning, stacklevel=2)
        with styled(self.families):
            super().savefig(fname, **options)

    def svg(self) -> str:
        written = io.StringIO()
        self.savefig(written, format="svg", dpi=200, metadata={"Date": None})
        return printable(written.getvalue())

    def png(self, dpi: int = 300) -> bytes:
        written = io.BytesIO()
        self.savefig(written, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
        return written.getvalue()

    def _repr_png_(self) -> bytes:
        """Notebooks show the figure although pyplot does not know of it."""
        return self.png(dpi=120)


def drawn(chart: Chart) -> StyledFigure:
    with styled():
        figure = chart.draw()
        assert isinstance(figure, StyledFigure), "make the figure with style.figure"
        figure.finish()
    return figure


class _PlainLogFormatter(ticker.LogFormatter):
    """0.01 and 10⁻⁶ as text, where matplotlib's own formatter writes mathtext."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        if x != 0 and not super().__call__(x, pos):
            return ""
        if x == 0 or 1e-3 <= abs(x) < 1e5:
            return self.fix_minus(f"{x:g}")
        power = math.floor(math.log10(abs(x)) + 1e-9)
        factor = f"{abs(x) / 10.0**power:g}×".removeprefix("1×")
        return f"{'−' if x < 0 else ''}{factor}10{str(power).translate(SUPERSCRIPT)}"


def _plain_log_ticks(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        if isinstance(axis.get_major_formatter(), ticker.LogFormatterMathtext):
            axis.set_major_formatter(_PlainLogFormatter())
        if isinstance(axis.get_minor_formatter(), ticker.LogFormatterMathtext):
            axis.set_minor_formatter(_PlainLogFormatter())


def _rasterise_crowds(axes: Axes) -> None:
    for dots in axes.collections:
        if max(len(dots.get_paths()), len(dots.get_offsets())) > MOST_VECTOR_POINTS:  # type: ignore[arg-type]
            dots.set_rasterized(True)
    for line in axes.lines:
        if line.get_marker() != "None" and len(line.get_xydata()) > MOST_VECTOR_POINTS:  # type: ignore[arg-type]
            line.set_rasterized(True)


def _tick_names(all_axes: Sequence[Axes]) -> list[str]:
    return [
        name
        for axes in all_axes
        for axis in (axes.xaxis, axes.yaxis)
        if not isinstance(formatter := axis.get_major_formatter(), ticker.ScalarFormatter)
        for name in formatter.format_ticks(list(axis.get_majorticklocs()))
    ]
