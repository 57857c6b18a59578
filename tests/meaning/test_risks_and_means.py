"""The words and figures of risks and of shrunken means, against their closed forms."""

import numpy as np
import pytest

import steadfit as sf

BETA = np.array([0.3, -0.4, 0])
SAMPLE = np.array([3.0, 5, 6, 8, 13])  # mean 7, variance 14.5
MEANS = np.array([1.0, 2, 4, 9, 14])  # mean 6, squares about it 118


@pytest.fixture(scope="module")
def X(noise):
    """With X'X = 20 I."""
    return noise(3, 20).T


def ridge_risk(alpha, scale):
    """The variance and the squared bias at σ² = 2 and `scale` × BETA."""
    kept = 20 / (20 + alpha)
    return 0.3 * kept**2, 0.25 * scale**2 * (1 - kept) ** 2


def test_a_risk_is_split_into_variance_and_squared_bias(X, findings, methods):
    result = sf.risk(X.T / 25, X, BETA, sigma2=2)
    variance, bias2 = ridge_risk(5, 1)
    wording = "the risk is #: a variance of # and a squared bias of #"
    assert findings(result).numbers(wording) == [variance + bias2, variance, bias2]
    assert "variance plus squared bias" in methods(result)
    worst = sf.worst_case_risk(X.T / 25, X, radius=1.5, sigma2=2)
    assert findings(worst).number("squared bias of #") == ridge_risk(5, 3)[1]


def test_the_oracle_states_the_least_risk(X, findings):
    for result in (sf.oracle(X, BETA, sigma2=2), sf.maximin_risk(X, radius=0.5, sigma2=2)):
        assert findings(result).number("no linear estimator has a risk below #") == 0.25 / 3.5


ALPHAS = np.array([1.0, 3, 6, 10, 15, 40])


@pytest.fixture(scope="module")
def along(X):
    return sf.ridge_risk(X, BETA, scales=[1, 2], sigma2=2, alphas=ALPHAS)


def test_the_penalty_advised_and_the_break_even_hold_in_the_worst_case(along, findings):
    said = findings(along)
    assert said.numbers("α = # keeps the risk to # or less") == [6, sum(ridge_risk(6, 2))]
    assert said.number("least squares has a risk of #") == 0.3
    assert sum(ridge_risk(15, 2)) < 0.3 < sum(ridge_risk(40, 2))
    assert said.number("beats it in every case for α up to #") == 15


def test_ridge_is_not_said_to_win_where_it_loses_or_has_no_rival(X, findings):
    losing = findings(sf.ridge_risk(X, BETA, scales=[1, 9], sigma2=2, alphas=[15, 40]))
    assert "has a risk of 0.3" in losing and "beats" not in losing
    wide = findings(sf.ridge_risk(X[:3], BETA))
    assert "no finite risk" in wide and "beats" not in wide and "has a risk of" not in wide


def test_the_risk_figure_has_a_curve_for_each_case(along, panels):
    (drawn,) = panels(along, "risk")
    for label, risk in {
        "β": sum(ridge_risk(ALPHAS, 1)),
        "β × 2": sum(ridge_risk(ALPHAS, 2)),
        "Variance alone": ridge_risk(ALPHAS, 1)[0],
    }.items():
        assert drawn.series(label).get_xydata() == pytest.approx(np.c_[ALPHAS, risk])
    assert drawn.series("Least squares").get_ydata() == pytest.approx([0.3, 0.3])
    assert drawn.verticals == [6] and "α = 6" in drawn.legend


def test_a_shrunken_mean_says_where_it_is_the_better_estimator(findings, methods, notes):
    result = sf.shrink_mean(SAMPLE, toward=2, weight=0.8, sigma2=5)
    assert findings(result).numbers("the sample mean # shrinks to #") == [7, 6]
    # There 0.8² + 0.2² (μ − 2)² is 1, the risk of the sample mean.
    assert findings(result).numbers("if the true mean lies between # and #") == [-1, 5]
    assert methods(result).numbers("sample mean (weight #) and the value #") == [0.8, 2]
    estimated = sf.shrink_mean(SAMPLE, radius=3)
    assert methods(estimated).number("(weight #)") == 9 / (9 + 14.5 / 5)
    assert "σ² was not given" in notes(estimated) and not result.notes


def test_the_risk_of_a_shrunken_mean_is_drawn_against_the_sample_means(panels):
    (drawn,) = panels(sf.shrink_mean(SAMPLE, toward=2, weight=0.8, sigma2=20), "risk")
    mu, risk = drawn.series("Shrunken mean").get_xydata().T
    assert risk == pytest.approx(0.64 * 4 + 0.04 * (mu - 2) ** 2)
    assert list(drawn.series("Sample mean").get_ydata()) == [4, 4]
    assert min(risk[0], risk[-1]) > 4 > risk.min()


@pytest.mark.parametrize(
    ("toward", "centre", "moved"),
    [(None, "their grand mean", 2 * 10 / 118), (0, "the given point", 3 * 10 / 298)],
)
def test_james_stein_says_how_far_the_means_move_and_where(
    findings, methods, toward, centre, moved
):
    result = sf.james_stein(MEANS, sigma2=10, toward=toward)
    wording = f"the # means each move #% of the way to {centre}"
    assert findings(result).numbers(wording) == [5, 100 * moved]
    assert f"toward {centre} by the positive-part" in methods(result) and not result.notes


def test_three_means_do_not_move_and_a_note_says_why(findings, notes):
    result = sf.james_stein(MEANS[:3], sigma2=10)
    assert findings(result).number("move #%") == 0 and "gain nothing" in notes(result)


def test_each_mean_is_joined_to_its_own_estimate(panels):
    (drawn,) = panels(sf.james_stein(MEANS, sigma2=10), "means")
    ends = [drawn.by_row(line.get_xydata()) for line in drawn.lines]
    assert [each["Sample mean"] for each in ends] == list(MEANS)
    assert [each["James–Stein"] for each in ends] == pytest.approx(6 + (MEANS - 6) * 98 / 118)


@pytest.mark.parametrize(("weight", "used", "ratio"), [(None, 2 / 3, 2 / 3), (0.2, 0.2, 1.32)])
def test_a_shrunken_variance_states_its_risk_better_or_worse(
    findings, methods, weight, used, ratio
):
    result = sf.shrink_variance(SAMPLE, weight=weight)
    assert findings(result).numbers("sample variance # becomes #") == [14.5, 14.5 * used]
    assert findings(result).number("error is # times that of s²") == ratio
    assert methods(result).number("estimated as # times the sample variance") == used
