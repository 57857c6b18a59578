"""The figures of screening and of the classifier."""

import bed_reader
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import same_color
from scipy import stats
from scipy.special import logit
from sklearn.metrics import roc_auc_score

import steadfit as sf
from steadfit.drawing import style


def test_each_feature_stands_at_its_score_marked_by_how_it_was_found(clinic, panels):
    X, y = clinic
    result = sf.screen(X, y, keep=4)
    (drawn,) = panels(result, "scores")

    def marked(label):
        places, heights = np.asarray(drawn.series(label).get_offsets()).T
        columns = places.astype(int) - 1
        assert list(heights) == list(result.scores[columns])
        return set(X.columns[columns])

    assert marked("found only by conditioning") == {"hidden"}
    assert marked("found by its spread") == {"wide"}
    assert marked("kept on its own score") == set(result.names) - {"hidden", "wide"}
    assert marked("not kept") >= set(X) - set(result.names)
    assert drawn.ylabel == "AD index"
    assert drawn.axes.texts
    for label in drawn.axes.texts:
        column = X.columns.get_loc(label.get_text())
        assert label.xy == (column + 1, result.scores[column]) and column in result.selected[:3]


def points(drawn, colour):
    own = [
        x
        for x in drawn.axes.collections
        if len(x.get_offsets()) and same_color(x.get_facecolor()[0], colour)
    ]
    return np.vstack([each.get_offsets() for each in own])


def test_the_volcano_has_each_effect_and_marks_just_the_discoveries(clinic, panels):
    X, y = clinic
    result = sf.screen(X, y, method="mv-sis", keep=2)
    (drawn,) = panels(result, "volcano")
    table = result.tables()["marginal_scores"]
    for own, colour in (
        (table["q_value"] <= 0.05, style.RED),
        (table["q_value"] > 0.05, style.PALE),
    ):
        expected = np.c_[table["auc"][own], -np.log10(table["p_value"][own])]
        np.testing.assert_allclose(points(drawn, colour), expected)
    assert drawn.xlabel.startswith("AUC, ") and drawn.verticals == [0.5]
    assert panels(result, "scores")[0].horizontals == []


def test_the_qq_plot_has_the_p_values_and_their_inflation(panels):
    X = np.random.default_rng(0).normal(size=(100, 2000))
    result = sf.screen(X, np.arange(100) % 2, method="ad-sis")
    (drawn,) = panels(result, "qq")
    expected, seen = points(drawn, style.BLUE).T
    np.testing.assert_allclose(10**-seen, np.sort(result.p_values))
    np.testing.assert_allclose(10**-expected, (np.arange(2000) + 0.5) / 2000)
    assert drawn.axes.texts[0].get_text() == f"λ = {result.inflation:.2f}"
    assert result.inflation == pytest.approx(1, abs=0.12)


def test_the_manhattan_plot_puts_each_variant_on_its_chromosome(tmp_path, panels):
    y, G = np.arange(200) % 2, np.random.default_rng(0).binomial(2, 0.3, (200, 40))
    G[:, 25] = np.where(y, G[:, 25], 0)
    about = {
        "chromosome": ["1"] * 20 + ["X"] * 20,
        "bp_position": np.tile(np.arange(1, 21), 2) * 10**6,
    }
    bed_reader.to_bed(
        tmp_path / "g.bed", G * 1.0, about | {"pheno": (y + 1).astype(str)}, num_threads=1
    )
    data = sf.read_dataset(tmp_path / "g.bed", target="phenotype")
    result = sf.screen(data.features, data.target)
    (drawn,) = panels(result, "manhattan")
    np.testing.assert_allclose(
        points(drawn, style.RED)[-1], [20.4 + 6, -np.log10(result.p_values[25])]
    )
    assert [label.get_text() for label in drawn.axes.get_xticklabels()] == ["1", "X"]


def test_the_heat_map_has_percentiles_with_the_rows_by_class(clinic):
    X, y = clinic
    result = sf.screen(X, y, keep=3)
    axes = sf.plot(result, "heat_map").axes[0]
    expected = (X[result.names].rank() - 0.5).to_numpy()[np.argsort(y, kind="stable")] / 2
    np.testing.assert_allclose(axes.images[0].get_array(), expected.T)
    assert [label.get_text() for label in axes.get_yticklabels()] == result.names


