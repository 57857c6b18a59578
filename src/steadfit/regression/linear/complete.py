"""Leaving out the rows that have a missing cell, when the user asks for that."""

from dataclasses import replace

import numpy as np
import pandas as pd

from steadfit.base.errors import InputError
from steadfit.base.features import Features, table_numbers
from steadfit.base.matrix import in_memory, is_sparse
from steadfit.base.words import counted


def complete_rows(features: Features, others: pd.DataFrame) -> tuple[Features, np.ndarray]:
    """The features of the rows complete in them and in `others`, with a note, and those rows."""
    X = features.values
    if not in_memory(X):
        raise InputError("Rows cannot be dropped from data that stays on disk. Give them weight 0.")
    gaps = X != X if is_sparse(X) else np.isnan(X)
    other_gaps = np.isnan(table_numbers(others))
    kept = np.flatnonzero((np.ravel(gaps.sum(axis=1)) == 0) & ~other_gaps.any(axis=1))
    if len(kept) == len(others):
        return features, kept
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
    return replace(features, values=X[kept], rows=rows, notes=(*features.notes, note)), kept
