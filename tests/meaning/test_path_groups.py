"""What a comparison of groups says and draws."""

import numpy as np
import pandas as pd
import pytest

import steadfit as sf

MODEL = "crop ~ sun + rain"
CARE = "(MICOM), so compare those paths with care"


@pytest.fixture(scope="module")
def compared(towns):
    return sf.path_model(MODEL, towns, group="town", permutations=99)


def test_only_the_score_that_differs_is_named_with_its_direction(compared, towns, findings):
    gap = findings(compared).after("groups differ significantly in the score ")
    assert gap.number("sun (north − south = # SD)") == -1 / towns["sun"].std(ddof=0)
    assert "rain" not in gap and "crop" not in gap


def test_only_the_path_that_differs_is_named_with_its_direction(compared, findings):
    said = findings(compared)
    gap = said.after("groups differ significantly in the path ")
    assert gap.arrows == ["rain → crop"]
    truth = 0.7 / np.sqrt(0.49 + 0.41) + 0.3 / np.sqrt(0.09 + 0.41)
    assert gap.number("(north − south = #)") == truth
    assert "no path differs" not in said and "no score differs" not in said and CARE not in said


def test_groups_that_are_alike_are_not_said_to_differ(towns, findings):
    north = towns.query("town == 'north'")
    twins = pd.concat([north, north.assign(town="west")], ignore_index=True)
    said = findings(sf.path_model(MODEL, twins, group="town", permutations=99))
    assert "no score differs significantly between the groups" in said
    assert "no path differs significantly between the groups" in said
    assert "groups differ" not in said


def test_of_three_groups_only_the_pairs_that_differ_are_named(towns, findings, methods, compared):
    three = pd.concat([towns, towns.query("town == 'north'").assign(town="west")])
    fit = sf.path_model(MODEL, three.reset_index(drop=True), group="town", permutations=199)
    said = findings(fit)
    paths, scores = (said.after(f"differ significantly in the {x}") for x in ("paths", "scores"))
    assert paths.number("(north − south = #)") > 1 and paths.number("(south − west = #)") < -1
    assert scores.number("(north − south = # SD)") < 0 < scores.number("(south − west = # SD)")
    assert "north − west" not in said
    assert "Holm's adjustment" in methods(fit) and "Holm" not in methods(compared)


def test_a_small_group_is_compared_in_scores_alone(towns, findings, methods, notes):
    fit = sf.path_model(MODEL, towns.head(102), group="town")
    assert "in the score " in findings(fit)
    assert "in the path" not in findings(fit) and "no path differs" not in findings(fit)
    assert "groups of 'town' by Welch's test" in methods(fit)
    assert "permutations" not in methods(fit)
    assert notes(fit).numbers("'south' has # rows, and comparing paths needs #") == [12, 20]


def test_rows_without_a_group_are_counted(towns, notes, compared):
    gaps = towns.assign(town=towns["town"].mask(towns.index < 7))
    fit = sf.path_model(MODEL, gaps, group="town", permutations=9)
    assert notes(fit).number("leaves out # rows with no group") == 7
    assert not compared.notes


def test_micom_grades_each_construct_and_the_findings_warn_of_the_worst(noise, findings):
    def site(name, weights, shift, spread):
        a1, a2, moved, wider, same, error = noise(6, 100, seed=len(name))
        y = weights @ np.array([a1, a2]) + 0.3 * (moved + wider + same) + 0.4 * error
        columns = {"a1": a1, "a2": a2, "moved": moved + shift, "wider": spread * wider}
        return pd.DataFrame({"site": name, **columns, "same": same, "y": y})

    data = pd.concat([site("here", [0.9, 0.1], 0, 1), site("there", [0.1, 0.9], 1, 2.5)])
    model = "mix <~ a1 + a2; y ~ mix + H1*moved + H2*wider + H3*same"
    fit = sf.path_model(model, data.reset_index(drop=True), group="site", permutations=99)
    grades = fit.tables()["invariance"].set_index("construct")["invariance"].to_dict()
    assert grades == {
        "mix": "none",
        "moved": "partial",
        "wider": "partial",
        "same": "full",
        "y": "full",
    }
    assert f"the groups measure mix differently {CARE}" in findings(fit)


def test_the_figure_shows_each_groups_median_and_quartiles(compared, towns, panels):
    (drawn,) = panels(compared, "groups")
    for label, town in {"north (n = 90)": "north", "south (n = 60)": "south"}.items():
        quartiles = compared.scores[towns["town"] == town].quantile([0.25, 0.5, 0.75])
        medians = drawn.by_row(drawn.series(label).get_xydata())
        assert medians == pytest.approx(quartiles.loc[0.5].to_dict())
        (bars,) = (each for each in drawn.bars if drawn.colour(each) == drawn.legend[label])
        for name, ends in drawn.spans(bars).items():
            assert ends == pytest.approx(quartiles.loc[[0.25, 0.75], name].tolist())
    assert drawn.verticals == [0] and "SD" in drawn.xlabel


def test_groups_of_a_quantile_fit_are_told_and_drawn_at_the_central_level(budget, findings, panels):
    model, data = budget
    data = data.assign(cheer=np.where(data["m1"] > 0.3, "glad", "sad"))
    fit = sf.path_model(model, data, tau=[0.1, 0.6, 0.9], group="cheer", permutations=3)
    scores = fit.scores_at(0.6).groupby(data["cheer"])
    gaps = findings(fit).after("at τ = 0.6, the groups differ significantly in the scores")
    means = scores.mean()["mood"]
    assert gaps.number("mood (glad − sad = # SD)") == means["glad"] - means["sad"]
    assert gaps.count("mood") == 1
    (drawn,) = panels(fit, "groups")
    medians = drawn.series(f"sad (n = {scores.size()['sad']})").get_xydata()
    assert drawn.by_row(medians) == pytest.approx(scores.median().loc["sad"].to_dict())
