"""The drawn figure is measured, so these tests do not lean on the layout's own idea of a clash."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path

import steadfit as sf
from steadfit.drawing.diagram.drawing import draw
from steadfit.drawing.diagram.graph import Arrow, Shape
from steadfit.pathmodel.analyses import diagram


def blocks(operator="=~", **sizes):
    return "".join(
        f"{name} {operator} {' + '.join(f'{name.lower()[:4]}_{i + 1}' for i in range(size))}\n"
        for name, size in sizes.items()
    )


def signals(size):
    statistics = "mean sd median lower_quartile upper_quartile night_mean day_night_difference "
    statistics += "successive_differences daily_amplitude minimum maximum share_out_of_range"
    names = ("heart_rate", "spo2", "temperature", "respiration")
    lines = [
        f"{name} =~ {' + '.join(f'{name}_{each}' for each in statistics.split()[:size])}"
        for name in names
    ]
    return "\n".join([*lines, f"overall =~ {' + '.join(names)}"])


REPUTATION = blocks(COMP=3, LIKE=3, CUSA=1, CUSL=3)
DRIVERS = blocks("<~", QUAL=8, PERF=5, CSOR=5, ATTR=3)
OUTCOMES = "CUSA ~ COMP + LIKE\nCUSL ~ COMP + LIKE + CUSA\n"
EXTENDED = f"{DRIVERS}{REPUTATION}COMP ~ QUAL + PERF + CSOR + ATTR\n"
EXTENDED += f"LIKE ~ QUAL + PERF + CSOR + ATTR\n{OUTCOMES}"
MODELS = {
    "simple": REPUTATION + OUTCOMES,
    "extended": EXTENDED,
    "higher_order": f"{DRIVERS}{REPUTATION}REPU =~ COMP + LIKE\n"
    "REPU ~ QUAL + PERF + CSOR + ATTR\nCUSA ~ REPU\nCUSL ~ REPU + CUSA",
    "moderation": f"{REPUTATION}{blocks(SWITCH=4)}{OUTCOMES}CUSL ~ SWITCH + CUSA:SWITCH + age_1",
    "ecsi": blocks(
        Image=5, Expectation=3, Quality=7, Value=2, Satisfaction=3, Complaints=1, Loyalty=3
    )
    + "Expectation ~ Image\nQuality ~ Expectation\nValue ~ Expectation + Quality\n"
    "Satisfaction ~ Image + Expectation + Quality + Value\nComplaints ~ Satisfaction\n"
    "Loyalty ~ Image + Satisfaction + Complaints",
    "province": blocks(EDU=7, ECOW=6, HEALTH=3) + "WELLBEING =~ EDU + ECOW + HEALTH",
    "signals": signals(12),
    "formative_whole": blocks(A=3, B=3, C=4, Y=3, Z=2) + "G <~ A + B + C\nY ~ G\nZ ~ Y + G",
    "chinese": "服务质量 =~ 质量_1 + 质量_2 + 质量_3\n顾客满意度 =~ 满意_1 + 满意_2\n"
    "顾客忠诚与推荐意愿 =~ 忠诚_1 + 忠诚_2\n顾客满意度 ~ 服务质量\n"
    "顾客忠诚与推荐意愿 ~ 服务质量 + 顾客满意度",
}


def data_for(model, rows=150):
    constructs = re.findall(r"^(\w+) [=<]~", model, re.MULTILINE)
    items = [name for name in dict.fromkeys(re.findall(r"\w+", model)) if name not in constructs]
    random = np.random.default_rng(0)
    factors = {item[:4]: random.normal(size=rows) for item in items}
    common = 0.6 * random.normal(size=rows)
    return pd.DataFrame(
        {item: common + factors[item[:4]] + 0.7 * random.normal(size=rows) for item in items}
    )


def faults(figure):
    """Each overlap of two texts, two shapes, a text and a shape, or a line and either."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    (axes,) = figure.axes
    drawn = {
        each.get_label(): [axes.transData.transform(path.vertices) for path in each.get_paths()]
        for each in axes.collections
    }
    texts = [(text, text.get_window_extent(renderer).padded(-1)) for text in axes.texts]
    shapes = [Path(outline) for outline in drawn["constructs"] + drawn["indicators"]]
    found = [
        f"{a.get_text()} on {b.get_text()}"
        for (a, first), (b, second) in itertools.combinations(texts, 2)
        if first.overlaps(second)
    ]
    found += ["two shapes" for a, b in itertools.combinations(shapes, 2) if a.intersects_path(b)]
    for text, box in texts:
        if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)):
            found.append(f"{text.get_text()} is cut off")
        if any(shape.intersects_bbox(box, filled=False) for shape in shapes):
            found.append(f"{text.get_text()} on an outline")
    labels = [text for text, _ in texts if text.get_bbox_patch() is not None]
    for line, own in itertools.zip_longest(drawn["paths"] + drawn.get("measures", []), labels):
        way = np.r_[0, np.cumsum(np.hypot(*np.diff(line, axis=0).T))]
        steps = np.arange(1.5, way[-1] - 1.5)
        points = np.column_stack([np.interp(steps, way, along) for along in line.T])
        found += ["a line in a shape" for shape in shapes if shape.contains_points(points).any()]
        for text, box in texts:
            if bool(box.count_contains(points)) != (text is own):
                found.append(f"a line and {text.get_text()}")
    return found


