import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadfit as sf


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("steadfit.regression.linear.algebra.design.BLOCK_CELLS", 1 << 16)


def data(n, p, tie=1.0):
    """The last column is the first plus `tie` × noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + 5
    X[:, -1] = X[:, 0] + tie * X[:, -1]
    return X, X[:, :5].sum(axis=1) + rng.normal(size=n), rng.uniform(1, 2, n)


def mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


@pytest.mark.parametrize("tie", [1, 1e-7])
def test_streamed_rows_match_one_svd_on_any_number_of_threads(tmp_path, tie):
    X, y, w = data(40_000, 10, tie)
    root, calls = np.sqrt(w)[:, None], []
    U, d, right = np.linalg.svd(root * (X - w @ X / w.sum()), full_matrices=False)
    expected = right.T @ (d / (d**2 + 1e-12) * (U.T * root.T @ (y - w @ y / w.sum())))
    options = {"sample_weight": w, "penalty": "identity", "alphas": [1e-12]}
    fit = sf.ridge(
        mapped(X, tmp_path), y, **options, n_jobs=2, progress=lambda *at: calls.append(at)
    )
    assert_allclose(fit.coef, expected, 1e-6)
    assert_array_equal(fit.coef, sf.ridge(X, y, **options, n_jobs=1).coef)
    assert calls[-1][0] == calls[-1][1] > 1


@pytest.mark.parametrize("repeats", [0, 2])
def test_streamed_columns_match_the_pseudoinverse(tmp_path, monkeypatch, repeats):
    monkeypatch.setattr("steadfit.regression.linear.algebra.decompose.SMALL_CELLS", 0)
    X, y, _ = data(30, 12_000)
    X[:repeats] = X[-1]
    fit = sf.ridge(mapped(X, tmp_path), y, alpha=0, penalty="identity")
    assert_allclose(fit.coef, np.linalg.pinv(X - X.mean(axis=0), 1e-10) @ y, atol=1e-12)


@pytest.mark.parametrize("estimator", ["ridge", "least_squares", "lp_regression"])
def test_tall_data_on_disk_is_never_in_memory(tmp_path, estimator):
    import zarr

    X, y, _ = data(50_000, 50)
    stored = zarr.create_array(tmp_path / "X.zarr", data=X, chunks=(2000, 50), compressors=None)
    options = {"folds": 2} if estimator == "lp_regression" else {}
    expected = getattr(sf, estimator)(X, y, **options)
    tracemalloc.start()
    fit = getattr(sf, estimator)(stored, y, n_jobs=1, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert_allclose(fit.coef, expected.coef, atol=1e-8)


def test_a_cluster_gives_the_local_results(tmp_path):
    import dask.array as da
    import distributed

    X, y, w = data(30_000, 10, 1e-6)
    wide = X.reshape(30, -1)
    local = {"n_workers": 1, "processes": False, "host": "tcp://127.0.0.1"}
    with distributed.Client(
        **local, dashboard_address="127.0.0.1:0", set_as_default=False
    ) as client:
        sources = mapped(X, tmp_path), da.from_array(X, chunks=(7000, 10))
        fits = [
            estimator(source, y, sample_weight=w, client=client)
            for estimator in (sf.ridge, sf.least_squares)
            for source in sources
        ]
        remote_wide = sf.ridge(wide, y[:30], client=client)
    for fit, estimator in zip(fits, [sf.ridge] * 2 + [sf.least_squares] * 2, strict=True):
        assert_allclose(fit.coef, estimator(X, y, sample_weight=w).coef, 1e-6)
    assert_allclose(remote_wide.std_errors, sf.ridge(wide, y[:30]).std_errors)
