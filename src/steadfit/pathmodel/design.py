"""A model as positions and masks, which is how the mathematics takes it.

The *variables* are the items, followed under the two-stage approach by the components' scores.
The *regressors* are the constructs, followed by the interactions.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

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

    `factors` names the constructs that are corrected for measurement error: `by_pls` in consistent
    PLS, and else each from its own block or its given `reliability`. The two ridge mappings give
    the penalty on a mode B construct's block, and on the equation of a target.
    """

    model: Model
    approach: str | None
    factors: tuple[str, ...] = ()
    by_pls: bool = False
    reliability: dict[int, float] = field(default_factory=dict)
    reversed: tuple[str, ...] = ()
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
    def first_order(self) -> list[int]:
        return [k for k, parts in enumerate(self.components) if not parts]

    @property
    def by_blocks(self) -> bool:
        """Whether it has the default correction."""
        return bool(self.factors) and not self.by_pls

    @cached_property
    def reflective_blocks(self) -> dict[int, list[int]]:
        """The mode A blocks of several items, by construct."""
        blocks = {k: self.blocks[k] for k in self.first_order if not self.mode_b[k]}
        return {k: block for k, block in blocks.items() if len(block) > 1}

    @cached_property
    def linked(self) -> list[int]:
        """The constructs at either end of a written path."""
        ends = {k for edge in self.written_edges for k in edge}
        return [k for k in range(len(self.constructs)) if k in ends]

    @cached_property
    def written_targets(self) -> set[int]:
        """Any other equation only joins a second-order construct and its components."""
        return {target for _, target in self.written_edges}

    @cached_property
    def signs(self) -> np.ndarray:
        """−1 for a reversed item, and 1 for any other."""
        return np.array([-1.0 if item in self.reversed else 1.0 for item in self.items])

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
    def unit_weights(self) -> np.ndarray:
        return np.array([each.unit_weights for each in self.model.constructs.values()])

    @cached_property
    def unlinked(self) -> list[int]:
        """The constructs that are in no path, and are no component."""
        parts = {k for each in self.components for k in each}
        return [k for k in range(len(self.constructs)) if k not in parts and k not in self.linked]

    @cached_property
    def measured(self) -> list[int]:
        """All the constructs but the controls."""
        return [k for k, name in enumerate(self.constructs) if name not in self.model.controls]

    @cached_property
    def asked(self) -> list[int]:
        """The first-order constructs that are not a plain column."""
        return [k for k in self.first_order if self.constructs[k] not in self.model.plain_columns]

    @cached_property
    def regressed(self) -> np.ndarray:
        """Which blocks get regression weights. With no path, any start would solve mode B."""
        alone = np.isin(np.arange(len(self.mode_b)), self.unlinked)
        return self.mode_b & ~alone & ~self.unit_weights

    @cached_property
    def corrected(self) -> np.ndarray:
        return np.array([name in self.factors for name in self.constructs])

    @cached_property
    def products(self) -> list[tuple[int, ...]]:
        """The two or three constructs of each interaction."""
        return [tuple(map(self.constructs.index, x)) for x in self.model.interactions.values()]

    def parts(self, regressor: int) -> tuple[int, ...]:
        """The constructs of an interaction, or a construct alone."""
        K = len(self.constructs)
        return self.products[regressor - K] if regressor >= K else (regressor,)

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

    def joining(self, whole: int) -> list[int]:
        """The positions among `edges` of the paths that join a construct to its components."""
        places = range(len(self.written_edges), len(self.edges))
        return [at for at in places if whole in self.edges[at]]

    @cached_property
    def distinct_pairs(self) -> list[Edge]:
        """The pairs of mode A constructs of which neither contains the other or is a control."""
        reflective = [k for k in self.measured if not self.mode_b[k]]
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

    @cached_property
    def corrected_stages(self) -> list[Stage]:
        """The iterations of a corrected fit: on the items, and then on first-order scores.

        Consistent PLS joins every pair in the first, as a weak link gives unstable reliabilities.
        """
        first, everyone = self.stages[0], range(len(self.constructs))
        if self.by_pls and self.second_order:
            first = self._stage(self.first_order, list(combinations(self.first_order, 2)))
        edges = [edge for edge in self.edges if edge[0] in everyone]
        scores = [parts or [k] for k, parts in enumerate(self.components)]
        return [first, self._stage(self.stages[-1].members, edges, scores)]

    def _stage(
        self, members: list[int], edges: list[Edge], blocks: list[list[int]] | None = None
    ) -> Stage:
        place = {k: j for j, k in enumerate(members)}
        paths = np.zeros((len(members), len(members)), bool)
        for source, target in edges:
            paths[place[source], place[target]] = True
        ridge = self.block_ridge
        structure = Structure(
            blocks=tuple(tuple((blocks or self.blocks)[k]) for k in members),
            paths=paths,
            mode_b=tuple(bool(self.regressed[k]) for k in members),
            components=tuple(
                tuple(place[j] for j in self.components[k] if j in place) for k in members
            ),
            ridge=tuple(ridge.get(k, 0.0) for k in members) if ridge else (),
            fixed=tuple(bool(self.unit_weights[k]) for k in members),
        )
        return Stage(members, structure)

    def _positions(self, pairs: list[tuple[str, str]]) -> list[Edge]:
        return [(self.regressors.index(a), self.regressors.index(b)) for a, b in pairs]
