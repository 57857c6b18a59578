"""A minimax fit, with its guarantee."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from steadfit.base.matrix import dense, read
from steadfit.base.words import brief, listing
from steadfit.regression.linear.algebra.decompose import centred
from steadfit.regression.linear.algebra.design import row_squares
from steadfit.regression.linear.algebra.loss import MinimaxRule
from steadfit.regression.linear.results.regression import STANDARDISED, Regression


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MinimaxFit(Regression):
    """`bounds` (p × 2) is set for a box. Its worst-case risk is then an upper bound, and its
    maximin risk a lower bound."""

    title: ClassVar[str] = "Minimax linear estimator"
    captions: ClassVar[dict[str, str]] = Regression.captions | {
        "coefficients": "The standard error is the estimate's spread over repeated samples, and "
        f"leaves out its bias. {STANDARDISED}",
        "fit": "Risk is expected squared error. The worst case is over all coefficients in the "
        "region; the maximin risk is that of an oracle which knows them. The gap certifies the "
        "solution, as a share of the risk.",
    }

    rule: MinimaxRule
    sigma2: float
    bounds: np.ndarray | None
    least_squares_risk: float

    @property
    def worst_case_risk(self) -> float:
        return float(self.rule.worst_case_risk)

    @property
    def maximin_risk(self) -> float:
        return float(self.rule.maximin_risk)

    @property
    def gap(self) -> float:
        """The certificate: worst-case risk exceeds the least possible by at most this share."""
        return float(self.rule.gap)

    @property
    def least_favourable_prior(self) -> np.ndarray:
        """Π, the covariance of the prior about γ under which β is hardest to estimate."""
        return self.rule.prior

    @cached_property
    def operator(self) -> np.ndarray:
        """A (p × n), where b = γ + A(y − Xγ)."""
        design = self.problem.reread()
        scores = centred(design, dense(read(design.X)))[0] @ self.problem.held.axes.held().basis
        return self.rule.gain @ design.whiten(scores, transposed=True).T

    @cached_property
    def _errors(self) -> np.ndarray:
        moments, gain = self.problem.spectrum.moments, self.rule.gain
        intercept = 1 / moments.weight + row_squares(moments.x_mean[None] @ gain)
        return np.sqrt(self.sigma2 * self._terms(intercept, row_squares(gain)[:, None]))

    @property
    def std_errors(self) -> np.ndarray:
        return self._of_slopes(self._errors)

    def _coefficient_columns(self) -> dict[str, Any]:
        columns = {"std_error": self._errors}
        if self.bounds is not None:
            limits = np.where(np.isfinite(self.bounds), self.bounds, np.nan)
            columns["lower_bound"] = self._terms(np.nan, limits[:, :1])
            columns["upper_bound"] = self._terms(np.nan, limits[:, 1:])
        return columns

    def _fit_columns(self) -> dict[str, Any]:
        worst, maximin = "worst_case_risk", "maximin_risk"
        if self.bounds is not None:
            worst, maximin = f"{worst}_at_most", f"{maximin}_at_least"
        plain = self.least_squares_risk
        return {
            worst: self.worst_case_risk,
            maximin: self.maximin_risk,
            "least_squares_risk": plain if np.isfinite(plain) else np.nan,
            "gap": self.gap,
            "residual_sd": self.sigma2**0.5,
        }

    @property
    def _region(self) -> str:
        if self.bounds is not None:
            return "within their bounds"
        centre = "the prior mean" if self.problem.prior_mean.any() else "0"
        return f"within a radius of {brief(self.settings['radius'])} of {centre}"

    def _outcome(self, target: int) -> list[str]:
        plain = self.least_squares_risk
        versus = f"has {brief(plain)}" if np.isfinite(plain) else "has no finite risk"
        found = [
            f"If the coefficients for '{self.problem.outputs[0]}' lie {self._region}, the expected "
            f"squared error is at most {brief(self.worst_case_risk)}. Least squares {versus}."
        ]
        if np.isinf(plain):
            found.append(
                "The data say nothing about some of what the loss weighs, and that sets the worst "
                "case. The loss 'prediction' weighs only what the data can estimate."
            )
        if self.bounds is not None:
            outside = (self.slopes < self.bounds[:, :1]) | (self.slopes > self.bounds[:, 1:])
            if labels := self.problem.features.labels(np.flatnonzero(outside)):
                found.append(
                    f"Outside their bounds: {listing(labels)}. A linear estimator does not clip, "
                    "and the data may be at odds with those bounds."
                )
        return [*found, self._explained(target), *self._strongest(target)]

    def _method(self) -> str:
        kind = "worst-case" if self.bounds is None else "semidefinite bound on the worst-case"
        return (
            f"the linear estimator with the least {kind} quadratic risk for coefficients "
            f"{self._region}, at σ² = {brief(self.sigma2)}. It was found as the Bayes rule for "
            f"the least favourable prior, to a relative duality gap of {self.gap:.0e}."
        )
