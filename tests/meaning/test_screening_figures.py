"""The figures of screening and of the classifier."""

import numpy as np
import pandas as pd
import pytest

import steadfit as sf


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


def test_the_dashed_line_parts_the_features_that_differ_from_the_rest(clinic, panels):
    X, y = clinic
    result = sf.screen(X, y, method="mv-sis", keep=2)
    (drawn,) = panels(result, "scores")
    (line,) = drawn.horizontals
    assert list(X.columns[result.scores >= line]) == ["a", "b", "c", "d", "wide"]
    assert drawn.ylabel == "MV index" and list(drawn.legend) == [
        "not kept",
        "kept on its own score",
    ]
    (empty,) = panels(sf.screen(X[list("efghij")], y, method="ks-sis"), "scores")
    assert empty.horizontals == [] and empty.ylabel == "KS index"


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
