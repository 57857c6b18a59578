import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from steadfit.base import display
from steadfit.base.table import Table


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300))
def test_a_number_keeps_its_sign_and_size(value):
    shown = float(display.format_number(value).replace(",", ""))
    assert shown == pytest.approx(value, rel=0.5, abs=0)


@given(st.sampled_from([0.001, 0.01, 0.05]), st.floats(-1e-3, 1e-3))
def test_a_probability_stays_on_its_side_of_the_usual_levels(level, offset):
    shown = float(display.format_probability(level + offset).lstrip("<"))
    assert shown > 0 and (shown < level) == (level + offset < level)


def test_a_column_is_formatted_by_its_role_and_size():
    def shown(name, *values, named=None):
        (column,) = Table("main", "", pd.DataFrame({name: values}), named).columns()
        return display.format_column(column)

    assert shown("tau", 0.25, np.nan) == ["0.25", "LS"]
    assert shown("tau", 0.25, np.nan, named=slice(None)) == ["0.250", ""]
    assert shown("estimate", 0.00123, -0.0) == ["0.00123", "0.00000"]
    assert shown("q_value", 0.0, 2e-9) == ["<1e-300", "2.0e-09"]
    assert display.typeset("-1.20e-05") == "−1.20×10⁻⁵"


def test_the_terminal_gets_straight_columns_and_no_control_characters():
    table = pd.DataFrame({"name": ["心率", "a\x1b[2J\nb"], "value": [1.0, -20.0], "flag": None})
    lines = display.text_summary("Title", [], [Table("main", "", table)], []).splitlines()[-3:]
    assert len(set(map(cell_len, lines))) == 1
    assert "\x1b" not in "".join(lines) and "flag" not in lines[0]


def test_a_summary_counts_what_it_leaves_out():
    table = pd.DataFrame(np.ones((21, 15)))
    for summary in (display.text_summary, display.html_summary):
        assert "1 more row and 3 more columns" in summary(
            "Title", [], [Table("main", "", table)], []
        )
