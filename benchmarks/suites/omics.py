"""Single cells beside illico, and genotypes beside PLINK 2 if `plink2` is on the path."""

import os
import shutil
from functools import partial

import anndata
import numpy as np
import pandas as pd
import scipy.sparse

import steadfit as sf
from benchmarks.harness import Job, local_cluster, process


def single_cells(n, p, shares, logged):
    """Counts with about 90% zeros, in which 1% of the genes mark each class."""
    rng = np.random.default_rng(0)
    y = rng.choice(len(shares), n, p=shares)
    means = np.exp(rng.normal(-2.9, 1.3, p)) * np.where(rng.random((len(shares), p)) < 0.01, 3, 1)
    blocks = []
    for rows in np.array_split(y, -(-n * p // 20_000_000)):
        counts = rng.poisson(means[rows] * rng.lognormal(0, 0.3, (len(rows), 1))).astype("f4")
        values = np.log1p(counts / counts.sum(axis=1, keepdims=True) * 1e4) if logged else counts
        blocks.append(scipy.sparse.csr_matrix(values))
    return scipy.sparse.vstack(blocks, "csr"), y


def illico(X, y, logged):
    from illico import asymptotic_wilcoxon
    from loguru import logger

    logger.remove()
    cells = anndata.AnnData(X, pd.DataFrame({"class": y.astype(str)}).rename(index=str))
    options = {"n_threads": os.cpu_count(), "use_continuity": False}
    return partial(asymptotic_wilcoxon, cells, logged, "class", **options)


def marker_table(X, y, **work):
    return sf.markers(X, y, **work).tables()["markers"]


def q_values(X, y, **options):
    return sf.screen(X, y, method="ad-sis", **options).q_values


def same_p_values(ours, theirs):
    ours, theirs = (np.sort(table["p_value"].fillna(1).to_numpy()) for table in (ours, theirs))
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-300)


def cell_jobs(n, p, forms):
    for logged, storage in forms:
        X, y = single_cells(n, p, [1 / 8] * 8, logged)
        X = X.asformat(storage.lower())
        data = f"{storage} {'log-normalised' if logged else 'counts'}, {n:,} × {p:,}"
        peer = illico(X, y, logged)
        yield Job(f"Markers, {data}", partial(marker_table, X, y), "illico", peer, 2, same_p_values)
        yield Job(f"Every q-value, {data}", partial(q_values, X, y), "illico", peer, 1)


def stored_jobs(path, n, p):
    """From an .h5ad file. The peer's time includes loading it."""
    X, y = single_cells(n, p, [1 / 8] * 8, True)

    def ours(**work):
        path.touch()  # so that nothing is kept from the last run
        cells = sf.read_dataset(path, target="y")
        return marker_table(cells.features, cells.target, **work)

    def peer():
        return illico(anndata.read_h5ad(path).X, y, True)()

    for storage in ("CSR", "CSC"):
        labels = pd.DataFrame({"y": y}).rename(index=str)
        anndata.AnnData(X.asformat(storage.lower()), labels).write_h5ad(path)
        name = f"Markers, from .h5ad, {storage}, {n:,} × {p:,}"
        yield Job(name, ours, "illico", peer, 2, same_p_values)
    with local_cluster() as client:
        yield Job(f"{name}, on Dask", partial(ours, client=client), "illico", peer, 2)


def write_plink(path, n, p):
    """Common and rare variants with 1% of calls missing, and a sheet of two strata."""
    rng = np.random.default_rng(0)
    with path.with_suffix(".bed").open("wb") as bed:
        bed.write(b"\x6c\x1b\x01")
        for start in range(0, p, 10_000):
            rare = rng.uniform(0.01, 0.5, (min(10_000, p - start), 1)).astype("f4")
            draws = rng.random((len(rare), n), "f4") / 0.99
            codes = 3 - (draws < 1 - (1 - rare) ** 2).view("u1") - 2 * (draws < rare**2).view("u1")
            codes[draws >= 1] = 1
            bed.write(sum(codes[:, k::4] << 2 * k for k in range(4)).astype("u1").tobytes())
    path.with_suffix(".bim").write_text("".join(f"1\trs{j}\t0\t{j + 1}\tA\tG\n" for j in range(p)))
    path.with_suffix(".fam").write_text("".join(f"f{i} s{i} 0 0 0 {1 + i % 2}\n" for i in range(n)))
    strata = "".join(f"f{i} s{i} {int(rng.random() < 0.4 + 0.2 * (i % 2))}\n" for i in range(n))
    path.with_suffix(".cov").write_text("FID IID stratum\n" + strata)
    return path.with_suffix(".bed")


def screen_plink(bed, strata=False, **options):
    sheet = {"labels": bed.with_suffix(".cov"), "beside": "stratum"} if strata else {}
    data = sf.read_dataset(bed, target="phenotype", **sheet)
    covariates = data.beside if strata else None
    return sf.screen(data.features, data.target, covariates=covariates, **options).p_values


def near_plink(bed, ours, _):
    theirs = pd.read_csv(bed.with_suffix(".PHENO1.glm.logistic"), sep="\t")["P"].fillna(1)
    assert np.corrcoef(np.log(ours), np.log(theirs))[0, 1] > 0.9


def jobs(scratch):
    yield from cell_jobs(
        10_000, 2000, [(x, form) for x in (False, True) for form in ("CSR", "CSC")]
    )
    balanced, rare = (single_cells(10_000, 2000, [x, 1 - x], True) for x in (0.5, 0.01))
    name, own = "Every q-value, with a class of 1%", partial(q_values, *balanced)
    yield Job(name, partial(q_values, *rare), "our balanced time", own, 1 / 5)
    yield from cell_jobs(100_000, 20_000, [(True, "CSR")])
    yield from stored_jobs(scratch / "cells.h5ad", 30_000, 10_000)
    yield from genotype_jobs(scratch)


def genotype_jobs(scratch):
    bed = write_plink(scratch / "small", 1000, 28_501)
    for strata in (False, True) if shutil.which("plink2") else ():
        model = (
            ["hide-covar", "--covar", bed.with_suffix(".cov")] if strata else ["allow-no-covars"]
        )
        files = ["--bfile", bed.with_suffix(""), "--out", bed.with_suffix("")]
        peer = process("plink2", *files, "--glm", "no-firth", *model)
        name = f"PLINK 1,000 × 28,501, file to p-values{', in strata' * strata}"
        ours = partial(screen_plink, bed, strata, method="ad-sis")
        yield Job(name, ours, "plink2 --glm", peer, 4, partial(near_plink, bed))
    large = write_plink(scratch / "large", 2000, 1_000_000)
    name = "PLINK 2,000 × 1,000,000, default method"
    yield Job(name, partial(screen_plink, large))
    with local_cluster() as client:
        yield Job(f"{name}, on Dask", partial(screen_plink, large, client=client))