def test_the_area_under_the_drawn_roc_curve_is_the_auc(clinic, panels):
    fit = sf.classify(*clinic, method="ad-sis", keep=2)
    x, y = panels(fit, "roc")[0].axes.lines[0].get_data()
    expected = roc_auc_score(fit.outcome.groups, fit.held_out.probabilities[:, 1])
    assert [np.trapezoid(y, x), fit.auc] == pytest.approx([expected] * 2)
    weights, new = fit.tables()["weights"], clinic[0].median().to_frame().T
    step = new.assign(
        **{weights["feature"][0]: new[weights["feature"][0]] + fit.predictor.scale[0]}
    )
    change = np.diff(logit(fit.predict_proba(pd.concat([new, step]))[:, 1]))
    assert change == pytest.approx(weights["weight"][0])


def test_survival_curves_are_kaplan_and_meier_s(panels):
    rng = np.random.default_rng(0)
    x, time, event = rng.normal(size=60), rng.integers(1, 20, 60), rng.random(60) < 0.7
    (drawn,) = panels(sf.screen(x, time, event=event), "survival")
    high = x > np.median(x)
    expected = stats.ecdf(stats.CensoredData.right_censored(time[high], ~event[high])).sf
    at, alive = drawn.series("above the median").get_data()
    np.testing.assert_allclose(alive, expected.evaluate(at))


def test_a_dot_s_area_is_the_share_of_its_class_that_is_not_zero():
    y = np.arange(90) % 3
    X = np.random.default_rng(0).poisson(np.where(y[:, None] == np.arange(3), 3, 0.2))
    axes = sf.plot(sf.markers(X, y), "dots").axes[0]
    shown = [int(label.get_text()[1:]) for label in axes.get_xticklabels()]
    dots = axes.collections[0]
    for (across, down), area, shade in zip(
        dots.get_offsets().astype(int), dots.get_sizes(), dots.get_array(), strict=True
    ):
        assert area == pytest.approx(70 * np.mean(X[y == down, shown[across]] != 0))
        assert (shade == 1) == (shown[across] == down)


def test_each_class_has_its_distribution_function_in_each_top_feature(clinic, panels):
    X, y = clinic
    X = X.assign(a=X["a"].mask(X.index % 9 == 0))
    labels = pd.Series(y).mask(X.index % 20 == 1)
    result = sf.screen(X, labels, method="ad-sis", keep=3)
    drawn = panels(result, "distributions")
    assert [panel.title for panel in drawn] == result.names and result.names[0] == "a"
    for panel in drawn:
        for name in ("ill", "well"):
            own, line = X.loc[labels == name, panel.title].dropna(), panel.series(name)
            values, shares = line.get_xydata().T
            assert list(values[1:]) == sorted(own) and line.get_drawstyle() == "steps-post"
            assert shares == pytest.approx(np.arange(len(own) + 1) / len(own))


def test_of_many_classes_the_eight_largest_are_drawn(noise, panels):
    y = np.repeat(list("abcdefghij"), [9, 3, 9, 9, 9, 9, 4, 9, 9, 9])
    (drawn,) = panels(sf.screen(noise(2, 79).T, y, method="ad-sis", keep=1), "distributions")
    assert "".join(drawn.legend) == "acdefhij"


def test_the_confusion_has_true_classes_in_rows_and_shades_each_rows_shares(noise, panels):
    # The few cats look like dogs, so they are taken for dogs and seldom the reverse.
    y = np.repeat(["cat", "dog", "eel"], [10, 50, 30])
    X = noise(2, 90).T + 6 * (y == "eel")[:, None]
    fit = sf.classify(X, y, method="ad-sis", folds=3)
    (drawn,) = panels(fit, "confusion")
    assert (drawn.xlabel, drawn.ylabel) == ("Predicted class", "True class")
    predicted = fit.tables()["predictions"]["predicted"].to_numpy()
    texts = {text.get_position(): int(text.get_text()) for text in drawn.axes.texts}
    shades = drawn.axes.collections[0].get_array().reshape(3, 3)
    assert list(drawn.rows) == list(drawn.columns) == ["cat", "dog", "eel"]
    for true, down in drawn.rows.items():
        for named, across in drawn.columns.items():
            hits = predicted[y == true] == named
            assert texts[across, down] == hits.sum()
            assert shades[int(down), int(across)] == pytest.approx(hits.mean())
    assert texts[drawn.columns["dog"], drawn.rows["cat"]] >= 8
    assert panels(fit, "scores")[0].ylabel == "AD index"
