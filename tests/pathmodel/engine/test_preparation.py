import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.studies.quantile_paths import (
    BLOCKS,
    STRUCTURE,
    TAUS,
    default,
    draw,
    loadings,
    paths,
    published,
    rmse,
    trend,
)
from steadfit.examples.factors import OUTLIERS
from steadfit.pathmodel.engine.ordered_probit import fit_block
from steadfit.pathmodel.engine.outliers import outlying_cells
from steadfit.pathmodel.engine.quantiles import fit_quantiles
from steadfit.pathmodel.engine.ratings import few_valued
from steadfit.pathmodel.engine.sample import prepare
from steadfit.pathmodel.engine.structure import Structure

SEEDS = range(20)


def fenced(raw):
    return outlying_cells(raw, np.ones(len(raw), int)).any(axis=1)


@pytest.mark.parametrize(
    ("items", "unequal"),
    [("symmetric", False), ("symmetric", True), ("ceiling", False), ("floor", False)],
)
def test_ratings_recover_the_fit_to_the_responses_behind_them(items, unequal):
    truths = [published(draw(300, seed, unequal_variance=unequal)) for seed in SEEDS]
    fits = [default(draw(300, seed, items=items, unequal_variance=unequal)) for seed in SEEDS]
    assert all(fit.converged.all() for fit in fits)
    assert rmse(loadings, fits, truths) < 0.05
    assert rmse(paths, fits, truths) < 0.056
    assert abs(trend(loadings, fits) - trend(loadings, truths)) < 0.07


def test_the_graded_model_recovers_its_parameters():
    codes = draw(20_000, 0, items="ceiling", unequal_variance=True)[:, :3].T.astype(np.int64) - 1
    codes[1] = 4 - codes[1]
    slopes, gamma, evidence = fit_block(np.ascontiguousarray(codes), np.ones(20_000))
    assert_allclose(slopes, np.array([0.8, -0.8, 0.8]) / (0.6 * np.exp(-0.09)), rtol=0.05)
    assert gamma == pytest.approx(0.3, abs=0.03)
    assert evidence > 100


@pytest.mark.parametrize("items", ["binary", "floor", "ten"])
def test_imputed_items_have_the_latent_correlations(items):
    latent, raw = draw(3000, 1), draw(3000, 1, items=items)
    raw[:, [2, 6, 7, 8]] = latent[:, [2, 6, 7, 8]]
    raw[np.random.default_rng(0).random(3000) < 0.2, 0] = np.nan
    blocks = ((0, 1, 2), (3, 4), (5,), BLOCKS[2], BLOCKS[3])
    structure = Structure(blocks, np.triu(np.ones((5, 5), bool), 1))
    sample = prepare(raw, structure, ratings=few_valued(raw))
    assert_allclose(sample.correlation, np.corrcoef(latent.T), atol=0.07)


def test_draws_keep_the_order_of_the_answers():
    raw = draw(200, 2, items="seven")
    sample = prepare(raw, STRUCTURE, ratings=few_valued(raw))
    for answers, drawn in zip(raw[sample.origin].T, sample.values.T, strict=True):
        assert (np.diff(answers[np.argsort(drawn)]) >= 0).mean() > 0.995
    assert_allclose(sample.scale.apply(raw).mean(axis=0), 0, atol=1e-12)


def test_row_order_and_category_labels_do_not_matter():
    raw = draw(150, 3, items="ceiling")
    raw[::17, 4] = np.nan
    shuffled = np.random.default_rng(0).permutation(raw)
    assert_allclose(default(10 * shuffled**2).paths, default(raw).paths, atol=1e-9)


def test_a_dummy_regressor_is_left_as_it_is():
    raw = draw(200, 4, items="binary")[:, [0, 9]]
    structure = Structure(((0,), (1,)), np.array([[0, 1], [0, 0]], bool))
    sample = prepare(raw, structure, ratings=few_valued(raw))
    assert [len(np.unique(column)) > 2 for column in sample.values.T] == [False, True]
    assert (fit_quantiles(sample, structure, TAUS).paths[:, 0, 1] > 0.1).all()


def test_which_items_are_ratings():
    rows = np.arange(60.0)
    columns = [rows % 5, rows % 11, rows % 9 / 2, rows % 2, rows % 20, rows, 0 * rows]
    assert list(few_valued(np.transpose(columns))) == [True] * 4 + [False] * 3


@pytest.mark.parametrize("kind", OUTLIERS)
def test_spoiled_rows_and_no_others_lose_their_weight(kind):
    for seed in range(5):
        clean, spoiled = draw(200, seed), draw(200, seed, outliers=kind)
        assert list(fenced(spoiled)) == list((clean != spoiled).any(axis=1))
    assert rmse(paths, [default(spoiled)], [default(clean)]) < 0.06


def test_honest_tails_keep_their_weight():
    rng = np.random.default_rng(0)
    assert np.mean([fenced(draw(200, seed, items="lognormal")) for seed in SEEDS]) < 0.002
    assert fenced(rng.exponential(size=(2000, 3))).mean() < 0.002
    assert fenced(-rng.lognormal(size=(2000, 3))).mean() < 0.002
    mostly_zero = rng.exponential(size=(500, 3)) * (rng.random((500, 3)) < 0.3)
    assert not fenced(mostly_zero).any()
    assert not fenced(
        np.repeat([0.0, 1, 2, 3, 4, 8, 14, 20], [30, 15, 9, 5, 3, 2, 1, 1])[:, None]
    ).any()
    assert not fenced(rng.choice([1.0, 6, 7], (500, 3), p=[0.01, 0.04, 0.95])).any()


def test_rows_that_are_far_only_as_a_whole_lose_their_weight():
    moved = np.arange(200) < 20
    assert list(fenced(draw(200, 0) + 5.5 * moved[:, None])) == list(moved)


def test_a_mistyped_rating_is_beyond_the_fence():
    raw = draw(100, 5, items="ceiling")
    raw[7, 3] = 55
    assert list(np.flatnonzero(fenced(raw))) == [7]


def test_missing_cells_get_the_mean_of_the_rows_kept():
    raw = draw(100, 6)
    raw[0, 0], raw[1, 0] = np.nan, 1000
    sample = prepare(raw, STRUCTURE, robust=True)
    assert (sample.size, sample.values[0, 0]) == (99, 0)
    assert sample.scale.centre[0] == pytest.approx(raw[2:, 0].mean())
