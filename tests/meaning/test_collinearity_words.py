"""What the collinearity diagnostics say."""

import numpy as np
import pandas as pd
import pytest

import steadfit as sf


def tied(base, own, vif):
    """A column of unit variance whose VIF beside `base`, also of unit variance, is `vif`."""
    return np.sqrt(1 - 1 / vif) * base + own / np.sqrt(vif)


@pytest.fixture(scope="module")
def table(noise):
    return pd.DataFrame(noise(14, 60).T, columns=list("abcdefghijklmn"))


@pytest.mark.parametrize(("vif", "mild"), [(9.9, True), (10.1, False)])
def test_collinearity_is_mild_up_to_a_vif_of_ten(table, findings, vif, mild):
    X = table[["a", "b", "c"]].assign(d=tied((table["b"] + table["c"]) / 2**0.5, table["d"], vif))
    result = sf.collinearity(X)
    said = findings(result)
    assert (f"is mild: the largest VIF is {vif}, for 'd'" in said) == mild
    assert ("'d' is tied to" in said) != mild
    flags = result.tables()["variance_inflation"].set_index("feature")["flag"].dropna()
    assert flags.to_dict() == ({} if mild else {"d": "above 10"})


def test_each_tie_is_told_once_with_its_partners_and_its_cost(table, findings):
    X = table[["a", "b", "c", "d", "e"]].assign(
        mean=tied((table["a"] + table["b"]) / 2**0.5, table["f"], 25),
        gap=tied((table["c"] - table["e"]) / 2**0.5, table["g"], 400),
    )
    said = findings(sf.collinearity(X))
    for name, partners, vif in [("mean", {"a", "b"}, 25), ("gap", {"c", "e"}, 400)]:
        tie = said.after(f"'{name}' is tied to")
        assert set(tie.names) == partners
        assert tie.numbers("explain #% of it (VIF #)") == [100 * (1 - 1 / vif), vif]
        assert tie.number("standard error # times wider") == np.sqrt(vif)
    assert said.count("is tied to") == 2
    assert "mild" not in said and "have a VIF above" not in said


def test_a_tie_to_many_columns_is_counted_and_not_listed(table, findings):
    many = table.iloc[:, :12]
    X = many.assign(free=table["m"], total=tied(many.sum(axis=1) / 12**0.5, table["n"], 1000))
    said = findings(sf.collinearity(X))
    assert said.numbers("# of # predictors have a VIF above 10") == [13, 14]
    assert "'total' is tied to many columns at once" in said and said.count("is tied to") == 1


def test_an_exact_dependency_is_an_equation_with_its_signs(table, findings):
    X = table[["a", "b", "c"]].assign(d=4 - table["a"] + 2.5 * table["c"])
    result = sf.collinearity(X)
    assert findings(result).after("exact dependency:") == "d = 4 − a + 2.5 × c"
    assert "mild" not in findings(result)
    flags = result.tables()["variance_inflation"].set_index("feature")["flag"].dropna()
    assert flags.to_dict() == dict.fromkeys("acd", "exact dependency")


def test_dependencies_past_three_are_counted(table, findings):
    X = table[["a", "b"]].assign(**{f"a{k}": k * table["a"] for k in range(2, 7)})
    said = findings(sf.collinearity(X))
    assert said.count("Exact dependency") == 3 and "a2 = 2 × a" in said
    assert said.number("others determine # more columns") == 2


def test_condition_indices_above_thirty_are_flagged_with_the_terms_they_tie(table):
    X = table[["a", "b", "c"]].assign(d=tied(table["b"], table["d"], 400))
    (weak,) = sf.collinearity(X).tables()["condition_indices"].dropna(subset="flag").itertuples()
    assert (weak.features, weak.flag) == ("b, d", "above 30")
    milder = sf.collinearity(X.assign(d=tied(table["b"], table["d"], 200)))
    assert milder.tables()["condition_indices"]["flag"].isna().all()


@pytest.mark.parametrize(("factors", "stated"), [(1, "1 principal component"), (3, "3 principal")])
def test_wide_data_is_described_by_its_principal_components(noise, findings, factors, stated):
    X = np.tile(noise(factors, 10).T, 30 // factors) + 0.05 * np.random.default_rng(0).random(
        (10, 30)
    )
    said = findings(sf.collinearity(X))
    assert "with 30 predictors and 10 rows, least squares has no unique answer" in said
    assert "95% of their variation" in said.after(stated) and "VIF" not in said


def test_a_regression_carries_the_diagnosis_of_its_columns(table, methods):
    X = table[["a", "b"]].assign(c=tied(table["a"], table["c"], 50))
    diagnosis, fit = sf.collinearity(X), sf.ridge(X, table["a"] + table["n"])
    assert set(diagnosis.findings()) < set(fit.findings())
    assert "variance inflation factors" in methods(diagnosis)
    assert diagnosis.methods() in fit.methods()
