"""Counts at unequal depth, the scale of the values, and markers."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import steadfit as sf
from benchmarks.studies.screening_findings import PLANTED, counts, normalised
from steadfit.screening.scale import Scale, find_scale

RNG = np.random.default_rng(0)
COUNTS, Y = counts(RNG, 300, 1000)
FORMS = {
    "raw": COUNTS,
    "ln": normalised(COUNTS),
    "log2, rounded": (normalised(COUNTS) / np.log(2)).round(3),
    "per million": COUNTS / COUNTS.sum(axis=1, keepdims=True) * 1e6,
}


@pytest.mark.parametrize("form", FORMS)
def test_double_depth_gives_no_false_discoveries_and_keeps_the_true(form):
    X = FORMS[form]
    assert (sf.screen(X, Y, method="ad-sis", depth=False).q_values <= 0.05)[PLANTED:].mean() > 0.1
    found = sf.screen(X, Y, method="ad-sis")
    assert set(range(PLANTED)) <= set(found.discoveries) and len(found.discoveries) < PLANTED + 6
    assert "discoveries are those at equal depth" in " ".join(found.findings())
    table = found.tables()["discoveries"].set_index("feature").loc[["x0", "x1"]]
    assert_allclose(table["log2_fold_change"], [np.log2(3), -np.log2(3)], atol=0.35)
    assert table["direction"].tolist() == ["higher in y 1", "lower in y 1"]
    q_values = sf.markers(X, Y).measures["q_value"][:, 1]
    assert (q_values[:PLANTED] <= 0.05).all() and (q_values[PLANTED:] <= 0.05).sum() < 6


def test_equal_depth_is_the_same_from_any_storage_and_follows_the_seed():
    expected = sf.screen(COUNTS, Y, fdr=0.05, n_jobs=1).p_values
    for X in (scipy.sparse.csr_array(COUNTS), scipy.sparse.csc_matrix(COUNTS * 1.0)):
        assert_allclose(sf.screen(X, Y, fdr=0.05).p_values, expected)
    assert not np.allclose(sf.screen(COUNTS, Y, fdr=0.05, seed=1).p_values, expected)


def test_a_few_large_changes_are_not_taken_for_depth():
    X = RNG.poisson(np.where(np.arange(300) < 10, 5 + 60 * Y[:, None], 5))
    found = sf.screen(X, Y, method="ad-sis")
    assert found.evidence.depth is None
    assert set(found.discoveries[:10]) == set(range(10)) and len(found.discoveries) < 13


@pytest.mark.parametrize(
    "chances",
    [[0.6, 0.3, 0.1], [0.5, 0.2, 0.15, 0.1, 0.05], [0.8, 0.1, 0.06, 0.03, 0.01], [1 / 11] * 11],
)
def test_ratings_and_genotypes_are_never_counts(chances):
    X = RNG.choice(len(chances), (300, 200), p=chances)
    X = np.where(Y[:, None] & (RNG.random(X.shape) < 0.3), len(chances) - 1 - X, X)
    for matrix in (X, X + 1, np.c_[RNG.integers(18, 80, 300), X], X / X.max()):
        assert not find_scale(matrix).counts
    assert "log2_fold_change" not in sf.screen(X, Y, keep=2).ranking()


def test_other_scales():
    logs = RNG.normal(8, 1.5, (60, 100))
    assert find_scale(logs) == Scale(ratios=True, base=2)
    assert find_scale(2**logs) == find_scale(logs, "linear") == Scale(ratios=True)
    assert find_scale(logs - 8) == find_scale(RNG.random((60, 100))) == Scale()
    assert find_scale(RNG.poisson(40 * RNG.lognormal(size=100), (60, 100))).counts
    y = np.arange(60) % 2
    gaps = logs[y == 1].mean(axis=0) - logs[y == 0].mean(axis=0)
    for scale, unit in (("auto", 1), ("ln", np.log(2))):
        found = sf.markers(logs * unit, y, scale=scale)
        assert_allclose(found.measures["log2_fold_change"][:, 1], gaps)


def test_markers_against_scipy_with_missing_cells():
    y, X = np.arange(90) % 3, RNG.poisson(2, (90, 12)) * RNG.choice([1, 0.5, -1], 12)
    X[RNG.random(X.shape) < 0.1] = np.nan
    for matrix in (X, scipy.sparse.csr_array(X)):
        table = sf.markers(matrix, y).tables()["markers"].set_index(["class", "feature"])
        for code, j in np.ndindex(3, 12):
            inside, outside = (X[own & ~np.isnan(X[:, j]), j] for own in (y == code, y != code))
            U, p = stats.mannwhitneyu(inside, outside, use_continuity=False, method="asymptotic")
            expected = [U / inside.size / outside.size, p, inside.mean(), np.mean(outside != 0)]
            found = table.loc[str(code), f"x{j}"]
            assert_allclose(found[["auc", "p_value", "mean_in_class", "nonzero_in_rest"]], expected)


def test_a_small_class_among_rare_values_has_no_false_markers():
    X = RNG.exponential(size=(600, 5000)) * (
        RNG.random((600, 5000)) < RNG.uniform(0.003, 0.1, 5000)
    )
    found = sf.markers(X, np.arange(600) < 12).measures
    assert (found["p_value"][:, 1] <= 1e-4).sum() > 10
    assert (found["strict_p_value"][:, 1] <= 1e-3).mean() <= 1.5e-3
    assert found["q_value"].min() > 0.05


def test_a_class_of_zeros_has_a_finite_fold_change():
    X = RNG.poisson(RNG.lognormal(size=60), (40, 60))
    X[:20, 0], X[20:, 0], X[:, 1] = 0, 4, 0
    folds = sf.markers(X, np.arange(40) >= 20, depth=False).measures["log2_fold_change"]
    assert_allclose(folds[0], np.log2([1 / 40, 40]))
    assert_array_equal(folds[1], np.nan)
