import operator
import pickle

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from steadfit import InputError
from steadfit.base.blocks import Pool
from steadfit.base.matrix import portable, read


def blas_threads(_=None):
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


@pytest.mark.parametrize("n_jobs", [1, 4])
def test_results_and_progress_come_in_order(n_jobs):
    calls = []
    pool = Pool(n_jobs, progress=lambda *call: calls.append(call))
    assert pool.stage(1, 2).map(str, range(30), operator.add) == "".join(map(str, range(30)))
    assert calls == [(done, 60) for done in range(31, 61)]


def test_blas_is_held_to_one_thread_and_let_go():
    assert {count for counts in Pool(2).map(blas_threads, [0, 1]) for count in counts} == {1}
    before = blas_threads()
    with pytest.raises(ZeroDivisionError):
        Pool(2).map(lambda x: 1 / x, [1, 0])
    assert blas_threads() == before


def test_an_interrupt_starts_no_more_blocks():
    started = []

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Pool(2, progress=interrupt).map(started.append, range(1000))
    assert len(started) < 10


def test_a_mapped_file_travels_as_its_path(tmp_path):
    X = np.asfortranarray(np.arange(60_000.0).reshape(200, 300))
    np.save(tmp_path / "X.npy", X)
    sent = pickle.dumps(portable(np.load(tmp_path / "X.npy", "r")))
    assert len(sent) < 1000
    np.testing.assert_array_equal(read(pickle.loads(sent), slice(5, 9), slice(2, 4)), X[5:9, 2:4])


@pytest.mark.parametrize("n_jobs", [0, "all", 1.5])
def test_n_jobs_is_checked(n_jobs):
    with pytest.raises(InputError, match="n_jobs"):
        Pool(n_jobs)
