"""The same answers from two real worker processes on loopback."""

import json
import os
import signal
import socket
import time

import distributed
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import steadfit as sf
from benchmarks.studies.screening_findings import counts
from benchmarks.studies.survey_analyses import chain
from steadfit.base.blocks import Pool
from steadfit.base.cluster import connect
from steadfit.examples import survey, wide


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options["scheduler_kwargs"] = {"dashboard": False}
    with distributed.LocalCluster(2, **options) as cluster, cluster.get_client() as client:
        yield client


@pytest.fixture(scope="module")
def design():
    return wide.hidden_variable(100, 8000)[:2]


@pytest.mark.parametrize("storage", ["array", "file", "dask", "persisted"])
def test_screening(client, design, storage, tmp_path):
    import dask.array

    X, y = design
    np.save(tmp_path / "X.npy", X)
    chunked = dask.array.from_array(X, (50, 3000))
    matrix, options = {
        "array": lambda: (X, {"client": client}),
        "file": lambda: (np.load(tmp_path / "X.npy", "r"), {"client": client}),
        "dask": lambda: (chunked, {}),
        "persisted": lambda: (chunked.persist(), {}),
    }[storage]()
    local, remote = sf.screen(X, y), sf.screen(matrix, y, **options)
    pd.testing.assert_frame_equal(remote.tables()["ranking"], local.tables()["ranking"])


@pytest.mark.parametrize("storage", ["csr", "csc", "dense", "dask"])
def test_designs_counts_and_markers_from_disk(client, storage, tmp_path):
    import anndata
    import dask.array

    X, y = counts(rng := np.random.default_rng(0), 120, 400)
    stored = scipy.sparse.csr_matrix(X).asformat(storage) if storage[0] == "c" else X
    anndata.AnnData(stored, pd.DataFrame({"y": y}).rename(index=str)).write_h5ad(
        tmp_path / "x.h5ad"
    )
    matrix = sf.read_dataset(tmp_path / "x.h5ad", target="y").features
    matrix = dask.array.from_array(X, (50, 150)) if storage == "dask" else matrix
    days, pairs = rng.exponential(size=120), np.arange(120) // 2
    for analysis, target, keywords in [
        (sf.screen, y, {"covariates": days}),
        (sf.screen, days, {"event": days < 2, "subject": pairs}),
        (sf.markers, y, {}),
        (sf.markers, y, {"subject": pairs}),
    ]:
        local = analysis(X, target, **keywords).tables()
        for name, table in analysis(matrix, target, client=client, **keywords).tables().items():
            pd.testing.assert_frame_equal(
                *(x.select_dtypes("number") for x in (table, local[name]))
            )


def test_tall_ridge_from_zarr(client, tmp_path):
    import zarr

    X = np.random.default_rng(0).normal(size=(200_000, 12))
    y = X[:, 1:].sum(axis=1) + 30 * X[::-1, 0]
    stored = zarr.create_array(tmp_path / "X.zarr", data=X, chunks=(50_000, 12))
    local, remote = sf.ridge(X, y), sf.ridge(stored, y, client=client)
    np.testing.assert_allclose([remote.alpha, *remote.coef], [local.alpha, *local.coef], rtol=1e-9)


@pytest.mark.parametrize("function", [sf.elastic_net, sf.logistic_regression])
def test_nets_with_gaps_from_zarr(client, tmp_path, function, monkeypatch):
    import zarr

    monkeypatch.setattr("steadfit.regression.descent.columns.MOST_HELD_CELLS", 100_000)
    X = np.random.default_rng(0).normal(size=(60, 900))
    y, X[3, 5] = (X[:, :3].sum(axis=1) > 0) * 1.0, np.nan
    stored = zarr.create_array(tmp_path / "X.zarr", data=X, chunks=(60, 300))
    options = {"l1_ratio": 1, "folds": 3, "incomplete": "impute"}
    remote = function(stored, y, client=client, **options)
    np.testing.assert_allclose(remote.coef, function(X, y, **options).coef, atol=1e-7)


def test_bootstrap_and_permutations(client):
    options = {"data": survey.survey(), "bootstrap": 600, "group": "plan"}
    remote = sf.path_model(survey.MODEL, client=client, **options).tables()
    for name, table in sf.path_model(survey.MODEL, **options).tables().items():
        pd.testing.assert_frame_equal(remote[name], table)


def test_the_command_takes_a_scheduler(client, steadfit, tmp_path):
    wide.expression_study(60, 300).to_csv(tmp_path / "genes.csv", index=False)
    run = ("screen", tmp_path / "genes.csv", "--target", "diagnosis", "--json")
    remote = steadfit(*run, "--scheduler", client.scheduler.address)
    assert json.loads(remote.out) == json.loads(steadfit(*run).out)


def test_short_blocks_are_gathered_into_long_tasks(client):
    def task_of(_):
        time.sleep(0.01)
        return distributed.get_worker().get_current_task()

    assert len(set(Pool(client=client).map(task_of, range(100)))) < 20


def test_a_worker_killed_part_way_changes_nothing(client, design):
    victims = list(client.run(os.getpid).values())[:1]

    def kill_one(done, total):
        if victims and done > total / 4:
            os.kill(victims.pop(), signal.SIGKILL)

    found = sf.screen(*design, client=client, progress=kill_one)
    assert not victims
    np.testing.assert_array_equal(found.selected, sf.screen(*design).selected)


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as unused:  # bound by this test and never listening
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(sf.InputError, match="No Dask scheduler"), connect(address, 0.5):
            pass


def test_the_analyses_of_a_survey(client):
    data, model = chain(np.random.default_rng(0), "skewed", 150)
    fit, other = sf.path_model(model, data), sf.path_model(model + " + X", data)

    def tables(**work):
        found = fit.fit_test(600, **work).endogeneity(1500, **work).tetrads(1500, **work)
        found = found.nca("Y", 1500, **work).segments(2, 3, **work)
        return found.compare(other, repeats=2, **work).tables()

    alone = tables(n_jobs=1)
    for work in ({"n_jobs": 2}, {"client": client}):
        for name, table in tables(**work).items():
            pd.testing.assert_frame_equal(table, alone[name])
