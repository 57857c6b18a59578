"""The sizes past which a file is refused, before it can exhaust the machine."""

from pathlib import Path

from steadfit.base.coding import MOST_CELLS
from steadfit.base.errors import InputError

MOST_COLUMNS = 5_000_000
MOST_TEXT_BYTES = 8_000_000_000
MOST_LINE_CHARACTERS = 100_000_000
MOST_SMALL_TEXT_CHARACTERS = 10_000_000
MOST_SHEET_CELLS = 50_000_000
MOST_WORKBOOK_BYTES = 2_000_000_000
MOST_SPARSE_VALUES = 200_000_000
MOST_EXPANSION = 300
EXPANSION_ALLOWANCE = 50_000_000

USE_AN_ARRAY = "Save the numbers as .npy or zarr, which are read from disk a block at a time."


def check_limit(path: Path, size: int, limit: int, unit: str, advice: str = USE_AN_ARRAY) -> None:
    if size > limit:
        raise InputError(f"'{path.name}' is past the limit of {limit:,} {unit}. {advice}")


def check_shape(path: Path, rows: int, columns: int) -> None:
    """Refuse a table too large to hold in memory."""
    check_limit(path, columns, MOST_COLUMNS, "columns")
    check_limit(path, rows * columns, MOST_CELLS, "cells in memory")


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    """Refuse a decompression bomb. Real tables shrink far less than this."""
    if unpacked > max(EXPANSION_ALLOWANCE, MOST_EXPANSION * packed):
        raise InputError(
            f"'{path.name}' unpacks to over {MOST_EXPANSION} times its size, which is past the "
            "limit. If you trust the file, unpack it and read the result."
        )
