"""Shrunken means and variances."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from steadfit.base.result import Result
from steadfit.base.words import brief, percent


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShrunkMean(Result):
    """`sampling_variance` is σ²/n, the sample mean's own mean squared error."""

    title: ClassVar[str] = "Shrunken mean"

    mean: float
    toward: float
    weight: float
    sampling_variance: float

    @property
    def estimate(self) -> float:
        return self.weight * self.mean + (1 - self.weight) * self.toward

    def risk(self, mu: Any) -> Any:
        """The mean squared error a²σ²/n + (1 − a)²(ν − μ)² at the true mean μ."""
        bias = (1 - self.weight) * (self.toward - np.asarray(mu, dtype=float))
        return self.weight**2 * self.sampling_variance + bias**2

    @property
    def beats_between(self) -> tuple[float, float]:
        """The range of μ in which the risk is below the sample mean's; at a = 1, no higher."""
        a = self.weight
        reach = (self.sampling_variance * (1 + a) / (1 - a)) ** 0.5 if a < 1 else np.inf
        return self.toward - reach, self.toward + reach

    def tables(self) -> dict[str, pd.DataFrame]:
        lower, upper = self.beats_between if self.weight < 1 else (np.nan, np.nan)
        row = {"estimate": self.estimate, "sample_mean": self.mean, "toward": self.toward}
        row |= {"weight": self.weight, "better_from": lower, "better_to": upper}
        return {"estimate": pd.DataFrame([row])}

    def findings(self) -> list[str]:
        lower, upper = self.beats_between
        return [
            f"The sample mean {self.mean:.6g} shrinks to {self.estimate:.6g}. That is the better "
            f"estimator if the true mean lies between {lower:.6g} and {upper:.6g}."
        ]

    def methods(self) -> str:
        return (
            f"The mean was estimated as a weighted average of the sample mean (weight "
            f"{brief(self.weight)}) and the value {self.toward:g}."
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JamesStein(Result):
    title: ClassVar[str] = "James–Stein estimates"

    labels: tuple[str, ...]
    means: np.ndarray
    toward: np.ndarray
    weight: float

    @property
    def estimate(self) -> np.ndarray:
        return self.toward + self.weight * (self.means - self.toward)

    def tables(self) -> dict[str, pd.DataFrame]:
        columns = {"name": self.labels, "estimate": self.estimate, "sample_mean": self.means}
        return {"estimates": pd.DataFrame(columns | {"toward": self.toward})}

    @property
    def _centre(self) -> str:
        return "their grand mean" if self.settings.get("toward") is None else "the given point"

    def findings(self) -> list[str]:
        moved = percent(1 - self.weight)
        return [f"The {len(self.means):,} means each move {moved} of the way to {self._centre}."]

    def methods(self) -> str:
        return f"Means were shrunk toward {self._centre} by the positive-part James–Stein rule."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShrunkVariance(Result):
    title: ClassVar[str] = "Shrunken variance"

    variance: float
    n: int
    weight: float

    @property
    def estimate(self) -> float:
        return self.weight * self.variance

    def risk(self, sigma2: Any = 1) -> Any:
        """The mean squared error σ⁴(2a² / (n − 1) + (1 − a)²), for normal data."""
        return np.square(sigma2) * (2 * self.weight**2 / (self.n - 1) + (1 - self.weight) ** 2)

    @property
    def beats_between(self) -> tuple[float, float]:
        """The range of weights that beat s², whatever σ² is."""
        return (self.n - 3) / (self.n + 1), 1.0

    @property
    def relative_risk(self) -> float:
        """The risk over that of s²."""
        return float(self.risk()) * (self.n - 1) / 2

    def tables(self) -> dict[str, pd.DataFrame]:
        row = {"estimate": self.estimate, "sample_variance": self.variance, "weight": self.weight}
        return {"estimate": pd.DataFrame([row | {"relative_risk": self.relative_risk}])}

    def findings(self) -> list[str]:
        return [
            f"The sample variance {brief(self.variance)} becomes {brief(self.estimate)}. For "
            f"normal data its mean squared error is {brief(self.relative_risk)} times that of s²."
        ]

    def methods(self) -> str:
        return f"The variance was estimated as {brief(self.weight)} times the sample variance."
