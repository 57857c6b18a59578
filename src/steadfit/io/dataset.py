"""A file as features and a target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from steadfit.base.features import Features, as_features
from steadfit.base.files import PathLike
from steadfit.base.names import find_columns
from steadfit.io.table import read_table


@dataclass(frozen=True, eq=False)
class Dataset:
    features: Features
    target: pd.Series | pd.DataFrame | None
    beside: pd.DataFrame
    notes: tuple[str, ...]


def read_dataset(
    path: PathLike,
    *,
    target: str | Sequence[str] | None,
    labels: PathLike | None = None,
    beside: Sequence[str] = (),
    drop: Sequence[str] = (),
    **reading: Any,
) -> Dataset:
    table = read_table(path, **reading)
    targets = [target] if isinstance(target, str) else list(target or ())
    aims, sides, drops = (find_columns(each, table.columns) for each in (targets, beside, drop))
    kept = [j for j in range(table.shape[1]) if j not in {*aims, *sides, *drops}]
    chosen = table.iloc[:, aims[0] if len(aims) == 1 else aims] if aims else None
    features = as_features(table.iloc[:, kept])
    return Dataset(features, chosen, table.iloc[:, sides], table.attrs["notes"])
