"""Finding installed fonts for the letters in users' names."""

import contextlib
import functools

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

LATIN = ["Arial", "Liberation Sans", "DejaVu Sans"]
FAMILIES = ("sans-serif", "DejaVu Sans")
"""The first installed of LATIN, and then matplotlib's own font for the symbols that it lacks."""
PREFERRED = (
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Noto Sans CJK JP",
    "Microsoft JhengHei",
    "SimHei",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)


class FontWarning(UserWarning):
    """A label has letters that no installed font can draw."""


def advice(letters: str) -> str:
    return (
        f"No installed font has the letters '{letters[:10]}', so figures show them as boxes. "
        "Install a Noto font for their script (for Chinese, Noto Sans CJK: on Debian or Ubuntu, "
        "'apt install fonts-noto-cjk'), or write .svg or .html, which keep labels as text."
    )


def covering(text: str) -> tuple[tuple[str, ...], str]:
    """The font families that draw the text between them, and the letters that none can."""
    wanted = {letter for letter in text if not letter.isascii() and letter.isprintable()}
    own = font_manager.findfont("DejaVu Sans")
    return _covering(frozenset(wanted - _drawn_by(own, wanted)))


def text_width(text: str, points: float) -> float:
    """The widest line in DejaVu Sans, which is wider than the fonts that stand in for it."""
    return points * max(sum(map(_ems, line)) for line in text.split("\n"))


@functools.cache
def _ems(letter: str) -> float:
    font = FT2Font(font_manager.findfont("DejaVu Sans"))
    if not font.get_char_index(ord(letter)):
        return 1.0
    font.set_size(100, 72)
    return font.load_char(ord(letter)).linearHoriAdvance / 65536 / 100


@functools.lru_cache(maxsize=64)
def _covering(letters: frozenset[str]) -> tuple[tuple[str, ...], str]:
    families, missing = list(FAMILIES), set(letters)
    for installed in (_known_fonts, _fonts_installed_since):
        for font in installed() if missing else ():
            if missing and (drawn := _drawn_by(font.fname, missing)):
                families.append(font.name)
                missing -= drawn
    return tuple(families), "".join(sorted(missing))


def _drawn_by(file: str, letters: set[str]) -> set[str]:
    try:
        font = FT2Font(file)
    except (OSError, RuntimeError):  # uninstalled or damaged
        return set()
    return {letter for letter in letters if font.get_char_index(ord(letter))}


def _known_fonts() -> list[font_manager.FontEntry]:
    """One upright face of each family, the preferred ones first."""
    rank = {name: place for place, name in enumerate(PREFERRED)}
    faces = sorted(font_manager.fontManager.ttflist, key=lambda font: font.weight == 400)
    upright = {
        font.name: font
        for font in faces
        if font.style == "normal" and "LastResort" not in font.name.replace(" ", "")
    }
    return sorted(upright.values(), key=lambda font: (rank.get(font.name, len(rank)), font.name))


def _fonts_installed_since() -> list[font_manager.FontEntry]:
    """matplotlib lists fonts once, and would never see one installed on our advice."""
    manager = font_manager.fontManager
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            manager.addfont(file)
    return _known_fonts()
