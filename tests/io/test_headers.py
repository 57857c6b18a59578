"""Second header rows, repeated names and comments."""

import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from steadfit.io.batches import read_batches

VALUES = np.random.default_rng(0).integers(1, 6, (20, 4))
ROWS = "".join(f"R_{i},{','.join(map(str, row))}\n" for i, row in enumerate(VALUES))
HEADER = "id,q1,q2,q3,q4\n"


@pytest.mark.parametrize(
    "second",
    [
        "Response ID,How often?,How much?,How well?,How long?\n",
        "编号,1、我喜欢这份工作,2、我很满意,3. I would stay,4) I feel safe\n",
        "Open-Ended Response,Response,Response,Response,Response\n",
        "cm-1,10000.0,9090.9,8333.3,7692.3\n",
        "Who,First,Second,Third,Fourth\nText,Scale,Scale,Scale,Scale\n",
    ],
)
def test_a_second_header_row_is_left_out_with_a_note(saved, second):
    table = sf.read_table(saved(HEADER + second + ROWS))
    assert list(table) == HEADER.strip().split(",")
    assert table.iloc[:, 1:].to_numpy().tolist() == VALUES.tolist()
    assert table.attrs["notes"][1].startswith("Line 2 (")


def test_question_texts_above_worded_answers(saved):
    words = np.array(["", "Never", "Seldom", "Sometimes", "Often", "Always"])[
        np.tile(VALUES, (2, 1))
    ]
    rows = "".join(",".join(row) + "\n" for row in words)
    table = sf.read_table(saved("a,b,c,d\nDo you run?,Swim?,Cycle?,Walk?\n" + rows))
    assert table.to_numpy().tolist() == words.tolist()


@pytest.mark.parametrize("first", ["R_x,1,2,3,4", "R_x,ND,ND,ND,ND", "R_x,,,,", "R_x,oops,2,3,1"])
def test_a_first_row_that_could_be_data_stays(saved, first):
    assert len(sf.read_table(saved(f"{HEADER}{first}\n{ROWS}"))) == 21


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("id,Q1,Q1,Q2,Q2\nID,a,b,a,b\n", ["Q1 a", "Q1 b", "Q2 a", "Q2 b"]),
        (
            ",pre,,post,\nid,mood,pain,mood,pain\n",
            ["pre mood", "pre pain", "post mood", "post pain"],
        ),
        (
            "id,Age,Rate us,,Why\n,Response,Price,Speed,Response\n",
            ["Age", "Rate us Price", "Rate us Speed", "Why"],
        ),
    ],
)
def test_another_header_row_completes_repeated_names(saved, head, names):
    table = sf.read_table(saved(head + ROWS))
    assert list(table)[1:] == names
    assert table[names].to_numpy().tolist() == VALUES.tolist()


def test_a_repeated_name_matters_only_where_it_is_used(saved):
    path = saved("id,a,b,Other,Other\n" + ROWS)
    assert sf.path_model("b ~ a", sf.read_table(path)).n_rows == 20
    assert sf.read_dataset(path, target="b", drop="Other").features.names == ["a"]
    with pytest.raises(sf.InputError, match="'Other' could be any of"):
        sf.path_model("b ~ Other", sf.read_table(path))
    with pytest.raises(sf.InputError, match="more than one column named 'Other'"):
        sf.read_dataset(path, target="b")
    with pytest.raises(sf.InputError, match="'Other' could be any of"):
        sf.read_dataset(path, target="Other")


@pytest.mark.parametrize(
    "comment", ["# recalibrated", "#pause", '# 5" probe, new, a, b, c', "## x"]
)
@pytest.mark.parametrize("separator", ",; ")
def test_comment_lines_within_a_table(saved, small_blocks, comment, separator):
    lines = (HEADER + ROWS * 5).replace(",", separator).splitlines()
    for place in (80, 9, 1):
        lines.insert(place, comment)
    table = sf.read_table(path := saved("\n".join(lines)))
    assert table.iloc[:, 1:].to_numpy().tolist() == VALUES.tolist() * 5
    assert table.attrs["notes"][1] == "Left out 3 comment lines within the table."
    assert sum(map(len, read_batches(path))) == 100


def test_a_hash_within_a_row_is_no_comment(saved):
    table = sf.read_table(saved('id,x,note\n#1,5,"a\n# b"\n#N/A,6,c\n#3,7,d\n'))
    assert table["x"].tolist() == [5, 6, 7]
    assert pd.isna(table["id"][1])
    assert table["note"][0] == "a\n# b"
