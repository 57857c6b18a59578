from typing import get_args

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import steadfit as sf
from benchmarks import designs
from steadfit.base.matrix import read
from steadfit.examples import wide
from steadfit.screening.normal_scores import NormalScores
from steadfit.screening.options import Method
from steadfit.screening.scoring import ClassScorer


def test_isis_equals_the_iteration_written_out():
    X, y, _ = wide.hidden_variable(80, 60)
    X[:, 20] = X[:, 0]
    chosen, centred = [], X - X.mean(axis=0)
    residuals = centred
    while len(chosen) < 14:
        scores = sf.screen(residuals, y, method="mv-sis").scores
        scores[np.abs(residuals).max(axis=0) < 1e-10] = 0
        scores[chosen] = -1
        chosen += list(np.argsort(-scores.round(13), kind="stable")[: min(5, 14 - len(chosen))])
        residuals = centred - centred[:, chosen] @ np.linalg.lstsq(centred[:, chosen], centred)[0]
    found = sf.screen(X, y, method="mv-isis", keep=14)
    assert list(found.selected) == chosen
    assert list(found.rounds) == [0] * 5 + [1] * 5 + [2] * 4


@pytest.mark.parametrize("index", ["mv", "ad", "ks"])
def test_rerank_finds_the_hidden_variable_that_sis_misses(index):
    X, y, true = wide.hidden_variable(p=500, rho=0.5, classes=2)
    assert 3 not in sf.screen(X, y, method=f"{index}-sis").selected
    found = sf.screen(X, y, method=f"{index}-rerank")
    assert set(true) <= set(found.selected)
    assert found.tables()["ranking"].set_index("feature").found_by["x3"] == "conditioning"


def test_rerank_spends_few_places_on_independent_signals():
    for seed in range(5):
        X, y, _ = designs.independent_signals(seed=seed)
        marginal = sf.screen(X, y, method="ad-sis").selected
        assert set(marginal[:25]) <= set(sf.screen(X, y).selected)


def test_rerank_finds_a_difference_in_spread():
    X, y, true = designs.unequal_spread()
    assert set(true) <= set(sf.screen(X, y, keep=6).selected)


def test_columns_of_mostly_zeros_are_not_mistaken_for_conditional_signals():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X = (rng.random((200, 1000)) < 0.05) * 1.0
    X[:, 0] = 3 * y + rng.normal(size=200)
    assert (sf.screen(X, y).found_by == "conditioning").sum() <= 3


def test_ranks_follow_the_values_and_break_ties_apart_from_the_rows():
    X = np.random.default_rng(0).normal(size=(300, 16)).round()
    X[:, 14], X[:, 15] = np.arange(300) == 0, 5
    ranks = NormalScores(300, 0).ranks(X, np.arange(16))[0]
    for column in range(15):
        assert sorted(ranks[:, column]) == list(range(300))
        assert (np.diff(X[ranks[:, column].argsort(), column]) >= 0).all()
    assert abs(np.corrcoef(ranks[:, 14], np.arange(300))[0, 1]) < 0.2
    assert not ranks[:, 15].any()


@pytest.mark.parametrize("method", ["ad-sis", "mv-isis", "ad-rerank"])
def test_storage_and_threads_change_nothing(method, tmp_path):
    X, y, _ = wide.hidden_variable(100, 3000)
    X = np.maximum(X, 0).round(2)
    np.save(tmp_path / "X.npy", X)
    expected = sf.screen(X, y, method=method, n_jobs=1)
    stored = [np.asfortranarray(X), pd.DataFrame(X), scipy.sparse.csr_array(X)]
    for matrix in [*stored, scipy.sparse.coo_matrix(X), np.load(tmp_path / "X.npy", "r")]:
        found = sf.screen(matrix, y, method=method, n_jobs=3)
        np.testing.assert_array_equal(found.selected, expected.selected)
        np.testing.assert_allclose(found.scores, expected.scores, rtol=1e-11)
        np.testing.assert_array_equal(found.p_values, expected.p_values)


@pytest.mark.parametrize("method", ["ad-sis", "ad-isis", "ad-rerank", "ks-rerank"])
def test_constant_missing_and_duplicate_columns(method):
    rng, y = np.random.default_rng(1), np.arange(60) % 3
    X = rng.normal(size=(60, 30))
    X[:, 4] = X[:, 9] = X[:, 4] + 2 * y
    X[:, 0], X[:, 1], X[:20, 2], X[5, 3] = 0.1, np.nan, np.nan, -np.inf
    found = sf.screen(X, y, method=method, keep=28)
    assert list(found.selected[:2]) == [4, 9]
    assert not {0, 1} & set(found.selected)
    assert list(found.scores[:2]) == [0, 0] and list(found.p_values[:2]) == [1, 1]
    assert "2 columns had missing cells" in found.notes[0]


def test_labels_names_ids_and_categories_carry_through():
    rng = np.random.default_rng(2)
    y = pd.Series(["ill", " Ill", "well", "WELL ", "ill.", "well", None, "NA"] * 8, name="state")
    X = pd.DataFrame({"id": [f"s{i}" for i in range(64)], "noise": rng.normal(size=64)})
    X["smoker"] = np.where(np.arange(64) % 4 < 2, "yes", "no")
    found = sf.screen(X, y, keep=1)
    assert found.names == ["smoker=yes"]
    assert found.tables()["classes"].to_numpy().tolist() == [["ill", 24], ["well", 24]]
    assert "Left out 16 rows" in " ".join(found.notes)
    np.testing.assert_array_equal(found.transform(X.iloc[:4, ::-1]), [[1], [1], [0], [0]])


