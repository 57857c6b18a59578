"""Indirect, total and conditional effects, from path coefficients with leading batch axes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import Any

import numpy as np

from steadfit.pathmodel.design import Design, Edge
from steadfit.pathmodel.fitting import Estimates, Fitter

MOST_ROUTES = 1000
MODERATOR_LEVELS = (-1, 0, 1)

Held = dict[int, np.ndarray]
"""Moderators at some levels, in SDs. Any other is at its mean."""


@dataclass(frozen=True, eq=False)
class Effects:
    """The effects that a model's written paths imply.

    A route is two or more consecutive paths, as positions among `edges`; there are none past
    `MOST_ROUTES`. `reached` pairs are joined by any paths, and `mediated` ones by a route.
    `two_valued` has such a moderator's values, the lower score's first.
    """

    design: Design
    routes: list[tuple[int, ...]]
    reached: list[Edge]
    mediated: list[Edge]
    two_valued: dict[int, np.ndarray]

    @classmethod
    def of(cls, fitter: Fitter) -> "Effects":
        design, two_valued = fitter.design, {}
        for moderator in {k for parts in design.products for k in parts}:
            if (seen := fitter.two_values(moderator)) is not None:
                two_valued[moderator] = seen * design.signs[design.item_blocks[moderator]] + 0
        edges = design.written_edges
        routes = list(islice(_routes(edges), MOST_ROUTES + 1))
        direct = _matrix(edges, len(design.regressors), np.ones(len(edges)))
        indirect = _indirect(direct)
        return cls(
            design,
            routes if len(routes) <= MOST_ROUTES else [],
            [(j, k) for j, k in np.argwhere(direct + indirect).tolist()],
            [(j, k) for j, k in np.argwhere(indirect).tolist()],
            two_valued,
        )

    @property
    def edges(self) -> list[Edge]:
        return self.design.written_edges

    def slopes(self, ways: int) -> list[tuple[int, ...]]:
        """(source, its moderators, target) for each interaction of so many constructs."""
        terms = ((*self.design.parts(source), target) for source, target in self.edges)
        return [each for each in terms if len(each) == ways + 1]

    @cached_property
    def moderated(self) -> list[tuple[tuple[int, ...], int]]:
        """Each route with each construct beside it that moderates one of its paths."""
        pairs, found = self.slopes(2), []
        for route in self.routes if pairs else ():
            steps = [self.edges[at] for at in route]
            moderators = [w for x, w, y in pairs if (x, y) in steps]
            moderators += [w for w, x, y in pairs if (x, y) in steps[1:]]
            on_route = {k for source, _ in steps for k in self.design.parts(source)}
            if steps[0][0] < len(self.design.constructs):
                found += [(route, w) for w in dict.fromkeys(moderators) if w not in on_route]
        return found

    def statistic(self, estimates: Estimates) -> dict[str, np.ndarray]:
        return self.values(estimates.paths, estimates.ends)

    def resting_on(self, paths: np.ndarray) -> dict[str, np.ndarray]:
        """Given some of the paths as a mask, the same for every kind of effect."""
        if not paths.any():
            return {}
        marks = 1 + np.sqrt(np.arange(len(paths)))
        ends = np.outer([1, 2], np.ones(len(self.design.constructs)))
        whole, rest = self.values(marks, ends), self.values(marks * ~paths, ends)
        found = {name: ~np.isclose(whole[name], rest[name]) for name in whole}
        return found | {"paths": paths}

    def levels(self, moderator: int, ends: np.ndarray) -> list[np.ndarray]:
        """In SDs: a two-valued moderator's values, or else its mean and one SD either side."""
        if moderator in self.two_valued:
            return list(np.moveaxis(np.sort(ends[..., moderator], axis=-1), -1, 0))
        return [np.array(level) for level in MODERATOR_LEVELS]

    def conditions(self, moderators: Sequence[int], ends: np.ndarray) -> list[Held]:
        """One moderator at each level, or two at their outer ones. A dummy's fellows are at 0."""
        column = [self.design.model.dummies.get(name) for name in self.design.constructs]
        columns = {column[k] for k in moderators} - {None}
        fellows = {k: self.levels(k, ends)[0] for k in self.two_valued if column[k] in columns}
        levels = [self.levels(k, ends) for k in moderators]
        levels = levels if len(levels) == 1 else [[each[0], each[-1]] for each in levels]
        return [fellows | dict(zip(moderators, each, strict=True)) for each in product(*levels)]

    def values(self, paths: np.ndarray, ends: np.ndarray) -> dict[str, np.ndarray]:
        """A route's effect is the product of its paths; with B their matrix, all are B² + B³ + …"""
        direct = _matrix(self.edges, len(self.design.regressors), paths[..., : len(self.edges)])
        indirect = _indirect(direct)
        columns: dict[str, list[Any]] = {
            "indirect_effects": [paths[..., route].prod(axis=-1) for route in self.routes],
            "mediation": [indirect[..., j, k] for j, k in self.mediated],
            "total_effects": [direct[..., j, k] + indirect[..., j, k] for j, k in self.reached],
            "conditional_effects": [],
            "moderated_mediation": [],
        }
        for name, ways in (("simple_slopes", 2), ("three_way_slopes", 3)):
            columns[name] = [
                self._slope(paths, x, y, held)
                for x, *moderators, y in self.slopes(ways)
                for held in self.conditions(moderators, ends)
            ]
        for route, w in self.moderated:
            conditions = self.conditions([w], ends)
            at_levels = [
                math.prod(self._slope(paths, *self.edges[at], held) for at in route)
                for held in conditions
            ]
            columns["conditional_effects"] += at_levels
            span = conditions[-1][w] - conditions[0][w]
            columns["moderated_mediation"].append((at_levels[-1] - at_levels[0]) / span)
        return {name: np.stack(each, axis=-1) for name, each in columns.items() if each}

    def _slope(self, paths: np.ndarray, x: int, y: int, held: Held) -> Any:
        """∂y/∂x: β_x + w β_x:w + wz β_x:w:z, and 2x β_x:x for a square."""
        slope = 0
        for at, source in zip(*self.design.equations[y], strict=True):
            if times := (others := list(self.design.parts(source))).count(x):
                others.remove(x)
                slope += times * math.prod(held.get(k, 0) for k in others) * paths[..., at]
        return slope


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
