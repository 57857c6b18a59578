""".npy, zarr, PLINK and .h5ad: matrices that stay on disk."""

import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import bed_reader
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import steadfit as sf
from steadfit.base.matrix import dense, in_memory, is_sparse, portable, read, spans
from steadfit.io import h5ad
from steadfit.io.batches import read_batches

X = np.random.default_rng(0).integers(0, 3, (41, 300)).astype(np.float32)
IDS = [f"S{i}" for i in range(len(X))]
NAMES = [f"v{j}" for j in range(X.shape[1])]
CLASSES = np.arange(len(X)) % 2 + 1


def write_npy(folder):
    np.save(folder / "x.npy", X)
    return folder / "x.npy"


def write_zarr(folder):
    import zarr

    zarr.create_array(folder / "x.zarr", data=X, chunks=(20, 100))
    return folder / "x.zarr"


def write_plink(folder, values=X, **more):
    properties = {"iid": IDS, "sid": NAMES, "pheno": CLASSES.astype(str), **more}
    bed_reader.to_bed(folder / "x.bed", values, properties, num_threads=1)
    return folder / "x.bed"


def write_h5ad(folder, store=np.asarray):
    import anndata

    obs = pd.DataFrame({"type": pd.Categorical(np.array(["", "B", "T"])[CLASSES])}, index=IDS)
    anndata.AnnData(store(X), obs, pd.DataFrame(index=NAMES)).write_h5ad(folder / "x.h5ad")
    return folder / "x.h5ad"


WRITERS = {
    "npy": write_npy,
    "zarr": write_zarr,
    "plink": write_plink,
    "h5ad": write_h5ad,
    "csr": lambda folder: write_h5ad(folder, scipy.sparse.csr_matrix),
    "csc": lambda folder: write_h5ad(folder, scipy.sparse.csc_matrix),
}


def check_parts(matrix, expected):
    assert matrix.shape == expected.shape
    assert not in_memory(matrix)
    pickled = pickle.dumps(portable(matrix))
    assert len(pickled) < expected.nbytes / 5
    copy = pickle.loads(pickled)
    with ThreadPoolExecutor(3) as pool:
        parts = pool.map(lambda s: dense(read(copy, columns=s)), spans(expected.shape[1], 64))
        assert_array_equal(np.hstack(list(parts)), expected)
    assert_array_equal(dense(read(matrix, slice(3, 9))), expected[3:9])
    assert_array_equal(dense(read(matrix, slice(1, 5), slice(7, 9))), expected[1:5, 7:9])


@pytest.mark.parametrize("kind", WRITERS)
def test_parts_are_read_from_disk(tmp_path, kind):
    path = WRITERS[kind](tmp_path)
    matrix = sf.read_dataset(path, target=None).features.values
    check_parts(matrix, X)
    assert is_sparse(read(matrix, columns=slice(0, 5))) == (kind in ("csr", "csc"))
    assert_array_equal(sf.read_table(path).iloc[:, -X.shape[1] :], X)
    assert_array_equal(next(read_batches(path))[7], X[:, 7])
    recoded = sf.read_dataset(path, target=None, missing=2).features.values
    check_parts(recoded, np.where(X == 2, np.nan, X))


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("kind", ["zarr", "plink", "csr", "csc"])
def test_parts_are_read_after_a_fork(tmp_path, kind):
    matrix = sf.read_dataset(WRITERS[kind](tmp_path), target=None).features.values
    read(matrix, columns=slice(0, 5))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        part = pool.apply_async(read, (matrix, slice(None), slice(5, 9))).get(60)
    assert_array_equal(dense(part), X[:, 5:9])


@pytest.mark.parametrize("kind", ["npy", "zarr"])
@pytest.mark.parametrize(("name", "place"), [("x0", 0), ("-1", 299), ("X100", 100)])
def test_the_target_is_a_column_of_an_array(tmp_path, kind, name, place):
    data = sf.read_dataset(WRITERS[kind](tmp_path), target=name)
    assert_array_equal(data.target, X[:, place])
    check_parts(data.features.values, np.delete(X, place, axis=1))
    assert data.features.labels() == [f"x{j}" for j in range(300) if j != place]


