"""Exact places for a diagram's arrows, labels and indicators, in points, with y upward."""

from dataclasses import dataclass

import numpy as np

from steadfit.drawing.diagram.frame import BOTTOM, LEFT, RIGHT, TOP, Frame, arrange
from steadfit.drawing.diagram.graph import FAN, ROW, Edge, Graph, Node

STUB = 34.0
"""The level end of an indicator's arrow, which carries its number. Part of a block's width."""
SPREADS = (1.0, 1.12, 1.25, 1.4, 1.6, 1.9)
BENDS = (0.0, 0.1, 0.18, 0.28, 0.4, 0.55)
STEP = 1.5
HEAD_ROOM = 8.0


@dataclass(frozen=True)
class Indicator:
    line: np.ndarray
    """From the construct's outline, by a knee, to the box."""
    box: np.ndarray
    """The centre of the box."""


@dataclass(frozen=True)
class Placement:
    centres: np.ndarray
    indicators: list[list[Indicator]]
    lines: list[np.ndarray]
    """For each edge, closely spaced points from outline to outline."""
    labels: np.ndarray
    clashes: float
    """Zero when no line meets a node or another's label, and no label meets a node or a label."""
    bent: int


def lay_out(graph: Graph, sizes: np.ndarray) -> Placement:
    """The tightest layout without a clash, or else the one with fewest. `sizes` are the labels'."""
    frame, sides, tried = Frame(graph), arrange(graph), []
    side_of = {at: side for side, members in enumerate(sides) for at in members}
    for spread in SPREADS:
        tried.append(complete(graph, side_of, frame.place(sides, spread)[0], sizes))
        if not tried[-1].clashes and (not tried[-1].bent or spread > 1):
            break
    return min(tried, key=lambda layout: (layout.clashes, layout.bent > 0))


def complete(
    graph: Graph, side_of: dict[int, int], centres: np.ndarray, sizes: np.ndarray
) -> Placement:
    """Everything else, given each node's centre and the side that its indicators are on."""
    widest = max(node.radii[0] for node in graph.nodes)
    indicators = [
        block_at(node, centres[at], side_of[at], widest) for at, node in enumerate(graph.nodes)
    ]
    routes = [_route(graph, edge, centres) for edge in graph.edges]
    lines, hits, bends = map(list, zip(*routes, strict=True))
    fans = [points_along(*each.line[:2]) for block in indicators for each in block]
    labels, clashes = _labels(graph, centres, lines, fans, sizes / 2)
    return Placement(centres, indicators, lines, labels, clashes + sum(hits), sum(map(bool, bends)))


def block_at(node: Node, centre: np.ndarray, side: int, widest: float) -> list[Indicator]:
    """Beside the frame the arrows fan out; above and below it they branch from one stem."""
    way = -1 if side == LEFT else 1
    across = way * (widest + FAN) if side in (LEFT, RIGHT) else 0
    up = {TOP: 1, BOTTOM: -1}.get(side, 0) * (node.radii[1] + 9 + node.block_height / 2)
    block = []
    for row in range(node.indicators):
        knee = np.array([across, up + ((node.indicators - 1) / 2 - row) * ROW])
        # A fan starts from near the construct's tip, and so stays clear of its neighbours.
        root = np.array([way * node.radii[0] / 2 if across else 0, 0])
        ray = points_along(root, knee, step=0.4)
        line = np.array([ray[~node.holds(ray)][0], knee, knee + np.array([way * STUB, 0])])
        box = knee + np.array([way * (STUB + node.block_width) / 2, 0])
        block.append(Indicator(centre + line, centre + box))
    return block


def points_along(
    start: np.ndarray, end: np.ndarray, bend: float = 0, step: float = STEP
) -> np.ndarray:
    """Points along a line, or along a parabola that bows to the left by `bend` of its length."""
    run = end - start
    t = np.linspace(0, 1, int(np.hypot(*run) / step) + 2)[:, None]
    return start + t * run + 4 * bend * t * (1 - t) * np.array([-run[1], run[0]])


def _route(graph: Graph, edge: Edge, centres: np.ndarray) -> tuple[np.ndarray, int, float]:
    """Straight if that hits no node, or else bowed into the frame. Also gives hits and bend."""
    start, end = centres[edge.source], centres[edge.target]
    run, inward = end - start, (centres.min(axis=0) + centres.max(axis=0)) / 2 - start
    way = 1 if run[0] * inward[1] - run[1] * inward[0] >= 0 else -1
    others = [at for at in range(len(centres)) if at not in (edge.source, edge.target)]
    tried = []
    for bend in BENDS:
        line = points_along(start, end, way * bend, step=STEP / 2)
        for at in (edge.source, edge.target):
            line = line[~graph.nodes[at].holds(line - centres[at])]
        hits = sum(bool(graph.nodes[at].holds(line - centres[at], 5).any()) for at in others)
        tried.append((line, hits, bend))
        if not hits:
            break
    return min(tried, key=lambda route: route[1])


def _labels(
    graph: Graph,
    centres: np.ndarray,
    lines: list[np.ndarray],
    fans: list[np.ndarray],
    halves: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Each label sits on its own line, as near the middle as is free. Returns the clashes too."""
    shares = np.linspace(0.06, 0.94, 45)
    spots = np.array([line[(shares * (len(line) - 1)).astype(int)] for line in lines])
    half = np.broadcast_to(halves[:, None], spots.shape)
    fixed, crowding = np.zeros((2, *spots.shape[:2]))
    for at, node in enumerate(graph.nodes):
        nearest = np.maximum(np.abs(spots - centres[at]) - half, 0)
        fixed += 3 * node.holds(nearest, 1.5)
    for place, line in enumerate([*lines, *fans]):
        near = (spots > line.min(axis=0) - half - 8) & (spots < line.max(axis=0) + half + 8)
        near = near.all(axis=-1) & (np.arange(len(lines)) != place)[:, None]
        gaps = (np.abs(spots[near][:, None] - line[::2]) - half[near][:, None]).max(-1).min(-1)
        fixed[near] += gaps < 2
        crowding[near] += np.maximum(0, 8 - gaps) / 50
    for place, line in enumerate(lines):
        fixed[place] += (np.abs(spots[place] - line[-1]) < halves[place] + HEAD_ROOM).all(axis=-1)

    chosen = np.full((len(lines), 2), np.inf)
    clashes = np.zeros(len(lines))
    hardest_first = np.argsort((fixed == 0).sum(axis=1), kind="stable")
    for place in np.tile(hardest_first, 3):
        chosen[place] = np.inf
        gaps = np.abs(spots[place][:, None] - chosen) - halves[place] - halves
        overlaps = (gaps < 2).all(axis=-1).sum(axis=1)
        cost = fixed[place] + 3 * overlaps
        best = np.argmin(10 * cost + crowding[place] + np.abs(shares - 0.5))
        chosen[place], clashes[place] = spots[place, best], cost[best]
    return chosen, float(clashes.sum())
