"""Constructs stand on the four sides of a frame, with their indicators outside and paths inside.

So no path can meet an indicator. A construct without indicators may also stand in the middle. A
local search picks the sides and the order: few crossings, room for labels, arrows that point to
the right, and a figure that fits a page.
"""

import functools
import itertools
import random
from collections.abc import Iterator

import numpy as np

from steadfit.drawing.diagram.graph import FAN, Graph

LEFT, RIGHT, TOP, BOTTOM, MIDDLE = range(5)
Sides = tuple[tuple[int, ...], ...]
"""The nodes on each side, from the top or from the left."""

PAGE = np.array([500.0, 680.0])
LABEL_ROOM = 48.0
"""Between two joined nodes, for the arrow's label."""
STARTS, MOST_TRIALS, MOST_PAIRS = 6, 160, 6e6


class Frame:
    def __init__(self, graph: Graph) -> None:
        self.nodes = graph.nodes
        ends = np.array([(edge.source, edge.target) for edge in graph.edges], int).reshape(-1, 2)
        self.source, self.target = ends.T
        self.structural = np.array([edge.structural for edge in graph.edges], bool)
        self.joined = {frozenset(pair) for pair in ends.tolist()}
        self.radii = np.array([node.radii for node in self.nodes])
        self.widest, self.tallest = self.radii.max(axis=0).tolist()
        self.touches = (ends[:, :, None] == np.arange(len(self.nodes))).any(axis=1)
        self.apart = ~(self.touches @ self.touches.T)
        flow = ends[self.structural] if self.structural.any() else ends
        self.home = [
            None
            if node.free or (place in flow[:, 0]) == (place in flow[:, 1])
            else (LEFT if place in flow[:, 0] else RIGHT)
            for place, node in enumerate(self.nodes)
        ]

    def place(self, sides: Sides, spread: float = 1.0) -> tuple[np.ndarray, tuple[float, float]]:
        """Each node's centre, and about the size of the whole figure."""
        nodes = self.nodes
        columns = [self._column(sides[side], spread) for side in (LEFT, RIGHT)]
        reach = max(column[0] if column else 0 for column in columns)
        rim = max(reach + 20, (2 * self.tallest + (40 if sides[MIDDLE] else 20)) * spread)
        blocks = [max([nodes[at].block_width for at in side], default=0) for side in sides]
        margins = sum(self.widest + (block and block + FAN) for block in blocks[:TOP])
        pitch = 2 * self.widest + LABEL_ROOM
        width = spread * max(
            min(PAGE[0] - 32 - margins, 1.3 * pitch * (1 + max(map(len, sides[TOP:])))),
            1.3 * pitch,
            *((len(sides[at]) + 1) * max(pitch, blocks[at] + 10) for at in (TOP, BOTTOM, MIDDLE)),
        )
        centres = [(0.0, 0.0)] * len(nodes)
        for side, column in zip((LEFT, RIGHT), columns, strict=True):
            stretch = (
                max(1, 0.55 * max(reach, rim * any(sides[TOP:])) / column[0]) if column[1:] else 1
            )
            for at, y in zip(sides[side], column, strict=True):
                centres[at] = (width * side, y * stretch)
        for side, y in ((TOP, rim), (BOTTOM, -rim), (MIDDLE, 0.0)):
            for rank, at in enumerate(sides[side], 1):
                centres[at] = (width * rank / (len(sides[side]) + 1), y)
        height = (
            2 * reach
            + 2 * self.tallest
            + sum(
                max([nodes[at].block_height for at in sides[side]], default=-14) + 14
                for side in (TOP, BOTTOM)
            )
        )
        return np.array(centres), (width + margins, height)

    def _column(self, column: tuple[int, ...], spread: float) -> list[float]:
        """The heights of the nodes on one side, centred on zero."""
        depths = [0.0] * bool(column)
        for pair in itertools.pairwise(column):
            upper, lower = (self.nodes[at] for at in pair)
            gap = LABEL_ROOM - 10 if frozenset(pair) in self.joined else 24
            blocks = (upper.block_height + lower.block_height) / 2 + 10
            depths.append(depths[-1] + max(blocks, (2 * self.tallest + gap) * spread))
        return [depths[-1] / 2 - depth for depth in depths]

    def costs(self, trials: list[Sides]) -> np.ndarray:
        """How badly each arrangement would read."""
        placed, sizes = map(np.array, zip(*map(self.place, trials), strict=True))
        centres = placed[..., 0] + 1j * placed[..., 1]
        start, run = centres[:, self.source], centres[:, self.target] - centres[:, self.source]

        clearance = _distances(centres, start, run, self.radii[:, 0] + 9, self.radii[:, 1] + 9)
        through_nodes = ((clearance < 1) & ~self.touches.T).sum(axis=(1, 2))

        def side_of(points: np.ndarray) -> np.ndarray:
            return ((points[:, :, None] - start[:, None]) * run[:, None].conj()).imag

        straddles = side_of(start) * side_of(start + run) < 0
        crossings = (straddles & straddles.swapaxes(1, 2) & self.apart).sum(axis=(1, 2)) / 2
        others = np.where(np.eye(len(self.source)), np.inf, 0)
        room = np.max(
            [
                (_distances(start + share * run, start, run, 21, 8) + others).min(2, initial=2)
                for share in (0.35, 0.5, 0.65)
            ],
            axis=0,
        )
        backward = np.where(run.real < -1, 6.0, (run.real < 1) * (0.8 + 0.2 * (run.imag > 0)))
        return (
            6 * through_nodes
            + 0.6 * crossings
            + 1.5 * np.maximum(0, 1 - room).sum(axis=1)
            + backward @ np.where(self.structural, 1, 0.08)
            + np.abs(run).sum(axis=1) / 700
            + 12 * np.maximum(1, (sizes / PAGE).max(axis=1))
            + [self._untidiness(sides) for sides in trials]
        )

    def _untidiness(self, sides: Sides) -> float:
        """Causes belong on the left, outcomes on the right, and each side in the order written."""
        cost = 5.0 * sum(not side for side in sides[:TOP])
        for side, members in enumerate(sides):
            for at in members:
                cost += 1.5 * (self.home[at] not in (None, side))
                cost += 0.1 * self.nodes[at].indicators * (side >= TOP)
            cost += 0.25 * sum(a > b for a, b in itertools.combinations(members, 2))
        return cost + 0.2 * abs(len(sides[TOP]) - len(sides[BOTTOM])) + 0.01 * len(sides[BOTTOM])

    def neighbours(self, sides: Sides) -> Iterator[Sides]:
        """One node moved, or two swapped."""
        for at, node in enumerate(self.nodes):
            rest = [tuple(other for other in side if other != at) for side in sides]
            for side, members in enumerate(rest[: MIDDLE if node.indicators else None]):
                for slot in range(len(members) + 1):
                    yield (*rest[:side], (*members[:slot], at, *members[slot:]), *rest[side + 1 :])
        for a, b in itertools.combinations(range(len(self.nodes)), 2):
            swap = {a: b, b: a}
            swapped = tuple(tuple(swap.get(at, at) for at in side) for side in sides)
            if not any(self.nodes[at].indicators for at in swapped[MIDDLE]):
                yield swapped


