"""A correlation or covariance matrix in place of the respondents."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers, parse_numbers
from steadfit.base.errors import InputError
from steadfit.base.names import find_columns, fold
from steadfit.pathmodel.moments import matrix_power

ROUNDING = 0.011
MOST_VARIABLES = 5000
_DASHES = ("-", "–", "—", "--", "")


def matrix_cells(table: pd.DataFrame, items: Sequence[str]) -> np.ndarray | None:
    """The items' own square, if its rows are named as the columns are, or it is symmetric."""
    if len(table) > min(MOST_VARIABLES, 2 * table.shape[1] + 4) or len(items) < 2:
        return None
    columns = find_columns(items, table.columns)
    labels = [table.index, *(column for _, column in table.items() if column.dtype.kind == "O")]
    for names in ([fold(each) for each in column] for column in labels):
        if all(fold(item) in names for item in items) and not names[0].isdigit():
            return _numbers(table.iloc[[names.index(fold(item)) for item in items], columns])
    first = table.shape[1] - len(table)
    if first not in (0, 1) or min(columns) < first:
        return None
    whole = np.column_stack([parse_numbers(x)[0] for _, x in table.iloc[:, first:].items()])
    if np.isfinite(whole - whole.T).any() and np.nanmax(np.abs(whole - whole.T)) > ROUNDING:
        return None
    return _numbers(table.iloc[[j - first for j in columns], columns])


def _numbers(square: pd.DataFrame) -> np.ndarray:
    """A paper's table has stars after its numbers, and dashes for its diagonal."""
    texts = square.astype(str).map(lambda cell: str(cell).strip().rstrip("*†"))
    texts = texts.where(square.notna() & ~texts.isin(_DASHES))
    return np.column_stack([as_numbers(column) for _, column in texts.items()])


def correlations(cells: np.ndarray, items: Sequence[str], n: int) -> np.ndarray:
    """From both triangles or either."""
    S = np.where(np.isnan(cells), cells.T, cells)
    variances = np.where(np.isnan(np.diag(S)), 1, np.diag(S))
    if variances.min() <= 0 or (variances.max() <= 1 and variances.min() < 1 - ROUNDING):
        raise InputError(
            "The matrix has numbers under 1 on its diagonal, which may be reliabilities or "
            "variances. Give correlations, with 1 on the diagonal."
        )
    np.fill_diagonal(S, variances)
    R = S / np.sqrt(np.outer(variances, variances))
    faults = {
        "no value": np.isnan(R),
        "two different values": np.abs(R - R.T) > ROUNDING,
        "a correlation beyond ±1": np.abs(R) > 1 + 1e-9,
    }
    for fault, cell in faults.items():
        if cell.any():
            first, second = (items[j] for j in np.argwhere(cell)[0])
            raise InputError(f"The matrix has {fault} for '{first}' with '{second}'.", column=first)
    if n <= len(R):
        raise InputError(f"`n` must be more than the model's {len(R)} indicators.")
    if np.linalg.eigvalsh(R := (R + R.T) / 2)[0] < 1e-8:
        raise InputError(
            "No data could have these correlations: the matrix is not positive definite. Look for "
            "a slip, or give more decimals."
        )
    return R


def stand_ins(R: np.ndarray) -> np.ndarray:
    """A few rows that have exactly these correlations, with means of 0 and SDs of 1."""
    root = matrix_power(R, 0.5) * np.sqrt(len(R) / 2.5)
    return np.vstack([root, -root, 2 * root, -2 * root])
