"""Features and a target, from tables that run either way."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import steadfit as sf
from steadfit.base.features import as_features

GENES = """probe\tsymbol\tstart\tS1\tS2\tS3\tS4\tnote
p1\tTP53\t100\t1.5\t2\t3\t4\tx
p2\tTP53\t200\t5\tNA\t7\t8\t
p3\t\t300\t9\t10\t11\t12\ty
"""
VALUES = np.array([[1.5, 5, 9], [2, np.nan, 10], [3, 7, 11], [4, 8, 12]])
LABELS = "batch,sample,class\n1,s4 ,b\n1,S2,a\n2,S3,b\n2,S1,a\n"


def test_ids_and_categories_are_treated_as_in_a_data_frame(saved):
    rows = [f"{i},{'uvw'[i % 3]},{i / 2},{'ab'[i % 2]},{i % 4},N{i},{i * i}" for i in range(12)]
    path = saved("\n".join(["ID,site,x,Class ,w,name,z", *rows]))
    data = sf.read_dataset(path, target="class", beside=["W"], drop="z")
    table = sf.read_table(path)
    expected = as_features(table.drop(columns=["Class", "w", "z"]))
    assert data.features.names == expected.names == ["site=v", "site=w", "x"]
    assert_array_equal(data.features.values, expected.values)
    assert data.features.rows.equals(expected.rows)
    assert (data.features.notes, data.features.categories) == (expected.notes, expected.categories)
    assert data.target.equals(table["Class"])
    assert data.beside.equals(table[["w"]])


def test_categories_may_widen_the_matrix(saved):
    rows = [f"{i},{'stuvw'[i % 5]},{-i}" for i in range(10)]
    features = sf.read_dataset(saved("\n".join(["y,g,x", *rows])), target="y").features
    assert_array_equal(features.values[:5], np.c_[np.eye(5)[:, 1:], -np.arange(5)])


def test_several_targets_or_none(saved):
    path = saved(",a,b,c\n0,1,2,3\n1,4,5,6\n")
    data = sf.read_dataset(path, target=["c", "a"])
    assert data.target.to_dict("list") == {"c": [3, 6], "a": [1, 4]}
    assert data.features.names == ["b"]
    assert sf.read_dataset(path, target=None).features.names == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y;x\n1;0,5\n2;<0,01\n3;2,5\n", "'x', row 2: '<0,01' is not a number"),
        ("y,x\n1,(1.5)\n2,(2.5)\n3,(3)\n", r"'x', row 1: '\(1.5\)' is not a number"),
        ("y,x\n1,61 kg\n2,72 kg\n3,80 kg\n", "'x', row 1: '61 kg' is not a number"),
        ("yy,x\n1,2\n", "Did you mean 'yy'"),
        ("Y,ｙ,x\n1,2,3\n", "could be any of"),
        ("y,x\n1,S1\n2,S2\n3,S3\n", "nothing to fit"),
    ],
)
def test_messages(saved, text, message):
    with pytest.raises(sf.InputError, match=message):
        sf.read_dataset(saved(text), target="y")


@pytest.fixture
def wide():
    values = np.random.default_rng(0).normal(size=(9, 1200)).round(3)
    values[4, 700] = np.nan
    table = pd.DataFrame(values, index=[f"S{i}" for i in range(9)]).add_prefix("g")
    table.insert(600, "batch", ["x, early", "y", "y"] * 3)
    return table.assign(type=["a", "b", "c"] * 3), values


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"quoting": 2}])
def test_wide_text_with_text_columns(tmp_path, wide, options, monkeypatch):
    table, values = wide
    table.to_csv(path := tmp_path / "wide.csv", **options)
    pd.testing.assert_frame_equal(sf.read_table(path), table)
    original = pd.DataFrame.__init__

    def narrow_only(self, *arguments, **keywords):
        original(self, *arguments, **keywords)
        assert self.shape[1] < 10

    monkeypatch.setattr(pd.DataFrame, "__init__", narrow_only)
    data = sf.read_dataset(path, target="type")
    assert_array_equal(data.features.values, np.insert(values, 600, [0, 1, 1] * 3, axis=1))
    assert data.features.values.flags.c_contiguous
    assert data.features.names[599:602] == ["g599", "batch=y", "g600"]
    assert data.target.to_dict() == table["type"].to_dict()


def test_gene_tables_keep_repeated_names_apart_but_not_a_repeated_target(tmp_path, wide):
    table = wide[0].rename(columns={"g1": "g0", "g2": "g0 (2)"})
    table.to_csv(path := tmp_path / "wide.csv")
    assert sf.read_dataset(path, target="type").features.names[:3] == ["g0", "g0 (3)", "g0 (2)"]
    with pytest.raises(sf.InputError, match="more than one column 'g0'"):
        sf.read_dataset(path, target="g0")


@pytest.mark.parametrize("preamble", ["", "#1.2\n3\t4\n"])
def test_genes_in_rows_are_joined_by_id(saved, preamble):
    labels = saved(LABELS, "labels.csv")
    data = sf.read_dataset(saved(preamble + GENES), target="class", labels=labels, beside="batch")
    assert_array_equal(data.features.values, VALUES)
    assert data.features.names == ["p1", "p2", "p3"]
    assert data.target.to_dict() == {"S1": "a", "S2": "a", "S3": "b", "S4": "b"}
    assert list(data.beside["batch"]) == [2, 1, 2, 1]
    assert "'symbol', 'start' and 'note'" in data.notes[1]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("gene,S1,S2,S3,S4\nA,1,2,3,4\nA,5,6,7,8\n,1,1,1,1\n", ["A", "A (2)", "row 3"]),
        ("S1,S2,S3,S4\nA,1,2,3,4\nB,5,6,7,8\n", ["A", "B"]),
        ("number,S1,S2,S3,S4\n7157,1,2,3,4\n672,5,6,7,8\n", ["7157", "672"]),
        (",gene,S1,S2,S3,S4\n0,A,1,2,3,4\n1,B,5,6,7,8\n", ["A", "B"]),
        ("S1,S2,S3,S4\n1,2,3,4\n5,6,7,8\n", ["row 1", "row 2"]),
    ],
)
def test_where_gene_names_come_from(saved, text, names):
    data = sf.read_dataset(saved(text), target="class", labels=saved(LABELS, "labels.csv"))
    assert data.features.names == names
    assert list(data.features.values[:, 0]) == [1, 2, 3, 4]
    assert not any("Left out" in note for note in data.notes)


def test_unmatched_ids_are_named(saved):
    def read(labels, **options):
        return sf.read_dataset(saved(GENES), target="class", labels=saved(labels, "l"), **options)

    with pytest.raises(sf.InputError, match=r"Only in 'data.csv': 'S3'. Only in 'l': 'S33'"):
        read(LABELS.replace("S3", "S33"))
    with pytest.raises(sf.InputError, match="never matched by position"):
        read("sample,class\nA,a\nB,a\nC,b\nD,b\n")
    with pytest.raises(sf.InputError, match="more than one row for 'S1'"):
        read(LABELS + "2,S1,b\n")
    with pytest.raises(sf.InputError, match="described by 'batch', 'sample' and 'kind'"):
        read(LABELS.replace("class", "kind"))
    assert "'S9'" in read(LABELS + "2,S9,b\n").notes[-1]
    subset = read(LABELS.replace("1,S2,a\n", ""))
    assert "'S2'" in subset.notes[-1]
    assert_array_equal(subset.features.values, VALUES[[0, 2, 3]])
    assert_array_equal(read(LABELS, drop=["S2", "p1"]).features.values, VALUES[[0, 2, 3], 1:])


def test_text_among_the_genes_names_the_gene_and_sample(saved):
    path, labels = saved(GENES.replace("\t7\t", "\t<0.01\t")), saved(LABELS, "labels.csv")
    with pytest.raises(sf.InputError, match=r"'p2', row 3 \('S3'\): '<0.01'"):
        sf.read_dataset(path, target="class", labels=labels)


@pytest.mark.parametrize("classes", [["a", "a", "b", "b"], [0, 0, 1, 1]])
def test_a_row_of_classes_among_the_genes(saved, classes):
    row = ",".join(map(str, classes))
    path = saved(f"gene,S1,S2,S3,S4\nclass,{row}\nA,1.5,2,3,4\nB,5,NA,7,8\nC,9,10,11,12\n")
    data = sf.read_dataset(path, target="class")
    assert list(data.target) == classes
    assert_array_equal(data.features.values, VALUES)


def test_expected_features_show_the_way_the_table_runs(saved):
    features = sf.read_dataset(saved(GENES), target=None, expect=["p3"]).features
    assert_array_equal(features.values, VALUES)


def test_a_label_sheet_with_samples_in_rows(saved):
    """Both files number their rows, and the data has a stale copy of the target."""
    path = saved(",name,class,x\n0,S1,z,1\n1,S2,z,2\n2,S3,z,3\n3,S4,y,4\n")
    labels = saved(",who,class\n0,S3,b\n1,S1,a\n2,S4,b\n3,S2,a\n", "labels.csv")
    data = sf.read_dataset(path, target="class", labels=labels)
    assert data.target.to_dict() == {"S1": "a", "S2": "a", "S3": "b", "S4": "b"}
    assert data.features.names == ["x"]


def test_numbers_as_sample_ids(saved):
    labels = saved("patient,class\n3,b\n1,a\n2,a\n", "labels.csv")
    for text in ("id,A,B\n1,5,6\n2,7,8\n3,9,1\n", "gene,1,2,3\nA,5,7,9\nB,6,8,1\n"):
        data = sf.read_dataset(saved(text), target="class", labels=labels)
        assert list(data.target) == ["a", "a", "b"]
        assert data.features.values.tolist() == [[5, 6], [7, 8], [9, 1]]


def test_gene_numbers_are_not_taken_for_sample_numbers(saved):
    path = saved("gene_id,1,2\n" + "".join(f"{i},{i}.5,0\n" for i in range(1, 9)))
    data = sf.read_dataset(path, target="y", labels=saved("id,y\n2,b\n1,a\n", "labels.csv"))
    assert data.features.shape == (2, 8)


def test_row_numbers_are_no_ids(saved):
    labels = saved(",class\n0,a\n1,b\n", "labels.csv")
    with pytest.raises(sf.InputError, match="never matched by position"):
        sf.read_dataset(saved(",x\n0,1.5\n1,2\n"), target="class", labels=labels)


SERIES = """!Series_title\t"A study, of 3" probes"
!Series_summary\t"Long; text"

