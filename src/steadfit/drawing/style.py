"""The look that all figures share. matplotlib is imported when the first one is made."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len, chop_cells, set_cell_size

from steadfit.base.display import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
else:
    Axes = Figure = Any

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#999999")
"""Okabe and Ito's colours, which colour-blind readers can tell apart, with grey for yellow."""
INK = "#1f2933"
BLUE, RED, GREEN, ORANGE, _, SKY = PALETTE[:6]
GREY, PALE = "#6b7280", "#c9ced6"
SEQUENTIAL = "cividis"
WIDTH = 6.5
"""Inches: the text width of a journal's page."""

_AUTOMATIC_LABEL = re.compile(r"_child\d+|_container\d+|_nolegend_|")


def figure(
    rows: int = 1, columns: int = 1, *, width: float = WIDTH, height: float = 3.4, **grid: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as `pyplot.subplots` gives them. Sizes are in inches."""
    from steadfit.drawing.canvas import StyledFigure

    made = StyledFigure(figsize=(width, height), layout="constrained")
    return made, made.subplots(rows, columns, **grid)


def panels(
    count: int, columns: int = 3, *, height: float = 1.9, **grid: Any
) -> tuple[Figure, list[Axes]]:
    """`count` small axes in reading order, each `height` inches tall."""
    rows = -(-count // columns)
    columns = -(-count // rows)
    made, axes = figure(rows, columns, height=rows * height + 0.6, squeeze=False, **grid)
    for place in range(count, axes.size):
        axes.flat[place].remove()
        axes.flat[place - columns].tick_params(labelbottom=True)
    return made, list(axes.flat[:count])


def colour(place: int) -> str:
    return PALETTE[place % len(PALETTE)]


def short(name: object, width: int = 28) -> str:
    """A user's name on one line, cut in the middle if it is wider than `width` letters."""
    text = one_line(name)
    if cell_len(text) <= width:
        return text
    tail = width // 3
    head, end = set_cell_size(text, width - tail - 1), set_cell_size(text[::-1], tail)[::-1]
    return f"{head.rstrip()}…{end.lstrip()}"


def wrapped(name: object, width: int, lines: int = 4) -> list[str]:
    """A user's name on a few lines, broken after a space or an underscore, or before a capital."""
    made = [""]
    for word in re.split("(?<=[ _])|(?<=[a-z])(?=[A-Z])", one_line(name)):
        pieces = -(-cell_len(word) // (width + 3)) or 1
        for piece in chop_cells(word, -(-cell_len(word) // pieces) + 1):
            if made[-1] and cell_len(made[-1] + piece.rstrip()) > width:
                made.append("")
            made[-1] += piece
    made[lines - 1 :] = [short("".join(made[lines - 1 :]), width + 3)]
    return [line.strip() for line in made if line.strip()] or [""]


def legend(owner: Axes | Figure, **options: Any) -> Any:
    """A legend of the labelled artists, each label once, those that start with '_' included.

    A figure's legend goes under its axes.
    """
    from matplotlib.figure import Figure as Whole

    handles: dict[str, Any] = {}
    for axes in owner.axes if isinstance(owner, Whole) else [owner]:
        artists: list[Any] = [*axes.lines, *axes.collections, *axes.patches, *axes.containers]
        for artist in artists:
            if not _AUTOMATIC_LABEL.fullmatch(label := str(artist.get_label() or "")):
                handles.setdefault(label, artist)
    if not handles:
        return None
    if isinstance(owner, Whole):
        fitting = max(1, int(15 * owner.get_figwidth()) // (max(map(cell_len, handles)) + 8))
        options = {"loc": "outside lower center", "ncols": min(len(handles), fitting), **options}
    made = owner.legend(list(handles.values()), ["label"] * len(handles), **options)
    for text, label in zip(made.get_texts(), handles, strict=True):
        text.set_text(label)
    return made


def reference_line(
    axes: Axes, *, x: float | None = None, y: float | None = None, **look: Any
) -> None:
    """A quiet line across the axes, for zero, a threshold or a chosen value."""
    look = {"color": GREY, "linewidth": 0.8, "linestyle": "--", "zorder": 1, **look}
    if x is not None:
        axes.axvline(x, **look)
    if y is not None:
        axes.axhline(y, **look)


def name_rows(axes: Axes, names: Any, width: int = 22) -> np.ndarray:
    """Label rows from the top down, and give their heights."""
    rows = np.arange(len(names))
    axes.set_yticks(rows, [short(name, width) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    return rows


def crowd(axes: Axes, lines: np.ndarray) -> None:
    """Many pale lines (line, point, xy) behind the rest."""
    from matplotlib.collections import LineCollection

    axes.add_collection(LineCollection(list(lines), colors=PALE, linewidths=0.5))


def visible(x: np.ndarray, y: np.ndarray, cells: int = 300) -> np.ndarray:
    """Positions of the points worth drawing: the first in each cell of a fine grid.

    Isolated points all stay, so a scatter of a million points keeps its look and its outliers.
    """
    places = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(places) <= 10 * cells:
        return places
    code = np.zeros(len(places), dtype=np.int64)
    for values in (np.asarray(x)[places], np.asarray(y)[places]):
        share = (values - values.min()) / (np.ptp(values) or 1)
        code = code * (cells + 1) + (share * cells).astype(np.int64)
    return places[np.sort(np.unique(code, return_index=True)[1])]
