import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import steadfit as sf


@pytest.mark.parametrize("se", ["nid", "ker"])
@pytest.mark.parametrize("name", ["engel", "barro", "stackloss"])
def test_matches_quantreg(reference_data, name, se):
    reference = json.loads((reference_data / "quantile" / f"rq_{name}.json").read_text())
    data = pd.read_csv(reference_data / "quantile" / reference["data"])
    taus = list(map(float, reference["by_tau"]))
    X, y = data[reference["regressors"]], data[reference["response"]]
    fit = sf.quantile_regression(X, y, tau=taus, se=se)
    for level, expected in enumerate(reference["by_tau"].values()):
        table = fit.coefficients[fit.coefficients.tau == taus[level]]
        assert_allclose(fit.objective[level], expected["objective"], rtol=1e-11)
        share = expected["objective"] / expected["null_objective"]
        assert_allclose(fit.pseudo_r_squared[level], 1 - share, rtol=1e-11)
        assert_allclose(table.estimate, list(expected["coefficients"].values()), 1e-9, 1e-12)
        assert_allclose(table.std_error, list(expected[f"se_{se}"].values()), rtol=1e-6)
