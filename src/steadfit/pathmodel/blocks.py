"""What each `=~` block shows on its own, before any fit: weak items, and reversed ones."""

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.words import listing
from steadfit.pathmodel.design import Design
from steadfit.pathmodel.engine.factors import mostly_negative
from steadfit.pathmodel.engine.ratings import rating_items
from steadfit.pathmodel.moments import submatrix

FEWEST_AFTER_PRUNING = 2
CLEAR_R, CLEAR_Z = 0.2, 3.3
"""An item is clearly in a camp if its correlation with the rest is this large, and this sure."""

Pruned = tuple[str, str, float]


def weak_items(design: Design, R: np.ndarray, threshold: float) -> list[Pruned]:
    """In the order of their removal, by their loadings on their own block's first component.

    PLS loadings would keep the items that happen to go with the neighbours, and so invent paths.
    """
    blocks = {k: list(block) for k, block in design.reflective_blocks.items()}
    pruned: list[Pruned] = []
    while True:
        candidates = [
            (abs(loading), k, j, float(loading))
            for k, block in blocks.items()
            if len(block) > FEWEST_AFTER_PRUNING
            for j, loading in zip(block, _first_component(submatrix(R, block)), strict=True)
        ]
        size, k, j, loading = min(candidates, default=(1, 0, 0, 0))
        if size >= threshold:
            return pruned
        blocks[k].remove(j)
        pruned.append((design.constructs[k], design.items[j], loading))


def refuse_both_ways(design: Design, R: np.ndarray, values: np.ndarray, n: int | None) -> None:
    """Stop at rating items in two camps, since the data cannot say which way the construct runs.

    The items of a matrix, which comes with its `n`, are taken for ratings.
    """
    for k, block in design.reflective_blocks.items():
        own = submatrix(R, block)
        if own.min() >= 0 or not (n or rating_items(values[:, block], []).all()):
            continue
        keys = np.where(_first_component(own) < 0, -1, 1)
        shared = keys * (own @ keys) - 1
        with_rest = shared / np.sqrt(np.maximum(keys @ own @ keys - 2 * shared - 1, 1e-12))
        answers = n or np.isfinite(values[:, block]).sum(axis=0)
        least = np.tanh(CLEAR_Z / np.sqrt(np.maximum(answers - 3, 1)))
        clear = with_rest > np.maximum(least, CLEAR_R)
        if clear[keys < 0].any() and clear[keys > 0].any():
            raise _question(design, k, np.array(design.items)[block], keys * (with_rest > 0.1))


def _question(design: Design, k: int, items: np.ndarray, keys: np.ndarray) -> InputError:
    """Either camp may be the reversed one, so neither answer is favoured."""
    camps = [items[keys == sign].tolist() for sign in (1, -1)]
    answers = [[x for x in design.items if (x in camp) != (x in design.reversed)] for camp in camps]
    given = " after `reverse`" * any(item in design.reversed for item in items)
    return InputError(
        f"The items of '{design.constructs[k]}' run both ways{given}: {listing(camps[0], 20)} "
        f"against {listing(camps[1], 20)}. The sign of its paths depends on which are "
        f"reverse-worded. Give `reverse={answers[0]}` or `reverse={answers[1]}`.",
        column=camps[1][0],
        choices=map(",".join, answers),
    )


def _first_component(R: np.ndarray) -> np.ndarray:
    """Its loadings, most of them positive."""
    sizes, directions = np.linalg.eigh(R)
    loadings = directions[:, -1] * np.sqrt(sizes[-1])
    return -loadings if mostly_negative(loadings) else loadings
