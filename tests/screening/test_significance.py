from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import xlogy

import steadfit as sf
from benchmarks import designs
from benchmarks.studies.screening_level import DESIGNS, null_p_values
from steadfit.screening.kernels.tails import chi_squares_tail


def weighted_deviance(x, y):
    """Σ w_b G_b, cut by cut."""
    values, sizes = np.unique(x[~np.isnan(x)], return_counts=True)
    total = 0
    for value, weight in zip(values, sizes[1:] + sizes[:-1], strict=False):
        table = np.array(
            [[np.sum(side & own) for own in (y, ~y)] for side in (x <= value, x > value)]
        )
        total += weight * xlogy(table, table / stats.contingency.expected_freq(table)).sum()
    return total / sizes.sum()


@pytest.mark.parametrize("values", [np.arange(12.0), np.r_[np.zeros(7), 1, 1, 2, 3, 3, 4, np.nan]])
def test_small_p_values_are_those_of_every_arrangement(values):
    n, seen = len(values), np.flatnonzero(~np.isnan(values))
    orders = [[*some, *np.setdiff1d(np.arange(n), some)] for some in combinations(seen, 4)]
    X, y = values[np.array(orders).T], np.arange(n) < 4
    statistics = np.array([weighted_deviance(x, y) for x in X.T])
    exact = (statistics >= statistics[:, None] - 1e-9).mean(axis=1)
    ratio = (sf.screen(X, y, method="ad-sis").p_values / exact)[exact < 0.07]
    assert ratio.min() > 0.98 and np.median(ratio) < 1.1 and ratio.max() < 1.7


def test_no_arrangement_of_a_longer_column_beats_its_level():
    orders = [[*some, *np.setdiff1d(np.arange(30), some)] for some in combinations(range(30), 4)]
    p_values = np.sort(sf.screen(np.array(orders).T, np.arange(30) < 4, method="ad-sis").p_values)
    passing = np.searchsorted(p_values, p_values * (1 + 1e-9), "right") / len(p_values)
    assert (passing <= p_values * 1.05)[p_values < 0.1].all()
    assert np.mean(p_values <= 0.05) > 0.04


def test_a_perfect_gene_of_12_against_12_is_a_discovery_among_20000():
    X, y = np.random.default_rng(0).normal(size=(24, 20_000)), np.arange(24) % 2
    X[:, 7] += 20 * y
    found = sf.screen(X, y, method="ad-sis")
    assert found.p_values[7] == pytest.approx(2 / comb(24, 12), rel=0.02)
    assert list(found.discoveries) == [7]


@pytest.mark.parametrize("df", [1, 2])
@pytest.mark.parametrize("t", [0.05, 0.8, 1.4, 4, 30])
def test_the_tail_against_quadrature(t, df):
    def density(x):
        return stats.chi2.pdf(x, 3) * stats.chi2.sf((t - x / 6) / 0.5, df)

    exact = integrate.quad(density, 0, 6 * t, epsabs=0)[0] + stats.chi2.sf(6 * t, 3)
    assert chi_squares_tail(float(t), (0.5, 1 / 6), (df + 0.0, 3.0)) == pytest.approx(
        exact, rel=0.08
    )


@given(seed=st.integers(0, 10**6), adjusted=st.booleans())
def test_a_p_value_ignores_the_seed_the_index_the_row_order_and_any_monotone_map(seed, adjusted):
    rng = np.random.default_rng(seed)
    y, order = np.arange(50) % 5 == 0, rng.permutation(50)
    X = np.maximum(rng.normal(size=(50, 8)) + y[:, None], np.linspace(-3, 1.5, 8)).round(1)
    batch = rng.integers(0, 3, 50) if adjusted else np.zeros(50)
    expected = sf.screen(X, y, covariates=batch).p_values
    other = sf.screen(
        -np.exp(X[order]), y[order], covariates=batch[order], method="ks-sis", seed=seed
    )
    np.testing.assert_allclose(other.p_values, expected, rtol=1e-3)


@pytest.mark.parametrize("design", DESIGNS)
def test_null_columns_hold_their_level(design):
    kinds = ("continuous", "90% zeros", "common genotypes", "30% missing")
    p_values = np.array([null_p_values(design, kind, 6000, 3000, seed=1) for kind in kinds])
    assert (p_values <= 0.05).mean(axis=1).max() <= 0.06 + 0.005  # and two standard errors
    assert (p_values <= 0.001).mean() <= 0.0015


def test_the_far_tail_of_a_rare_variant_in_a_small_class_is_not_understated():
    y = np.arange(200) < 20
    carriers = np.arange(4, 15)
    X = (np.arange(200)[:, None] < carriers).astype(np.int8)
    exact = stats.hypergeom.sf(carriers - 1, 200, 20, carriers)
    ratio = sf.screen(X, y, method="ad-sis").p_values / exact
    assert (ratio > 0.999).all() and (ratio[:6] < 1.1).all()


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
