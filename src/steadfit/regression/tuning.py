"""How α was chosen, and the curve that it was chosen on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from steadfit.base.errors import InputError
from steadfit.base.words import brief, percent
from steadfit.drawing import style
from steadfit.drawing.style import Axes, Figure
from steadfit.regression.data import Data, numbers

CHOSEN_BY = {
    "loo": "chosen by leave-one-out cross-validation",
    "subjects": "chosen by leaving out one subject at a time",
    "gcv": "chosen by generalised cross-validation",
    "reml": "chosen by restricted maximum likelihood",
    "kfold": "chosen by k-fold cross-validation",
    "hkb": "chosen by the rule of Hoerl, Kennard and Baldwin",
    "lw": "chosen by the rule of Lawless and Wang",
    "deviance": "chosen by the deviance in k-fold cross-validation",
    "df": "set by its degrees of freedom",
    "bound": "set by the bound",
    "prior": "set by the prior",
    "given": "as given",
}
_ERRORS = {"loo": "loo_rmse", "subjects": "loo_rmse", "gcv": "gcv_rmse", "kfold": "cv_rmse"}
_MEASURES = {
    "loo": "leave-one-out",
    "subjects": "leave-one-subject-out",
    "gcv": "generalised cross-validation",
    "kfold": "k-fold",
}


def _empty() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Tuning:
    """`alpha` and its `score` are by target, and `criterion` is by `alphas` and target.

    The criterion is a mean squared error, or −2 × a log likelihood. A rule that searches nothing
    has no `alphas`.
    """

    rule: str
    alpha: np.ndarray
    alphas: np.ndarray = field(default_factory=_empty)
    criterion: np.ndarray = field(default_factory=_empty)
    score: np.ndarray = field(default_factory=_empty)

    @property
    def is_error(self) -> bool:
        return self.rule in _ERRORS

    @property
    def column(self) -> str:
        return _ERRORS.get(self.rule, "deviance")

    @property
    def label(self) -> str:
        if self.rule == "deviance":
            return "Held-out deviance for one row"
        return f"RMSE, {_MEASURES[self.rule]}" if self.is_error else "−2 log likelihood"

    def shown(self, criterion: np.ndarray) -> np.ndarray:
        """Errors in the response's units."""
        return np.sqrt(np.maximum(criterion, 0)) if self.is_error else criterion

    def verdict(self, data: Data, target: int) -> str | None:
        """How well new rows are predicted, if the criterion says."""
        return miss(data, target, self.score[target], self.label) if self.is_error else None

    def valley_notes(self, shared: bool) -> tuple[str, ...]:
        """Whether a lower minimum was passed over."""
        if not self.is_error:
            return ()
        criterion, score = self.criterion, self.score
        if shared:
            criterion, score = criterion.sum(axis=1), score.sum()
        if not (criterion.min(axis=0) < 0.999 * score).any():
            return ()
        return (
            "The tuning curve is lower still at another α, but there it rests on too few degrees "
            "of freedom to be trusted. Give `alphas` to take the lowest point regardless.",
        )

    def edge_notes(self) -> tuple[str, ...]:
        """For a grid that the user gave: whether the best α may lie outside it."""
        if len(self.alphas) < 3:
            return ()
        ends = {"largest": self.alphas[-1], "smallest": self.alphas[0]}
        return tuple(
            f"The best α is the {name} of those given. A better one may lie beyond it."
            for name, end in ends.items()
            if end > 0 and (self.alpha == end).any()
        )


def alpha_grid(alphas: Any) -> np.ndarray:
    grid = numbers("alphas", alphas).ravel()
    grid = grid if (grid[1:] > grid[:-1]).all() else np.unique(grid)
    if len(grid) == 0 or grid[0] < 0:
        raise InputError("`alphas` must be one or more numbers, each 0 or more.")
    return grid


def miss(data: Data, target: int, error: float, label: str) -> str:
    """The finding on a held-out mean squared error."""
    y, weights = data.response[:, target], data.precisions
    spread = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    error = max(error, 0)
    text = f"Predictions for new rows miss by about {brief(error**0.5)} ({label})"
    if error >= spread:
        return f"{text}, which is no better than predicting the mean."
    return (
        f"{text}, against a standard deviation of {brief(spread**0.5)}: "
        f"{percent(1 - error / spread)} of the variation is predicted."
    )


def alpha_axis(axes: Axes, alphas: np.ndarray, chosen: float) -> None:
    positive = alphas[alphas > 0]
    if len(positive) < len(alphas):
        axes.set_xscale("symlog", linthresh=positive.min(initial=1))
    else:
        axes.set_xscale("log")
    axes.set_xlabel("Penalty α")
    axes.margins(x=0.01)
    if chosen > 0 or len(positive) < len(alphas):
        style.reference_line(axes, x=chosen, label=f"α = {chosen:.3g}")


def draw_curve(curve: Tuning) -> Figure:
    figure, axes = style.figure(height=2.9)
    values = curve.shown(curve.criterion[:, 0])
    axes.plot(curve.alphas, values, color=style.BLUE, marker="." if len(values) < 30 else None)
    axes.plot(curve.alpha[0], curve.shown(curve.score)[0], "o", color=style.RED)
    alpha_axis(axes, curve.alphas, curve.alpha[0])
    if curve.is_error and 0 < 3 * values.min() < values.max():
        axes.set_yscale("log")
    axes.set_ylabel(curve.label)
    style.legend(axes)
    return figure
