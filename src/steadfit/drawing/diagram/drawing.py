"""A diagram's words and lines, measured, laid out and put on a figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from steadfit.drawing import style
from steadfit.drawing.canvas import StyledFigure
from steadfit.drawing.diagram.given import lay_out_at
from steadfit.drawing.diagram.graph import ROW, Arrow, Edge, Graph, Node, Shape
from steadfit.drawing.diagram.layout import STUB, Placement, lay_out
from steadfit.drawing.fonts import text_width

NAME_POINTS, PATH_POINTS, SMALL_POINTS = 8.5, 8.0, 7.0
NAME_LINE, LINE_LETTERS = 10.5, 12
BOX_HEIGHT = ROW - 2
MARGIN = 6.0
FILLS = {"construct": "#e8f1f8", "higher": "#c6dff0", "observed": "#f6f7f9", "interaction": "white"}


def draw(
    shapes: Sequence[Shape],
    arrows: Sequence[Arrow],
    key: str = "",
    positions: Mapping[str, Any] | None = None,
) -> Figure:
    """The figure is as large as the layout needs, at one unit a point."""
    graph = _measure(shapes, arrows)
    sizes = np.array([(text_width(arrow.label, PATH_POINTS), PATH_POINTS) for arrow in arrows]) + 2
    if positions is None:
        layout = lay_out(graph, sizes)
    else:
        given = [positions.get(shape.name, (np.nan, np.nan)) for shape in shapes]
        layout = lay_out_at(graph, sizes, np.array(given))
    figure = StyledFigure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    outlines = _draw_shapes(axes, shapes, graph, layout) + _draw_blocks(axes, shapes, graph, layout)
    _draw_arrows(axes, list(zip(layout.lines, arrows, strict=True)), 1.0, "paths")
    for place, arrow in zip(layout.labels, arrows, strict=True):
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        _write(axes, place, arrow.label, PATH_POINTS, bbox=backing)

    corners = [layout.labels - sizes / 2, layout.labels + sizes / 2]
    points = np.concatenate([*outlines, *layout.lines, *corners])
    low, high = points.min(axis=0) - MARGIN, points.max(axis=0) + MARGIN
    if key:
        _write(axes, np.array([(low[0] + high[0]) / 2, low[1] - 8]), key, SMALL_POINTS)
        spill = max(0, text_width(key, SMALL_POINTS) + 2 * MARGIN - (high[0] - low[0])) / 2
        low, high = low - (spill, 18), high + np.array([spill, 0])
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    figure.set_size_inches(*(high - low) / 72)
    return figure


def _measure(shapes: Sequence[Shape], arrows: Sequence[Arrow]) -> Graph:
    """All ellipses are the size of the largest: through the corners of its words, or nearly."""
    words = np.array([_half_size(shape) for shape in shapes])
    round_ones = [shape.kind != "observed" for shape in shapes]
    across, up = words[round_ones].max(axis=0, initial=0)
    tall = max(19.0, 1.55 * up + 2)
    ellipse = (max(29.0, 2 + across / (1 - (up / tall) ** 2) ** 0.5), tall)
    nodes = [
        Node(
            radii=ellipse if is_round else (half[0] + 6, half[1] + 5),
            boxed=not is_round,
            indicators=len(shape.indicators),
            block_width=max(
                (STUB + 7 + text_width(_item(each), SMALL_POINTS) for each in shape.indicators),
                default=0,
            ),
            free=shape.kind == "interaction",
        )
        for shape, half, is_round in zip(shapes, words, round_ones, strict=True)
    ]
    place = {shape.name: at for at, shape in enumerate(shapes)}
    edges = [Edge(place[arrow.source], place[arrow.target], arrow.structural) for arrow in arrows]
    return Graph(tuple(nodes), tuple(edges))


def _half_size(shape: Shape) -> tuple[float, float]:
    lines = style.wrapped(shape.title, LINE_LETTERS)
    width = max(text_width("\n".join(lines), NAME_POINTS), text_width(shape.detail, SMALL_POINTS))
    return width / 2, NAME_LINE * (len(lines) + bool(shape.detail)) / 2


def _item(arrow: Arrow) -> str:
    return style.short(arrow.target, 40)


def _write(axes: Axes, at: np.ndarray, text: str, points: float, **look: Any) -> None:
    """Centred on `at` by the height of its capitals, so that descenders don't shift a label."""
    axes.text(at[0], at[1] - 0.35 * points, text, size=points, ha="center", va="baseline", **look)