def test_many_classes_and_a_class_of_one():
    X, y, true = designs.many_classes(400, 100, classes=20, shift=6)
    y[0] = 20
    found = sf.screen(X, y, keep=20)
    assert set(found.selected) == set(true)
    assert "class '20'" in found.notes[0]


def test_a_continuous_target_is_ranked_or_on_request_sliced():
    X = np.random.default_rng(3).normal(size=(100, 50))
    for y in (X[:, 7] ** 3, (50 + 20 * X[:, 7]).round()):
        assert sf.screen(X, y).discoveries[0] == 7
        with pytest.raises(sf.InputError, match=r"continuous.*`slices"):
            sf.classify(X, y)
    found = sf.screen(X, X[:, 7] ** 3, slices=4)
    assert found.selected[0] == 7
    assert list(found.tables()["classes"]["n"]) == [25] * 4


@pytest.mark.parametrize("kind", ["sis", "isis", "rerank"])
def test_covariates_remove_a_confounded_batch_and_age(kind):
    rng, y = np.random.default_rng(4), np.arange(200) % 2
    batch, age = np.where(rng.random(200) < 0.8, y, 1 - y), 50 + 5 * y + 8 * rng.normal(size=200)
    X = rng.normal(size=(200, 1500))
    X[:, 500:1000] += (age[:, None] - 50) / 8
    X[:, 1000:] = np.maximum(X[:, 1000:], 1)
    X[:, 0] += 1.5 * y
    X = X * (1 + 3 * batch[:, None]) + 2 * batch[:, None]
    assert (sf.screen(X, y, method="ad-sis").q_values < 0.05).sum() > 1000
    found = sf.screen(X, y, method=f"ad-{kind}", covariates=pd.DataFrame({"b": batch, "a": age}))
    assert found.selected[0] == 0
    assert list(np.flatnonzero(found.q_values < 0.05)) == [0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "ad"}, "or 'ks-rerank', not 'ad'"),
        ({"keep": 0}, "`keep` must be"),
        ({"fdr": 5}, "between 0 and 1"),
        ({"fdr": 0.1, "keep": 2}, "not both"),
        ({"y": np.zeros(20)}, "only one class"),
        ({"y": np.arange(19) % 2}, "20 rows, but y has 19"),
        ({"y": [f"s{i}" for i in range(20)]}, "differs in every row"),
        ({"covariates": np.arange(20) % 2}, "determine the class"),
        ({"covariates": np.r_[np.inf, np.arange(19)]}, "infinite value"),
        ({"subject": "id"}, "an ID for each row"),
        ({"event": np.arange(20) % 3}, "row 3: '2' is not an `event`"),
        ({"event": np.zeros(20)}, "has no event"),
        ({"depth": True, "X": np.eye(20) / 2, "fdr": 0.1}, "needs counts"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(sf.InputError, match=message):
        sf.screen(**{"X": np.eye(20), "y": np.arange(20) % 2} | options)


def test_tiny_problems_run():
    found = sf.screen([[1.0], [2.0], [3.0], [4.0]], ["a", "a", "b", "b"])
    assert list(found.selected) == [0]
    assert found.p_values[0] == pytest.approx(1 / 3, abs=0.08)


@settings(max_examples=150)
@given(
    n=st.integers(6, 70),
    p=st.integers(1, 40),
    classes=st.integers(2, 4),
    method=st.sampled_from(get_args(Method)),
    cells=st.sampled_from(["real", "tied", "missing", "genotypes", "sparse", "constant"]),
    adjust=st.booleans(),
)
def test_any_shape_gives_a_whole_result(n, p, classes, method, cells, adjust):
    rng, y = np.random.default_rng([n, p]), np.arange(n) % classes
    X = rng.normal(size=(n, p))
    X = {
        "real": X,
        "tied": X.round(),
        "missing": np.where(rng.random((n, p)) < rng.random(p), np.nan, X),
        "genotypes": np.digitize(X, [1, 2]),
        "sparse": scipy.sparse.csr_array(np.maximum(X - 1, 0)),
        "constant": X * 0 + 0.1,
    }[cells]
    covariates = np.c_[np.arange(n) < n / 3, rng.random(n)] if adjust else None
    with np.errstate(all="raise", under="ignore"):
        found = sf.screen(X, y, method=method, covariates=covariates)
        assert len(set(found.selected)) == len(found.selected) == min(p, int(n / np.log(n)))
        assert (found.scores >= 0).all() and found.selected.max() < p
        assert ((found.p_values > 0) & (found.p_values <= found.q_values + 1e-15)).all()
        assert len(found.tables()["marginal_scores"]) == p


def test_a_shortlist_mostly_keeps_the_hidden_variable_and_a_spread(monkeypatch):
    monkeypatch.setattr(ClassScorer, "widest", 2500)
    kept = 0
    for seed in range(10):
        X, y, true = wide.hidden_variable(200, 3000, seed=seed)
        X[:, 2000] *= np.where(y == y[0], 6, 1)
        found = sf.screen(X, y)
        kept += {*true, 2000} <= set(found.selected)
    assert kept >= 8
    assert "shortlist" in found.methods()


@given(seed=st.integers(0, 10**6), start=st.integers(0, 30), length=st.integers(0, 20))
def test_runs_of_sparse_columns_and_rows_are_scipy_s(seed, start, length):
    dense = np.random.default_rng(seed).poisson(np.linspace(0, 1.2, 35) ** 3, (32, 35))
    span = slice(start, start + length)
    for matrix in (scipy.sparse.csr_array(dense), scipy.sparse.csc_matrix(dense)):
        np.testing.assert_array_equal(read(matrix, columns=span).toarray(), dense[:, span])
        np.testing.assert_array_equal(read(matrix, span).toarray(), dense[span])
