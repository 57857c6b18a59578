"""lavaan's model syntax, from text to statements, and names back to text."""

import re
import unicodedata
from dataclasses import dataclass, replace
from itertools import pairwise

from steadfit.base.errors import InputError

OPERATORS = ("=~", "<~", "~")
DIRECTIONS = {">": 1, "<": -1}
RANGE_MARKS = ("-", "–", "—", "...", "..", "…")
MOST_CHARACTERS = 1_000_000

# Full-width forms are what a Chinese or Japanese keyboard types, and curly quotes what Word does.
_SYMBOLS = "=<>~*+:;,|＝＜＞～˜∼＊＋：；，"
_QUOTES = "\"'`“”‘’"
_TOKEN = re.compile(
    rf"""(?P<comment>[#＃!].*)
    |"(?P<a>[^"]+)"|'(?P<b>[^']+)'|`(?P<c>[^`]+)`|“(?P<d>[^”]+)”|‘(?P<e>[^’]+)’
    |(?P<symbol>[=<＝＜]\s*[~～˜∼]|[~～˜∼][~=]?|:=|==|<-|[-=]>|[{_SYMBOLS}])
    |(?P<quote>[{_QUOTES}])
    |(?P<bare>(?:(?!->)[^\s#＃!{_SYMBOLS}{_QUOTES}])+)""",
    re.VERBOSE,
)
_HOW = "Write 'construct =~ item1 + item2' for indicators, and 'outcome ~ cause' for a path."
_ADVICE = {
    "~~": "PLS estimates no covariances, so '~~' has no meaning here. Delete the line.",
    ":=": "Indirect and total effects are reported without being defined. Delete the line.",
    "==": "PLS takes no constraints. Delete the line.",
    ">": "Give a hypothesis its direction on a line of its own, as in 'H1 > 0'.",
    "<": "Give a hypothesis its direction on a line of its own, as in 'H1 < 0'.",
    ",": "Separate names with '+'.",
    "=": "Did you mean '=~'?",
    "~=": "Did you mean '=~'?",
    "<-": "Did you mean '<~' or '~'? Give the model alone, without R's assignment and quotes.",
    "->": "Write a path as 'outcome ~ cause'.",
}


@dataclass(frozen=True)
class Term:
    """One name, or those of an interaction, with its line and whatever stands before a '*'."""

    names: tuple[str, ...]
    line: int
    prefix: str | None = None


@dataclass(frozen=True)
class Statement:
    """With an operator among `DIRECTIONS`, `left` is a label and nothing is on the right."""

    left: Term
    operator: str
    right: tuple[Term, ...]


@dataclass(frozen=True)
class _Token:
    text: str
    is_name: bool
    line: int

    def is_symbol(self, *symbols: str) -> bool:
        return not self.is_name and self.text in symbols


def model_error(line: int, message: str) -> InputError:
    return InputError(f"Model, line {line}: {message}", line=line)


