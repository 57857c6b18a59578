"""Sample IDs that a tool rewrote: with a prefix, a path or a suffix, or with other punctuation."""

import re
from collections.abc import Mapping

from steadfit.base.errors import InputError

Words = tuple[str, ...]
_WORD = re.compile(r"\d+|[^\W\d_]+")
LONGEST = 300


def rewritten_ids(ours: Mapping[str, str], theirs: Mapping[str, str]) -> dict[str, str]:
    """Their key for each of ours, if one rule matches most IDs one to one.

    Each side gives its IDs' folded keys with their spellings. A rule is the words that stand
    before the shorter ID within the longer, or the words that follow it.
    """
    rules = _rules(ours, theirs)
    rules += [{b: a for a, b in rule.items()} for rule in _rules(theirs, ours)]
    best = max(rules, key=len, default={})
    numbers = all(key.isdigit() for key in best) or all(key.isdigit() for key in best.values())
    # Bare numbers are found within too many names, so they must account for both sides.
    if 2 * len(best) <= (max if numbers else min)(len(ours), len(theirs)) or len(best) < 2:
        return {}
    for rival in (rule for rule in rules if len(rule) == len(best) and rule != best):
        other = next(key for key in rival if best.get(key) != rival[key])
        first = next((key for key in best if best[key] == rival[other]), next(iter(best)))
        raise InputError(
            f"The sample '{theirs[rival[other]]}' could be '{ours[first]}' or '{ours[other]}' in "
            "the data. Write the IDs in the label sheet as the data has them."
        )
    return best


def _words(key: str) -> Words:
    """Without punctuation, leading zeros, or the X that R puts before a first digit."""
    found = _WORD.findall(re.sub(r"^x(?=\d)", "", key[:LONGEST]))
    return tuple(word.lstrip("0") or "0" if word.isdigit() else word for word in found)


def _rules(long: Mapping[str, str], short: Mapping[str, str]) -> list[dict[str, str]]:
    """The matches of each rule under which no short ID is found twice."""
    known = {_words(key): key for key in short}
    if len(known) < len(short):
        return []
    lengths = sorted(set(map(len, known)) - {0})
    rules: dict[tuple, dict[str, str]] = {}
    for key in long:
        words = _words(key)
        for length in lengths:  # so that the longest ID within a name has the last word
            for start in range(len(words) - length + 1):
                if (found := known.get(words[start : start + length])) is not None:
                    before, after = words[:start], words[start + length :]
                    for rule in (("before", before, bool(after)), ("after", after, bool(before))):
                        rules.setdefault(rule, {})[key] = found
    return [rule for rule in rules.values() if len(set(rule.values())) == len(rule)]
