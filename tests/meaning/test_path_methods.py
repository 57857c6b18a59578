"""Each statement in a path model's methods and notes is true of the run, and absent otherwise."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from steadfit.examples.factors import SECOND_ORDER_MODEL, second_order

classic = partial(sf.path_model, classic=True)
MODEL = "A =~ a1 + a2 + a3; B =~ b1 + b2 + b3; D =~ d1 + d2; D ~ A + B"
FORMED = MODEL.replace("B =~", "B <~")


@pytest.fixture(scope="module")
def data():
    return second_order(120)


@pytest.fixture(scope="module")
def ratings(data):
    """The block A and the item b1 are answered on five points."""
    rated = second_order(120, items="symmetric")[["a1", "a2", "a3", "b1"]]
    return data.assign(**rated.astype(float))


@pytest.fixture(scope="module")
def gappy(data):
    """Three empty rows, and 13 more cells missing in 10 rows."""
    table = data.copy()
    table.iloc[:3] = np.nan
    table.loc[10:19, "a2"] = table.loc[10:12, "d1"] = np.nan
    return table


def test_a_plain_fit_claims_nothing_that_was_not_done(data, methods):
    fit = classic(MODEL, data)
    said = methods(fit)
    assert said.numbers("of # constructs and # standardised indicators") == [3, 8]
    assert "fitted to 120 rows by least squares" in said
    assert "the path weighting scheme" in said and said.number("tolerance of #") == 1e-7
    assert f"steadfit {sf.__version__}" in said
    assert "all constructs used mode A" in said and "no values were missing" in said
    unused = (
        "quantile|mode B|second-order|interaction|consistent|ridge|smoothed|median|rating|left out|"
        "replaced|fence|removed|bootstrap|permutation|bands|groups|PLSpredict"
    )
    assert [word for word in unused.split("|") if word in said] == []
    assert not fit.notes


@pytest.mark.parametrize(
    ("options", "stated"),
    [
        ({"scheme": "factorial"}, "the factorial weighting scheme"),
        (
            {"scheme": "centroid", "tol": 0.001},
            "centroid weighting scheme and a tolerance of 0.001",
        ),
        (
            {"tau": 0.3},
            "by quantile regression (Koenker and Bassett, 1978) at τ = 0.3, with the centroid "
            "weighting",
        ),
        ({"tau": [0.8, 0.25, 0.5]}, "at τ = 0.25, 0.5 and 0.8,"),
        ({"tau": 0.5, "scheme": "quantile"}, "quantile weighting scheme and a tolerance of 1e-05"),
        ({"tau": 0.5}, "Gaussian kernel with a bandwidth set by the sample size"),
        ({"tau": 0.5, "smoothing": 0.35}, "Gaussian kernel with a bandwidth of 0.35 SD"),
        ({"tau": 0.3, "median_outer": True}, "give the weights were fixed at the median"),
        ({"consistent": True}, "consistent PLS corrected A, B and D for attenuation"),
        ({"consistent": ["B"]}, "consistent PLS corrected B for attenuation"),
        ({"folds": 4, "repeats": 3}, "earliest antecedents was assessed by PLSpredict (Shmueli"),
        ({"folds": 4, "repeats": 3}, "with 4 folds and 3 repeats"),
        ({"folds": 3, "repeats": 1, "antecedents": "direct"}, "from the direct antecedents"),
    ],
)
def test_an_option_is_stated_as_it_was_given(data, methods, options, stated):
    assert stated in methods(classic(MODEL, data, **options))


def test_the_published_quantile_algorithm_claims_none_of_the_additions(ratings, methods):
    said = methods(sf.path_model(MODEL, ratings, tau=0.5, smoothing=0, robust=False))
    assert "by quantile regression" in said and "least squares" not in said
    assert [word for word in ("smoothed", "fence", "rating", "median") if word in said] == []


def test_the_mode_b_blocks_are_named(data, methods):
    some, every = (methods(classic(m, data)) for m in (FORMED, MODEL.replace("=~", "<~")))
    assert some.after("mode B was used for") == "B, and mode A for the rest"
    assert every.after("mode B was used for") == "A, B and D"
    assert "all constructs" not in some


def test_an_interaction_is_described(shop_fit, methods):
    assert "interactions were products of standardised scores" in methods(shop_fit)


def test_the_second_order_approach_is_the_one_taken(data, methods):
    model = "A =~ a1 + a2 + a3; B =~ b1 + b2 + b3; G =~ A + B; d1 ~ G"
    automatic, repeated = (
        methods(classic(model, data, higher_order=how)) for how in ("auto", "repeated")
    )
    assert "the disjoint two-stage approach" in automatic and "repeated ind" not in automatic
    assert "estimated by repeated indicators" in repeated and "two-stage" not in repeated


def test_a_mode_b_block_that_fell_back_to_mode_a_is_not_called_mode_b(data, methods, notes):
    fit = classic(SECOND_ORDER_MODEL.replace("G =~", "G <~"), data)
    assert "all constructs used mode A" in methods(fit)
    assert notes(fit).after("no path leads from").names == ["G"]


def test_ridge_penalties_are_those_that_were_applied(data, methods):
    given = methods(classic(FORMED, data, ridge=0.25))
    assert "0.25 for the block of B" in given and "0.25 for the equation of D" in given
    assert "leave-one-out" not in given
    fit = classic(FORMED, data, ridge="loo")
    assert "chosen by leave-one-out and then held fixed" in methods(fit)
    R = fit.scores.corr()
    slopes = fit.paths.set_index("source")["estimate"]
    applied = (R.loc["A", "D"] - R.loc["A", ["A", "B"]] @ slopes) / slopes["A"]
    assert methods(fit).number("# for the equation of D") == applied


@pytest.mark.parametrize(
    ("options", "numbers", "kind"),
    [
        ({"bootstrap": 70}, [70, 0, 0, 95], "percentile"),
        (
            {"bootstrap": 45, "seed": 8, "confidence": 0.9, "interval": "bca"},
            [45, 8, 0, 90],
            "bias-corrected and accelerated",
        ),
        ({"bootstrap": 1200, "confidence": 0.975}, [1200, 0, 0, 97.5], "percentile"),
    ],
)
def test_the_bootstrap_is_described_as_run(data, methods, options, numbers, kind):
    fit = classic(MODEL, data, **options)
    said = methods(fit)
    wording = f"to # bootstrap resamples (seed #; # failed), giving #% {kind} intervals"
    assert said.numbers(wording) == numbers
    assert "two-sided p-values" in said and "permutation" not in said and "bands" not in said
    assert not fit.notes


def test_failed_resamples_are_counted(data, methods, notes):
    # A resample misses the one row in which `rare` is 1 about 37% of the time.
    fit = sf.path_model("d1 ~ a1 + rare", data.assign(rare=1 * (data.index == 5)), bootstrap=200)
    assert 50 < fit.failed_resamples < 100
    assert methods(fit).number("; # failed)") == fit.failed_resamples
    assert notes(fit).numbers("# of # resamples failed") == [fit.failed_resamples, 200]
    # Forty-five would be enough, had none failed.
    few = sf.path_model("d1 ~ a1 + rare", data.assign(rare=1 * (data.index == 5)), bootstrap=45)
    assert "too few resamples" in notes(few) and "too few" not in notes(fit)


@pytest.mark.parametrize(("resamples", "warned"), [(39, True), (40, False)])
def test_resamples_too_few_to_reach_the_level_are_noted(data, notes, resamples, warned):
    fit = sf.path_model(MODEL, data, bootstrap=resamples)
    assert ("too few resamples" in notes(fit)) == warned
    assert fit.paths["significant"].any() != warned


@pytest.mark.parametrize(("permutations", "count"), [(None, 50), (24, 24)])
def test_second_order_paths_are_tested_by_the_permutations_stated(
    data, methods, permutations, count
):
    fit = classic(SECOND_ORDER_MODEL, data, bootstrap=50, permutations=permutations)
    assert methods(fit).number("under independence, by # permutations") == count
    assert fit.paths["p_value"].min() == pytest.approx(1 / (count + 1))


def test_bands_are_claimed_only_for_a_bootstrap_of_several_levels(data, budget_fit, methods):
    assert "bands are simultaneous over τ, and equality at all levels" in methods(budget_fit)
    assert "bands" not in methods(sf.path_model(MODEL, data, tau=0.5, bootstrap=5))
    assert "bands" not in methods(sf.path_model(MODEL, data, tau=[0.3, 0.7]))


@pytest.mark.parametrize(("permutations", "count"), [(None, 999), (49, 49)])
def test_groups_are_tested_by_the_permutations_stated(towns, methods, permutations, count):
    fit = sf.path_model("crop ~ rain", towns, group="town", permutations=permutations, seed=6)
    said = methods(fit)
    assert "between the groups of 'town' by Welch's test" in said
    wording = (
        "(MICOM; Henseler et al., 2016) were tested by # permutations of group membership (seed #)"
    )
    assert said.numbers(wording) == [count, 6]
    assert fit.tables()["group_differences"]["p_value"].item() == pytest.approx(1 / (count + 1))


def test_mean_replacement_counts_cells_and_empty_rows(gappy, methods, notes):
    fit = classic(MODEL, gappy)
    said, noted = methods(fit), notes(fit)
    assert "fitted to 117 rows" in said
    assert said.numbers("of # rows, # were left out as empty") == [120, 3]
    replaced = said.numbers("missing cells (#, or #%) were replaced by the indicator's mean")
    assert replaced == [13, 100 * 13 / (117 * 8)]
    assert "no values were missing" not in said and "latent" not in said
    assert noted.numbers("left out # rows, keeping the # rows with values") == [3, 117]
    assert noted.numbers("replaced # missing cells in # rows") == [13, 10]
    assert "over 5% of 'a2' is missing" in noted


def test_listwise_deletion_counts_incomplete_rows_and_replaces_nothing(gappy, methods, notes):
    fit = sf.path_model(MODEL, gappy, missing="listwise")
    said = methods(fit)
    assert "fitted to 107 rows" in said
    assert said.numbers("of # rows, # were left out as incomplete") == [120, 13]
    assert "replaced" not in said and "no values were missing" not in said
    assert notes(fit).numbers("left out # rows, keeping the # complete rows") == [13, 107]
    assert "replaced" not in notes(fit)


def test_rating_items_are_counted_and_their_gaps_imputed(ratings, methods, notes):
    table = ratings.copy()
    table.loc[:3, "a1"] = table.loc[:1, "d1"] = np.nan
    fit = classic(MODEL, table, tau=0.5)
    said, noted = methods(fit), notes(fit)
    assert said.number("answers to # rating items were treated as intervals") == 4
    assert "missing cells (6," in said and "for rating items imputed on the latent scale" in said
    assert "'a1', 'a2', 'a3' and 'b1'" in noted.after("treated as rating scales")
    assert noted.number("imputed # missing ratings") == 4
    assert noted.number("replaced # missing cells") == 2
    assert "over 5%" not in noted
    by_least_squares = classic(MODEL, table)
    assert "rating" not in methods(by_least_squares) and "rating" not in notes(by_least_squares)


@pytest.mark.parametrize("options", [{"tau": 0.5}, {"robust": True}])
def test_outlying_rows_are_counted(data, methods, notes, options):
    spoilt = data.assign(b2=data["b2"].mask(data.index.isin([4, 50, 77]), 40))
    fit, clean = (sf.path_model(MODEL, table, **options) for table in (spoilt, data))
    assert methods(fit).numbers("were given no weight (# of #)") == [3, 120]
    assert notes(fit).number("no weight to # rows") == 3
    assert "no weight (0 of 120)" in methods(clean) and "no weight" not in notes(clean)


def test_pruning_names_its_threshold_and_what_it_removed(data, noise, methods, notes):
    table = data.assign(junk=noise(1, 120, seed=5)[0])
    fit = classic(MODEL.replace("a3", "a3 + junk"), table, prune=0.45)
    assert methods(fit).number("absolute loading under # on their block's") == 0.45
    assert "8 standardised indicators" in methods(fit)
    assert notes(fit).after("removed 1 indicator with a loading under 0.45:").names == ["junk"]
    assert "optimistic" in notes(fit)
    assert not classic(MODEL, table, prune=0.45).notes


@pytest.mark.parametrize(
    ("tau", "stated"),
    [
        (None, "the least-squares weights did not converge in 1 iteration,"),
        ([0.3, 0.6], "the weights did not converge in 1 iteration at τ = 0.3, 0.6,"),
    ],
)
def test_a_fit_that_stopped_short_says_so(data, notes, tau, stated):
    with pytest.warns(sf.ConvergenceWarning):
        fit = classic(MODEL, data, tau=tau, max_iterations=1)
    assert stated in notes(fit)


def test_a_cycle_is_noted_at_the_levels_that_cycle_when_fitted_alone(notes):
    def noted(sample, tau):
        return notes(sf.path_model(SECOND_ORDER_MODEL, sample, tau=tau, smoothing=0, robust=False))

    counts = set()
    for seed in range(25):
        sample = second_order(69, seed=seed)
        cycling = [str(tau) for tau in (0.1, 0.9) if "cycle" in noted(sample, tau)]
        both = noted(sample, [0.1, 0.9])
        named = both.after("entered a cycle at τ =").split(", ") if "cycle" in both else []
        assert named == cycling
        counts.add(len(cycling))
    assert counts >= {0, 1}


@pytest.mark.parametrize(("constructs", "summed"), [(10, False), (11, True)])
def test_routes_too_many_to_list_are_noted(noise, notes, constructs, summed):
    # Every earlier column acts on every later one, which makes 968 or 1,981 routes.
    names = list("abcdefghijk"[:constructs])
    table = pd.DataFrame(noise(constructs, 40).cumsum(axis=0).T, columns=names)
    model = "; ".join(f"{y} ~ {' + '.join(names[:k])}" for k, y in enumerate(names) if k)
    fit = sf.path_model(model, table)
    assert ("over 1,000 indirect routes" in notes(fit)) == summed
    assert ("indirect_effects" in fit.tables()) != summed