def parse(text: str) -> list[Statement]:
    """The statements in order. 'a + b ~ c' gives one for each name on its left."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The model is over {MOST_CHARACTERS:,} characters. Is it the data file?")
    statements = [each for tokens in _split(text) for each in _statements(tokens)]
    if not statements:
        raise InputError(f"The model is empty. {_HOW}")
    return statements


def written(name: str) -> str:
    """The name as `parse` reads it back: bare if it can be, and else in quotes that it lacks."""
    name = " ".join(name.splitlines())
    for form in ("{}", '"{}"', "'{}'", "`{}`", "“{}”", "‘{}’"):
        match = _TOKEN.fullmatch(form.format(name))
        if match and name in map(match.group, ("bare", *"abcde")):
            return match[0]
    raise InputError(f"The name '{name}' holds every kind of quote, so no model can name it.")


def _tokens(text: str, line: int) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind == "quote":
            raise model_error(line, f"the quote {match[0]} is empty or is not closed on this line.")
        if kind == "symbol":
            symbol = "".join(re.sub("[˜∼]", "~", match[0]).split())
            tokens.append(_Token(unicodedata.normalize("NFKC", symbol), False, line))
        elif kind != "comment":
            tokens.append(_Token(match[kind].strip(), True, line))
            last = tokens[-3:]
            if len(last) == 3 and last[1].text in RANGE_MARKS and all(x.is_name for x in last):
                tokens[-3:] = [_Token("".join(each.text for each in last), True, line)]
    return tokens


def _split(text: str) -> list[list[_Token]]:
    """The tokens of each statement. One runs on where a symbol ends a line or starts the next."""
    statements: list[list[_Token]] = [[]]
    lines = re.sub("[\ufeff\u200b]", "", text).splitlines()
    for number, line in enumerate(lines, start=1):
        tokens, last = _tokens(line, number), statements[-1]
        has_operator = any(token.is_symbol(*OPERATORS) for token in tokens)
        complete = any(token.is_symbol(*OPERATORS) for token in last)
        ended = bool(last) and (last[-1].is_name or (complete and has_operator))
        if ended and tokens and tokens[0].is_name:
            statements.append([])
        for token in tokens:
            if token.is_symbol(";"):
                statements.append([])
            else:
                statements[-1].append(token)
    return [tokens for tokens in statements if tokens]


def _statements(tokens: list[_Token]) -> list[Statement]:
    if len(tokens) == 3 and tokens[1].is_symbol(*DIRECTIONS) and tokens[2].text == "0":
        return [Statement(Term((tokens[0].text,), tokens[0].line), tokens[1].text, ())]
    for token in tokens:
        if not token.is_name and token.text not in (*OPERATORS, "+", ":", "*"):
            advice = _ADVICE.get(token.text, _HOW)
            raise model_error(token.line, f"unexpected '{token.text}'. {advice}")
    places = [place for place, token in enumerate(tokens) if token.is_symbol(*OPERATORS)]
    if not places:
        shown = " ".join(token.text for token in tokens[:8])
        raise model_error(tokens[0].line, f"'{shown}' has no '=~', '<~' or '~'. {_HOW}")
    if len(places) > 1:
        second = tokens[places[1]]
        raise model_error(second.line, f"a second '{second.text}'. Put each statement on a line.")
    operator = tokens[places[0]]
    left = _terms(tokens[: places[0]], operator, "before")
    right = _terms(tokens[places[0] + 1 :], operator, "after")
    if labelled := [term for term in left if term.prefix is not None]:
        raise model_error(
            labelled[0].line, f"'*' can stand only on the right of '{operator.text}'."
        )
    for term in left if operator.text == "~" else left + right:
        if len(term.names) > 1:
            name = ":".join(term.names)
            raise model_error(
                term.line,
                f"the interaction '{name}' can stand only on the right of '~'. If it is the name "
                "of a column, put it in quotes.",
            )
    return [Statement(term, operator.text, right) for term in left]


def _terms(tokens: list[_Token], operator: _Token, side: str) -> tuple[Term, ...]:
    if not tokens or not tokens[0].is_name:
        raise model_error(operator.line, f"a name is missing {side} '{operator.text}'.")
    terms = [Term((tokens[0].text,), tokens[0].line)]
    for before, token in pairwise(tokens):
        if before.is_name and token.is_name:
            raise model_error(
                token.line,
                f"nothing joins '{before.text}' and '{token.text}'. Put '+' between them, or quote "
                f'a name with spaces: "{before.text} {token.text}".',
            )
        if not before.is_name and not token.is_name:
            raise model_error(token.line, f"a name is missing after '{before.text}'.")
        if before.is_symbol("+"):
            terms.append(Term((token.text,), token.line))
        elif before.is_symbol(":"):
            terms[-1] = replace(terms[-1], names=(*terms[-1].names, token.text))
        elif before.is_symbol("*"):
            if terms[-1].prefix is not None or len(terms[-1].names) > 1:
                raise model_error(token.line, "unexpected '*'. For an interaction, write 'a:b:c'.")
            terms[-1] = Term((token.text,), token.line, terms[-1].names[0])
    if not tokens[-1].is_name:
        raise model_error(tokens[-1].line, f"a name is missing after '{tokens[-1].text}'.")
    return tuple(terms)