def test_an_array_takes_labels_by_position_and_says_so(tmp_path, saved):
    path = write_npy(tmp_path)
    np.save(tmp_path / "y.npy", CLASSES)
    lines = "\n".join(map(str, CLASSES))
    for labels in (saved(f"class\n{lines}"), saved(lines, "bare.txt"), tmp_path / "y.npy"):
        data = sf.read_dataset(path, target="class", labels=labels)
        assert_array_equal(data.target, CLASSES)
        assert isinstance(data.features.values, np.memmap)
        assert "by position" in data.notes[0]
    with pytest.raises(sf.InputError, match=r"41 rows, but 'data.csv' has 2"):
        sf.read_dataset(path, target="class", labels=saved("class\na\nb\n"))
    with pytest.raises(sf.InputError, match="x0 to x299"):
        sf.read_dataset(path, target="x300")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{"a": 1}]), "pickled"),
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
        (np.zeros((2, 2), complex), "real numbers"),
    ],
)
def test_arrays_that_are_no_table(tmp_path, array, message):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(sf.InputError, match=message):
        sf.read_table(tmp_path / "x.npy")


def test_plink_phenotypes_names_and_missing_genotypes(tmp_path):
    values = np.where(np.eye(*X.shape) == 1, np.nan, X)
    phenotypes = ["0", "-9", *map(str, CLASSES[2:])]
    path = write_plink(tmp_path, values, pheno=phenotypes, sid=["v", "v", ".", *NAMES[3:]])
    data = sf.read_dataset(path, target="phenotype")
    assert_array_equal(data.target, [np.nan, np.nan, *CLASSES[2:]])
    assert list(data.features.rows) == IDS
    assert data.features.labels([0, 1, 2, 3]) == ["v", "v (2)", "0:0", "v3"]
    assert read(data.features.values).dtype == np.float32
    check_parts(data.features.values, values)


def test_plink_files_that_do_not_belong_together(tmp_path):
    path = write_plink(tmp_path)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(sf.InputError, match="incomplete"):
        sf.read_table(path)
    path.with_suffix(".fam").unlink()
    with pytest.raises(sf.InputError, match=r"needs 'x.fam'"):
        sf.read_table(path)


@pytest.mark.parametrize("kind", ["plink", "csr"])
def test_a_label_sheet_for_some_samples_on_disk(tmp_path, saved, kind):
    labels = saved("FID IID score\n" + "".join(f"0 S{i} {i}.5\n" for i in range(40, 0, -2)))
    data = sf.read_dataset(WRITERS[kind](tmp_path), target="score", labels=labels)
    assert_array_equal(data.target, np.arange(2, 41, 2) + 0.5)
    check_parts(data.features.values, X[2::2])


def test_h5ad_target_from_obs_and_one_scan_for_all_column_blocks(tmp_path):
    data = sf.read_dataset(WRITERS["csr"](tmp_path), target="type")
    assert list(data.target[:2]) == ["B", "T"]
    assert data.features.names == NAMES
    h5ad._loaded.cache_clear()
    check_parts(data.features.values, X)
    assert h5ad._loaded.cache_info().misses == 1


@pytest.mark.parametrize(
    ("kind", "module", "extra"),
    [("plink", "bed_reader", "omics"), ("csr", "anndata.io", "omics"), ("zarr", "zarr", "cluster")],
)
def test_a_missing_extra_gives_its_install_command(tmp_path, monkeypatch, kind, module, extra):
    path = WRITERS[kind](tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(sf.InputError, match=rf"pip install .*\[{extra}\]"):
        sf.read_table(path)


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("method", ["ad-rerank", "mv-isis"])
def test_screening_from_disk_equals_that_in_memory(tmp_path, kind, method):
    features = sf.read_dataset(WRITERS[kind](tmp_path), target=None).features
    found, expected = (sf.screen(matrix, CLASSES, method=method) for matrix in (features, X))
    assert_array_equal(found.selected, expected.selected)
    assert_array_equal(found.p_values, expected.p_values)
