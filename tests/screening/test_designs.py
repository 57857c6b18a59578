"""Strata, covariates, subjects and other outcomes."""

import bed_reader
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.model_selection import GroupKFold, cross_val_score

import steadfit as sf
from benchmarks.studies.screening_power import cox_score_test
from steadfit.estimators import ScreenedClassifier
from steadfit.stats.folds import stratified_folds

RNG = np.random.default_rng(0)


def test_z_is_standardised_by_its_exact_law_under_permutation_within_strata():
    stratum, y = np.repeat([0, 1, 2], [4, 5, 3]), np.array([0, 1, 1, 2, 0, 0, 1, 2, 2, 0, 1, 1])
    x = RNG.normal(size=12).round(1) + stratum
    shuffles = np.argsort(stratum[:, None] + RNG.random((12, 40_000)), axis=0)
    found = sf.markers(x[shuffles], y, covariates=stratum)
    assert_allclose(found.z.mean(axis=0), 0, atol=0.02)
    assert_allclose(found.z.std(axis=0), 1, atol=0.015)
    statistic = 11 * sf.screen(x[shuffles], y, covariates=stratum, method="ad-sis").scores
    assert statistic.mean() == pytest.approx(2 * (1 / 2 + 1 / 6 + 1 / 12), rel=0.015)


def test_a_two_valued_column_gets_the_mantel_haenszel_statistic():
    stratum = np.arange(300) % 3
    y, x = RNG.random(300) < 0.3 + 0.2 * stratum, RNG.random(300) < 0.3 + 0.1 * stratum
    excess = variance = 0
    for own in (stratum == s for s in range(3)):
        law = stats.hypergeom(own.sum(), y[own].sum(), x[own].sum())
        excess, variance = excess + (x & y)[own].sum() - law.mean(), variance + law.var()
    assert sf.markers(x, y, covariates=stratum).z[0, 1] == pytest.approx(excess / variance**0.5)


def test_effects_follow_the_strata_and_not_simpson_s_paradox():
    batch, y = np.repeat([0, 1], 60), np.r_[np.arange(60) < 50, np.arange(60) < 10]
    X = 8 + 0.3 * RNG.normal(size=(120, 60)) + 4.0 * batch[:, None] + 0.5 * y[:, None]
    crude, adjusted = (sf.screen(X, y, covariates=c, keep=60).ranking() for c in (None, batch))
    assert set(crude["direction"]) == {"lower in y True"}
    assert set(adjusted["direction"]) == {"higher in y True"}
    top = X[:, int(adjusted["feature"][0][1:])]
    slopes = np.linalg.lstsq(np.c_[y, batch, np.ones(120)], top)[0]
    assert adjusted["log2_fold_change"][0] == pytest.approx(slopes[0])
    pairs = [stats.mannwhitneyu(top[y & (batch == b)], top[~y & (batch == b)])[0] for b in (0, 1)]
    assert adjusted["auc"][0] == pytest.approx(sum(pairs) / 1000)


def test_a_constant_covariate_or_subjects_that_never_repeat_change_nothing():
    X, y = RNG.binomial(2, 0.1, (100, 30)), np.arange(100) % 2
    expected = sf.screen(X, y)
    for keywords in ({"covariates": np.full(100, 3.5)}, {"subject": np.arange(100)}):
        assert sf.screen(X, y, **keywords).ranking().equals(expected.ranking())