@pytest.mark.parametrize("name", MODELS)
def test_nothing_overlaps_and_the_page_keeps_the_type_readable(name):
    fit = sf.path_model(MODELS[name], data_for(MODELS[name]), bootstrap=2100)  # enough for ***
    figure = sf.plot(fit)
    assert faults(figure) == []
    width, height = figure.get_size_inches()
    assert min(7.2 / width, 9.5 / height) * 7 >= 5.8  # points, on a journal's full page
    if name in ("extended", "ecsi"):
        assert faults(sf.plot(fit, "structure")) == []


@pytest.mark.parametrize(
    ("name", "file"), [("extended", "corp_rep/corp_rep.csv"), ("ecsi", "paths/mobi.csv")]
)
def test_nothing_overlaps_on_the_published_data(reference_data, name, file):
    stems = {"expe": "CUEX", "qual": "PERQ", "valu": "PERV", "sati": "CUSA", "loya": "CUSL"}
    model = MODELS[name].replace("cusa_1", "cusa")
    if name == "ecsi":
        model = model.replace("comp_1", "CUSCO").replace("imag_", "IMAG")
        model = re.sub(r"\b([a-z]{4})_", lambda stem: stems[stem[1]], model)
    data = pd.read_csv(reference_data / file)
    assert faults(sf.plot(sf.path_model(model, data, missing_codes=[-99], bootstrap=2100))) == []


@pytest.mark.parametrize("seed", range(4))
def test_nothing_overlaps_in_random_models(seed):
    random = np.random.default_rng(seed)
    names = [f"construct {i}" for i in range(random.integers(3, 9))]
    shapes = [
        Shape(
            name,
            name,
            "construct",
            "R² = 0.500",
            tuple(Arrow(name, f"item {i}", "−0.700") for i in range(random.integers(0, 7))),
            formative=bool(random.integers(2)),
        )
        for name in names
    ]
    pairs = [pair for pair in itertools.combinations(names, 2) if random.random() < 0.45]
    arrows = [Arrow(*pair, "−0.123***") for pair in pairs or [names[:2]]]
    assert faults(draw(shapes, arrows)) == []


def test_the_measure_of_overlap_sees_one():
    figure = draw([Shape(name, name, "construct") for name in "ab"], [Arrow("a", "b", "0.5")])
    first, _, label = figure.axes[0].texts
    label.set_position(first.get_position())
    assert "a on 0.5" in faults(figure)


def test_numbers_and_stars_are_those_of_the_tables():
    fit = sf.path_model(EXTENDED, data_for(EXTENDED), bootstrap=200)
    shapes, arrows = diagram.contents(fit.fitted, None)
    paths = fit.paths.set_index(["source", "target"])
    assert set(paths.significant) == {True, False}
    assert len(arrows) == len(paths)
    for arrow in arrows:
        row = paths.loc[arrow.source, arrow.target]
        assert ("*" in arrow.label) == row.significant == (not arrow.dashed)
        assert ("**" in arrow.label) == (row.p_value < 0.01)
        number = float(arrow.label.rstrip("*").replace("−", "-"))
        assert number == pytest.approx(row.estimate, abs=5e-4)
    for shape in shapes:
        table = fit.weights if shape.name in DRIVERS else fit.loadings
        assert shape.formative == (shape.name in DRIVERS)
        expected = table[table.construct == shape.name].estimate
        shown = [float(arrow.label.replace("−", "-")) for arrow in shape.indicators]
        assert shown == pytest.approx(list(expected), abs=5e-4)
    explained = {shape.name: shape.detail for shape in shapes if shape.detail}
    assert explained == {
        row.construct: f"R² = {row.r_squared:.3f}" for row in fit.r_squared.itertuples()
    }


