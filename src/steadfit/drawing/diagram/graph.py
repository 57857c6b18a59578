"""A diagram's content, and what the layout knows of it: sizes in points, and what joins what."""

from dataclasses import dataclass

import numpy as np

ROW = 12.5
"""The distance between two indicators in a block."""
FAN = 20.0
"""The room between a construct and the place where its indicators' arrows turn level."""


@dataclass(frozen=True)
class Node:
    """`radii` are half its width and height. Its block of indicators is `block_width` wide."""

    radii: tuple[float, float]
    boxed: bool = False
    indicators: int = 0
    block_width: float = 0.0
    free: bool = False
    """Has no place of its own in the flow from left to right, as an interaction has none."""

    @property
    def block_height(self) -> float:
        return self.indicators * ROW

    def holds(self, offsets: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Whether each point, measured from the centre, is inside the outline."""
        scaled = offsets / np.add(self.radii, margin)
        return np.linalg.norm(scaled, np.inf if self.boxed else 2, axis=-1) < 1


@dataclass(frozen=True)
class Edge:
    source: int
    target: int
    structural: bool = True
    """False from a higher-order construct to a component, which may point any way."""


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


@dataclass(frozen=True)
class Arrow:
    """Between two constructs, or between a construct (the source) and its indicator."""

    source: str
    target: str
    label: str
    dashed: bool = False
    structural: bool = True


@dataclass(frozen=True)
class Shape:
    """`kind` sets its fill. The indicators of a `formative` construct point at it."""

    name: str
    title: str
    kind: str
    detail: str = ""
    indicators: tuple[Arrow, ...] = ()
    formative: bool = False
