"""Short tables in legacy encodings, and odd bytes around a table."""

import bz2

import numpy as np
import pytest

import steadfit as sf
from benchmarks.studies.encodings import WORDS, share_read_right

PLAIN = "a,b\n" + "".join(f"{i},{i * i}\n" for i in range(12))


def test_most_small_tables_in_seven_encodings_are_read_right(tmp_path):
    rng = np.random.default_rng(11)
    shares = [share_read_right(rng, encoding, 40, tmp_path) for encoding in WORDS]
    assert np.mean(shares) >= 0.92
    assert min(shares) >= 0.8


@pytest.mark.parametrize("header", ["Año,País,Género", "Conc(µg/L),Vol(µl),pH"])
def test_digits_do_not_drown_a_western_header(saved, header):
    rows = "".join(f"{i % 5},{40 + i * 0.7:.1f},{i % 3}\r\n" for i in range(40))
    assert list(sf.read_table(saved(f"{header}\r\n{rows}", encoding="cp1252"))) == header.split(",")


@pytest.mark.parametrize(
    "content",
    [*(bz2.compress(PLAIN.encode(), level) for level in (1, 6)), PLAIN.encode() + b"\x1a"],
)
def test_any_bzip2_level_and_a_final_ctrl_z(saved, content):
    assert sf.read_table(saved(content))["b"].tolist() == [i * i for i in range(12)]


def test_utf_16_without_a_mark_names_the_option(saved):
    with pytest.raises(sf.InputError, match="encoding='utf-16-le'"):
        sf.read_table(saved(PLAIN, encoding="utf-16-le"))
