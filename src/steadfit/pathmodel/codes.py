"""Numbers that stand for 'no answer', but were not declared so.

benchmarks/studies/missing_codes.py measures how often these rules are right.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from steadfit.base.errors import InputError, column_error
from steadfit.base.words import counted, joined

_POSITIVE_CODES = (77, 88, 97, 98, 99, 99.9, 777, 888, 997, 998, 999, 999.9, 9999, 99999, 999999)
USUAL_CODES = (*_POSITIVE_CODES, *(-code for code in _POSITIVE_CODES), -9)
"""Refused in any column, if over twice as large as the rest, or negative where no other is."""
COMMONEST_SCALES = {(1, 5), (1, 7)}
USUAL_SCALES = COMMONEST_SCALES | {(1, 4), (1, 6), (1, 9), (1, 10), (0, 3), (0, 4), (0, 6), (0, 10)}
USUAL_SCALES |= {(-2, 2), (-3, 3)}
ADJOINED = {
    **{(0, high): (1, high) for high in (5, 7)},
    **{(1, high + 1): (1, high) for high in (5, 7)},
    **{(0, high + 1): (1, high) for high in (5, 7)},
    **{(-1, high): (0, high) for high in (3, 4, 6, 10)},
}
"""Runs that may be a usual scale with a code right beside it, and that scale."""
LONGEST_SCALE, MOST_CODES = 12, 4
WELL_USED = 10
"""An end of a scale with this many answers is no thin tail, so a gap after it means something."""
STRONG, MOST_WITNESSES = 6, 30
"""Log odds that settle a doubt, and the most rows that count toward them."""
Scale = tuple[int, int]


def refuse_undeclared_codes(
    values: np.ndarray, items: Sequence[str], blocks: Sequence[Sequence[int]]
) -> None:
    """Stop at a value that is off the scale which its block's items share."""
    _refuse_usual(values, items, USUAL_CODES)
    rated = [each for block in blocks if (each := _ratings(values, block))]
    is_survey = 2 * sum(len(block) for block, _ in rated) > len(items)
    scales = [scale for _, scale in rated]
    found = []
    for block, scale in rated:
        if len(block) > 1 or is_survey:
            answers = values[:, block]
            ends = [end for end in scale if _is_false_end(answers, scale, end, scales)]
            if codes := [*_past_a_gap(answers, scale, scales), *ends]:
                inner = scale[0] + (scale[0] in ends), scale[1] - (scale[1] in ends)
                found.append((block, codes, inner))
    if found:
        block, codes, inner = found[0]
        every = {code for _, each, _ in found for code in each}
        raise _question(values[:, block], [items[j] for j in block], codes, inner, every)


def refuse_new_codes(
    values: np.ndarray, items: Sequence[str], blocks: Sequence[Sequence[int]], study: np.ndarray
) -> None:
    """The same for new rows. `study` holds each item's least and greatest value in the fit."""
    _refuse_usual(values, items, USUAL_CODES, study)
    for whole in blocks:
        if not (block := [j for j in whole if np.ptp(study[:, j]) < LONGEST_SCALE]):
            continue
        answers, (low, high) = values[:, block], study[:, block]
        scale = low.min(), high.max()
        reached = min((low == scale[0]).sum(), (high == scale[1]).sum())
        if scale in USUAL_SCALES and (reached > 1 or scale in COMMONEST_SCALES):
            beyond = np.unique(answers[(answers < scale[0]) | (answers > scale[1])])
            if codes := [x for x in beyond if not _completes(scale, x)]:
                raise _question(answers, [items[j] for j in block], codes, scale)


def scale_ends(values: np.ndarray, blocks: Sequence[Sequence[int]]) -> np.ndarray:
    """Each item's lowest and highest answer: a usual scale's ends, or else its extremes."""
    ends = np.stack([np.fmin.reduce(values), np.fmax.reduce(values)])
    rated = [each for block in blocks if (each := _ratings(values, block))]
    shared = [scale for block, scale in rated if len(block) > 1]
    for block, (low, high) in rated:
        near = [(a, b) for a, b in USUAL_SCALES if 0 <= low - a <= 2 - (b - high) <= 2]
        near.sort(key=lambda x: (-shared.count(x), x not in COMMONEST_SCALES, x[1] - x[0], x))
        a, b = (low, high) if (low, high) in COMMONEST_SCALES or not near else near[0]
        ends[:, block] = np.minimum(a, ends[0, block]), np.maximum(b, ends[1, block])
    return ends


def refuse_coded_group(groups: np.ndarray, name: str) -> None:
    """Groups need not be numbered in a row, so only the usual codes count."""
    short = (-1, 9) if len(np.unique(groups)) > 2 else ()
    _refuse_usual(groups[:, None], [name], (*USUAL_CODES, *short))


def _refuse_usual(
    values: np.ndarray, items: Sequence[str], codes: Sequence[float], study: Any = None
) -> None:
    if not len(values):
        return
    both = values if study is None else np.vstack([values, study])
    ends = np.fmin.reduce(both), np.fmax.reduce(both)
    for j in np.flatnonzero(np.isin(ends, codes).any(axis=0)).tolist():
        seen = np.unique(both[:, j][~np.isnan(both[:, j])])
        new = True if study is None else (seen < study[0, j]) | (seen > study[1, j])
        if (coded := new & np.isin(seen, codes)).all():
            continue
        rest = seen[~coded]
        far = coded & ((np.abs(seen) > 2 * np.abs(rest).max()) | ((seen < 0) & (rest[0] >= 0)))
        if far.any():
            raise _question(values[:, [j]], [items[j]], seen[far].tolist(), seen[~far][[0, -1]])


