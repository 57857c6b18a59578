"""A model as positions and masks, which is how the mathematics takes it.

The *variables* are the items, followed under the two-stage approach by the components' scores.
The *regressors* are the constructs, followed by the interactions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.words import suggestion
from steadfit.pathmodel.engine.structure import Structure
from steadfit.pathmodel.model.constructs import Model

Edge = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Stage:
    """One run of the weight iteration, over the constructs `members`."""

    members: list[int]
    structure: Structure


@dataclass(frozen=True, eq=False)
class Design:
    """`approach` is "repeated", "two-stage", or None without higher-order constructs.

    `factors` names the constructs that consistent PLS corrects. The two ridge mappings give the
    penalty on a mode B construct's block, and on the equation of a target.
    """

    model: Model
    approach: str | None
    factors: tuple[str, ...] = ()
    block_ridge: dict[int, float] | None = None
    equation_ridge: dict[int, float] | None = None

    @cached_property
    def constructs(self) -> list[str]:
        return list(self.model.constructs)

    @cached_property
    def regressors(self) -> list[str]:
        return [*self.constructs, *self.model.interactions]

    @cached_property
    def items(self) -> list[str]:
        return self.model.items

    @cached_property
    def scored(self) -> list[int]:
        """The components whose scores are variables of the second stage."""
        parts = self.model.components if self.approach == "two-stage" else ()
        return [self.constructs.index(part) for part in parts]

    @cached_property
    def variables(self) -> list[str]:
        return [*self.items, *(self.constructs[k] for k in self.scored)]

    @cached_property
    def item_blocks(self) -> list[list[int]]:
        place = {item: j for j, item in enumerate(self.items)}
        return [[place[item] for item in self.model.items_of(name)] for name in self.constructs]

    @cached_property
    def blocks(self) -> list[list[int]]:
        """Each construct's variables."""
        blocks = list(self.item_blocks)
        for k in self.second_order if self.scored else ():
            blocks[k] = [len(self.items) + self.scored.index(part) for part in self.components[k]]
        return blocks

    @cached_property
    def components(self) -> list[list[int]]:
        """Each construct's components."""
        return [
            [self.constructs.index(part) for part in each.indicators if each.higher_order]
            for each in self.model.constructs.values()
        ]

    @cached_property
    def second_order(self) -> list[int]:
        return [k for k, parts in enumerate(self.components) if parts]

    @cached_property
    def entries(self) -> tuple[np.ndarray, np.ndarray]:
        """The variable and the construct of each loading or weight, block after block."""
        sizes = list(map(len, self.blocks))
        return np.concatenate(self.blocks), np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def membership(self) -> np.ndarray:
        """Variables × constructs, 1 inside a block."""
        inside = np.zeros((len(self.variables), len(self.constructs)))
        inside[self.entries] = 1
        return inside

    @cached_property
    def mode_b(self) -> np.ndarray:
        return np.array([each.mode == "B" for each in self.model.constructs.values()])

    @cached_property
    def regressed(self) -> np.ndarray:
        """Which blocks get regression weights: mode B, except repeated indicators with no path.

        Those reproduce any sum of their components exactly, so every start would be a solution.
        """
        linked = {k for edge in self.written_edges for k in edge}
        closed = [k for k in self.second_order if k not in linked]
        return self.mode_b & ~np.isin(np.arange(len(self.mode_b)), closed)

    @cached_property
    def corrected(self) -> np.ndarray:
        return np.array([name in self.factors for name in self.constructs])

    @cached_property
    def products(self) -> list[Edge]:
        """The two constructs of each interaction."""
        return self._positions(list(self.model.interactions.values()))

    @cached_property
    def written_edges(self) -> list[Edge]:
        return self._positions(list(self.model.paths))

    @cached_property
    def edges(self) -> list[Edge]:
        """(regressor, target) of each path: those written, then those that join components."""
        joining = self.model.component_paths if self.approach == "repeated" else []
        return self.written_edges + self._positions(joining)

    @cached_property
    def equations(self) -> dict[int, tuple[list[int], list[int]]]:
        """For each target: the positions of its paths among `edges`, and their regressors."""
        equations: dict[int, tuple[list[int], list[int]]] = {}
        for place, (source, target) in enumerate(self.edges):
            places, sources = equations.setdefault(target, ([], []))
            places.append(place)
            sources.append(source)
        return equations

    @cached_property
    def distinct_pairs(self) -> list[Edge]:
        """The pairs of mode A constructs of which neither contains the other."""
        reflective = np.flatnonzero(~self.mode_b).tolist()
        return [
            (j, k)
            for j in reflective
            for k in reflective
            if j < k and j not in self.components[k] and k not in self.components[j]
        ]

    @cached_property
    def stages(self) -> list[Stage]:
        """One stage, or two: first with each higher-order construct's components in its place."""
        everyone = range(len(self.constructs))
        edges = [edge for edge in self.edges if edge[0] in everyone]
        if not self.scored:
            return [self._stage(list(everyone), edges)]
        spread = [
            (j, k)
            for s, t in edges
            for j in self.components[s] or [s]
            for k in self.components[t] or [t]
        ]
        return [
            self._stage([k for k in everyone if k not in self.second_order], spread),
            self._stage([k for k in everyone if k not in self.scored], edges),
        ]

    def _stage(self, members: list[int], edges: list[Edge]) -> Stage:
        place = {k: j for j, k in enumerate(members)}
        paths = np.zeros((len(members), len(members)), bool)
        for source, target in edges:
            paths[place[source], place[target]] = True
        ridge = self.block_ridge
        structure = Structure(
            blocks=tuple(tuple(self.blocks[k]) for k in members),
            paths=paths,
            mode_b=tuple(bool(self.regressed[k]) for k in members),
            components=tuple(
                tuple(place[j] for j in self.components[k] if j in place) for k in members
            ),
            ridge=tuple(ridge.get(k, 0.0) for k in members) if ridge else (),
        )
        return Stage(members, structure)

    def _positions(self, pairs: list[tuple[str, str]]) -> list[Edge]:
        return [(self.regressors.index(a), self.regressors.index(b)) for a, b in pairs]


