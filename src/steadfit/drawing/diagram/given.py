"""A layout at the user's positions, which finds only their scale and the indicators' sides."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from steadfit.drawing.diagram.frame import BOTTOM, LABEL_ROOM, LEFT, RIGHT, TOP
from steadfit.drawing.diagram.graph import ROW, Graph
from steadfit.drawing.diagram.layout import Placement, block_at, complete, points_along

SPREADS = (1.0, 1.2, 1.45, 1.75, 2.1, 2.6, 3.2)
_OUTWARD = {LEFT: (-1, 0), RIGHT: (1, 0), TOP: (0, 1), BOTTOM: (0, -1)}
_TURN = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_RING = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def lay_out_at(graph: Graph, sizes: np.ndarray, positions: np.ndarray) -> Placement:
    """The smallest scale without a clash, or else the one with fewest. NaN is no position."""
    positions = _filled_in(graph, positions - np.nanmean(positions, axis=0))
    pitch = 2 * np.max([node.radii for node in graph.nodes], axis=0) + LABEL_ROOM
    nearest = min(np.linalg.norm((a - b) / pitch) for a, b in combinations(positions, 2))
    tried = []
    for spread in SPREADS:
        centres = positions * (spread / nearest)
        side_of, overlaps = _free_sides(graph, centres)
        placed = complete(graph, side_of, centres, sizes)
        tried.append(replace(placed, clashes=placed.clashes + overlaps))
        if not tried[-1].clashes:
            break
    return min(tried, key=lambda each: each.clashes)


def _filled_in(graph: Graph, positions: np.ndarray) -> np.ndarray:
    """A node with no position goes beside its target, and leaves the indicators the best side."""
    ends = np.array([(edge.source, edge.target) for edge in graph.edges])
    for at in np.flatnonzero(np.isnan(positions[:, 0])):
        reach = 0.7 * np.nanmedian(np.linalg.norm(np.diff(positions[ends], axis=1), axis=-1))
        target = positions[ends[ends[:, 0] == at][0, 1]]
        taken = np.vstack([positions, positions[ends].mean(axis=1)])
        side = _roomiest(target + reach * np.array(list(_OUTWARD.values())), taken)
        positions[at] = _roomiest(target + reach * _RING, np.vstack([taken, side]))
    return positions


def _roomiest(spots: np.ndarray, taken: np.ndarray) -> np.ndarray:
    room = np.nanmin(np.linalg.norm(spots[:, None] - taken, axis=-1), axis=1)
    return spots[room.round(9).argmax()]


def _free_sides(graph: Graph, centres: np.ndarray) -> tuple[dict[int, int], int]:
    """For each block, the side that covers least and faces outward; and how many cover anything."""
    widest, side_of, overlaps = max(node.radii[0] for node in graph.nodes), {}, 0
    taken = [points_along(centres[edge.source], centres[edge.target]) for edge in graph.edges]
    taken += [
        centre + _RING * node.radii for centre, node in zip(centres, graph.nodes, strict=True)
    ]
    for at, node in enumerate(graph.nodes):
        points, trials = np.vstack(taken), []
        for side, way in _OUTWARD.items() if node.indicators else ():
            block = block_at(node, centres[at], side, widest)
            knees = np.array([each.line[1] for each in block])
            corners = np.vstack([knees, knees + np.array([node.block_width * (way[0] or 1), 0])])
            low, high = corners.min(axis=0) - ROW / 2, corners.max(axis=0) + ROW / 2
            covered = int(((points > low) & (points < high)).all(axis=1).sum())
            trials.append((covered, -centres[at] @ way, side, low, high))
        no_block = (0, 0, TOP, centres[at], centres[at])
        covered, _, side_of[at], low, high = min(trials, default=no_block)
        grid = np.mgrid[low[0] : high[0] : ROW / 2, low[1] : high[1] : ROW / 2]
        taken.append(grid.reshape(2, -1).T)
        overlaps += covered > 0
    return side_of, overlaps
