"""The path diagram, read as a reader would: by where its arrows and numbers stand."""

from collections import namedtuple
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PolyCollection

import steadfit as sf
from steadfit.examples.factors import SECOND_ORDER_MODEL, second_order

Arrow = namedtuple("Arrow", "value stars dashed")


def distance(point, line):
    start, step = line[:-1], np.diff(line, axis=0)
    along = ((point - start) * step).sum(axis=1) / np.maximum((step**2).sum(axis=1), 1e-12)
    return np.hypot(*(start + along.clip(0, 1)[:, None] * step - point).T).min()


class Diagram:
    """`arrows` by (from, to), `r_squared` by construct, and the `key` under them."""

    def __init__(self, fit, kind):
        (axes,) = sf.plot(fit, kind).axes
        texts = {text.get_position(): text.get_text() for text in axes.texts}
        polygons = [each for each in axes.collections if isinstance(each, PolyCollection)]
        outlines = [path for each in polygons for path in each.get_paths()]
        # An arrow's shaft ends at the middle of the base of its triangular head.
        bases = np.array([p.vertices[1:3].mean(axis=0) for p in outlines if len(p.vertices) == 4])
        fills = {
            id(p): c
            for each in polygons
            for p, c in zip(each.get_paths(), cycle(each.get_facecolors()), strict=False)
        }
        shapes, self.r_squared, self.boxes, self.lightness = {}, {}, set(), {}
        for outline in (path for path in outlines if len(path.vertices) > 4):
            words = " ".join(texts.pop(at) for at in list(texts) if outline.contains_point(at))
            name, _, share = words.partition(" R² = ")
            shapes[name], self.lightness[name] = outline.vertices, fills[id(outline)][:3].mean()
            self.boxes |= {name} if len(outline.vertices) == 5 else set()
            self.r_squared |= {name: float(share)} if share else {}
        numbers = {at: text for at, text in texts.items() if text.lstrip("−")[0].isdigit()}
        self.key = " ".join(text for at, text in texts.items() if at not in numbers)
        self.arrows = {}
        for lines in (each for each in axes.collections if isinstance(each, LineCollection)):
            for shaft, (_, dashes) in zip(lines.get_segments(), lines.get_linestyle(), strict=True):
                assert np.isclose(bases, shaft[-1]).all(axis=1).any()
                ends = (min(shapes, key=lambda s: distance(p, shapes[s])) for p in shaft[[0, -1]])
                label = numbers.pop(min(numbers, key=lambda at: distance(np.array(at), shaft)))
                value = float(label.replace("−", "-").rstrip("*"))
                self.arrows[tuple(ends)] = Arrow(value, label.count("*"), dashes is not None)
        assert not numbers

    def values(self):
        return {ends: arrow.value for ends, arrow in self.arrows.items()}


def values(table, first="source", second="target"):
    table = table.replace(":", " × ", regex=True)
    return {(row[first], row[second]): row["estimate"] for _, row in table.iterrows()}


def rounded(expected):
    return pytest.approx(expected, abs=0.000501)


@pytest.fixture(scope="module")
def shop_diagram(shop_fit):
    return Diagram(shop_fit, "diagram")


def test_arrows_run_from_cause_to_effect_to_mode_a_items_and_from_mode_b_items(
    shop_fit, shop_diagram
):
    loadings = shop_fit.loadings.query("construct in ['price', 'trust', 'loyalty']")
    weights = shop_fit.weights.query("construct == 'brand'")
    assert shop_diagram.values() == rounded(
        values(shop_fit.paths)
        | values(loadings, "construct", "indicator")
        | values(weights, "indicator", "construct")
    )


def test_columns_are_boxes_and_an_interaction_is_white(shop, shop_diagram):
    assert shop_diagram.boxes == set(shop[1])
    white = [name for name, lightness in shop_diagram.lightness.items() if lightness == 1]
    assert white == ["trust × habit"]


def test_each_target_holds_its_own_r_squared(shop_fit, shop_diagram):
    expected = shop_fit.r_squared.set_index("construct")["r_squared"].to_dict()
    assert shop_diagram.r_squared == rounded(expected)


def test_what_is_absent_is_dashed_and_real_paths_have_stars(shop_fit, shop_diagram):
    absent = {("luck", "loyalty"), ("price", "loyalty")}
    arrows = shop_diagram.arrows
    assert {ends for ends in arrows if arrows[ends].dashed} == absent | {("b3", "brand")}
    assert {ends for ends in arrows if arrows[ends].stars} == set(values(shop_fit.paths)) - absent
    # 300 resamples cannot give a p-value under 0.001.
    assert shop_diagram.key == "* p < 0.05, ** p < 0.01. Dashed: not significant."


