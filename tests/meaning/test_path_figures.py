"""The figures of paths, loadings and simple slopes draw the numbers in the tables."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import steadfit as sf

THRESHOLD = "Usual threshold for a loading, 0.708"


def by_path(table):
    return table.set_index(table["source"].str.replace(":", " × ") + " → " + table["target"])


def hollow(drawn):
    dots = drawn.scatters[0]
    white = [to_hex(colour) == "#ffffff" for colour in dots.get_facecolors()]
    return set(drawn.by_row(dots.get_offsets()[white]))


def assert_dots_and_bars(drawn, table):
    assert drawn.by_row(drawn.scatters[0].get_offsets()) == table["estimate"].to_dict()
    assert drawn.spans(drawn.bars[0]) == {x.Index: (x.lower, x.upper) for x in table.itertuples()}
    assert drawn.verticals == [0]


def test_each_path_has_its_estimate_and_interval_and_absent_ones_are_hollow(shop_fit, panels):
    (drawn,) = panels(shop_fit, "paths")
    assert_dots_and_bars(drawn, by_path(shop_fit.paths))
    assert hollow(drawn) == {"luck → loyalty", "price → loyalty"}
    assert list(drawn.rows) == list(by_path(shop_fit.paths).index)
    assert drawn.xlabel == "Path coefficient"


def test_mode_a_shows_loadings_beside_their_threshold_and_mode_b_weights(shop_fit, panels):
    (drawn,) = panels(shop_fit, "loadings")
    loadings = shop_fit.loadings.query("construct in ['price', 'trust', 'loyalty']")
    weights = shop_fit.weights.query("construct == 'brand'")
    loadings = loadings.set_index(loadings["construct"] + ": " + loadings["indicator"])
    weights = weights.set_index("brand: " + weights["indicator"] + " (weight)")
    assert_dots_and_bars(drawn, pd.concat([loadings, weights]))
    assert hollow(drawn) == {"brand: b3 (weight)"}
    marks = [segment.mean(axis=0) for segment in drawn.series(THRESHOLD).get_segments()]
    assert drawn.by_row(marks) == dict.fromkeys(loadings.index, 0.708)
    assert drawn.xlabel == "Loading or weight"


@pytest.mark.parametrize(("mode", "kind"), [("=~", "Loading"), ("<~", "Weight")])
def test_without_a_bootstrap_dots_are_filled_and_have_no_bars(shop, panels, mode, kind):
    fit = sf.path_model(f"price {mode} p1 + p2 + p3; t1 ~ price", shop[1])
    (drawn,) = panels(fit, "loadings")
    table = fit.tables()[kind.lower() + "s"].query("construct == 'price'")
    expected = dict(zip("price: " + table["indicator"], table["estimate"], strict=True))
    assert drawn.by_row(drawn.scatters[0].get_offsets()) == expected
    assert drawn.xlabel == kind and not hollow(drawn)
    assert [bars.get_label() for bars in drawn.bars] == [THRESHOLD] * (mode == "=~")


def test_one_level_is_drawn_beside_least_squares(budget, panels):
    fit = sf.path_model(*budget, tau=0.85)
    (drawn,) = panels(fit, "paths")
    for label, table in {
        "τ = 0.85": fit.paths,
        "Least squares": sf.path_model(*budget).paths,
    }.items():
        dots = drawn.by_row(drawn.series(label).get_offsets())
        assert dots == pytest.approx(by_path(table)["estimate"].to_dict(), abs=1e-5)


def test_each_panel_follows_its_path_across_the_levels(budget, budget_fit, panels):
    drawn = {each.title.replace("\n", " "): each for each in panels(budget_fit, "paths")}
    table, classical = by_path(budget_fit.paths), by_path(sf.path_model(*budget).paths)
    assert list(drawn) == list(classical.index)
    for name, panel in drawn.items():
        own = table.loc[name]
        assert panel.series("Quantile fit").get_xydata() == pytest.approx(
            own[["tau", "estimate"]].to_numpy()
        )
        for label, ends in {
            "90% interval": ["lower", "upper"],
            "90% band, all levels at once": ["band_lower", "band_upper"],
        }.items():
            edges = panel.edges(panel.series(label))
            assert edges == pytest.approx(own[["tau", *ends]].to_numpy().T)
        level = panel.series("Least squares").get_ydata()
        assert level == pytest.approx([classical.loc[name, "estimate"]] * 2, abs=1e-5)
        assert panel.columns == {"0.15": 0.15, "0.6": 0.6, "0.8": 0.8}
        assert panel.horizontals == [0]
    assert (np.diff(drawn["income → spend"].series("Quantile fit").get_ydata()) > 0).all()


def test_each_strip_follows_its_indicators_across_the_levels(budget_fit, panels):
    strips = {tuple(each.ylabel.split()): each for each in panels(budget_fit, "loadings")}
    assert set(strips) == {("mood", "loading"), ("assets", "weight")}
    for (construct, kind), strip in strips.items():
        table, classical = (
            fit.tables()[kind + "s"].query(f"construct == '{construct}'").set_index("indicator")
            for fit in (budget_fit, budget_fit.least_squares)
        )
        # An indicator's name stands over its cell, which is one unit wide.
        cells = {int(text.get_position()[0]): text.get_text() for text in strip.axes.texts}
        assert sorted(cells.values()) == sorted(classical.index)
        ticks = strip.axes.get_xticklabels()
        levels = {round(tick.get_position()[0], 6): float(tick.get_text()) for tick in ticks}
        series = map(strip.every, ("Quantile fit", "90% interval", "Least squares"))
        for curve, band, dashed in zip(*series, strict=True):
            x, y = curve.get_xydata().T
            name = cells[int(x[0])]
            own = table.loc[name]
            assert y.tolist() == own["estimate"].tolist()
            assert strip.edges(band) == pytest.approx(np.array([x, own["lower"], own["upper"]]))
            assert set(dashed.get_ydata()) == {classical.loc[name, "estimate"]}
            ticked = {levels.get(at): tau for at, tau in zip(x.round(6), own["tau"], strict=True)}
            ticked.pop(None, None)
            assert len(ticked) > 1 and list(ticked) == list(ticked.values())


def test_paths_that_do_not_fit_one_figure_go_on_in_the_next(noise, panels):
    causes, slopes = [f"x{j}" for j in range(50)], np.linspace(-1, 1, 50)
    data = pd.DataFrame(noise(51, 80).T, columns=[*causes, "error"])
    data["y"] = data[causes] @ slopes + data["error"]
    fit = sf.path_model("y ~ " + " + ".join(causes), data)
    (first,), (second,) = panels(fit, "paths"), panels(fit, "paths_2")
    dots = [each.by_row(each.scatters[0].get_offsets()) for each in (first, second)]
    assert [*dots[0], *dots[1]] == [f"{name} → y" for name in causes]
    assert [*dots[0].values(), *dots[1].values()] == pytest.approx(slopes / data["y"].std(ddof=0))


LINES = {"Moderator at −1 SD": -1, "At its mean": 0, "Moderator at +1 SD": 1}


def test_simple_slopes_are_the_fitted_lines_at_each_level_of_the_moderator(noise, panels):
    x, m, w, first, second = noise(5, 200)
    y = (0.4 - 0.3 * m) * x + 0.25 * m + 0.5 * first
    v = (-0.2 + 0.5 * w) * x - 0.4 * w + 0.5 * second
    data = pd.DataFrame({"x": x, "m": m, "w": w, "y": y, "v": v})
    drawn = panels(sf.path_model("y ~ x + m + x:m; v ~ x + w + x:w", data), "slopes")
    assert [(each.title, each.xlabel, each.ylabel) for each in drawn] == [
        ("Moderator: m", "x (SD)", "y (SD)"),
        ("Moderator: w", "x (SD)", "v (SD)"),
    ]
    for panel, moderator, target in zip(drawn, (m, w), (y, v), strict=True):
        design = np.column_stack([x, moderator, x * moderator, np.ones(200)])
        main, shift, change, _ = np.linalg.lstsq(design, target / target.std())[0]
        for label, level in LINES.items():
            at, fitted = panel.series(label).get_xydata().T
            assert fitted == pytest.approx(shift * level + (main + change * level) * at)


def test_simple_slopes_of_a_quantile_fit_are_at_the_central_level(budget, panels):
    fit = sf.path_model("spend ~ income + a1 + income:a1", budget[1], tau=[0.1, 0.6, 0.9])
    (panel,) = panels(fit, "slopes")
    path = fit.paths.query("tau == 0.6").set_index("source")["estimate"]
    for label, level in LINES.items():
        at, fitted = panel.series(label).get_xydata().T
        slope = path["income"] + level * path["income:a1"]
        assert fitted == pytest.approx(path["a1"] * level + slope * at)