def lay_out(model: Model, higher_order: str, consistent: Sequence[str] | bool) -> Design:
    return Design(model, _approach(model, higher_order), _factors(model, consistent))


def _approach(model: Model, asked: str) -> str | None:
    second_order = list(dict.fromkeys(model.components.values()))
    if not second_order:
        return None
    linked = {name for path in model.paths for name in path}
    obstacles = [
        f"the component '{part}' has a path" for part in model.components if part in linked
    ]
    obstacles += [f"'{whole}' has no path" for whole in second_order if whole not in linked]
    if asked == "two-stage" and obstacles:
        raise InputError(
            "The two-stage approach needs paths for each second-order construct and none for its "
            f"components, but {obstacles[0]}. Change the paths, or use `higher_order='repeated'`."
        )
    if asked != "repeated" and not obstacles:
        return "two-stage"
    for source, target in model.paths:
        if target in second_order and model.constructs[target].mode == "B":
            raise InputError(
                f"With repeated indicators, the components of '{target}' explain all of it, so the "
                f"path from '{source}' would be near 0 whatever the data. Lead that path to the "
                "components, or use the two-stage approach, in which components have no paths."
            )
    return "repeated"


def _factors(model: Model, consistent: Sequence[str] | bool) -> tuple[str, ...]:
    if not consistent:
        return ()
    if model.components or model.interactions:
        raise InputError(
            "Consistent PLS corrects neither second-order constructs nor interactions. Fit this "
            "model without it."
        )
    reflective = [name for name, each in model.constructs.items() if each.mode == "A"]
    named = tuple(reflective) if isinstance(consistent, bool) else tuple(consistent)
    for name in named:
        if name not in reflective:
            raise InputError(
                f"`consistent` names '{name}', which is no '=~' construct. "
                + suggestion(name, reflective)
            )
    return named