def _distances(
    points: np.ndarray,
    start: np.ndarray,
    run: np.ndarray,
    across: np.ndarray | float,
    up: np.ndarray | float,
) -> np.ndarray:
    """[trial, point, segment]: the distance, in units of an ellipse about each point."""

    def scaled(z: np.ndarray) -> np.ndarray:
        return z.real / np.reshape(across, (-1, 1)) + 1j * (z.imag / np.reshape(up, (-1, 1)))

    offset, along = scaled(points[:, :, None] - start[:, None]), scaled(run[:, None])
    return np.abs(offset - np.clip((offset / along).real, 0, 1) * along)


@functools.lru_cache(maxsize=8)
def arrange(graph: Graph) -> Sides:
    """The best of a few descents. A large model gets fewer steps, so that it is still quick."""
    frame, chance = Frame(graph), random.Random(0)
    budget = MOST_PAIRS / (MOST_TRIALS * (len(graph.edges) + len(graph.nodes)) ** 2) * 4
    found = []
    for attempt in range(STARTS):
        side_of = [
            chance.choice((TOP, BOTTOM, RIGHT) if attempt else (TOP, BOTTOM))
            if home is None
            else home
            for home in frame.home
        ]
        order = chance.sample(range(len(side_of)), len(side_of)) if attempt else range(len(side_of))
        sides: Sides = tuple(tuple(at for at in order if side_of[at] == side) for side in range(5))
        while True:
            trials = list(dict.fromkeys(frame.neighbours(sides)))
            trials = [sides, *chance.sample(trials, min(len(trials), MOST_TRIALS))]
            costs = frame.costs(trials).round(6)
            best, budget = int(costs.argmin()), budget - 1
            sides = trials[best]
            if best == 0 or budget < -10:
                break
        found.append((costs[best], sides))
        if budget < 0:
            break
    return min(found)[1]
