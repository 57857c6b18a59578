"""From text to a model, checked against the data's columns."""

import graphlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from steadfit.base.errors import InputError
from steadfit.base.names import find_column, fold
from steadfit.base.words import suggestion
from steadfit.pathmodel.model.constructs import Construct, Hypothesis, Model, Path
from steadfit.pathmodel.model.syntax import (
    DIRECTIONS,
    RANGE_MARKS,
    Statement,
    Term,
    model_error,
    parse,
)

MOST_INDICATORS = 2000
MOST_CONSTRUCTS = 200


_RANGE = re.compile(rf"(.*?)(\d+)(\D*?)(?:{'|'.join(map(re.escape, RANGE_MARKS))})\1?(\d+)\3")


def read_model(text: str, columns: Sequence[object]) -> Model:
    """Parse the text, spell each name as its definition or the data does, and check the whole."""
    statements = parse(text)
    blocks = [each for each in statements if each.operator in ("=~", "<~")]
    names = _Names([each.left.names[0] for each in blocks], [str(each) for each in columns])
    constructs = _constructs(blocks, names)
    paths: dict[Path, Term] = {}
    terms: dict[tuple[str, ...], tuple[str, ...]] = {}

    def construct(name: str, line: int) -> str:
        name, is_construct = names.resolve(name, line)
        if not is_construct:
            constructs.setdefault(name, Construct(name, (name,), "A"))
        return name

    for statement in (each for each in statements if each.operator == "~"):
        target = construct(statement.left.names[0], statement.left.line)
        for term in names.without_ranges(statement.right):
            if term.names == ("1",) and not names.knows("1"):
                raise model_error(term.line, "scores are centred, so delete the intercept '1'.")
            parts = tuple(construct(name, term.line) for name in term.names)
            if len(parts) > 3:
                raise model_error(term.line, f"'{':'.join(parts)}' may have only three names.")
            if target in parts:
                raise model_error(term.line, f"'{target}' cannot be its own cause.")
            path = ":".join(terms.setdefault(tuple(sorted(parts)), parts)), target
            if path not in paths or term.prefix is not None:
                paths[path] = term

    interactions = {":".join(parts): parts for parts in terms.values() if len(parts) > 1}
    for (source, target), term in paths.items():
        parts = interactions.get(source, ())
        for lower in combinations(parts, len(parts) - 1) if parts else ():
            if (needed := ":".join(terms.get(tuple(sorted(lower)), lower)), target) not in paths:
                kind = "main effects" if len(lower) == 1 else "two-way interactions"
                raise model_error(
                    term.line,
                    f"the interaction '{source}' needs its {kind}. Add '{target} ~ {needed}'.",
                )
    directions = [each for each in statements if each.operator in DIRECTIONS]
    model = Model(constructs, tuple(paths), interactions, _hypotheses(paths, directions, names))
    _check_blocks(model)
    _check_graph(model)
    return model


def _hypotheses(
    paths: dict[Path, Term], directions: list[Statement], names: "_Names"
) -> dict[Path, Hypothesis]:
    by_label: dict[str, Path] = {}
    for path, term in paths.items():
        if (label := term.prefix) is None:
            continue
        if re.fullmatch(r"[-−\d.]+", label):
            raise model_error(term.line, f"PLS fixes no path at a value. Delete '{label}*'.")
        if names.knows(label) and not re.match(r"(?i)h[_.]?\d", label):
            raise model_error(
                term.line,
                f"'{label}' is a column or a construct, so it cannot label a hypothesis. For an "
                f"interaction, write '{label}:{path[0]}'.",
            )
        if by_label.setdefault(label, path) != path:
            raise model_error(term.line, f"'{label}' labels two paths. Give each its own label.")
    signs: dict[str, int] = {}
    for each in directions:
        (label,), sign = each.left.names, DIRECTIONS[each.operator]
        if label not in by_label:
            raise model_error(
                each.left.line, f"no path is labelled '{label}', as in 'outcome ~ {label}*cause'."
            )
        if signs.setdefault(label, sign) != sign:
            raise model_error(each.left.line, f"'{label}' is given both directions.")
    return {path: Hypothesis(label, signs.get(label, 0)) for label, path in by_label.items()}