@pytest.mark.parametrize(
    ("confidence", "stars", "key"),
    [
        (0.95, [0, 1, 2, 3], "* p < 0.05, ** p < 0.01, *** p < 0.001."),
        (0.99, [0, 0, 1, 2], "* p < 0.01, ** p < 0.001."),
    ],
)
def test_stars_count_the_levels_in_the_key_that_a_p_value_is_under(noise, confidence, stars, key):
    *causes, error = noise(5, 200)
    data = pd.DataFrame(dict(zip("abcd", causes, strict=True)))
    data["y"] = data @ np.array([0.5, -2.25, 2.85, -8]) / np.sqrt(200) + error
    fit = sf.path_model("y ~ a + b + c + d", data, bootstrap=4000, confidence=confidence)
    assert np.digitize(fit.paths["p_value"], [0.05, 0.01, 0.001]).tolist() == [0, 1, 2, 3]
    drawn = Diagram(fit, "diagram")
    assert [drawn.arrows[name, "y"].stars for name in "abcd"] == stars
    assert [drawn.arrows[name, "y"].dashed for name in "abcd"] == [not count for count in stars]
    assert drawn.key.startswith(key)


def test_without_a_bootstrap_the_structure_has_paths_and_no_stars_or_dashes(shop):
    fit = sf.path_model(*shop)
    drawn = Diagram(fit, "structure")
    assert drawn.values() == rounded(values(fit.paths))
    assert not any(arrow.stars or arrow.dashed for arrow in drawn.arrows.values())
    assert not drawn.key


@pytest.mark.parametrize(
    ("kind", "tau"), [("diagram", 0.6), ("diagram_15", 0.15), ("diagram_80", 0.8)]
)
def test_a_quantile_diagram_is_at_the_level_that_it_names(budget_fit, kind, tau):
    drawn = Diagram(budget_fit, kind)
    paths, loadings, weights, shares = (
        budget_fit.tables()[name].query(f"tau == {tau}")
        for name in ("paths", "loadings", "weights", "r_squared")
    )
    assert drawn.values() == rounded(
        values(paths)
        | values(loadings.query("construct == 'mood'"), "construct", "indicator")
        | values(weights.query("construct == 'assets'"), "indicator", "construct")
    )
    assert drawn.r_squared == rounded({"spend": shares["r_squared"].item()})
    assert f"τ = {tau}, with pseudo-R²" in drawn.key and "* p < 0.1" in drawn.key


def test_the_least_squares_diagram_of_a_quantile_fit_is_by_least_squares(budget, budget_fit):
    drawn, plain = Diagram(budget_fit, "diagram_least_squares"), sf.path_model(*budget)
    expected = values(plain.paths)
    assert {ends: drawn.arrows[ends].value for ends in expected} == rounded(expected)
    assert drawn.r_squared == rounded({"spend": plain.r_squared["r_squared"].item()})
    assert "τ" not in drawn.key


def test_repeated_indicators_put_paths_on_the_arrows_to_components():
    fit = sf.path_model(SECOND_ORDER_MODEL, second_order(150))
    diagram = Diagram(fit, "structure")
    assert diagram.lightness["G"] < diagram.lightness["A"]
    drawn = diagram.values()
    assert drawn == rounded(values(fit.paths))
    assert [np.sign(drawn["G", name]) for name in "ABCD"] == [1, -1, 1, 1]


@pytest.mark.parametrize(
    ("mode", "table", "ends"),
    [("=~", "loadings", ("construct", "indicator")), ("<~", "weights", ("indicator", "construct"))],
)
def test_two_stages_treat_components_as_indicators(mode, table, ends):
    model = f"A =~ a1 + a2 + a3; C =~ c1 + c2 + c3; G {mode} A + C; d1 ~ G"
    fit = sf.path_model(model, second_order(150))
    links = values(fit.tables()[table].query("construct == 'G'"), *ends)
    assert Diagram(fit, "structure").values() == rounded(values(fit.paths) | links)


def test_a_diagram_of_a_fit_that_stopped_short_says_so(budget):
    with pytest.warns(sf.ConvergenceWarning):
        fit = sf.path_model(*budget, max_iterations=1)
    assert "did not converge" in Diagram(fit, "structure").key
