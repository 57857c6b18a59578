import json

import numpy as np
import pytest

import steadfit as sf


@pytest.mark.parametrize("name", ["golub_leukemia", "alon_colon", "khan_srbct", "singh_prostate"])
def test_indices_match_r_and_scipy(reference_data, name):
    folder = reference_data / "screening"
    data = sf.read_dataset(folder / f"{name}.csv.gz", target="class")
    expected = json.loads((folder / f"{name}.reference.json").read_text())
    for index in ("mv", "ad"):
        found = sf.screen(data.features, data.target, method=f"{index}-sis", keep=50, ties="right")
        np.testing.assert_allclose(found.scores[:500], expected[f"{index}_first500"], rtol=1e-10)
        top = found.scores[found.selected]
        np.testing.assert_allclose(top, expected[f"{index}_top50_values"], rtol=1e-10)
        assert list(found.selected) == expected[f"{index}_top50"]
