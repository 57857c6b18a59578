from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import steadfit as sf
from benchmarks import designs


@pytest.mark.parametrize("method", ["mv-sis", "ad-sis", "ks-sis"])
@pytest.mark.parametrize("ties", ["symmetric", "right"])
@pytest.mark.parametrize("values", [np.arange(14.0), np.r_[np.zeros(8), 1, 1, 2, 3, 3, np.nan]])
def test_p_values_equal_those_of_every_arrangement(method, ties, values):
    seen = np.flatnonzero(~np.isnan(values))
    orders = [[*some, *np.setdiff1d(np.arange(14), some)] for some in combinations(seen, 5)]
    found = sf.screen(values[np.array(orders).T], np.arange(14) < 5, method=method, ties=ties)
    exact = (found.scores >= found.scores[:, None] - 1e-12).mean(axis=1)
    ratio = found.p_values / exact
    assert ratio.min() > 0.75 and ratio[exact > 0.002].max() < 1.3 and ratio.max() < 2


def test_the_far_tail_of_a_rare_variant_in_a_small_class_is_not_understated():
    y = np.arange(200) < 20
    carriers = np.arange(4, 15)
    X = (np.arange(200)[:, None] < carriers).astype(np.int8)
    exact = stats.hypergeom.sf(carriers - 1, 200, 20, carriers)
    ratio = sf.screen(X, y, method="ad-sis").p_values / exact
    assert (ratio > 0.5).all() and (ratio[:4] < 30).all()


@pytest.mark.parametrize("method", ["mv-sis", "ad-sis", "ks-sis"])
def test_strong_features_are_not_capped(method):
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 1)) + np.outer(y, [0.8, 1.2, 2, 9])
    p_values = sf.screen(X, y, method=method).p_values
    assert p_values[0] < 1e-6 and 0 < p_values[-1] < 1e-50
    assert (np.diff(p_values) < 0).all()


def test_tied_null_columns_hold_their_level_with_unequal_classes():
    rng = np.random.default_rng(1)
    X = rng.exponential(size=(100, 4000)) * (rng.random((100, 4000)) < 0.1)
    p_values = sf.screen(X, np.arange(100) < 12, method="ad-sis").p_values
    assert 0.005 < (p_values <= 0.01).mean() < 0.015


def test_selection_by_false_discovery_rate():
    X, y, true = designs.independent_signals(p=300, shift=1)
    found = sf.screen(X, y, fdr=0.05)
    expected = stats.false_discovery_control(found.p_values)
    np.testing.assert_allclose(found.q_values, expected)
    assert set(true) <= set(found.selected) == set(np.flatnonzero(expected <= 0.05))
    nothing = sf.screen(X[:, 50:], y, fdr=0.001)
    assert len(nothing.selected) == 0 and "no feature differs" in str(nothing)


def test_changing_x_cannot_silently_change_the_p_values():
    X, y, _ = designs.independent_signals(p=20)
    found = sf.screen(X, y)
    X[:] = X[::-1] ** 2
    with pytest.raises(sf.InputError, match="X has changed"):
        found.tables()


def test_the_far_tail_of_a_coarse_scale_in_a_small_class_is_not_understated():
    values = np.repeat(np.arange(7.0), [1, 12, 48, 78, 48, 12, 1])
    rare_ends = [0, 199, 196, 197, 198]
    x = np.r_[values[rare_ends], np.delete(values, rare_ends)]
    this_table_alone = stats.multivariate_hypergeom.pmf([1, 3, 1, 0], [1, 12, 1, 186], 5)
    assert sf.screen(x, np.arange(200) < 5, method="ad-sis").p_values[0] > this_table_alone
