import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from steadfit.screening.indices import INDICES
from steadfit.screening.kernels.sorting import sort_lanes
from steadfit.screening.scoring import ClassScorer


def by_definition(x, y, index, symmetric):
    seen = ~np.isnan(x)
    x, y = x[seen], y[seen]
    if len(x) == 0:
        return 0.0
    below = x[None, :] <= x[:, None]
    within = np.array([below[:, y == r].mean(axis=1) for r in np.unique(y)])
    if index == "ks":
        return np.ptp(within, axis=0).max()
    if symmetric:
        return (by_definition(x, y, index, False) + by_definition(-x, y, index, False)) / 2
    F = below.mean(axis=1)
    terms = np.array([np.mean(y == r) for r in np.unique(y)]) @ (within - F) ** 2
    return terms.mean() if index == "mv" else (terms[F < 1] / (F * (1 - F))[F < 1]).sum() / len(x)


def awkward_columns(rng, n):
    normal = rng.normal(size=n)
    holes = rng.random(n) < 0.3
    return np.column_stack(
        [
            normal,
            normal.round(1),
            rng.integers(0, 3, n),
            np.where(rng.random(n) < 0.8, 0, normal),
            np.where(holes, np.nan, normal.round()),
            np.full(n, 7.0),
            np.full(n, np.nan),
            1 + rng.integers(0, 9, n) * np.finfo(float).eps,
            normal * 10.0 ** rng.integers(-300, 300, n),
            np.where(holes, np.inf, normal) * np.sign(normal),
            rng.choice([0.0, -0.0, 5e-324, 1.0, np.nan], n),
        ]
        * 2
    )


def test_the_network_sorts_every_length():
    rng = np.random.default_rng(0)
    for n in [*range(1, 300), 511, 513, 1025, 4097, 5000]:
        keys = rng.integers(-n, n, (n + 1, 16))
        expected = np.sort(keys[:n], axis=0)
        for typed in (keys.astype(np.int32), keys):
            sort_lanes(typed)
            np.testing.assert_array_equal(typed[:n], expected)


@pytest.mark.parametrize("gap", [0, 1e-16, 1e-9, 1e-3])
def test_one_close_pair_among_distinct_values_is_kept_in_order(gap):
    X, y = np.random.default_rng(0).normal(size=(30, 48)), np.arange(30) % 2
    X[0, 20], X[1, 20], X[2, 40] = 0.3 + gap, 0.3, np.nan
    expected = [by_definition(x, y, "ad", True) for x in X.T]
    np.testing.assert_allclose(ClassScorer(y, INDICES["ad"])._exactly(X)[0], expected, rtol=1e-11)


@given(
    seed=st.integers(0, 10**6),
    classes=st.sampled_from([2, 3, 4, 7, 8, 20]),
    index=st.sampled_from(list(INDICES)),
    symmetric=st.booleans(),
    order=st.sampled_from("CF"),
)
def test_indices_equal_their_definitions(seed, classes, index, symmetric, order):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.r_[np.arange(classes), rng.integers(0, classes, rng.integers(1, 70))])
    X = np.asarray(awkward_columns(rng, len(y)), order=order)
    expected = [by_definition(x, y, index, symmetric) for x in X.T]
    scores = ClassScorer(y, INDICES[index], symmetric)._exactly(X)[0]
    np.testing.assert_allclose(scores, expected, rtol=1e-11, atol=1e-15)


@pytest.mark.parametrize("index", INDICES)
@pytest.mark.parametrize("classes", [2, 5])
def test_every_storage_gives_the_same_scores(index, classes):
    rng = np.random.default_rng(1)
    X = rng.binomial(2, np.linspace(0, 0.99, 45), (600, 45))
    scorer = ClassScorer(np.arange(600) % classes, INDICES[index])
    expected = scorer.marginal(X.astype(float))[0]
    stored = [X.astype(kind) for kind in ("i1", "f4", "f2", ">f8")]
    stored += [np.asfortranarray(X, "i1"), scipy.sparse.csr_array(X.astype(float))]
    for matrix in stored:
        np.testing.assert_allclose(scorer.marginal(matrix)[0], expected, rtol=1e-10, atol=1e-15)


@pytest.mark.parametrize("stray", [3, -1])
def test_other_integers_are_not_counted_as_genotypes(stray):
    X = np.random.default_rng(2).integers(0, 3, (40, 45)).astype("i1")
    X[7, 30] = stray
    scorer = ClassScorer(np.arange(40) % 2, INDICES["ad"])
    np.testing.assert_allclose(
        scorer.marginal(X)[0], scorer.marginal(X.astype(float))[0], rtol=1e-12
    )


@pytest.mark.parametrize("index", INDICES)
def test_missing_cells_do_not_lift_null_scores(index):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(200, 30000))
    X[:, 15000:][rng.random((200, 15000)) < 0.5] = np.nan
    scores, incomplete, _ = ClassScorer(np.arange(200) % 2, INDICES[index]).marginal(X)
    assert incomplete == 15000
    assert scores[15000:].mean() == pytest.approx(scores[:15000].mean(), rel=0.04)


@given(
    seed=st.integers(0, 10**6),
    classes=st.sampled_from([2, 3, 20]),
    index=st.sampled_from(list(INDICES)),
    symmetric=st.booleans(),
)
def test_sparse_and_counted_columns_score_as_dense_ones(seed, classes, index, symmetric):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.r_[np.arange(classes), rng.integers(0, classes, rng.integers(1, 300))])
    X = np.c_[awkward_columns(rng, len(y))[:, [0, 1, 2, 3, 4, 5, 6, 8, 9]], rng.poisson(9, len(y))]
    scorer = ClassScorer(y, INDICES[index], symmetric)
    genotypes = rng.binomial(2, np.linspace(0, 1, 20), (len(y), 20))
    for matrix, dense in ((scipy.sparse.csr_array(X), X), (genotypes, genotypes * 1.0)):
        expected = scorer.marginal(dense).scores
        np.testing.assert_allclose(scorer.marginal(matrix).scores, expected, rtol=1e-9, atol=1e-13)
        np.testing.assert_array_equal(scorer.test(matrix).p_values, scorer.test(dense).p_values)
