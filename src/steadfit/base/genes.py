"""What a file says about its features, beside their names."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

_SYMBOL = re.compile(r"(?i)(?:(?:gene|hgnc|mgi)[ _.-]?)?symbols?|(?:gene|feature)[ _.-]?names?")


def is_symbol(column: object) -> bool:
    return _SYMBOL.fullmatch(str(column)) is not None


def about_genes(names: Sequence[str], table: pd.DataFrame) -> pa.Table | None:
    """The genes' symbols, if the table about them has any that are not their names already."""
    for _, column in table.loc[:, list(map(is_symbol, table.columns))].items():
        symbols = [None if pd.isna(each) else str(each) for each in column]
        if symbols != list(names):
            return pa.table({"symbol": pa.array(symbols, pa.string())})
    return None