def _ratings(values: np.ndarray, block: Sequence[int]) -> tuple[list[int], Scale] | None:
    """The block's items that look like ratings, and the run of whole numbers that they share."""
    pooled = np.unique(values[:, block])
    for low, high in COMMONEST_SCALES:
        if pooled[~np.isnan(pooled)].tolist() == list(range(low, high + 1)):
            return list(block), (low, high)
    whole = np.array(block)[~(values[:5, block] % 1 > 0).any(axis=0)].tolist()
    used = {j: np.unique(values[:, j][~np.isnan(values[:, j])]) for j in whole}
    used = {j: seen for j, seen in used.items() if _is_rating(seen)}
    if not used:
        return None
    run = _longest_run(np.unique(np.concatenate(list(used.values()))))
    return (list(used), (int(run[0]), int(run[-1]))) if 3 <= len(run) <= LONGEST_SCALE else None


def _is_rating(seen: np.ndarray) -> bool:
    if not 2 <= len(seen) <= LONGEST_SCALE + MOST_CODES or (seen % 1).any():
        return False
    run = _longest_run(seen)
    return len(run) > 1 and len(seen) - len(run) <= min(len(run), MOST_CODES)


def _longest_run(seen: np.ndarray) -> np.ndarray:
    """Of those where a scale could be. Of equals, the one that is not negative."""
    seen = seen[(seen >= -5) & (seen <= LONGEST_SCALE)]
    if len(seen) and seen[-1] - seen[0] == len(seen) - 1:
        return seen
    runs = np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1)
    return max(runs, key=lambda run: (len(run), bool((run >= 0).all())))


def _completes(scale: Scale, value: float) -> bool:
    """Whether the value may be a rare answer on a longer usual scale."""
    low, high = min(scale[0], value), max(scale[1], value)
    return scale not in COMMONEST_SCALES and any(
        (a, b) == (low, high) or (a == low and high <= b and value > scale[1] >= b - 3)
        for a, b in USUAL_SCALES
    )


def _past_a_gap(answers: np.ndarray, scale: Scale, scales: list[Scale]) -> Iterator[float]:
    """Values that an unused number parts from the scale, where no tail would leave such a gap."""
    (low, high), top = scale, max(each[1] for each in scales)
    beyond, counts = np.unique(answers[(answers < low) | (answers > high)], return_counts=True)
    for value, count in zip(beyond.tolist(), counts, strict=True):
        below = value < 0 <= low and (low > 0 or high > 3 or value < -high)
        above = low > 0 and value > (max(top + 1, 7) if top <= 7 else 2 * top)
        at_end = (answers == (low if value < low else high)).sum()
        abrupt = at_end >= WELL_USED or 2 * count >= WELL_USED
        if below or above or (abrupt and not _completes(scale, value)):
            yield value


def _is_false_end(answers: np.ndarray, scale: Scale, end: int, scales: list[Scale]) -> bool:
    """Whether an end is a code that adjoins the scale, as 0 or 6 does 1 to 5."""
    if end in (inner := ADJOINED.get(scale, scale)):
        return False
    at_end, on_scale = answers == end, (answers >= inner[0]) & (answers <= inner[1])
    odds = _log_odds_of_a_code(np.where(on_scale, answers, np.nan), at_end, end)
    if scales.count(inner) < scales.count(scale):
        return odds > STRONG
    count, share = at_end.sum(axis=0), 1 / answers.shape[1]
    in_one_item = count.max() == count.sum() and share ** count.sum() < 1e-3
    if scale in USUAL_SCALES:
        return odds > (-STRONG if in_one_item else STRONG / 2)
    return odds > -STRONG / 2


def _log_odds_of_a_code(answers: np.ndarray, at_end: np.ndarray, end: int) -> float:
    """Whoever truly gives an end answer rates the block's other items toward that end, as the
    regression of those on an answer predicts. Whoever gives a code rates them like anyone."""
    given = ~np.isnan(answers)
    own, others = np.nan_to_num(answers), given.sum(axis=1, keepdims=True) - given
    rest = (own.sum(axis=1, keepdims=True) - own) / np.maximum(others, 1)
    ours, usual = at_end & (others > 0), given & (others > 0)
    if not usual.any():
        return 0.0
    if not ours.any():  # they skipped the whole block
        return float(at_end.sum() - at_end.any(axis=1).sum())
    x, y = own[usual] - own[usual].mean(), rest[usual] - rest[usual].mean()
    expected = x @ y / max(x @ x, 1e-9) * (end - own[usual].mean())
    seen = rest[ours].mean() - rest[usual].mean()
    rows = min(ours.any(axis=1).sum(), MOST_WITNESSES)
    return float(rows * ((seen - expected) ** 2 - seen**2) / (2 * y.var() + 1e-9))


def _question(
    answers: np.ndarray,
    items: Sequence[str],
    codes: Sequence[float],
    scale: Any,
    elsewhere: Iterable[float] = (),
) -> InputError:
    coded = np.isin(answers, codes)
    j = int(coded.sum(axis=0).argmax())
    own = joined([f"{code:g}" for code in np.unique(answers[coded[:, j], j])], last="or")
    runs = "its block's items otherwise run" if len(items) > 1 else "otherwise runs"
    every = ", ".join(f"{code:g}" for code in sorted({*codes, *elsewhere}))
    return column_error(
        items[j],
        f" has {own} in {counted(coded[:, j].sum(), 'row')}, but {runs} from {scale[0] + 0:g} to "
        f"{scale[1]:g}. If it means missing, add `missing_codes=[{every}]`. If it is a real "
        "value, fit with `check_codes=False`.",
    )
