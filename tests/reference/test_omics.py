"""Real studies, against limma, PLINK, SciPy and R's survival."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import steadfit as sf


@pytest.fixture
def omics(reference_data):
    return reference_data / "omics"


def reference(omics, name):
    return json.loads((omics / f"{name}.reference.json").read_text())


def test_bladder_with_batch_finds_what_limma_finds(omics):
    data = sf.read_dataset(omics / "bladder.csv.gz", target="cancer", beside="batch")
    found = sf.screen(data.features, data.target, covariates=data.beside, method="ad-sis")
    limma = reference(omics, "bladder")["with_batch"]
    theirs = np.argsort(limma["p"])[: limma["discoveries_bh05"]]
    assert len(np.intersect1d(found.discoveries, theirs)) >= 0.8 * len(theirs)


def test_four_pairs_are_said_to_be_too_few(omics):
    data = sf.read_dataset(omics / "airway.csv.gz", target="dex", beside="celltype")
    found = sf.screen(data.features, data.target, subject=data.beside)
    assert found.p_values.min() == pytest.approx(2 / 16)
    assert "too small for any discovery" in found.findings()[2]
    ours = sf.markers(data.features, data.target, subject=data.beside, depth=True).measures
    voom = reference(omics, "airway")["paired"]["logfc"]
    assert np.corrcoef(ours["log2_fold_change"][:, 1], voom)[0, 1] > 0.9


@pytest.mark.parametrize("model", ["without_stratum", "with_stratum"])
def test_a_snp_has_plink_s_evidence_and_odds_ratio(omics, model):
    sheet = {"labels": omics / "for_exercise.cov", "beside": "stratum"}
    data = sf.read_dataset(omics / "for_exercise.bed", target="phenotype", **sheet)
    strata = data.beside if model == "with_stratum" else None
    found = sf.screen(data.features, data.target, covariates=strata, method="ad-sis", keep=10)
    plink, table = reference(omics, "for_exercise")[model], found.ranking()
    assert 1 / 5 < found.p_values[76] / plink["p"][76] < 5
    assert found.inflation == pytest.approx(plink["inflation"], rel=0.05)
    assert ("inflated" in " ".join(found.findings())) == (strata is None)
    assert_allclose(table["odds_ratio"], np.array(plink["odds_ratio"], float)[found.selected], 1e-3)
    line = (omics / "for_exercise.bim").read_text().splitlines()[76].split()
    shown = table.loc[0, ["chromosome", "feature", "position", "allele"]].astype(str).tolist()
    assert shown == [line[0], "rs870041", line[3], line[4]]


def test_markers_of_blood_cells_match_scipy(omics):
    data = sf.read_dataset(omics / "pbmc68k.h5ad", target="bulk_labels", layer="raw")
    table = (
        sf.markers(data.features, data.target).tables()["markers"].set_index(["class", "feature"])
    )
    for name, expected in reference(omics, "pbmc68k")["classes"].items():
        own = table.loc[name].loc[list(data.features.names)]
        for ours, theirs in {"auc": "auc", "p_value": "p", "mean_in_rest": "mean_rest"}.items():
            assert_allclose(own[ours], expected[theirs], rtol=1e-8)
    assert "CD79A" in table.loc["CD19+ B"].index[:3]


def test_survival_effects_match_r(omics):
    study, expected = pd.read_csv(omics / "gse7390.csv.gz"), reference(omics, "gse7390")
    genes = study.iloc[:, 6:]

    def table(time, **keywords):
        found = sf.screen(genes, time, event=study["event"], **keywords)
        return found.tables()["marginal_scores"].set_index("feature").loc[genes.columns]

    plain, by_receptor = table(study["time"]), table(study["time"], covariates=study["er"])
    assert_allclose(plain["concordance"], expected["concordance"], atol=1e-9)
    years = table(np.ceil(study["time"] / 365))
    assert_allclose(years["concordance"], expected["years"]["concordance"], atol=1e-9)
    for ours, model in ((plain, "breslow"), (by_receptor, "breslow_strata_er")):
        assert_allclose(
            np.log(ours["hazard_ratio"]) / genes.std(), expected[model]["coef"], atol=1e-6
        )
        assert np.corrcoef(np.log(ours["p_value"]), np.log(expected[model]["score_p"]))[0, 1] > 0.85
