"""A path model as positions and flags."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np

from steadfit.pathmodel.options import Scheme

SCHEMES = get_args(Scheme)


class Packed(NamedTuple):
    """A structure as the kernels take it. Block k is items[bounds[k]:bounds[k + 1]]."""

    items: np.ndarray
    bounds: np.ndarray
    paths: np.ndarray
    mode_b: np.ndarray
    ridge: np.ndarray
    fixed: np.ndarray


@dataclass(frozen=True, eq=False)
class Structure:
    """Which items make each construct, and which constructs explain which.

    An item may be in several blocks. `components` lists the constructs that a higher-order
    construct is made of, and only sets its sign. `ridge` is added to the diagonal of a mode B
    block's correlation matrix. A `fixed` block keeps its starting weights. An empty tuple means
    none, for every construct.
    """

    blocks: tuple[tuple[int, ...], ...]
    paths: np.ndarray
    mode_b: tuple[bool, ...] = ()
    components: tuple[tuple[int, ...], ...] = ()
    ridge: tuple[float, ...] = ()
    fixed: tuple[bool, ...] = ()

    def membership(self, items: int) -> np.ndarray:
        """(items, constructs): whether the item is in the construct's block."""
        member = np.zeros((items, len(self.blocks)), bool)
        for k, block in enumerate(self.blocks):
            member[list(block), k] = True
        return member

    @cached_property
    def packed(self) -> Packed:
        none = np.zeros(len(self.blocks))
        return Packed(
            items=np.array([item for block in self.blocks for item in block], np.int64),
            bounds=np.cumsum([0, *map(len, self.blocks)], dtype=np.int64),
            paths=np.array(self.paths, bool, order="C"),
            mode_b=np.array(self.mode_b if len(self.mode_b) else none, bool),
            ridge=np.array(self.ridge if len(self.ridge) else none, float),
            fixed=np.array(self.fixed if len(self.fixed) else none, bool),
        )

    def lower_order_first(self) -> list[int]:
        """The constructs, each after those that it is made of."""

        def order(k: int) -> int:
            return 1 + max(map(order, self.parts(k)), default=0)

        return sorted(range(len(self.blocks)), key=order)

    def parts(self, construct: int) -> tuple[int, ...]:
        return self.components[construct] if self.components else ()