def _box(centre: np.ndarray, radii: Sequence[float]) -> np.ndarray:
    return centre + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * radii


def _draw_shapes(
    axes: Axes, shapes: Sequence[Shape], graph: Graph, layout: Placement
) -> list[np.ndarray]:
    turn = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    circle, outlines = np.column_stack([np.cos(turn), np.sin(turn)]), []
    for shape, node, centre in zip(shapes, graph.nodes, layout.centres, strict=True):
        outlines.append(_box(centre, node.radii) if node.boxed else centre + circle * node.radii)
        lines = [(line, NAME_POINTS) for line in style.wrapped(shape.title, LINE_LETTERS)]
        lines += [(shape.detail, SMALL_POINTS)] if shape.detail else []
        for row, (line, points) in enumerate(lines):
            up = ((len(lines) - 1) / 2 - row) * NAME_LINE
            _write(axes, centre + np.array([0, up]), line, points)
    fills = [FILLS[shape.kind] for shape in shapes]
    axes.add_collection(
        PolyCollection(
            outlines, facecolors=fills, edgecolors=style.INK, lw=0.9, zorder=2.5, label="constructs"
        )
    )
    return outlines


def _draw_blocks(
    axes: Axes, shapes: Sequence[Shape], graph: Graph, layout: Placement
) -> list[np.ndarray]:
    boxes, lines = [], []
    for shape, node, block in zip(shapes, graph.nodes, layout.indicators, strict=True):
        for arrow, placed in zip(shape.indicators, block, strict=True):
            boxes.append(_box(placed.box, ((node.block_width - STUB) / 2, BOX_HEIGHT / 2)))
            lines.append((placed.line[::-1] if shape.formative else placed.line, arrow))
            _write(axes, placed.box, _item(arrow), SMALL_POINTS)
            knee, end = placed.line[1:]
            _write(axes, 0.54 * knee + 0.46 * end + (0, 5), arrow.label, SMALL_POINTS - 0.5)
    axes.add_collection(
        PolyCollection(
            boxes, facecolors=FILLS["observed"], edgecolors=style.GREY, lw=0.6, label="indicators"
        )
    )
    _draw_arrows(axes, lines, 0.55, "measures")
    return boxes + [box + np.array([0, 4]) for box in boxes]


def _draw_arrows(
    axes: Axes, arrows: list[tuple[np.ndarray, Arrow]], weight: float, name: str
) -> None:
    if not arrows:
        return
    length = 1.5 + 5 * weight
    shafts, heads = [], []
    for line, _ in arrows:
        tip = line[-1]
        shaft = line[np.hypot(*(line - tip).T) > length]
        back = (shaft[-1] - tip) * length / np.hypot(*(shaft[-1] - tip))
        wing = 0.36 * np.array([-back[1], back[0]])
        shafts.append(np.vstack([shaft, tip + back]))
        heads.append([tip, tip + back + wing, tip + back - wing])
    colours = [style.GREY if arrow.dashed else style.INK for _, arrow in arrows]
    dashes = [(0, (4, 2.5)) if arrow.dashed else "solid" for _, arrow in arrows]
    axes.add_collection(
        LineCollection(shafts, colors=colours, linestyles=dashes, linewidths=weight, label=name)
    )
    axes.add_collection(PolyCollection(heads, facecolors=colours, linewidths=0, zorder=2.6))
