"""From text to a model, checked against the data's columns."""

import graphlib
from collections.abc import Sequence

from steadfit.base.errors import InputError
from steadfit.base.names import find_column, fold
from steadfit.base.words import listing, suggestion
from steadfit.pathmodel.model.constructs import Construct, Model
from steadfit.pathmodel.model.syntax import Statement, Term, model_error, parse

MOST_INDICATORS = 2000
MOST_CONSTRUCTS = 200


def read_model(text: str, columns: Sequence[object]) -> Model:
    """Parse the text, spell each name as its definition or the data does, and check the whole."""
    statements = parse(text)
    blocks = [each for each in statements if each.operator != "~"]
    names = _Names([each.left.names[0] for each in blocks], [str(each) for each in columns])
    constructs = _constructs(blocks, names)
    paths: dict[tuple[str, str], int] = {}
    interactions: dict[str, tuple[str, str]] = {}

    def construct(name: str, line: int) -> str:
        name, is_construct = names.resolve(name, line)
        if not is_construct:
            constructs.setdefault(name, Construct(name, (name,), "A"))
        return name

    for statement in (each for each in statements if each.operator == "~"):
        target = construct(statement.left.names[0], statement.left.line)
        for term in statement.right:
            if term.names == ("1",) and "1" not in (*names.columns, *names.constructs):
                raise model_error(term.line, "scores are centred, so delete the intercept '1'.")
            parts = [construct(name, term.line) for name in term.names]
            if len(parts) > 2:
                raise model_error(term.line, f"'{':'.join(parts)}' may have only two names.")
            if len(parts) == 2 and ":".join(parts[::-1]) in interactions:
                parts.reverse()
            if len(parts) == 2:
                interactions[":".join(parts)] = (parts[0], parts[1])
            if target in parts:
                raise model_error(term.line, f"'{target}' cannot be its own cause.")
            paths.setdefault((":".join(parts), target), term.line)

    for (source, target), line in paths.items():
        for part in interactions.get(source, ()):
            if (part, target) not in paths:
                raise model_error(
                    line,
                    f"the interaction '{source}' needs its main effects. Add '{target} ~ {part}'.",
                )
    model = Model(constructs, tuple(paths), interactions)
    _check_blocks(model)
    _check_graph(model)
    return model


class _Names:
    """Exact spellings come before those that differ in case, and constructs before columns."""

    def __init__(self, constructs: list[str], columns: list[str]) -> None:
        self.constructs, self.columns = list(dict.fromkeys(constructs)), columns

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
        terms.setdefault(name, []).extend(statement.right)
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
        constructs[name] = Construct(name, tuple(each for each, _ in found), mode, found[0][1])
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
    linked = {name for edge in edges for name in edge}
    if alone := [name for name in model.constructs if name not in linked]:
        raise InputError(
            f"No path leads to or from {listing(alone)}, and PLS takes a construct's weights from "
            "its neighbours. Add a line 'outcome ~ cause', or delete the construct."
        )