def test_a_missing_covariate_or_subject_leaves_its_row_out():
    X, y, age = RNG.normal(size=(60, 20)), np.arange(60) % 2, RNG.normal(size=60)
    person = pd.Series(np.arange(60) // 2, name="person").mask(np.arange(60) == 1)
    found = sf.screen(
        X, y, covariates=pd.DataFrame({"age": np.r_[np.nan, age[1:]]}), subject=person
    )
    expected = sf.screen(X[2:], y[2:], covariates=age[2:], subject=person[2:].to_numpy())
    assert_allclose(found.p_values, expected.p_values)
    assert found.notes == ("Left out 2 rows with no value of 'age' or 'person'.",)
    assert found.tables()["classes"]["class"].tolist() == ["0", "1"]


@pytest.mark.parametrize("form", [None, "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d %H:%M"])
def test_a_date_is_a_number_of_days(form):
    X, y, days = RNG.normal(size=(80, 10)), np.arange(80) % 2, RNG.integers(0, 300, 80)
    dates = pd.Series(pd.Timestamp("2024") + pd.to_timedelta(days, "D"))
    found = sf.screen(X, y, covariates=dates if form is None else dates.dt.strftime(form))
    assert_allclose(found.p_values, sf.screen(X, y, covariates=days).p_values, rtol=1e-9)


def test_dates_that_could_be_read_two_ways_are_refused():
    dates = [f"{1 + i % 12}/{1 + i % 5}/2024" for i in range(40)]
    with pytest.raises(sf.InputError, match="day and month cannot be told apart"):
        sf.screen(np.eye(40), np.arange(40) % 2, covariates=dates)


def test_pairs_find_what_the_subjects_levels_hide():
    person, y = np.arange(60) // 2, np.arange(60) % 2
    X = 4 * RNG.normal(size=(30, 500))[person] + 0.5 * RNG.normal(size=(60, 500))
    X[:, :5] += 1.2 * y[:, None]
    assert not len(sf.screen(X, y).discoveries)
    for keywords in ({"subject": person}, {"covariates": pd.Series(person, name="pair")}):
        found = sf.screen(X, y, **keywords).discoveries
        assert set(found[:5]) == set(range(5)) and len(found) <= 6


def test_copies_of_a_row_add_no_evidence():
    X, y = RNG.normal(size=(30, 40)), np.arange(30) % 2
    twice, often = (np.repeat(np.arange(30), count) for count in (2, 9))
    assert_allclose(*(sf.screen(X[own], y[own], subject=own).p_values for own in (twice, often)))


def repeated(seed):
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(40), 3)
    return (
        rng.normal(size=(40, 200))[person] + 0.5 * rng.normal(size=(120, 200)),
        person % 2,
        person,
    )


def test_random_labels_by_subject_classify_at_chance():
    X, y, person = repeated(0)
    assert sf.classify(X, y, method="ad-sis").accuracy > 0.75
    fits = [
        sf.classify(X, y, subject=who, method="ad-sis") for X, y, who in map(repeated, range(8))
    ]
    assert np.mean([fit.accuracy for fit in fits]) == pytest.approx(0.5, abs=0.08)
    assert np.mean([fit.auc for fit in fits]) == pytest.approx(0.5, abs=0.1)
    assert (fits[0].tables()["predictions"]["fold"].groupby(person).nunique() == 1).all()
    accuracy = fits[0].tables()["accuracy"].iloc[0]
    assert accuracy["upper"] - accuracy["lower"] > 0.28  # that of 40 trials, and not of 120


def test_the_estimator_takes_subjects_in_grouped_folds():
    X, y, person = repeated(1)
    X[:, 0] += 4 * y
    grouped = {"cv": GroupKFold(4), "groups": person, "params": {"subject": person}}
    assert cross_val_score(ScreenedClassifier("ad-sis"), X, y, **grouped).mean() > 0.85


def test_grouped_folds_keep_subjects_whole_and_classes_spread():
    subject = np.repeat(np.arange(23), RNG.integers(1, 5, 23))
    labels = np.where(subject < 3, 2, subject % 2)
    folds = stratified_folds(labels, 5, RNG, subject)
    assert (pd.Series(folds).groupby(subject).nunique() == 1).all()
    assert pd.Series(folds).groupby(labels).nunique().tolist() == [5, 5, 3]
    with pytest.raises(sf.InputError, match="Only one subject has the class 'True'"):
        sf.classify(np.eye(len(subject)), subject == np.bincount(subject).argmax(), subject=subject)


