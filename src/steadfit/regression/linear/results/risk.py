"""Risks: of one estimator, of the oracle, and along the ridge path."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from steadfit.base.result import Result
from steadfit.base.words import brief
from steadfit.regression.linear.algebra import tuning

METHOD = "Risk is the expected quadratic loss, computed exactly as variance plus squared bias."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Risk(Result):
    """`bias` is E(b) − β, at the coefficients `beta`."""

    title: ClassVar[str] = "Risk of a linear estimator"

    variance: float
    bias2: float
    bias: np.ndarray
    beta: np.ndarray

    @property
    def total(self) -> float:
        return self.variance + self.bias2

    def tables(self) -> dict[str, pd.DataFrame]:
        parts = {"variance": self.variance, "squared_bias": self.bias2, "risk": self.total}
        return {"risk": pd.DataFrame([parts])}

    def findings(self) -> list[str]:
        return [
            f"The risk is {brief(self.total)}: a variance of {brief(self.variance)} and a "
            f"squared bias of {brief(self.bias2)}."
        ]

    def methods(self) -> str:
        return METHOD


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Oracle(Result):
    """The best linear estimator for the coefficients `beta`, which it needs to know."""

    title: ClassVar[str] = "Oracle linear estimator"

    operator: np.ndarray
    risk: float
    beta: np.ndarray

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"risk": pd.DataFrame({"risk": [self.risk]})}

    def findings(self) -> list[str]:
        return [f"At these coefficients no linear estimator has a risk below {brief(self.risk)}."]

    def methods(self) -> str:
        return METHOD


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RidgeRisk(Result):
    """`variance` is by α, and `bias2` by α and case. Each case is one β."""

    title: ClassVar[str] = "Risk along the ridge path"
    captions: ClassVar[dict[str, str]] = {
        "cases": "For each β: the α of least risk, and the largest α on the grid up to which ridge "
        "beats least squares.",
        "path": "Variance, squared bias and their sum, by β and α.",
    }

    alphas: np.ndarray
    cases: tuple[str, ...]
    variance: np.ndarray
    bias2: np.ndarray
    least_squares_risk: float
    refined: bool

    @property
    def total(self) -> np.ndarray:
        return self.variance[:, None] + self.bias2

    @property
    def best_alphas(self) -> np.ndarray:
        """One for each case."""
        return tuning.least(self.alphas, self.total, refine=self.refined)[0]

    @property
    def alpha(self) -> float:
        """The α whose largest risk over the cases is least."""
        if len(self.cases) == 1:
            return float(self.best_alphas[0])
        return float(self.alphas[self.total.max(axis=1).argmin()])

    @property
    def break_even(self) -> np.ndarray:
        """For each case, the last α of the grid before ridge first loses to least squares."""
        winning = np.cumprod(self.total <= self.least_squares_risk * (1 + 1e-12), axis=0)
        return np.append(np.nan, self.alphas)[winning.sum(axis=0)]

    def tables(self) -> dict[str, pd.DataFrame]:
        plain, count = self.least_squares_risk, len(self.alphas)
        cases = {
            "case": self.cases,
            "best_alpha": self.best_alphas,
            "risk": tuning.least(self.alphas, self.total, refine=self.refined)[1],
            "least_squares_risk": plain if np.isfinite(plain) else np.nan,
            "break_even_alpha": self.break_even,
        }
        path = {
            "case": np.repeat(self.cases, count),
            "alpha": np.tile(self.alphas, len(self.cases)),
            "variance": np.tile(self.variance, len(self.cases)),
            "squared_bias": self.bias2.T.ravel(),
            "risk": self.total.T.ravel(),
        }
        return {"cases": pd.DataFrame(cases), "path": pd.DataFrame(path)}

    def findings(self) -> list[str]:
        plain, limit = self.least_squares_risk, self.break_even.min()
        found = [
            f"α = {brief(self.alpha)} keeps the risk to {brief(self.total.max(axis=1).min())} "
            "or less in every case."
        ]
        if not np.isfinite(plain):
            return [*found, "Least squares has no unique answer here, and no finite risk."]
        found.append(f"Least squares has a risk of {brief(plain)}.")
        if not np.isnan(limit):
            found.append(f"Ridge beats it in every case for α up to {brief(limit)}.")
        return found

    def methods(self) -> str:
        return METHOD
