"""Totals and read counters' summaries among the features, which are no features themselves."""

import re

import numpy as np

from steadfit.io.grid import Grid

_UNCOUNTED = (
    r"un(?:mapped|assigned|aligned|integrated|grouped)\w*|not?_?(?:feature|aligned)|ambiguous"
    r"|multi_?mapp\w+|too_low_aqual|alignment_not_unique"
)
_ANYWHERE = rf"X?(?:__|N_)(?:{_UNCOUNTED})"
_AMONG_GENES = (
    rf"{_ANYWHERE}|{_UNCOUNTED}|\*|X?__[a-z_]+"
    r"|(?:grand[ _.])?total(?:[ _.](?:reads|counts?))?|lib(?:rary)?[ _.]?size"
)


def tallies(grid: Grid, used: set[int]) -> list[int]:
    """Known by their names, or among genes by being the sum of all the others."""
    names, width = grid.names, grid.shape[1]
    if not isinstance(names, list):
        return []
    pattern = _AMONG_GENES if grid.holds_genes else _ANYWHERE
    named = set(re.findall(f"(?im)^(?:{pattern})$", "\n".join(names)))
    found = [j for j, name in enumerate(names) if name in named and j not in used] if named else []
    if grid.holds_genes and grid.is_table and width > 10:
        found += _totals(grid.numbers, [*used, *found, *grid.others, *grid.id_columns()])
    return found


def _totals(numbers: np.ndarray, apart: list[int]) -> list[int]:
    first = np.nan_to_num(numbers[:20])
    first[:, apart] = 0
    if len(first) < 3 or (first < 0).any():
        return []
    halves = first.sum(axis=1) / 2
    j = int(first[halves.argmax()].argmax())
    alone = np.count_nonzero(first.any(axis=0)) < 5
    return [] if alone or not np.allclose(first[:, j], halves, rtol=1e-6, atol=0) else [j]