!Sample_title\t"one"\t"two"\t"three"\t"four"
!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"
!Sample_characteristics_ch1\t"disease state: tumor"\t"disease state: normal"\t"age: 50"\t"age: 61"
!Sample_characteristics_ch1\t"age: 40"\t""\t"disease state: tumor"\t"disease state: normal"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"
"1007_s_at"\t1.5\t2\t3\t4
"1053_at"\t5\tnull\t7\t8
"117_at"\t9\t10\t11\t12
!series_matrix_table_end
"""


def test_geo_series_matrix(saved):
    path = saved(gzip.compress(SERIES.encode()), "GSE1_series_matrix.txt.gz")
    data = sf.read_dataset(path, target="Disease State", beside="age")
    assert_array_equal(data.features.values, VALUES)
    assert data.features.names == ["1007_s_at", "1053_at", "117_at"]
    assert list(data.target) == ["tumor", "normal", "tumor", "normal"]
    assert_array_equal(data.beside["age"], [40, np.nan, 50, 61])
    assert sf.read_table(path).loc["GSM3", ["title", "117_at"]].tolist() == ["three", 11]
    with pytest.raises(sf.InputError, match="'title', 'disease state' and 'age'"):
        sf.read_dataset(path, target="class")
    labels = saved("id,class\nGSM4,b\nGSM1,a\n", "labels.csv")
    data = sf.read_dataset(path, target="class", labels=labels, beside="title")
    assert (list(data.target), list(data.beside["title"])) == (["a", "b"], ["one", "four"])


def test_a_geo_series_without_values_says_so(saved):
    lines = [line for line in SERIES.splitlines() if "_at" not in line]
    with pytest.raises(sf.InputError, match="counts in a supplementary file"):
        sf.read_dataset(saved("\n".join(lines)), target="title")
    with pytest.raises(sf.InputError, match="no columns of samples"):
        sf.read_table(saved("!series_matrix_table_begin\nID_REF\n1007_s_at\n"))
