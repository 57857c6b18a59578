import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadfit as sf
from steadfit.base.names import fold
from steadfit.pathmodel.model.reading import read_model

COLUMNS = ["a1", "a2", "a3", "b1", "b2", "c1", "c2", "age", "心率 早", "q-1", "Q#2"]
PLAIN = "A =~ a1 + a2 + a3\nB <~ b1 + b2\nB ~ A"


@pytest.mark.parametrize(
    "text",
    [
        "A=~a1+a2+a3;B<~b1+b2;B~A;",
        "\ufeff# a 'comment ~\r\nA =~ a1 + a2 + a3 ! another\r\n\r\nB <~ b1 + b2\rB ~ A",
        "A =~ a1 +\n  # between\n  a2\n  + a3\nB <~\n b1 + b2\nB\n ~ A",
        "A =~ a1\nA =~ a2 + a3\nB < ~ b1 + b2\nB ~ A\nB ~ A",
        "A ＝～ a1 ＋ a2 ＋ a3；B ＜～ b1\u00a0+\u3000b2\nB ～ A",
        "\"A\" =~ 'a1' + `a2` + “a3”\nB <~ ‘b1’ + b2\nB ~ A",
        "A =~ A1 + A2 + A3\nB <~ b1 + b2\nb ~ a",
    ],
)
def test_spellings_of_one_model(text):
    assert read_model(text, COLUMNS) == read_model(PLAIN, COLUMNS)


def test_names_in_any_script_and_columns_in_paths():
    model = read_model("宗气 =~ '心率 早' + q-1 + \"Q#2\"\nA =~ a1 + a2\n宗气 + A ~ age", COLUMNS)
    assert model.constructs["宗气"].indicators == ("心率 早", "q-1", "Q#2")
    assert model.constructs["age"].indicators == ("age",)
    assert model.paths == (("age", "宗气"), ("age", "A"))


def test_a_construct_may_share_its_items_name():
    assert read_model("age =~ age; A =~ a1; A ~ age", COLUMNS).items == ["age", "a1"]


def test_an_interaction_is_one_term_in_either_order():
    model = read_model("c1 ~ a1 + b1 + a1:b1\nc2 ~ a1 + b1 + b1:a1", COLUMNS)
    assert model.interactions == {"a1:b1": ("a1", "b1")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "empty"),
        ("A =~ a1 + a2\nB = b1 + b2", "line 2.*Did you mean '=~'"),
        ("A =~ a1 a2", "line 1.*nothing joins 'a1' and 'a2'"),
        ("A =~ a1, a2", r"Separate names with '\+'"),
        ("A =~ a1 + + a2", r"missing after '\+'"),
        ("A =~ a1 +\nB =~ b1", r"line 1.*missing after '\+'"),
        ("A =~ a1\nB ~", "line 2.*missing after '~'"),
        ("A =~ a1\na2 + a3", "line 2.*has no '=~'"),
        ("A =~ 'a1", "not closed"),
        ("a1 ~~ a2", "no covariances"),
        ("c1 ~ a1*b1", "'a1:b1'"),
        ("a1->b1", "outcome ~ cause"),
        ("c1 ~ b1 ~ a1", "second '~'"),
        ("c1 ~ 1 + a1", "intercept"),
        ("A =~ a1:a2", "only on the right of '~'"),
        ("A =~ a1 + a2\n\nB =~ b1 + agee\nB ~ A", "line 3.*'agee'.*Did you mean 'age'"),
        ("Image =~ a1\nB =~ b1\nB ~ Imag", "Did you mean 'Image'"),
        ("A =~ a1\nA <~ a2", "both '=~' and '<~'"),
        ("A =~ a1 + a1", "lists 'a1' twice"),
        ("A =~ a1 + a2\nB =~ a2 + b1\nB ~ A", "'a2' is an indicator of both 'A' and 'B'"),
        ("A =~ a1 + a2\nA ~ a2", "'a2' is an indicator of 'A'"),
        ("A =~ a1\nG =~ A + b1", "mixes the construct 'A' with the column 'b1'"),
        ("A =~ a1\nB =~ b1\nC =~ c1\nG =~ A + B\nH =~ G + C", "'H' is a third-order"),
        ("A =~ a1\nB =~ b1\nG =~ A + B\nA ~ G", "already links"),
        ("a1 ~ b1\nb1 ~ c1\nc1 ~ a1", "cycle: .*a1.*"),
        ("a1 ~ a1", "its own cause"),
        ("c1 ~ a1 + a1:b1", "Add 'c1 ~ b1'"),
        ("c1 ~ a1:b1:age:a2", "only three names"),
        ("c1 ~ a1 + b1 + age + a1:b1 + b1:age + a1:b1:age", "two-way.*Add 'c1 ~ a1:age'"),
        ("A =~ 1*a1 + a2\nc1 ~ A", "'1\\*' before every indicator"),
        ("c1 ~ 0.5*a1", "fixes no path"),
        ("c1 ~ H1*a1 + H1*b1", "labels two paths"),
        ("c1 ~ H1*a1\nH2 > 0", "line 2: no path is labelled 'H2'"),
        ("c1 ~ H1*a1\nH1 > 0\nH1 < 0", "both directions"),
        ("c1 ~ H1*a1\nH1 > 0.2", "as in 'H1 > 0'"),
        ("A =~ a3-a1\nc1 ~ A", "must count up"),
        ("A =~ a1-a9\nc1 ~ A", "'a4' is neither"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(sf.InputError, match=message):
        read_model(text, COLUMNS)


@given(st.lists(st.sampled_from([*"AB+:~;\n'# ", "=~", "<~", "a1", "a2", "b1"]), max_size=14))
def test_any_text_is_a_model_or_an_input_error(pieces):
    try:
        model = read_model(" ".join(pieces), COLUMNS)
    except sf.InputError as error:
        assert str(error)
    else:
        assert set(model.items) <= set(COLUMNS)


NAMES = st.text("abé心 1-#!'\"`:+~=<;,", min_size=1, max_size=5).map(str.strip).filter(bool)


@given(st.lists(NAMES, min_size=11, max_size=11, unique_by=fold), st.randoms())
def test_a_model_written_to_text_reads_back_the_same(names, random):
    columns = names[4:]
    A, B, C, G, a1, a2, b1, b2, c1, x, y = (f"“{name}”" for name in names)
    blocks = [f"{A} =~ {a1} + {a2}", f"{B} <~ {b1} + {b2}", f"{C} =~ {c1}", f"{G} =~ {A} + {B}"]
    paths = [f"{C} ~ {G}", f"{y} ~ {C}", f"{y} ~ {x}", f"{y} ~ {C}:{x}", f"{C} ~ {x}"]
    lines = [*blocks, *paths]
    random.shuffle(lines)
    model = read_model("\n".join(lines), columns)
    again = read_model(model.to_text(), columns)
    assert again == model and list(again.constructs) == list(model.constructs)


def test_a_model_is_written_as_one_would_type_it():
    text = 'A =~ a1 + "心率 早"\nB <~ b1 + q-1\nB ~ A + age + A:age\n'
    assert read_model(text, COLUMNS).to_text() == text
