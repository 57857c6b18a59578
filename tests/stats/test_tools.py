import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from steadfit.stats.dependence import combinations_of, independent_columns
from steadfit.stats.folds import stratified_folds
from steadfit.stats.multiple_testing import benjamini_hochberg, holm
from steadfit.stats.student import t_test

P_VALUES = st.lists(st.floats(0, 1), min_size=1, max_size=12).map(np.array)


@given(P_VALUES)
def test_benjamini_hochberg_is_scipys(p):
    assert benjamini_hochberg(p) == pytest.approx(scipy.stats.false_discovery_control(p))


@given(P_VALUES)
def test_holm_is_its_definition(p):
    steps = [each * (p >= each).sum() for each in p]
    wanted = [min(1, max(s for s, q in zip(steps, p, strict=True) if q <= each)) for each in p]
    assert holm(p) == pytest.approx(wanted)


def test_the_t_test_is_scipys():
    x = np.random.default_rng(0).normal(0.4, size=15)
    ours, theirs = t_test(x.mean(), scipy.stats.sem(x), 14, 0.9), scipy.stats.ttest_1samp(x, 0)
    assert (ours["t_value"], ours["p_value"]) == pytest.approx(tuple(theirs))
    assert (ours["lower"], ours["upper"]) == pytest.approx(theirs.confidence_interval(0.9))


@given(st.integers(0, 10_000), st.integers(2, 9), st.integers(2, 9))
def test_a_column_is_independent_if_it_raises_the_rank_of_those_before(seed, n, p):
    X = np.random.default_rng(seed).integers(-1, 2, (n, p)) / np.sqrt(n)
    ranks = [0, *(np.linalg.matrix_rank(X[:, : j + 1]) for j in range(p))]
    kept = independent_columns(X, 1e-10)
    assert kept.tolist() == np.flatnonzero(np.diff(ranks)).tolist()
    for column, weights in combinations_of(X, kept).items():
        assert X[:, list(weights)] @ list(weights.values()) == pytest.approx(X[:, column])


@given(st.lists(st.integers(0, 2), min_size=5, max_size=40).map(np.array), st.integers(2, 5))
def test_folds_share_out_each_class_evenly(labels, count):
    folds = stratified_folds(labels, count, np.random.default_rng(0))
    for rows in (folds, *(folds[labels == each] for each in range(3))):
        assert np.ptp(np.bincount(rows, minlength=count)) <= 1
