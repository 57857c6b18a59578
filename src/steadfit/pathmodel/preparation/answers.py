"""Finding the scale of each block's answers, and asking where words do not give one."""

from collections.abc import Mapping, Sequence
from itertools import filterfalse

import numpy as np
import pandas as pd

from steadfit.base.columns import as_numbers
from steadfit.base.errors import InputError
from steadfit.base.labels import is_declared
from steadfit.base.missing import Codes
from steadfit.base.words import joined, listing
from steadfit.pathmodel.preparation.phrases import (
    AGREEMENT,
    families,
    is_known,
    is_no_answer,
    phrase,
)
from steadfit.pathmodel.preparation.recoding import Answer, answers_in, non_answers
from steadfit.pathmodel.preparation.scales import Scale, given_scale, known_scale, labelled_ends

MOST_LISTED = 12


class Block:
    """The answers of some columns that share a scale."""

    def __init__(self, columns: Mapping[str, pd.Series], codes: Codes) -> None:
        self.columns, self.codes = columns, codes
        self.answers = {item: answers_in(column, codes)[1] for item, column in columns.items()}
        self.given = {
            item: [each for each in answers if each not in skipped]
            for item, answers in self.answers.items()
            for skipped in [non_answers(answers)]
        }
        self.bare = {
            item: {each.words: each.shown for each in answers if np.isnan(each.number)}
            for item, answers in self.given.items()
        }

    def scale(self, own: Sequence[Scale]) -> Scale | None:
        """By the user's word, the answers' own numbers, a Categorical's order, or their meaning."""
        worded = {each.words for answers in self.given.values() for each in answers} - {""}
        if worded and (found := given_scale(own, worded)):
            return found
        used = {words for each in self.bare.values() for words in each}
        numbered = {x.words: x.number for x in self._numbered() if x.words}
        if used <= numbered.keys():
            return numbered if used else {}
        if numbers := [
            x.number for item in self.bare if self.bare[item] for x in self._numbered(item)
        ]:
            return labelled_ends(numbers, used)
        return given_scale(self._declared(), used) or known_scale(list(self.bare.values()))

    def is_usual(self) -> bool:
        """Whether the words, with numbers or not, are those of a known scale."""
        by_item = [{each.words for each in answers} - {""} for answers in self.given.values()]
        return known_scale(by_item) is not None

    def by_item(self, scale: Scale) -> dict[str, Scale]:
        """With each item's own numbered answers and non-answers, for new data that lacks them."""
        scales = {}
        for item, answers in self.answers.items():
            skipped = {each.words: np.nan for each in answers if each not in self.given[item]}
            numbered = [(each.words, each.number) for each in self._numbered(item) if each.words]
            own = dict(numbered) if len(dict(numbered)) == len(numbered) else {}
            scales[item] = skipped | own | scale
        return scales

    def refuse_strays(self) -> None:
        """A label that is no step of agreement, on a number beyond both of its ends."""
        steps = families()[AGREEMENT]
        for item in self.given:
            answers = self._numbered(item)
            known = sorted((x.number, steps[x.words]) for x in answers if x.words in steps)
            strays = [x for x in answers if x.words and x.words not in steps]
            whole = len(known) > 3 and known[0][1] == -known[-1][1]
            if whole and len(strays) == 1 and not known[0][0] < strays[0].number < known[-1][0]:
                raise InputError(
                    f"In '{item}', '{strays[0].shown}' lies beyond the ends of the scale. If it is "
                    f"no answer, add `missing_codes=[{strays[0].number:g}]`. If it is one, fit "
                    "with `check_codes=False`.",
                    column=item,
                )

    def question(self) -> InputError:
        shown = {words: text for each in self.bare.values() for words, text in each.items()}
        unknown = [words for words in shown if not is_known(words)]
        item = next(x for x, each in self.bare.items() if each.keys() & (unknown or shown))
        if unknown and self._numbered(item):
            places, answers = answers_in(self.columns[item], self.codes)
            spoiled = [at for at, each in enumerate(answers) if each.words in unknown]
            as_numbers(self.columns[item].where(np.isin(places, spoiled)))
        texts = list(shown.values())
        problem = f"the order of {listing(texts, MOST_LISTED)} is not certain"
        if unknown and len(unknown) < len(shown):
            odd = listing([shown[words] for words in unknown], 3)
            problem = f"there is no usual place for {odd} among {listing(texts, MOST_LISTED)}"
        return InputError(
            f"Column '{item}' holds words, and {problem}. List them from lowest to highest in "
            "`answers`, or give each its number, as in Never=0,Often=3. Name any that is no answer "
            "in `missing_codes`. To compare groups instead, use `group`.",
            column=item,
            choices=texts[:100],
        )

    def coding(self, scales: Mapping[str, Scale]) -> dict[str, str]:
        """By item, the order that was taken, where any answer was not a bare number."""
        numbers = {
            each.shown: scales[item].get(each.words, each.number)
            for item, answers in self.answers.items()
            for each in answers
            if each.words
        }
        ordered = sorted(numbers, key=lambda text: np.nan_to_num(numbers[text], nan=np.inf))
        pairs = [f"{x} = {numbers[x]:g}".replace("= nan", "= missing") for x in ordered]
        text = ", ".join(pairs) if len(pairs) <= MOST_LISTED else joined(pairs, MOST_LISTED)
        return {item: text for item, each in self.answers.items() if any(x.words for x in each)}

    def _numbered(self, *items: str) -> list[Answer]:
        return [
            x for item in items or self.given for x in self.given[item] if not np.isnan(x.number)
        ]

    def _declared(self) -> list[Scale]:
        ordered = (x.cat for x in self.columns.values() if is_declared(x) and x.cat.ordered)
        ladders = ([phrase(x) for x in each.categories] for each in ordered)
        return [
            {words: float(at) for at, words in enumerate(filterfalse(is_no_answer, each), 1)}
            for each in ladders
        ]