@pytest.mark.parametrize("name", ["patient", "Donor ID", "who"])
def test_the_command_asks_about_an_id_that_repeats(steadfit, tmp_path, name):
    X, y, person = repeated(2)
    ids = [f"P{i:02}" for i in person] if name == "who" else person
    pd.DataFrame(X).add_prefix("g").assign(y=y).set_axis(pd.Index(ids, name=name)).to_csv(
        tmp_path / "d.csv"
    )
    command = ["screen", tmp_path / "d.csv", "-t", "y", "--method", "ad-sis"]
    assert f"--subject {name}. If not, give --subject none" in steadfit(*command).err
    said = steadfit(*command, "--subject", name).out
    assert "of 200 features" in said and "from 40 subjects" in " ".join(said.split())
    assert "no feature differs" in said
    assert "Strongest" in steadfit(*command, "--subject", "none", "--drop", name).out


def test_a_continuous_target_has_spearman_s_correlation_and_sees_a_curve():
    X = RNG.normal(size=(150, 100))
    y = np.exp(X[:, 1] ** 2 - X[:, 0])
    found = sf.screen(X, y)
    table = found.tables()["marginal_scores"].set_index("feature")
    assert set(found.discoveries[:2]) == {0, 1}
    assert table.loc["x0", "correlation"] == pytest.approx(stats.spearmanr(X[:, 0], y)[0])
    assert table.loc["x0", "direction"] == "falls with y"


def test_survival_has_the_log_rank_test_s_evidence_and_no_censoring_bias():
    X = RNG.normal(size=(400, 3))
    time, end = RNG.exponential(np.exp(-0.4 * X[:, 0])), RNG.exponential(np.exp(-X[:, 1]))
    time, event = np.minimum(time, end), time <= end
    found = sf.screen(X, time, event=event)
    assert list(found.discoveries) == [0]
    assert np.log(found.p_values[0]) == pytest.approx(
        np.log(cox_score_test(X[:, 0], time, event)), rel=0.25
    )
    assert found.ranking().loc[0, "direction"] == "higher risk"
    assert 1 in sf.screen(X, time).discoveries


def test_concordance_counts_every_comparable_pair_with_ties_and_strata():
    x, time = RNG.integers(0, 4, 80), RNG.integers(1, 9, 80)
    event, site = RNG.random(80) < 0.6, np.arange(80) % 2
    outlived = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    pairs = event[:, None] & outlived & (site[:, None] == site)
    expected = (1 + np.sign(x[:, None] - x)[pairs].mean()) / 2
    found = sf.screen(x, time, event=event, covariates=site).ranking()
    assert found["concordance"][0] == pytest.approx(expected)


@pytest.mark.parametrize("adjust", [None, "site", "age"])
def test_packed_sparse_and_dense_genotypes_agree(tmp_path, adjust):
    G = RNG.binomial(2, np.linspace(0, 0.9, 70), (133, 70)).astype("f4")
    G[RNG.random(G.shape) < 0.03] = np.nan
    bed_reader.to_bed(tmp_path / "g.bed", G, num_threads=1)
    sheet = pd.DataFrame(
        {"y": RNG.integers(1, 3, 133), "site": np.arange(133) % 3, "age": RNG.random(133)}
    )
    sheet = sheet.set_axis([f"iid{i + 1}" for i in range(133)])[5:]
    sheet[::-1].to_csv(tmp_path / "s.csv")
    data = sf.read_dataset(tmp_path / "g.bed", target="y", labels=tmp_path / "s.csv", drop="sid4")
    given, G = {"covariates": adjust and sheet[adjust].to_numpy()}, np.delete(G[5:], 3, axis=1)
    expected = sf.screen(G, sheet["y"].to_numpy(), **given)
    for X in (data.features, scipy.sparse.csr_array(G)):
        found = sf.screen(X, data.target.to_numpy(), **given)
        assert_allclose(found.p_values, expected.p_values, rtol=1e-9)
        assert_allclose(found.scores, expected.scores, rtol=1e-9, atol=1e-14)
        assert_array_equal(found.ranking()["odds_ratio"], expected.ranking()["odds_ratio"])