def test_without_a_bootstrap_nothing_is_starred_or_dashed():
    fit = sf.path_model(MODELS["simple"], data_for(MODELS["simple"]))
    assert not any(
        arrow.dashed or "*" in arrow.label for arrow in diagram.contents(fit.fitted, None)[1]
    )


def test_paths_across_levels_show_the_table_beside_least_squares():
    model = MODELS["simple"]
    fit = sf.path_model(model, data_for(model), tau=[0.75, 0.25, 0.5], bootstrap=30)
    assert {"diagram_25", "diagram_75", "diagram_least_squares"} <= set(fit.charts())
    assert [name for name, chart in fit.charts().items() if not chart.extra][:3] == [
        "diagram",
        "paths",
        "loadings",
    ]
    (axes,) = [
        each for each in sf.plot(fit, "paths").axes if each.get_title("left") == "LIKE → CUSA"
    ]
    lines = {line.get_label(): line.get_ydata() for line in axes.lines}
    own = fit.paths.query("source == 'LIKE' and target == 'CUSA'").sort_values("tau")
    beside = fit.least_squares.paths.query("source == 'LIKE' and target == 'CUSA'")
    assert list(lines["Quantile fit"]) == list(own.estimate)
    assert set(lines["Least squares"]) == set(beside.estimate)
    band = axes.collections[-1].get_paths()[0].vertices[:, 1]
    assert set(band) == {*own.lower, *own.upper}
    assert len(sf.plot(fit, "loadings").axes) == 3


def test_a_model_too_large_to_draw_still_has_figures():
    names = [f"x{i}" for i in range(diagram.MOST_NODES + 1)]
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(99, len(names))), columns=names)
    fit = sf.path_model(f"x0 ~ {' + '.join(names[1:])}", data)
    assert len(sf.plot(fit).axes[0].get_yticks()) == len(names) - 1


PLACES = {
    "simple": {"COMP": (0, 2), "LIKE": (0, 0), "CUSA": (2, 1), "CUSL": (4, 1)},
    "moderation": {
        **{"COMP": (0, 200), "LIKE": (0, 0), "CUSA": (150, 100), "CUSL": (400, 100)},
        **{"SWITCH": (400, -60), "age_1": (400, 250)},
    },
    "formative_whole": {
        **{"A": (-1, 0), "B": (0, 0), "C": (1, 0)},
        **{"G": (0, -0.7), "Y": (-0.6, -1.4), "Z": (0.6, -1.4)},
    },
}


@pytest.mark.parametrize("name", PLACES)
def test_given_positions_are_kept_up_to_scale(name):
    fit = sf.path_model(MODELS[name], data_for(MODELS[name]))
    placed = fit.with_positions(PLACES[name])
    for kind in ("diagram", "structure"):
        figure = sf.plot(placed, kind)
        texts = {text.get_text(): text.get_position() for text in figure.axes[0].texts[::-1]}
        drawn = np.array([texts[construct] for construct in PLACES[name]])
        given = np.array(list(PLACES[name].values()), float)
        drawn, given = drawn - drawn.mean(axis=0), given - given.mean(axis=0)
        scale = np.ptp(drawn[:, 0]) / np.ptp(given[:, 0])
        assert drawn == pytest.approx(scale * given, abs=7)  # a name stands above its R²
        assert faults(figure) == []
    assert placed.paths.equals(fit.paths)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"CUSL": None}, "no place for 'CUSL'"),
        ({"CUSL": (2, 1)}, "'CUSA' and 'CUSL' are too close"),
        ({"CUSL": (1, 2, 3)}, "an x and a y for 'CUSL'"),
        ({"CUSL": (1, np.nan)}, "must be a number"),
        ({"CUSP": (9, 9)}, "no construct 'CUSP'"),
    ],
)
def test_bad_positions_are_named(change, message):
    places = {name: xy for name, xy in (PLACES["simple"] | change).items() if xy}
    with pytest.raises(sf.InputError, match=message):
        sf.path_model(MODELS["simple"], data_for(MODELS["simple"])).with_positions(places)
