"""The words of the usual answer scales, in English and Chinese, and their order."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from steadfit.base.labels import fold_label

AGREEMENT = "agreement"

# A step's phrases are parted by '|'. Those on one step have no agreed order among themselves.
_NO_ANSWER = (
    "don't know|dont know|do not know|i don't know|i do not know|dk|no opinion|no answer|"
    "no response|not answered|unanswered|not applicable|n/a|na|does not apply|doesn't apply|"
    "prefer not to say|prefer not to answer|i prefer not to say|i prefer not to answer|"
    "rather not say|decline to answer|declined|refused|refusal|can't say|cannot say|can't choose|"
    "missing|skipped|not asked|不知道|不适用|不適用|拒绝回答|拒絕回答|拒答|不愿透露|不願透露|"
    "无法回答|未回答|缺失|跳过|(跳过)|(空)"
)
_POLES = (
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("untrue", "true"),
    ("inaccurate", "accurate"),
)
_DEGREES = (
    "slightly {}|{} slightly|{} a little|a little {}|mildly {}",
    "somewhat {}|{} somewhat|partly {}|partially {}|tend to {}|more or less {}",
    "{}|moderately {}|{} moderately|mostly {}|fairly {}|quite {}|rather {}",
    "strongly {}|{} strongly|very {}|{} very much|highly {}|definitely {}",
    "completely {}|{} completely|totally {}|entirely {}|fully {}|extremely {}|very strongly {}",
)
_STEMS = "同意|赞同|贊同|赞成|贊成|认同|認同|符合|满意|滿意|重要|愿意|願意"
_CHINESE_DEGREES = (
    "略{}|稍微{}",
    "有点{}|有點{}|有些{}|部分{}",
    "{}|比较{}|比較{}|较{}|較{}|基本{}",
    "很{}|非常{}|十分{}|强烈{}|強烈{}",
    "完全{}|极其{}|極其{}|极{}|極{}",
)
_MIDDLE = (
    "neutral|neither|undecided|uncertain|一般|中立|普通|不确定|不確定|说不清|說不清|不好说|尚可"
)
_LADDERS = {
    "frequency": (
        "never|none of the time|从不|從不|从来不|从未|從未|从来没有",
        "almost never|very rarely|hardly ever|几乎不|幾乎不|几乎没有|极少|極少",
        "rarely|seldom|a little of the time|很少",
        "occasionally|once in a while|偶尔|偶爾",
        "sometimes|some of the time|有时|有時|有时候",
        "about half the time",
        "often|frequently|fairly often|quite often|经常|經常|常常|时常",
        "usually|most of the time|very often|very frequently",
        "almost always|nearly always|几乎总是|幾乎總是",
        "always|all of the time|all the time|总是|總是|一直",
    ),
    "days": ("not at all", "several days", "more than half the days", "nearly every day"),
    "calendar": (
        "never|从不|從不",
        "yearly|annually|once a year|每年",
        "less than monthly|a few times a year",
        "monthly|once a month|每月",
        "a few times a month|several times a month",
        "weekly|once a week|每周|每週",
        "a few times a week|several times a week",
        "daily|every day|once a day|每天",
        "several times a day",
    ),
    "extent": (
        "not at all|none at all",
        "very little",
        "slightly|a little|a little bit",
        "somewhat",
        "moderately|a moderate amount",
        "quite a bit|a lot|very",
        "very much|a great deal",
        "extremely",
    ),
    "yes or no": ("no|false|否|不是", "yes|true|是"),
}
_LETTER = re.compile(r"^[a-k][.)、] ?")
_ANCHORS = (
    re.compile(r"(?P<number>[-+]?\d{1,2}) ?(?:[-–—=:.)、]|分$) ?(?P<words>\D*)"),
    re.compile(r"(?P<number>[-+]?\d{1,2}) ?\((?P<words>\D+)\)"),
    re.compile(r"[(\[](?P<number>[-+]?\d{1,2})[)\]] ?(?P<words>\D*)"),
    re.compile(r"(?P<words>\D*?) ?[(\[](?P<number>[-+]?\d{1,2})分?[)\]]"),
)
_LOOSE_ANCHORS = (
    re.compile(r"(?P<number>[-+]?\d{1,2}) ?(?P<words>\D+)"),
    re.compile(r"(?P<words>\D+?) ?(?:[=:]|[-–] )? ?(?P<number>[-+]?\d{1,2})"),
)
"""These need known words, since '6 months' is no anchor."""


class Anchor(NamedTuple):
    number: int
    words: str


def phrase(text: object) -> str:
    """The form in which answers are compared: 'B. Don’t  Know' is "don't know"."""
    return _LETTER.sub("", fold_label(text).replace("’", "'").replace("−", "-"))


def is_no_answer(words: str) -> bool:
    return all(part.strip() in _no_answers() for part in re.split("(?<!^n)/| or ", words))


def anchor(words: str) -> Anchor | None:
    """The parts of '5 - strongly agree' or 'agree (4)'."""
    for pattern in (*_ANCHORS, *_LOOSE_ANCHORS):
        if match := pattern.fullmatch(words):
            found = Anchor(int(match["number"]), match["words"].strip())
            if pattern in _ANCHORS or is_known(found.words) or is_no_answer(found.words):
                return found
    return None


def is_known(words: str) -> bool:
    return any(words in steps for steps in families().values())


@cache
def families() -> dict[str, dict[str, int]]:
    """Each kind of scale, with the step of each of its phrases. Agreement's middle is 0."""
    ladders = {
        name: {words: step for step, each in enumerate(steps) for words in each.split("|")}
        for name, steps in _LADDERS.items()
    }
    return ladders | {AGREEMENT: dict(_agreement())}


@cache
def _no_answers() -> frozenset[str]:
    return frozenset(_NO_ANSWER.split("|"))


def _agreement() -> Iterator[tuple[str, int]]:
    yield from ((words, 0) for words in _MIDDLE.split("|"))
    chinese = [(f"不{stem}", stem) for stem in _STEMS.split("|")]
    for poles, degrees in ((_POLES, _DEGREES), (chinese, _CHINESE_DEGREES)):
        for low, high in poles:
            for step, forms in enumerate(degrees, 1):
                for form in forms.split("|"):
                    yield from ((form.format(low), -step), (form.format(high), step))
    for low, high in _POLES:
        for joint in ("nor", "or"):
            yield from ((f"neither {a} {joint} {b}", 0) for a, b in ((low, high), (high, low)))
        yield from ((f"not at all {high}", -6), (f"not {high} at all", -6), (f"not {high}", -4))
        yield f"not very {high}", -2
    for low, high in chinese:
        yield from ((f"不太{high}", -2), (f"既不{high}也不反对", 0), (f"一点也{low}", -6))
