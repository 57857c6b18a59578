"""Numbers and names as a journal sets them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from steadfit.base import display
from steadfit.base.table import PaperTable
from steadfit.pathmodel.fitted import Fitted

Frames = Mapping[str, pd.DataFrame]
Row = Mapping[str, Any]
Cells = dict[str, str]
"""One row of a table, by header."""


def number(value: Any, decimals: int = 3) -> str:
    if pd.isna(value):
        return ""
    large = abs(value) >= 1e5
    return display.typeset(display.format_number(value) if large else f"{value:z,.{decimals}f}")


def share(value: Any, decimals: int = 3) -> str:
    """What cannot pass 1 has no leading zero."""
    text = number(value, decimals)
    return text.replace("0.", ".", 1) if text.lstrip("−").startswith("0.") else text


def probability(value: Any, floor: float = 0) -> str:
    return "" if pd.isna(value) else display.journal_probability(value, floor)


def term(fitted: Fitted, name: str) -> str:
    return " × ".join(fitted.design.model.interactions.get(name, [name]))


def route(fitted: Fitted, row: Row) -> str:
    via = [row["via"]] if "via" in row else []
    return " → ".join([term(fitted, row["source"]), *via, row["target"]])


def tested(fitted: Fitted, row: Row, name: str = "β") -> Cells:
    """An estimate with whatever the bootstrap says of it."""
    known = pd.notna(row.get("lower"))
    return {
        name: number(row["estimate"]),
        "SE": number(row.get("std_error")),
        "t": number(row.get("t_value"), 2),
        "p": probability(row.get("p_value"), fitted.least_p_value),
        f"{100 * fitted.options.confidence:g}% CI": (
            f"[{number(row['lower'])}, {number(row['upper'])}]"
        )
        if known
        else "",
    }


def starred(fitted: Fitted, row: Row) -> str:
    """For a column of one level among several: '0.312*** (0.045)'."""
    error = f" ({number(row['std_error'])})" if pd.notna(row.get("std_error")) else ""
    return number(row["estimate"]) + "*" * fitted.stars(row) + error


def star_key(fitted: Fitted) -> str:
    if not fitted.inference:
        return ""
    levels = (
        f"{'*' * count} p < {level:g}".replace("0.", ".")
        for count, level in enumerate(fitted.star_levels, 1)
        if count == 1 or level > fitted.least_p_value
    )
    return f"Standard errors are in parentheses. {', '.join(levels)}."


def across_levels(fitted: Fitted, frame: pd.DataFrame, beside: pd.DataFrame) -> list[Cells]:
    """For each row of the least-squares table, its estimate and that at each τ."""
    columns = {"Least squares": beside} | {
        f"τ = {tau:g}": frame[frame["tau"] == tau] for tau in fitted.taus
    }
    texts = {name: [starred(fitted, row) for row in records(own)] for name, own in columns.items()}
    return [dict(zip(texts, row, strict=True)) for row in zip(*texts.values(), strict=True)]


def records(frame: pd.DataFrame) -> list[Row]:
    return list(frame.to_dict("records"))


def table(
    name: str,
    title: str,
    rows: Sequence[Cells],
    notes: Iterable[str],
    keys: int = 1,
    remarks: Sequence[str] = (),
) -> PaperTable:
    """Without any column that is empty. `remarks` are the columns of words, which go last."""
    filled = [
        x for x in dict.fromkeys(x for row in rows for x in row) if any(row.get(x) for row in rows)
    ]
    named = sum(header in filled for header in list(rows[0])[:keys])
    last = [header for header in remarks if header in filled]
    headers = (*(header for header in filled if header not in last), *last)
    cells = tuple(tuple(row.get(header, "") for header in headers) for row in rows)
    return PaperTable(name, title, headers, cells, " ".join(filter(None, notes)), named, len(last))
