"""Figures of any result."""

from steadfit.base.checks import check_choice
from steadfit.base.errors import InputError
from steadfit.base.result import Result
from steadfit.drawing.style import Figure


def plot(result: Result, kind: str | None = None) -> Figure:
    """One of the result's figures: the main one, or the one named by `kind`."""
    from steadfit.drawing.canvas import drawn

    check_result(result)
    if not (charts := result.charts()):
        raise InputError(f"This result ({result.title}) has tables but no figure.")
    kind = next(iter(charts)) if kind is None else kind
    check_choice("kind", kind, list(charts))
    return drawn(charts[kind])


def check_result(result: object) -> None:
    if not isinstance(result, Result):
        raise InputError(
            f"Expected the result of a steadfit analysis, not a {type(result).__name__}."
        )
