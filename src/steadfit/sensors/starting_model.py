"""A starting path model for a table of indicators."""

from collections.abc import Sequence

import pandas as pd

from steadfit.sensors.recipe import Recipe
from steadfit.sensors.signals import KNOWN

TOP = "overall"


def starting_model(
    indicators: pd.DataFrame, signals: Sequence[str], recipe: Recipe
) -> tuple[str, dict[str, str]]:
    """The model's text, and the indicators that it leaves out, each with its reason.

    Each signal is a block, under one second-order factor. Known signals go before others, and a
    lone signal has a block for each period.
    """
    chosen = [signal for signal in signals if signal in KNOWN]
    if recipe.signals is not None or not chosen:
        chosen = list(signals)
    usable: list[tuple[str, str, str]] = []
    unusable: dict[str, str] = {}
    for signal in chosen:
        for period in recipe.periods:
            for column in (f"{signal}_{period}_{figure}" for figure in recipe.figures):
                if reason := _why_unusable(indicators[column]):
                    unusable[column] = reason
                else:
                    usable.append((signal, period, column))
    several = len({signal for signal, _, _ in usable}) > 1
    blocks: dict[str, list[str]] = {}
    for signal, period, column in usable:
        blocks.setdefault(signal if several else f"{signal}_{period}", []).append(column)
    lines = [f"{name} =~ {' + '.join(columns)}" for name, columns in blocks.items()]
    if len(blocks) > 1:
        lines.append(f"{TOP}{'_score' if TOP in blocks else ''} =~ {' + '.join(blocks)}")
    lines += [f"# Left out, {reason}: {column}" for column, reason in unusable.items()]
    lines += ["", "# Keep the next line: with it, a saved model scores new recordings."]
    return "\n".join([*lines, recipe.comment(), ""]), unusable


def _why_unusable(column: pd.Series) -> str | None:
    counts = column.value_counts()
    if 2 * counts.sum() < len(column):
        return "missing for most subjects"
    if 2 * counts.max() > counts.sum():
        return "the same for most subjects"
    return None
