import io
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest

from steadfit.base.section import Chart
from steadfit.drawing import fonts, style
from steadfit.drawing.canvas import drawn


def chart(name):
    def draw():
        figure, (left, right) = style.figure(1, 2)
        left.semilogx([1e-7, 1e6], [0, 1], label=name)
        right.barh([style.short(name)], [1])
        style.legend(figure)
        return figure

    return Chart("main", "A title", "A caption.", draw)


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize("name", ["$x_1$", r"$\bad{$", "_private", "<b>&", "心率"])
def test_a_name_stays_text_in_ticks_and_legends(name):
    written = io.StringIO()
    drawn(chart(name)).savefig(written, format="svg")
    assert texts(written.getvalue()).count(name) == 2
    assert "10⁻⁶" in texts(written.getvalue())


def test_control_characters_leave_an_svg_well_formed():
    assert texts(drawn(chart("a\x00\x1bb")).svg()).count("a\ufffd\ufffdb") == 2


def test_the_users_settings_neither_change_nor_matter():
    expected = drawn(chart("a")).svg()
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "axes.facecolor": "black"}):
        before = dict(mpl.rcParams.copy())
        with ThreadPoolExecutor(3) as pool:
            made = list(pool.map(lambda _: drawn(chart("a")).svg(), range(3)))
        assert dict(mpl.rcParams.copy()) == before
    assert made == [expected] * 3


def test_chinese_is_drawn_in_a_font_that_has_it():
    if fonts.covering("心率")[1]:
        pytest.skip("no Chinese font")
    with warnings.catch_warnings(action="error"):
        assert drawn(chart("心率")).png(60) != drawn(chart("血氧")).png(60)


def test_a_letter_that_no_font_has_gets_advice(monkeypatch):
    monkeypatch.setattr(fonts, "_known_fonts", list)
    monkeypatch.setattr(fonts, "_covering", fonts._covering.__wrapped__)
    figure = drawn(chart("心率"))
    with pytest.warns(fonts.FontWarning, match="心率.*fonts-noto-cjk"):
        figure.png(60)
    with warnings.catch_warnings(action="error"):
        assert "心率" in figure.svg()


def test_a_figure_needs_no_pyplot_and_shows_in_a_notebook():
    code = (
        "import sys; from steadfit.drawing import style\n"
        "shown = style.figure()[0]._repr_png_()\n"
        "assert shown.startswith(b'\\x89PNG') and 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_thinning_keeps_the_isolated_points():
    x, y = np.random.default_rng(0).normal(size=(2, 200_000))
    x[7], y[9], y[11] = 12, -12, np.nan
    kept = style.visible(x, y)
    assert {7, 9} <= set(kept) and 11 not in kept and len(kept) < 20_000


def test_long_names_are_cut_in_the_middle_or_wrapped():
    assert style.short("heart_rate_successive_differences", 18) == "heart_rate_…rences"
    assert style.wrapped("PerceivedValue of_money", 10) == ["Perceived", "Value of_", "money"]
    assert style.wrapped("顾客忠诚与推荐意愿", 12) == ["顾客忠诚与", "推荐意愿"]
