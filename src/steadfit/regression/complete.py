"""Leaving out the rows that have a missing cell, when the user asks for that."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.features import Features, table_numbers
from steadfit.base.matrix import in_memory, is_sparse
from steadfit.base.words import counted


def complete_rows(features: Features, y: Any, beside: dict[str, Any]) -> tuple[Features, Any, dict]:
    """The same without them, and with a note. `beside` holds Series, or an n × n matrix."""
    X = features.values
    if not in_memory(X):
        raise InputError("Rows cannot be dropped from data that stays on disk. Give them weight 0.")
    others = pd.concat([y, *(each for each in beside.values() if each.ndim == 1)], axis=1)
    gaps = X != X if is_sparse(X) else np.isnan(X)
    other_gaps = np.isnan(table_numbers(others))
    kept = np.flatnonzero((np.ravel(gaps.sum(axis=1)) == 0) & ~other_gaps.any(axis=1))
    if len(kept) == len(others):
        return features, y, beside
    counts = np.append(other_gaps.sum(axis=0), np.ravel(gaps.sum(axis=0)))
    labels = [*others.columns, *features.labels()]
    worst = [j for j in np.argsort(-counts, kind="stable")[:3] if counts[j]]
    where = ", ".join(f"'{labels[j]}' ({counts[j]:,})" for j in worst)
    if len(kept) < 2:
        raise InputError(f"Too few rows are complete. The most cells are missing in {where}.")
    note = (
        f"Left out {len(others) - len(kept):,} of {counted(len(others), 'row')} for missing "
        f"cells, {'most of them ' * int(np.count_nonzero(counts) > 3)}in {where}."
    )
    rows = None if features.rows is None else features.rows[kept]
    features = replace(features, values=X[kept], rows=rows, notes=(*features.notes, note))
    beside = {k: v.iloc[kept] if v.ndim == 1 else v[kept][:, kept] for k, v in beside.items()}
    return features, y.iloc[kept], beside
