"""Files as genomics tools write them."""

import gzip

import anndata
import bed_reader
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

import steadfit as sf
from steadfit.base.matrix import dense, read

COUNTS = np.random.default_rng(0).poisson(3, (12, 15))
GENES, SAMPLES = [f"G{j}" for j in range(15)], [f"S{i}" for i in range(12)]
CLASSES = ["a", "b"] * 6


def values(data):
    return dense(read(data.features.values))


def sheet(saved, ids=SAMPLES):
    rows = [f"{name},{label}\n" for name, label in zip(ids, CLASSES, strict=True)]
    return saved("id,class\n" + "".join(rows[::-1]), "labels.csv")


def genes_in_rows(columns=SAMPLES):
    return pd.DataFrame(COUNTS.T, pd.Index(GENES, name="gene"), columns)


def test_gct_annotations_are_no_features(saved):
    table = genes_in_rows()
    table.insert(0, "symbol", [f"sym{j}" for j in range(15)])
    table.insert(1, "landmark", 1)
    header, body = table.to_csv(sep="\t").split("\n", 1)
    about = "dose\tna\tna\t" + "10\t" * 11 + "20\nwell\tna\tna\t" + "\t".join(CLASSES)
    path = saved(f"#1.3\n15\t12\t2\t2\n{header}\n{about}\n{body}", "e.gct")
    data = sf.read_dataset(path, target="class", labels=sheet(saved), beside="dose")
    assert_array_equal(values(data), COUNTS)
    assert data.beside["dose"].tolist() == [10] * 11 + [20]
    assert sf.read_dataset(path, target="well").target.tolist() == CLASSES
    ranking = sf.screen(data.features, data.target).ranking()
    assert ranking["symbol"].tolist() == [name.replace("G", "sym") for name in ranking["feature"]]


@pytest.mark.parametrize(
    "tally", ["__no_feature", "N_unmapped", "Unassigned_Ambiguity", "too_low_aQual", "Total", "all"]
)
@pytest.mark.parametrize("place", [0, 7])
def test_tallies_are_left_out_with_a_note(saved, tally, place):
    table = genes_in_rows().T
    table.insert(place, tally, COUNTS.sum(axis=1) if tally == "all" else 9000 + np.arange(12))
    data = sf.read_dataset(saved(table.T.to_csv()), target="class", labels=sheet(saved))
    assert list(data.features.names) == GENES
    assert f"tallies, which are not features: '{tally}'" in data.notes[-1]
    again = sf.read_dataset(saved(table.T.to_csv()), target=None, expect=[tally])
    assert tally in again.features.names


def test_a_total_in_an_ordinary_table_is_a_column_like_any(saved):
    table = pd.DataFrame(COUNTS[:, :3], columns=["ambiguous", "total", "y"])
    assert sf.read_dataset(saved(table.to_csv(index=False)), target="y").features.shape == (12, 2)


def test_rows_of_words_among_genes_are_about_the_samples(saved):
    text = genes_in_rows().to_csv().replace("G9,", f"batch,{','.join('xxyy' * 3)}\nG9,")
    data = sf.read_dataset(saved(text), target="class", labels=sheet(saved), beside="batch")
    assert (list(data.features.names), "".join(data.beside["batch"])) == (GENES, "xxyy" * 3)
    assert sf.read_dataset(saved(text), target="class", labels=sheet(saved)).features.shape[1] == 15


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("bam/S{0}.bam", "S{0}"),
        ("LFQ intensity S{0}", "S{0}"),
        ("/runs/{1}/S{0}.sorted.bam", "S{0}"),
        ("ctl-{0}_S{1}_L001", "ctl-{0}"),
        ("TCGA.AB.{0}", "TCGA-AB-{0}"),
        ("X{0}_a", "{0}-a"),
        ("S{0}", "C:/data/S{0}.CEL"),
        ("P{0:03}", "P{0}"),
    ],
)
def test_ids_that_one_rule_rewrote_are_joined_with_a_note(saved, ours, theirs):
    table = genes_in_rows([ours.format(i, 5 * i % 12) for i in range(12)])
    labels = sheet(saved, [theirs.format(i) for i in range(12)])
    for text in (table.to_csv(), table.T.to_csv()):
        data = sf.read_dataset(saved(text), target="class", labels=labels)
        assert (data.target.tolist(), values(data).tolist()) == (CLASSES, COUNTS.tolist())
        assert "differ by one rule" in data.notes[1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (
            [f"{kind} {x}" for kind in ("iBAQ", "LFQ") for x in SAMPLES],
            "could be 'iBAQ S0' or 'LFQ",
        ),
        ([f"{x}_{tissue}" for tissue in "TN" for x in SAMPLES], "could be 'S0_T' or 'S0_N'"),
        ([f"T{i}" for i in range(24)], "share no sample IDs"),
        ([*SAMPLES[1:], *(f"S0_{i}" for i in range(13))], "Some sample IDs do not match"),
    ],
)
def test_ids_that_are_not_one_to_one_are_refused(saved, columns, message):
    table = pd.DataFrame(np.tile(COUNTS.T, 2), GENES, columns)
    with pytest.raises(sf.InputError, match=message):
        sf.read_dataset(saved(table.to_csv()), target="class", labels=sheet(saved))


