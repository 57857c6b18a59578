"""An Lp fit, such as the lasso's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from steadfit.base.words import brief
from steadfit.regression.linear import checks
from steadfit.regression.linear.algebra import lp
from steadfit.regression.linear.results.regression import STANDARDISED, Regression
from steadfit.regression.linear.results.tuning import CHOSEN_BY, Tuning
from steadfit.regression.options import LpOptions


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LpFit(Regression):
    """The estimator is not linear, and has no standard errors."""

    title: ClassVar[str] = "Lp regression"
    captions: ClassVar[dict[str, str]] = Regression.captions | {
        "coefficients": f"Shrunken estimates, which have no standard errors. {STANDARDISED}",
        "fit": "The penalty α, and the Lp norm of the scaled coefficients. The duality gap bounds "
        "how far the fit is from exact.",
    }

    options: LpOptions
    tuning: Tuning
    gaps: np.ndarray

    @property
    def p(self) -> float:
        return float(self.options.p)

    @property
    def alpha(self) -> Any:
        return self.problem.shaped(self.tuning.alpha)

    @property
    def gap(self) -> Any:
        """The duality gap, as a share of the sum of squares that could be explained."""
        return self.problem.shaped(self.gaps)

    @property
    def std_errors(self) -> None:
        return None

    @cached_property
    def _norms(self) -> np.ndarray:
        scale = self.problem.spectrum.penalty.transform
        shifts = (self.slopes - self.problem.prior_mean)[scale > 0] / scale[scale > 0, None]
        return np.array([lp.norm(theta, self.p) for theta in shifts.T])

    @property
    def norm(self) -> Any:
        """‖θ‖_p: the bound that gives this same fit."""
        return self.problem.shaped(self._norms)

    @cached_property
    def alphas(self) -> np.ndarray:
        """The grid of the search, or else the default one."""
        if len(self.tuning.alphas):
            return self.tuning.alphas
        return lp.default_grid(self.problem.held, lp.problems(self.problem.held, self.p))

    def trace(self, alphas: Any = None, target: int = 0) -> np.ndarray:
        """One target's coefficients along the path: a row for each α."""
        wanted = self.alphas if alphas is None else checks.numbers("alphas", alphas).ravel()
        grid = checks.alpha_grid(wanted)
        shifts = lp.coefficient_path(self.problem.held, self.p, grid, target)
        centre = np.broadcast_to(self.problem.prior_mean, self.slopes.shape)[:, target]
        return shifts.T[np.searchsorted(grid, wanted)] + centre

    @property
    def _moved(self) -> np.ndarray:
        return np.count_nonzero(self.slopes - self.problem.prior_mean, axis=0)

    def _fit_columns(self) -> dict[str, Any]:
        columns = {"power": self.p, "alpha": self.tuning.alpha, "norm": self._norms}
        columns |= {"predictors_kept": self._moved} if self.p == 1 else {}
        if self.tuning.is_error:
            columns[self.tuning.column] = self.tuning.shown(self.tuning.score)
        return columns | {"duality_gap": self.gaps}

    def headline(self) -> dict[str, pd.DataFrame]:
        (name, table), *rest = super().headline().items()
        return dict([(name, table[table["estimate"] != 0]), *rest])

    @property
    def _name(self) -> str:
        return "the lasso" if self.p == 1 else f"an Lp penalty with p = {self.p:g}"

    def _outcome(self, target: int) -> list[str]:
        effect = f"leaves a norm of {brief(self._norms[target])}"
        if self.p == 1:
            effect = f"keeps {self._moved[target]:,} of {len(self.coef):,} predictors"
        return [
            f"For '{self.problem.outputs[target]}', {self._name} at α = "
            f"{brief(self.tuning.alpha[target])} ({CHOSEN_BY[self.tuning.rule]}) {effect}.",
            self.tuning.verdict(self.problem, target) or self._explained(target),
            *self._strongest(target),
        ]

    def _method(self) -> str:
        source = "Tibshirani, 1996" if self.p == 1 else "Frank and Friedman, 1993"
        return f"least squares with {self._name} ({source}){self._shrinking(self.tuning)}."
