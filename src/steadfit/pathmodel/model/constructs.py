"""A model's constructs and paths."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, product
from typing import NamedTuple

from steadfit.pathmodel.model.syntax import written

Path = tuple[str, str]
"""(source, target)."""


@dataclass(frozen=True)
class Construct:
    """A block of columns, or for a higher-order construct a block of other constructs."""

    name: str
    indicators: tuple[str, ...]
    mode: str
    higher_order: bool = False
    unit_weights: bool = False

    @property
    def is_column(self) -> bool:
        """A path that names a column makes such a construct by itself."""
        return self == Construct(self.name, (self.name,), "A")


class Hypothesis(NamedTuple):
    """`sign` is that which is expected, or 0 for either."""

    label: str
    sign: int = 0


@dataclass(frozen=True)
class Model:
    """A path's source may be a key of `interactions`. `dummies` gives each one's column."""

    constructs: dict[str, Construct]
    paths: tuple[Path, ...]
    interactions: dict[str, tuple[str, ...]]
    labelled: dict[Path, Hypothesis] = field(default_factory=dict)
    dummies: dict[str, str] = field(default_factory=dict)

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

    @cached_property
    def plain_columns(self) -> list[str]:
        """The constructs that are a column named in a path."""
        parts = self.components
        return [name for name, x in self.constructs.items() if x.is_column and name not in parts]

    @cached_property
    def controls(self) -> list[str]:
        """Plain columns that are only ever an unlabelled cause, beside one of more interest."""
        plain, studied = set(self.plain_columns), {source for source, _ in self.labelled}
        studied |= {target for _, target in self.paths}
        studied |= {part for parts in self.interactions.values() for part in parts}
        explained = {t for source, t in self.paths if source in studied or source not in plain}
        only_cause = {source for source, target in self.paths if target not in explained}
        left = plain - studied - (set() if self.labelled else only_cause)
        return [source for source in dict(self.paths) if source in left]

    @cached_property
    def hypotheses(self) -> dict[Path, Hypothesis]:
        """The labelled paths. Without labels, every path but a control's, numbered in order."""
        studied = (path for path in self.paths if path[0] not in self.controls)
        return self.labelled or {x: Hypothesis(f"H{at}") for at, x in enumerate(studied, 1)}

    def with_dummies(self, column: str, names: Sequence[str]) -> "Model":
        """These columns in place of a plain one, in its paths and its interactions."""

        def spread(name: str) -> Sequence[str]:
            return names if name == column else [name]

        def terms(source: str) -> list[tuple[str, ...]]:
            return list(product(*map(spread, self.interactions.get(source, [source]))))

        constructs = {
            name: Construct(name, (name,), "A") if old == column else each
            for old, each in self.constructs.items()
            for name in spread(old)
        }
        origins = {
            (":".join(parts), name): (source, target)
            for source, target in self.paths
            for parts in terms(source)
            for name in spread(target)
        }
        return Model(
            constructs,
            tuple(origins),
            {":".join(parts): parts for name in self.interactions for parts in terms(name)},
            {new: self.labelled[old] for new, old in origins.items() if old in self.labelled},
            self.dummies | dict.fromkeys(names, column),
        )

    def to_text(self) -> str:
        """In lavaan's syntax, which reads back as this model."""
        blocks = [each for each in self.constructs.values() if each.name not in self.dummies]
        implied = set(self.plain_columns) & {name for path in self.paths for name in path}
        while blocks and blocks[-1].name in implied:
            blocks.pop()
        lines = [
            f"{written(each.name)} {'=~' if each.mode == 'A' else '<~'} "
            + " + ".join(("1*" if each.unit_weights else "") + written(x) for x in each.indicators)
            for each in blocks
        ]
        for target, paths in groupby(self.paths, key=lambda path: path[1]):
            terms = dict.fromkeys(map(self._term, paths))
            lines.append(f"{self._as_named(target)} ~ {' + '.join(terms)}")
        for label, sign in dict.fromkeys(self.labelled.values()):
            if sign:
                lines.append(f"{written(label)} {'>' if sign > 0 else '<'} 0")
        return "\n".join([*lines, ""])

    def _term(self, path: Path) -> str:
        names = ":".join(map(self._as_named, self.interactions.get(path[0], path[:1])))
        return f"{written(self.labelled[path].label)}*{names}" if path in self.labelled else names

    def _as_named(self, name: str) -> str:
        return written(self.dummies.get(name, name))
