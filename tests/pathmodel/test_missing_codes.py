"""An undeclared code is judged against the scale that its block's items share."""

import numpy as np
import pandas as pd
import pytest

import steadfit as sf
from benchmarks.studies.missing_codes import SCALES, is_stopped, ratings

MODEL = "A =~ a1 + a2 + a3\nB =~ b1 + b2 + b3\nB ~ A"


def answers(low=1, high=5, n=200):
    rng = np.random.default_rng(1)
    a = rng.normal(size=(n, 1))
    latent = np.repeat(np.c_[a, 0.6 * a + 0.8 * rng.normal(size=(n, 1))], 3, axis=1)
    share = 0.5 + 0.22 * (latent + 0.6 * rng.normal(size=(n, 6)))
    values = np.round(low + (high - low) * share).clip(low, high)
    return pd.DataFrame(values, columns=["a1", "a2", "a3", "b1", "b2", "b3"])


@pytest.mark.parametrize("items", [["b2"], ["b1", "b2", "b3"]])
@pytest.mark.parametrize(
    ("scale", "code"),
    [
        *(((1, 5), code) for code in (-3, -2, 0, 6, 7, 8, 66, 555)),
        *(((1, 7), code) for code in (0, 8, -8)),
        ((0, 4), -1),
        ((0, 10), 66),
        ((-3, 3), 9),
    ],
)
def test_a_code_off_the_scale_stops_the_fit_and_its_predictions(scale, code, items):
    clean, data = answers(*scale), answers(*scale)
    data.loc[:11, items] = code
    asked = rf"has {code} in 12 rows.* from {scale[0]} to {scale[1]}.*missing_codes=\[{code}\]"
    with pytest.raises(sf.InputError, match=asked):
        sf.path_model(MODEL, data)
    with pytest.raises(sf.InputError, match=asked):
        sf.path_model(MODEL, clean).predict(data)
    clean.loc[:11, items] = np.nan
    declared = sf.path_model(MODEL, data, missing_codes=code)
    assert declared.paths.equals(sf.path_model(MODEL, clean).paths)


def test_every_code_is_offered_at_once_as_one_flag(steadfit, tmp_path):
    data = answers()
    data.loc[0, "a1"], data.loc[:11, "b1"] = -2, -3
    data.to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "m.txt").write_text(MODEL)
    command = ["paths", tmp_path / "s.csv", "-m", tmp_path / "m.txt"]
    assert "add --missing -3,-2." in steadfit(*command).err
    assert steadfit(*command, "--missing", "-3,-2").code == 0


def test_blocks_on_different_scales_pass():
    data = answers()
    for scale in [(1, 7), (0, 5), (0, 10), (1, 6), (-3, 3)]:
        data.iloc[:, 3:] = answers(*scale).iloc[:, 3:]
        assert sf.path_model(MODEL, data).n_rows == 200


def test_clean_ratings_are_seldom_stopped():
    rng = np.random.default_rng(5)
    assert np.mean([is_stopped(ratings(rng, 150, scale)) for scale in SCALES * 30]) <= 0.02