def test_sample_numbers_are_not_found_in_the_names_of_features(saved):
    table = pd.DataFrame(np.tile(COUNTS, 3), list("abcdefghijkl")).add_prefix("gene")
    with pytest.raises(sf.InputError, match="share no sample IDs"):
        sf.read_dataset(saved(table.to_csv()), target="class", labels=sheet(saved, range(12)))


def test_plink_allele_counts(saved):
    rows = [f"{i} {i} 0 0 1 {[1, 2, -9, 0][i % 4]} {i % 3} {i % 2}\n" for i in range(12)]
    path = saved("FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_G\n" + "".join(rows), "g.raw")
    data = sf.read_dataset(path, target="phenotype")
    assert list(data.features.names) == ["rs1_A", "rs2_G"]
    assert_array_equal(data.target, [1, 2, np.nan, np.nan] * 3)


@pytest.fixture
def bed(tmp_path, saved):
    def write(line):
        bed_reader.to_bed(tmp_path / "g.bed", COUNTS % 3.0, num_threads=1)
        saved("".join(line(i) + "\r\n" for i in range(12)), "g.fam")
        return tmp_path / "g.bed"

    return write


def test_fam_files_as_plink_reads_them(bed):
    phenotypes = [1, 2, "NONE"] * 4
    path = bed(lambda i: f" {'SUM' if i == 11 else i}\ts{i}|a,b  0 0\t1 {phenotypes[i]}")
    data = sf.read_dataset(path, target="phenotype")
    assert_array_equal(data.target, [1, 2, np.nan] * 4)
    assert (data.target.index[11], values(data).tolist()) == ("s11|a,b", (COUNTS % 3).tolist())


@pytest.mark.parametrize("header", ["FID IID ill\n", "#FID IID ill\n", ""])
@pytest.mark.parametrize("ids", [lambda i: f"{i // 2} {i % 2}", lambda i: f"{11 - i} {i}"])
def test_phenotype_sheets_as_plink_reads_them(bed, saved, header, ids):
    rows = [f"{ids(i)} {[1, 2, -9, 0][i % 4]}\n" for i in range(12)]
    labels = saved(header + "".join(rows[::-1]), "p.txt")
    path = bed(lambda i: f"{ids(i)} 0 0 1 -9")
    data = sf.read_dataset(path, target="ill" if header else "x2", labels=labels)
    assert_array_equal(data.target, [1, 2, np.nan, np.nan] * 3)
    assert data.notes[-1].startswith("As in PLINK, -9 or 0 in")


def series(*lines, table=""):
    head = [["!Sample_title", *SAMPLES], ["!Sample_geo_accession", *(f"GSM{i}" for i in range(12))]]
    text = "".join("\t".join(row) + "\n" for row in head)
    text += "".join("\t".join(["!Sample_characteristics_ch1", *line]) + "\n" for line in lines)
    header = "\t".join(["ID_REF", *head[1][1:]])
    return f"{text}!series_matrix_table_begin\n{header}\n{table}!series_matrix_table_end\n"


def test_geo_keeps_repeated_and_untagged_characteristics(saved):
    lines = [CLASSES, ["", "f"] * 6, ["old"] * 12, ["drug: A"] * 12, ["drug: 1h", "drug: 6h"] * 6]
    table = sf.read_table(saved(series(*lines, table="p1" + "\t1.5" * 12 + "\n")))
    assert table.iloc[1, 1:-1].to_dict() == {
        "characteristics": "b",
        "characteristics (2)": "f",
        "characteristics (3)": "old",
        "drug": "A",
        "drug (2)": "6h",
    }


@pytest.mark.parametrize("columns", [SAMPLES, [f"GSM{i}" for i in range(12)]])
def test_a_geo_series_without_a_table_is_a_label_sheet(saved, columns):
    labels = saved(series([f"state: {x}" for x in CLASSES]), "series.txt")
    counts = saved(genes_in_rows(columns).iloc[:, ::-1].to_csv())
    assert sf.read_dataset(counts, target="state", labels=labels).target.tolist() == CLASSES[::-1]


