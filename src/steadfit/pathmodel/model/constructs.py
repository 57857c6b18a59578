"""A model's constructs and paths."""

from dataclasses import dataclass, replace
from itertools import groupby

from steadfit.pathmodel.model.syntax import written


@dataclass(frozen=True)
class Construct:
    """A block of columns, or for a higher-order construct a block of other constructs."""

    name: str
    indicators: tuple[str, ...]
    mode: str
    higher_order: bool = False


@dataclass(frozen=True)
class Model:
    """`paths` are (source, target). A source may be a key of `interactions`."""

    constructs: dict[str, Construct]
    paths: tuple[tuple[str, str], ...]
    interactions: dict[str, tuple[str, str]]

    @property
    def items(self) -> list[str]:
        """The data's columns that the model uses."""
        blocks = (each for each in self.constructs.values() if not each.higher_order)
        return [item for block in blocks for item in block.indicators]

    @property
    def blocks(self) -> list[list[int]]:
        """The places among `items` of each first-order construct's."""
        places = iter(range(len(self.items)))
        first_order = (each for each in self.constructs.values() if not each.higher_order)
        return [[next(places) for _ in each.indicators] for each in first_order]

    @property
    def components(self) -> dict[str, str]:
        """Each component's higher-order construct."""
        higher = (each for each in self.constructs.values() if each.higher_order)
        return {part: whole.name for whole in higher for part in whole.indicators}

    @property
    def component_paths(self) -> list[tuple[str, str]]:
        """From a higher-order construct to its components, or for mode B the other way."""
        return [
            (whole, part) if self.constructs[whole].mode == "A" else (part, whole)
            for part, whole in self.components.items()
        ]

    def items_of(self, name: str) -> list[str]:
        construct = self.constructs[name]
        if not construct.higher_order:
            return list(construct.indicators)
        return [item for part in construct.indicators for item in self.items_of(part)]

    def without(self, name: str, item: str) -> "Model":
        kept = tuple(each for each in self.constructs[name].indicators if each != item)
        changed = replace(self.constructs[name], indicators=kept)
        return replace(self, constructs=self.constructs | {name: changed})

    def to_text(self) -> str:
        """In lavaan's syntax, which reads back as this model."""
        blocks = list(self.constructs.values())
        while blocks and self._is_plain_column(blocks[-1]):
            blocks.pop()
        lines = [
            f"{written(each.name)} {'=~' if each.mode == 'A' else '<~'} "
            + " + ".join(map(written, each.indicators))
            for each in blocks
        ]
        for target, paths in groupby(self.paths, key=lambda path: path[1]):
            terms = (map(written, self.interactions.get(source, [source])) for source, _ in paths)
            lines.append(f"{written(target)} ~ {' + '.join(map(':'.join, terms))}")
        return "\n".join([*lines, ""])

    def _is_plain_column(self, each: Construct) -> bool:
        """A path that names a column makes such a construct by itself."""
        return each == Construct(each.name, (each.name,), "A") and each.name not in self.components
