"""Indirect, total and conditional effects, from path coefficients with leading batch axes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from steadfit.pathmodel.design import Edge
from steadfit.pathmodel.fitting import Estimates, Fitter

MOST_ROUTES = 1000
MODERATOR_LEVELS = (-1, 0, 1)


@dataclass(frozen=True, eq=False)
class Effects:
    """The effects that a model's written paths imply.

    A route is two or more consecutive paths, as positions among `edges`; there are none past
    `MOST_ROUTES`. `reached` pairs are joined by any paths, and `mediated` ones by a route. A slope
    is (source, moderator, target, the interaction's position). `two_valued` has such a moderator's
    values, the lower score's first.
    """

    edges: list[Edge]
    size: int
    routes: list[tuple[int, ...]]
    reached: list[Edge]
    mediated: list[Edge]
    slopes: list[tuple[int, int, int, int]]
    two_valued: dict[int, np.ndarray]

    @classmethod
    def of(cls, fitter: Fitter) -> "Effects":
        design, two_valued = fitter.design, {}
        for _, moderator in design.products:
            if (seen := fitter.two_values(moderator)) is not None:
                two_valued[moderator] = seen * design.signs[design.item_blocks[moderator]] + 0
        edges, size, K = design.written_edges, len(design.regressors), len(design.constructs)
        routes = list(islice(_routes(edges), MOST_ROUTES + 1))
        direct = _matrix(edges, size, np.ones(len(edges)))
        indirect = _indirect(direct)
        return cls(
            edges,
            size,
            routes if len(routes) <= MOST_ROUTES else [],
            [(j, k) for j, k in np.argwhere(direct + indirect).tolist()],
            [(j, k) for j, k in np.argwhere(indirect).tolist()],
            [(*design.products[s - K], t, at) for at, (s, t) in enumerate(edges) if s >= K],
            two_valued,
        )

    def statistic(self, estimates: Estimates) -> dict[str, np.ndarray]:
        return self.values(estimates.paths, estimates.ends)

    def resting_on(self, paths: np.ndarray) -> dict[str, np.ndarray]:
        """Given some of the paths as a mask, the same for every kind of effect."""
        if not paths.any():
            return {}
        marks, ends = 1 + np.sqrt(np.arange(len(paths))), np.ones((2, self.size))
        whole, rest = self.values(marks, ends), self.values(marks * ~paths, ends)
        found = {name: whole[name] != rest[name] for name in whole}
        return found | {"paths": paths}

    def levels(self, moderator: int, ends: np.ndarray) -> list[np.ndarray]:
        """In SDs: a two-valued moderator's values, or else its mean and one SD either side."""
        if moderator in self.two_valued:
            return list(np.moveaxis(np.sort(ends[..., moderator], axis=-1), -1, 0))
        return [np.array(level) for level in MODERATOR_LEVELS]

    def values(self, paths: np.ndarray, ends: np.ndarray) -> dict[str, np.ndarray]:
        """A route's effect is the product of its paths; with B their matrix, all are B² + B³ + …

        The slope of x at m SDs of the moderator is β_x + m β_x:m, or β_x + 2m β_x:x for a square.
        """
        direct = _matrix(self.edges, self.size, paths[..., : len(self.edges)])
        indirect = _indirect(direct)
        specific = [paths[..., route].prod(axis=-1) for route in self.routes]
        slopes = [
            direct[..., x, y] + (2 if x == m else 1) * level * paths[..., at]
            for x, m, y, at in self.slopes
            for level in self.levels(m, ends)
        ]
        columns = {
            "indirect_effects": specific,
            "mediation": [indirect[..., j, k] for j, k in self.mediated],
            "total_effects": [direct[..., j, k] + indirect[..., j, k] for j, k in self.reached],
            "simple_slopes": slopes,
        }
        return {name: np.stack(each, axis=-1) for name, each in columns.items() if each}


def _routes(edges: list[Edge], route: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
    if len(route) > 1:
        yield route
    for at, (source, _) in enumerate(edges):
        if not route or source == edges[route[-1]][1]:
            yield from _routes(edges, (*route, at))


def _matrix(edges: list[Edge], size: int, paths: np.ndarray) -> np.ndarray:
    B = np.zeros((*paths.shape[:-1], size, size))
    B[..., [source for source, _ in edges], [target for _, target in edges]] = paths
    return B


def _indirect(B: np.ndarray) -> np.ndarray:
    power, total = B @ B, np.zeros_like(B)
    for _ in range(B.shape[-1]):
        if not (np.abs(power) > 0).any():
            break
        total += power
        power = power @ B
    return total