@pytest.fixture
def h5ad(tmp_path):
    symbols = pd.DataFrame({"gene_symbols": [f"sym{j}" for j in range(15)]}, GENES)
    obs = pd.DataFrame({"class": pd.Categorical(["nan", *CLASSES[1:]])}, SAMPLES)
    cells = anndata.AnnData(scipy.sparse.csr_matrix(COUNTS * 1.0), obs, symbols)
    cells.raw = cells.copy()
    cells = cells[:, :5].copy()
    cells.layers["doubled"] = 2 * cells.X.tocsc()
    cells.write_h5ad(tmp_path / "a.h5ad")
    return tmp_path / "a.h5ad"


def test_h5ad_layers_raw_and_symbols(h5ad, steadfit):
    for layer, expected in [(None, COUNTS[:, :5]), ("doubled", 2 * COUNTS[:, :5]), ("raw", COUNTS)]:
        data = sf.read_dataset(h5ad, target="class", layer=layer)
        assert_array_equal(values(data), expected)
        assert_array_equal(dense(data.features.values[2:9, 1:3]), expected[2:9, 1:3])
    assert data.target.isna().tolist() == [True] + [False] * 11
    assert "sym" in steadfit("screen", h5ad, "-t", "class", "--layer", "raw").out
    assert (
        "'raw' and 'doubled' with --layer"
        in steadfit("screen", h5ad, "-t", "c", "--layer", "x").err
    )
    assert (
        sf.read_table(h5ad, missing=0)[GENES[:5]].isna().sum().sum() == (COUNTS[:, :5] == 0).sum()
    )


@pytest.mark.parametrize(
    "attributes",
    [
        {"encoding-type": np.bytes_("csr_matrix"), "shape": (12, 5)},
        {"h5sparse_format": "csr", "h5sparse_shape": (12, 5)},
    ],
)
def test_older_sparse_encodings(h5ad, attributes):
    with h5py.File(h5ad, "r+") as file:
        file["X"].attrs.clear()
        file["X"].attrs.update(attributes)
    assert_array_equal(values(sf.read_dataset(h5ad, target="class")), COUNTS[:, :5])


@pytest.mark.parametrize(("prefix", "packed"), [("", ""), ("GSM1_", ".gz")])
def test_10x_matrix_market(tmp_path, saved, prefix, packed):
    (folder := tmp_path / "counts").mkdir()
    scipy.io.mmwrite(tmp_path / "m.mtx", scipy.sparse.coo_matrix(COUNTS.T))
    parts = {
        "matrix.mtx": (tmp_path / "m.mtx").read_text(),
        "features.tsv": "".join(f"{x}\ts{x}\tGene Expression\n" for x in GENES),
        "barcodes.tsv": "\n".join(SAMPLES),
    }
    for name, text in parts.items():
        content = gzip.compress(text.encode()) if packed else text.encode()
        (folder / f"{prefix}{name}{packed}").write_bytes(content)
    for path in (folder, folder / f"{prefix}matrix.mtx{packed}"):
        data = sf.read_dataset(path, target="class", labels=sheet(saved), drop="G14")
        assert (values(data).tolist(), data.target.tolist()) == (COUNTS[:, :14].tolist(), CLASSES)
    assert sf.screen(data.features, data.target).ranking()["symbol"].str.startswith("sG").all()
    with pytest.raises(sf.InputError, match="needs its barcodes and features"):
        sf.read_table(tmp_path / "m.mtx")


@pytest.mark.parametrize(
    ("content", "name", "advice"),
    [
        (b"##fileformat=VCFv4.2\n#CHROM\tPOS\n1\t5\n", "calls.txt", "VCF.*plink2 --vcf"),
        (gzip.compress(b"##fileformat=VCFv4.3\n"), "calls.gz", "VCF"),
        (b"^DATABASE = GeoMiame\n!Database_name = GEO\n", "GSE1.txt", "SOFT.*series matrix"),
        (b"1 1 0 0 1 2 A A\n", "g.ped", "PLINK text.*--make-bed"),
        (b"<html><table><tr><td>1</td></tr></table>", "export.xls", "HTML"),
        (b'[{"a": 1},\n{"a": 2}]', "rows.txt", "JSON"),
    ],
)
def test_a_known_format_that_is_not_read_is_named(saved, content, name, advice):
    with pytest.raises(sf.InputError, match=advice):
        sf.read_table(saved(content, name))
