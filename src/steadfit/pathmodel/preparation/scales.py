"""The numbers that a block's worded answers stand for."""

from collections.abc import Collection, Mapping, Sequence

from steadfit.pathmodel.preparation.phrases import AGREEMENT, families

Scale = dict[str, float]
"""A number for each phrase."""
USUAL_TOPS = (4, 5, 6, 7, 9, 10, 11)


def known_scale(by_item: Sequence[Collection[str]]) -> Scale | None:
    """The usual scale that holds all these phrases, if it tells each item's apart.

    It also has the other phrases of each step, for new data.
    """
    used = {words for each in by_item for words in each}
    for name, steps in families().items():
        if used <= steps.keys():
            if any(len({steps[words] for words in each}) < len(each) for each in by_item):
                return None
            ladder = sorted({steps[words] for words in used})
            ladder = _mirrored(ladder) if name == AGREEMENT else ladder
            first = 0 if name == "yes or no" else 1
            numbers = {step: float(number) for number, step in enumerate(ladder, first)}
            return {words: numbers[step] for words, step in steps.items() if step in numbers}
    return None


def _mirrored(steps: list[int]) -> list[int]:
    """With the answers that nobody gave, where one side's steps are all among the other's."""
    low, high = {-step for step in steps if step < 0}, {step for step in steps if step > 0}
    return sorted({*steps, *(-step for step in steps)}) if low <= high or high <= low else steps


def widest(scale: Scale, others: Sequence[Scale]) -> Scale:
    """Another block's scale, if this one is that less an end that nobody chose."""
    for other in sorted(others, key=len, reverse=True):
        if scale.keys() <= other.keys() and len({other[x] - scale[x] for x in scale}) == 1:
            return other if max(other.values()) - max(scale.values()) <= 2 else scale
    return scale


def labelled_ends(numbers: Collection[float], used: Collection[str]) -> Scale | None:
    """For 'strongly disagree', 2, 3, 4, 'strongly agree'."""
    steps, top = families()[AGREEMENT], max(numbers) + 1
    if (
        min(numbers) != 2
        or top not in USUAL_TOPS
        or not all(abs(steps.get(x, 0)) > 3 for x in used)
    ):
        return None
    ends = {words: 1.0 if steps[words] < 0 else top for words in used}
    return ends if len(set(ends.values())) == len(ends) else None


def given_scale(scales: Sequence[Mapping[str, float]], used: Collection[str]) -> Scale | None:
    """The first of the user's own that holds all these phrases."""
    return next((dict(each) for each in scales if set(used) <= each.keys()), None)
