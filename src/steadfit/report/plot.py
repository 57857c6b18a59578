"""Figures of any result. Those of `steadfit.PACKAGE` are in `report.figures.PACKAGE`."""

import importlib
import importlib.util
from typing import TYPE_CHECKING

from steadfit.base.checks import check_choice
from steadfit.base.errors import InputError
from steadfit.base.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from steadfit.drawing.style import Chart


def plot(result: Result, kind: str | None = None) -> "Figure":
    """One of the result's figures: the main one, or the one named by `kind`."""
    return chart(result, kind).figure()


def charts(result: Result, *, extras: bool = True) -> dict[str, "Chart"]:
    """The result's figures by name, not yet drawn, the main one first."""
    check_result(result)
    for ancestor in type(result).__mro__:
        name = ancestor.__module__.replace("regression.linear", "shrinkage").replace(
            "regression.quantile", "quantile"
        )
        root, package, *_ = [*name.split("."), ""]
        module = f"steadfit.report.figures.{package}"
        if root == "steadfit" and importlib.util.find_spec(module):
            every = importlib.import_module(module).charts(result)
            return {kind: each for kind, each in every.items() if extras or not each.extra}
    return {}


def chart(result: Result, kind: str | None = None) -> "Chart":
    found = charts(result)
    if not found:
        raise InputError(f"This result ({result.title}) has tables but no figure.")
    kind = next(iter(found)) if kind is None else kind
    check_choice("kind", kind, list(found))
    return found[kind]


def check_result(result: object) -> None:
    if not isinstance(result, Result):
        raise InputError(
            f"Expected the result of a steadfit analysis, not a {type(result).__name__}."
        )
