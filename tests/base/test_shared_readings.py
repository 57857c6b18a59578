"""A number and a missing code mean the same in a file, a frame and a saved model."""

import pytest

import steadfit as sf
from steadfit.base.missing import missing_codes


@pytest.mark.parametrize(
    ("text", "value"), [("50%", 0.5), ("−2", -2), ("$12", 12), (" 1e-3", 0.001), ("１２", 12)]
)
def test_text_is_the_same_number_in_a_frame_and_a_file(tmp_path, text, value):
    (tmp_path / "a.csv").write_text(f"x,y\n{text},1\n3,2\n", "utf-8")
    assert sf.read_table(tmp_path / "a.csv")["x"].tolist() == [value, 3]
    assert sf.shrink_mean([text, "3"], weight=1).estimate == (value + 3) / 2


@pytest.mark.parametrize("text", ["1,234", "1,5", "12 kg"])
def test_a_frame_does_not_guess(text):
    with pytest.raises(sf.InputError, match=f"row 1: '{text}' is not a number"):
        sf.shrink_mean([text, "3"], weight=1)


@pytest.mark.parametrize(
    ("given", "numbers", "texts"),
    [
        (-99, [-99], []),
        ("-99,-98", [-99, -98], []),
        ("-99,5", [-99.5], []),
        (["−9", "refused, unsure", None, float("nan")], [-9], ["refused", "unsure"]),
    ],
)
def test_missing_codes(given, numbers, texts):
    assert missing_codes(given) == (numbers, texts)
