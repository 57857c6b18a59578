"""Other libraries' containers, as the NumPy and pandas ones that everything else takes."""

from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.matrix import is_dask_array, unmasked


def as_native(data: Any) -> Any:
    """A table or column with its names, and a masked cell as missing. Anything else as it is."""
    if isinstance(data, np.ndarray):
        return pd.DataFrame(data) if data.dtype.names and data.ndim == 1 else unmasked(data)
    if isinstance(data, pd.DataFrame | pd.Series) or is_dask_array(data):
        return data
    return data.to_pandas() if hasattr(data, "to_pandas") else data  # polars, Arrow and others


def is_anndata(data: Any) -> bool:
    return hasattr(type(data), "var_names") and hasattr(type(data), "X")
