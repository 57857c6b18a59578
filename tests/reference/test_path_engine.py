import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from steadfit.pathmodel.engine.least_squares import fit_least_squares
from steadfit.pathmodel.engine.quantiles import fit_quantiles, quantile_correlation
from steadfit.pathmodel.engine.sample import prepare
from steadfit.pathmodel.engine.structure import Structure

TAUS = (0.25, 0.5, 0.75)


class Reference:
    def __init__(self, folder, name):
        self.values = json.loads((folder / "paths" / f"{name}.json").read_text())
        self.blocks = self.values["blocks"]
        self.names = list(self.blocks)
        self.items = list(dict.fromkeys(item for block in self.blocks.values() for item in block))
        self.raw = pd.read_csv(folder / "paths" / self.values["data"])[self.items].to_numpy(float)

    def structure(self, **options):
        paths = np.zeros((len(self.names),) * 2, bool)
        for source, target in self.values["paths"]:
            paths[self.names.index(source), self.names.index(target)] = True
        blocks = tuple(tuple(map(self.items.index, block)) for block in self.blocks.values())
        return Structure(blocks, paths, **options)

    def assert_items(self, ours, theirs, atol):
        assert_allclose(ours[list(map(self.items.index, theirs))], list(theirs.values()), atol=atol)

    def assert_paths(self, ours, theirs, atol):
        found = [ours[tuple(map(self.names.index, path.split("->")))] for path in theirs]
        assert_allclose(found, list(theirs.values()), atol=atol)


@pytest.mark.parametrize("name", ["plspm_mobi", "second_order_repeated_mobi"])
def test_least_squares_weights_match_plspm(reference_data, name):
    reference = Reference(reference_data, name)
    for case in reference.values["cases"].values():
        structure = reference.structure(mode_b=(case["mode"] == "B",) * len(reference.names))
        R = np.corrcoef(reference.raw.T)[None]
        fit = fit_least_squares(R, structure, scheme=case["scheme"], tol=1e-12)
        assert fit.converged.all()
        for k, construct in enumerate(reference.names):
            reference.assert_items(fit.weights[0, :, k], case["outer_weights"][construct], 1e-9)


def test_published_algorithm(reference_data):
    reference = Reference(reference_data, "reconstruction_second_order_province")
    structure = reference.structure(components=((1, 2, 3), (), (), ()))
    fit = fit_quantiles(prepare(reference.raw, structure), structure, TAUS, smoothing=0, tol=1e-12)
    assert fit.converged.all()
    assert not fit.cycle.any()
    for t, expected in enumerate(reference.values["by_tau"].values()):
        reference.assert_items(fit.weights[t, :, 0], expected["second_order_weights"], 1e-9)
        reference.assert_items(fit.weights[t, :, 1:].sum(1), expected["first_order_weights"], 1e-9)
        reference.assert_items(fit.loadings[t, :, 1:].sum(1), expected["loadings"], 1e-9)
        reference.assert_paths(fit.paths[t], expected["paths"], 1e-9)


@pytest.mark.parametrize("name", ["tight", "default", "fix_quantile", "qcorr_loadings"])
def test_quantile_scheme_matches_qcpm(reference_data, name):
    reference = Reference(reference_data, "qcpm_province")
    case, structure = reference.values["cases"][name], reference.structure()
    sample = prepare(reference.raw, structure)
    median = case["options"]["fix.quantile"]
    fit = fit_quantiles(
        sample, structure, TAUS, scheme="quantile", smoothing=0, tol=1e-12, median_outer=median
    )
    assert fit.converged.all()
    atol = 1e-8 if name == "tight" else 2e-3  # the other cases stop at steps of 3e-3
    divisors = np.sqrt(1 - 1 / len(reference.raw))  # qcpm mixes the divisors n and n − 1
    for t, expected in enumerate(case["by_tau"].values()):
        reference.assert_items(fit.weights[t].sum(1) * divisors, expected["outer_weights"], atol)
        reference.assert_paths(fit.paths[t], expected["paths"], atol)
        assert_allclose(fit.pseudo_r2[t, 1:], list(expected["pseudo_r2"].values()), atol=atol)
        redundancy = fit.communality[t, :, 1:] @ fit.pseudo_r2[t, 1:]
        reference.assert_items(redundancy, expected["redundancy"], atol)
        loadings = fit.loadings[t].sum(1) / divisors
        if case["options"]["qcorr"]:
            scores = sample.values @ fit.weights[t] @ structure.membership(len(loadings)).T
            pairs = zip(sample.values.T, scores.T, strict=True)
            loadings = np.array([quantile_correlation(sample, *pair, TAUS[t]) for pair in pairs])
        if expected["loadings"]:
            reference.assert_items(loadings, expected["loadings"], atol)