class _Names:
    """Exact spellings come before those that differ in case, and constructs before columns."""

    def __init__(self, constructs: list[str], columns: list[str]) -> None:
        self.constructs, self.columns = list(dict.fromkeys(constructs)), columns

    def knows(self, name: str) -> bool:
        return fold(name) in map(fold, [*self.constructs, *self.columns])

    def without_ranges(self, terms: Sequence[Term]) -> Iterator[Term]:
        """'x1-x3' is x1, x2 and x3, in whatever order the data has them, unless it is a name."""
        for term in terms:
            name = ":".join(term.names)
            if not (found := len(name) < 200 and _RANGE.fullmatch(name)) or self.knows(name):
                yield term
                continue
            stem, first, ending, last = found.groups()
            if not 0 < int(last) - int(first) < MOST_INDICATORS:
                raise model_error(term.line, f"the range '{name}' must count up to a later item.")
            for number in range(int(first), int(last) + 1):
                yield replace(term, names=(f"{stem}{number:0{len(first)}}{ending}",))

    def resolve(self, name: str, line: int, within: str | None = None) -> tuple[str, bool]:
        """The name's own spelling, and whether it is a construct's."""
        others = [each for each in self.constructs if each != within]
        if name in others:
            return name, True
        if name not in self.columns:
            alike = [each for each in others if fold(each) == fold(name)]
            is_column = fold(name) in map(fold, self.columns)
            if len(alike) == 1 and not (within and is_column):
                return alike[0], True
            if not is_column:
                raise model_error(
                    line,
                    f"'{name}' is neither a column of the data nor a construct. "
                    + suggestion(name, [*others, *self.columns]),
                )
        if self.columns.count(name) == 1:
            return name, False
        return self.columns[find_column(name, self.columns)], False


def _constructs(statements: list[Statement], names: _Names) -> dict[str, Construct]:
    terms: dict[str, list[Term]] = {}
    operators: dict[str, str] = {}
    for statement in statements:
        name = statement.left.names[0]
        if operators.setdefault(name, statement.operator) != statement.operator:
            raise model_error(statement.left.line, f"'{name}' has both '=~' and '<~'. Choose one.")
        terms.setdefault(name, []).extend(names.without_ranges(statement.right))
    if sum(map(len, terms.values())) > MOST_INDICATORS:
        raise InputError(f"A model may have at most {MOST_INDICATORS:,} indicators.")
    constructs = {}
    for name, block in terms.items():
        found: list[tuple[str, bool]] = []
        for term in block:
            member = names.resolve(term.names[0], term.line, within=name)
            if member in found:
                raise model_error(term.line, f"'{name}' lists '{member[0]}' twice.")
            if found and member[1] != found[0][1]:
                column, part = (found[0], member) if member[1] else (member, found[0])
                raise model_error(
                    term.line,
                    f"'{name}' mixes the construct '{part[0]}' with the column '{column[0]}'. Give "
                    "the column a construct of its own, or rename a construct named like a column.",
                )
            found.append(member)
        mode = "A" if operators[name] == "=~" else "B"
        if (fixed := {term.prefix for term in block}) not in ({None}, {"1"}):
            raise model_error(
                block[0].line,
                f"PLS fixes no single loading of '{name}'. Delete each '*' and what is before it, "
                "or for unit weights put '1*' before every indicator.",
            )
        members = tuple(each for each, _ in found)
        constructs[name] = Construct(name, members, mode, found[0][1], fixed == {"1"})
    return constructs


def _check_blocks(model: Model) -> None:
    if len(model.constructs) > MOST_CONSTRUCTS:
        raise InputError(f"A model may have at most {MOST_CONSTRUCTS} constructs.")
    owners: dict[tuple[str, bool], str] = {}
    for name, construct in model.constructs.items():
        for member in construct.indicators:
            owner = owners.setdefault((member, construct.higher_order), name)
            if owner != name and member == name:
                raise InputError(
                    f"'{member}' is an indicator of '{owner}', so it cannot be in a path itself."
                )
            if owner != name:
                raise InputError(
                    f"'{member}' is an indicator of both '{owner}' and '{name}'. Keep it in one. "
                    "For a second-order construct, list constructs: 'whole =~ part1 + part2'."
                )
            if construct.higher_order and model.constructs[member].higher_order:
                raise InputError(
                    f"'{name}' is a third-order construct, since '{member}' has components too. "
                    f"Only two orders are fitted: list the components of '{member}' under '{name}'."
                )
        if construct.higher_order and len(construct.indicators) < 2:
            raise InputError(f"The second-order construct '{name}' needs two or more components.")


def _check_graph(model: Model) -> None:
    direct = [path for path in model.paths if path[0] not in model.interactions]
    owners = model.components
    for source, target in direct:
        if owners.get(source) == target or owners.get(target) == source:
            raise InputError(
                f"One of '{source}' and '{target}' is a component of the other, which already "
                f"links them. Delete the path '{target} ~ {source}'."
            )
    edges = [*direct, *model.component_paths]
    sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for source, target in edges:
        sorter.add(target, source)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = " → ".join(error.args[1])
        raise InputError(f"The paths form a cycle: {cycle}. Delete one of them.") from None
