"""A whole LaTeX document with three-rule tables, for xelatex or, without Chinese, pdflatex."""

import functools
import re
import unicodedata
from pathlib import Path

import jinja2

from steadfit.base.display import SUPERSCRIPT
from steadfit.base.result import Result
from steadfit.report import column_widths
from steadfit.report.document import document

PAGE_POINTS = 465
LONGEST_WORD = 14

_GREEK = {
    letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_MATHEMATICS = {
    **_GREEK,
    **{letter.upper(): "\\" + _GREEK[letter][1:].title() for letter in "γδθλξπσφψω"},
    **{"−": "-", "×": r"\times", "±": r"\pm", "·": r"\cdot", "∞": r"\infty", "√": r"\surd"},
    **{"≤": r"\le", "≥": r"\ge", "≈": r"\approx", "≠": r"\ne", "∈": r"\in", "′": r"{}'"},
    **{"→": r"\rightarrow", "←": r"\leftarrow", "↔": r"\leftrightarrow", "‖": r"\|"},
    **{"∑": r"\Sigma", "ℓ": r"\ell", "ᵀ": "{}^T", "ᵖ": "{}^p", "ᵢ": "{}_i", "ⱼ": "{}_j"},
    **{"ₚ": "{}_p", **{chr(0x2080 + digit): f"{{}}_{digit}" for digit in range(10)}},
}
_ESCAPES = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "#$%&_{}"},
        # After \\ or \item these would be read as options.
        **{letter: f"{{{letter}}}" for letter in "[]*"},
        **{letter: f"\\ensuremath{{{{{code}}}}}" for letter, code in _MATHEMATICS.items()},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        "\u200b": r"\allowbreak{}",
        "\ufffd": "?",
        **dict.fromkeys("\u2009\u202f", r"\,"),
        "’": "'",
        "–": r"\textendash{}",
        "—": r"\textemdash{}",
        "…": r"\ldots{}",
    }
)
_LOWERED = {raised: plain for plain, raised in SUPERSCRIPT.items()} | {ord("⁺"): ord("+")}
_CHINESE = re.compile("[\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_OTHER_SCRIPTS = re.compile("[\u0180-\u1fff]")


def escape(text: str) -> str:
    """The text as LaTeX source that prints it, with places to break its long words."""
    text = re.sub(f"[!-~]{{{LONGEST_WORD},}}", lambda word: _breakable(word[0]), text)
    text = re.sub("([-,])(?=\\1)", r"\1{}", text.translate(_ESCAPES))
    return re.sub(
        f"[{''.join(map(chr, _LOWERED))}]+",
        lambda power: f"\\ensuremath{{{{}}^{{{power[0].translate(_LOWERED)}}}}}",
        text,
    )


def _breakable(word: str) -> str:
    return re.sub(r"([^_/:]{0,8}[_/:]|[^_/:]{8}(?=[^_/:]{6}))(?=.)", "\\1\u200b", word)


def render(result: Result, name: Path) -> bytes:
    templates = jinja2.Environment(
        "<%", "%>", "<<", ">>", "<#", "#>",
        loader=jinja2.PackageLoader("steadfit.report"),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )  # fmt: skip
    templates.filters["tex"] = escape
    content = document(result)
    letters = repr(content).translate(_ESCAPES)
    source = templates.get_template("report.tex").render(
        document=content,
        parts=functools.partial(column_widths.parts, page=PAGE_POINTS),
        chinese=_CHINESE.search(letters),
        other_scripts=_OTHER_SCRIPTS.search(letters),
    )
    return source.encode(errors="replace")
