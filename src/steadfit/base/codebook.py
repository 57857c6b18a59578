"""What an SPSS or Stata file says of its codes, carried in a DataFrame's `attrs`."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd


class Codebook(dict[str, dict[str, Any]]):
    """By column: its `labels` by code, and whether the file calls it `ordinal`."""

    def __deepcopy__(self, _: object) -> Self:
        """pandas copies `attrs` in every operation, which would make a large survey slow."""
        return self


def _entry(column: pd.Series) -> Mapping[str, Any]:
    return column.attrs.get("codebook", {}).get(column.name, {})


def value_labels(column: pd.Series) -> dict[float, str]:
    """Parquet stores the codes as text."""
    return {float(code): label for code, label in _entry(column).get("labels", {}).items()}


def is_ordinal(column: pd.Series) -> bool:
    return bool(_entry(column).get("ordinal"))
