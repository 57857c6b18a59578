"""A command gives the same answer whatever form its data is in."""

import json

import anndata
import bed_reader
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

RNG = np.random.default_rng(0)
X = RNG.integers(0, 3, (40, 12)).astype(float)
Y = np.where(X[:, 3] + RNG.normal(0, 0.5, 40) > 1, 2, 1)
TABLE = pd.DataFrame(X, index=[f"S{i}" for i in range(40)]).add_prefix("x")


def genes_in_rows(folder):
    TABLE.T.to_excel(folder / "genes.xlsx")
    pd.Series(Y, TABLE.index, name="phenotype")[::-1].to_csv(folder / "labels.csv")
    return folder / "genes.xlsx", "--labels", folder / "labels.csv"


def npy(folder):
    np.save(folder / "x.npy", X)
    np.save(folder / "y.npy", Y)
    return folder / "x.npy", "--labels", folder / "y.npy"


def plink(folder):
    properties = {"iid": TABLE.index, "sid": TABLE.columns, "pheno": Y.astype(str)}
    bed_reader.to_bed(folder / "x.bed", X, properties, num_threads=1)
    return (folder / "x.bed",)


def h5ad(folder):
    obs, var = pd.DataFrame({"phenotype": Y}, TABLE.index), pd.DataFrame(index=TABLE.columns)
    data = anndata.AnnData(scipy.sparse.csr_matrix(X), obs, var)
    data.write_h5ad(folder / "x.h5ad")
    return (folder / "x.h5ad",)


def floats(outcome):
    assert outcome.code == 0, outcome.err
    found = []
    json.loads(outcome.out, parse_float=lambda text: found.append(float(text)))
    return found


@pytest.mark.parametrize("command", ["screen", "ridge"])
@pytest.mark.parametrize("write", [genes_in_rows, npy, plink, h5ad])
def test_same_answer_as_from_csv(steadfit, tmp_path, command, write):
    TABLE.assign(phenotype=Y).to_csv(tmp_path / "plain.csv")
    options = ["--target", "phenotype", "--json"]
    expected = floats(steadfit(command, tmp_path / "plain.csv", *options))
    assert len(expected) > 10
    assert floats(steadfit(command, *write(tmp_path), *options)) == pytest.approx(
        expected, abs=1e-6
    )
