"""From a model and its options to a design: what is corrected, and how orders are joined."""

from typing import Any

from steadfit.base.checks import checked
from steadfit.base.errors import InputError
from steadfit.base.names import find_column
from steadfit.base.words import suggestion
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.model.constructs import Model
from steadfit.pathmodel.options import PathOptions


def lay_out(model: Model, options: PathOptions, reversed_items: tuple[str, ...]) -> Design:
    reliability = _reliability(model, options)
    if options.consistent == "auto":
        factors = tuple(
            name
            for k, (name, each) in enumerate(model.constructs.items())
            if k in reliability or (each.mode == "A" and len(each.indicators) > 1)
        )
    else:
        factors = _named_factors(model, options.consistent)
    by_pls = bool(factors) and options.consistent != "auto"
    approach = _approach(model, options.higher_order)
    return Design(model, approach, factors, by_pls, reliability, reversed_items)


def _reliability(model: Model, options: PathOptions) -> dict[int, float]:
    found, blocks = {}, list(model.constructs.values())
    for name, given in (options.reliability or {}).items():
        k = find_column(name, list(model.constructs), "construct")
        if len(blocks[k].indicators) > 1:
            raise InputError(f"`reliability` is for single items, and '{name}' has several.")
        found[k] = checked("reliability", given, float, above=0, most=1)
    return found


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


def _named_factors(model: Model, consistent: Any) -> tuple[str, ...]:
    if not consistent:
        return ()
    reflective = [name for name, each in model.constructs.items() if each.mode == "A"]
    named = tuple(reflective) if isinstance(consistent, bool) else tuple(consistent)
    for name in named:
        if name not in reflective:
            raise InputError(
                f"`consistent` names '{name}', which is no '=~' construct. "
                + suggestion(name, reflective)
            )
    return named
